"""Graders: each sees the true grade, adds a leniency and some noise, and now and then slips."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from evframe_sources._panel import Array, normalized

_SLIPS = np.array([0.002, 0.03, 0.15, 0.5, 0.95])
"""The shares of answers that may be given blindly."""
_SLIP_ODDS = np.array([16, 4, 2, 1, 1])
_N_LENIENCIES, _N_SPREADS = 21, 10
_LEAST_SPREAD = 0.2
_SHAPE = _N_LENIENCIES, _N_SPREADS, len(_SLIPS)
_PRIOR_STEPS, _PRESUMED_SOURCES = 5, 4


class Kinds(NamedTuple):
    """A grid of the graders that there could be. Leniency and spread are in grades."""

    leniency: Array
    spread: Array
    slip: Array
    confusions: Array
    """Kinds x (said, true)."""
    log_confusions: Array
    prior: Array


@cache
def kinds(n_grades: int) -> Kinds:
    steps = np.linspace(-1, 1, _N_LENIENCIES)
    reach = max(n_grades / 2.5, 1.5)
    leniencies = reach * steps * (1 + np.abs(steps)) / 2  # finer where most graders are
    spreads = np.geomspace(_LEAST_SPREAD, n_grades / 2, _N_SPREADS)
    grid = np.meshgrid(leniencies, spreads, np.arange(len(_SLIPS)), indexing="ij")
    leniency, spread, slip = (each.reshape(-1, 1, 1) for each in grid)
    edges = np.array([-np.inf, *np.arange(n_grades - 1) + 0.5, np.inf])[:, None]
    seen = np.diff(ndtr((edges - np.arange(n_grades) - leniency) / spread), axis=1)
    confusions = ((1 - _SLIPS[slip]) * seen + _SLIPS[slip] / n_grades).reshape(len(seen), -1)
    log_prior = np.log(_SLIP_ODDS[slip]) - 2 * (leniency / reach) ** 2
    log_prior -= np.log(spread / (n_grades / 8)) ** 2
    prior = normalized(np.exp(log_prior.ravel()), axis=0)
    return Kinds(
        leniency.ravel(),
        spread.ravel(),
        _SLIPS[slip].ravel(),
        *(each.astype(np.float32) for each in (confusions, np.log(confusions), prior)),
    )


def chances_of_kinds(counts: Array, is_tied: bool) -> tuple[Array, Array]:
    """Folds x sources x kinds, and the same for a typical source.

    How common each leniency, spread and rate of slips is, is learnt from the panel itself.
    """
    n_sources, c, _, n_folds = counts.shape
    grid = kinds(c)
    own = counts.reshape(n_sources, c * c, n_folds).transpose(2, 0, 1)
    if is_tied:
        own = np.broadcast_to(own.sum(axis=1, keepdims=True), own.shape)
    logs = (own.reshape(-1, c * c) @ grid.log_confusions.T).reshape(n_folds, n_sources, -1)
    logs -= logs.max(axis=2, keepdims=True)
    likelihoods = np.exp(np.maximum(logs, -30, out=logs), out=logs)  # denormal numbers are slow
    prior = presumed = np.broadcast_to(grid.prior, (n_folds, 1, len(grid.prior)))
    for _ in range(_PRIOR_STEPS):
        evidence = likelihoods @ prior.transpose(0, 2, 1)
        seen = prior * ((1 / evidence).transpose(0, 2, 1) @ likelihoods)
        shares = (seen + _PRESUMED_SOURCES * presumed).reshape(n_folds, *_SHAPE)
        a, b, d = (shares.sum(axis=others, keepdims=True) for others in ((2, 3), (1, 3), (1, 2)))
        prior = normalized((a * b * d).reshape(presumed.shape), axis=2)
    likelihoods *= prior
    likelihoods /= likelihoods.sum(axis=2, keepdims=True)
    return likelihoods, prior


def graded_confusions(counts: Array, is_tied: bool) -> tuple[Array, Array]:
    """The confusions to expect of each source, and of a typical one."""
    _, c, _, n_folds = counts.shape
    own, typical = (
        (chances @ kinds(c).confusions).transpose(1, 2, 0).reshape(-1, c, c, n_folds)
        for chances in chances_of_kinds(counts, is_tied)
    )
    return own, typical[0]


def habits(counts: Array, is_tied: bool) -> tuple[Array, Array, Array]:
    """Each source's leniency and spread, in grades, and the share that it answers blindly."""
    grid = kinds(counts.shape[1])
    chances = chances_of_kinds(counts[..., None], is_tied)[0][0].astype(float)
    return chances @ grid.leniency, chances @ grid.spread, chances @ grid.slip


def graded_reliabilities(spread: Array, blind: Array, prior: Array) -> Array:
    """The share of the variance of a source's answers that is the truth's. Leniency is free."""
    grades = np.arange(len(prior))
    variance = prior @ (grades - prior @ grades) ** 2
    return (1 - blind) ** 2 * variance / (variance + spread**2)


def with_slips(spread: Array, blind: Array, n_grades: int) -> Array:
    """A source's whole noise. A blind answer is as far off as two random grades are apart."""
    return np.sqrt((1 - blind) * spread**2 + blind * 2 * np.arange(n_grades).var())
