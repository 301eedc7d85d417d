"""Random loop nests and slice assignments over a few arrays, as people from C and Numba write them.

Turns may or may not depend on each other: the compiler must tell which.
"""

import math
from dataclasses import dataclass

from choices import Choices


@dataclass
class Counter:
    name: str
    first: int
    last: int


class Nests(Choices):
    """One program is one block, so that several fit in a file."""

    def __init__(self, seed, may_fault):
        super().__init__(seed)
        self.may_fault = may_fault
        self.lines = []
        self.indent = 1
        self.counters = []
        self.scalars = ["total"]
        self.type = self.pick("real", "real", "int")
        self.side = self.pick(5, 6, 8, 9, 12, 17, 20, 35)
        ranks = [self.pick(1, 2, 2, 2, 3) for _ in range(self.pick(2, 3))]
        self.arrays = {name: self.shape(rank) for name, rank in zip("ABC", ranks, strict=False)}

        for name, shape in self.arrays.items():
            axes = "pqr"[: len(shape)]
            mixed = " + ".join(f"{axis} * {self.pick(3, 5, 7, 11)}" for axis in axes)
            ranges = ", ".join(f"{axis} in 0..<{n}" for axis, n in zip(axes, shape, strict=True))
            value = f"({mixed} + seed) % {self.pick(13, 17, 19)}"
            value = f"0.125 * ({value})" if self.type == "real" else value
            self.line(f"auto {name} = [ {value} | {ranges} ];")
        self.line(f"{self.type} total = 0;")
        if self.chance(0.3):
            self.block(f"foreach (int step in 0..<{self.pick('3', '6', 'seed')})", self.sweep)
        else:
            self.sweep()
        self.line("print(" + ', " ", '.join([*self.arrays, "total"]) + ', "\\n");')
        self.lines = ["{", *self.lines, "}"]

    def line(self, text):
        self.lines.append("  " * self.indent + text)

    def block(self, header, write_body):
        self.line(header + " {")
        self.indent += 1
        scalars = list(self.scalars)
        write_body()
        self.scalars = scalars
        self.indent -= 1
        self.line("}")

    def shape(self, rank):
        shape = [self.side + self.pick(0, 0, 0, 1, 3) for _ in range(rank)]
        if rank == 3:
            shape[self.pick(0, 1, 2)] = self.pick(2, 3)
        return shape

    def index(self, size, preferred=None):
        """An index below `size`, but for a rare one in a program that may fault."""
        if self.may_fault and self.counters and self.chance(0.05):
            return f"{self.pick(*self.counters).name} + {self.pick('1', '-1', 'seed')}"
        fitting = [c for c in self.counters if c.last - c.first < size]
        if not fitting or self.chance(0.06):
            return self.pick(f"{self.random.randrange(size)}", f"seed % {size}")
        c = preferred if preferred in fitting and self.chance(0.85) else self.pick(*fitting)
        if c.last < size and self.chance(0.65):
            return c.name
        shift = self.random.randint(-c.first, min(size - 1 - c.last, 2))
        forms = [f"{c.name} + {shift}"] * 4 + [f"{c.last} - {c.name}", f"{c.name} / 2 % {size}"]
        forms.append(f"({c.name} * {self.pick(3, 'seed')}) % {size}")
        if 2 * c.last < size:
            forms += [f"2 * {c.name}"] * 3
        forms += [f"{c.name} + {d.name}" for d in self.counters if c.last + d.last < size]
        return self.pick(*forms)

    def element(self, name=None, loops=None):
        name = name or self.pick(*self.arrays)
        shape = self.arrays[name]
        preferred = ([None] * 3 + (loops or self.counters))[-len(shape) :]
        return f"{name}[{', '.join(map(self.index, shape, preferred))}]"

    def term(self):
        loops = self.random.sample(self.counters, min(2, len(self.counters)))
        forms = [self.element] * 4 + [lambda: self.element(loops=loops)] * 2
        forms += [lambda: self.pick(*self.scalars)] * (len(self.scalars) > 1 or self.chance(0.2))
        return self.pick(*forms)()

    def value(self):
        """No larger than its terms, so that nothing grows out of range or amplifies rounding."""
        a, b, c = self.term(), self.term(), self.term()
        if self.type == "int":
            forms = f"({a} + {b} + {c}) % 23", f"({a} % 9) * ({b} % 7)", f"min({a}, {b}) % 29"
        else:
            forms = f"0.25 * ({a} + {b} - {c})", f"min({a}, 2) * 0.25", f"min({a}, 0.5 * {b})"
        return self.pick(a, *forms)

    def addend(self):
        a, b = self.term(), self.term()
        if self.type == "int":
            return self.pick(f"{a} % 5", f"({a} % 3) * ({b} % 5)")
        return self.pick(f"0.01 * min(abs({a}), 3)", f"0.01 * min(abs({a}), 2) * min(abs({b}), 2)")

    def loop(self, write_body):
        first = self.pick(0, 0, 0, 1, 2)
        end = self.pick(self.side, self.side, self.side - 1, max(first + 1, self.side // 2))
        bounds = [f"{first}..<{end}"] * 6 + [f"{first}..<{end} + seed - 5"]
        for outer in self.counters:
            if outer.last <= end:
                bounds.append(f"{first}..<{outer.name}")
            if outer.first >= first:
                bounds.append(f"{outer.name} + 1..<{end}")
        counter = Counter(self.fresh("i"), first, end - 1)
        self.counters.append(counter)
        self.block(f"foreach (int {counter.name} in {self.pick(*bounds)})", write_body)
        self.counters.pop()

    def nest(self, depth):
        def body():
            if depth > 1 and self.chance(0.15):
                self.statement()
            if depth > 1:
                self.nest(depth - 1)
            for _ in range(self.pick(1, 1, 2) if depth == 1 else self.chance(0.15)):
                self.statement()

        self.loop(body)

    def statement(self):
        def store():
            self.line(f"{self.element()} = {self.value()};")

        def accumulate():
            self.line(f"{self.element(loops=self.counters[:2])} += {self.addend()};")

        def relax():
            place = self.element()
            self.line(f"{place} = min({place}, {self.addend()} + {self.term()});")

        def count():
            self.line(f"total += {self.addend()};")

        def inner_sum():
            name = self.fresh("s")
            self.line(f"{self.type} {name} = 0;")
            self.loop(lambda: self.line(f"{name} += {self.addend()};"))
            self.scalars.append(name)
            self.line(f"{self.element()} = {name};")

        def branch():
            a, b = self.index(self.side), self.index(self.side)
            self.block(f"if ({self.pick(f'{a} < {b}', f'({a}) % 3 != 1')})", store)

        forms = [store] * 5 + [accumulate] * 3 + [relax, count, branch, self.assign_slice]
        self.pick(*forms, *[inner_sum] * 2 * (len(self.counters) < 3))()

    def slice(self, name, lengths):
        """A slice of these lengths along some of the array's axes, or None."""
        shape = self.arrays[name]
        if len(lengths) > len(shape):
            return None
        along = sorted(self.random.sample(range(len(shape)), len(lengths)))
        parts = [self.index(size) for size in shape]
        for axis, length in zip(along, lengths, strict=True):
            if length > shape[axis]:
                return None
            first = self.index(shape[axis] - length + 1)
            parts[axis] = ":" if length == shape[axis] else f"({first})..<({first}) + {length}"
        return f"{name}[{', '.join(parts)}]"

    def assign_slice(self):
        name = self.pick(*self.arrays)
        rank = self.random.randint(1, len(self.arrays[name]))
        lengths = [self.side - self.pick(0, 1, 2, 2, 3) for _ in range(rank)]
        turns = math.prod(c.last - c.first + 1 for c in self.counters) * math.prod(lengths)
        target = self.slice(name, lengths)
        if not target or turns > 30000:
            return self.line(f"{self.element()} = {self.value()};")
        sources = [self.slice(self.pick(*self.arrays), lengths) for _ in range(self.pick(1, 2))]
        if all(sources) and self.chance(0.6):
            operator = "=" if len(sources) == 1 else self.pick("=", "+=")
            value = sources[0] if len(sources) == 1 else f"min({sources[0]} - {sources[1]}, 1) / 8"
            return self.line(f"{target} {operator} {value};")
        firsts = [self.pick(0, 1) for _ in lengths]
        axes = [
            Counter(self.fresh("j"), first, first + n - 1)
            for first, n in zip(firsts, lengths, strict=True)
        ]
        self.counters += axes
        value = self.value()
        del self.counters[-rank:]
        ranges = ", ".join(f"{c.name} in {c.first}..{c.last}" for c in axes)
        return self.line(f"{target} = [ {value} | {ranges} ];")

    def exchange(self):
        a, b = self.pick(*self.arrays), self.pick(*self.arrays)
        if a == b or self.arrays[a] != self.arrays[b]:
            return self.assign_slice()
        old = self.fresh("old")
        swap = f"auto {old} = {a}; {a} = {b}; {b} = {old};"
        return self.line(self.pick(swap, f"{a} = {b};"))

    def sweep(self):
        for _ in range(self.pick(1, 1, 2, 3)):
            depth = self.pick(1, 2, 2, 2, 3 if self.side < 35 else 2)
            nest = [lambda depth=depth: self.nest(depth)] * 4
            self.pick(*nest, self.assign_slice, self.exchange)()


class NestPrograms:
    """A file of `count` programs, which share the cost of starting the compiler and of linking."""

    has_strands = False

    def __init__(self, seed, count):
        choices = Choices(seed)
        self.double = choices.chance(0.5)
        self.may_fault = count == 1 and choices.chance(0.5)
        self.lines = ["import arrays;", "input int seed = 5;"]
        for number in range(count):
            self.lines += Nests(seed * count + number, self.may_fault).lines

    def text(self):
        return "\n".join(self.lines) + "\n"
