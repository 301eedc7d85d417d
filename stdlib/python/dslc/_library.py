"""A compiled shared library."""

import ctypes
import json
import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from ._errors import Error
from ._function import Function
from ._native import Native
from ._program import Program

MANIFEST_VERSION = 2

_versions: dict[Path, list[tuple[int, int]]] = {}


def _open(path: Path) -> ctypes.CDLL:
    """The loader knows a library by the text of its path, so each rebuild gets another spelling."""
    status = path.stat()
    seen = _versions.setdefault(path, [])
    if (version := (status.st_dev, status.st_ino)) not in seen:
        seen.append(version)
    return ctypes.CDLL(f"{path.parent}/{'./' * seen.index(version)}{path.name}")


class Library:
    """Its exported functions are its attributes and its items. It may also hold a program.

    A function hides a method of the same name, which `Library.run(library)` still reaches.
    """

    def __init__(self, path: str | os.PathLike[str], prefix: str = "") -> None:
        handle = _open(Path(path).absolute())
        try:
            describe = handle[f"{prefix}dsl_interface"]
        except AttributeError:
            raise Error(
                f"dslc did not build {os.fspath(path)}, or gave it another prefix"
            ) from None
        describe.restype = ctypes.c_char_p
        manifest = json.loads(describe())
        if manifest["version"] > MANIFEST_VERSION:
            raise Error(f"{os.fspath(path)} needs a newer version of this package")
        self.__native = Native(handle, manifest)
        self.__functions = {f["name"]: Function(self.__native, f) for f in manifest["functions"]}
        vars(self).update(self.__functions)

    @property
    def functions(self) -> Mapping[str, Function]:
        return MappingProxyType(self.__functions)

    def __getitem__(self, name: str) -> Function:
        return self.__functions[name]

    def __getattr__(self, name: str) -> Function:
        exported = ", ".join(vars(self).get("_Library__functions", ())) or "nothing"
        raise AttributeError(f"the library has no function '{name}'; it exports {exported}")

    def set_threads(self, count: int) -> None:
        """Lets calls and runs use up to `count` threads; 0 stands for one for each core."""
        self.__native.symbol(self.__native.manifest["set_threads"], None)(count)

    def program(self, /, **inputs: Any) -> Program:
        """A new instance of the program, with these inputs, that has not started."""
        if "program" not in self.__native.manifest:
            raise Error("the library has only functions: there is no program to run")
        program = Program(self.__native)
        program.set(**inputs)
        return program

    def run(self, /, **inputs: Any) -> dict[str, Any]:
        """Runs the program to its end, and gives its outputs by name."""
        with Library.program(self, **inputs) as program:
            return program.run()


def load(path: str | os.PathLike[str], *, threads: int = 0, prefix: str = "") -> Library:
    """Loads a library that `dslc --emit=shared` built, with the --prefix that it was given."""
    library = Library(path, prefix)
    Library.set_threads(library, threads)
    return library
