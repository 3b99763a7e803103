"""Lists in a cell, as forms write the boxes that were ticked."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from evframe._errors import counted, listed
from evframe.belief._sets import Array
from evframe.disk._codec import Record, forms
from evframe.prepare._features import Feature
from evframe.prepare.codings._coding import Coding, Declared, Form
from evframe.tables._table import Column, Table

_SEPARATORS = (";", "|", "\n", ",")
_MOST_FLAGS = 64
_SAMPLE = 5000
_NEARLY_ALL = 0.8
_LEAST_VARIANCE = 0.2
_OTHER = "(other)"


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceCoding(Coding):
    """A flag for each of ``choices``, and a last one that the ``pooled`` ones share."""

    separator: str = ""
    choices: Sequence[str]
    pooled: Sequence[str] = ()
    shares: Array
    """Of the training rows that were not blank, those that have each flag."""

    kinds = ("choices",)
    record = Record(
        "choice_coding",
        {
            "name": str,
            "missing_codes": Collection,
            "separator": {*_SEPARATORS},
            **forms("choices pooled", "text[_]"),
            "shares": "share[_]",
        },
        since={"separator": 3},
        agrees=lambda it: len(it.shares) == len(it._flags),
    )

    @classmethod
    def guess(
        cls, table: Table, column: Column, declared: Declared, missing_codes: Sequence[str]
    ) -> Feature | None:
        is_declared = column.name in (*declared.categories, *declared.orders, *declared.text)
        if is_declared or column.kind != "text" or column.order:
            return None
        cells = [*dict.fromkeys(column.text[:: 1 + len(column.text) // _SAMPLE].tolist())]
        if not (separator := next((s for s in _SEPARATORS if _are_lists(cells, s)), "")):
            return None
        feature = Feature.of_categories(column, missing_codes)
        return replace(feature, kind="choices", separator=separator)

    @classmethod
    def fit(cls, feature: Feature, scale: bool) -> Self:
        cells, which = feature.distinct()
        counts, spellings = Counter[str](), dict[str, str]()
        for cell, size in zip(cells, np.bincount(which[which >= 0]).tolist(), strict=True):
            for choice in choices_in(cell, feature.separator):
                counts[spellings.setdefault(choice.casefold(), choice)] += size
        names = [name for name, _ in counts.most_common()]
        n_kept = min(sum(count > 1 for count in counts.values()), _MOST_FLAGS - 1)
        if n_kept + 1 >= len(names):  # a pool of one would only hide its name
            n_kept = len(names)
        coding = cls(
            name=feature.name,
            missing_codes=feature.missing_codes,
            separator=feature.separator,
            choices=tuple(names[:n_kept]) or ("",),
            pooled=tuple(names[n_kept:]),
            shares=np.empty(0),
        )
        ticks = coding._ticks(cells)[which[which >= 0]]
        return replace(coding, shares=ticks.sum(axis=0) / max(len(ticks), 1))

    def read(self, table: Table) -> Feature:
        feature = Feature.of_categories(table[self.name], self.missing_codes)
        return replace(feature, kind="choices", separator=self.separator)

    def matrix(self, feature: Feature, keeps_blanks: bool) -> Array:
        cells, which = feature.distinct()
        blank = np.full(len(self.shares), np.nan if keeps_blanks else 0)
        return np.vstack([(self._ticks(cells) - self.shares) / self._unit, blank])[which]

    def series(self, feature: Feature, form: Form, keeps_blanks: bool) -> list[object]:
        import pandas as pd

        cells, which = feature.distinct()
        blank = np.full(len(self.shares), -1) if keeps_blanks else self.shares > 0.5
        codes = np.vstack([self._ticks(cells), blank]).astype(np.int8)[which]
        levels = ["no", "yes"] if form == "names" else [0, 1]
        return [pd.Categorical.from_codes(flag, levels) for flag in codes.T]

    def undo(self, points: Array, form: Form) -> Array:
        ticks = points * self._unit + self.shares if form == "matrix" else points
        flags = np.array(self._flags, dtype=object)
        cells = np.array([self.separator.join(flags[own > 0.5]) for own in ticks], dtype=object)
        cells[np.isnan(points[:, 0])] = None
        return cells

    def names(self, form: Form) -> list[str]:
        return [f"{self.name}: {flag}" for flag in self._flags]

    def notes(self, feature: Feature) -> Sequence[str]:
        given = (each for cell in feature.categories for each in choices_in(cell, self.separator))
        if not (unseen := [*dict.fromkeys(c for c in given if c.casefold() not in self._places)]):
            return []
        return [
            f"Column {self.name!r} has choices that the model never saw, which count for nothing: "
            f"{listed(map(repr, unseen))}."
        ]

    def remarks(self) -> Sequence[str]:
        text = f"Column {self.name!r} holds lists, so each choice is a flag: "
        text += f"{listed(map(repr, self.choices), 4)}."
        if self.pooled:
            rare = counted(len(self.pooled), "rare choice")
            text += f" {rare} share one more: {listed(map(repr, self.pooled), 3)}."
        return [text]

    def watched(self, feature: Feature) -> Feature:
        """The same boxes in another order are the same answer."""
        import pandas as pd

        cells, which = feature.distinct()
        flags = np.array(self._flags, dtype=object)
        spelt = [" + ".join(flags[own]) or _OTHER for own in self._ticks(cells)]
        codes, names = pd.factorize(np.array(spelt, dtype=object))
        values = np.append(codes, -1)[which]
        return replace(feature, kind="category", values=values, categories=tuple(names))

    def _ticks(self, cells: Sequence[str]) -> Array:
        ticks = np.zeros((len(cells), len(self._flags) + 1), bool)
        for own, cell in zip(ticks, cells, strict=True):
            keys = map(str.casefold, choices_in(cell, self.separator))
            own[[self._places.get(key, -1) for key in keys]] = True
        return ticks[:, :-1]

    @property
    def _flags(self) -> list[str]:
        other = _OTHER
        while other in self.choices:
            other = f"({other})"
        return [*self.choices, other] if self.pooled else [*self.choices]

    @cached_property
    def _places(self) -> dict[str, int]:
        names = enumerate([*self.choices, *self.pooled])
        return {name.casefold(): min(place, len(self.choices)) for place, name in names}

    @property
    def _unit(self) -> float:
        """The flags' variances sum to 1, so that the column has the say of one number."""
        return float(np.sqrt(max(self.shares @ (1 - self.shares), _LEAST_VARIANCE)))


def choices_in(cell: str, separator: str) -> list[str]:
    """Also of a list as JSON or Python writes it. Nothing inside brackets parts a choice."""
    if is_quoted := cell.startswith("[") and cell.endswith("]"):
        cell = cell[1:-1]
    parts = re.findall(rf"(?:\([^()]*\)|[^{separator}])+", cell)
    parts = [part.strip().strip("'\"" if is_quoted else "") for part in parts]
    return [*dict.fromkeys(filter(None, parts))]


def _are_lists(cells: Sequence[str], separator: str) -> bool:
    """A few choices make many distinct cells, and change places, unlike a town and its land."""
    if sum(separator in cell for cell in cells) < 2:
        return False
    lists = [own for cell in cells if (own := choices_in(cell.casefold(), separator))]
    counts = Counter(choice for own in lists for choice in own)
    common = {choice: count for choice, count in counts.most_common(_MOST_FLAGS) if count > 1}
    if sum(common.values()) < _NEARLY_ALL * counts.total() or len(common) >= len(lists):
        return False
    first, later = {own[0] for own in lists}, {choice for own in lists for choice in own[1:]}
    return 2 * len(first & later & common.keys()) >= len(common) - 1 > 0
