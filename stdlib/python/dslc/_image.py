"""Images: samples with their place in the world."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

ANATOMICAL_SPACES = ("RAS", "LAS", "LPS")


class Image:
    """The sample with index x, fastest axis first, lies at `origin + directions @ x`.

    `samples` has its slowest axis first, as in NumPy, and then the axes of one sample's value. So
    the language's `I[i,j,k]` is `samples[k, j, i]`. The number of image axes is `dim`, else that of
    `origin` or `directions`, else all of them. `space` is a name such as "RAS" or "LPS".
    """

    def __init__(
        self,
        samples: ArrayLike,
        origin: ArrayLike | None = None,
        directions: ArrayLike | None = None,
        space: str | None = None,
        *,
        dim: int | None = None,
    ) -> None:
        self.samples: NDArray[Any] = np.asarray(samples)
        if dim is None:
            geometry = directions if origin is None else origin
            dim = self.samples.ndim if geometry is None else len(np.atleast_1d(geometry))
        self.origin: NDArray[np.float64] = np.array(
            np.zeros(dim) if origin is None else origin, np.float64, ndmin=1
        )
        self.directions: NDArray[np.float64] = np.array(
            np.eye(dim) if directions is None else directions, np.float64, ndmin=2
        )
        self.space = space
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

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.samples, dtype) if copy else np.asarray(self.samples, dtype)

    def __repr__(self) -> str:
        return (
            f"Image({self.samples.dtype}{list(self.samples.shape)}, origin={self.origin.tolist()}, "
            f"directions={self.directions.tolist()}, space={self.space!r})"
        )

    def in_space(self, space: str) -> "Image":
        """The same samples, at the same places, in another space's coordinates.

        An image that names no space is taken to be in that one. Values are left as they are.
        """
        signs = np.ones(self.dim)
        if self.space not in (None, space):
            if self.space not in ANATOMICAL_SPACES or space not in ANATOMICAL_SPACES:
                raise ValueError(f"cannot convert an image from {self.space} space to {space}")
            for axis, (old, new) in enumerate(zip(self.space[: self.dim], space, strict=False)):
                signs[axis] = 1 if old == new else -1
        return Image(self.samples, signs * self.origin, signs[:, None] * self.directions, space)

    @staticmethod
    def from_nibabel(image: Any) -> "Image":
        """Takes a volume, with any scaling applied. Axes past the third become a sample's value."""
        data = np.asanyarray(image.dataobj)
        dim = min(data.ndim, 3)
        data = data.reshape(data.shape[:dim] + tuple(n for n in data.shape[dim:] if n != 1))
        samples = data.transpose([*reversed(range(dim)), *range(dim, data.ndim)])
        affine = image.header.get_best_affine() if image.affine is None else image.affine
        return Image(samples, affine[:dim, 3], affine[:dim, :dim], "RAS")

    def to_nibabel(self) -> Any:
        """A Nifti1Image, with a sample's components on the fourth axis."""
        image = self.in_space("RAS")
        dim = image.dim
        affine = np.eye(4)
        affine[:dim, :dim], affine[:dim, 3] = image.directions, image.origin
        data = image._storable().transpose([*reversed(range(dim)), *range(dim, dim + 1)])
        shape = data.shape[:dim]
        if self.samples.ndim > dim:
            shape += (1,) * (3 - dim) + data.shape[dim:]
        nifti = importlib.import_module("nibabel").Nifti1Image
        return nifti(data.reshape(shape), affine, dtype=data.dtype)

    @staticmethod
    def from_simpleitk(image: Any) -> "Image":
        dim = image.GetDimension()
        directions = np.reshape(image.GetDirection(), (dim, dim)) * image.GetSpacing()
        samples = importlib.import_module("SimpleITK").GetArrayFromImage(image)
        return Image(samples, image.GetOrigin(), directions, "LPS")

    def to_simpleitk(self) -> Any:
        image = self.in_space("LPS")
        has_components = self.samples.ndim > self.dim
        samples = image._storable() if has_components else image._storable()[..., 0]
        result = importlib.import_module("SimpleITK").GetImageFromArray(samples, has_components)
        spacing = np.linalg.norm(image.directions, axis=0)
        result.SetOrigin(image.origin.tolist())
        result.SetSpacing(spacing.tolist())
        result.SetDirection((image.directions / spacing).ravel().tolist())
        return result

    def _storable(self) -> NDArray[Any]:
        """The samples as numbers, with exactly one axis of components."""
        samples = self.samples.astype(np.uint8) if self.samples.dtype == bool else self.samples
        return samples.reshape((*samples.shape[: self.dim], -1))


def as_image(value: Any, dim: int) -> Image:
    if isinstance(value, Image):
        return value
    if hasattr(value, "dataobj") and hasattr(value, "affine"):
        return Image.from_nibabel(value)
    if hasattr(value, "GetDirection") and hasattr(value, "GetSpacing"):
        return Image.from_simpleitk(value)
    return Image(value, dim=dim)
