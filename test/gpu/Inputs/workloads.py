"""Real programs at small sizes: their heavy work is launched, agrees with the CPU's, and copies no
more for more turns. It runs on whichever device the environment offers."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[3]
IMAGES = ROOT / "test/bench/peers/images"
REPORT = re.compile(r"(\d+) kernels launched; (\d+) bytes copied to it, and (\d+) from it")
REGISTRATION = """
input int turns;
auto place = function(int k, int j, int i) = [i - 3.5, j - 3.5, k - 3.5, 1.0];
auto target = [ sin(turns * 0 + 0.4 * i + 0.3 * j * k) | k in 0..<8, j in 0..<8, i in 0..<8 ];
function real loss(tensor[3,4] pose, tensor[8,8,8] moving) {
    auto F = bspln3 ⊛ clamp(to_image(moving, [-3.5, -3.5, -3.5], identity[3]));
    return mean{ (F(pose • place(k, j, i)) - target[k, j, i])^2
                 | k in 0..<8, j in 0..<8, i in 0..<8 };
}
tensor[3,4] pose = [[1, 0.1, 0, 0.3], [0, 1, 0.1, 0], [0.1, 0, 1, 0]];
auto moving = 0.9 * target;
foreach (int turn in 0..<turns) { NAME -= 0.1 * grad(loss, wrt=NUMBER)(pose, moving); }
output auto fitted = NAME;
"""
SMOOTHING = """
import filters;
input image(3)[] scan;
input int turns;
image(3)[] now = scan;
foreach (int turn in 0..<turns) { now = filters.gaussian(now, 0.7); }
output auto smooth = now;
"""


def build(source):
    subprocess.run(["dslc", source, "-o", "cpu"], check=True)
    command = ["dslc", source, "--gpu", "--gpu-least-work=3000", "--explain", "-o", "gpu"]
    explained = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "on the GPU" in explained, explained
    assert not re.search("on the host, as (?!it has few)", explained), explained


def run(*arguments):
    """Gives the launches, and the bytes copied."""
    subprocess.run(["./cpu", *arguments, "-o", "cpu.npy"], check=True)
    command = ["./gpu", *arguments, "-v", "-o", "gpu.npy"]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    found, expected = np.load("gpu.npy"), np.load("cpu.npy")
    assert np.ptp(expected) > 0
    # A ray or a path may stop one step apart.
    assert np.mean(~np.isclose(found, expected, atol=2e-3 * np.abs(expected).max())) < 0.02
    launches, sent, received = map(int, REPORT.search(report).groups())
    print(*arguments, report, flush=True)
    assert launches > 0
    return launches, sent + received


def images():
    subprocess.run([sys.executable, IMAGES / "make_data.py", "data", "9"], check=True)
    for name, res, step in [
        ("mip", 6, 9), ("shaded", 6, 9), ("curvature", 6, 9), ("lic", 4, 0.25), ("tracts", 4, 2),
        ("particles", 7, 0.01),
    ]:  # fmt: skip
        build(IMAGES / f"{name}.dsl")
        run("-res", str(res), "-step", str(step))
    build(ROOT / "docs/examples/render.dsl")
    run("-scan", "data/volume.nrrd", "-res", "4")


def check_loop(text, small, *arguments):
    """A turn may copy `small` bytes."""
    Path("loop.dsl").write_text(text)
    build("loop.dsl")
    (launches, copied), (more_launches, more_copied) = (
        run("-turns", turns, *arguments) for turns in "12"
    )
    assert more_launches > launches and more_copied - copied <= small, (copied, more_copied)


def loops():
    for number, name in enumerate(["pose", "moving"]):
        check_loop(REGISTRATION.replace("NUMBER", str(number)).replace("NAME", name), 2000)
    np.save("scan.npy", np.random.default_rng(0).random((12, 13, 14), np.float32))
    check_loop(SMOOTHING, 1024, "-scan", "scan.npy")


def unet():
    np.save("scan.npy", np.random.default_rng(0).random((1, 1, 8, 12, 12), np.float32))
    build("unet.onnx")
    launches, copied = run("-x", "scan.npy")
    ports = sum(Path(name).stat().st_size for name in ["scan.npy", "gpu.npy", "unet.onnx"])
    # Beside those there are the totals of sums, but no layer of four channels.
    assert launches >= 4 and copied < ports + 2 * np.load("scan.npy").nbytes, (copied, ports)


globals()[sys.argv[1]]()
