"""The module `complex` against NumPy: at plain values, on branch cuts, and at extreme scales."""

import numpy as np
from shaped import Group, check, pairs, unpaired

PLAIN = np.random.default_rng(3).standard_normal(400)
AXES = np.array([-4, 0, -4, -0.0, 4, 0, 0, 2, 0, -2, 0, 0, np.inf, 0, -np.inf, 0], np.float32)


def unary(name):
    return f"complex.{name}(x)", lambda x: pairs(getattr(np, name)(unpaired(x)))


def binary(name, oracle):
    return f"complex.{name}(x, x[0])", lambda x: pairs(oracle(unpaired(x), unpaired(x[0])))


FUNCTIONS = [
    *map(unary, ["conj", "exp", "log", "sqrt", "sin", "cos"]),
    binary("multiply", np.multiply),
    binary("divide", np.divide),
    binary("pow", np.power),
    ("complex.pow(x, 3)", lambda x: pairs(unpaired(x) ** 3)),
    ("complex.from_polar(complex.abs(x), complex.angle(x))", lambda x: x),
    ("complex.from_parts(complex.im(x), 2)", lambda x: pairs(x[..., 1] + 2j)),
]
BY_ZERO = ("complex.divide(x, [0, 0])", lambda x: pairs(unpaired(x) / 0j))

check(
    all=[
        Group(FUNCTIONS, [(1, 0), (1, 1), (3, 37)], PLAIN, 1e-14, tail=(2,)),
        Group([*map(unary, ["sqrt", "log", "exp"]), BY_ZERO], [(8,)], AXES, 1e-6, True, (2,)),
        *(
            Group([binary("divide", np.divide), unary("sqrt")], [(40,)], data, 1e-6, True, (2,))
            for data in (np.float32(PLAIN * 1e-30), np.float32(PLAIN * 1e37))
        ),
    ]
)
