"""An exported function."""

import collections
import ctypes
import inspect
import keyword
import math
import operator
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._image import Image
from ._leaves import Array, Leaf, pass_strings, view_of
from ._native import Native
from ._sizes import Sizes, names_in
from ._values import Value
from ._world import World

_MOST_PLANS = 256

Passer = Callable[[Any], Sequence[Any]]


class _Plan(NamedTuple):
    """What the calls of a function of plain numbers have in common, if their sizes are equal."""

    workspace_bytes: int
    size_arguments: list[Any]
    passers: list[Passer]
    result_layouts: list[tuple[tuple[int, ...], np.dtype[Any], Any]]


class Function:
    """Takes numbers, strings, arrays, images and dictionaries, by position or by name.

    It gives its result, a named tuple of several, or None. Other threads run while it does.
    """

    def __init__(self, native: Native, description: dict[str, Any], library: Any) -> None:
        self.__name__: str = description["name"]
        self.library = library
        self._native = native
        self._size_names: list[str] = description.get("sizes", [])
        self._parameters = [
            Value(parameter, f"{self.__name__}(): argument '{parameter['name']}'")
            for parameter in description["parameters"]
        ]
        self._results = [Value(result, "") for result in description["results"]]
        self._call = native.symbol(description["with"])
        self._batch = native.symbol(description["batch"]) if description["batch"] else None
        workspace = description["workspace"]
        self._workspace_bytes = (
            native.symbol(workspace, ctypes.c_size_t) if self._size_names else lambda: workspace
        )
        self._of_thread = threading.local()

        given = [axis for value in self._parameters for leaf in value.leaves for axis in leaf.axes]
        self._keywords = [name for name in self._size_names if name not in given]
        used = names_in(given + [a for v in self._results for leaf in v.leaves for a in leaf.axes])
        # The positions of the arguments on whose values, or shapes, the sizes depend.
        self._counts = [n for n, value in enumerate(self._parameters) if value.name in used]
        self._sized = [n for n, v in enumerate(self._parameters) if names_in(v.leaves[0].axes)]
        self._is_plain = all(v.is_numbers or v.is_strings for v in self._parameters) and all(
            result.is_numbers and not result.extent_count for result in self._results
        )
        self._tuple = _tuple_of([result.name for result in self._results])
        # The shape of each input of a model that is compiled for one row.
        self._row_shapes = [value.leaves[0].declared for value in self._parameters]
        if not (description.get("is_model") and self._batch and self._row_shapes) or any(
            shape[:1] != (1,) for shape in self._row_shapes
        ):
            self._row_shapes = []
        self._plans: dict[tuple[Any, ...], _Plan] = {}
        self._only_plan = None
        if self._is_plain and not used and not self._size_names:
            self._only_plan = self._make_plan(Sizes())

    def __repr__(self) -> str:
        parameters = ", ".join(f"{value.name}: {value.type}" for value in self._parameters)
        results = ", ".join(value.type for value in self._results) or "void"
        return f"<dslc function {self.__name__}({parameters}) -> {results}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self.library, self.__name__)

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter
        return inspect.Signature(
            [kind(python_name(v.name), kind.POSITIONAL_OR_KEYWORD) for v in self._parameters]
            + [kind(python_name(name), kind.KEYWORD_ONLY) for name in self._keywords]
        )

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        if named or len(values) != len(self._parameters) or self._keywords:
            if "out" in named and all(value.name != "out" for value in self._parameters):
                return self._call_into(named.pop("out"), values, named)
            values = self._bind(values, named)
        if self._row_shapes and getattr(values[0], "shape", None) != self._row_shapes[0]:
            return self._call_with_rows(values)
        plan = self._only_plan or self._find_plan(values)
        if not plan:
            return self._call_with_any_types(values)

        # The usual case, in which every microsecond shows.
        workspace_bytes, size_arguments, passers, result_layouts = plan
        arguments = [self._workspace(workspace_bytes) if workspace_bytes else None]
        arguments += size_arguments
        for number, passer in enumerate(passers):
            arguments += passer(values[number])
        results = []
        has_scalars = False
        for shape, dtype, c_type in result_layouts:
            if shape:
                result: Any = np.empty(shape, dtype)
                arguments.append(view_of(result))
            else:
                result, has_scalars = c_type(), True
                arguments.append(ctypes.byref(result))
            results.append(result)
        if self._call(*arguments):
            raise self._native.fault()
        if len(results) == 1:
            return result if shape else result.value
        if has_scalars:
            results = [r if type(r) is np.ndarray else r.value for r in results]
        return tuple.__new__(self._tuple, results) if results else None

    def _call_into(self, out: Any, values: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """Arrays that the function can fill as they are take no copy."""
        if out is None:
            return self(*values, **named)
        places = out if isinstance(out, tuple) else (out,)
        if len(places) != len(self._results) or not all(
            isinstance(p, (np.ndarray, Image)) for p in places
        ):
            raise TypeError(
                f"{self.__name__}(): 'out' must have {len(self._results)} arrays"
            )
        bound = self._bind(values, named)
        plan = None if self._row_shapes else self._only_plan or self._find_plan(bound)
        if plan and _can_fill(places, plan, bound):
            arguments = [self._workspace(plan.workspace_bytes), *plan.size_arguments]
            for passer, value in zip(plan.passers, bound, strict=True):
                arguments += passer(value)
            if self._call(*arguments, *map(view_of, places)):
                raise self._native.fault()
            return out
        results = self(*values, **named)
        pairs = list(zip(places, results if len(places) > 1 else [results], strict=True))
        for place, result in pairs:
            kind, shape = np.asarray(result).dtype, np.shape(result)
            if place.shape != shape or not np.can_cast(
                kind, place.dtype, "safe" if kind.kind != "f" and shape else "same_kind"
            ):
                raise ValueError(
                    f"{self.__name__}(): 'out' must hold {kind} of shape {shape}, "
                    f"not {place.dtype} of shape {place.shape}"
                )
        for place, result in pairs:
            place[...] = result
            if isinstance(place, Image) and isinstance(result, Image):
                vars(place).update(vars(result), samples=place.samples)
        return out

    def _call_with_rows(self, values: tuple[Any, ...]) -> Any:
        """A model's inputs as one row with no first axis, or as a table of any number."""
        arrays = [
            parameter.to_arrays(value, World(None))[0]
            for parameter, value in zip(self._parameters, values, strict=True)
        ]
        shapes = [array.shape for array in arrays]
        if shapes == self._row_shapes:
            return self(*arrays)
        if shapes[0] == self._row_shapes[0][1:] or not shapes[0]:
            arrays = [array[np.newaxis] for array in arrays]
        # A column of single values may lack its axis of length 1.
        arrays = [
            array.reshape(-1, *shape[1:]) if array.ndim == 1 and math.prod(shape) == 1 else array
            for array, shape in zip(arrays, self._row_shapes, strict=True)
        ]
        results = self.batch(*arrays)
        parts = [
            part[:, 0] if result.leaves[0].declared[:1] == (1,) else part
            for result, part in zip(
                self._results, results if len(self._results) > 1 else [results], strict=True
            )
        ]
        return parts[0] if len(parts) == 1 else tuple.__new__(self._tuple, parts)

    def batch(self, /, *values: Any, **named: Any) -> Any:
        """Applies the function to rows: each argument and each result has one more first axis."""
        if self._batch is None:
            raise TypeError(f"{self.__name__}() has sizes that vary, so it takes no batch")
        rows: dict[int, int] = {}
        arguments = []
        if named or len(values) != len(self._parameters):
            values = self._bind(values, named)
        for parameter, value in zip(self._parameters, values, strict=True):
            arrays = parameter.to_arrays(value, World(None))
            for leaf, array in zip(parameter.leaves, arrays, strict=True):
                # The rows of a model's input of shape (1, n) may come as a plain table.
                drops_axis = leaf.declared[:1] == (1,) and array.ndim == len(leaf.declared)
                parameter.check_shape(leaf, array.shape, (-1, *leaf.declared[drops_axis:]), rows)
                arguments.append(leaf.pass_array(array, parameter.label_of(leaf)))
        if not rows:
            raise TypeError(f"{self.__name__}() has no parameter to take the rows of")
        arguments.insert(0, ctypes.c_size_t(rows[-1]))
        return self._invoke(self._batch, arguments, (rows[-1],), World(None), Sizes())

    def _bind(self, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        """The value of each parameter, and then of each size that no array gives."""
        names = [parameter.name for parameter in self._parameters]
        if len(values) > len(names):
            raise TypeError(f"{self.__name__}() takes {len(names)} arguments, not {len(values)}")
        names += self._keywords
        own_names = {python_name(name): name for name in names if python_name(name) not in names}
        named = {own_names.get(name, name): value for name, value in named.items()}
        rest = names[len(values) :]
        for name in named.keys() - rest:
            problem = "has two values for" if name in names else "has no"
            raise TypeError(f"{self.__name__}() {problem} argument '{name}'")
        for name in rest:
            if name not in named:
                raise TypeError(f"{self.__name__}() lacks the argument '{name}'")
        return (*values, *(named[name] for name in rest))

    def _workspace(self, size: int) -> Any:
        """Each thread keeps its own, so that later calls meet no page faults."""
        workspace, room = getattr(self._of_thread, "workspace", (None, 0))
        if size > room:
            workspace = None  # the old one is freed first
            self._of_thread.workspace = None, 0
            try:
                workspace = view_of(np.empty(size, np.uint8))
            except (MemoryError, ValueError):
                return None  # the call then fails, and says why
            self._of_thread.workspace = workspace, size
        return workspace

    def _find_sizes(self, values: tuple[Any, ...], arrays: dict[int, list[Array]]) -> Sizes:
        """`arrays` has, by position, the leaves of each argument on which the sizes depend."""
        sizes = Sizes(self.__name__)
        for name, value in zip(self._keywords, values[len(self._parameters) :], strict=True):
            try:
                sizes.learn(name, operator.index(value), "its argument")
            except TypeError:
                raise TypeError(f"{self.__name__}(): argument '{name}' must be an int") from None
        for number, leaves in arrays.items():
            parameter = self._parameters[number]
            parameter.tell_sizes(leaves, self._size_names, sizes)
            if number in self._counts:
                sizes.learn(parameter.name, int(leaves[0]), "its argument")
        return sizes

    def _size_arguments(self, sizes: Sizes) -> list[Any]:
        return [ctypes.c_size_t(sizes.extent(name)) for name in self._size_names]

    def _make_plan(self, sizes: Sizes) -> _Plan:
        size_arguments = self._size_arguments(sizes)
        leaves = [result.leaves[0] for result in self._results]
        return _Plan(
            self._workspace_bytes(*size_arguments),
            size_arguments,
            [_passer_of(parameter, sizes) for parameter in self._parameters],
            [(sizes.shape(leaf.axes), leaf.dtype, leaf.c_type) for leaf in leaves],
        )

    def _find_plan(self, values: tuple[Any, ...]) -> _Plan | None:
        if not self._is_plain or self._keywords:
            return None
        key: tuple[Any, ...] = ()
        for number in self._sized:
            if type(values[number]) is not np.ndarray:
                return None
            key += (values[number].shape,)
        for number in self._counts:
            if type(values[number]) is not int:
                return None
            key += (values[number],)
        plan = self._plans.get(key)
        if not plan:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            arrays = {
                number: self._parameters[number].to_arrays(values[number], World(None))
                for number in sorted(self._sized + self._counts)
            }
            sizes = self._find_sizes(values, arrays)
            for number, leaves in arrays.items():  # before any memory is set aside
                self._parameters[number].to_arguments(leaves, sizes)
            plan = self._plans[key] = self._make_plan(sizes)
        return plan

    def _call_with_any_types(self, values: tuple[Any, ...]) -> Any:
        world = World(self._native.manifest["space"])
        arrays = {n: value.to_arrays(values[n], world) for n, value in enumerate(self._parameters)}
        sizes = self._find_sizes(values, arrays)
        size_arguments = self._size_arguments(sizes)
        arguments = list(size_arguments)
        for parameter, leaves in zip(self._parameters, arrays.values(), strict=True):
            arguments += parameter.to_arguments(leaves, sizes)
        workspace = self._workspace(self._workspace_bytes(*size_arguments))
        return self._invoke(self._call, [workspace, *arguments], (), world, sizes)

    def _invoke(
        self, function: Any, arguments: list[Any], rows: tuple[int, ...], world: World, sizes: Sizes
    ) -> Any:
        rooms = [_Room(result, rows, sizes) for result in self._results]
        if function(*arguments, *(pointer for room in rooms for pointer in room.pointers)):
            raise self._native.fault()
        results = tuple(room.collect(world) for room in rooms)
        if len(results) > 1:
            return tuple.__new__(self._tuple, results)
        return results[0] if results else None


def leaves_of_results(function: Function) -> list[Leaf]:
    """The numbers, or the samples, of each."""
    for result in function._results:
        if result.leaves[0].member or result.leaves[0].is_string:
            raise TypeError(f"{function.__name__}() gives a {result.type}, which is no array")
    return [result.leaves[0] for result in function._results]


def _can_fill(places: tuple[Any, ...], plan: _Plan, values: tuple[Any, ...]) -> bool:
    """A result must not overlap an argument, or another result."""
    return all(isinstance(value, (np.ndarray, int, float)) for value in values) and all(
        type(place) is np.ndarray
        and (place.shape, place.dtype) == (shape, dtype)
        and place.flags.carray
        and not any(np.may_share_memory(place, other) for other in (*values, *places[:number]))
        for number, (place, (shape, dtype, _)) in enumerate(
            zip(places, plan.result_layouts, strict=True)
        )
    )


def _tuple_of(names: list[str]) -> Any:
    """A named tuple that prints and pickles as a plain one."""
    named = collections.namedtuple("Results", map(python_name, names), rename=True)  # type: ignore[misc]
    plain: dict[str, Any] = {"__slots__": (), "__repr__": tuple.__repr__}
    plain["__reduce__"] = lambda self: (tuple, (tuple(self),))
    return type("Results", (named,), plain)


def python_name(name: str) -> str:
    """`lambda_` for `lambda`, and `x_` for `x'`."""
    return name.replace("'", "_") + "_" * keyword.iskeyword(name)


def _passer_of(parameter: Value, sizes: Sizes) -> Passer:
    """Makes the C arguments for a number, a tensor or a sequence, at once in the common cases."""
    leaf = parameter.leaves[0]
    shape, dtype, c_type = sizes.shape(leaf.axes), leaf.dtype, leaf.c_type
    row_shape = shape[1:]

    def convert(value: Any) -> Sequence[Any]:
        return parameter.to_arguments(parameter.to_arrays(value, World(None)), sizes)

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

    def pass_texts(value: Any) -> Sequence[Any]:
        if type(value) is np.ndarray and value.shape == shape and value.dtype.kind == "U":
            return (pass_strings(value, parameter.label),)
        return convert(value)

    if leaf.is_string:
        return pass_texts if shape else convert
    if shape:
        return pass_sequence if shape[0] < 0 else pass_tensor
    return pass_real if dtype.kind == "f" else pass_integer


class _Room:
    """Where C puts one result."""

    def __init__(self, result: Value, rows: tuple[int, ...], sizes: Sizes) -> None:
        self._result = result
        self._sizes = sizes
        self._rows = rows
        self._places = [self._place_for(leaf) for leaf in result.leaves]
        self._extents = [ctypes.c_size_t() for _ in range(result.extent_count)]
        self.pointers = [view_of(place) for place in self._places]
        self.pointers += [ctypes.byref(extent) for extent in self._extents]

    def _place_for(self, leaf: Leaf) -> Array:
        if leaf.brings_size:
            return np.empty((), np.uintp)
        shape = self._rows + self._sizes.shape(leaf.axes)
        return np.empty(shape, np.uintp if leaf.is_string else leaf.stored_dtype)

    def collect(self, world: World) -> Any:
        extents = [extent.value for extent in self._extents]
        arrays = []
        for leaf, place in zip(self._result.leaves, self._places, strict=True):
            if not leaf.brings_size and not leaf.is_string:
                arrays.append(leaf.from_stored(place))
                continue
            shape = self._rows + leaf.shape_with(extents, self._sizes)
            address = int(place) if leaf.brings_size else place.ctypes.data
            arrays.append(leaf.take_from(address, shape))
        return self._result.from_arrays(arrays, world.result)
