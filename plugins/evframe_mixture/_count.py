"""How many clusters there are.

Likelihood alone keeps asking for more, as real groups are never quite Student laws. So it only
says whether there are groups at all. The count is the one whose groups both explain the rows and
stand apart.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from evframe_mixture._em import Fit
from evframe_mixture._rows import Array, Rows
from evframe_mixture._search import NATS_PER_PARAMETER, QUICK, Search, merit

USUAL_LEAST = 8
USUAL_MOST = 12
"""Beyond this count, the search goes on only while one of the latest counts leads."""
PATIENCE = 3
SMALL_SHARE = 0.02


class Candidate(NamedTuple):
    ranked: list[Fit]
    """The fit of each covariance, from the best down."""
    merits: Array
    """The merit of each covariance."""
    separation: float
    scraps: int
    """How many of its clusters are a few scattered rows: outliers, rather than a group."""


class Choice(NamedTuple):
    fit: Fit
    table: dict[str, Array]
    """Each count that was tried, with its fit, separation and score."""
    ranked: list[list[Fit]]
    """For each line of the table, the fit of each covariance, from the best down."""


def choose(search: Search, counts: range) -> Choice:
    """Try the counts in turn, until more clusters stop helping."""
    rows, gaps = search.rows, cdist(search.starts.scores, search.starts.scores)
    single = search.single()
    base = np.array([merit(fit, rows) for fit in single])
    no_groups = merit_of_no_groups(base.max(), rows)
    candidates: list[Candidate] = []
    table = _table(candidates, base, no_groups)
    for c in range(max(counts.start, 2), counts.stop):
        fits = search.fits(c, QUICK)
        ranked, merits = search.ranked(fits), np.array([merit(fit, rows) for fit in fits])
        candidates.append(Candidate(ranked, merits, *separation(ranked[0].memberships, gaps)))
        table = _table(candidates, base, no_groups)
        leader = table["score"].argmax()
        if c < USUAL_MOST:
            leader = max(leader, np.argmax([entry.merits.max() for entry in candidates]))
        if c >= max(table["n_clusters"][leader] + PATIENCE, USUAL_LEAST):
            break
    rankings = [entry.ranked for entry in candidates]
    if 1 in counts and not table["beats_one"].any():
        return Choice(search.best(single), table, rankings)
    return Choice(rankings[table["score"].argmax()][0], table, rankings)


def merit_of_no_groups(single: float, rows: Rows) -> float:
    """What a fit must beat to have found groups, given the merit of a single cluster."""
    return max(single, _unrelated(rows)) + float(np.log(len(rows)))


def _table(candidates: list[Candidate], base: Array, no_groups: float) -> dict[str, Array]:
    """Each covariance has one vote: its gain over a single group, as a share of its best gain."""
    merits = np.reshape([entry.merits for entry in candidates], (-1, len(base)))
    gains = np.maximum(merits - base, 0)
    fit = (gains / gains.max(axis=0, initial=1e-9)).mean(axis=1)
    better = merits.max(axis=1) > no_groups
    if better.any():  # then only those counts compete
        fit *= better
    apart = np.array([entry.separation for entry in candidates])
    return {
        "n_clusters": np.array([len(entry.ranked[0].memberships) for entry in candidates], int),
        "fit": fit,
        "separation": apart,
        "score": fit * apart,
        "beats_one": better & (np.array([entry.scraps for entry in candidates]) == 0),
    }


def separation(memberships: Array, gaps: Array) -> tuple[float, int]:
    """The mean silhouette, less a share for each cluster that is a scrap; and how many are."""
    labels = np.unique(memberships.argmax(axis=0), return_inverse=True)[1]
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    if len(sizes) < len(memberships):
        return 0.0, len(memberships) - len(sizes)
    totals = gaps @ np.eye(len(sizes))[labels]
    own = totals[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    totals[rows, labels] = np.inf
    other = (totals / sizes).min(axis=1)
    widths = (other - own) / np.maximum(np.maximum(own, other), 1e-12) * (sizes[labels] > 1)
    slight = sizes < max(SMALL_SHARE * len(labels), 3)
    scraps = int((slight & (np.bincount(labels, widths) < 0.5 * sizes)).sum())
    return float(max(widths.mean(), 0.01) * (1 - scraps / len(sizes))), scraps


def _unrelated(rows: Rows) -> float:
    """The merit of independent columns that each have one hump, which may be flat or lopsided.

    Several bells fit such a column better than one bell does, yet it has no groups.
    """
    total = (rows.flags @ np.log(rows.level_shares)).sum()
    for column, seen, grain in zip(rows.numbers.T, rows.seen.T > 0, rows.grain, strict=True):
        if seen.any():
            total -= seen.sum() * _least_entropy(column[seen], grain + 1e-6)
    n_parameters = 2 * len(rows.grain) + len(rows.owners) - len(rows.firsts)
    return float(total - NATS_PER_PARAMETER * n_parameters)


def _least_entropy(values: Array, grain: float) -> float:
    """The least entropy among a normal law, a uniform one, and log-normals of either slant."""
    # Each value is spread over its rounding, as in the mixture.
    blurred = np.add.outer(values, np.sqrt(grain / 2) * np.arange(-2, 3)).ravel()
    width = np.ptp(values) * (1 + 2 / len(values)) + np.sqrt(12 * grain)
    entropies = [_normal_entropy(blurred), np.log(width)]
    for heights in (blurred - blurred.min(), blurred.max() - blurred):
        for shift in (0.1, 0.5, 2):
            logs = np.log(heights + shift)
            entropies.append(_normal_entropy(logs) + logs.mean() + NATS_PER_PARAMETER / len(values))
    return float(min(entropies))


def _normal_entropy(values: Array) -> float:
    return float(np.log(2 * np.pi * np.e * values.var()) / 2)
