"""Among the fits that explain the rows well, the one whose clusters come back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evframe_mixture._count import Choice
from evframe_mixture._em import Covariance, Fit, n_parameters
from evframe_mixture._halves import TRIAL, Halves
from evframe_mixture._rows import Array
from evframe_mixture._search import QUICK, THOROUGH
from evframe_mixture._valleys import has_sharp_groups

STEADY_ENOUGH, ACCIDENTAL = 0.75, 0.6
"""Hennig's bounds for a stable and a dissolved cluster, here on the adjusted Rand index."""
CLEARLY_STEADIER = 0.15  # a smaller lead over four halves is often luck
MOST_CONTENDERS = 4  # each costs a search on four halves
LEAST_STEADINESS = 0.01  # so that among counts that never come back, the score still decides


class Selection(NamedTuple):
    fit: Fit
    table: dict[str, Array] | None = None
    """The counts that were tried, if there was a choice."""
    dissent: Mapping[int, Fit] = {}
    """For each half that would have chosen another count or covariance, our fit of that kind."""


def steadiest(ranked: Sequence[Fit], halves: Halves, among: slice = TRIAL) -> tuple[Fit, float]:
    """The first of these fits, unless it is unsteady and another is clearly steadier.

    The simplest of the others is tried first.
    """
    chosen, steadiness = ranked[0], halves.steadiness(ranked[0], among)
    rows = halves.search.rows.head(chosen.memberships.shape[1])
    for rival in sorted(ranked[1:], key=lambda fit: n_parameters(fit, rows)):
        if steadiness >= STEADY_ENOUGH:
            break
        if (theirs := halves.steadiness(rival, among)) > steadiness + CLEARLY_STEADIER:
            chosen, steadiness = rival, theirs
    return chosen, steadiness


def steadiest_covariance(ranked: Sequence[Fit], halves: Halves) -> Selection:
    """With the halves that would choose another, if steadiness were judged by each alone."""
    chosen = steadiest(ranked, halves)[0]
    votes = (steadiest(ranked, halves, slice(half, half + 1))[0] for half in range(len(halves)))
    return Selection(
        chosen, None, {half: fit for half, fit in enumerate(votes) if fit is not chosen}
    )


def steadiest_count(choice: Choice, halves: Halves) -> Selection:
    """The count with the best product of score and steadiness.

    Steadiness is at most 1, so after the runner-up, a count whose score alone is below the best
    product is not tried. It keeps a steadiness of NaN and a score of 0.
    """
    merits = choice.table["score"]
    fits: dict[int, Fit] = {}
    steadiness, scores = np.full(len(merits), np.nan), np.zeros(len(merits))
    for k in np.argsort(-merits, kind="stable")[:MOST_CONTENDERS].tolist():
        if len(fits) > 1 and merits[k] <= scores.max():
            break
        fits[k], steadiness[k] = steadiest(choice.ranked[k], halves)
        scores[k] = merits[k] * max(steadiness[k], LEAST_STEADINESS)
    best = max(fits, key=lambda k: scores[k])
    votes = (_vote(half, halves, fits, merits, best) for half in range(len(halves)))
    dissent = {half: fits[k] for half, k in enumerate(votes) if k != best}
    table = choice.table | {"steadiness": steadiness, "score": scores}
    return Selection(fits[best], table, dissent)


def _vote(half: int, halves: Halves, fits: dict[int, Fit], merits: Array, best: int) -> int:
    """The contender that wins if steadiness is judged by this half alone."""
    score = merits[best] * halves.agreement(fits[best], half)
    for k, fit in fits.items():
        if merits[k] > score and (theirs := merits[k] * halves.agreement(fit, half)) > score:
            best, score = k, theirs
    return best


def is_accident(fit: Fit, halves: Halves) -> bool:
    """Whether it only follows the shape of one cloud, and another sample would do so otherwise."""
    if halves.steadiness(fit) >= ACCIDENTAL:
        return False
    return not has_sharp_groups(fit, halves.search)


def segments(counts: range, halves: Halves) -> Selection:
    """Round clusters of one spread, which cut a cloud as k-means does: the most that come back."""
    has_numbers = halves.search.rows.numbers.shape[1]
    covariance: Covariance = "spherical" if has_numbers else "independent"
    search, fits, steadiness = halves.search._replace(covariances=[covariance]), [], []
    if len(counts) == 1:
        return Selection(search.fits(counts[0], THOROUGH)[0])
    for c in range(max(counts.start, 2), counts.stop):
        fits += search.fits(c, QUICK)
        steadiness.append(halves.steadiness(fits[-1], slice(None)))
        if steadiness[-1] < STEADY_ENOUGH:
            break
    steady = [fit for fit, value in zip(fits, steadiness, strict=True) if value >= STEADY_ENOUGH]
    tried = np.array([len(fit.memberships) for fit in fits])
    table = {"n_clusters": tried, "steadiness": np.array(steadiness)}
    return Selection(steady[-1] if steady else fits[0], table)
