"""NumPy's complex numbers, which the language holds as a last axis of length 2."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def as_pairs(numbers: NDArray[Any]) -> NDArray[Any]:
    """The real and imaginary parts of complex numbers, in the same memory."""
    return numbers[..., np.newaxis].view(numbers.real.dtype)


def as_complex(pairs: ArrayLike) -> NDArray[Any]:
    """Complex numbers from a last axis of length 2, in the same memory if it is dense."""
    parts = np.asarray(pairs)
    if parts.shape[-1:] != (2,) or parts.dtype.kind not in "iuf":
        raise ValueError(
            f"complex numbers need reals with a last axis of length 2, not {parts.dtype} "
            f"of shape {parts.shape}"
        )
    whole = np.promote_types(parts.dtype, np.complex64)
    return np.ascontiguousarray(parts, np.finfo(whole).dtype).view(whole)[..., 0]
