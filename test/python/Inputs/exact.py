"""A value arrives exactly, or as the nearest real, or is an error."""

import unittest
from fractions import Fraction

import numpy as np

import dslc

SOURCE = """
    const uint64[2] keys = {0, 0};
    struct Row { int64 key; real[] values; }
    input real[] given;
    output real total = sum(given);
    export function uint64[] hashes(uint64[] x) = x;
    export function int64[] counts(int64[] x) = x;
    export function bool[] flags(bool[] x) = x;
    export function real[] reals(real[] x) = x;
    export function vec2 pair(vec2 x) = x;
    export function real one(real x) = x;
    export function int64 key_of(Row row) = row.key;
    export function real mean_of(image(1)[] line) = mean(line);
    export function uint64 first_key() = keys[0];
"""
same = dslc.compile(SOURCE, define={"keys": [2**63 + 1, 1]})
MASKED = np.ma.masked_equal(np.float32([1, -9999]), -9999)


class Exact(unittest.TestCase):
    def test_integers_of_mixed_types(self):
        self.assertEqual(same.hashes([2**63 + 1, 1]).tolist(), [2**63 + 1, 1])
        self.assertEqual(same.hashes(np.array([2**64 - 1, 0], object)).tolist(), [2**64 - 1, 0])
        self.assertEqual(same.counts([2**53 + 1, 2.0]).tolist(), [2**53 + 1, 2])
        self.assertEqual(same.counts([np.uint64(2**62 + 1), -1]).tolist(), [2**62 + 1, -1])
        self.assertEqual(same.flags([1.0, False]).tolist(), [True, False])
        self.assertEqual(same.first_key(), 2**63 + 1)

    def test_what_an_integer_cannot_hold(self):
        for values in [2**63 + 1, -1], [2**64, 1], [0.5, 2**63], [np.nan], [np.inf], [None], ["1"]:
            with self.assertRaisesRegex((TypeError, ValueError), r"hashes\(\): argument 'x'"):
                same.hashes(values)
        with self.assertRaisesRegex(ValueError, "holds 9223372036854775808, which is no int64"):
            same.counts([2**63, -1])

    def test_reals_are_rounded_but_never_to_infinity(self):
        self.assertEqual(same.reals([2**70, Fraction(1, 4)]).tolist(), [2**70, 0.25])
        self.assertEqual(same.pair(np.array([np.inf, 0.1])).tolist(), [np.inf, np.float32(0.1)])
        self.assertEqual(same.one(-np.inf), -np.inf)
        large = np.array([0, 1e300])
        for function, value in (same.one, 1e300), (same.pair, large), (same.reals, large):
            with self.assertRaisesRegex(ValueError, r"holds 1e\+300, which is no float32"):
                function(value)
        with self.assertRaisesRegex(ValueError, "which is no float32"):
            same.reals([2**200])

    def test_masked_entries(self):
        for attempt in [
            lambda: same.reals(MASKED),
            lambda: same.reals(list(MASKED)),
            lambda: same.pair(MASKED),
            lambda: same.pair.batch([MASKED, MASKED]),
            lambda: same.one(MASKED[1]),
            lambda: same.key_of({"key": 1, "values": MASKED}),
            lambda: same.mean_of(MASKED),
            lambda: dslc.Image(MASKED),
            lambda: same.run(given=MASKED),
        ]:
            with self.assertRaisesRegex(ValueError, "has masked entries"):
                attempt()
        self.assertEqual(same.reals(MASKED[:1]).tolist(), [1])


unittest.main()
