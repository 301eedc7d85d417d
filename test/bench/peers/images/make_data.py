"""make_data.py FOLDER [N]: writes the images that the six programs read, with every Nth sample.

The head is `ch2` of Debian's mricron-data. Its background is masked, so `noisy/` has it with a
scanner's noise. The others are seeded.
"""

import gzip
import sys
from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage

HEAD = "/usr/share/mricron/templates/ch2.nii.gz"
random = np.random.default_rng(0)


def write(name, samples, origin, step=1.0, kind=None):
    """The last axes of `samples` are those of a sample, if it has a `kind`."""
    dim, every = len(origin), int(sys.argv[2]) if len(sys.argv) > 2 else 1
    samples, step = samples[(slice(None, None, every),) * dim], step * every
    sizes = list(samples.shape[:dim][::-1])
    directions = [f"({','.join(str(step * (a == b)) for b in range(dim))})" for a in range(dim)]
    kinds = ["space"] * dim
    if kind:
        sizes.insert(0, samples[(0,) * dim].size)
        directions.insert(0, "none")
        kinds.insert(0, kind)
    header = f"""NRRD0004
type: {"unsigned char" if samples.dtype == np.uint8 else "float"}
dimension: {len(sizes)}
space dimension: {dim}
sizes: {" ".join(map(str, sizes))}
space directions: {" ".join(directions)}
kinds: {" ".join(kinds)}
endian: little
encoding: gzip
space origin: ({",".join(map(str, origin))})

"""
    Path(sys.argv[1], name).parent.mkdir(parents=True, exist_ok=True)
    Path(sys.argv[1], name).write_bytes(header.encode() + gzip.compress(samples.tobytes(), 1))


def smooth(shape, sigma):
    noise = ndimage.gaussian_filter(random.standard_normal(shape), sigma, mode="wrap")
    return noise / noise.std()


def tensors():
    """Winding fibres of varying linearity, within an ellipsoid."""
    shape = (52, 72, 52)
    along = np.stack([smooth(shape, 5) for _ in range(3)], -1)
    along /= np.linalg.norm(along, axis=-1, keepdims=True)
    linearity = np.clip(0.25 + 0.4 * smooth(shape, 2), 0, 1)[..., None, None]
    diffusion = 0.5 * np.eye(3) + linearity * along[..., None] * along[..., None, :]
    z, y, x = np.meshgrid(*(np.linspace(-1.2, 1.2, n) for n in shape), indexing="ij")
    return (diffusion * (x * x + y * y + z * z < 1)[..., None, None]).astype(np.float32)


head = np.asarray(nibabel.load(HEAD).dataobj, np.uint8).T
write("volume.nrrd", head, (-90, -125, -71))
write("dti.nrrd", tensors(), (-69, -96, -89), step=2.7, kind="3D-matrix")
wind = np.stack([7 * smooth((181, 360), 6) for _ in range(2)], -1).astype(np.float32)
write("flow2d.nrrd", wind, (-180, -90), kind="2-vector")
photo = 128 + 55 * smooth((512, 512), 30) + 15 * smooth((512, 512), 2)
write("photo.nrrd", np.clip(photo, 0, 255).astype(np.uint8), (0, 0))
noisy = np.hypot(head + random.normal(0, 4, head.shape), random.normal(0, 4, head.shape))
write("noisy/volume.nrrd", np.clip(noisy.round(), 1, 255).astype(np.uint8), (-90, -125, -71))
