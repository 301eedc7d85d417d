"""Checks that a program prints the same numbers whether its sizes are static or not.

usage: like_static.py SOURCE PREFIX SIZES...

Each of SIZES is such as rows=3,columns=0. The program is compiled once for each, with -D and -O0,
and once in each mode for all of them.
"""

import math
import re
import subprocess
import sys

NUMBER = re.compile(r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf)")


def run(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def agree(found, expected):
    numbers = zip(NUMBER.findall(found), NUMBER.findall(expected), strict=False)
    return NUMBER.sub("#", found) == NUMBER.sub("#", expected) and all(
        math.isclose(float(a), float(b), rel_tol=2e-4, abs_tol=2e-4) for a, b in numbers
    )


def main():
    source, prefix, *cases = sys.argv[1:]
    modes = {"plain": ["-O0"], "fast": [], "c": ["--backend=c"]}
    for mode, flags in modes.items():
        run("dslc", source, *flags, "-o", f"{prefix}.{mode}")
    for case in cases:
        sizes = case.split(",")
        run("dslc", source, "-O0", *(f"-D{size}" for size in sizes), "-o", f"{prefix}.static")
        expected = run(f"{prefix}.static").splitlines()
        assert expected, "the program prints nothing"
        options = [word for size in sizes for word in f"-{size}".split("=")]
        for mode in modes:
            found = run(f"{prefix}.{mode}", *options).splitlines()
            for line, wanted in zip(found, expected, strict=True):
                assert agree(line, wanted), f"{mode}, {case}:\n{line}\nexpected\n{wanted}"


if __name__ == "__main__":
    main()
