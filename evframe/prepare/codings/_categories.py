"""Categories, with or without an order."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evframe._errors import InputError, counted, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.disk._codec import Record, forms
from evframe.prepare._features import Feature
from evframe.prepare._prose import personal
from evframe.prepare.codings._coding import Coding, Declared, Form, Use
from evframe.tables._spelling import positions_among, truth_of
from evframe.tables._table import Column, Table

_RARE_SHARE = 0.005
_MOST_LEVELS = 64
_LEAST_IMPURITY = 0.2
"""A column that is nearly always one category is not blown up to a full say."""
_FEW_VALUES = 12
_WORDS_IN_A_SENTENCE = 5
_MOSTLY = 0.7
_SHORT_CODE = re.compile(r"[A-Z][A-Z\d]{1,4}")


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoryCoding(Coding):
    """A level for each of ``categories``, and a last one that the ``pooled`` ones share."""

    categories: Sequence[str]
    pooled: Sequence[str] = ()
    shares: Array
    """Of each level, among the training rows that were not blank."""
    ordered: bool = False
    whole: bool = False
    """Whether the estimator gets the pooled ones by name. Distances still take them as one."""

    kinds = ("category", "ordered")
    record = Record(
        "category_coding",
        {
            "name": str,
            "missing_codes": Collection,
            **forms("categories pooled", "text[_]"),
            "shares": "distribution[_]",
            **forms("ordered whole", "flag"),
        },
        since={"whole": 3},
        agrees=lambda it: len(it.shares) == max(len(it.levels), 1),
    )

    @classmethod
    def guess(
        cls, table: Table, column: Column, declared: Declared, missing_codes: Sequence[str]
    ) -> Feature | None:
        if order := declared.orders.get(column.name, column.order):
            return _in_order(Feature.of_categories(column, missing_codes, answers=order), order)
        is_declared = column.name in declared.categories
        if is_declared or column.kind == "text" or _mixes_words_in(column, missing_codes):
            return _categories(column, missing_codes)
        return None

    @classmethod
    def objection(cls, feature: Feature) -> str:
        if feature.kind == "ordered":
            return ""
        distinct, n_present = len(feature.categories), np.count_nonzero(~feature.blank)
        words = np.mean([len(text.split()) for text in feature.categories[:1000]])
        if words >= _WORDS_IN_A_SENTENCE and distinct > max(_FEW_VALUES, n_present / 10):
            return personal(feature.name, feature.categories) or "free text"
        if distinct == n_present > 2 or distinct > max(_FEW_VALUES, n_present / 2):
            return "nearly every row has its own value"
        return ""

    @classmethod
    def fit(cls, feature: Feature, scale: bool) -> Self:
        import pandas as pd

        codes = feature.values[~feature.blank]
        counts = np.bincount(codes, minlength=len(feature.categories))
        if feature.kind == "ordered":
            order, n_kept = np.arange(len(counts)), len(counts)
        else:
            # Ties go by first appearance, so that a category's name never matters.
            seen = pd.unique(codes)
            order = seen[np.argsort(-counts[seen], kind="stable")]
            n_common = np.count_nonzero(counts >= max(2, _RARE_SHARE * len(codes)))
            n_kept = min(int(n_common), _MOST_LEVELS - 1)
            if n_kept + 1 >= len(order):  # a pool of one would only hide its name
                n_kept = len(order)
        names = [feature.categories[k] for k in order.tolist()]
        sizes = np.bincount(np.minimum(np.arange(len(order)), n_kept), counts[order])
        return cls(
            name=feature.name,
            missing_codes=feature.missing_codes,
            categories=tuple(names[:n_kept]) if names else ("",),
            pooled=tuple(names[n_kept:]),
            shares=sizes / len(codes) if len(codes) else np.ones(max(n_kept, 1)) / max(n_kept, 1),
            ordered=feature.kind == "ordered",
        )

    @classmethod
    def fit_for(cls, feature: Feature, use: Use) -> Self:
        coding = cls.fit(feature, use.scale)
        return replace(coding, whole=True) if use.whole and coding.pooled else coding

    def read(self, table: Table) -> Feature:
        column = table[self.name]
        feature = Feature.of_categories(column, self.missing_codes, answers=self._known)
        known = len(self._unseen(feature)) < len(feature.categories)
        if column.numbers is not None and feature.categories and not known and not self._is_coded():
            raise InputError(
                f"Column {column.name!r} holds numbers, such as {feature.categories[0]}, but the "
                f"model has categories there: {listed(map(repr, self.categories))}."
            )
        return feature

    def matrix(self, feature: Feature, keeps_blanks: bool) -> Array:
        blank = np.full(self._vectors.shape[1], np.nan if keeps_blanks else 0)
        return np.vstack([self._vectors, blank]).take(self._codes(feature), axis=0)

    def undo(self, points: Array, form: Form) -> Array:
        if form == "matrix":
            codes = ((points[:, None] - self._vectors) ** 2).sum(axis=2).argmin(axis=1)
        else:
            codes = np.nan_to_num(points[:, 0]).astype(int)
        names = np.array(self.levels, dtype=object)[codes]
        names[np.isnan(points[:, 0])] = None
        return names

    def names(self, form: Form) -> list[str]:
        if form != "matrix" or self.ordered or len(self.levels) < 2:
            return [self.name]
        return [f"{self.name} = {level}" for level in self.levels[-self._vectors.shape[1] :]]

    def series(self, feature: Feature, form: Form, keeps_blanks: bool) -> Iterable[Any]:
        import pandas as pd

        codes = self._places(feature)[feature.values] if self.whole else self._codes(feature)
        if not keeps_blanks:
            codes[codes < 0] = 0 if self.whole else self.shares.argmax()
        return [pd.Categorical.from_codes(codes, dtype=self._dtypes[form], validate=False)]

    def blanks(self, feature: Feature) -> Array:
        return self._codes(feature) < 0

    def notes(self, feature: Feature) -> Sequence[str]:
        if not (unseen := self._unseen(feature)):
            return []
        return [
            f"Column {self.name!r} has categories that the model never saw, which count as "
            f"blanks: {listed(map(repr, unseen))}."
        ]

    def remarks(self) -> Sequence[str]:
        if self.whole or not self.pooled:
            return []
        return [
            f"In column {self.name!r}, {counted(len(self.pooled), 'rare value')} with "
            f"{self.shares[-1]:.1%} of the rows count as one: {listed(map(repr, self.pooled), 3)}."
        ]

    @cached_property
    def levels(self) -> list[str]:
        other = "(other)"
        while other in self.categories:
            other = f"({other})"
        return [*self.categories, other] if self.pooled else [*self.categories]

    def _unseen(self, feature: Feature) -> list[str]:
        places = self._places(feature)[:-1]
        return [name for name, place in zip(feature.categories, places, strict=True) if place < 0]

    def _codes(self, feature: Feature) -> Array:
        """Each row's level, or -1 for a blank or a category that training never saw."""
        return np.minimum(self._places(feature), len(self.categories))[feature.values]

    def _places(self, feature: Feature) -> Array:
        """Where each of its categories stands among the known ones, or -1; and last, a -1."""
        places = [self._as_spelt.get(name, -1) for name in feature.categories]
        if -1 in places:
            return np.append(positions_among(feature.categories, self._known), -1)
        return np.array([*places, -1])

    @cached_property
    def _dtypes(self) -> dict[Form, Any]:
        import pandas as pd

        names = self._known if self.whole else self.levels
        return {
            "names": pd.CategoricalDtype(names, self.ordered),
            "codes": pd.CategoricalDtype(range(len(names)), self.ordered),
        }

    @cached_property
    def _as_spelt(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self._known)}

    @cached_property
    def _vectors(self) -> Array:
        """A row for each level. The columns' variances sum to 1."""
        count = len(self.shares)
        if self.ordered or count <= 2:
            vectors = np.arange(count, dtype=float)[:, None]
            least = _LEAST_IMPURITY / 2
        else:
            vectors, least = np.eye(count), _LEAST_IMPURITY
        vectors = vectors - self.shares @ vectors
        variance = (self.shares @ vectors**2).sum()
        return vectors / np.sqrt(max(variance, least))

    @property
    def _known(self) -> list[str]:
        return [*self.categories, *self.pooled]

    def _is_coded(self) -> bool:
        return all(name.lstrip("-").replace(".", "", 1).isdigit() for name in self.categories)


