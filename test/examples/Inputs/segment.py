"""Runs ./segment on the scans of make_unet.py, as NIfTI files."""

import subprocess

import nibabel
import numpy as np

affine = np.array([[0, 0, -2, 30], [1.5, 0, 0, -20], [0, 1, 0, 7], [0, 0, 0, 1]])
for number in range(3):
    case, scan = np.load(f"scan_{number}.npz"), f"scan_{number}.nii.gz"
    nibabel.save(nibabel.Nifti1Image(case["voxels"].T, affine), scan)
    subprocess.run(["./segment", "-scan", scan, "-o", "labels.nii.gz"], check=True)
    found = nibabel.load("labels.nii.gz")
    np.testing.assert_allclose(found.affine, affine, atol=1e-5)
    labels, scores = np.asarray(found.dataobj).T, case["scores"]
    assert labels.dtype == np.uint8 and labels.shape == scores.shape[1:]
    assert len(np.unique(labels)) > 1
    # Rounding may decide between scores that nearly tie.
    chosen = np.take_along_axis(scores, labels[None], axis=0)[0]
    np.testing.assert_allclose(chosen, scores.max(axis=0), atol=1e-4)
