"""A loaded library's C functions. Each call of one releases the GIL."""

import ctypes
from typing import Any

from ._errors import RunError


class Native:
    def __init__(self, handle: ctypes.CDLL, manifest: dict[str, Any]) -> None:
        self.manifest = manifest
        self._handle = handle
        self._last_error = self.symbol(manifest["error"], ctypes.c_char_p)
        # That of the whole process, since an allocator may have been put before the C library's.
        self.free = ctypes.CDLL(None).free
        self.free.restype = None

    def symbol(self, name: str, result: Any = ctypes.c_int) -> Any:
        """Its arguments must be ctypes objects, which is faster than declaring their types."""
        function = self._handle[name]
        function.restype = result
        return function

    def fault(self) -> RunError:
        return RunError(self._last_error().decode(errors="replace"))
