"""usage: numerics.py COMPILER FOLDER

Compares long scans, variances, histograms and lgamma with NumPy and SciPy, on awkward numbers.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import special

rng = np.random.default_rng(3)
near = np.concatenate([[0], 2.0 ** -np.arange(1, 50, 3)])
POSITIVE = np.concatenate(
    [rng.uniform(0, 14, 500), 10.0 ** rng.uniform(-30, 30, 100), 1 + near, 1 - near, 2 + near]
)
DATA = {
    "terms": rng.standard_normal((2, 20011)) * 10.0 ** rng.integers(-6, 6, (2, 20011)),
    "counts": rng.integers(-1000, 1000, 20011, np.int32),
    "far": (1e6 + rng.standard_normal((3, 700, 4))).astype(np.float32),
    "farther": 1e15 + rng.integers(0, 9, 1000),
    "tenths": np.append(rng.integers(-5, 30, 999) / 10, np.nan),
    "positive": POSITIVE,
    "near_one": np.concatenate([1 + near, 1 - near]),
    "negative": -rng.uniform(0, 40, 500),
    "poles": np.array([0, -0.0, -1, -7, -1e300, np.inf, -np.inf, np.nan, -1e-300]),
}
EXACT = (0, 0)


def running(x, exclusive=False, reverse=False):
    """In integers, so that the only rounding is the last."""
    whole = np.vectorize(lambda term: int(term * 2.0**200), otypes=[object])(np.float64(x))
    totals = np.cumsum(whole[..., ::-1], -1)[..., ::-1] if reverse else np.cumsum(whole, -1)
    return np.array((totals - whole * exclusive) / 2**200, np.float64)


def cases(terms, counts, far, farther, tenths, positive, near_one, negative, poles):
    """Gives code, its answer, and the relative and absolute error allowed."""
    for exclusive, reverse in np.ndindex(2, 2):
        how = f"exclusive={bool(exclusive)}, reverse={bool(reverse)}".lower()
        yield f"arrays.cumsum(terms, {how})", running(terms, exclusive, reverse), (3e-16, 0)
        narrow = running(np.float32(terms), exclusive, reverse)
        yield f"arrays.cumsum(float32(terms), {how})", narrow, (7e-8, 1e-7)
        yield f"arrays.cumsum(counts, {how})", running(counts, exclusive, reverse), EXACT
    wide = np.float64(far)
    yield "[arrays.var(far)]", [wide.var()], (1e-7, 0)
    yield "arrays.var(far, {0, -1}, 1)", wide.var((0, 2), ddof=1), (1e-7, 0)
    yield "arrays.std(1e30 * far, 1, keepdims=true) / 1e30", wide.std(1, keepdims=True), (1e-2, 0)
    yield "arrays.std(far, 1, keepdims=true)", wide.std(1, keepdims=True), (1e-7, 0)
    yield "[arrays.var(farther)]", [(farther - 1e15).var()], (1e-14, 0)
    yield "[arrays.std(counts)]", [counts.std()], (1e-7, 0)
    yield (
        "[arrays.var(full({999}, far[0, 0, 0])), arrays.var(far[0, 0], ddof=4)]",
        [0, np.inf],
        EXACT,
    )
    yield "arrays.var({ row | row in far[0] })", wide[0].var(0), (1e-7, 0)
    gaps = 2 * (terms[0] - terms[0].mean()) / 20011
    yield "grad(function(auto x) = arrays.var(x))(terms[0])", gaps, (1e-9, 0)
    yield "grad(function(auto x) = arrays.std(x))(full({3}, tenths[0]))", [0, 0, 0], EXACT
    yield "counted(float32([1, 2, 4, 6, 9]) * 1e-42, 3, -inf, inf, 1)", [2, 2, 1], EXACT
    yield "counted(tenths, 23, 0, 2.3, 1)", np.histogram(tenths, 23, (0, 2.3))[0], EXACT
    yield "counted(counts, 7, -inf, inf, 1)", np.histogram(counts, 7)[0], EXACT
    yield "edges(counts, 7)", np.histogram(counts, 7)[1], EXACT
    yield "edges(0 * counts, 2)", [-0.5, 0, 0.5], EXACT
    weighed = np.histogram(terms, 5, (-1, 1), weights=terms)[0]
    yield "counted(terms, 5, -1, 1, terms)", weighed, (1e-12, 0)
    yield "arrays.bincount(abs(counts))", np.bincount(abs(counts)), EXACT
    labels = "to_image(reshape(abs(counts[0..<12]), {3, 4}), [0, 0], identity[2])"
    yield f"arrays.bincount({labels})", np.bincount(abs(counts[:12])), EXACT
    yield "arrays.nonzero(terms > 1)", np.nonzero(terms > 1), EXACT
    yield "math.lgamma(positive)", special.gammaln(positive), (2e-15, 4e-16)
    # Beside 1 SciPy's own error is absolute, so there the series is the oracle.
    t = near_one - 1
    series = sum(special.zeta(k) * (-t) ** k / k for k in range(60, 1, -1)) - np.euler_gamma * t
    yield "math.lgamma(near_one)", series, (2e-15, 0)
    yield (
        "math.lgamma(float32(positive))",
        special.gammaln(np.float64(np.float32(positive))),
        (1e-6, 0),
    )
    yield "math.lgamma(negative)", special.gammaln(negative), (4e-15, 4e-15)
    yield "math.lgamma(poles)", [np.inf] * 7 + [np.nan, 300 * np.log(10)], (1e-15, 0)
    for name, x in ("positive", positive), ("negative", negative):
        yield f"[ digamma(x) | x in {name} ]", special.digamma(x), (1e-12, 1e-13)
    yield "[ grad(digamma)(x) | x in positive ]", special.polygamma(1, positive), (1e-12, 0)


PREAMBLE = """
import arrays;
import math;
function float64 digamma(float64 x) = grad(function(float64 y) = math.lgamma(y))(x);
function auto counted(auto x, int bins, float64 low, float64 high, auto weights) {
    auto (counts, all_edges) = arrays.histogram(x, bins, low, high, weights);
    return counts;
}
function auto edges(auto x, int bins) {
    auto (counts, all_edges) = arrays.histogram(x, bins);
    return all_edges;
}
"""


def main():
    compiler, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    table = list(cases(**DATA))
    lines, command = [PREAMBLE], [compiler, "run", "program.dsl", *sys.argv[3:], "--"]
    for name, x in DATA.items():
        np.save(folder / f"{name}.npy", x)
        lines.append(f"input tensor<{x.dtype}>{list(x.shape)} {name};")
        command.append(f"--{name}={name}.npy")
    for number, (code, answer, _) in enumerate(table):
        lines.append(f"output tensor<float64>{list(np.shape(answer))} y{number} = {code};")
        command.append(f"--o-y{number}=y{number}.npy")
    (folder / "program.dsl").write_text("\n".join(lines))
    subprocess.run(command, cwd=folder, check=True)
    for number, (code, answer, (relative, absolute)) in enumerate(table):
        found = np.load(folder / f"y{number}.npy")
        np.testing.assert_allclose(found, answer, relative, absolute, err_msg=code)


if __name__ == "__main__":
    main()
