"""Text, categories and named columns, against ONNX Runtime."""

import csv
import subprocess

import numpy as np
import onnx
from models import compare, graph, model, node, random, reals
from runtime import check, run_groups, run_runtime
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, StringTensorType
from sklearn import compose, feature_extraction, linear_model, pipeline, preprocessing

import dslc

ML = "ai.onnx.ml"
WORDS = np.array("the cat The dog Ünd straße a I x_1 42 it's big-top ÉTÉ été".split())


def strings(*values):
    return np.array(values, dtype=object)


def text_operators():
    x = {"x": strings("a b  c", "", " lead", "é,ü", "ab12")}
    check(
        [
            node("StringSplit", "x", "a counts"),
            node("StringSplit", "x", "b parts", delimiter=" ", maxsplit=1),
            node("StringConcat", "x tail", "c"),
            node("RegexFullMatch", "x", "d", pattern=r"[a-z]+\d*|.,."),
            node("Tokenizer", "x", "e", domain="com.microsoft", mark=0, mincharnum=1,
                 pad_value="#", separators=[" ", ","]),
        ],
        x, 20, tail=strings('"$0'),
    )  # fmt: skip
    grams = {
        "ngram_counts": [0, 3], "ngram_indexes": [4, 0, 1, 2, 3], "min_gram_length": 1,
        "max_gram_length": 2, "pool_int64s": [1, 2, 3, 1, 2, 3, 1], "weights": [1.0, 2, 3, 4, 5],
    }  # fmt: skip
    check(
        [
            node("TfIdfVectorizer", "x", mode.lower(), mode=mode, max_skip_count=skips, **grams)
            for skips, mode in enumerate(["TF", "IDF", "TFIDF"])
        ],
        {"x": random.integers(5, size=(3, 12))},
    )


def documents():
    texts = strings("", "?", *(" ".join(random.choice(WORDS, n)) for n in range(1, 30)))
    for vectoriser in [
        feature_extraction.text.TfidfVectorizer(ngram_range=(1, 2)),
        feature_extraction.text.CountVectorizer(lowercase=False, stop_words=["the"]),
    ]:
        steps = pipeline.make_pipeline(vectoriser, linear_model.LogisticRegression())
        steps.fit(texts, np.arange(len(texts)) % 3)
        options = {"zipmap": False}, {"locale": "C.UTF-8"}
        built = to_onnx(
            steps, initial_types=[("text", StringTensorType([None, 1]))], target_opset=19,
            options={type(steps[1]): options[0], type(vectoriser): options[1]},
        )  # fmt: skip
        onnx.save(built, "text.onnx")
        found = dslc.compile("text.onnx").predict(texts)
        compare(repr(vectoriser), found, run_runtime(built, {"text": texts.reshape(-1, 1)}))


def categorical_splits():
    """A chain of tests for equality with one target is one test of a set, as LightGBM writes it."""
    sets = [[3, 1, 40, 7], [0, 2], [5, 300, 1.5]]
    columns = {name: [] for name in "treeids nodeids modes values truenodeids falsenodeids".split()}
    leaves = []
    for tree, members in enumerate(sets):
        n = len(members)
        rows = [(k, "BRANCH_EQ", float(value), n + 1, k + 1) for k, value in enumerate(members)]
        for row in [*rows, (n, "LEAF", 0.0, 0, 0), (n + 1, "LEAF", 0.0, 0, 0)]:
            for column, value in zip(columns.values(), (tree, *row), strict=True):
                column.append(value)
        leaves.append(n + 1)
    forest = node(
        "TreeEnsembleRegressor", "x", domain=ML, n_targets=1,
        nodes_featureids=[0] * len(columns["modes"]), target_treeids=range(3),
        target_nodeids=leaves, target_ids=[0] * 3, target_weights=[1.0, 2.0, 4.0],
        **{f"nodes_{name}": column for name, column in columns.items()},
    )  # fmt: skip
    values = [*range(-2, 9), -0.0, 0.5, 1.5, 32, 33, 35, 40, 64, 67, 300, 1e20, np.nan, np.inf]
    check([forest], {"x": np.float32(values).reshape(-1, 1)})


def named_columns():
    towns = strings("Oslo", "São Paulo", "a,b", 'say "x"')
    table = {"town": random.choice(towns, (40, 1)), "age": reals(40, 1)}
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore")
    parts = [("town", encoder, [0]), ("age", preprocessing.StandardScaler(), [1])]
    steps = pipeline.make_pipeline(
        compose.ColumnTransformer(parts), linear_model.LogisticRegression()
    ).fit(np.hstack(list(table.values())), np.arange(40) % 3)
    types = [("town", StringTensorType([None, 1])), ("age", FloatTensorType([None, 1]))]
    options = {type(steps[1]): {"zipmap": False}}
    built = to_onnx(steps, initial_types=types, options=options, target_opset={"": 19, ML: 3})
    onnx.save(built, "people.onnx")
    table["town"][3] = "unseen"
    labels, chances = run_runtime(built, table)

    predict = dslc.compile("people.onnx").predict
    whole = predict(**table)
    compare("a table", [whole.label, whole.probabilities], [labels, chances])
    compare("columns", predict(table["town"].ravel(), table["age"].ravel()), [labels, chances])
    compare("a row", predict(table["town"][5], table["age"][5]), [labels[5:6], chances[5:6]])

    with open("people.csv", "w", newline="", encoding="utf-8-sig") as file:
        rows = zip(table["age"].ravel(), range(40), table["town"].ravel(), strict=True)
        csv.writer(file).writerows([("age", "unused", "town"), *rows])
    command = ["dslc", "call", "--batch", "people.onnx", "people.csv", "--outputs=probabilities"]
    subprocess.run([*command, "-o", "chances.npy"], check=True)
    compare("a CSV", [np.load("chances.npy").reshape(chances.shape)], [chances])


def many_strings():
    """A long table of ASCII takes another way to C than other strings do."""
    source = "export function int size(string text) = length(bytes(text));"
    size = dslc.compile(source).size.batch
    for words in WORDS[:4], WORDS:
        texts = random.choice([*words, ""], 500)
        np.testing.assert_array_equal(size(texts), [len(text.encode()) for text in texts])
    np.testing.assert_raises(ValueError, size, np.array(["a", "\0b"] * 100))


def cut_outputs():
    x = reals(1, 4)
    nodes = [node("Relu", "x", "hidden"), node("Bernoulli", "hidden")]
    onnx.save(model(graph(nodes, {"x": x})), "cut.onnx")
    found = dslc.compile("cut.onnx", options=["--outputs=hidden"]).predict(x)
    compare("before an operator that is refused", [found], [np.maximum(x, 0)])


run_groups(globals())
