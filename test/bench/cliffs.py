#!/usr/bin/python3
"""Sweeps products, convolutions and reductions over many shapes, on one thread.

usage: cliffs.py [WORD...] [-- COMPILER OPTION...]     only the rows whose names hold a word

Each row shows its rate, and its time beside two bounds: its multiply-adds at the best rate of the
sweep, and a plain pass over as many bytes as it reads and writes. It fails if a product or a
convolution of over a million multiply-adds takes more than twice the greater bound.
"""

import math
import sys
from dataclasses import dataclass

import numpy as np
from Inputs.libraries import ROUNDS, aligned, command_line, compiled, seconds, spelled, use_one_core


@dataclass
class Row:
    name: str
    inputs: list  # their shapes; they are called a and b
    result: tuple
    body: str
    work: int  # multiply-adds, or terms of a reduction
    reference: object
    is_judged: bool = True


def product(m, k, n, form="a • b"):
    a = (k, m) if "transpose(a)" in form else (m, k)
    b = (n, k) if "transpose(b)" in form else (k, n)

    def reference(x, y):
        return (x.T if "transpose(a)" in form else x) @ (y.T if "transpose(b)" in form else y)

    name = form.replace("transpose(a)", "aT").replace("transpose(b)", "bT").replace(" • ", "·")
    return Row(f"product {name} {m}x{k}x{n}", [a, b], (m, n), form, m * k * n, reference)


def batched(count, m, k, n):
    shapes = [(count, m, k), (count, k, n)]
    name = f"product {count} of {m}x{k}x{n}"
    return Row(name, shapes, (count, m, n), "matmul(a, b)", count * m * k * n, np.matmul)


def loops(m, k, n, order):
    extents = {"i": m, "j": n, "k": k}
    nest = "".join(f"foreach (int {x} in 0..<{extents[x]}) {{ " for x in order)
    body = f"{{ auto c = zeros[{m},{n}]; {nest}c[i, j] += a[i, k] * b[k, j]; }} }} }} return c; }}"
    # Rounding each product takes two instructions for one, so these rows have a bound of their own.
    name = f"loops {order} {m}x{k}x{n}"
    return Row(name, [(m, k), (k, n)], (m, n), body, m * k * n, np.matmul, is_judged=False)


