"""Compares the importer with ONNX Runtime, on what ONNX's own operator tests leave out."""

import subprocess

import numpy as np
import onnx
from models import call, compare, compile_model, ints, node, random, reals, with_symbols
from runtime import check, run_groups, run_runtime

ML = "ai.onnx.ml"


def windows():
    x = {"x": reals(2, 4, 7, 6)}
    uneven = {"pads": [0, 1, 2, 0], "strides": [2, 1]}
    check(
        [
            node("Conv", "x w b", "a", group=2, dilations=[2, 1], **uneven),
            node("Conv", "x w", "c", group=2, auto_pad="SAME_LOWER", strides=[2, 3]),
            node("ConvTranspose", "x t b", "d", group=2, output_padding=[1, 0], **uneven),
            node("ConvTranspose", "x t", "e", strides=[2, 2], output_shape=[14, 12]),
            node("ConvTranspose", "x t", "f", strides=[2, 2], auto_pad="SAME_LOWER"),
        ],
        x, w=reals(6, 2, 3, 2), t=reals(4, 3, 3, 3), b=reals(6),
    )  # fmt: skip
    pool = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 2, 1], "ceil_mode": 1}
    check(
        [
            node("MaxPool", "x", "a places", **pool),
            node("MaxPool", "x", "b columns", storage_order=1, **pool),
            node("AveragePool", "x", "c", **pool),
            node("AveragePool", "x", "d", count_include_pad=1, **pool),
            node("LRN", "x", "e", size=3, alpha=0.5),
        ],
        x,
    )
    check([node("Conv", "x w", pads=[1, 2])], {"x": reals(1, 2, 9)}, w=reals(3, 2, 4))


def resizing():
    x = {"x": reals(1, 2, 5, 7)}
    placings = ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
    check(
        [
            node("Resize", "x - - s", f"{mode}_{at}", mode=mode, coordinate_transformation_mode=at)
            for mode in ("nearest", "linear", "cubic")
            for at in placings
        ],
        x, s=ints(1, 2, 9, 4),
    )  # fmt: skip
    scales = np.float32([1, 1, 0.6, 2.5])
    check([node("Resize", "x s", "a"), node("Resize", "x s", "b", mode="linear")], x, 10, s=scales)


def regions():
    x = reals(2, 4, 9, 8)
    boxes = np.float32([[0, 0, 7, 8], [1.3, 2.2, 3.1, 2.4], [-4, -3, 20, 5], [5, 5, 5, 5]])
    size = {"output_height": 3, "output_width": 2}
    check(
        [
            node("RoiAlign", "x boxes at", "a", **size),
            node("RoiAlign", "x boxes at", "b", sampling_ratio=2, spatial_scale=0.5, **size),
            node("RoiAlign", "x boxes at", "c", mode="max", sampling_ratio=3, **size),
            node("RoiAlign", "x boxes at", "d", coordinate_transformation_mode="output_half_pixel"),
        ],
        {"x": x, "boxes": boxes, "at": ints(0, 1, 1, 0)},
    )
    shape = {"pads": [1, 0, 1, 1], "strides": [2, 1], "group": 2, "offset_group": 2}
    check(
        [node("DeformConv", "x w offsets b mask", **shape)],
        {"x": x, "offsets": 2 * reals(2, 24, 5, 8), "mask": reals(2, 12, 5, 8)},
        w=reals(6, 2, 3, 2), b=reals(6),
    )  # fmt: skip


def halves():
    x = reals(3, 8).astype(np.float16)
    x[0, :4] = [65504, 6e-8, np.inf, -0.0]
    wide = np.float32([1 + 2**-11, 1 + 3 * 2**-11, 65519, 65520, 2**-25, 1.1 * 2**-25, np.nan])
    check(
        [
            node("Mul", "x w", "a"),
            node("Cast", "x", "b", to=1),
            node("Cast", "wide", "c", to=10),
            node("Cast", "wide", "brief", to=16),
            node("Cast", "brief", "d", to=1),
        ],
        {"x": x, "wide": wide}, outputs="a b c d", w=np.float16([0.5, 2, 1, 4] * 2),
    )  # fmt: skip


def recurrence():
    inputs = {"x": reals(5, 3, 4), "lengths": np.int32([5, 2, 4]), "h": reals(2, 3, 6)}
    both = {"hidden_size": 6, "direction": "bidirectional"}
    for operator, gates, more, outputs, options in [
        ("RNN", 1, "", "y last", {"activations": ["Relu", "Tanh"]}),
        ("GRU", 3, "", "y last", {"clip": 0.9}),
        ("GRU", 3, "", "y last", {"linear_before_reset": 1}),
        ("LSTM", 4, "h p", "y last cell", {}),
    ]:
        weights = {"w": reals(2, gates * 6, 4), "r": reals(2, gates * 6, 6) / 2}
        layer = node(operator, f"x w r b lengths h {more}", outputs, **both, **options)
        check([layer], inputs, b=reals(2, gates * 12), p=reals(2, 18), **weights)


