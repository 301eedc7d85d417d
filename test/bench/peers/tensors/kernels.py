"""Numerical kernels, written as users would."""

import jax
import jax.numpy as jnp
import numpy as np
import scipy.fft
import scipy.linalg
import scipy.sparse
from jax import lax
from tasks import RANDOM, Array, Task, aligned, clusters, f32, integers, njit, normal, task


def jacobi() -> Task:
    @njit
    def with_numba(initial):
        a, b = initial.copy(), initial.copy()
        for _ in range(100):
            for i in range(len(a) - 2):
                for j in range(len(a) - 2):
                    around = a[i + 1, j] + a[i + 1, j + 2] + a[i, j + 1] + a[i + 2, j + 1]
                    b[i + 1, j + 1] = f32(0.2) * (a[i + 1, j + 1] + around)
            a, b = b, a
        return a

    def sweep(_, a):
        return a.at[1:-1, 1:-1].set(
            0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1])
        )

    return task(
        "jacobi",
        [normal(400, 400)],
        jax=lambda a: lax.fori_loop(0, 100, sweep, a),
        numba=with_numba,
    )


def positive_definite(n: int) -> Array:
    root = normal(n, n, scale=n**-0.5)
    return aligned(root @ root.T + np.eye(n, dtype=f32))


def cholesky_loops() -> Task:
    @njit
    def with_numba(a):
        low = np.zeros_like(a)
        for j in range(len(a)):
            for i in range(j, len(a)):
                rest = a[i, j]
                for k in range(j):
                    rest -= low[i, k] * low[j, k]
                low[i, j] = np.sqrt(rest) if i == j else rest / low[j, j]
        return low

    return task("cholesky_loops", [positive_definite(600)], numba=with_numba)


def cholesky() -> Task:
    def with_scipy(a):
        return scipy.linalg.cholesky(a, lower=True, check_finite=False)

    return task("cholesky", [positive_definite(600)], scipy=with_scipy, jax=jnp.linalg.cholesky)


def spectrum() -> Task:
    return task(
        "spectrum", [positive_definite(256)], scipy=scipy.linalg.eigvalsh, jax=jnp.linalg.eigvalsh
    )


def product_loops() -> Task:
    @njit
    def with_numba(a, b):
        c = np.zeros_like(a)
        for i in range(len(a)):
            for k in range(len(a)):
                for j in range(len(a)):
                    c[i, j] += a[i, k] * b[k, j]
        return c

    return task("product_loops", [normal(300, 300), normal(300, 300)], numba=with_numba)


def long_attention() -> Task:
    inputs = [normal(4096, 64) for _ in range(3)]
    return task("long_attention", inputs, jax=lambda q, k, v: jax.nn.softmax(q @ k.T / 8) @ v)


def sort() -> Task:
    return task("sort", [normal(1_000_000)], numpy=np.sort)


def dense_solve() -> Task:
    def with_scipy(a, b):
        return scipy.linalg.lu_solve(scipy.linalg.lu_factor(a, check_finite=False), b)

    inputs = [aligned(RANDOM.permutation(positive_definite(600))), normal(600)]
    return task("dense_solve", inputs, scipy=with_scipy, jax=jnp.linalg.solve)


def floyd_warshall() -> Task:
    @njit
    def with_numba(edges):
        d = edges.copy()
        for k in range(len(d)):
            onward = d[k].copy()
            for i in range(len(d)):
                first = d[i, k]
                for j in range(len(d)):
                    d[i, j] = min(d[i, j], np.int32(first + onward[j]))
        return d

    def with_jax(edges):
        return lax.fori_loop(0, 300, lambda k, d: jnp.minimum(d, d[:, k, None] + d[k]), edges)

    return task("floyd_warshall", [integers(1000, 300, 300)], jax=with_jax, numba=with_numba)


def spmv() -> Task:
    starts = np.sort(np.r_[0, 2_000_000, integers(2_000_000, 99_999)]).astype(np.int32)
    inputs = [starts, integers(100_000, 2_000_000), normal(2_000_000), normal(100_000)]
    matrix = scipy.sparse.csr_array((inputs[2], inputs[1], starts), (100_000, 100_000))

    @njit
    def with_numba(starts, columns, values, x):
        y = np.zeros_like(x)
        for i in range(len(y)):
            total = f32(0)
            for k in range(starts[i], starts[i + 1]):
                total += values[k] * x[columns[k]]
            y[i] = total
        return y

    return task("spmv", inputs, scipy=lambda *a: matrix @ a[3], numba=with_numba)


