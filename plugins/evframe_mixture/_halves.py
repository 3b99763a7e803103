"""The search, done afresh on random halves of the rows.

A fit to half of the rows differs from the fit to all about as much as that one does from the truth.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from evframe_mixture._em import Covariance, Fit
from evframe_mixture._model import Mixture, log_joint
from evframe_mixture._rows import Array, Rows
from evframe_mixture._search import ROWS_PER_CLUSTER, Effort, Search

EFFORT = Effort(2, 3, 12)
TRIAL = slice(4)
"""The halves that judge a contender. Only the winner is fitted to them all."""


class Halves:
    """They come in pairs that share no row. A half's fit is made when it is first asked for."""

    def __init__(self, search: Search, n_rows: int, count: int, random: np.random.RandomState):
        self.search, self.random = search, random
        self._orders = [*_orders(n_rows, len(search.rows), count, random)]
        self._searches: dict[tuple[int, int], Search] = {}
        self._fits: dict[tuple[int, int, Covariance], Fit] = {}

    def __len__(self) -> int:
        return len(self._orders)

    def rows(self, half: int, c: int) -> Array:
        """Positions in the fitted rows. A small table lends more than half, to fill c clusters."""
        order = self._orders[half]
        size = max(len(order) // 2, min(ROWS_PER_CLUSTER * c, len(order) - 1), c)
        return np.sort(order[:size])

    def fit(self, half: int, c: int, covariance: Covariance) -> Fit:
        """To the half's share of the rows that the search reads."""
        if (half, c, covariance) not in self._fits:
            rows = self.rows(half, c)
            if (half, len(rows)) not in self._searches:
                searched = rows[rows < len(self.search.rows)]
                self._searches[half, len(rows)] = self.search.part(searched, self.random)
            search = self._searches[half, len(rows)]._replace(covariances=[covariance])
            (self._fits[half, c, covariance],) = search.fits(c, EFFORT)
        return self._fits[half, c, covariance]

    def agreement(self, fit: Fit, half: int) -> float:
        """The adjusted Rand index between a fit and the like fit of one half."""
        rows, c = self.search.rows, len(fit.memberships)
        other = self.fit(half, c, fit.covariance).model
        return adjusted_rand(overlaps(clusters_of(fit.model, rows), c, other, rows))

    def steadiness(self, fit: Fit, among: slice = TRIAL) -> float:
        """Its mean over these halves."""
        return float(np.mean([self.agreement(fit, half) for half in range(len(self))[among]]))


def _orders(
    n_rows: int, n_first: int, count: int, random: np.random.RandomState
) -> Iterator[Array]:
    """Orders of the rows, whose first halves each hold half of the ``n_first`` rows too."""
    for half in range(count):
        if half % 2 == 0:
            places = [random.permutation(n) / max(n, 1) for n in (n_first, n_rows - n_first)]
            order = np.argsort(np.concatenate(places), kind="stable")
        yield order[::-1] if half % 2 else order


def clusters_of(model: Mixture, rows: Rows) -> Array:
    return log_joint(model, rows).argmax(axis=0)


def overlaps(own: Array, c: int, other: Mixture, rows: Rows) -> Array:
    """How many rows each of our c clusters shares with each cluster of another model."""
    width = len(other.weights)
    return np.bincount(own * width + clusters_of(other, rows), minlength=c * width).reshape(c, -1)


def adjusted_rand(shared: Array) -> float:
    both, first, second, total = (
        float(np.sum(sizes * (sizes - 1) / 2))
        for sizes in (shared, shared.sum(axis=1), shared.sum(axis=0), shared.sum())
    )
    chance, most = first * second / max(total, 1), (first + second) / 2
    return (both - chance) / (most - chance) if most != chance else 1.0
