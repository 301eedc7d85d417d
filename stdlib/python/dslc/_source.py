"""Where a library's code comes from. Either kind pickles, and so opens in another process."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import CompileError, CompileWarning, Error
from ._native import Native

STANDARD_INPUT = "-"


def compiler_path() -> Path:
    """The compiler in use: $DSLC, else the package's own, else the one on the PATH."""
    bundled = Path(__file__).parent / "toolchain" / "bin" / "dslc"
    wanted = os.environ.get("DSLC") or (str(bundled) if bundled.exists() else "dslc")
    found = shutil.which(wanted)
    if found is None:
        raise Error(f"cannot find the compiler '{wanted}'; install it, or give its path in DSLC")
    return Path(found).resolve()


@dataclass
class Built:
    """A file that `dslc --emit=shared` built."""

    path: Path
    prefix: str = ""
    threads: int = 0

    def open(self) -> Native:
        return Native(self.path, self.prefix, self.threads)


@dataclass
class Source:
    """A file, a text or a standard module, for the requests of compiler/python.h."""

    file: str = STANDARD_INPUT
    text: str | None = None  # the file's, as it was when it was compiled
    module: str = ""
    words: list[str] = field(default_factory=list)
    threads: int = 0
    folder: str = field(default_factory=os.getcwd)

    def open(self, **request: Any) -> Native:
        """Compiles it, unless the cache has it."""
        prefixes = re.findall(r"(?:^|\0)--prefix[=\0](\w*)", "\0".join(self.words))
        with tempfile.TemporaryDirectory() as scratch:
            path = os.fsdecode(self._ask(request, "-o", f"{scratch}/library.so"))
            return Native(Path(self._folder(), path), "".join(prefixes[-1:]), self.threads)

    def describe(self) -> dict[str, Any]:
        """Its `functions` and `structs`, and the standard `modules`."""
        if self.text is None and not self.module:
            return {"functions": [], "structs": []}
        return dict(json.loads(self._ask({"describe": True})))

    def _folder(self) -> str:
        return self.folder if os.path.isdir(self.folder) else os.getcwd()

    def _ask(self, request: dict[str, Any], *words: str) -> bytes:
        done = subprocess.run(
            [str(compiler_path()), "for-python", self.file, *self.words, *words],
            input=json.dumps({"source": self.text, "module": self.module, **request}).encode(),
            cwd=self._folder(),
            capture_output=True,
            check=False,
        )
        messages = done.stderr.decode(errors="replace").rstrip()
        if done.returncode != 0:
            raise CompileError(messages or f"the compiler ended with status {done.returncode}")
        if messages:
            warnings.warn(messages, CompileWarning, stacklevel=4)
        return done.stdout.rpartition(b"\0")[2]
