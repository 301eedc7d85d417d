"""A function and its reverse derivative on NumPy arrays, for PyTorch and JAX."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import Error
from ._function import Function, leaves_of_results
from ._generic import GenericFunction
from ._leaves import Array, Leaf
from ._library import source_functions


class Differentiable:
    """Results are numbers and tensors; an image stands for its samples."""

    def __init__(self, function: Function | GenericFunction) -> None:
        if isinstance(function, Function):
            if function.__name__ not in source_functions(function.library):
                raise Error(f"{function.__name__}() has no source at hand to differentiate")
            function = source_functions(function.library)[function.__name__]
        self.generic = function

    def leaves(self, arguments: Mapping[str, Any], *, is_static: bool = False) -> list[Leaf]:
        return leaves_of_results(self.generic.instance(arguments, is_static=is_static)[0])

    def forward(self, arguments: Mapping[str, Any]) -> list[Array]:
        function, names = self.generic.instance(arguments)
        return _arrays_of(function, [arguments[name] for name in names])

    def backward(
        self, arguments: Mapping[str, Any], wrt: Sequence[str], cotangents: Sequence[Array | None]
    ) -> list[Array]:
        """The gradient for each of `wrt`. A result whose cotangent is None does not count."""
        leaves = self.leaves(arguments)
        used = {
            n: dy
            for n, dy in enumerate(cotangents)
            if dy is not None and leaves[n].dtype.kind == "f"
        }
        if not used:
            return [np.zeros_like(arguments[name]) for name in wrt]

        def wrapper(call: str, names: Mapping[str, str]) -> tuple[list[str], str]:
            parameters, terms = [], []
            for n in used:
                leaf, axes = leaves[n], ",".join("?" * len(leaves[n].axes))
                parameters.append(f"tensor<{leaf.scalar}>[{axes}] dy{n}")
                product = f"samples(y{n}) * dy{n}" if leaf.role == "samples" else f"y{n} * dy{n}"
                terms.append(f"sum({product})" if axes else product)
            results = ", ".join(f"y{n}" for n in range(len(leaves)))
            varied = [names[name] for name in wrt]
            return parameters, (
                f"{{ auto total = function({', '.join(f'auto {name}' for name in varied)}) {{ "
                f"auto {f'({results})' if len(leaves) > 1 else results} = {call}; "
                f"return {' + '.join(terms)}; }}; "
                f"return grad(total, wrt={{{', '.join(map(str, range(len(wrt))))}}})"
                f"({', '.join(varied)}); }}"
            )

        function, names = self.generic.instance(arguments, wrapper, (tuple(wrt), tuple(used)))
        gradients = _arrays_of(function, [*(arguments[name] for name in names), *used.values()])
        return [
            gradient.astype(arguments[name].dtype, copy=False)
            for name, gradient in zip(wrt, gradients, strict=True)
        ]


def _arrays_of(function: Function, values: list[Any]) -> list[Array]:
    leaves, results = leaves_of_results(function), function(*values)
    parts = results if len(leaves) > 1 else [results]
    return [np.asarray(part, leaf.dtype) for part, leaf in zip(parts, leaves, strict=True)]
