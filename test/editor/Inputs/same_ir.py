"""Formatting leaves the IR of a program the same, and changes nothing the second time."""

import argparse
import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import Program

DSLC = os.environ.get("DSLC", "dslc")


def run(text, folder, *words):
    done = subprocess.run([DSLC, *words], input=text, cwd=folder, capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else None


def ir(text, folder):
    printed = run(text, folder, "-", "--emit=ir")
    return printed and re.sub(rb"\d+:\d+", b"", printed)


def outcome(name, text, folder):
    tidy = run(text, folder, "fmt", "-")
    if tidy is None:
        assert run(text, folder, "-", "--emit=ast") is None, f"{name} parses, but is not formatted"
        return "do not parse"
    assert run(tidy, folder, "fmt", "-") == tidy, f"{name} changes the second time"
    before = ir(text, folder)
    assert ir(tidy, folder) == before, f"{name} has another IR"
    return "have the same IR" if before else "have errors"


def generated(seed):
    """With its indentation and the spaces after its commas spoiled."""
    draw = random.Random(seed)
    return re.sub(
        r"(?m)^ *|(?<=,) ", lambda _: " " * draw.randrange(4), Program(seed).text()
    ).encode()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generated", type=int, default=0)
parser.add_argument("files", nargs="*", type=Path)
options = parser.parse_args()
cases = [(path, path.read_bytes(), path.parent) for path in options.files]
cases += [(f"seed {seed}", generated(seed), ".") for seed in range(options.generated)]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    outcomes = list(pool.map(lambda case: outcome(*case), cases))
print(", ".join(f"{outcomes.count(each)} {each}" for each in sorted(set(outcomes))))
assert outcomes.count("have the same IR") > len(cases) / 2
