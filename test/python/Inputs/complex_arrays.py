"""Complex arrays cross as pairs of reals."""

import unittest

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import dslc

kit = dslc.compile("""
    import complex;
    export function tensor[n,2] ratios<n>(tensor[n,2] z, vec2 w) = complex.divide(z, w);
    export function vec2 root(vec2 z) = complex.sqrt(z);
    export function vec2 corner(image(2)[2] picture) = picture[1, 0];
""")
Z = np.array([1 + 2j, -3j, 4, -5 + 0.5j])


class Complex(unittest.TestCase):
    def test_arguments(self):
        for z in (Z, Z.astype(np.complex64), Z.astype(">c16"), Z[::-2], Z[:0], list(Z)):
            assert_allclose(dslc.as_complex(kit.ratios(z, 2j)), np.asarray(z) / 2j, rtol=1e-6)
        assert_allclose(dslc.as_complex(kit.root.batch(Z)), np.sqrt(Z), rtol=1e-6)
        self.assertEqual(dslc.as_complex(kit.root(-4 + 0j)), 2j)
        assert_array_equal(kit.corner(Z.reshape(2, 2)), [0, -3])

    def test_results_share_memory(self):
        pairs = kit.ratios(Z, 1 + 0j)
        self.assertEqual(dslc.as_complex(pairs).dtype, np.complex64)
        self.assertTrue(np.shares_memory(dslc.as_complex(pairs), pairs))

    def test_errors(self):
        with self.assertRaisesRegex(ValueError, r"last axis of length 2.*shape \(3,\)"):
            dslc.as_complex([1, 2, 3])
        with self.assertRaisesRegex(ValueError, "which is no float32"):
            kit.root(1e300j)


unittest.main()
