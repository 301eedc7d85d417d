"""Prints docs/modules.md, which is made from the comments of the modules in the given folder."""

import re
import sys
from pathlib import Path

UNLISTED = {"prelude", "onnx"}
INTRODUCTION = """\
# Standard modules

`import nn;` reads a module, and its names are then written `nn.relu`. The modules are source in
[`stdlib/`](../stdlib), so their functions fold, fuse and differentiate like a program's own.
Names that start with `_` are private, and may change. What needs no import is in
[the language](language.md).

A parameter with no type takes any that suits. `E` is an element type, and `const` marks an argument
that must be static. Other sizes, and the extents of tensors, may be known only at run time; an
extent of a result is static if all that decides it is. This page is made from the modules' comments
by `make docs/modules.md`.
"""
DECLARATION = re.compile(
    r"((?:^//(?! ----).*\n)*)^(?:function (?:\(.*?\)|\S+) (\w+)(?:<[\w,]+>)?(\([^;]*?\))\s*[={]"
    r"|struct (\w+)( \{[^}]*\}))",
    re.MULTILINE,
)


def prose(comment):
    return " ".join(line.removeprefix("//").strip() for line in comment.splitlines())


def cell(text):
    return " ".join(text.split()).replace("|", r"\|")


def table(text, module):
    rows = []
    for comment, function, parameters, struct, members in DECLARATION.findall(text):
        name = function or struct
        if name.startswith("_"):
            continue
        if not comment:
            sys.exit(f"{module}.{name} has no comment")
        signature = name + (parameters or members).replace("auto ", "")
        rows.append(f"| `{cell(signature)}` | {cell(prose(comment))} |")
    return ["\n".join(["| Name | Meaning |", "|---|---|", *rows])] if rows else []


def leading_comment(text):
    comment = re.match(r"(?://.*\n)*", text)[0]
    return [re.sub(r"(?m)^// ?", "", comment).strip()] if comment else []


def describe(path):
    first, *rest = re.split(r"(?m)^// ---- (.*) ----\n", path.read_text())
    parts = [f"## {path.stem}", *leading_comment(first), *table(first, path.stem)]
    for title, text in zip(rest[::2], rest[1::2], strict=True):
        parts += [f"### {title}", *leading_comment(text), *table(text, path.stem)]
    return "\n\n".join(parts)


def main():
    paths = [p for p in sorted(Path(sys.argv[1]).glob("[a-z]*.dsl")) if p.stem not in UNLISTED]
    index = " · ".join(f"[{path.stem}](#{path.stem})" for path in paths)
    print(INTRODUCTION, index, "", "\n\n".join(map(describe, paths)), sep="\n")


if __name__ == "__main__":
    main()
