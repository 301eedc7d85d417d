"""What the comparisons with SciPy, scikit-image and SimpleITK share."""

import subprocess
import sys

import numpy as np

import dslc

random = np.random.default_rng(1)
STEPS = np.array([0.8, 1.1, 2.0])  # fastest axis first
MODULES = ["filters", "regions", "measure", "register", "tomography", "diffusion", "optim"]


def compiled(call, dimensions=(2, 3), parameters="", sample="float32", components=""):
    """The call as a function of the image `I` and of the parameters. # is its dimension."""
    text = "".join(f"import {name};\n" for name in MODULES if f"{name}." in call + parameters)
    for d in dimensions:
        given = f"image<{sample}>(#)[{components}] I" + (f", {parameters}" if parameters else "")
        text += f"export function auto in#({given}) = {call};\n".replace("#", str(d))
    library = dslc.compile(text)
    return lambda scan, *rest: library[f"in{scan.directions.shape[0]}"](scan, *rest)


def oblique(values, d=None, steps=STEPS):
    """An image on a turned grid with unequal steps."""
    d = d or values.ndim
    turn = np.linalg.qr(random.normal(size=(d, d)))[0]
    return dslc.Image(values, random.normal(size=d) * 50, turn * steps[:d])


def beside(scan, values):
    return dslc.Image(values, scan.origin, scan.directions)


def sampling(values):
    """The steps as SciPy lists them."""
    return STEPS[: values.ndim][::-1]


def noise(*shape):
    return (100 * random.random(shape)).astype(np.float32)


def same(ours, expected, scan, tolerance=0):
    np.testing.assert_allclose(np.float64(ours.samples), expected, rtol=0, atol=tolerance)
    np.testing.assert_array_equal(ours.directions, scan.directions)
    np.testing.assert_array_equal(ours.origin, scan.origin)


def refused(cause, work, *arguments):
    try:
        work(*arguments)
    except dslc.Error as error:
        assert cause in str(error), error
    else:
        raise AssertionError(f"no error that says {cause!r}")


def command(*words, status=0):
    """Runs dslc, and gives what it prints; its messages, if it must fail."""
    done = subprocess.run(["dslc", *map(str, words)], capture_output=True, text=True, check=False)
    assert done.returncode == status, (words, done.returncode, done.stderr)
    return done.stderr if status else done.stdout


def run_named(cases):
    for name in sys.argv[1:]:
        cases[name]()
