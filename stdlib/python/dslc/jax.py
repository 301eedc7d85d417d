"""Compiled functions within JAX."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ._derivatives import Differentiable
from ._function import Function
from ._generic import GenericFunction


def function(f: Function | GenericFunction) -> Callable[..., Any]:
    """`f` on JAX's arrays, under `grad`, `jit` and `vmap` too. It runs in the host's memory."""
    return functools.partial(_apply, Differentiable(f))


def _apply(f: Differentiable, /, *values: Any, **named: Any) -> Any:
    jax: Any = importlib.import_module("jax")
    given = f.generic.bind(values, named)
    names = [name for name, value in given.items() if isinstance(value, jax.Array)]
    others = given | dict.fromkeys(names)

    def arguments(arrays: Any) -> dict[str, Any]:
        return others | dict(zip(names, map(np.asarray, arrays), strict=True))

    def on_host(work: Callable[..., Any], kinds: list[Any], *arrays: Any) -> Any:
        """Without 64-bit types, JAX holds results in 32."""
        types = [jax.dtypes.canonicalize_dtype(kind.dtype) for kind in kinds]
        if not any(isinstance(array, jax.core.Tracer) for array in jax.tree.leaves(arrays)):
            return tuple(jax.numpy.asarray(x, t) for x, t in zip(work(*arrays), types, strict=True))
        return jax.pure_callback(
            lambda *arrays: tuple(x.astype(t) for x, t in zip(work(*arrays), types, strict=True)),
            tuple(jax.ShapeDtypeStruct(k.shape, t) for k, t in zip(kinds, types, strict=True)),
            *arrays,
            vmap_method="sequential",
        )

    def forward(*arrays: Any) -> Any:
        if not any(isinstance(array, jax.core.Tracer) for array in arrays):
            return tuple(map(jax.numpy.asarray, f.forward(arguments(arrays))))
        kinds = _results_for(f, arguments(np.ones(a.shape, a.dtype) for a in arrays))
        return on_host(lambda *arrays: f.forward(arguments(arrays)), kinds, *arrays)

    def forward_and_keep(*primals: Any) -> Any:
        arrays = [primal.value for primal in primals]
        # The keys of a dictionary stay static.
        wrt = {name: () for name, primal in zip(names, primals, strict=True) if primal.perturbed}
        return forward(*arrays), (arrays, wrt)

    def backward(kept: Any, cotangents: Any) -> Any:
        arrays, wrt = kept[0], [name for name in names if name in kept[1]]
        zero = jax.custom_derivatives.SymbolicZero

        def work(arrays: Any, dys: Any) -> Any:
            return f.backward(
                arguments(arrays), wrt, [y if y is None else np.asarray(y) for y in dys]
            )

        kinds = [arrays[names.index(name)] for name in wrt]
        dys = [None if isinstance(dy, zero) else dy for dy in cotangents]
        found = dict(zip(wrt, on_host(work, kinds, arrays, dys), strict=True))
        return tuple(found.get(name) for name in names)

    operation = jax.custom_vjp(forward)
    operation.defvjp(forward_and_keep, backward, symbolic_zeros=True)
    results = operation(*(given[name] for name in names))
    return results if len(results) > 1 else results[0]


def _results_for(f: Differentiable, arguments: dict[str, Any]) -> list[Any]:
    """Arrays like the results. Only a run can tell the size of an image, or one that values set."""
    leaves = f.leaves(arguments, is_static=True)
    if any(-1 in leaf.declared for leaf in leaves):
        return f.forward(arguments)
    return [np.broadcast_to(np.zeros((), leaf.dtype), leaf.declared) for leaf in leaves]