def mandelbrot() -> Task:
    @njit
    def with_numba(xs, ys):
        times = np.empty((len(ys), len(xs)), np.int32)
        for i, cy in enumerate(ys):
            for j, cx in enumerate(xs):
                x, y, n = f32(0), f32(0), 0
                while n < 200 and x * x + y * y <= 4:
                    x, y, n = x * x - y * y + cx, f32(2) * x * y + cy, n + 1
                times[i, j] = n
        return times

    def with_jax(xs, ys):
        def row(cy):
            def step(_, state):
                x, y, n = state
                return x * x - y * y + xs, 2 * x * y + cy, n + (x * x + y * y <= 4)

            return lax.fori_loop(0, 200, step, (0 * xs, 0 * xs, jnp.zeros(512, jnp.int32)))[2]

        return lax.map(row, ys)

    inputs = [np.linspace(-2, 0.6, 512, dtype=f32), np.linspace(-1.3, 1.3, 512, dtype=f32)]
    return task("mandelbrot", inputs, outliers=0.005, numba=with_numba, jax=with_jax)


def kmeans() -> Task:
    @njit
    def with_numba(points, centres):
        sums, counts, across = (
            np.zeros_like(centres),
            np.zeros((len(centres), 1), f32),
            centres.T.copy(),
        )
        distances = np.empty(len(centres), f32)
        for p in points:
            distances[:] = 0
            for d in range(len(p)):
                for k in range(len(centres)):
                    distances[k] += (p[d] - across[d, k]) ** 2
            owner = distances.argmin()
            counts[owner, 0] += 1
            for d in range(len(p)):
                sums[owner, d] += p[d]
        return sums / counts

    def with_jax(points, centres):
        owner = ((centres * centres).sum(1) - 2 * points @ centres.T).argmin(1)
        return jax.ops.segment_sum(points, owner, 64) / jnp.bincount(owner, length=64)[:, None]

    return task("kmeans", list(clusters(50_000, 64)), jax=with_jax, numba=with_numba)


def pyramid() -> Task:
    @njit
    def down(p):
        n = len(p)
        out, row = np.empty((n // 2, n // 2), f32), np.empty(n + 2, f32)
        for i in range(n // 2):
            a, b, c, d = p[max(2 * i - 1, 0)], p[2 * i], p[2 * i + 1], p[min(2 * i + 2, n - 1)]
            for j in range(n):
                row[j + 1] = (a[j] + d[j]) * f32(0.125) + (b[j] + c[j]) * f32(0.375)
            row[0], row[-1] = row[1], row[-2]
            for j in range(n // 2):
                out[i, j] = (row[2 * j] + row[2 * j + 3]) * f32(0.125) + (
                    row[2 * j + 1] + row[2 * j + 2]
                ) * f32(0.375)
        return out

    @njit
    def up(p):
        n = len(p)
        out, row = np.empty((2 * n, 2 * n), f32), np.empty(n + 2, f32)
        for i in range(2 * n):
            near, far = p[i // 2], p[max(0, min(i // 2 - 1 + 2 * (i % 2), n - 1))]
            for j in range(n):
                row[j + 1] = f32(0.75) * near[j] + f32(0.25) * far[j]
            row[0], row[-1] = row[1], row[-2]
            for j in range(n):
                out[i, 2 * j] = f32(0.75) * row[j + 1] + f32(0.25) * row[j]
                out[i, 2 * j + 1] = f32(0.75) * row[j + 1] + f32(0.25) * row[j + 2]
        return out

    @njit
    def mix(coarse, a, smooth_a, b, smooth_b, mask):
        return coarse + (a - smooth_a) + mask * ((b - smooth_b) - (a - smooth_a))

    def blend(a, b, mask, levels=4):
        if levels == 1:
            return a + mask * (b - a)
        small_a, small_b = down(a), down(b)
        return mix(
            up(blend(small_a, small_b, down(mask), levels - 1)),
            a,
            up(small_a),
            b,
            up(small_b),
            mask,
        )

    inputs = [normal(1024, 1024), normal(1024, 1024), aligned(RANDOM.random((1024, 1024), f32))]
    return task("pyramid", inputs, numba=blend)


def fft_convolve() -> Task:
    def using(fft):
        return lambda a, b: fft.irfft2(fft.rfft2(a) * fft.rfft2(b))

    return task(
        "fft_convolve",
        [normal(512, 512), normal(512, 512)],
        scipy=using(scipy.fft),
        jax=using(jnp.fft),
    )


def top_k() -> Task:
    def with_numpy(scores):
        places = np.argpartition(scores, -10)[:, -10:]
        places = np.take_along_axis(places, np.argsort(-np.take_along_axis(scores, places, 1)), 1)
        return np.take_along_axis(scores, places, 1), places

    return task(
        "top_k", [normal(100, 10_000)], jax=lambda scores: lax.top_k(scores, 10), numpy=with_numpy
    )


def edit_distance() -> Task:
    @njit
    def with_numba(s, t):
        row = np.arange(len(t) + 1, dtype=np.int32)
        for i in range(len(s)):
            above = row.copy()
            row[0] = i + 1
            for j in range(len(t)):
                row[j + 1] = min(min(row[j], above[j + 1]) + 1, above[j] + (s[i] != t[j]))
        return row

    return task(
        "edit_distance", [integers(4, 2000, dtype=np.uint8) for _ in range(2)], numba=with_numba
    )
