"""An exported function."""

import ctypes
import inspect
import keyword
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._leaves import Array, Leaf, view_of
from ._native import Native
from ._values import Value
from ._world import World


class Function:
    """Takes numbers, strings, arrays, images and dictionaries, by position or by name.

    It gives its result, a tuple of several, or None. Other threads run while it does.
    """

    def __init__(self, native: Native, description: dict[str, Any]) -> None:
        self.__name__: str = description["name"]
        self._native = native
        self._parameters = [
            Value(parameter, f"{self.__name__}(): argument '{parameter['name']}'")
            for parameter in description["parameters"]
        ]
        self._results = [Value(result, "") for result in description["results"]]
        self._call = native.symbol(description["with"])
        self._batch = native.symbol(description["batch"]) if description["batch"] else None
        self._workspace_bytes: int = description["workspace"]
        self._of_thread = threading.local()

        self._passers = [_passer_of(parameter) for parameter in self._parameters]
        leaves = [leaf for result in self._results for leaf in result.leaves]
        self._result_layouts = [(leaf.shape, leaf.dtype, leaf.c_type) for leaf in leaves]
        self._is_plain = all(v.is_numbers for v in self._parameters + self._results) and all(
            result.is_static for result in self._results
        )

    def __repr__(self) -> str:
        parameters = ", ".join(f"{value.name}: {value.type}" for value in self._parameters)
        results = ", ".join(value.type for value in self._results) or "void"
        return f"<dslc function {self.__name__}({parameters}) -> {results}>"

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        return inspect.Signature(
            [inspect.Parameter(_python_name(value.name), kind) for value in self._parameters]
        )

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        if named or len(values) != len(self._parameters):
            values = self._bind(values, named)
        if not self._is_plain:
            return self._call_with_any_types(values)

        # The usual case, in which every microsecond shows.
        arguments = [self._workspace() if self._workspace_bytes else None]
        for number, passer in enumerate(self._passers):
            arguments += passer(values[number])
        results = []
        for shape, dtype, c_type in self._result_layouts:
            result: Any = np.empty(shape, dtype) if shape else c_type()
            results.append(result)
            arguments.append(view_of(result) if shape else ctypes.byref(result))
        if self._call(*arguments):
            raise self._native.fault()
        if len(results) == 1:
            return result if shape else result.value
        return tuple([r if type(r) is np.ndarray else r.value for r in results]) or None

    def batch(self, /, *values: Any, **named: Any) -> Any:
        """Applies the function to rows: each argument and each result has one more first axis."""
        if self._batch is None:
            raise TypeError(f"{self.__name__}() has sequences or images, so it takes no batch")
        rows: dict[int, int] = {}
        arguments = []
        for parameter, value in zip(self._parameters, self._bind(values, named), strict=True):
            arrays = parameter.to_arrays(value, World(None))
            for leaf, array in zip(parameter.leaves, arrays, strict=True):
                # The rows of a model's input of shape (1, n) may come as a plain table.
                drops_axis = leaf.shape[:1] == (1,) and array.ndim == len(leaf.shape)
                parameter.check_shape(leaf, array.shape, (-1, *leaf.shape[drops_axis:]), rows)
                arguments.append(leaf.pass_array(array))
        if not rows:
            raise TypeError(f"{self.__name__}() has no parameter to take the rows of")
        arguments.insert(0, ctypes.c_size_t(rows[-1]))
        return self._invoke(self._batch, arguments, (rows[-1],), World(None))

    def _bind(self, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        names = [parameter.name for parameter in self._parameters]
        if len(values) > len(names):
            raise TypeError(f"{self.__name__}() takes {len(names)} arguments, not {len(values)}")
        own_names = {_python_name(name): name for name in names if _python_name(name) not in names}
        named = {own_names.get(name, name): value for name, value in named.items()}
        rest = names[len(values) :]
        for name in named.keys() - rest:
            problem = "has two values for" if name in names else "has no"
            raise TypeError(f"{self.__name__}() {problem} argument '{name}'")
        for name in rest:
            if name not in named:
                raise TypeError(f"{self.__name__}() lacks the argument '{name}'")
        return (*values, *(named[name] for name in rest))

    def _workspace(self) -> Any:
        """Each thread keeps its own, so that later calls meet no page faults."""
        try:
            return self._of_thread.workspace
        except AttributeError:
            self._of_thread.workspace = view_of(np.empty(self._workspace_bytes, np.uint8))
            return self._of_thread.workspace

    def _call_with_any_types(self, values: tuple[Any, ...]) -> Any:
        world = World(self._native.manifest["space"])
        arguments = [self._workspace() if self._workspace_bytes else None]
        for parameter, value in zip(self._parameters, values, strict=True):
            arguments += parameter.to_arguments(value, world)
        return self._invoke(self._call, arguments, (), world)

    def _invoke(
        self, function: Any, arguments: list[Any], rows: tuple[int, ...], world: World
    ) -> Any:
        rooms = [_Room(result, rows) for result in self._results]
        if function(*arguments, *(pointer for room in rooms for pointer in room.pointers)):
            raise self._native.fault()
        results = tuple(room.collect(self._native, world) for room in rooms)
        return results[0] if len(results) == 1 else results or None


def _python_name(name: str) -> str:
    """`lambda_` for `lambda`, and `x_` for `x'`."""
    return name.replace("'", "_") + "_" * keyword.iskeyword(name)


def _passer_of(parameter: Value) -> Callable[[Any], Sequence[Any]]:
    """Makes the C arguments for a number, a tensor or a sequence, at once in the common cases."""
    leaf = parameter.leaves[0]
    shape, dtype, c_type = leaf.shape, leaf.dtype, leaf.c_type
    row_shape = shape[1:]

    def convert(value: Any) -> Sequence[Any]:
        return parameter.to_arguments(value, World(None))

    def pass_real(value: Any) -> Sequence[Any]:
        if isinstance(value, (float, int, np.floating)) and abs(float(value)) < 1e38:
            return (c_type(value),)
        return convert(value)

    def pass_integer(value: Any) -> Sequence[Any]:
        if isinstance(value, int) and (argument := c_type(value)).value == value:
            return (argument,)
        return convert(value)

    def pass_tensor(value: Any) -> Sequence[Any]:
        if type(value) is np.ndarray and value.shape == shape:
            if value.dtype is dtype and value.flags.carray:
                return (view_of(value),)
            if value.dtype is not dtype and dtype.kind == "f" and value.dtype.kind in "fiu":
                try:
                    with np.errstate(over="raise"):
                        return (view_of(value.astype(dtype, "C")),)
                except FloatingPointError:
                    pass  # `convert` names the value
        return convert(value)

    def pass_sequence(value: Any) -> Sequence[Any]:
        if type(value) is np.ndarray and value.ndim and value.shape[1:] == row_shape:
            if value.dtype is dtype and value.flags.carray:
                return view_of(value), ctypes.c_size_t(len(value))
        return convert(value)

    if shape:
        return pass_sequence if leaf.is_dynamic else pass_tensor
    return pass_real if dtype.kind == "f" else pass_integer


class _Room:
    """Where C puts one result."""

    def __init__(self, result: Value, rows: tuple[int, ...]) -> None:
        self._result = result
        self._rows = rows
        self._places = [self._place_for(leaf) for leaf in result.leaves]
        self._extents = [ctypes.c_size_t() for _ in range(result.extent_count)]
        self.pointers = [view_of(place) for place in self._places]
        self.pointers += [ctypes.byref(extent) for extent in self._extents]

    def _place_for(self, leaf: Leaf) -> Array:
        if leaf.is_dynamic:
            return np.empty((), np.uintp)
        return np.empty(self._rows + leaf.shape, np.uintp if leaf.is_string else leaf.dtype)

    def collect(self, native: Native, world: World) -> Any:
        """Builds the value, and frees the memory that C gave away with it."""
        extents = [extent.value for extent in self._extents]
        arrays = []
        for leaf, place in zip(self._result.leaves, self._places, strict=True):
            if not leaf.is_dynamic and not leaf.is_string:
                arrays.append(place)
                continue
            shape = self._rows + leaf.shape_with(extents)
            address = int(place) if leaf.is_dynamic else place.ctypes.data
            arrays.append(leaf.copy_from(address, shape))
            blocks = [address] if leaf.is_dynamic else []
            if leaf.is_string:
                blocks += (ctypes.c_size_t * math.prod(shape)).from_address(address)
            for block in blocks:
                native.free(ctypes.c_void_p(block))
        return self._result.from_arrays(arrays, world.result)
