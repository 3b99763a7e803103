"""The best mixture with a given number of clusters, over starts and covariances."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evframe.learning import report_progress
from evframe_mixture import _em
from evframe_mixture._em import DIAGONAL, ROUGH_TOL, Covariance, Fit
from evframe_mixture._model import distances
from evframe_mixture._rows import Array, Rows
from evframe_mixture._starts import Starts

SEARCH_ROWS = 2000
START_ROWS = 1200
ROWS_PER_CLUSTER = 3
"""The fewest that a count may leave, on average."""
NATS_PER_PARAMETER = 2.0
MOST_COLUMNS: dict[Covariance, float] = {"independent": np.inf, "shared": 300, "full": 100}


class Effort(NamedTuple):
    n_init: int
    """Runs of k-means in each view."""
    trial_steps: int
    """Steps of EM from every start."""
    steps: int
    """Further steps from the best start of each covariance."""


QUICK = Effort(2, 4, 15)
THOROUGH = Effort(4, 10, 30)


def affordable(n_numbers: int) -> list[Covariance]:
    """The covariances worth trying on so many columns of numbers."""
    if n_numbers < 2:
        return ["independent", "shared"] if n_numbers else ["independent"]
    return [name for name, most in MOST_COLUMNS.items() if n_numbers <= most]


def merit(fit: Fit, rows: Rows) -> float:
    """The log-likelihood, less a price for each parameter."""
    return fit.log_likelihood - NATS_PER_PARAMETER * _em.n_parameters(fit, rows)


class Search(NamedTuple):
    """What the fits to one sample share."""

    rows: Rows
    filled: Rows
    """The same without blanks, which are slow under a matrix. Starts are compared on these."""
    starts: Starts
    """From the first rows only, as some take quadratic time."""
    covariances: Sequence[Covariance]

    @classmethod
    def of(
        cls,
        rows: Rows,
        covariances: Sequence[Covariance],
        most_clusters: int,
        random: np.random.RandomState,
        is_lean: bool = False,
    ) -> Search:
        rows = rows.head(max(SEARCH_ROWS, ROWS_PER_CLUSTER * most_clusters))
        filled = _filled(rows) if rows.gaps and covariances[-1] not in DIAGONAL else rows
        first = filled.head(max(START_ROWS, ROWS_PER_CLUSTER * most_clusters))
        return cls(rows, filled, Starts(first, most_clusters, random, is_lean), covariances)

    def narrowed(self) -> Search:
        """The same search on the rows of the starts alone."""
        return self._replace(rows=self.rows.head(len(self.starts.rows)), filled=self.starts.rows)

    def part(self, rows: Array, random: np.random.RandomState) -> Search:
        """A search of its own on these rows, with starts from half as many as this one's."""
        taken, most = self.rows.take(rows), self.starts.most_clusters
        filled = taken if self.filled is self.rows else self.filled.take(rows)
        first = filled.head(max(START_ROWS // 2, ROWS_PER_CLUSTER * most))
        starts = Starts(first, most, random, self.starts.is_lean)
        return Search(taken, filled, starts, self.covariances)

    def fits(self, c: int, effort: Effort) -> list[Fit]:
        """The best fit of each covariance."""
        guesses, fits = self.starts.guesses(c, effort.n_init), []
        for name in self.covariances:
            rows = self.rows if name in DIAGONAL else self.filled
            models = (_em.start(self.starts.rows, guess, name) for guess in guesses)
            trials = (_em.improve(rows, m, name, effort.trial_steps, ROUGH_TOL) for m in models)
            best = best_of(trials, rows)
            fits.append(_em.improve(self.rows, best.model, name, effort.steps, ROUGH_TOL))
        report_progress(c, -max(fit.log_likelihood for fit in fits) / len(self.rows))
        return fits

    def single(self) -> list[Fit]:
        """The fit of each covariance with one cluster. Labels play no part in it."""
        return [_single(self.rows, name) for name in self.covariances]

    def best(self, fits: Sequence[Fit]) -> Fit:
        return best_of(fits, self.rows)

    def ranked(self, fits: Sequence[Fit]) -> list[Fit]:
        """The best of each covariance, from the best down."""
        best: dict[Covariance, Fit] = {}
        for fit in sorted(fits, key=lambda fit: _rank(fit, self.rows), reverse=True):
            best.setdefault(fit.covariance, fit)
        return [*best.values()]

    def resumed(self, fit: Fit) -> Fit:
        """A fit to fewer rows, carried on with these."""
        return _em.improve(self.rows, fit.model, fit.covariance, THOROUGH.steps, ROUGH_TOL)


def best_of(fits: Iterable[Fit], rows: Rows) -> Fit:
    return max(fits, key=lambda fit: _rank(fit, rows))


def _rank(fit: Fit, rows: Rows) -> tuple[int, float]:
    """A fit that spends a cluster on one row, or on none, comes after all those that do not."""
    sizes = np.bincount(fit.memberships.argmax(axis=0))
    return int(np.minimum(sizes, 2).sum()), merit(fit, rows)


def _single(rows: Rows, covariance: Covariance) -> Fit:
    model = _em.start(rows, np.ones((1, len(rows))), covariance)
    return _em.improve(replace(rows, allowed=None), model, covariance, 30, 1e-4)


def _filled(rows: Rows) -> Rows:
    """The rows with each blank number at the value that the row's other numbers suggest."""
    completed = distances(_single(rows, "shared").model, rows).completed
    assert completed is not None
    return replace(rows, numbers=completed[0], seen=np.ones_like(rows.seen))
