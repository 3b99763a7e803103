"""How unlike the training rows a row is."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from evframe.belief._sets import Array, row_blocks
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
_EVEN_ROWS = _MOST_ROWS / 4  # shared evenly among the groups, so that a rare one keeps rows
_CACHE_CELLS = 2**18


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
    def fit(cls, X: Array, groups: Array) -> tuple[Novelty, Array]:
        """The fitted measure, and the scores of ``X``, where no row is its own neighbour."""
        chosen = _sample(groups)
        present = ~np.isnan(X[chosen])
        center = np.nansum(X[chosen], axis=0) / np.maximum(present.sum(axis=0), 1)
        spans = np.fmax.reduce(X) - np.fmin.reduce(X)
        weights = _WIDEST / np.fmax(spans, _WIDEST)
        rows = np.nan_to_num(weights * (X[chosen] - center)).astype(np.float32)
        novelty = cls(rows, center, weights=weights)
        own = np.full(len(X), -1)
        own[chosen] = np.arange(len(chosen))
        distances = novelty.scores(X, own)
        rank = min(math.ceil((len(X) + 1) * (1 - FALSE_ALARMS)), len(X)) - 1
        spread = math.sqrt((novelty.rows.astype(float) ** 2).sum(axis=1).mean())
        limit = max(np.partition(distances, rank)[rank], _LEAST_REACH * spread)
        reach = _MARGIN * limit if limit else 1.0
        return replace(novelty, reach=float(reach)), distances / reach

    def scores(self, X: Array, own: Array | None = None) -> Array:
        """Each row's score. ``own`` is its position among the stored rows, to skip, or -1."""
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
            if own is not None:
                stored = own[block] >= 0
                gaps[stored, own[block][stored]] = np.inf
            for _ in range(count):
                nearest = gaps.argmin(axis=1)
                scores[block] += np.sqrt(np.nansum((points - self.rows[nearest]) ** 2, axis=1))
                gaps[rows, nearest] = np.inf
        return scores / (count * self.reach)


def _sample(groups: Array) -> Array:
    """The positions of the rows to store."""
    sizes = np.bincount(groups)
    share = np.maximum(_MOST_ROWS / len(groups), _EVEN_ROWS / len(sizes) / np.maximum(sizes, 1))
    return np.flatnonzero(np.random.default_rng(0).random(len(groups)) < share[groups])
