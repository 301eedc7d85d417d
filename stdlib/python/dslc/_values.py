"""Takes Python's values apart into leaves, and puts them together again."""

import ctypes
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._image import Image, as_image
from ._leaves import Array, Leaf
from ._sizes import Sizes
from ._world import Slot, World

# Makes an image of a result's samples, origin and directions.
ImageMaker = Callable[[Array, Array, Array, Slot], Image]


def _member_of(value: Any, path: str, label: str) -> Any:
    """Members may be items or attributes, and nested ones may have dotted keys, as in an .npz."""
    if not path:
        return value
    if isinstance(value, Mapping) and path in value:
        return value[path]
    name, _, rest = path.partition(".")
    try:
        is_table = isinstance(value, Mapping) or getattr(getattr(value, "dtype", 0), "names", None)
        member = value[name] if is_table else getattr(value, name)
    except (KeyError, AttributeError, ValueError):
        raise TypeError(f"{label} is a struct, and lacks the member '{name}'") from None
    return _member_of(member, rest, label)


class Value:
    """A parameter, a result or a port."""

    def __init__(self, description: dict[str, Any], label: str) -> None:
        self.name: str = description["name"]
        self.type: str = description["type"]
        self.label = label
        self.leaves = [Leaf(leaf) for leaf in description["leaves"]]
        self.extent_count: int = description["extents"]
        images = [n for n, leaf in enumerate(self.leaves) if leaf.role == "samples"]
        adjectives = re.findall(r"(?:(\w+) )?image<", self.type)
        self._slots = {
            number: Slot(
                self.name,
                adjective,
                self.leaves[number].declared[self.leaves[number + 1].declared[-1] :],
                self.leaves[number].dtype.kind == "f",
                description.get("grid_of", ""),
                description.get("copy_of", ""),
            )
            for number, adjective in zip(images, adjectives, strict=True)
        }
        self.has_image = bool(images)
        # A number, or a tensor or sequence of them.
        self.is_numbers = [(leaf.member, leaf.is_plain) for leaf in self.leaves] == [("", True)]
        self.is_strings = [(leaf.member, leaf.is_string) for leaf in self.leaves] == [("", True)]

    def to_arrays(self, value: Any, world: World) -> list[Array]:
        arrays = []
        for number, leaf in enumerate(self.leaves):
            label = self.label_of(leaf)
            if leaf.role == "plain":
                array = leaf.convert(_member_of(value, leaf.member, self.label), label)
                if array.shape == (0,) and leaf.declared[:1] == (-1,):  # an empty list
                    array = array.reshape([max(size, 0) for size in leaf.declared])
                arrays.append(array)
            elif leaf.role == "samples":
                parts = self.leaves[number : number + 3]
                member = leaf.paired(_member_of(value, leaf.member, self.label))
                try:
                    slot = self._slots[number]
                    image = world.admit(as_image(member, parts[1].declared[-1], slot.sample), slot)
                except ValueError as error:
                    article = "an" if self.type.startswith("image") else "a"
                    raise ValueError(f"{label} must be {article} {self.type}: {error}") from None
                arrays += [part.convert(getattr(image, part.role), label) for part in parts]
        return arrays

    def tell_sizes(self, arrays: Sequence[Array], names: Sequence[str], sizes: Sizes) -> None:
        """An axis that is one of the size parameters `names` gives its value."""
        for leaf, array in zip(self.leaves, arrays, strict=True):
            if array.ndim != len(leaf.axes):
                self.check_shape(leaf, array.shape, leaf.declared, {})
            for number, (axis, extent) in enumerate(zip(leaf.axes, array.shape, strict=True)):
                if isinstance(axis, str) and axis in names:
                    place = ".".join(filter(None, [self.name, leaf.member]))
                    sizes.learn(axis, extent, f"axis {number} of '{place}'")

    def to_arguments(self, arrays: Sequence[Array], sizes: Sizes) -> list[Any]:
        """What C takes: the leaves, then the extents that the value brings."""
        extents: dict[int, int] = {}
        arguments = []
        for leaf, array in zip(self.leaves, arrays, strict=True):
            self.check_shape(leaf, array.shape, sizes.shape(leaf.axes), extents, sizes)
            passer = leaf.pass_array if leaf.axes else leaf.pass_scalar
            arguments.append(passer(array, self.label_of(leaf)))
        return arguments + [ctypes.c_size_t(extents[-1 - k]) for k in range(self.extent_count)]

    def check_shape(
        self,
        leaf: Leaf,
        shape: Sequence[int],
        wanted: Sequence[int],
        extents: dict[int, int],
        sizes: Sizes | None = None,
    ) -> None:
        """`extents` has the sizes that the negative entries of `wanted` have stood for so far."""
        if len(shape) == len(wanted) and all(
            size == (want if want >= 0 else extents.setdefault(want, size))
            for size, want in zip(shape, wanted, strict=True)
        ):
            return
        parts = [str(extents.get(want, want)) for want in wanted]
        parts = ["?" if part.startswith("-") else part for part in parts]
        text = f"({', '.join(parts)}{',' * (len(parts) == 1)})"
        cause = sizes.explain(leaf.axes) if sizes else ""
        raise ValueError(f"{self.label_of(leaf)} must have shape {text}, not {tuple(shape)}{cause}")

    def from_arrays(self, arrays: Sequence[Array], make_image: ImageMaker) -> Any:
        """Numbers, strings, arrays and images, in nested dictionaries if the value is a struct."""
        struct: dict[str, Any] = {}
        for number, (leaf, array) in enumerate(zip(self.leaves, arrays, strict=True)):
            if leaf.role == "samples":
                part: Any = make_image(
                    array, arrays[number + 1], arrays[number + 2], self._slots[number]
                )
            elif leaf.role == "plain":
                part = array if array.ndim else array.item()
            else:
                continue
            if not leaf.member:
                return part
            *outer, name = leaf.member.split(".")
            place = struct
            for step in outer:
                place = place.setdefault(step, {})
            place[name] = part
        return struct

    def label_of(self, leaf: Leaf) -> str:
        return f"{self.label}, member '{leaf.member}'," if leaf.member else self.label
