"""Writes the models that the tests of messages and of source text read."""

from pathlib import Path

import numpy as np
import onnx
from models import graph, ints, model, node, reals, save, with_symbols
from onnx import helper

x = {"x": reals(2, 3)}
relu = graph([node("Relu", "x")], x)

layer = [node("MatMul", "x w", "/fc/MatMul_output_0"), node("Relu", "/fc/MatMul_output_0")]
dense = model(graph(layer, x, w=np.arange(12, dtype=np.float32).reshape(3, 4)))
dense.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
onnx.save(dense, "dense.onnx")
Path("cut.onnx").write_bytes(Path("dense.onnx").read_bytes()[:60])
dense.graph.input[0].type.tensor_type.shape.dim[1].dim_param = "width"
onnx.save(dense, "symbolic.onnx")

names = ['*/";print(1);$0', "while", "sum", "nn", "9", "i0"]
chain = [node("Relu", a, b) for a, b in zip(names, names[1:], strict=False)]
chain.append(node("ReduceSum", "i0 axes"))
save("names.onnx", graph(chain, {names[0]: x["x"]}, axes=ints(1)))

lacking = [
    node("Bernoulli", "x", "a", name="first"),
    node("Fancy", "a", name="second", domain="own"),
]
save("operators.onnx", graph(lacking, x), domains=["own"])
save("future.onnx", relu, opset=99)
save("attribute.onnx", graph([node("Relu", "x", name="r", leak=0.1)], x))
save("complex.onnx", graph([node("Identity", "x")], {"x": np.zeros(2, np.complex64)}))
save("cycle.onnx", graph([node("Add", "x b", "y"), node("Relu", "y", "b")], x))
save("undefined.onnx", graph([node("Add", "x b")], x))
save("mismatch.onnx", graph([node("Add", "x b")], x, b=reals(2)))
save("rank.onnx", graph([node("Unsqueeze", "x axes")], x | {"axes": ints(0)}))
shapeless = model(relu)
shapeless.graph.input[0].type.tensor_type.ClearField("shape")
onnx.save(shapeless, "shapeless.onnx")

# The sizes of its results follow from those of its inputs, but for the last.
nodes = [node("Concat", "old x", axis=1), node("MaxPool", "x", "z", kernel_shape=[2], strides=[2])]
inputs = {"x": reals(1, 1, 4), "old": reals(1, 1, 4)}
sizes = model(graph([*nodes, node("NonZero", "x", "places")], inputs, "y z places"))
onnx.save(with_symbols(sizes, x="batch fresh width", old="batch past width"), "sizes.onnx")
save("huge.onnx", graph([node("Expand", "x shape")], x, shape=ints(1 << 40, 2, 3)))
save("gather.onnx", graph([node("Gather", "x k")], x | {"k": ints(0)}))

recursive = model(graph([node("Again", "x", domain="own")], x), domains=["own"])
body = [node("Again", "a", "b", domain="own")]
recursive.functions.append(helper.make_function("own", "Again", ["a"], ["b"], body, []))
onnx.save(recursive, "recursive.onnx")

endless = node(
    "TreeEnsembleRegressor", "x", domain="ai.onnx.ml", nodes_treeids=[0], nodes_nodeids=[0],
    nodes_modes=["BRANCH_LT"], nodes_featureids=[0], nodes_values=[1.0], nodes_truenodeids=[0],
    nodes_falsenodeids=[0],
)  # fmt: skip
save("endless.onnx", graph([endless], x))

Path("inner").mkdir()
Path("other.bin").write_bytes(bytes(12))
Path("inner/link.bin").symlink_to("../other.bin")
Path("inner/short.bin").write_bytes(bytes(8))
for name, location in [("up", "../other.bin"), ("link", "link.bin"), ("short", "short.bin")]:
    built = model(graph([node("Add", "x b")], x, b=reals(3)))
    tensor = built.graph.initializer[0]
    onnx.external_data_helper.set_external_data(tensor, location)
    tensor.ClearField("raw_data")
    Path(f"inner/{name}.onnx").write_bytes(built.SerializeToString())

# Two tensors in one file, with no lengths.
Path("both.bin").write_bytes(np.float32([10, 20, 30, 2, 2, 2]).tobytes())
built = model(graph([node("Add", "x a", "t"), node("Mul", "t b")], x, a=reals(3), b=reals(3)))
for tensor, offset in zip(built.graph.initializer, (0, 12), strict=True):
    onnx.external_data_helper.set_external_data(tensor, "both.bin", offset)
    tensor.ClearField("raw_data")
Path("external.onnx").write_bytes(built.SerializeToString())