def convolution(batch, inputs, outputs, side, taps=3, stride=1, groups=1):
    places = (side + 2 * (taps // 2) - taps) // stride + 1

    def reference(x, w):
        padded = np.pad(x, [(0, 0), (0, 0), (taps // 2,) * 2, (taps // 2,) * 2])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (taps, taps), (2, 3))
        windows = windows[:, :, ::stride, ::stride]
        parts = zip(np.split(windows, groups, 1), np.split(w, groups), strict=True)
        sums = [np.tensordot(v, u, [(1, 4, 5), (1, 2, 3)]) for v, u in parts]
        return np.concatenate(sums, 3).transpose(0, 3, 1, 2)

    return Row(
        f"conv {batch}x{inputs}>{outputs} {side}² {taps}x{taps} s{stride} g{groups}",
        [(batch, inputs, side, side), (outputs, inputs // groups, taps, taps)],
        (batch, outputs, places, places),
        f"nn.conv2d(a, b, stride={stride}, padding={taps // 2}, groups={groups})",
        batch * outputs * places**2 * inputs // groups * taps**2,
        reference,
    )


def reduction(name, shape, axis):
    result = shape[:axis] + shape[axis + 1 :]
    label = f"{name} {'x'.join(map(str, shape))} axis {axis}"
    function = getattr(np, name)
    body = f"{name}(a, axis={axis})"
    return Row(label, [shape], result, body, math.prod(shape), lambda x: function(x, axis), False)


ROWS = [
    *(product(n, n, n) for n in (101, 128, 200, 257, 333, 512, 777, 1024, 2048)),
    product(1000, 1000, 17),
    product(17, 1000, 1000),
    product(1000, 17, 1000),
    product(500, 500, 8),
    product(8, 500, 500),
    product(500, 5, 500),
    product(2000, 600, 3),
    product(3, 600, 2000),
    product(2000, 2000, 1),
    product(1, 2000, 2000),
    product(33, 20000, 33),
    product(64, 8192, 64),
    product(7, 100000, 7),
    product(50000, 24, 24),
    product(24, 24, 50000),
    product(4096, 4096, 64),
    product(300, 300, 49),
    *(product(*shape, "a • transpose(b)") for shape in [(512, 512, 512), (20, 2000, 300)]),
    *(product(*shape, "a • transpose(b)") for shape in [(301, 67, 299), (1000, 1000, 10)]),
    *(product(*shape, "transpose(a) • b") for shape in [(512, 512, 512), (30, 20000, 30)]),
    *(product(*shape, "transpose(a) • b") for shape in [(784, 64, 128), (1000, 1000, 12)]),
    batched(500, 16, 16, 16),
    batched(12, 197, 64, 197),
    batched(100, 23, 31, 29),
    *(loops(400, 400, 400, order) for order in ("ijk", "ikj", "kji")),
    convolution(1, 64, 64, 56),
    convolution(1, 128, 128, 28),
    convolution(1, 256, 256, 14),
    convolution(1, 512, 512, 7),
    convolution(1, 512, 512, 8),
    convolution(8, 256, 256, 4),
    convolution(1, 3, 64, 224, taps=7, stride=2),
    convolution(1, 3, 32, 224, stride=2),
    convolution(1, 64, 128, 56, stride=2),
    convolution(1, 256, 64, 56, taps=1),
    convolution(1, 1024, 256, 14, taps=1),
    convolution(1, 512, 2048, 7, taps=1),
    convolution(1, 16, 16, 255),
    convolution(1, 24, 40, 37, taps=5),
    convolution(32, 16, 32, 16),
    convolution(1, 1, 1, 1000, taps=7),
    convolution(1, 144, 144, 56, groups=144),
    convolution(1, 128, 128, 28, groups=4),
    *(reduction("sum", shape, axis) for shape in [(1000, 1000), (300000, 3)] for axis in (0, 1)),
    *(reduction("sum", shape, axis) for shape in [(17, 50000), (4096, 4096)] for axis in (0, 1)),
    *(reduction("max", shape, axis) for shape in [(1000, 1000), (20000, 56)] for axis in (0, 1)),
    reduction("sum", (100, 100, 100), 1),
]


def prepared(row, options):
    """Gives the row's function and its arguments."""
    parameters = ", ".join(f"{spelled(s)} {x}" for s, x in zip(row.inputs, "ab", strict=False))
    body = row.body if row.body.startswith("{") else f"= {row.body};"
    source = f"import nn; export function {spelled(row.result)} f({parameters}) {body}"
    arrays = [aligned(shape) for shape in [*row.inputs, row.result]]
    for array in arrays[:-1]:
        array[...] = random.standard_normal(array.shape, np.float32)
    function = compiled(source, options)
    seconds(function, arrays, patience=0)
    # The reference of the largest rows would take longer than the whole sweep.
    if row.work < 2e8:
        expected = row.reference(*arrays[:-1])
        if not np.abs(arrays[-1] - expected).max() <= 1e-4 * np.abs(expected).max():
            sys.exit(f"{row.name}: wrong result")
    return function, arrays


def plain_pass(row):
    """Reads as many bytes as the row does, and writes as many."""
    read, written = sum(map(math.prod, row.inputs)), math.prod(row.result)
    body = f"full({{{written}}}, sum(a))"
    return Row(row.name, [(read,)], (written,), body, 10**9, None)


use_one_core()
random = np.random.default_rng(0)
words, options = command_line()
rows = [row for row in ROWS if not words or any(word in row.name for word in words)]
calls = [(prepared(row, options), prepared(plain_pass(row), [])) for row in rows]
sweeps = [[[seconds(*call) for call in pair] for pair in calls] for _ in range(ROUNDS)]
times = np.min(sweeps, 0).tolist()
best = max(row.work / taken for row, (taken, _) in zip(rows, times, strict=True))
print(f"{'':42}{'Gop/s':>8}{'of best':>9}{'of memory':>11}")
cliffs = []
for row, (taken, moving) in zip(rows, times, strict=True):
    of_best, of_memory = row.work / taken / best, moving / taken
    is_cliff = row.is_judged and row.work > 10**6 and max(of_best, of_memory) < 0.5
    cliffs += [row.name] * is_cliff
    rate = 2e-9 * row.work / taken
    print(f"{row.name:42}{rate:8.1f}{of_best:9.2f}{of_memory:11.2f}{'  cliff' * is_cliff}")
print(f"{len(rows)} shapes, {len(cliffs)} cliffs")
sys.exit(bool(cliffs))
