"""usage: gpu.py IMAGES. Times --gpu beside our own code on all cores, and beside JAX on a GPU."""

import os
import re
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE / "tensors"), str(HERE.parents[2] / "stdlib" / "python")]
import gradients  # noqa: E402
import jax  # noqa: E402
import numpy as np  # noqa: E402

import dslc  # noqa: E402

DSLC = os.path.abspath(os.environ.setdefault("DSLC", "build/bin/dslc"))
ROW = "{:<18}{:>10}{:>12}{:>12}"


def seconds_of_program(source, flags, folder):
    """The first run builds the kernels."""
    subprocess.run([DSLC, source, *flags, "-o", "program"], cwd=folder, check=True)
    command = ["./program", "-t", "-o", "out.npy"]
    runs = [subprocess.check_output(command, cwd=folder, text=True) for _ in range(2)]
    return min(float(re.search("usr=(.*)", run)[1]) for run in runs), np.load(folder / "out.npy")


def best(call):
    return min(timeit.repeat(call, number=1, repeat=4))


def main():
    print(ROW.format("program", "device s", "all cores", "JAX"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").symlink_to(Path(sys.argv[1]).resolve())
        for source in sorted((HERE / "images").glob("*.dsl")):
            cores, expected = seconds_of_program(source, [], folder)
            device, found = seconds_of_program(source, ["--gpu"], folder)
            assert np.mean(~np.isclose(found, expected, rtol=0, atol=0.05)) < 0.001, source
            print(
                ROW.format(source.stem, f"{device:.3f}", f"{cores / device:.2f}x", ""), flush=True
            )
        subprocess.run(["./program", "--device", "list"], cwd=folder, check=True)

    for name in "register_pose", "register_samples":
        task, source = getattr(gradients, name)(), HERE / "tensors" / "programs" / f"{name}.dsl"
        on_cores, on_device = (
            partial(dslc.compile(source, options=flags).loss_and_grad, *task.inputs)
            for flags in ([], ["--gpu"])
        )
        expected = on_cores()[1]
        np.testing.assert_allclose(on_device()[1], expected, atol=1e-3 * np.abs(expected).max())
        device = best(on_device)
        peer = f"{best(task.peers['jax']) / device:.2f}x" if jax.default_backend() == "gpu" else ""
        print(ROW.format(name, f"{device:.3f}", f"{best(on_cores) / device:.2f}x", peer))


if __name__ == "__main__":
    main()
