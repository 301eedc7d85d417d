"""nibabel writes a random header, which goes through several formats and must come back whole."""

import itertools
import warnings

import nibabel as nib
import numpy as np
from oracles import oblique, same, unu

import dslc

warnings.simplefilter("error", dslc.RunWarning)
random = np.random.default_rng(14)

# The program's type, and NIfTI's sizes after the first two, its intent and its type.
KINDS = {
    "volume": ("image(3)[]", (4,), 0, "f4"),
    "plane": ("image(2)[]", (), 0, "f4"),
    "slice": ("image(2)[]", (1,), 0, "f4"),
    "series": ("image(3)[5]", (4, 5), 0, "f4"),
    "five_axes": ("image(3)[5,2]", (4, 5, 2), 0, "f4"),
    "fifth_axis": ("image(3)[5]", (4, 1, 5), 0, "f4"),
    "warp": ("spatial image(3)[3]", (4, 1, 3), 1007, "f4"),
    "ras_warp": ("spatial image(3)[3]", (4, 1, 3), 1006, "f4"),
    "warps": ("spatial image(3)[5,3]", (4, 5, 3), 1007, "f4"),
    "channels": ("multichannel image(3)[3]", (4, 1, 3), 1007, "f4"),
    "symmetric": ("image(3)[3,3]", (4, 1, 6), 1005, "f4"),
    "packed": ("image(3)[6]", (4, 1, 6), 1005, "f4"),
    "matrix": ("image(3)[3,3]", (4, 1, 9), 1004, "f4"),
    "complex": ("image(3)[2]", (4,), 0, "c8"),
    "colour": ("image<uint8>(3)[3]", (4,), 0, [(name, "u1") for name in "RGB"]),
}
MILLIMETRES = {"unknown": 1, "mm": 1, "micron": 1e-3, "meter": 1e3}
ENDINGS = ["nrrd", "nhdr", "nii", "nii.gz", "npz"]
ROUTES = [*ENDINGS, "memory", "function"]


def make(sizes, intent, dtype):
    shape = (2, 3, *sizes)
    parts = np.dtype(dtype).itemsize // (1 if isinstance(dtype, list) else 4)
    numbers = random.integers(1, 99, (*shape, parts))
    data = numbers.astype("u1" if isinstance(dtype, list) else "f4").view(dtype)[..., 0]
    image = nib.Nifti1Image(data, None)
    header = image.header
    sform, qform = (oblique(int(seed)) for seed in random.integers(1000, size=2))
    codes = [(0, 0), (4, 1), (2, 0), (0, 1), (3, 3), (1, 1)][random.integers(6)]
    header["pixdim"][1:4] = [0.5, 1.25, 3]
    if any(codes):
        header.set_qform(qform if random.random() < 0.5 else sform, codes[1])
        header.set_sform(sform, codes[0])
    is_series = len(sizes) > 1 and sizes[1] > 1
    time_unit = random.choice(["unknown", "sec", "msec", "hz"]) if is_series else "unknown"
    header.set_xyzt_units(random.choice(list(MILLIMETRES)), time_unit)
    if is_series:
        header["pixdim"][4], header["toffset"] = random.integers(2, 99, 2) / 4
    side = {1004: [3, 3], 1005: [3, 0]}.get(intent, [0, 0])
    header["intent_code"], header["intent_p1"], header["intent_p2"] = intent, *side
    if sizes == (4,) and dtype == "f4":
        header.set_intent("t test", (17,), "effect")
    return image


def check(got, source, is_warp, what):
    old, new = source.header, got.header
    unit, time_unit = old.get_xyzt_units()
    scale = MILLIMETRES[unit]
    assert new.get_xyzt_units() == ("unknown" if unit == "unknown" else "mm", time_unit), what
    names = ["sform_code", "qform_code", "datatype", "toffset", "intent_code", "intent_name"]
    for name in [*names, "intent_p1", "intent_p2"]:
        assert new[name] == old[name], (what, name, new[name], old[name])
    assert new["pixdim"][4] == old["pixdim"][4], what
    same(new["pixdim"][1:4] / scale, old["pixdim"][1:4], what, 1e-5)
    for code, affine in [("sform_code", "get_sform"), ("qform_code", "get_qform")]:
        if old[code]:
            same(getattr(new, affine)()[:3] / scale, getattr(old, affine)()[:3], what, 5e-3)
    data, wanted = np.asarray(got.dataobj), np.asarray(source.dataobj)
    if wanted.ndim == 2:  # a NRRD gives a slice its third axis
        data = data.reshape(wanted.shape)
    if is_warp:
        same(data / scale, wanted, what, 1e-4)
    else:
        np.testing.assert_array_equal(data, wanted, what, strict=True)


def travel(library, route, place, name):
    """Gives the next place of the image: a path, or memory."""
    if route == "function":
        if isinstance(place, str):
            place = nib.load(place) if ".nii" in place else library.run(x=place)["y"]
        return library.same(place)
    if route == "memory" and isinstance(place, str) and ".nii" in place:
        place = nib.load(place)
    program = library.program(x=place)
    result = program.run()["y"]
    if route == "memory":
        return result
    program.write("y", path := f"{name}.{route}")
    if route in ("nrrd", "nhdr"):
        unu("save", "-f", "nrrd", "-i", path, "-o", "teem.nrrd")
    return path


libraries = {}
for kind, (type_, *layout) in KINDS.items():
    if type_ not in libraries:
        plain = type_.removeprefix("spatial ").removeprefix("multichannel ")
        text = f"input {type_} x; output auto y = x; export function {plain} same({type_} a) = a;"
        libraries[type_] = dslc.compile(text, options=["-O0"])
    library = libraries[type_]
    for trial, first in enumerate(itertools.chain(ROUTES, ROUTES)):
        make(*layout).to_filename("source.nii")
        routes = [first, *random.choice(ROUTES, 2)]
        place = "source.nii"
        for step, route in enumerate(routes):
            place = travel(library, route, place, f"step{step}")
        if isinstance(place, dslc.Image) and trial % 2:
            place.to_nibabel().to_filename("last.nii")
        else:
            travel(library, "nii", place, "last")
        what = f"{kind}, trial {trial}, by way of {', '.join(routes)}"
        check(nib.load("last.nii"), nib.load("source.nii"), "spatial" in type_, what)
