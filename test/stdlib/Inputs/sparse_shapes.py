"""Matrices in compressed rows against SciPy's. `x` gives the entries, sizes and operands."""

import numpy as np
from scipy import sparse
from shaped import Group, check

DATA = np.random.default_rng(4).integers(-999, 999, 4000, np.int32)
BUILD = """int m = shape(x)[0]; int n = shape(x)[1]; auto v = reshape(x, {m * n})[0..<m * n / 3];
auto a = sparse.from_triplets(abs(v) % m, abs(v) / 7 % n, v, {m, n});"""
SYSTEM = """int n = shape(x)[1]; auto b = float64(x[0]);
auto square = sparse.from_dense(transpose(x % 3) • (x % 3) + identity[n]);"""


def matrix(x):
    (m, n), v = x.shape, x.ravel()[: x.size // 3]
    return sparse.coo_array((v, (abs(v) % max(m, 1), abs(v) // 7 % max(n, 1))), x.shape).tocsr()


def solution(x):
    root = np.fmod(x, 3)
    return np.linalg.solve(root.T @ root + np.eye(x.shape[1]), x[0])


MATRICES = [
    ("concat(a.starts, a.columns)", lambda x: np.r_[matrix(x).indptr, matrix(x).indices]),
    ("sparse.dense(sparse.transpose(a))", lambda x: matrix(x).T.toarray()),
    ("sparse.diagonal(a)", lambda x: matrix(x).toarray().diagonal()),
    ("sparse.matmul(a, [ j % 5 | j in 0..<n ])", lambda x: matrix(x) @ (np.arange(x.shape[1]) % 5)),
    ("sparse.matmul(a, transpose(x % 9))", lambda x: matrix(x) @ np.fmod(x, 9).T),
    (
        "a = sparse.from_dense(x % 2);"
        "sparse.dense(sparse.from_rows(a.starts, a.columns, a.values, n))",
        lambda x: np.fmod(x, 2),
    ),
]
SOLVERS = [
    "sparse.cg(square, b, 1e-12)",
    "sparse.cg(square, b, 1e-12, preconditioner=1 / sparse.diagonal(square))",
    "sparse.cg(function(auto v) = sparse.matmul(square, v), b, 0)",
]

check(
    all=[
        Group(
            [(BUILD + code, oracle) for code, oracle in MATRICES],
            [(0, 3), (3, 0), (1, 3), (41, 23)],
            DATA,
            1e-7,
        ),
        Group(
            [(f"{SYSTEM} auto (s, left) = {call}; s", solution) for call in SOLVERS],
            [(1, 0), (1, 1), (60, 30)],
            DATA,
            1e-9,
        ),
    ]
)
