"""Images: samples with their place in the world."""

import importlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _nifti
from ._geometry import (
    ANATOMICAL_SPACES,
    GRID_FACTS,
    SECONDS,
    SPACE_TIME,
    TIME_FACTS,
    Matrix,
    conversion,
    flatten,
    map_in,
    map_text,
    spans,
)
from ._leaves import as_array, refuse_masked
from ._picture import png_of
from ._tensors import acting_part, are_spatial, mapped, side_and_rank


class Image:
    """The sample with index x, fastest axis first, lies at `origin + directions @ x`.

    `samples` has its slowest axis first, as in NumPy, and then the axes of one sample's value. So
    the language's `I[i,j,k]` is `samples[k, j, i]`. The number of image axes is `dim`, else that of
    `origin` or `directions`, else all of them. `space` is a name such as "RAS" or "LPS".
    `header` holds what else the image's file said, such as its "time_step", as text. A fourth
    image axis is time, in seconds.
    """

    def __init__(
        self,
        samples: ArrayLike,
        origin: ArrayLike | None = None,
        directions: ArrayLike | None = None,
        space: str | None = None,
        *,
        dim: int | None = None,
        header: Mapping[str, object] | None = None,
    ) -> None:
        refuse_masked(samples, "the array of samples")
        self.samples: NDArray[Any] = as_array(samples)
        if dim is None:
            geometry = directions if origin is None else origin
            dim = self.samples.ndim if geometry is None else len(np.atleast_1d(geometry))
        self.origin: NDArray[np.float64] = np.array(
            np.zeros(dim) if origin is None else origin, np.float64, ndmin=1
        )
        self.directions: NDArray[np.float64] = np.array(
            np.eye(dim) if directions is None else directions, np.float64, ndmin=2
        )
        self.header = {name: str(value) for name, value in (header or {}).items()}
        self.space = space or self.header.get("space") or None
        self.header.pop("space", None)
        if not 1 <= dim <= self.samples.ndim:
            raise ValueError(f"samples of shape {self.samples.shape} cannot have {dim} image axes")
        if self.origin.shape != (dim,) or self.directions.shape != (dim, dim):
            raise ValueError(
                f"an image with {dim} axes needs an origin of shape ({dim},) and directions of "
                f"shape ({dim}, {dim}), not {self.origin.shape} and {self.directions.shape}"
            )

    @property
    def dim(self) -> int:
        return len(self.origin)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.samples.shape

    @property
    def ndim(self) -> int:
        return self.samples.ndim

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.samples.dtype

    def __getitem__(self, index: Any) -> Any:
        """That part of the samples."""
        return self.samples[index]

    def __setitem__(self, index: Any, values: ArrayLike) -> None:
        self.samples[index] = values

    def __dlpack__(self, **options: Any) -> Any:
        return self.samples.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.samples.__dlpack_device__()

    def _repr_png_(self) -> bytes | None:
        return png_of(self.samples, self.directions, self.space)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.samples, dtype) if copy else np.asarray(self.samples, dtype)

    def __repr__(self) -> str:
        return (
            f"Image({self.samples.dtype}{list(self.samples.shape)}, origin={self.origin.tolist()}, "
            f"directions={self.directions.tolist()}, space={self.space!r})"
        )

    def in_space(self, space: str) -> "Image":
        """The same samples, at the same places, in another space's coordinates.

        An image that names no space is taken to be in that one. Values are left as they are, and
        the header notes the space of those that are vectors or matrices.
        """
        if self.space in (None, space):
            return Image(self.samples, self.origin, self.directions, space, header=self.header)
        if self.space not in ANATOMICAL_SPACES or space not in ANATOMICAL_SPACES:
            raise ValueError(f"cannot convert an image from {self.space} space to {space}")
        flips, header = conversion(self.space, space), dict(self.header)
        if are_spatial(header):
            header.setdefault("vector_space", self.space)
        elif "has_frame" in header:
            header["frame"] = map_text(flips @ map_in(header, "frame"))
        if self.dim == SPACE_TIME:
            origin, directions = flips @ self.origin, flips @ self.directions
            return Image(self.samples, origin, directions, space, header=header)
        return _placed(self.samples, self.dim, flips @ _affine_of(self), header | {"space": space})

    @staticmethod
    def from_nibabel(image: Any) -> "Image":
        """Takes a volume, with any scaling applied. Axes past the third become a sample's value."""
        data, dim, affine, header = _nifti.read(image)
        return _placed(_reversed_grid(data, dim), dim, affine, header)

    def to_nibabel(self) -> Any:
        """A Nifti1Image that says what the file of this image would."""
        if self.dim == SPACE_TIME:
            return _only_series(self).to_nibabel()
        is_unnamed = self.header.get("orientation") in ("unnamed", "spacing") and not self.space
        affine = _affine_of(self)
        is_placed = not is_unnamed or not np.array_equal(affine, np.diag(abs(np.diag(affine))))
        image = self.in_space(self.space or ("LPS" if is_unnamed else "RAS"))
        in_ras = _nifti.has_ras_vectors(image.header, image.space)
        if is_placed:
            image = with_components_in(image.in_space("RAS"), "RAS" if in_ras else "LPS")
        samples, dim, affine = _volume_of(image)
        data = _reversed_grid(samples, dim)
        return _nifti.write(data, dim, affine, image.header, in_ras, is_placed)

    @staticmethod
    def from_simpleitk(image: Any) -> "Image":
        dim = image.GetDimension()
        directions = np.reshape(image.GetDirection(), (dim, dim)) * image.GetSpacing()
        samples = importlib.import_module("SimpleITK").GetArrayFromImage(image)
        header = {"millimetres": "1"} | ({"components": "vector"} if samples.ndim > dim else {})
        if image.HasMetaDataKey("sform_code") and int(image.GetMetaData("sform_code")) > 0:
            header["sform_code"] = image.GetMetaData("sform_code")
        return Image(samples, image.GetOrigin(), directions, "LPS", header=header)

    def to_simpleitk(self) -> Any:
        image = with_components_in(self.in_space("LPS"), "LPS")
        samples, dim = _as_numbers(image.samples), image.dim
        origin, directions = image.origin, image.directions
        if dim != SPACE_TIME:
            samples, dim, affine = _volume_of(image)
            if affine[dim:3, [*range(dim), 3]].any():  # ITK places only a volume in 3-D space
                samples, dim = samples.reshape((1,) * (3 - dim) + samples.shape), 3
            origin, directions = affine[:dim, 3], affine[:dim, :dim]
        has_components = samples.ndim > dim
        if has_components:
            samples = samples.reshape((*samples.shape[:dim], -1))
        result = importlib.import_module("SimpleITK").GetImageFromArray(samples, has_components)
        spacing = np.linalg.norm(directions, axis=0)
        result.SetOrigin(origin.tolist())
        result.SetSpacing(spacing.tolist())
        result.SetDirection((directions / spacing).ravel().tolist())
        return result


