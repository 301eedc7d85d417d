"""Compiles each model once, and compares it with ONNX Runtime at several sizes.

Usage: run_time_sizes.py GROUP... [OPTION...], where the options are the compiler's.
"""

import sys

import numpy as np
import onnx
import onnxruntime
from models import compare, compile_model, graph, ints, model, node, random, reals, with_symbols

import dslc

OPTIONS = [word for word in sys.argv[1:] if word.startswith("-")]
LAST = np.iinfo(np.int64).max
ZERO, YES = np.array(0, np.int64), np.array(True)


def build(nodes, example, axes, outputs=None, opset=19, **constants):
    """Gives our function and the runtime's. All the named axes are free."""
    outputs = outputs or " ".join(name for each in nodes for name in each.output)
    built = with_symbols(model(graph(nodes, example, outputs, **constants), opset), **axes)
    ours = compile_model(built, OPTIONS)
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession("model.onnx", settings)
    return ours, lambda inputs: session.run(None, {k: np.asarray(x) for k, x in inputs.items()})


def check(nodes, feeds, axes, outputs=None, **more):
    ours, theirs = build(nodes, feeds[0], axes, outputs, **more)
    for feed in feeds:
        name = " ".join(each.op_type for each in nodes) + f" {[x.shape for x in feed.values()]}"
        expected = theirs(feed)
        # Python gets a scalar as a number of its own.
        pairs = zip(ours(feed), expected, strict=True)
        compare(name, [x.astype(y.dtype) if y.ndim == 0 else x for x, y in pairs], expected)


def shapes():
    """Arithmetic on shapes, as exporters write it."""
    nodes = [
        node("Shape", "x", "s"),
        node("Gather", "s one", "h"),
        node("Slice", "s zeros ones", "n"),
        node("Unsqueeze", "h zeros", "hs"),
        node("Concat", "n minus twos", "target", axis=0),
        node("Reshape", "x target", "a"),
        node("Range", "one h two", "b"),
        node("Mul", "s thrice", "larger"),
        node("ConstantOfShape", "larger", "c"),
        node("Equal", "s minus", "open"),
        node("Where", "open ones s", "kept"),
        node("Expand", "h kept", "d"),
        node("Slice", "x minus last ones", "e"),
        node("Slice", "x minus first ones back", "f"),
        node("Slice", "x ones minus ones", "g"),
        node("Mod", "h two", "odd"),
        node("ReduceProd", "s", "count"),
        node("Reshape", "x count", "flat"),
        node("Concat", "ones ones hs", "repeats", axis=0),
        node("Tile", "x repeats", "i"),
        node("Concat", "zeros hs zeros zeros ones zeros", "pads", axis=0),
        node("Pad", "x pads", "j"),
        node("Pad", "x pads", "k", mode="edge"),
        node("Size", "x", "size"),
        node("Flatten", "x", "m", axis=2),
        node("Gather", "x minus", "p", axis=1),
        node("Trilu", "x h", "q", upper=0),
    ]
    check(
        nodes, [{"x": reals(n, h, 4)} for n, h in [(2, 5), (1, 1), (3, 40)]], {"x": "n h -"},
        one=ZERO + 1, two=ZERO + 2, zeros=ints(0), ones=ints(1), twos=ints(2), minus=ints(-1),
        back=ints(-2), thrice=ints(1, 3, 1), last=ints(LAST), first=ints(-LAST - 1),
    )  # fmt: skip


def computed():
    """Sizes, bounds and steps that are the values of inputs."""
    nodes = [
        node("Reshape", "x shape", "a"),
        node("Slice", "x start end axis step", "b"),
        node("Pad", "x pads", "c"),
        node("Pad", "x pads", "d", mode="reflect"),
        node("TopK", "x k", "e f"),
        node("Expand", "k wide", "g"),
        node("Range", "from to by", "h"),
        node("OneHot", "f depth off_on", "i"),
        node("Split", "x parts", "j l", axis=1),
    ]
    names = "shape start end step pads k wide parts".split()
    feeds = [
        {"x": reals(4, 6)}
        | {name: ints(*values) for name, values in zip(names, lists, strict=True)}
        | {"from": np.array(1, "f4"), "to": np.array(to, "f4"), "by": np.array(by, "f4")}
        | {"depth": ZERO + depth}
        for *lists, to, by, depth in [
            ([2, 3, 4], [1], [LAST], [2], [1, 0, 0, 2], [2], [2, 3], [1, 5], 3, 0.3, 6),
            ([0, -1, 1], [-1], [-LAST], [-1], [0, -2, 3, 1], [6], [0, 1], [6, 0], -4, -1, 2),
            ([-1, 0, 2], [9], [2], [1], [0, 0, 0, 0], [1], [1, 1], [3, 3], 0, 1, 1),
            ([1, 1, 24], [LAST], [-LAST], [LAST], [2, 2, -1, 0], [3], [5, 2], [2, 4], 2, 1, 9),
        ]
    ]
    check(nodes, feeds, {}, axis=ints(1), off_on=np.float32([0, 1]))


