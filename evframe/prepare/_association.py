"""How much each column has to do with a label."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._features import Feature
from evframe.prepare._preparation import Preparation

_SAMPLE = 20_000


def importance(preparation: Preparation, features: Sequence[Feature], labels: Array) -> Array:
    """Each coding's share of the variance between the labels, beyond what chance gives.

    A column counts by its cells that are present, so one that is mostly blank matters little.
    """
    rows = np.random.default_rng(0).permutation(len(labels))[:_SAMPLE]
    points, labels = preparation.points([feature.take(rows) for feature in features]), labels[rows]
    between = np.array([_variance_between(column, labels) for column in points.T])
    shares = np.bincount(preparation.owners(), between) + 1e-6
    return shares / shares.sum()


def gives_away(feature: Feature, labels: Array) -> bool:
    """Whether the column alone tells every row's label, where chance would not."""
    values, labels = feature.values[~feature.blank], labels[~feature.blank]
    distinct, which = np.unique(values, return_inverse=True)
    n_labels = len(np.unique(labels))
    if len(values) < max(20, 0.9 * len(feature.values)) or n_labels < 2:
        return False
    pairs = np.unique(which * (labels.max() + 1) + labels)
    if len(pairs) > len(distinct):
        return False
    changes = int(np.count_nonzero(np.diff(pairs % (labels.max() + 1))))
    return len(distinct) <= len(values) / 5 or (not feature.is_categorical and changes < n_labels)


def _variance_between(column: Array, labels: Array) -> float:
    present = ~np.isnan(column)
    if not present.any():
        return 0.0
    gaps, sizes = column[present] - column[present].mean(), np.bincount(labels[present])
    between = (np.bincount(labels[present], gaps) ** 2 / np.maximum(sizes, 1)).sum()
    by_chance = (np.count_nonzero(sizes) - 1) * gaps.var()
    return float(max(between - by_chance, 0) / len(column))
