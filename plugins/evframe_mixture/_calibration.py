"""By how much the mixture's log-odds overstate what is known."""

from __future__ import annotations

import numpy as np
from scipy.special import log_softmax

from evframe_mixture import _em
from evframe_mixture._em import Fit
from evframe_mixture._model import distances, log_by_column, log_joint, log_student, normalized
from evframe_mixture._rows import Array, Rows

HALVES = 6
TEMPERATURES = np.geomspace(1, 100, 49)


def temperature(fit: Fit, rows: Rows, random: np.random.RandomState) -> float:
    """What to divide the log-likelihoods by."""
    if len(fit.memberships) == 1:
        return 1.0
    return redundancy(fit, rows) * instability(fit, rows, random)


def redundancy(fit: Fit, rows: Rows) -> float:
    """How many times over the same evidence is counted, by sources that are not independent.

    Among one cluster's rows, take each source's log-odds against the closest rival. If the sources
    are independent, the variance of their sum is the sum of their variances.
    """
    sources = log_by_column(fit.model, rows)
    if fit.covariance != "independent":  # the matrix has made one source of all the numbers
        numbers = log_student(distances(fit.model, rows), rows.n_seen, fit.model.dof)
        sources = np.concatenate([numbers[None], sources[rows.numbers.shape[1] :]])
    rivalry = fit.memberships @ sources.sum(axis=0).T
    np.fill_diagonal(rivalry, -np.inf)
    ratios = []
    for k, rival in enumerate(rivalry.argmax(axis=1)):
        weights = fit.memberships[k] / fit.memberships[k].sum()
        odds = sources[:, k] - sources[:, rival]
        odds -= (odds @ weights)[:, None]
        together, apart = odds.sum(axis=0) ** 2 @ weights, (odds**2).sum(axis=0) @ weights
        ratios.append((together + 1e-9) / (apart + 1e-9))
    return max(float(fit.model.weights @ ratios), 1.0)


def instability(fit: Fit, rows: Rows, random: np.random.RandomState) -> float:
    """The temperature at which the fit best foretells what other samples would say of its rows.

    A fit to half of the rows differs from this one about as much as this one does from the truth.
    Each half judges the rows that it has not seen.
    """
    verdicts = np.zeros_like(fit.memberships)
    for _ in range(HALVES // 2):
        first, second = np.array_split(random.permutation(len(rows)), 2)
        for seen, unseen in ((first, second), (second, first)):
            half = _em.improve(rows.take(seen), fit.model, fit.covariance, 6, 1e-3)
            verdicts[:, unseen] += normalized(log_joint(half.model, rows.take(unseen)))[0]
    logs = log_joint(fit.model, rows)
    agreements = [np.vdot(verdicts, _log_tempered(fit, logs, value)) for value in TEMPERATURES]
    return float(TEMPERATURES[np.argmax(agreements)])


def _log_tempered(fit: Fit, logs: Array, temperature: float) -> Array:
    # The floor keeps a few rows that change sides for good from softening all the others.
    return np.maximum(log_softmax(tempered(logs, fit.model.weights, temperature), axis=0), -7)


def tempered(logs: Array, weights: Array, temperature: float) -> Array:
    """``log_joint`` with the row's evidence divided, and the clusters' sizes left as they are."""
    return logs / temperature + (1 - 1 / temperature) * np.log(weights)[:, None]