def old_opsets():
    check(
        [
            node("Softmax", "x", "a"),
            node("Slice", "x", "b", starts=[1, -3], ends=[9, -1], axes=[0, 2]),
            node("Pad", "x", "c", pads=[0, 1, 2, 0, 0, 1], mode="edge"),
            node("Clip", "x", "d", min=-0.5),
            node("Split", "x", "e f", split=[1, 3], axis=2),
            node("TopK", "x", "g h", k=2),
            node("ReduceMean", "x", "i", axes=[0, 2], keepdims=0),
        ],
        {"x": reals(2, 3, 4)}, 9,
    )  # fmt: skip


def tensors():
    inputs = {"x": reals(2, 3, 3), "v": reals(3), "k": ints(-7, 7, 5)}
    check(
        [
            node("Einsum", "x v x", "a", equation="...ij,j,...kj->...ki"),
            node("Einsum", "x", "b", equation="bii"),
            node("MatMul", "v x", "c"),
            node("Mod", "k m", "d"),
            node("Div", "k m", "e"),
            node("Pow", "k p", "f"),
            node("Gather", "x m", "g", axis=-1),
            node("Cast", "x", "h", to=9),
            node("Shrink", "k", "i", lambd=5.5, bias=1.5),
        ],
        inputs, m=ints(2, -3, -1), p=ints(3, 0, 5),
    )  # fmt: skip
    newest = [node("CumProd", "x axis", "a", reverse=1), node("BitCast", "x", "b", to=6)]
    check(newest, inputs, 26, axis=np.int64(1))


def unlike_the_reference():
    """ONNX's own evaluator refuses these, or gives other results."""
    row = {"x": np.arange(20, dtype=np.float32).reshape(1, 1, 1, 20)}
    floor = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    corners = {"coordinate_transformation_mode": "align_corners", "mode": "linear"}
    check(
        [
            node("Resize", "x - fifth", "a", **floor),
            node("Resize", "x - third", "b", **corners),
            node("Resize", "x - nearly", "c", mode="linear"),
            node("Pad", "x pads", "d", mode="reflect"),
            node("GridSample", "x grid", "e", mode="bicubic", padding_mode="border"),
        ],
        row, fifth=np.float32([1, 1, 1, 0.2]), third=np.float32([1, 1, 1, 1 / 3]),
        nearly=np.float32([1, 1, 1, 1.01]), pads=ints(0, 0, 0, 2, 0, 0, 0, -1),
        grid=np.float32([[[[1.02, 0], [-1.03, 2]]]]),
    )  # fmt: skip
    check([node("LpNormalization", "x")], {"x": np.float32([[0, 0], [3, 4]])})
    check([node("Pow", "x p")], {"x": np.float32([-1]), "p": ints(2**24 + 1)})
    check([node("STFT", "x step w n")], {"x": reals(2, 6)}, step=np.int64(2), w=reals(4),
          n=np.int64(4))  # fmt: skip
    bytes_ = {"x": np.uint8([[[[0, 80]]]])}
    check([node("Resize", "x - s", mode="linear")], bytes_, s=np.float32([1, 1, 1, 2]))


def overflows():
    check(
        [
            node("ReduceSum", "x", "a"),
            node("ReduceProd", "x", "b"),
            node("ReduceSumSquare", "x", "c"),
            node("CumSum", "x axis", "d"),
            node("Einsum", "x", "e", equation="i->"),
            node("MatMul", "x x", "f"),
        ],
        {"x": np.int32([2**30 + 1] * 5)}, axis=np.int64(0),
    )  # fmt: skip


def votes():
    """Classes with equal votes have equal scores, and the first wins, however it is compiled."""
    from skl2onnx import to_onnx
    from sklearn import ensemble

    x, rows = reals(200, 4), reals(2000, 4)
    np.save("rows.npy", rows)
    for classes, trees, least in [(3, 100, 2), (2, 100, 2), (4, 10, 4)]:
        forest = ensemble.RandomForestClassifier(trees, min_samples_split=least, random_state=0)
        forest.fit(x, random.integers(classes, size=len(x)))
        built = to_onnx(forest, x, options={"zipmap": False}, target_opset={"": 19, ML: 3})
        onnx.save(built, "forest.onnx")
        scores = forest.predict_proba(rows).round(12)
        ties = np.diff(np.sort(scores))[:, -1] == 0
        assert ties.sum() > 10
        for flags in [], ["-O0"], ["--backend=c"]:
            files = ["forest.onnx", "rows.npy", "-o", "labels.npy", "-o", "scores.npy"]
            subprocess.run(["dslc", "call", "--batch", *flags, *files], check=True)
            np.testing.assert_array_equal(np.load("labels.npy").ravel(), scores.argmax(1))
            found = np.load("scores.npy").reshape(scores.shape)
            np.testing.assert_allclose(found, scores, atol=1e-7)
            np.testing.assert_array_equal(np.diff(np.sort(found))[:, -1] == 0, ties)


