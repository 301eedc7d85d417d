"""Compares the filters named on the command line with SciPy, scikit-image and SimpleITK."""

from functools import partial

import numpy as np
import SimpleITK as itk
from scans import STEPS, beside, compiled, noise, oblique, random, refused, run_named, same
from scipy import ndimage
from skimage import filters, restoration

import dslc

SHAPES = [(13, 17, 75), (1, 12, 9), (9, 1, 3), (23, 70), (2, 1)]


def holed(*shape):
    values = noise(*shape)
    values[(3,) * len(shape)] = np.nan
    return values


def reached(values, reach):
    """NaN wherever a window holds one, and else 0."""
    return np.where(ndimage.maximum_filter(np.isnan(values), 2 * reach + 1), np.nan, 0)


def with_itk(values):
    picture = itk.GetImageFromArray(values)
    picture.SetSpacing(STEPS[: values.ndim].tolist())
    return picture


def gaussian():
    def check(ours, values, sigma, d):
        scan = oblique(values, d)
        each = [*(sigma / STEPS[:d])[::-1], *[0] * (values.ndim - d)]
        same(ours(scan, sigma), ndimage.gaussian_filter(np.float64(values), each), scan, 0.02)

    ours = compiled("filters.gaussian(I, sigma)", [3], "tensor[#] sigma")
    for shape in (21, 37, 45), (1, 30, 70), (9, 1, 3), (0, 4, 4), (4, 4, 0):
        values = noise(*shape) / 2 + 50 * (np.indices(shape).sum(0) % 32 < 16)
        for sigma in [0] * 3, [1] * 3, [3] * 3, [9] * 3, [12, 0, 1], [0.5, 3, 9], [500] * 3:
            check(ours, np.float32(values), np.array(sigma), 3)
    for sigma in 1, 5:
        check(ours, holed(12, 60, 70), np.array([sigma] * 3), 3)
    refused("sigma must be finite and not negative", ours, oblique(noise(3, 3, 3)), [1, -1, 1])
    colours = compiled("filters.gaussian(I, sigma)", [2], "real sigma", "uint8", "3")
    line = compiled("filters.gaussian(I, sigma)", [1], "real sigma", "float64")
    for sigma in 1.5, 7:
        check(colours, np.uint8(noise(33, 50, 3)), sigma, 2)
        check(line, np.float64(noise(300)), sigma, 1)


def box_mean():
    ours = compiled("filters.box_mean(I, reach)", parameters="int reach")
    for values in [*(noise(*shape) for shape in SHAPES), holed(8, 9, 80)]:
        for reach in 0, 2, 30:
            scan = oblique(values)
            expected = ndimage.uniform_filter(np.nan_to_num(np.float64(values)), 2 * reach + 1)
            same(ours(scan, reach), expected + reached(values, reach), scan, 1e-3)


def median():
    for reach, sample, dimensions in [
        (1, "float32", (1, 2, 3)),
        (2, "int16", (2, 3)),
        (4, "float32", (3,)),
        (1, "bool", (2,)),
    ]:
        ours = compiled(f"filters.median(I, {reach})", dimensions, sample=sample)
        cases = [noise(*shape) for shape in [(13, 17, 75), (1, 12, 9), (23, 70), (200,)]]
        for given in cases + [holed(10, 11, 12)] * (sample == "float32"):
            if given.ndim in dimensions:
                values = given > 50 if sample == "bool" else given.astype(sample)
                scan = oblique(values)
                padded = np.pad(np.nan_to_num(np.float64(values)), reach, "symmetric")
                inner = (slice(reach, -reach),) * values.ndim
                expected = ndimage.median_filter(padded, 2 * reach + 1)[inner]
                result = ours(scan)
                assert result.samples.dtype == values.dtype
                same(result, expected + reached(values, reach), scan)


def convolve():
    ours = compiled("filters.convolve(I, K)", parameters="image(#)[] K")
    for shape in (20, 22, 41), (1, 20, 25), (50, 61):
        d = len(shape)
        kernels = [random.random(size[:d]) for size in [(1, 1, 1), (3, 2, 5), (11, 12, 13)]]
        kernels += [random.random((33, 34))] * (d == 2)
        separable = random.random(9)
        for length in range(d - 1):
            separable = np.multiply.outer(separable, random.random(8 + length))
        for values in noise(*shape), holed(*shape) if shape[0] > 1 else noise(*shape):
            for weights in [*kernels, separable]:
                kernel = (weights / weights.sum()).astype(np.float32)
                scan = oblique(values)
                expected = ndimage.convolve(np.float64(values), kernel.astype(float))
                same(ours(scan, dslc.Image(kernel)), expected, scan, 2e-3)


def bilateral():
    ours = compiled("filters.bilateral(I, 1.5, 20)")
    for shape in (12, 18, 22), (25, 30):
        values = noise(*shape)
        expected = itk.GetArrayFromImage(itk.Bilateral(with_itk(values), 1.5, 20, 10000))
        inner = (slice(5, -5),) * len(shape)  # ITK's border does not mirror
        np.testing.assert_allclose(ours(oblique(values)).samples[inner], expected[inner], atol=0.1)


