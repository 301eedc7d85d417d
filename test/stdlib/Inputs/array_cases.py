"""Creation, matrices, reduction, slice_join, spectral and transformation."""

import numpy as np
from cases import INPUTS, case, exact, reals
from elementwise_cases import as_complex, as_pairs

INPUTS.update(square=reals(3, 3), t2=reals(2, 4, 2), picture=reals(1, 3, 4, 2))
INPUTS.update(deep=reals(1, 8, 1, 2), blocks=reals(4, 2, 2, 1), votes=np.array([[1, 1, 0, 9]] * 2))
INPUTS.update(z16=reals(16, 2), z6=reals(6, 2, 2), z67=reals(67, 2), x150=reals(150))

case("Fill", "full({2, 2}, v[0])", lambda v: np.full((2, 2), v[0]))
case("Zeros", "zeros[2,3]", lambda: np.zeros((2, 3)))
case("ZerosLike", "zeros_like(p)", lambda p: np.zeros_like(p))
case("Ones", "arrays.ones({2, 1})", lambda: np.ones((2, 1)))
case("OnesLike", "arrays.ones_like(p) / 2", lambda p: np.ones_like(p) // 2)
case("Range", "arrays.arange(7, 0, -3)", lambda: np.arange(7, 0, -3))
case("Range", "arrays.arange(0, 1, 0.3)", lambda: np.arange(0, 1, 0.3))
case("LinSpace", "arrays.linspace(v[0], v[1], 5)", lambda v: np.linspace(v[0], v[1], 5))
case("OneHot", "arrays.one_hot(picks, 3)", lambda picks: np.eye(3)[picks])

case("MatMul", "matmul(a, m)", lambda a, m: a @ m)
case("BatchMatMul", "matmul(t, t2)", lambda t, t2: t @ t2)
case("Transpose", "transpose(t, {2, 0, 1})", lambda t: t.transpose(2, 0, 1))
case("Transpose", "arrays.moveaxis(t, 0, -1)", lambda t: np.moveaxis(t, 0, -1))
for equation in ["bij,bjk->bki", "...j,...jk", "aij,bjk->a", "bij,kjb"]:
    if "..." in equation:
        case("Einsum", f'linalg.einsum("{equation}", v, t)', lambda v, t: np.einsum("j,bjk", v, t))
    else:
        oracle = (lambda e: lambda t, t2: np.einsum(e, t, t2))(equation)
        case("Einsum", f'linalg.einsum("{equation}", t, t2)', oracle)
case("Einsum", 'linalg.einsum("ii->i", square)', lambda square: np.diag(square))
case("Einsum", 'linalg.einsum("ii", square)', lambda square: np.trace(square))
case("Einsum", 'linalg.einsum("i... -> ...i", t)', lambda t: np.einsum("i...->...i", t))
case("MatrixBandPart", "linalg.band_part(t, 0, 1)", lambda t: np.triu(np.tril(t, 1)))
case("MatrixBandPart", "linalg.band_part(m, -1, 0)", lambda m: np.tril(m))
case(
    "MatrixBandPart",
    "linalg.triu(m, 1) - linalg.tril(m, -1)",
    lambda m: np.triu(m, 1) - np.tril(m, -1),
)

case("Sum", "sum(t, axis=1)", lambda t: t.sum(1))
case("Prod", "product(t, axis=1)", lambda t: t.prod(1))
case("Mean", "mean(t, axis=-1)", lambda t: t.mean(-1))
case("Max", "max(t, axis=0)", lambda t: t.max(0))
case("Min", "min(t, axis=2)", lambda t: t.min(2))
case("All", "all(t > -1, axis=1)", lambda t: (t > -1).all(1))
case("Any", "exists(t > 1, axis=1)", lambda t: (t > 1).any(1))
case("ArgMax", "argmax(t, axis=1)", lambda t: t.argmax(1))
case("ArgMin", "argmin(t, axis=2)", lambda t: t.argmin(2))
case("Cumsum", "arrays.cumsum(t, 1)", lambda t: t.cumsum(1))
case(
    "Cumsum",
    "arrays.cumsum(p, exclusive=true, reverse=true)",
    lambda p: p[::-1].cumsum()[::-1] - p,
)
case("Cumprod", "arrays.cumprod(a)", lambda a: a.cumprod(-1))
case("Bincount", "arrays.bincount(abs(p), 8)", lambda p: np.bincount(abs(p)))
case(
    "DenseBincount",
    "arrays.bincount(votes, 3, t[0, 0..1])",
    lambda votes, t: np.array([np.bincount(votes[i], t[0, i])[:3] for i in range(2)]),
)


def scattered(shape, places, values):
    total = np.zeros(shape)
    np.add.at(total, tuple(places.T), values)
    return total


def replaced(x, places, values):
    x = x.copy()
    for place, value in zip(places, values, strict=True):
        x[tuple(place)] = value
    return x


case("Concat", "concat(a, b, axis=1)", lambda a, b: np.concatenate([a, b], 1))
case("Pack", "arrays.stack({a, b}, -1)", lambda a, b: np.stack([a, b], -1))
case("Unpack", "arrays.unstack(t, 1)", lambda t: t.transpose(1, 0, 2))
case("Split", "arrays.split(t, 2, -1)", lambda t: np.array(np.split(t, 2, -1)))
case("Slice", "arrays.slice(t, {1, three - 2, 0}, {1, 2, 3})", lambda t, three: t[1:, 1:, :3])
case(
    "StridedSlice",
    "arrays.strided_slice(t, {-1, 0, 9}, {9, 3, -9}, {1, 2, -3})",
    lambda t: t[-1:9, 0:3:2, 9:-9:-3],
)
case("Reverse", "arrays.flip(t, 1)", lambda t: np.flip(t, 1))
case("Reverse", "arrays.roll(m, -three, 1)", lambda m, three: np.roll(m, -3, 1))
case("Tile", "arrays.tile(a, {2, 3})", lambda a: np.tile(a, (2, 3)))
case("Gather", "arrays.take(t, picks, 1)", lambda t, picks: np.take(t, picks, 1))
case("GatherNd", "arrays.gather_nd(t, places)", lambda t, places: t[tuple(places.T)])
case(
    "ScatterNd",
    "arrays.scatter_nd(places, m, {2, 3, 4})",
    lambda places, m: scattered((2, 3, 4), places, m),
)
case(
    "TensorScatterUpdate",
    "arrays.scatter_update(a, places, v)",
    lambda a, places, v: replaced(a, places, v),
)
case(
    "SparseToDense",
    "sparse.to_dense(places, v, {2, 3}, -1)",
    lambda places, v: replaced(np.full((2, 3), -1.0), places, v),
)

# The lengths take each route: passes of four, passes of primes, chirps, and a matrix.
case("FFT", "fft.fft(z16)", lambda z16: as_pairs(np.fft.fft(as_complex(z16))))
case("FFT", "fft.fft(z6, 0)", lambda z6: as_pairs(np.fft.fft(as_complex(z6), axis=0)))
case("IFFT", "fft.ifft(z67)", lambda z67: as_pairs(np.fft.ifft(as_complex(z67))))
case("RFFT", "fft.rfft(x150)", lambda x150: as_pairs(np.fft.rfft(x150)))
case("RFFT", "fft.rfft(m, 0)", lambda m: as_pairs(np.fft.rfft(m, axis=0)))
case("IRFFT", "fft.irfft(z6, axis=0)", lambda z6: np.fft.irfft(as_complex(z6), axis=0))
case("IRFFT", "fft.irfft(z, 7)", lambda z: np.fft.irfft(as_complex(z), 7))


def to_batch(x):
    """Blocks of 2 by 2, after a row of padding on top."""
    padded = np.pad(x, [(0, 0), (1, 0), (0, 0), (0, 0)])
    return np.concatenate([padded[:, i::2, j::2] for i in range(2) for j in range(2)])


def to_space(blocks):
    whole = np.zeros((1, 4, 4, 1))
    for k, block in enumerate(blocks):
        whole[0, k // 2 :: 2, k % 2 :: 2] = block
    return whole


def depth_to_space(deep):
    wide = np.zeros((1, 2, 2, 4))
    for k in range(4):
        wide[:, :, k // 2 :: 2, k % 2 :: 2] = deep[:, 2 * k : 2 * k + 2]
    return wide


exact("Cast", "int(3 * a), real(p) / 2", lambda a, p: ((3 * a).astype(int), p / 2))
case("Reshape", "reshape(t, {4, -1})", lambda t: t.reshape(4, -1))
case("ExpandDims", "arrays.expand_dims(a, -2)", lambda a: np.expand_dims(a, -2))
case("Squeeze", "arrays.squeeze(picture, 0)", lambda picture: picture.squeeze(0))
case("EnsureShape", "arrays.ensure_shape(a, {-1, 3})", lambda a: a)
case(
    "Pad",
    "arrays.pad(a, {1, 0}, {0, 2}, value=9)",
    lambda a: np.pad(a, [(1, 0), (0, 2)], constant_values=9),
)
# Some releases of NumPy wrap wrongly when the padding is longer than the axis.
for mode, after in [("reflect", 2), ("symmetric", 7), ("edge", 7), ("wrap", 3)]:
    oracle = (lambda m, n: lambda a: np.pad(a, [(1, 0), (2, n)], m))(mode, after)
    case("MirrorPad", f'arrays.pad(a, {{1, 2}}, {{0, {after}}}, "{mode}")', oracle)
case("BroadcastTo", "broadcast_to(v, {2, 3})", lambda v: np.broadcast_to(v, (2, 3)))
case(
    "BroadcastArgs",
    "arrays.broadcast_shapes({5, 1, three}, {0, 1})",
    lambda three: list(np.broadcast_shapes((5, 1, 3), (0, 1))),
)
case(
    "SpaceToBatchND",
    "arrays.space_to_batch(picture, {2, 2}, {1, 0}, {0, 0})",
    lambda picture: to_batch(picture),
)
case(
    "BatchToSpaceND",
    "arrays.batch_to_space(blocks, {2, 2}, {1, 0}, {0, 2})",
    lambda blocks: to_space(blocks)[:, 1:, :2],
)
case("DepthToSpace", "arrays.depth_to_space(deep, 2)", lambda deep: depth_to_space(deep))
