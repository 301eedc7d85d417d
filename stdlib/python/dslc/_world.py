"""The images of one call: what they become on the way in, and what results say of themselves."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._geometry import (
    ANATOMICAL_SPACES,
    GRID_FACTS,
    SECONDS,
    SPACE_TIME,
    TIME_FACTS,
    Header,
    conversion,
    header_text,
    in_millimetres,
    map_in,
    spans,
)
from ._image import Image, as_series, lacks_series, with_components_in
from ._tensors import KINDS, acting_part, are_spatial, side_and_rank, unpacked


class Slot(NamedTuple):
    """The place of one image in a parameter, a result or a port."""

    name: str
    declared: str  # "spatial", "multichannel" or ""
    sample: tuple[int, ...]  # with -1 for an extent that is known only at run time
    is_real: bool
    grid_of: str = ""
    copy_of: str = ""


class World:
    """The space of a call is that of the first image to name one."""

    def __init__(self, space: str | None) -> None:
        self.space = space or None
        self._known: list[tuple[str, Image]] = []

    def admit(self, image: Image, slot: Slot) -> Image:
        image, dim = _fitted(image, slot), min(image.dim, 3)
        if not np.isfinite(image.origin).all() or not spans(image.directions):
            raise ValueError("its directions are zero or parallel, or its geometry is not finite")
        if image.space is None and image.header.get("orientation") == "unnamed":
            if any(other.space and other.dim == dim for _, other in self._known):
                image = image.in_space("LPS")
        elif image.space in ANATOMICAL_SPACES and self.space is None:
            orientations = [(o.dim, o.header.get("orientation")) for _, o in self._known]
            self.space = "LPS" if (dim, "unnamed") in orientations else None
        self.space = self.space or image.space
        if image.space and self.space:
            own = image.space
            image = _with_components(image.in_space(self.space), own, slot)
        else:
            image = _with_components(image, None, slot)
        self._known.append((slot.name, as_series(image)))
        return image

    def text(self) -> str:
        """What a program's setter takes as its `space`."""
        return self.space or ""

    def result(self, samples: NDArray[Any], origin: Any, directions: Any, slot: Slot) -> Image:
        """It says what the closest of the call's images said."""
        image = Image(samples, origin, directions)
        volume, has_time = as_series(image), image.dim == SPACE_TIME
        sample = volume.samples.shape[volume.dim :]

        def kinship(name: str, other: Image) -> int:
            if not np.array_equal(other.origin, volume.origin):
                return 0
            if not np.array_equal(other.directions, volume.directions):
                return 0
            return 1 if name != slot.grid_of else 2 if name != slot.copy_of else 3

        kin = [(kinship(name, o), o) for name, o in self._known if o.dim == volume.dim]
        kin.sort(key=lambda pair: -pair[0])
        placed = [o for rank, o in kin if o.space or (rank and "orientation" in o.header)]
        image.space = placed[0].space if placed else self.space
        for other in (placed or [o for _, o in kin])[:1]:
            image.header = {n: value for n, value in other.header.items() if n in GRID_FACTS}
        for rank, other in kin:
            is_vector = other.header.get("components") == "vector"
            needed = 3 if math.prod(sample) == 1 else is_vector * (1 + bool(slot.grid_of))
            is_alike = other.samples.shape[other.dim :] == sample
            if is_alike and rank >= needed and not (has_time and lacks_series(other)):
                image.header |= _sample_facts(other.header, rank)
                break
        if has_time:  # its geometry says when
            image.header.pop("time_start", None)
            image.header.pop("time_step", None)
            if image.header.get("time_unit", "s") in SECONDS:
                image.header["time_unit"] = "s"
        elif slot.sample and not 0 <= slot.sample[0] <= 4:
            _inherit_series(image.header, [other for _, other in kin])
        elif len(slot.sample) == 1 and slot.sample[0] > 1 and slot.declared != "spatial":
            _inherit_series(image.header, [other for rank, other in kin if rank])
        if -1 in slot.sample and len(slot.sample) > 1:
            image.header["keeps_axes"] = "true"
        _declare(image.header, slot._replace(sample=samples.shape[image.dim :]))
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


def _matches(shape: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    return len(shape) == len(wanted) and all(
        want in (size, -1) for size, want in zip(shape, wanted, strict=True)
    )


def _fitted(image: Image, slot: Slot) -> Image:
    unit, header = in_millimetres(image.header)
    samples = image.samples
    if not _matches(samples.shape[image.dim :], slot.sample):
        samples, header = unpacked(samples, header)
    if slot.sample[:1] == (-1,) and _matches(samples.shape[image.dim :], slot.sample[1:]):
        samples = np.expand_dims(samples, image.dim)  # a series of one
    if samples.dtype.kind in "bu" and slot.sample:  # no vector lacks a sign
        header = header | {"declared": "multichannel"}
    units = np.where(np.arange(image.dim) < 3, unit, 1)
    origin, directions = units * image.origin, units[:, np.newaxis] * image.directions
    return Image(samples, origin, directions, image.space, header=header)


def _with_components(image: Image, own: str | None, slot: Slot) -> Image:
    """`image` is the call's to change. `own` is the space in which it came."""
    header, kind = image.header, image.header.get("components")
    sample = image.samples.shape[image.dim :]
    if not _matches(sample, slot.sample) or not sample:
        return image
    side, rank = side_and_rank(sample, header)
    is_lone = kind is None and len(slot.sample) == rank
    fits = side == min(image.dim, 3) or (side == 3 and kind in KINDS and "is_slice" in header)
    fits = fits and slot.sample[-1] != -1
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


def _inherit_series(header: Header, relatives: list[Image]) -> None:
    """A series keeps its time step whatever its length."""
    if "time_step" in header or header.get("components", "list") != "list":
        return
    for other in relatives:
        if "time_step" in other.header and not lacks_series(other):
            header |= {name: other.header[name] for name in TIME_FACTS if name in other.header}
            return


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
