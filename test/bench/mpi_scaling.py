#!/usr/bin/python3
"""Compares what two MPI ranks of one thread gain with what two threads gain.

usage: mpi_scaling.py [PROGRAM.dsl [ITS OPTIONS...]]    by default the example renderer
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

LEAST_SHARE = 0.9
# Ranks wait for the slower core, so they need a short round in which both cores are quiet.
ROUNDS = 31
RENDERER = Path(__file__).resolve().parents[2] / "docs/examples/render.dsl"
SCAN = "/usr/share/mricron/templates/ch2.nii.gz"
dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))
source, *options = sys.argv[1:] or [RENDERER, "-scan", SCAN, "-res", "1024"]

with tempfile.TemporaryDirectory() as folder:
    plain, shared = Path(folder, "plain"), Path(folder, "shared")
    subprocess.run([dslc, source, "-o", plain], check=True)
    subprocess.run([dslc, source, "--mpi", "-o", shared], check=True)
    ranks = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    commands = {
        "one thread": [plain, "-n", "1"],
        "two threads": [plain, "-n", "2"],
        "two ranks": [*ranks, shared, "--nworkers", "1"],
    }
    seconds = dict.fromkeys(commands, float("inf"))
    for _round in range(ROUNDS):
        for name, command in commands.items():
            words = [*command, *options, "-t", "-o", Path(folder, f"{name}.nrrd")]
            printed = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
            seconds[name] = min(seconds[name], float(printed.rpartition("usr=")[2]))
    same = len({Path(folder, f"{name}.nrrd").read_bytes() for name in commands}) == 1

for name, taken in seconds.items():
    print(f"{name:<12} {taken:7.3f} s  {seconds['one thread'] / taken:.2f} times as fast")
share = seconds["two threads"] / seconds["two ranks"]
print(f"ranks reach {share:.0%} of the speed-up of threads; the least allowed is {LEAST_SHARE:.0%}")
print("the outputs have the same bytes" if same else "THE OUTPUTS DIFFER")
sys.exit(share < LEAST_SHARE or not same)
