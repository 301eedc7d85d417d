import nibabel as nib
import numpy as np
from oracles import RAS_TO_LPS, oblique, read_nrrd, run, same, write_lps_nrrd

vectors = np.random.default_rng(0).normal(size=(2, 4, 5, 3)).astype("f4")  # in LPS
by_xyz = vectors.transpose(2, 1, 0, 3)
lps = oblique(2)
both = ["--displacement", "warp", "--displacement", "result"]
write_lps_nrrd("in.nrrd", vectors, lps)

run("-warp", "in.nrrd", "-o", "itk.nii.gz", *both)
image = nib.load("itk.nii.gz")
same(image.get_fdata(), by_xyz[:, :, :, None], "LPS components on the fifth axis")
same(image.affine, RAS_TO_LPS @ lps, "the grid is in RAS", 1e-5)
assert image.header.get_intent()[0] == "vector"

# Read from NIfTI, the run is in RAS. ITK takes the vectors of any NRRD for LPS, so it gets those.
assert run("-warp", "itk.nii.gz", "-o", "lps.nrrd", *both) == ""
fields, got, affine = read_nrrd("lps.nrrd")
assert fields["space"] == "left-posterior-superior" and fields["kinds"].startswith("vector")
same(got, vectors, "LPS components", 1e-6)
same(affine, lps, "the grid is in LPS", 1e-5)

message = run("-warp", "itk.nii.gz", "-o", "unmarked.nrrd", status=1)
assert all(word in message for word in ["itk.nii.gz", "--displacement", "multichannel"]), message

nib.Nifti1Image(by_xyz, RAS_TO_LPS @ lps).to_filename("plain.nii")
run("-warp", "plain.nii", "-o", "out.nrrd")
same(read_nrrd("out.nrrd")[1], vectors, "a series of three is left as it is", 1e-6)
assert "not marked as a displacement" in run("-warp", "plain.nii", "-o", "out.nrrd", *both)
same(read_nrrd("out.nrrd")[1], vectors * [-1, -1, 1], "RAS components become LPS", 1e-6)
