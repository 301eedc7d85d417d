#!/usr/bin/python3
"""Times the standard modules against NumPy, SciPy and Python on one thread. Above 1 is faster."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))
rng = np.random.default_rng(0)


def as_pairs(z):
    return z.view(np.float32).reshape(*z.shape, 2)


def conv(x, w):
    windows = sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, w, optimize=True)


def transform(x):
    return as_pairs(fft.fft(x.view(np.complex64)[..., 0]))


# Each row has an expression, the shapes of its inputs x and w, and its peer.
ROWS = [
    ("nn.conv2d(x, w, padding=1)", [(4, 64, 56, 56), (64, 64, 3, 3)], conv),
    (
        "nn.max_pool2d(x, 2)",
        [(8, 64, 112, 112)],
        lambda x: np.maximum.reduce([x[..., i::2, j::2] for i in (0, 1) for j in (0, 1)]),
    ),
    (
        'linalg.einsum("bij,bkj->bik", x, w)',
        [(8, 256, 256)] * 2,
        lambda x, w: x @ w.transpose(0, 2, 1),
    ),
    ("fft.fft(x)", [(1 << 20, 2)], transform),
    ("fft.fft(x)", [(100003, 2)], transform),
    ("fft.fft(x)", [(2000, 1000, 2)], transform),
    ("fft.rfft(x)", [(500, 4096)], lambda x: as_pairs(fft.rfft(x))),
    ("sorting.sort(x)", [(1000000,)], np.sort),
    ("sorting.sort(x)", [(100000, 16)], np.sort),
    ("sorting.median(x)", [(100, 10001)], lambda x: np.median(x, 1)),
    ("sorting.argsort(x)", [(1000000,)], lambda x: np.argsort(x, kind="stable")),
    ("arrays.cumsum(x, 0)", [(2000, 2000)], lambda x: x.cumsum(0)),
    ("arrays.cumsum(x, 1)", [(2000, 2000)], lambda x: x.cumsum(1)),
    (
        'arrays.pad(x, {8, 8}, {8, 8}, "reflect")',
        [(2000, 2000)],
        lambda x: np.pad(x, 8, "reflect"),
    ),
]


def ours(expression, inputs):
    lines = [f"import {expression.split('.')[0]};"]
    command = ["./program", "-n", "1", "-t", "-o", "y.npy"]
    for name, value in zip("xw", inputs, strict=False):
        np.save(f"{name}.npy", value)
        lines.append(f"input tensor{list(value.shape)} {name};")
        command.append(f"--{name}={name}.npy")
    Path("program.dsl").write_text("\n".join([*lines, f"output auto y = {expression};\n"]))
    subprocess.run([dslc, "program.dsl", "-o", "program"], check=True)
    runs = [subprocess.run(command, check=True, capture_output=True, text=True) for _ in range(3)]
    return min(float(re.search(r"usr=(\S+)", run.stdout)[1]) for run in runs), np.load("y.npy")


def theirs(peer, inputs):
    times = []
    for _ in range(3):
        began = time.perf_counter()
        result = peer(*inputs)
        times.append(time.perf_counter() - began)
    return min(times), result


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for expression, shapes, peer in ROWS:
        if not all(word in expression for word in sys.argv[1:]):
            continue
        inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
        (mine, found), (other, wanted) = ours(expression, inputs), theirs(peer, inputs)
        tolerance = 1e-4 * abs(wanted).max() if wanted.dtype.kind == "f" else 0
        if abs(found - wanted).max() > tolerance:
            sys.exit(f"{expression} gives a wrong result")
        print(f"{expression:<42}{shapes[0]!s:<20}{1000 * mine:9.1f} ms{other / mine:7.2f}")
