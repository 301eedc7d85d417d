"""A loaded library's C functions. Each call of one releases the GIL."""

import ctypes
import json
from pathlib import Path
from typing import Any

from . import _watch
from ._errors import Error, RunError

MANIFEST_VERSION = 2

_versions: dict[Path, list[tuple[int, int]]] = {}


def _open(path: Path) -> ctypes.CDLL:
    """The loader knows a library by the text of its path, so each rebuild gets another spelling."""
    status = path.stat()
    seen = _versions.setdefault(path, [])
    if (version := (status.st_dev, status.st_ino)) not in seen:
        seen.append(version)
    return ctypes.CDLL(f"{path.parent}/{'./' * seen.index(version)}{path.name}")


class Native:
    def __init__(self, path: Path, prefix: str, threads: int) -> None:
        self._handle = _open(path)
        try:
            describe = self.symbol(f"{prefix}dsl_interface", ctypes.c_char_p)
        except AttributeError:
            raise Error(f"dslc did not build {path}, or gave it another prefix") from None
        self.manifest: dict[str, Any] = json.loads(describe())
        if self.manifest["version"] > MANIFEST_VERSION:
            raise Error(f"{path} needs a newer version of this package")
        self._last_error = self.symbol(self.manifest["error"], ctypes.c_char_p)
        self.set_threads = self.symbol(self.manifest["set_threads"], None)
        self.set_threads(threads)
        if "watch" in self.manifest:
            _watch.attach(self.symbol(self.manifest["watch"], None))

    def symbol(self, name: str, result: Any = ctypes.c_int) -> Any:
        """Its arguments must be ctypes objects, which is faster than declaring their types."""
        function = self._handle[name]
        function.restype = result
        return function

    def fault(self) -> BaseException:
        return _watch.take_exception() or RunError(self._last_error().decode(errors="replace"))
