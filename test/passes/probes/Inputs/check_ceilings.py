"""Compares probes under limits with the same program at -O0, which has no tables."""

import subprocess
import sys
from pathlib import Path

import numpy as np

PROGRAM = """
input image<{stored}>(3){shape} I;
input tensor[?,3] P;
input tensor[?] L;
input int use;
auto F = {kernel} ⊛ {image};
function real f(int i) = {value};
function real slope(int i) = {slope};
function real least(real limit, int i) = min(f(i), limit);
function real ifAbove(real limit, int i) = slope(i) if f(i) > limit else -7;
function real unlessAbove(real limit, int i) = -7 if f(i) > limit else f(i);
function real ifBelow(real limit, int i) = f(i) if f(i) <= limit && i % 5 != 0 else -7;
"""
USES = ["f(i)", "slope(i)", "max(L[i], f(i))", "least(L[i], i)"]
USES += ["ifAbove(L[i], i)", "unlessAbove(L[i], i)", "ifBelow(L[i], i)"]


def volume(sizes, shape, stored, random):
    """Blocks of one value each, at whose corners a kernel with negative lobes overshoots."""
    levels = random.choice([0, 0, 0, 90, 100, -100], [-(-size // 9) for size in sizes] + shape)
    samples = levels[np.ix_(*[np.arange(size) // 9 for size in sizes])].astype(stored)
    # These have the signs of the weights, so some probes overshoot as far as any can.
    z, y, x = np.ix_(*[(-1) ** (np.arange(size) // 2) for size in sizes])
    samples[24:] = (50 * z * y * x).reshape(sizes + [1] * len(shape))[24:]
    flat = samples.reshape(-1)
    odd = [100, 1] + ([np.nan, -np.nan, -0.0] if flat.dtype.kind == "f" else [])
    flat[random.integers(flat.size, size=2 * len(odd))] = 2 * odd
    flat[-1] = 100
    # Not at an edge, where it depends on the order of the sum whether they give NaN.
    if flat.dtype.kind == "f" and min(sizes) > 20:
        samples[10, 12, 9], samples[20, 13, 30] = np.inf, -np.inf
    return samples


def run(executable, use):
    files = ["-I", "I.npy", "-P", "P.npy", "-L", "L.npy", "-o", "found.npy"]
    subprocess.run([executable, "-use", str(USES.index(use)), *files], check=True)
    return np.load("found.npy")


def check(kernel, stored, shape, image, flags, random):
    parts = {"value": "F(P[i])", "slope": "∇F(P[i])[2]"}
    if shape:
        parts = {"value": "F(P[i])[1]", "slope": "∇⊗F(P[i])[1, 2]"}
    source = PROGRAM.format(stored=stored, shape=shape, kernel=kernel, image=image, **parts)
    # Each has a branch, as uses in one map would share a probe that then has no limit.
    arms = [f"[ {use} | i in 0..<length(P) ] if use == {n} else " for n, use in enumerate(USES)]
    source += f"output auto found = {''.join(arms)}L;\n"
    Path("uses.dsl").write_text(source)
    subprocess.run([sys.argv[1], "uses.dsl", *flags, "-o", "skips"], check=True)
    doubles = [flag for flag in flags if flag == "--double"]
    subprocess.run([sys.argv[1], "uses.dsl", "-O0", *doubles, "-o", "plain"], check=True)

    for sizes in [[37, 30, 43], [9, 33, 9], [20, 3, 21]]:
        np.save("I.npy", volume(sizes, shape, stored, random))
        # The first of the lanes must be skipped for any to be, so neighbours lie close together.
        centres = np.repeat(random.uniform(0, sizes[::-1], (4000, 3)), 8, axis=0)
        points = centres + random.uniform(-1, 1, centres.shape)
        points[1::2] = np.floor(points[1::2]) + 0.5
        np.save("P.npy", (np.floor(points * 64) / 64).astype(np.float32))
        np.save("L.npy", np.zeros(len(points), np.float32))
        values = run("./plain", "f(i)")
        gaps = random.choice([-300, -0.01, 0.01, 300], len(points))
        limits = (np.nan_to_num(values, posinf=0, neginf=0) + gaps).astype(np.float32)
        limits[::97] = random.choice([np.inf, -np.inf, np.nan], len(limits[::97]))
        np.save("L.npy", limits)
        for use in USES:
            found, expected = run("./skips", use), run("./plain", use)
            np.testing.assert_allclose(found, expected, atol=2e-3, err_msg=f"{use} {sizes}{source}")


generator = np.random.default_rng(1)
check("ctmr", "float32", [], "clamp(I)", [], generator)
check("c4hexic", "float32", [], "border(I, 200)", ["--vector-bits=128"], generator)
check("bspln3", "int16", [2], "wrap(I)", ["--vector-bits=512"], generator)
check("ctmr", "float16", [], "mirror(I)", ["--double"], generator)
