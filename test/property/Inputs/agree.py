"""Runs random programs in several ways, and reports those on which the ways disagree.

A failing program stays in the folder as SEED.dsl, and with --reduce also as SEED-reduced.dsl.
"""

import argparse
import itertools
import math
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from nests import NestPrograms
from programs import Program

# The options of `dslc` for each way but the evaluator, which runs no strands, and NumPy,
# which knows only what a program with run-time sizes prints.
WAYS = {
    "O0": ["-O0"],
    "optimised": [],
    "random": ["--schedule=random:{seed}"],
    "folded": ["-Dseed=5"],
    "c": ["--backend=c"],
    "sanitized": ["--backend=c"],
    "scalar": ["--vector-bits=0"],
    "sse": ["--cpu=x86-64-v2"],
    "wide": ["--vector-bits=512"],
    "neon": ["--triple=aarch64-linux-gnu"],
    "gpu": ["--gpu", "--gpu-least-work=0"],
    "device": ["--gpu", "--gpu-least-work=0"],
    "mixed": ["--gpu", "--gpu-least-work=300"],
}
OCLGRIND = [Path(__file__).resolve().parents[2] / "gpu" / "Inputs" / "under_oclgrind"]
EMULATORS = {
    "neon": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
    "gpu": OCLGRIND,
    "mixed": OCLGRIND,
}
SANITIZED_CC = {"DSLC_CC": str(Path(__file__).resolve().parent / "sanitized_cc")}
NUMBER = re.compile(r"(-?(?:\d[\d.]*(?:e[-+]?\d+)?|nan|inf))")


@dataclass
class Outcome:
    status: str  # "ok", "fault", or what else went wrong
    output: str = ""
    message: str = ""


def run(command, variables=None):
    try:
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
            env=os.environ | (variables or {}),
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", "timed out")


def outcome(source, program, way):
    if way == "numpy":
        return Outcome("fault" if program.may_fault else "ok", program.expected)
    flags = [str(source)] + ["--double"] * program.double
    executable, table = source.with_suffix(".exe"), source.with_suffix(".txt")
    if way == "evaluator":
        passes = ["--passes=structure,differentiate", "--static-steps=100000000000"]
        result = run([options.dslc, "opt", *flags, "-Dseed=5", *passes, "--evaluate"])
    else:
        flags += [flag.format(seed=source.stem.split("-")[0]) for flag in WAYS[way]]
        built = run(
            [options.dslc, *flags, "-o", executable], SANITIZED_CC if way == "sanitized" else None
        )
        if built.returncode != 0:
            return Outcome(f"compiler status {built.returncode}", message=built.stderr)
        arguments = ["-seed", "5"] * (way != "folded") + ["-o", table] * program.has_strands
        result = run([*EMULATORS.get(way, []), executable, *arguments])
        executable.unlink()
    if table.exists():
        result.stdout += table.read_text()
        table.unlink()
    status = {0: "ok", 1: "fault"}.get(result.returncode, f"status {result.returncode}")
    return Outcome(status, result.stdout, result.stderr)


def first_difference(expected, actual, tolerance):
    """Integers must be equal, and so must the text between the numbers."""
    expected, actual = NUMBER.split(expected), NUMBER.split(actual)
    if expected[::2] != actual[::2]:
        return "the outputs have different forms"
    for number, (a, b) in enumerate(zip(expected[1::2], actual[1::2], strict=True)):
        whole = a.lstrip("-").isdigit() and b.lstrip("-").isdigit()
        slack = 0 if whole else tolerance
        if not math.isclose(float(a), float(b), rel_tol=slack, abs_tol=slack):
            return f"number {number} is {b}, not {a}"
    return None


def disagreement(source, program, ways):
    """The first way is the reference. Gives (way, kind of failure, details), or None."""
    reference = None
    for way in ways:
        result = outcome(source, program, way)
        if result.status != "ok" and not (result.status == "fault" and program.may_fault):
            errors = [line for line in result.message.splitlines() if "error" in line]
            return way, result.status, "\n".join(errors[:2]) or result.message[:300]
        reference = reference or result
        if result.status != reference.status:
            return way, "other status", result.message + reference.message
        tolerance = 1e-8 if program.double else 2e-3
        if difference := first_difference(reference.output, result.output, tolerance):
            return way, "other output", difference
    return None


def reduce(source, program, ways, failure):
    """Deletes statements and whole blocks, last first, while the same failure stays."""

    def signature(found):
        return found and (*found[:2], "" if "other" in found[1] else re.sub(r".*: ", "", found[2]))

    lines = program.lines
    for first in range(len(lines) - 1, 1, -1):
        end, depth = first, 0
        while end == first or (depth > 0 and end < len(lines)):
            depth += lines[end].count("{") - lines[end].count("}")
            end += 1
        shorter = lines[:first] + lines[end:]
        source.write_text("\n".join(shorter) + "\n")
        if depth == 0 and run([options.dslc, "check", source]).returncode == 0:
            if signature(disagreement(source, program, ways)) == signature(failure):
                lines = shorter
    source.write_text("\n".join(lines) + "\n")


def program_of(seed):
    if options.sizes:
        from sized.programs import SizedPrograms  # only these need NumPy

        return SizedPrograms(range(seed * options.sizes, (seed + 1) * options.sizes))
    return NestPrograms(seed, options.nests) if options.nests else Program(seed)


def agrees(name, program):
    source = options.folder / f"{name}.dsl"
    source.write_text(program.text())
    ways = [way for way in options.ways if way != "evaluator" or not program.has_strands]
    failure = disagreement(source, program, ways)
    if not failure:
        source.unlink()
        return True
    print(f"{source}{' --double' * program.double}:", *failure, flush=True)
    if options.sizes and len(program.seeds) > 1:
        if not all([agrees(f"{name}-{seed}", part) for seed, part in program.parts().items()]):
            return False
    # NumPy's answer does not follow a program that is cut down.
    reference = next(way for way in ways if way != "numpy")
    if options.reduce and not (failure[0] == reference and "other" in failure[1]):
        needed = [reference, failure[0]] if "other" in failure[1] else failure[:1]
        reduce(options.folder / f"{name}-reduced.dsl", program, needed, failure)
    return False


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--dslc", default="dslc")
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=100)
parser.add_argument("--skip", type=int, nargs="+", default=[], help="seeds to leave out")
parser.add_argument("--jobs", type=int, default=1)
parser.add_argument("--nests", type=int, help="write loop nests, this many programs to a file")
parser.add_argument("--sizes", type=int, help="use run-time extents, this many programs to a file")
parser.add_argument("--reduce", action="store_true")
parser.add_argument(
    "--ways",
    nargs="+",
    choices=["evaluator", *WAYS],
    default=["evaluator", "O0", "optimised", "random", "c"],
)
options = parser.parse_args()
options.ways = ["numpy"] * bool(options.sizes) + options.ways
options.folder = options.folder.resolve()
options.folder.mkdir(parents=True, exist_ok=True)
with ThreadPoolExecutor(options.jobs) as pool:
    wanted = (seed for seed in itertools.count(options.first) if seed not in options.skip)
    seeds = itertools.islice(wanted, options.count)
    agreed = sum(pool.map(lambda seed: agrees(seed, program_of(seed)), seeds))
in_file = options.sizes or options.nests or 1
print(f"{agreed * in_file} of {options.count * in_file} programs agree")
sys.exit(agreed != options.count)
