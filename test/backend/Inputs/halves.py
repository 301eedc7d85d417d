"""usage: halves.py PROGRAM, which doubles its float16 input."""

import subprocess
import sys

import numpy as np

import dslc

SOURCE = """
export function (tensor<float16>[n], tensor<bfloat16>[n]) narrow<n>(tensor<float32>[n] x) {
    auto (half, brief) = (float16(x), bfloat16(x));
    return (half, brief);
}
export function tensor<float32>[n] widen<n>(tensor<float16>[n] x) = x;
export function float16 next(float16 x, bfloat16 step) = x + step;
"""
every = np.arange(65536, dtype=np.uint16).view(np.float16)
ties = np.float32(every[:31744]) / 2 + np.append(np.float32(every[1:31744]), np.float32(65536)) / 2
near = np.concatenate(
    [ties, np.nextafter(ties, np.float32(0)), np.nextafter(ties, np.float32(1e9))]
)
singles = np.concatenate([near, -near, np.float32(every), np.float32([1e-30, 1e30])])
np.seterr(all="ignore")
fraction, exponent = np.frexp(singles)
briefs = np.ldexp(np.rint(fraction * 256) / 256, exponent)

for options in [], ["-O0"], ["--cpu=x86-64-v2"], ["--backend=c", "--vector-bits=256"]:
    library = dslc.compile(SOURCE, options=options)
    found = library.narrow(singles)
    assert found.half.dtype == np.float16
    np.testing.assert_array_equal(found.half, np.float16(singles))
    np.testing.assert_array_equal(found.brief, briefs)
    np.testing.assert_array_equal(library.widen(every), np.float32(every))
    assert library.next(2048, 3.001) == 2052

np.save("every.npy", every)
for name in "doubled.npy", "doubled.csv":
    subprocess.run([sys.argv[1], "-given", "every.npy", "-o", name], check=True)
assert np.load("doubled.npy").dtype == np.float16
np.testing.assert_array_equal(np.load("doubled.npy"), 2 * every)
np.testing.assert_array_equal(np.loadtxt("doubled.csv", np.float32), 2 * every)
