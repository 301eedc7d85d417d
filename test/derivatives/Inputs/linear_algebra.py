"""Compares the derivatives of the factorisations and solvers with central differences.

usage: linear_algebra.py FOLDER static|free ORDER SHAPES NAMES [FLAG...]

The first order is checked in both modes. The second is that of reverse over reverse, and of forward
over reverse. NAMES is `all`, or a list like qr,svd.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder, is_free, order = Path(sys.argv[1]), sys.argv[2] == "free", int(sys.argv[3])
shapes = [tuple(map(int, shape.split("x"))) for shape in sys.argv[4].split(",")]
random = np.random.default_rng(23)

# Each reads `a`, of any shape, or the square `g`, and gives the named results.
CALLS = {
    "solve": ("solve(g, g[0] * g[:, 0])", "x"),
    "inv": ("inv(g)", "x"),
    "det": ("det(g / 2)", "x"),
    "logdet": ("linalg.logdet(g)", "x"),
    "triangular": ("linalg.solve_triangular(g, g * g, trans=true)", "x"),
    "unit": ("linalg.solve_triangular(g, g[0], lower=true, unit_diagonal=true)", "x"),
    "cholesky": ("linalg.cholesky(g)", "l"),
    "eigh": ("linalg.eigh(g)", "values, vectors"),
    "lu": ("linalg.lu(a)", "p, l, u"),
    "qr": ("linalg.qr(a)", "q, r"),
    "svd": ("linalg.svd(a, full_matrices=false)", "u, values, vt"),
    "complete": ("null_projector(a)", "x"),
    "lstsq": ("linalg.lstsq(a, cos(a[:, 0]))", "x"),
    "deficient": ("linalg.lstsq(a[:, 0..1] • a[0..1], cos(a[:, 0]), rcond=1e-9)", "x"),
}
names = list(CALLS) if sys.argv[5] == "all" else sys.argv[5].split(",")

COMMON = """
import linalg;
input tensor[{m},{n}] at;
input tensor[{m},{n}] along;
const real step = 1e-5;

function auto null_projector(auto a) {{
    auto (u, values, vt) = linalg.svd(a);
    int k = length(values);
    return sum(sin(u[:, k..<length(u)] • transpose(u[:, k..<length(u)]))) +
           sum(sin(transpose(vt[k..<length(vt)]) • vt[k..<length(vt)]));
}}
function real weighed(auto x) {{
    auto all = reshape(x, {{product(shape(x))}});
    return sum{{ sin(all[i] + i) | i in 0..<length(all) }};
}}
function auto square(auto a) {{
    int k = min(shape(a)[0], shape(a)[1]);
    return [ a[i, j] / k + (2 + real(i) / k) * real(i == j) | i in 0..<k, j in 0..<k ];
}}
function void compare(string name, auto f) {{
    auto values = [ f(at + side * step * along) | side in {{-1, 1}} ];
    auto (value, forward) = jvp(f)(at, along);
    print(name, " ", (values[1] - values[0]) / (2 * step), " ", forward, " ",
          sum(grad(f)(at) * along), "\\n");
}}
"""


def build(m, n):
    text = COMMON.format(m=m, n=n)
    for name in names:
        call, results = CALLS[name]
        taken = f"({results})" if "," in results else results
        total = " + ".join(f"weighed({result})" for result in results.split(", "))
        text += f"""function real of_{name}(auto a) {{
            auto g = square(a);
            auto {taken} = {call};
            return {total};
        }}\n"""
        slope = f"function(auto a) = sum(grad(of_{name})(a) * cos(along))"
        text += f'compare("{name}", {slope if order == 2 else f"of_{name}"});\n'
    (folder / "case.dsl").write_text(text)
    command = ["dslc", "--double", *sys.argv[6:], "case.dsl", "-o", "case"]
    subprocess.run(command, cwd=folder, check=True)


def run(shape):
    for name in ["at", "along"]:
        np.save(folder / name, random.normal(size=shape))
    command = ["./case", "--at", "at.npy", "--along", "along.npy"]
    lines = subprocess.check_output(command, cwd=folder, text=True, timeout=60).splitlines()
    assert len(lines) == len(names)
    for line in lines:
        print(shape, line)
        differences, forward, reverse = map(float, line.split()[1:])
        assert abs(forward - reverse) < 1e-8 * (1 + abs(forward)), "the modes disagree"
        assert abs(forward - differences) < 1e-4 * (1 + abs(forward)), "the derivative is wrong"


folder.mkdir(exist_ok=True)
if is_free:
    build("?", "?")
for shape in shapes:
    if not is_free:
        build(*shape)
    run(shape)
