"""The cell magic `%%dslc [NAME] [OPTION...]`."""

import shlex
from typing import Any

from ._library import Library, has_program, source_functions
from ._source import Source


def load_ipython_extension(shell: Any) -> None:
    def dslc(line: str, cell: str) -> Any:
        """Compiles the cell, and makes its functions variables. A program takes its inputs from the
        variables of their names, runs, and leaves its outputs there.

        `%%dslc NAME` only makes NAME the library. Further words are options of the compiler.
        """
        words = shlex.split(line)
        name = words.pop(0) if words and words[0].isidentifier() else None
        library = Library(Source(text=cell, words=words))
        if name:
            shell.push({name: library})
            return None
        shell.push({each: library[each] for each in source_functions(library)})
        if not has_program(library):
            return None
        with Library.program(library) as program:
            program.set(**{n: shell.user_ns[n] for n in program.input_types if n in shell.user_ns})
            outputs = program.run()
        shell.push(outputs)
        return next(iter(outputs.values())) if len(outputs) == 1 else outputs or None

    shell.register_magic_function(dslc, "cell")
