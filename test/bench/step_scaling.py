#!/usr/bin/python3
"""Runs programs whose steps touch little data. Ten times the steps may cost 15 times the time."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_RATIO = 15
# The smaller number of steps, and a program that takes that many as N.
PROGRAMS = {
    "one-active-strand": (100_000, """
        int steps = 0;
        strand S(int i) {
            output real x = 0;
            update { x += 1; if (i > 0 || steps >= N) { stabilize; } }
        }
        update { steps += 1; }
        create_collection { S(i) | i in 0..<N }"""),
    "growing-paths": (50_000, """
        int steps = 0;
        strand Walker(int i) {
            real[] path = {};
            output real x = 0;
            update { path = path @ (x + i); x = path[length(path) / 2] + 1; }
        }
        update { steps += 1; if (steps >= N) { stabilize; } }
        create_collection { Walker(i) | i in 0..3 }"""),
    "invariant-mean": (1_000_000, """
        real[] y = { sin(i) | i in 0..<N };
        print(max{ x - mean(y) | x in y });"""),
    "pops": (1_000_000, """
        int[] s = { i | i in 0..<N };
        int total = 0;
        while (length(s) > 0) { total += s[length(s) - 1]; s = s[0..<length(s) - 1]; }
        print(total);"""),
    "swaps-in-a-function": (1_000_000, """
        function int[] swapped(int[] a, int i, int j) {
            int[] b = a; b[i] = a[j]; b[j] = a[i];
            return b;
        }
        int[] s = { i | i in 0..<N };
        foreach (int i in 0..<N) { s = swapped(s, i, (i * 7) % N); }
        print(s[1]);"""),
}  # fmt: skip


def cpu_seconds(command: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    compiler = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))
    missed = False
    print(f"{'program':22}{'steps':>9}{'seconds':>9}{'at 10x':>9}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for name, (steps, text) in PROGRAMS.items():
            Path(folder, "program.dsl").write_text(f"input int N;{text}\n")
            subprocess.run([compiler, "program.dsl", "-o", "program"], check=True, cwd=folder)
            few, many = (
                min(cpu_seconds(["./program", "-N", str(n), "-n", "1"], folder) for _ in range(3))
                for n in (steps, 10 * steps)
            )
            missed |= many > MOST_RATIO * few
            print(f"{name:22}{steps:9}{few:9.3f}{many:9.3f}{many / few:7.1f}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
