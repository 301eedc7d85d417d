import sys

import nibabel as nib
import numpy as np
from oracles import RAS_TO_LPS, oblique, read_nrrd, run, same, unu, write_lps_nrrd
from PIL import Image, ImageSequence

samples = np.random.default_rng(0).integers(-3000, 3000, (3, 4, 5)).astype("i2")


def check_nifti(path, affine, has_qform=True):
    image = nib.load(path)
    assert image.get_data_dtype() == "i2"
    same(np.asarray(image.dataobj).T, samples, path)
    same(image.get_sform(), affine, path, 1e-5)
    assert bool(image.header["qform_code"]) == has_qform
    if has_qform:
        same(image.get_qform(), affine, path, 1e-3)


def check_nrrd(path, space, affine, tolerance=0):
    fields, got, got_affine = read_nrrd(path)
    assert (fields["type"], fields["space"]) == ("short", space), fields
    same(got, samples, path)
    same(got_affine, affine, path, tolerance)


# From LPS, in enough orientations to take every way of finding a quaternion.
half_turns = [np.diag([*signs, 1.0]) for signs in ((1, 1, 1), (1, -1, -1), (-1, 1, -1))]
for lps in half_turns + [oblique(seed) for seed in range(8)]:
    write_lps_nrrd("in.nrrd", samples, lps)
    run("-volume", "in.nrrd", "-o", "out.nii")
    check_nifti("out.nii", RAS_TO_LPS @ lps)

for name in ["out.nrrd", "out.nhdr", "out.nii.gz", "out.npy", "out.npz", "out.tif"]:
    assert run("-volume", "in.nrrd", "-o", name) == ""
check_nrrd("out.nrrd", "left-posterior-superior", lps)
check_nrrd("out.nhdr", "left-posterior-superior", lps)
check_nifti("out.nii.gz", RAS_TO_LPS @ lps)
assert np.load("out.npy").dtype == "i2"
same(np.load("out.npy"), samples, "npy")
archive = np.load("out.npz")
same(archive["samples"], samples, "npz")
same(np.column_stack([archive["directions"], archive["origin"]]), lps[:3], "npz")
pages = [np.array(page) for page in ImageSequence.Iterator(Image.open("out.tif"))]
same(np.array(pages), samples, "tif")

for encoding in ["raw", "ascii", "hex", "gzip", "bzip2"]:
    for name in ["teem.nrrd", "teem.nhdr"]:
        order = sys.byteorder if encoding == "ascii" else "big"  # Teem would swap even text
        unu("save", "-f", "nrrd", "-e", encoding, "-en", order, "-i", "in.nrrd", "-o", name)
        run("-volume", name, "-o", "out.nrrd")
        check_nrrd("out.nrrd", "left-posterior-superior", lps, 1e-12)

ras = oblique(3)
by_qform = nib.Nifti1Image(samples.T, None)
by_qform.set_qform(ras, 1)
scaled = nib.Nifti1Image((samples.T - 7) * np.float32(2), ras)
scaled.header.set_slope_inter(0.5, 7)
for name, image in {
    "one.nii": nib.Nifti1Image(samples.T, ras),
    "two.nii.gz": nib.Nifti2Image(samples.T, ras),
    "pair.hdr": nib.Nifti1Pair(samples.T, ras),
    "big.nii": nib.Nifti1Image(samples.T, ras, nib.Nifti1Header(endianness=">")),
    "qform.nii.bz2": by_qform,
    "scaled.nii": scaled,
}.items():
    nib.save(image, name)
    run("-volume", name, "-o", "out.nrrd")
    check_nrrd("out.nrrd", "right-anterior-superior", ras, 1e-4)

# A qform cannot hold a shear, and NIfTI-1 cannot hold a long axis.
sheared = np.eye(4)
sheared[0, 1] = 0.5
write_lps_nrrd("in.nrrd", samples, sheared)
run("-volume", "in.nrrd", "-o", "out.nii")
check_nifti("out.nii", RAS_TO_LPS @ sheared, has_qform=False)
samples = (np.arange(40000) % 999).astype("i2").reshape(1, 1, -1)
write_lps_nrrd("in.nrrd", samples, lps)
run("-volume", "in.nrrd", "-o", "out.nii")
check_nifti("out.nii", RAS_TO_LPS @ lps)
