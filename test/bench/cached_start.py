#!/usr/bin/python3
"""Times a cached `dslc run` beside the same program started directly."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIMIT_MS = 50
dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))


def best_ms(command, runs=30):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["DSLC_CACHE_DIR"] = "cache"
    Path("hello.dsl").write_text('print("hello\\n");\n')
    subprocess.run([dslc, "hello.dsl"], check=True)
    first = best_ms([dslc, "run", "hello.dsl"], runs=1)
    cached, direct = best_ms([dslc, "run", "hello.dsl"]), best_ms(["./hello"])
print(f"first run {first:.1f} ms, cached run {cached:.1f} ms, the executable alone {direct:.1f} ms")
print(f"the cache starts {first / cached:.1f} times as fast; the limit is {LIMIT_MS} ms")
sys.exit(cached > LIMIT_MS)
