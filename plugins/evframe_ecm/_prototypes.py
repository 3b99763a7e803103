"""The clusters' centres and metrics, and the step that improves them for given masses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evframe.learning import RowBlocks

Array: TypeAlias = NDArray[Any]

COLLINEAR = 1e-10
"""A direction with less than this share of the largest standardised variance holds no data."""
FLATTEST = 1e-6
"""The least ratio of a cluster's variances, in coordinates where the data is round."""


class Prototypes(NamedTuple):
    """The clusters' centres and metrics. Make them with :meth:`at`."""

    origin: Array
    """A point among the data. Measuring from it keeps the digits of data that lies far from 0."""
    offsets: Array
    """The centres less the origin (c x d)."""
    metrics: Array | None
    """Each cluster's matrix ``S_k`` (c x d x d), or ``None`` for Euclidean distances."""

    @classmethod
    def at(cls, centers: ArrayLike, metrics: ArrayLike | None = None) -> Self:
        """Prototypes with these centres (c x d) and metrics."""
        points = np.asarray(centers, dtype=float)
        origin = np.sort(points, axis=0)[len(points) // 2]
        return cls(origin, points - origin, None if metrics is None else np.asarray(metrics, float))

    @property
    def centers(self) -> Array:
        """The centres (c x d)."""
        return self.origin + self.offsets


@dataclass(frozen=True, eq=False)
class Sums:
    """All that the prototype step needs of some rows. Sums of different rows add with ``+``.

    Below, ``u_ij = |A_j|^alpha m_ij^beta``, and ``r_ij`` is row i less the centre of ``A_j``.
    """

    objective: float
    """The rows' part of the objective."""
    weights: Array
    """The sum of ``u_ij`` for each focal set."""
    residuals: Array
    """The sum of ``u_ij r_ij`` (f x d); if Euclidean, shared out among the clusters (c x d)."""
    scatter: Array
    """The sum of ``u_ij r_ij r_ij^T``, shared out likewise (c x d x d); empty if Euclidean."""

    def __add__(self, other: Sums) -> Sums:
        return Sums(
            self.objective + other.objective,
            self.weights + other.weights,
            self.residuals + other.residuals,
            self.scatter + other.scatter,
        )

    def penalized(self, penalty: float) -> Sums:
        """These sums with a term added to the objective."""
        return Sums(self.objective + float(penalty), self.weights, self.residuals, self.scatter)


class Span(NamedTuple):
    """The directions in which the data varies, where alone a metric can be learnt."""

    whitening: Array
    """A d x r map to coordinates in which the data's covariance is the identity."""
    coloring: Array
    """The r x d map back."""
    unused: Array
    """The d x (d - r) standardised directions in which it does not vary."""
    volume: float
    """The geometric mean of its r principal variances."""

    @classmethod
    def of(cls, rows: RowBlocks, origin: Array) -> Self:
        moments = rows.sum(_moments, origin) / len(rows)
        covariance = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
        scales = np.sqrt(np.maximum(covariance.diagonal(), 0))
        varies = scales > 0
        scales[~varies] = np.exp(np.log(scales[varies]).mean()) if varies.any() else 1
        variances, axes = np.linalg.eigh(covariance / np.outer(scales, scales))
        used = variances > COLLINEAR * variances[-1]
        deviations, directions = np.sqrt(variances[used]), axes / scales[:, None]
        roots = scales[:, None] * axes[:, used] * deviations
        # Householder's QR keeps small rows accurate if the large ones come first.
        lengths = np.abs(np.linalg.qr(roots[np.argsort(-scales)]).R.diagonal())
        volume = np.exp(2 * np.log(lengths).mean()) if used.any() else 1.0
        return cls(directions[:, used] / deviations, roots.T, directions[:, ~used], float(volume))

    def metrics_for(self, scatter: Array) -> Array:
        """``det(C)^(1/r) inverse(C)`` within the span, for each matrix ``C`` of ``scatter``."""
        return self._metrics(*np.linalg.eigh(self.whitening.T @ scatter @ self.whitening))

    def normalized(self, matrices: Array) -> Array | None:
        """These matrices as metrics of determinant 1, or ``None`` if one is not positive."""
        stretch, axes = np.linalg.eigh(self.coloring @ matrices @ self.coloring.T)
        return self._metrics(1 / stretch, axes) if (stretch > 0).all() else None

    def flat(self, metrics: Array) -> Array:
        """Which of these metrics are stretched as far as is allowed."""
        stretch = np.linalg.eigvalsh(self.coloring @ metrics @ self.coloring.T)
        return np.asarray((stretch[:, :1] < 1.01 * FLATTEST * stretch[:, -1:]).any(axis=1))

    def _metrics(self, variances: Array, axes: Array) -> Array:
        """The metrics of clusters that have these variances along these whitened axes."""
        largest = variances.max(axis=1, keepdims=True, initial=0)
        ratios = np.divide(variances, largest, out=np.ones_like(variances), where=largest > 0)
        logs = np.log(np.maximum(ratios, FLATTEST))
        stretch = np.exp(logs.sum(axis=1, keepdims=True) / max(logs.shape[1], 1) - logs)
        axes = self.whitening @ axes
        return self.volume * ((axes * stretch[:, None]) @ axes.mT + self.unused @ self.unused.T)


def mixed(weights: Array, arrays: Array) -> Array:
    """The sum over k of ``weights[..., k] * arrays[k]``; ``tensordot`` is slow on small arrays."""
    flat = weights @ arrays.reshape(len(arrays), -1)
    return flat.reshape(weights.shape[:-1] + arrays.shape[1:])


def _moments(origin: Array, X: Array) -> Array:
    extended = np.column_stack([np.ones(len(X)), X - origin])
    return extended.T @ extended


def improved(prototypes: Prototypes, sums: Sums, shares: Array, span: Span | None) -> Prototypes:
    """The best metrics for the masses and centres, then the best centres for those.

    ``shares[j, k]`` is ``1 / |A_j|`` if cluster k is in ``A_j``, and 0 otherwise.
    """
    origin, offsets, metrics = prototypes
    weighted = shares.T * sums.weights
    if metrics is None or span is None:
        return Prototypes(origin, offsets + _solve(weighted @ shares, sums.residuals), None)
    best = span.metrics_for(sums.scatter)
    # A metric held back at FLATTEST need not be the best, so it has to beat the one before.
    better = ((best - metrics) * sums.scatter).sum(axis=(1, 2)) <= 0
    metrics = np.where(better[:, None, None], best, metrics)
    of_sets = mixed(shares, metrics)
    blocks = mixed(weighted[:, None] * shares.T, of_sets)
    pull = shares.T @ (of_sets @ sums.residuals[..., None])[..., 0]
    move = _solve(blocks.transpose(0, 2, 1, 3).reshape(pull.size, -1), pull.reshape(-1, 1))
    return Prototypes(origin, offsets + move.reshape(offsets.shape), metrics)


def _solve(matrix: Array, right: Array) -> Array:
    """Solve a semi-definite system. A slight ridge leaves at rest what it does not determine."""
    diagonal = matrix.diagonal()
    scales = np.sqrt(np.where(diagonal > 0, diagonal, 1))[:, None]
    balanced = matrix / scales / scales.T + 1e-13 * np.eye(len(matrix))
    return np.linalg.solve(balanced, right / scales) / scales


def extrapolated(
    path: list[Prototypes], longest: float, span: Span | None
) -> tuple[Prototypes, float] | None:
    """Where three successive prototypes are heading, and the length of that step.

    This is the squared extrapolation (SQUAREM) of a fixed-point iteration, for which a length
    of 1 gives the last of the three. ``None`` if no longer step is worth trying.
    """
    first, second, third = offsets = np.array([prototypes.offsets for prototypes in path])
    speed, bend = np.linalg.norm(second - first), np.linalg.norm(third - 2 * second + first)
    if not speed > bend > 0:
        return None
    length = min(float(speed / bend), longest)
    mix = np.array([(1 - length) ** 2, 2 * length * (1 - length), length**2])
    metrics = None
    if span is not None:
        metrics = span.normalized(mixed(mix, np.array([prototypes.metrics for prototypes in path])))
        if metrics is None:
            return None
    return Prototypes(path[0].origin, mixed(mix, offsets), metrics), length
