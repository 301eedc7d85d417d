"""usage: gpu.py IMAGES. Times --gpu beside our code on all cores, and JAX on the same device."""

import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE / "tensors"), str(HERE.parents[2] / "stdlib" / "python")]
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
import gradients  # noqa: E402
import jax  # noqa: E402
import numpy as np  # noqa: E402

import dslc  # noqa: E402

DSLC = os.path.abspath(os.environ.setdefault("DSLC", "build/bin/dslc"))
TURNS = 100
DESCENT = """
export function {type} descend(tensor[3,4] start,
        tensor[64,64,64] given, tensor[64,64,64] target) {{
    auto (pose, moving) = (start, given);
    foreach (int turn in 0..<{turns}) {{
        {name} -= {rate} * grad(loss, wrt={wrt})(pose, moving, target);
    }}
    return {name};
}}
"""


def row(name, device, cores, *others):
    cells = [f"{1e3 * device:.2f}", f"{cores / device:.2f}x", *others]
    print(f"{name:<26}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def time_program(source, flags, folder):
    """Gives the best seconds of the work and of the process, and the output."""
    subprocess.run([DSLC, source, *flags, "-o", "program"], cwd=folder, check=True)
    work, whole = [], []
    for _ in range(3):
        start = time.perf_counter()
        said = subprocess.check_output(["./program", "-t", "-o", "out.npy"], cwd=folder, text=True)
        whole.append(time.perf_counter() - start)
        work.append(float(re.search("usr=(.*)", said)[1]))
    return min(work), min(whole), np.load(folder / "out.npy")


def programs(folder):
    print(f"{'program':<26}{'device ms':>14}{'all cores':>14}{'process s':>14}{'on cores':>14}")
    (folder / "data").symlink_to(Path(sys.argv[1]).resolve())
    for source in sorted((HERE / "images").glob("*.dsl")):
        cores, process_on_cores, expected = time_program(source, [], folder)
        device, process, found = time_program(source, ["--gpu"], folder)
        assert np.mean(~np.isclose(found, expected, rtol=0, atol=0.05)) < 0.001, source
        row(source.stem, device, cores, f"{process:.2f}", f"{process_on_cores:.2f}")
    devices = subprocess.check_output(["./program", "--device", "list"], cwd=folder, text=True)
    print(devices, end="")
    return any("not a GPU" not in line for line in devices.splitlines())


def best(call):
    call()
    return min(timeit.repeat(call, number=1, repeat=9 if on_gpu else 3))


def compare(folder, name, text, function, inputs, *peers):
    """Each peer is a function for JAX, of which the quickest counts."""
    source = folder / "function.dsl"
    source.write_text(text)
    on_cores, on_device = (
        partial(getattr(dslc.compile(source, options=flags), function), *inputs)
        for flags in ([], ["--gpu"])
    )
    expected = jax.tree.leaves(on_cores())

    def check(results):
        for found, wanted in zip(jax.tree.leaves(results), expected, strict=True):
            np.testing.assert_allclose(
                found, wanted, atol=2e-3 * np.abs(wanted).max(), err_msg=name
            )

    check(on_device())
    device, copying, resident = best(on_device), [], []
    for peer in map(jax.jit, peers if on_gpu == (jax.default_backend() == "gpu") else []):
        there = jax.device_put(inputs)
        check(peer(*there))
        copying.append(best(lambda peer=peer: jax.device_get(peer(*inputs))))
        resident.append(best(lambda peer=peer, there=there: jax.block_until_ready(peer(*there))))
    ratios = [f"{min(times) / device:.2f}x" for times in (copying, resident) if times]
    row(name, device, best(on_cores), *ratios)


def descent(misfit, wrt, rate):
    def descend(*inputs):
        def turn(_, now):
            return now - rate * jax.grad(misfit, wrt)(*inputs[:wrt], now, *inputs[wrt + 1 :])

        return jax.lax.fori_loop(0, TURNS, turn, inputs[wrt])

    return descend


def functions(folder):
    print(f"{'function':<26}{'device ms':>14}{'all cores':>14}{'JAX':>14}{'JAX, resident':>14}")
    # In one batch of all 64, XLA rounds a position in two ways, and the gradient is wrong there.
    misfits = [partial(gradients.misfit, batch=batch) for batch in (16, 32)]
    for wrt, (task, name, kind, rate) in enumerate([
        ("register_pose", "pose", "tensor[3,4]", 0.001),
        ("register_samples", "moving", "tensor[64,64,64]", 1000),
    ]):  # fmt: skip
        inputs = getattr(gradients, task)().inputs
        text = (HERE / "tensors" / "programs" / f"{task}.dsl").read_text()
        peers = [jax.value_and_grad(misfit, wrt) for misfit in misfits]
        compare(folder, task, text, "loss_and_grad", inputs, *peers)
        if on_gpu:
            text += DESCENT.format(type=kind, turns=TURNS, name=name, rate=rate, wrt=wrt)
            peers = [descent(misfit, wrt, rate) for misfit in misfits]
            compare(folder, f"  {TURNS} turns of descent", text, "descend", inputs, *peers)
    side = 4096 if on_gpu else 512
    matrices = list(np.random.default_rng(1).standard_normal((2, side, side), np.float32))
    matrix = f"tensor[{side},{side}]"
    text = f"export function {matrix} product({matrix} a, {matrix} b) = a • b;"
    compare(
        folder,
        f"product of {side}",
        text,
        "product",
        matrices,
        partial(jax.numpy.matmul, precision="highest"),
    )


with tempfile.TemporaryDirectory() as scratch:
    on_gpu = programs(Path(scratch))
    functions(Path(scratch))
