"""Runs an example that draws a picture, and checks what geometry says of it."""

import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np

source, prefix = sys.argv[1:]


def draw(*arguments):
    command = ["dslc", "run", source, "--", *map(str, arguments), "-o", f"{prefix}.npy"]
    subprocess.run(command, check=True)
    return np.load(f"{prefix}.npy")


def render():
    eye, target, radius, res = np.array([330, 470, 270]), np.array([0, -10, 2]), 60, 64
    affine = np.diag([4.0, 4, 4, 1])
    affine[:3, 3] = target - 80
    distance = np.linalg.norm(4 * np.indices([41] * 3) - 80, axis=0)
    ball = np.maximum(0, 38 + 3 * (radius - distance)).astype(np.float32)
    nibabel.Nifti1Image(ball, affine).to_filename(f"{prefix}.nii")
    picture = draw("-scan", f"{prefix}.nii", "-res", res, "-corner", 999, 999, 999)

    outline = res / 0.39 * np.tan(np.arcsin(radius / np.linalg.norm(eye - target)))
    from_centre = np.linalg.norm(np.indices([res, res]) + 0.5 - res / 2, axis=0)
    clear_of_outline = abs(from_centre - outline) > 0.5
    is_skin = picture[..., 0] > picture[..., 2]
    assert np.array_equal(is_skin[clear_of_outline], (from_centre < outline)[clear_of_outline])
    assert picture[22, 32, 0] > 1.5 * picture[42, 32, 0], "the light comes from above"


def flow():
    picture = draw("-res", 200).sum(axis=2)
    # Above the vortex at (0.3, 0.3) the flow is level, and left of it upright.
    for patch, along in (picture[25:40, 50:65], 1), (picture[50:65, 25:40], 0):
        change = [abs(np.diff(patch, axis=axis)).mean() for axis in (0, 1)]
        assert change[1 - along] > 2 * change[along], change


{"render": render, "flow": flow}[Path(source).stem]()
