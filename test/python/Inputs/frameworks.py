"""Compiled functions within PyTorch and JAX, whose own tests compare with finite differences."""

import unittest

import jax
import jax.test_util
import numpy as np
import torch
from numpy.testing import assert_allclose

import dslc

jax.config.update("jax_enable_x64", True)
KIT = dslc.compile(
    """
    function auto read<n>(image(2)[] picture, tensor[n,2] points, real gain = 1) =
        [ gain * (bspln3 ⊛ clamp(picture))(points[k]) | k in 0..<n ];
    export function (real, tensor[n], int) parts<n>(tensor[n] a, real b) = (a • a * b, sin(a), n);
    """,
    double=True,
)
random = np.random.default_rng(0)
PICTURE, POINTS = random.random((5, 6)), 1 + 3 * random.random((4, 2))


class Frameworks(unittest.TestCase):
    def test_torch(self):
        def varied(*arrays):
            return [
                torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in arrays
            ]

        read, parts = dslc.torch.function(KIT.read), dslc.torch.function(KIT.parts)
        blur = dslc.torch.function(dslc.modules.filters.gaussian)
        self.assertTrue(torch.autograd.gradcheck(read, varied(PICTURE, POINTS, 2.0)))
        self.assertTrue(torch.autograd.gradcheck(lambda p: read(PICTURE, points=p), varied(POINTS)))
        self.assertTrue(torch.autograd.gradcheck(lambda *x: parts(*x)[:2], varied(POINTS[0], 3.0)))
        self.assertTrue(torch.autograd.gradcheck(lambda x: blur(x, 0.7), varied(PICTURE)))
        single = torch.ones(3, requires_grad=True)
        parts(single, 2)[0].backward()
        self.assertEqual((single.grad.dtype, single.grad.tolist()), (torch.float32, [4, 4, 4]))

    def test_jax(self):
        read, parts = dslc.jax.function(KIT.read), dslc.jax.function(KIT.parts)
        blur = dslc.jax.function(dslc.modules.filters.gaussian)
        picture, points = jax.numpy.asarray(PICTURE), jax.numpy.asarray(POINTS)
        for function, arguments in [
            (read, (picture, points)),
            (lambda a, b: parts(a, b)[:2], (points[0], picture[0, 0])),
            (lambda x: blur(x, 0.7), (picture,)),
        ]:
            for form in function, jax.jit(function):
                jax.test_util.check_grads(form, arguments, order=1, modes=["rev"])
        slopes = jax.jit(jax.vmap(jax.grad(lambda a: parts(a, 1.5)[0])))(points)
        assert_allclose(slopes, 3 * POINTS)


unittest.main()
