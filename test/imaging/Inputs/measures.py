"""Compares the functions of `measure` named on the command line with their peers."""

from collections import Counter

import numpy as np
import SimpleITK as itk
from numpy.testing import assert_allclose, assert_array_equal
from scans import STEPS, beside, compiled, noise, oblique, random, refused, run_named, sampling
from scipy import ndimage
from skimage import filters, measure

SHAPES = [(14, 19, 70), (1, 22, 25), (40, 67)]


def values():
    calls = "(measure.histogram(I, 7, 10, 80), measure.percentiles(I, [0, 2.5, 50, 100]), "
    for sample in "int16", "float32":
        ours = compiled(calls + "measure.otsu(I))", sample=sample)
        for shape in SHAPES:
            given = (noise(*shape) + 150 * (random.random(shape) < 0.3) - 20).astype(sample)
            counts, ranks, threshold = ours(oblique(given))
            assert_array_equal(counts, np.histogram(given, 7, (10, 80))[0])
            assert_allclose(ranks, np.percentile(given, [0, 2.5, 50, 100]), rtol=1e-6)
            assert_allclose(threshold, filters.threshold_otsu(given), rtol=1e-5)
        assert ours(oblique(np.full((3, 3), 5, sample)))[2] == 5
    # Those that choose the bins miss the outliers.
    given.flat[[1, 2]], ones = (-1e30, 1e30), np.ones((90, 101), np.float32)
    for wide in np.tile(given, (3, 3)), np.where(np.arange(101) == 1, noise(90, 101), ones):
        assert_allclose(ours(oblique(wide))[1], np.percentile(wide, [0, 2.5, 50, 100]), rtol=1e-6)
    given.flat[[1, 2]], given[0, 0] = 0, np.nan
    counts, ranks, threshold = ours(oblique(given))
    assert np.isnan(ranks).all()
    assert_allclose(threshold, filters.threshold_otsu(given.ravel()[1:]), rtol=1e-5)
    masked = compiled("measure.percentiles(I[I > 1000], q)", [2], "real q")
    assert np.isnan(masked(oblique(noise(4, 4)), 50))
    refused("between 0 and 100", masked, oblique(noise(4, 4)), 101)


def statistics():
    ours = compiled("measure.statistics(I, L)", parameters="image<int16>(#)[] L")
    # The first takes several slabs.
    for shape in [(30, 70, 90), *SHAPES]:
        labels = np.int16(ndimage.maximum_filter(random.choice([0] * 60 + [2, 7, 900], shape), 2))
        labels[labels == 7] = -7
        scan = oblique(noise(*shape) + 1e4)
        table, present = ours(scan, beside(scan, labels)), [-7, 2, 900]
        assert_array_equal(table["label"], present)
        counts = np.array([(labels == k).sum() for k in present])
        assert_array_equal(table["count"], counts)
        assert_allclose(table["volume"], counts * sampling(labels).prod(), rtol=1e-6)
        centres = np.array(ndimage.center_of_mass(np.ones(shape), labels, present))[:, ::-1]
        assert_allclose(table["centre"], scan.origin + centres @ scan.directions.T, atol=1e-4)
        peers = ndimage.mean, ndimage.standard_deviation, ndimage.minimum, ndimage.maximum
        for name, peer in zip(["mean", "sd", "least", "greatest"], peers, strict=True):
            assert_allclose(table[name], peer(np.float64(scan.samples), labels, present), rtol=1e-6)
        assert len(ours(scan, beside(scan, 0 * labels))["label"]) == 0
    scan.samples[labels == 2] = np.nan
    table = ours(scan, beside(scan, labels))
    for name in "mean", "sd", "least", "greatest":
        assert_array_equal(np.isnan(table[name]), [False, True, False])
    refused("positions differ", ours, scan, oblique(labels))


def overlaps():
    calls = "(measure.dice(I, J), measure.hausdorff(I, J))"
    ours = compiled(calls, parameters="image<bool>(#)[] J", sample="bool")
    for shape in SHAPES:
        pair = [ndimage.gaussian_filter(random.normal(size=shape), 2) > 0.05 for _ in range(2)]
        pictures = [itk.GetImageFromArray(np.uint8(mask)) for mask in pair]
        for picture in pictures:
            picture.SetSpacing(STEPS[: len(shape)].tolist())
        overlap, gap = itk.LabelOverlapMeasuresImageFilter(), itk.HausdorffDistanceImageFilter()
        overlap.Execute(*pictures)
        gap.Execute(*pictures)
        scan = oblique(pair[0])
        expected = overlap.GetDiceCoefficient(), gap.GetHausdorffDistance()
        assert_allclose(ours(scan, beside(scan, pair[1])), expected, rtol=1e-5)
    empty = beside(scan, np.zeros(shape, bool))
    assert ours(empty, empty) == (1, 0)
    assert ours(scan, empty) == (0, np.inf)


def surface():
    ours = compiled("measure.surface(I, level)", [3], "float64 level")

    def enclosed(mesh):
        """The volume of a closed mesh, which is positive if the triangles face outwards."""
        triangles = mesh["triangles"]
        edges = Counter((t[k], t[k - 1]) for t in triangles.tolist() for k in range(3))
        assert all(count == 1 and (b, a) in edges for (a, b), count in edges.items())
        corners = np.float64(mesh["vertices"] - mesh["vertices"].mean(0))[triangles]
        return np.linalg.det(corners).sum() / 6

    smooth = np.pad(ndimage.gaussian_filter(noise(14, 19, 40), 1.5), 1)
    for handedness in 1, -1:
        scan = oblique(smooth, steps=STEPS * [1, 1, handedness])
        mesh = ours(scan, 50)
        places, triangles, _, _ = measure.marching_cubes(smooth, 50, method="lorensen")
        expected = scan.origin + places[:, ::-1] @ scan.directions.T
        assert_allclose(np.sort(mesh["vertices"], axis=0), np.sort(expected, axis=0), atol=1e-3)
        area = measure.mesh_surface_area(mesh["vertices"], mesh["triangles"])
        assert_allclose(area, measure.mesh_surface_area(expected, triangles), rtol=0.01)
        assert enclosed(mesh) > 0
    assert enclosed(ours(oblique(np.pad(noise(12, 13, 14), 1)), 50)) > 0
    for flat in oblique(noise(1, 9, 9)), oblique(0 * smooth):
        assert len(ours(flat, 50)["triangles"]) == 0


run_named(globals())
