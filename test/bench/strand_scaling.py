#!/usr/bin/python3
"""Measures how the image programs of peers/images scale with their strands."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

IMAGES = Path(__file__).resolve().parent / "peers" / "images"
ROUNDS = 5
# The values of -res for one and for ten times the strands, and the most that time may grow.
PROGRAMS = {"mip": (200, 632, 11), "shaded": (200, 632, 11), "particles": (100, 316, 13)}
MOST_MEMORY_GROWTH = 11
dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))


def measure(program, res, repeats, folder):
    """Gives the mean seconds of work, and the peak megabytes."""
    command = ["time", "-f", "%M", program, "-res", str(res), "-n", "1", "-t", "-o", "out.nrrd"]
    runs = [
        subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
        for _ in range(repeats)
    ]
    seconds = statistics.mean(float(run.stdout.rpartition("usr=")[2]) for run in runs)
    return seconds, int(runs[0].stderr.split()[-1]) / 1024


failed = False
with tempfile.TemporaryDirectory() as scratch:
    subprocess.run([sys.executable, IMAGES / "make_data.py", Path(scratch, "data")], check=True)
    for name, (few, many, most_time_growth) in PROGRAMS.items():
        executable = Path(scratch, name)
        source = IMAGES / f"{name}.dsl"
        subprocess.run([dslc, source, "-o", executable], cwd=scratch, check=True)
        # Ten small runs last as long as a large one, and so meet as much of the machine's load.
        rounds = [
            (measure(executable, few, 10, scratch), measure(executable, many, 1, scratch))
            for _ in range(ROUNDS)
        ]
        time_growth = statistics.median(large[0] / small[0] for small, large in rounds)
        small, large = rounds[0]
        memory_growth = large[1] / small[1]
        print(
            f"{name:<10} ten times the strands: {time_growth:4.1f} times the time,"
            f" {memory_growth:3.1f} times the memory ({small[1]:.0f} to {large[1]:.0f} MB)"
        )
        failed |= time_growth > most_time_growth or memory_growth > MOST_MEMORY_GROWTH
sys.exit(failed)
