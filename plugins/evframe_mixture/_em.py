"""Fitting one mixture from one start, by expectation and maximisation."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from evframe.learning import report_progress
from evframe_mixture._model import Distances, Mixture, distances, log_joint, log_student, normalized
from evframe_mixture._rows import Array, Rows

Covariance: TypeAlias = Literal["spherical", "independent", "shared", "full"]
DIAGONAL = ("spherical", "independent")

DOFS = (3.0, 5.0, 8.0, 15.0, 40.0, 300.0)
# Each estimate is drawn towards a simpler one, as if by so many more rows.
LEVEL_PRIOR = 2.0
VARIANCE_PRIOR = 5.0
MATRIX_PRIOR_PER_COLUMN = 3.0
CORRELATION_PRIOR_PER_COLUMN = 0.3
SPREAD_PRIOR = 0.1
LEAST_VARIANCE = 0.003
ROUGH_TOL = 1e-3  # for trial fits, which are only compared
WILD = 10.0
"""A start trusts a row less if it has a standard score beyond this."""


class Fit(NamedTuple):
    model: Mixture
    covariance: Covariance
    memberships: Array
    """The posterior probability of each cluster for each row (c x n)."""
    log_likelihood: float
    n_iter: int
    converged: bool


def start(rows: Rows, memberships: Array, covariance: Covariance) -> Mixture:
    """The mixture that a first guess at the memberships implies."""
    wildness = rows.squares.max(axis=1, initial=WILD**2) / WILD**2
    model = _maximize(rows, memberships, memberships / wildness, None, covariance, DOFS[-1])
    # A hard guess all but rules out some levels, and rows could then never move.
    return model._replace(shares=(model.shares + rows.level_shares) / 2)


def improve(
    rows: Rows,
    model: Mixture,
    covariance: Covariance,
    max_iter: int,
    tol: float,
    *,
    report: bool = False,
) -> Fit:
    """Alternate the two steps until the mean log-likelihood moves by less than ``tol``."""
    hints, previous = label_evidence(rows, len(model.weights)), -np.inf
    for n_iter in range(1, max_iter + 1):
        found = distances(model, rows)
        memberships, densities = normalized(log_joint(model, rows, found) + hints)
        total = float(densities.sum())
        if report:
            report_progress(n_iter, -total / len(rows))
        else:
            report_progress(0)
        converged = abs(total - previous) < tol * len(rows)
        if converged or n_iter == max_iter:
            break
        dof = _likeliest_dof(rows, memberships, found) if n_iter % 3 == 1 else model.dof
        if rows.allowed is not None:
            counts = np.where(rows.allowed.any(axis=1), rows.label_weight, 1)
            memberships = memberships * counts / counts.mean()
        # Student's law trusts a row less, the farther it is. A cluster keeps its total, or a
        # small one would outvote its prior and collapse.
        trust = memberships * (dof + rows.n_seen) / (dof + found.squared)
        trust *= (memberships.sum(axis=1) / trust.sum(axis=1))[:, None]
        model, previous = _maximize(rows, memberships, trust, found, covariance, dof), total
    return Fit(model, covariance, memberships, total, n_iter, converged)


def label_evidence(rows: Rows, n_clusters: int) -> Array:
    """The log plausibility that each row's label leaves to each cluster."""
    if rows.allowed is None:
        return np.zeros((n_clusters, 1))
    holds = np.zeros((n_clusters, len(rows)), dtype=bool)
    holds[: rows.allowed.shape[1]] = rows.allowed.T
    return np.where(holds | ~holds.any(axis=0), 0, -np.inf)


def n_parameters(fit: Fit, rows: Rows) -> float:
    """How many parameters were free. One that is drawn to a simpler estimate counts in part."""
    (c, d), n, sizes = fit.model.means.shape, len(rows), fit.memberships.sum(axis=1)
    levels = np.minimum(fit.memberships @ rows.flags, 1).sum(axis=1) - len(rows.firsts)
    count = c - 1 + c * d + np.maximum(levels, 0) @ (sizes / (sizes + LEVEL_PRIOR))
    pairs = d * (d - 1) / 2
    pooled = d + pairs * n / (n + CORRELATION_PRIOR_PER_COLUMN * d)
    if fit.covariance == "spherical":
        return float(count + min(d, 1))
    if fit.covariance == "shared":
        return float(count + pooled)
    if fit.covariance == "independent":
        own, each, pooled = sizes / (sizes + VARIANCE_PRIOR), float(d), d
    else:
        own, each = sizes / (sizes + VARIANCE_PRIOR + MATRIX_PRIOR_PER_COLUMN * d), d + pairs
    return float(count + own.sum() * each + (1 - own @ sizes / n) * pooled)


