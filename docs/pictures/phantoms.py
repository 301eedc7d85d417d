"""Inputs for the gallery's whole jobs, with what the jobs should find in them."""

from pathlib import Path

import nibabel
import numpy as np
import pydicom
from PIL import Image
from scipy import ndimage

TEMPLATES = Path("/usr/share/mricron/templates")
random = np.random.default_rng(1)


def write_chest(folder):
    """A CT series of a spine and ribs on a table. Gives the volume of the bones."""
    z, y, x = np.ogrid[:100, :120, :160]
    z, y, x = 2.0 * z, 1.5 * (y - 60), 1.5 * (x - 80)
    girth = np.hypot(x / 1.4, y) / (1 - 0.3 * (z / 200) ** 2)
    spine = np.hypot(x, y - 50) < 13 + 3 * np.cos(z * np.pi / 14)
    ribs = (np.hypot(girth - 62, (z - 0.25 * y) % 28 - 14) < 4.5) & (y > -52 + 0.1 * z)
    bones = (spine | ribs) & (abs(z - 0.25 * y - 98) < 84)
    parts = ndimage.label(bones)[0]
    bones = parts == parts[50, 93, 80]
    values = np.where(bones | (y > 84), 600.0, np.where(girth < 76, 0, -1000))
    values = ndimage.gaussian_filter(values, 0.6) + random.normal(0, 20, values.shape)
    Path(folder).mkdir()
    series = pydicom.uid.generate_uid()
    for number, pixels in enumerate(np.uint16(values.clip(-1024) + 1024)):
        data = pydicom.Dataset()
        data.file_meta = pydicom.dataset.FileMetaDataset()
        data.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
        data.is_little_endian, data.is_implicit_VR = True, False
        data.SOPClassUID, data.SeriesInstanceUID = pydicom.uid.CTImageStorage, series
        data.SOPInstanceUID, data.Modality = pydicom.uid.generate_uid(), "CT"
        data.ImagePositionPatient = [0, 0, 2 * number]
        data.ImageOrientationPatient, data.PixelSpacing = [1, 0, 0, 0, 1, 0], [1.5, 1.5]
        data.Rows, data.Columns = pixels.shape
        data.SamplesPerPixel, data.PhotometricInterpretation = 1, "MONOCHROME2"
        data.BitsAllocated, data.BitsStored, data.HighBit, data.PixelRepresentation = 16, 16, 15, 0
        data.RescaleSlope, data.RescaleIntercept, data.PixelData = 1, -1024, pixels.tobytes()
        data.save_as(Path(folder, f"{number}.dcm"), write_like_original=False)
    return bones.sum() * 2 * 1.5 * 1.5


def write_cells(path):
    """Round cells, many of which touch. Gives their centres."""
    centres, picture = [], np.full((220, 220), 20.0)
    for centre in random.uniform(14, 206, (300, 2)):
        if all(np.linalg.norm(centre - other) > 20 for other in centres):
            centres.append(centre)
            distances = np.linalg.norm(np.indices(picture.shape).T - centre, axis=-1)
            picture[distances < random.uniform(9, 11.5)] = random.uniform(140, 200)
    picture = ndimage.gaussian_filter(picture, 1) + random.normal(0, 12, picture.shape)
    Image.fromarray(np.uint8(picture.clip(0, 255))).save(path)
    return np.array(centres)


def write_fibres(stem):
    """A diffusion series of rings of fibres, with FSL's tables. Gives each voxel's direction."""
    places = np.moveaxis(np.indices((96, 96, 96)), 0, -1) - 47.7
    fibres = np.zeros(places.shape)
    for axis, radius in zip(np.eye(3), (36, 26, 15), strict=True):
        along = np.cross(axis, places)
        length = np.linalg.norm(along, axis=-1)
        is_in = np.hypot(length - radius, places @ axis) < 4.5
        fibres[is_in] = (along / length[..., None])[is_in]
    directions = random.normal(size=(21, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    b = np.r_[0, np.full(20, 1000)]
    signal = np.exp(-b * (4e-4 + 1.3e-3 * (fibres @ directions.T) ** 2))
    signal *= np.linalg.norm(places, axis=-1, keepdims=True) < 45
    signal = np.int16(abs(1000 * signal + random.normal(0, 15, signal.shape)))
    nibabel.Nifti1Image(signal, np.diag([-2.0, 2, 2, 1])).to_filename(f"{stem}.nii")
    np.savetxt(f"{stem}.bval", b[None])
    np.savetxt(f"{stem}.bvec", directions.T)
    return fibres


def write_other_head(path):
    """MRIcron's head, warped and in another contrast. Gives the labels that it then has."""
    head, labels = (nibabel.load(TEMPLATES / name) for name in ("ch2.nii.gz", "aal.nii.gz"))
    x, y, z = np.indices(head.shape, np.float32)[:, ::2, ::2, ::2]
    places = [
        x + 0.12 * (y - 108) + 4 * np.sin(y / 22),
        y - 0.1 * (x - 90) + 4 * np.sin(z / 25 + x / 30) + 5,
        z + 3 * np.cos(x / 20),
    ]
    values = ndimage.map_coordinates(head.get_fdata(), places, order=1)
    values = np.interp(values, [0, 10, 35, 85, 115, 255], [0, 0, 220, 130, 80, 120])
    values = np.float32(values + random.normal(0, 3, values.shape))
    nibabel.Nifti1Image(values, head.affine * [2, 2, 2, 1]).to_filename(path)
    return ndimage.map_coordinates(np.asarray(labels.dataobj), places, order=0)


def read_stl(path):
    """The three corners of each triangle."""
    facet = [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "u2")]
    return np.float64(np.fromfile(path, facet, offset=84)["corners"])
