"""Random well-typed statements."""

from contextlib import contextmanager

from expressions import BOOL, INT, REALS, SEQUENCE, STRUCT, Expressions, Variable, spell


class Statements(Expressions):
    """`lines` has one statement on each, so that a failing program can be cut down by lines."""

    def __init__(self, seed):
        super().__init__(seed)
        self.lines = []
        self.indent = 0
        self.exits = []  # the statements that may leave the code being made
        self.pairs = []  # the functions whose result is a tuple of a tensor and an int
        self.has_strands = self.chance(0.35)

    def line(self, text):
        self.lines.append("  " * self.indent + text)

    @contextmanager
    def block(self, header, *variables, repeats=1, exits=None):
        self.line(header + " {")
        self.indent += 1
        outer = self.exits
        self.exits = outer if exits is None else exits
        with self.scope(*variables, repeats=repeats):
            yield
        self.exits = outer
        self.indent -= 1
        self.line("}")

    def bounded(self, kind, depth=3):
        text = self.of(kind, depth)
        return f"sin({text})" if isinstance(kind, tuple) or kind == STRUCT else text

    def with_members(self, variable):
        members = self.members.items() if variable.type == STRUCT else ()
        return [variable] + [
            Variable(f"{variable.name}.{name}", shape, variable.assignable)
            for name, shape in members
        ]

    def declare(self, kind, assignable=True):
        variable = Variable(self.fresh("v"), kind, assignable)
        self.line(f"{spell(kind)} {variable.name} = {self.bounded(kind, self.pick(1, 2, 3))};")
        self.variables += self.with_members(variable)

    def unpack(self):
        f = self.pick(*self.pairs)
        if f.work * self.repeats > 100000:
            return self.assign()
        self.work += f.work * self.repeats
        first, second = Variable(self.fresh("v"), f.result), Variable(self.fresh("v"), INT)
        call = f"{f.name}({self.bounded(f.parameter, 1)}, {self.integer(1)})"
        self.line(f"auto ({first.name}, {second.name}) = {call};")
        self.variables += [first, second]

    def assign(self):
        targets = [v for v in self.variables if v.assignable]
        if not targets:
            return self.declare(self.shape())
        target = self.pick(*targets)
        if target.type in (SEQUENCE, REALS) and self.chance(0.3):
            element = self.bounded(INT if target.type == SEQUENCE else (), 1)
            self.line(f"if (length({target.name}) > 1) {target.name}[{self.index(2)}] = {element};")
        elif target.type in (SEQUENCE, REALS):
            self.line(f"if (length({target.name}) < 9) {target.name} = {self.of(target.type, 1)};")
        elif isinstance(target.type, tuple) and target.type and self.chance(0.6):
            axes = self.random.randint(1, len(target.type))
            place = f"{target.name}[{', '.join(map(self.index, target.type[:axes]))}]"
            operator = self.pick("=", "+=")
            self.line(f"{place} {operator} 0.5 * {self.bounded(target.type[axes:], 2)};")
        elif isinstance(target.type, tuple) or target.type == STRUCT:
            self.line(f"{target.name} = 0.5 * ({target.name} + {self.bounded(target.type, 2)});")
        else:
            self.line(f"{target.name} = {self.of(target.type, 2)};")

    def branch(self, depth):
        with self.block(f"if ({self.condition(1)})"):
            self.statements(depth - 1)
            if self.exits and self.chance(0.5):
                self.line(self.pick(*self.exits)())
        if self.chance(0.4):
            with self.block("else"):
                self.statements(depth - 1)

    def loop(self, depth):
        # A method may not `continue` in a loop.
        jumps = ["break;"] if self.has_strands else ["break;", "continue;"]
        exits = self.exits + [lambda: self.pick(*jumps)]
        count = min(self.size(50), 9)
        counter = Variable(self.fresh("k"), INT, below=count)
        limit = count if self.chance(0.5) else self.below(count + 1)
        if self.chance(0.6):
            header = f"foreach (int {counter.name} in 0..<{limit})"
            with self.block(header, counter, repeats=count, exits=exits):
                self.statements(depth - 1)
        else:
            self.line(f"int {counter.name} = {limit};")
            with self.block(f"while ({counter.name} > 0)", counter, repeats=count, exits=exits):
                self.lines[-1] += f" {counter.name} -= 1;"
                self.statements(depth - 1)

    def statements(self, depth, most=2):
        for _ in range(self.random.randint(1, most)):
            forms = [self.assign] * 3
            kinds = INT, BOOL, SEQUENCE, REALS, (), self.shape(), *[STRUCT] * bool(self.members)
            forms.append(lambda kinds=kinds: self.declare(self.pick(*kinds)))
            if self.pairs:
                forms += [self.unpack] * 2
            if depth > 0:
                forms += [lambda: self.branch(depth), lambda: self.loop(depth)] * 2
            self.pick(*forms)()
