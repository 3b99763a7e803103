"""How many clusters there are.

Likelihood alone keeps asking for more, as real groups are never quite Student laws. So it only
says whether there are groups at all. The count is the one whose groups both explain the rows and
stand apart.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import entr

from evframe_mixture._em import Fit
from evframe_mixture._rows import Array, Rows
from evframe_mixture._search import QUICK, Search, merit

USUAL_MOST = 12
"""Beyond this count, the search goes on only while one of the latest counts leads."""
PATIENCE = 3


class Candidate(NamedTuple):
    fit: Fit
    merits: Array
    """The merit of each covariance."""
    separation: float


class Choice(NamedTuple):
    fit: Fit
    table: dict[str, Array]
    """Each count that was tried, with its fit, separation and score."""


def choose(search: Search, counts: range) -> Choice:
    """Try the counts in turn, until more clusters stop helping."""
    rows, gaps = search.rows, cdist(search.starts.scores, search.starts.scores)
    single = search.single()
    base = np.array([merit(fit, rows) for fit in single])
    candidates: list[Candidate] = []
    for c in range(max(counts.start, 2), counts.stop):
        fits = search.fits(c, QUICK)
        best, merits = search.best(fits), np.array([merit(fit, rows) for fit in fits])
        candidates.append(Candidate(best, merits, separation(best.memberships, gaps)))
        table = _table(candidates, base)
        improved = np.argmax([candidate.merits for candidate in candidates], axis=0).max()
        latest = table["score"].argmax() if c >= USUAL_MOST else improved
        if len(candidates) - 1 - min(latest, improved) >= PATIENCE:
            break
    no_groups = max(base.max(), base[0] + _flatness(rows)) + np.log(len(rows))
    table = _table(candidates, base)
    table["beats_one"] = np.array([entry.merits.max() > no_groups for entry in candidates], bool)
    if 1 in counts and not table["beats_one"].any():
        return Choice(search.best(single), table)
    return Choice(candidates[table["score"].argmax()].fit, table)


def _table(candidates: list[Candidate], base: Array) -> dict[str, Array]:
    """Each covariance has one vote: its gain over a single group, as a share of its best gain."""
    merits = np.reshape([entry.merits for entry in candidates], (-1, len(base)))
    gains = np.maximum(merits - base, 0)
    fit = (gains / gains.max(axis=0, initial=1e-9)).mean(axis=1)
    apart = np.array([entry.separation for entry in candidates])
    counts = np.array([len(entry.fit.memberships) for entry in candidates], dtype=int)
    return {"n_clusters": counts, "fit": fit, "separation": apart, "score": fit * apart}


def separation(memberships: Array, gaps: Array) -> float:
    """The mean silhouette, times the share of the doubt about its cluster that a row removes."""
    labels = np.unique(memberships.argmax(axis=0), return_inverse=True)[1]
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    if len(sizes) < len(memberships):
        return 0.0
    totals = gaps @ np.eye(len(sizes))[labels]
    own = totals[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    totals[rows, labels] = np.inf
    other = (totals / sizes).min(axis=1)
    widths = (other - own) / np.maximum(np.maximum(own, other), 1e-12) * (sizes[labels] > 1)
    clarity = 1 - entr(memberships).sum(axis=0).mean() / entr(memberships.mean(axis=1)).sum()
    return float(max(widths.mean(), 0.01) * clarity)


def _flatness(rows: Rows) -> float:
    """How much better a uniform law fits than a normal one, over the columns where it does.

    Several bells fit an even spread better than one bell does, yet it has no groups.
    """
    total = 0.0
    for column, seen in zip(rows.numbers.T, rows.seen.T > 0, strict=True):
        values = column[seen]
        if len(steps := np.diff(np.unique(values))):
            width = np.ptp(values) + np.median(steps)
            total += len(values) * max(np.log(2 * np.pi * np.e * values.var() / width**2) / 2, 0)
    return total
