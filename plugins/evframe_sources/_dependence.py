"""Pairs of sources that agree more often than their skill explains."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from evframe.learning import report_progress
from evframe_sources._panel import Array, Panel, distinct, normalized

_MIN_AGREED = 6
"""A pair that agreed on fewer cases is taken as independent."""
COPYING = 2 / 3
"""From this dependence on, one source of a pair is said to copy the other."""
_BENEFIT_OF_DOUBT = 5
"""Disagreements credited to every pair, so that a short run of agreement proves little."""
_BUDGET = 4_000_000
"""About how many cells a block of pairs, or the table of their shared cases, may have."""
_SAMPLE = 100_000
"""Enough answers to measure one number for the whole panel."""


class Pairs:
    """Some pairs of sources (p x 2), and the cases that both of a pair answered."""

    def __init__(self, panel: Panel, sources: Array) -> None:
        self.panel, self.sources = panel, sources
        voices, n = panel.voices_by_source, panel.n_cases
        n_answered = np.diff(voices.indptr)
        # Look up the quieter source's cases: a busy one may be in very many pairs.
        quiet, busy = np.take_along_axis(sources, np.argsort(n_answered[sources]), axis=1).T
        own = voices[quiet].tocoo()
        keys = np.repeat(np.arange(panel.n_sources) * n, n_answered) + voices.indices
        wanted = busy[own.row] * n + own.col
        place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        both = np.flatnonzero(keys[place] == wanted)
        cells = own.row[both], own.col[both]
        self.shared = csr_array((np.ones(len(both)), cells), shape=own.shape)
        self.n_shared = np.diff(self.shared.indptr)
        self._voices, places = distinct(np.append(own.data[both], voices.data[place[both]]) - 1)
        self._sides = places.reshape(2, -1)

    def weights(self, dependence: Array) -> Array:
        """Each voice's weight: 1 over the number of voices on its case that echo it, itself too.

        Copies first share one voice, so that they also count once as echoes of a third source.
        """
        weights, copies = np.ones(len(self.panel.voice_case)), dependence >= COPYING
        share = 1 / (1 + self._echoes(dependence * copies, weights[self._voices]))
        weights[self._voices] = share / (1 + self._echoes(dependence * ~copies, share))
        return weights

    def expected_disagreements(self, confusions: Array, truths: Array) -> Array:
        """How often each pair would disagree, if they erred independently."""
        first, second = self.sources.T
        agreement = sum(said[first] * said[second] for said in confusions.transpose(1, 0, 2))
        return ((self.shared @ truths) * (1 - agreement)).sum(axis=1)

    def _echoes(self, dependence: Array, loudness: Array) -> Array:
        echo, (first, second) = np.repeat(dependence, self.n_shared), self._sides
        of_first = np.bincount(first, echo * loudness[second], len(loudness))
        return of_first + np.bincount(second, echo * loudness[first], len(loudness))


def dependence(observed: Array, expected: Array) -> Array:
    """The share of the expected disagreements that did not happen."""
    missing = np.maximum(expected - observed, 0)
    doubtful = missing / (expected + _BENEFIT_OF_DOUBT)
    return np.divide(missing, expected, out=doubtful, where=doubtful >= COPYING)


def common_dependence(panel: Panel, confusions: Array, truths: Array, counted: Array) -> float:
    """The same share over all pairs of the counted sources, summed by case and not by pair."""
    c, sample = panel.n_classes, np.arange(0, panel.n_cases, 1 + len(panel.case) // _SAMPLE)
    truths, confusions = truths[sample], confusions[counted]
    answered = _ones(panel.voices[sample][:, counted]).astype(float)
    own = panel.labels[sample][:, np.repeat(counted, c)]
    own.sum_duplicates()
    votes, n_voices = own @ np.tile(np.eye(c), (len(confusions), 1)), answered.sum(axis=1)
    agreed = (votes**2).sum() - (own.data**2).sum()
    due = sum(
        truth @ (((answered @ said) ** 2).sum(axis=1) - answered @ (said**2).sum(axis=1))
        for truth, said in zip(truths.T, confusions.transpose(2, 0, 1), strict=True)
    )
    observed, expected = (n_voices @ (n_voices - 1) - np.array([[agreed], [due]])) / 2
    return float(dependence(observed, expected)[0])


def closest_pairs(panel: Panel) -> tuple[Array, Array, Array]:
    """Each source's closest partners: the pairs, their disagreements, and those due by chance."""
    c = panel.n_classes
    habits = normalized(panel.label_counts(np.ones((panel.n_cases, 1)))[:, :, 0] + 1 / c, axis=1)
    n_partners = max(4, _BUDGET // len(panel.case))
    found = [np.empty((0, 4))]
    for rows, columns, shared, agreed in () if panel.is_anonymous else _overlaps(panel):
        observed = np.maximum(shared - agreed, 0)
        chance = shared * (1 - habits[rows] @ habits[columns].T)
        closeness = dependence(observed, chance)
        closeness[(agreed < _MIN_AGREED) | (rows[:, None] == columns)] = 0
        # Copies tie, and only a stable sort picks the same ones on every processor.
        top = np.argsort(-closeness, kind="stable")[:, :n_partners]
        i, rank = np.nonzero(np.take_along_axis(closeness, top, axis=1))
        j = top[i, rank]
        found.append(np.column_stack([rows[i], columns[j], observed[i, j], chance[i, j]]))
    table = np.concatenate(found)
    pairs, once = np.unique(np.sort(table[:, :2].astype(np.intp)), axis=0, return_index=True)
    return pairs, table[once, 2], table[once, 3]


def _overlaps(panel: Panel) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Blocks of sources x sources that hold every pair worth a look: cases shared, and agreed."""
    n, c = panel.n_sources, panel.n_classes
    cells = panel.case * c + panel.label, panel.source
    by_label = csr_array((panel.share.astype(np.float32), cells), shape=(panel.n_cases * c, n))
    answered, by_case = (_ones(voices) for voices in (panel.voices_by_source, panel.voices))
    if 10 * answered.nnz > n * panel.n_cases and c <= 10:  # a full sheet multiplies faster dense
        by_case, by_label = by_case.toarray(), by_label.toarray()
        answered, said = by_case.T, by_label.T
    else:
        said = by_label.T.tocsr()
    step = max(1, _BUDGET // 4 // n)
    for start in range(0, n, step):
        report_progress(0)
        agreed = _dense(said[start : start + step] @ by_label)
        often = agreed >= _MIN_AGREED
        np.fill_diagonal(often[:, start:], False)
        rows, columns = np.flatnonzero(often.any(axis=1)), np.flatnonzero(often.any(axis=0))
        if len(rows):
            shared = _dense(answered[start + rows] @ by_case)[:, columns]
            yield start + rows, columns, shared, agreed[np.ix_(rows, columns)]


def _ones(matrix: Any) -> Any:
    ones = np.ones(matrix.nnz, dtype=np.float32)
    return csr_array((ones, matrix.indices, matrix.indptr), shape=matrix.shape)


def _dense(matrix: Any) -> Array:
    return matrix.toarray() if issparse(matrix) else matrix
