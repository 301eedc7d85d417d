"""Works on files with no program at all."""

from pathlib import Path

import nibabel
import numpy as np
import SimpleITK as itk
from numpy.testing import assert_allclose
from PIL import Image
from scans import command, noise, run_named
from scipy import ndimage

VALUES = np.int16(ndimage.gaussian_filter(noise(30, 28, 26), 2) * 40 - 2000)
AFFINE = nibabel.affines.from_matvec(np.diag([1.0, 2, 2]), [5, 6, 7])


def save(name, values):
    image = nibabel.Nifti1Image(values, AFFINE)
    image.header.set_xyzt_units("mm", "sec")
    image.to_filename(name)


def loaded(name):
    return nibabel.load(name).get_fdata()


def call(words, status=0):
    return command("call", *words.split(), status=status)


def calls():
    save("scan.nii.gz", VALUES)
    call("filters.gaussian scan.nii.gz 2 -o smooth.nii.gz")
    expected = ndimage.gaussian_filter(np.float64(VALUES), [2, 1, 1])
    assert_allclose(loaded("smooth.nii.gz"), expected, atol=0.01)
    call("filters.median scan.nii.gz 1 -o median.nii")
    assert_allclose(loaded("median.nii"), ndimage.median_filter(VALUES, 3))
    printed = call("measure.percentiles scan.nii.gz 5,50")
    assert_allclose(np.float64(printed.strip("[]\n").split(",")), np.percentile(VALUES, [5, 50]))
    save("labels.nii", np.uint8(VALUES > 20))
    call("measure.statistics scan.nii.gz labels.nii -o table.csv")
    assert np.genfromtxt("table.csv", delimiter=",", names=True)["count"] == (VALUES > 20).sum()
    assert call("sorting.sort 3,1,2") == "[1,2,3]\n"

    shift, scan = itk.TranslationTransform(3, (-1, -2, 0)), itk.ReadImage("scan.nii.gz")
    shift.WriteTransform("shift.tfm")
    grid = scan.GetSize(), scan.GetOrigin(), scan.GetSpacing(), scan.GetDirection()
    field = itk.TransformToDisplacementField(shift, itk.sitkVectorFloat32, *grid)
    itk.WriteImage(field, "shift.nii")
    for transform in "shift.tfm", "shift.nii":
        call(f"register.resample scan.nii.gz scan.nii.gz {transform} -o moved.nii")
        assert_allclose(loaded("moved.nii")[:-1, :-1], VALUES[1:, 1:], atol=0.01)
    call("register.compose shift.tfm shift.nii -o twice.nii")
    assert_allclose(itk.ReadImage("twice.nii")[3, 3, 3], (-2, -4, 0), atol=1e-5)

    assert "needs a file: add -o" in call("regions.label labels.nii", 2)
    assert "'gaussian'" in call("filters.gausian scan.nii.gz 2", 2)
    assert "box_mean, convolve" in call("filters", 2)
    assert "takes 2 arguments" in call("filters.gaussian scan.nii.gz", 2)
    assert "scan.nii.gz" in call("filters.gaussian scan.nii.gz 2 -o scan.nii.gz", 1)


def info():
    def facts(name):
        """The declaration that it gives must read the file."""
        lines = command("info", name).splitlines()[1:]
        found = {line[:14].strip(): line[15:] for line in lines}
        source = " ".join(found.get(key, "") for key in ("import", "struct", "declaration"))
        Path("reader.dsl").write_text(source)
        command("run", "reader.dsl", "--", "-" + found["declaration"].split()[-1][:-1], name)
        return found

    save("head-1.nii.gz", VALUES)
    assert facts("head-1.nii.gz") == {
        "size": "30 x 28 x 26",
        "type": "int16",
        "range": f"{VALUES.min()} to {VALUES.max()}",
        "spacing": "1 x 2 x 2 mm",
        "space": "RAS",
        "origin": "5, 6, 7",
        "axis 0": "1, 0, 0",
        "axis 1": "0, 1, 0",
        "axis 2": "0, 0, 1",
        "declaration": "input image<int16>(3)[] head_1;",
    }
    save("4d.nii", np.float32([[[[1.5, np.nan, 3]]]]))
    found = facts("4d.nii")
    assert found["range"] == "1.5 to 3, and 1 NaN" and found["time step"] == "1 s"
    assert found["declaration"] == "input image(3)[?] data;"
    itk.WriteImage(itk.GetImageFromArray(noise(2, 3, 4, 3), True), "warp.nii")
    assert facts("warp.nii")["declaration"] == "input spatial image(3)[3] warp;"
    Image.fromarray(np.uint8(noise(4, 5, 3))).save("image.png")
    assert facts("image.png")["declaration"] == "input image<uint8>(2)[3] data;"
    Path("rows.csv").write_text("a,b\n1,2\n3,4.5\n5,6\n")
    assert facts("rows.csv")["declaration"] == "input tensor[?,2] rows;"
    Path("words.csv").write_text("name,b\nx,2\ny,4\n")
    assert facts("words.csv")["size"].startswith("3 x 2")
    np.savez("weights.npz", w=noise(2, 3), k=np.int64(4))
    assert facts("weights.npz")["struct"] == "struct Arrays { tensor[2,3] w; int64 k; }"
    np.savez("saved.npz", samples=noise(2, 3), origin=[1.0, 2], directions=np.eye(2))
    assert facts("saved.npz")["origin"] == "1, 2"
    itk.TranslationTransform(3, (1, 2, 3)).WriteTransform("shift.tfm")
    assert facts("shift.tfm")["offset"] == "1, 2, 3"
    Path("cut.nii").write_bytes(Path("warp.nii").read_bytes()[:400])
    assert '"cut.nii" is truncated' in command("info", "rows.csv", "cut.nii", status=1)


run_named(globals())
