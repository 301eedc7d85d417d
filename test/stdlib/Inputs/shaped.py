"""Runs expressions of a tensor `x` at many shapes, and compares their results with NumPy's."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

IMPORTS = "import complex;\nimport fft;\nimport sorting;\nimport sparse;\n"


@dataclass
class Group:
    """`cases` pairs code with its oracle. The shapes have one rank, and `tail` follows each."""

    cases: list
    shapes: list
    data: np.ndarray  # each `x` is the start of it
    tolerance: float = 0  # as a share of the greatest result; with 0, zeros keep their signs
    is_static: bool = False
    tail: tuple = ()


def source_of(group, name):
    """Appends each result's rank, shape and elements to an output."""
    kind = group.data.dtype.name
    lines = [f"input {kind}[] {name};", f"output float64[] {name}_out = {{}};"]

    def block(sizes):
        sizes = "{" + ", ".join(map(str, [*sizes, *group.tail])) + "}"
        count = f"product{{ n | n in {sizes} }}"
        lines.append(f"auto x = reshape([ {name}[i] | i in 0..<{count} ], {sizes});")
        for code, _ in group.cases:
            *statements, result = code.split(";")
            lines.append("{ " + "".join(f"{statement};" for statement in statements))
            lines.append(f"auto y = float64({result});")
            lines.append(f"{name}_out = {name}_out @ {{ float64(n) | n in shape(y) }} @")
            lines.append("to_sequence(reshape(y, {product{ n | n in shape(y) }})); }")

    if group.is_static:
        for shape in group.shapes:
            lines.append("{")
            block(shape)
            lines.append("}")
    else:
        rank = len(group.shapes[0])
        lines.append(f"input int[] {name}_sizes;")
        lines.append(f"foreach (int turn in 0..<length({name}_sizes) / {rank}) {{")
        block([f"{name}_sizes[{rank} * turn + {axis}]" for axis in range(rank)])
        lines.append("}")
    return "\n".join(lines) + "\n"


def faults_of(group, found):
    for shape in group.shapes:
        shape = (*shape, *group.tail)
        x = group.data[: np.prod(shape)].reshape(shape)
        for code, oracle in group.cases:
            with np.errstate(all="ignore"):
                wanted = np.asarray(oracle(x), np.float64)
            sizes, got, found = np.split(found, [wanted.ndim, wanted.ndim + wanted.size])
            if tuple(sizes) != wanted.shape:
                yield f"{code} at {shape} has the shape {sizes}, not {wanted.shape}"
                return
            wanted = wanted.ravel()
            slack = group.tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            right = np.isclose(got, wanted, rtol=0, atol=slack, equal_nan=True)
            if group.tolerance == 0:
                right &= np.signbit(got) == np.signbit(wanted)
            if not right.all():
                at = right.argmin()
                yield f"{code} at {shape} of {x.dtype} has {got[at]} at {at}, not {wanted[at]}"


def pairs(z):
    return np.stack([z.real, z.imag], -1)


def unpaired(x):
    return np.ascontiguousarray(x, np.float64).view(complex)[..., 0]


def check(**sets):
    """The command line is COMPILER FOLDER SET [OPTION...], where SET names a list of groups."""
    compiler, folder, chosen, *options = sys.argv[1:]
    compiler, folder, groups = Path(compiler).resolve(), Path(folder), sets[chosen]
    folder.mkdir(parents=True, exist_ok=True)
    named = {f"data{number}": group for number, group in enumerate(groups)}
    arguments = []
    for name, group in named.items():
        np.save(folder / f"{name}.npy", group.data)
        if not group.is_static:
            np.save(folder / f"{name}_sizes.npy", np.int32(group.shapes).ravel())
            arguments += [f"--{name}_sizes", f"{name}_sizes.npy"]
        arguments += [f"--{name}", f"{name}.npy", f"--output-{name}_out", f"{name}_out.npy"]
    source = IMPORTS + "".join(source_of(group, name) for name, group in named.items())
    (folder / "shaped.dsl").write_text(source)
    command = [compiler, "run", "shaped.dsl", *options, "--", *arguments]
    if subprocess.run(command, cwd=folder, check=False).returncode:
        sys.exit("the program failed")
    faults = [
        fault
        for name, group in named.items()
        for fault in faults_of(group, np.load(folder / f"{name}_out.npy"))
    ]
    sys.exit("\n".join(faults) or None)
