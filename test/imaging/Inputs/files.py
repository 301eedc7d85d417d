"""Files that other programs write are read as they mean them, and they read ours."""

import struct
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import SimpleITK as itk
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scans import STEPS, noise, oblique, random, refused, run_named

import dslc

FLIP = np.diag([-1.0, -1, 1])


def copier(declaration, value="given", more=""):
    """Gives a function that reads a file, writes the output to others, and gives it."""
    library = dslc.compile(f"{more} input {declaration} given; output auto copy = {value};")

    def copy(source, *targets, **inputs):
        with library.program(**inputs, given=str(source)) as program:
            result = program.run()["copy"]
            for target in targets:
                program.write("copy", target)
        return result

    return copy


def placed(values, d=None):
    image = oblique(values, d)
    return dslc.Image(values, image.origin, image.directions, "LPS")


def assert_same_image(a, b, tolerance=1e-9):
    assert_allclose(a.samples, b.samples, atol=tolerance)
    assert_allclose(a.origin, b.origin, atol=tolerance)
    assert_allclose(a.directions, b.directions, atol=tolerance)


def by_itk(path):
    return dslc.Image.from_simpleitk(itk.ReadImage(path))


def metaimage():
    copies = {
        "image<int16>(3)[]": placed(np.int16(noise(4, 5, 6) - 50)),
        "image<uint8>(2)[3]": placed(np.uint8(noise(5, 6, 3)), 2),
        "spatial image(3)[3]": placed(noise(4, 5, 6, 3), 3),
    }
    for declaration, image in copies.items():
        copy = copier(declaration)
        for name in "theirs.mha", "theirs.mhd":
            for is_compressed in False, True:
                itk.WriteImage(image.to_simpleitk(), name, is_compressed)
                assert_same_image(copy(name, "ours.mha", "ours.mhd"), image)
                for ours in "ours.mha", "ours.mhd":
                    assert_same_image(by_itk(ours), image)
                    assert_same_image(copy(ours), image)
    itk.WriteImage(image.to_simpleitk(), "warp.nii")
    copy("warp.nii", "warp.mha")
    assert_same_image(by_itk("warp.mha"), image, 1e-4)

    film = itk.JoinSeries([placed(noise(4, 5, 6)).to_simpleitk()] * 2, 3, 0.5)
    itk.WriteImage(film, "film.mha")
    copy = copier("image(3)[?]")
    assert copy("film.mha").header["time_step"] == "0.5"
    copier("image(4)[]")("film.mha", "ours.mha")
    assert_same_image(by_itk("ours.mha"), by_itk("film.mha"))

    series = nibabel.Nifti1Image(noise(4, 5, 6, 7), np.diag([2.0, 3, 4, 1]))
    series.header.set_xyzt_units("mm", "sec")
    series.header.set_zooms((2, 3, 4, 1.5))
    series.set_sform(series.affine, "mni")
    series.to_filename("series.nii")
    copy("series.nii", "series.mha")
    copy("series.mha", "back.nii")
    back = nibabel.load("back.nii")
    assert back.header.get_zooms() == (2, 3, 4, 1.5) and back.header["sform_code"] == 4
    assert_array_equal(back.get_fdata(), series.get_fdata())

    copy = copier("image(3)[]")
    for part in range(2):
        Path(f"part {part}.raw").write_bytes(b"skip" + np.arange(6, dtype=">i2").tobytes())
    lines = ["NDims=3", "DimSize = 3 2 2", "ElementType = MET_SHORT", "ElementByteOrderMSB = True"]
    lines += ["HeaderSize = -1", "ElementSize = 1 2 3", "ElementDataFile = LIST"]
    lines += ["part 0.raw", "part 1.raw"]
    Path("typed.mhd").write_text("\ufeff" + "\r\n".join(lines))
    typed = copy("typed.mhd")
    assert_array_equal(typed.samples.ravel(), [*range(6)] * 2)
    assert_array_equal(typed.directions, np.diag([1, 2, 3]))
    for old, new, cause in [
        ("3 2 2", "3 2", 'malformed "DimSize"'),
        ("3 2 2", "3000 2000 2", "truncated"),
        ("MET_SHORT", "MET_TEXT", "unsupported sample type"),
        ("part 1", "part 2", '"part 2.raw", which cannot be opened'),
    ]:
        Path("bad.mhd").write_text("\n".join(lines).replace(old, new))
        refused(cause, copy, "bad.mhd")


