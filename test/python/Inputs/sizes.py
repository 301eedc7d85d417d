"""Python infers the sizes of a call from its arrays."""

import inspect
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import dslc

sized = dslc.compile(Path(__file__).parents[2] / "library/Inputs/sized.dsl")
random = np.random.default_rng(16)


class Results(unittest.TestCase):
    def test_one_library_takes_every_size(self):
        for m, k in [(0, 3), (1, 1), (3, 0), (7, 33), (130, 70), (7, 33)]:
            a = random.normal(size=(m, k)).astype(np.float32)
            for given in (a, a.astype(float), np.asfortranarray(a)):
                self.assertEqual(sized.gram(given).shape, (m, m))
                assert_allclose(sized.gram(given), a @ a.T, atol=1e-4)
            assert_array_equal(sized.turned(a), a.T, strict=True)

    def test_the_workspace_grows(self):
        for n in (2, 90, 5, 200):
            a = random.uniform(size=(n, n))
            assert_allclose(sized.cubed(a), np.linalg.matrix_power(a, 4).sum(), rtol=1e-4)

    def test_formulas(self):
        assert_array_equal(sized.steps([1, 4, 9]), [3, 5])
        assert_array_equal(sized.twice(np.float32([1, 2])), [1, 1, 2, 2])
        assert_array_equal(sized.areas([0, 1, 3], heights=[5, 5]), [1, 2])
        for n in range(5):
            assert_array_equal(sized.odd(np.arange(n))[0], np.arange(n)[1::2])
            assert_array_equal(sized.ramp(n), np.arange(n))
        assert_array_equal(sized.ramp(np.int8(2)), [0, 1])
        self.assertEqual(sized.twice([]).shape, (0,))

    def test_a_size_that_no_array_gives_is_a_keyword(self):
        assert_array_equal(sized.eye(n=3), np.eye(3))
        self.assertEqual(str(inspect.signature(sized.eye)), "(*, n)")

    def test_results_that_bring_their_sizes(self):
        assert_array_equal(sized.positive([[1, 2], [-1, 3], [4, 5]]), [[1, 2], [4, 5]])
        self.assertEqual(sized.positive([[-1, 2, 3]]).shape, (0, 3))
        assert_array_equal(sized.fitted([1, 3])["residuals"], [-1, 1])
        assert_array_equal(sized.reversed([[1, 2, 3]]), [[3, 2, 1]])


class Errors(unittest.TestCase):
    def refuses(self, kind, text, function, *values, **named):
        with self.assertRaises(kind) as caught:
            function(*values, **named)
        self.assertIn(text, str(caught.exception))

    def test_the_argument_that_disagrees_is_named(self):
        text = "dot(): argument 'b' must have shape (3,), not (2,) (n is 3, from axis 0 of 'a')"
        self.refuses(ValueError, text, sized.dot, np.ones(3), np.ones(2))
        self.refuses(ValueError, text, sized.dot, [1, 2, 3], [1, 2])
        text = "'edges' must have shape (2,), not (3,)"
        self.refuses(ValueError, text, sized.areas, [0, 1, 2], [1])
        self.refuses(ValueError, "'a' must have shape (?, ?), not (3,)", sized.gram, np.ones(3))
        self.refuses(ValueError, "must have shape (2, 2), not (2, 3)", sized.cubed, np.ones((2, 3)))

    def test_impossible_sizes(self):
        self.refuses(TypeError, "lacks the argument 'n'", sized.eye)
        self.refuses(TypeError, "'n' must be an int", sized.eye, n=1.5)
        self.refuses(ValueError, "an extent of -1", sized.eye, n=-1)
        self.refuses(ValueError, "an extent of 2147483648", sized.gram, np.empty((2**31, 0), "f4"))
        self.refuses(dslc.RunError, "sized.dsl:6:", sized.steps, [])
        self.refuses(TypeError, "takes no batch", sized.dot.batch, [[1]], [[1]])


unittest.main()
