"""Prints the program of the given name, whose size makes it unfit to keep as a file."""

import sys


def chain(types, count, body):
    """Functions of which each calls the one before."""
    first = f"function {types} f0({types} a) = a + 1;\n"
    others = (f"function {types} f{i + 1}({types} a) = {body.format(i)};\n" for i in range(count))
    return first + "".join(others) + f"print(f{count}(x));"


def exits(count):
    """Values, variables and sizes from before many jumps are all used after them."""
    steps = (
        f"if (k == {i}) {{ return total; }} int v{i} = k + {i}; int w{i} = 0; w{i} += {i};"
        f"total += v{i // 2} + w{i // 2}; list = list @ {i};\n"
        for i in range(count)
    )
    jumps = ["continue"] * 37 + ["break"] * 3
    turns = (f"if (j == {i}) {{ {jump}; }} n += 1;" for i, jump in enumerate(jumps))
    return (
        "function int f(int k) { const int size = 3; int total = 0; int[] list = {};\n"
        + "".join(steps)
        + "return total + sum(list) + sum([ k * i | i in 0..<size ]); }\n"
        + 'foreach (int k in {0, 15, 16, 17, 40, 99}) { print(f(k * int(x)), " "); }\n'
        + f"int n = 0; foreach (int j in 0..<50 * int(x)) {{ {''.join(turns)} }} print(n);"
    )


def formulas(count):
    """Fields of which each probes the one before twice."""
    others = (f"field(1)[] F{i + 1}(t) = F{i}(t) + F{i}(t + 1);\n" for i in range(count))
    return "field(1)[] F0(t) = sin(t);\n" + "".join(others) + f"print(F{count}(x));"


def nested(name, count, innermost):
    return f"{name}(" * count + innermost + ")" * count


def shadows(depth):
    """Names are found from deep within blocks, as these open and close, and hide one another."""
    opening = (f"{{ int v{i % 50} = {i}; total += v0 + far;\n" for i in range(depth))
    closing = "total += v0; }\n" * depth
    return "int far = 1; int total = 0;\n" + "".join(opening) + closing + "print(total);"


PROGRAMS = {
    "tokens": lambda: "print([" + "1," * 4_100_000 + "1]);",
    "sum": lambda: "print(" + "+".join(["x"] * 31_000) + ");",
    "doubling": lambda: chain("real", 40, "f{0}(f{0}(a))"),
    "generic-doubling": lambda: chain("auto", 40, "f{0}(f{0}(a))"),
    "chain": lambda: chain("real", 1000, "f{0}(a) + 1"),
    "struct": lambda: "struct S0 { real a; }"
    + "".join(f"struct S{i + 1} {{ S{i} a; S{i} b; }}" for i in range(40)),
    "tuple": lambda: "function auto d(auto a) = (a, a); " + nested("d", 40, "x") + ";",
    "formula-doubling": lambda: formulas(40),
    "closure-doubling": lambda: "function auto twice(auto f) = function(real a) = f(f(a));"
    + f"print({nested('twice', 40, 'sin')}(x));",
    "derivatives": lambda: "function real f(real a) = sum{ sin(a * k) / exp(a * a) | k in 1..9 };"
    + f"print({nested('grad', 15, 'f')}(x));",
    "jacobians": lambda: "function real f(vec3 a) = sin(a • a) / exp(a[0]);"
    + f"print(|{nested('jacobian', 15, 'f')}([x, 2, 3])|);",
    "field-derivatives": lambda: "input image(3)[] I; auto F = bspln3#30 ⊛ I;\n"
    + "print(|" + "∇⊗" * 29 + "∇F([x, 2, 3])|);",
    "errors": lambda: "print(unknown);\n" * 250,
    "shadows": lambda: shadows(200),
    "exits": lambda: exits(50),
}  # fmt: skip
print("input real x = 1;\n" + PROGRAMS[sys.argv[1]]())
