"""Runs one of the gallery's whole jobs, whose source is named on the command line."""

import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import phantoms
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology, segmentation

source = Path(sys.argv[1])


def run(words):
    assert len(source.read_text().splitlines()) < 15
    subprocess.run(["dslc", "run", source, "--", *words.split()], check=True)


def bone_mesh():
    bones = phantoms.write_chest("ct")
    run("-ct ct -o bones.stl")
    enclosed = np.linalg.det(phantoms.read_stl("bones.stl")).sum() / 6
    assert 0.85 < enclosed / bones < 1.05, enclosed / bones


def cells():
    centres = phantoms.write_cells("cells.png")
    run("-picture cells.png -o-labels labels.png -o-table cells.csv")
    found = np.loadtxt("cells.csv", delimiter=",", skiprows=1)[:, 3:5]
    assert len(found) == len(centres), (len(found), len(centres))
    assert np.median(np.linalg.norm(found[:, None] - centres, axis=-1).min(0)) < 0.5

    smooth = ndimage.gaussian_filter(np.float32(Image.open("cells.png")), 1.5)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1.5)
    peaks = (depth == ndimage.grey_dilation(depth, footprint=morphology.disk(6))) & (depth > 3)
    wanted = segmentation.watershed(-depth, ndimage.label(peaks, np.ones((3, 3)))[0], mask=mask)
    assert (np.array(Image.open("labels.png")) != wanted).mean() < 1e-3


def tensor_colours():
    fibres = phantoms.write_fibres("dwi")
    run("-series dwi.nii -gradients dwi.bvec -o colours.nii")
    colours, is_fibre = nibabel.load("colours.nii").get_fdata(), fibres.any(-1)
    assert abs(colours - 0.726 * abs(fibres))[is_fibre].mean() < 0.03
    assert colours[~is_fibre].mean() < 0.05


def carry_labels():
    truth = phantoms.write_other_head("other.nii")
    atlas = f"-atlas {phantoms.TEMPLATES}/ch2.nii.gz -labels {phantoms.TEMPLATES}/aal.nii.gz"
    run(f"-scan other.nii {atlas} -o carried.nii")
    agreement = (nibabel.load("carried.nii").get_fdata() == truth)[truth > 0].mean()
    assert agreement > 0.9, agreement


globals()[source.stem]()
