"""Compares compiled probes, and their first derivatives, with the convolution sum in NumPy."""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.interpolate import BSpline, CubicHermiteSpline


def b_spline(degree):
    return BSpline.basis_element(np.arange(degree + 2) - (degree + 1) / 2, extrapolate=False)


KERNELS = {
    "tent": (1, b_spline(1)),
    "ctmr": (2, CubicHermiteSpline([-2, -1, 0, 1, 2], [0, 0, 1, 0, 0], [0, 0.5, 0, -0.5, 0])),
    "bspln3": (2, b_spline(3)),
    "bspln5": (3, b_spline(5)),
}
BORDERS = {"clamp(I)": "edge", "wrap(I)": "wrap", "mirror(I)": "symmetric", "border(I, C)": None}
MARGIN = 40
FILL = 7


def probe(samples, dimension, kernel, border, points, derivative_axis):
    support, function = KERNELS[kernel]
    widths = [(MARGIN, MARGIN)] * dimension + [(0, 0)] * (samples.ndim - dimension)
    mode = BORDERS[border]
    padded = np.pad(samples, widths, **({"mode": mode} if mode else {"constant_values": FILL}))
    cells = np.floor(points).astype(int)
    total = 0
    for offsets in itertools.product(range(1 - support, support + 1), repeat=dimension):
        index = cells + offsets
        gaps = enumerate((points - index).T)
        weight = np.prod([function(gap, int(a == derivative_axis)) for a, gap in gaps], axis=0)
        total = total + (padded[tuple(index.T[::-1] + MARGIN)].T * weight).T
    return total


def check(dimension, sizes, shape, kernel, flags, random, nan_at=None):
    samples = random.uniform(-1, 1, sizes + shape).astype(np.float32)
    if nan_at:
        samples[nan_at] = np.nan
    near = random.uniform(-1, sizes[::-1], (400, dimension))
    points = np.vstack([near, random.uniform(-30, 30, (103, dimension))]).astype(np.float32)
    np.save("samples.npy", samples)
    np.save("points.npy", points)
    point = "p[0]" if dimension == 1 else "p"
    fill = f"full({{{', '.join(map(str, shape))}}}, {FILL}.0)" if shape else FILL
    lines = [
        f"input image({dimension}){list(shape)} I;",
        f"input tensor[{len(points)},{dimension}] P;",
        f"auto C = {fill};",
    ]
    slope = "∇⊗" if shape else "∇"
    smooth = {"tent": "c1tent"}.get(kernel, kernel)
    for number, border in enumerate(BORDERS):
        for name, operator in [("value", ""), ("slope", slope)]:
            field = f"({operator}({smooth} ⊛ {border}))"
            each = f"{field}({point.replace('p', 'P[i]')})"
            lines.append(f"output auto {name}{number} = [{each} | i in 0..<{len(points)}];")
    Path("probes.dsl").write_text("\n".join(lines) + "\n")
    subprocess.run([sys.argv[1], "probes.dsl", *flags], check=True)
    names = [f"{name}{number}" for name in ["value", "slope"] for number in range(len(BORDERS))]
    outputs = [word for name in names for word in [f"-o-{name}", f"{name}.npy"]]
    subprocess.run(["./probes", "-I", "samples.npy", "-P", "points.npy", *outputs], check=True)

    exact = points.astype(np.float64)
    for number, border in enumerate(BORDERS):
        value = probe(samples, dimension, kernel, border, exact, None)
        slopes = [probe(samples, dimension, kernel, border, exact, a) for a in range(dimension)]
        for name, expected in [("value", value), ("slope", np.stack(slopes, axis=-1))]:
            found = np.load(f"{name}{number}.npy").reshape(expected.shape)
            np.testing.assert_allclose(found, expected, atol=2e-5, err_msg=f"{lines[0]} {border}")


generator = np.random.default_rng(1)
check(1, (9,), (), "bspln5", [], generator)
check(1, (1,), (), "ctmr", ["--vector-bits=128"], generator)
check(2, (7, 12), (2,), "ctmr", [], generator)
check(2, (2, 9), (3,), "bspln3", ["-O0"], generator)
check(2, (8, 7), (), "tent", ["--vector-bits=512"], generator)
# A NaN near an edge spoils only the probes whose window holds it.
check(2, (9, 8), (), "ctmr", [], generator, nan_at=(3, 2))
check(3, (5, 6, 7), (3, 3), "tent", [], generator)
check(3, (9, 8, 10), (), "bspln5", [], generator)
check(3, (6, 8, 7), (), "bspln3", ["--vector-bits=512"], generator)
