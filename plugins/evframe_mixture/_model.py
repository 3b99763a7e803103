"""The mixture, and how well each of its clusters explains a row.

In a cluster, the numbers follow a multivariate Student law, and each column of categories has its
own shares. Tables here have a line per cluster and a column per row (c x n).
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from evframe_mixture._rows import Array, Rows


class Mixture(NamedTuple):
    weights: Array
    """Each cluster's share of the rows (c)."""
    means: Array
    """c x d."""
    scatters: Array
    """Variances (c x d), one matrix for all clusters (1 x d x d), or one each (c x d x d)."""
    shares: Array
    """Each level's share of its column (c x L)."""
    dof: float
    """The degrees of freedom: the fewer, the heavier the tails."""

    def reordered(self, order: list[int]) -> Mixture:
        scatters = self.scatters[order] if len(self.scatters) > 1 else self.scatters
        return Mixture(
            self.weights[order], self.means[order], scatters, self.shares[order], self.dof
        )


class Distances(NamedTuple):
    """How far the numbers that a row has are from each cluster."""

    squared: Array
    """Squared Mahalanobis distances (c x n)."""
    log_det: Array
    """The log determinant of the scatter of those numbers. It broadcasts to c x n."""
    completed: Array | None = None
    """The rows, with each blank at its expected value in each cluster (c x n x d)."""
    doubts: tuple[Array, ...] = ()
    """For each of ``rows.gaps``, the scatter of the blanks given the rest (c or 1 x u x m x m)."""


def distances(model: Mixture, rows: Rows) -> Distances:
    if model.scatters.ndim == 2:
        return _by_column(model, rows)
    precisions = np.linalg.inv(model.scatters)
    log_det = np.linalg.slogdet(model.scatters)[1][:, None]
    if rows.gaps:
        return _with_blanks(model, rows, precisions, log_det)
    # (x - m)' P (x - m), expanded so that a shared P meets the rows only once
    pulls = (model.means[:, None] @ precisions)[:, 0]
    own = np.einsum("knd,nd->kn", rows.numbers @ precisions, rows.numbers)
    squared = own - 2 * pulls @ rows.numbers.T + (pulls * model.means).sum(axis=1, keepdims=True)
    return Distances(np.maximum(squared, 0), log_det)


def _by_column(model: Mixture, rows: Rows) -> Distances:
    pulls = model.means / model.scatters
    squared = (1 / model.scatters) @ rows.squares.T - 2 * pulls @ rows.numbers.T
    squared += (pulls * model.means) @ rows.seen.T
    return Distances(np.maximum(squared, 0), np.log(model.scatters) @ rows.seen.T)


def _with_blanks(model: Mixture, rows: Rows, precisions: Array, log_det: Array) -> Distances:
    """Blanks M are integrated out through the block P_MM of the precision, which is small."""
    offsets = (rows.numbers - model.means[:, None]) * rows.seen
    pulls = offsets @ precisions
    log_det, doubts = np.repeat(log_det, len(rows), axis=1), []
    for gaps in rows.gaps:
        blocks = precisions[:, gaps.patterns[:, :, None], gaps.patterns[:, None, :]]
        doubts.append(np.linalg.inv(blocks))
        log_det[:, gaps.rows] += np.linalg.slogdet(blocks)[1][:, gaps.which]
        cells = np.s_[:, gaps.rows[:, None], gaps.patterns[gaps.which]]
        offsets[cells] = -np.einsum("...ab,...b->...a", doubts[-1][:, gaps.which], pulls[cells])
    squared = np.maximum(np.einsum("knd,knd->kn", offsets, pulls), 0)
    return Distances(squared, log_det, offsets + model.means[:, None], tuple(doubts))


def log_student(found: Distances, n_seen: Array, dof: float) -> Array:
    """The log density of each row's numbers in each cluster."""
    constants = _log_constants(float(dof), int(n_seen.max()))
    return constants[n_seen] - (found.log_det + (dof + n_seen) * np.log1p(found.squared / dof)) / 2


@lru_cache
def _log_constants(dof: float, most: int) -> Array:
    """Of Student's density, in each dimension from 0 to ``most``."""
    counts = np.arange(most + 1)
    return gammaln((dof + counts) / 2) - gammaln(dof / 2) - counts / 2 * np.log(dof * np.pi)


def log_joint(model: Mixture, rows: Rows, found: Distances | None = None) -> Array:
    """The log probability of each cluster and row together."""
    numbers = log_student(found or distances(model, rows), rows.n_seen, model.dof)
    return numbers + np.log(model.shares) @ rows.flags.T + np.log(model.weights)[:, None]


def log_by_column(model: Mixture, rows: Rows) -> Array:
    """The log probability of each cell on its own, and 0 for a blank (columns x c x n).

    The columns of numbers come first.
    """
    spreads = model.scatters if model.scatters.ndim == 2 else np.einsum("kjj->kj", model.scatters)
    variances = spreads.T[:, :, None]
    squared = (rows.numbers.T[:, None] - model.means.T[:, :, None]) ** 2 / variances
    numbers = log_student(Distances(squared, np.log(variances)), np.ones(1, int), model.dof)
    return np.concatenate([numbers * rows.seen.T[:, None], log_levels(model, rows)])


def log_levels(model: Mixture, rows: Rows) -> Array:
    """The log probability of each cell of categories on its own (columns x c x n)."""
    owned = rows.owners == np.arange(len(rows.firsts))[:, None]
    levels = [np.log(model.shares[:, own]) @ rows.flags[:, own].T for own in owned]
    return np.reshape(levels, (len(owned), len(model.weights), len(rows)))


def normalized(logs: Array) -> tuple[Array, Array]:
    """Probabilities in proportion to ``exp(logs)`` down each column, and the log of each sum."""
    peak = logs.max(axis=0)
    scaled = np.exp(np.maximum(logs - peak, -200))  # subnormal numbers are slow
    total = scaled.sum(axis=0)
    return scaled / total, peak + np.log(total)