def _reversed_grid(data: NDArray[Any], dim: int) -> NDArray[Any]:
    return data.transpose([*reversed(range(dim)), *range(dim, data.ndim)])


def _affine_of(image: Image) -> Matrix:
    """From its indices to 3-D space."""
    affine, dim = np.eye(4), image.dim
    if dim > 3:
        raise ValueError(f"an image has at most {SPACE_TIME} axes, not {dim}")
    affine[:dim, :dim], affine[:dim, 3] = image.directions, image.origin
    return map_in(image.header, "plane") @ affine


def _placed(samples: NDArray[Any], dim: int, affine: Matrix, header: dict[str, str]) -> Image:
    """An image of fewer than three axes gets coordinates in its plane."""
    if dim < 3 and spans(affine[:3, :dim]):
        affine, plane = flatten(affine, dim)
        if "is_slice" in header or not np.allclose(abs(plane), np.eye(4), 0, 1e-6):
            header = header | {"is_slice": "true", "plane": map_text(plane)}
    return Image(samples, affine[:dim, 3], affine[:dim, :dim], header=header)


def _as_numbers(samples: NDArray[Any]) -> NDArray[Any]:
    return samples.astype(np.uint8) if samples.dtype == bool else samples


def _volume_of(image: Image) -> tuple[NDArray[Any], int, Matrix]:
    """The samples as numbers with the axes of length 1 that a slice had, their count, and map."""
    samples = _as_numbers(image.samples)
    dim, unit_axes, order = image.dim, int(image.header.get("unit_axes", 0)), [0, 1, 2, 3]
    for axis in range(3):
        if unit_axes >> axis & 1:
            samples = np.expand_dims(samples, dim - axis)
            order.insert(axis, order.pop(dim))
            dim += 1
    return samples, dim, _affine_of(image)[:, order]


