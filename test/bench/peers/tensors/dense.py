"""Large tensors. The NumPy peers work in place, in arrays made ahead of the timing."""

import jax
import jax.numpy as jnp
import numba
import numpy as np
from jax import lax
from tasks import RANDOM, Array, Contestant, Task, aligned, empty, jitted, normal

SYSTEMS = 100_000
LANES = 80  # how many systems Numba solves side by side; a divisor of SYSTEMS


def matmul() -> Task:
    a, b, out = normal(512, 512), normal(512, 512), empty(512, 512)
    return Task(
        "multiply",
        [a, b],
        {"jax": jitted(jnp.matmul, [a, b]), "numpy": lambda: [np.matmul(a, b, out=out)]},
    )


def conv() -> Task:
    x, w, bias = inputs = [normal(56, 56, 64), normal(3, 3, 64, 64, scale=1 / 24), normal(64)]
    padded, patches, out = empty(58, 58, 64), empty(56, 56, 3, 3, 64), empty(56, 56, 64)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3, 64))[:, :, 0]

    def with_jax(x: jax.Array, w: jax.Array, bias: jax.Array) -> jax.Array:
        layout = ("NHWC", "HWIO", "NHWC")
        return jax.nn.relu(
            lax.conv_general_dilated(x[None], w, (1, 1), "SAME", dimension_numbers=layout)[0] + bias
        )

    def with_numpy() -> list[Array]:
        padded[1:-1, 1:-1] = x
        patches[...] = windows
        np.matmul(patches.reshape(-1, 576), w.reshape(576, 64), out=out.reshape(-1, 64))
        return [np.maximum(np.add(out, bias, out=out), 0, out=out)]

    return Task("conv", inputs, {"jax": jitted(with_jax, inputs), "numpy": with_numpy})


def attention() -> Task:
    q, k, v = inputs = [normal(256, 64) for _ in range(3)]
    scores = empty(256, 256)

    def with_jax(q: jax.Array, k: jax.Array, v: jax.Array) -> jax.Array:
        return jax.nn.softmax(q @ k.T / 8) @ v

    def with_numpy() -> list[Array]:
        np.matmul(q / 8, k.T, out=scores)
        np.exp(np.subtract(scores, scores.max(1, keepdims=True), out=scores), out=scores)
        return [scores @ v / scores.sum(1, keepdims=True)]

    return Task("attention", inputs, {"jax": jitted(with_jax, inputs), "numpy": with_numpy})


def layer_norm() -> Task:
    x, skip, gain, bias = inputs = [
        normal(1024, 1024),
        normal(1024, 1024),
        normal(1024),
        normal(1024),
    ]
    out = empty(1024, 1024)

    def with_jax(x: jax.Array, skip: jax.Array, gain: jax.Array, bias: jax.Array) -> jax.Array:
        return (
            jax.nn.standardize(jax.nn.gelu(x, approximate=True) + skip, epsilon=1e-5) * gain + bias
        )

    def with_numpy() -> list[Array]:
        for rows in (slice(i, i + 32) for i in range(0, 1024, 32)):  # a block stays in the cache
            t = x[rows]
            h = 0.5 * t * (1 + np.tanh(t * (0.7978846 + 0.7978846 * 0.044715 * t * t))) + skip[rows]
            h -= h.mean(1, keepdims=True)
            h *= (np.einsum("ij,ij->i", h, h)[:, None] / 1024 + 1e-5) ** -0.5
            np.add(h * gain, bias, out=out[rows])
        return [out]

    return Task("layer_norm", inputs, {"jax": jitted(with_jax, inputs), "numpy": with_numpy})


@numba.njit(inline="always")
def solve_lanes(m: Array) -> None:
    """Gaussian elimination with partial pivoting of m[:, :, n] for every n, in loops that
    vectorise."""
    swap, factor = np.empty(LANES, np.bool_), np.empty(LANES, np.float32)
    for c in range(4):
        for i in range(c + 1, 4):
            for n in range(LANES):
                swap[n] = abs(m[i, c, n]) > abs(m[c, c, n])
            for j in range(c, 5):
                for n in range(LANES):
                    p, q = m[c, j, n], m[i, j, n]
                    m[c, j, n] = q if swap[n] else p
                    m[i, j, n] = p if swap[n] else q
        for i in range(c + 1, 4):
            for n in range(LANES):
                factor[n] = m[i, c, n] / m[c, c, n]
            for j in range(c + 1, 5):
                for n in range(LANES):
                    m[i, j, n] -= factor[n] * m[c, j, n]
    for i in range(3, -1, -1):
        for j in range(i + 1, 4):
            for n in range(LANES):
                m[i, 4, n] -= m[i, j, n] * m[j, 4, n]
        for n in range(LANES):
            m[i, 4, n] /= m[i, i, n]


@numba.njit(fastmath=True, error_model="numpy")
def solve_all(a: Array, b: Array, x: Array) -> Array:
    m = np.empty((4, 5, LANES), np.float32)
    for start in range(0, len(b), LANES):
        some_a, some_b, some_x = a[start:], b[start:], x[start:]
        for n in range(LANES):
            for i in range(4):
                for j in range(4):
                    m[i, j, n] = some_a[n, i, j]
                m[i, 4, n] = some_b[n, i]
        solve_lanes(m)
        for n in range(LANES):
            for i in range(4):
                some_x[n, i] = m[i, 4, n]
    return x


def solve() -> Task:
    # Each matrix is near a permutation: well conditioned, but in need of pivoting.
    permutations = np.eye(4, dtype=np.float32)[RANDOM.random((SYSTEMS, 4)).argsort()]
    a, b, out = (
        aligned(permutations + normal(SYSTEMS, 4, 4, scale=0.1)),
        normal(SYSTEMS, 4),
        empty(SYSTEMS, 4),
    )
    peers: dict[str, Contestant] = {
        "numpy": lambda: [np.linalg.solve(a, b[..., None])[..., 0]],
        "jax": jitted(jax.vmap(jnp.linalg.solve), [a, b]),
        "numba": lambda: [solve_all(a, b, out)],
    }
    return Task("solve4_batch", [a, b], peers)
