"""Samples that are vectors or matrices: how they are packed, and how they change with the space."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._geometry import Header, Matrix, closest_axes, map_in

KINDS = ("vector", "matrix", "symmetric")


def are_spatial(header: Mapping[str, str]) -> bool:
    return header.get("components") in KINDS and header.get("declared") != "multichannel"


def positions(header: Mapping[str, str]) -> NDArray[Any]:
    """Where each entry of a packed matrix lies on the last axis."""
    side = int(header["packed_side"])
    places = np.arange(side * side).reshape(side, side)
    if header.get("packed_symmetric") == "true":
        triangle = np.tril_indices if header.get("packed_lower") == "true" else np.triu_indices
        rows, columns = triangle(side)
        places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return places + (header.get("packed_mask") == "true")


def unpacked(samples: NDArray[Any], header: Header) -> tuple[NDArray[Any], Header]:
    if "packed_side" not in header:
        return samples, header
    rest = {name: value for name, value in header.items() if not name.startswith("packed_")}
    return samples[..., positions(header)], rest


def side_and_rank(shape: tuple[int, ...], header: Mapping[str, str]) -> tuple[int, int]:
    """Of the vectors or matrices that a sample of this shape can hold, or else zeros."""
    if "packed_side" in header:
        return int(header["packed_side"]), 2
    if not shape or shape[-1] not in (2, 3):
        return 0, 0
    is_square = shape[-2:] == (shape[-1],) * 2 and header.get("components") != "vector"
    return shape[-1], 1 + is_square


def acting_part(flips: Matrix, side: int, header: Mapping[str, str]) -> Matrix:
    """In a slice, two components are those in its plane."""
    axes = closest_axes(map_in(header, "plane"), 2)[:2] if side == 2 else list(range(side))
    return np.diag(np.diag(flips)[axes])


def mapped(samples: NDArray[Any], header: Header, matrix: Matrix, rank: int) -> NDArray[Any]:
    if np.array_equal(matrix, np.eye(len(matrix))):
        return samples
    full, _ = unpacked(samples, header)
    for _ in range(rank):
        # Factors of 0 are left out, so that a NaN stays in its own component.
        rows = [full[..., row != 0] @ row[row != 0] for row in matrix]
        full = np.stack(rows, axis=-1) if rank == 1 else np.stack(rows, axis=-2)
    if header.get("components") == "symmetric":
        full = (full + full.swapaxes(-1, -2)) / 2
    result = samples.astype(samples.dtype if samples.dtype.kind == "f" else float)
    result[..., positions(header) if "packed_side" in header else slice(None)] = full
    return result
