"""Quick trials of whether rows lean on each other: by a column, through time, or as near twins."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evframe._warnings import muted
from evframe.belief._sets import Array
from evframe.doubt._splits import Splitter
from evframe.learning._progress import report_progress

_TRIAL_ROWS, _TRIAL_CLASSES, _TRIAL_TREES, _TRIAL_FOLDS = 3000, 20, 25, 3
_LEAST_GROUPS = 40
_LEAST_LOSS, _STANDARD_ERRORS = 0.04, 3
_QUERIES, _NEIGHBORS, _FURTHER = 600, 30, 10
_TWIN_DISTANCE = 0.35
"""Of the distance to the further neighbours."""
_TWIN_CHANCE = 0.02
_LEAST_TWINS = 0.25


class Loss(NamedTuple):
    """A quick model's accuracy on rows that are like those it learnt, and on rows that are new."""

    alike: float
    new: float
    n_rows: int

    @property
    def matters(self) -> bool:
        variance = (self.alike * (1 - self.alike) + self.new * (1 - self.new)) / max(self.n_rows, 1)
        # The two are measured on the same rows, which about halves the variance of their gap.
        return self.alike - self.new > max(_LEAST_LOSS, _STANDARD_ERRORS * (variance / 2) ** 0.5)


def trial_rows(splitter: Splitter, n_rows: int) -> Array:
    """A sample that is quick to learn, and that keeps groups as whole as it can."""
    random, units = np.random.default_rng(0), splitter.units(n_rows)
    order = random.permutation(units.max() + 1)
    rows = np.flatnonzero(order[units] < max(_LEAST_GROUPS, len(order) * _TRIAL_ROWS / n_rows))
    return np.sort(random.permutation(rows)[:_TRIAL_ROWS])


def loss_by(tie: str, splitter: Splitter, X: Array, classes: Array) -> Loss:
    """Against folds of the same sizes, drawn with the ``"groups"`` or the ``"times"`` shuffled."""
    splitter = replace(splitter, n_folds=_TRIAL_FOLDS, seed=0)
    shuffled: Any = {tie: np.random.default_rng(0).permutation(getattr(splitter, tie))}
    classes = _few(classes)

    def right(by: Splitter) -> Array:
        found = [_right(X, classes, *fold) for fold in by.stratified(classes)]
        return np.concatenate(found) if found else np.ones(1)

    alike, new = right(replace(splitter, **shuffled)), right(splitter)
    return Loss(float(alike.mean()), float(new.mean()), min(len(alike), len(new)))


def loss_with_age(times: Array, X: Array, classes: Array) -> Loss:
    """On the latest third: a model of the third before it, against one of the earliest third."""
    old, recent, latest = np.array_split(np.argsort(times, kind="stable"), 3)
    young, aged = (_right(X, _few(classes), rows, latest).mean() for rows in (recent, old))
    return Loss(float(young), float(aged), len(latest))


class Neighbourhoods(NamedTuple):
    """Some rows, each with its nearest others."""

    rows: Array
    neighbors: Array
    distances: Array

    @classmethod
    def of(cls, X: Array) -> Neighbourhoods:
        from sklearn.neighbors import NearestNeighbors

        rows = np.random.default_rng(0).permutation(len(X))[:_QUERIES]
        search = NearestNeighbors(n_neighbors=_NEIGHBORS + 1, algorithm="brute").fit(X)
        found = search.kneighbors(X[rows], return_distance=False)
        others = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, :_NEIGHBORS]
        neighbors = np.take_along_axis(found, others, axis=1)
        distances = [np.linalg.norm(X[column] - X[rows], axis=1) for column in neighbors.T]
        return cls(rows, neighbors, np.column_stack(distances))

    def likeness(self, values: Array, classes: Array) -> float:
        """How far rows that share a value go together, by their cells or by their class."""
        agree = values[self.neighbors] == values[self.rows, None]
        by_cells = agree[:, 0].mean() - agree[:, _FURTHER:].mean()
        # A measurement tells the class too, but then its next value tells nearly as much.
        order = np.lexsort((np.random.default_rng(0).random(len(values)), values))
        same_value, same_class = (np.diff(each[order]) == 0 for each in (values, classes))
        return float(max(by_cells, same_class[same_value].mean() - same_class[~same_value].mean()))

    def twins(self, classes: Array) -> tuple[float, Loss]:
        """The share of rows with a near twin; how often it and further rows have their class."""
        nearest, further, last = self.distances[:, [0, _FURTHER - 1, -1]].T
        apart = nearest > 0  # equal rows are copies, or are equal by chance
        if not apart.any():
            return 0.0, Loss(0, 0, 0)
        # Within r of a row lie about r**dimension rows, so a much nearer one is no accident.
        growth = np.median(np.log(last[apart] / further[apart]))
        dimension = np.log(_NEIGHBORS / _FURTHER) / max(growth, 1e-3)
        limit = min(_TWIN_DISTANCE, (_TWIN_CHANCE / _FURTHER) ** (1 / dimension))
        twinned = apart & (nearest < limit * further)
        if twinned.mean() < _LEAST_TWINS:
            return 0.0, Loss(0, 0, 0)
        agree = classes[self.neighbors[twinned]] == classes[self.rows[twinned], None]
        loss = Loss(agree[:, 0].mean(), agree[:, _FURTHER : 2 * _FURTHER].mean(), len(agree))
        return float(twinned.mean()), loss


def _few(classes: Array) -> Array:
    """With the rarer ones as one class, since a tree keeps a count of each in every node."""
    ranks = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
    return np.minimum(ranks[classes], _TRIAL_CLASSES)


def _right(X: Array, classes: Array, learnt: Array, held: Array) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier

    report_progress(0)
    with muted(UserWarning):  # scikit-learn remarks on many classes among few rows
        trees = ExtraTreesClassifier(_TRIAL_TREES, random_state=0).fit(X[learnt], classes[learnt])
    return trees.predict(X[held]) == classes[held]