def mgh():
    for kind, declaration, shape in [
        (np.uint8, "image<uint8>(3)[]", (4, 5, 7)),
        (np.int16, "image<int16>(3)[]", (4, 5, 7)),
        (np.float32, "image(3)[?]", (4, 5, 7, 3)),
    ]:
        copy = copier(declaration)
        affine = placed(noise(4, 5, 7)).to_nibabel().affine
        theirs = nibabel.MGHImage(noise(*shape).astype(kind), affine)
        theirs.header["tr"] = 2000 * (len(shape) > 3)
        for ending in "mgh", "mgz":
            theirs.to_filename(f"theirs.{ending}")
            found = copy(f"theirs.{ending}", f"ours.{ending}").to_nibabel()
            ours = nibabel.load(f"ours.{ending}")
            assert ours.get_data_dtype().type == kind and ours.header["tr"] == theirs.header["tr"]
            for image in found, ours:
                assert_array_equal(image.get_fdata(), theirs.get_fdata())
                assert_allclose(image.affine, affine, atol=1e-4)
    Path("cut.mgh").write_bytes(Path("theirs.mgh").read_bytes()[:500])
    refused("truncated", copy, "cut.mgh")
    refused("holds only images", copier("tensor[?]"), "1,2", "tensor.mgz")


def transforms():
    def drawn(transform):
        parameters = np.array(transform.GetParameters())
        transform.SetParameters(parameters + random.uniform(-0.3, 0.3, len(parameters)))
        transform.SetFixedParameters([9, -7, 5, 1][: len(transform.GetFixedParameters())])
        return transform

    kinds = [itk.Euler3DTransform, itk.VersorRigid3DTransform, itk.Similarity3DTransform]
    kinds += [itk.Euler2DTransform, itk.Similarity2DTransform, itk.VersorTransform]
    given = [drawn(kind()) for kind in kinds] + [itk.Euler3DTransform((1, 2, 3), 0.1, 0.2, 0.3)]
    for kind in itk.AffineTransform, itk.TranslationTransform, itk.ScaleTransform:
        given += [drawn(kind(2)), drawn(kind(3))]
    given.append(itk.CompositeTransform(given[:3]))

    alone = copier("register.Affine", more="import register;")
    in_ras = copier("register.Affine", more="import register; input image(3)[] scan;")
    nibabel.Nifti1Image(noise(2, 2, 2), np.eye(4)).to_filename("scan.nii")
    for transform in given:
        d = transform.GetDimension()
        point = random.normal(size=d) * 20
        expected = np.array(transform.TransformPoint(point))
        ways = (np.eye(d), alone, {}), (FLIP[:d, :d], in_ras, {"scan": "scan.nii"})
        for ending in ["tfm", "txt"] + ["mat"] * (transform is not given[-1]):
            transform.WriteTransform(f"theirs.{ending}")
            for flip, copy, inputs in ways:
                found = copy(f"theirs.{ending}", f"ours.{ending}", **inputs)
                assert_allclose(flip @ (found["matrix"] @ flip @ point + found["offset"]), expected)
                assert_allclose(itk.ReadTransform(f"ours.{ending}").TransformPoint(point), expected)
    itk.BSplineTransform(3).WriteTransform("spline.tfm")
    refused("BSplineTransform", alone, "spline.tfm")
    Path("cut.mat").write_bytes(Path("ours.mat").read_bytes()[:-3])
    refused("truncated", alone, "cut.mat")
    refused("register.Affine", copier("image(3)[]"), "ours.tfm")


