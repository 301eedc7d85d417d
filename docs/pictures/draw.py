"""Draws the pictures in this folder with the dslc on the PATH. `make pictures` runs it."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import phantoms
from PIL import Image, ImageDraw

PICTURES = Path(__file__).resolve().parent
DOCS = PICTURES.parent
SCAN = "/usr/share/mricron/templates/ch2.nii.gz"
ATLAS = "/usr/share/mricron/templates/aal.nii.gz"


def run(example, *arguments):
    source = DOCS / "examples" / f"{example}.dsl"
    subprocess.run(["dslc", "run", source, "--", *map(str, arguments)], check=True)


def save(picture, name):
    """A palette makes the file about a third of the size."""
    if picture.mode != "L":
        picture = picture.quantize(palette=picture.quantize(256, kmeans=1))
    picture.save(PICTURES / f"{name}.png", optimize=True)


def drawn_by(work, example, *arguments):
    run(example, *arguments, "-o", work / "picture.png")
    return Image.open(work / "picture.png")


def volume(path):
    return nibabel.load(path).get_fdata()


def side_by_side(*planes):
    """Takes planes of values from 0 to 1, whose axes point right and up."""
    pixels = np.hstack([np.rot90(plane) for plane in planes])
    return Image.fromarray(np.uint8(255 * pixels.clip(0, 1)))


def coloured(labels):
    each = labels[..., None]
    return np.where(each > 0, 0.6 + 0.4 * np.cos(2.4 * each + [0, 2, 4]), 0)


def shaded(triangles):
    """Paints them from the back to the front."""
    view = np.array([[0.87, 0.5, 0], [0.13, -0.22, -0.97], [-0.48, 0.84, -0.26]])
    corners = (triangles - triangles.mean((0, 1))) @ view.T
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lights = abs(normals @ [0.3, 0.4, 0.87]) / (np.linalg.norm(normals, axis=1) + 1e-9)
    picture = Image.new("L", (720, 720))
    pen = ImageDraw.Draw(picture)
    for k in np.argsort(-corners[:, :, 2].mean(1)):
        pen.polygon((360 + 3 * corners[k, :, :2]).ravel().tolist(), int(50 + 200 * lights[k]))
    return picture.reduce(2)


def draw_jobs(work):
    phantoms.write_chest(work / "ct")
    run("bone_mesh", "-ct", work / "ct", "-o", work / "bones.stl")
    save(shaded(phantoms.read_stl(work / "bones.stl")), "bones")

    cells, labels = work / "cells.png", work / "labels.png"
    phantoms.write_cells(cells)
    run("cells", "-picture", cells, "-o-labels", labels, "-o-table", work / "cells.csv")
    greys = np.array(Image.open(cells).convert("RGB")) / 255
    save(side_by_side(greys, coloured(np.array(Image.open(labels)))), "cells")

    phantoms.write_fibres(work / "dwi")
    inputs = ["-series", work / "dwi.nii", "-gradients", work / "dwi.bvec"]
    save(drawn_by(work, "tensor_colours", *inputs), "colours")

    scan, carried = work / "other.nii", work / "carried.nii"
    phantoms.write_other_head(scan)
    run("carry_labels", "-scan", scan, "-atlas", SCAN, "-labels", ATLAS, "-o", carried)
    greys = volume(scan)[:, :, 42, None] / 220
    planes = volume(ATLAS)[::2, ::2, 84], volume(carried)[:, :, 42]
    picture = side_by_side(*(0.65 * greys + 0.45 * coloured(plane) for plane in planes))
    save(picture.resize((2 * picture.width, 2 * picture.height), Image.NEAREST), "carried")


def draw_filters(work):
    scan = volume(SCAN)[:, :, 85] / 160
    result = work / "result.nii"
    run("blur", "-scan", SCAN, "-sigma", 2, "-o", result)
    save(side_by_side(scan, volume(result)[:, :, 85] / 160), "blur")

    run("vesselness", "-scan", SCAN, "-contrast", 40, "-o", result)
    before, after = (volume(path)[:, :, 35:65].max(axis=2) for path in (SCAN, result))
    save(side_by_side(before / 255, 2 * after), "vesselness")

    grid = np.diag([1.0, 1, 1, 1])
    grid[:3] = [[0.94, -0.34, 0, -48], [0.34, 0.94, 0, -150], [0, 0, 1, 14]]
    nibabel.Nifti1Image(np.zeros((181, 217, 1), np.uint8), grid).to_filename(work / "grid.nii")
    inputs = ["-scan", SCAN, "-labels", ATLAS, "-grid", work / "grid.nii"]
    run("resample", *inputs, "-o-moved_scan", result, "-o-moved_labels", work / "labels.nii")
    labels = volume(work / "labels.nii")[:, :, :1]
    greys = [plane.repeat(3, axis=2) for plane in (scan[:, :, None], volume(result) / 160)]
    save(side_by_side(*greys, coloured(labels[:, :, 0])), "resample")


def draw_tutorial(work):
    runner = DOCS.parent / "test/project/Inputs/run_pages.py"
    subprocess.run([sys.executable, runner, work, DOCS / "tutorial.md"], check=True)
    for file in (work / "tutorial").glob("*.png"):
        save(Image.open(file), file.stem)


def draw_viewer(work):
    sys.path.append(str(DOCS.parent / "test/viewer/Inputs"))
    with importlib.import_module("driving").Browser() as page:
        page.set_window_size(1000, 760)
        with page.viewing(DOCS / "examples/render.dsl", "--", "-scan", SCAN):
            page.until_text(".readout", "index")
            page.save_screenshot(str(work / "viewer.png"))
    save(Image.open(work / "viewer.png").convert("RGB"), "viewer")


def main():
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        save(drawn_by(work, "render", "-scan", SCAN, "-res", 1000).reduce(2), "render")
        save(drawn_by(work, "flow", "-res", 320), "flow")
        save(drawn_by(work, "classify"), "classify")
        save(drawn_by(work, "register_rigid", "-scan", SCAN), "rigid")
        save(drawn_by(work, "register_deformable", "-scan", SCAN), "deformable")
        save(drawn_by(work, "fit_transfer", "-scan", SCAN), "transfer")
        draw_jobs(work)
        draw_filters(work)
        draw_tutorial(work)
        draw_viewer(work)


if __name__ == "__main__":
    main()
