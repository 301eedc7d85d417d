"""Random programs whose extents are known only at run time, with their output by NumPy."""

import numpy as np
from choices import Choices

from .statements import Statements
from .terms import SEED, Extent, listed, printed, sizes

# None and one, and then both sides of the widths of SIMD registers and tiles.
SIZES = [0, 0, 1, 1, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 33, 70, 130]


def slope(f, x, direction):
    """A complex step loses nothing to cancellation."""
    return np.imag(f(x + 1e-30j * direction)) * 1e30


def curvature(f, x, direction):
    """Two steps at 45 degrees leave the second derivative, with an error of the fourth order."""
    step = 1e-4 * np.sqrt(1j) * direction
    return np.imag(f(x + step) + f(x - step)) * 1e8


class Sized(Statements):
    """One program is its functions and one block, so that several fit in a file."""

    def __init__(self, seed, must_fault=False):
        super().__init__(seed)
        self.names = 1000 * seed  # its functions share a file with others
        self.expected = ""
        self.values = {}
        with self.block(""):
            # With its input fixed, a program's extents are static unless they are assigned.
            is_hidden = must_fault or self.chance(0.6)
            for _ in range(self.pick(2, 3, 3)):
                self.add_extent(is_hidden)
            self.declare(depth=1)[1](self.values)
            if self.chance(0.3):
                self.derivative()
            else:
                self.statements(2)(self.values)
                for name in list(self.shapes)[-3:]:
                    self.show(name, self.values[name], with_shape=bool(self.shapes[name]))
            if must_fault:
                self.fault()

    def add_extent(self, is_hidden):
        n = Extent(self.fresh("n"), self.pick(*SIZES))
        text = self.pick(
            f"seed + {n.size} - {SEED}",
            f"seed * {n.size + 1} / {SEED} - 1",
            f"(seed + {n.size + 200 - SEED}) % 200",
        )
        self.line(f"int {n} = 0; {n} = {text};" if is_hidden else f"int {n} = {text};")
        self.extents.append(n)

    def show_shape(self, text, shape):
        self.line(f'print(shape({text}), "\\n");')
        self.expected += f"{{{','.join(map(str, shape))}}}\n"

    def show(self, text, value, with_shape=False):
        if with_shape:
            self.show_shape(text, value.shape)
        self.line(f'print({text}, "\\n");')
        self.expected += printed(value) + "\n"

    def smooth_function(self, parameter, result):
        """Like `define`, but it may be a closure."""
        self.is_smooth = True
        if self.chance(0.6):
            return self.define(parameter, result)
        name, x = self.fresh("f"), self.fresh("x")
        with self.scope():
            self.shapes[x] = parameter
            body = self.mixing(result)
        self.line(f"auto {name} = function({self.spell(parameter)} {x}) = {body};")
        return name, "", lambda argument, variables: body(variables | {x: argument})

    def derivative(self):
        form = self.pick("grad", "grad", "grad", "jvp", "vjp", "jacobian", "hessian", "nested")
        with self.scope():
            self.repeats = 20 if form in ("jacobian", "hessian") else 2
            parameter = self.shape((1,) if form == "hessian" else (1, 2, 2))
            result = self.shape((0, 1, 2)) if form in ("jvp", "vjp", "jacobian") else ()
        names = []
        for shape in parameter, parameter, result:
            name, start = self.declare(shape, depth=0)
            start(self.values)
            names.append(name)
        x, d, w = names
        f, more, twin = self.smooth_function(parameter, result)
        at = lambda argument: twin(argument, self.values), self.values[x], self.values[d]

        if form == "grad":
            self.line(f"auto gradient = grad({f})({x}{more});")
            self.show_shape("gradient", sizes(parameter))
            self.show(f"sum(gradient * {d})", slope(*at))
        elif form == "jvp":
            self.line(f"auto (value, change) = jvp({f})({x}, {d}{more});")
            self.show("value", at[0](at[1]))
            self.show("change", slope(*at), with_shape=bool(result))
        elif form == "vjp":
            self.line(f"auto (value, change) = vjp({f})({x}, {w}{more});")
            self.show(f"sum(change * {d})", (slope(*at) * self.values[w]).sum())
        elif form == "jacobian":
            axes = listed(range(len(result), len(result + parameter)))
            self.show(f"sum(jacobian({f})({x}{more}) * {d}, axis={{{axes}}})", slope(*at))
        elif form == "hessian":
            self.show(f"{d} • hessian({f})({x}{more}) • {d}", curvature(*at))
        else:
            self.line(f"auto along = function(auto y) = sum(grad({f})(y{more}) * {d});")
            self.show(f"sum(grad(along)({x}) * {d})", curvature(*at))

    def fault(self):
        """The last statement has sizes that disagree, a negative size, or an index outside."""
        n = self.pick(*self.extents[:2])
        self.line(f"auto row = [ 0.5 * i | i in 0..<{n} ];")
        self.line(f"auto other = [ 0.5 * i | i in 0..{n} ];")
        wrong = self.pick(
            "row + other",
            "other * row",
            "row • other",
            "[row, other]",
            "concat([row], [other])",
            f"row[{n}]",
            f"row[0..{n}]",
            f"row[[ i | i in 0..{n} ]]",
            "row[other >= 0]",
            f"reshape(row, {{{n} + 1}})",
            f"full({{-1 - {n}}}, 1.0)",
        )
        self.line(f'print(sum([{wrong}]), "\\n");')


class SizedPrograms:
    """A file of programs. One that is alone may end in a fault."""

    has_strands = False

    def __init__(self, seeds, double=None):
        choices = Choices(seeds[0])
        self.seeds, self.double = seeds, choices.chance(0.5) if double is None else double
        self.may_fault = double is None and len(seeds) == 1 and choices.chance(0.5)
        programs = [Sized(seed, self.may_fault) for seed in seeds]
        self.expected = "".join(program.expected for program in programs)
        # A default gets a version of the program for its sizes, and so hides the general one.
        default = f" = {SEED}" if choices.chance(0.15) else ""
        self.lines = ["import arrays; import nn;", f"input int seed{default};"]
        for program in programs:
            self.lines += program.functions + program.lines

    def parts(self):
        return {seed: SizedPrograms([seed], self.double) for seed in self.seeds}

    def text(self):
        return "\n".join(self.lines) + "\n"
