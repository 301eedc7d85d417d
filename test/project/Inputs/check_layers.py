"""Lists every #include under a root folder that reaches into a layer which its file may not use."""

import re
import sys
from pathlib import Path

MAY_USE = {
    "stdlib": (),
    "ir": ("stdlib/runtime/",),
    "frontend": ("ir/", "stdlib/runtime/formats/"),
    "passes": ("ir/", "stdlib/runtime/abi.h"),
    "backend": ("ir/", "stdlib/runtime/", "llvm/IR/"),
    "compiler": ("ir/", "frontend/", "passes/", "backend/", "stdlib/runtime/"),
}
GUARDED = (*(f"{layer}/" for layer in MAY_USE), "llvm/IR/")

root = Path(sys.argv[1])
breaches = [
    f"{file.relative_to(root)} includes {included}"
    for layer, allowed in MAY_USE.items()
    for file in sorted((root / layer).rglob("*"))
    if file.suffix in (".cpp", ".h", ".y", ".re") and "node_modules" not in file.parts
    for included in re.findall(r'^#include ["<](.*)[">]', file.read_text(), re.MULTILINE)
    if included.startswith(GUARDED) and not included.startswith((f"{layer}/", *allowed))
]
sys.exit("\n".join(breaches) or None)
