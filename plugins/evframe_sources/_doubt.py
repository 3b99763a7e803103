"""What the confusions leave out: errors that sources share, and what cannot be known at all."""

from __future__ import annotations

import numpy as np

from evframe_sources._panel import Array, Panel, normalized
from evframe_sources._solver import Solution

_SAMPLE_CELLS = 20_000_000
_MOST_ANSWERS = 150_000
"""Enough to measure one number for the whole panel."""
_UNSEEN, _TRUE_PER_SEEN, _MOST_CORRELATION = 0.1, 5, 0.5
"""Most shared error passes for truth. Where any shows, far more is allowed for."""
_DOUBTFUL, _CLEAR = 2.0, 3.5
"""Between these standard scores, shared error goes from luck to fact."""
_FEW_CASES, _ENOUGH_CASES = 100, 1000
"""A small panel could hide it, and is allowed some unasked."""
_OPEN_MIND = 1.0
"""How many reliable answers halve the ignorance that one leaves."""
_WELL_KNOWN = 5
"""A source that was checked on so many answers counts half against ignorance."""


def shared_error(panel: Panel, fit: Solution, counted: Array, ordered: bool) -> float:
    """The correlation to allow for. It is 0 where many cases show none."""
    n_checked = int(np.count_nonzero(panel.n_voices > 1))
    sizes = np.log([_FEW_CASES, _ENOUGH_CASES])
    allowed = float(np.interp(np.log(max(n_checked, 1)), sizes, [_UNSEEN / 2, 0]))
    for seen, error in residual_correlations(panel, fit, counted, ordered):
        sureness = np.interp(seen / error, [_DOUBTFUL, _CLEAR], [0, 1])
        allowed = max(allowed, float(sureness * (_UNSEEN + _TRUE_PER_SEEN * seen)))
    return min(allowed, _MOST_CORRELATION)


def residual_correlations(
    panel: Panel, fit: Solution, counted: Array, ordered: bool
) -> list[tuple[float, float]]:
    """How two answers to a case stray together from their confusions, with a standard error.

    They may be wrong together, or give the same wrong label, or both be too high. For independent
    sources each case adds a term of mean 0, so this is a score test.
    """
    c = panel.n_classes
    most = min(_MOST_ANSWERS, _SAMPLE_CELLS // c**2)
    cases = np.arange(0, panel.n_cases, 1 + len(panel.case) // most)
    said = panel.labels[cases][:, np.repeat(counted, c)]
    said.sum_duplicates()
    confusions, truths = fit.confusions[counted], fit.truths[cases]
    squared = said.power(2)

    def pairs(values: Array) -> Array:
        """For each case, the sum over pairs of answers of their values' product."""
        values = values.reshape(-1, c)
        return (truths * ((said @ values) ** 2 - squared @ values**2)).sum(axis=1)

    def of_score(score: Array) -> tuple[Array, Array]:
        residuals = score - np.einsum("slk,lk->sk", confusions, score)[:, None]
        deviation = np.sqrt((confusions * residuals**2).sum(axis=1, keepdims=True))
        return pairs(residuals), pairs(np.broadcast_to(deviation, residuals.shape))

    terms = [of_score(np.eye(c))]
    if ordered:
        terms.append(of_score(np.subtract.outer(np.arange(c), np.arange(c)).astype(float)))
    if c > 2:
        same, scale = np.zeros((2, len(cases)))
        for label in range(c):
            together, spread = of_score(
                np.outer(np.arange(c) == label, np.arange(c) != label) * 1.0
            )
            same, scale = same + together, scale + spread
        terms.append((same, scale))
    return [
        (together.sum() / scale.sum(), np.sqrt(together @ together) / scale.sum() + 1e-9)
        for together, scale in terms
        if scale.sum() > 1e-6
    ]


def ignorance_of(panel: Panel, weights: Array, reliabilities: Array, n_checked: Array) -> Array:
    """The share of each case's doubt that more answers could remove, from 0 to 1.

    One answer leaves it all, as Shafer's discounting does. Each further one takes some away, by how
    reliable and how well known its source is, whichever way it votes.
    """
    worth = weights * (reliabilities * n_checked / (n_checked + _WELL_KNOWN))[panel.voice_source]
    best = np.zeros(panel.n_cases)
    np.maximum.at(best, panel.voice_case, worth)
    further = np.bincount(panel.voice_case, worth, panel.n_cases) - best
    return 1 / (1 + np.maximum(further, 0) / (2 * _OPEN_MIND))


def evened(p: Array, votes: Array) -> Array:
    """The labels that were given share their probability as they share the votes."""
    given = votes > 1e-6
    shares = normalized(votes * given, axis=1)
    return np.where(given, (p * given).sum(axis=1, keepdims=True) * shares, p)


def barely(votes: Array) -> Array:
    """Probabilities that are even, but for a lean to the votes."""
    return normalized(1 + votes / 100, axis=1)
