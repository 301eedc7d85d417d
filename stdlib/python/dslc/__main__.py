"""The `dslc` command of an installed package."""

import os
import signal
import sys

from ._source import compiler_path


def main() -> None:
    # Python ignores these two, and the compiler would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(compiler_path(), ["dslc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
