"""A compiled shared library."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from ._errors import Error
from ._function import Function
from ._generic import Functions, GenericFunction
from ._native import Native
from ._program import Program
from ._source import Built, Source


class Library:
    """Its functions are its attributes and its items. It may also hold a program.

    An exported function hides a method of its name, which `Library.run(library)` still reaches.
    """

    def __init__(self, origin: Source | Built, native: Native | None = None) -> None:
        self.__origin = origin
        self.__native = native or origin.open()
        self.__all = Functions(origin) if isinstance(origin, Source) else None
        self.__functions = {
            f["name"]: Function(self.__native, f, self) for f in self.__native.manifest["functions"]
        }
        vars(self).update(self.__functions)

    def __reduce__(self) -> tuple[Any, ...]:
        return Library, (self.__origin,)

    @property
    def functions(self) -> Mapping[str, Function]:
        """Those that it exports."""
        return MappingProxyType(self.__functions)

    def __getitem__(self, name: str) -> Function | GenericFunction:
        return self.__functions.get(name) or source_functions(self)[name]

    def __getattr__(self, name: str) -> Any:
        if not name.startswith(("__", "_Library")) and name in source_functions(self):
            return source_functions(self)[name]
        exported = ", ".join(vars(self).get("_Library__functions", ())) or "nothing"
        raise AttributeError(f"the library has no function '{name}'; it exports {exported}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *source_functions(self)]

    def set_threads(self, count: int) -> None:
        """Lets calls and runs use up to `count` threads; 0 stands for one for each core."""
        self.__origin.threads = count
        self.__native.set_threads(count)
        if self.__all is not None:
            self.__all.set_threads(count)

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


def source_functions(library: Library) -> Mapping[str, GenericFunction]:
    """All the functions of its source, exported or not. One that was only loaded has none."""
    functions: Functions | None = vars(library)["_Library__all"]
    return {} if functions is None else functions


def has_program(library: Library) -> bool:
    return "program" in vars(library)["_Library__native"].manifest
