"""Convolution, normalization and image."""

import numpy as np
from cases import INPUTS, case, exact, reals
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal, special

INPUTS.update(x1=reals(2, 2, 7), w1=reals(3, 2, 3), x2=reals(1, 2, 4, 5), w2=reals(3, 2, 2, 3))
INPUTS.update(x3=reals(1, 1, 3, 4, 3), w3=reals(2, 1, 2, 2, 2), wd=reals(4, 1, 2, 2))
INPUTS.update(wt=reals(2, 2, 2, 3), grey=reals(2, 3, 3))
INPUTS.update(crops=np.array([[0.125, 0.09375, 0.84375, 0.625], [0.90625, -0.25, 0.125, 1.125]]))
INPUTS.update(warp=np.array([[[0.875, 0.25, 0.3125], [-0.125, 1.0625, 0.4375], [0.0625, 0, 1]]]))


def padded(x, padding, value=0):
    amounts = np.broadcast_to(padding, x.ndim - 2)
    return np.pad(x, [(0, 0), (0, 0)] + [(n, n) for n in amounts], constant_values=value)


def every(stride, axes):
    return (..., *(slice(None, None, s) for s in np.broadcast_to(stride, axes)))


def spaced(x, gap):
    """Puts gap - 1 zeros between neighbours along the spatial axes."""
    wide = np.zeros(x.shape[:2] + tuple((np.array(x.shape[2:]) - 1) * gap + 1))
    wide[every(gap, x.ndim - 2)] = x
    return wide


