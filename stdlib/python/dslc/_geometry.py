"""Affine maps as 4 by 4 matrices, and the facts of a header. The runtime has the same."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Header = dict[str, str]

ANATOMICAL_SPACES = ("RAS", "LAS", "LPS")
GRID_FACTS = {"orientation", "millimetres", "sform_code", "qform_code", "sform_to_qform"}
GRID_FACTS |= {"is_slice", "plane", "unit_axes"}
TIME_FACTS = ("time_start", "time_step", "time_unit")
SECONDS = {"s": 1, "sec": 1, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "min": 60, "h": 3600}
SPACE_TIME = 4  # the dimension of an image in space and time


def parse_header(text: str) -> Header:
    """NRRD's key/value pairs are kept together, as "keys"."""
    header: Header = {}
    for line in filter(None, text.split("\n")):
        name, _, value = line.partition(":")
        if value.startswith("="):
            header["keys"] = header.get("keys", "") + line + "\n"
        else:
            header[name] = value.strip()
    return header


def header_text(header: Mapping[str, str]) -> str:
    lines = [f"{name}: {value}\n" for name, value in header.items() if name != "keys"]
    return "".join(lines) + header.get("keys", "")


def map_in(header: Mapping[str, str], name: str) -> Matrix:
    affine = np.eye(4)
    if name in header:
        affine[:3] = np.array(header[name].split(), float).reshape(4, 3).T
    return affine


def map_text(affine: Matrix) -> str:
    return " ".join(map(repr, affine[:3].T.ravel().tolist()))


def in_millimetres(header: Header) -> tuple[float, Header]:
    """The factor for an image's geometry, and its header once that is applied."""
    unit = float(header.get("millimetres", 0))
    if unit in (0, 1):
        return 1, header
    scaling, header = np.diag([unit, unit, unit, 1]), header | {"millimetres": "1"}
    for name in {"sform_to_qform", "plane"} & header.keys():
        header[name] = map_text(scaling @ map_in(header, name) @ np.linalg.inv(scaling))
    if header.get("components") in ("vector", "list"):  # in case they are declared spatial
        header["frame"] = map_text(scaling @ map_in(header, "frame"))
    return unit, header


def conversion(old: str | None, new: str | None) -> Matrix:
    """The map between two anatomical spaces. For any others it is the identity."""
    if old is None or new is None or not {old, new} <= set(ANATOMICAL_SPACES):
        return np.eye(4)
    return np.diag([1.0 if a == b else -1.0 for a, b in zip(old, new, strict=True)] + [1.0])


def spans(steps: Matrix) -> bool:
    """Whether the columns are finite, and none is zero or parallel to the others."""
    lengths = np.linalg.norm(steps, axis=0)
    if not (np.isfinite(lengths).all() and lengths.all()):
        return False
    return bool(np.linalg.svd(steps / lengths, compute_uv=False)[-1] > 1e-12)


def closest_axes(affine: Matrix, dim: int) -> list[int]:
    """The world axes that lie closest to the span of the first `dim` steps, and then the others."""
    shares = (_orthonormal(affine[:3, :dim]) ** 2).sum(axis=1) + [2e-3, 1e-3, 0]
    order = np.argsort(-shares).tolist()
    return sorted(order[:dim]) + sorted(order[dim:])


def flatten(affine: Matrix, dim: int) -> tuple[Matrix, Matrix]:
    """Splits the map of a slice into one within its plane, and one from there to space."""
    steps = affine[:3, :dim]
    basis = np.eye(3)
    if (abs(steps[dim:]) > 1e-6 * np.linalg.norm(steps, axis=0)).any():
        span = _orthonormal(steps)
        basis = basis[:, closest_axes(affine, dim)]
        basis[:, :dim] = span @ span.T @ basis[:, :dim]
        basis = _orthonormal(basis)
    flat, plane = np.eye(4), np.eye(4)
    flat[:dim, :dim], flat[:dim, 3] = basis[:, :dim].T @ steps, basis[:, :dim].T @ affine[:3, 3]
    thick = np.column_stack([basis[:, :dim], affine[:3, dim:3]])
    plane[:3, :3] = thick if spans(thick) else basis
    plane[:3, 3] = basis[:, dim:] @ basis[:, dim:].T @ affine[:3, 3]
    return flat, plane


def _orthonormal(columns: Matrix) -> Any:
    q, r = np.linalg.qr(columns)
    return q * np.sign(np.diag(r))
