#!/usr/bin/python3
"""Compiles each kind of source at two sizes. Ten times the source may cost 15 times the time."""

import argparse
import math
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

ROUNDS = 3
MOST_RATIO = 15
INPUTS = "input real x = 0.5; input int k = 3;\n"


def lines(parts: Iterable[str]) -> str:
    return "\n".join(parts) + "\n"


def program(body: str, declarations: str = "") -> str:
    """The body runs once, at the top level."""
    return f"{INPUTS}{declarations}real y = x;\n{body}output real out = y;\n"


def in_function(body: str) -> str:
    return program("y = f(x);\n", f"function real f(real a) {{\nreal y = a;\n{body}return y;\n}}\n")


def in_strand(body: str) -> str:
    """The body runs in SIMD lanes."""
    return (
        f"{INPUTS}strand S(int i) {{ output real y = x * i; update {{\n{body}stabilize; }} }}\n"
        "create_array { S(i) | i in 0..<100 }\n"
    )


def arithmetic(n: int) -> str:
    return lines(f"y = y * {1 + i / n:.6f} - x / (y + {i});" for i in range(n))


def branches(n: int) -> str:
    return lines(f"if (y > {i}.5) {{ y = sin(y) + {i}; }} else {{ y += x; }}" for i in range(n))


def exits(n: int, leave: str) -> str:
    return lines(f"y = y * y + x; if (y > {i}.5) {{ {leave} }}" for i in range(n))


def many_variables(n: int) -> str:
    body = lines(f"real v{i + 1}; v{i + 1} = v{i} * x + {i};" for i in range(n))
    return in_function(f"real v0 = y;\n{body}y = v{n};\n")


def many_functions(n: int) -> str:
    functions = lines(f"function real f{i}(real a) = a * a - {i}.5 * x;" for i in range(n))
    return program(lines(f"y = f{i}(y);" for i in range(n)), functions)


def function_chain(n: int) -> str:
    functions = lines(f"function real f{i + 1}(real a) = f{i}(a) * x + {i};" for i in range(n))
    return program(f"y = f{n}(y);\n", f"function real f0(real a) = a;\n{functions}")


def many_constants(n: int) -> str:
    constants = lines(f"const vec2 c{i + 1} = c{i} * 0.5 + [1, {i}];" for i in range(n))
    return program(f"y += |c{n}|;\n", f"const vec2 c0 = [1, 2];\n{constants}")


def literal(n: int, opening: str, element: str, closing: str) -> str:
    elements = ", ".join(element.format(i) for i in range(n))
    return program(f"auto table = {opening}{elements}{closing};\ny += table[k];\n")


def nested(n: int, opening: str) -> str:
    return in_function(lines(opening.format(i=i) for i in range(n)) + "}\n" * n)


def else_ifs(n: int) -> str:
    return in_function(" else ".join(f"if (k == {i}) {{ y = sin(y + {i}); }}\n" for i in range(n)))


def gradient_of_statements(n: int) -> str:
    body = lines(f"y = sin(y * b + {i}); if (y > 0.5) {{ b = b * 0.9 + y; }}" for i in range(n))
    function = f"function real f(real a) {{\nreal y = a; real b = 2;\n{body}return y + b;\n}}\n"
    return program("y = grad(f)(x);\n", function)


def layers(n: int) -> str:
    return (
        f"import nn; input tensor[16,64] h0; input tensor[{n},64,64] w;\n"
        + lines(f"auto h{i + 1} = nn.layer_norm(h{i} • w[{i}]);" for i in range(n))
        + f"output auto out = h{n};\n"
    )


