"""Expected values come from the two formats' specifications, or else from ITK."""

import functools
import subprocess
import sys
import unittest
from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from oracles import oblique, read_nrrd

import dslc

compiler = sys.argv[1]
compiled = functools.cache(lambda text: dslc.compile(text, options=["-O0"]))
UNIT_STEPS = "space directions: none (1,0,0) (0,1,0) (0,0,1)"
TURN = "measurement frame: (0,1,0) (-1,0,0) (0,0,1)"  # x becomes y


def nrrd(name, sizes, *fields, data=None):
    data = range(np.prod(sizes)) if data is None else data
    lines = ["NRRD0005", "type: float", f"dimension: {len(sizes)}", "encoding: ascii", *fields]
    lines += ["sizes: " + " ".join(map(str, sizes)), "", " ".join(map(str, data))]
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def voxel(name, kind, data, space, *fields):
    kinds = f"kinds: {kind} domain domain domain"
    return nrrd(
        name, [len(data), 1, 1, 1], kinds, f"space: {space}", UNIT_STEPS, *fields, data=data
    )


def nifti(name, data, affine=None, intent=0, step=1, code=2):
    image = nib.Nifti1Image(np.float32(data), None)
    image.header.set_sform(np.eye(4) if affine is None else affine, code)
    image.header["intent_code"], image.header["pixdim"][4] = intent, step
    image.to_filename(name)
    return name


def read(type_, path, before=None):
    if before is None:
        return compiled(f"input {type_} x; output auto y = x;").run(x=path)["y"]
    library = compiled(f"input image(3)[] first; input {type_} x; output auto y = x;")
    return library.run(first=before, x=path)["y"]


def copy(type_, source, target):
    program = compiled(f"input {type_} x; output auto y = x;").program(x=source)
    program.run()
    program.write("y", target)
    return target


