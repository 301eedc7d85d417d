"""Checks reverse against forward mode on random programs, and both against differences.

usage: random_derivatives.py DSLC FOLDER FIRST_SEED COUNT [--evaluate] [FLAG...]

Each program is left in FOLDER as SEED.dsl. With --evaluate it runs in the compiler's evaluator.
"""

import random
import subprocess
import sys
from pathlib import Path

STEP = 1e-6


class Program:
    """A function of one tensor, with reals a and b, a tensor t, a matrix m and a sequence s."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        # The smaller size dissolves into scalars; reads of the larger go through a loop's log.
        self.side = self.random.choice([2, 9, 9])
        self.size = self.side**2
        self.counters = []
        self.names = 0

    def pick(self, *choices):
        return self.random.choice(choices)()

    def number(self):
        return f"{self.random.uniform(0.2, 1.3):.3f}"

    def within(self, body):
        """Gives a new counter's name, and what `body` writes while that is in scope."""
        self.names += 1
        name = f"i{self.names}"
        self.counters.append(name)
        text = body()
        self.counters.pop()
        return name, text

    def index(self, extent):
        if not self.counters or self.random.random() < 0.2:
            return f"{self.random.randrange(50)} % {extent}"
        first, second = (self.random.choice(self.counters) for _ in range(2))
        form = self.random.choice([first, f"{first} + {second}", f"3 * {first} + two"])
        return f"({form}) % {extent}"

    def count(self):
        choices = ["3", "10", "two", "two + 9", "two - 2", *(f"{i} % 4" for i in self.counters)]
        return self.random.choice(choices)

    def leaf(self):
        return self.pick(
            lambda: "a",
            lambda: "b",
            lambda: f"x[{self.index(self.size)}]",
            lambda: f"t[{self.index(self.size)}]",
            lambda: f"m[{self.index(self.side)}, {self.index(self.side)}]",
            lambda: f"s[{self.index('length(s)')}]",
        )

    def condition(self):
        return self.pick(
            lambda: f"sin(5 * {self.leaf()}) < {self.number()} - 0.7",
            lambda: f"{self.index(3)} == 1",
        )

    def reduction(self, depth):
        count = self.count()
        name, term = self.within(lambda: self.real(depth - 1))
        over = f"| {name} in 0..{count} }}"
        return self.pick(
            lambda: f"0.3 * sum{{ {term} {over}",
            lambda: f"max{{ sin({term} + {name}) {over}",
            lambda: f"product{{ 1 + 0.2 * sin({term}) {over}",
        )

    def probe(self, depth):
        border = self.random.choice(["clamp(%s)", "wrap(%s)", "mirror(%s)", "border(%s, 0.5)"])
        image = border % "to_image(m, [-1, -1], 0.7 * identity[2])"
        field = self.random.choice(["(bspln5 ⊛ %s)", "(∇(c4hexic ⊛ %s) • [0.3, 0.5])"]) % image
        return f"{field}([{self.real(depth - 1)}, {self.leaf()}])"

    def real(self, depth=2):
        if depth == 0:
            return self.leaf()

        def part():
            return self.real(depth - 1)

        return self.pick(
            self.leaf,
            lambda: f"({part()} - {self.number()} * {part()})",
            lambda: f"tanh({part()} * {part()})",
            lambda: f"({part()} / (2 + cos({part()})))",
            lambda: f"{self.random.choice(['sin', 'atan', 'erf'])}({part()})",
            lambda: f"log(1.5 + {part()}^2)",
            lambda: f"min({part()}, {part()} + {self.number()})",
            lambda: f"({part()} if {self.condition()} else {part()})",
            lambda: self.reduction(depth),
            lambda: self.probe(depth),
        )

    def along_axis(self):
        reduction = self.random.choice(["mean", "max"])
        return f"m = m - 0.5 * {reduction}(sin(m), axis={self.random.randrange(2)});"

    def whole_tensor(self):
        """Reads at shifted and transposed indices, whose gradients become sums."""
        n, side = self.size, self.side
        name, term = self.within(self.real)
        i = name
        row = f"sin(m[k] • m[0] * m[k] + {term}) / 2"
        padded = f"(t[{i} + k - 1] if {i} + k >= 1 && {i} + k <= {n} else 0.0)"
        return self.pick(
            lambda: f"t = [ sin(t[{i}] + {term}) | {i} in 0..<{n} ];",
            lambda: f"t = [ 0.3 * sum{{ {padded} * x[k % {n}] | k in 0..<10 }} | {i} in 0..<{n} ];",
            lambda: f"t = [ t[{i}] * x[{i} + 1] if {i} + 1 < {n} else {term} | {i} in 0..<{n} ];",
            lambda: f"m = tanh(m • transpose(reshape(t, {{{side}, {side}}})) / {side});",
            lambda: f"m = [ {row} | k in 0..<{side}, {i} in 0..0 ][:, 0];",
            self.along_axis,
            lambda: f"t = scatter_add(t, [ (k * two) % {n} | k in 0..<{side} ], sin(m[0]));",
            lambda: "s = { sin(e + a) | e in s };",
        )

    def loop(self, depth):
        count = self.count()
        name, body = self.within(lambda: self.block(depth - 1))
        stop = f"if ({self.condition()}) {{ break; }}"
        return self.pick(
            lambda: f"foreach (int {name} in 0..<{count}) {body}",
            lambda: f"foreach (int {name} in 0..<{count}) {body}",
            lambda: f"int {name} = 0;\nwhile ({name} < {count}) {{ {name} += 1; {body} {stop} }}",
        )

    def statement(self, depth):
        row, other = self.index(self.side), self.index(self.side)
        simple = [
            lambda: f"a = {self.real()};",
            lambda: f"b += 0.3 * {self.real()};",
            lambda: f"t[{self.index(self.size)}] = {self.real()};",
            lambda: f"m[{row}, {other}] *= cos({self.real(1)});",
            lambda: f"m[{row}, :] -= 0.3 * sin({self.leaf()}) * m[{other}, :];",
            lambda: self.random.choice(["s = s @ %s;", "s = %s @ s;"]) % self.real(1),
            lambda: f"s[{self.index('length(s)')}] = {self.real(1)};",
            self.whole_tensor,
        ]
        nested = [
            lambda: self.loop(depth),
            lambda: self.loop(depth),
            lambda: self.loop(depth),
            lambda: f"if ({self.condition()}) {self.block(depth - 1)} else {self.block(0)}",
            lambda: f"if (sin(9 * {self.leaf()}) > 0.95) {{ return {self.real(1)}; }}",
        ]
        return self.pick(*simple, *(nested * depth))

    def block(self, depth):
        statements = [self.statement(depth) for _ in range(self.random.randint(1, 3))]
        return "{\n" + "\n".join(statements) + "\n}"

    def text(self):
        n, side = self.size, self.side
        return f"""input int two = 2;
real phase = {self.number()} * two;
function real f(tensor[{n}] x) {{
real a = x[0];
real b = x[1] * x[2];
auto t = cos(x);
auto m = reshape(x, {{{side}, {side}}});
real[] s = {{x[3], a * b}};
{self.block(2)}
{self.statement(1)}
return a * b + mean(sin(t)) + mean(m * m) + sum{{ sin(s[k] + k) | k in 0..<length(s) }};
}}
auto at = [ sin(phase + 1.7 * k * k) | k in 0..<{n} ];
auto way = [ cos(phase + 2.3 * k) | k in 0..<{n} ];
"""


