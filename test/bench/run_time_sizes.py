#!/usr/bin/python3
"""Times programs whose sizes are known only at run time beside the same with static sizes.

usage: run_time_sizes.py [WORD...] [-- COMPILER OPTION...]   only programs whose names hold a word

Each program is compiled once for all sizes, and once for each. A figure is the static time over the
run-time one on one thread, as the median of the quickest pairs. It fails if the results differ, or
if a figure is under 0.85 where all sizes are 100 or more. Smaller sizes, in brackets, show what a
short axis costs.
"""

import sys
from dataclasses import dataclass

import numpy as np
from Inputs.libraries import ROUNDS, aligned, command_line, compiled, seconds, spelled, use_one_core

NEEDED, SMALLEST_JUDGED = 0.85, 100
QUIET_ROUNDS = 5


@dataclass
class Program:
    name: str
    letters: str  # the names of its sizes
    shapes: list  # of a, of b if there is one, and of the result
    body: str
    sizes: list


CUBES = [(n, n, n) for n in (100, 128, 150, 200, 257, 500, 1000)]
THIN = [(1, 1000, 1000), (3, 1000, 1000), (8, 1000, 1000), (1000, 1000, 1), (1000, 1000, 3)]
THIN += [(1000, 1000, 8), (1000, 1, 1000), (1000, 3, 1000), (1000, 8, 1000), (8, 100000, 8)]
SQUARES = [(n, n) for n in (100, 128, 150, 257, 500, 2000)]
STRIPS = [(100000, 3), (50000, 8), (1, 100000), (8, 100000)]
PICTURES = [(100, 100), (128, 128), (150, 201), (256, 256), (500, 8), (3, 500)]

PROGRAMS = [
    Program(
        "product",
        "mkn",
        ["mk", "kn", "mn"],
        "= a • b;",
        [*CUBES, (100, 20000, 100), (20000, 100, 100), (100, 100, 20000), *THIN],
    ),
    Program(
        "product a·bT", "mkn", ["mk", "nk", "mn"], "= a • transpose(b);", CUBES[::2] + THIN[:6]
    ),
    Program("product aT·b", "mkn", ["km", "kn", "mn"], "= transpose(a) • b;", CUBES[::2]),
    Program(
        "product as loops",
        "mkn",
        ["mk", "kn", "mn"],
        """{ auto c = zeros[m,n];
             foreach (int i in 0..<m) { foreach (int p in 0..<k) { foreach (int j in 0..<n) {
                 c[i, j] += a[i, p] * b[p, j]; } } }
             return c; }""",
        CUBES[::2],
    ),
    Program(
        "convolution",
        "hw",
        [(1, 32, *"hw"), (32, 32, 3, 3), (1, 32, *"hw")],
        "= nn.conv2d(a, b, padding=1);",
        PICTURES,
    ),
    Program(
        "convolution, depthwise",
        "hw",
        [(1, 32, *"hw"), (32, 1, 3, 3), (1, 32, *"hw")],
        "= nn.conv2d(a, b, padding=1, groups=32);",
        PICTURES[:4],
    ),
    Program(
        "convolution, channels last",
        "hw",
        [(*"hw", 32), (3, 3, 32, 64), (*"hw", 64)],
        """= [ sum{ a[i + u - 1, j + v - 1, c] * b[u, v, c, o]
                    | u in 0..<3, v in 0..<3, c in 0..<32,
                    0 <= i + u - 1 && i + u - 1 < h && 0 <= j + v - 1 && j + v - 1 < w }
               | i in 0..<h, j in 0..<w, o in 0..<64 ];""",
        PICTURES[:3],
    ),
    Program("softmax", "mn", ["mn", "mn"], "= nn.softmax(a);", SQUARES + STRIPS),
    Program(
        "stencil",
        "mn",
        ["mn", "mn"],
        """{ auto u = a;
             foreach (int step in 0..<10) {
                 u[1..<m - 1, 1..<n - 1] = [
                     0.2 * (u[i, j] + u[i, j - 1] + u[i, j + 1] + u[i - 1, j] + u[i + 1, j])
                     | i in 1..<m - 1, j in 1..<n - 1 ]; }
             return u; }""",
        [*SQUARES, (50000, 8), (8, 50000)],
    ),
    Program(
        "stencil, clamped",
        "mn",
        ["mn", "mn"],
        """= [ a[max(i - 1, 0), j] + a[min(i + 1, m - 1), j] + a[i, max(j - 1, 0)]
               + a[i, min(j + 1, n - 1)] - 4 * a[i, j] | i in 0..<m, j in 0..<n ];""",
        SQUARES,
    ),
]


def source(program, sizes=None):
    *inputs, result = map(spelled, program.shapes)
    parameters = ", ".join(f"{shape} {x}" for shape, x in zip(inputs, "ab", strict=False))
    constants = "".join(f"const int {x} = {n}; " for x, n in (sizes or {}).items())
    name = "f" if sizes else f"f<{','.join(program.letters)}>"
    return f"import nn; {constants} export function {result} {name}({parameters}) {program.body}"


def timer(program, any_size, sizes):
    """Gives a function that times the static program, and then the other."""
    named = dict(zip(program.letters, sizes, strict=True))
    static = compiled(source(program, named), options)
    arrays = [aligned([named.get(x, x) for x in shape]) for shape in program.shapes]
    for array in arrays[:-1]:
        array[...] = random.standard_normal(array.shape, np.float32)

    def time_both():
        static_time = seconds(static, arrays, unused=sizes)
        expected = arrays[-1].copy()
        arrays[-1].fill(np.nan)
        time = seconds(any_size, arrays, sizes)
        if not np.abs(arrays[-1] - expected).max() <= 1e-4 * np.abs(expected).max():
            sys.exit(f"{program.name} {sizes}: the results differ")
        return static_time, time

    return time_both


use_one_core()
random = np.random.default_rng(0)
words, options = command_line()
timers = {}
for program in PROGRAMS:
    if not words or any(word in program.name for word in words):
        any_size = compiled(source(program), options)
        timers |= {(program.name, x): timer(program, any_size, x) for x in program.sizes}
times = np.array([[time_both() for time_both in timers.values()] for _ in range(ROUNDS)])
quietest = np.argsort(times.prod(2), 0)[:QUIET_ROUNDS]
ratios = np.median(np.take_along_axis(times[..., 0] / times[..., 1], quietest, 0), 0).tolist()
print(f"{'':46}{'static, us':>12}{'run-time, us':>14}{'ratio':>8}")
slow = 0
for (name, sizes), (static, dynamic), ratio in zip(timers, times.min(0), ratios, strict=True):
    figure = f"{ratio:.2f}"
    is_judged = min(sizes) >= SMALLEST_JUDGED
    is_slow = is_judged and ratio < NEEDED
    slow += is_slow
    print(
        f"{name:28}{'x'.join(map(str, sizes)):18}{1e6 * static:12.1f}"
        f"{1e6 * dynamic:14.1f}{figure if is_judged else f'({figure})':>8}{'  slow' * is_slow}"
    )
print(f"{slow} under {NEEDED}")
sys.exit(bool(slow))