def gradients():
    world = random.normal(size=(7, 3))  # in RAS
    world /= np.linalg.norm(world, axis=1, keepdims=True)
    world[0], b = 0, np.array([0, 1000, 1000, 1000, 2000, 2000, 2000.0])
    copy = copier("diffusion.Gradients", more="import diffusion; input image(3)[?] series;")

    def check(table, series, directions=world):
        found = copy(table, series=series)
        assert_allclose(found["b"], b, rtol=1e-5)
        assert_allclose(found["directions"], directions, atol=1e-5)

    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    for axes in turn, turn * [1, -1, 1]:
        affine = nibabel.affines.from_matvec(axes * STEPS)
        nibabel.Nifti1Image(noise(2, 3, 4, 7), affine).to_filename("dwi.nii.gz")
        own = world @ axes * [-np.sign(np.linalg.det(axes)), 1, 1]
        for stem, table in ("dwi.", own.T), ("other.", own):
            np.savetxt(stem + "bval", b[None])
            np.savetxt(stem + "bvec", table)
        for name in "dwi.bval", "dwi.bvec", "dwi.nii.gz", "other.bvec":
            check(name, "dwi.nii.gz")
    np.savetxt("dwi.bval", b[None, 1:])
    refused("b-values of shape [1,6]", check, "dwi.bvec", "dwi.nii.gz")
    Path("other.bval").unlink()
    refused('"other.bval" beside it', check, "other.bvec", "dwi.nii.gz")

    header = {"space": "LPS", "kinds": ["space"] * 3 + ["list"], "measurement frame": turn.T}
    header |= {"space directions": np.vstack([np.eye(3), [np.nan] * 3]), "DWMRI_b-value": 2000}
    for number, vector in enumerate(world @ FLIP @ turn * np.sqrt(b / 2000)[:, None]):
        header[f"DWMRI_gradient_{number:04}"] = " ".join(map(str, vector))
    nrrd.write("dwi.nrrd", noise(2, 3, 4, 7), header)
    check("dwi.nrrd", "dwi.nrrd", world @ FLIP)
    check("dwi.nrrd", "dwi.nii.gz")
    del header["DWMRI_gradient_0004"]
    nrrd.write("dwi.nrrd", noise(2, 3, 4, 7), header)
    refused("DWMRI_gradient_0004", check, "dwi.nrrd", "dwi.nrrd")


def meshes():
    placed(np.pad(noise(5, 6, 7), 1)).to_nibabel().to_filename("scan.nii")
    surface = copier("image(3)[]", "measure.surface(given, 50)", "import measure;")
    mesh = surface("scan.nii", "mesh.stl", "mesh.obj", "mesh.ply")
    vertices, triangles = mesh["vertices"], mesh["triangles"]

    stl = Path("mesh.stl").read_bytes()
    assert b"SPACE=RAS" in stl[:80] and struct.unpack("<I", stl[80:84]) == (len(triangles),)
    facets = np.frombuffer(stl[84:], [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "u2")])
    corners = facets["corners"]
    assert_array_equal(corners, vertices[triangles])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert_allclose(facets["normal"] * np.linalg.norm(normals, axis=1)[:, None], normals, atol=1e-4)

    rows = [line.split() for line in Path("mesh.obj").read_text().splitlines()]
    assert_array_equal(np.float32([row[1:] for row in rows if row[0] == "v"]), vertices)
    assert_array_equal(np.int32([row[1:] for row in rows if row[0] == "f"]) - 1, triangles)

    header, body = Path("mesh.ply").read_bytes().split(b"end_header\n", 1)
    assert b"vertex %d\n" % len(vertices) in header and b"face %d\n" % len(triangles) in header
    assert body[: vertices.nbytes] == vertices.tobytes()
    faces = np.frombuffer(body[vertices.nbytes :], [("count", "u1"), ("corners", "<i4", 3)])
    assert (faces["count"] == 3).all() and (faces["corners"] == triangles).all()

    np.savez("stray.npz", vertices=vertices, triangles=triangles + 1)
    copy = copier("measure.Mesh", more="import measure;")
    refused("not among the", copy, "stray.npz", "stray.stl")
    assert not Path("stray.stl").exists()
    refused("holds only a measure.Mesh", copier("image(3)[]"), "scan.nii", "scan.stl")


def sections():
    values = noise(5, 7, 5)
    copy = copier("image(3)[]")
    upright = dslc.Image(values, np.zeros(3), np.diag([1.0, 1, 2]), "LPS").to_simpleitk()
    slices = values[2], values[::-1, 3].repeat(2, 0), values[::-1, :, 2].repeat(2, 0)
    low, high = min(s.min() for s in slices), max(s.max() for s in slices)
    for orientation in "LPS", "RAS", "SAL":
        itk.WriteImage(itk.DICOMOrient(upright, orientation), "scan.nii")
        copy("scan.nii", "scan.png")
        picture = np.float64(Image.open("scan.png"))
        assert picture.shape == (10, 5 + 5 + 7)
        parts = picture[1:8, :5], picture[:, 5:10], picture[:, 10:]
        for part, expected in zip(parts, slices, strict=True):
            assert_allclose(part, 255 * (expected - low) / (high - low), atol=0.51)


run_named(globals())
