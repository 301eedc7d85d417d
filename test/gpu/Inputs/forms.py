"""usage: forms.py KIND... Each way to lay a map on work groups agrees with NumPy, with static sizes
and with free ones. It runs on whichever device the environment offers."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows
from numpy.testing import assert_allclose

import dslc

FLAGS = ["--gpu", "--gpu-least-work=0"]
random = np.random.default_rng(3)


def check(manner, parameters, body, expected, *sizings, tolerance=1e-5):
    """`parameters` gives each one's type and the letters of its extents."""

    def compiled(extents):
        declared = [f"input tensor<{t}>[{', '.join(map(extents, axes))}] {name};"
                    for name, (t, axes) in parameters.items()]  # fmt: skip
        source = Path("form.dsl")
        source.write_text("\n".join(["import arrays; import nn; import sorting;", *declared, body]))
        command = ["dslc", source, *FLAGS, "--explain", "--verify-each", "-o", "form"]
        explained = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        assert re.search(manner, explained) and "on the host, as" not in explained, explained
        return dslc.compile(source, options=FLAGS)

    letters = "".join(sizings[0])
    body = re.sub(
        rf"\b[{letters}]\b",
        lambda m: next(
            f"shape({n})[{a.index(m[0])}]" for n, (_, a) in parameters.items() if m[0] in a
        ),
        body,
    )
    static, free = compiled(lambda axis: str(sizings[0][axis])), compiled(lambda axis: "?")
    for program, sizes in [(static, sizings[0]), *((free, sizes) for sizes in sizings)]:
        inputs = {
            name: (9 * random.standard_normal([sizes[axis] for axis in axes])).astype(scalar)
            for name, (scalar, axes) in parameters.items()
        }
        wanted = expected(*(x.astype(np.float64) for x in inputs.values()))
        found = program.run(**inputs)["out"]
        assert_allclose(found, wanted, atol=tolerance * np.abs(wanted).max(initial=0), err_msg=body)


def products():
    def pair(a, b, scalar="float32"):
        return {"a": (scalar, a), "b": (scalar, b)}

    sizes = [
        dict(M=37, K=21, N=45),
        dict(M=9, K=1030, N=8),
        dict(M=3, K=9, N=40),
        dict(M=9, K=0, N=9),
    ]
    check("in tiles", pair("MK", "KN"), "output auto out = a • b;", np.matmul, *sizes)
    check(
        "in tiles",
        pair("BMK", "BNK", "int32"),
        "output auto out = [ 1 + min{ abs(a[h, i, k] - b[h, j, k]) | k in 0..<K }"
        " | h in 0..<B, i in 0..<M, j in 0..<N ];",
        lambda a, b: 1 + np.abs(a[:, :, None] - b[:, None]).min(-1),
        dict(B=2, M=11, K=34, N=19),
    )
    check(
        "in tiles",
        pair("CHW", "FCRS", "float64"),
        "output auto out = [ sum{ a[c, y + r, x + s] * b[f, c, r, s]"
        " | c in 0..<C, r in 0..<R, s in 0..<S }"
        " | f in 0..<F, y in 0..H - R, x in 0..W - S ];",
        lambda a, b: np.einsum("cyxrs,fcrs->fyx", windows(a, b.shape[2:], (1, 2)), b),
        dict(C=15, H=7, W=9, F=10, R=3, S=2),
    )


def long_products():
    pair = {"a": ("float32", "MK"), "b": ("float32", "KN")}
    body = "output auto out = abs(a) • abs(b);"
    sizes = dict(M=70, K=40_000, N=65), dict(M=1100, K=333, N=900)
    check("in tiles", pair, body, lambda a, b: abs(a) @ abs(b), *sizes, tolerance=2e-6)


