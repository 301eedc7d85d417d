#!/usr/bin/python3
"""Time and memory to compile 500 trees of depth 6, beside `cc -O2` on them as nested branches."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "onnx" / "Inputs"))
from models import graph, node, random, reals, save  # noqa: E402

TREES, BRANCHES, NODES, FEATURES = 500, 63, 127, 64
LIMIT_S, LIMIT_MB = 2, 500
dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))
features, values = random.integers(FEATURES, size=(TREES, NODES)), reals(TREES, NODES)


def write_model():
    trees, numbers = np.indices((TREES, NODES)).reshape(2, -1)
    leaf = numbers >= BRANCHES
    lists = {
        "nodes_treeids": trees,
        "nodes_nodeids": numbers,
        "nodes_modes": np.where(leaf, "LEAF", "BRANCH_LT"),
        "nodes_featureids": features.ravel(),
        "nodes_values": values.ravel(),
        "nodes_truenodeids": (2 * numbers + 1) * ~leaf,
        "nodes_falsenodeids": (2 * numbers + 2) * ~leaf,
        "target_treeids": trees[leaf],
        "target_nodeids": numbers[leaf],
        "target_ids": 0 * trees[leaf],
        "target_weights": values.ravel()[leaf],
    }
    attributes = {name: array.tolist() for name, array in lists.items()}
    forest = node("TreeEnsembleRegressor", "x", domain="ai.onnx.ml", **attributes)
    save("trees.onnx", graph([forest], {"x": reals(1, FEATURES)}))


def nested(tree, at=0):
    if at >= BRANCHES:
        return f"sum += {values[tree, at]};\n"
    test = f"x[{features[tree, at]}] < {values[tree, at]}"
    return f"if ({test}) {{ {nested(tree, 2 * at + 1)} }} else {{ {nested(tree, 2 * at + 2)} }}"


def measure(name, *command):
    subprocess.run(["/usr/bin/time", "-f", "%e %M", "-o", "used", *command], check=True)
    seconds, kilobytes = map(float, Path("used").read_text().split())
    print(f"{name:32}{seconds:7.2f} s {kilobytes / 1024:6.0f} MB", flush=True)
    return seconds, kilobytes / 1024


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    write_model()
    body = "".join(nested(tree) for tree in range(TREES))
    Path("nested.c").write_text(f"double score(double *x) {{ double sum = 0; {body} return sum; }}")
    ours = [
        measure("dslc --emit=shared", dslc, "trees.onnx", "--emit=shared"),
        measure("dslc --emit=c", dslc, "trees.onnx", "--emit=c", "-o", "trees.c"),
        measure("cc -O2 on that file", "cc", "-O2", "-c", "trees.c"),
    ]
    peer, _ = measure("cc -O2 on nested branches", "cc", "-O2", "-c", "nested.c")
print(f"the library builds {peer / ours[0][0]:.0f} times as fast as the nested branches")
sys.exit(any(seconds > LIMIT_S or megabytes > LIMIT_MB for seconds, megabytes in ours))
