"""How much to learn about each source: confusions from counts, at any degree of pooling.

Tables are sources x said x true x folds. A weight is a number of answers that the simpler model
is worth, so an infinite one learns nothing beyond it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evframe_sources._confusions import PRESUMED_ANSWERS, PRESUMED_RELIABILITY
from evframe_sources._panel import Array, normalized

NEVER = 1e9
_WORTH_A_STEP = 2.0
"""The gain in held-out log-likelihood that is more than luck."""


class Pooling(NamedTuple):
    panel: float = NEVER
    """Of even errors, in the panel's pattern of errors."""
    skill: float = 10.0
    """Of the panel's accuracy, in a source's."""
    own: float = NEVER
    """Of that accuracy and that pattern, in a source's own confusions."""
    classes: float = NEVER
    """Of equal classes, in each class's share."""


LADDERS = {
    "own": (NEVER, 300, 100, 30, 10, 3, 1),
    "skill": (NEVER, 100, 30, 10, 3),
    "panel": (NEVER, 1000, 100, 10),
    "classes": (NEVER, 100, 10, 1),
}


def climbed(pooling: Pooling, names: list[str], score: Callable[[Pooling], float]) -> Pooling:
    """Move along each of these ladders, for as long as the score clearly rises."""
    best = score(pooling)
    for name in names:
        ladder = LADDERS[name]
        start = ladder.index(getattr(pooling, name))
        for rungs in (ladder[start + 1 :], ladder[:start][::-1]):
            before = pooling
            for rung in rungs:
                found = score(tried := pooling._replace(**{name: rung}))
                if found > best + _WORTH_A_STEP:
                    pooling, best = tried, found
                elif found < best - _WORTH_A_STEP:
                    break
            if pooling != before:
                break
    return pooling


def plain_confusions(counts: Array, pooling: Pooling) -> tuple[Array, Array]:
    """Each source's accuracy with the panel's pattern of errors; and a typical source's."""
    c = counts.shape[1]
    if c == 1:
        return np.ones_like(counts), np.ones_like(counts[0])
    right = np.eye(c, dtype=counts.dtype)[:, :, None]
    hits, totals = np.einsum("skkf->sf", counts), np.einsum("slkf->sf", counts)
    presumed = PRESUMED_RELIABILITY + (1 - PRESUMED_RELIABILITY) / c
    usual = (hits.sum(0) + PRESUMED_ANSWERS * presumed) / (totals.sum(0) + PRESUMED_ANSWERS)
    usual = np.minimum(usual, 1 - 1e-5)
    accuracy = np.minimum((hits + pooling.skill * usual) / (totals + pooling.skill), 1 - 1e-5)
    errors = normalized((counts.sum(axis=0) + pooling.panel / c) * (1 - right), axis=0)
    return errors + accuracy[:, None, None] * (right - errors), errors + usual * (right - errors)


def own_confusions(counts: Array, plain: Array, weight: float) -> Array:
    if weight == NEVER:
        return plain
    return (counts + weight * plain) / (np.einsum("slkf->skf", counts)[:, None] + weight)
