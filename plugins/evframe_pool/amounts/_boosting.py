"""Gradient boosting with symmetric trees (Kohavi and Li, 1995), which are quick and steady."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evframe.learning import check_state
from evframe_pool._encoding import Array
from evframe_pool.amounts import _kernels
from evframe_pool.amounts._lesson import Lesson, Regressor

_MOST_ROWS, _ROWS_PER_TREE = 200_000, 8000
_SHARE_PER_TREE = 0.7
_FEATURES_PER_LEVEL = 12
_BINS = 64
_RIDGE = 3.0
_LUCK = 0.3
"""The spread of a factor on each feature's gain, so that near ties go either way."""


@dataclass(frozen=True, eq=False)
class Boosting(Regressor):
    """Each level of a tree asks all its rows one question, and the answers spell out the leaf."""

    start: float
    features: Array
    thresholds: Array
    values: Array
    title = "Boosted trees"
    depth, rate, rounds_per_tree = 6, 0.06, 4

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        lesson = lesson.at_most(_MOST_ROWS)
        (n_rows, n_features), rng = lesson.X.shape, lesson.rng
        edges = [_edges(column) for column in lesson.X.T]
        bins = np.array([*map(np.searchsorted, edges, lesson.X.T)], np.uint8)
        n_bins = np.array([len(each) + 1 for each in edges])
        n_rounds = cls.rounds_per_tree * lesson.n_trees
        rate = min(cls.rate * (max(n_rows / 1000, 1) * 100 / lesson.n_trees) ** 0.4, 0.5)
        splits = np.zeros((n_rounds, cls.depth, 2), np.int32)
        values = np.zeros((n_rounds, 2**cls.depth), np.float32)
        errors, places = lesson.y - lesson.y.mean(), 2 ** np.arange(cls.depth)[::-1]
        for levels, leaf_values in zip(splits, values, strict=True):
            lesson.step()
            share = min(_SHARE_PER_TREE, _ROWS_PER_TREE / n_rows)
            rows = np.flatnonzero(rng.random_sample(n_rows) < share)
            luck = rng.lognormal(0, _LUCK, (cls.depth, n_features))
            luck *= rng.random_sample(luck.shape) < max(_FEATURES_PER_LEVEL / n_features, 0.3)
            _kernels.grow(bins, n_bins, errors[rows], rows, luck, _RIDGE, levels)
            leaves = places @ (bins[levels[:, 0]] > levels[:, 1:])
            sums, sizes = (np.bincount(leaves, w, len(leaf_values)) for w in (errors, None))
            leaf_values[:] = rate * sums / (sizes + _RIDGE)
            errors -= leaf_values[leaves]
        features, cuts = np.ascontiguousarray(splits.transpose(2, 0, 1))
        thresholds = np.concatenate(edges)[(np.cumsum(n_bins - 1) - (n_bins - 1))[features] + cuts]
        return cls(float(lesson.y.mean()), features, thresholds.astype(np.float32), values)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int) -> Self:
        form = {"features": "<d[t, k]", "thresholds": "number[t, k]", "values": "number[t, v]"}
        check_state(state, {"start": "number", **form}, d=n_features, k=cls.depth, v=2**cls.depth)
        types = zip(form, (np.int32, np.float32, np.float32), strict=True)
        return cls(
            state["start"], *(np.array(state[name], kind, order="C") for name, kind in types)
        )

    def estimates(self, X: Array, n_rows: int) -> Array:
        columns = np.ascontiguousarray(X.T, np.float32)
        return self.start + _kernels.total(self.features, self.thresholds, self.values, columns)


class ShallowBoosting(Boosting):
    """For a noisy table, in which deep trees would learn the noise."""

    title = "Boosted shallow trees"
    depth, rate, rounds_per_tree = 3, 0.05, 3


def _edges(column: Array) -> Array:
    """Midway between the values at evenly spaced ranks and the next higher ones; at least one."""
    values = np.unique(column).astype(np.float32)
    if len(values) == 1:
        return values
    tops = np.arange(len(values) - 1)
    if len(values) > _BINS:
        quantiles = np.quantile(column, np.arange(1, _BINS) / _BINS, method="lower")
        tops = np.unique(np.minimum(np.searchsorted(values, quantiles), tops[-1]))
    middles = (values[tops] + values[tops + 1]) / 2
    return np.where(middles < values[tops + 1], middles, values[tops])
