"""Keeps compiled libraries between calls and between processes.

An entry is a record that names a library and the hash of each file that went into it. Both are
renamed into place whole, so processes that race never see each other's halves. A library is named
after its contents, because the loader would hand back an older one that it has under the same path.
"""

import contextlib
import hashlib
import json
import os
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

UNUSED_SECONDS_TO_EXPIRE = 14 * 24 * 3600


@dataclass
class Entry:
    library: Path
    warnings: str


def hash_of_file(path: Path) -> str:
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    except OSError:
        return "absent"
    return digest.hexdigest()


def cache_folder() -> Path | None:
    """None if there is no folder to which we can write."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("DSLC_CACHE_DIR") or Path(base, "dslc"), "python").absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


class Cache:
    def __init__(self, folder: Path, key: Iterable[str]) -> None:
        name = hashlib.sha256(json.dumps(list(key)).encode()).hexdigest()
        self._folder = folder
        self._record = folder / f"{name}.json"
        self._opened = time.time()

    def find(self) -> Entry | None:
        try:
            record = json.loads(self._record.read_text())
            if any(hash_of_file(Path(path)) != known for path, known in record["files"].items()):
                return None
            library = self._folder / record["library"]
            if hash_of_file(library) != library.stem:
                return None
            os.utime(library)
            os.utime(self._record)
            return Entry(library, record["warnings"])
        except (OSError, ValueError, KeyError):
            return None

    def store(self, built: Entry, sources: list[Path] | None) -> Entry:
        """Moves the library in. It will be found again only if its sources are known."""
        self._remove_expired()
        library = self._folder / f"{hash_of_file(built.library)}.so"
        built.library.replace(library)
        if sources is not None:
            files = {str(path): hash_of_file(path) for path in sources}
            record = {"library": library.name, "warnings": built.warnings, "files": files}
            with contextlib.suppress(OSError):  # that costs the next call a compilation
                if not any(self._may_have_changed(path) for path in sources):
                    self._write_record(json.dumps(record))
        return Entry(library, built.warnings)

    def _may_have_changed(self, path: Path) -> bool:
        return path.exists() and path.stat().st_ctime >= self._opened

    def _write_record(self, text: str) -> None:
        with tempfile.NamedTemporaryFile(
            "w", suffix=".json", dir=self._folder, delete=False
        ) as file:
            file.write(text)
        os.replace(file.name, self._record)

    def _remove_expired(self) -> None:
        for path in [*self._folder.glob("*.json"), *self._folder.glob("*.so")]:
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > UNUSED_SECONDS_TO_EXPIRE:
                    path.unlink()
