"""Compares the functions of `register` named on the command line with SimpleITK and known maps."""

import numpy as np
import SimpleITK as itk
from numpy.testing import assert_allclose
from scans import STEPS, beside, compiled, noise, oblique, random, refused, run_named
from scipy import linalg, ndimage

import dslc

SHAPES = [(30, 50, 64), (100, 130)]


def for_itk(image):
    steps = np.linalg.norm(image.directions, axis=0)
    picture = itk.GetImageFromArray(np.float64(image.samples), image.samples.ndim > len(steps))
    picture.SetOrigin(image.origin.tolist())
    picture.SetSpacing(steps.tolist())
    picture.SetDirection((image.directions / steps).ravel().tolist())
    return picture


def points_of(image):
    d = len(image.origin)
    indices = np.moveaxis(np.indices(image.samples.shape[:d])[::-1], 0, -1)
    return image.origin + indices @ image.directions.T


def centre_of(image):
    return points_of(image).reshape(-1, len(image.origin)).mean(0)


def shifted(image, by):
    return dslc.Image(image.samples, image.origin + by, image.directions)


def affine_about(centre, amount, is_rigid=False):
    d = len(centre)
    change = random.uniform(-amount, amount, (d, d))
    matrix = linalg.expm(change - change.T if is_rigid else change)
    return {"matrix": matrix, "offset": centre - matrix @ centre + random.uniform(-3, 3, d)}


def moved(transform, points):
    return points @ transform["matrix"].T + transform["offset"]


def smooth_noise(shape, length):
    return ndimage.gaussian_filter(random.normal(size=shape), length / STEPS[: len(shape)][::-1])


def smooth_field(grid, amount):
    field = np.stack([smooth_noise(grid.samples.shape, 14) for _ in grid.origin], -1)
    return beside(grid, np.float32(field * amount / field.std()))


def resampling():
    ours = compiled(
        "(register.resample(I, G), register.resample(I, G, T), register.resample(I, G, U), "
        "register.resample_labels(int16(I), G, T), register.resample(prefilter(I), G, T, bspln3), "
        "register.resample(I, G, register.compose(T, U)))",
        parameters="image(#)[] G, register.Affine T, image(#)[#] U",
    )
    for shape in (11, 17, 23), (30, 41):
        scan, grid = oblique(np.pad(noise(*shape), 8)), oblique(noise(*shape[::-1]))
        grid = shifted(grid, centre_of(scan) - centre_of(grid))
        affine, field = affine_about(centre_of(scan), 0.2), smooth_field(grid, 1)
        straight = itk.AffineTransform(affine["matrix"].ravel(), affine["offset"])
        bent = itk.DisplacementFieldTransform(for_itk(field))
        source, none = for_itk(scan), itk.Transform(len(shape), itk.sitkIdentity)
        peers = [
            (source, none, itk.sitkLinear),
            (source, straight, itk.sitkLinear),
            (source, bent, itk.sitkLinear),
            (itk.Cast(source, itk.sitkInt16), straight, itk.sitkNearestNeighbor),
            (source, straight, itk.sitkBSpline),
            (source, itk.CompositeTransform([straight, bent]), itk.sitkLinear),
        ]
        results = ours(scan, grid, affine, field)
        for result, (image, transform, kernel) in zip(results, peers, strict=True):
            expected = itk.GetArrayFromImage(itk.Resample(image, for_itk(grid), transform, kernel))
            # A point may lie on the border between two labels.
            misses = (abs(result.samples - expected) > 0.05).mean()
            assert expected.any() and misses < 1e-3, (shape, transform.GetName(), kernel, misses)
            assert_allclose(result.origin, grid.origin)


def transforms():
    ours = compiled(
        "(register.inverse(I), register.jacobian_determinant(I), "
        "register.compose(register.inverse(T), T), register.compose(I, register.inverse(I)), "
        "register.apply(T, p), register.apply(I, p))",
        parameters="register.Affine T, tensor<float64>[#] p",
        components="#",
    )
    for shape in SHAPES:
        d = len(shape)
        grid = dslc.Image(noise(*shape), random.normal(size=d), np.diag(STEPS[:d]))
        field, point = smooth_field(grid, 1), centre_of(grid) + 0.3
        affine = affine_about(point, 0.3)
        back, volumes, nothing, still, straight, bent = ours(field, affine, point)
        inner = (slice(7, -7),) * d
        peer = itk.InvertDisplacementField(for_itk(field), 100, 1e-5, 1e-6, False)
        assert_allclose(back.samples[inner], itk.GetArrayFromImage(peer)[inner], atol=2e-3)
        peer = itk.DisplacementFieldJacobianDeterminant(for_itk(field))
        assert_allclose(volumes.samples[inner], itk.GetArrayFromImage(peer)[inner], atol=1e-4)
        assert_allclose(moved(nothing, point), point, atol=1e-9)
        assert abs(still.samples[inner]).max() < 2e-3
        assert_allclose(straight, moved(affine, point))
        peer = itk.DisplacementFieldTransform(for_itk(field))
        assert_allclose(bent, peer.TransformPoint(point), atol=1e-4)
    refused("has no inverse", ours, field, {"matrix": np.zeros((2, 2)), "offset": point}, point)


def tissues(shape):
    places = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")
    texture = smooth_noise(shape, 3)
    texture /= texture.std()
    body = sum(x**2 for x in places) < 0.7
    values = body * (60 + 50 * (texture > -0.5) + 90 * (texture > 0.6))
    return oblique(ndimage.gaussian_filter(np.float32(values), 0.7)), body


def seen_at(scan, points):
    """What lies at these points, in another contrast."""
    indices = (points - scan.origin) @ np.linalg.inv(scan.directions).T
    values = ndimage.map_coordinates(scan.samples, np.moveaxis(indices, -1, 0)[::-1], order=3)
    other = np.interp(values, [0, 60, 110, 200], [0, 200, 120, 60])
    return beside(scan, np.float32(other + random.normal(0, 4, values.shape)))


def linear():
    for name, amount in ("rigid", 0.25), ("affine", 0.1):
        ours = compiled(f"register.{name}(I, M)", parameters="image(#)[] M")
        for shape in SHAPES:
            scan, body = tissues(shape)
            truth, points = affine_about(centre_of(scan), amount, name == "rigid"), points_of(scan)
            fixed, moving = seen_at(scan, moved(truth, points)), shifted(scan, 500)
            moving.samples.flat[0] = np.nan
            found = ours(fixed, moving)
            misses = np.linalg.norm(moved(found, points) - moved(truth, points) - 500, axis=-1)
            assert misses[body].mean() < 0.15, (name, shape, misses[body].mean())
            if name == "rigid":
                assert_allclose(found["matrix"] @ found["matrix"].T, np.eye(len(shape)), atol=1e-9)
        refused("fixed image is blank", ours, oblique(np.zeros((9, 9), np.float32)), moving)


def deformable():
    ours = compiled("register.deformable(I, M)", parameters="image(#)[] M")
    for shape in SHAPES:
        scan, body = tissues(shape)
        truth = smooth_field(scan, 1.5).samples
        found = ours(seen_at(scan, points_of(scan) + truth), scan).samples
        before, after = (np.linalg.norm(x, axis=-1)[body].mean() for x in (truth, found - truth))
        assert after < before / 5, (shape, before, after)
        slopes = np.stack(np.gradient(found, axis=range(len(shape)))[::-1], -1)
        assert np.linalg.det(np.eye(len(shape)) + slopes @ np.linalg.inv(scan.directions)).min() > 0


run_named(globals())
