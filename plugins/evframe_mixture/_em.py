"""Fitting one mixture from one start, by expectation and maximisation."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from evframe.learning import report_progress
from evframe_mixture._model import Distances, Mixture, distances, log_joint, log_student, normalized
from evframe_mixture._rows import Array, Rows

Covariance: TypeAlias = Literal["equal", "independent", "shared", "full"]

DOFS = (3.0, 5.0, 8.0, 15.0, 40.0, 300.0)
LABEL_ERROR = 0.001
P = dict(
    dof=8.0,
    ridge=0.01,
    pool=0.0,
    rows=5.0,
    cat=2.0,
    fpool=0.0,
    frows=1.0,
    drows=1.0,
    fridge=0.01,
    w=1.0,
)


class Fit(NamedTuple):
    model: Mixture
    covariance: Covariance
    memberships: Array
    """The posterior probability of each cluster for each row (c x n)."""
    log_likelihood: float
    n_iter: int
    converged: bool


def fit(
    rows: Rows,
    memberships: Array,
    covariance: Covariance,
    max_iter: int,
    tol: float,
    *,
    learn_tails: bool = False,
) -> Fit:
    """Alternate the two steps until the mean log-likelihood moves by less than ``tol``."""
    hints = label_evidence(rows, len(memberships))
    model = _maximize(rows, memberships, memberships, None, covariance, P["dof"])
    previous = -np.inf
    for n_iter in range(1, max_iter + 1):
        found = distances(model, rows)
        if learn_tails:
            model = model._replace(dof=_likeliest_dof(rows, memberships, found))
        memberships, densities = normalized(log_joint(model, rows, found) + hints)
        total = float(densities.sum())
        report_progress(n_iter, -total / len(rows))
        converged = abs(total - previous) < tol * len(rows)
        if converged or n_iter == max_iter:
            break
        # Student's law trusts a row less, the farther it is.
        trust = memberships * (model.dof + rows.n_seen) / (model.dof + found.squared)
        model = _maximize(rows, memberships, trust, found, covariance, model.dof)
        previous = total
    return Fit(model, covariance, memberships, total, n_iter, converged)


def label_evidence(rows: Rows, n_clusters: int) -> Array | float:
    """The log plausibility that each row's label leaves to each cluster."""
    if rows.allowed is None:
        return 0.0
    holds = np.zeros((n_clusters, len(rows)), dtype=bool)
    holds[: rows.allowed.shape[1]] = rows.allowed.T
    return np.where(holds | ~holds.any(axis=0), 0, -1e3)


def _likeliest_dof(rows: Rows, memberships: Array, found: Distances) -> float:
    return max(DOFS, key=lambda dof: np.vdot(memberships, log_student(found, rows.n_seen, dof)))


def _maximize(
    rows: Rows,
    memberships: Array,
    trust: Array,
    found: Distances | None,
    covariance: Covariance,
    dof: float,
) -> Mixture:
    sizes = memberships.sum(axis=1)
    if covariance in ("equal", "independent"):
        means, scatters = _variances(rows, memberships, trust, covariance)
    else:
        means, scatters = _matrices(rows, memberships, trust, found, covariance)
    counts = memberships @ rows.flags + P["cat"] * rows.level_shares
    totals = np.add.reduceat(counts, np.flatnonzero(np.diff(rows.owners, prepend=-1)), axis=1)
    weights = (sizes + P["w"]) / (sizes + P["w"]).sum()
    return Mixture(weights, means, scatters, counts / totals[:, rows.owners], dof)


def _variances(
    rows: Rows, memberships: Array, trust: Array, covariance: Covariance
) -> tuple[Array, Array]:
    counts, sums = trust @ rows.seen + 1e-3, trust @ rows.numbers
    means = sums / counts
    squares = np.maximum(trust @ rows.squares - sums * means, 0)
    pooled = (squares.sum(axis=0) + 1) / (counts.sum(axis=0) + 1)
    prior = P["rows"] + P["pool"] * counts
    own = (squares + prior * pooled) / (counts + prior)
    if covariance == "equal":
        own = np.broadcast_to(pooled, own.shape)
    return means, own + rows.grain + P["ridge"]


def _matrices(
    rows: Rows, memberships: Array, trust: Array, found: Distances | None, covariance: Covariance
) -> tuple[Array, Array]:
    d, counts = rows.numbers.shape[1], trust.sum(axis=1) + 1e-3
    if found is None or found.completed is None:
        X, sums = rows.numbers, trust @ rows.numbers
        lines = trust if covariance == "full" else trust.sum(axis=0, keepdims=True)
        squares = np.array([_gram(X, line) for line in lines])
    else:
        X, sums = found.completed, (trust[:, None] @ found.completed)[:, 0]
        squares = np.array([*map(_gram, X, trust)]) + _hidden(rows, memberships, found)
    means = sums / counts[:, None]
    prior = P["drows"] * d
    within = squares.sum(axis=0) - sums.T @ means
    pooled = (within + np.diag(np.diag(within) + 1) * prior / counts.sum()) / (counts.sum() + prior)
    floor = np.diag(rows.grain + P["fridge"])
    if covariance == "shared":
        return means, pooled[None] + floor
    own = squares - sums[:, :, None] * means[:, None]
    prior = (P["rows"] + P["frows"] * d + P["fpool"] * counts)[:, None, None]
    return means, (own + prior * pooled) / (counts[:, None, None] + prior) + floor


def _gram(X: Array, weights: Array) -> Array:
    kept = np.flatnonzero(weights > 1e-12)
    scaled = X[kept] * np.sqrt(weights[kept, None])
    return scaled.T @ scaled


def _hidden(rows: Rows, memberships: Array, found: Distances) -> Array:
    """The scatter that blanks have around their expected values (c x d x d)."""
    c, d = len(memberships), rows.numbers.shape[1]
    total = np.zeros((c, d * d))
    for gaps, doubts in zip(rows.gaps, found.doubts, strict=True):
        cells = (gaps.patterns[:, :, None] * d + gaps.patterns[:, None, :]).ravel()
        for k, doubt in enumerate(np.broadcast_to(doubts, (c, *doubts.shape[1:]))):
            counts = np.bincount(gaps.which, memberships[k, gaps.rows])
            total[k] += np.bincount(cells, (counts[:, None, None] * doubt).ravel(), d * d)
    return total.reshape(c, d, d)