def _likeliest_dof(rows: Rows, memberships: Array, found: Distances) -> float:
    clusters, members = np.nonzero(memberships > 0.01)
    near = Distances(found.squared[clusters, members], np.zeros(1))
    weights, n_seen = memberships[clusters, members], rows.n_seen[members]
    return max(DOFS, key=lambda dof: weights @ log_student(near, n_seen, dof))


def _maximize(
    rows: Rows,
    memberships: Array,
    trust: Array,
    found: Distances | None,
    covariance: Covariance,
    dof: float,
) -> Mixture:
    if covariance in DIAGONAL:
        means, scatters = _variances(rows, trust, covariance)
    else:
        means, scatters = _matrices(rows, memberships, trust, found, covariance)
    sizes = memberships.sum(axis=1) + 1
    counts = memberships @ rows.flags + LEVEL_PRIOR * rows.level_shares
    return Mixture(sizes / sizes.sum(), means, scatters, counts / rows.column_sums(counts), dof)


def _variances(rows: Rows, trust: Array, covariance: Covariance) -> tuple[Array, Array]:
    counts, sums = trust @ rows.seen + 1e-3, trust @ rows.numbers
    means = sums / counts
    squares = np.maximum(trust @ rows.squares - sums * means, 0)
    pooled = (squares.sum(axis=0) + SPREAD_PRIOR) / (counts.sum(axis=0) + SPREAD_PRIOR)
    if covariance == "spherical":
        one = (pooled + rows.grain).sum() / max(len(pooled), 1)
        return means, np.full_like(means, one + LEAST_VARIANCE)
    own = (squares + VARIANCE_PRIOR * pooled) / (counts + VARIANCE_PRIOR)
    return means, own + rows.grain + LEAST_VARIANCE


def _matrices(
    rows: Rows, memberships: Array, trust: Array, found: Distances | None, covariance: Covariance
) -> tuple[Array, Array]:
    d, counts = rows.numbers.shape[1], trust.sum(axis=1) + 1e-3
    if found is None or found.completed is None:
        sums = trust @ rows.numbers
        lines = trust if covariance == "full" else trust.sum(axis=0, keepdims=True)
        squares = np.array([_gram(rows.numbers, line) for line in lines])
    else:
        sums = (trust[:, None] @ found.completed)[:, 0]
        squares = np.array([*map(_gram, found.completed, trust)])
        squares += _hidden(rows, memberships, found)
    means = sums / counts[:, None]
    within = squares.sum(axis=0) - sums.T @ means + SPREAD_PRIOR * np.eye(d)
    total, prior = counts.sum() + SPREAD_PRIOR, CORRELATION_PRIOR_PER_COLUMN * d
    pooled = (within + prior * np.diag(np.diag(within) / total)) / (total + prior)
    floor = np.diag(rows.grain + LEAST_VARIANCE)
    if covariance == "shared":
        return means, pooled[None] + floor
    own = squares - sums[:, :, None] * means[:, None]
    prior = VARIANCE_PRIOR + MATRIX_PRIOR_PER_COLUMN * d
    return means, (own + prior * pooled) / (counts[:, None, None] + prior) + floor


def _gram(X: Array, weights: Array) -> Array:
    kept = np.flatnonzero(weights > 1e-9)
    scaled = X[kept] * np.sqrt(weights[kept, None])
    return scaled.T @ scaled


def _hidden(rows: Rows, memberships: Array, found: Distances) -> Array:
    """The scatter that blanks have around their expected values (c x d x d)."""
    c, d = len(memberships), rows.numbers.shape[1]
    total = np.zeros(c * d * d)
    for gaps, doubts in zip(rows.gaps, found.doubts, strict=True):
        cells = gaps.patterns[:, :, None] * d + gaps.patterns[:, None, :]
        cells = cells + d * d * np.arange(c)[:, None, None, None]
        counts = np.array([np.bincount(gaps.which, line) for line in memberships[:, gaps.rows]])
        total += np.bincount(cells.ravel(), (counts[:, :, None, None] * doubts).ravel(), len(total))
    return total.reshape(c, d, d)
