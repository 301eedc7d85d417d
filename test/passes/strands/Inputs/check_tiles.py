"""Runs tiles.dsl on grids of many shapes, to the end and up to a limit, and checks each strand."""

import subprocess
import sys

import numpy as np

program = sys.argv[1]
for sizes in [(1, 1, 1), (16, 16, 16), (9, 13, 11), (1, 40, 33), (50, 3, 1), (8, 8, 9)]:
    for limit in [0, 4]:
        output = f"{program}.npy"
        options = ["-sizes", *map(str, sizes), "-l", str(limit), "-o", output]
        subprocess.run([program, *options], check=True)
        k, j, i = np.indices(sizes)
        steps = np.minimum((i * 7 + j * 3 + k) % 11, limit or 11)
        expected = 1000000 * k + 10000 * j + 100 * i + steps
        np.testing.assert_array_equal(np.load(output).reshape(sizes), expected)
