"""Writes DICOM series, and compares what dslc reads with SimpleITK and pydicom."""

import shutil
import warnings
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as itk
from numpy.testing import assert_allclose
from pydicom import uid
from scans import command, random, run_named

import dslc

TURN = np.linalg.qr(random.normal(size=(3, 3)))[0]
TURN *= np.linalg.det(TURN)
ORIGIN = np.array([-90.5, 20.25, 300])
SECRETS = {"PatientName": "Secret^Name", "PatientID": "SECRET-ID", "StudyDescription": "secret"}
COPIER = dslc.compile("input image<float64>(3)[] scan; output auto copy = scan;")
SERIES = dslc.compile("input multichannel image<float64>(3)[?] scan; output auto copy = scan;")


def text(numbers):
    return [f"{number:.8f}" for number in numbers]


def item(**attributes):
    data = pydicom.Dataset()
    data.update(attributes)
    return [data]


def instance(pixels, kind=uid.CTImageStorage, **attributes):
    data = item(SOPClassUID=kind, SOPInstanceUID=uid.generate_uid(), Modality="CT", **SECRETS)[0]
    data.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
    data.update(attributes)
    return data


def position(height):
    return text(ORIGIN + height * TURN[:, 2])


def series(folder, volume, number=1, change=lambda data, k: None, **attributes):
    """Neither the names nor the instance numbers follow the positions."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    identity, paths = uid.generate_uid(), []
    for k, name in enumerate(random.permutation(len(volume))):
        usual = {
            "SeriesInstanceUID": identity,
            "SeriesNumber": number,
            "InstanceNumber": name + 1,
            "ImagePositionPatient": position(2.5 * k),
            "ImageOrientationPatient": text(TURN[:, :2].T.ravel()),
            "PixelSpacing": [0.9, 0.7],
            "SliceThickness": 4,
        }
        data = instance(volume[k], **usual | attributes)
        change(data, k)
        paths.append(Path(folder, f"s{number}-{name}.dcm"))
        data.save_as(paths[-1], enforce_file_format=True)
    return paths


def volume(kind=np.int16, slices=6):
    limits = np.iinfo(kind)
    return random.integers(limits.min, limits.max, (slices, 40, 36), kind)


def ours(path):
    return COPIER.run(scan=str(path))["copy"]


def agree(path, values):
    names = itk.ImageSeriesReader.GetGDCMSeriesFileNames(path) if Path(path).is_dir() else path
    found, expected = ours(path), dslc.Image.from_simpleitk(itk.ReadImage(names, itk.sitkFloat64))
    assert found.space == "LPS"
    assert_allclose(found.samples, values, err_msg=path)
    assert_allclose(found.samples, expected.samples, err_msg=path)
    assert_allclose(found.origin, expected.origin, atol=1e-4, err_msg=path)
    assert_allclose(found.directions, expected.directions, atol=1e-5, err_msg=path)


def recompress(path, compressor):
    """SimpleITK encodes the pixels, and the rest of the file stays."""
    data = pydicom.dcmread(path)
    itk.WriteImage(
        itk.GetImageFromArray(data.pixel_array), "coded.dcm", True, compressor=compressor
    )
    coded = pydicom.dcmread("coded.dcm")
    assert coded.file_meta.TransferSyntaxUID.is_compressed
    data.file_meta.TransferSyntaxUID = coded.file_meta.TransferSyntaxUID
    data.add(coded["PixelData"])
    data.save_as(path)


def syntax(name):
    return lambda data, _: setattr(data.file_meta, "TransferSyntaxUID", name)


def in_runs(data, _):
    data.compress(uid.RLELossless)


def sound():
    for kind in np.int16, np.uint16, np.uint8:
        series(kind.__name__, values := volume(kind))
        agree(kind.__name__, values)
    for name, slope, intercept in ("whole", 1, -1024), ("fraction", 0.25, -3.5):
        series(name, values := volume(np.uint16), RescaleSlope=slope, RescaleIntercept=intercept)
        agree(name, np.float64(values) * slope + intercept)
    series("twelve", values := volume() // 16, BitsStored=12, HighBit=11)
    agree("twelve", values)
    changes = {
        "implicit": syntax(uid.ImplicitVRLittleEndian),
        "deflated": syntax(uid.DeflatedExplicitVRLittleEndian),
        "runs": in_runs,
    }
    for name, change in changes.items():
        series(name, values := volume(), change=change)
        agree(name, values)
    for compressor in "JPEG", "JPEG2000":
        for path in series(compressor, values := volume() // 16):
            recompress(path, compressor)
        agree(compressor, values)
    agree(str(series("single", values := volume(slices=1), SpacingBetweenSlices=1)[0]), values)

    shared = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=text(TURN[:, :2].T.ravel())),
        PixelMeasuresSequence=item(PixelSpacing=[0.9, 0.7], SpacingBetweenSlices=2.5),
        PixelValueTransformationSequence=item(RescaleSlope=2, RescaleIntercept=-5),
    )
    values = volume()
    for name, order in ("frames.dcm", np.arange(6)), ("shuffled.dcm", random.permutation(6)):
        places = [item(ImagePositionPatient=position(2.5 * k)) for k in order]
        data = instance(values[order], uid.EnhancedCTImageStorage)
        data.SharedFunctionalGroupsSequence = shared
        data.PerFrameFunctionalGroupsSequence = [item(PlanePositionSequence=p)[0] for p in places]
        data.save_as(name, enforce_file_format=True)
    agree("frames.dcm", 2.0 * values - 5)
    assert_allclose(ours("shuffled.dcm").samples, 2.0 * values - 5)


def choices():
    series("study", first := volume(), number=3, SeriesDescription="bone")
    series("study", second := volume(slices=4), number=7)
    Path("study/notes.txt").write_text("not DICOM")
    message = command("info", "study", status=1)
    assert "holds 2 series" in message and '#3 CT "bone", 36 x 40 x 6' in message, message
    with warnings.catch_warnings(record=True) as caught:
        assert_allclose(ours("study#3").samples, first)
        assert_allclose(ours("study#7").samples, second)
    assert "notes.txt" in str(caught[0].message)
    assert "names no series" in command("info", "study#4", status=1)
    series("disc/DICOM/patient/study", first)
    assert_allclose(ours("disc").samples, first)

    def in_two_frames(data, k):
        data.update({"AcquisitionNumber": k // 3, "ImagePositionPatient": position(k % 3)})

    series("times", first, change=in_two_frames)
    frames = SERIES.run(scan="times")["copy"].samples
    assert_allclose(frames, np.moveaxis(first.reshape(2, 3, 40, 36), 0, -1))


def faults():
    def refused(folder, *words):
        message = command("info", folder, status=1)
        assert all(str(word) in message for word in (folder, *words)), message

    paths = series("gap", volume())
    paths[2].unlink()
    refused("gap", "unevenly spaced", "5 mm", paths[1].name, paths[3].name)
    for share in 0.02, 0.1, 0.9:
        cut = series(f"cut{share}", volume())[4]
        cut.write_bytes(cut.read_bytes()[: int(share * cut.stat().st_size)])
        refused(f"cut{share}", cut.name)
    for name, value, cause in [
        ("ImageOrientationPatient", [1, 0, 0, 0, 1, 0], "orientation"),
        ("PixelSpacing", [1, 1], "pixel spacing"),
        ("Rows", 20, "size"),
    ]:
        odd = series(name, volume())[3]
        data = pydicom.dcmread(odd)
        setattr(data, name, value)
        data.save_as(odd)
        refused(name, "mixes", odd.name, cause)
    shutil.copy(series("twice", volume())[0], "twice/copy.dcm")
    refused("twice", "one image twice", "copy.dcm")
    Path("empty").mkdir()
    refused("empty", "no DICOM images")

    path = series("noise", volume(slices=1), change=in_runs)[0]
    original = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(40):
        changed = original.copy()
        changed[random.integers(132, 900, 4)] = random.integers(0, 256, 4)
        path.write_bytes(changed.tobytes())
        try:
            with warnings.catch_warnings(action="ignore"):
                assert ours(path).samples.size <= 40 * 36
        except dslc.RunError as error:
            assert path.name in str(error)


def privacy():
    series("private", volume())
    with COPIER.program(scan="private") as job:
        job.run()
        for ending in "nrrd", "nii", "mha", "mgh", "npz", "tif":
            job.write("copy", f"copy.{ending}")
            assert b"secret" not in Path(f"copy.{ending}").read_bytes().lower()
    assert "secret" not in command("info", "private").lower()


def samples():
    """Each of pydicom's sample files that both of us read has the same values."""
    agreed = 0
    warnings.simplefilter("ignore")
    for path in sorted((Path(pydicom.__file__).parent / "data/test_files").glob("*.dcm")):
        try:
            data = pydicom.dcmread(path, force=True)
            expected = pydicom.pixels.apply_rescale(data.pixel_array, data)
        except (AttributeError, RuntimeError, ValueError, TypeError):
            continue  # it has no pixels, or none that pydicom can decode
        try:
            found = SERIES.run(scan=str(path))["copy"].samples
        except dslc.RunError as error:
            print(error)
            assert "truncated" not in str(error)
            continue
        if data.PhotometricInterpretation == "PALETTE COLOR":
            expected = pydicom.pixels.apply_color_lut(expected, data)
            expected >>= 8 * expected.itemsize - data.BitsAllocated
        expected = expected.ravel() * float(data.get("DoseGridScaling", 1))
        is_lossy = data.file_meta.TransferSyntaxUID in uid.JPEGTransferSyntaxes
        assert_allclose(found.ravel(), expected, atol=6 * is_lossy + 1e-9, err_msg=path.name)
        agreed += 1
    print(agreed, "files agree")
    assert agreed >= 40


run_named(globals())
