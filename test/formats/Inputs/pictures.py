import nibabel as nib
import numpy as np
from oracles import read_nrrd, run, same
from PIL import Image

random = np.random.default_rng(0)
grey = random.uniform(-5, 20, (19, 23)).astype("f4")
colour = random.uniform(-0.2, 1.2, (19, 23, 3)).astype("f4")
deep = random.integers(0, 65536, (19, 23)).astype("u2")
for name, array in {"grey": grey, "colour": colour, "deep": deep}.items():
    np.save(name, array)


def convert(ending, *more):
    inputs = [word for name in ("grey", "colour", "deep") for word in (f"-{name}", f"{name}.npy")]
    outputs = ["-o-greyOut", f"g{ending}", "-o-colourOut", f"c{ending}", "-o-deepOut", f"d{ending}"]
    return run(*inputs, *outputs, *more)


def pixels(path):
    return np.array(Image.open(path))


def levels(array, low, high):
    return np.clip((array - low) / (high - low), 0, 1) * 255


assert convert(".png") == ""
same(pixels("g.png"), levels(grey, grey.min(), grey.max()), "least to greatest", 0.501)
same(pixels("c.png"), levels(colour, 0, 1), "0..1", 0.501)
same(pixels("d.png"), deep, "by value")
convert(".png", "--range", "0", "10")
same(pixels("g.png"), levels(grey, 0, 10), "--range", 0.501)
convert(".tif")
same(pixels("g.tif"), grey, "float TIFF")
same(pixels("d.tif"), deep, "16-bit TIFF")
convert(".npy", "-colour", "c.tif")
same(np.load("c.npy"), colour, "float colours, which Pillow does not read")

photo = Image.fromarray(levels(colour, 0, 1).astype("u1"))
for name, image, options in [
    ("a.png", photo, {}),
    ("a.png", photo.quantize(13), {"transparency": 2}),
    ("a.jpg", photo, {}),
    ("a.jpg", photo, {"progressive": True}),
    ("a.tif", photo, {"compression": "tiff_lzw"}),
    ("a.tif", photo, {"compression": "jpeg"}),
    ("a.tif", photo.quantize(13), {}),
]:
    image.save(name, **options)
    convert(".npy", "-colour", name)
    same(np.load("c.npy"), np.array(Image.open(name).convert("RGB")), (name, options))
assert convert(".png", "-colour", "a.png") == ""
same(pixels("c.png"), np.array(Image.open("a.png").convert("RGB")), "a photograph read as reals")
np.save("bright.npy", colour * 9)
assert "give --range" in convert(".png", "-colour", "bright.npy")

for name, image in [
    ("a.png", photo.convert("1")),
    ("a.png", Image.fromarray(deep)),
    ("a.tif", photo.convert("1")),
    ("a.tif", Image.fromarray(grey)),
    ("a.jpg", photo.convert("L")),
]:
    image.save(name)
    convert(".npy", "-grey", name)
    same(np.load("g.npy"), pixels(name).astype("f4"), (name, image.mode))

# A 2-D NRRD names no space and is taken for LPS, so a plane from NIfTI turns on its way there.
affine = np.array([[2.0, 0, 0, 10], [0, 3, 0, 20], [0, 0, 1, 0], [0, 0, 0, 1]])
nib.save(nib.Nifti1Image(grey.T, affine), "slice.nii")
convert(".nrrd", "-grey", "slice.nii")
same(read_nrrd("g.nrrd")[2][:2], np.array([[-2, 0, -10], [0, -3, -20]]), "LPS")
convert(".nii", "-grey", "g.nrrd")
same(nib.load("g.nii").affine, affine, "RAS again")
same(nib.load("g.nii").get_fdata().T, grey, "plane")
