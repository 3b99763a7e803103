"""What kind of thing a column holds, and whether a job can use it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evframe._errors import InputError, listed
from evframe.files.archive._records import RunSpec
from evframe.files.tables._dates import date_format
from evframe.files.tables._features import Feature, positions_among
from evframe.files.tables._table import Column, Table

_FEW_VALUES = 12
_WORDS_IN_A_SENTENCE = 5


def read_feature(table: Table, name: str, spec: RunSpec) -> Feature:
    """The column as the kind that the spec gives it, or else the kind that its cells suggest."""
    column = table[name]
    codes = (*spec.missing_codes.get(column.name, ()), *table.options.missing_words)
    if order := spec.orders.get(column.name, column.order):
        return _in_order(Feature.of_categories(column, codes), order)
    if column.name in spec.categories or column.kind == "text" or _mixes_words_in(column, codes):
        return Feature.of_categories(column, codes)
    if column.kind == "number":
        return Feature.of_numbers(table, name, codes)
    if (first := date_format(column.text)) is None:
        raise InputError(
            f"Column {column.name!r} has dates such as {max(column.text)!r}, and none says whether "
            "the day or the month comes first. Write them as 2024-12-31."
        )
    return Feature.of_dates(column, first, codes)


def unusable(table: Table, name: str, spec: RunSpec) -> tuple[Feature | None, str]:
    """The feature, or else why a job leaves the column out."""
    column, named = table[name], name in (*spec.categories, *spec.orders)
    if column.remark not in ("", "text", "dates") and not named:
        return None, column.remark
    if column.kind == "date" and not named and date_format(column.text) is None:
        return None, "dates that could have the day or the month first"
    feature = read_feature(table, name, spec)
    present = feature.values[~feature.blank]
    if not len(present):
        return None, "empty"
    if (present == present[0]).all() and len(table) > 1:
        return None, "the same in every row"
    if feature.kind == "category" and not named:
        distinct = len(feature.categories)
        words = np.mean([len(text.split()) for text in feature.categories[:1000]])
        if words >= _WORDS_IN_A_SENTENCE and distinct > max(_FEW_VALUES, len(present) / 10):
            return None, "free text"
        if distinct == len(present) > 2 or distinct > max(_FEW_VALUES, len(present) / 2):
            return None, "nearly every row has its own value"
    return feature, ""


def _mixes_words_in(column: Column, missing_codes: Sequence[str]) -> bool:
    """A few answers such as 2, 3, 4 and "5 or more". A stray word is a mistake instead."""
    words = (
        [text for text in column.text[column.bad] if text not in missing_codes]
        if len(column.bad)
        else []
    )
    common = len(words) >= max(3, 0.05 * len(column.text)) if words else False
    return common and len(set(column.text)) <= _FEW_VALUES


def _in_order(feature: Feature, order: Sequence[str]) -> Feature:
    places = positions_among(feature.categories, order)
    if left := [repr(name) for name, k in zip(feature.categories, places, strict=True) if k < 0]:
        raise InputError(f"The order of column {feature.name!r} has no place for {listed(left)}.")
    values = np.append(places, -1)[feature.values]
    return replace(feature, kind="ordered", values=values, categories=tuple(order))
