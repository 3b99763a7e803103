"""The words that weigh most, in one row and overall."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from evframe.learning import Words
from evframe.plugin import Dataset
from evframe_pool._encoding import Array
from evframe_pool._reading import Cells
from evframe_pool._sparse._model import Source

_MOST_TRIED = 200
_MOST_CANDIDATES = 3000
_MOST_QUOTED = 6
_LEAST_SHARE = 0.25
"""Of the weightiest word's weight."""


def words_of_row(
    estimator: Any, dataset: Dataset, cells: Cells, score: Callable[[Cells], Array]
) -> Iterator[tuple[str, float]]:
    """Each word of the first row's texts, and how far its score falls without that word."""
    for source in text_sources(estimator):
        if np.isnan(code := cells.table[0, source.column]):
            continue
        words = Words.split(cells.texts[source.column][int(code)])
        tried = [*dict.fromkeys(words)][:_MOST_TRIED]
        variants = [" ".join(word for word in words if word != cut) for cut in ["", *tried]]
        table = np.tile(cells.table[0], (len(variants), 1))
        table[:, source.column] = np.arange(len(variants))
        texts = {**cells.texts, source.column: variants}
        scores = score(estimator._reading.looked_up(Cells(table, texts)))
        name = dataset.feature_names[source.column]
        for word, without in zip(tried, scores[1:], strict=True):
            yield f"“{word}” in {name}", float(scores[0] - without)


def text_sources(estimator: Any) -> list[Source]:
    model = estimator._reading.sparse
    return [source for source in model.sources if source.words] if model else []


def weights_of_words(source: Source) -> tuple[Array, Array]:
    """The commoner words, and what each adds to each margin, with more credit for being common."""
    assert source.words
    terms, rarity = source.words.terms, source.words.rarity
    is_word = (len(term) > 1 and Words.split(term) == [term] for term in terms)
    places = [k for k, fits in enumerate(is_word) if fits and rarity[k] < rarity[-1]]
    places = places[:_MOST_CANDIDATES]
    words = np.array([terms[k] for k in places], dtype=object)
    effects = source.words.rows(words.tolist()) @ source.effects
    return words, effects * (rarity[-1] - rarity[places])[:, None] ** 0.5


def quoted(words: Array, weights: Array) -> str:
    first = np.argsort(-weights, kind="stable")[:_MOST_QUOTED]
    return ", ".join(words[first[weights[first] > _LEAST_SHARE * weights.max(initial=0)]])


def telling_words(estimator: Any, columns: Array) -> dict[str, list[str]]:
    """For a listing of these columns, a further column of their words, if any has some."""
    found = {}
    for source in text_sources(estimator):
        words, weights = weights_of_words(source)
        found[source.column] = quoted(words, np.abs(weights).max(axis=1, initial=0))
    return {"Telling words": [found.get(k, "") for k in columns.tolist()]} if found else {}
