"""Series and 4-D images through each format, and through Python, beside nibabel and tifffile."""

import itertools

import nibabel as nib
import numpy as np
import tifffile
from copier import copy, read, refusal
from oracles import RAS_TO_LPS, oblique, read_nrrd, same
from PIL import Image

import dslc

SERIES, FILM = "image(3)[?]", "image(4)[]"
AFFINE = oblique(3)
random = np.random.default_rng(16)


def scan(*sample, name="in.nii"):
    """Its frames are 1500 ms apart."""
    image = nib.Nifti1Image(random.integers(99, size=(2, 3, 4, *sample)).astype("f4"), AFFINE)
    image.header.set_sform(AFFINE, "mni")
    image.header.set_xyzt_units("mm", "msec")
    image.header["pixdim"][4], image.header["toffset"] = 1500, 250
    image.to_filename(name)
    return image


def check(got, samples, what):
    same(got.get_fdata(), samples, what)
    same(got.affine, AFFINE, what, 1e-4)
    seconds = {"sec": 1, "msec": 1e-3}[got.header.get_xyzt_units()[1]]
    assert got.header["pixdim"][4] * seconds == 1.5, (what, got.header)
    assert got.header["toffset"] * seconds == 0.25 and got.header["sform_code"] == 4, what


for frames in (1, 3, 7):
    samples = scan(frames).get_fdata()
    same(read(SERIES, "in.nii"), samples.transpose(2, 1, 0, 3), "series")
    same(read(FILM, "in.nii"), samples.T, "film")
    for first, second in itertools.product([SERIES, FILM], repeat=2):
        for ending in ("nii.gz", "nrrd", "npz"):
            copy(first, "in.nii", f"between.{ending}")
            copy(second, f"between.{ending}", "out.nii")
            check(nib.load("out.nii"), samples, (frames, first, ending, second))

copy(FILM, "in.nii", "out.nrrd")
fields, stored, affine = read_nrrd("out.nrrd")
assert fields["space"] == "left-posterior-superior-time", fields
same(stored, samples.T, "NRRD")
same(affine[np.ix_([0, 1, 2, 4], [0, 1, 2, 4])], RAS_TO_LPS @ AFFINE, "NRRD", 1e-4)
assert affine[3].tolist() == [0, 0, 0, 1.5, 0.25], affine

# A volume is one frame, and the axes after time are a sample's.
samples = scan().get_fdata()
same(read(SERIES, "in.nii"), samples.T[..., np.newaxis], "one frame")
same(read(FILM, "in.nii"), samples.T[np.newaxis], "one frame")
for sample in [(5, 2), (1, 2)]:
    samples = scan(*sample).get_fdata()
    for declared in ("image(3)[?,?]", "image(4)[?]"):
        copy(declared, "in.nii", "between.nrrd")
        copy(declared, "between.nrrd", "out.nii")
        check(nib.load("out.nii"), samples, (sample, declared))
scan(5, 2)
assert "has range tensor[5,2], expected tensor[?]" in refusal(SERIES, "in.nii")
assert "has range tensor[2], expected real" in refusal(FILM, "in.nii")

for slices in (1, 4):
    stack = random.integers(99, size=(5, slices, 3, 2)).astype("f4")
    metadata = {"axes": "TZYX", "finterval": 0.75, "spacing": 2}
    tifffile.imwrite("in.tif", stack, imagej=True, metadata=metadata)
    same(read(FILM, "in.tif"), stack, "TIFF")
    same(read(SERIES, "in.tif"), np.moveaxis(stack, 0, 3), "TIFF")
    for declared in (SERIES, FILM):
        copy(declared, "in.tif", "out.tif")
        with tifffile.TiffFile("out.tif") as file:
            same(file.asarray(), stack.squeeze(), declared)
            assert metadata.items() - file.imagej_metadata.items() == {("axes", "TZYX")}
tifffile.imwrite("in.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
assert "4 channels, which are not slices; read it as image(4)[4]" in refusal(FILM, "in.tif")
same(read("image(4)[?]", "in.tif"), np.moveaxis(stack, 1, 3)[np.newaxis], "channels")

for channels in (1, 3, 4):
    picture = random.integers(256, size=(4, 5, channels), dtype="u1")
    Image.fromarray(picture.squeeze()).save("in.png")
    for declared in ("image<uint8>(2)[?]", "tensor<uint8>[?,?,?]"):
        same(read(declared, "in.png"), picture, declared)
        copy(declared, "in.png", "out.png")
        same(np.array(Image.open("out.png")), picture.squeeze(), declared)

# Other numbers of frames keep the step, in a program and in a function.
library = dslc.compile("""
    export function image(3)[?] cropped(image(3)[?] I) =
        make_image(I, function(int[3] at) = I[at][0..<2]);
    export function image(4)[] doubled(image(4)[] I) = I + I;
    export function image(3)[] first<n>(image(3)[n] I) =
        make_image(I, function(int[3] at) = I[at][0]);
    input image(3)[?] series;
    input image(4)[] film;
    output auto shorter = cropped(series);
    output auto three = make_image(series, function(int[3] at) = series[at][0..<3]);
    output auto twice = doubled(film);
    output auto sampled = sample(tent ⊛ clamp(film), film);
""", options=["-O0"])  # fmt: skip
image = scan(6)
samples = image.get_fdata()
for given in (image, "in.nii"):
    with library.program(series=given, film=given) as program:
        outputs = program.run()
        wanted = {"shorter": samples[..., :2], "three": samples[..., :3], "twice": 2 * samples}
        for name, expected in wanted.items():
            check(outputs[name].to_nibabel(), expected, name)
            program.write(name, "out.nii")
            check(nib.load("out.nii"), expected, name)
        same(outputs["sampled"].samples, samples.T, "probes", 1e-2)
film = library.doubled(image)
assert film.dim == 4 and film.directions[3, 3] == 1.5 and film.origin[3] == 0.25, film
check(film.to_nibabel(), 2 * samples, "function")
check(library.cropped(image).to_nibabel(), samples[..., :2], "function")
check(library.cropped(film.in_space("LPS")).to_nibabel(), 2 * samples[..., :2], "4-D as series")
same(library.first(film).to_nibabel().get_fdata(), 2 * samples[..., 0], "size parameter")
same(library.first(scan()).to_nibabel().affine, AFFINE, "one frame", 1e-4)
