#!/usr/bin/python3
"""Shows how compile time, updates and temporaries scale with the size of a tensor."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

dslc = os.path.abspath(os.environ.get("DSLC", "build/bin/dslc"))
missed = []

STENCIL = """
const int n = 16;
input real gain = 2;
auto t = [ sin(gain * i) + j * k | i in 0..<n, j in 0..<n, k in 0..<n ];
auto d = [ t[i + 1, j, k] - t[i, j, k] | i in 0..<n - 1, j in 0..<n, k in 0..<n ];
print(mean(d * d), " ", max(t), "\\n");
"""

EMBEDDED = """
input vec3 at = [9, 9, 9];
image(3)[] volume = load_image("volume.nrrd");
print((bspln3 ⊛ clamp(volume))(at), "\\n");
"""

UPDATES = """
const int n = 1000000;
input int seed = 1;
input int rounds = 100;
auto t = full({n}, seed);
foreach (int round in 0..<rounds) {
    foreach (int i in 1..<n) { t[i] = t[i - 1] * 3 + round; }
}
print(t[n - 1], "\\n");
"""

FUSED = """
export function tensor[256,256,256] f(
    tensor[256,256,256] a, tensor[256,256,256] b, tensor[256,256,256] c
) = a * b + c;
"""


def seconds(command, runs=3):
    """The least processor time of a command, which other work on the machine disturbs little."""
    times = []
    for _ in range(runs):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def report(what, measured, limit, unit):
    print(f"{what:<58}{measured:8.2f} {unit:<8} at most {limit}")
    if measured > limit:
        missed.append(what)


def compile_time():
    Path("stencil.dsl").write_text(STENCIL)
    pairs = [[seconds([dslc, "stencil.dsl", f"-Dn={n}"]) for n in (16, 512)] for _ in range(7)]
    small, large = map(min, zip(*pairs, strict=True))
    report("compiling for 512^3 against 16^3", large / small, 1.5, "times")


def embedding():
    header = (
        "NRRD0004\ntype: float\ndimension: 3\nsizes: 300 300 300\nendian: little\nencoding: raw\n\n"
    )
    row = b"".join(bytes([i % 256, i // 256, 128, 63]) for i in range(300))
    Path("volume.nrrd").write_bytes(header.encode() + row * 300 * 300)
    Path("embedded.dsl").write_text(EMBEDDED, encoding="utf-8")
    time = seconds([dslc, "embedded.dsl", "--embed-loads"], runs=1)
    if Path("embedded").stat().st_size < len(row) * 300 * 300:
        sys.exit("the volume was not embedded")
    report("embedding a volume of 108 MB", time, 3, "s")


def updates():
    Path("updates.dsl").write_text(UPDATES)
    times = []
    for n in (100_000, 1_000_000):
        subprocess.run([dslc, "updates.dsl", f"-Dn={n}"], check=True)
        times.append(seconds(["./updates"]))
    # A copy for each update would make this 100.
    report("t[i] = e over 1,000,000 elements against 100,000", times[1] / times[0], 15, "times")


def temporaries():
    Path("fused.dsl").write_text(FUSED)
    command = [dslc, "fused.dsl", "--dump-after=buffers"]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    if "store" not in text:
        sys.exit("the dump after `buffers` holds no code")
    report("a * b + c on 256^3", text.count("= local") + text.count("dsl_alloc"), 0, "buffers")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    compile_time()
    embedding()
    updates()
    temporaries()
sys.exit(bool(missed))
