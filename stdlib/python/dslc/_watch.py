"""Hears from compiled code while it runs: what it prints, and how far it has got.

Python handles a signal in the next code that its main thread runs, which is then ours. That resumes
a generator inside its `try`, so Ctrl-C cannot come before we are ready to catch it.
"""

import ctypes
import sys
import threading
from collections.abc import Generator
from typing import Any

_QUIET_SECONDS = 1
_BAR_WIDTH = 30


class _Event(ctypes.Structure):
    """As in stdlib/runtime/library/library.h."""

    _fields_ = (
        ("printed", ctypes.c_void_p),
        ("length", ctypes.c_int64),
        ("seconds", ctypes.c_double),
        ("fraction", ctypes.c_double),
        ("has_ended", ctypes.c_int64),
    )


class _Progress:
    def __init__(self) -> None:
        self._shown = ""
        self.is_mid_line = False

    def show(self, text: str) -> None:
        if text != self._shown:
            sys.stderr.write(f"\r{text:<{len(self._shown)}}" + "\r" * (not text))
            sys.stderr.flush()
            self._shown = text

    def update(self, event: _Event) -> None:
        is_seen = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        if event.seconds < _QUIET_SECONDS or not is_seen or self.is_mid_line:
            self.show("")
            return
        cells = "#" * int(event.fraction * _BAR_WIDTH)
        bar = f"[{cells:.<{_BAR_WIDTH}}] {event.fraction:3.0%}  " if event.fraction >= 0 else ""
        self.show("{}{}:{:02} elapsed".format(bar, *divmod(int(event.seconds), 60)))


_progress = _Progress()
_exceptions: list[BaseException] = []


def _print(pointer: Any) -> int:
    event = pointer.contents
    if event.length and sys.stdout:
        text = ctypes.string_at(event.printed, event.length).decode(errors="replace")
        _progress.show("")
        _progress.is_mid_line = not text.endswith("\n")
        sys.stdout.write(text)
        sys.stdout.flush()
    return 1


def _listen() -> Generator[int, Any, None]:
    goes_on = 1
    while True:
        try:
            # Python 3.11 would miss a signal at the head of a loop that came first in the `try`.
            pointer = yield goes_on
            while True:
                _print(pointer)
                _progress.update(pointer.contents)
                pointer = yield 1
        except GeneratorExit:
            return
        except BaseException as exception:
            # Whoever clears the frames of its traceback would end this generator.
            _exceptions[:] = [exception.with_traceback(None)]
            goes_on = 0


_listener = _listen()
next(_listener)
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(_Event))
_watcher, _printer = _Callback(_listener.send), _Callback(_print)


def attach(watch: Any) -> None:
    watch(_watcher, ctypes.c_size_t(threading.main_thread().ident or 0), _printer)


def take_exception() -> BaseException | None:
    """What made the call stop, if that came from Python."""
    is_ours = _exceptions and threading.current_thread() is threading.main_thread()
    return _exceptions.pop() if is_ours else None
