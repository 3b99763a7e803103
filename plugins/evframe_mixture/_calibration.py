"""By how much the mixture's log-odds overstate what is known."""

from __future__ import annotations

import numpy as np
from scipy.special import log_softmax

from evframe_mixture import _em
from evframe_mixture._em import Fit
from evframe_mixture._model import distances, log_joint, log_levels, log_student, normalized
from evframe_mixture._rows import Array, Rows

HALVES = 6
STEPS = 10
FLOOR = -15
"""The least log probability that counts, so that one wild row cannot soften all the others."""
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
    model, found = fit.model, distances(fit.model, rows)
    numbers, levels = log_student(found, rows.n_seen, model.dof), log_levels(model, rows)
    rivalry = fit.memberships @ (numbers + levels.sum(axis=0)).T
    np.fill_diagonal(rivalry, -np.inf)
    ratios = []
    for k, rival in enumerate(rivalry.argmax(axis=1)):
        if fit.covariance in _em.DIAGONAL:
            # The first-order terms, since heavy tails alone would tie the columns' sizes together.
            slopes = (model.means[k] - model.means[rival]) * 2 / model.scatters[[k, rival]].sum(0)
            trust = (model.dof + rows.n_seen) / (model.dof + found.squared[k])
            said = ((rows.numbers - model.means[k]) * rows.seen * slopes).T * trust
        else:  # the matrix has made one source of all the numbers
            said = numbers[k] - numbers[rival]
        odds = np.vstack([said, levels[:, k] - levels[:, rival]])
        weights = fit.memberships[k] / fit.memberships[k].sum()
        odds -= (odds @ weights)[:, None]
        together, apart = odds.sum(axis=0) ** 2 @ weights, (odds**2).sum(axis=0) @ weights
        ratios.append((together + 1e-9) / (apart + 1e-9))
    return max(float(model.weights @ ratios), 1.0)


def instability(fit: Fit, rows: Rows, random: np.random.RandomState) -> float:
    """The temperature at which the fit best foretells what other samples would say of its rows.

    A fit to half of the rows differs from this one about as much as this one does from the truth.
    Each half judges the rows that it has not seen.
    """
    verdicts = np.zeros_like(fit.memberships)
    for _ in range(HALVES // 2):
        first, second = np.array_split(random.permutation(len(rows)), 2)
        for seen, unseen in ((first, second), (second, first)):
            half = _em.improve(rows.take(seen), fit.model, fit.covariance, STEPS, _em.ROUGH_TOL)
            verdicts[:, unseen] += normalized(log_joint(half.model, rows.take(unseen)))[0]
    logs = log_joint(fit.model, rows)
    trials = (tempered(logs, fit.model.weights, value) for value in TEMPERATURES)
    agreements = [np.vdot(verdicts, log_softmax(trial, axis=0).clip(FLOOR)) for trial in trials]
    return float(TEMPERATURES[np.argmax(agreements)])


def tempered(logs: Array, weights: Array, temperature: float) -> Array:
    """``log_joint`` with the row's evidence divided, and the clusters' sizes left as they are."""
    return logs / temperature + (1 - 1 / temperature) * np.log(weights)[:, None]