def broadcasting():
    """An axis that is 1 only at run time broadcasts."""
    nodes = [
        node("Add", "x y", "a"),
        node("Mul", "a x", "b"),
        node("Less", "x y", "less"),
        node("Where", "less y w", "c"),
        node("Max", "x y", "d"),
        node("PRelu", "a y", "e"),
        node("Einsum", "x y", "f", equation="ij,ij->i"),
        node("Shape", "y", "s"),
        node("Expand", "x s", "g"),
        node("Unsqueeze", "x inner", "rows"),
        node("Unsqueeze", "y outer", "columns"),
        node("MatMul", "rows columns", "h"),
    ]
    sizes = [(3, 5, 3, 5), (1, 5, 4, 1), (2, 1, 1, 5), (1, 1, 1, 1), (0, 5, 1, 5)]
    feeds = [{"x": reals(a, b), "y": reals(c, d)} for a, b, c, d in sizes]
    axes = {"x": "a b", "y": "c d"}
    check(nodes, feeds[:-1], axes, w=reals(5), inner=ints(2, 3), outer=ints(2, 3))
    check(nodes[:2], feeds[-1:], axes)


def windows():
    pool = {"kernel_shape": [3, 2], "strides": [2, 2]}
    uneven = pool | {"pads": [1, 0, 2, 1], "ceil_mode": 1}
    nodes = [
        node("Conv", "x w", "a", pads=[1, 1, 1, 1], strides=[2, 1]),
        node("Conv", "x w", "b", auto_pad="SAME_UPPER", strides=[2, 3]),
        node("ConvTranspose", "x w", "c", strides=[2, 2], pads=[1, 0, 1, 0]),
        node("ConvTranspose", "x w", "d", strides=[2, 2], auto_pad="SAME_LOWER"),
        node("MaxPool", "x", "e", pads=[1, 1, 1, 1], **pool),
        node("MaxPool", "x", "f places", **uneven),
        node("AveragePool", "x", "g", pads=[1, 1, 1, 1], **pool),
        node("AveragePool", "x", "h", **uneven),
        node("GlobalAveragePool", "x", "i"),
    ]
    feeds = [{"x": reals(n, 2, h, w)} for n, h, w in [(1, 7, 6), (2, 20, 33), (1, 2, 2)]]
    check(nodes, feeds, {"x": "n c h w"}, w=reals(2, 2, 3, 2))


def resizing():
    nodes = [
        node("Resize", "x - twice", "a"),
        node("Resize", "x - odd", "b", mode="cubic"),
        node("Resize", "x - scales", "c", mode="linear", antialias=1),
        node("Shape", "x", "kept", end=2),
        node("Concat", "kept sizes", "target", axis=0),
        node("Resize", "x - - target", "d", mode="linear"),
    ]
    feeds = [
        {"x": reals(1, 2, h, w), "scales": np.float32([1, 1, a, b]), "sizes": ints(*sizes)}
        for h, w, a, b, sizes in [(5, 7, 2, 0.5, (9, 4)), (10, 2, 0.7, 1, (10, 2))]
    ]
    twice, odd = np.float32([1, 1, 2, 2]), np.float32([1, 1, 0.7, 1.01])
    check(nodes, feeds, {"x": "- - h w"}, twice=twice, odd=odd)


