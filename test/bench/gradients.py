#!/usr/bin/python3
"""Times a value with its gradient against the value alone, on one thread, at two sizes of data."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

# The most that value and gradient may cost, as a multiple of the value, and the repeats of a run.
PROGRAMS = {"mlp": (4, 600), "gmm": (4, 200), "register_pose": (4, 60), "register_samples": (6, 60)}
SCALES = (1, 10)
ROUNDS = 5
dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))
sources = Path(__file__).resolve().parent / "Inputs" / "gradients"


def run(program, repeats, gradient):
    """Gives the seconds of processor time, and the peak memory in megabytes."""
    arguments = ["-n", "1", f"--repeats={repeats}", f"--gradient={str(gradient).lower()}"]
    process = subprocess.Popen([program, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{program} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(program, repeats, limit):
    """Gives the milliseconds for a value and for both, less the set-up, and the memory for both."""
    # Runs of like length have like chances of a quiet moment.
    kinds = [(0, False), (limit * repeats, False), (repeats, True)]
    rounds = [[run(program, *kind) for kind in kinds] for _ in range(ROUNDS)]
    idle, value, both = (min(column) for column in zip(*rounds, strict=True))
    each = 1000 / repeats
    return each * (value[0] - idle[0]) / limit, each * (both[0] - idle[0]), both[1]


failed = False
print(
    f"{'program':17} {'data':>4} {'value ms':>9} {'both ms':>9} {'ratio':>6} {'limit':>5} {'MB':>6}"
)
with tempfile.TemporaryDirectory() as folder:
    for name in sys.argv[1:] or PROGRAMS:
        limit, repeats = PROGRAMS[name]
        memory = []
        for scale in SCALES:
            program = Path(folder) / name
            build = [dslc, sources / f"{name}.dsl", "-D", f"scale={scale}", "-o", program]
            subprocess.run(build, check=True)
            value, both, megabytes = measure(program, repeats // scale, limit)
            memory.append(megabytes)
            good = both <= limit * value and megabytes <= scale * memory[0]
            failed |= not good
            print(
                f"{name:17} {scale:3}x {value:9.3f} {both:9.3f} {both / value:6.2f} {limit:5}"
                f" {megabytes:6.0f}{'' if good else '  FAILED'}",
                flush=True,
            )
sys.exit(failed)