def transformer(n: int) -> str:
    return f"""import nn;
input tensor[128,256] h0;
input tensor[{n},256,768] qkv; input tensor[{n},256,256] mix;
input tensor[{n},256,1024] up; input tensor[{n},1024,256] down;
function auto block(auto x, const int n) {{
  auto p = transpose(reshape(nn.layer_norm(x) • qkv[n], {{128, 3, 4, 64}}), {{1, 2, 0, 3}});
  auto w = nn.softmax(matmul(p[0], transpose(p[1], {{0, 2, 1}})) / 8);
  auto h = x + reshape(transpose(matmul(w, p[2]), {{1, 0, 2}}), {{128, 256}}) • mix[n];
  return h + nn.gelu(nn.layer_norm(h) • up[n]) • down[n];
}}
{lines(f"auto h{i + 1} = block(h{i}, {i});" for i in range(n))}output auto out = h{n};
"""


# The smaller size of each kind, and its source at any size.
KINDS: dict[str, tuple[int, Callable[[int], str]]] = {
    "statements": (1000, lambda n: in_function(arithmetic(n))),
    "statements-in-lanes": (1000, lambda n: in_strand(arithmetic(n))),
    "variables": (1000, many_variables),
    "branches": (300, lambda n: in_function(branches(n))),
    "branches-in-lanes": (100, lambda n: in_strand(branches(n))),
    "loops": (100, lambda n: in_function("foreach (int i in 0..k) { y = y * x + i; }\n" * n)),
    "tensors": (30, lambda n: program(
        "auto t = [ x * i | i in 0..<100 ];\n" + "t = t * x - sum(t);\n" * n + "y = t[k];\n")),
    "prints": (300, lambda n: program(lines(f'print("{i}: ", x + {i});' for i in range(n)))),
    "functions": (1000, many_functions),
    "function-chain": (300, function_chain),
    "constants": (1000, many_constants),
    "sum": (2000, lambda n: program("y = " + " + ".join(f"x * {i}" for i in range(n)) + ";\n")),
    "tensor-literal": (20_000, lambda n: literal(n, "[", "{}.5", "]")),
    "sequence-literal": (20_000, lambda n: literal(n, "{", "-{}", "}")),
    "computed-literal": (500, lambda n: literal(n, "[", "x + {}", "]")),
    "early-returns": (200, lambda n: in_function(exits(n, "return y;"))),
    "early-stops-in-lanes": (100, lambda n: in_strand(exits(n, "stabilize;"))),
    "else-ifs": (100, else_ifs),
    "nested-branches": (100, lambda n: nested(n, "if (y > {i}.5) {{ y = y * y + x;")),
    "nested-loops": (10, lambda n: nested(n, "foreach (int i{i} in 0..k) {{ y += i{i};")),
    "nested-blocks": (100, lambda n: nested(n, "{{ real v = y * x; y = v + {i};")),
    "gradient": (110, gradient_of_statements),
    "layers": (100, layers),
    "transformer-blocks": (6, transformer),
}  # fmt: skip
# At the larger size.
MOST_SECONDS = {"layers": 3, "transformer-blocks": 3}


def cpu_seconds(command: list[str]) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    subprocess.run(command, check=True)
    return spent() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies both sizes")
    parser.add_argument("--flags", default="", help="for the compiler, such as --time-passes")
    arguments = parser.parse_args()
    compiler = [os.environ.get("DSLC", "build/bin/dslc"), *arguments.flags.split()]
    missed = False
    print(f"{'kind':22}{'size':>7}{'seconds':>9}{'at 10x':>9}{'ratio':>7}   at most {MOST_RATIO}")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "program.dsl")
        for kind in arguments.kinds:
            size, generate = KINDS[kind]
            size = max(1, round(size * arguments.scale))
            times = [math.inf, math.inf]
            for _ in range(ROUNDS):
                for number, count in enumerate((size, 10 * size)):
                    source.write_text(generate(count))
                    command = [*compiler, str(source), "-o", f"{folder}/program"]
                    times[number] = min(times[number], cpu_seconds(command))
            ratio = times[1] / times[0]
            missed |= ratio > MOST_RATIO
            missed |= times[1] > MOST_SECONDS.get(kind, math.inf) * arguments.scale
            print(f"{kind:22}{size:7}{times[0]:9.2f}{times[1]:9.2f}{ratio:7.1f}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
