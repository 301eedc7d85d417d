"""Random statements and functions on tensors with run-time extents.

Each maker writes its lines, and gives a function that does the same to a dict of NumPy values.
"""

from contextlib import contextmanager

import numpy as np

from .places import place_of
from .tensors import Tensors
from .terms import Extent, Term, count, listed, variable


def in_order(steps):
    def run(variables):
        for step in steps:
            step(variables)

    return run


def assigning(name, term):
    return lambda variables: variables.update({name: term(variables)})


def with_part(whole, index, part):
    changed = whole.astype(np.result_type(whole, part))
    changed[index] = part
    return changed


class Statements(Tensors):
    def __init__(self, seed):
        super().__init__(seed)
        self.lines = []
        self.functions = []  # the lines that go above the program
        self.assignable = set()
        self.indent = 0

    def line(self, text):
        self.lines.append("  " * self.indent + text)

    @contextmanager
    def block(self, header, counters=None):
        self.line(f"{header} {{".strip())
        self.indent += 1
        with self.scope(counters):
            yield
        self.indent -= 1
        self.line("}")

    def spell(self, shape):
        return f"tensor[{listed(self.pick(n, n, '?') for n in shape)}]" if shape else "real"

    def declare(self, shape=None, depth=3, spelled=None):
        """Gives the variable's name too."""
        shape = self.shape() if shape is None else shape
        name, value = self.fresh("v"), self.bounded(shape, self.random.randint(0, depth))
        self.line(f"{spelled or self.pick('auto', self.spell(shape))} {name} = {value};")
        self.shapes[name] = shape
        self.assignable.add(name)
        return name, assigning(name, value)

    def measure(self, name, shape, axis, size):
        """Names the extent that a variable has come to have."""
        n = Extent(self.fresh("n"), size)
        self.line(f"int {n} = shape({name})[{axis}];")
        self.extents.append(n)
        self.shapes[name] = (*shape[:axis], n, *shape[axis + 1 :])

    def assign(self):
        names = [name for name in self.shapes if name in self.assignable]
        if not names:
            return self.declare()[1]
        name = self.pick(*names)
        old, new = variable(name), self.bounded(self.shapes[name], 2)
        self.line(f"{name} = 0.5 * ({name} + {new});")
        return assigning(name, Term("", lambda a, b: (a + b) / 2, old, new))

    def assign_part(self):
        shape = self.shape((0, 1, 1, 2, 2))
        place = place_of(self, shape, distinct=True)
        name, start = self.declare(place.whole, depth=1)
        old, adds = variable(name), self.chance(0.4)
        part = self.bounded(shape[self.pick(0, 0, 0, 1, 2) :], 2)
        self.line(f"{name}[{place.text}] {'+=' if adds else '='} {part};")

        def changed(whole, part):
            return with_part(whole, place.index, part + adds * whole[place.index])

        return in_order([start, assigning(name, Term("", changed, old, part))])

    def resize(self):
        """A variable with a free extent grows in a loop, and may shrink again."""
        shape = self.shape((1, 2, 2, 3))
        axis, turns = self.pick(0, 0, len(shape) - 1), self.extent(most=9 / self.repeats)
        free = listed("?" if k == axis else self.pick(n, n, "?") for k, n in enumerate(shape))
        name, start = self.declare(shape, depth=1, spelled=f"tensor[{free}]")
        del self.shapes[name]
        k, total, more = self.fresh("k"), self.fresh("v"), self.extent(most=3)
        rest, drops = shape[:axis] + shape[axis + 1 :], self.pick(0, 0, 1) if more.size else 0
        with self.block(f"foreach (int {k} in 0..<{turns})", {k: turns}):
            self.line(f"auto {total} = sum({name}, axis={axis}) / {count([shape[axis]])};")
            self.shapes[total] = rest
            rows = self.bounded((*shape[:axis], more, *shape[axis + 1 :]), 2)
            step = self.pick(1, 1, -1)
            self.line(f"{name} = concat({listed([name, rows][::step])}, axis={axis});")
            if drops:
                self.line(f"{name} = {name}[{':, ' * axis}1..<shape({name})[{axis}]];")
        self.measure(name, shape, axis, shape[axis].size + turns.size * (more.size - drops))

        def grow(variables):
            for turn in range(turns.size):
                x = variables[name]
                known = variables | {k: turn, total: x.sum(axis) / count([shape[axis]])}
                x = np.concatenate([x, rows(known)][::step], axis)
                variables[name] = x[(slice(None),) * axis + (slice(drops, None),)]

        return in_order([start, grow])

    def replace(self):
        """A branch gives a variable another size, or a mask keeps some of its rows."""
        shape, counters = self.shape(), self.counters
        name, start = self.declare(shape, 1, spelled=f"tensor[{listed(['?', *shape[1:]])}]")
        by_mask = self.chance(0.6)
        self.counters = {}  # so that the new size is the same in every turn
        test = self.condition(shape[:1] if by_mask else ())
        self.counters, outcome = counters, test({})
        if by_mask:
            size, new = int(outcome.sum()), Term("", lambda x: x[outcome], variable(name))
            self.line(f"{name} = {name}[{test}];")
        else:
            n = self.extent(most=self.room(shape[1:]))
            other = self.bounded((n, *shape[1:]), 2)
            size, new = (n.size, other) if outcome else (shape[0].size, variable(name))
            self.line(f"if ({test}) {{ {name} = {other}; }}")
        self.measure(name, shape, 0, size)
        return in_order([start, assigning(name, new)])

    def sweep(self):
        """A loop over the rows, each of which may read the one before."""
        shape = self.shape()
        if not self.can_repeat(shape[:1]):
            return self.assign()
        name, start = self.declare(shape, depth=1)
        k, back = self.fresh("k"), self.pick(0, 1)
        with self.block(f"foreach (int {k} in {back}..<{shape[0]})", {k: shape[0]}):
            row = self.bounded(shape[1:], 1)
            self.line(f"{name}[{k}] = 0.5 * ({name}[{k} - {back}] + {row});")

        def run(variables):
            for turn in range(back, shape[0].size):
                x = variables[name]
                new = (x[turn - back] + row(variables | {k: turn})) / 2
                variables[name] = with_part(x, turn, new)

        return in_order([start, run])

    def loop(self, depth):
        k, turns = self.fresh("k"), self.extent(most=5 / self.repeats)
        counts_itself = self.chance(0.3)
        if counts_itself:
            self.line(f"int {k} = -1;")
        header = (
            f"while ({k} + 1 < {turns})" if counts_itself else f"foreach (int {k} in 0..<{turns})"
        )
        with self.block(header, {k: turns}):
            self.lines[-1] += f" {k} += 1;" * counts_itself
            body = self.statements(depth - 1, most=1), self.assign()

        def run(variables):
            for variables[k] in range(turns.size):
                in_order(body)(variables)

        return run

    def branch(self, depth):
        test = self.condition()
        with self.block(f"if ({test})"):
            body = in_order([self.statements(depth - 1, most=1), self.assign()])
        return lambda variables: test(variables) and body(variables)

    def define(self, parameter, result, has_count=False):
        """Writes a function of a tensor and of its result's extents.

        Gives its name, its further arguments, and its NumPy twin. If it `has_count`, it returns a
        tuple with the length of its parameter.
        """
        outer = self.lines, self.indent
        self.lines, self.indent = [], 0
        name, x, form = (
            self.fresh("f"),
            self.fresh("x"),
            self.pick("sized", "sized", "free", "auto"),
        )
        inner = tuple(Extent(self.fresh("a"), n.size) for n in parameter)
        wanted = tuple(Extent(self.fresh("b"), n.size) for n in result)
        generic, kind = {
            "sized": (f"<{listed(inner)}>", f"tensor[{listed(inner)}]"),
            "free": ("", f"tensor[{listed('?' * len(inner))}]"),
            "auto": ("", "auto"),
        }[form]
        parameters = listed([f"{kind} {x}", *(f"int {n}" for n in wanted)])
        returned = f"({self.spell(wanted)}, int)" if has_count else self.spell(wanted)
        with self.block(
            f"function {self.pick(returned, returned, 'auto')} {name}{generic}({parameters})"
        ):
            self.extents, self.shapes, self.counters = [*inner, *wanted], {x: inner}, {}
            if form != "sized":
                self.line(" ".join(f"int {n} = shape({x})[{k}];" for k, n in enumerate(inner)))
            body, value = self.statements(1), self.mixing(wanted)
            self.line(f"return ({value}, length({x}));" if has_count else f"return {value};")
        self.functions += self.lines
        self.lines, self.indent = outer

        def twin(argument, _):
            variables = {x: argument}
            body(variables)
            return value(variables)

        return name, "".join(f", {n}" for n in result), twin

    def mixing(self, shape):
        """A term that surely reads the latest variable, and weighs its elements differently."""
        latest = list(self.shapes)[-1]
        rest, own = self.bounded(shape, 2), self.shapes[latest]
        weights, scale = self.tensor(own, 1), round(count(own) ** 0.5, 2)
        text = f"({rest} + sum(sin({latest} * {weights})) / {scale})"
        mixed = variable(latest), weights, rest
        return Term(text, lambda x, w, y: y + np.sin(x * w).sum() / scale, *mixed)

    def call(self):
        parameter, result, has_count = self.shape(), self.shape((0, 1, 2)), self.chance(0.4)
        function, more, twin = self.define(parameter, result, has_count)
        argument = self.bounded(parameter, 1)
        value = Term(f"{function}({argument}{more})", lambda x: twin(x, {}), argument)
        if has_count:
            (name, start), n = self.declare(result, depth=0), self.fresh("n")
            self.line(f"int {n} = 0; ({name}, {n}) = {value};")
            self.extents.append(Extent(n, parameter[0].size))
            return in_order([start, assigning(name, value)])
        name = self.fresh("v")
        self.line(f"auto {name} = {value};")
        self.shapes[name] = result
        return assigning(name, value)

    def statements(self, depth, most=2):
        forms = [lambda: self.declare()[1], self.assign_part] * 2
        forms += [self.assign, self.resize, self.replace, self.sweep]
        if depth > 0:
            forms += [lambda: self.loop(depth), lambda: self.branch(depth)]
        if depth > 1:
            forms += [self.call] * 2
        return in_order([self.pick(*forms)() for _ in range(self.random.randint(1, most))])
