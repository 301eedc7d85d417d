"""Times a few workloads on two threads, beside one."""

import ctypes
import os
import sys
import tempfile
from pathlib import Path

cores = os.sched_getaffinity(0)
import run  # noqa: E402

os.sched_setaffinity(0, cores)  # loading it has left this process one core
LEAST_GAIN = 1.6
RUNS = 7
compiler = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))

failed = False
for name in ["matmul", "register_pose", "register_samples", "bundle"]:
    task = run.task_of(name)
    expected = [run.np.array(result) for result in next(iter(task.peers.values()))()]
    with tempfile.TemporaryDirectory() as scratch:
        run.build(compiler, name, Path(scratch))
        library = ctypes.CDLL(f"{scratch}/lib{name}.so")
    call = run.bind(library, name, task, expected)
    best = {1: float("inf"), 2: float("inf")}
    for _ in range(RUNS):
        for threads, seconds in best.items():
            library[f"{name}_set_threads"](threads)
            best[threads] = min(seconds, run.seconds_per_run(call))
    run.check(task, "two threads", call, expected)
    print(f"{name:<18} two threads are {best[1] / best[2]:.2f} times as fast as one")
    failed |= best[1] < LEAST_GAIN * best[2]
sys.exit(failed)
