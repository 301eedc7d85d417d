"""The two ways to get a library."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ._leaves import refuse_masked
from ._library import Library
from ._source import Built, Source


def compile(
    source: str | os.PathLike[str],
    *,
    define: Mapping[str, object] | None = None,
    double: bool = False,
    long_int: bool = False,
    options: Sequence[str | os.PathLike[str]] = (),
    threads: int = 0,
) -> Library:
    """Compiles a file or source text, unless the cache has it, and loads the result.

    A string is source text if it holds a `;`, a `{` or a line end, and names no file. `define`
    fixes inputs and constants, as -D does. `options` are further words for the compiler. `threads`
    is as for `Library.set_threads`.
    """
    if isinstance(options, str):
        raise TypeError("'options' must be a sequence of words, not one string")
    words = ["--double"] * double + ["--long-int"] * long_int + [os.fspath(o) for o in options]
    words += [f"-D{name}={_spell(name, value)}" for name, value in (define or {}).items()]
    if isinstance(source, str) and re.search(r"[;{\n]", source) and not os.path.isfile(source):
        origin = Source(text=source, words=words, threads=threads)
    else:
        path = os.fspath(source)
        origin = Source(f"./{path}" if path.startswith("-") else path, words=words, threads=threads)
        if not path.lower().endswith(".onnx"):
            with contextlib.suppress(OSError, UnicodeError):  # the compiler names the cause
                origin.text = Path(path).read_bytes().decode()
    return Library(origin, origin.open())


def load(path: str | os.PathLike[str], *, threads: int = 0, prefix: str = "") -> Library:
    """Loads a library that `dslc --emit=shared` built, with the --prefix that it was given."""
    return Library(Built(Path(path).absolute(), prefix, threads))


def _spell(name: str, value: object) -> str:
    if isinstance(value, (str, os.PathLike)):
        return str(os.fspath(value))
    refuse_masked(value, f"the definition of '{name}'")
    return ",".join(str(number).lower() for number in np.asarray(value, object).flat)
