"""What a workload is, and what its inputs and peers are made with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np

# Each workload has a process of its own, so its inputs never vary. With this seed no unit of
# `mlp` is within 0.001 of the corner of its ReLU, where rounding would decide the gradient.
RANDOM = np.random.default_rng(22)

Array = np.ndarray[Any, np.dtype[Any]]
Contestant = Callable[[], Sequence[Any]]  # does the whole task, and returns its results
f32 = np.float32
njit = numba.njit(fastmath=True, error_model="numpy")


@dataclass
class Task:
    function: str  # the C function
    inputs: list[Array]
    peers: dict[str, Contestant]  # the first one gives the expected results
    plain: "Task | None" = None  # for a gradient, the function alone
    outliers: float = 0  # the share of results that may differ, where rounding decides a branch


def aligned(array: Array) -> Array:
    """Returns a copy that starts on a cache line, as the arrays of JAX do."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    copy = memory[-memory.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def normal(*shape: int, scale: float = 1) -> Array:
    return aligned((scale * RANDOM.standard_normal(shape)).astype(f32))


def integers(limit: int, *shape: int, dtype: type = np.int32) -> Array:
    return aligned(RANDOM.integers(limit, size=shape).astype(dtype))


def jitted(function: Callable[..., Any], inputs: Sequence[Array]) -> Contestant:
    resident = [jnp.asarray(array) for array in inputs]
    compiled = jax.jit(lambda *arrays: jax.tree.leaves(function(*arrays)))
    return lambda: [result.block_until_ready() for result in compiled(*resident)]


def task(name: str, inputs: list[Array], outliers: float = 0, **peers: Callable[..., Any]) -> Task:
    def direct(function: Callable[..., Any]) -> Contestant:
        return lambda: results if isinstance(results := function(*inputs), tuple) else [results]

    wrapped = {who: jitted(f, inputs) if who == "jax" else direct(f) for who, f in peers.items()}
    return Task(name, inputs, wrapped, outliers=outliers)


def empty(*shape: int) -> Array:
    return aligned(np.zeros(shape, np.float32))


def gradient_task(
    loss: Callable[..., jax.Array], parameters: list[Array], data: list[Array]
) -> Task:
    inputs = parameters + data
    both = jax.value_and_grad(loss, range(len(parameters)))
    return Task(
        "loss_and_grad", inputs, {"jax": jitted(both, inputs)}, plain=task("loss", inputs, jax=loss)
    )


def clusters(count: int, k: int) -> tuple[Array, Array]:
    """Points and centres, so far apart that rounding does not decide which centre is nearest."""
    centres = normal(k, 16)
    return aligned(centres[integers(k, count)] + normal(count, 16, scale=0.2)), centres + normal(
        k, 16, scale=0.1
    )
