"""How strange a row is: its distance to the nearest tenth of the rows.

The mixture's own density is a poor guide, as it gives strange rows a cluster or a heavy tail.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from evframe_mixture._model import Distances, Mixture, distances, log_joint
from evframe_mixture._rows import Array, Rows

LANDMARKS = 1024
FEWER_LANDMARKS = 256
"""For a large table, where the scores take most of the time."""
LARGE_TABLE = 50_000
CACHED_ROWS = 128
FENCE = 3.0
"""Tukey's far fence, in interquartile ranges of the log score above its upper quartile."""
LEAST_RANGE = 0.1
RIDGE = 0.05  # on a variance, so that a flat direction is not stretched without limit
MOST_MASS = 0.999
"""Less than 1, so that even the strangest row has a most probable cluster."""
LEAST_MEMBERS = 5
"""A smaller cluster does not get a fence of its own."""


class Yardstick(NamedTuple):
    stretch: Array
    """Shrinks the directions in which clusters are long: d factors, or a d x d matrix."""
    landmarks: Array
    """Some fitted rows, as points."""
    step: float
    """Added to each squared distance, so that three deviations or one other answer are not far."""
    quartiles: Array
    """The upper quartile of each cluster's log scores."""
    ranges: Array
    """Their interquartile range."""

    @classmethod
    def of(
        cls, model: Mixture, rows: Rows, n_rows: int, random: np.random.RandomState
    ) -> Yardstick:
        """The yardstick for ``rows``, which are a sample of a table of ``n_rows``."""
        found = distances(model, rows)
        nearest = log_joint(model, rows, found).argmax(axis=0)
        stretch, variances = _stretch(model)
        points = _points(model, rows, found, nearest, stretch)
        step = max(12 * variances.sum() / max(len(variances), 1), 4 * (len(rows.owners) > 0), 1e-6)
        count = LANDMARKS if n_rows <= LARGE_TABLE else FEWER_LANDMARKS
        landmarks = points[random.permutation(len(rows))[:count]]
        logs = np.log(_remoteness(points, landmarks, step))
        everyone = _spread(logs)
        members = (logs[nearest == k] for k in range(len(model.weights)))
        spreads = [_spread(own) if len(own) >= LEAST_MEMBERS else everyone for own in members]
        # A wide or a small cluster moves its fence out. A tight one does not pull it in.
        spreads = [max(own, everyone, key=lambda s: s[0] + FENCE * s[1]) for own in spreads]
        return cls(stretch, landmarks, float(step), *np.transpose(spreads))

    def judge(
        self, model: Mixture, rows: Rows, found: Distances, nearest: Array
    ) -> tuple[Array, Array]:
        """Each row's score, and its mass on the empty set, which is about a half at the fence."""
        points = _points(model, rows, found, nearest, self.stretch)
        scores = _remoteness(points, self.landmarks, self.step)
        beyond = (np.log(scores) - self.quartiles[nearest]) / self.ranges[nearest] - FENCE
        return scores, np.where(rows.blank, 0, MOST_MASS * expit(4 * beyond))


def _stretch(model: Mixture) -> tuple[Array, Array]:
    """Half-way to the Mahalanobis metric, which would magnify noise; and a cluster's variances."""
    scatters = np.broadcast_to(model.scatters, (len(model.weights), *model.scatters.shape[1:]))
    pooled = np.average(scatters, axis=0, weights=model.weights)
    if pooled.ndim == 1:
        return (pooled + RIDGE) ** -0.25, pooled / np.sqrt(pooled + RIDGE)
    variances, axes = np.linalg.eigh(pooled)
    return axes * (variances + RIDGE) ** -0.25 @ axes.T, variances / np.sqrt(variances + RIDGE)


def _points(model: Mixture, rows: Rows, found: Distances, nearest: Array, stretch: Array) -> Array:
    """The rows with each blank at what their cluster expects, so that no blank is strange."""
    if found.completed is None:
        numbers = rows.numbers + (1 - rows.seen) * model.means[nearest]
    else:
        numbers = found.completed[nearest, np.arange(len(rows))]
    flags = rows.flags + (1 - rows.column_sums(rows.flags)) * model.shares[nearest]
    return np.hstack([numbers * stretch if stretch.ndim == 1 else numbers @ stretch, flags])


def _remoteness(points: Array, landmarks: Array, step: float) -> Array:
    # |x - y|^2 less |x|^2, as one product
    left = np.column_stack([points, np.ones(len(points))])
    right = np.vstack([-2 * landmarks.T, (landmarks**2).sum(axis=1)])
    # The very nearest is left out, as a fitted row may be a landmark itself.
    first = 1 if len(landmarks) > 1 else 0
    count = min(max(len(landmarks) // 10, 2), len(landmarks) - first)
    nearest = np.empty((len(points), count))
    for start in range(0, len(points), CACHED_ROWS):
        block = slice(start, start + CACHED_ROWS)
        gaps = (left[block] @ right).astype(np.float32)  # which sorts twice as fast
        gaps.sort(axis=1)
        nearest[block] = gaps[:, first : first + count]
    nearest += np.einsum("nd,nd->n", points, points)[:, None]
    return np.sqrt(np.maximum(nearest, 0) + step).mean(axis=1)


def _spread(logs: Array) -> tuple[float, float]:
    lower, upper = np.quantile(logs, [0.25, 0.75])
    return upper, max(upper - lower, LEAST_RANGE)
