"""Compiled functions within PyTorch."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from ._derivatives import Differentiable
from ._function import Function
from ._generic import GenericFunction


def function(f: Function | GenericFunction) -> Callable[..., Any]:
    """`f` on tensors, with a gradient for each that requires one. It runs in the host's memory."""
    return functools.partial(_apply, Differentiable(f))


def _apply(f: Differentiable, /, *values: Any, **named: Any) -> Any:
    arguments = f.generic.bind(values, named)
    results = _operation().apply(f, list(arguments), *arguments.values())
    return results if len(results) > 1 else results[0]


@functools.cache
def _operation() -> Any:
    torch: Any = importlib.import_module("torch")

    def for_numpy(value: Any) -> Any:
        return value.detach().cpu().numpy() if torch.is_tensor(value) else value

    def forward(context: Any, f: Differentiable, names: list[str], *values: Any) -> Any:
        given = dict(zip(names, values, strict=True))
        tensors = {name: value for name, value in given.items() if torch.is_tensor(value)}
        context.call = f, given | dict.fromkeys(tensors), list(tensors)
        context.save_for_backward(*tensors.values())
        context.set_materialize_grads(False)
        device = next((value.device for value in tensors.values()), "cpu")
        arrays = f.forward({name: for_numpy(value) for name, value in given.items()})
        return tuple(torch.from_numpy(array).to(device) for array in arrays)

    def backward(context: Any, *cotangents: Any) -> Any:
        f, others, names = context.call
        given = others | dict(zip(names, context.saved_tensors, strict=True))
        wrt = [
            name for name, needs in zip(given, context.needs_input_grad[2:], strict=True) if needs
        ]
        arguments = {name: for_numpy(value) for name, value in given.items()}
        found = dict(
            zip(wrt, f.backward(arguments, wrt, [*map(for_numpy, cotangents)]), strict=True)
        )
        gradients = (
            torch.from_numpy(found[name]).to(given[name].device) if name in found else None
            for name in given
        )
        return None, None, *gradients

    once = torch.autograd.function.once_differentiable
    methods = {"forward": staticmethod(forward), "backward": staticmethod(once(backward))}
    return type("Compiled", (torch.autograd.Function,), methods)
