"""NaN and integers, against NumPy. What ONNX Runtime does with a NaN depends on where it stands."""

import numpy as np
from models import call, compare, graph, ints, model, node, reals


def check(nodes, inputs, expected, **constants):
    outputs = " ".join(name for each in nodes for name in each.output)
    built = model(graph(nodes, inputs, outputs, **constants))
    compare(" ".join(each.op_type for each in nodes), call(built, inputs), expected)


# Each channel but the last has its NaN in another place.
x = reals(1, 5, 2, 2)
x.reshape(5, 4)[range(4), range(4)] = np.nan
flat = x.reshape(1, 5, 4)
greatest = x.max((2, 3), keepdims=True)
check(
    [
        node("ReduceMax", "x last", "a"),
        node("ReduceMin", "x both", "b"),
        node("GlobalMaxPool", "x", "c"),
        node("MaxPool", "x", "d places", kernel_shape=[2, 2]),
        node("ArgMin", "x", "e", axis=3, keepdims=0),
        node("Clip", "x nan", "f"),
    ],
    {"x": x},
    [
        x.max(3, keepdims=True), x.min((2, 3), keepdims=True), greatest, greatest,
        (flat.argmax(2) + 4 * np.arange(5)).reshape(1, 5, 1, 1), x.argmin(3), x * np.nan,
    ],
    last=ints(3), both=ints(2, 3), nan=np.float32(np.nan),
)  # fmt: skip

x = np.float32([np.nan, 1, 5])
check(
    [node("ScatterElements", "x k u", "a", reduction="max"), node("TopK", "x two", "b order")],
    {"x": x},
    [np.float32([np.nan, np.nan, 5]), x[[0, 2]], ints(0, 2)],
    k=ints(0, 1), u=np.float32([1, np.nan]), two=ints(2),
)  # fmt: skip

# These results fit their type, though the sums behind them do not.
check(
    [node("ReduceMean", "x", "a"), node("ReduceL2", "y", "b"), node("ReduceLogSumExp", "y", "c")],
    {"x": np.int32([2**30] * 5), "y": np.int32([2**20] * 4)},
    [np.int32([2**30]), np.int32([2**21]), np.int32([2**20 + 1])],
)

# Integers are rounded, and a cubic's overshoot is held within their type.
check(
    [node("Resize", "x - s", "a", mode="linear"), node("Resize", "x - s", "b", mode="cubic")],
    {"x": np.uint8([0, 7, 255, 100])},
    [np.uint8([0, 2, 5, 69, 193, 216, 139, 100]), np.uint8([0, 0, 0, 69, 215, 246, 144, 84])],
    s=np.float32([2]),
)
