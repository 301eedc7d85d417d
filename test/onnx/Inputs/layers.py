"""Layers with enough channels to be laid out anew, and quantised ones, against ONNX Runtime."""

import subprocess

import numpy as np
import onnx
import onnx.reference
from models import call, compile_model, graph, model, node, random, reals, with_symbols
from onnxruntime import quantization
from runtime import run_groups, run_runtime

WAYS = [[], ["-O0"], ["--vector-bits=128"], ["--backend=c", "--vector-bits=256"]]
SAME = {"pads": [1, 1, 1, 1]}


def weights(*shape):
    return reals(*shape) / np.float32(np.sqrt(np.prod(shape[1:])))


def agree(built, inputs, tolerance, ways=WAYS):
    """The tolerance is a share of each result's greatest finite element."""
    expected = run_runtime(built, inputs)
    for options in ways:
        print(*dict.fromkeys(each.op_type for each in built.graph.node), options, flush=True)
        for found, wanted in zip(compile_model(built, options)(inputs), expected, strict=True):
            assert found.dtype == wanted.dtype and found.shape == wanted.shape
            bound = tolerance * np.abs(wanted[np.isfinite(wanted)].astype(float)).max()
            np.testing.assert_allclose(found, wanted, rtol=0, atol=bound)


def residual_network(x):
    nodes = [
        node("Conv", "x stem bias", "a", strides=[2, 1], **SAME),
        node("Relu", "a", "b"),
        node("Conv", "b tiled", "c", **SAME),
        node("Add", "c b", "d"),
        node("Conv", "d depthwise offset", "e", group=32, strides=[1, 2], **SAME),
        node("Conv", "e grouped", "f", group=2, dilations=[2, 1], pads=[2, 0, 1, 1]),
        node("Sigmoid", "f", "g"),
        node("MaxPool", "g", "h", kernel_shape=[2, 2]),
        node("Concat", "h h", "i", axis=1),
        node("GlobalAveragePool", "i", "j"),
        node("Flatten", "j", "k"),
        node("Gemm", "k dense", "y", transB=1),
    ]
    return graph(
        nodes, {"x": x}, "y d", stem=weights(32, 3, 3, 3), bias=reals(32),
        tiled=weights(32, 32, 3, 3), depthwise=weights(32, 1, 3, 3),
        grouped=weights(40, 16, 2, 2), dense=weights(9, 80), offset=reals(32),
    )  # fmt: skip


def floats():
    x = reals(2, 3, 19, 13)
    built = model(residual_network(x))
    agree(built, {"x": x}, 1e-5)
    free = compile_model(with_symbols(built, x="n - h w"))
    for sizes in [(1, 3, 5, 3), (3, 3, 30, 9)]:
        inputs = {"x": reals(*sizes)}
        for found, wanted in zip(free(inputs), run_runtime(built, inputs), strict=True):
            np.testing.assert_allclose(found, wanted, rtol=0, atol=5e-5)

    volume = {"x": reals(1, 16, 3, 6, 7)}
    nodes = [
        node("Conv", "x w", "a", pads=[1, 0, 1, 1, 0, 1]),
        node("ConvTranspose", "a t", "y", strides=[2, 2, 3], pads=[0, 1, 1, 0, 1, 1]),
    ]
    constants = {"w": weights(16, 16, 3, 3, 3), "t": weights(16, 24, 2, 3, 4)}
    agree(model(graph(nodes, volume, "a y", **constants)), volume, 1e-5, WAYS[:1])


def unusual_values():
    """A tile mixes its samples, but a NaN or an infinity may reach only its own windows."""
    x = reals(1, 16, 12, 12)
    x[0, 3, 2, 2], x[0, 5, 9, 7] = np.nan, np.inf
    built = model(graph([node("Conv", "x w", **SAME)], {"x": x}, w=weights(16, 16, 3, 3)))
    agree(built, {"x": x}, 1e-5, WAYS[:1])


def bytes_of(kind, *shape):
    return random.integers(np.iinfo(kind).min, np.iinfo(kind).max + 1, shape).astype(kind)


