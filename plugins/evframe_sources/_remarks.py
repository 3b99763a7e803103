"""What is worth saying of each source, in plain words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evframe_sources._panel import Array

_FEW = 10
"""Fewer checked answers than this describe no source."""
_CLEAR = 3
"""How many standard errors make a habit."""


def remarks(
    counts: Array, names: Sequence[str], labels: Sequence[str], originals: Array
) -> list[str]:
    """A short text for each source, from its counts (said x true) and the source that it copies."""
    texts = []
    for source, (table, original) in enumerate(zip(counts, originals, strict=True)):
        copying = [] if original == source else [f"copies {names[original]}"]
        texts.append("; ".join(copying + _habits(table, labels)))
    return texts


def originals(copies: Array, dependence: Array, n_answers: Array) -> Array:
    """For each source, the one that it copies, or itself.

    Answers do not show who looked at whose. The original of a group is taken to be the source
    closest to all the others, then the one with most answers, then the first.
    """
    n = len(n_answers)
    _, group = connected_components(coo_array((dependence, copies.T), shape=(n, n)), directed=False)
    centrality = np.bincount(copies.ravel(), np.repeat(dependence, 2), n).round(9)
    order = np.lexsort((-n_answers, -centrality, group))
    return order[np.searchsorted(group[order], group)]


def _habits(table: Array, labels: Sequence[str]) -> list[str]:
    n, said, true = table.sum(), table.sum(axis=1), table.sum(axis=0)
    if n < _FEW - 1e-6:
        return ["few answers"]
    if true.max() > n - _FEW / 2:  # its cases were nearly all of one class
        return []
    if said.max() > n - 0.5:
        return [f"always answers {labels[said.argmax()]}"]
    if _is_random(table):
        return ["answers at random"]
    # Where most cases of a class get one wrong label, and the right one clearly less often.
    lead = table - np.diag(table)
    margin = lead / np.sqrt(table + np.diag(table) + 1)
    mostly = table > true / 2
    swaps = mostly & mostly.T & (margin + margin.T > _CLEAR * np.sqrt(2))
    mistakes = mostly & ~swaps & (margin > _CLEAR)
    return [
        *(f"swaps {labels[a]} and {labels[b]}" for a, b in np.argwhere(np.triu(swaps))),
        *(f"answers {labels[a]} for {labels[b]}" for a, b in np.argwhere(mistakes)),
    ]


def _is_random(table: Array) -> bool:
    """Whether the answers are unrelated to the truth, and enough to show a fair source's skill."""
    n, said, true = table.sum(), table.sum(axis=1), table.sum(axis=0)
    chance = np.outer(said, true) / n
    freedom = max(int(((said > 0).sum() - 1) * ((true > 0.5).sum() - 1)), 1)
    excess = ((table - chance) ** 2 / (chance + 1e-9)).sum() - freedom
    unrelated = excess < max(_CLEAR * np.sqrt(2 * freedom) + _CLEAR, 0.01 * n * np.sqrt(freedom))
    luck = np.trace(chance) / n
    skill = (np.trace(table) / n - luck) / (1 - luck)
    error = np.sqrt(luck / (1 - luck) / n)
    return bool(unrelated and abs(skill) < 0.2 and abs(skill) + 2 * error < 0.45)