def stencils():
    check(
        "its windows",
        {"a": ("float32", "HW"), "b": ("float32", "RS")},
        "output auto out = [ sum{ b[r, s] * a[max(min(y + r, H - 1), 0), x + s]"
        " | r in 0..<R, s in 0..<S }"
        " | y in 0..<H, x in 0..W - S ];",
        lambda a, b: sum(
            b[r, s] * windows(a, b.shape[1], 1)[np.minimum(np.arange(len(a)) + r, len(a) - 1), :, s]
            for r, s in np.ndindex(b.shape)
        ),
        dict(H=35, W=47, R=9, S=11),
        dict(H=2, W=3, R=9, S=1),
    )
    check(
        "its windows",
        {"a": ("int16", "DHW"), "b": ("int16", "R")},
        "output auto out = [ max{ a[z + r, y, x] + b[r] | r in 0..<R }"
        " | z in 0..D - R, y in 0..<H, x in 0..<W ];",
        lambda a, b: (windows(a, len(b), 0) + b).max(-1),
        dict(D=110, H=2, W=5, R=71),
    )


def rows():
    def softmax(a):
        powers = np.exp(a - a.max(1, keepdims=True))
        return powers / powers.sum(1, keepdims=True)

    matrix = {"a": ("float32", "MN")}
    sizes = dict(M=5, N=300), dict(M=70, N=3), dict(M=2, N=33)
    check("work items for each", matrix, "output auto out = nn.softmax(a);", softmax, *sizes)

    def relaxed(row):
        for turn in range(3):
            row = row[::-1] - row.mean()
            row[turn] = row.max()
        return row

    body = """function auto relaxed<n>(tensor[n] given) {
        auto row = given;
        foreach (int turn in 0..<3) {
            real middle = mean(row);
            auto turned = [ row[n - 1 - i] - middle | i in 0..<n ];
            foreach (int i in 0..<n) { row[i] = turned[i]; }
            row[turn] = max(row);
        }
        return row;
    }
    output auto out = [ relaxed(a[i]) | i in 0..<M ];"""
    check("work items for each", matrix, body, lambda a: [*map(relaxed, a)], dict(M=3, N=150))


def totals():
    vector = {"a": ("float32", "N")}
    body = "output auto out = [sum(a * a), min(a), real(sum(a > 1))];"
    check(
        "on the GPU",
        vector,
        body,
        lambda a: [a @ a, a.min(), (a > 1).sum()],
        dict(N=1300),
        dict(N=1),
    )
    body = """auto counts = full({8}, 0); auto sums = full({8}, 0.0);
    foreach (int i in 0..<N) { counts[bit_and(int(abs(a[i])), 7)] += 1; }
    function real f(tensor[8] t) = sum{ t[bit_and(int(abs(a[i])), 7)] * a[i] | i in 0..<N };
    output auto out = counts + grad(f)(sums);"""
    check(
        "on the GPU",
        vector,
        body,
        lambda a: np.bincount(abs(a).astype(int) & 7, a + 1),
        dict(N=700),
    )


def orders():
    for scalar in "float32", "float64":
        matrix = {"a": (scalar, "MN")}
        body = "output auto out = arrays.cumsum(2 * a, 1, true, true);"
        check("on the GPU", matrix, body,
              lambda a: np.cumsum(2 * a[:, ::-1], 1)[:, ::-1] - 2 * a,
              dict(M=1, N=1100), dict(M=3, N=9))  # fmt: skip
        body = "output auto out = sorting.sort(2 * a);"
        check(
            "on the GPU",
            {"a": (scalar, "N")},
            body,
            lambda a: np.sort(2 * a),
            dict(N=2100),
            dict(N=2),
        )


def long_vectors():
    for result, reference, length, tolerance in [
        ("arrays.cumsum(abs(a))", lambda a: abs(a).cumsum(), 5_000_011, 2e-7),
        ("sum(abs(a))", lambda a: abs(a).sum(), 5_000_011, 5e-7),
        ("sorting.sort(-a)", lambda a: np.sort(-a), 300_001, 0),
    ]:
        vector, body = {"a": ("float32", "N")}, f"output auto out = {result};"
        check("on the GPU", vector, body, reference, dict(N=length), tolerance=tolerance)


for kind in sys.argv[1:]:
    globals()[kind]()
