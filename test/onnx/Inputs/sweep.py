"""Draws operators with random attributes, and compares the importer with ONNX Runtime.

Usage: sweep.py SEED COUNT [free] [KIND...], for COUNT nodes of each kind. With `free`, the sizes of
their inputs are known only at run time.
"""

import sys

import numpy as np
import onnxruntime
from models import call, compile_model, graph, model, node, with_symbols
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

random = np.random.default_rng(int(sys.argv[1]))
PLACINGS = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric".split()
PLACINGS += ["tf_crop_and_resize"]


def one_of(*choices):
    return choices[random.integers(len(choices))]


def between(low, high, count=None):
    return np.asarray(random.integers(low, high + 1, count)).tolist()


def tensor(shape, kind=np.float32):
    """Small whole numbers are common, and so are ties and zeros."""
    whole = random.integers(0 if np.dtype(kind).kind == "u" else -3, 4, shape)
    return np.asarray(whole if np.dtype(kind).kind != "f" else whole * one_of(1, 0.37), kind)


def with_specials(x):
    if x.dtype.kind == "f":
        x.flat[between(0, x.size - 1, 3)] = [np.nan, np.inf, -np.inf]
    return x


# Each kind gives an operator, its input, its constant operands, and its attributes.


def resize():
    x = random.normal(size=(1, 2, *between(1, 24, 2))).astype(np.float32)
    mode, placing = one_of("nearest", "nearest", "linear", "cubic"), one_of(*PLACINGS)
    options = {"mode": mode, "coordinate_transformation_mode": placing}
    if mode == "nearest":
        options["nearest_mode"] = one_of("floor", "ceil", "round_prefer_floor", "round_prefer_ceil")
    elif mode == "cubic":
        options |= {"cubic_coeff_a": one_of(-0.5, -0.75), "exclude_outside": between(0, 1)}
    scales = [one_of(0.1, 0.2, 0.3, 1 / 3, 0.5, 0.6, 0.7, 1, 1.1, 1.5, 2, 2.4, 3) for _ in "hw"]
    if placing == "tf_crop_and_resize":  # The runtime does not crop an axis that keeps its size.
        region = np.float32([0, 0, *between(-2, 4, 2), 10, 10, *between(6, 12, 2)]) / 10
        sizes = [size + one_of(-3, 2, 9) for size in x.shape[2:]]
        return "Resize", x, [region, None, np.int64([1, 2, *sizes])], options
    if mode != "nearest":
        options["antialias"] = between(0, 1)
    if between(0, 1):
        return "Resize", x, [None, None, np.int64([1, 2, *between(1, 30, 2)])], options
    return "Resize", x, [None, np.float32([1, 1, *scales])], options


def grid_sample():
    x, grid = tensor([1, 2, *between(1, 5, 2)]), random.normal(size=(1, 2, 3, 2)).astype(np.float32)
    options = {"mode": one_of("nearest", "bilinear", "bicubic"), "align_corners": between(0, 1)}
    options["padding_mode"] = one_of("zeros", "border", "reflection")
    return "GridSample", x, [grid], options


def pad():
    mode = one_of("constant", "reflect", "edge", "wrap")
    # The runtime gives stray memory where it should wrap more than once.
    x = tensor(between(5 if mode == "wrap" else 2, 7, 2), one_of(np.float32, np.int32, np.uint8))
    return "Pad", x, [np.int64(between(-2, 3, 4)), x.dtype.type(7)], {"mode": mode}


def power():
    kinds = np.float32, np.float64, np.int32, np.int64
    x, kind = tensor([6], one_of(*kinds)), one_of(*kinds)
    if x.dtype.kind == "f":
        return "Pow", x, [np.array([2**24 + 1, 2**24 + 3, *between(-3, 4, 4)], kind)], {}
    return "Pow", x, [np.array(between(0, 9, one_of(None, 6)), kind)], {}


def reduction():
    x = tensor(between(1, 4, 3), one_of(np.float32, np.float64, np.int32, np.int64, np.uint8))
    names = "Sum Prod Mean Max Min L1 L2 SumSquare".split() + ["LogSumExp"] * (x.dtype.kind == "f")
    axes = random.permutation(3)[: between(0, 3)] - one_of(0, 3)
    return "Reduce" + one_of(*names), x, [axes], {"keepdims": between(0, 1)}


def ranking():
    x = tensor(between(2, 5, 2), one_of(np.float32, np.int32, np.int64, np.uint8))
    options = {"axis": between(-2, 1)}
    if between(0, 2) == 0:
        return "TopK", x, [np.int64([2])], options | {"largest": between(0, 1)}
    options |= {"keepdims": between(0, 1), "select_last_index": between(0, 1)}
    return one_of("ArgMax", "ArgMin"), x, [], options


