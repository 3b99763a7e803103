"""Checks on the numbers that masses are made from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from evframe._errors import InputError, InputTypeError
from evframe.belief._sets import Array

SUM_TOLERANCE = 1e-6
"""Sums this close to 1, as single precision leaves them, are rescaled without comment."""
ROUNDING = 1e-13
"""Sums this close to 1 are left as they are."""
RESCALE_ADVICE = " Pass rescale=True to divide them by their sum."


def as_numbers(values: Any, name: str, copy: bool | None = None) -> Array:
    try:
        return np.array(values, dtype=float, copy=copy)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"{name} must hold numbers: {error}.") from None


def as_unit_interval(values: Any, name: str) -> Array:
    numbers = as_numbers(values, name)
    if (bad := ~((numbers >= 0) & (numbers <= 1))).any():
        raise InputError(f"{name} must lie between 0 and 1, not {numbers[bad].flat[0]:g}.")
    return numbers


def as_weights(values: Any, name: str) -> Array:
    numbers = as_numbers(values, name)
    if not (least := numbers.min(initial=0)) >= 0:
        raise InputError(f"{name} must be 0 or more, not {least:g}.")
    return numbers


def check_entries(values: Array, describe: Callable[..., str]) -> None:
    """``describe`` names the mass at an index of ``values``."""
    if values.size and not (values.min() >= 0 and np.isfinite(values.max())):
        where = tuple(np.argwhere(~(np.isfinite(values) & (values >= 0)))[0].tolist())
        raise InputError(
            f"{describe(*where)} is {values[where]:g}, but a mass is finite and not negative."
        )


def divisors(sums: Array, rescale: bool, many: bool) -> Array | None:
    """What to divide each row by so that it sums to 1, or ``None`` if they all do already."""
    error = np.abs(sums - 1)
    if (bad := sums == 0 if rescale else error > SUM_TOLERANCE).any():
        row = int(bad.argmax())
        subject = f"The masses of row {row}" if many else "The masses"
        hint = RESCALE_ADVICE if sums[row] else ""
        raise InputError(f"{subject} sum to {sums[row]:.10g}, not 1.{hint}")
    return np.where(error > ROUNDING, sums, 1) if (error > ROUNDING).any() else None


def row_sums(table: Array) -> Array:
    # Not by BLAS, whose threads would go on spinning against those of the caller's next pass.
    return np.einsum("ij->i", table)


def are_masses(table: Array, sums: Array) -> bool:
    """Whether the checks above would pass these rows unchanged, for one more look at them."""
    gap = max(sums.max(initial=1) - 1, 1 - sums.min(initial=1))
    return bool(gap <= ROUNDING and table.min(initial=0) >= 0)


@contextmanager
def reading_json(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(str(error).removesuffix(RESCALE_ADVICE)) from None
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"This is not a stored {kind}: {error!r}.") from None
