"""Random strands, with deaths, births, neighbours and global updates."""

from expressions import INT, SEQUENCE, STRUCT, Variable

# Positions are multiples of 1/4, so no distance is within rounding of a radius.
RADII = [0.9, 1.55, 2.7]
POSITIONS = {
    "real": "row + 0.25 * column",
    "vec2": "[row, column]",
    "vec3": "[row, column % 4, column / 4]",
}


def read_neighbours(program):
    radius = program.pick(*RADII)
    query = program.pick(f"sphere({radius})", f"sphere(pos + 0.5, {radius})")
    program.line(
        program.pick(
            f"result[1] += 0.1 * sin(sum{{ w.result[0] | w in {query} }} / 8);",
            f"result[1] += 0.01 * length({query});",
            f"result[1] += 0.1 * max(0, max{{ w.result[2] | w in {query}, w.age > 0 }});",
            f"result += 0.1 * sin(sum{{ w.result * |w.pos - pos| | w in {query} }} / 32);",
            f"foreach (walker w in {query}) {{ if (w.age % 2 == 0) result[0] += 0.002; }}",
        )
    )
    if program.chance(0.5):
        program.line(f"pos += 0.25 * {program.below(3, 0)};")


def update_globals(program):
    with program.block("update"):
        program.line("steps += 1;")
        for _ in range(program.pick(1, 2)):
            source = f"w in walker.{program.pick('all', 'active', 'stable')}"
            program.line(
                program.pick(
                    "total = mean{ w.result[0] | w in walker.all };",
                    f"total = 0.5 * total + sum{{ w.result[1] | {source} }} / numStrands();",
                    f"total = sin(max(-1, max{{ w.result[2] | {source} }}));",
                    f"total += 0.1 * |sum{{ w.result | {source} }}| / numStrands();",
                    f"tally = sum{{ w.age * steps | {source}, w.age % 2 == 0 }} + numStable();",
                    f"if (exists{{ w.age == 3 | {source} }}) tally += 1;",
                )
            )
        program.line('print(total, " ", tally, " ", numActive(), "\\n");')
        if program.chance(0.3):
            program.line(f"if (steps == {program.pick(1, 3, 6)}) stabilize;")


def add_strands(program):
    deaths, births = program.chance(0.3), program.chance(0.2)
    neighbours, global_update = program.chance(0.3), program.chance(0.3)
    rows, columns = program.pick(1, 2, 5, 9, 21), program.pick(1, 3, 8, 19, 67)
    if global_update:
        program.line("real total = 0; int tally = 0; int steps = 0;")
        program.variables += [Variable("total", ()), Variable("tally", INT)]

    parameters = Variable("row", INT, below=rows), Variable("column", INT, below=columns)
    header = "strand walker(int row, int column, int generation)"
    with program.block(header, *parameters, repeats=max(60, rows * columns // 4)):
        position = program.pick(*POSITIONS)
        program.line("int age = 0;")
        program.line(f"{position} pos = {POSITIONS[position]};")
        program.line("output vec3 result = [0, 0, 0];")
        program.variables += [Variable("age", INT), Variable("result", (3,), assignable=True)]
        structs = [STRUCT] * 2 * bool(program.members)
        for _ in range(program.pick(1, 2)):
            program.declare(program.pick(INT, (), SEQUENCE, program.shape(), *structs))
        if program.chance(0.15):
            with program.block("start"):
                program.line(f"result[1] = {program.bounded((), 1)};")

        with program.block("update", repeats=4, exits=[lambda: "stabilize;"]):
            program.lines[-1] += " age += 1; if (age > 1 + (row + column * seed) % 9) stabilize;"
            if births:
                child = f"new walker({program.below(rows)}, column, generation + 1);"
                program.line(f"if (generation < 2 && age < 3 && {program.condition(1)}) {child}")
            if deaths:
                program.line(f"if (row + column > 0 && {program.condition(1)} && age == 2) die;")
            if neighbours:
                read_neighbours(program)
            program.line(f"result += 0.25 * {program.bounded((3,))};")
            program.statements(2, most=3)
            program.line(f"result[2] += 0.25 * {program.bounded(())};")
        if program.chance(0.4):
            with program.block("stabilize"):
                program.line(f"result[0] += {program.bounded((), 2)};")

    if global_update:
        update_globals(program)
    create = "create_collection" if deaths or births else "create_array"
    program.line(f"{create} {{ walker(r, c, 0) | r in 0..<{rows}, c in 0..<{columns} }}")
