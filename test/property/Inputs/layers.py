"""Random matrix products and convolutions, large enough for tiles, tails, blocks and threads."""

import math

from expressions import spell

# On both sides of the widths of SIMD registers and tiles.
EXTENTS = [1, 3, 5, 6, 7, 8, 13, 16, 17, 24, 31, 33, 48, 50, 64, 70, 97, 130]
LONG_SUMS = [257, 600, 2500, 2570, 4099]
MOST_PRODUCTS = 700000
MOST_ELEMENTS = 40000


def operand(program, shape):
    """Declares a tensor that is cheap to make, and may be a constant. Gives its name."""
    name, count = program.fresh("v"), math.prod(shape)
    start = program.pick("seed", "seed", "2")
    elements = f"0.125 * ((i * i % 31 + i * {program.pick(3, 5, 7)} + {start}) % 17 - 8)"
    sizes = ", ".join(map(str, shape))
    program.line(f"auto {name} = reshape([ {elements} | i in 0..<{count} ], {{{sizes}}});")
    return name


def product(program):
    """Gives the shapes of `x`, `w` and the result, the terms of each sum, and the expression."""
    batch, rows, columns = program.pick(2, 3, 5), program.pick(*EXTENTS), program.pick(*EXTENTS)
    inner = program.pick(*EXTENTS, *LONG_SUMS)
    x, w, result = (rows, inner), (inner, columns), (rows, columns)
    each = f"i in 0..<{rows}, j in 0..<{columns}"
    x, w, result, text = program.pick(
        (x, w, result, "x • w"),
        (x, w, result, "tanh(x) • w"),
        (x[::-1], w, result, "transpose(x) • w"),
        (x, w[::-1], result, f"[ x[i] • w[j] | {each} ]"),
        (x, w[::-1], result, f"[ sum{{ (x[i, k] - w[j, k])^2 | k in 0..<{inner} }} | {each} ]"),
        (x, w[::-1], result, f"[ w • x[i] | i in 0..<{rows} ]"),
        ((batch, *x), w, (batch, *result), "matmul(x, w)"),
        ((batch, *x), (batch, *w), (batch, *result), "matmul(x, w)"),
    )
    return x, w, result, inner, text


def convolution(program):
    """Gives the same as `product`."""
    axes, batch = program.pick(1, 2, 2, 2, 3), program.pick(1, 1, 2, 5)
    groups = program.pick(1, 1, 2, 8)
    inputs, outputs = program.pick(1, 2, 3, 8, 17), program.pick(1, 2, 6, 8, 16, 19, 33)
    taps, stride = program.pick(1, 2, 3, 3, 5), program.pick(1, 1, 2, 2, 3)
    dilation = program.pick(1, 1, 2)
    padding, reach = program.pick(0, taps // 2), dilation * (taps - 1) + 1
    sizes = [reach + program.pick(0, *EXTENTS) for _ in range(axes)]
    settings = f"stride={stride}, padding={padding}, dilation={dilation}, groups={groups}"
    if program.chance(0.8):
        name, channels = "conv", (groups * outputs, inputs)
        places = [(n + 2 * padding - reach) // stride + 1 for n in sizes]
    else:
        name, channels = "conv_transpose", (groups * inputs, outputs)
        places = [(n - 1) * stride - 2 * padding + reach for n in sizes]
    x, w = (batch, groups * inputs, *sizes), (*channels, *[taps] * axes)
    result = (batch, groups * outputs, *places)
    return x, w, result, inputs * taps**axes, f"nn.{name}{axes}d(x, w, {settings})"


def add_layer(program):
    """Prints a layer's result, and perhaps a gradient through it."""
    make = program.pick(product, convolution)
    while True:
        x, w, result, terms, text = make(program)
        largest, products = max(map(math.prod, (x, w, result))), math.prod(result) * terms
        if largest <= MOST_ELEMENTS and 2000 <= products <= MOST_PRODUCTS:
            break
    arguments = f"{operand(program, x)}, {operand(program, w)}"
    bias = operand(program, result[-1:])
    # Dividing by the root keeps one lost term above the tolerance.
    scaled = f"{text} / {math.sqrt(terms):.2f}"
    body = program.pick(scaled, f"{scaled} + {bias}", f"max({scaled} + {bias}, 0.137123)")
    parameters = f"{spell(x)} x, {spell(w)} w"
    program.line(f"function auto layer({parameters}) = {body};")
    if program.chance(0.5) or "max" in body:
        program.line(f'print(layer({arguments}), "\\n");')
    else:
        program.line(f"function real loss({parameters}) = sum(sin(0.1 * layer(x, w)));")
        program.line(f'print(grad(loss, wrt={program.pick(0, 1)})({arguments}), "\\n");')
