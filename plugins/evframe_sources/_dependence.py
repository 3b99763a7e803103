"""Pairs of sources that agree more often than their skill explains."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from evframe.learning import report_progress
from evframe_sources._panel import Array, Panel, normalized

MIN_SHARED = 8
"""A pair with fewer cases in common is taken as independent."""
COPYING = 2 / 3
"""From this dependence on, one source of a pair is said to copy the other."""
_BENEFIT_OF_DOUBT = 5
"""Disagreements credited to every pair, so that a short run of agreement proves little."""
_BUDGET = 4_000_000
"""About how many cells a block of pairs, or the table of their shared cases, may have."""


class Pairs:
    """Some pairs of sources (p x 2), and the cases that both of a pair answered."""

    def __init__(self, panel: Panel, sources: Array) -> None:
        self.panel, self.sources = panel, sources
        first, second = (panel.voices[side] for side in sources.T)
        self.shared = first.astype(bool).multiply(second.astype(bool)).astype(float)
        self._voices = [
            side.multiply(self.shared).data.astype(np.intp) - 1 for side in (first, second)
        ]
        self.n_shared = np.diff(self.shared.indptr)

    def weights(self, dependence: Array) -> Array:
        """Each voice's weight: 1 over the number of voices on its case that echo it, itself too.

        Copies first share one voice, so that they also count once as echoes of a third source.
        """
        copies = dependence >= COPYING
        share = 1 / (1 + self._echoes(dependence * copies, np.ones(len(self.panel.voice_case))))
        return share / (1 + self._echoes(dependence * ~copies, share))

    def expected_disagreements(self, confusions: Array, truths: Array) -> Array:
        """How often each pair would disagree, if they erred independently."""
        first, second = self.sources.T
        agreement = sum(said[first] * said[second] for said in confusions.transpose(1, 0, 2))
        return ((self.shared @ truths) * (1 - agreement)).sum(axis=1)

    def _echoes(self, dependence: Array, loudness: Array) -> Array:
        echo, (first, second) = np.repeat(dependence, self.n_shared), self._voices
        of_first = np.bincount(first, echo * loudness[second], len(loudness))
        return of_first + np.bincount(second, echo * loudness[first], len(loudness))


def dependence(observed: Array, expected: Array) -> Array:
    """The share of the expected disagreements that did not happen."""
    missing = np.maximum(expected - observed, 0)
    doubtful = missing / (expected + _BENEFIT_OF_DOUBT)
    return np.divide(missing, expected, out=doubtful, where=doubtful >= COPYING)


def common_dependence(panel: Panel, confusions: Array, truths: Array, counted: Array) -> float:
    """The same share over all pairs of the counted sources, summed by case and not by pair."""
    c, kept = panel.n_classes, counted[panel.source]
    answered = (panel.voices.astype(bool).multiply(counted[:, None])).astype(float).T.tocsr()
    n_voices = answered.sum(axis=1)
    votes, own = (
        csr_array((panel.share[kept], (rows[kept], panel.label[kept])), shape=(n_rows, c))
        for rows, n_rows in ((panel.case, panel.n_cases), (panel.voice, len(panel.voice_case)))
    )
    agreed = votes.data @ votes.data - own.data @ own.data
    due = sum(
        truth @ (((answered @ said) ** 2).sum(axis=1) - answered @ (said**2).sum(axis=1))
        for truth, said in zip(truths.T, confusions.transpose(2, 0, 1), strict=True)
    )
    observed, expected = (n_voices @ (n_voices - 1) - np.array([[agreed], [due]])) / 2
    return float(dependence(observed, expected)[0])


def closest_pairs(panel: Panel) -> tuple[Array, Array, Array]:
    """Each source's closest partners: the pairs, their disagreements, and those due by chance."""
    n, c = panel.n_sources, panel.n_classes
    answered = _for_products(panel.voices.astype(bool))
    cells = (panel.source, panel.case * c + panel.label)
    said = _for_products(csr_array((panel.share, cells), shape=(n, panel.n_cases * c)))
    habits = normalized(panel.label_counts(np.ones((panel.n_cases, 1)))[:, :, 0] + 1 / c, axis=1)
    n_partners = max(4, _BUDGET // len(panel.case))
    step = max(1, _BUDGET // 4 // min(n, int(panel.n_voices @ panel.n_voices) // n + 1))
    found = []
    for start in range(0, n, step):
        report_progress(0)
        block = slice(start, start + step)
        shared, agreed = (rows[block] @ columns for rows, columns in (answered, said))
        row, second = (shared >= MIN_SHARED).nonzero()
        first = row + start
        if not len(row):
            continue
        n_shared = shared[row, second].astype(float)
        observed = np.maximum(n_shared - agreed[row, second], 0)
        chance = n_shared * (1 - sum(habit[first] * habit[second] for habit in habits.T))
        closeness = np.where(first == second, 0, dependence(observed, chance))
        order = np.argsort(first - closeness / 2, kind="stable")
        rank = np.arange(len(order)) - np.searchsorted(first, first)
        kept = order[(rank < n_partners) & (closeness[order] > 0)]
        found.append(np.column_stack([first[kept], second[kept], observed[kept], chance[kept]]))
    table = np.concatenate([np.empty((0, 4)), *found])
    pairs, once = np.unique(np.sort(table[:, :2].astype(np.intp)), axis=0, return_index=True)
    return pairs, table[once, 2], table[once, 3]


def _for_products(matrix: Any) -> tuple[Any, Any]:
    """A matrix and its transpose; dense if it is well filled, which multiplies far faster."""
    matrix = matrix.astype(np.float32)
    if 20 * matrix.nnz > matrix.shape[0] * matrix.shape[1]:
        dense = matrix.toarray()
        return dense, dense.T
    return matrix, matrix.T.tocsr()
