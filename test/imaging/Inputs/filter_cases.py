"""Compares the filters named on the command line with SciPy, scikit-image and SimpleITK."""

import sys

import numpy as np
from scipy import ndimage

import dslc

random = np.random.default_rng(1)
STEPS = np.array([0.8, 1.1, 2.0])  # fastest axis first


def compiled(call, dimensions, parameters="", sample="float32", components=""):
    """The call as a function of the image `I` and of the parameters."""
    text = "import filters; import tomography;\n" if "tomography" in call else "import filters;\n"
    for d in dimensions:
        given = f"image<{sample}>({d})[{components}] I" + (
            f", {parameters}".replace("#", str(d)) if parameters else ""
        )
        text += f"export function auto in{d}({given}) = {call};\n"
    library = dslc.compile(text)
    return lambda scan, *rest: library[f"in{scan.directions.shape[0]}"](scan, *rest)


def oblique(values, d=None):
    """An image on a turned grid with unequal steps."""
    d = d or values.ndim
    turn = np.linalg.qr(random.normal(size=(d, d)))[0]
    return dslc.Image(values, random.normal(size=d) * 50, turn * STEPS[:d])


def noise(*shape):
    return (100 * random.random(shape)).astype(np.float32)


def same(ours, expected, scan, tolerance):
    np.testing.assert_allclose(ours.samples, expected, rtol=0, atol=tolerance)
    np.testing.assert_array_equal(ours.directions, scan.directions)
    np.testing.assert_array_equal(ours.origin, scan.origin)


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
    holed = noise(12, 60, 70)
    holed[3, 5, 7] = np.nan
    for sigma in 1, 5:
        check(ours, holed, np.array([sigma] * 3), 3)
    colours = compiled("filters.gaussian(I, sigma)", [2], "real sigma", "uint8", "3")
    line = compiled("filters.gaussian(I, sigma)", [1], "real sigma", "float64")
    for sigma in 1.5, 7:
        check(colours, np.uint8(noise(33, 50, 3)), sigma, 2)
        check(line, np.float64(noise(300)), sigma, 1)


for name in sys.argv[1:]:
    globals()[name]()
