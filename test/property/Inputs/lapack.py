"""Compares the small linear algebra with LAPACK, at every scale and at conditions up to 1e5.

usage: lapack.py FOLDER SIZES [FLAG...]

The reference works in float64 on matrices of scale 1, which the program gets times a power of two.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder, flags = Path(sys.argv[1]), sys.argv[3:]
sizes = [int(size) for size in sys.argv[2].split(",")]
real = np.float64 if "--double" in flags else np.float32
limits = np.finfo(real)
random = np.random.default_rng(14)
COUNT = 1500
# 2^100 is 1e30.
REACH = 900 if real == np.float64 else 100


def frames(n):
    return np.linalg.qr(random.normal(size=(COUNT, n, n)))[0]


def spectra(n):
    """From 1 down to 1 / condition. Those between are often at one end, which is hardest."""
    places = np.clip(random.uniform(-1, 2, (COUNT, n)), 0, 1)
    places[:, 0], places[:, -1] = 0, 1
    return 10 ** (-random.uniform(0, 5, (COUNT, 1)) * places)


def rounded(x):
    return x.astype(real).astype(np.float64)


def powers(reach):
    return random.integers(-reach, reach + 1, COUNT)


def scaled(x, power):
    return np.ldexp(x, power.reshape(-1, *[1] * (x.ndim - 1)))


class Program:
    def __init__(self):
        self.source, self.arguments, self.checks = "", [], []

    def given(self, name, values):
        np.save(folder / name, values.astype(real))
        self.source += f"input tensor[{','.join(map(str, values.shape[1:]))}][] {name};\n"
        self.arguments += [f"--{name}", f"{name}.npy"]

    def expect(self, name, expression, power, error):
        """`error` gets the results without their scale, and gives errors in units of epsilon."""
        self.source += f"output auto {name} = {{ {expression} }};\n"
        self.arguments += [f"-o-{name}", f"{name}.npy"]
        self.checks.append((name, power, error))

    def run(self):
        (folder / "case.dsl").write_text(self.source)
        subprocess.run(["dslc", *flags, "case.dsl", "-o", "case"], cwd=folder, check=True)
        subprocess.run(["./case", *self.arguments], cwd=folder, check=True)
        for name, power, error in self.checks:
            found = scaled(np.load(folder / f"{name}.npy").astype(np.float64), -power)
            worst = abs(error(found)).max() / limits.eps
            print(f"{name}: {worst:.2g}")
            assert worst < 12, f"{name} is off by {worst} epsilons"


def relative(expected, condition=1):
    size = abs(expected).reshape(COUNT, -1).max(1) * condition
    return lambda found: abs(found - expected).reshape(COUNT, -1).max(1) / size


def systems(program, n):
    m = rounded(frames(n) * spectra(n)[:, None] @ frames(n))
    condition, power = np.linalg.cond(m), powers(REACH)
    program.given(f"a{n}", scaled(m, power))
    inverse = np.linalg.inv(m)
    program.expect(f"inv{n}", f"inv(m) | m in a{n}", -power, relative(inverse, condition))
    error = relative(inverse.sum(2), condition)
    program.expect(f"solve{n}", f"solve(m, full({{{n}}}, 1)) | m in a{n}", -power, error)

    # The rows have any scales that leave the determinant in range.
    volume = np.linalg.det(m)
    rows = np.zeros((COUNT, n), int)
    for pair in range(n // 2):
        rows[:, pair] = powers(REACH * 3 // 5)
        rows[:, -1 - pair] = -rows[:, pair]
    rows[::2] = 0
    rows += ((powers(REACH // 2) - np.log2(abs(volume))) // n).astype(int)[:, None]
    program.given(f"d{n}", np.ldexp(m, rows[..., None]))
    program.expect(f"det{n}", f"det(m) | m in d{n}", rows.sum(1), relative(volume, condition))


def eigensystems(program, n):
    frame, signs = frames(n), random.choice([-1, 1, 1], (COUNT, n))
    m = frame * (signs * spectra(n))[:, None] @ frame.swapaxes(1, 2)
    m, power = rounded((m + m.swapaxes(1, 2)) / 2), powers(REACH)
    values = np.linalg.eigvalsh(m)[:, ::-1]
    program.given(f"s{n}", scaled(m, power))
    program.expect(f"evals{n}", f"[ x | x in evals(m) ] | m in s{n}", power, relative(values))

    def residuals(v):
        return [v @ m - values[..., None] * v, v @ v.swapaxes(1, 2) - np.eye(n)]

    vectors = f"[ v | v in evecs(m) ] | m in s{n}"
    program.expect(f"evecs{n}", vectors, 0 * power, lambda v: np.array(residuals(v)))

    # LAPACK keeps every digit of a diagonal, however its elements differ in size.
    diagonal = rounded(signs * 10 ** random.uniform(-30, 30, (COUNT, n)))
    program.given(f"g{n}", diagonal[:, None] * np.eye(n))
    exact, graded = -np.sort(-diagonal), f"[ x | x in evals(m) ] | m in g{n}"
    program.expect(f"graded{n}", graded, 0 * power, lambda found: found / exact - 1)


def lengths(program, n):
    v, power = rounded(random.uniform(0.01, 1, (COUNT, n))), powers(REACH * 9 // 8)
    length = np.linalg.norm(v, axis=1)
    program.given(f"v{n}", scaled(v, power))
    program.expect(f"norm{n}", f"|v| | v in v{n}", power, relative(length))
    program.expect(f"computed{n}", f"|v + v| | v in v{n}", power + 1, relative(length))
    unit = v / length[:, None]
    program.expect(f"unit{n}", f"normalize(v) | v in v{n}", 0 * power, relative(unit))


folder.mkdir(exist_ok=True)
program = Program()
for n in sizes:
    systems(program, n)
for n in (2, 3):
    eigensystems(program, n)
for n in (2, 3, 50):
    lengths(program, n)
program.run()
