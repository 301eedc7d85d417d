"""Computes random expressions twice: as constants, and from inputs that hold the same values."""

import argparse
import math
import random
import subprocess
import sys
from pathlib import Path

ROWS = 24
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float32", "float64"]
NUMBERS = INTEGERS + FLOATS
REALS = ["0.0", "-0.0", "inf", "-inf", "nan", "0.5", "-2.5", "1.0", "-1.0", "0.1", "255.9", "3e38"]
REALS += ["1e-40", "2147483648.0", "-2147483904.0", "9223372036854775808.0", "0.49999997", "7.0"]

ON_NUMBERS = ["({} + {})", "({} - {})", "min({}, {})", "max({}, {})", "(-{})", "abs({})"]
ON_INTEGERS = ["({} * {})", "({} / nonzero({}))", "({} % nonzero({}))", "bit_and({}, {})"]
ON_INTEGERS += ["bit_or({}, {})", "bit_xor({}, {})", "shift_left({}, {})", "shift_right({}, {})"]
# A product stands inside `abs`, where it cannot fuse with a sum and so round differently.
ON_FLOATS = ["abs({} * {})", "({} / {})", "fmod({}, {})", "sqrt({})", "floor({})", "ceil({})"]
ON_FLOATS += ["trunc({})", "round({})", "sign({})", "clamp({}, {}, {})"]
# These may differ in their last bits, so nothing is computed from them.
ROUNDED = [f"{name}({{}})" for name in "exp expm1 log log2 log10 log1p sin cos tan".split()]
ROUNDED += [f"{name}({{}})" for name in "asin acos atan tanh erf erfc".split()]
ROUNDED += ["pow({}, {})", "atan2({}, {})", "({})^3", "({})^(-2)"]


def awkward(kind, rng):
    if kind in FLOATS:
        return rng.choice(REALS)
    bits = int(kind.lstrip("uint"))
    low, high = (0, 2**bits - 1) if kind[0] == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    small = [0, 1, 2, 7, bits - 1, bits, max(low, -1), max(low, -7)]
    return str(rng.choice([*small, low, high, high - 1, rng.randint(low, high)]))


def expression(kind, depth, rng, forms=None):
    def operand(of=kind):
        return expression(of, depth - 1, rng)

    if depth == 0:
        return f"@{kind}[{rng.randrange(3)}, i]"
    chance = 1 if forms else rng.random()
    other = rng.choice(NUMBERS)
    if chance < 0.2:
        return f"{kind}({operand(other)})"
    if chance < 0.3:
        test = f"{operand(other)} {rng.choice(['<', '<=', '==', '!=', '>=', '>'])} {operand(other)}"
        return f"({operand()} if {test} else {operand()})"
    form = rng.choice(forms or ON_NUMBERS + (ON_FLOATS if kind in FLOATS else ON_INTEGERS))
    return form.format(*(operand() for _ in range(form.count("{}"))))


def program(cases, rng):
    lines = ["function E nonzero<E>(E x) = x + E(x == E(0));"]
    for kind in NUMBERS:
        rows = ([f"{kind}({awkward(kind, rng)})" for _ in range(ROWS)] for _ in range(3))
        values = ", ".join(f"[{', '.join(row)}]" for row in rows)
        lines.append(f"const tensor<{kind}>[3,{ROWS}] fixed_{kind} = [{values}];")
        lines.append(f"input tensor<{kind}>[3,{ROWS}] free_{kind} = fixed_{kind};")
    for number, (text, _) in enumerate(cases):
        fixed, free = (f"[ {text.replace('@', p)} | i in 0..<{ROWS} ]" for p in ("fixed_", "free_"))
        lines.append(f'const auto c{number} = {fixed};\nprint(c{number}, " ", {free}, "\\n");')
    return "\n".join(lines) + "\n"


def same(a, b, tolerance):
    if a == b or "nan" in a or "nan" in b:
        return a.replace("-nan", "nan") == b.replace("-nan", "nan")
    return tolerance > 0 and math.isclose(float(a), float(b), rel_tol=tolerance, abs_tol=1e-37)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler")
    parser.add_argument("executable", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--flags", default="")
    options = parser.parse_args()
    rng = random.Random(options.seed)
    cases = [(expression(kind, depth, rng), 0) for kind in NUMBERS for depth in (1, 1, 1, 2, 2, 3)]
    for form in ROUNDED:
        kind = rng.choice(FLOATS)
        cases.append((expression(kind, 1, rng, [form]), 1e-6 if kind == "float32" else 1e-14))

    source = options.executable.with_suffix(".dsl")
    source.write_text(program(cases, rng))
    build = [options.compiler, source, "-o", options.executable, *options.flags.split()]
    subprocess.run(build, check=True)
    printed = subprocess.check_output([options.executable.resolve()], text=True).splitlines()
    failures = 0
    for (text, tolerance), line in zip(cases, printed, strict=True):
        evaluated, compiled = (part.strip("[]").split(",") for part in line.split())
        for i, (a, b) in enumerate(zip(evaluated, compiled, strict=True)):
            if not same(a, b, tolerance):
                failures += 1
                print(f"{text} at i = {i}: evaluated {a}, compiled {b}")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
