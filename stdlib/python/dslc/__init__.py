"""Compile programs on tensors, images and fields, and call them with NumPy arrays.

>>> import dslc
>>> library = dslc.compile("export function real size(vec2 v) = |v|;")
>>> library.size([3, 4])
5.0
"""

from . import jax, modules, torch
from ._compiler import compile, load
from ._complex import as_complex
from ._errors import CompileError, CompileWarning, Error, RunError, RunWarning
from ._function import Function
from ._generic import GenericFunction
from ._image import Image
from ._library import Library
from ._magic import load_ipython_extension
from ._program import Program
from ._source import compiler_path

__all__ = [
    "CompileError",
    "CompileWarning",
    "Error",
    "Function",
    "GenericFunction",
    "Image",
    "Library",
    "Program",
    "RunError",
    "RunWarning",
    "as_complex",
    "compile",
    "compiler_path",
    "jax",
    "load",
    "load_ipython_extension",
    "modules",
    "torch",
]
