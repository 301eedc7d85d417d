"""Random expressions of a given shape, any of whose extents may be known only at run time.

Conditions and indices read only integers, and magnitudes stay moderate. Where `is_smooth` holds,
each operation also takes complex numbers, which is how NumPy gives derivatives.
"""

import itertools
import math
import operator
from contextlib import contextmanager

import numpy as np
from choices import Choices
from numpy.lib.stride_tricks import sliding_window_view

from .places import longer, place_of
from .terms import SEED, Extent, Term, count, listed, sizes, static, variable

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
FUNCTIONS = {"sin": np.sin, "cos": np.cos, "tanh": np.tanh, "-": np.negative}
MOST_ELEMENTS = 6000
MOST_REPEATS = 150  # NumPy runs comprehensions as loops


class Tensors(Choices):
    def __init__(self, seed):
        super().__init__(seed)
        self.extents = []
        self.shapes = {}  # of the variables in scope
        self.counters = {}  # the extent below which each lies
        self.repeats = 1
        self.is_smooth = False

    @contextmanager
    def scope(self, counters=None):
        outer = self.extents, self.shapes, self.counters, self.repeats
        self.extents, self.shapes = list(self.extents), dict(self.shapes)
        self.counters = self.counters | (counters or {})
        self.repeats *= count((counters or {}).values())
        yield
        self.extents, self.shapes, self.counters, self.repeats = outer

    def extent(self, least=0, most=math.inf):
        fitting = [n for n in self.extents if least <= n.size <= most]
        if fitting and self.chance(0.8):
            return self.pick(*fitting)
        return static(self.pick(*(n for n in (1, 2, 3, 3, 4, 8, 17) if n <= max(1, most))))

    def room(self, shape):
        return MOST_ELEMENTS / count(shape)

    def shape(self, ranks=(1, 1, 2, 2, 2, 3)):
        shape = ()
        for _ in range(self.pick(*ranks)):
            shape += (self.extent(most=self.room(shape) / self.repeats),)
        return shape

    def can_repeat(self, shape):
        return self.repeats * count(shape) <= MOST_REPEATS

    def digits(self, shape):
        """Integers from 0 to 12 that depend on the counters: the text, the ranges and the value."""
        axes = [self.fresh("i") for _ in shape]
        weights = {name: self.pick(1, 2, 3, 5, 7) for name in [*self.counters, *axes]}
        start = self.random.randrange(13)

        def value(variables):
            known = variables | dict(zip(axes, np.indices(sizes(shape)), strict=True))
            return (sum(w * known[name] for name, w in weights.items()) + SEED + start) % 13

        terms = "".join(f"{w} * {name} + " for name, w in weights.items())
        ranges = listed(f"{name} in 0..<{n}" for name, n in zip(axes, shape, strict=True))
        return f"({terms}seed + {start}) % 13", ranges, value

    def condition(self, shape=()):
        text, ranges, value = self.digits(shape)
        limit = self.pick(0, 4, 6, 9, 13)
        text = f"[ {text} < {limit} | {ranges} ]" if shape else f"{text} < {limit}"
        return Term(text, lambda digits: digits < limit, value)

    def index(self, n):
        """Below `n`, wherever it is computed. Gives None if there is no such index."""
        forms = [Term(f"{n} - 1", lambda: n.size - 1)] if n.size else []
        for name, limit in list(self.counters.items())[-3:]:
            i, spare = variable(name), n.size - limit.size
            if spare >= 0:
                forms += [i] * 4 + [Term(f"{n} - 1 - {i}", lambda i: n.size - 1 - i, i)]
                forms.append(Term(f"{i} + {spare}", lambda i, spare=spare: i + spare, i))
            if n.size:
                forms.append(Term(f"min({i} + 1, {n} - 1)", lambda i: min(i + 1, n.size - 1), i))
                forms.append(Term(f"2 * {i} % {n}", lambda i: 2 * i % n.size, i))
        return self.pick(*forms) if forms else None

    def element(self, shape):
        """A row or an element of a variable, or None."""
        cuts = {name: len(whole) - len(shape) for name, whole in self.shapes.items()}
        names = [
            v for v, cut in cuts.items() if cut > 0 and sizes(self.shapes[v][cut:]) == sizes(shape)
        ]
        if not names:
            return None
        name = self.pick(*names, names[-1])
        at = [self.index(n) for n in self.shapes[name][: cuts[name]]]
        if all(at):
            return Term(f"{name}[{listed(at)}]", lambda x, *at: x[at], variable(name), *at)
        return None

    def leaf(self, shape):
        if self.counters and self.chance(0.7) and (element := self.element(shape)):
            return element
        names = [name for name, other in self.shapes.items() if sizes(other) == sizes(shape)]
        if names and self.chance(0.85):
            return variable(self.pick(*names, names[-1]))
        if self.shapes and self.chance(0.4):
            total = variable(self.pick(*self.shapes))
            scale, rest = count(self.shapes[total.text]), self.table(shape)
            text = f"(sum({total}) / {scale} + {rest})"
            return Term(text, lambda x, y: x.sum() / scale + y, total, rest)
        return self.table(shape)

    def table(self, shape):
        text, ranges, value = self.digits(shape)
        text = f"0.125 * ({text} - 5)"
        return Term(
            f"[ {text} | {ranges} ]" if shape else f"({text})", lambda k: (k - 5) / 8, value
        )

    def bounded(self, shape, depth):
        x = self.tensor(shape, depth)
        return Term(f"sin({x})", np.sin, x)

    def tensor(self, shape, depth):
        if depth <= 0 or count(shape) > MOST_ELEMENTS:
            return self.leaf(shape)

        def e(other=shape):
            return self.tensor(other, depth - self.pick(1, 1, 2))

        forms = [self.arithmetic] * 3 + [self.function, self.choice, self.rows_summed]
        forms += [self.product, self.reduction, self.part] * 2
        if shape:
            forms += [self.comprehension] * 3 + [self.rearranged] * 3 + [self.joined, self.filled]
            forms += [self.stencil] + [self.convolution] * (len(shape) in (2, 3))
        return self.pick(*forms)(shape, e) or self.arithmetic(shape, e)

    def arithmetic(self, shape, e):
        sign, other = self.pick(*OPERATORS), shape[self.pick(0, 0, 0, 1, 2) :]
        a, b = e(), e(other)
        if other and self.chance(0.2):
            axis = self.random.randrange(len(other))
            scale = count([other[axis]])
            text = f"(sum({b}, axis={axis}, keepdims=true) / {scale})"
            b = Term(text, lambda x: x.sum(axis, keepdims=True) / scale, b)
        a, b = self.pick((a, b), (b, a))
        return Term(f"({a} {sign} {b})", OPERATORS[sign], a, b)

    def function(self, shape, e):
        name, x = self.pick(*FUNCTIONS), e()
        return Term(f"({name}({x}))", FUNCTIONS[name], x)

    def choice(self, shape, e):
        is_lifted = shape and self.chance(0.5)
        test, a, b = self.condition(shape if is_lifted else ()), e(), e()
        text = f"where({test}, {a}, {b})" if is_lifted else f"({a} if {test} else {b})"
        return Term(text, np.where, test, a, b)

    def over(self, axes, rest, e):
        """`BODY | i in 0..<m, …`, whose value has the axes first."""
        names = [self.fresh("i") for _ in axes]
        with self.scope(dict(zip(names, axes, strict=True))):
            body = e(rest)

        def value(variables):
            places = itertools.product(*map(range, sizes(axes)))
            rows = [body(variables | dict(zip(names, at, strict=True))) for at in places]
            return np.reshape(rows, sizes(axes + rest))

        ranges = listed(f"{name} in 0..<{n}" for name, n in zip(names, axes, strict=True))
        return Term(f"{body} | {ranges}", np.asarray, value)

    def over_rows(self, n, rest, e):
        """`BODY | row in TENSOR`"""
        name, row = self.fresh("r"), self.pick(rest, (self.extent(most=self.room((n,))),))
        source = e((n, *row))
        with self.scope():
            self.repeats *= count([n])
            self.shapes[name] = row
            body = e(rest)

        def value(variables):
            rows = [body(variables | {name: each}) for each in source(variables)]
            return np.reshape(rows, sizes((n, *rest)))

        return Term(f"{body} | {name} in {source}", np.asarray, value)

    def comprehension(self, shape, e):
        cut = self.random.randint(1, len(shape))
        if not self.can_repeat(shape[:cut]):
            return None
        by_rows = cut == 1 and self.chance(0.4)
        axes, rest = shape[:cut], shape[cut:]
        rows = self.over_rows(shape[0], rest, e) if by_rows else self.over(axes, rest, e)
        as_sequence = cut == 1 and self.chance(0.2)
        return Term(f"to_tensor({{ {rows} }})" if as_sequence else f"[ {rows} ]", np.asarray, rows)

    def rows_summed(self, shape, e):
        axes = tuple(self.extent(most=17) for _ in range(self.pick(1, 1, 2)))
        if not self.can_repeat(axes):
            return None
        by_rows = len(axes) == 1 and self.chance(0.3)
        rows = self.over_rows(axes[0], shape, e) if by_rows else self.over(axes, shape, e)
        leading, scale = tuple(range(len(axes))), count(axes)
        return Term(f"(sum{{ {rows} }} / {scale})", lambda x: x.sum(leading) / scale, rows)

    def product(self, shape, e):
        cut = self.random.randint(0, len(shape))
        left, right = shape[:cut], shape[cut:]
        if left and right and self.chance(0.2):
            a, b = e(left), e(right)
            return Term(f"({a} ⊗ {b})", np.multiply.outer, a, b)
        inner = self.extent(most=min(self.room(left), self.room(right)))
        scale = round(math.sqrt(count([inner])), 2)  # keeps one lost term above the tolerance
        if len(shape) == 3 and self.chance(0.5):
            a, b = e((*shape[:2], inner)), e((shape[0], inner, shape[2])[self.pick(0, 1) :])
            return Term(
                f"tanh(matmul({a}, {b}) / {scale})", lambda x, y: np.tanh(x @ y / scale), a, b
            )
        a, b = e((*left, inner)), e((inner, *right))
        text = f"tanh(({a} • {b}) / {scale})"
        return Term(text, lambda x, y: np.tanh(np.tensordot(x, y, 1) / scale), a, b)

    def stencil(self, shape, e):
        """Windows of one tensor, shifted along an axis."""
        axis, reach, x = self.random.randrange(len(shape)), self.pick(1, 2, 4), self.fresh("x")
        n = shape[axis]
        source = e((*shape[:axis], longer(n, static(reach)), *shape[axis + 1 :]))
        shifts = range(reach + 1)
        windows = " + ".join(f"{x}[{':, ' * axis}{k}..<{n} + {k}]" for k in shifts)

        def value(x):
            return sum(x.take(np.arange(n.size) + k, axis) for k in shifts) / 2

        return Term(f"(function(auto {x}) = ({windows}) / 2)({source})", value, source)

    def convolution(self, shape, e):
        if not all(sizes(shape)):
            return None
        channels, taps, stride = (
            self.extent(least=1, most=8),
            self.pick(1, 2, 3),
            self.pick(1, 1, 2),
        )
        padding, axes = self.random.randint(0, (taps - 1) // 2), len(shape) - 1
        more = taps - stride - 2 * padding
        spans = [Extent(f"({stride} * {n} + {more})", stride * n.size + more) for n in shape[1:]]
        x, weights = (
            e((static(1), channels, *spans)),
            e((shape[0], channels, *[static(taps)] * axes)),
        )
        scale = channels.size * taps

        def value(x, w):
            padded = np.pad(x[0], [(0, 0)] + [(padding, padding)] * axes)
            windows = sliding_window_view(padded, (taps,) * axes, tuple(range(1, axes + 1)))
            windows = windows[(slice(None), *[slice(None, None, stride)] * axes)]
            summed = list(range(1, axes + 2)), [0, *range(axes + 1, 2 * axes + 1)]
            return np.tensordot(w, windows, summed) / scale

        settings = f"stride={stride}, padding={padding}"
        return Term(f"(nn.conv{axes}d({x}, {weights}, {settings})[0] / {scale})", value, x, weights)

    def reduction(self, shape, e):
        whole, rank = list(shape), len(shape) + self.pick(1, 1, 2)
        axes = sorted(self.random.sample(range(rank), rank - len(shape)))
        for axis in axes:
            whole.insert(axis, self.extent(most=self.room(whole)))
        x, scale = e(tuple(whole)), count([whole[axis] for axis in axes])
        named = [self.pick(axis, axis - rank) for axis in axes]
        along = f"axis={{{listed(named)}}}" if len(axes) > 1 else f"axis={named[0]}"
        axes = tuple(axes)
        forms = [
            (f"(sum({x}, {along}) / {scale})", lambda x: x.sum(axes) / scale),
            (
                f"product(1 + sin({x}) / {scale}, {along})",
                lambda x: (1 + np.sin(x) / scale).prod(axes),
            ),
        ]
        if all(whole[axis].size for axis in axes):
            forms.append((f"mean({x}, {along})", lambda x: x.mean(axes)))
            if not self.is_smooth:
                forms.append((f"max({x}, {along})", lambda x: x.max(axes)))
        return Term(*self.pick(*forms, forms[0]), x)

    def part(self, shape, e):
        place = place_of(self, shape)
        whole = e(place.whole)
        return Term(f"({whole})[{place.text}]", lambda x: x[place.index], whole)

    def rearranged(self, shape, e):
        order = self.random.sample(range(len(shape)), len(shape))
        flat = Extent(f"({' * '.join(map(str, shape))})", math.prod(sizes(shape)))
        wanted = list(shape)
        if all(sizes(shape[1:])) and self.chance(0.4):
            wanted[0] = -1

        def transposed():
            x = e(tuple(shape[order.index(axis)] for axis in range(len(shape))))
            return Term(f"transpose({x}, {{{listed(order)}}})", lambda x: x.transpose(order), x)

        def reshaped():
            x = e(self.pick(shape[::-1], (flat,)))
            return Term(f"reshape({x}, {{{listed(wanted)}}})", lambda x: x.reshape(sizes(shape)), x)

        def broadcast():
            x = e(shape[1:])
            text = f"broadcast_to({x}, {{{listed(shape)}}})"
            return Term(text, lambda x: np.broadcast_to(x, sizes(shape)), x)

        def through_sequence():
            x = e()
            return Term(f"to_tensor(to_sequence({x}))", np.asarray, x)

        def running_sum():
            x, axis = e(), order[0]
            scale = count([shape[axis]])
            text = f"(arrays.cumsum({x}, axis={axis}) / {scale})"
            return Term(text, lambda x: x.cumsum(axis) / scale, x)

        def softmax():
            x = e()
            return Term(f"nn.softmax({x})", lambda x: np.exp(x) / np.exp(x).sum(-1)[..., None], x)

        forms = [transposed, reshaped] * 3 + [broadcast, through_sequence, running_sum, softmax]
        return self.pick(*forms)()

    def joined(self, shape, e):
        if shape[0].text in ("1", "2", "3") and self.chance(0.5):
            rows = [e(shape[1:]) for _ in range(shape[0].size)]
            return Term(f"[{listed(rows)}]", lambda *rows: np.stack(rows), *rows)
        axis = self.random.randrange(len(shape))
        n = shape[axis]
        first = self.pick(Extent(f"({n} / 2)", n.size // 2), self.extent(most=n.size), n)
        if first.size > n.size:
            return None
        halves = first, Extent(f"({n} - {first})", n.size - first.size)
        a, b = (e((*shape[:axis], half, *shape[axis + 1 :])) for half in halves)
        return Term(f"concat({a}, {b}, axis={axis})", lambda *x: np.concatenate(x, axis), a, b)

    def filled(self, shape, e):
        def full():
            x = e(())
            return Term(f"full({{{listed(shape)}}}, {x})", lambda x: np.full(sizes(shape), x), x)

        def scattered():
            terms, i = self.extent(most=self.room(shape[1:])), self.fresh("i")
            start, parts, n = e(), e((terms, *shape[1:])), shape[0]
            at, scale = (3 * np.arange(terms.size) + SEED) % n.size, count([terms])
            indices = f"[ (3 * {i} + seed) % {n} | {i} in 0..<{terms} ]"
            spread = np.arange(n.size)[:, None] == at
            text = f"scatter_add({start}, {indices}, {parts} / {scale})"
            return Term(text, lambda x, y: x + np.tensordot(spread, y / scale, 1), start, parts)

        forms = [full, lambda: Term(f"zeros[{listed(shape)}]", lambda: np.zeros(sizes(shape)))]
        if len(shape) == 2 and shape[0].size == shape[1].size:
            forms.append(lambda: Term(f"identity[{shape[0]}]", lambda: np.eye(shape[0].size)))
        return self.pick(*forms, *[scattered] * 2 * bool(shape[0].size))()