def conv(x, w, stride=1, padding=0, dilation=1, groups=1):
    w = spaced(w, dilation)

    def plane(item, f):
        inputs = np.split(item, groups)[f * groups // len(w)]
        return signal.correlate(inputs, w[f], "valid", "direct")[0]

    full = np.array([[plane(item, f) for f in range(len(w))] for item in padded(x, padding)])
    return full[every(stride, x.ndim - 2)]


def conv_transpose(x, w, stride):
    """With no padding, for a batch of one."""
    channels = spaced(x, stride)[0]
    pairs = list(zip(channels, w, strict=True))
    planes = [
        sum(signal.convolve(c, k[f], method="direct") for c, k in pairs) for f in range(w.shape[1])
    ]
    return np.array([planes])


def pool(reduce, x, size, stride, padding=0, value=0):
    axes = x.ndim - 2
    windows = sliding_window_view(padded(x, padding, value), [size] * axes, range(2, x.ndim))
    return reduce(windows.reshape(*windows.shape[: x.ndim], -1), axis=-1)[every(stride, axes)]


def pooled_places(x):
    best = pool(np.max, x, 2, 2)
    flat = x.reshape(1, 2, 1, 1, -1)
    return (flat == best[..., None]).argmax(-1)


case(
    "Conv1D",
    "nn.conv1d(x1, w1, v, stride=2, padding=2, dilation=2)",
    lambda x1, w1, v: conv(x1, w1, 2, 2, 2) + v[:, None],
)
case(
    "Conv2D",
    "nn.conv2d(x2, w2, stride={1, 2}, padding={0, 1})",
    lambda x2, w2: conv(x2, w2, (1, 2), (0, 1)),
)
case("Conv3D", "nn.conv3d(x3, w3)", lambda x3, w3: conv(x3, w3))
case("DepthwiseConv2d", "nn.conv2d(x2, wd, groups=2)", lambda x2, wd: conv(x2, wd, groups=2))
case(
    "Conv2DBackpropInput",
    "nn.conv_transpose2d(x2, wt, stride=2, padding=1, output_padding={1, 0})",
    lambda x2, wt: conv_transpose(x2, wt, 2)[..., 1:, 1:-1],
)
case(
    "Conv2DBackpropInput",
    "nn.conv_transpose1d(x2[:, :, 0], wt[:, :, 0], groups=2)",
    lambda x2, wt: np.concatenate(
        [conv_transpose(x2[:, [g], 0], wt[[g], :, 0], 1) for g in range(2)], axis=1
    ),
)
case(
    "Conv2DBackpropInput",
    "nn.conv_transpose3d(x3, w3[0..0], dilation=2)",
    lambda x3, w3: conv_transpose(x3, spaced(w3[:1], 2), 1),
)
case(
    "Dilation2D",
    "nn.dilation2d(x2, grey, padding=1)[0]",
    lambda x2, grey: np.array(
        [
            ndimage.grey_dilation(x, structure=w[::-1, ::-1], mode="constant", cval=-1e9)
            for x, w in zip(x2[0], grey, strict=True)
        ]
    ),
)
case("AvgPool", "nn.avg_pool1d(x1, 3, 2, 1)", lambda x1: pool(np.mean, x1, 3, 2, 1))
case(
    "AvgPool",
    "nn.avg_pool2d(x2, 3, 2, 1, count_include_pad=false)",
    lambda x2: pool(np.nanmean, x2, 3, 2, 1, np.nan),
)
case("AvgPool3D", "nn.avg_pool3d(x3, 2, 1)", lambda x3: pool(np.mean, x3, 2, 1))
case("MaxPool", "nn.max_pool1d(x1, 2)", lambda x1: pool(np.max, x1, 2, 2))
case("MaxPool", "nn.max_pool2d(x2, 3, 2, 1)", lambda x2: pool(np.max, x2, 3, 2, 1, -np.inf))
case("MaxPool3D", "nn.max_pool3d(x3, 2, 1)", lambda x3: pool(np.max, x3, 2, 1))
exact(
    "MaxPoolWithArgmax",
    "auto (best, at) = nn.max_pool2d_with_indices(x2, 2); best, at",
    lambda x2: (pool(np.max, x2, 2, 2), pooled_places(x2)),
)

case(
    "BatchNorm",
    "nn.batch_norm(t, a[0], positive[0], v, 0.5)",
    lambda t, a, positive, v: (
        ((t.T - a[0, :, None]) * (v / np.sqrt(positive[0] + 1e-5))[:, None]).T + 0.5
    ),
)
case(
    "BatchNorm",
    "nn.layer_norm(a, v)",
    lambda a, v: ((a.T - a.mean(1)) / np.sqrt(a.var(1) + 1e-5)).T * v,
)
case(
    "LRN",
    "nn.local_response_norm(t, 3, alpha=0.5, k=2)",
    lambda t: t / (2 + 0.5 * ndimage.uniform_filter1d(t * t, 3, axis=1, mode="constant")) ** 0.75,
)
case("Softmax", "nn.softmax(t, axis=1)", lambda t: special.softmax(t, 1))
case("LogSoftmax", "nn.log_softmax(a)", lambda a: special.log_softmax(a, -1))
case("EuclideanNorm", "linalg.vector_norm(t, 1)", lambda t: np.linalg.norm(t, axis=1))


def sampled(planes, rows, columns, order=1, **border):
    places = np.broadcast_arrays(rows, columns)
    return np.array([ndimage.map_coordinates(p, places, order=order, **border) for p in planes])


def resized(x, rows, columns, order=1):
    def centres(old, new):
        return (np.arange(new) + 0.5) * old / new - 0.5

    return sampled(x[0], centres(4, rows)[:, None], centres(5, columns), order, mode="nearest")


def cropped(x, box):
    rows, columns = 3 * np.linspace(box[0], box[2], 2), 4 * np.linspace(box[1], box[3], 3)
    return sampled(x[0], rows[:, None], columns, mode="constant", cval=9)


def warped(x, matrix, order):
    rows, columns = np.indices((4, 5))
    p = np.tensordot(matrix[0], [columns, rows, np.ones((4, 5))], 1)
    return sampled(x[0], p[1] / p[2], p[0] / p[2], order, mode="grid-constant", cval=9)


case("ResizeBilinear", "vision.resize_bilinear(x2, 7, 3)[0]", lambda x2: resized(x2, 7, 3))
case(
    "ResizeBilinear",
    "vision.resize_bilinear(x2, 3, 7, align_corners=true)[0]",
    lambda x2: sampled(x2[0], np.linspace(0, 3, 3)[:, None], np.linspace(0, 4, 7)),
)
case("ResizeNearestNeighbor", "vision.resize_nearest(x2, 8, 3)[0]", lambda x2: resized(x2, 8, 3, 0))
case(
    "CropAndResize",
    "vision.crop_and_resize(x2, crops, {0, 0}, 2, 3, fill=9)",
    lambda x2, crops: np.array([cropped(x2, box) for box in crops]),
)
exact(
    "ImageProjectiveTransform",
    'vision.projective_transform(x2, warp, 4, 5, 9, "nearest")[0]',
    lambda x2, warp: warped(x2, warp, 0),
)
case(
    "ImageProjectiveTransform",
    "vision.projective_transform(x2, warp + 0.01, 4, 5, 9)[0]",
    lambda x2, warp: warped(x2, warp + 0.01, 1),
)
