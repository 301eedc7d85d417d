import numpy as np
import tifffile
from copier import copy, read, refusal
from oracles import same
from PIL import Image, ImageOps

GREY, COLOUR, FOUR = "image(2)[]", "image(2)[3]", "image(2)[4]"
random = np.random.default_rng(0)
colours = random.integers(0, 256, (5, 7, 4), "u1")
photo = Image.fromarray(colours[..., :3].copy())

for orientation in range(1, 9):
    exif = Image.Exif()
    exif[274] = orientation
    for name, image, declared in [("a.jpg", photo, COLOUR), ("a.png", photo.convert("L"), GREY)]:
        image.save(name, exif=exif)
        upright = np.array(ImageOps.exif_transpose(Image.open(name)))
        same(read(declared, name), upright, (name, orientation))
    photo.save("a.png", exif=exif)
    upright = np.array(ImageOps.exif_transpose(Image.open("a.png")))
    tag = [(274, "H", 1, orientation, False)]
    planes = np.moveaxis(np.array(photo), 2, 0)
    tifffile.imwrite("a.tif", [planes, planes], photometric="rgb", planarconfig=2, extratags=tag)
    same(read("image(3)[3]", "a.tif"), np.array([upright, upright]), ("TIFF", orientation))

# A palette gives its indices to a scalar type, and its colours to any other.
labels = photo.quantize(13)
for name in ["a.png", "a.tif"]:
    labels.save(name)
    same(read(GREY, name), np.array(labels), name)
    same(read("tensor[5,7]", name), np.array(labels), name)
    same(read(COLOUR, name), np.array(labels.convert("RGB")), name)

for stored in [colours[..., 0], colours[..., 0] > 99]:
    tifffile.imwrite("a.tif", stored, photometric="miniswhite")
    same(read(GREY, "a.tif"), np.array(Image.open("a.tif")).astype("f4"), stored.dtype)
tifffile.imwrite("a.tif", colours, photometric="rgb", extrasamples=["assocalpha"])
same(read(FOUR, "a.tif"), np.array(Image.open("a.tif")), "premultiplied")
for name in ["a.jpg", "a.tif"]:
    Image.frombytes("CMYK", (7, 5), colours.tobytes()).save(name)
    same(read(FOUR, name), np.array(Image.open(name)), name)
    assert "CMYK" in refusal(COLOUR, name)
    assert "CMYK" in copy(FOUR, name, "copy.png", status=1)
    copy("image<uint8>(2)[4]", name, "copy.tif")
    assert Image.open("copy.tif").mode == "CMYK"
tifffile.imwrite("a.tif", colours[..., 0].astype("u2"), photometric="miniswhite")
assert "WhiteIsZero" in refusal(GREY, "a.tif")
tifffile.imwrite("a.tif", np.array(photo), photometric="cielab")
assert "CIELAB" in refusal(COLOUR, "a.tif")

# Integers keep their values in a PNG, or it is not written.
WHOLE = "image<int32>(2)[]"
for greatest in [3, 255, 256, 65535]:
    np.save("labels.npy", [[1, 2, greatest]])
    for declared in [WHOLE, GREY]:
        copy(declared, "labels.npy", "labels.png")
        same(np.array(Image.open("labels.png")), np.array([[1, 2, greatest]]), greatest)
np.save("even.npy", [[0.5, 0.5]])
copy(GREY, "even.npy", "even.png")
same(np.array(Image.open("even.png")), np.array([[255, 255]]), "one value")
for outside in [-1, 65536]:
    np.save("labels.npy", [[1, 2, outside]])
    assert "give --range" in copy(WHOLE, "labels.npy", "labels.png", status=1)
copy(WHOLE, "labels.npy", "labels.png", "--range", "1", "2")
same(np.array(Image.open("labels.png")), np.array([[0, 255, 255]]), "--range")
