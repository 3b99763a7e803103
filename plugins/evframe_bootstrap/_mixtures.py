"""Many Gaussian mixtures at once, fitted by EM on the same rows with different weights.

A Gaussian's log density is linear in the statistics ``1, x_a, x_a x_b``, and its estimates follow
from their weighted sums. So for a whole batch of mixtures each EM step is one matrix product.
The rows must be standardised, which keeps those raw sums accurate and gives the ridge its scale.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evframe.learning import report_progress

Array: TypeAlias = NDArray[Any]
CovarianceType: TypeAlias = Literal["full", "tied", "diag", "spherical"]

RIDGE = 1e-6
"""Added to every variance, as a share of the data's own."""
LEAST_LOG_RATIO = -300.0
"""A floor on log posteriors. No cluster is ever quite empty, and no product is subnormal."""
CELLS_PER_BLOCK = 2**19
LEAST_ROWS_PER_BLOCK = 128


class Mixtures(NamedTuple):
    """B mixtures of c Gaussians in d dimensions."""

    weights: Array
    """B x c."""
    means: Array
    """B x c x d."""
    covariances: Array
    """B x c x d x d; or B x c x d, the diagonals."""

    @classmethod
    def around(cls, centers: Array, kind: CovarianceType) -> Mixtures:
        """Components so narrow that each row belongs to its nearest centre."""
        *batch, d = centers.shape
        narrow = RIDGE * (np.eye(d) if kind in ("full", "tied") else np.ones(d))
        covariances = np.broadcast_to(narrow, (*batch, *narrow.shape)).copy()
        return cls(np.full(batch, 1 / batch[1]), centers, covariances)

    @property
    def diagonal(self) -> bool:
        return self.covariances.ndim == 3

    def take(self, which: Array | list[int]) -> Mixtures:
        return Mixtures(*(part[which] for part in self))

    def posteriors(self, Z: Array) -> Array:
        """Each row's probability of each component under each mixture: n x c x B."""
        table = np.empty((len(Z), *self.weights.shape[::-1]))
        for rows, _, joint in self.log_joints(Z):
            table[rows] = to_posteriors(joint).T
        return table

    def log_joints(self, Z: Array) -> Iterator[tuple[slice, Array, Array]]:
        """Blocks of r rows: their statistics (q x r), and ``log(weight * density)`` (B x c x r).

        Each block overwrites the one before, since fresh memory would cost a fifth of the time.
        """
        coefficients = self._coefficients()
        step = max(CELLS_PER_BLOCK // max(coefficients.shape), LEAST_ROWS_PER_BLOCK)
        cells = np.empty(len(coefficients) * min(step, len(Z)))
        for first in range(0, len(Z), step):
            report_progress(0)
            rows = slice(first, first + step)
            statistics = _statistics(Z[rows], self.diagonal)
            joint = cells[: len(coefficients) * statistics.shape[1]].reshape(len(coefficients), -1)
            np.matmul(coefficients, statistics, out=joint)
            yield rows, statistics, joint.reshape(*self.weights.shape, -1)

    def flat_directions(self) -> Array:
        """In how many directions each component has no more spread than the ridge: B x c."""
        variances = self.covariances if self.diagonal else np.linalg.eigvalsh(self.covariances)
        return (variances < 2 * RIDGE).sum(axis=-1)

    def _coefficients(self) -> Array:
        """The coefficients of ``log(weight * density)`` in the statistics, a row a component."""
        d = self.means.shape[-1]
        if self.diagonal:
            linear, quadratic = self.means / self.covariances, -0.5 / self.covariances
            log_det = np.log(self.covariances).sum(axis=-1)
        else:
            precisions, (a, b) = np.linalg.inv(self.covariances), _upper_triangle(d)
            precisions = (precisions + precisions.swapaxes(-1, -2)) / 2
            linear = np.einsum("...ab,...b->...a", precisions, self.means)
            quadratic = precisions[..., a, b] * np.where(a == b, -0.5, -1)
            log_det = np.linalg.slogdet(self.covariances).logabsdet
        offset = (linear * self.means).sum(axis=-1) + log_det + d * np.log(2 * np.pi)
        constant = np.log(self.weights) - offset / 2
        table = np.concatenate([constant[..., None], linear, quadratic], axis=-1)
        return table.reshape(self.weights.size, -1)


def to_posteriors(joint: Array) -> Array:
    """Turn log joint densities (B x c x r) into posteriors, in place."""
    joint -= joint.max(axis=1, keepdims=True)
    np.exp(np.maximum(joint, LEAST_LOG_RATIO, out=joint), out=joint)
    joint /= joint.sum(axis=1, keepdims=True)
    return joint


class Fitted(NamedTuple):
    mixtures: Mixtures
    log_likelihoods: Array
    """The mean over the weighted rows, before the last step."""
    converged: Array


def fit_mixtures(
    Z: Array, counts: Array, starts: Mixtures, kind: CovarianceType, max_iter: int, tol: float
) -> Fitted:
    """Run EM from each start, with row i counted ``counts[b, i]`` times in mixture b.

    A mixture leaves the batch once its mean log-likelihood changes by less than ``tol``.
    """
    active, counts = np.arange(len(counts)), counts.astype(np.uint16, copy=False)
    mixtures, scores = starts.take(active), np.full(len(counts), -np.inf)
    for _ in range(max_iter):
        improved, score = _em_step(Z, counts[active], mixtures.take(active), kind)
        for part, values in zip(mixtures, improved, strict=True):
            part[active] = values
        moving = np.abs(score - scores[active]) >= tol
        scores[active] = score
        active = active[moving]
        if not len(active):
            break
    return Fitted(mixtures, scores, ~np.isin(np.arange(len(counts)), active))


def _em_step(
    Z: Array, counts: Array, mixtures: Mixtures, kind: CovarianceType
) -> tuple[Mixtures, Array]:
    from evframe_bootstrap._kernels import to_counted_posteriors

    sums: Any = 0.0
    log_likelihoods = np.zeros(len(counts))
    for rows, statistics, joint in mixtures.log_joints(Z):
        to_counted_posteriors(joint, counts[:, rows].copy(), LEAST_LOG_RATIO, log_likelihoods)
        sums += joint.reshape(mixtures.weights.size, -1) @ statistics.T
    sums = sums.reshape(*mixtures.weights.shape, -1)
    return _estimates(sums, Z.shape[1], kind), log_likelihoods / sums[..., 0].sum(axis=1)


@cache
def _upper_triangle(d: int) -> tuple[Array, Array]:
    return np.triu_indices(d)


def _statistics(Z: Array, diagonal: bool) -> Array:
    """``1``, each ``x_a``, and each ``x_a x_b`` with a <= b, or if ``diagonal`` with a = b."""
    x = np.ascontiguousarray(Z.T)
    products = [x * x] if diagonal else [x[a] * x[a:] for a in range(len(x))]
    return np.concatenate([np.ones((1, len(Z))), x, *products])


def _estimates(sums: Array, d: int, kind: CovarianceType) -> Mixtures:
    """The most likely mixtures, from each component's sums of the statistics."""
    sizes = sums[..., :1]
    weights = sizes[..., 0] / sizes.sum(axis=1)
    means, products = sums[..., 1 : 1 + d] / sizes, sums[..., 1 + d :] / sizes
    if kind in ("diag", "spherical"):
        variances = products - means**2
        if kind == "spherical" and d:
            variances[:] = variances.mean(axis=-1, keepdims=True)
        return Mixtures(weights, means, variances + RIDGE)
    covariances, (a, b) = np.empty((*means.shape, d)), _upper_triangle(d)
    covariances[..., a, b] = covariances[..., b, a] = products - means[..., a] * means[..., b]
    if kind == "tied":
        covariances[:] = np.einsum("bk,bkij->bij", weights, covariances)[:, None]
    return Mixtures(weights, means, covariances + RIDGE * np.eye(d))
