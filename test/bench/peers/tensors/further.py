"""More programs of the kinds in `kernels` and `training`."""

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft
import scipy.linalg
import scipy.sparse
from jax import lax
from tasks import RANDOM, aligned, f32, gradient_task, integers, njit, normal, task


def nbody():
    @njit
    def with_numba(places, masses):
        x, y, z = places.T.copy()
        out = np.empty_like(places)
        for i in range(len(x)):
            ax = ay = az = f32(0)
            for j in range(len(x)):
                dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
                square = dx * dx + dy * dy + dz * dz + f32(0.01)
                weight = masses[j] / (square * np.sqrt(square))
                ax, ay, az = ax + dx * weight, ay + dy * weight, az + dz * weight
            out[i] = ax, ay, az
        return out

    def with_jax(places, masses):
        offsets = places - places[:, None]
        return (offsets * (masses * ((offsets**2).sum(2) + 0.01) ** -1.5)[..., None]).sum(1)

    return task("nbody", [normal(2048, 3), np.abs(normal(2048))], jax=with_jax, numba=with_numba)


def neighbours():
    def distances(q, p):
        return (q * q).sum(1)[:, None] + (p * p).sum(1) - 2 * q @ p.T

    return task(
        "neighbours",
        [normal(300, 32), normal(20000, 32)],
        jax=lambda q, p: -lax.top_k(-distances(q, p), 5)[0],
        numpy=lambda q, p: np.sort(np.partition(distances(q, p), 5)[:, :5]),
    )


def heat():
    def step(_, u):
        return u + 0.1 * (sum(jnp.roll(u, by, axis) for axis in range(3) for by in (1, -1)) - 6 * u)

    @njit
    def with_numba(initial):
        u, v, n = initial.copy(), np.empty_like(initial), len(initial)
        row = np.empty(n + 2, f32)
        for _ in range(10):
            for i in range(n):
                for j in range(n):
                    a, b, c, d = u[i - 1, j], u[(i + 1) % n, j], u[i, j - 1], u[i, (j + 1) % n]
                    for k in range(n):
                        row[k + 1] = u[i, j, k]
                    row[0], row[-1] = row[-2], row[1]
                    for k in range(n):
                        around = a[k] + b[k] + c[k] + d[k] + row[k] + row[k + 2]
                        v[i, j, k] = row[k + 1] + f32(0.1) * (around - f32(6) * row[k + 1])
            u, v = v, u
        return u

    return task(
        "heat", [normal(96, 96, 96)], jax=lambda u: lax.fori_loop(0, 10, step, u), numba=with_numba
    )


def spectrogram():
    def with_scipy(sound, window):
        z = scipy.fft.rfft(np.lib.stride_tricks.sliding_window_view(sound, 400)[::160] * window)
        return z.real**2 + z.imag**2

    def with_jax(sound, window):
        z = jnp.fft.rfft(sound[160 * np.arange(998)[:, None] + np.arange(400)] * window)
        return z.real**2 + z.imag**2

    return task("spectrogram", [normal(160000), normal(400)], scipy=with_scipy, jax=with_jax)


def regression():
    def using(driver):
        return lambda x, y: scipy.linalg.lstsq(x, y, check_finite=False, lapack_driver=driver)[0]

    return task(
        "regression", [normal(5000, 60), normal(5000)], gelsd=using("gelsd"), gelsy=using("gelsy")
    )


def singular():
    def using(svd):
        def best(a):
            u, s, vt = svd(a, full_matrices=False)
            return u[:, :10] * s[:10] @ vt[:10]

        return best

    a = aligned(normal(300, 10) @ normal(10, 200) + normal(300, 200))
    return task("singular", [a], scipy=using(scipy.linalg.svd), jax=using(jnp.linalg.svd))


def viterbi():
    @njit
    def with_numba(moves, emissions, seen):
        best, later = np.zeros(len(moves), f32), np.empty(len(moves), f32)
        for symbol in seen:
            later[:] = -1e30
            for i in range(len(moves)):
                for j in range(len(moves)):
                    later[j] = max(later[j], best[i] + moves[i, j])
            for j in range(len(moves)):
                best[j] = later[j] + emissions[j, symbol]
        return best

    def with_jax(moves, emissions, seen):
        def step(best, symbol):
            return (best[:, None] + moves).max(0) + emissions[:, symbol], None

        return lax.scan(step, jnp.zeros(64), seen)[0]

    return task(
        "viterbi",
        [normal(64, 64), normal(64, 20), integers(20, 5000)],
        jax=with_jax,
        numba=with_numba,
    )


def equalise():
    @njit
    def with_numba(x):
        counts, out = np.zeros(256, np.int32), np.empty_like(x)
        for sample in x:
            counts[int(sample * f32(256))] += 1
        shares = (np.cumsum(counts) / 1e6).astype(f32)
        for i, sample in enumerate(x):
            out[i] = shares[int(sample * f32(256))]
        return out

    return task("equalise", [aligned(RANDOM.random(1_000_000, f32) ** 2)], numba=with_numba)


def process():
    def loss(logs, x, y):
        scaled = x / jnp.exp(logs)
        low = jnp.linalg.cholesky(
            jnp.exp(-((scaled[:, None] - scaled) ** 2).sum(2) / 2) + jnp.eye(400)
        )
        z = jax.scipy.linalg.solve_triangular(low, y, lower=True)
        return z @ z / 2 + jnp.log(jnp.diag(low)).sum()

    return gradient_task(loss, [normal(4, scale=0.1)], [normal(400, 4), normal(400)])


def ratings():
    def loss(users, films, user, film, rating):
        return (((users[user] * films[film]).sum(1) - rating) ** 2).mean()

    data = [integers(5000, 100_000), integers(2000, 100_000), normal(100_000)]
    return gradient_task(loss, [normal(5000, 32), normal(2000, 32)], data)
