"""Interrupts a command while it writes over a file, and checks that the folder is as it was."""

import os
import signal
import subprocess
import sys
from pathlib import Path

target, command = Path(sys.argv[1]), sys.argv[2:]
contents, names = target.read_bytes(), set(os.listdir())
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored


def is_writing(process):
    try:
        files = [path for path in Path(f"/proc/{process.pid}/fd").iterdir() if int(path.name) > 2]
        return any(
            path.readlink().parent == Path.cwd() and path.stat().st_size > 1000 for path in files
        )
    except OSError:
        return False


with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
    while not is_writing(process):
        assert process.poll() is None, "it ended before it was seen writing"
    process.send_signal(signal.SIGINT)
assert process.returncode == -signal.SIGINT, process.returncode
assert target.read_bytes() == contents
assert set(os.listdir()) == names, set(os.listdir()) - names
