"""From counts of answers to confusions and reliabilities. Tables are sources x said x true."""

from __future__ import annotations

import numpy as np

from evframe_sources._panel import Array, normalized

PRESUMED_RELIABILITY = 0.6
"""What a source is credited with when nothing is known of any source."""
PRESUMED_ANSWERS = 5
"""How many answers that presumption is worth, and so is the panel's accuracy for one source."""
TRUTHS_TO_RANK_TWO = 20
"""With fewer known truths, nothing shows which of two sources is the better."""


def shrunk_confusions(counts: Array, shrinkage: float) -> tuple[Array, Array]:
    """Each source's confusions, and those of a typical source.

    A source's counts are shrunk towards its own accuracy with the panel's pattern of errors, and
    that accuracy towards the panel's.
    """
    c, extra = counts.shape[1], PRESUMED_ANSWERS
    if c == 1:
        return np.ones_like(counts), np.ones((1, 1))
    right = np.eye(c)
    hits, totals = np.einsum("skk->s", counts), counts.sum(axis=(1, 2))
    presumed = PRESUMED_RELIABILITY + (1 - PRESUMED_RELIABILITY) / c
    usual = (hits.sum() + extra * presumed) / (totals.sum() + extra)
    accuracy = ((hits + extra * usual) / (totals + extra))[:, None, None]
    errors = normalized((counts.sum(axis=0) + 1) * (1 - right), axis=0)
    plain = accuracy * right + (1 - accuracy) * errors
    return normalized(counts + shrinkage * plain, axis=1), usual * right + (1 - usual) * errors


def reliabilities(confusions: Array, prior: Array) -> Array:
    """Accuracy beyond chance: r for a source that knows with probability r, and else guesses."""
    if len(prior) == 1:
        return np.zeros(len(confusions))
    accuracy, chance = np.einsum("skk,k->s", confusions, prior), confusions @ prior @ prior
    return np.clip((accuracy - chance) / (1 - prior @ prior), 0, 1)
