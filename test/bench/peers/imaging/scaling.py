"""How each job's time and memory grow with ten times the voxels, and what a second thread gains."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from jobs import jobs

SMALL, LARGE = (100, 124, 131), (216, 267, 282)


def cost(program, words, threads):
    """The best seconds of the work, and the peak memory."""
    command = ["/usr/bin/time", "-f", "%M", program, *words, "-t", "-n", str(threads)]
    runs = [subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(7)]
    return min(float(run.stdout.split("=")[1]) for run in runs), int(runs[0].stderr.split()[-1])


def words_for(job, folder):
    words = ["-o", "/dev/null"]
    for name, values in job.inputs.items():
        np.save(folder / name, values)
        words += [f"-{name}", folder / f"{name}.npy"]
    return words


def main():
    print(f"{'job':<18}{'time':>8}{'memory':>8}{'two threads':>13}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, program = folder / "job.dsl", folder / "job"
        for small, large in zip(jobs(SMALL, 1), jobs(LARGE, 1), strict=True):
            if not small.name.startswith(tuple(sys.argv[1:] or [""])):
                continue
            source.write_text(small.source)
            subprocess.run(
                [os.environ.get("DSLC", "build/bin/dslc"), source, "-o", program], check=True
            )
            before = cost(program, words_for(small, folder), 1)
            words = words_for(large, folder)
            after, shared = cost(program, words, 1), cost(program, words, 2)
            growth = np.divide(after, before)
            print(
                f"{small.name:<18}{growth[0]:>8.1f}{growth[1]:>8.1f}{after[0] / shared[0]:>13.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
