"""The package's exceptions and warnings. A wrong argument raises TypeError or ValueError."""


class Error(Exception):
    """The base of the package's own exceptions."""


class CompileError(Error):
    """The compiler refused the program. The text is all that it printed."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of the package's own calls."""
        return str(self).splitlines()


class RunError(Error):
    """Compiled code met a fault, such as a failed assertion or an index out of range."""


class CompileWarning(UserWarning):
    """What the compiler printed about a program that it accepted."""


class RunWarning(UserWarning):
    """A warning about a program's inputs or outputs."""
