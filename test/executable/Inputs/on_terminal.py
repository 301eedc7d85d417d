"""Runs a command on a new terminal, and prints what it showed, a line for each redrawing."""

import os
import pty
import sys

shown = bytearray()


def keep(terminal):
    shown.extend(data := os.read(terminal, 4096))
    return data


os.environ["TERM"] = "xterm"
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], sys.argv[1:])
try:
    while keep(terminal):
        pass
except OSError:  # the child has closed its side
    pass
text = shown.decode().replace("\r\n", "\n").replace("\r", "\n").replace("\x1b[K", "<erase>")
print(text + "<end>")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