def features():
    x = reals(6, 3)
    x[1, 2], x[3] = np.nan, 0
    check(
        [
            node("Imputer", "x", "a", domain=ML, imputed_value_floats=[1.0, 2.0, 3.0],
                 replaced_value_float=np.nan),
            node("Normalizer", "a", "b", domain=ML, norm="L2"),
            node("Normalizer", "a", "c", domain=ML, norm="MAX"),
            node("OneHotEncoder", "k", "d", domain=ML, cats_int64s=[7, 1, 3]),
            node("LabelEncoder", "k", "e", domain=ML, keys_int64s=[7, 1, 3],
                 values_strings=["$0", 'b"', "é"], default_string="?"),
            node("CategoryMapper", "e", "f", domain=ML, cats_strings=["é", "$0"],
                 cats_int64s=[5, 6]),
            node("FeatureVectorizer", "a b", "g", domain=ML, inputdimensions=[2, 4]),
        ],
        {"x": x, "k": ints(3, 2, 7, 1)},
    )  # fmt: skip


def trees():
    """Every kind of test, on values at the thresholds and on missing ones."""
    modes = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"] * 2
    count = len(modes)
    stumps = node(
        "TreeEnsembleRegressor", "x", domain=ML, n_targets=2, base_values=[0.5, 1.0],
        nodes_treeids=np.repeat(range(count), 3).tolist(), nodes_nodeids=[0, 1, 2] * count,
        nodes_modes=[word for mode in modes for word in (f"BRANCH_{mode}", "LEAF", "LEAF")],
        nodes_featureids=[0] * 3 * count, nodes_values=[0.1] * 3 * count,
        nodes_truenodeids=[1, 0, 0] * count, nodes_falsenodeids=[2, 0, 0] * count,
        nodes_missing_value_tracks_true=[0] * 18 + [1] * 18,
        target_treeids=range(count), target_nodeids=[1] * count, target_ids=[0] * 7 + [1] * 5,
        target_weights=[2.0 ** (tree % 7) for tree in range(count)],
    )  # fmt: skip
    near = np.nextafter(np.float32(0.1), np.float32([0, 0.1, 1]))
    check([stumps], {"x": np.float32([*near, np.nan, np.inf, -np.inf]).reshape(-1, 1)})


def estimators():
    from skl2onnx import to_onnx
    from sklearn import ensemble, linear_model, neighbors, svm

    x = reals(90, 4)
    number = (x[:, 0] * x[:, 1] + x[:, 2]).astype(np.float64)
    noisy = number + random.normal(size=90) / 2
    three, two = np.digitize(noisy, [-0.5, 0.5]), (noisy > 0) * 5 + 2
    words = np.array(["low", "mid", "high"])[three]
    few = {"n_estimators": 5, "random_state": 0}
    for estimator, y in [
        (svm.SVC(probability=True, random_state=0), three),
        (svm.SVC(probability=True, random_state=0, kernel="sigmoid"), two),
        (svm.SVC(kernel="poly", coef0=1), two),
        (svm.SVR(kernel="linear"), number),
        (linear_model.LogisticRegression(), words),
        (ensemble.RandomForestClassifier(**few), two),
        (ensemble.GradientBoostingClassifier(**few), two),
        (ensemble.GradientBoostingClassifier(**few), three),
        (ensemble.ExtraTreesRegressor(**few), np.c_[number, noisy]),
        (neighbors.KNeighborsRegressor(3), number),
    ]:
        options = {"zipmap": False} if hasattr(estimator.fit(x, y), "classes_") else None
        built = to_onnx(estimator, x, options=options, target_opset={"": 19, ML: 3})
        inputs = {"X": reals(40, 4)}
        expected = run_runtime(built, inputs)
        if options:
            # For a forest with two classes, ONNX Runtime 1.26 gives negative probabilities.
            expected[0] = estimator.predict(inputs["X"]).astype(expected[0].dtype)
        if hasattr(estimator, "predict_proba"):
            expected[1] = np.float32(estimator.predict_proba(inputs["X"]))
        compare(repr(estimator), call(built, inputs), expected)
        if y is two or y is number:
            free = compile_model(with_symbols(built, X="rows features"))
            compare("with free sizes", free(inputs), expected)


run_groups(globals())
