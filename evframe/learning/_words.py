"""Texts as sparse rows of weighted terms, in any script and with nothing to download."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evframe.belief._sets import Array
from evframe.learning._forms import check_state
from evframe.learning._progress import report_progress

IDEOGRAPHS = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
UNSPACED_LETTERS = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"
"""Thai, Lao, Tibetan, Burmese and Khmer."""
_UNSPACED = re.compile(f"([{IDEOGRAPHS}]+)|[{UNSPACED_LETTERS}]+")
_LETTERS = "#"
"""It starts a term that is a run of letters, and is in no word."""
_RUN_LENGTHS = (2, 3, 4)
_LONGEST_WORD = 40
_CHARACTERS_AT_ONCE = 2**20
_CHARACTERS_TO_LEARN = 2**22


class _Spacing(dict[int, str]):
    """For ``str.translate``: punctuation parts words, and a symbol such as an emoji is one."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        if character in "'\u2019\u00ad\u200c\u200d\ufe0f":
            self[code] = ""
        elif kind[0] in "LMN":
            self[code] = character
        else:
            self[code] = f" {character} " if kind in ("So", "Sc") or character in "?!" else " "
        return self[code]


_SPACING = _Spacing()


@dataclass(frozen=True, eq=False)
class Words:
    """A vocabulary, which turns texts into tf-idf rows. A model can store its fields.

    Its terms are words, pairs of words, and runs of two to four letters, which tie a word to its
    other forms and misspellings. The letters have the same say as the rest together.

    >>> words = Words.fit(["red wine", "white wine", "red rose"], phrases=False)
    >>> words.terms[:2]
    ('red', 'wine')
    >>> words.rows(["Red wine!", "?"]).getnnz(axis=1).tolist()
    [2, 0]
    """

    terms: Sequence[str]
    rarity: Array
    """Each term's inverse document frequency; and last, that of any other term."""
    phrases: bool = True
    """Whether pairs and letters are terms, beside the words."""

    @staticmethod
    def split(text: str) -> list[str]:
        """The words of a text, in lower case.

        Where a script has no spaces, every two ideographs or three letters in a row are a word.

        >>> Words.split("Don't pay £5: 退款失败")
        ['dont', 'pay', '£', '5', '退款', '款失', '失败']
        """
        spaced = unicodedata.normalize("NFKC", text).casefold().translate(_SPACING)
        return (spaced if spaced.isascii() else _UNSPACED.sub(_overlapping, spaced)).split()

    @classmethod
    def fit(
        cls, texts: Sequence[str], *, most: int = 100_000, least: int = 1, phrases: bool = True
    ) -> Words:
        """The ``most`` commonest terms, among those that at least ``least`` of the texts have."""
        texts = texts[:: 1 + sum(map(len, texts)) // _CHARACTERS_TO_LEARN]
        tallies = _tallies(texts, phrases)
        terms = [term for _, own in tallies for term in own]
        counts = np.concatenate([tally.getnnz(axis=0) for tally, _ in tallies])
        kept = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts >= least))]
        rarity = 1 + np.log((1 + len(texts)) / (1 + np.append(counts[kept], 1)))
        return cls(tuple(terms[k] for k in kept.tolist()), rarity.astype(np.float32), phrases)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Words:
        """From its fields, if they are sound."""
        n_terms = check_state(state, {"terms": "text[t]", "phrases": "flag"})["t"]
        check_state(state, {"rarity": "positive[t]"}, t=n_terms + 1)
        return cls(state["terms"], state["rarity"], state["phrases"])

    def rows(self, texts: Sequence[str]) -> Any:
        """A SciPy CSR matrix, with a row for each text and a column for each term.

        A row has length 1 if all its terms are known. Other terms shorten it.
        """
        from scipy import sparse

        ends = np.cumsum([len(text) for text in texts]) // _CHARACTERS_AT_ONCE
        cuts = [0, *(np.flatnonzero(np.diff(ends)) + 1).tolist(), len(texts)]
        parts = [self._rows(texts[start:stop]) for start, stop in itertools.pairwise(cuts)]
        rows = sparse.vstack(parts, format="csr")
        rows.sort_indices()  # so that sums over a row do not depend on the other texts
        return rows

    def _rows(self, texts: Sequence[str]) -> Any:
        from scipy import sparse

        report_progress(0)
        tallies, parts = _tallies(texts, self.phrases), []
        for tally, terms in tallies:
            places = np.array([self._places.get(term, -1) for term in terms], np.int32)
            places, owners = places[tally.indices], _owners(np.diff(tally.indptr))
            weights = (1 + np.log(tally.data)) * self.rarity[places]
            lengths = np.sqrt(len(tallies) * np.bincount(owners, weights**2))
            weights, known = (weights / lengths[owners]).astype(np.float32), places >= 0
            starts = np.append(0, np.cumsum(known))[tally.indptr]
            shape = len(texts), len(self.terms)
            parts.append(sparse.csr_matrix((weights[known], places[known], starts), shape))
        return sum(parts[1:], parts[0])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}


def _overlapping(run: re.Match[str]) -> str:
    size, text = 2 if run[1] else 3, run[0]
    return f" {' '.join(text[k : k + size] for k in range(max(len(text) - size, 0) + 1))} "


def _tallies(texts: Sequence[str], phrases: bool) -> list[tuple[Any, list[str]]]:
    """How often each text has each term, and those terms: for words and pairs, then for letters."""
    from scipy import sparse

    owners, codes, words = _numbered([*map(Words.split, texts)])
    of_words = _tally(owners, codes, len(texts), len(words))
    if not phrases:
        return [(of_words, words)]
    follows = np.flatnonzero(owners[:-1] == owners[1:])
    pairs, which = np.unique(codes[follows] * len(words) + codes[follows + 1], return_inverse=True)
    of_pairs = _tally(owners[follows], which, len(texts), len(pairs))
    spelt = [f"{words[pair // len(words)]} {words[pair % len(words)]}" for pair in pairs.tolist()]
    # Each distinct word is cut into letters once, however often it is used.
    owners, codes, runs = _numbered([*map(_runs, words)])
    of_letters = of_words @ _tally(owners, codes, len(words), len(runs))
    return [(sparse.hstack([of_words, of_pairs], format="csr"), words + spelt), (of_letters, runs)]


def _runs(word: str) -> list[str]:
    padded = f" {word[:_LONGEST_WORD]} "
    return [
        _LETTERS + padded[k : k + size]
        for size in _RUN_LENGTHS
        for k in range(len(padded) - size + 1)
    ]


def _numbered(lists: Sequence[Sequence[str]]) -> tuple[Array, Array, list[str]]:
    """For each item, its list and its place among the distinct items; and those."""
    places: dict[str, int] = {}
    codes = [places.setdefault(item, len(places)) for items in lists for item in items]
    return _owners(np.array([*map(len, lists)], int)), np.array(codes, np.int64), [*places]


def _owners(sizes: Array) -> Array:
    return np.arange(len(sizes), dtype=np.int32).repeat(sizes)


def _tally(rows: Array, columns: Array, n_rows: int, n_columns: int) -> Any:
    from scipy import sparse

    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (n_rows, n_columns))
