"""Functions that are compiled when they are first called, for the types of their arguments."""

import functools
import inspect
import operator
import re
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ._callers import Contents, Signature, contents_of, literal_of, readings_of
from ._function import Function, python_name
from ._image import foreign_image
from ._native import Native
from ._source import Source

# Writes a caller's further parameters and its body, from the source of the call and the names that
# its arguments have there.
Wrapper = Callable[[str, Mapping[str, str]], tuple[list[str], str]]


def _plain(call: str, _: Mapping[str, str]) -> tuple[list[str], str]:
    return [], f"= {call};"


class Functions(Mapping[str, "GenericFunction"]):
    """Those of one source. The compiler is asked for them when one is first wanted."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.natives: weakref.WeakSet[Native] = weakref.WeakSet()

    def __reduce__(self) -> tuple[Any, ...]:
        return Functions, (self.source,)

    @functools.cached_property
    def _all(self) -> dict[str, "GenericFunction"]:
        described = self.source.describe()
        return {
            python_name(each["name"]): GenericFunction(self, each, described["structs"])
            for each in described["functions"]
        }

    def __getitem__(self, name: str) -> "GenericFunction":
        return self._all[name if name in self._all else python_name(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def set_threads(self, count: int) -> None:
        for native in list(self.natives):
            native.set_threads(count)


class GenericFunction:
    """Takes what a `Function` does. It compiles once for each set of element types and ranks, and
    for each value of a `const` parameter."""

    def __init__(self, owner: Functions, description: dict[str, Any], structs: list[str]) -> None:
        self.__name__: str = description["name"]
        self.__doc__ = f"{description['signature']}\n\n{description['comment']}".rstrip()
        self._owner = owner
        self._signature = Signature(description, owner.source.module, structs)
        self._instances: dict[Any, Function] = {}
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<dslc {str(self.__doc__).splitlines()[0]}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._owner, self.__name__)

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter
        return inspect.Signature(
            [
                kind(
                    python_name(name),
                    kind.POSITIONAL_OR_KEYWORD,
                    default=each["default"] or kind.empty,
                )
                for name, each in self._signature.parameters.items()
            ],
            __validate_parameters__=False,
        )

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        out = {} if "out" in self._signature.parameters else {"out": named.pop("out", None)}
        arguments = self.bind(values, named)
        function, names = self.instance(arguments)
        return function(*(arguments[name] for name in names), **out)

    def bind(self, values: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments by the names of their parameters, in order."""
        parameters = self._signature.parameters
        if len(values) > len(parameters):
            raise TypeError(
                f"{self.__name__}() takes {len(parameters)} arguments, not {len(values)}"
            )
        arguments = dict(zip(parameters, map(foreign_image, values), strict=False))
        own_names = {python_name(name): name for name in parameters}
        for word, value in named.items():
            name = own_names.get(word, word)
            if name in arguments or name not in parameters:
                problem = "has two values for" if name in arguments else "has no"
                raise TypeError(f"{self.__name__}() {problem} argument '{name}'")
            arguments[name] = foreign_image(value)
        for name, parameter in parameters.items():
            if name not in arguments and not parameter["default"]:
                raise TypeError(f"{self.__name__}() lacks the argument '{name}'")
        return {name: arguments[name] for name in parameters if name in arguments}

    def instance(
        self,
        arguments: Mapping[str, Any],
        wrapper: Wrapper = _plain,
        variant: Any = None,
        *,
        is_static: bool = False,
    ) -> tuple[Function, list[str]]:
        """Also gives the names of the arguments that it takes. `variant` tells wrappers apart."""
        constants, given = {}, {}
        for name, value in arguments.items():
            parameter = self._signature.parameters[name]
            if parameter["is_const"]:
                constants[name] = literal_of(value)
            elif parameter["type"]["kind"] == "named" and not self._signature.is_open(
                parameter["type"]
            ):
                given[name] = Contents("")
            else:
                given[name] = contents_of(value)
        outlines = tuple((name, each.outline()) for name, each in given.items())
        key = (variant, is_static, tuple(constants.items()), outlines)
        exact = (key, tuple(each.shape for each in given.values()))
        with self._lock:
            function = self._instances.get(key) or self._instances.get(exact)
            if not function:
                function, has_shapes = self._compile(given, constants, wrapper, is_static)
                self._instances[exact if has_shapes else key] = function
        return function, list(given)

    def _compile(
        self,
        given: dict[str, Contents],
        constants: dict[str, str],
        wrapper: Wrapper,
        is_static: bool,
    ) -> tuple[Function, bool]:
        """Also tells whether it serves only these shapes."""
        source = self._owner.source
        # A parameter must not hide the function, or be a reserved word.
        names = {name: f"{name}_" for name in given}
        more, body = wrapper(self._signature.call(names | constants), names)
        has_shapes: dict[str, bool] = {}
        for reading in readings_of(given, is_static):
            types = self._signature.types_of(given, reading)
            parameters = ", ".join([f"{types[name]} {names[name]}" for name in given] + more)
            # Extents that the declaration leaves open show in a caller only if they are fixed.
            grown = {n: c._replace(shape=_other_shape(c)) for n, c in given.items()}
            has_shapes.setdefault(parameters, self._signature.types_of(grown, reading) != types)
        callers = [
            f"export function auto call_{n}({text}) {body}" for n, text in enumerate(has_shapes)
        ]
        native = source.open(function="" if source.module else self.__name__, callers=callers)
        self._owner.natives.add(native)
        (description,) = native.manifest["functions"]
        chosen = int(description["name"].removeprefix("call_"))
        # Messages and the headers of results go by the function's own names.
        for value in description["parameters"]:
            value["name"] = re.sub("_$", "", value["name"])
        for value in description["results"]:
            value.update(
                {
                    fact: re.sub(r"_($|\.)", r"\1", value[fact], count=1)
                    for fact in ("grid_of", "copy_of")
                }
            )
        function = Function(native, description | {"name": self.__name__}, None)
        return function, list(has_shapes.values())[chosen]


def _other_shape(contents: Contents) -> tuple[int, ...]:
    """One with the same outline."""
    kept = len(contents.outline()[3])
    return tuple(n + (axis < len(contents.shape) - kept) for axis, n in enumerate(contents.shape))
