"""The fields of a nibabel header as the facts of an image's, and back. See docs/geometry.md."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._geometry import Header, Matrix, in_millimetres, map_in, map_text, spans
from ._tensors import unpacked

_MILLIMETRES = {1: 1000, 2: 1, 3: 1e-3}
_SERIES_UNITS = ["", "s", "ms", "us", "Hz", "ppm", "rad/s", ""]
_MATRIX, _SYMMETRIC, _DISPLACEMENT, _VECTOR, _RGB, _RGBA = 1004, 1005, 1006, 1007, 2003, 2004
_PARAMETERS = ("intent_p1", "intent_p2", "intent_p3")


def read(image: Any) -> tuple[NDArray[Any], int, Matrix, Header]:
    """The samples in NIfTI's order, the number of the grid's axes, the affine and the facts."""
    data = np.asanyarray(image.dataobj)
    dim, shape = min(data.ndim, 3), data.shape
    data = data.reshape(shape[:dim] + tuple(n for n in shape[dim:] if n != 1))
    fields = image.header
    affine = np.array(fields.get_best_affine() if image.affine is None else image.affine, float)
    facts = {"space": "RAS"}
    if hasattr(fields, "get_xyzt_units"):
        facts |= _sample_facts(fields, shape, data.shape[dim:])
        affine = _read_geometry(fields, affine, facts)
    if data.dtype.names or data.dtype.kind == "c":
        parts = [data[name] for name in data.dtype.names or ()] or [data.real, data.imag]
        data, facts["components"] = np.stack(parts, -1), "colour" if data.dtype.names else "complex"
    unit, facts = in_millimetres(facts)
    return data, dim, np.diag([unit, unit, unit, 1]) @ affine, facts


def _read_geometry(fields: Any, affine: Matrix, facts: Header) -> Matrix:
    codes = int(fields["sform_code"]), int(fields["qform_code"])
    is_unchanged = np.allclose(affine, fields.get_best_affine())
    if any(codes):
        facts |= {"sform_code": str(codes[0]), "qform_code": str(codes[1])}
    elif is_unchanged:  # nibabel makes up an orientation
        del facts["space"]
        facts["orientation"] = "spacing"
        affine = np.diag([abs(float(step)) or 1.0 for step in fields["pixdim"][1:4]] + [1.0])
    if all(codes) and is_unchanged and spans(affine[:3, :3]):
        qform = fields.get_qform()
        if not np.allclose(qform, affine, 0, 1e-3 * abs(affine[:3, :3]).max()):
            facts["sform_to_qform"] = map_text(qform @ np.linalg.inv(affine))
    if unit := _MILLIMETRES.get(int(fields["xyzt_units"]) & 7):
        facts["millimetres"] = str(unit)
    return affine


def _sample_facts(fields: Any, shape: tuple[int, ...], sample: tuple[int, ...]) -> Header:
    intent, last = int(fields["intent_code"]), sample[-1] if sample else 0
    step, unit = float(fields["pixdim"][4]), _SERIES_UNITS[int(fields["xyzt_units"]) >> 3 & 7]
    is_on_fifth_axis = len(shape) > 4 and shape[3] == 1 and shape[4] > 1
    facts = {
        "time_step": step if step > 0 and (unit or step != 1) else 0,
        "time_start": float(fields["toffset"]),
        "time_unit": unit,
        "keeps_axes": len(sample) > 1 and "true",
        "fifth_axis": is_on_fifth_axis and "true",
        "intent": intent,
        "intent_name": fields.get_intent()[2],
        **{name: float(fields[name]) for name in _PARAMETERS},
    }
    if sample and intent in (_DISPLACEMENT, _VECTOR):
        facts |= {"components": "vector", "vector_space": intent == _VECTOR and "LPS"}
    elif intent == _SYMMETRIC and last in (3, 6):
        facts |= {"components": "symmetric", "packed_side": 2 + (last == 6)}
        facts |= {"packed_symmetric": "true", "packed_lower": "true"}
    elif intent == _MATRIX and last in (4, 9) and fields["intent_p1"] == fields["intent_p2"]:
        facts |= {"components": "matrix", "packed_side": 2 + (last == 9)}
    elif sample and intent in (_RGB, _RGBA):
        facts["components"] = "colour"
    elif sample:
        facts |= {"components": "list", "vector_space": is_on_fifth_axis and "LPS"}
    return {name: str(value) for name, value in facts.items() if value}


def has_ras_vectors(facts: Header, space: str | None) -> bool:
    intent = int(facts.get("intent", 0))
    is_unmarked = "declared" not in facts and intent != _VECTOR and space == "RAS"
    return facts.get("components") != "vector" or intent == _DISPLACEMENT or is_unmarked


def write(
    data: NDArray[Any], dim: int, affine: Matrix, facts: Header, in_ras: bool, is_placed: bool
) -> Any:
    """`data` is in NIfTI's order, and its vectors are in RAS or else in LPS."""
    data, intent, parameters = _packed(data, dim, facts, in_ras)
    grid, sample = data.shape[:dim], data.shape[dim:]
    has_components = intent in (_MATRIX, _SYMMETRIC, _DISPLACEMENT, _VECTOR, _RGB, _RGBA)
    if sample and not has_components and "keeps_axes" not in facts:
        sample = (int(np.prod(sample)),)
    if sample and (has_components and len(sample) == 1 or "fifth_axis" in facts and sample[0] > 1):
        sample = (1, *sample)
    data = data.reshape(grid + ((1,) * (3 - dim) + sample if sample else ()))

    image = importlib.import_module("nibabel").Nifti1Image(data, None, dtype=data.dtype)
    fields = image.header
    fields["pixdim"][1:4] = np.linalg.norm(affine[:3, :3], axis=0)
    if is_placed:
        qform = map_in(facts, "sform_to_qform") @ affine
        units = qform[:3, :3] / np.linalg.norm(qform[:3, :3], axis=0)
        is_sheared = not np.allclose(units.T @ units, np.eye(3), 0, 1e-4)
        qform_code = 0 if is_sheared else int(facts.get("qform_code", 1))
        image.set_qform(qform, qform_code)
        image.set_sform(affine, int(facts.get("sform_code", 1)) or int(not qform_code))
    unit = facts.get("time_unit", "")
    scale = {"min": 60, "h": 3600}.get(unit, 1)
    unit = "s" if scale > 1 else unit if unit in _SERIES_UNITS else ""
    fields["xyzt_units"] = 8 * _SERIES_UNITS.index(unit) + 2 * ("millimetres" in facts)
    fields["pixdim"][4] = float(facts.get("time_step", not unit)) * scale
    fields["toffset"] = float(facts.get("time_start", 0)) * scale
    fields["intent_code"], fields["intent_name"] = intent, facts.get("intent_name", "").encode()
    for name, value in zip(_PARAMETERS, parameters, strict=True):
        fields[name] = value
    return image


