"""usage: costs.py FOLDER. What models take to compile, gain from a second thread, and lose as C."""

import ctypes
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from run import DSLC, GROUPS, dslc, race

THREADED = ["resnet50", "unet3d"]
AS_C = ["unet2d", "lstm", "bert", "mobilenet_v2_int8"]
COMPILERS = ["gcc", "clang-19"]


def build(model, feed, kind, output):
    """The seconds and the peak megabytes."""
    is_table = all(x.ndim == 2 and len(x) >= 100 for x in feed.values())
    shapes = [f"--shape={k}={','.join(map(str, x.shape))}" for k, x in feed.items() if not is_table]
    command = ["/usr/bin/time", "-f", "%e %M", DSLC, model, f"--emit={kind}", "-o", output, *shapes]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds, kilobytes = done.stderr.split()[-2:]
    return float(seconds), int(kilobytes) * 1024 / 1e6


def gain_of_two_threads(library, arguments):
    def call(threads):
        loaded.set_threads(threads)
        loaded.predict(*arguments)

    loaded = dslc.load(library)
    one, two = race([partial(call, 1), partial(call, 2)], 2)
    return one / two


def cost_of_c(library, source, arguments):
    predict = partial(dslc.load(library, threads=1).predict, *arguments)
    expected = predict()
    expected = expected if isinstance(expected, tuple) else (expected,)
    results = [np.zeros_like(x) for x in expected]
    pointers = [ctypes.c_void_p(x.ctypes.data) for x in [*arguments, *results]]
    for compiler in COMPILERS:
        built = source.with_suffix(f".{compiler}.so")
        subprocess.run(
            [compiler, "-O2", "-shared", "-fPIC", source, "-lm", "-o", built], check=True
        )
        own, as_c = race([predict, partial(ctypes.CDLL(built).predict, *pointers)], 1)
        allowed = 0.03 if "int8" in source.name else 1e-4
        for found, wanted in zip(results, expected, strict=True):
            np.testing.assert_allclose(found, wanted, atol=allowed * np.abs(wanted).max())
        yield f"{compiler} {as_c / own:.2f}"


def main():
    print(f"{'model':<20}{'seconds':>8}{'peak MB':>9}{'file MB':>9}")
    for name in dict.fromkeys(" ".join(GROUPS.values()).split()):
        model = Path(sys.argv[1], f"{name}.onnx")
        feed = dict(np.load(model.with_suffix(".npz")))
        size = sum(file.stat().st_size for file in model.parent.glob(f"{name}.onnx*")) / 1e6
        with tempfile.TemporaryDirectory() as folder:
            library, source = Path(folder, f"lib{name}.so"), Path(folder, f"{name}_source.c")
            seconds, peak = build(model, feed, "shared", library)
            row = [f"{name:<20}{seconds:>8.1f}{peak:>9.0f}{size:>9.0f}"]
            if name in THREADED:
                row.append(f"two threads {gain_of_two_threads(library, feed.values()):.2f}")
            if name in AS_C:
                build(model, feed, "c", source)
                row += cost_of_c(library, source, feed.values())
            print(*row, sep="  ", flush=True)


if __name__ == "__main__":
    main()
