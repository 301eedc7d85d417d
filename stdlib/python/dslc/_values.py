"""Takes Python's values apart into leaves, and puts them together again."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from ._image import Image, as_image
from ._leaves import Array, Leaf


class World:
    """The space of one call or run: that of the first image to name one."""

    def __init__(self, space: str | None) -> None:
        self.space = space or None

    def admit(self, image: Image) -> Image:
        self.space = self.space or image.space
        return image.in_space(self.space) if self.space else image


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
        self.has_image = any(leaf.role == "samples" for leaf in self.leaves)
        self.is_static = self.extent_count == 0
        # A number, or a tensor or sequence of them.
        self.is_numbers = [(leaf.member, leaf.is_string) for leaf in self.leaves] == [("", False)]

    def to_arrays(self, value: Any, world: World) -> list[Array]:
        arrays = []
        for number, leaf in enumerate(self.leaves):
            label = self._label_of(leaf)
            if leaf.role == "plain":
                arrays.append(leaf.convert(_member_of(value, leaf.member, self.label), label))
            elif leaf.role == "samples":
                parts = self.leaves[number : number + 3]
                member = _member_of(value, leaf.member, self.label)
                try:
                    image = world.admit(as_image(member, dim=parts[1].shape[-1]))
                except ValueError as error:
                    raise ValueError(f"{label} must be an {self.type}: {error}") from None
                arrays += [part.convert(getattr(image, part.role), label) for part in parts]
        return arrays

    def to_arguments(self, value: Any, world: World) -> list[Any]:
        """What C takes: the leaves, then the dynamic extents."""
        extents: dict[int, int] = {}
        arguments = []
        for leaf, array in zip(self.leaves, self.to_arrays(value, world), strict=True):
            if array.shape == (0,) and leaf.shape and leaf.shape[0] < 0:  # an empty list
                array = array.reshape([max(size, 0) for size in leaf.shape])
            self.check_shape(leaf, array.shape, leaf.shape, extents)
            arguments.append(leaf.pass_array(array) if leaf.shape else leaf.pass_scalar(array))
        return arguments + [ctypes.c_size_t(extents[-1 - k]) for k in range(self.extent_count)]

    def check_shape(
        self, leaf: Leaf, shape: Sequence[int], wanted: Sequence[int], extents: dict[int, int]
    ) -> None:
        """`extents` has the sizes that the negative entries of `wanted` have stood for so far."""
        if len(shape) == len(wanted) and all(
            size == (want if want >= 0 else extents.setdefault(want, size))
            for size, want in zip(shape, wanted, strict=True)
        ):
            return
        sizes = [str(extents.get(want, want)) for want in wanted]
        sizes = ["n" if size.startswith("-") else size for size in sizes]
        text = f"({', '.join(sizes)}{',' * (len(sizes) == 1)})"
        raise ValueError(f"{self._label_of(leaf)} must have shape {text}, not {tuple(shape)}")

    def from_arrays(self, arrays: Sequence[Array], space: str | None) -> Any:
        """Numbers, strings, arrays and images, in nested dictionaries if the value is a struct."""
        struct: dict[str, Any] = {}
        for number, (leaf, array) in enumerate(zip(self.leaves, arrays, strict=True)):
            if leaf.role == "samples":
                part: Any = Image(array, arrays[number + 1], arrays[number + 2], space)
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

    def _label_of(self, leaf: Leaf) -> str:
        return f"{self.label}, member '{leaf.member}'," if leaf.member else self.label
