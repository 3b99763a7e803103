"""How far off an estimate may be, and still be used."""

from __future__ import annotations

from numbers import Real
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.prepare._features import amount_text

_ROUNDING = 1e-12


class Tolerance(NamedTuple):
    size: float
    is_share: bool = False
    """Whether ``size`` is a share of the true amount."""

    @classmethod
    def of(cls, within: float | str) -> Tolerance:
        text = str(within).strip()
        is_share = text.endswith("%")
        try:
            size = float(text.removesuffix("%")) / (100 if is_share else 1)
        except ValueError:
            size = np.nan
        if not 0 < size < (1 if is_share else np.inf):
            raise InputError(
                "The tolerance must be an amount above 0, such as 5000 or 2.5, or a percentage "
                f"below 100, such as 10%. It is {within!r}."
            )
        return cls(size, is_share)

    def __str__(self) -> str:
        return f"{100 * self.size:g}%" if self.is_share else amount_text(self.size, 6)

    def around(self, estimates: Array) -> tuple[Array, Array]:
        """The least and the greatest truth for which each estimate will do."""
        if not self.is_share:
            return estimates - self.size, estimates + self.size
        ends = estimates / (1 + self.size), estimates / (1 - self.size)
        return np.minimum(*ends), np.maximum(*ends)

    def is_exceeded(self, estimates: Array, truth: Array) -> Array:
        allowed = self.size * (np.abs(truth) if self.is_share else 1)
        return np.asarray(np.abs(estimates - truth) > allowed * (1 + _ROUNDING))


def check_terms(within: float | str | None, above: float | None) -> None:
    if within is not None:
        Tolerance.of(within)
    if above is not None and not (isinstance(above, Real) and np.isfinite(above)):
        raise InputError(f"The limit must be a finite number, not {above!r}.")
