"""Calls of exported functions from Python."""

import inspect
import tempfile
import threading
import tracemalloc
import unittest
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.testing import assert_array_equal

import dslc

kit = dslc.compile(Path(__file__).parents[2] / "library/Inputs/kit.dsl")
M = np.arange(6, dtype=np.float32).reshape(2, 3)


class Values(unittest.TestCase):
    def test_scalars(self):
        self.assertIs(type(kit.hypotenuse(3, np.float32(4))), float)
        self.assertEqual(kit.hypotenuse(b=4.0, a=np.array(3)), 5)
        self.assertEqual(kit["share"](np.int64(-7), 2.0), -3)

    def test_any_layout_and_type_is_converted(self):
        frozen = M.copy()
        frozen.flags.writeable = False
        unaligned = np.frombuffer(bytearray(25), np.float32, offset=1).reshape(2, 3)
        unaligned[:] = M
        strided = np.repeat(M, 2, axis=1)[:, ::2]
        others = [M.tolist(), M.astype(">f4"), M.astype(np.int16), np.asfortranarray(M, float)]
        for m in [M, frozen, unaligned, strided, *others]:
            assert_array_equal(kit.apply(m, (1, 2, 3)), np.float32([8, 26]), strict=True)

    def test_a_fitting_array_is_not_copied(self):
        ones = np.ones(40000, np.float32)
        kit.ordered(ones, 0)
        for writable in (True, False):
            ones.flags.writeable = writable
            tracemalloc.start()
            self.assertEqual(kit.ordered(ones, 9), 10)
            self.assertLess(tracemalloc.get_traced_memory()[1], ones.nbytes / 4)
            tracemalloc.stop()

    def test_tuples_and_structs(self):
        total, rises, small = kit.summary([1, 2, 3], -1)
        self.assertEqual((total, rises), (6, True))
        assert_array_equal(small, np.uint8([0, 2]), strict=True)
        for line in ({"slope": 2, "through": [7, 8]}, SimpleNamespace(slope=2, through=[7, 8])):
            np.testing.assert_equal(kit.steeper(line), {"slope": 4, "through": [7, 8]})

    def test_sequences_strings_and_images(self):
        assert_array_equal(kit.above([[1, 1], [2, 5]], 4), [[2, 5]])
        self.assertEqual(kit.above([], 4).shape, (0, 2))
        self.assertEqual(kit.pick(["a", "größer"], 1), "größer")
        image = kit.brighter(dslc.Image(M, [10, 20], [[0, 1], [2, 0]], "LPS"))
        assert_array_equal(image, M + 1)
        assert_array_equal(image.directions, [[0, 1], [2, 0]])
        self.assertEqual((list(image.origin), image.space), ([10, 20], "LPS"))
        assert_array_equal(kit.brighter(M).directions, np.eye(2))

    def test_batches(self):
        rng = np.random.default_rng(0)
        m, v = rng.integers(-9, 9, (37, 2, 3)), rng.integers(-9, 9, (37, 3))
        assert_array_equal(kit.apply.batch(m, v), np.einsum("rij,rj->ri", m, v))
        self.assertEqual(list(kit.pick.batch([["a", "b"], ["c", "d"]], [1, 0])), ["b", "c"])
        self.assertEqual(kit.hypotenuse.batch([], []).shape, (0,))

    def test_description(self):
        self.assertEqual(list(inspect.signature(kit.apply).parameters), ["m", "v"])
        self.assertIn("apply(m: tensor<float32>[2,3], v: tensor<float32>[3])", repr(kit.apply))
        self.assertIn("share", kit.functions)

    def test_arguments_go_by_the_names_in_the_signature(self):
        ratio = dslc.compile("export function real f(real lambda, real x') = lambda / x';").f
        self.assertEqual(list(inspect.signature(ratio).parameters), ["lambda_", "x_"])
        self.assertEqual(ratio(x_=4, lambda_=1), 0.25)
        self.assertEqual(ratio(**{"x'": 4, "lambda": 1}), 0.25)


class Mistakes(unittest.TestCase):
    def test_each_names_its_argument(self):
        for error, message, call in [
            (
                ValueError,
                r"'m' must have shape \(2, 3\), not \(3, 2\)",
                lambda: kit.apply(M.T, M[0]),
            ),
            (ValueError, r"'a' must have shape \(\), not \(3,\)", lambda: kit.hypotenuse(M[0], 1)),
            (ValueError, "'m' is not an array", lambda: kit.apply([[1], [1, 2]], M[0])),
            (
                TypeError,
                "'v' must hold float32 numbers, not complex",
                lambda: kit.apply(M, M[0] * 1j),
            ),
            (TypeError, "'b' must hold float32 numbers, not str", lambda: kit.hypotenuse(1, "2")),
            (
                TypeError,
                "'b' must hold float32 numbers, not NoneType",
                lambda: kit.hypotenuse(1, None),
            ),
            (TypeError, "'parts' holds 1.5, which is no int32", lambda: kit.share(1, 1.5)),
            (ValueError, "'shift' holds 128, which is no int8", lambda: kit.summary(M[0], 128)),
            (
                TypeError,
                "'line' is a struct, and lacks the member 'slope'",
                lambda: kit.steeper({}),
            ),
            (TypeError, "'names' must hold strings, not int", lambda: kit.pick(["a", 1], 0)),
            (ValueError, r"'points' must have shape \(2, 2\)", lambda: kit.above(M, 0)),
            (ValueError, "'picture' must be an image", lambda: kit.brighter(M[0])),
            (ValueError, r"'b' must have shape \(3,\)", lambda: kit.hypotenuse.batch(M[0], [1])),
            (TypeError, "lacks the argument 'b'", lambda: kit.hypotenuse(1)),
            (TypeError, "has no argument 'c'", lambda: kit.hypotenuse(1, 2, c=3)),
            (TypeError, "takes no batch", lambda: kit.above.batch([], [])),
            (AttributeError, "no function 'aply'; it exports .*apply", lambda: kit.aply),
            (dslc.Error, "no program to run", kit.run),
            (dslc.RunError, r"kit.dsl:5:\d+: error: .*zero", lambda: kit.share(1, 0)),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                call()


class Threads(unittest.TestCase):
    MEETING = """
        #include <stdatomic.h>
        #include <unistd.h>
        static atomic_int arrived;
        int meet(int count) {
          ++arrived;
          for (int turn = 0; turn < 10000 && arrived < count; ++turn)
            usleep(1000);
          return arrived;
        }
    """

    def test_calls_release_the_interpreter(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "meet.c").write_text(self.MEETING)
            library = dslc.compile(
                "extern function int32 meet(int32 n);\n"
                "export function int wait_for(int n) = meet(n);",
                options=[Path(folder, "meet.c")],
            )
        seen = []
        threads = [threading.Thread(target=lambda: seen.append(library.wait_for(2))) for _ in "ab"]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(seen, [2, 2])


unittest.main()
