"""usage: run_time_sizes.py COMPILER FOLDER [GROUP...] [--flags=FLAGS]

Compiles each group of calls once, with its sizes as options, and runs it at several sizes. The
answers come from the same program with those sizes fixed while compiling.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from walk_operations import MARK, agree, split_expressions

STDLIB = Path(__file__).parents[3] / "stdlib"
MODULES = ["arrays", "lists", "math", "nn", "optim", "ragged", "random", "tables", "vision"]
PREAMBLE = """
input int a; input int b; input int c; input int k;
function auto noise(auto sizes, int seed) = random.uniform(random.key(seed), sizes, -2, 2);
function auto below(auto sizes, int end) = random.randint(random.key(9), sizes, 0, max(end, 1));
function auto slope(auto f, auto x) = grad(function(auto y) = sum(sin(f(y))))(x);
struct Line { tensor[?] weights; real bias; }
auto key = random.key(7);
"""
# The values of a, b, c and k.
ANY = [(3, 4, 5, 2), (1, 1, 1, 1), (0, 2, 3, 0), (2, 0, 0, 1)]
PICTURES = [(2, 5, 6, 2), (1, 1, 1, 1), (0, 3, 4, 1)]

# For each group: its sizes, its data, and a call on each line.
GROUPS = {
    "shapes": (
        ANY,
        """auto t = noise({a, b, c}, 1); auto m = noise({a, b}, 2);
        auto wide = noise({a + 1, b + 1}, 3); auto picks = below({k, c}, b + 1);
        auto places = below({c, 2}, min(a, b) + 1);""",
        """
        arrays.ones({a, b}), arrays.ones_like(m), arrays.size(t)
        arrays.arange(a, c + 3, k + 1), arrays.arange(0, b, 0.7), arrays.linspace(1, 2, c)
        arrays.one_hot(picks, b)
        arrays.ensure_shape(t, {a, -1, c}), arrays.broadcast_shapes({a, 1}, shape(m))
        arrays.expand_dims(m, 1), arrays.squeeze(noise({a, min(k + 1, 1)}, 4), 1)
        arrays.moveaxis(t, 0, -1)
        arrays.stack({m, 2 * m}, 1), arrays.stack({ m * i | i in 0..k }, -1)
        arrays.unstack(t, 1), arrays.split(noise({a, b * (k + 1)}, 4), k + 1, 1)
        arrays.slice(wide, {1, 0}, {a, b})
        arrays.strided_slice(t, {-1, 0, k}, {-9, b, 9}, {-1, k + 1, 2})
        arrays.take(wide, picks, 1), arrays.take(wide, { i | i in 0..a, i != k })
        arrays.take_along_axis(wide, below({a + 1, c}, b))
        arrays.flip(t, 1), arrays.roll(t, -7, 2), arrays.tile(m, {k, 2})
        arrays.pad(m, {k, 0}, {1, c}, value=9)
        arrays.pad(wide, {k, c}, {c, 7}, "reflect"), arrays.pad(wide, {k, 0}, {c, 7}, "symmetric")
        arrays.pad(wide, {0, c}, {0, 7}, "wrap"), arrays.pad(wide, {k, 1}, {c, 0}, "edge")
        arrays.gather_nd(wide, places), arrays.gather_nd(wide, places[:, 0..0])
        arrays.scatter_nd(places, noise({c}, 4), {a + 1, b + 1})
        arrays.scatter_update(wide, places[:, 0..0], noise({c, b + 1}, 4))
        arrays.space_to_batch(noise({a, b * (k + 1), c}, 4), {k + 1}, {k}, {1})
        arrays.batch_to_space(noise({a * (k + 1), b + 1, c}, 4), {k + 1}, {k}, {0})
        arrays.depth_to_space(noise({a, (k + 1) * (k + 1), b, c}, 4), k + 1)
        slope(function(auto y) = arrays.take(arrays.pad(y, {k, 0}, {1, c}), picks, 1), wide)
        """,
    ),
    "totals": (
        [*ANY[1:], (2, 3, 41, 5)],
        "auto t = noise({a, b, c}, 1); auto m = noise({b, c}, 2); auto n = below({a, c}, 7);",
        """
        arrays.cumsum(m), arrays.cumsum(t, 1, reverse=true), arrays.cumsum(n - 3, exclusive=true)
        arrays.cumsum(noise({a, 500 * c}, 3), exclusive=true, reverse=true)[:, ::997]
        arrays.cumprod(t, 0), arrays.cumprod(below({b}, 3) + 1)
        slope(function(auto y) = arrays.cumsum(y) / 9, m)
        arrays.bincount(n, k), arrays.bincount(n), arrays.bincount(n, b, noise({c}, 3))
        arrays.var(t), arrays.var(t, axis={0, 2}, ddof=k), arrays.std(m, -1, keepdims=true)
        auto (counts, edges) = arrays.histogram(t, k + 1); counts, edges
        arrays.nonzero(m > 1), arrays.argwhere(n == 0)
        math.lgamma(m)
        """,
    ),
    "sequences": (
        ANY,
        """auto m = noise({a + 1, b}, 1); auto rows = to_sequence(m);
        auto picks = below({c}, a + 1); auto splits = ragged.splits_of(below({a + 1}, 4));
        auto values = noise({splits[a + 1]}, 2);""",
        """
        lists.repeat(m[0], k), lists.slice(rows, 1, a), lists.take(m, picks)
        lists.put(rows, picks, noise({c, b}, 3)), lists.resize(rows, c, 2 * m[0])
        auto (rest, last) = lists.pop(rows); rest, last
        lists.stack(rows, a + 1), lists.concat(rows), lists.split(noise({a * (k + 1), b}, 3), k + 1)
        ragged.row(values, splits, a), ragged.to_tensor(values, splits, b, c, -1)
        auto (x, at) = ragged.gather(values, splits, picks); x, at
        auto (x, at) = ragged.range(picks, 2 * picks, 1 + picks / 2); x, at
        tables.value_at(m, tables.find_int(tables.of_ints(below({a + 1}, 2)), 1), 0 * m[0])
        int(random.bits(key, {a, b}) % 99), random.normal(key, {c})
        random.truncated_normal(key, {a, k})
        random.categorical(key, noise({a, b + 1}, 3), c), random.permutation(key, c)
        """,
    ),
    "optimisers": (
        ANY[:3],
        """auto goal = noise({a, b}, 1); auto cost = function(auto x) = sum((x - goal)^2);
        auto misfit = function(Line p) = sum((goal • p.weights + p.bias - 1)^2);""",
        """
        auto (x, losses) = optim.sgd(cost, 0 * goal, k, 0.1); x, losses
        auto (p, losses) = optim.adam(misfit, Line(noise({b}, 2), 0), 3, 0.1); p.weights, losses
        auto (x, losses) = optim.lbfgs(cost, 0 * goal, 1); x, losses
        optim.least_squares(function(auto x) = concat(goal • x - 1, 2 * x), noise({b}, 2))
        """,
    ),
    "layers": (
        PICTURES,
        """auto line = noise({a, k, c}, 1); auto x = noise({a, 2 * k, b, c}, 2);
        auto volume = noise({a, 1, k, b, c}, 3); auto each = noise({2 * k}, 4);
        auto filters = noise({2, 2, 3, 3}, 5);""",
        """
        nn.softmax(x, 2), nn.log_softmax(line), nn.silu(line), nn.prelu(x, each)
        nn.batch_norm(x, each, each^2 + 1, each, 1), nn.layer_norm(x, noise({c}, 5))
        nn.local_response_norm(x, k + 1, 0.5)
        nn.conv1d(line, noise({3, k, k}, 5), [1, 2, 3], stride=k, padding=k, dilation=k)
        nn.conv1d(int(9 * line), int(noise({k, 1, 1}, 5)), groups=k)
        nn.conv2d(x, noise({4, k, 3, 3}, 5), padding=1, groups=2)
        nn.conv3d(volume, noise({2, 1, 3, 1, 3}, 5), padding={1, 0, 1}, stride={1, 2, 1})
        nn.conv_transpose1d(line, noise({k, 2, k}, 5), stride=k, output_padding=k - 1)
        nn.conv_transpose2d(x, noise({2 * k, 1, 3, 3}, 5), stride=2, padding=1, groups=2)
        nn.conv_transpose2d(x[:, 0..1], filters, [1, 2], {2, 3}, 1, 1)
        nn.conv_transpose3d(concat(volume, -volume, 1), noise({2, 1, 2, 1, 2}, 5), stride=2)
        nn.max_pool1d(line, k), nn.max_pool2d(x, 3, 2, 1), nn.max_pool3d(volume, {k, 1, 1})
        auto (best, at) = nn.max_pool2d_with_indices(x, k + 1, 1, 1); best, at
        nn.avg_pool1d(line, 3, k, 1, false), nn.avg_pool2d(x, {b, c})
        nn.avg_pool3d(volume, 2, 2, 1)
        nn.dilation2d(x, noise({2 * k, k, k}, 5))
        slope(function(auto y) = nn.max_pool2d(nn.conv2d(y, filters, padding=2), 2), x[:, 0..1])
        slope(function(auto w) = nn.conv1d(line, w, padding=1), noise({2, k, 3}, 5))
        """,
    ),
    "vision": (
        [*PICTURES, (1, 2, 2, 0)],
        """auto x = noise({a, 2, b, c}, 1); auto boxes = noise({c * a, 4}, 2);
        auto scores = noise({c * a}, 3);""",
        """
        vision.resize_bilinear(x, c + k, k), vision.resize_nearest(x, 2 * k, b)
        vision.crop_and_resize(x, abs(boxes) / 2, below({c * a}, a), k, 2)
        vision.projective_transform(x, identity[3] + noise({a, 3, 3}, 4) / 9, k, c)
        vision.roi_align(x, 3 * boxes, below({c * a}, a), k, 2)
        [ vision.sample_bilinear(x[i, 1], 0.5, c - 1.25) | i in 0..<a ]
        vision.nms(boxes, scores, b, 0.1), arrays.take(boxes, vision.nms(boxes, scores, k))
        auto (kept, n) = vision.nms_padded(boxes, scores, b, 0.1); kept, n
        auto (kept, final) = vision.soft_nms(boxes, abs(scores), b, 0.5); kept, final
        """,
    ),
}
# These take only scalars, or are steps of what the groups call.
LEFT_OUT = set(
    """nn.relu nn.sigmoid nn.relu6 nn.leaky_relu nn.elu nn.selu nn.softplus nn.gelu optim.sgd_step
    optim.adam_step random.fold_in random.split tables.of_strings tables.find_string
    vision.box_iou""".split()
)


def untested():
    text = PREAMBLE + "".join(data + calls for _, data, calls in GROUPS.values())
    declaration = re.compile(r"^function (?:\(.*?\)|\w\S*) ([a-z]\w*)", re.MULTILINE)
    public = {
        f"{module}.{name}"
        for module in set(MODULES) - {"math"}
        for name in declaration.findall((STDLIB / f"{module}.dsl").read_text())
    }
    return public - LEFT_OUT - set(re.findall(r"\w+\.\w+", text))


def program(data, calls):
    lines = [*(f"import {module};" for module in MODULES), PREAMBLE, data]
    for call in calls:
        statements, semicolon, expressions = call.rpartition(";")
        shown = ', " ",'.join(split_expressions(expressions))
        lines.append(f'{{ {statements}{semicolon} print("\\n@@ ", {shown}); }}')
    return "\n".join(lines)


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}\n{result.stderr}")
    return result.stdout.replace("-nan", "nan").split(MARK)[1:]


def failures_in(group, options):
    all_sizes, data, table = GROUPS[group]
    calls = [line.strip() for line in table.strip().splitlines()]
    source = options.folder / f"{group}.dsl"
    source.write_text(program(data, calls))
    executable = source.with_suffix("")
    output_of(options.compiler, source, "-o", executable, *options.flags.split())
    failures = 0
    for sizes in all_sizes:
        settings = [f"{name}={size}" for name, size in zip("abck", sizes, strict=True)]
        found = output_of(executable, *(f"--{setting}" for setting in settings))
        wanted = output_of(options.compiler, "run", "-O0", source, *(f"-D{s}" for s in settings))
        for call, free, fixed in zip(calls, found, wanted, strict=True):
            if not agree(free, fixed, (1e-4, 1e-4)):
                failures += 1
                print(f"{call}\n  with {settings} gives {free[:400]}\n  and not {fixed[:400]}")
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler")
    parser.add_argument("folder", type=Path)
    parser.add_argument("groups", nargs="*", default=GROUPS)
    parser.add_argument("--flags", default="", help="for the compilation with free sizes")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    options.folder.mkdir(parents=True, exist_ok=True)
    if missing := untested():
        sys.exit(f"no group calls {sorted(missing)}")
    sys.exit(sum(failures_in(group, options) for group in options.groups) > 0)


if __name__ == "__main__":
    main()
