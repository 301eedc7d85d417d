"""Gradients of small models and of registration."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_derivatives import SymbolicZero
from scipy.ndimage import gaussian_filter
from tasks import (
    RANDOM,
    Array,
    Task,
    aligned,
    jitted,
    normal,
)


def gradient_task(loss: Callable[..., jax.Array], inputs: list[Array], wrt: Sequence[int]) -> Task:
    plain = Task("loss", inputs, {"jax": jitted(loss, inputs)})
    return Task(
        "loss_and_grad", inputs, {"jax": jitted(jax.value_and_grad(loss, wrt), inputs)}, plain=plain
    )


def mlp() -> Task:
    def loss(
        w1: jax.Array, b1: jax.Array, w2: jax.Array, b2: jax.Array, x: jax.Array, label: jax.Array
    ) -> jax.Array:
        scores = jax.nn.relu(x @ w1 + b1) @ w2 + b2
        return -(jax.nn.log_softmax(scores) * jax.nn.one_hot(label, 10)).sum() / 64

    weights = [
        normal(784, 128, scale=0.05),
        normal(128, scale=0.1),
        normal(128, 10, scale=0.1),
        normal(10, scale=0.1),
    ]
    return gradient_task(
        loss,
        [*weights, normal(64, 784), RANDOM.integers(10, size=64, dtype=np.int32)],
        (0, 1, 2, 3),
    )


def gmm() -> Task:
    def loss(
        logits: jax.Array, centres: jax.Array, factors: jax.Array, points: jax.Array
    ) -> jax.Array:
        q = jnp.tril(factors, -1) + jnp.eye(8) * jnp.exp(factors)
        peak = (
            jax.nn.log_softmax(logits)
            + jnp.trace(factors, axis1=1, axis2=2)
            - 4 * np.log(2 * np.pi)
        )
        # Centring and whitening for all components make one matrix product, with the points last.
        affine = jnp.concatenate([q, -q @ centres[..., None]], 2).reshape(128, 9)
        z = (affine @ jnp.pad(points.T, ((0, 1), (0, 0)), constant_values=1)).reshape(16, 8, -1)
        return -jax.nn.logsumexp(peak[:, None] - 0.5 * (z * z).sum(1), 0).mean()

    return gradient_task(
        loss, [normal(16), normal(16, 8), normal(16, 8, 8, scale=0.1), normal(10_000, 8)], (0, 1, 2)
    )


def spline(f: jax.Array) -> list[jax.Array]:
    g = 1 - f
    return [g * g * g / 6, 2 / 3 + f * f * (f / 2 - 1), 2 / 3 + g * g * (g / 2 - 1), f * f * f / 6]


def spline_slope(f: jax.Array) -> list[jax.Array]:
    g = 1 - f
    return [-g * g / 2, f * (1.5 * f - 2), g * (2 - 1.5 * g), f * f / 2]


def weigh(blocks: jax.Array, wx: list[jax.Array], wy: list[jax.Array], wz: list[jax.Array]) -> Any:
    # Summing over z first takes sixteen adjacent samples at a time. The barrier gains a little
    # speed.
    planes = lax.optimization_barrier(
        sum(blocks.reshape(-1, 4, 16)[:, k] * wz[k][:, None] for k in range(4))
    )
    return sum(wy[j] * sum(wx[i] * planes[:, 4 * j + i] for i in range(4)) for j in range(4))


@jax.custom_jvp
def interpolate(blocks: jax.Array, fractions: list[jax.Array]) -> Any:
    return weigh(blocks, *map(spline, fractions))


@partial(interpolate.defjvp, symbolic_zeros=True)
def interpolate_jvp(primals: tuple[Any, Any], tangents: tuple[Any, Any]) -> tuple[Any, Any]:
    """The rule that JAX derives by itself is right too, but makes the gradient for the pose much
    slower."""
    (blocks, fractions), (d_blocks, d_fractions) = primals, tangents
    weights = [spline(f) for f in fractions]
    change: Any = 0.0
    if not isinstance(d_blocks, SymbolicZero):
        wx, wy, wz = (jnp.stack(w, -1) for w in weights)
        change += (((d_blocks * wz[:, :, None, None]).sum(1) * wy[:, :, None]).sum(1) * wx).sum(1)
    for axis, d_fraction in enumerate(d_fractions):
        if not isinstance(d_fraction, SymbolicZero):
            slopes = [spline_slope(fractions[a]) if a == axis else weights[a] for a in range(3)]
            change += d_fraction * weigh(blocks, *slopes)
    return weigh(blocks, *weights), change


def misfit(pose: jax.Array, moving: jax.Array, target: jax.Array, batch: int | None = None) -> Any:
    """Gathers one 4 x 4 x 4 block for each probe, a slice at a time so that the blocks stay in
    the cache, or else a `batch` of slices."""
    padded = jnp.pad(moving, 3, mode="edge")
    axis = jnp.arange(64.0) - 31.5
    x, y, z = axis, axis[:, None], axis[:, None, None]
    # Inside the loop XLA would compute these twice, with different rounding, and floor() could then
    # disagree.
    positions = [
        (row[0] * x + row[1] * y + row[2] * z + row[3] + 31.5).reshape(64, -1) for row in pose
    ]
    whole_blocks = lax.GatherDimensionNumbers((1, 2, 3), (), (0, 1, 2))

    def of_slice(index: list[jax.Array], wanted: jax.Array) -> jax.Array:
        corners = jnp.stack(
            [jnp.clip(jnp.floor(p), -2, 64).astype(jnp.int32) + 2 for p in index[::-1]], -1
        )
        blocks = lax.gather(padded, corners, whole_blocks, (4, 4, 4), mode="promise_in_bounds")
        return jnp.mean(
            (interpolate(blocks, [p - jnp.floor(p) for p in index]) - wanted.ravel()) ** 2
        )

    return lax.map(lambda pair: of_slice(*pair), (positions, target), batch_size=batch).mean()


def register(wrt: int) -> Task:
    # A turn of about six degrees with some shear and shift, between a smooth volume and a noisy
    # copy of it.
    pose = np.array(
        [[1.02, -0.08, 0.05, 1.3], [0.08, 0.99, -0.06, -0.7], [-0.05, 0.06, 1.03, 0.4]], np.float32
    )
    moving = aligned(gaussian_filter(normal(64, 64, 64, scale=30), 3))
    return gradient_task(
        misfit, [pose, moving, aligned(moving + normal(64, 64, 64, scale=0.1))], (wrt,)
    )


def register_pose() -> Task:
    return register(0)


def register_samples() -> Task:
    return register(1)
