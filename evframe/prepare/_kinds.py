"""What kind of thing a column holds, and whether a job can use it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evframe._errors import InputError, listed
from evframe._messages import Message, Remedy
from evframe.prepare._features import Feature
from evframe.tables._dates import DateStyle, date_format, last_year
from evframe.tables._identifiers import IDENTIFIERS, looks_serial
from evframe.tables._spelling import positions_among, truth_of
from evframe.tables._table import Column, Table
from evframe.tasks._records import RunSpec

_FEW_VALUES = 12
_WORDS_IN_A_SENTENCE = 5
_MOSTLY = 0.7
_SHORT_CODE = re.compile(r"[A-Z][A-Z\d]{1,4}")


def read_feature(table: Table, name: str, spec: RunSpec) -> Feature:
    """The column as the kind that the spec gives it, or else the kind that its cells suggest."""
    column = table[name]
    codes = (*spec.missing_codes.get(column.name, ()), *table.options.missing_words)
    if order := spec.orders.get(column.name, column.order):
        return _in_order(Feature.of_categories(column, codes, answers=order), order)
    if column.name in spec.categories or column.kind == "text" or _mixes_words_in(column, codes):
        return _categories(column, codes)
    if column.kind == "number":
        return Feature.of_numbers(table, name, codes)
    texts = Feature.of_categories(column, codes).categories
    if (first := date_format(texts)) is None:
        raise InputError(
            f"Column {column.name!r} has dates such as {texts[0]!r}, which do not settle whether "
            "the day or the month comes first. Write them as 2024-12-31."
        )
    return Feature.of_dates(column, DateStyle(first, last_year(texts)), codes)


def unusable(table: Table, name: str, spec: RunSpec) -> tuple[Feature | None, str]:
    """The feature, or else why a job leaves the column out."""
    column, named = table[name], name in (*spec.categories, *spec.orders)
    if column.remark not in ("", "text", "dates") and not named:
        return None, column.remark
    if looks_serial(column) and not named:
        return None, IDENTIFIERS
    if column.kind == "date" and not named and date_format(column.text) is None:
        return None, "dates that could have the day or the month first"
    feature = read_feature(table, name, spec)
    present = feature.values[~feature.blank]
    if feature.kind == "date" and not len(present):
        return None, f"dates that cannot be read, such as {max(column.text)!r}"
    if not len(present):
        return None, "empty"
    if (present == present[0]).all() and len(table) > 1:
        if (
            feature.kind == "number"
            and len(_categories(column, feature.missing_codes).categories) > 1
        ):
            return None, "one number in several spellings, which may be codes of categories"
        return None, "the same in every row" + " that has a value" * (len(present) < len(table))
    if feature.kind == "category" and not named:
        distinct = len(feature.categories)
        words = np.mean([len(text.split()) for text in feature.categories[:1000]])
        if words >= _WORDS_IN_A_SENTENCE and distinct > max(_FEW_VALUES, len(present) / 10):
            return None, "free text"
        if distinct == len(present) > 2 or distinct > max(_FEW_VALUES, len(present) / 2):
            return None, "nearly every row has its own value"
    return feature, ""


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