def integers():
    """Models with extreme values and any zero points, their inputs and their exact sums."""
    for of_x, of_w in [(np.uint8, np.int8), (np.uint8, np.uint8), (np.int8, np.int8)]:
        inputs = {"x": bytes_of(of_x, 2, 18, 6, 7), "m": bytes_of(of_x, 5, 37)}
        constants = {
            "w": bytes_of(of_w, 20, 18, 3, 2), "d": bytes_of(of_w, 18, 1, 3, 3),
            "v": bytes_of(of_w, 37, 19), "xz": bytes_of(of_x), "wz": bytes_of(of_w),
        }  # fmt: skip
        inputs["x"][0], constants["w"][0] = np.iinfo(of_x).max, np.iinfo(of_w).max
        nodes = [
            node("ConvInteger", "x w xz wz", "a", pads=[1, 0, 1, 0], strides=[1, 2]),
            node("ConvInteger", "x w xz", "b", dilations=[1, 2], **SAME),
            node("ConvInteger", "x d xz", "c", group=18, **SAME),
            node("MatMulInteger", "m v xz wz", "e"),
        ]
        built = model(graph(nodes, inputs, "a b c e", **constants))
        # ONNX Runtime saturates pairs of products on some processors.
        yield built, inputs, onnx.reference.ReferenceEvaluator(built).run(None, inputs)


def exact_sums():
    for built, inputs, expected in integers():
        for options in WAYS:
            for found, wanted in zip(compile_model(built, options)(inputs), expected, strict=True):
                np.testing.assert_array_equal(found, wanted, str(options))


def on_arm():
    built, inputs, expected = next(integers())
    onnx.save(built, "bytes.onnx")
    arguments = [word for name in "abce" for word in (f"-o-{name}", f"{name}.npy")]
    for name, array in inputs.items():
        np.save(name, array)
        arguments += [f"-{name}", f"{name}.npy"]
    for cpu in ["cortex-a53", "cortex-a76"]:
        target = ["--triple=aarch64-linux-gnu", f"--cpu={cpu}"]
        subprocess.run(["dslc", "bytes.onnx", *target, "-o", "arm"], check=True)
        emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
        subprocess.run([*emulator, "./arm", *arguments], check=True)
        for name, wanted in zip("abce", expected, strict=True):
            found = np.load(f"{name}.npy")
            np.testing.assert_array_equal(found, wanted)


class Samples(quantization.CalibrationDataReader):
    def __init__(self, shape):
        self.left = [{"x": reals(*shape)} for _ in range(4)]

    def get_next(self):
        return self.left.pop() if self.left else None


def quantiser():
    """What ONNX Runtime's own quantiser writes. A rounding may fall the other way, by one step."""
    inputs = {"x": reals(1, 3, 19, 13)}
    onnx.save(model(residual_network(inputs["x"])), "float.onnx")
    for form in quantization.QuantFormat:
        for per_channel in False, True:
            quantization.quantize_static(
                "float.onnx", "static.onnx", Samples(inputs["x"].shape), form,
                per_channel=per_channel, reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
            )  # fmt: skip
            agree(onnx.load("static.onnx"), inputs, 0.02, WAYS[:1])

    inputs = {"x": reals(5, 2, 12)}
    nodes = [
        node("LSTM", "x w r", "states", hidden_size=8),
        node("MatMul", "states m", "a"),
        node("Softmax", "a"),
    ]
    constants = {"w": weights(1, 32, 12), "r": weights(1, 32, 8), "m": reals(8, 20)}
    onnx.save(model(graph(nodes, inputs, **constants)), "float.onnx")
    quantization.quantize_dynamic("float.onnx", "dynamic.onnx", reduce_range=True)
    agree(onnx.load("dynamic.onnx"), inputs, 0.02, WAYS[:1])

    packed = node("MatMulNBits", "x b scales", domain="com.microsoft", K=40, N=6, block_size=16)
    inputs = {"x": reals(3, 40)}
    main = graph([packed], inputs, b=bytes_of(np.uint8, 6, 3, 8), scales=reals(18))
    built = model(main, domains=["com.microsoft"])
    np.testing.assert_allclose(call(built, inputs), run_runtime(built, inputs), atol=1e-4)


run_groups(globals())
