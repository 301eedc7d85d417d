"""arithmetic, basic_math, logical and graph."""

import numpy as np
from cases import INPUTS, case, exact, reals
from scipy import special

INPUTS.update(z=reals(3, 2), z2=reals(3, 2))


def as_complex(z):
    return z[..., 0] + 1j * z[..., 1]


def as_pairs(z):
    return np.stack([z.real, z.imag], axis=-1)


case("Add", "a + b", lambda a, b: a + b)
case("AddN", "sum{ x | x in {a, b, a} }", lambda a, b: a + b + a)
case("BiasAdd", "a + v", lambda a, v: a + v)
case("Sub", "a - b", lambda a, b: a - b)
case("Mul", "a * b", lambda a, b: a * b)
case("Div", "a / positive", lambda a, positive: a / positive)
case("DivNoNan", "math.divide_no_nan(a, [2, 0, -4])", lambda a: a * [0.5, 0, -0.25])
case("FloorDiv", "math.floor_divide(p, q)", lambda p, q: p // q)
case("FloorDiv", "math.floor_divide(a, b)", lambda a, b: a // b)
case("Mod", "p % q", lambda p, q: np.fmod(p, q))
case("Mod", "fmod(a, b)", lambda a, b: np.fmod(a, b))
case("FloorMod", "math.mod(p, q)", lambda p, q: p % q)
case("FloorMod", "math.mod(a, b)", lambda a, b: a % b)
case("Maximum", "math.maximum(a, b)", lambda a, b: np.maximum(a, b))
case("Minimum", "math.minimum(a, b)", lambda a, b: np.minimum(a, b))
exact(
    "Maximum Minimum",
    "math.maximum(1, edges), math.minimum(edges, 1)",
    lambda edges: (np.maximum(1, edges), np.minimum(edges, 1)),
)
case("Pow", "pow(positive, a)", lambda positive, a: positive**a)
case("SquaredDifference", "math.squared_difference(a, b)", lambda a, b: np.square(a - b))

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
ON_ANY_REAL = {
    "Abs": ("abs", np.abs),
    "Neg": ("-", np.negative),
    "Sign": ("sign", np.sign),
    "Ceil": ("ceil", np.ceil),
    "Floor": ("floor", np.floor),
    "Reciprocal": ("math.reciprocal", np.reciprocal),
    "Square": ("math.square", np.square),
    "Exp": ("exp", np.exp),
    "Expm1": ("expm1", np.expm1),
    "Erf": ("erf", special.erf),
    "Sin": ("sin", np.sin),
    "Cos": ("cos", np.cos),
    "Atan": ("atan", np.arctan),
    "Tanh": ("tanh", np.tanh),
    "Relu": ("nn.relu", lambda x: np.maximum(x, 0)),
    "LeakyRelu": ("nn.leaky_relu", lambda x: np.maximum(x, 0.01 * x)),
}
# These must also be right where a plain formula would overflow or cancel.
AT_THE_EDGES_TOO = {
    "Sinh": ("math.sinh", np.sinh),
    "Cosh": ("math.cosh", np.cosh),
    "Asinh": ("math.asinh", np.arcsinh),
    "Elu": ("nn.elu", lambda x: np.where(x > 0, x, np.expm1(x))),
    "Selu": ("nn.selu", lambda x: SELU_SCALE * np.where(x > 0, x, SELU_ALPHA * np.expm1(x))),
    "Sigmoid": ("nn.sigmoid", special.expit),
    "Softplus": ("nn.softplus", lambda x: np.logaddexp(x, 0)),
    "IsNan": ("isnan", np.isnan),
    "IsInf": ("math.isinf", np.isinf),
    "IsFinite": ("math.isfinite", np.isfinite),
}
ABOVE_ONE = {
    "Sqrt": ("sqrt", np.sqrt),
    "Rsqrt": ("math.rsqrt", lambda x: x**-0.5),
    "Log": ("log", np.log),
    "Log1p": ("log1p", np.log1p),
    "Acosh": ("math.acosh", np.arccosh),
}
WITHIN_ONE = {
    "Tan": ("tan", np.tan),
    "Asin": ("asin", np.arcsin),
    "Acos": ("acos", np.arccos),
    "Atanh": ("math.atanh", np.arctanh),
}
for table, on, oracle_for, add in [
    (ON_ANY_REAL | AT_THE_EDGES_TOO, "a", lambda f: lambda a: f(a), case),
    (ABOVE_ONE, "positive", lambda f: lambda positive: f(positive), case),
    (WITHIN_ONE, "unit", lambda f: lambda unit: f(unit), case),
    (AT_THE_EDGES_TOO, "edges", lambda f: lambda edges: f(edges), exact),
]:
    for operation, (function, oracle) in table.items():
        add(operation, f"{function}({on})", oracle_for(oracle))

exact("Acosh", "math.acosh(edges)", lambda edges: np.arccosh(edges))
exact(
    "Sinh Softplus",
    "math.sinh(uint8(abs(q))), nn.softplus(uint8(abs(q)))",
    lambda q: (np.sinh(abs(q)), np.logaddexp(abs(q), 0)),
)
exact("Round", "math.rint(halves)", lambda halves: np.rint(halves))
case("ClipByValue", "math.clip(a, -1, 0.5)", lambda a: np.clip(a, -1, 0.5))
case("Atan2", "atan2(a, b)", lambda a, b: np.arctan2(a, b))
case("Relu6", "nn.relu6(5 * a)", lambda a: np.clip(5 * a, 0, 6))
case("Prelu", "nn.prelu(t, v)", lambda t, v: np.where(t > 0, t, v[:, None] * t))
case("Erf", "nn.gelu(a)", lambda a: a * special.ndtr(a))
case("Sigmoid", "nn.silu(a)", lambda a: a * special.expit(a))
case("Softplus", "math.logaddexp(a, b)", lambda a, b: np.logaddexp(a, b))
case("Complex", "complex.from_parts(a, v)", lambda a, v: as_pairs(a + 1j * v))
case("Complex", "complex.angle(z)", lambda z: np.angle(as_complex(z)))
case(
    "Complex",
    "complex.multiply(z, complex.conj(z2))",
    lambda z, z2: as_pairs(as_complex(z) * as_complex(z2).conj()),
)
case("ComplexAbs", "complex.abs(z)", lambda z: np.abs(as_complex(z)))
exact("ComplexAbs", "math.hypot(edges, edges)", lambda edges: np.hypot(edges, edges))
case("Real", "complex.re(z)", lambda z: as_complex(z).real)
case("Imag", "complex.im(z)", lambda z: as_complex(z).imag)

case("Equal", "p == 7", lambda p: p == 7)
case("NotEqual", "p != 7", lambda p: p != 7)
case("Less", "q < 2", lambda q: q < 2)
case("LessEqual", "q <= 2", lambda q: q <= 2)
case("Greater", "q > 2", lambda q: q > 2)
case("GreaterEqual", "q >= 2", lambda q: q >= 2)
case("LogicalAnd", "math.logical_and(yes, no)", lambda yes, no: yes & no)
case("LogicalOr", "math.logical_or(yes, no)", lambda yes, no: yes | no)
case("LogicalNot", "!yes", lambda yes: ~yes)
case("Select", "where(a < b, a, v)", lambda a, b, v: np.where(a < b, a, v))
case("BitwiseAnd", "bit_and(p, q)", lambda p, q: p & q)


def fake_quantize(x, low, high, steps):
    scale = (high - low) / steps
    zero = np.clip(np.rint(-low / scale), 0, steps)
    return (np.clip(np.rint(x / scale) + zero, 0, steps) - zero) * scale


# Every input here is a placeholder with a default.
case("Placeholder PlaceholderWithDefault Identity", "a", lambda a: a)
exact("Const", "const auto c = [1, 2] * 1.5; c", lambda: np.array([1.5, 3]))
exact("IdentityN", "auto (x, y) = pair(a, p); x, y", lambda a, p: (a, p))
exact("Snapshot", "auto x = a; auto y = x; x[0] = v; y", lambda a, v: a)
exact("StopGradient", "grad(function(vec3 x) = x • stop_gradient(x))(v)", lambda v: v)
exact("Shape ShapeN", "shape(a), shape(t)", lambda a, t: (list(a.shape), list(t.shape)))
exact("Rank", "rank(t)", lambda t: np.ndim(t))
exact("Size", "arrays.size(t)", lambda t: np.size(t))
exact("Print NoOp", 'nothing(); "seen", p', lambda p: ("seen", p))
exact(
    "FakeQuantWithMinMaxVars",
    "math.fake_quantize(a, -1.1, 1.5, 4), math.fake_quantize(a, -1.1, 1.5, 3, narrow_range=true)",
    lambda a: (fake_quantize(a, -1.1, 1.5, 15), fake_quantize(a, -1.1, 1.5, 6)),
)
exact(
    "FakeQuantWithMinMaxVars",
    "grad(function(tensor[8] x) = sum(math.fake_quantize(x, -1, 2)))(halves)",
    lambda halves: 1.0 * ((halves > -1) & (halves < 2)),
)
