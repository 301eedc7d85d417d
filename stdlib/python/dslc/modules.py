"""The standard modules, as in `dslc.modules.filters.gaussian(scan, 2)`."""

import functools

from ._generic import Functions, GenericFunction
from ._source import Source


class Module:
    """Its functions are its attributes."""

    def __init__(self, name: str) -> None:
        self.__name__ = name
        self._functions = Functions(Source(module=name, folder="/"))

    def __getattr__(self, name: str) -> GenericFunction:
        if name.startswith("_") or name not in self._functions:
            raise AttributeError(f"the module '{self.__name__}' has no function '{name}'")
        return self._functions[name]

    def __dir__(self) -> list[str]:
        return list(self._functions)

    def __repr__(self) -> str:
        return f"<dslc module {self.__name__}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _module, (self.__name__,)


@functools.cache
def _module(name: str) -> Module:
    return Module(name)


@functools.cache
def __dir__() -> list[str]:
    return list(Source(text="const int none = 0;", folder="/").describe()["modules"])


def __getattr__(name: str) -> Module:
    if name.startswith("_") or name not in __dir__():
        raise AttributeError(f"there is no standard module '{name}'")
    return _module(name)
