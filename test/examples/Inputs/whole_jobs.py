"""Runs the gallery's whole jobs, which are in the folder named on the command line."""

import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import phantoms


def run(example, words):
    source = Path(sys.argv[1], f"{example}.dsl")
    assert len(source.read_text().splitlines()) < 15
    subprocess.run(["dslc", "run", source, "--", *words.split()], check=True)


bones = phantoms.write_chest("ct")
run("bone_mesh", "-ct ct -o bones.stl")
enclosed = np.linalg.det(phantoms.read_stl("bones.stl")).sum() / 6
assert 0.85 < enclosed / bones < 1.05, enclosed / bones

centres = phantoms.write_cells("cells.png")
run("cells", "-picture cells.png -o-labels labels.png -o-table cells.csv")
found = np.loadtxt("cells.csv", delimiter=",", skiprows=1)[:, 3:5]
assert len(found) == len(centres), (len(found), len(centres))
assert np.linalg.norm(found[:, None] - centres, axis=-1).min(0).max() < 2

fibres = phantoms.write_fibres("dwi")
run("tensor_colours", "-series dwi.nii -gradients dwi.bvec -o colours.nii")
colours, is_fibre = nibabel.load("colours.nii").get_fdata(), fibres.any(-1)
assert abs(colours - 0.726 * abs(fibres))[is_fibre].mean() < 0.03
assert colours[~is_fibre].mean() < 0.05

truth = phantoms.write_other_head("other.nii")
atlas = f"-atlas {phantoms.TEMPLATES}/ch2.nii.gz -labels {phantoms.TEMPLATES}/aal.nii.gz"
run("carry_labels", f"-scan other.nii {atlas} -o carried.nii")
agreement = (nibabel.load("carried.nii").get_fdata() == truth)[truth > 0].mean()
assert agreement > 0.9, agreement
