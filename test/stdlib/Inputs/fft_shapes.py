"""The module `fft` against NumPy's, at lengths that take each of its ways."""

import numpy as np
from shaped import Group, check, pairs, unpaired

DOUBLES = np.random.default_rng(1).standard_normal(250_000)
SINGLES = DOUBLES.astype(np.float32)


def complex_case(name, axis):
    def oracle(x):
        return pairs(getattr(np.fft, name)(unpaired(x), axis=axis)) if x.size else x

    return f"fft.{name}(x, {axis})", oracle


def rfft(axis):
    def oracle(x):
        return pairs(np.fft.rfft(x.astype(float), max(x.shape[axis], 1), axis))

    return f"fft.rfft(x, {axis})", oracle


def irfft(axis, length):
    """`length` is an expression of the number of frequencies, `m`."""

    def oracle(x):
        z = unpaired(x)
        n = eval(length.replace("/", "//"), {"m": z.shape[axis]}) or 2 * max(z.shape[axis] - 1, 0)
        if n == 0 or z.size == 0:
            return np.zeros([n if a == axis else size for a, size in enumerate(z.shape)])
        return np.fft.irfft(z, n, axis)

    return f"fft.irfft(x, {length.replace('m', f'shape(x)[{axis}]')}, {axis})", oracle


LENGTHS = [*range(70), 77, 96, 122, 127, 128, 134, 256, 343, 1000, 1024, 2310, 3721, 4096, 4099]
ROWS = [(lines, n) for n in LENGTHS for lines in (1, 19)] + [(0, 8), (2, 30000), (1, 65537)]
MIDDLES = [(2, n, width) for n in (0, 1, 2, 12, 49, 67, 160) for width in (0, 1, 3, 8, 37)]
FEW = [(3, 1), (1, 8), (17, 60), (2, 67), (1, 448)]

check(
    rows=[Group([complex_case("fft", 1)], ROWS, SINGLES, 1e-6, tail=(2,))],
    columns=[Group([complex_case("ifft", 1)], MIDDLES + [(1, 9000, 9)], DOUBLES, 3e-15, tail=(2,))],
    reals=[
        Group([rfft(1)], ROWS, DOUBLES, 3e-15),
        Group([irfft(1, "m % 5 * m / 2")], ROWS[:-1], SINGLES, 1e-6, tail=(2,)),
    ],
    static=[
        Group([rfft(1)], [(2, 0), *FEW], SINGLES, 1e-6, is_static=True),
        Group([rfft(0)], [(24, 9), (7, 2)], SINGLES, 1e-6, is_static=True),
        Group([irfft(0, "0"), irfft(1, "m")], [(1, 1), (9, 11)], DOUBLES, 3e-15, True, (2,)),
    ],
)