def diffuse():
    ours = compiled("filters.diffuse(I, 5, 1.5, 0.04)")
    for shape in (9, 14, 21), (25, 30):
        values = noise(*shape)
        expected = itk.GradientAnisotropicDiffusion(with_itk(values), 0.04, 1.5, 1, 5)
        scan = oblique(values)
        same(ours(scan), itk.GetArrayFromImage(expected), scan, 0.01)


def denoise_tv():
    ours = compiled("filters.denoise_tv(I, 15, 25)")
    # The large ones are cut into slabs.
    for shape in [*SHAPES, (99, 37, 41), (13, 80, 90), (411, 390)]:
        scan = oblique(noise(*shape))
        expected = restoration.denoise_tv_chambolle(scan.samples, 15, eps=0, max_num_iter=25)
        same(ours(scan), expected, scan, 0.01)


def nonlocal_means():
    """scikit-image weighs its patches a little differently, so their best gains are compared."""
    ours = compiled("filters.nonlocal_means(I, h, 1, 3, 10)", parameters="real h")
    for shape in (14, 20, 24), (50, 60):
        clean = 100.0 * (np.indices(shape).sum(0) % 24 < 12)
        scan = oblique(np.float32(clean + random.normal(0, 10, shape)))
        peer = partial(restoration.denoise_nl_means, scan.samples, 3, 3, preserve_range=True)
        theirs = min((peer(h, sigma=10) - clean).std() for h in (8, 12, 18))
        best = min((ours(scan, h).samples - clean).std() for h in (8, 12, 18))
        assert best < min(1.1 * theirs, 5), (best, theirs)

        result = ours(scan, 8).samples
        padded = np.pad(np.float64(scan.samples), 4, "symmetric")
        totals = weights = 0
        for shift in np.ndindex((7,) * len(shape)):
            moved = np.roll(padded, np.array(shift) - 3, range(len(shape)))
            squares = ndimage.uniform_filter((moved - padded) ** 2)
            weight = np.exp(-np.maximum(squares - 200, 0) / 64)
            totals, weights = totals + weight * moved, weights + weight
        inner = (slice(4, -4),) * len(shape)
        np.testing.assert_allclose(result, (totals / weights)[inner], atol=0.01)


def deconvolve():
    ours = compiled("filters.deconvolve(I, K, 4)", parameters="image(#)[] K")
    for shape in (22, 23, 30), (40, 45):
        psf = np.float32(random.random((3,) * len(shape)))
        scan = oblique(noise(*shape) + 1)
        expected = restoration.richardson_lucy(scan.samples, psf / psf.sum(), 4, clip=False)
        inner = (slice(8, -8),) * len(shape)  # its border is zero
        result = ours(scan, dslc.Image(psf)).samples
        np.testing.assert_allclose(result[inner], expected[inner], rtol=1e-4)


def vesselness():
    ours = compiled("filters.vesselness(I, [3], gamma=20)")

    def tube(shape, steps):
        places = np.indices(shape).T * steps[: len(shape)][::-1] - 24
        axis = np.array([0.3, 1, 0.5][: len(shape)])
        squares = (places**2).sum(-1) - (places @ axis) ** 2 / (axis @ axis)
        return np.float32(100 * np.exp(-squares.T / 18))

    for d in 2, 3:
        even = tube((48,) * d, np.ones(3))
        # Its Hessian is not multiplied by the radius squared.
        expected = filters.frangi(np.float64(even), [3], gamma=20 / 9, black_ridges=False)
        # Beside an exactly straight tube it also finds structure that curves the wrong way.
        expected[even < 40] = 0
        inner = (slice(14, -14),) * d
        assert expected[inner].max() > 0.5
        result = ours(oblique(even, steps=np.ones(3))).samples
        np.testing.assert_allclose(result[inner], expected[inner], atol=0.02)
        steps = np.array([0.5, 1, 2])
        uneven = ours(oblique(tube((24, 48, 96)[3 - d :], steps), steps=steps)).samples
        shared = uneven[..., ::2][(slice(7, -7),) * (d - 2) + inner[:2]]
        np.testing.assert_allclose(shared, expected[inner][:: d - 1], atol=0.02)


def correct_bias():
    ours = compiled("filters.correct_bias(I, M, 3)", parameters="image<bool>(#)[] M")
    for shape in (24, 30, 36), (90, 100):
        places = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")
        mask = sum(x**2 for x in places) < 0.9
        clean = 100 + 60 * (ndimage.gaussian_filter(random.normal(size=shape), 1.5) > 0)
        gain = np.exp(0.2 * places[0] - 0.15 * places[-1] ** 2)
        values = np.float32(clean * gain + random.normal(0, 1, shape))
        n4 = itk.N4BiasFieldCorrectionImageFilter()
        n4.SetMaximumNumberOfIterations([50] * 3)
        peer = itk.GetArrayFromImage(n4.Execute(with_itk(values), with_itk(np.uint8(mask))))
        scan = oblique(values)
        result = ours(scan, beside(scan, mask)).samples
        before, theirs, after = (np.log(x / clean)[mask].std() for x in (values, peer, result))
        assert after < min(1.1 * theirs, before / 4), (before, theirs, after)


run_named(globals())
