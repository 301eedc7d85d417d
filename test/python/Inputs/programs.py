"""Programs and images from Python. SimpleITK is tested too where it is installed."""

import gc
import importlib.util
import tempfile
import unittest
from pathlib import Path

import nibabel
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import dslc

walk = dslc.compile(Path(__file__).parents[2] / "library/Inputs/walk.dsl")
resample = dslc.compile("""
    input image(3)[] scan;
    input image(3)[] grid;
    output auto moved = sample(tent ⊛ clamp(scan), grid);
""")
PICTURE = [[1, 2, 3], [4, 5, 6]]
AFFINE = np.array([[0, -2, 0, 10], [3, 0, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1.0]])
VOLUME = np.random.default_rng(0).integers(0, 99, (4, 5, 6)).astype(np.int16)


class Programs(unittest.TestCase):
    def test_run(self):
        outputs = walk.run(picture=dslc.Image(PICTURE, [7, 8]), gain=2, title="ω")
        expected = {
            "heading": "ω",
            "corner": [7, 8],
            "total": [12, 18],
            "seen": [[1, 2, 3], [4, 5]],
        }
        np.testing.assert_equal(outputs, expected)

    def test_steps(self):
        program = walk.program(picture=PICTURE)
        gc.collect()  # the program must keep the converted samples alive
        totals = []
        while program.step():
            totals.append(program["total"])
        assert_array_equal(totals, [[1, 4], [3, 9]])
        self.assertEqual((program.steps, program.stable_strands, program.done), (3, 2, True))
        program.set(gain=10)
        assert_array_equal(program.run(limit=1)["total"], [10, 40])
        program.close()
        with self.assertRaisesRegex(dslc.Error, "closed"):
            program.step()

    def test_a_grid_has_an_axis_for_each_iterator(self):
        grid = dslc.compile("""
            strand Cell(int j, int i) { output vec2 at = [j, i]; update { stabilize; } }
            create_array { Cell(j, i) | j in 0..<3, i in 0..<5 }
        """)
        assert_array_equal(grid.run()["at"], np.moveaxis(np.indices((3, 5)), 0, -1))

    def test_a_grid_may_be_empty(self):
        grid = dslc.compile("""
            input int width;
            strand Cell(int j, int i) { output vec2 at = [j, i]; update { stabilize; } }
            create_array { Cell(j, i) | j in 0..<3, i in 0..<width }
        """)
        self.assertEqual(grid.run(width=0)["at"].shape, (0, 2))

    def test_mistakes(self):
        for error, message, inputs in [
            (dslc.RunError, "the input 'picture' has no value", {}),
            (dslc.RunError, "walk.dsl:13:9: error: .*no gain", {"picture": PICTURE, "gain": 0}),
            (dslc.RunError, "absent.nrrd", {"picture": "absent.nrrd"}),
            (TypeError, "no input 'gian'; it has picture, gain, title", {"gian": 1}),
            (ValueError, "the input 'picture' must have shape", {"picture": VOLUME}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                walk.run(**inputs)


class Images(unittest.TestCase):
    scan = nibabel.Nifti1Image(VOLUME, AFFINE)

    def test_nibabel_agrees_with_the_file_reader_and_writer(self):
        with tempfile.TemporaryDirectory() as folder:
            self.scan.to_filename(Path(folder, "scan.nii"))
            program = resample.program(scan=Path(folder, "scan.nii"), grid=self.scan)
            in_memory = program.run()["moved"].to_nibabel()
            program.write("moved", Path(folder, "moved.nii"))
            for result in (in_memory, nibabel.load(Path(folder, "moved.nii"))):
                assert_allclose(result.get_fdata(), VOLUME, atol=1e-3)
                assert_array_equal(result.affine, AFFINE)

    def test_images_line_up_whatever_their_space(self):
        lps = dslc.Image.from_nibabel(self.scan).in_space("LPS")
        assert_array_equal(lps.origin, [-10, -20, 30])
        moved = resample.run(scan=lps, grid=self.scan)["moved"]
        self.assertEqual(moved.space, "LPS")
        assert_allclose(moved, VOLUME.T, atol=1e-3)
        assert_array_equal(moved.to_nibabel().affine, AFFINE)

    def test_components_come_last(self):
        vectors = np.stack([VOLUME, -VOLUME], axis=-1)
        image = dslc.Image.from_nibabel(nibabel.Nifti1Image(vectors[..., None, :], AFFINE))
        self.assertEqual((image.dim, image.samples.shape), (3, (6, 5, 4, 2)))
        assert_array_equal(image.to_nibabel().dataobj, vectors[..., None, :])

    if importlib.util.find_spec("SimpleITK"):

        def test_simpleitk_agrees_with_nibabel(self):
            with tempfile.TemporaryDirectory() as folder:
                self.scan.to_filename(Path(folder, "scan.nii"))
                itk = importlib.import_module("SimpleITK").ReadImage(Path(folder, "scan.nii"))
            moved = resample.run(scan=self.scan, grid=itk)["moved"]
            assert_allclose(moved, VOLUME.T, atol=1e-3)
            back = moved.to_simpleitk()
            self.assertAlmostEqual(back[1, 2, 3], itk[1, 2, 3], places=3)
            place = itk.TransformIndexToPhysicalPoint((1, 2, 3))
            assert_allclose(back.TransformIndexToPhysicalPoint((1, 2, 3)), place)


unittest.main()
