"""Random well-typed programs, with statements, functions, fields, derivatives and strands.

usage: programs.py SEED     prints that program
"""

import math
import sys

from expressions import INT, STRUCT, Function, Variable, spell
from layers import add_layer
from statements import Statements
from strands import add_strands

KERNELS = {"tent": 0, "ctmr": 1, "bspln3": 2, "bspln5": 4, "c4hexic": 4}


class Program(Statements):
    def __init__(self, seed):
        super().__init__(seed)
        self.line("import nn; import arrays;")
        self.line("input int seed = 5;")
        self.variables.append(Variable("seed", INT))
        self.double = self.chance(0.5)

        if self.chance(0.3):
            self.members = {"a": (), "b": self.shape()[:2], "c": self.shape()[:1]}
            members = " ".join(f"{spell(shape)} {name};" for name, shape in self.members.items())
            self.line(f"struct {STRUCT} {{ {members} }}")
            self.declare(STRUCT, assignable=False)
        for _ in range(self.pick(1, 2)):
            self.declare(self.shape(), assignable=False)
        if not self.has_strands and self.chance(0.25):
            add_layer(self)
            return
        if self.chance(0.35):
            self.field()
        if self.chance(0.2):
            self.pair_function()
        for _ in range(self.pick(0, 1, 1, 2) - bool(self.members)):
            self.function()
        if self.has_strands:
            add_strands(self)
        else:
            self.script()

    def text(self):
        return "\n".join(self.lines) + "\n"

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
        if sample == "real" and not self.has_strands:
            self.gradient_by_samples(dimension, value)

    def gradient_by_samples(self, dimension, value):
        kernel, border = self.pick(*KERNELS), self.pick("", "clamp", "wrap", "mirror")
        nabla = self.pick("", "", "∇⊗" if value else "∇") if KERNELS[kernel] else ""

        def term():
            point = f"3.137 + 4 * {self.bounded((dimension,), 1)}"
            return f"|({nabla}({kernel} ⊛ {border}(V)))({point})|^2"

        terms = self.over([self.pick(1, 3, 9, 17, 70, 300)], term)
        image = f"image({dimension}){list(value)}"
        self.line(f"function real misfit({image} V) = mean{{ {terms} }};")
        self.line("auto slope = grad(misfit)(picture);")
        ranges = ", ".join(f"{c} in 0..<size(slope)[{a}]" for a, c in enumerate("abc"[:dimension]))
        self.line(f'print({{ slope[{", ".join("abc"[:dimension])}] | {ranges} }}, "\\n");')

    def define(self, result, parameter, returned, early):
        """Writes a function of `parameter` and an int, and gives its name.

        `returned` makes the last result from a real that depends on the parameter.
        """
        name = self.fresh("f")
        x, n = Variable(self.fresh("x"), parameter), Variable(self.fresh("n"), INT)
        self.work, self.order, self.in_function = 0, 0, True
        header = f"function {result} {name}({spell(parameter)} {x.name}, int {n.name})"
        with self.block(header, *self.with_members(x), n, exits=[lambda: f"return {early()};"]):
            state = Variable(self.fresh("v"), parameter, assignable=True)
            self.line(f"{spell(parameter)} {state.name} = {x.name};")
            self.variables += self.with_members(state)
            self.statements(self.pick(0, 1, 2), most=3)
            used = f"mean(sin({state.name}))" if parameter else state.name
            self.line(f"return {returned(used)};")
        self.in_function = False
        return name

    def function(self):
        parameter, result = self.shape(), self.pick((), (), (), self.shape())
        name = self.define(
            spell(result),
            parameter,
            returned=lambda used: f"{used} * {self.real(result, 2)}",
            early=lambda: self.real(result, 1),
        )
        self.functions.append(Function(name, parameter, result, self.work, self.order))

    def pair_function(self):
        parameter, result = self.shape(), self.shape()

        def pair(used="0.5"):
            return f"({used} * {self.bounded(result, 1)}, {self.integer(1)})"

        name = self.define(f"({spell(result)}, int)", parameter, returned=pair, early=pair)
        self.pairs.append(Function(name, parameter, result, self.work, self.order))

    def gradient_by_struct(self):
        name = self.define(
            "real",
            STRUCT,
            returned=lambda used: f"{used} * {self.real((), 2)}",
            early=lambda: self.real((), 1),
        )
        if self.order < 2 and self.work < 200000:
            self.line(f'print(tanh(grad({name})({self.bounded(STRUCT, 1)}, seed)), "\\n");')

    def script(self):
        if self.members:
            self.gradient_by_struct()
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
            if variable.assignable and "." not in variable.name:
                self.line(f'print({variable.name}, "\\n");')


if __name__ == "__main__":
    print(Program(int(sys.argv[1])).text(), end="")
