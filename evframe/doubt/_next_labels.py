"""Which rows to label next: undecided ones that are unlike each other (Zhdanov, 2019)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from evframe._warnings import muted
from evframe.belief._sets import Array

_CANDIDATES_PER_ROW = 10


def worth_labelling(
    probabilities: Array, unlabelled: Array, points_of: Callable[[Array], Array], count: int
) -> Array:
    """So many of the ``unlabelled`` rows, the least decided first.

    The least decided are cut into as many groups, and each gives the row nearest to its centre.
    """
    from sklearn.cluster import KMeans

    second, best = np.sort(probabilities[unlabelled], axis=1)[:, -2:].T
    gaps = best - second
    order = np.argsort(gaps, kind="stable")
    if not 0 < count < len(unlabelled):
        return unlabelled[order[:count]]
    candidates = np.sort(order[: _CANDIDATES_PER_ROW * count])
    points, means = points_of(unlabelled[candidates]), KMeans(count, n_init=1, random_state=0)
    with muted():  # of copies, which leave some groups empty
        distances = means.fit_transform(points, sample_weight=1 - gaps[candidates])
    chosen = np.zeros(len(unlabelled), dtype=bool)
    for group in distances.T:
        chosen[candidates[np.where(chosen[candidates], np.inf, group).argmin()]] = True
    return unlabelled[order[chosen[order]]]
