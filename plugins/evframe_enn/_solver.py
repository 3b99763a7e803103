"""Training: a start from k-means, then L-BFGS on the squared error with its analytic gradient."""

from __future__ import annotations

from itertools import count
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.cluster import KMeans

from evframe import InputError
from evframe.learning import RowBlocks, report_progress, single_threaded
from evframe_enn import _network
from evframe_enn._network import Array, Network

MAX_ALPHA = 0.99
"""No prototype is ever certain, so two of them never conflict totally."""

_PER_CLASS = 3
_ROWS_PER_CLASS = 3000
_OWN_CLASS_ODDS = 10
_COMPILED_FROM = 2**14
"""With fewer rows x prototypes x classes, loading the kernels takes longer than it saves."""


def passes(n_rows: int, n_memberships: int) -> Any:
    """The module whose ``weights`` and ``error_and_gradient`` suit work of this size."""
    if n_rows * n_memberships < _COMPILED_FROM:
        return _network
    from evframe_enn import _kernels

    return _kernels


def decode(table: Array, n_features: int) -> Network:
    """From free parameters, a line per prototype: position, ln gamma, and the others' logits."""
    prototypes, scalars, logits = np.split(table, [n_features, n_features + 2], axis=1)
    log_gamma, logit = scalars.T
    gamma = np.exp(np.clip(log_gamma, -300, 300))  # a trial step may go anywhere
    return Network(prototypes.copy(), gamma, MAX_ALPHA * expit(logit), softmax(logits, axis=1))


def objective(
    parameters: Array, start: Array, rows: RowBlocks, regularization: float
) -> tuple[float, Array]:
    """The mean squared error plus the squared distance from the start, and its gradient."""
    table, n_features = parameters.reshape(start.shape), rows.X.shape[1]
    network = decode(table, n_features)
    error_and_gradient = passes(len(rows), network.memberships.size).error_and_gradient
    means = rows.sum(error_and_gradient, network) / len(rows)
    gradient = means[1:].reshape(table.shape)
    gradient[:, n_features + 1] *= 1 - network.alpha / MAX_ALPHA
    by_memberships = gradient[:, n_features + 2 :]
    by_memberships -= (by_memberships * network.memberships).sum(axis=1, keepdims=True)
    by_memberships *= network.memberships
    # Without this pull the weights grow for ever, and where they stop depends on rounding.
    pull, moved = regularization / network.memberships.shape[1], table - start
    return means[0] + pull * (moved**2).sum(), (gradient + 2 * pull * moved).ravel()


def train(
    start: Array, rows: RowBlocks, regularization: float, max_iter: int, tol: float
) -> tuple[Network, float, int]:
    """The trained network, its objective, and how many steps it took."""
    iterations = count(1)

    def report(intermediate_result: Any) -> None:
        report_progress(next(iterations), intermediate_result.fun)

    with single_threaded():  # idle BLAS threads would spin on the rows' cores
        result = minimize(
            objective,
            start.ravel(),
            args=(start, rows, regularization),
            jac=True,
            method="L-BFGS-B",
            callback=report,
            options={"maxiter": max_iter, "maxfun": 20 * max_iter, "gtol": tol, "ftol": 0},
        )
    network = decode(result.x.reshape(start.shape), rows.X.shape[1])
    return network, float(result.fun), int(result.nit)


def weighted_rows(X: Array, y: Array, sample_weight: Any) -> tuple[Array, Array, Array]:
    """The rows that count at all, their classes, and their weights with a mean of 1."""
    if sample_weight is None:
        return X, y, np.ones(len(X))
    try:
        counts = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold numbers: {error}") from None
    if counts.shape != y.shape or not ((counts >= 0) & (counts < np.inf)).all():
        raise InputError(f"sample_weight needs one finite number >= 0 for each of {len(X):,} rows.")
    kept = counts > 0
    if not kept.any():
        raise InputError("sample_weight is zero for every row.")
    return X[kept], y[kept], counts[kept] / counts[kept].mean()


def center_and_unit(X: Array) -> tuple[Array, float]:
    """The median row and the median distance to it, which a few wild rows do not move."""
    center = np.median(X, axis=0)
    if (center == X).all():
        return center, 1.0
    distances = cdist(X, center[None])
    if not 1e-140 < distances.max() < 1e140:
        raise InputError("The features' spread is too large or too small to square. Rescale them.")
    return center, float(np.median(distances[distances > 0]))


def starting_point(
    X: Array, codes: Array, n_prototypes: int | None, rng: np.random.RandomState
) -> Array:
    """Free parameters with k-means prototypes in each class. ``X`` has a spread of 1."""
    by_class = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    most = max(_ROWS_PER_CLASS, n_prototypes or 0)
    samples = [X[rng.permutation(members)[:most]] for members in by_class]
    counts = _share_out(n_prototypes, np.array([len(np.unique(rows, axis=0)) for rows in samples]))

    centers, scatter = [], []
    with single_threaded():  # k-means on threads adds up in no fixed order
        for k in np.flatnonzero(counts):
            report_progress(0)
            centers.append(
                KMeans(counts[k], n_init=3, random_state=rng).fit(samples[k]).cluster_centers_
            )
            scatter.append(cdist(samples[k], centers[-1], "sqeuclidean").min(axis=1))
    prototypes, owners = np.concatenate(centers), np.repeat(np.arange(len(counts)), counts)

    # A prototype reaches over the rows around it, and part of the way to another class.
    apart = cdist(prototypes, prototypes, "sqeuclidean")
    gap = apart.min(axis=1, where=owners[:, None] != owners, initial=apart.max())
    reach = np.median(np.concatenate(scatter)) + gap / 2
    log_gamma = -np.log(np.where(reach > 1e-12, reach, 1))
    logits = np.log(_OWN_CLASS_ODDS * (len(counts) - 1)) * np.eye(len(counts))[owners]
    return np.column_stack([prototypes, log_gamma, np.zeros(len(owners)), logits])


def _share_out(total: int | None, distinct: Array) -> Array:
    """Prototypes per class: as even as the classes' distinct rows allow, the largest first."""
    if total is None:
        return np.minimum(distinct, _PER_CLASS)
    if total > distinct.sum():
        raise InputError(
            f"n_prototypes is {total}, but the classes have only {distinct.sum()} distinct rows. "
            f"Ask for at most {distinct.sum()}."
        )
    order = np.argsort(-distinct, kind="stable")
    turns = np.nonzero(np.arange(min(total, distinct.max()))[:, None] < distinct[order])[1]
    return np.bincount(order[turns[:total]], minlength=len(distinct))