def _categories(column: Column, missing_codes: Sequence[str]) -> Feature:
    """NA is R's blank. But beside EU, or beside one other word alone, it is an answer."""
    feature = Feature.of_categories(column, missing_codes)
    if column.numbers is not None or "NA" in missing_codes or not feature.categories:
        return feature
    counts = np.bincount(feature.values[~feature.blank])
    is_code = [bool(_SHORT_CODE.fullmatch(n)) and truth_of(n) is None for n in feature.categories]
    are_codes = counts[is_code].sum() > _MOSTLY * counts.sum()
    if not (are_codes or len(feature.categories) == 1) or "NA" not in column.text[feature.blank]:
        return feature
    remedy = Remedy("Read it as a blank", spec={"missing_codes": {column.name: ["NA"]}})
    note = Message(f"In column {column.name!r}, 'NA' is taken as a category.", remedy)
    return replace(Feature.of_categories(column, missing_codes, answers=["NA"]), notes=(note,))


def _mixes_words_in(column: Column, missing_codes: Sequence[str]) -> bool:
    """A few answers such as 2, 3, 4 and "5 or more". A stray word is a mistake instead."""
    if not len(column.bad):
        return False
    n_words = sum(text not in missing_codes for text in column.text[column.bad])
    return n_words >= max(3, 0.05 * len(column.text)) and len(set(column.text)) <= _FEW_VALUES


def _in_order(feature: Feature, order: Sequence[str]) -> Feature:
    places = positions_among(feature.categories, order)
    if left := [repr(name) for name, k in zip(feature.categories, places, strict=True) if k < 0]:
        raise InputError(f"The order of column {feature.name!r} has no place for {listed(left)}.")
    values = np.append(places, -1)[feature.values]
    return replace(feature, kind="ordered", values=values, categories=tuple(order))
