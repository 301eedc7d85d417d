import nibabel as nib
import numpy as np
from oracles import RAS_TO_LPS, oblique, read_nrrd, run, same, write_lps_nrrd

vectors = np.random.default_rng(0).normal(size=(2, 4, 5, 3)).astype("f4")  # in LPS
by_xyz = vectors.transpose(2, 1, 0, 3)
lps = oblique(2)
both = ["--displacement", "warp", "--displacement", "result"]
write_lps_nrrd("in.nrrd", vectors, lps)

run("-warp", "in.nrrd", "-o", "plain.nii")
same(nib.load("plain.nii").get_fdata(), by_xyz, "components on the fourth axis")
assert nib.load("plain.nii").header.get_intent()[0] == "none"

run("-warp", "in.nrrd", "-o", "itk.nii.gz", *both)
image = nib.load("itk.nii.gz")
same(image.get_fdata(), by_xyz[:, :, :, None], "LPS components on the fifth axis")
same(image.affine, RAS_TO_LPS @ lps, "the grid is in RAS", 1e-5)
assert image.header.get_intent()[0] == "vector"

# Read from NIfTI, the run is in RAS, and so are the vectors until they go back to NIfTI.
assert "would take for LPS" in run("-warp", "itk.nii.gz", "-o", "ras.nrrd", *both)
fields, got, _ = read_nrrd("ras.nrrd")
assert fields["space"] == "right-anterior-superior" and fields["kinds"].startswith("vector")
same(got, vectors * [-1, -1, 1], "RAS components", 1e-6)
run("-warp", "ras.nrrd", "-o", "again.nii", *both)
same(nib.load("again.nii").get_fdata(), by_xyz[:, :, :, None], "LPS components again")

run("-warp", "itk.nii.gz", "-o", "unmarked.nrrd")
same(read_nrrd("unmarked.nrrd")[1], vectors, "unchanged components", 1e-6)
assert "not marked as a displacement" in run("-warp", "plain.nii", "-o", "out.nrrd", *both)