def _packed(
    data: NDArray[Any], dim: int, facts: Header, in_ras: bool
) -> tuple[NDArray[Any], int, list[float]]:
    """The samples as NIfTI stores their kind, with its intent and that intent's parameters."""
    kind = facts.get("components") if data.ndim > dim else None
    intent, parameters = int(facts.get("intent", 0)), [float(facts.get(p, 0)) for p in _PARAMETERS]
    last = data.shape[-1]
    if kind == "vector":
        return data, _DISPLACEMENT if in_ras else _VECTOR, parameters
    if kind in ("matrix", "symmetric") and "packed_mask" not in facts:
        data, _ = unpacked(data, facts)
        side = data.shape[-1]
        if kind == "symmetric" and np.array_equal(data, data.swapaxes(-1, -2), equal_nan=True):
            return data[(..., *np.tril_indices(side))], _SYMMETRIC, [side, 0, 0]
        return data.reshape(*data.shape[:-2], -1), _MATRIX, [side, side, 0]
    if kind == "complex" and data.dtype.kind == "f" and last == 2:
        return np.ascontiguousarray(data).view(f"c{2 * data.itemsize}")[..., 0], intent, parameters
    if kind == "colour" and last in (3, 4):
        if data.dtype != np.uint8:
            return data, _RGB if last == 3 else _RGBA, parameters
        colour = [(name, "u1") for name in "RGBA"[:last]]
        return np.ascontiguousarray(data).view(colour)[..., 0], intent, parameters
    return data, intent, parameters
