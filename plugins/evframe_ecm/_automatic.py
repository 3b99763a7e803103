"""The settings that are read from the rows and their trimmed k-means centres."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from evframe_ecm._prototypes import Array

DELTA_IN_MEDIANS = 4
ROWS_JUDGED = 1000
SOFTEST = 1.5


def thinned(X: Array) -> Array:
    """Evenly spaced rows, few enough to compare each with every other."""
    return X[:: -(-len(X) // ROWS_JUDGED)]


def outlier_distance(X: Array, centers: Array) -> float:
    """A multiple of the median distance from a row to the nearest centre.

    Where most rows lie on a centre, the distance between the centres stands in for it.
    """
    between = float(cdist(centers, centers).max())
    distances = cdist(centers, X).min(axis=0)
    typical = float(np.median(distances))
    if typical <= 1e-12 * (between or distances.max()):
        typical = between or float(distances.max()) or 1.0
    return DELTA_IN_MEDIANS * typical


def distinct_outlier_distance(X: Array, centers: Array) -> float:
    """The same with each distinct row counted once, and at least two usual steps between rows."""
    distinct = thinned(np.unique(X, axis=0))
    steps = np.sort(cdist(distinct, distinct))[:, min(1, len(distinct) - 1)]
    return max(outlier_distance(distinct, centers), 2 * float(np.median(steps)))


OUTLIER_DISTANCES = {"auto": outlier_distance, "distinct": distinct_outlier_distance}


def softness(X: Array, centers: Array) -> float:
    """``beta = 1 + 1.5 / D``, for rows that scatter around their centres in D directions.

    The centres of a round cloud all fall on its mean from about ``1 + 2 / D``. In such a cloud,
    the mean squared cosine between two rows is ``1 / D``.
    """
    X = thinned(X)
    residuals = X - centers[cdist(X, centers).argmin(axis=1)]
    lengths = np.linalg.norm(residuals, axis=1)
    directions = residuals[lengths > 0] / lengths[lengths > 0, None]
    if (n := len(directions)) < 2:
        return SOFTEST
    squared_cosine = (np.square(directions @ directions.T).sum() - n) / (n * (n - 1))
    return min(beta_above_one(1.5 * max(squared_cosine, 1 / X.shape[1])), SOFTEST)


def ambiguity_penalty(beta: float) -> float:
    """The ``alpha`` at which a set has ``1 / |A|^3`` of the mass of a cluster that is as near."""
    return rounded(min(3 * (beta - 1), 3))


def beta_above_one(excess: float) -> float:
    return round(1 + rounded(excess), 12)


def rounded(value: float) -> float:
    """To two digits, since a chosen setting is shown to the user."""
    return float(f"{value:.2g}")
