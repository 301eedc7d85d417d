"""Writes the exported functions through which Python calls one that C could not.

An argument of an open type may be meant in several ways: an array as a tensor or as an image, and a
list as a tensor or as a sequence. Each gives a caller, and the compiler takes the first that fits.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._image import Image
from ._leaves import as_array
from ._tensors import are_spatial

Syntax = Mapping[str, Any]  # a type, as compiler/python.cpp describes it

_NUMBERS = {bool: "bool", int: "int", float: "real", str: "string"}


class Contents(NamedTuple):
    """What an argument holds."""

    form: str  # "number", "list", "array", "image", or for anything else the name of its class
    element: str = ""
    shape: tuple[int, ...] = ()
    dim: int = 0
    is_spatial: bool = False

    def outline(self) -> tuple[Any, ...]:
        """Without the extents that are left to the run."""
        fixed = self.shape[self.dim :] if self.dim else self.shape[-1:] * (self.form == "pairs")
        return self.form, self.element, len(self.shape), fixed, self.is_spatial


def contents_of(value: Any) -> Contents:
    if type(value) in _NUMBERS:
        is_wide = type(value) is int and not -(2**31) <= value < 2**31
        return Contents("number", "int64" if is_wide else _NUMBERS[type(value)])
    try:
        array = as_array(value)
    except ValueError:
        return Contents(type(value).__name__)
    kind, name, shape = array.dtype.kind, array.dtype.name, array.shape
    if kind == "c":
        name, shape = array.real.dtype.name, (*shape, 2)
    elif kind in "OSVMm" and name != "bfloat16":
        return Contents(type(value).__name__)
    if isinstance(value, Image):
        return Contents("image", name, shape, value.dim, are_spatial(value.header))
    if isinstance(value, (list, tuple)) and not any(hasattr(part, "dtype") for part in value):
        return Contents("list", {"i": "int", "b": "bool", "U": "string"}.get(kind, "real"), shape)
    return Contents("pairs" if kind == "c" else "array", "string" if kind == "U" else name, shape)


def literal_of(value: Any) -> str:
    """The source of a `const` argument."""
    if isinstance(value, (type, np.dtype)):
        return _NUMBERS.get(value, "") or np.dtype(value).name  # type: ignore[arg-type]
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(literal_of, value)) + "}"
    if isinstance(value, str):
        return '"' + re.sub(r'(["\\])', r"\\\1", value).replace("\n", "\\n") + '"'
    if not isinstance(value, (int, float)):
        raise TypeError(f"a constant cannot be a {type(value).__name__}")
    return "nan" if isinstance(value, float) and math.isnan(value) else str(value).lower()


class Reading(NamedTuple):
    """One way to take all the arguments."""

    images: frozenset[str]  # the arrays that stand for images
    lists: str  # "open", "fixed" or "sequences"
    is_static: bool = False  # whether all extents are fixed


def readings_of(given: Mapping[str, Contents], is_static: bool) -> Iterator[Reading]:
    arrays = {n: each.shape for n, each in given.items() if each.form == "array" and each.shape}
    first = list(arrays)[:1]
    alike = [name for name in arrays if arrays[name] == arrays[first[0]]]
    image_sets: list[Iterable[str]] = [[], alike, first, arrays]
    for fixes, images, lists in itertools.product(
        [True] if is_static else [False, True],
        image_sets,
        ["open", "fixed", "sequences"],
    ):
        yield Reading(frozenset(images), lists, fixes)


class Signature:
    """Fills in what the types of a function's parameters leave open."""

    def __init__(self, description: Mapping[str, Any], module: str, structs: Sequence[str]) -> None:
        self.name: str = description["name"]
        self.parameters: dict[str, Any] = {p["name"]: p for p in description["parameters"]}
        self._generics = set(description["generics"])
        self._module = module
        self._structs = structs

    def call(self, arguments: Mapping[str, str]) -> str:
        words = ", ".join(f"{name}={value}" for name, value in arguments.items())
        return f"{self._module}{'.' * bool(self._module)}{self.name}({words})"

    def is_open(self, syntax: Syntax) -> bool:
        names = set(re.findall(r"[\w']+", syntax["text"]))
        return bool(names & {"auto", *self._generics, *self.parameters})

    def types_of(self, given: Mapping[str, Contents], reading: Reading) -> dict[str, str]:
        # A plain number takes the type that an array gives to its parameter, as it would in NumPy.
        bound = {}
        for name, each in given.items():
            element = self.parameters[name]["type"]["element"]
            if each.shape and each.form != "list" and element and element["text"] in self._generics:
                bound[element["text"]] = each.element
        is_double = any(each.element == "float64" and each.shape for each in given.values())
        types = {}
        for name, each in given.items():
            syntax = self.parameters[name]["type"]
            if each.form in ("number", "list"):
                is_tensor = each.shape and (syntax["kind"] == "tensor" or reading.lists == "open")
                element = "real" if is_tensor and each.element == "int" else each.element
                element = "float64" if is_double and element == "real" else element
                element = bound.get((syntax["element"] or syntax)["text"], element)
                each = each._replace(element=element)
            if name in reading.images and syntax["kind"] == "auto":
                each = each._replace(dim=len(each.shape))
            if not each.element and self.is_open(syntax) and syntax["kind"] != "named":
                raise TypeError(f"{self.name}(): argument '{name}' cannot be a {each.form}")
            types[name] = self._type_of(syntax, each, reading)
        return types

    def _type_of(self, syntax: Syntax, given: Contents, reading: Reading) -> str:
        kind, shape = syntax["kind"], given.shape
        is_fixed = reading.is_static or (given.form == "list" and reading.lists != "open")
        if kind == "sequence":
            inner = self._type_of(
                syntax["element"], given._replace(shape=shape[1:], dim=0), reading
            )
            length = syntax["length"]
            return f"{inner}[{length if length.isdigit() or not length else sum(shape[:1])}]"
        if kind == "named" and syntax["text"] in self._structs and self._module:
            return f"{self._module}.{syntax['text']}"
        if kind != "auto" and syntax["text"] not in self._generics:
            if kind not in ("tensor", "image"):
                return str(syntax["text"])
            scalar = given._replace(shape=(), dim=0)
            element = (
                self._type_of(syntax["element"], scalar, reading) if syntax["element"] else "real"
            )
            rank = len(syntax["shape"])
            own = (0,) * rank + shape
            extents = ",".join(
                text if text.isdigit() else str(extent) if is_fixed or kind == "image" else "?"
                for text, extent in zip(syntax["shape"], own[len(own) - rank :], strict=True)
            )
            if kind == "tensor":
                return f"tensor<{element}>[{extents}]"
            dim = syntax["dimension"] if syntax["dimension"].isdigit() else len(shape) - rank
            return f"{syntax['adjective']} image<{element}>({dim})[{extents}]".lstrip()
        if given.dim:
            sample = ",".join(map(str, shape[given.dim :]))
            return f"{'spatial ' * given.is_spatial}image<{given.element}>({given.dim})[{sample}]"
        if given.element == "string" or (given.form == "list" and reading.lists == "sequences"):
            return given.element + "".join(f"[{n if is_fixed else ''}]" for n in reversed(shape))
        axes = [str(extent) if is_fixed else "?" for extent in shape]
        axes[len(axes) - (given.form == "pairs") :] = ["2"] * (given.form == "pairs")
        return f"tensor<{given.element}>[{','.join(axes)}]" if shape else given.element
