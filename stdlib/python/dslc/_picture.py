"""A picture of an image, for a notebook."""

import itertools
import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._geometry import ANATOMICAL_SPACES, conversion

_SIDE = 256  # in pixels, for the longest axis of a volume; a plane has twice as many
_GAP = 4


def png_of(samples: NDArray[Any], directions: NDArray[Any], space: str | None) -> bytes | None:
    """A plane, or the three middle ones of a volume, to scale. Of a series it shows the first."""
    while len(directions) > 3:
        samples, directions = samples[0], directions[:3, :3]
    dim = len(directions)
    if dim < 2 or samples.size == 0:
        return None
    steps = np.linalg.norm(directions, axis=0)[::-1]
    if dim == 3 and space in ANATOMICAL_SPACES:  # superior and anterior are up
        in_ras = conversion(space, "RAS")[:3, :3] @ directions
        orders = itertools.permutations(range(3))
        world = max(orders, key=lambda w: float(abs(in_ras[w, range(3)]).prod()))
        order = [2 - world.index(axis) for axis in (2, 1, 0)]
        flips = [
            (in_ras[world[2 - axis], 2 - axis] > 0) != (n == 2) for n, axis in enumerate(order)
        ]
        samples = samples.transpose([*order, *range(3, samples.ndim)])
        samples, steps = np.flip(samples, tuple(np.flatnonzero(flips))), steps[order]
    lengths = steps * samples.shape[:dim]
    sizes = np.maximum(1, np.rint(lengths / lengths.max() * _SIDE * (4 - dim))).astype(int)
    nearest = [
        (2 * np.arange(n) + 1) * m // (2 * n) for n, m in zip(sizes, samples.shape, strict=False)
    ]
    if dim == 2:
        planes = [samples[np.ix_(*nearest)]]
    else:
        planes = [
            samples.take(samples.shape[axis] // 2, axis)[
                np.ix_(*nearest[:axis], *nearest[axis + 1 :])
            ]
            for axis in range(3)
        ]
    return _encoded(_side_by_side(_as_bytes(planes)))


def _as_bytes(planes: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Three or four components are colours, and any others show their norm."""
    has_colours = planes[0].shape[2:] in ((3,), (4,))
    if has_colours and planes[0].dtype == np.uint8:
        return [plane[..., :3] for plane in planes]
    planes = [np.abs(p) if p.dtype.kind == "c" else p.astype(float) for p in planes]
    if has_colours:
        planes = [plane[..., :3] for plane in planes]
    elif planes[0].ndim > 2:
        planes = [np.linalg.norm(p.reshape(*p.shape[:2], -1), axis=2) for p in planes]
    finite = np.concatenate([plane[np.isfinite(plane)] for plane in planes])
    low, high = np.percentile(finite, [0.1, 99.9]) if finite.size else (0, 0)
    if finite.size and low == high:
        low, high = finite.min(), finite.max()
    shares = [np.nan_to_num((plane - low) / (high - low or 1)).clip(0, 1) for plane in planes]
    return [np.atleast_3d(np.rint(255 * share)).astype(np.uint8) for share in shares]


def _side_by_side(planes: list[NDArray[Any]]) -> NDArray[Any]:
    height = max(len(plane) for plane in planes)
    spare = [height - len(plane) for plane in planes]
    padded = [
        np.pad(plane, [(rows // 2, rows - rows // 2), (_GAP * (number > 0), 0), (0, 0)])
        for number, (plane, rows) in enumerate(zip(planes, spare, strict=True))
    ]
    return np.concatenate(padded, axis=1)


def _encoded(pixels: NDArray[Any]) -> bytes:
    """NumPy is all that the package may count on."""
    height, width, channels = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), [(0, 0), (1, 0)])  # each starts with its filter
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8, channels - 1),
        b"IDAT" + zlib.compress(rows.tobytes()),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
