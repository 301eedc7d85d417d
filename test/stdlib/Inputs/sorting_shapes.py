"""The module `sorting` against NumPy, with ties, both zeros, NaNs and extreme values."""

import numpy as np
from shaped import Group, check

rng = np.random.default_rng(2)
COUNT = 40_000


def awkward(dtype):
    if np.issubdtype(dtype, np.floating):
        plain = rng.standard_normal(COUNT).astype(dtype)
        odd = [0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1, np.finfo(dtype).smallest_subnormal]
    else:
        limits = np.iinfo(dtype)
        plain = rng.integers(limits.min, limits.max, COUNT, dtype)
        odd = [0, 1, limits.min, limits.max]
    return np.where(rng.random(COUNT) < 0.2, rng.choice(np.array(odd, dtype), COUNT), plain)


def order(x, descending=False, axis=-1):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(order(np.flip(x, axis), axis=axis), axis)


def ordered(x, descending=False, axis=-1):
    return np.take_along_axis(x, order(x, descending, axis), axis)


def parted(x):
    if x.size == 0:
        return x
    pivot = ordered(x)[:, x.shape[1] // 3, None]
    below = (x < pivot) | ((pivot != pivot) & (x == x))
    above = (x > pivot) | ((pivot == pivot) & (x != x))
    return order(above.astype(int) - below)


def quantile(q):
    return lambda x: np.quantile(x.astype(float), q, 1) if x.shape[1] else np.full(len(x), np.nan)


def top(count, largest):
    """`count` is an expression of the length, `n`."""
    code = f"int n = shape(x)[1]; auto (_, at) = sorting.top_k(x, {count}, largest={largest}); at"
    size = count.replace("/", "//")
    return code, lambda x: order(x, largest == "true")[:, : eval(size, {"n": x.shape[1]})]


SORTS = [
    ("sorting.sort(x)", ordered),
    ("sorting.sort(x, 0, descending=true)", lambda x: ordered(x, True, 0)),
    ("sorting.argsort(x, descending=true)", lambda x: order(x, True)),
]
TOPS = [top("min(n, 7)", "true"), top("n / 3", "false")]
PARTS = [("sorting.argpartition(x, shape(x)[1] / 3)", parted)]
MIDDLES = [("sorting.median(x)", quantile(0.5)), ("sorting.quantile(x, 0.9)", quantile(0.9))]
SHAPES = [(0, 5), (2, 1), (3, 2), (20, 9), (3, 64), (3, 65), (2, 700), (3, 1793), (1, COUNT)]
WITH_EMPTY = [(2, 0), *SHAPES]
FEW_VALUES = rng.integers(-3, 3, COUNT, np.int16)
SMOOTH = rng.standard_normal(COUNT, np.float32)
WITH_NAN = np.where(np.arange(COUNT) % 2000 == 30, np.nan, SMOOTH)

check(
    dynamic=[
        Group(SORTS + TOPS, WITH_EMPTY, awkward(np.float32)),
        Group(SORTS[1:] + TOPS[:1] + PARTS, SHAPES, awkward(np.float64)),
        Group(SORTS[:1] + TOPS[:1], SHAPES, FEW_VALUES),
        Group(SORTS[1:], SHAPES, awkward(np.uint64)),
        Group(SORTS[:1], SHAPES, awkward(np.uint32)),
        Group(MIDDLES, WITH_EMPTY, WITH_NAN, 1e-7),
        Group(MIDDLES[:1], SHAPES, FEW_VALUES, 1e-7),
    ],
    static=[
        Group(SORTS + TOPS[:1] + PARTS, [(20, 9), (2, 1800)], awkward(np.float32), is_static=True),
        Group(SORTS[:1] + TOPS[:1], [(2, 0), (2, 1), (17, 37)], FEW_VALUES, is_static=True),
        Group(MIDDLES, [(40, 9), (17, 12), (2, 100)], WITH_NAN, 1e-7, is_static=True),
    ],
)
