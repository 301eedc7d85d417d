"""Control flow, functions, external data and symbolic sizes, against NumPy."""

import numpy as np
import onnx
from models import call, compare, graph, ints, model, node, reals
from onnx import AttributeProto, helper

x, turn, go = reals(3), np.array(0, np.int64), np.array(True)


def check(name, main, inputs, *expected):
    compare(name, call(model(main), inputs), expected)


branches = {
    "then_branch": graph([node("Neg", "x", "a")], {}, "a"),
    "else_branch": graph([node("Mul", "x x", "b")], {}, "b"),
}
for flag in (True, False):
    inputs = {"flag": np.array(flag), "x": x}
    main = graph([node("If", "flag", **branches)], inputs)
    check("if", main, inputs, -x if flag else x * x)

# The carried values swap places, and the loop ends on its data.
pair = {"a": np.array(1, np.int64), "b": np.array(1, np.int64)}
steps = [node("Add", "p q", "r"), node("Less", "r limit", "more")]
body = graph(steps, {"turn": turn, "go": go, "p": turn, "q": turn}, "more q r")
main = graph([node("Loop", "- yes a b", "y z", body=body)], pair, "y z", yes=go, limit=turn + 100)
check("while", main, pair, np.int64(89), np.int64(144))

# The carried value grows, so this loop is written out, and its result stays static.
body = graph([node("Concat", "p x", "q", axis=0)], {"turn": turn, "go": go, "p": x}, "go q")
main = graph([node("Loop", "n - x", body=body)], {"x": x}, n=turn + 2)
check("growing", main, {"x": x}, np.tile(x, 3))

# With more turns it stays a loop.
main = graph([node("Loop", "n - x", body=body)], {"x": x}, n=turn + 300)
check("growing far", main, {"x": x}, np.tile(x, 301))

# The module `nn` stops at three spatial axes.
cube, taps = reals(1, 2, 2, 4, 2, 2), reals(2, 3, 2, 1, 1, 1)
halving = {"strides": [2, 1, 1, 1], "kernel_shape": [2, 1, 1, 1]}
nodes = [node("MaxPool", "x", **halving), node("ConvTranspose", "x w", "z", **halving)]
doubled = np.einsum("ncdhwv,cok->nodkhwv", cube, taps[..., 0, 0, 0]).reshape(1, 3, 4, 4, 2, 2)
main = graph(nodes, {"x": cube}, "y z", w=taps)
check("four axes", main, {"x": cube}, cube.max(2, keepdims=True), doubled)

inputs = {"x": x, "columns": reals(3, 400)}
body = graph([node("Add", "total column", "next")], {"total": x, "column": x}, "next next")
backwards = {"scan_input_directions": [1], "scan_input_axes": [1], "scan_output_axes": [-1]}
scan = node("Scan", "x columns", "y z", body=body, num_scan_inputs=1, **backwards)
sums = np.cumsum(np.c_[x, inputs["columns"][:, ::-1]], axis=1)[:, 1:]
check("scan", graph([scan], inputs, "y z"), inputs, sums[:, -1], sums)

steps = [
    node("SplitToSequence", "x", "parts"),
    node("SequenceErase", "parts zero", "fewer"),
    node("SequenceInsert", "fewer x", "more"),
    node("ConcatFromSequence", "more", axis=0),
]
check("sequence", graph(steps, {"x": x}, zero=turn), {"x": x}, np.r_[x[1:], x])

leaky = node("LeakyRelu", "a", "b")
leaky.attribute.append(AttributeProto(name="alpha", ref_attr_name="slope", type=1))
opsets = [helper.make_opsetid("", 19)]
calls = [node("Leak", "x", "y", domain="own", slope=0.5), node("Leak", "x", "z", domain="own")]
built = model(graph(calls, {"x": x}, "y z"), domains=["own"])
built.functions.append(helper.make_function("own", "Leak", ["a"], ["b"], [leaky], opsets))
compare("function", call(built, {"x": -abs(x)}), [-abs(x) / 2, -abs(x) / 100])

# The nodes are out of order, and the new shape comes from the symbolic one.
inputs = {"x": reals(5, 2, 3)}
steps = [
    node("Reshape", "x flat", "rows"),
    node("MatMul", "rows w"),
    node("Shape", "x", "sizes"),
    node("Gather", "sizes zero", "batch"),
    node("Concat", "batch rest", "flat", axis=0),
]
w = reals(6, 4)
built = model(graph(steps, inputs, w=w, zero=ints(0), rest=ints(-1)))
built.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "N"
onnx.external_data_helper.convert_model_to_external_data(built, location="w.bin", size_threshold=50)
compare("external", call(built, inputs), [inputs["x"].reshape(5, 6) @ w])

# A shape that is an argument must not come from the cache when the argument changes.
for shape in (ints(2, 3), ints(3, 2)):
    inputs = {"x": w[:, 0].copy(), "shape": shape}
    check("argument", graph([node("Reshape", "x shape")], inputs), inputs, w[:, 0].reshape(shape))
