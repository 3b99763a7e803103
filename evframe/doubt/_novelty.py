"""How unlike the training rows a row is."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evframe.belief._sets import Array, row_blocks
from evframe.doubt._splits import Splitter
from evframe.learning._progress import report_progress

FALSE_ALARMS = 0.02
_NEIGHBORS = 3
_MOST_ROWS = 2000
_LEAST_REACH = 0.2
"""Of the rows' spread. Where rows are dense or repeat, a small step is not yet strange."""
_WIDEST = 3
"""No column spans more. One that is rarely non-zero has huge scores, which would drown the rest."""
_MARGIN = 1.001  # so that rounding makes no outlier of a row at the limit, or of its copies
_FARTHEST = 1e15  # so that products stay finite in single precision
_EVEN_ROWS = _MOST_ROWS / 4  # shared evenly among the labels, so that a rare one keeps rows
_CACHE_CELLS = 2**18
_BARRED = np.finfo(np.float32).max  # last of all, yet before a row that is taken already


@dataclass(frozen=True, eq=False)
class Novelty:
    """The mean distance to the nearest few of some training rows, in units of ``reach``.

    Above 1 a row is an outlier, as ``FALSE_ALARMS`` of the training rows are. A blank adds nothing.
    """

    rows: Array
    center: Array
    reach: float = 1.0
    weights: Array | float = 1.0

    @classmethod
    def fit(
        cls, X: Array, labels: Array, splitter: Splitter | None = None
    ) -> tuple[Novelty, Array]:
        """The fitted measure, and the scores of ``X``, each as if that row were held out."""
        chosen, splitter = _sample(labels), splitter or Splitter()
        present = ~np.isnan(X[chosen])
        center = np.nansum(X[chosen], axis=0) / np.maximum(present.sum(axis=0), 1)
        spans = np.fmax.reduce(X) - np.fmin.reduce(X)
        weights = _WIDEST / np.fmax(spans, _WIDEST)
        rows = np.nan_to_num(weights * (X[chosen] - center)).astype(np.float32)
        novelty = cls(rows, center, weights=weights)
        distances = novelty.scores(X, _barring(splitter, len(X), chosen))
        is_judged = splitter._judged(len(X))
        judged = distances[is_judged] if is_judged.any() else distances
        rank = min(math.ceil((len(judged) + 1) * (1 - FALSE_ALARMS)), len(judged)) - 1
        spread = math.sqrt((novelty.rows.astype(float) ** 2).sum(axis=1).mean())
        limit = max(np.partition(judged, rank)[rank], _LEAST_REACH * spread)
        reach = _MARGIN * limit if limit else 1.0
        return replace(novelty, reach=float(reach)), distances / reach

    def scores(self, X: Array, barred: Callable[[slice], Array] | None = None) -> Array:
        """Each row's score. ``barred`` marks, for some rows, the stored rows that they skip."""
        count = max(min(_NEIGHBORS, len(self.rows) - 1), 1)
        squares, scores = self.rows**2, np.zeros(len(X))
        # One product gives |r|^2 - 2 x.r, by which the stored rows r rank as by their distance.
        factors = np.vstack([-2 * self.rows.T, squares.sum(axis=1)])
        for block in row_blocks(len(X), len(self.rows), _CACHE_CELLS):
            report_progress(0)
            points = np.clip(self.weights * (X[block] - self.center), -_FARTHEST, _FARTHEST)
            blank, rows = np.isnan(points), np.arange(len(points))
            padded = np.ones((len(points), len(factors)), np.float32)
            padded[:, :-1] = np.where(blank, 0, points)
            gaps = padded @ factors
            if blank.any():
                gaps -= blank.astype(np.float32) @ squares.T
            if barred:
                gaps[barred(block)] = _BARRED
            for _ in range(count):
                nearest = gaps.argmin(axis=1)
                scores[block] += np.sqrt(np.nansum((points - self.rows[nearest]) ** 2, axis=1))
                gaps[rows, nearest] = np.inf
        return scores / (count * self.reach)


def _barring(splitter: Splitter, n_rows: int, stored: Array) -> Callable[[slice], Array]:
    """A row skips itself and its group; and if it is judged in time, all but earlier periods."""
    units = splitter.units(n_rows).astype(np.int32)
    if splitter.times is None:
        return lambda rows: units[rows, None] == units[stored]
    periods = splitter._periods()
    before = np.where(periods > 0, periods, periods.max() + 1)
    return lambda rows: (
        (units[rows, None] == units[stored]) | (periods[stored] >= before[rows, None])
    )


def _sample(labels: Array) -> Array:
    """The positions of the rows to store."""
    sizes = np.bincount(labels)
    share = np.maximum(_MOST_ROWS / len(labels), _EVEN_ROWS / len(sizes) / np.maximum(sizes, 1))
    return np.flatnonzero(np.random.default_rng(0).random(len(labels)) < share[labels])
