"""Compares tomography, diffusion and least squares with scikit-image, NumPy and SciPy."""

import numpy as np
from numpy.testing import assert_allclose
from scans import STEPS, compiled, oblique, random, refused, run_named
from scipy import ndimage, optimize
from skimage import transform

import dslc


def tomography():
    project = compiled("tomography.radon(I, angles)", parameters="tensor[?] angles")
    restore = compiled(
        "tomography.backproject(I, angles, G)", parameters="tensor[?] angles, image(#)[] G"
    )
    angles = np.arange(0, 180, 2.0)

    def blobs(*shape):
        inner = np.pad(random.random([n - 16 for n in shape]), 8)
        return np.float32(ndimage.gaussian_filter(inner, 2))

    plane = blobs(48, 48)
    scan = dslc.Image(plane)
    sinogram, expected = project(scan, angles), transform.radon(plane, angles, circle=False)
    assert_allclose(sinogram.samples, expected, atol=1e-3 * expected.max())
    peer = transform.iradon(sinogram.samples, angles, 48, circle=False)
    assert_allclose(restore(sinogram, angles, scan).samples, peer, atol=1e-3)
    for values in blobs(40, 60), np.stack([blobs(40, 60), blobs(40, 60)]):
        scan = oblique(values)
        sinogram = project(scan, angles)
        mass = values.sum((-1, -2))[..., None] * STEPS[0] * STEPS[1]
        assert_allclose(sinogram.samples.sum(-2) * STEPS[0] / mass, 1, rtol=2e-3)
        assert_allclose(restore(sinogram, angles, scan).samples, values, atol=0.02)
    refused("90 angles, but 3", restore, sinogram, angles[:3], scan)


def diffusion():
    library = dslc.compile("""
        import diffusion;
        export function auto fit(image(3)[?] series, diffusion.Gradients gradients) {
            auto D = diffusion.fit_tensor(series, gradients);
            return (D, diffusion.anisotropy(D), diffusion.mean_diffusivity(D),
                    diffusion.colours(D));
        }""")
    directions = random.normal(size=(31, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    directions[0], b = 0, np.r_[0, np.full(30, 1000.0)]
    roots = random.normal(size=(3, 4, 21, 3, 3)) * 0.012
    truth = roots @ roots.swapaxes(-1, -2) + 2e-4 * np.eye(3)
    signals = 900 * np.exp(-b * np.einsum("ni,...ij,nj->...n", directions, truth, directions))
    signals = np.float32(signals * random.uniform(0.97, 1.03, signals.shape))
    signals[0, 0, 0] = 0
    results = library.fit(oblique(signals, 3), {"b": b, "directions": directions})
    tensors, anisotropy, mean, colours = (image.samples.reshape(252, -1) for image in results)
    assert not tensors[0].any() and not anisotropy[0].any() and not colours[0].any()

    products = np.einsum("ni,nj->nij", directions, directions).reshape(-1, 9)
    design = np.c_[-b[:, None] * products / 1000, np.ones(31)]
    for place, logarithms in enumerate(np.log(signals.reshape(-1, 31)[1:]), 1):
        weights = np.exp(design @ np.linalg.lstsq(design, logarithms)[0])
        fit = np.linalg.lstsq(design * weights[:, None], logarithms * weights)[0][:9] / 1000
        assert_allclose(tensors[place], fit, atol=2e-7)
        values, vectors = np.linalg.eigh(fit.reshape(3, 3))
        expected = np.sqrt(1.5) * np.linalg.norm(values - values.mean()) / np.linalg.norm(values)
        assert_allclose(anisotropy[place], expected, atol=1e-3)
        assert_allclose(mean[place], values.mean(), rtol=1e-3)
        assert_allclose(colours[place], expected * abs(vectors[:, 2]), atol=5e-3)
    few = {"b": b[:5], "directions": directions[:5]}
    refused("31 volumes, but there are 5", library.fit, oblique(signals, 3), few)
    refused("do not determine a tensor", library.fit, oblique(signals[..., :5].copy(), 3), few)


def least_squares():
    library = dslc.compile("""
        import optim;
        export function auto fit(image(2)[12] decays, tensor[12] times) =
            make_image(decays, function(auto at) = optim.least_squares(
                function(vec3 p) = p[0] * exp(-times / p[1]) + p[2] - decays[at],
                [500, 50, 0], lower=[0, 1, 0], upper=[inf, 120, inf]));""")
    times = np.linspace(10, 300, 12)

    def model(p):
        return p[0] * np.exp(-times / p[1]) + p[2]

    truths = random.uniform([300, 20, -20], [2000, 160, 50], (60, 3))
    decays = np.float32([model(p) + random.normal(0, 5, 12) for p in truths])
    decays[0, 0] = np.nan
    fits = library.fit(dslc.Image(decays.reshape(3, 20, 12), dim=2), times).samples.reshape(-1, 3)
    assert np.isnan(fits[0]).all()
    for fit, decay in zip(fits[1:], decays[1:], strict=True):
        bounds = [0, 1, 0], [np.inf, 120, np.inf]
        peer = optimize.least_squares(lambda p, y=decay: model(p) - y, [500, 50, 1], bounds=bounds)
        assert ((model(fit) - decay) ** 2).sum() / 2 <= peer.cost * 1.001
        assert_allclose(fit, peer.x, rtol=2e-3, atol=0.1)


run_named(globals())
