import numpy as np
import tifffile
from copier import copy, geometry, read
from PIL import Image

PLANE, VOLUME = "image(2)[]", "image(3)[]"
volume = np.random.default_rng(0).integers(0, 256, (2, 5, 6), "u1")
plane = volume[0]


def expect(declared, name, steps, origin=0):
    """The file, and its copy as a TIFF, have that geometry in millimetres."""
    copy(declared, name, "copy.tif")
    for path in [name, "copy.tif"]:
        for got, want in zip(geometry(declared, path), [steps, origin], strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-6, err_msg=path)


for name in ["a.tif", "a.jpg"]:
    for dpi, steps in [((254, 127), [0.1, 0.2]), ((72, 72), [1, 1]), ((96, 96), [1, 1])]:
        Image.fromarray(plane).save(name, dpi=dpi)
        expect(PLANE, name, steps)
Image.fromarray(plane).save("a.png", dpi=(254, 254))
expect(PLANE, "a.png", [1, 1])  # as in ITK
tifffile.imwrite("a.tif", plane, resolution=(2, 4), resolutionunit="NONE")
expect(PLANE, "a.tif", [1, 1])
turned = [(274, "H", 1, 6, False)]
tifffile.imwrite("a.tif", plane, resolution=(20, 40), resolutionunit=3, extratags=turned)
expect(PLANE, "a.tif", [0.25, 0.5])
assert tifffile.TiffFile("copy.tif").pages[0].resolution == (40, 20)
assert tifffile.TiffFile("copy.tif").pages[0].resolutionunit == 3
copy(PLANE, "a.tif", "b.png")
expect(PLANE, "b.png", [0.25, 0.5])

# Release 0.1.0 wrote the steps with no unit, and no other tag.
bare = {"software": False, "metadata": None}
tifffile.imwrite("a.tif", plane, resolution=(2, 4), resolutionunit="NONE", **bare)
expect(PLANE, "a.tif", [0.5, 0.25])
assert tifffile.TiffFile("copy.tif").pages[0].resolutionunit == 1

for unit, size in [("um", 1e-3), ("micron", 1e-3), ("\\u00B5m", 1e-3), ("nm", 1e-6), ("pixel", 1)]:
    metadata = {"axes": "ZYX", "unit": unit, "spacing": 3, "xorigin": 2}
    tifffile.imwrite("a.tif", volume, imagej=True, resolution=(2, 4), metadata=metadata)
    expect(VOLUME, "a.tif", np.array([0.5, 0.25, 3]) * size, [-size, 0, 0])
    assert np.array_equal(tifffile.imread("copy.tif"), volume)
sizes = {"PhysicalSizeX": 25, "PhysicalSizeY": 50, "PhysicalSizeZ": 2, "PhysicalSizeZUnit": "mm"}
tifffile.imwrite("a.tif", volume, ome=True, metadata={"axes": "ZYX", **sizes})
expect(VOLUME, "a.tif", [0.025, 0.05, 2])

# Frames and channels stay what they were.
film = np.random.default_rng(1).integers(0, 256, (4, 3, 2, 5, 6), "u1")
for options, metadata in [
    ({"imagej": True}, {"finterval": 250, "tunit": "ms"}),
    ({"ome": True}, {"TimeIncrement": 0.25}),
]:
    metadata["axes"] = "TZCYX"
    tifffile.imwrite("a.tif", film, photometric="minisblack", metadata=metadata, **options)
    copy("image(3)[4,2]", "a.tif", "copy.tif")
    with tifffile.TiffFile("copy.tif") as file:
        assert file.series[0].axes == "TZCYX" and file.imagej_metadata["finterval"] == 0.25
        assert np.array_equal(file.asarray(), film)
    assert np.array_equal(read("image(3)[4,2]", "copy.tif"), film.transpose(1, 3, 4, 0, 2))
tifffile.imwrite("a.tif", film[0, :, 0], imagej=True, metadata={"axes": "CYX"})
copy("image(2)[3]", "a.tif", "copy.tif")
assert tifffile.TiffFile("copy.tif").series[0].axes == "CYX"
