"""How much each column has to do with a label."""

from __future__ import annotations

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._features import Feature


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


def variance_between(column: Array, labels: Array) -> float:
    """The variance between the labels, beyond what chance gives."""
    present = ~np.isnan(column)
    if not present.any():
        return 0.0
    gaps, sizes = column[present] - column[present].mean(), np.bincount(labels[present])
    between = (np.bincount(labels[present], gaps) ** 2 / np.maximum(sizes, 1)).sum()
    by_chance = (np.count_nonzero(sizes) - 1) * gaps.var()
    return float(max(between - by_chance, 0) / len(column))
