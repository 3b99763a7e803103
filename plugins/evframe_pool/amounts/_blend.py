"""How far each member is relied on: stacked regression (Breiman, 1996)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from evframe_pool._encoding import Array

_RESAMPLES = 20
_MOST_ROWS = 10_000
_LEAST_SAY = 0.02
"""A member with less is dropped: it would cost time and space, and change nothing."""
_ROWS_OF_PRIOR = 3
"""Equal reliabilities that sum to 1 count for as much as this many rows."""


@dataclass(frozen=True, eq=False)
class Blend:
    """Arrays of estimates have a row for each row of the table, and a column for each member."""

    reliabilities: Array
    offset: float

    @classmethod
    def fit(
        cls, estimates: Array, y: Array, rng: np.random.RandomState, in_time: bool = False
    ) -> Blend:
        """Non-negative least squares on held-out estimates, averaged over resamples.

        ``in_time``, a bias is the drift of some months, which need not go on. So it is not learnt.
        """
        if len(y) < 2 or np.ptp(y) == 0:
            return cls(np.full(estimates.shape[1], 1 / estimates.shape[1]), 0.0)
        draws = rng.randint(len(y), size=(_RESAMPLES, min(len(y), _MOST_ROWS)))
        weights = np.mean([_solved(estimates[rows], y[rows]) for rows in draws], axis=0)
        kept = np.where(weights >= min(_LEAST_SAY * weights.sum(), weights.max()), weights, 0)
        if in_time and kept.any():
            return cls(kept / kept.sum(), 0.0)
        kept *= weights.sum() / (kept.sum() or 1)
        return cls(kept, float(np.mean(y - estimates @ kept)))

    def estimate(self, estimates: Array) -> Array:
        return np.asarray(self.offset + estimates @ self.reliabilities)

    def disagreement(self, estimates: Array) -> Array:
        """The variance of the members' estimates, each with its say."""
        says = self.reliabilities / (self.reliabilities.sum() or 1)
        return np.asarray((estimates - (estimates @ says)[:, None]) ** 2 @ says)


def _solved(estimates: Array, y: Array) -> Array:
    unit, count = y.std() or 1.0, estimates.shape[1]
    gaps, target = (estimates - estimates.mean(axis=0)) / unit, (y - y.mean()) / unit
    noise = np.sqrt(((gaps - target[:, None]) ** 2).mean(axis=0).min())
    prior = np.sqrt(_ROWS_OF_PRIOR) * max(noise, 1e-6)
    system = np.vstack([gaps, prior * np.eye(count)])
    return nnls(system, np.append(target, np.full(count, prior / count)), maxiter=100 * count)[0]