def first_order(function):
    """Prints the derivative along `way` three times, and the differences at two step sizes."""
    return f"""auto (value_{function}, forward_{function}) = jvp({function})(at, way);
print(grad({function})(at) • way, " ", forward_{function});
foreach (real h in {{{STEP}, -{STEP}, {STEP / 4}, -{STEP / 4}}}) {{
    print(" ", {function}(at + h * way));
}}
print("\\n");
"""


SECOND_ORDER = "function real g(auto x) = grad(f)(x) • cos(way);\n" + first_order("g")


def agree(line):
    """True or false, or None where the differences show a corner or too steep a function."""
    reverse, forward, up, down, up_near, down_near = map(float, line.split())
    far, near = (up - down) / (2 * STEP), (up_near - down_near) / (STEP / 2)
    scale = max(1, abs(forward))
    if not abs(reverse - forward) <= 1e-9 * scale:
        return False
    return abs(near - forward) <= 1e-5 * scale if abs(far - near) <= 1e-6 * scale else None


def run(dslc, path, flags):
    if "--evaluate" in flags:
        passes = "structure,differentiate" if "-O0" in flags else "structure,simplify,differentiate"
        commands = [[dslc, "opt", path, "--double", "-D", "two=2", f"--passes={passes}", *flags]]
    else:
        program = path.with_suffix("")
        commands = [[dslc, path, "--double", "-o", program, *flags], [program]]
    for command in commands:
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if result.returncode != 0:
            return [f"status {result.returncode}: {result.stderr[-600:]}"], False
    return result.stdout.splitlines(), True


def main():
    dslc, folder, first, count, *flags = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    verdicts = []
    for seed in range(int(first), int(first) + int(count)):
        path = Path(folder).resolve() / f"{seed}.dsl"
        second = SECOND_ORDER if seed % 3 == 0 else ""
        path.write_text(Program(seed).text() + first_order("f") + second)
        lines, ran = run(dslc, path, flags)
        own = [agree(line) for line in lines] if ran and len(lines) == 1 + bool(second) else [False]
        if False in own:
            print(f"{path}: {lines}", flush=True)
        verdicts += own
    right, wrong, unclear = (verdicts.count(verdict) for verdict in (True, False, None))
    print(f"{right} right, {wrong} wrong, {unclear} at a corner")
    sys.exit(wrong > 0 or unclear > right / 4)


main()
