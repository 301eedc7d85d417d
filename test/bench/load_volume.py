#!/usr/bin/python3
"""Loads a 512³ int16 volume as float32, raw and gzip, beside nibabel's get_fdata.

Our time is that of the whole process; nibabel's leaves out starting Python and importing it.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIDE = 512
RUNS = 3
PEAK_LIMIT_MB = 1.25 * SIDE**3 * 4 / 1e6 + 30
dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))

PROGRAM = 'input image(3)[] scan;\nprint(scan[511, 300, 500], "\\n");\n'
# In a process of its own, since a child's peak memory starts from its parent's.
MAKE = f"""
import nibabel, numpy as np
wave = np.sin(np.arange({SIDE}) / 40, dtype="f4")
noise = np.random.default_rng(0).integers(0, 32, ({SIDE},) * 3, "i2")
noise += (1000 * wave[:, None] * wave).astype("i2")
nibabel.save(nibabel.Nifti1Image(noise.T, np.eye(4)), "scan.nii")
"""
PEER = """
import nibabel, numpy, sys, time
start = time.perf_counter()
scan = nibabel.load(sys.argv[1]).get_fdata(dtype=numpy.float32)
print(scan[511, 300, 500], time.perf_counter() - start)
"""


def measure(command):
    """The seconds, the peak in MB, and the sample that was printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        sample, *own_time = map(float, process.stdout.read().split())
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    seconds = own_time[0] if own_time else time.perf_counter() - start
    return seconds, usage.ru_maxrss * 1024 / 1e6, sample


missed = False
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    Path("load.dsl").write_text(PROGRAM)
    subprocess.run([dslc, "load.dsl"], check=True)
    subprocess.run([sys.executable, "-c", MAKE], check=True)
    with open("scan.nii", "rb") as raw, gzip.open("scan.nii.gz", "wb", 1) as packed:
        shutil.copyfileobj(raw, packed)
    for name in ["scan.nii", "scan.nii.gz"]:
        commands = [["./load", "-scan", name], [sys.executable, "-c", PEER, name]]
        rounds = [[measure(command) for command in commands] for _ in range(RUNS)]
        (ours, peak, sample), (theirs, their_peak, want) = map(min, zip(*rounds, strict=True))
        assert sample == want, (sample, want)
        print(
            f"{name}: {ours:.3f} s, nibabel {theirs:.3f} s, so {theirs / ours:.2f} times as fast; "
            f"peak {peak:.0f} MB (limit {PEAK_LIMIT_MB:.0f}), nibabel {their_peak:.0f} MB"
        )
        missed |= ours > theirs or peak > PEAK_LIMIT_MB
sys.exit(missed)
