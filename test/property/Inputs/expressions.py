"""Random well-typed expressions.

Rounding must never be amplified into a disagreement. So conditions and indices read only integers,
every real function is smooth or has its corner at an unlikely place, and magnitudes stay moderate.
"""

import math
from contextlib import contextmanager
from dataclasses import dataclass

from choices import Choices

# Around the widths of SIMD registers and tiles, and the limits of unrolling.
SIZES = [1, 2, 2, 3, 3, 3, 4, 5, 8, 9, 16, 17, 33, 70]
LARGE_SIZES = [2, 3, 6, 24, 32, 64, 100, 130, 257, 1030]  # enough for tiles and threads
# The type of a real tensor is its shape.
INT, BOOL, SEQUENCE, REALS, STRUCT = "int", "bool", "int[]", "real[]", "Record"


@dataclass
class Variable:
    name: str
    type: object
    assignable: bool = False
    below: int = 0  # a counter lies in 0..<below


@dataclass
class Function:
    name: str
    parameter: tuple  # the shape of the first parameter; the second is an int
    result: tuple
    work: int
    order: int  # how many derivatives its body already takes


def spell(kind):
    if isinstance(kind, str):
        return kind
    return f"tensor[{','.join(map(str, kind))}]" if kind else "real"


class Expressions(Choices):
    def __init__(self, seed):
        super().__init__(seed)
        self.variables = []
        self.functions = []
        self.members = {}  # the shape of each member of the program's one struct, if it has one
        self.fields = []  # (name, dimension, shape, continuity)
        self.repeats = 1  # how often the code being made will run
        self.work = 0
        self.order = 0
        self.in_function = False
        self.may_fault = self.chance(0.05)
        self.sizes, self.most_work = (LARGE_SIZES, 150000) if self.chance(0.15) else (SIZES, 6000)

    def size(self, beside=1):
        room = self.most_work / (beside * self.repeats)
        return self.pick(*(n for n in self.sizes if n <= max(2, room)))

    def shape(self):
        shape = ()
        for _ in range(self.pick(0, 1, 1, 1, 2, 2, 3)):
            shape += (self.size(math.prod(shape) * 3),)
        return shape

    @contextmanager
    def scope(self, *variables, repeats=1):
        outer = self.variables, self.repeats
        self.variables = self.variables + list(variables)
        self.repeats *= repeats
        yield
        self.variables, self.repeats = outer

    def variable(self, kind):
        names = [v.name for v in self.variables if v.type == kind]
        return self.pick(*names, *names[-2:]) if names else None

    def over(self, shape, body):
        """The text `BODY | i in 0..<m, j in 0..<n`."""
        counters = [Variable(self.fresh("i"), INT, below=n) for n in shape]
        with self.scope(*counters, repeats=math.prod(shape)):
            text = body()
        return f"{text} | " + ", ".join(f"{c.name} in 0..<{c.below}" for c in counters)

    def of(self, kind, depth):
        if isinstance(kind, tuple):
            return self.real(kind, depth)
        makers = {
            INT: self.integer,
            BOOL: self.condition,
            SEQUENCE: self.sequence,
            REALS: self.reals,
            STRUCT: self.struct,
        }
        return makers[kind](depth)

    def below(self, limit, depth=1):
        return f"(({self.integer(depth)} % {limit} + {limit}) % {limit})"

    def index(self, extent):
        counters = [v for v in self.variables if 0 < v.below <= extent]
        if counters and self.chance(0.8):
            counter = self.pick(*counters, counters[-1])
            shift = self.random.randint(0, extent - counter.below)
            reverse = f"{extent - 1} - {counter.name}"
            return self.pick(counter.name, counter.name, f"{counter.name} + {shift}", reverse)
        if self.may_fault and self.chance(0.1):
            return f"({self.integer(0)} + seed) % {extent + 1}"
        return str(self.random.randrange(extent)) if self.chance(0.4) else self.below(extent)

    def integer(self, depth):
        if depth <= 0:
            return (
                self.variable(INT) if self.chance(0.8) else str(self.pick(0, 1, 2, 3, 7, 1000003))
            )

        def e():
            return self.integer(depth - self.pick(1, 1, 2))

        def reduction():
            return f"{self.pick('sum', 'min', 'max')}{{ {self.over([self.size()], e)} }}"

        def filtered():
            counter = Variable(self.fresh("x"), INT)
            source = self.sequence(depth - 1)
            with self.scope(counter, repeats=6):
                return f"sum{{ {e()} | {counter.name} in {source}, {self.condition(0)} }}"

        narrow = self.pick("int8", "uint8", "int16", "uint16", "uint32", "int64")
        return self.pick(
            lambda: f"({e()} {self.pick('+', '-', '*')} {e()})",
            lambda: f"({e()} {self.pick('+', '-', '*')} {e()})",
            lambda: f"({e()} {self.pick('/', '%')} {self.pick(2, 3, 8, -5, -1)})",
            lambda: f"({e()} {self.pick('/', '%')} (2 * ({e()} % 4) + 1))",
            lambda: f"{self.pick('min', 'max', 'bit_and', 'bit_or', 'bit_xor')}({e()}, {e()})",
            lambda: f"{self.pick('shift_left', 'shift_right')}({e()}, {self.below(40, 0)})",
            lambda: f"({e()} if {self.condition(depth - 1)} else {e()})",
            lambda: f"int({narrow}(seed + {e()}) {self.pick(*'+-*')} {narrow}(seed * {e()}))",
            lambda: f"int({self.pick('floor', 'round', 'ceil', '')}(({e()} % 100) * 0.25))",
            lambda: f"length({self.sequence(depth - 1)})",
            reduction,
            filtered,
        )()

    def condition(self, depth):
        if depth > 0 and self.chance(0.4):
            joint = self.pick("&&", "||", "&& !", "==")
            return f"({self.condition(depth - 1)} {joint} {self.condition(depth - 1)})"
        if self.variable(BOOL) and self.chance(0.2):
            return self.variable(BOOL)
        if self.chance(0.5):
            return f"({self.integer(depth)} % {self.pick(2, 3, 5)} {self.pick('==', '!=')} 0)"
        return f"({self.integer(depth)} {self.pick('<', '<=', '>')} {self.integer(0)})"

    def sequence(self, depth):
        if self.variable(SEQUENCE) and self.chance(0.6):
            return self.variable(SEQUENCE)
        if depth <= 0:
            return f"({self.pick(0, 1)}..{self.below(6, 0)})"
        counter = Variable(self.fresh("x"), INT)
        source = self.sequence(depth - 1)
        if self.chance(0.5):
            return f"({source} @ {self.integer(depth - 1)})"
        with self.scope(counter, repeats=6):
            return f"{{ {self.integer(depth - 1)} | {counter.name} in {source} }}"

    def reals(self, depth):
        if self.variable(REALS) and self.chance(0.7):
            return f"({self.variable(REALS)} @ sin({self.real((), depth - 1)}))"
        counter = Variable(self.fresh("x"), INT)
        source = self.sequence(0)
        with self.scope(counter, repeats=6):
            return f"{{ sin({self.real((), depth - 1)}) | {counter.name} in {source} }}"

    def struct(self, depth):
        self.work += self.repeats * sum(map(math.prod, self.members.values()))

        def e():
            return self.struct(depth - 1)

        def built():
            values = (f"{name}={self.real(shape, 0)}" for name, shape in self.members.items())
            return f"{STRUCT}({', '.join(values)})"

        if depth <= 0:
            return self.variable(STRUCT) or built()
        return self.pick(
            built,
            lambda: f"({e()} {self.pick('+', '-', '*')} {e()})",
            lambda: f"({self.real((), 1)} * tanh({e()}))",
            lambda: f"({e()} if {self.condition(1)} else {e()})",
            lambda: f"mean{{ {self.over([self.pick(2, 5, 9)], e)} }}",
        )()

    def real(self, shape, depth):
        self.work += self.repeats * math.prod(shape)
        if depth <= 0:
            return self.leaf(shape)

        def e(other=shape):
            return self.real(other, depth - self.pick(1, 1, 2))

        def shape_or_broadcast():
            return shape[self.pick(0, 0, self.random.randint(0, len(shape))) :]

        forms = [
            lambda: f"({e()} {self.pick('+', '-', '*')} {e(shape_or_broadcast())})",
            lambda: f"({e()} {self.pick('+', '-', '*')} {e(shape_or_broadcast())})",
            lambda: f"{self.pick('tanh', 'sin', 'cos', 'atan', 'erf', '-')}({e()})",
            lambda: f"{self.pick('exp', 'expm1')}(sin({e()}))",
            lambda: f"{self.pick('sqrt', 'log')}(1.5 + sin({e()}))",
            lambda: f"({e()} / (2 + cos({e(shape_or_broadcast())})))",
            lambda: f"{self.pick('min', 'max')}({e()}, 0.1371)",
            lambda: f"({e()} if {self.condition(1)} else {e()})",
            lambda: self.contraction(shape, e),
            lambda: self.reduction(shape, e),
            lambda: self.part(shape, e),
            lambda: self.call(shape, e) or e(),
            lambda: self.call(shape, e) or e(),
        ]
        if shape:
            forms += [lambda: self.comprehension(shape, e)] * 3 + [lambda: self.rearrange(shape, e)]
        if not shape and self.variable(STRUCT):
            forms.append(lambda: f"mean({self.struct(1)})")
        if self.fields and len(shape) <= 2:
            forms += [lambda: self.probe(shape, e) or e()] * 4
        return self.pick(*forms)()

    def leaf(self, shape):
        if self.variable(shape) and self.chance(0.75):
            return self.variable(shape)
        sources = [
            v
            for v in self.variables
            if isinstance(v.type, tuple)
            and len(v.type) > len(shape)
            and v.type[len(v.type) - len(shape) :] == shape
        ]
        if sources and self.chance(0.8):
            source = self.pick(*sources)
            extents = source.type[: len(source.type) - len(shape)]
            return f"{source.name}[{', '.join(map(self.index, extents))}]"
        if shape:
            return f"[ {self.over(shape, lambda: self.leaf(()))} ]"
        if self.chance(0.3):
            return self.pick("0.0", "1.0", "0.5", "1.25", "0.3")
        return f"(0.25 * (({self.integer(0)} + {self.integer(0)} * 3) % 7))"

    def comprehension(self, shape, e):
        axes = self.random.randint(1, len(shape))
        return f"[ {self.over(shape[:axes], lambda: e(shape[axes:]))} ]"

    def contraction(self, shape, e):
        inner = self.size(math.prod(shape))
        cut = self.random.randint(0, len(shape))
        self.work += self.repeats * math.prod(shape) * inner
        return f"(({e((*shape[:cut], inner))} • {e((inner, *shape[cut:]))}) / {inner})"

    def reduction(self, shape, e):
        extent = self.size(math.prod(shape))
        if self.chance(0.25):
            element, source = Variable(self.fresh("y"), ()), self.reals(1)
            with self.scope(element, repeats=6):
                term = f"{element.name} * {e()}"
            return f"(sum{{ {term} | {element.name} in {source} }} / 4)"
        if self.chance(0.5):
            return f"(sum{{ {self.over([extent], e)} }} / {extent})"
        axis = self.random.randint(0, len(shape))
        # Where elements tie, rounding decides whose derivative a maximum takes.
        name = "mean" if self.in_function else self.pick("mean", "max", "min")
        return f"{name}({e((*shape[:axis], extent, *shape[axis:]))}, axis={axis})"

    def part(self, shape, e):
        extent = self.size(math.prod(shape))
        if not shape or self.chance(0.5):
            return f"({e((extent, *shape))})[{self.index(extent)}]"
        first = self.random.randrange(extent)
        return f"({e((shape[0] + extent, *shape[1:]))})[{first}..<{first + shape[0]}]"

    def rearrange(self, shape, e):
        def listed(numbers):
            return "{" + ", ".join(map(str, numbers)) + "}"

        def scatter():
            count = self.size(math.prod(shape))
            indices = self.over([count], lambda: self.below(shape[0], 0))
            return f"scatter_add({e()}, [ {indices} ], {e((count, *shape[1:]))} / {count})"

        order = self.random.sample(range(len(shape)), len(shape))
        permuted = tuple(shape[order.index(axis)] for axis in range(len(shape)))
        forms = [
            lambda: f"transpose({e(permuted)}, {listed(order)})",
            lambda: f"reshape({e(shape[::-1])}, {listed(shape)})",
            lambda: f"where([ {self.over(shape, lambda: self.condition(0))} ], {e()}, {e()})",
            lambda: f"nn.softmax({e()})",
            lambda: f"(arrays.cumsum({e()}, axis=0) / {shape[0]})",
            scatter,
        ]
        if len(shape) in (2, 3):
            forms.append(lambda: self.convolution(shape, e))
        if shape[0] > 1:
            cut = self.random.randint(1, shape[0] - 1)
            halves = (cut, *shape[1:]), (shape[0] - cut, *shape[1:])
            forms.append(lambda: f"concat({e(halves[0])}, {e(halves[1])})")
        if shape[0] <= 4:
            forms.append(lambda: f"[{', '.join(e(shape[1:]) for _ in range(shape[0]))}]")
        return self.pick(*forms)()

    def convolution(self, shape, e):
        channels, taps = self.pick(1, 2, 3), self.pick(1, 2, 3)
        stride, padding = self.pick(1, 1, 2), self.random.randint(0, (taps - 1) // 2)
        sizes = [(n - 1) * stride + taps - 2 * padding for n in shape[1:]]
        x, weights = e((1, channels, *sizes)), e((shape[0], channels, *[taps] * len(sizes)))
        settings = f"stride={stride}, padding={padding}"
        return f"(nn.conv{len(sizes)}d({x}, {weights}, {settings})[0] / {channels * taps})"

    def call(self, shape, e):
        calls = []
        for f in self.functions:
            size = math.prod(f.parameter)
            calls += [(f, f.name, 0, 1)] if f.result == shape else []
            if not f.result and f.parameter == shape:
                calls += [(f, f"grad({f.name})", 1, 4)] * 2
            if f.result + f.parameter == shape and f.result:
                calls.append((f, f"jacobian({f.name})", 1, 3 * size))
            if not f.result and f.parameter * 2 == shape:
                calls.append((f, f"hessian({f.name})", 2, 10 * size))
        calls = [
            (f, text, order, cost)
            for f, text, order, cost in calls
            if f.order + order + self.in_function <= 2 and f.work * cost * self.repeats <= 600000
        ]
        if not calls:
            return None
        f, text, order, cost = self.pick(*calls)
        self.work += f.work * cost * self.repeats
        self.order = max(self.order, f.order + order)
        return f"tanh({text}({e(f.parameter)}, {self.integer(0)}))"

    def probe(self, shape, e):
        # A function may be differentiated twice.
        spare = 2 if self.in_function else 0
        fields = [
            (prefix + name, dimension)
            for name, dimension, value, continuity in self.fields
            for order, prefix in enumerate(["", "∇⊗"] if value else ["", "∇", "∇⊗∇"])
            if shape == value + (dimension,) * order and order + spare <= continuity
        ]
        if not fields:
            return None
        name, dimension = self.pick(*fields)
        self.work += 50 * self.repeats
        point = f"3.137 + {self.pick(1, 2, 6)} * sin({e((dimension,))})"
        return f"{name}({point})"
