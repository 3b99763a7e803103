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
_MOSTLY = 0.7


def remarks(
    counts: Array, names: Sequence[str], labels: Sequence[str], originals: Array
) -> list[str]:
    """A short text for each source, from its counts (said x true) and the source that it copies."""
    n, said, true = counts.sum(axis=(1, 2)), counts.sum(axis=2), counts.sum(axis=1)
    few = n < _FEW - 1e-6
    varied = ~few & (true.max(axis=1) <= n - _FEW / 2)  # its cases were not nearly all of a class
    constant = varied & (said.max(axis=1) > n - 0.5)
    random = varied & ~constant
    random[random] = _are_random(counts[random])

    # Most cases of a class get one wrong label, and the right one clearly less often.
    right = np.einsum("skk->sk", counts)[:, None]
    margin = (counts - right) / np.sqrt(counts + right + 1)
    mostly = (counts > true[:, None] / 2) & (varied & ~constant & ~random)[:, None, None]
    swaps = mostly & mostly.mT & (margin + margin.mT > _CLEAR * np.sqrt(2))
    mistakes = mostly & ~swaps & (margin > _CLEAR)

    texts = [[f"copies {names[o]}"] if o != s else [] for s, o in enumerate(originals)]
    for s in np.flatnonzero(few):
        texts[s].append("few answers")
    for s in np.flatnonzero(constant):
        texts[s].append(f"always answers {labels[said[s].argmax()]}")
    for s in np.flatnonzero(random):
        texts[s].append("answers at random")
    for s, a, b in np.argwhere(np.triu(swaps)):
        texts[s].append(f"swaps {labels[a]} and {labels[b]}")
    for s, a, b in np.argwhere(mistakes):
        texts[s].append(f"answers {labels[a]} for {labels[b]}")
    return ["; ".join(parts) for parts in texts]


def remarks_on_scale(
    names: Sequence[str],
    originals: Array,
    n_answers: Array,
    leniency: Array,
    spread: Array,
    blind: Array,
    notable: float,
) -> list[str]:
    """The same for grades and amounts. A leniency from ``notable`` on is worth a word."""
    texts = []
    for s, original in enumerate(originals):
        parts = [f"copies {names[original]}"] if original != s else []
        if n_answers[s] < _FEW - 1e-6:
            parts.append("few answers")
        elif blind[s] > _MOSTLY:
            parts.append("answers at random")
        elif abs(leniency[s]) > max(notable, _CLEAR * spread[s] / np.sqrt(n_answers[s])):
            parts.append("answers high" if leniency[s] > 0 else "answers low")
        texts.append("; ".join(parts))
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


def _are_random(counts: Array) -> Array:
    """Whether answers are unrelated to the truth, and enough to show a fair source's skill."""
    n, said, true = counts.sum(axis=(1, 2)), counts.sum(axis=2), counts.sum(axis=1)
    chance = said[:, :, None] * true[:, None] / n[:, None, None]
    freedom = np.maximum(((said > 0).sum(axis=1) - 1) * ((true > 0.5).sum(axis=1) - 1), 1)
    excess = ((counts - chance) ** 2 / (chance + 1e-9)).sum(axis=(1, 2)) - freedom  # of chi-square
    by_luck, too_slight = _CLEAR * (np.sqrt(2 * freedom) + 1), 0.01 * n * np.sqrt(freedom)
    luck = np.einsum("skk->s", chance) / n
    skill = np.abs(np.einsum("skk->s", counts) / n - luck) / (1 - luck)
    error = np.sqrt(luck / (1 - luck) / n)
    return (excess < np.maximum(by_luck, too_slight)) & (skill < 0.2) & (skill + 2 * error < 0.45)
