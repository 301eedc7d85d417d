"""Copies pictures through a program for each type, which the compiler in argv[1] builds."""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np


@functools.cache
def program(declared):
    name = f"copy{program.cache_info().currsize}"
    Path(f"{name}.dsl").write_text(f"input {declared} picture;\noutput auto copy = picture;\n")
    subprocess.run([sys.argv[1], "-O0", f"{name}.dsl"], check=True)
    return f"./{name}"


def copy(declared, source, target, *options, status=0):
    """Gives what the program wrote to standard error."""
    command = [program(declared), "-picture", source, "-o", target, *options]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status, (declared, source, result.returncode, result.stderr)
    return result.stderr


def read(declared, source):
    copy(declared, source, "read.npy")
    return np.load("read.npy")


def refusal(declared, source):
    return copy(declared, source, "read.npy", status=1)


def geometry(declared, source):
    """The steps and the origin."""
    copy(declared, source, "read.npz")
    with np.load("read.npz") as members:
        return np.diag(members["directions"]), members["origin"]
