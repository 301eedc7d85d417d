"""usage: optimised_against_plain.py COMPILER FOLDER [WORD]

Runs operations and their gradients at sizes that are large enough for tiles, lanes and threads, and
that none of those divide. The answers come from the same program compiled with -O0.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

SHAPES = {
    "x": (3, 10, 37, 41),
    "w": (14, 5, 3, 2),
    "u": (10, 3, 2, 3),
    "m": (131, 259),
    "t": (5, 67, 131),
    "z": (70, 1000, 2),
    "long": (70001,),
    "volume": (1, 3, 17, 19, 23),
}
EXPRESSIONS = [
    "nn.conv2d(x, w, stride={2, 1}, padding=1, groups=2)",
    "nn.conv_transpose2d(x, u, stride=2, padding=1)",
    "nn.conv3d(volume, volume[:, :, 0..2, 0..1, 0..2], dilation=2)",
    "nn.max_pool2d(x, 3, 2, 1)",
    "nn.avg_pool3d(volume, 2, padding=1, count_include_pad=false)",
    "nn.local_response_norm(x, 5, alpha=0.3)",
    "nn.layer_norm(t, m[:, 0])",
    "nn.log_softmax(t, axis=1)",
    'linalg.einsum("bij,jk->kbi", t, m) / 16',
    "linalg.vector_norm(t, 0)",
    'arrays.pad(t, {0, 3, 9}, {1, 0, 5}, "reflect")',
    "arrays.strided_slice(x, {0, 9, 1, -1}, {3, 0, 37, 0}, {1, -2, 3, -1})",
    "arrays.cumsum(t, 1) / 8",
    "arrays.cumsum(long) / 256",
    "arrays.space_to_batch(x, {2, 3}, {0, 1}, {0, 1})",
    "arrays.scatter_nd(int(abs(floor(z[:, 0..130]))), m[0..69, 0..130], {9, 9}) / 32",
    "sorting.sort(m, 0)",
    "fft.fft(z) / 32",
    "fft.rfft(long) / 256",
    "fft.irfft(z, axis=0)",
    "vision.resize_bilinear(x, 50, 29)",
]


def main():
    compiler, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(1)
    for name, shape in SHAPES.items():
        np.save(folder / f"{name}.npy", rng.standard_normal(shape, np.float32))
    types = {name: f"tensor{list(shape)}" for name, shape in SHAPES.items()}
    lines = [f"import {module};" for module in "arrays fft linalg nn sorting vision".split()]
    lines += [f"input {types[name]} {name};" for name in SHAPES]
    results = []
    for code in filter(lambda code: "".join(sys.argv[3:]) in code, EXPRESSIONS):
        results.append(code)
        for name in sorted(set(re.findall(r"\w+", code)) & set(SHAPES)):
            results.append(f"grad(function({types[name]} {name}) = sum(sin({code})))({name})")
    lines += [f"output auto y{number} = {code};" for number, code in enumerate(results)]
    (folder / "program.dsl").write_text("\n".join(lines) + "\n")

    found = []
    for flags in [], ["-O0"]:
        subprocess.run([compiler, "program.dsl", "-o", "program", *flags], cwd=folder, check=True)
        command = ["./program", *(f"--{name}={name}.npy" for name in SHAPES)]
        command += [f"--o-y{number}=y{number}.npy" for number in range(len(results))]
        subprocess.run(command, cwd=folder, check=True)
        found.append([np.load(folder / f"y{number}.npy") for number in range(len(results))])
    failures = 0
    for code, optimised, plain in zip(results, *found, strict=True):
        error = abs(optimised - plain).max()
        if not error <= 1e-4 * abs(plain).max():
            failures += 1
            print(f"{code} differs by {error}")
    sys.exit(failures > 0 or not results)


if __name__ == "__main__":
    main()