def layers():
    nodes = [
        node("LSTM", "x w r", "a last", hidden_size=3, direction="bidirectional"),
        node("LayerNormalization", "x gain", "b"),
        node("Softmax", "x", "c", axis=0),
        node("CumSum", "x axis", "d"),
        node("ArgMax", "x", "e", select_last_index=1),
        node("Attention", "x x x", "f", q_num_heads=2, kv_num_heads=2, is_causal=1),
        node("Split", "x", "g h", num_outputs=2),
        node("TopK", "x one", "i j", axis=0),
        node("Unsqueeze", "x parts", "signal"),
        node("DFT", "signal - axis", "k", onesided=1),
    ]
    feeds = [{"x": reals(steps, batch, 4)} for steps, batch in [(5, 2), (2, 1), (32, 7)]]
    weights = {"w": reals(2, 12, 4), "r": reals(2, 12, 3), "gain": reals(4)}
    weights |= {"one": ints(1), "parts": ints(3)}
    check(nodes, feeds, {"x": "steps batch -"}, opset=23, axis=ZERO, **weights)


def selection():
    nodes = [
        node("NonZero", "x", "a"),
        node("Transpose", "a", "places"),
        node("GatherND", "x places", "b"),
        node("Compress", "x mask", "c", axis=0),
        node("Compress", "x mask", "d"),
        node("Unique", "x", "e f g h"),
        node("Unique", "x", "i j k l", sorted=0),
        node("Unique", "x", "m n o p", axis=0),
        node("Unique", "x", "q r s t", axis=-1, sorted=0),
    ]
    feeds = [
        {"x": np.float32(random.integers(-high, high + 1, shape)), "mask": reals(length) > 0}
        for high, shape, length in [(1, (30, 2), 30), (4, (3, 9), 2), (0, (2, 2), 1)]
    ]
    check(nodes, feeds, {"x": "rows columns", "mask": "length"})
    words = np.array(["pear", "", "é", "pea", "pear", "Z", ""], object)
    check([node("Unique", "x", "a b c d")], [{"x": words}], {"x": "n"}, "b c d")


def boxes():
    nodes = [
        node("NonMaxSuppression", "boxes scores limit overlap least", "a"),
        node("NonMaxSuppression", "sides scores limit overlap", "b", center_point_box=1),
        node("NonMaxSuppression", "boxes scores", "c"),
        node("Abs", "boxes", "sides"),
    ]
    feeds = [
        {"boxes": reals(n, count, 4), "scores": reals(n, classes, count), "limit": ints(limit)}
        for n, classes, count, limit in [(2, 3, 40, 5), (1, 1, 200, LAST), (1, 2, 1, 0)]
    ]
    axes = {"boxes": "n count -", "scores": "n classes count"}
    check(nodes, feeds, axes, overlap=np.float32([0.3]), least=np.float32([0.2]))


def body(nodes, outputs, **carried):
    """A loop's body, whose carried values may have any sizes."""
    inner = graph(nodes, {"turn": ZERO, "go": YES, **carried}, outputs)
    for port in inner.input[2:]:
        port.type.tensor_type.ClearField("shape")
    return inner


def loops():
    x = reals(3)
    doubling = [
        node("Add", "p p", "q"),
        node("Identity", "q", "row"),
        node("Concat", "seen q", "longer", axis=0),
        node("ReduceMax", "q", "top", keepdims=0),
        node("Less", "top bound", "more"),
    ]
    grows = body(doubling, "more q longer row top", p=x, seen=x)
    counts = body([node("Gather", "x turn", "item")], "go item")
    appends = body([node("Mul", "x x", "s"), node("SequenceInsert", "list s", "new")], "go new")
    appends.input.append(onnx.helper.make_tensor_sequence_value_info("list", 1, None))
    adding = [node("Add", "total item", "next"), node("Identity", "next", "row")]
    sums = graph(adding, {"total": x[0], "item": x[0]}, "next row")
    branches = {
        "then_branch": graph([node("Concat", "x x", "both", axis=0)], {}, "both"),
        "else_branch": graph([node("Neg", "x", "negated")], {}, "negated"),
    }
    nodes = [
        node("Loop", "- yes x x", "a b c d", body=grows),
        node("Size", "x", "n"),
        node("Loop", "n yes", "e", body=counts),
        node("SequenceEmpty", "", "none"),
        node("Loop", "turns yes none", "squares", body=appends),
        node("ConcatFromSequence", "squares", "f", axis=0),
        node("ConcatFromSequence", "squares", "g", axis=1, new_axis=1),
        node("SequenceAt", "squares minus", "h"),
        node("Scan", "start x", "i j", body=sums, num_scan_inputs=1),
        node("Less", "n turns", "short"),
        node("If", "short", "k", **branches),
    ]
    feeds = [
        {"x": abs(reals(n)) + 1, "bound": np.array(bound, "f4"), "turns": ZERO + turns}
        for n, bound, turns in [(3, 100, 4), (1, 0, 1), (20, 1e9, 2)]
    ]
    constants = {"yes": YES, "minus": ZERO - 1, "start": np.float32(0)}
    check(nodes, feeds, {"x": "n"}, "a b c d e f g h i j k", **constants)

    # With no turn, a stack still has the shape of its rows.
    never = {"x": x, "bound": np.array(0, "f4"), "start": np.array(False)}
    ours, _ = build([node("Loop", "- start x x", "a b c d", body=grows)], never, {"x": "n"})
    compare("no turn", ours(never), [x, x, reals(0, 3), reals(0)])


