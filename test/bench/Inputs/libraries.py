"""Compiles a function `f` to a shared library, and times calls of it."""

import ctypes
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))
# A whole sweep is repeated, as the load on a machine comes and goes.
ROUNDS = 21


def command_line():
    """The words that choose rows, and the compiler's options, which follow `--`."""
    split = [*sys.argv, "--"].index("--")
    return sys.argv[1:split], sys.argv[split + 1 :]


def use_one_core():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def spelled(shape):
    return f"tensor[{','.join(map(str, shape))}]"


def aligned(shape):
    room = np.empty(math.prod(shape) + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + math.prod(shape)].reshape(shape)


def compiled(text, options):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "row.dsl")
        source.write_text(text)
        library = source.with_suffix(".so")
        subprocess.run([dslc, source, "--emit=shared", "-o", library, *options], check=True)
        return ctypes.CDLL(library).f


def seconds(function, arrays, sizes=(), patience=0.01, unused=()):
    """The best time of several calls. The last array takes the result.

    ctypes spends some 35 ns on each argument, so `unused` ones can give two functions as many.
    """
    arguments = [*map(ctypes.c_size_t, sizes), *(ctypes.c_void_p(x.ctypes.data) for x in arrays)]
    arguments += map(ctypes.c_size_t, unused)
    best, began = math.inf, time.perf_counter()
    for run in range(10**6):
        start = time.perf_counter()
        if function(*arguments) != 0:
            sys.exit("a call failed")
        best = min(best, time.perf_counter() - start)
        if run > 1 and start - began > patience:
            break
    return best
