"""Random well-typed programs, with statements, functions, fields, derivatives and strands.

usage: programs.py SEED     prints that program
"""

import math
import sys
from contextlib import contextmanager

from expressions import BOOL, INT, REALS, SEQUENCE, Expressions, Function, Variable, spell

KERNELS = {"tent": 0, "ctmr": 1, "bspln3": 2, "bspln5": 4, "c4hexic": 4}


class Program(Expressions):
    """`lines` has one statement on each, so that a failing program can be cut down by lines."""

    def __init__(self, seed):
        super().__init__(seed)
        self.lines = ["import nn; import arrays;", "input int seed = 5;"]
        self.indent = 0
        self.exits = []  # the statements that may leave the code being made
        self.variables.append(Variable("seed", INT))
        self.double = self.chance(0.5)
        self.has_strands = self.chance(0.35)

        for _ in range(self.pick(1, 2)):
            self.declare(self.shape(), assignable=False)
        if self.chance(0.35):
            self.field()
        for _ in range(self.pick(0, 1, 1, 2)):
            self.function()
        if self.has_strands:
            self.strands()
        else:
            self.script()

    def text(self):
        return "\n".join(self.lines) + "\n"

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
        return f"sin({text})" if isinstance(kind, tuple) else text

    def declare(self, kind, assignable=True):
        variable = Variable(self.fresh("v"), kind, assignable)
        self.line(f"{spell(kind)} {variable.name} = {self.bounded(kind, self.pick(1, 2, 3))};")
        self.variables.append(variable)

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
        elif isinstance(target.type, tuple):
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
            kinds = INT, BOOL, SEQUENCE, REALS, (), self.shape()
            forms.append(lambda kinds=kinds: self.declare(self.pick(*kinds)))
            if depth > 0:
                forms += [lambda: self.branch(depth), lambda: self.loop(depth)] * 2
            self.pick(*forms)()

    def field(self):
        dimension = self.pick(2, 3)
        sizes = [self.pick(1, 3, 7, 8, 9, 12) for _ in range(dimension)]
        sample = self.pick("real", "real", "uint8", "int16")
        value = self.pick((), (), (2,), (3,)) if sample == "real" else ()
        origin = ", ".join(self.pick("0", "0.5", "-1") for _ in sizes)
        axes = [[self.pick(1, 1.25) if a == b else 0 for a in range(dimension)] for b in range(3)]
        axes[0][1] = self.pick(0, 0.25)
        geometry = f"[{origin}], {axes[:dimension]}"
        if self.chance(0.5):
            samples = self.over([*sizes, *value], lambda: f"{sample}({self.below(3)})")
            self.line(f"auto picture = to_image([ {samples} ], {geometry});")
        else:
            with self.scope(*(Variable(f"at[{axis}]", INT) for axis in range(dimension))):
                body = self.bounded(value, 0) if value else f"{sample}({self.below(3)})"
            listed = ", ".join(f"{n} + seed - 5" for n in sizes)
            fill = f"function(int[{dimension}] at) = {body}"
            self.line(f"auto picture = make_image({{{listed}}}, {geometry}, {fill});")
        for _ in range(self.pick(1, 2)):
            name, kernel = self.fresh("F"), self.pick(*KERNELS)
            bordered = f"{self.pick('', '', 'clamp', 'wrap', 'mirror')}(picture)"
            self.line(f"auto {name} = {kernel} ⊛ {bordered};")
            self.fields.append((name, dimension, value, KERNELS[kernel]))
        if sample == "real" and not value and not self.has_strands:
            kernel, border = self.pick(*KERNELS), self.pick("", "clamp", "wrap", "mirror")
            point = f"({kernel} ⊛ {border}(V))(3.137 + 4 * {{}})^2"
            terms = self.over([self.size(200)], lambda: point.format(self.bounded((dimension,), 1)))
            self.line(f"function real misfit(image({dimension})[] V) = mean{{ {terms} }};")
            self.line("auto slope = grad(misfit)(picture);")
            ranges = ", ".join(
                f"{c} in 0..<size(slope)[{a}]" for a, c in enumerate("abc"[:dimension])
            )
            self.line(f'print({{ slope[{", ".join("abc"[:dimension])}] | {ranges} }}, "\\n");')

    def function(self):
        name, parameter = self.fresh("f"), self.shape()
        result = self.pick((), (), (), self.shape())
        x, n = Variable(self.fresh("x"), parameter), Variable(self.fresh("n"), INT)
        self.work, self.order, self.in_function = 0, 0, True
        header = f"function {spell(result)} {name}({spell(parameter)} {x.name}, int {n.name})"
        with self.block(header, x, n, exits=[lambda: f"return {self.real(result, 1)};"]):
            state = Variable(self.fresh("v"), parameter, assignable=True)
            self.line(f"{spell(parameter)} {state.name} = {x.name};")
            self.variables.append(state)
            self.statements(self.pick(0, 1, 2), most=3)
            used = f"mean(sin({state.name}))" if parameter else state.name
            self.line(f"return {used} * {self.real(result, 2)};")
        self.in_function = False
        self.functions.append(Function(name, parameter, result, self.work, self.order))

    def script(self):
        self.declare(self.shape())
        self.statements(2, most=4)
        for f in self.functions:
            shape = self.pick(f.result, f.result + f.parameter, f.result + f.parameter)
            text = self.call(shape, lambda other: self.real(other, 1))
            if text and math.prod(shape) < 2000:
                self.line(f'print({text}, "\\n");')
            if self.chance(0.3) and f.work < 100000:
                mode, seed_shape = self.pick(("jvp", f.parameter), ("vjp", f.result))
                arguments = f"{self.real(f.parameter, 1)}, {self.real(seed_shape, 1)}, seed"
                a, b = self.fresh("y"), self.fresh("d")
                declaration = f"auto ({a}, {b}) = {mode}({f.name})({arguments});"
                self.line(f'{{ {declaration} print({a}, " ", {b}, "\\n"); }}')
        self.line(f'print({self.real(self.shape(), 4)}, " ", {self.integer(4)}, "\\n");')
        for variable in self.variables:
            if variable.assignable:
                self.line(f'print({variable.name}, "\\n");')

    def strands(self):
        kind = self.pick("grid", "grid", "deaths", "lock step", "neighbours")
        rows, columns = self.pick(1, 2, 5, 9, 21), self.pick(1, 3, 8, 19, 67)
        if kind == "lock step":
            self.line("real total = 0;")
            self.variables.append(Variable("total", ()))
        parameters = Variable("row", INT, below=rows), Variable("column", INT, below=columns)
        with self.block(
            "strand walker(int row, int column)", *parameters, repeats=max(60, rows * columns // 4)
        ):
            self.line("int age = 0;")
            self.line("vec2 pos = [row, column];")
            self.line("output vec3 result = [0, 0, 0];")
            self.variables += [Variable("age", INT), Variable("result", (3,), assignable=True)]
            for _ in range(self.pick(1, 2)):
                self.declare(self.pick(INT, (), SEQUENCE, self.shape()))
            with self.block("update", repeats=4, exits=[lambda: "stabilize;"]):
                self.lines[-1] += " age += 1; if (age > 1 + (row + column * seed) % 9) stabilize;"
                if kind == "deaths":
                    self.line(f"if (row + column > 0 && {self.condition(1)} && age == 2) die;")
                if kind == "neighbours":
                    self.line("result[1] += 0.1 * sin(sum{ w.result[0] | w in sphere(1.6) });")
                self.line(f"result += 0.25 * {self.bounded((3,))};")
                self.statements(2, most=3)
                self.line(f"result[2] += 0.25 * {self.bounded(())};")
            if self.chance(0.4):
                with self.block("stabilize"):
                    self.line(f"result[0] += {self.bounded((), 2)};")
        if kind == "lock step":
            self.line("update { total = mean{ w.result[0] | w in walker.all }; }")
        create = "create_collection" if kind == "deaths" else "create_array"
        self.line(f"{create} {{ walker(r, c) | r in 0..<{rows}, c in 0..<{columns} }}")


if __name__ == "__main__":
    print(Program(int(sys.argv[1])).text(), end="")
