"""Compile programs on tensors, images and fields, and call them with NumPy arrays.

>>> import dslc
>>> library = dslc.compile("export function real size(vec2 v) = |v|;")
>>> library.size([3, 4])
5.0
"""

from ._compiler import compile, compiler_path
from ._complex import as_complex
from ._errors import CompileError, CompileWarning, Error, RunError, RunWarning
from ._function import Function
from ._image import Image
from ._library import Library, load
from ._program import Program

__all__ = [
    "CompileError",
    "CompileWarning",
    "Error",
    "Function",
    "Image",
    "Library",
    "Program",
    "RunError",
    "RunWarning",
    "as_complex",
    "compile",
    "compiler_path",
    "load",
]
