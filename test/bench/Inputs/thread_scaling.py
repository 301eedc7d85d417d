"""Times libraries of ../shared/bench/tensors on two threads, and on ten times their rows."""

import ctypes
import dataclasses
import os
import runpy
import sys
import tempfile
from pathlib import Path

LEAST_GAIN = 1.6
MOST_GROWTH = 11
RUNS = 7
folder = Path(sys.argv[1])
cores = os.sched_getaffinity(0)
sys.path.insert(0, str(folder))
bench = runpy.run_path(str(folder / "run"))
os.sched_setaffinity(0, cores)  # loading it has left this process one core
np = bench["np"]  # loaded by it, after it has limited the peers' threads
compiler = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))

failed = False
for name in ["matmul", "register_pose", *bench["GROUPS"]["models"]]:
    task = bench["tasks_of"](name)[-1]
    expected = [np.array(result) for result in next(iter(task.peers.values()))()]
    with tempfile.TemporaryDirectory() as scratch:
        bench["build"](compiler, name, Path(scratch))
        library = ctypes.CDLL(f"{scratch}/lib{name}.so")
    call = bench["bind"](library, name, task, expected)
    best = {1: float("inf"), 2: float("inf")}
    for _ in range(RUNS):
        for threads, seconds in best.items():
            library[f"{name}_set_threads"](threads)
            best[threads] = min(seconds, bench["seconds_per_run"](call))
    bench["check"](task, "two threads", call, expected)
    gain = best[1] / best[2]
    print(f"{name:<18} {task.function:<16} two threads are {gain:.2f} times as fast as one")
    failed |= gain < LEAST_GAIN
    if task.function.endswith("_batch"):
        tenfold = [bench["aligned"](np.concatenate([part] * 10)) for part in task.inputs + expected]
        larger = dataclasses.replace(task, inputs=tenfold[:1])
        calls = [call, bench["bind"](library, name, larger, tenfold[1:])]
        library[f"{name}_set_threads"](1)
        rounds = [[bench["seconds_per_run"](each) for each in calls] for _ in range(RUNS)]
        few, many = map(min, zip(*rounds, strict=True))
        print(f"{'':<35} ten times the rows take {many / few:.1f} times as long")
        failed |= many > MOST_GROWTH * few
sys.exit(failed)
