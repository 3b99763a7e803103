"""The check on every array that a model file holds."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evframe import InputError

Array: TypeAlias = NDArray[Any]


def require(holds: Any, name: str) -> None:
    if not holds:
        raise InputError(f"The model is damaged: its {name} are not valid.")


def numbers(value: Any, name: str, *shape: int | None) -> Array:
    """Finite numbers of this shape, in which ``None`` is any length."""
    array = np.asarray(value)
    require(array.dtype.kind in "iuf" and array.ndim == len(shape), name)
    require(
        all(size in (None, found) for size, found in zip(shape, array.shape, strict=True)), name
    )
    require(np.isfinite(array).all(), name)
    return array


def positions(value: Any, name: str, count: int, *shape: int | None) -> Array:
    """Whole numbers from 0 up to ``count``."""
    array = numbers(value, name, *shape)
    require(array.dtype.kind in "iu" and ((array >= 0) & (array < count)).all(), name)
    return array
