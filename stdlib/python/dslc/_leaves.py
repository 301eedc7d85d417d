"""Dense arrays of one scalar type, as which every value crosses the C interface."""

import ctypes
import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._complex import as_pairs
from ._sizes import Formula, Sizes

Array = NDArray[Any]

_C_TYPES: dict[str, Any] = {
    "bool": ctypes.c_bool,
    "string": ctypes.c_char_p,
    "float32": ctypes.c_float,
    "float64": ctypes.c_double,
    "float16": ctypes.c_uint16,
    "bfloat16": ctypes.c_uint16,
    **{f"int{bits}": getattr(ctypes, f"c_int{bits}") for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": getattr(ctypes, f"c_uint{bits}") for bits in (8, 16, 32, 64)},
}

_FEW_STRINGS = 100

# The fastest way to an array's address. It keeps the array alive, and needs it writable.
view_of: Callable[[Any], Any] = (ctypes.c_char * 0).from_buffer


def pointer_to(array: Array) -> Any:
    """A C argument that keeps the array alive."""
    return view_of(array) if array.flags.writeable else array.ctypes.data_as(ctypes.c_void_p)


def as_array(value: Any) -> Array:
    """In the value's own memory, if it offers that in any way."""
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        value = np.from_dlpack(value)
    return np.asarray(value)


class _Gift:
    """Memory that C has given away. It is freed with the last array that uses it."""

    # That of the whole process, since an allocator may have been put before the C library's.
    free = ctypes.CDLL(None).free
    free.restype, free.argtypes = None, [ctypes.c_void_p]

    def __init__(self, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._address = address
        self.__array_interface__ = {
            "data": (address, False),
            "shape": shape,
            "typestr": dtype.str,
            "version": 3,
        }

    def __del__(self) -> None:
        self.free(self._address)


def _encoded(texts: list[str], label: str) -> bytes:
    """The texts, with a NUL between each two."""
    encoded = "\0".join(texts).encode(errors="surrogateescape")
    if encoded.count(0) >= max(len(texts), 1):
        raise ValueError(f"{label} holds a string with a NUL character")
    return encoded


def _pass_ascii(array: Array) -> Any:
    """Narrows NumPy's rows of code points, with no Python string; None unless they are ASCII."""
    count, width = array.size, array.itemsize // 4
    codes = np.ascontiguousarray(array).view(np.uint32).reshape(count, width)
    if codes.max() > 127:
        return None
    room = np.zeros(count + count * (width + 1) // 8 + 1, np.uintp)
    letters = room[count:].view(np.uint8)[: count * (width + 1)]
    letters.reshape(count, width + 1)[:, :width] = codes
    # Only the padding may follow a NUL.
    is_letter = letters != 0
    resumes = is_letter[1:] > is_letter[:-1]
    if np.count_nonzero(resumes) != np.count_nonzero(resumes[width :: width + 1]):
        return None
    start = ctypes.addressof(view_of(letters))
    room[:count] = np.arange(start, start + letters.size, width + 1, np.uintp)
    return view_of(room)


def pass_strings(array: Array, label: str) -> Any:
    """A C array of pointers, which keeps its strings alive."""
    if array.size == 1:
        return ctypes.byref(ctypes.c_char_p(_encoded([array.item()], label)))
    if array.size > _FEW_STRINGS and array.dtype.kind == "U" and array.itemsize:
        if (pointers := _pass_ascii(array)) is not None:
            return pointers
    texts = array.ravel().tolist()
    encoded = _encoded(texts, label)
    # The bytes follow the pointers, in one block.
    room = np.zeros(len(texts) + len(encoded) // 8 + 2, np.uintp)
    letters = room[len(texts) :].view(np.uint8)[: len(encoded) + 1]
    letters[1:] = np.frombuffer(encoded, np.uint8)
    room[: len(texts)] = np.flatnonzero(letters == 0) + (letters.ctypes.data + 1)
    return view_of(room)


def _to_bfloat16(array: Array) -> Array:
    """Rounds float32 to the nearest, and a tie to the even one."""
    bits = array.reshape(-1).view(np.uint32)
    high = bits >> 16
    rounded = np.where(np.isnan(array.reshape(-1)), high | 0x40, (bits + 0x7FFF + (high & 1)) >> 16)
    return rounded.astype(np.uint16)


def _has_masked_entries(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        nested = (list, tuple, np.ndarray)
        return any(issubclass(kind, nested) for kind in set(map(type, value))) and any(
            map(_has_masked_entries, value)
        )
    return isinstance(value, np.ma.MaskedArray) and bool(np.any(value.mask))


def refuse_masked(value: Any, label: str) -> None:
    """`numpy.asarray` would bring back the numbers under the mask, which are no data."""
    if _has_masked_entries(value):
        raise ValueError(
            f"{label} has masked entries; say what they stand for, as with .filled(numpy.nan), "
            "or leave them out with .compressed()"
        )


class Leaf:
    def __init__(self, description: dict[str, Any]) -> None:
        self.role: str = description["role"]
        self.member: str = description["member"]
        self.scalar: str = description["scalar"]
        # A negative number, -1 - k, stands for extent k of the value.
        self.axes: tuple[Formula, ...] = tuple(description["shape"])
        self.is_string = self.scalar == "string"
        self.brings_size = any(isinstance(axis, int) and axis < 0 for axis in self.axes)
        # With -1 for each extent that is not static.
        self.declared = tuple(max(axis, -1) if isinstance(axis, int) else -1 for axis in self.axes)
        self.c_type = _C_TYPES[self.scalar]
        # NumPy has no bfloat16, so those come and go as float32, and C sees their high halves.
        self.is_truncated = self.scalar == "bfloat16"
        dtype = {"string": "object", "bfloat16": "float32"}.get(self.scalar, self.scalar)
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.stored_dtype = np.dtype("uint16") if self.is_truncated else self.dtype
        # Whether C takes a Python number, and a NumPy array, as it is.
        self.is_plain = not (self.is_string or self.is_truncated) and (
            bool(self.axes) or self.scalar != "float16"
        )

    def shape_with(self, extents: Sequence[int], sizes: Sizes) -> tuple[int, ...]:
        return tuple(size if size >= 0 else extents[-1 - size] for size in sizes.shape(self.axes))

    def paired(self, value: Any) -> Any:
        """A complex array as pairs of reals, if the leaf holds such. Anything else stays."""
        is_complex = type(value) is np.ndarray and value.dtype.kind == "c"
        holds_pairs = self.dtype.kind == "f" and self.declared[-1:] == (2,)
        return as_pairs(value) if is_complex and holds_pairs else value

    def convert(self, value: Any, label: str) -> Array:
        """A dense array of the leaf's type: the value itself, if it is one."""
        if type(value) is np.ndarray and (
            value.dtype.kind == "U"
            if self.is_string
            else value.dtype is self.dtype and value.flags.carray
        ):
            return value
        refuse_masked(value, label)
        try:
            array = np.asarray(value, object) if self.is_string else as_array(value)
        except ValueError as error:
            raise ValueError(f"{label} is not an array: {error}") from None
        if self.is_string:
            return self._check_strings(array, label)
        if array.dtype == object:
            return self._convert_each(array, label)
        array = array.astype(np.float32) if array.dtype.name == "bfloat16" else self.paired(array)
        if array.dtype.kind not in "biuf":
            kind = array.dtype if array.ndim else type(value).__name__
            raise TypeError(f"{label} must hold {self.scalar} numbers, not {kind}")
        if self.dtype.kind != "f" and array.dtype.kind == "f" and not isinstance(value, np.ndarray):
            # NumPy rounds integers that share no integer type, as 2**63 + 1 and -1 or 2.0 do not.
            exact = value.astype(object) if hasattr(value, "astype") else value
            return self._convert_each(np.asarray(exact, object), label)
        with np.errstate(invalid="ignore", over="ignore"):
            dense: Array = np.require(array, self.dtype, ["C_CONTIGUOUS", "ALIGNED"])
        if not np.can_cast(array.dtype, self.dtype):
            if self.dtype.kind == "f":
                wrong = np.isinf(dense) & np.isfinite(array)
            else:
                wrong = (dense != array) | ((dense < 0) != (array < 0))
            if wrong.any():
                raise self._misfit(array[wrong][0], label)
        return dense

    def _misfit(self, number: Any, label: str) -> Exception:
        is_fraction = self.dtype.kind != "f" and not isinstance(number, numbers.Integral)
        kind_of_error = TypeError if is_fraction else ValueError
        return kind_of_error(f"{label} holds {number}, which is no {self.scalar}")

    def _convert_each(self, objects: Array, label: str) -> Array:
        if self.scalar.endswith("float16"):
            singles = Leaf({"role": self.role, "member": "", "scalar": "float32", "shape": []})
            return self.convert(singles.convert(objects, label), label)
        dense = np.empty(objects.shape, self.dtype)
        elements = dense.reshape(-1)
        for place, element in enumerate(objects.flat):
            number = element.item() if isinstance(element, (np.generic, np.ndarray)) else element
            if not isinstance(number, numbers.Real):
                kind = type(number).__name__
                raise TypeError(f"{label} must hold {self.scalar} numbers, not {kind}")
            try:
                held = self.c_type(float(number) if self.dtype.kind == "f" else int(number)).value
            except (OverflowError, ValueError):
                raise self._misfit(number, label) from None
            if held != number and (self.dtype.kind != "f" or math.isinf(held)):
                raise self._misfit(number, label)
            elements[place] = held
        return dense

    @staticmethod
    def _check_strings(array: Array, label: str) -> Array:
        for text in array.flat:
            if not isinstance(text, str):
                raise TypeError(f"{label} must hold strings, not {type(text).__name__}")
        return array

    def pass_array(self, array: Array, label: str) -> Any:
        if self.is_string:
            return pass_strings(array, label)
        return pointer_to(_to_bfloat16(array) if self.is_truncated else array)

    def pass_scalar(self, array: Array, label: str) -> Any:
        if self.is_string:
            return ctypes.c_char_p(_encoded([array.item()], label))
        if self.scalar.endswith("float16"):
            array = _to_bfloat16(array) if self.is_truncated else array.view(np.uint16)
        return self.c_type(array.item())

    def from_stored(self, array: Array) -> Array:
        if not self.is_truncated:
            return array
        return np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32)

    def take_from(self, address: int, shape: tuple[int, ...]) -> Array:
        """Takes over the strings at the address, and the block too if the leaf brings its size."""
        if not self.is_string:
            return self.from_stored(np.asarray(_Gift(address, shape, self.stored_dtype)))
        array = self.copy_from(address, shape)
        for block in [
            *(ctypes.c_size_t * array.size).from_address(address),
            *[address] * self.brings_size,
        ]:
            _Gift.free(block)
        return array

    def copy_from(self, address: int | None, shape: tuple[int, ...]) -> Array:
        array = np.empty(shape, self.stored_dtype)
        if array.size and self.is_string:
            texts: Any = (ctypes.c_char_p * array.size).from_address(address or 0)
            array.reshape(-1)[:] = [text.decode(errors="surrogateescape") for text in texts]
        elif array.size:
            ctypes.memmove(view_of(array), address or 0, array.nbytes)
        return self.from_stored(array)