def pooling():
    name, sizes = one_of("MaxPool", "AveragePool", "LpPool"), between(1, 3, 2)
    x = tensor([1, 2, *between(5, 8, 2)], one_of(np.float32, np.float32, np.int8, np.uint8))
    options = {"kernel_shape": sizes, "strides": between(1, 3, 2), "ceil_mode": between(0, 1)}
    options["pads"] = [between(0, size // 2) for size in sizes * 2]
    if name == "AveragePool":
        options["count_include_pad"] = between(0, 1)
    return name, x, [], options | {"dilations": between(1, 2, 2)}


def elementwise():
    x = with_specials(tensor([2, 5], one_of(np.float32, np.float64, np.int32, np.int64, np.uint8)))
    name = one_of("Max", "Min", "Clip", "Sum", "Equal", "Greater", "Mod", None, None, None, None)
    if name == "Clip":
        return name, x, [tensor([], x.dtype), tensor([], x.dtype)], {}
    if name == "Mod":
        fmod = int(x.dtype.kind == "f" or between(0, 1))
        return name, x, [np.int64([2, -2, 3, -3, 1]).astype(x.dtype)], {"fmod": fmod}
    if name:
        return name, x, [with_specials(tensor([5], x.dtype))], {}
    names = "Relu LeakyRelu Elu Selu Celu Softplus Softsign HardSigmoid ThresholdedRelu Sign Abs"
    names += " Round Sinh Asinh Acosh Atanh Tanh Sigmoid Reciprocal Sqrt Log IsInf Shrink"
    return one_of(*names.split()), x, [], {}


def normalising():
    x = tensor([2, 2, 3])
    x[0] = 0
    ones, along = np.ones(2, np.float32), {"axis": between(-3, 2)}
    return one_of(
        ("LpNormalization", x, [], along | {"p": between(1, 2)}),
        ("LayerNormalization", x, [np.ones(3, np.float32)], {}),
        ("InstanceNormalization", x, [ones, ones], {}),
        (one_of("Softmax", "LogSoftmax", "Hardmax"), x, [], along),
    )


def running():
    x = tensor(between(1, 5, 2), one_of(np.float32, np.float64, np.int32, np.int64))
    options = {"exclusive": between(0, 1), "reverse": between(0, 1)}
    return "CumSum", x, [np.int64(between(-2, 1))], options


def cast():
    x = np.array([0, -1, 0.9, -2.5, 127.5, 200, 300, -40000]).astype(one_of("f4", "f8", "i4", "i8"))
    return "Cast", x, [], {"to": one_of(1, 2, 3, 4, 5, 6, 7, 9, 11, 12)}


KINDS = [resize, pad, power, reduction, ranking, pooling, elementwise, normalising, running, cast]
KINDS += [grid_sample]


def draw(kind, number):
    """A node that ONNX Runtime takes: its parts, and the results by name."""
    while True:
        operator, x, operands, options = kind()
        names = ["-" if c is None else f"c{number}_{k}" for k, c in enumerate(operands)]
        constants = {name: c for name, c in zip(names, operands, strict=True) if c is not None}
        outputs = f"y{number}" + f" z{number}" * (operator == "TopK")
        drawn = node(operator, " ".join([f"x{number}", *names]), outputs, **options)
        inputs = {f"x{number}": x}
        built = model(graph([drawn], inputs, outputs, **constants)).SerializeToString()
        try:
            results = onnxruntime.InferenceSession(built, OPTIONS).run(None, inputs)
        except (runtime.Fail, runtime.NotImplemented, runtime.InvalidGraph, runtime.InvalidArgument,
                runtime.RuntimeException):  # fmt: skip
            continue
        if results[0].size:
            label = f"{operator} {options} of {x.dtype}{list(x.shape)} and {operands}"
            return drawn, inputs, constants, [(label, result) for result in results]


def differences(kind, count):
    nodes, inputs, constants, expected = [], {}, {}, []
    for number in range(count):
        drawn, its_inputs, its_constants, results = draw(kind, number)
        nodes.append(drawn)
        inputs |= its_inputs
        constants |= its_constants
        expected += results
    outputs = " ".join(name for each in nodes for name in each.output)
    built = model(graph(nodes, inputs, outputs, **constants))
    if "free" in sys.argv:
        axes = {name: " ".join("?" * x.ndim) for name, x in inputs.items()}
        results = compile_model(with_symbols(built, **axes))(inputs)
    else:
        results = call(built, inputs)
    for result, (label, wanted) in zip(results, expected, strict=True):
        tolerance = 3e-5 * (wanted.dtype.kind == "f")
        alike = (result.dtype == wanted.dtype or not wanted.ndim) and result.shape == wanted.shape
        if not (alike and np.allclose(result, wanted, tolerance, tolerance, equal_nan=True)):
            yield f"{label}:\n  {result.ravel()[:12]!r}, not\n  {wanted.ravel()[:12]!r}"


onnxruntime.set_default_logger_severity(4)
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.intra_op_num_threads = 1
chosen = [kind for kind in KINDS if kind.__name__ in sys.argv[3:]] or KINDS
sys.exit("\n".join(text for kind in chosen for text in differences(kind, int(sys.argv[2]))) or 0)
