"""Compares two outputs word by word. Reals may differ by rounding, and NaNs by their sign.

usage: compare.py EXPECTED ACTUAL [TOLERANCE]
"""

import math
import sys
from pathlib import Path

TOLERANCE = float(sys.argv[3]) if len(sys.argv) > 3 else 1e-6


def agree(expected, actual):
    if expected.replace("-nan", "nan") == actual.replace("-nan", "nan"):
        return True
    if expected.lstrip("-").isdigit() and actual.lstrip("-").isdigit():
        return False
    try:
        return math.isclose(float(expected), float(actual), rel_tol=TOLERANCE, abs_tol=1e-44)
    except ValueError:
        return False


expected, actual = (Path(name).read_text().splitlines() for name in sys.argv[1:3])
faults = [
    f"{want.split(':')[0]}, word {n}: expected {a}, got {b}"
    for want, got in zip(expected, actual, strict=True)
    for n, (a, b) in enumerate(zip(want.split(), got.split(), strict=True))
    if not agree(a, b)
]
if faults or not expected:
    sys.exit("\n".join(faults[:30]) or "nothing was printed")
