"""One instance of a compiled program."""

import ctypes
import itertools
import os
import threading
import warnings
import weakref
from typing import Any

import numpy as np

from ._errors import Error, RunWarning
from ._geometry import parse_header
from ._image import Image
from ._leaves import Array
from ._native import Native
from ._sizes import Sizes
from ._values import ImageMaker, Value
from ._world import ProgramWorld, Slot, World

_MOST_STEPS = 2**31 - 1


class _Port(Value):
    def __init__(self, native: Native, description: dict[str, Any], role: str) -> None:
        super().__init__(description, f"the {role} '{description['name']}'")
        self.access = native.symbol(description["symbol"])
        self.is_of_strands: bool = description["of_strands"]


class Program:
    """Set its inputs, run or step it, and read its outputs. `Library.program` makes one."""

    def __init__(self, native: Native) -> None:
        self._native = native
        self._symbols = native.manifest["program"]
        self._inputs = {p["name"]: _Port(native, p, "input") for p in self._symbols["inputs"]}
        self._outputs = {p["name"]: _Port(native, p, "output") for p in self._symbols["outputs"]}
        self._knows_headers = "output_header" in self._symbols  # a library of 0.1 has only spaces
        self._lent: dict[str, list[Any]] = {}  # what the library reads in place
        self._lock = threading.RLock()
        self._handle = ctypes.c_void_p(native.symbol(self._symbols["create"], ctypes.c_void_p)())
        if not self._handle:
            raise native.fault()
        destroy = native.symbol(self._symbols["destroy"], None)
        self._destroy = weakref.finalize(self, destroy, self._handle)
        self._destroy.atexit = False  # a daemon thread may still be running it

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees its memory now. Outputs that were read are copies, and stay valid."""
        with self._lock:
            self._destroy()
            self._lent.clear()

    @property
    def input_types(self) -> dict[str, str]:
        return {name: port.type for name, port in self._inputs.items()}

    @property
    def output_types(self) -> dict[str, str]:
        return {name: port.type for name, port in self._outputs.items()}

    def set(self, /, **inputs: Any) -> None:
        """Sets inputs, which forgets the run. A path stands for the contents of its file.

        A value of a size that it brings may be read in place: do not change it during a run.
        """
        for name, value in inputs.items():
            if name not in self._inputs:
                known = ", ".join(self._inputs) or "none"
                raise TypeError(f"the program has no input '{name}'; it has {known}")
            with self._lock:
                self._set(self._inputs[name], value)

    def run(self, limit: int | None = None) -> dict[str, Any]:
        """Runs to the end, or ends the run after `limit` more steps, and gives the outputs."""
        with self._lock:
            self.step(_MOST_STEPS if limit is None else limit)
            self._check(self._send("finish"))
            return self.outputs()

    def step(self, count: int = 1) -> bool:
        """Runs at most `count` super-steps, and tells whether there is more to do."""
        self._check(self._send("step", ctypes.c_int(max(-1, min(count, _MOST_STEPS)))))
        return not self.done

    def reset(self) -> None:
        """Forgets the run and keeps the inputs."""
        self._send("reset", result=None)

    @property
    def done(self) -> bool:
        return bool(self._send("is_done", result=ctypes.c_bool))

    @property
    def steps(self) -> int:
        return int(self._send("steps"))

    @property
    def active_strands(self) -> int:
        return int(self._send("active_strands"))

    @property
    def stable_strands(self) -> int:
        return int(self._send("stable_strands"))

    def outputs(self) -> dict[str, Any]:
        with self._lock:
            return {name: self[name] for name in self._outputs}

    def __getitem__(self, name: str) -> Any:
        """A copy of an output as it stands. Before the end it covers active strands too."""
        port = self._outputs[name]
        with self._lock:
            arrays = self._fetch(port)
            maker = self._image_maker(port)
            if not port.is_of_strands:
                return port.from_arrays(arrays, maker)
            if port.leaves[0].role == "lengths":
                ends = np.cumsum(arrays[0], dtype=np.int64)
                spans = [
                    slice(end - length, end) for length, end in zip(arrays[0], ends, strict=True)
                ]
                return [port.from_arrays([a[span] for a in arrays], maker) for span in spans]
            strands = len(arrays[0])
            grid = (self._grid() if strands else ()) or (strands,)
            return port.from_arrays([a.reshape(grid + a.shape[1:]) for a in arrays], maker)

    def write(self, name: str, path: str | os.PathLike[str]) -> None:
        """Writes an output to a file, in the format that its ending names."""
        self._check(self._send("write_output", name.encode(), os.fsencode(path)))

    def _open_handle(self) -> ctypes.c_void_p:
        if not self._destroy.alive:
            raise Error("the program is closed")
        return self._handle

    def _send(self, method: str, *arguments: Any, result: Any = ctypes.c_int) -> Any:
        with self._lock:
            return self._native.symbol(self._symbols[method], result)(
                self._open_handle(), *arguments
            )

    def _check(self, status: int) -> None:
        if status:
            raise self._native.fault()
        for line in self._send("warnings", result=ctypes.c_char_p).splitlines():
            warnings.warn(line.decode(errors="replace"), RunWarning, stacklevel=3)

    def _image_maker(self, port: _Port) -> ImageMaker:
        text = b""
        if port.has_image and self._knows_headers:
            text = self._send("output_header", port.name.encode(), result=ctypes.c_char_p)
        elif port.has_image:
            text = b"space: " + self._send("space", result=ctypes.c_char_p)
        headers = itertools.cycle(text.decode(errors="surrogateescape").split("\f"))

        def make(samples: Array, origin: Array, directions: Array, _: Slot) -> Image:
            return Image(samples, origin, directions, header=parse_header(next(headers)))

        return make

    def _grid(self) -> tuple[int, ...]:
        sizes = (
            self._send("grid_size", axis, result=ctypes.c_size_t) for axis in itertools.count()
        )
        return tuple(itertools.takewhile(bool, sizes))

    def _set(self, port: _Port, value: Any) -> None:
        if "image_list{_samples:" in port.type and isinstance(value, (list, tuple)):
            if not all(isinstance(path, (str, os.PathLike)) for path in value):
                raise TypeError(f"the input '{port.name}' takes paths, or a pattern")
            value = "\n".join(map(os.fspath, value))
        if isinstance(value, (str, os.PathLike)) and port.type != "string":
            self._check(self._send("read_input", port.name.encode(), os.fsencode(value)))
            self._lent.pop(port.name, None)
            return
        world = ProgramWorld() if self._knows_headers else World(None)
        arguments = port.to_arguments(port.to_arrays(value, world), Sizes())
        if port.has_image:
            arguments.append(world.text().encode(errors="surrogateescape"))
        status = port.access(self._open_handle(), *arguments)
        if not status:
            self._lent[port.name] = arguments
        self._check(status)

    def _fetch(self, port: _Port) -> list[Array]:
        places = [ctypes.c_uint64() for _ in port.leaves]  # for a scalar or a pointer
        extents = [ctypes.c_size_t() for _ in range(port.extent_count)]
        self._check(port.access(self._open_handle(), *map(ctypes.byref, [*places, *extents])))
        lengths = [extent.value for extent in extents]
        return [
            leaf.copy_from(
                place.value if leaf.axes else ctypes.addressof(place),
                leaf.shape_with(lengths, Sizes()),
            )
            for leaf, place in zip(port.leaves, places, strict=True)
        ]
