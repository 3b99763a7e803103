"""What kind of thing a column holds, and whether a job can use it."""

from __future__ import annotations

from evframe.prepare._features import Feature
from evframe.prepare.codings import CODINGS, PLAIN_CODINGS
from evframe.prepare.codings._coding import Coding, Declared, UnusableError
from evframe.tables._dataframes import SEVERAL_VALUES
from evframe.tables._identifiers import IDENTIFIERS, looks_serial
from evframe.tables._table import Column, Table


def coding_of(feature: Feature) -> type[Coding]:
    return next(coding for coding in CODINGS if feature.kind in coding.kinds)


def read_feature(table: Table, name: str, declared: Declared, expands: bool = True) -> Feature:
    """The column as the kind that it is declared to be, or else the kind that its cells suggest."""
    column = table[name]
    codes = (*declared.missing_codes.get(column.name, ()), *table.options.missing_words)
    kinds = CODINGS if expands or column.name in declared.text else PLAIN_CODINGS
    return next(filter(None, (kind.guess(table, column, declared, codes) for kind in kinds)))


def usable(
    table: Table, name: str, declared: Declared, expands: bool = True
) -> tuple[Feature | None, str]:
    """The feature, or else why a job leaves the column out."""
    column, named = table[name], name in (*declared.categories, *declared.orders, *declared.text)
    if column.remark not in ("", "text", "dates", SEVERAL_VALUES) and not named:
        return None, column.remark
    if looks_serial(column) and not named:
        return None, IDENTIFIERS
    try:
        feature = read_feature(table, name, declared, expands)
    except UnusableError as error:
        return None, error.reason
    if column.remark == SEVERAL_VALUES and feature.kind != "choices" and not named:
        return None, SEVERAL_VALUES
    reason = _sameness(column, feature) or ("" if named else coding_of(feature).objection(feature))
    return (None, reason) if reason else (feature, "")


def _sameness(column: Column, feature: Feature) -> str:
    present = feature.values[~feature.blank]
    if not len(present):
        return "empty"
    if (present != present[0]).any() or len(feature.values) == 1:
        return ""
    if (
        feature.kind == "number"
        and Feature.of_categories(column, feature.missing_codes).categories[1:]
    ):
        return "one number in several spellings, which may be codes of categories"
    return "the same in every row" + (" that has a value" if feature.blank.any() else "")
