"""The images of one call: what they become on the way in, and what results say of themselves."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._geometry import (
    ANATOMICAL_SPACES,
    GRID_FACTS,
    Header,
    conversion,
    header_text,
    in_millimetres,
    map_in,
    spans,
)
from ._image import Image, with_components_in
from ._tensors import KINDS, acting_part, are_spatial, side_and_rank, unpacked


class Slot(NamedTuple):
    """The place of one image in a parameter, a result or a port."""

    name: str
    declared: str  # "spatial", "multichannel" or ""
    sample: tuple[int, ...]
    is_real: bool
    grid_of: str = ""
    copy_of: str = ""


class World:
    """The space of a call is that of the first image to name one."""

    def __init__(self, space: str | None) -> None:
        self.space = space or None
        self._known: list[tuple[str, Image]] = []

    def admit(self, image: Image, slot: Slot) -> Image:
        image = _fitted(image, slot)
        if not np.isfinite(image.origin).all() or not spans(image.directions):
            raise ValueError("its directions are zero or parallel, or its geometry is not finite")
        if image.space is None and image.header.get("orientation") == "unnamed":
            if any(other.space and other.dim == image.dim for _, other in self._known):
                image = image.in_space("LPS")
        elif image.space in ANATOMICAL_SPACES and self.space is None:
            orientations = [(o.dim, o.header.get("orientation")) for _, o in self._known]
            self.space = "LPS" if (image.dim, "unnamed") in orientations else None
        self.space = self.space or image.space
        if image.space and self.space:
            own = image.space
            image = _with_components(image.in_space(self.space), own, slot)
        else:
            image = _with_components(image, None, slot)
        self._known.append((slot.name, image))
        return image

    def text(self) -> str:
        """What a program's setter takes as its `space`."""
        return self.space or ""

    def result(self, samples: NDArray[Any], origin: Any, directions: Any, slot: Slot) -> Image:
        """It says what the closest of the call's images said."""
        image = Image(samples, origin, directions)

        def kinship(name: str, other: Image) -> int:
            if not np.array_equal(other.origin, origin):
                return 0
            if not np.array_equal(other.directions, directions):
                return 0
            return 1 if name != slot.grid_of else 2 if name != slot.copy_of else 3

        kin = [(kinship(name, o), o) for name, o in self._known if o.dim == image.dim]
        kin.sort(key=lambda pair: -pair[0])
        placed = [o for rank, o in kin if o.space or (rank and "orientation" in o.header)]
        image.space = placed[0].space if placed else self.space
        for other in (placed or [o for _, o in kin])[:1]:
            image.header = {n: value for n, value in other.header.items() if n in GRID_FACTS}
        for rank, other in kin:
            is_vector = other.header.get("components") == "vector"
            needed = 3 if math.prod(slot.sample) == 1 else is_vector * (1 + bool(slot.grid_of))
            if other.samples.shape[other.dim :] == slot.sample and rank >= needed:
                image.header |= _sample_facts(other.header, rank)
                break
        _declare(image.header, slot)
        return image


class ProgramWorld(World):
    """A program's library converts its images itself, and needs their headers for that."""

    def __init__(self) -> None:
        super().__init__(None)
        self._headers: list[str] = []

    def admit(self, image: Image, slot: Slot) -> Image:
        image = _fitted(image, slot)
        self._headers.append(header_text(image.header) + (image.space or ""))
        return image

    def text(self) -> str:
        return "\f".join(self._headers)


def _fitted(image: Image, slot: Slot) -> Image:
    unit, header = in_millimetres(image.header)
    samples = image.samples
    if samples.shape[image.dim :] != slot.sample:
        samples, header = unpacked(samples, header)
    if samples.dtype.kind in "bu" and slot.sample:  # no vector lacks a sign
        header = header | {"declared": "multichannel"}
    return Image(samples, unit * image.origin, unit * image.directions, image.space, header=header)


def _with_components(image: Image, own: str | None, slot: Slot) -> Image:
    """`image` is the call's to change. `own` is the space in which it came."""
    header, kind = image.header, image.header.get("components")
    if image.samples.shape[image.dim :] != slot.sample or not slot.sample:
        return image
    side, rank = side_and_rank(slot.sample, header)
    is_lone = kind is None and len(slot.sample) == rank
    fits = side == image.dim or (side == 3 and kind in KINDS and "is_slice" in header)
    may_be_spatial = slot.is_real and fits and (kind in KINDS or is_lone) and not slot.declared
    if slot.declared != "spatial":
        if not may_be_spatial or header.get("declared") == "multichannel":
            header["declared"] = "multichannel"
            header.pop("vector_space", None)
            return image
        stored = header.get("vector_space", own)
        flips = acting_part(conversion(stored, image.space), side, header)
        is_scaled = "has_frame" not in header and map_in(header, "frame")[0, 0] != 1
        if kind != "symmetric" and "declared" not in header and (flips.min() < 0 or is_scaled):
            raise ValueError(
                f"it may hold vectors in {stored} space{' and another unit' * is_scaled}, but the "
                f"call is in {image.space}. To have them converted, declare it a 'spatial image'; "
                "if they are mere channels, declare it a 'multichannel image'"
            )
        return with_components_in(image, image.space)
    header["declared"] = "spatial"
    header["components"] = kind if kind in KINDS else KINDS[rank - 1]
    if own:
        header.setdefault("vector_space", own)
    if image.samples.dtype.kind in "bu":
        image.samples = image.samples.astype(float)
    return with_components_in(image, image.space)


def _sample_facts(header: Header, kinship: int) -> Header:
    facts = {name: value for name, value in header.items() if name not in GRID_FACTS}
    if kinship == 0:
        facts.pop("keys", None)
    if kinship < 3 and int(facts.get("intent", 0)) < 1000:  # those name statistics
        facts = {name: value for name, value in facts.items() if not name.startswith("intent")}
    return facts


def _declare(header: Header, slot: Slot) -> None:
    was_spatial = are_spatial(header)
    is_spatial = slot.is_real and (
        slot.declared == "spatial" or (was_spatial and not slot.declared)
    )
    if is_spatial != was_spatial:
        rank = side_and_rank(slot.sample, header)[1]
        for name in [n for n in header if n not in GRID_FACTS and not n.startswith("time_")]:
            del header[name]
        header["components"] = KINDS[rank - 1] if is_spatial else "list"
    if slot.declared:
        header["declared"] = slot.declared
