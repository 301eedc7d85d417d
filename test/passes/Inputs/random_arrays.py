"""Writes a random IR program over integer arrays, which prints a checksum of each that it makes.

usage: random_arrays.py SEED COUNT

Integers wrap, so their sums are exact in any order. The programs mix what makes `fuse`, `schedule`
and `buffers` hard: shared values, updates, views, branches, loops, accumulators and contractions.
"""

import contextlib
import math
import random
import sys
from dataclasses import dataclass

EXTENTS = [1, 3, 9, 12, 16, 19, 40]
LARGE_EXTENTS = [3, 64, 131, 300]  # for threads and blocks


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple = ()  # an extent of None is dynamic
    bound: int = 0  # of a counter
    hidden: bool = False  # its type does not show its extents

    @property
    def type(self):
        extents = ",".join("?" if n is None or self.hidden else str(n) for n in self.shape)
        return f"i32[{extents}]" if self.shape else "i32"


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.visible = []
        self.count = 0
        self.large = seed % 5 == 0
        self.extents = LARGE_EXTENTS if self.large else EXTENTS

    def fresh(self, shape=(), bound=0, hidden=False):
        self.count += 1
        return Value(f"%v{self.count}", tuple(shape), bound, hidden)

    def op(self, opcode, *operands, shape=(), type_=None):
        result = self.fresh(shape)
        names = ", ".join(x.name if isinstance(x, Value) else x for x in operands)
        self.lines.append(f"{result.name} = {opcode} {names} : {type_ or result.type}")
        return result

    def const(self, number):
        return self.op("const", str(number))

    @contextlib.contextmanager
    def region(self, head, arguments=(), tail="}"):
        """Gives a list, to be filled with what the region yields."""
        declared = ", ".join(f"{a.name}: {a.type}" for a in arguments)
        self.lines.append(f"{head} ({declared}) {{" if arguments else f"{head} {{")
        outer, yields = len(self.visible), []
        self.visible += arguments
        yield yields
        if yields:
            self.lines.append("yield " + ", ".join(y.name for y in yields))
        self.lines.append(tail)
        del self.visible[outer:]

    def opaque(self, number):
        """The number, in a form that no pass folds."""
        go, start, result = self.op("const", "true", type_="bool"), self.const(0), self.fresh()
        carried = self.fresh()
        with self.region(
            f"{result.name} = loop {go.name}, {start.name} : i32", [carried]
        ) as yields:
            after = self.op("add", carried, self.const(number))
            yields += [self.op("lt", after, self.const(number), type_="bool"), after]
        return result

    def map(self, extents, body, combine="stack", element=()):
        hides = self.random.random() < 0.2
        sizes = ", ".join((self.opaque if hides else self.const)(n).name for n in extents)
        counters = [self.fresh(bound=n) for n in extents]
        stacks = combine == "stack"
        result = self.fresh((*extents, *element) if stacks else element, hidden=hides and stacks)
        type_ = result.type
        if result.hidden:
            type_ = f"i32[{','.join(['?'] * len(extents) + [str(n) for n in element])}]"
        head = f"{result.name} = map {sizes} combine=[{combine}] : {type_}"
        with self.region(head, counters) as yields:
            yields.append(body(*counters))
        if not result.hidden:
            return result
        if not element:
            self.visible.append(result)
        return self.op("reshape", result, shape=result.shape)

    def shape(self):
        return tuple(self.random.choice(self.extents) for _ in range(self.random.choice([1, 2, 2])))

    def arrays(self, test=lambda shape: None not in shape, hidden=False):
        return [v for v in self.visible if v.shape and test(v.shape) and (hidden or not v.hidden)]

    def recent(self, values):
        return values[-min(len(values), 1 + int(self.random.expovariate(0.6)))]

    def index(self, extent):
        counters = [v for v in self.visible if 0 < v.bound <= extent]
        if counters and self.random.random() < 0.85:
            counter = self.recent(counters)
            if counter.bound < extent and self.random.random() < 0.3:
                return self.op("add", counter, self.const(extent - counter.bound))
            if 2 * counter.bound <= extent and self.random.random() < 0.3:
                return self.op("mul", counter, self.const(2))
            if self.random.random() < 0.15:
                return self.op("max", self.op("sub", counter, self.const(2)), self.const(0))
            return counter
        if self.random.random() < 0.5:
            return self.const(self.random.randrange(extent))
        positive = self.op("and", self.scalar(0), self.const(0xFFFF))
        index = self.op("rem", positive, self.const(extent))
        if self.random.random() < 0.3:
            fits = self.op("in_range", index, self.opaque(extent), type_="bool")
            self.lines.append(f'check {fits.name} text="out of range"')
        return index

    def scalar(self, depth=2):
        choice = self.random.random()
        if depth > 0 and choice < 0.45:
            opcode = self.random.choice(["add", "mul", "sub", "xor", "max"])
            return self.op(opcode, self.scalar(depth - 1), self.scalar(depth - 1))
        if depth > 1 and choice < 0.55:
            combine = self.random.choice(["add", "add", "max"])
            return self.map([self.random.choice(EXTENTS)], lambda _: self.scalar(1), combine)
        if self.arrays() and choice < 0.9:
            array = self.recent(self.arrays(hidden=True))
            return self.op("extract", array, *map(self.index, array.shape))
        scalars = [v for v in self.visible if not v.shape]
        return self.recent(scalars) if scalars else self.const(self.random.randrange(99))

    def test(self):
        return self.op(
            "lt", self.op("and", self.scalar(1), self.const(4)), self.const(1), type_="bool"
        )

    def ramp(self, shape):
        def element(*counters):
            value = self.const(self.random.randrange(99))
            for counter in counters:
                value = self.op("add", self.op("mul", value, self.const(31)), counter)
            return self.op("xor", self.op("mul", value, value), self.scalar(0))

        return self.map(shape, element)

    def like(self, shape, depth):
        """An array of this shape, or a scalar: an old one, or one made from old ones."""
        if not shape:
            return self.scalar()
        if None in shape:
            return self.sequence(depth)
        same = self.arrays(lambda other: other == shape)
        wider = self.arrays(lambda other: other[1:] == shape and None not in other)
        makers = [self.elementwise]
        if wider:
            makers.append(lambda *_: self.row(self.recent(wider)))
        if same:
            makers.append(lambda *_: self.recent(same))
        if depth > 0:
            makers += [self.updated, self.updated, self.branch, self.loop, self.accumulated]
            makers += [self.summed, self.reshaped, self.nested, self.product]
        array = self.random.choice(makers)(shape, depth - 1)
        self.visible.append(array)
        return array

    def elementwise(self, shape, _):
        return self.map(shape, lambda *_: self.scalar())

    def row(self, array):
        return self.op("extract", array, self.index(array.shape[0]), shape=array.shape[1:])

    def nested(self, shape, depth):
        return self.map(shape[:1], lambda _: self.like(shape[1:], depth), element=shape[1:])

    def summed(self, shape, depth):
        combine = self.random.choice(["add", "add", "min"])
        return self.map(
            [self.random.choice([3, 9])], lambda _: self.like(shape, depth), combine, shape
        )

    def reshaped(self, shape, depth):
        other = shape[::-1] if self.random.random() < 0.3 else (math.prod(shape),)
        source = self.like(other, depth)
        return source if other == shape else self.op("reshape", source, shape=shape)

    def product(self, shape, depth):
        inner = self.random.choice(EXTENTS[2:])
        flips = [self.random.choice([1, -1]) for _ in shape]
        factors = [
            self.like((n, inner)[::flip], depth - 1) for n, flip in zip(shape, flips, strict=True)
        ]

        def term(counters, k):
            value = self.scalar(0)
            for factor, counter, flip in zip(factors, counters, flips, strict=True):
                value = self.op("mul", value, self.op("extract", factor, *(counter, k)[::flip]))
            return value

        return self.map(shape, lambda *ij: self.map([inner], lambda k: term(ij, k), "add"))

    def updated(self, shape, depth):
        array = self.like(shape, depth)
        axes = self.random.randint(1, len(shape))
        part = self.like(shape[axes:], depth)
        return self.op("update", array, *map(self.index, shape[:axes]), part, shape=shape)

    def branch(self, shape, depth):
        test, result = self.test(), self.fresh(shape)
        with self.region(f"{result.name} = if {test.name} : {result.type}", tail="") as yields:
            yields.append(self.like(shape, depth))
        with self.region("} else") as yields:
            yields.append(self.like(shape, depth))
        return result

    def loop(self, shape, depth):
        turns = self.random.choice([0, 2, 9])
        initial = [self.like(shape, depth) for _ in range(2)]
        operands = ", ".join(v.name for v in [self.const(turns), *initial])
        results = [self.fresh(shape) for _ in initial]
        carried = [self.fresh(shape) for _ in initial]
        head = f"{results[0].name}, {results[1].name} = for {operands} : "
        with self.region(
            head + f"{results[0].type}, {results[1].type}", [self.fresh(bound=turns), *carried]
        ) as yields:
            yields += [self.like(shape, depth + 1) for _ in initial]
        self.visible += results
        return self.random.choice(results)

    def accumulated(self, shape, depth):
        initial, result, sums = self.like(shape, depth), self.fresh(shape), self.fresh()
        self.lines.append(
            f"{result.name} = accumulate {initial.name} : {result.type} "
            f"({sums.name}: acc<{result.type}>) {{"
        )
        extents = self.shape()[: 1 if self.large else 2]
        sizes = ", ".join(self.const(n).name for n in extents)
        with self.region(f"map {sizes}", [self.fresh(bound=n) for n in extents]):
            axes = self.random.randint(1, len(shape))
            operands = [sums, *map(self.index, shape[:axes]), self.like(shape[axes:], 0)]
            self.lines.append("add_at " + ", ".join(v.name for v in operands))
        self.lines.append("}")
        return result

    def sequence(self, depth):
        shape, old = (None,), self.arrays(lambda other: other == (None,))
        choice = self.random.random()
        if depth > 0 and choice < 0.4:
            array = self.random.choice([self.branch, self.loop])(shape, depth - 1)
        elif old and choice < 0.6:
            array = self.recent(old)
        else:
            first = self.recent(old) if old else self.like((3,), 0)
            array = self.op(
                "append", first, self.like((self.random.choice([1, 9]),), 0), shape=shape
            )
        self.visible.append(array)
        return array

    def report(self, label, array):
        sizes = [
            self.op("extent", f"{array.name} axis={axis}") for axis in range(len(array.shape))
        ]
        counters, total = [self.fresh() for _ in sizes], self.fresh()
        head = f"{total.name} = map {', '.join(n.name for n in sizes)} combine=[add] : i32"
        with self.region(head, counters) as yields:
            value = self.op("extract", array, *counters)
            for counter in counters:
                odd = self.op("add", self.op("mul", counter, self.const(6)), self.const(1))
                value = self.op("mul", value, odd)
            yields.append(value)
        self.lines.append(f'print {total.name} text="{label} {{}}\\n"')

    def case(self, number):
        self.visible = []
        for _ in range(2):
            self.visible.append(self.ramp(self.shape()))
        shapes = [self.shape(), self.shape(), self.visible[-1].shape, (None,)]
        arrays = [self.like(self.random.choice(shapes), 1 if self.large else 2) for _ in range(3)]
        for array in arrays[self.random.randrange(3) :]:
            self.report(f"case {number}:", array)


def main():
    seed, count = int(sys.argv[1]), int(sys.argv[2])
    print("func @main() {")
    for number in range(seed, seed + count):
        writer = Writer(number)
        writer.count = (number - seed) * 100_000
        writer.case(number)
        print("\n".join(writer.lines))
    print("}")


if __name__ == "__main__":
    main()
