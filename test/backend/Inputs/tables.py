"""Writes IR programs that print an operation's results on many operands, computed in SIMD lanes.

usage: tables.py scalars|rows LANES...
"""

import itertools
import random
import sys

INTEGERS = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
FLOATS = ["f32", "f64"]
REALS = "0 -0 1 -1 0.5 -2.5 3 127.5 -129 256 65536 2147483648 -3e9 1e19 1e-40 inf -inf nan".split()

COMPARISONS = ["eq", "ne", "lt", "le"]
ARITHMETIC = ["add", "sub", "mul", "div", "rem", "min", "max", *COMPARISONS]
BITS = ["and", "or", "xor"]
FUNCTIONS = """neg abs sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan tanh erf erfc
    floor ceil trunc round""".split()


def edges(scalar):
    if scalar == "bool":
        return ["false", "true"]
    if scalar in FLOATS:
        return REALS
    bits = int(scalar[1:])
    if scalar[0] == "u":
        return [0, 1, 2, 7, bits - 1, bits, 2 ** (bits - 1), 2**bits - 2, 2**bits - 1]
    return [0, 1, -1, 7, -3, bits - 1, bits, 2 ** (bits - 1) - 1, -(2 ** (bits - 1))]


def operations(scalar):
    """The text after `=` of each operation on %a and %b."""
    if scalar == "bool":
        unary, binary = ["not"], [*BITS, "eq", "ne"]
    elif scalar in FLOATS:
        unary, binary = FUNCTIONS, [*ARITHMETIC, "scale", "pow", "atan2"]
    else:
        unary, binary = ["neg", "abs", "not"], [*ARITHMETIC, *BITS, "shl", "shr"]
    yield from ((f"{name} %a", scalar) for name in unary)
    yield from ((f"{name} %a, %b", "bool" if name in COMPARISONS else scalar) for name in binary)
    yield from (("convert %a", to) for to in ["bool", *INTEGERS, *FLOATS] if to != scalar)


def constant(name, values, scalar):
    print(f"%{name} = const [{', '.join(map(str, values))}] : {scalar}[{len(values)}]")


def table(label, count, lanes, body, types):
    """A map whose body defines %r0, %r1, ..., and a line of output for each of its elements."""
    numbers = range(len(types))
    print(f"%count = const {count} : i32")
    print(", ".join(f"%t{n}" for n in numbers), f"= map %count lanes={lanes}", end=" ")
    print(f"combine=[{', '.join('stack' for _ in types)}] :", end=" ")
    print(", ".join(f"{t}[{count}]" for t in types), "(%i: i32) {")
    print(*body, sep="\n")
    print("yield", ", ".join(f"%r{n}" for n in numbers), "\n}")
    print("for %count (%j: i32) {")
    for n, scalar in enumerate(types):
        print(f"%e{n} = extract %t{n}, %j : {scalar}")
    values = ", ".join(f"%e{n}" for n in numbers)
    print(f'print %j, {values} text="{label} #{{}}:{" {}" * len(types)}\\n"\n}}')


def scalars(lanes):
    for scalar in ["bool", *INTEGERS, *FLOATS]:
        pairs = list(itertools.product(edges(scalar), repeat=2))
        print("if %true {")
        constant("as", [a for a, _ in pairs], scalar)
        constant("bs", [b for _, b in pairs], scalar)
        texts, types = zip(*operations(scalar), strict=True)
        body = [f"%a = extract %as, %i : {scalar}", f"%b = extract %bs, %i : {scalar}"]
        body += [f"%r{n} = {text} : {types[n]}" for n, text in enumerate(texts)]
        table(f"{scalar} x{lanes}", len(pairs), lanes, body, types)
        print("} else {\n}")


def rows(lanes):
    count = 19
    cases = [(2, "f32", "f32"), (4, "f32", "f32"), (8, "f32", "f32"), (4, "u8", "f32")]
    cases += [(2, "i16", "f32"), (8, "u16", "f64"), (4, "f64", "f64")]
    for length, sample, real in cases:
        # Small whole numbers, so that every order of summation gives the same result.
        low = 0 if sample[0] == "u" else -100
        print("if %true {")
        constant("samples", [random.randint(low, low + 255) for _ in range(120)], sample)
        constant("offsets", [random.randrange(60) for _ in range(count)], "i32")
        print("%y = const 11 : i32\n%z = const 27 : i32")
        body = ["%offset = extract %offsets, %i : i32"]
        for n in range(10):
            constant(f"weights{n}", [random.randint(-5, 5) for _ in range(count)], real)
            body.append(f"%w{n} = extract %weights{n}, %i : {real}")
        types = [real] * (3 * length)
        sums = ", ".join(f"%s{n}" for n in range(len(types)))
        body.append(
            f"{sums} = rows %samples, %offset, %y, %z, "
            f"{', '.join(f'%w{n}' for n in range(10))} length={length} "
            f"rows=[3, 2, 0, 0, 1, 0, 0, 1] : {', '.join(types)}"
        )
        # Adding 0 hides the sign of a zero, which depends on the order.
        body.append(f"%zero = const 0 : {real}")
        body += [f"%r{n} = add %s{n}, %zero : {real}" for n in range(len(types))]
        table(f"{length} {sample} x{lanes}", count, lanes, body, types)
        print("} else {\n}")


random.seed(1)
print('module "tables"\nfunc @main() {\n%true = const true : bool')
for lane_count in sys.argv[2:]:
    {"scalars": scalars, "rows": rows}[sys.argv[1]](int(lane_count))
print("}")
