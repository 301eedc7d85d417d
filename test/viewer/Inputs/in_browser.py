"""What a user does in the page."""

import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

import nibabel
import numpy as np
from driving import Browser
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select

DICOM_FILE = Path(__file__).parents[2] / "fuzz/Inputs/dicom/seed-frames"
PICTURE = """import "tint.dsl";
input real red ("<b>not bold</b>") = 0.2;
input bool dark = false;
output auto picture = make_image({32, 32}, [0, 0], identity[2],
    function(int[2] at) = [red, tint.green, 0 if dark else 1]);
"""


def write_scan(path, offset=0):
    """Its axes run to the left, upwards and forwards."""
    i, j, k = np.indices((20, 22, 24))
    affine = np.array([[-2, 0, 0, 30], [0, 0, 1, -10], [0, 3, 0, 5], [0, 0, 0, 1]])
    nibabel.Nifti1Image((offset + 10000 * i + 100 * j + k).astype(np.float32), affine).to_filename(
        path
    )


class Page(unittest.TestCase):
    def setUp(self):
        Path("tint.dsl").write_text("const real green = 0;")
        Path("a b.dsl").write_text(PICTURE)
        write_scan("scan.nii.gz")

    def until_pixel(self, colour):
        page.until(lambda: page.pixel() == colour)

    def test_controls_and_edits(self):
        with page.viewing("a b.dsl"):
            self.until_pixel([51, 0, 255])
            self.assertIn("<b>not bold</b>", page.text("aside"))
            page.part("[name=red] [type=range]").send_keys(Keys.END)
            self.until_pixel([102, 0, 255])
            page.part("[name=dark] input").click()
            self.until_pixel([102, 0, 0])
            Path("a b.dsl").write_text(PICTURE + 'print("<i>", missing);')
            page.until_text("#messages", 'print("<i>", missing);')
            self.assertEqual(page.pixel(), [102, 0, 0])
            Path("a b.dsl").write_text(PICTURE)
            page.until(lambda: not page.part("#messages").is_displayed())
            Path("tint.dsl").write_text("const real green = 1;")
            self.until_pixel([102, 255, 0])
            page.refresh()
            self.until_pixel([102, 255, 0])

    def test_a_download_is_what_the_command_writes(self):
        with page.viewing("a b.dsl", "--", "--red=0.6"):
            self.until_pixel([153, 0, 255])
            page.part("section button").click()
            page.until(Path("downloads/picture.png").exists)
            page.part("#copy").click()
            self.assertFalse(Path("picture.png").exists())
            subprocess.run(shlex.split(page.part("#copy").get_attribute("title")), check=True)
        self.assertEqual(
            Path("downloads/picture.png").read_bytes(), Path("picture.png").read_bytes()
        )

    def test_a_volume(self):
        with page.viewing("scan.nii.gz"):
            page.until_text(".readout", "101112    at 10, 2, 38 RAS    index 10, 11, 12")
            axial = page.part("canvas")
            axial.send_keys(Keys.ARROW_RIGHT, Keys.ARROW_UP)
            page.until_text(".readout", "91113    at 12, 3, 38 RAS")
            self.assertGreater(page.pixel(x=0.35), page.pixel(x=0.65))
            # 9 mm to the right of the middle, and 4 before it; the longest side is 66 mm.
            scale = min(axial.size.values()) / 66
            x, y = round(9 * scale), round(-4.5 * scale)
            ActionChains(page).move_to_element_with_offset(axial, x, y).perform()
            page.until_text(".readout", "51116    at 20, 6, 38 RAS")
            ActionChains(page).scroll_from_origin(
                ScrollOrigin.from_element(axial, x, y), 0, -100
            ).perform()
            page.until_text(".readout", "51216    at 20, 6, 41 RAS")

    def test_strands(self):
        Path("count.dsl").write_text("""
            strand S(int r, int c) { output real x = 0; update { x += 1; if (x == 9) stabilize; } }
            create_array { S(r, c) | r in 0..3, c in 0..3 }""")
        with page.viewing("count.dsl"):
            page.until_text(".readout", "9    at")
            for button, value in ("reset", 0), ("step", 1), ("step", 2), ("play", 9):
                page.part(f"#{button}").click()
                page.until_text("#status", f"step {value}")
                page.until_text(".readout", f"{value}    at")

    def test_a_fault_and_an_endless_run(self):
        Path("wild.dsl").write_text("""input int n = 1;
            print("began");
            real y = 1;
            while (n == 10 && y > 0) { y = 1 + sin(y)^2; }
            output real share = y * [7, 8][n % 10];""")
        with page.viewing("wild.dsl"):
            page.until_text("table", "8")
            slider = page.part("[type=range]")
            slider.send_keys(Keys.ARROW_RIGHT)
            page.until_text("#messages", "wild.dsl:5")
            self.assertIn("8", page.text("table"))
            slider.send_keys(Keys.END)
            page.until_text("#status", "Running for")
            self.assertEqual(page.text("#printed"), "began")
            page.part("#stop").click()
            page.until_text("#status", "Stopped")
            page.part("#run").click()
            page.until_text("#status", "Running for")
            slider.send_keys(Keys.HOME)
            page.until_text("table", "7")

    def test_each_kind_of_output_from_a_chosen_file(self):
        Path("kinds.dsl").write_text("""import measure;
            struct Row { string name; int64 count; }
            input image(3)[] scan;
            output auto labels = make_image(scan,
                function(int[3] at) = 3 if scan[at] > 90000 else 0);
            output auto series = make_image(scan, function(int[3] at) = [scan[at], 2, 3, 4, 5]);
            output auto mesh = measure.surface(scan, 50000);
            output real[] curve = { sin(i / 9.0) | i in 0..99 };
            output vec3[] points = { [sin(i), cos(i), i / 50.0] | i in 0..99 };
            output Row[] rows = {Row("<td>é", 9007199254740993)};""")
        write_scan("other.nii", 7)
        with page.viewing("kinds.dsl"):
            page.until_text("#status", "Waiting for scan")
            page.part("[type=file]").send_keys(str(Path("other.nii").absolute()))
            page.until_text("[aria-label=labels] .readout", "3 over 101119")
            page.until_text("table", "<td>é\t9007199254740993")
            page.part("[aria-label=series] [type=range]").send_keys(Keys.END)
            page.until_text("[aria-label=series] .readout", "5    at")
            is_drawn = """const copy = new OffscreenCanvas(300, 300).getContext("2d");
                copy.drawImage(arguments[0], 0, 0, 300, 300);
                return copy.getImageData(0, 0, 300, 300).data.some(Boolean);"""
            for name in "mesh", "curve", "points":
                page.until(
                    lambda name=name: page.execute_script(
                        is_drawn, page.part(f"[aria-label={name}] canvas")
                    )
                )
            page.part("#show-inputs").click()
            page.until_text("[aria-label=scan] .readout", "101119")

    def test_tables_and_archives(self):
        Path("people.csv").write_text("name,mass\nAnna,61.5\n")
        with page.viewing("people.csv"):
            page.until_text("table", "Anna\t61.5")
        np.savez("arrays.npz", matrix=np.arange(600).reshape(20, 30), row=np.arange(30) + 0.5)
        with page.viewing("arrays.npz"):
            page.until_text("[aria-label='arrays.matrix'] .readout", "315    at 15, 10")
            Select(page.part("[aria-label='arrays.row'] select")).select_by_value("table")
            page.until_text("table", "29\t29.5")

    def test_labels_lie_over_a_scan_whose_outliers_do_not_dim_it(self):
        Path("over.dsl").write_text("""input image(3)[] scan;
            output auto blank = 0 * scan;
            output auto spiked = where(scan == 0, 1e9, scan);
            output auto mask = scan > 150000;""")
        with page.viewing("over.dsl", "--", "-scan", "scan.nii.gz"):
            page.until_text("[aria-label=mask] .readout", "0 over 101112")
            window = page.part("[aria-label=spiked] [type=number]").get_attribute("value")
            self.assertLess(float(window), 2e5)

    def test_a_chosen_folder_and_a_header_with_its_data(self):
        Path("sizes.dsl").write_text("input image(3)[] scan; print(size(scan));")
        Path("series/within").mkdir(parents=True)
        shutil.copy(DICOM_FILE, "series/within")
        Path("a.raw").write_bytes(bytes(24))
        Path("b.nhdr").write_text(
            "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 4 3 2\nencoding: raw\ndata file: a.raw\n"
        )
        with page.viewing("sizes.dsl"):
            page.part("[webkitdirectory]").send_keys(str(Path("series").absolute()))
            page.until_text("#printed", "{3,2,2}")
            self.assertEqual(page.part("[type=text]").get_attribute("value"), "series")
            page.part("[type=file]").send_keys(f"{Path.cwd()}/a.raw\n{Path.cwd()}/b.nhdr")
            page.until_text("#printed", "{4,3,2}")


with Browser() as page:
    unittest.main()
