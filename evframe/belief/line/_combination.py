"""Combining GRFNs: their memberships multiply (Denoeux, 2023)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError, InputTypeError, TotalConflictError, check_choice
from evframe.belief._sets import Array
from evframe.belief._validation import as_unit_interval
from evframe.belief.line._base import broadcast
from evframe.belief.line._grfn import GRFN

RULES = ("dempster", "conjunctive")


class Stack(NamedTuple):
    """The parameters of several sources, with the sources along the first axis."""

    mu: Array
    sigma: Array
    h: Array

    @classmethod
    def of(cls, sources: Sequence[GRFN], weights: Array | None = None) -> Stack:
        """A weight discounts a source, by scaling its precision."""
        if not all(isinstance(source, GRFN) for source in sources):
            raise InputTypeError("A GRFN combines only with other GRFNs.")
        columns = zip(*(source._parameters for source in sources), strict=True)
        mu, sigma, h = (np.stack(broadcast("The sources", *column)) for column in columns)
        if weights is not None:
            kept = as_unit_interval(weights, "A weight").reshape(-1, *[1] * (h.ndim - 1))
            h = np.where(kept > 0, h, 0) * kept
        return cls(mu, sigma, h)

    def combined(self, rule: str, on_undefined: str) -> GRFN:
        if rule not in RULES:
            raise InputError(f"GRFNs combine by {' or '.join(map(repr, RULES))}, not {rule!r}.")
        check_choice("value for on_undefined", on_undefined, ("raise", "vacuous"))
        is_known = (self.sigma == 0) & (self.h == np.inf)
        least = np.where(is_known, self.mu, np.inf).min(axis=0)
        clash = (is_known & (self.mu > least)).any(axis=0)
        if clash.any() and on_undefined == "raise":
            raise TotalConflictError("Two sources each know the value exactly, and they differ.")
        with np.errstate(all="ignore"):
            mu, variance = self._reweighted() if rule == "dempster" else self._unweighted()
        return GRFN(mu, np.sqrt(variance), np.where(clash, 0, self.h.sum(axis=0)))

    def conflict(self) -> Array:
        """1 - the mean height of the product. Sources join in turn, and those heights multiply."""
        so_far, log_height = GRFN(self.mu[0], self.sigma[0], self.h[0]), np.zeros(self.mu.shape[1:])
        for source in map(GRFN, self.mu[1:], self.sigma[1:], self.h[1:]):
            gap, scatter = so_far.mu - source.mu, so_far.sigma**2 + source.sigma**2
            with np.errstate(all="ignore"):
                blur = 1 / so_far.h + 1 / source.h
                cost = np.where(scatter > 0, np.log1p(scatter / blur), 0)
                cost += np.where(gap != 0, gap**2 / (blur + scatter), 0)
            log_height -= cost / 2
            so_far = Stack.of([so_far, source]).combined("dempster", "vacuous")
        return np.asarray(0.0 - np.expm1(log_height))

    def _reweighted(self) -> tuple[Array, Array]:
        """h, g and g mu each add, where g = 1 / (sigma^2 + 1/h) is the contour's precision."""
        g = 1 / (self.sigma**2 + 1 / self.h)
        by_g, by_h = _shares(g), _shares(self.h)
        # 1/G - 1/H, written so that nothing cancels.
        variance = (by_g * by_h * self.sigma**2).sum(axis=0)
        are_laws = (self.h == np.inf).any(axis=0)
        return self._mean(by_g), np.where(are_laws, 1 / g.sum(axis=0), variance)

    def _unweighted(self) -> tuple[Array, Array]:
        by_h = _shares(self.h)
        return self._mean(by_h), (by_h**2 * self.sigma**2).sum(axis=0)

    def _mean(self, shares: Array) -> Array:
        anchor = np.take_along_axis(self.mu, shares.argmax(axis=0, keepdims=True), axis=0)
        return anchor[0] + (shares * (self.mu - anchor)).sum(axis=0)


def _shares(precisions: Array) -> Array:
    """Infinite precisions share everything equally, and so do none at all."""
    largest = precisions.max(axis=0)
    relative = np.where(precisions == largest, 1, precisions / largest)
    return relative / relative.sum(axis=0)
