"""usage: numpy_habits.py DSLC PREFIX"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

PREAMBLE = """
input int m;
input int k;
auto a = [ real((7 * i + 3 * j) % 11) | i in 0..<m, j in 0..<k ];
auto t = [ real((5 * i + 3 * j + l) % 7) | i in 0..<m, j in 0..<3, l in 0..<k ];
auto v = [ real(j * j % 5) | j in 0..<k ];
auto rows = [ (i * i + 1) % m | i in 0..<2 * m ];
struct Pair { tensor[?] free; tensor[k] bound; }
function void show(auto x) { print(shape(x), " ", real(x), "\\n"); }
function tensor[n] ramp(int n) = [ real(i) | i in 0..<n ];
function real weigh(tensor[?] x) = sum(x * ramp(length(x)));
function auto doubled(auto x) {
    auto y = x;
    foreach (int i in 0..<length(x)) { y[i] *= 2; }
    if (sum(y) > 20) { return -y; }
    return y;
}
function auto grown(tensor[?] x) {
    tensor[?] y = x;
    y = concat(y, y);
    return y;
}
"""

# An expression that is the same in both languages stands alone.
READS = [
    "a[::2]",
    "a[::-1]",
    "a[1::2]",
    "a[:, ::-2]",
    "t[::2, 1::-1, 2::3]",
    "a[rows]",
    "t[rows, :, ::2]",
    "t[:, [2, 0]]",
    "t[rows, rows % 3]",
    "t[:, [[0], [2]], ::2]",
    "a[a > 4]",
    "a[:, v > 0]",
    "t[t > 2]",
    "a * v",
    ("v[0..<k / 2::2]", "v[: k // 2 : 2]"),
    ("v[::k + 1]", "v[:: k + 1]"),
    ("t[sum(t, axis=2) > 5]", "t[t.sum(axis=2) > 5]"),
    ("sum(t, axis={0, 2})", "t.sum(axis=(0, 2))"),
    ("sum(t, axis=(-1, 1), keepdims=true)", "t.sum(axis=(-1, 1), keepdims=True)"),
    ("sum(int(t), axis={0, 1})", "t.sum(axis=(0, 1))"),
    ("reshape(t, {-1, 3})", "t.reshape(m * k, 3)"),
    ("reshape(t, {m, 3 * k})", "t.reshape(m, 3 * k)"),
    ("transpose(t, {2, 0, 1})", "t.transpose(2, 0, 1)"),
    ("broadcast_to(v, {m, 2, k})", "np.broadcast_to(v, (m, 2, k))"),
    ("concat(a, 2 * a, axis=1)", "np.concatenate([a, 2 * a], axis=1)"),
    ("[v, v + 1, zeros[k]]", "np.stack([v, v + 1, 0 * v])"),
    ("a • transpose(a) + identity[m]", "a @ a.T + np.eye(m)"),
    ("matmul(t, transpose(t, {0, 2, 1}))", "t @ t.transpose(0, 2, 1)"),
    ("int(a) • transpose(int(a))", "a @ a.T"),
    ("v ⊗ v", "np.outer(v, v)"),
    ("trace(v ⊗ v)", "v @ v"),
    ("[ row * sum(row) | row in a ]", "a * a.sum(axis=1, keepdims=True)"),
    ("[ [ real(i + j) | j in 0..<k ] | i in 0..<m ]", "np.add.outer(range(m), range(k))"),
    ("sum{ row | row in a }", "a.sum(axis=0)"),
    ("sum{ row | row in a, sum(row) > 9 }", "a[a.sum(axis=1) > 9].sum(axis=0)"),
    ("to_tensor({ 2 * row | row in to_sequence(a), sum(row) > 9 })", "2 * a[a.sum(axis=1) > 9]"),
    ("[ weigh(row) | row in a ]", "a @ np.arange(k)"),
    ("[ doubled(row) | row in a ]", "np.where(a.sum(axis=1, keepdims=True) > 10, -2 * a, 2 * a)"),
    ("sum([ grown(row) | row in a ])", "2 * a.sum()"),
    ("scatter_add(a, rows, v)", "a + np.outer(np.bincount(rows, minlength=m), v)"),
    ("scatter_add(int(a), rows, 1)", "a + np.bincount(rows, minlength=m)[:, None]"),
    ("Pair(ramp(m), v).bound", "v"),
    ("grad(function(tensor[k] w) = sum(a • w))(v)", "a.sum(axis=0)"),
    ("jacobian(function(tensor[k] w) = a • w)(v)", "a"),
    ("jacobian(function(vec2 w) = w[0] * v + w[1])([1, 2])", "np.stack([v, 0 * v + 1], axis=1)"),
    ("hessian(function(tensor[?] w) = sum(w * w * w))(v)", "np.diag(6 * v)"),
    ("grad(function(tensor[m,k] w) = sum(w[w > 4]) + sum(w[::2]))(a)", "1 * (a > 4) + evens"),
]

# Statements that change y, which starts as t.
WRITES = [
    "y[:, 0] = 0",
    "y[:, 1, :] = v",
    "y[::2] = [[1], [2], [3]]",
    "y[:, ::-1] += t",
    "y[y > 3] = -1",
    "y[rows] += 1",
    "y[:, [0, 2], ::2] = 9",
    "(y[:, 0], y[:, 2]) = (t[:, 2], t[:, 0])",
]


def expected(m, k):
    i, j, last = np.ogrid[:m, :3, :k]
    names = {
        "np": np,
        "m": m,
        "k": k,
        "a": np.add.outer(7 * np.arange(m), 3 * np.arange(k)) % 11,
        "t": (5 * i + 3 * j + last) % 7,
        "v": np.arange(k) ** 2 % 5,
        "rows": (np.arange(2 * m) ** 2 + 1) % max(m, 1),
        "evens": (np.arange(m) % 2 == 0)[:, None],
    }
    for read in READS:
        yield read, np.asarray(eval(read if isinstance(read, str) else read[1], names))
    for write in WRITES:
        names["y"] = names["t"].copy()
        exec(write, names)
        yield write, names["y"]


def check(output, m, k):
    lines = output.splitlines()
    assert len(lines) == len(READS) + len(WRITES)
    for line, (what, wanted) in zip(lines, expected(m, k), strict=True):
        shape, values = line.split(" ")
        assert json.loads("[" + shape[1:-1] + "]") == list(wanted.shape), (what, m, k, shape)
        assert np.array_equal(np.ravel(json.loads(values)), wanted.ravel()), (what, m, k, values)


def main(dslc, prefix):
    source, program = Path(prefix + ".dsl"), prefix + ".exe"
    source.write_text(
        PREAMBLE
        + "".join(f"show({read if isinstance(read, str) else read[0]});\n" for read in READS)
        + "".join(f"{{ auto y = t; {write}; show(y); }}\n" for write in WRITES)
    )
    for flags in [], ["-O0"], ["--backend=c"]:
        subprocess.run([dslc, source, "-o", program, *flags], check=True)
        for m, k in (5, 4), (19, 37), (1, 1), (0, 3), (2, 0):
            check(subprocess.check_output([program, "-m", str(m), "-k", str(k)], text=True), m, k)
    subprocess.run([dslc, source, "-o", program, "-Dm=5", "-Dk=4"], check=True)
    check(subprocess.check_output([program], text=True), 5, 4)


main(*sys.argv[1:])
