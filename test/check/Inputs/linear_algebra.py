"""Compares the prelude's eigensystems and linear systems with NumPy, on hard matrices too.

usage: linear_algebra.py FOLDER SIZES [FLAG...]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder, flags = Path(sys.argv[1]), sys.argv[3:]
real = np.float64 if "--double" in flags else np.float32
folder.mkdir(exist_ok=True)
epsilon = np.finfo(real).eps
random = np.random.default_rng(7)
SIZES = [int(size) for size in sys.argv[2].split(",")]


def symmetric_matrices(n):
    spectra = [random.normal(size=n) for _ in range(300)]
    for gap in [0, *10.0 ** -np.arange(1, 17)]:
        spectra += [[1, 1 + gap, 3][:n], [1, 1 + gap, -3][:n], [1, 1 + gap, 1 - gap][:n]]
        spectra += [[gap, 1, 0][:n], [-1, 1, gap][:n]]
    matrices = []
    for spectrum in spectra:
        frame = np.linalg.qr(random.normal(size=(n, n)))[0]
        turned = frame @ np.diag(spectrum) @ frame.T
        matrices += [np.diag(random.permutation(spectrum)), turned, 1e-15 * turned, 1e15 * turned]
    upper = np.triu(np.array(matrices, real))
    return upper + np.triu(upper, 1).swapaxes(1, 2)


source, arguments, inputs = "", [], {}
for n in (2, 3):
    inputs[f"s{n}"] = symmetric_matrices(n)
    source += f"""input tensor[{n},{n}][] s{n};
        output auto values{n} = {{ [ x | x in evals(m) ] | m in s{n} }};
        output auto vectors{n} = {{ [ v | v in evecs(m) ] | m in s{n} }};"""
for n in SIZES:
    inputs[f"g{n}"] = random.normal(size=(50, n, n)).astype(real)
    inputs[f"g{n}"][::2, 0, 0] = 0  # these need a pivot
    source += f"""input tensor[{n},{n}][] g{n};
        output auto det{n} = {{ det(m) | m in g{n} }};
        output auto inv{n} = {{ inv(m) | m in g{n} }};
        output auto solved{n} = {{ solve(m, m[1]) | m in g{n} }};"""
for name, matrices in inputs.items():
    np.save(folder / name, np.triu(matrices) if name[0] == "s" else matrices)
    arguments += [f"--{name}", f"{name}.npy"]
outputs = [line.split()[2] for line in source.split("\n") if line.split()[0] == "output"]
for name in outputs:
    arguments += [f"-o-{name}", f"{name}.npy"]
(folder / "case.dsl").write_text(source)
subprocess.run(["dslc", *flags, "case.dsl", "-o", "case"], cwd=folder, check=True)
subprocess.run(["./case", *arguments], cwd=folder, check=True)
found = {name: np.load(folder / f"{name}.npy").astype(np.float64) for name in outputs}


def assert_small(error, scale, what):
    worst = (abs(error).reshape(len(error), -1).max(1) / (epsilon * scale)).max()
    assert worst < 16, f"{what} is off by {worst} epsilons"


for n in (2, 3):
    m, values, vectors = (
        inputs[f"s{n}"].astype(np.float64),
        found[f"values{n}"],
        found[f"vectors{n}"],
    )
    size = np.linalg.norm(m, axis=(1, 2))
    assert (np.diff(values) <= 0).all(), "the values are out of order"
    assert_small(values - np.linalg.eigvalsh(m)[:, ::-1], size, f"evals {n}")
    assert_small(vectors @ vectors.swapaxes(1, 2) - np.eye(n), 1, f"the frame {n}")
    assert (np.linalg.det(vectors) > 0).all(), "a frame is left-handed"
    assert_small(vectors @ m - values[..., None] * vectors, size, f"evecs {n}")
for n in SIZES:
    m = inputs[f"g{n}"].astype(np.float64)
    condition, inverse = np.linalg.cond(m), np.linalg.inv(m)
    solved = np.einsum("bij,bj->bi", inverse, m[:, 1])
    assert_small(found[f"det{n}"] / np.linalg.det(m) - 1, condition, f"det {n}")
    assert_small(found[f"inv{n}"] - inverse, condition * abs(inverse).max((1, 2)), f"inv {n}")
    assert_small(found[f"solved{n}"] - solved, condition * abs(solved).max(1), f"solve {n}")
