"""Random subscripts: slices with strides, masks, and tensors of indices."""

from dataclasses import dataclass

import numpy as np

from .terms import SEED, Extent, listed, static


@dataclass
class Place:
    """`text` and `index` pick a part from a tensor with the axes `whole`."""

    whole: tuple
    text: str
    index: tuple


def longer(n, more):
    return Extent(f"({n} + {more})", n.size + more.size)


def sliced(program, n):
    first, more = program.extent(most=9), program.extent(most=3)
    end, step = longer(n, first), program.pick(2, 2, 3)
    stretched = Extent(f"({step} * {n})", step * n.size)
    stretched_end, offset = longer(stretched, first), program.random.randrange(step)
    whole, text, index = program.pick(
        (longer(end, more), f"{first}..<{end}", slice(first.size, end.size)),
        (longer(end, more), f"{first}..{end} - 1", slice(first.size, end.size)),
        (n, "::-1", slice(None, None, -1)),
        (stretched, f"::{step}", slice(None, None, step)),
        (stretched, f"::-{step}", slice(None, None, -step)),
        (stretched, f"{offset}::{step}", slice(offset, None, step)),
        (Extent(f"max(2 * {n} - 1, 0)", max(2 * n.size - 1, 0)), "::2", slice(None, None, 2)),
        (
            longer(stretched_end, more),
            f"{first}..<{stretched_end}::{step}",
            slice(first.size, stretched_end.size, step),
        ),
    )
    return Place((whole,), text, (index,))


def masked(program, n):
    """The mask spreads its `n` trues evenly."""
    whole, i = longer(n, program.extent(least=1, most=9)), program.fresh("i")
    text = f"[ ({i} + 1) * {n} / {whole} > {i} * {n} / {whole} | {i} in 0..<{whole} ]"
    at = np.arange(whole.size)
    return Place((whole,), text, ((at + 1) * n.size // whole.size > at * n.size // whole.size,))


def masked_twice(program, n):
    """One mask for two axes, with one true in each row."""
    columns, i, j = program.extent(least=1, most=4), program.fresh("i"), program.fresh("i")
    text = f"[ ({i} + seed) % {columns} == {j} | {i} in 0..<{n}, {j} in 0..<{columns} ]"
    row, column = np.indices((n.size, columns.size))
    return Place((n, columns), text, ((row + SEED) % columns.size == column,))


def indexed(program, n, distinct):
    whole = longer(n, static(1)) if distinct else program.extent(least=1, most=9)
    i, step = program.fresh("i"), 1 if distinct else program.pick(1, 2, 5)
    element = program.pick("int", "int", "int64", "int16")
    text = f"[ {element}(({step} * {i} + seed) % {whole}) | {i} in 0..<{n} ]"
    return Place((whole,), text, ((step * np.arange(n.size) + SEED) % whole.size,))


def indexed_twice(program, n, distinct):
    rows, columns = indexed(program, n, distinct), indexed(program, n, distinct=False)
    text = f"{rows.text}, {columns.text}"
    return Place(rows.whole + columns.whole, text, rows.index + columns.index)


def place_of(program, shape, distinct=False):
    """A part with this shape. If `distinct`, no element is in it twice."""
    axis = program.random.randint(0, len(shape))
    if axis == len(shape) or program.chance(0.1):
        whole = program.extent(least=1, most=9)
        text, at = program.pick(("0", 0), (f"{whole} - 1", -1), (f"{whole} / 2", whole.size // 2))
        part, after = Place((whole,), text, (at,)), shape[axis:]
    else:
        n, after = shape[axis], shape[axis + 1 :]
        part = program.pick(
            lambda: sliced(program, n),
            lambda: sliced(program, n),
            lambda: sliced(program, n),
            lambda: masked(program, n),
            lambda: masked(program, n),
            lambda: masked_twice(program, n),
            lambda: indexed(program, n, distinct),
            lambda: indexed_twice(program, n, distinct),
        )()
    before = shape[:axis]
    text = listed([":"] * axis + [part.text] + [":"] * program.random.randint(0, len(after)))
    return Place(before + part.whole + after, text, (slice(None),) * axis + part.index)
