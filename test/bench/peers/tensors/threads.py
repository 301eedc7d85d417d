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
# A host may put two virtual cores on one real core for seconds, so the workloads take turns.
ROUNDS = 21
compiler = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))

workloads = {}
for name in ["matmul", "register_pose", "register_samples", "bundle"]:
    task = run.task_of(name)
    expected = [run.np.array(result) for result in next(iter(task.peers.values()))()]
    with tempfile.TemporaryDirectory() as scratch:
        run.build(compiler, name, Path(scratch))
        library = ctypes.CDLL(f"{scratch}/lib{name}.so")
    call = run.bind(library, name, task, expected)
    workloads[name] = (library[f"{name}_set_threads"], call, task, expected)

best = {name: {1: float("inf"), 2: float("inf")} for name in workloads}
for _ in range(ROUNDS):
    for name, (set_threads, call, *_) in workloads.items():
        for threads, seconds in best[name].items():
            set_threads(threads)
            best[name][threads] = min(seconds, run.seconds_per_run(call))

failed = False
for name, (_, call, task, expected) in workloads.items():
    run.check(task, "two threads", call, expected)
    gain = best[name][1] / best[name][2]
    print(f"{name:<18} two threads are {gain:.2f} times as fast as one")
    failed |= gain < LEAST_GAIN
sys.exit(failed)
