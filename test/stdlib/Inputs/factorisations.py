"""Compares the factorisations and solvers with LAPACK, on hard matrices too.

usage: factorisations.py FOLDER static|free SHAPES [FLAG...]

SHAPES is like 5x5,40x33. With `free`, one executable takes them all. Errors are in epsilons, and
the references work in float64.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder, is_free, flags = Path(sys.argv[1]), sys.argv[2] == "free", sys.argv[4:]
shapes = [tuple(map(int, shape.split("x"))) for shape in sys.argv[3].split(",")]
real = np.float64 if "--double" in flags else np.float32
epsilon = np.finfo(real).eps
random = np.random.default_rng(17)
REACH = 1e270 if real == np.float64 else 1e30

# Each takes a matrix `a`, a square `g`, a symmetric `s`, and the right-hand sides `b` and `c`.
CALLS = {
    "lu": ("linalg.lu(a[i])", "p, l, u"),
    "qr": ("linalg.qr(a[i])", "q, r"),
    "svd": ("linalg.svd(a[i])", "u, values, vt"),
    "lstsq": ("linalg.lstsq(a[i], b[i])", "x"),
    "eigh": ("linalg.eigh(s[i])", "values, vectors"),
    "cholesky": ("linalg.cholesky(s[i])", "l"),
    "solve": ("solve(g[i], c[i][:, 0])", "x"),
    "inv": ("inv(g[i])", "x"),
    "det": ("det(g[i])", "x"),
    "slogdet": ("linalg.slogdet(g[i])", "sign, logarithm"),
    "triangular": ("linalg.solve_triangular(g[i], c[i], lower=true, trans=true)", "x"),
}
IN_LANES = "output auto {name}_results = {{ of_{name}(i) | i in 0..<length(a) }};\n"
IN_TURN = """output real[] {name}_results = {{}};
foreach (int i in 0..<length(a)) {{ {name}_results = {name}_results @ to_sequence(of_{name}(i)); }}
"""


def source(m, n):
    sizes = {"a": (m, n), "b": (m, 2), "g": (n, n), "s": (n, n), "c": (n, 2)}
    text = "import linalg;\nfunction auto flat(auto x) = reshape(x, {product(shape(x))});\n"
    text += "".join(f"input tensor[{p},{q}][] {name};\n" for name, (p, q) in sizes.items())
    for name, (call, results) in CALLS.items():
        first, *rest = results.split(", ")
        joined = f"flat({first})"
        for result in rest:
            joined = f"concat({joined}, flat({result}))"
        taken = f"({results})" if rest else first
        text += f"function auto of_{name}(int i) {{ auto {taken} = {call}; return {joined}; }}\n"
        text += (IN_TURN if is_free else IN_LANES).format(name=name)
    return text


def frame(m, k):
    return np.linalg.qr(random.normal(size=(m, m)))[0][:, :k]


def spectra(k):
    """Well conditioned, ill conditioned, repeated, in close pairs, and of lower rank."""
    ramp = np.linspace(1, 0, k)
    pairs = 1 + np.arange(k) // 2 + 8 * epsilon * np.arange(k)
    return [
        1 + ramp,
        (1000 * epsilon) ** (0.7 * (1 - ramp)),
        np.ones(k),
        pairs,
        ramp * (ramp > 0.4),
    ]


def matrices(m, n):
    k = min(m, n)
    plain = random.normal(size=(m, n))
    turned = [frame(m, k) * values @ frame(n, k).T for values in spectra(k)]
    gaps = (np.eye(m, n) + np.eye(m, n, 1)) * (np.arange(n) % 3 > 0) + np.eye(m, n, 1)
    exact = [np.eye(m, n)[::-1], np.ones((m, n)), np.zeros((m, n)), gaps]
    return [plain, *turned, *exact, plain * REACH, plain / REACH]


def symmetric(n):
    plain = random.normal(size=(n, n))
    turned = [(q := frame(n, n)) * values @ q.T for values in spectra(n)]
    wilkinson = np.diag(abs(np.arange(n) - n // 2)) + np.eye(n, k=1) + np.eye(n, k=-1)
    exact = [np.diag(random.permutation(n) + 1.0), np.ones((n, n)), np.zeros((n, n)), wilkinson]
    return [plain + plain.T, *turned, *exact, turned[0] * REACH, turned[0] / REACH]


def size(x):
    return abs(x).max(initial=0)


def expect(what, error, scale=1):
    """Rounding errors grow about as the root of the number of terms."""
    allowed = 8 * np.sqrt(max([1, *np.shape(error)])) * epsilon * scale
    assert size(error) <= allowed, f"{what} is off by {size(error) / epsilon / scale:.3g}"


def expect_orthonormal(what, q):
    expect(what, q.T @ q - np.eye(q.shape[1]), 2)


def singular_values(a):
    return np.linalg.svd(a, compute_uv=False) if a.size else np.zeros(0)


def condition(a):
    values = singular_values(a)
    return np.inf if 0 in values else size(values) / values.min(initial=np.inf)


def cut(flat, *shapes):
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])
    assert ends[-1] == len(flat), f"{len(flat)} numbers do not have the shapes {shapes}"
    return [part.reshape(shape) for part, shape in zip(np.split(flat, ends), shapes, strict=False)]


def check_any_shape(a, b, found):
    (m, n), k, exact = a.shape, min(a.shape), singular_values(a)
    norm = size(exact)
    p, lower, upper = cut(found["lu"], (m, m), (m, k), (k, n))
    assert (p @ p.T == np.eye(m)).all() and (np.triu(lower) == np.eye(m, k)).all()
    assert size(lower) <= 1 and not np.tril(upper, -1).any()
    expect("lu", p @ lower @ upper - a, norm)

    q, r = cut(found["qr"], (m, k), (k, n))
    assert not np.tril(r, -1).any()
    expect("qr", q @ r - a, norm)
    expect_orthonormal("q", q)
    if k and condition(a) < 100 and a.all():
        expect("the signs of r", r - np.linalg.qr(a)[1], 100 * norm)

    u, values, vt = cut(found["svd"], (m, m), (k,), (n, n))
    assert (np.diff(values) <= 0).all() and (values >= 0).all()
    expect("the singular values", values - exact, norm)
    expect("svd", u[:, :k] * values @ vt[:k] - a, norm)
    expect_orthonormal("u", u)
    expect_orthonormal("v", vt.T)

    (x,) = cut(found["lstsq"], (n, 2))
    rcond = min(m + n, 256) * epsilon
    kept = exact[exact > rcond * norm]
    if len(kept):
        wanted = np.linalg.lstsq(a, b, rcond)[0]
        kappa, residual = norm / kept[-1], np.linalg.norm(b - a @ wanted)
        expect("lstsq", x - wanted, kappa * (size(wanted) + residual / kept[-1]))
    else:
        assert not x.any()


def check_symmetric(s, found):
    n, exact = len(s), np.linalg.eigvalsh(s)
    values, vectors = cut(found["eigh"], (n,), (n, n))
    assert (np.diff(values) >= 0).all() and all(max(v) >= -min(v) for v in vectors.T)
    expect("the eigenvalues", values - exact, size(exact))
    expect("eigh", s @ vectors - vectors * values, size(exact))
    expect_orthonormal("the eigenvectors", vectors)

    (lower,) = cut(found["cholesky"], (n, n))
    if n and exact[0] > 100 * epsilon * exact[-1]:
        assert not np.triu(lower, 1).any() and (np.diag(lower) > 0).all()
        expect("cholesky", lower @ lower.T - s, size(exact))
    elif n and exact[0] <= -0.01 * exact[-1]:
        assert np.isnan(lower).all()


def check_square(g, c, found):
    n, kappa, norm = len(g), condition(g), size(singular_values(g))
    (sign, logarithm), (volume,) = found["slogdet"], found["det"]
    if n and not g.any(axis=0).all():
        assert (volume, sign, logarithm) == (0, 0, -np.inf)
        assert not np.isfinite(found["solve"]).all() and not np.isfinite(found["inv"]).all()
    if kappa * epsilon > 0.01:
        return
    (x,), (inverse,) = cut(found["solve"], (n,)), cut(found["inv"], (n, n))
    expect("solve", g @ x - c[:, 0], norm * size(x))
    expect("inv", g @ inverse - np.eye(n), norm * size(inverse))
    wanted = np.linalg.slogdet(g)
    assert sign == wanted[0]
    expect("slogdet", logarithm - wanted[1], n * kappa + abs(wanted[1]))
    if abs(wanted[1]) < np.log(REACH):
        expect("det", volume / np.linalg.det(g) - 1, n * kappa)
    (x,), triangle = cut(found["triangular"], (n, 2)), np.tril(g).T
    if condition(triangle) < 1e6:
        expect("solve_triangular", triangle @ x - c, size(abs(triangle) @ abs(x)))


def check_missing(found, m, n):
    """The last matrices hold a NaN or an infinity."""
    k = min(m, n)
    for name in ["eigh", "cholesky", "lstsq"]:
        assert np.isnan(found[name][-2:]).all(), f"{name} hides a NaN or an infinity"
    u, values, vt = cut(found["svd"][-1], (m, m), (k,), (n, n))
    assert all(np.isnan(x).all() for x in (u, values, vt)), "svd hides a NaN"
    for name, results in found.items():
        assert np.isnan(results[-1]).any(), f"{name} hides a NaN"


def with_missing(cases):
    spoilt = [cases[1].copy(), cases[1].copy()]
    spoilt[0][-1:, :1], spoilt[1][-1:, :1] = np.inf, np.nan
    return np.array(cases + spoilt).astype(real)


def build(m, n):
    (folder / "case.dsl").write_text(source(m, n))
    subprocess.run(["dslc", *flags, "case.dsl", "-o", "case"], cwd=folder, check=True)


def run(m, n):
    given = {"a": matrices(m, n), "g": matrices(n, n), "s": symmetric(n)}
    given = {name: with_missing(cases) for name, cases in given.items()}
    count = len(given["a"])
    given |= {"b": random.normal(size=(count, m, 2)), "c": random.normal(size=(count, n, 2))}
    # Only the lower triangle counts.
    given["s"] = np.where(np.tri(n, dtype=bool), given["s"], np.nan)
    command = ["./case"]
    for name, values in given.items():
        np.save(folder / name, values.astype(real))
        command += [f"--{name}", f"{name}.npy"]
    for name in CALLS:
        command += [f"-o-{name}_results", f"{name}.npy"]
    subprocess.run(command, cwd=folder, check=True, timeout=60)
    a, b, c, g, s = (np.load(folder / f"{name}.npy").astype(np.float64) for name in "abcgs")
    found = {name: np.load(folder / f"{name}.npy").astype(np.float64) for name in CALLS}
    found = {name: flat.reshape(count, flat.size // count) for name, flat in found.items()}
    for i in range(count - 2):
        print(f"{m}x{n}, matrix {i}")
        own = {name: results[i] for name, results in found.items()}
        check_any_shape(a[i], b[i], own)
        check_symmetric(np.tril(s[i]) + np.tril(s[i], -1).T, own)
        check_square(g[i], c[i], own)
    if m and n:
        check_missing(found, m, n)


folder.mkdir(exist_ok=True)
if is_free:
    build("?", "?")
for shape in shapes:
    if not is_free:
        build(*shape)
    run(*shape)
