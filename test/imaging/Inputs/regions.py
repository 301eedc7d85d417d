"""Compares the functions of `regions` named on the command line with SciPy and scikit-image."""

import numpy as np
from scans import beside, compiled, noise, oblique, random, refused, run_named, same, sampling
from scipy import ndimage
from skimage import morphology, segmentation

SHAPES = [(14, 19, 70), (1, 22, 25), (7, 1, 9), (40, 67), (1, 1)]


def masks():
    for shape in SHAPES:
        smooth = ndimage.gaussian_filter(random.normal(size=shape), 1.5)
        yield from (smooth > 0, smooth > -smooth.std(), random.random(shape) < 0.4)
        yield from (np.zeros(shape, bool), np.ones(shape, bool))


def ball(values, radius):
    axes = [s * np.arange(-int(radius / s), int(radius / s) + 1) for s in sampling(values)]
    return sum(x**2 for x in np.meshgrid(*axes, indexing="ij")) <= radius**2 * (1 + 1e-6)


def binary_morphology():
    peers = {
        "erode": ndimage.binary_erosion,
        "dilate": ndimage.binary_dilation,
        "opening": ndimage.binary_opening,
        "closing": ndimage.binary_closing,
    }
    for name, peer in peers.items():
        ours = compiled(f"regions.{name}(I, radius)", parameters="float64 radius", sample="bool")
        for mask in masks():
            for radius in 0, 1.1, 3.1:
                scan = oblique(mask)
                same(ours(scan, radius), peer(mask, ball(mask, radius)), scan)
        refused("radius must be finite and not negative", ours, scan, -1)
        if name == "dilate":
            scan = oblique(random.random((90, 150)) < 0.0004)
            far = ndimage.distance_transform_edt(~scan.samples, sampling(scan.samples))
            same(ours(scan, 35.05), far <= 35.05, scan)


def grey_morphology():
    peers = {"erode": ndimage.grey_erosion, "closing": ndimage.grey_closing}
    for name, peer in peers.items():
        ours = compiled(f"regions.{name}(I, radius)", parameters="float64 radius")
        for shape in SHAPES:
            for radius in 0, 1.1, 3.1:
                scan = oblique(values := noise(*shape))
                same(ours(scan, radius), peer(values, footprint=ball(values, radius)), scan)
    holed = noise(20, 20)
    holed[9, 9] = np.nan
    result = compiled("regions.dilate(I, 2.3)", [2])(oblique(holed)).samples
    assert (np.isnan(result) == ndimage.binary_dilation(np.isnan(holed), ball(holed, 2.3))).all()


def parts():
    calls = "(regions.label(I, c), regions.largest(I, c), regions.remove_small(I, 9.5, c), "
    ours = compiled(calls + "regions.fill_holes(I, c))", parameters="int c", sample="bool")
    for mask in masks():
        for connectivity in range(1, mask.ndim + 1):
            scan = oblique(mask)
            structure = ndimage.generate_binary_structure(mask.ndim, connectivity)
            labels, largest, large, filled = ours(scan, connectivity)
            expected = ndimage.label(mask, structure)[0]
            assert labels.samples.dtype == np.int32
            same(labels, expected, scan)
            counts = np.bincount(expected.ravel())
            counts[0] = 0
            same(largest, mask & (expected == counts.argmax()), scan)
            same(large, (counts * sampling(mask).prod() >= 9.5)[expected], scan)
            same(filled, ndimage.binary_fill_holes(mask, structure), scan)
    refused("connectivity must be from 1 to 2", ours, scan, 3)
    line = np.uint8([0, 3, 3, 0, 1, 2, 0, 0, 9])
    result = compiled("regions.label(I)", [1], sample="uint8")(oblique(line))
    assert (result.samples == morphology.label(line > 0)).all()


def distance():
    ours = compiled("regions.distance(I)", sample="bool")
    for mask in masks():
        scan = oblique(mask)
        exact = ndimage.distance_transform_edt(mask, sampling(mask))
        same(ours(scan), np.full(mask.shape, np.inf) if mask.all() else exact, scan, 1e-5)
    refused("sheared", ours, type(scan)(mask, scan.origin, [[1, 0.3], [0, 1]]))


def watershed():
    parameters = "image<int32>(#)[] L, image<bool>(#)[] M, int c"
    ours = compiled("regions.watershed(I, L, M, c)", parameters=parameters)
    # The last takes several bands of heights.
    for shape in [*SHAPES, (150, 170)]:
        relief = ndimage.gaussian_filter(noise(*shape), 1)
        relief = np.float32(np.argsort(np.argsort(relief, None)).reshape(shape))
        markers = np.int32(random.integers(1, 50, shape) * (random.random(shape) < 0.02))
        for mask in np.ones(shape, bool), random.random(shape) < 0.8:
            for c in 1, len(shape):
                scan = oblique(relief)
                result = ours(scan, beside(scan, markers), beside(scan, mask), c)
                same(result, segmentation.watershed(relief, markers, c, mask=mask), scan)


run_named(globals())
