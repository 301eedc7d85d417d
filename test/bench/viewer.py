#!/usr/bin/python3
"""What `dslc view` adds to a run, how soon it shows an edit, and how it scrolls a large volume."""

import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import nibabel
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "test/viewer/Inputs"))
from driving import Browser  # noqa: E402

# Gives the time from a change of the control until the next result is on the canvas.
CHANGE = """const [box, value, done] = arguments, start = performance.now();
    new MutationObserver((_, observer) => (observer.disconnect(), done(performance.now() - start)))
        .observe(document.querySelector("#panels"), {attributes: true});
    box.value = value;
    box.dispatchEvent(new Event("input", {bubbles: true}));"""
# Polling would take a core from the compiler and the program.
WATCH = """const panels = document.querySelector("#panels"), before = panels.dataset.shown;
    window.nextResult = new Promise((done) => new MutationObserver(
        () => panels.dataset.shown !== before && done()).observe(panels, {attributes: true}));"""
SCROLL = """const [canvas, done] = arguments, start = performance.now();
    new MutationObserver((_, observer) => (observer.disconnect(), done(performance.now() - start)))
        .observe(document.querySelector(".readout"), {childList: true});
    canvas.dispatchEvent(new WheelEvent("wheel", {deltaY: 1}));"""


def report(name, times, limit):
    print(f"{name:36}{statistics.median(times):6.0f} ms, at most {max(times):4.0f} (limit {limit})")
    return statistics.median(times) < limit


def added(value):
    total = page.execute_async_script(CHANGE, page.part("[name=skin] [type=number]"), value)
    return total - int(re.search(r"(\d+) ms", page.text("#status"))[1])


def edit(source):
    page.execute_script(WATCH)
    start = time.perf_counter()
    source.write_text(source.read_text() + "\n")
    page.execute_async_script("window.nextResult.then(arguments[0])")
    return 1000 * (time.perf_counter() - start)


with tempfile.TemporaryDirectory() as folder, Browser() as page:
    source = Path(shutil.copy(ROOT / "docs/examples/render.dsl", folder))
    with page.viewing(
        source, "--", "-scan", "/usr/share/mricron/templates/ch2.nii.gz", "-res", 512
    ):
        page.until_text(".readout", "index")
        passed = [
            report(
                "added to a run of the demo at 512²", [added(30 + each) for each in range(11)], 50
            )
        ]
        passed.append(
            report("from a saved edit to the picture", [edit(source) for _ in range(5)], 1000)
        )
    volume = Path(folder, "large.nii")
    nibabel.Nifti1Image(
        np.random.default_rng(0).random((512,) * 3, np.float32).T, np.eye(4)
    ).to_filename(volume)
    with page.viewing(volume):
        page.until_text(".readout", "index")
        for name, canvas in zip(
            ["axial", "coronal", "sagittal"],
            page.find_elements("css selector", "canvas"),
            strict=True,
        ):
            passed.append(
                report(
                    f"the next {name} slice of 512³",
                    [page.execute_async_script(SCROLL, canvas) for _ in range(20)],
                    50,
                )
            )
sys.exit(not all(passed))
