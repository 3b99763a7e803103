"""Text, as its words or as a few themes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evframe._errors import InputError
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.disk._codec import Record
from evframe.learning._words import Words
from evframe.prepare._features import Feature
from evframe.prepare._prose import is_prose
from evframe.prepare.codings._coding import Coding, Declared, Form, Use
from evframe.tables._table import Column, Table

_MOST_TEXTS, _MOST_WORDS, _MOST_THEMES = 3000, 3000, 16
_THEMES_IF_ALONE = 2
_BEYOND_CHANCE = 3.0
"""A theme's variance must pass that in shuffled words by this, over the root of the texts."""
_SHORT_THEMES = 0.1
"""Rows of themes are brought to one length, unless their squared length is as small as this."""
_FAMILIAR_FROM = 5
_LEAST_SPREAD = 0.1
_WORDS_OF_A_POINT = 5
_WATCHED = ("text with familiar words", "text with no familiar word")


@dataclass(frozen=True, eq=False, kw_only=True)
class TextCoding(Coding):
    """Its themes are the principal components of its tf-idf rows that chance does not explain.

    Each text's themes have a length of about 1, so that texts lie near if they point the same way.
    A text then has the say of one number, and random words have none.
    """

    terms: Sequence[str]
    rarity: Array
    center: Array
    axes: Array
    n_familiar: int = -1
    """So many of the first terms are common enough to be expected in new rows too."""
    usual: Array
    """The mean and the spread of the training texts' :meth:`_style`."""
    whole: bool = False

    kinds = ("text",)
    record = Record(
        "text_coding",
        {
            "name": str,
            "missing_codes": Collection,
            "terms": "text[t]",
            "rarity": "positive[_]",
            "center": "number[k]",
            "axes": "number[t, k]",
            "n_familiar": "count",
            "usual": "number[2, 2]",
            "whole": "flag",
        },
        since={"n_familiar": 3},
        agrees=lambda it: (
            it.n_familiar < len(it.rarity) == len(it.terms) + 1 and (it.usual[1] > 0).all()
        ),
    )

    @classmethod
    def guess(
        cls, table: Table, column: Column, declared: Declared, missing_codes: Sequence[str]
    ) -> Feature | None:
        is_declared = column.name in declared.text
        if column.name in (*declared.categories, *declared.orders):
            if is_declared:
                raise InputError(f"Column {column.name!r} cannot be both text and categories.")
            return None
        if not is_declared and (column.kind != "text" or column.order):
            return None
        cells = Feature.of_categories(column, missing_codes)
        if is_declared or is_prose(column.name, cells.categories, int((~cells.blank).sum())):
            return replace(cells, kind="text")
        return None

    @classmethod
    def fit(cls, feature: Feature, scale: bool) -> Self:
        return cls.fit_for(feature, Use(scale))

    @classmethod
    def fit_for(cls, feature: Feature, use: Use) -> Self:
        texts, _ = feature.distinct()
        chosen = np.random.default_rng(0).permutation(len(texts))[:_MOST_TEXTS]
        texts = [texts[k] for k in chosen.tolist()]
        words = Words.fit(texts, most=_MOST_WORDS, least=2, phrases=False)
        rows = words.rows(texts)
        variances, axes = _components(rows)
        by_chance = _components(words.rows(_shuffled(texts)))[0]
        tells = variances > by_chance * (1 + _BEYOND_CHANCE / np.sqrt(max(len(texts), 1)))
        count = int(np.append(tells, False).argmin())
        if all(other.kind == "text" for other in use.others):
            count = max(count, _THEMES_IF_ALONE)
            axes = np.pad(axes, ((0, 0), (0, max(count - axes.shape[1], 0))))
        axes = (axes[:, :count] / np.sqrt(variances[:count].sum() or 1)).astype(np.float32)
        coding = cls(
            name=feature.name,
            missing_codes=feature.missing_codes,
            terms=words.terms,
            rarity=words.rarity,
            center=(rows @ axes).sum(axis=0, dtype=float) / max(len(texts), 1),
            axes=axes,
            n_familiar=int(np.count_nonzero(rows.getnnz(axis=0) >= _FAMILIAR_FROM)),
            usual=np.empty(0),
            whole=use.whole,
        )
        style = coding._style(texts or [""])
        usual = np.array([style.mean(axis=0), np.maximum(style.std(axis=0), _LEAST_SPREAD)])
        return replace(coding, usual=usual)

    def read(self, table: Table) -> Feature:
        return replace(Feature.of_categories(table[self.name], self.missing_codes), kind="text")

    def matrix(self, feature: Feature, keeps_blanks: bool) -> Array:
        if not len(self.center):
            return np.empty((len(feature.values), 0))
        texts, which = feature.distinct()
        rows = self._words.rows([*texts, ""])
        themes = rows @ self.axes - self.center
        themes /= np.sqrt((themes**2).sum(axis=1, keepdims=True) + _SHORT_THEMES)
        themes[rows.getnnz(axis=1) == 0] = np.nan if keeps_blanks else 0
        return themes[which]

    def points(self, feature: Feature) -> Array:
        """A text is strange by its length or its rare words. Its themes are farthest if typical."""
        texts, which = feature.distinct()
        scores = (self._style(texts) - self.usual[0]) / self.usual[1]
        return np.vstack([scores / np.sqrt(2), [np.nan, np.nan]])[which]

    @property
    def n_points(self) -> int:
        return int(self.usual.shape[1])

    def blanks(self, feature: Feature) -> Array:
        """A text with no known word has no themes."""
        if self.whole or not len(self.center):
            return feature.blank
        return np.isnan(self.matrix(feature, keeps_blanks=True)[:, 0])

    def undo(self, points: Array, form: Form) -> Array:
        """The words that each point leans to most."""
        leanings = np.nan_to_num(points) @ self.axes.T
        first = np.argsort(-leanings, axis=1, kind="stable")[:, :_WORDS_OF_A_POINT]
        pairs = zip(leanings, first.tolist(), strict=True)
        texts = [" ".join(self.terms[k] for k in order if own[k] > 0) for own, order in pairs]
        return np.array([text or None for text in texts], dtype=object)

    def names(self, form: Form) -> list[str]:
        if self.whole and form != "matrix":
            return [self.name]
        return [f"{self.name}: theme {k + 1}" for k in range(len(self.center))]

    def series(self, feature: Feature, form: Form, keeps_blanks: bool) -> Iterable[Any]:
        import pandas as pd

        if not self.whole:
            return super().series(feature, form, keeps_blanks)
        texts, which = feature.distinct()
        return [pd.Series(np.array([*texts, None], dtype=object)[which], dtype=object)]

    def remarks(self) -> Sequence[str]:
        text = f"Column {self.name!r} is read as text, so a saved model holds words from it."
        if not self.whole and not len(self.center):
            text += " They go together no more than by chance, so they count for nothing."
        return [Message(text, Remedy("Leave it out", spec={"ignore": [self.name]}))]

    def watched(self, feature: Feature) -> Feature:
        """New rows are new sentences anyway. What can change is their language or subject."""
        texts, which = feature.distinct()
        is_strange = [self._familiar.keys().isdisjoint(Words.split(text)) for text in texts]
        values = np.array([*is_strange, -1], np.int32)[which]
        return replace(feature, kind="ordered", values=values, categories=_WATCHED)

    def _style(self, texts: Sequence[str]) -> Array:
        """Each text's log length, and the mean rarity of its words.

        Words that are not familiar count alike, or a training text would vouch for its own.
        """
        rarest, style = float(self.rarity[self.n_familiar]), np.empty((len(texts), 2))
        for own, words in zip(style, map(Words.split, texts), strict=True):
            rarities = [self._familiar.get(word, rarest) for word in words] or [rarest]
            own[:] = math.log(len(rarities)), sum(rarities) / len(rarities)
        return style

    @cached_property
    def _words(self) -> Words:
        return Words(self.terms, self.rarity, phrases=False)

    @cached_property
    def _familiar(self) -> dict[str, float]:
        """The rarity of each familiar word. Numbers and signs are the same in any language."""
        pairs = zip(self.terms[: self.n_familiar], self.rarity.tolist(), strict=False)
        return {term: rarity for term, rarity in pairs if term[0].isalpha()}


def _components(rows: Any) -> tuple[Array, Array]:
    """The variances along the leading principal axes of sparse rows, and those axes."""
    from sklearn.decomposition import PCA

    count = min(_MOST_THEMES, min(rows.shape) - 1)
    if count < 1:
        return np.zeros(0), np.zeros((rows.shape[1], 0))
    if not (rows != rows[np.zeros(rows.shape[0], int)]).nnz:  # which the solver cannot take
        return np.zeros(count), np.zeros((rows.shape[1], count))
    found = PCA(count, svd_solver="arpack", random_state=0).fit(rows.astype(float))
    return found.explained_variance_, found.components_.T


def _shuffled(texts: Sequence[str]) -> list[str]:
    """Texts of the same lengths, with the same words dealt out at random."""
    split = [*map(Words.split, texts)]
    words = np.array([*itertools.chain(*split)], dtype=object)
    dealt = iter(np.random.default_rng(0).permutation(words))
    return [" ".join(itertools.islice(dealt, len(own))) for own in split]
