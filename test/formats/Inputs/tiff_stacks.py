import itertools

import numpy as np
import tifffile
from copier import copy, read, refusal
from oracles import same

VOLUME = "image(3)[]"
film = np.random.default_rng(0).integers(0, 999, (4, 3, 2, 5, 6), "u2")  # TZCYX
stack = film[0]


def save(array, axes, **options):
    tifffile.imwrite("a.tif", array, photometric="minisblack", metadata={"axes": axes}, **options)


for options in [{"imagej": True}, {"ome": True}, {}]:
    save(stack, "ZCYX", **options)
    same(read("image(3)[2]", "a.tif"), stack.transpose(0, 2, 3, 1), options)
    assert "2 channels, which are not slices; read it as image(3)[2]" in refusal(VOLUME, "a.tif")
    save(stack[0], "CYX", **options)
    same(read("image(2)[2]", "a.tif"), stack[0].transpose(1, 2, 0), options)
    assert "read it as image(2)[2]" in refusal(VOLUME, "a.tif")
    save(film[:, :, 0], "TZYX", **options)
    assert "4 frames" in refusal(VOLUME, "a.tif")
    save(film[:2, 0, 0], "TYX", **options)
    same(read(VOLUME, "a.tif"), film[:2, 0, 0], options)
    same(read("image(2)[2]", "a.tif"), film[:2, 0, 0].transpose(1, 2, 0), options)

for order, ome in itertools.product(itertools.permutations(range(3)), [True, False]):
    save(film.transpose(*order, 3, 4), "".join("TZC"[axis] for axis in order) + "YX", ome=ome)
    same(read("image(3)[4,2]", "a.tif"), film.transpose(1, 3, 4, 0, 2), (order, ome))

# Only the first plane has a directory.
for imagej, byteorder in itertools.product([True, False], "<>"):
    save(stack, "ZCYX", imagej=imagej, truncate=True, byteorder=byteorder)
    same(read("image(3)[2]", "a.tif"), stack.transpose(0, 2, 3, 1), (imagej, byteorder))


def describe(array, text):
    tifffile.imwrite("a.tif", array, photometric="minisblack", description=text, metadata=None)


places = "".join(f'<TiffData IFD="{2 - z}" FirstZ="{z}" PlaneCount="1"/>' for z in range(3))
describe(stack[:, 0], f'<OME><Image><Pixels SizeZ="3">{places}</Pixels></Image></OME>')
same(read(VOLUME, "a.tif"), stack[::-1, 0], "pages out of order")
describe(stack[:, 0], "ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n")
assert "has 3 pages, but its description is of 3 slices" in refusal(VOLUME, "a.tif")
describe(stack[0, 0], "ImageJ=1.54\nimages=60\nslices=60\n")
assert "only 1 of the 60 planes" in copy("image(2)[]", "a.tif", "read.npy")
describe(stack[0, 0], f'<OME><Image><Pixels SizeZ="2"/></Image></OME>{" " * 999}')
assert "only 1 of the 2 planes" in copy("image(2)[]", "a.tif", "read.npy")
tifffile.imwrite("a.tif", stack, photometric="minisblack")
assert "does not say which are slices" in refusal(VOLUME, "a.tif")
