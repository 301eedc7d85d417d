"""Runs every operation of operations.txt against its oracle, with one program for each category.

With --gradients it works in double precision, and compares the gradient of each smooth case with
central differences of the oracle.
"""

import argparse
import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from cases import CASES, INPUTS

HERE = Path(__file__).parent
MARK = "\n@@ "
HELPERS = {
    "pair": "function auto pair(auto x, auto y) = (x, y);",
    "nothing": "function void nothing() { }",
    "halved": "function real halved(real x) { real y = x; while (y >= 1) { y /= 2; } return y; }",
    "j0": "extern function float64 j0(float64 x);",
    "score": "function real score(auto y) = sum(reshape(sum(sin(y)), {-1}));",
}
MODULES = [path.stem for path in sorted((HERE.parents[2] / "stdlib").glob("*.dsl"))]


def read_table():
    text = re.sub(r"(?m)^#.*\n", "", (HERE / "operations.txt").read_text())
    rows = (row.split(":") for row in text.replace("\n  ", " ").strip().splitlines())
    return {category: names.split() for category, names in rows}


def type_of(value):
    if isinstance(value, list):
        return type_of(value[0]) + "[]"
    value = np.asarray(value)
    scalar = {"f": "real", "i": "int", "b": "bool", "U": "string"}[value.dtype.kind]
    return f"tensor<{scalar}>{list(value.shape)}" if value.ndim else scalar


def spell(value, quote=str):
    """As the language prints it, or reads it if strings are quoted."""
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, list) or np.ndim(value) > 0:
        items = ",".join(spell(item, quote) for item in value)
        return "{" + items + "}" if isinstance(value, list) else "[" + items + "]"
    return str(np.asarray(value).item()).lower()


def tokens(text):
    return re.split(r"([][, ])", text.replace("{", "[").replace("}", "]"))


def agree(printed, expected, tolerance):
    def close(a, b):
        try:
            if re.fullmatch(r"-?\d+", b):
                return float(a) == int(b) if len(b) < 10 else a == b
            return np.isclose(float(a), float(b), *tolerance, equal_nan=True)
        except ValueError:
            return False

    found, wanted = tokens(printed), tokens(expected)
    pairs = zip(found, wanted, strict=False)
    return len(found) == len(wanted) and all(a == b or close(a, b) for a, b in pairs)


def is_real(value):
    return np.asarray(value).dtype.kind == "f"


def slopes(case, name):
    def score(change):
        moved = {n: INPUTS[n] for n in case.inputs()} | {name: np.array(INPUTS[name]) + change}
        return np.sin(case.oracle(**moved)).sum()

    step, shape = 1e-6, np.shape(INPUTS[name])
    changes = step * np.eye(int(np.prod(shape))).reshape(-1, *shape)
    return np.reshape([(score(d) - score(-d)) / (2 * step) for d in changes], shape)


def trials(case, gradients):
    """Gives pairs of code, and what judges its output."""
    expected = case.oracle(*(INPUTS[name] for name in case.inputs()))
    if not gradients:
        values = expected if isinstance(expected, tuple) else (expected,)
        yield case.code, case.accepts or " ".join(map(spell, values))
    elif case.smooth and is_real(expected):
        for name in filter(lambda n: is_real(INPUTS[n]), case.inputs()):
            function = f"function({type_of(INPUTS[name])} {name}) = score({case.code})"
            yield f"grad({function})({name})", spell(slopes(case, name))


def split_expressions(code):
    depth, parts = 0, [""]
    for piece in re.findall(r'"(?:\\.|[^"\\])*"|.', code):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def program(codes, names):
    body = []
    for code in codes:
        statements, semicolon, expressions = code.rpartition(";")
        arguments = ', " ",'.join(split_expressions(expressions))
        body.append(f"{{ {statements}{semicolon} print({json.dumps(MARK)}, {arguments}); }}")
    text = "\n".join(body)
    lines = [f"import {module};" for module in MODULES if f"{module}." in text]
    lines += [source for name, source in HELPERS.items() if re.search(rf"\b{name}\(", text)]
    for name in names:
        literal = spell(INPUTS[name], lambda s: json.dumps(s, ensure_ascii=False))
        lines.append(f"input {type_of(INPUTS[name])} {name} = {literal};")
    return "\n".join([*lines, text, ""])


def run(label, cases, options):
    """Gives the number of comparisons, and the number that failed."""
    work = [trial for case in cases for trial in trials(case, options.gradients)]
    if not work:
        return 0, 0
    source = options.folder / f"{label}.dsl"
    names = sorted({name for case in cases for name in case.inputs()})
    source.write_text(program([code for code, _ in work], names))
    executable = source.with_suffix("")
    flags = options.flags.split() + ["--double"] * options.gradients
    for command in [options.compiler, source, "-o", executable, *flags], [executable]:
        result = subprocess.run(command, capture_output=True, text=True, timeout=600)
        if result.returncode != 0:
            print(f"{source}: status {result.returncode}\n{result.stderr}")
            return len(work), len(work)
    failures = 0
    tolerance = (1e-5, 1e-6) if options.gradients else (2e-5, 2e-5)
    for (code, judge), printed in zip(work, result.stdout.split(MARK)[1:], strict=True):
        if not (
            judge(json.loads(printed)) if callable(judge) else agree(printed, judge, tolerance)
        ):
            failures += 1
            print(f"{label}: {code}\n  printed  {printed[:500]}\n  expected {str(judge)[:500]}")
    return len(work), failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler")
    parser.add_argument("folder", type=Path, help="for the programs")
    parser.add_argument("categories", nargs="*")
    parser.add_argument("--gradients", action="store_true")
    parser.add_argument("--flags", default="", help="for the compiler")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    options.folder.mkdir(parents=True, exist_ok=True)
    np.seterr(all="ignore")
    for path in sorted(HERE.glob("*_cases.py"), key=lambda p: p.stem != "elementwise_cases"):
        importlib.import_module(path.stem)

    table = read_table()
    listed = {name for names in table.values() for name in names}
    covered = {name for case in CASES for name in case.operations.split()}
    if listed != covered:
        sys.exit(f"the table and the cases differ in {sorted(listed ^ covered)}")
    compared = failed = 0
    for category in options.categories or table:
        cases = [case for case in CASES if case.operations.split()[0] in table[category]]
        count, failures = run(category, cases, options)
        compared, failed = compared + count, failed + failures
    print(f"{len(listed)} operations listed; {compared} comparisons, {failed} failed")
    sys.exit(failed > 0 or compared == 0)


if __name__ == "__main__":
    main()
