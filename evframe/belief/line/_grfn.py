"""Gaussian random fuzzy numbers."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.belief._validation import as_numbers, as_weights
from evframe.belief.line import _formulas
from evframe.belief.line._base import LineBelief, broadcast

_HALVINGS = 52


class GRFN(LineBelief):
    """A Gaussian random fuzzy number, or an array of them (Denoeux, 2023).

    It is the fuzzy set ``exp(-h (x - M)^2 / 2)``, whose mode M is normal.

    Parameters
    ----------
    mu, sigma
        The mean and the standard deviation of the mode. ``sigma`` is chance, and may be 0.
    h
        The precision. With 0 nothing is known, and with infinity it is the normal law.

    Examples
    --------
    >>> depth = GRFN(2, 1, 2)
    >>> print(f"{depth.bel(1, 2):.3f} to {depth.pl(1, 2):.3f}")
    0.027 to 0.747
    >>> GRFN([0, 1], 0, 2).contour(0).round(3)
    array([1.   , 0.368])
    """

    mu: Array
    sigma: Array
    h: Array

    def __init__(self, mu: ArrayLike, sigma: ArrayLike, h: ArrayLike) -> None:
        given = as_numbers(mu, "mu"), as_weights(sigma, "sigma"), as_weights(h, "h")
        for name, values in zip(("mu", "sigma"), given, strict=False):
            if (bad := ~np.isfinite(values)).any():
                raise InputError(f"{name} must be finite, not {values[bad][0]:g}.")
        self.mu, self.sigma, self.h = map(np.array, broadcast("mu, sigma and h", *given))
        for values in (self.mu, self.sigma, self.h):
            values.flags.writeable = False

    def __repr__(self) -> str:
        if self.mu.ndim:
            return f"GRFN(shape={self.mu.shape})"
        return f"GRFN(mu={self.mu:g}, sigma={self.sigma:g}, h={self.h:g})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GRFN):
            return NotImplemented
        return all(map(np.array_equal, self._parameters, other._parameters))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.mu[index], self.sigma[index], self.h[index])

    @property
    def estimate(self) -> Array:
        """``mu``."""
        return self.mu

    def contour(self, x: ArrayLike) -> Any:
        """The plausibility of the single value ``x``. Its peak is below 1 if ``sigma`` is not 0."""
        return _formulas.in_blocks(_formulas.contour, *self._parameters, self._ends(x, x)[0])[()]

    def expectation_bounds(self) -> tuple[Any, Any]:
        """The lower and the upper expectation."""
        with np.errstate(divide="ignore"):
            radius = np.sqrt(np.pi / 2) / np.sqrt(self.h)
        return self.mu - radius, self.mu + radius

    @property
    def _parameters(self) -> tuple[Array, Array, Array]:
        return self.mu, self.sigma, self.h

    def _bel(self, a: Array, b: Array) -> Array:
        return _formulas.in_blocks(_formulas.belief, *self._parameters, a, b)

    def _pl(self, a: Array, b: Array) -> Array:
        return _formulas.in_blocks(_formulas.plausibility, *self._parameters, a, b)

    def _interval(self, level: float) -> tuple[Array, Array]:
        """The radius is a quantile of a sum, so the quantiles of its two terms bracket it."""
        low = np.maximum(*self._quantiles(level))
        high = np.minimum(np.add(*self._quantiles(math.sqrt(level))), np.finfo(float).max / 2)
        is_sum = (self.sigma > 0) & (self.h > 0) & (self.h < np.inf)
        radius, center = low, np.zeros(())
        for _ in range(_HALVINGS if is_sum.any() else 0):
            middle = np.where(is_sum, (low + high) / 2, 0)
            held = _formulas.in_blocks(
                _formulas.belief, center, self.sigma, self.h, -middle, middle
            )
            low, high = np.where(held < level, middle, low), np.where(held < level, high, middle)
        radius = np.where(is_sum, high, radius)
        return np.asarray(self.mu - radius), np.asarray(self.mu + radius)

    def _quantiles(self, level: float) -> tuple[Array, Array]:
        """Of the mode's distance from ``mu``, and of the random interval's radius about it."""
        from scipy.special import erfinv

        with np.errstate(divide="ignore"):
            radius = math.sqrt(-2 * math.log1p(-level)) / np.sqrt(self.h)
        return self.sigma * math.sqrt(2) * erfinv(level), radius
