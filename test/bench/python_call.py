#!/usr/bin/python3
"""Times calls from Python of functions that do next to nothing, beside NumPy's for the same."""

import os
import sys
import timeit
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "stdlib" / "python"))
os.environ.setdefault("DSLC", "build/bin/dslc")

import dslc  # noqa: E402

LIMIT_US = 10
library = dslc.compile("""
    export function real add(real a, real b) = a + b;
    export function vec3 apply(mat3 m, vec3 v) = m • v;
    export function (real, vec3) both(vec3 a, vec3 b) = (a • b, a - b);
    export function real total(real[] x) = sum(x);
""")
m, v, wide = np.eye(3, dtype=np.float32), np.ones(3, np.float32), np.ones(3)
ROWS = {
    "two numbers": (lambda: library.add(1.0, 2.0), lambda: np.add(1.0, 2.0)),
    "matrix times vector": (lambda: library.apply(m, v), lambda: m @ v),
    "the same, from float64": (lambda: library.apply(m, wide), lambda: m @ wide),
    "two results": (lambda: library.both(v, v), lambda: (v @ v, v - v)),
    "a sequence": (lambda: library.total(v), lambda: np.sum(v)),
}


def microseconds(call, number=5000):
    return min(timeit.repeat(call, number=number, repeat=20)) / number * 1e6


slowest = 0
for name, (ours, peer) in ROWS.items():
    ours_us, peer_us = microseconds(ours), microseconds(peer)
    slowest = max(slowest, ours_us)
    print(f"{name:<24} {ours_us:5.2f} us, {ours_us / peer_us:.1f} times NumPy's {peer_us:.2f}")
print(f"the limit is {LIMIT_US} us")
sys.exit(slowest > LIMIT_US)