def _slice_of(image: Image, dim: int) -> Image:
    """Takes a volume of one slice for a plane. Any other comes back as it is."""
    units = [axis for axis in range(image.dim) if image.samples.shape[image.dim - 1 - axis] == 1]
    count = image.dim - dim
    if not 0 < count <= len(units):
        return image
    units = units[-count:]
    order = [axis for axis in range(image.dim) if axis not in units] + units
    samples = image.samples.squeeze(tuple(image.dim - 1 - axis for axis in units))
    header = image.header | {"space": image.space or ""}
    if samples.ndim == dim:  # with components, NIfTI gives even a plane a third axis
        header["is_slice"] = "true"
    plane = _placed(samples, dim, _affine_of(image)[:, [*order, *range(image.dim, 4)]], header)
    if "is_slice" in plane.header:
        plane.header["unit_axes"] = str(sum(1 << axis for axis in units))
    return plane


def with_components_in(image: Image, space: str | None) -> Image:
    """Applies any frame to vectors and matrices, and converts them. Other samples stay."""
    header = dict(image.header)
    side, rank = side_and_rank(image.samples.shape[image.dim :], header)
    if not are_spatial(header) or not side or image.samples.dtype.kind in "bu":
        return image
    flips = acting_part(conversion(header.pop("vector_space", image.space), space), side, header)
    frame = map_in(header, "frame")[:side, :side]
    header.pop("frame", None)
    samples = mapped(image.samples, header, flips @ frame, rank)
    return Image(samples, image.origin, image.directions, image.space, header=header)


def as_series(image: Image) -> Image:
    """Makes a fourth axis the first of a sample. Any other image comes back as it is."""
    if image.dim != SPACE_TIME:
        return image
    header = {"time_unit": "s", "components": "list"} | image.header
    header |= {"time_step": str(image.directions[3, 3]), "time_start": str(image.origin[3])}
    if image.samples.ndim > SPACE_TIME:
        header["keeps_axes"] = "true"
    samples = np.moveaxis(image.samples, 0, 3)
    return Image(samples, image.origin[:3], image.directions[:3, :3], image.space, header=header)


def _only_series(image: Image) -> Image:
    """The same, if that loses nothing."""
    steps = image.directions
    if steps[3, :3].any() or steps[:3, 3].any() or steps[3, 3] <= 0:
        raise ValueError("its axes mix space and time, or its time runs backwards")
    return as_series(image)


def _in_time(volume: Image, sample: tuple[int, ...]) -> Image:
    """Makes a series the fourth axis, in seconds. A volume with none is one frame."""
    header, samples = dict(volume.header), volume.samples
    unpacks = "packed_side" in header and sample[-1:] != samples.shape[-1:]
    if samples.ndim - 3 + (unpacks and len(sample) > 1) > len(sample) or (
        sample[:1] == (-1,) and samples.ndim - 3 == len(sample) and not lacks_series(volume)
    ):
        if lacks_series(volume):
            header = {n: v for n, v in header.items() if n in GRID_FACTS or n.startswith("time_")}
        samples = np.moveaxis(samples, 3, 0)
    else:
        samples = samples[np.newaxis]
    header.pop("fifth_axis", None)
    unit = header.get("time_unit", "s")
    header["time_unit"] = "s" if unit in SECONDS else unit
    start, step = (float(header.pop(name, 0)) * SECONDS.get(unit, 1) for name in TIME_FACTS[:2])
    directions = np.diag([1, 1, 1, step or 1.0])
    directions[:3, :3] = volume.directions
    return Image(samples, [*volume.origin, start], directions, volume.space, header=header)


def lacks_series(image: Image) -> bool:
    """Whether the header says that the first axis of a sample is no series."""
    rank, kind = image.samples.ndim - image.dim, image.header.get("components", "list")
    return rank == 0 or "fifth_axis" in image.header or (rank == 1 and kind != "list")


def foreign_image(value: Any) -> Any:
    """An `Image` for one of nibabel or SimpleITK. Anything else comes back as it is."""
    if hasattr(value, "dataobj") and hasattr(value, "affine"):
        return Image.from_nibabel(value)
    if hasattr(value, "GetDirection") and hasattr(value, "GetSpacing"):
        return Image.from_simpleitk(value)
    return value


def as_image(value: Any, dim: int, sample: tuple[int, ...]) -> Image:
    """`sample` is the wanted shape of one, with -1 where any extent will do."""
    value = foreign_image(value)
    if not isinstance(value, Image):
        return Image(value, dim=dim)
    if dim == SPACE_TIME:
        return _in_time(value, sample) if value.dim == 3 else value
    return _slice_of(_only_series(value) if value.dim == SPACE_TIME else value, dim)
