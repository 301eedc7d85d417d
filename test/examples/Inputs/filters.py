"""Runs an image example on synthetic NIfTI volumes, and compares it with NumPy and SciPy.

usage: filters.py EXAMPLE.dsl FOLDER
"""

import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage

example, folder = Path(sys.argv[1]), Path(sys.argv[2])
folder.mkdir(exist_ok=True)
random = np.random.default_rng(4)


def save(name, data, affine):
    nibabel.save(nibabel.Nifti1Image(data, affine), folder / name)


def run(arguments):
    subprocess.run(["dslc", example, "-o", folder / "example"], check=True)
    subprocess.run(["./example", *arguments.split()], cwd=folder, check=True)


def load(name, affine):
    image = nibabel.load(folder / name)
    np.testing.assert_allclose(image.affine, affine, atol=1e-5)
    return np.asarray(image.dataobj)


def blur():
    spacing = np.array([1, 0.5, 2])
    affine = np.diag([*spacing, 1])
    scan = random.uniform(0, 100, (21, 17, 3)).astype(np.float32)
    save("scan.nii", scan, affine)
    run("-scan scan.nii -sigma 2.5 -o out.nii")
    expected = ndimage.gaussian_filter(scan, 2.5 / spacing, mode="reflect")
    np.testing.assert_allclose(load("out.nii", affine), expected, rtol=1e-5)


def vesselness():
    x, y, z = np.indices((48, 17, 17))
    tube = np.exp(-((x - 8) ** 2 + (y - z) ** 2 / 2) / 8)
    sheet = np.exp(-((x - 24) ** 2) / 8)
    blob = np.exp(-((x - 40) ** 2 + (y - 8) ** 2 + (z - 8) ** 2) / 8)
    scan = 100 * (tube + sheet + blob) + random.uniform(0, 0.1, x.shape)
    save("scan.nii", scan.astype(np.float32), np.eye(4))
    run("-scan scan.nii -contrast 5 -o out.nii")
    found = load("out.nii", np.eye(4))
    assert found[8, 8, 8] > 0.8 and found[24, 8, 8] < 0.01 and found[40, 8, 8] < 0.15

    # The quintic B-spline and its derivatives, at the integers.
    weights = [[1, 26, 66, 26, 1], [-5, -50, 0, 50, 5], [20, 40, -120, 40, 20]]
    hessian = np.empty((*scan.shape, 3, 3))
    for i, j in np.ndindex(3, 3):
        part = scan
        for axis in range(3):
            order = (axis == i) + (axis == j)
            part = ndimage.correlate1d(part, weights[order], axis, mode="nearest") / 120
        hessian[..., i, j] = part
    values = np.linalg.eigvalsh(hessian)
    values = np.take_along_axis(values, np.argsort(abs(values)), -1)
    small, middle, large = np.moveaxis(values, -1, 0)
    expected = (
        (1 - np.exp(-2 * (middle / large) ** 2))
        * np.exp(-2 * small**2 / abs(middle * large))
        * (1 - np.exp(-(values**2).sum(-1) / 50))
    )
    clear = abs(abs(small) - abs(middle)) > 1e-3  # the measure jumps where these change places
    expected = np.where((middle < 0) & (large < 0), expected, 0)
    np.testing.assert_allclose(found[clear], expected[clear], atol=1e-3)


def resample():
    source = np.diag([1.0, 1.5, 2, 1])
    cos, sin = np.cos(0.4), np.sin(0.4)
    target = np.array([[cos, -sin, 0, 3.1], [sin, cos, 0, -2.3], [0, 0, -1.7, 20.2], [0, 0, 0, 1]])
    scan = random.uniform(0, 100, (24, 20, 18)).astype(np.float32)
    labels = random.integers(1, 2**30, scan.shape, dtype=np.int32)
    save("scan.nii", scan, source)
    save("labels.nii", labels, source)
    save("grid.nii", np.zeros((19, 23, 14), np.uint8), target)
    run(
        "-scan scan.nii -labels labels.nii -grid grid.nii -o-moved_scan a.nii -o-moved_labels b.nii"
    )
    matrix = np.linalg.inv(source) @ target
    at = np.tensordot(matrix[:3, :3], np.indices((19, 23, 14)), 1) + matrix[:3, 3, None, None, None]
    clear = (abs(at % 1 - 0.5) > 1e-4).all(0)  # a tie may round either way
    expected_labels = ndimage.map_coordinates(labels, at, order=0, mode="grid-constant")
    expected = ndimage.map_coordinates(scan, at, order=3, mode="reflect") * (expected_labels != 0)
    assert 0.2 < (expected_labels != 0).mean() < 0.9
    np.testing.assert_array_equal(load("b.nii", target)[clear], expected_labels[clear])
    np.testing.assert_allclose(load("a.nii", target)[clear], expected[clear], atol=5e-3)


{"blur": blur, "vesselness": vesselness, "resample": resample}[example.stem]()