def command(*words, status=0):
    result = subprocess.run([compiler, *words], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


RAS_SCAN = nifti("ras.nii", np.zeros((2, 2, 2)))
LPS_SCAN = nrrd("lps.nrrd", [2, 2, 2], "space: LPS", "space origin: (10,20,30)")
ITK_WARP = nifti("itk.nii", np.reshape([1, 2, 3], (1, 1, 1, 1, 3)), intent=1007)


class Lengths(unittest.TestCase):
    def test_units_become_millimetres(self):
        steps = "space directions: (50,0,0) (0,50,0) (0,0,2)"
        fields = ["space: RAS", steps, 'space units: "um" "µm" "cm"', "space origin: (1000,0,1)"]
        image = nib.load(copy("image(3)[]", nrrd("a.nrrd", [2, 2, 2], *fields), "b.nii"))
        assert_allclose(image.affine[:3], [[0.05, 0, 0, 1], [0, 0.05, 0, 0], [0, 0, 20, 10]])
        self.assertEqual(image.header.get_xyzt_units()[0], "mm")
        plane = read("image(2)[]", nrrd("a.nrrd", [2, 2], "spacings: 5 2", 'units: "microns" "m"'))
        assert_allclose(plane.directions, np.diag([0.005, 2000]))

    def test_extents_and_spacings(self):
        for centres, origin in [("node node", [10, 20]), ("cell ???", [11, 22])]:
            fields = ["spacings: 2 4", "axis mins: 10 20", f"centers: {centres}"]
            assert_array_equal(read("image(2)[]", nrrd("a.nrrd", [2, 2], *fields)).origin, origin)
        image = read("image(3)[]", nrrd("a.nrrd", [2, 2, 2], "space: LPS", "spacings: 2 3 4"))
        assert_array_equal(image.directions, np.diag([2, 3, 4]))

    def test_numbers_as_windows_prints_them(self):
        words = ["1.#INF", "-1.#INF00", "1.#QNAN", "-1.#IND", "-nan(ind)"]
        image = read("image(1)[]", nrrd("a.nrrd", [5], data=words))
        assert_array_equal(image, [np.inf, -np.inf, np.nan, np.nan, np.nan])


class Spaces(unittest.TestCase):
    def test_an_archive_keeps_its_space(self):
        path = copy("image(3)[]", copy("image(3)[]", LPS_SCAN, "a.npz"), "b.nii")
        assert_array_equal(nib.load(path).affine[:3, 3], [-10, -20, 30])

    def test_an_archive_without_a_header_is_in_the_space_that_it_meets(self):
        np.savez("a.npz", samples=np.ones((2, 2, 2)), origin=[1, 2, 3], directions=np.eye(3))
        assert_array_equal(nib.load(copy("image(3)[]", "a.npz", "b.nii")).affine[:3, 3], [1, 2, 3])
        image = read("image(3)[]", "a.npz", before=LPS_SCAN)
        self.assertEqual((list(image.origin), image.space), ([1, 2, 3], "LPS"))

    def test_a_nrrd_that_names_no_space_lies_where_itk_puts_it(self):
        fields = ["space dimension: 2", "space directions: (2,0) (0,3)", "space origin: (5,6)"]
        plane = nrrd("a.nrrd", [4, 3], *fields)
        affine = nib.load(copy("image(2)[]", plane, "a.nii")).affine
        assert_array_equal(affine[:2], [[-2, 0, 0, -5], [0, -3, 0, -6]])
        difference = compiled("input image(2)[] a; input image(2)[] b; output auto d = a - b;")
        for a, b in [(plane, "a.nii"), ("a.nii", plane)]:
            assert_array_equal(difference.run(a=a, b=b)["d"], np.zeros((3, 4)))
        # Beside a volume it may be a lookup table.
        assert_array_equal(read("image(2)[]", plane, before=RAS_SCAN).origin, [5, 6])

    def test_an_array_gains_no_orientation(self):
        np.save("a.npy", np.ones((2, 2, 2)))
        header = nib.load(copy("image(3)[]", "a.npy", "b.nii")).header
        self.assertEqual([header[f] for f in ("sform_code", "qform_code", "xyzt_units")], [0, 0, 0])

    def test_slices_of_one_plane_line_up(self):
        affine = oblique(5)
        shifted = affine @ np.array([[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
        data = np.arange(12).reshape(4, 3, 1)
        moved = compiled("""input image(2)[] a; input image(2)[] b;
            output auto moved = sample(tent ⊛ clamp(a), b);""")
        program = moved.program(a=nifti("a.nii", data, affine), b=nifti("b.nii", data[1:], shifted))
        assert_allclose(program.run()["moved"], data[1:, :, 0].T, atol=1e-3)
        program.write("moved", "moved.nrrd")
        assert_allclose(read_nrrd("moved.nrrd")[2], shifted, atol=1e-5)

    def test_an_axial_plane_keeps_its_height(self):
        affine = np.array([[2, 0, 0, 10], [0, 3, 0, 20], [0, 0, 4, 30], [0, 0, 0, 1.0]])
        for shape in [(2, 3), (2, 3, 1)]:
            middle = copy("image(2)[]", nifti("a.nii", np.ones(shape), affine), "b.nrrd")
            self.assertEqual(read_nrrd(middle)[1].shape, shape[::-1])
            image = nib.load(copy("image(2)[]", middle, "c.nii"))
            self.assertEqual(image.shape, shape)
            assert_array_equal(image.affine, affine)

    def test_a_coronal_slice_in_memory(self):
        affine = np.array([[2, 0, 0, 0], [0, 0, 1, 7], [0, 3, 0, 0], [0, 0, 0, 1.0]])
        image = nib.Nifti1Image(np.float32([[0, 1, 2], [3, 4, 5]]), affine)
        library = compiled("""export function (real, real) f(image(2)[] x) =
            ((tent ⊛ clamp(x))(real(to_world(x, [1, 1]))), real(|directions(x)[:, 1]|));""")
        self.assertEqual(library.f(image), (4, 3))
        assert_array_equal(
            dslc.Image.from_nibabel(image).in_space("LPS").to_nibabel().affine, affine
        )

    def test_singular_directions_in_memory(self):
        flat = dslc.Image(np.ones((2, 2)), directions=[[1, 2], [2, 4]])
        with self.assertRaisesRegex(dslc.RunError, "'x': the image has .* zero or parallel"):
            read("image(2)[]", flat)
        with self.assertRaisesRegex(ValueError, "argument 'x' .* zero or parallel"):
            compiled("export function real f(image(2)[] x) = sum(x);").f(flat)


class Sources(unittest.TestCase):
    TEXT = """input image(3)[5] a; input image(3)[5] b;
        output auto doubled = 2 * b;
        output auto small = make_image({1, 1, 1}, [3, 3, 3], identity[3], function(int[3] i) = 1.0);
        """

    def test_each_output_speaks_for_its_own_source(self):
        a = nifti("a.nii", np.ones((2, 2, 2, 5)), step=2.5, code=4)
        b = nifti("b.nii", np.ones((2, 2, 2, 5)), step=0.75, code=3)
        Path("two.dsl").write_text(self.TEXT)
        outputs = ["--output-doubled", "d.nii", "--output-small", "s.nii"]
        for words in [["--", "-a", a, "-b", b], ["--backend=c", "-D", f"b={b}", "--", "-a", a]]:
            command("run", "two.dsl", "-O0", *words, *outputs)
            header = nib.load("d.nii").header
            self.assertEqual((header["pixdim"][4], header["sform_code"]), (0.75, 3))
            self.assertIn(nib.load("s.nii").header["sform_code"], (3, 4))
        text = "export function auto f(image(3)[5] a, image(3)[5] b) = 2 * b;"
        header = compiled(text).f(nib.load(a), nib.load(b)).to_nibabel().header
        self.assertEqual((header["pixdim"][4], header["sform_code"]), (0.75, 3))
        Path("f.dsl").write_text(text)
        command("call", "f.dsl", a, b, "-o", "called.nii")
        self.assertEqual(nib.load("called.nii").header["pixdim"][4], 0.75)

    def test_a_series_in_space_and_time(self):
        steps = "space directions: (1,0,0,0) (0,1,0,0) (0,0,1,0) (0,0,0,2.5)"
        fields = ["space: RAST", steps, 'space units: "mm" "mm" "mm" "min"']
        header = nib.load(
            copy("image(3)[5]", nrrd("a.nrrd", [2, 2, 2, 5], *fields), "b.nii")
        ).header
        self.assertEqual((header["pixdim"][4], header.get_xyzt_units()), (150, ("mm", "sec")))

    def test_gradients_follow_a_diffusion_series(self):
        dwi = voxel("a.nrrd", "list", range(5), "LPS", TURN, "DWMRI_gradient_0000:=1 0 0")
        program = compiled("input image(3)[] first; input image(3)[5] x; output auto y = 2 * x;")
        program = program.program(first=RAS_SCAN, x=dwi)
        program.run()
        program.write("y", "b.nrrd")
        text = Path("b.nrrd").read_bytes()
        self.assertIn(b"measurement frame: (0,-1,0) (1,0,0) (0,0,1)\n", text)
        self.assertIn(b"DWMRI_gradient_0000:=1 0 0\n", text)


class Components(unittest.TestCase):
    def test_the_measurement_frame_is_applied(self):
        vector = voxel("v.nrrd", "vector", [1, 2, 3], "LPS", TURN)
        assert_array_equal(read("image(3)[3]", vector).samples.ravel(), [-2, 1, 3])
        assert_array_equal(
            read("spatial image(3)[3]", vector, RAS_SCAN).samples.ravel(), [2, -1, 3]
        )
        assert_array_equal(read("multichannel image(3)[3]", vector).samples.ravel(), [1, 2, 3])
        tensor = voxel("t.nrrd", "3D-masked-symmetric-matrix", [1, 1, 2, 3, 4, 5, 6], "LPS", TURN)
        turned = [[4, -2, -5], [-2, 1, 3], [-5, 3, 6]]
        assert_array_equal(read("image(3)[3,3]", tensor).samples[0, 0, 0], turned)
        assert_array_equal(read("image(3)[7]", tensor).samples.ravel(), [1, 4, -2, -5, 1, 3, 6])
        in_ras = nib.load(copy("image(3)[3,3]", tensor, "t.nii")).get_fdata().ravel()
        assert_array_equal(in_ras, [4, -2, 1, 5, -3, 6])

    def test_a_bad_frame_is_refused(self):
        for frame, cause in [
            ("(1,0,0) (0,1,0)", "malformed"),
            ("(1,0,0) " * 3, "zero or parallel"),
        ]:
            path = voxel("v.nrrd", "vector", [1, 2, 3], "LPS", f"measurement frame: {frame}")
            with self.assertRaisesRegex(dslc.RunError, f"v.nrrd.*{cause}"):
                read("image(3)[3]", path)

    def test_nifti_lists_the_lower_triangle(self):
        path = nifti("t.nii", np.arange(1, 7).reshape(1, 1, 1, 1, 6), intent=1005)
        for source in (path, nib.load(path)):
            matrix = read("image(3)[3,3]", source).samples[0, 0, 0]
            assert_array_equal(matrix, [[1, 2, 4], [2, 3, 5], [4, 5, 6]])
        fields, stored, _ = read_nrrd(copy("image(3)[3,3]", path, "t.nrrd"))
        self.assertTrue(fields["kinds"].startswith("3D-symmetric-matrix"))
        assert_array_equal(stored.ravel(), [1, 2, 4, 3, 5, 6])

    def test_a_result_that_is_not_symmetric_is_written_whole(self):
        path = nifti("t.nii", np.arange(1, 7).reshape(1, 1, 1, 1, 6), intent=1005)
        program = compiled("""input image(3)[3,3] x; output auto y =
            make_image(x, function(int[3] i) = x[0, 0, 0] + [1, 0, 0] ⊗ [0, 1, 0]);""").program(
            x=path
        )
        program.run()
        program.write("y", "y.nii")
        assert_array_equal(nib.load("y.nii").get_fdata().ravel(), [1, 3, 4, 2, 3, 5, 4, 5, 6])

    def test_vectors_in_another_space_need_a_declaration(self):
        lps = dslc.Image(np.float32([1, 2, 3]).reshape(1, 1, 1, 3), np.zeros(3), space="LPS")
        remedies = "LPS space.*'spatial image'.*'multichannel image'"
        for source in (
            ITK_WARP,
            voxel("v.nrrd", "vector", [1, 2, 3], "LPS"),
            nib.load(ITK_WARP),
            lps,
        ):
            with self.assertRaisesRegex(dslc.RunError, remedies):
                read("image(3)[3]", source, RAS_SCAN)
            for word, wanted in [("spatial", [-1, -2, 3]), ("multichannel", [1, 2, 3])]:
                image = read(f"{word} image(3)[3]", source, RAS_SCAN)
                assert_array_equal(image.samples.ravel(), wanted)
        library = compiled(
            "\n".join(
                f"export function vec3 {word or 'plain'}(image(3)[] a, {word} image(3)[3] b)"
                "= b[0, 0, 0];"
                for word in ("", "spatial", "multichannel")
            )
        )
        for source in (nib.load(ITK_WARP), lps):
            with self.assertRaisesRegex(ValueError, remedies):
                library.plain(nib.load(RAS_SCAN), source)
            assert_array_equal(library.spatial(nib.load(RAS_SCAN), source), [-1, -2, 3])
            assert_array_equal(library.multichannel(nib.load(RAS_SCAN), source), [1, 2, 3])
        assert_array_equal(lps.samples.ravel(), [1, 2, 3])

    def test_declarations_reach_loads_structs_and_calls(self):
        Path("load.dsl").write_text(f"""spatial image(3)[3] warp = load_image("{ITK_WARP}");
            print(warp[0, 0, 0]);""")
        for words in [[], ["--no-embed-loads"]]:
            self.assertEqual(command("run", "load.dsl", "-O0", *words), "[-1,-2,3]")
        Path("call.dsl").write_text("function vec3 f<n>(spatial image(n)[n] w) = w[0, 0, 0];")
        self.assertEqual(command("call", "call.dsl", ITK_WARP), "[-1,-2,3]\n")
        library = compiled("""struct S { image(3)[] scan; spatial image(3)[3] warp; }
            input S s; output vec3 v = s.warp[0, 0, 0];""")
        pair = {"scan": nib.load(RAS_SCAN), "warp": nib.load(ITK_WARP)}
        assert_array_equal(library.run(s=pair)["v"], [-1, -2, 3])

    def test_only_vectors_are_converted_on_the_way_out(self):
        program = compiled("""input image(3)[] scan; input spatial image(3)[3] warp;
            output auto twice = 2 * warp;
            output multichannel image(3)[3] shade = abs(warp);
            output auto whole = int16(warp);
            output auto colour = make_image(scan, function(int[3] i) = [1.0, 2, 3]);
            output spatial image(3)[3] slope = colour;""").program(scan=RAS_SCAN, warp=ITK_WARP)
        program.run()
        wanted = {"twice": ([2, 4, 6], 1007), "shade": ([1, 2, 3], 0)}
        wanted |= {"colour": ([1, 2, 3], 0), "slope": ([-1, -2, 3], 1007)}
        wanted["whole"] = ([-1, -2, 3], 0)
        for name, (vector, intent) in wanted.items():
            program.write(name, "out.nii")
            for image in (nib.load("out.nii"), program[name].to_nibabel()):
                assert_array_equal(image.get_fdata()[0, 0, 0].ravel(), vector, name)
                self.assertEqual(image.header["intent_code"], intent, name)

    def test_a_result_can_be_declared_spatial(self):
        text = """export function spatial image(3)[3] f(image(3)[] scan) =
            make_image(scan, function(int[3] i) = [1.0, 2, 3]);"""
        Path("result.dsl").write_text(text)
        command("call", "result.dsl", RAS_SCAN, "-o", "result.nii")
        for image in (nib.load("result.nii"), compiled(text).f(nib.load(RAS_SCAN)).to_nibabel()):
            assert_array_equal(image.get_fdata()[0, 0, 0], [[-1, -2, 3]])

    def test_a_grid_of_strands_can_be_a_warp(self):
        Path("grid.dsl").write_text("""input image(3)[] scan;
            strand S(int i) { output vec3 v = [1, 2, 3] + scan[0, 0, 0]; update { stabilize; } }
            create_array { S(i + j + k) | i in 0..1, j in 0..1, k in 0..1 }""")
        command("run", "grid.dsl", "--", "-scan", RAS_SCAN, "--displacement", "v", "-o", "v.nii")
        assert_array_equal(nib.load("v.nii").get_fdata()[1, 1, 1], [[-1, -2, 3]])

    def test_fsl_warps_are_refused(self):
        with self.assertRaisesRegex(dslc.RunError, "fsl.nii.*FSL"):
            read("spatial image(3)[3]", nifti("fsl.nii", np.ones((1, 1, 1, 3)), intent=2006))

    def test_wrong_declarations(self):
        for text, cause in [
            ("input vector image(3)[3] x;", "'spatial' or 'multichannel', not 'vector'"),
            ("input spatial image(3)[2] x;", "one component for each"),
            ("input spatial image<int16>(3)[3] x;", "real vectors"),
        ]:
            with self.assertRaisesRegex(dslc.CompileError, cause):
                dslc.compile(text + " print(size(x));")

    def test_diderot_takes_a_file_as_stored(self):
        fields = [TURN, 'space units: "um" "um" "um"']
        voxel("v.nrrd", "vector", [1, 2, 3], "LPS", *fields)
        Path("old.diderot").write_text("""#version 2.0
            field#0(3)[3] F = tent ⊛ clamp(load_image("v.nrrd"));
            strand S(int i) { output real x = 0; update { print(F([0, 0, 0])); stabilize; } }
            create_array { S(i) | i in 0..0 }""")
        self.assertEqual(command("run", "old.diderot", "-O0"), "[1,2,3]")


unittest.main(argv=sys.argv[:1])
