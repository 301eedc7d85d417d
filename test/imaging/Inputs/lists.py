"""Programs that take many scans: as a list, or by names that they compute."""

from pathlib import Path

import nibabel
import numpy as np
import SimpleITK as itk
from numpy.testing import assert_allclose
from scans import command, noise, run_named

import dslc

SCANS = {1: noise(4, 5, 6), 2: noise(3, 2, 7), 10: noise(4, 5, 6)}
GREATEST = max(values.max() for values in SCANS.values())
AFFINE = nibabel.affines.from_matvec(np.diag([1.0, 2, 3]), [5, 6, 7])
for number, values in SCANS.items():
    nibabel.Nifti1Image(values, AFFINE).to_filename(f"scan{number}.nii.gz")
itk.WriteImage(itk.ReadImage("scan10.nii.gz"), "other.nrrd")
MODES = [], ["-O0"], ["--backend=c"]


def run(source, words="", status=0, flags=()):
    Path("program.dsl").write_text(source)
    return command("run", "program.dsl", *flags, "--", *words.split(), status=status)


def lists():
    table = r"""
        input image(3)[][] scans;
        input int first = 0;
        function real brightest(image(3)[][] some) = max{ max(scan) | scan in some };
        foreach (int k in first..<length(scans)) {
            print(scans.names[k], " ", size(scans[k])[0], " ", origin(scans[k])[0], " ",
                  mean(scans[k]), "\n");
        }
        print("all 0 0 ", brightest(scans), "\n");"""
    for flags in MODES:
        printed = run(table, "-scans scan*.gz other.nrrd", flags=flags)
        rows = [line.split() for line in printed.splitlines()]
        assert [row[0] for row in rows[:4]] == [f"scan{k}.nii.gz" for k in SCANS] + ["other.nrrd"]
        expected = [[len(v), 5, v.mean()] for v in [*SCANS.values(), SCANS[10]]]
        assert_allclose(np.float64([r[1:] for r in rows]), [*expected, [0, 0, GREATEST]], rtol=1e-5)
    assert "index -1 is out of range" in run(table, "-scans other.nrrd -first -1", 1)
    assert '"none*.nii" matches no file' in run(table, "-scans none*.nii", 1)
    assert '"absent.nii" cannot be opened' in run(table, "-scans other.nrrd absent.nii", 1)
    assert "cannot be image(3)[][]" in run("input image(3)[][] a; output auto b = a;", "", 1)

    average = """
        input image(3)[][] scans;
        image(3)[] total = 0 * scans[0];
        foreach (image(3)[] scan in scans) { total += scan; }
        output auto middle = total / length(scans);
        output auto top = make_image(total, function(auto at) = max{ I[at] | I in scans });"""
    run(average, "-scans scan1.nii.gz other.nrrd -o-middle middle.nii -o-top top.nii")
    top = np.maximum(SCANS[1], SCANS[10])
    assert_allclose(nibabel.load("middle.nii").get_fdata(), (SCANS[1] + SCANS[10]) / 2)
    assert_allclose(nibabel.load("top.nii").get_fdata(), top)
    assert_allclose(nibabel.load("middle.nii").affine, AFFINE)
    assert "different sizes" in run(average, "-scans scan?.nii.gz", 1)
    library = dslc.compile(average)
    for scans in "scan1*.gz", ["scan1.nii.gz", Path("other.nrrd")]:
        assert_allclose(library.run(scans=scans)["top"].samples.T, top)


def computed_names():
    source = """
        input string[] names;
        input string last = "scan1.nii.gz";
        image(3)[] kept = load_image(last);
        foreach (string name in names) {
            image(3)[] scan = load_image(name);
            print(mean(scan), " ", origin(scan)[0], " ");
            if (max(scan) > max(kept)) { kept = scan; }
        }
        print(max(kept));"""
    expected = [SCANS[2].mean(), 5, SCANS[10].mean(), 5, GREATEST]
    for flags in MODES:
        printed = run(source, "-names scan2.nii.gz,other.nrrd", flags=flags)
        assert_allclose(np.float64(printed.split()), expected, rtol=1e-5)
    message = run(source, "-names a,b -last absent.nii", 1)
    assert 'program.dsl:4:38: error: image file "absent.nii" cannot be opened' in message, message
    load = "function real f(string name) { image(3)[] I = load_image(name); return mean(I); }"
    assert "exported function cannot load" in run("export " + load, "", 1)
    strands = """input string name;
        strand S(int i) { output real x = 0; update { x = f(name); stabilize; } }
        create_array { S(i) | i in 0..3 }"""
    assert "a strand cannot load" in run(load + strands, "", 1)


run_named(globals())