def faults():
    """Sizes that do not fit stop the call, with the node and the shapes."""
    nodes = [node("Add", "x y", "a", name="sum"), node("Reshape", "a shape", "b", name="fold")]
    nodes.append(node("Squeeze", "b", "c"))
    good = {"x": reals(6), "y": reals(6), "shape": ints(2, 3)}
    ours, _ = build(nodes, good, {"x": "m", "y": "n"}, "c")
    for change, words in [
        ({"y": reals(4)}, "'sum' ('Add', opset 19): the shapes [6] and [4] do not broadcast"),
        ({"shape": ints(4, -1)}, "'fold' ('Reshape', opset 19): the shape [6] cannot become [4,1]"),
        ({"shape": ints(-2, -3)}, "the size -2 is negative"),
        ({"shape": ints(2**32 + 2, 3)}, "cannot become"),
        ({"shape": ints(1, 6)}, "its result has another rank when axis 0 of the shape [1,6] is 1"),
    ]:
        try:
            ours(good | change)
        except dslc.Error as error:
            assert words in str(error), error
        else:
            raise AssertionError(words)


def decoder():
    """One library generates 100 tokens, from an empty cache and a prompt of three."""
    nodes = [
        node("Shape", "keys", "pasts", start=1, end=2),
        node("Shape", "tokens", "news", start=1),
        node("Squeeze", "pasts", "past"),
        node("Squeeze", "news", "new"),
        node("Add", "past new", "total"),
        node("Range", "past total one", "positions"),
        node("Gather", "words tokens", "a"),
        node("Gather", "places positions", "b"),
        node("Add", "a b", "x"),
        node("MatMul", "x projection", "qkv"),
        node("Split", "qkv", "q k v", axis=2, num_outputs=3),
        node("Concat", "keys k", "all_keys", axis=1),
        node("Concat", "values v", "all_values", axis=1),
        node("Transpose", "all_keys", "turned", perm=[0, 2, 1]),
        node("MatMul", "q turned", "scores"),
        node("Unsqueeze", "total zeros", "totals"),
        node("Concat", "pasts zeros", "starts", axis=0),
        node("Concat", "totals totals", "ends", axis=0),
        node("Slice", "causal starts ends", "mask"),
        node("Where", "mask scores never", "masked"),
        node("Softmax", "masked", "attention"),
        node("MatMul", "attention all_values", "mixed"),
        node("Add", "x mixed", "y"),
        node("MatMul", "y head", "logits"),
    ]
    feed = {"tokens": ints(3, 1, 4)[None], "keys": reals(1, 0, 8), "values": reals(1, 0, 8)}
    ours, theirs = build(
        nodes, feed, {"tokens": "- new", "keys": "- past -", "values": "- past -"},
        "logits all_keys all_values", words=reals(50, 8), places=reals(128, 8),
        projection=reals(8, 24) / 4, head=reals(8, 50), causal=np.tri(128, dtype=bool),
        never=np.float32(-np.inf), one=ZERO + 1, zeros=ints(0),
    )  # fmt: skip
    text = []
    while len(text) < 100:
        logits, keys, values = ours(feed)
        for result, wanted in zip([logits, keys, values], theirs(feed), strict=True):
            np.testing.assert_allclose(result, wanted, atol=1e-4, strict=True)
        text.append(logits[0, -1].argmax())
        feed = {"tokens": ints(text[-1])[None], "keys": keys, "values": values}
    assert keys.shape == (1, 102, 8) and len(set(text)) > 10, text


onnxruntime.set_default_logger_severity(3)
for group in sys.argv[1:]:
    if group not in OPTIONS:
        globals()[group]()
