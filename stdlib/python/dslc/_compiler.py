"""Finds and runs the compiler."""

import contextlib
import functools
import os
import platform
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ._cache import Cache, Entry, cache_folder
from ._errors import CompileError, CompileWarning, Error
from ._leaves import refuse_masked
from ._library import Library, load

STANDARD_INPUT = "-"


def compiler_path() -> Path:
    """The compiler in use: $DSLC, else the package's own, else the one on the PATH."""
    bundled = Path(__file__).parent / "toolchain" / "bin" / "dslc"
    wanted = os.environ.get("DSLC") or (str(bundled) if bundled.exists() else "dslc")
    found = shutil.which(wanted)
    if found is None:
        raise Error(f"cannot find the compiler '{wanted}'; install it, or give its path in DSLC")
    return Path(found).resolve()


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
        build = _Build(STANDARD_INPUT, source, words)
    else:
        path = os.fspath(source)
        build = _Build(f"./{path}" if path.startswith("-") else path, "", words)

    folder = cache_folder()
    cache = Cache(folder, build.key()) if folder else None
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        entry = cache.find() if cache else None
        if entry is None:
            entry = build.run(Path(scratch))
            if cache:
                entry = cache.store(entry, build.sources(Path(scratch)))
        if entry.warnings:
            warnings.warn(entry.warnings, CompileWarning, stacklevel=2)
        return load(entry.library, threads=threads, prefix=build.prefix())


def _spell(name: str, value: object) -> str:
    if isinstance(value, (str, os.PathLike)):
        return str(os.fspath(value))
    refuse_masked(value, f"the definition of '{name}'")
    return ",".join(str(number).lower() for number in np.asarray(value, object).flat)


def _is_thin_archive(path: Path) -> bool:
    """Such an archive only names its members."""
    with path.open("rb") as file:
        return file.read(7) == b"!<thin>"


@functools.cache
def _describe_cpu() -> str:
    lines = [platform.machine()]
    with contextlib.suppress(OSError), open("/proc/cpuinfo") as file:
        for line in iter(file.readline, "\n"):
            if not line:
                break
            if line.startswith(("model name", "flags", "Features", "CPU part")):
                lines.append(line)
    return "".join(lines)


class _Build:
    def __init__(self, file: str, text: str, words: list[str]) -> None:
        self._compiler = compiler_path()
        self._file = file
        self._text = text
        self._words = words

    def key(self) -> list[str]:
        own = [self._compiler, self._compiler.parent.parent / "lib/dslc/libdsl_runtime.a"]
        tools = [f"{path} {path.stat().st_ctime_ns}" for path in own if path.exists()]
        machine = [_describe_cpu(), os.environ.get("DSLC_CC", ""), os.getcwd()]
        return [*tools, *machine, self._file, self._text, *self._words]

    def prefix(self) -> str:
        prefixes = re.findall(r"(?:^|\0)--prefix[=\0](\w*)", "\0".join(self._words))
        return str(prefixes[-1]) if prefixes else ""

    def run(self, scratch: Path) -> Entry:
        library = scratch / "libprogram.so"
        command = [str(self._compiler), self._file, *self._words, "--emit=shared"]
        command += ["-o", str(library), f"--depfile={scratch / 'sources'}"]
        done = subprocess.run(command, input=self._text.encode(), capture_output=True, check=False)
        messages = done.stderr.decode(errors="replace").rstrip()
        if done.returncode != 0:
            raise CompileError(messages or f"the compiler ended with status {done.returncode}")
        return Entry(library, messages)

    def sources(self, scratch: Path) -> list[Path] | None:
        """The files on which the build depends, or None if they are not all known."""
        # We do not know which headers a C file reads, nor which file the linker finds for a name.
        words = [word for word in self._words if word != "-lm"]
        if any(word.endswith(".c") or word.startswith(("-L", "-l")) for word in words):
            return None
        rule = os.fsdecode((scratch / "sources").read_bytes()).rstrip("\n")
        names = [re.sub(r"\\([ #:])|\$(\$)", r"\1\2", name) for name in rule.split(" \\\n  ")[1:]]
        if any(_is_thin_archive(Path(name)) for name in names):
            return None
        # A load that was found in the working directory gives way to a new file beside the source.
        beside = Path(self._file).parent
        return sorted({folder / name for name in names for folder in (Path(), beside)})
