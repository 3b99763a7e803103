"""Reading a column of amounts, and what in it would mislead."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evframe._errors import InputError, counted, listed
from evframe.belief._sets import Array
from evframe.prepare._features import Feature, Features, amount_text
from evframe.prepare._fences import Fence
from evframe.tables._numbers import read_number
from evframe.tables._table import Column, Table
from evframe.tasks._learning import decided, gives_it_away
from evframe.tasks._spec import RunSpec

_BOUNDS = ("<", ">", "≤", "≥")
_MOST_WILD = 3
_LARGEST = 1e100
_FEW_VALUES = 10
_ROWS_FOR_LEAKS, _LEAST_ROWS_FOR_LEAKS = 20_000, 20
_LEAK = 0.002
"""A column gives the amount away if it leaves less than this share of the variance of its ranks."""


def amounts_in(table: Table, spec: RunSpec) -> tuple[Array, list[str]]:
    """The target's amounts, NaN where there is none; and a warning of cells that hold no amount."""
    assert spec.target
    column, codes = table[spec.target], spec.missing_codes.get(spec.target, ())
    if (
        column.numbers is None
        or column.kind == "date"
        or column.name in {*spec.categories, *spec.orders}
    ):
        raise _no_amounts(column)
    unread = np.union1d(column.bad, _bounds_in(column)).astype(int)
    unread = unread[~np.isin(column.text[unread], list(codes))] if len(unread) else unread
    numbers = np.array(column.numbers, dtype=float)
    numbers[np.union1d(column.bad, unread).astype(int)] = np.nan
    readable = replace(table, columns=(replace(column, numbers=numbers, bad=column.bad[:0]),))
    amounts = Feature.of_numbers(readable, column.name, codes).values
    for row, text in decided(table, spec).items():
        amounts[row] = typed_amount(text)
    if len(huge := np.flatnonzero(np.abs(amounts) > _LARGEST)):
        raise InputError(
            f"Column {column.name!r} is too large to work with: {_cells(table, column, huge)}."
        )
    if not len(unread):
        return amounts, []
    return amounts, [
        f"Column {column.name!r} has {counted(len(unread), 'cell')} with no exact amount: "
        f"{_cells(table, column, unread)}. Such a row is predicted, but neither learnt nor scored. "
        "If these are the lowest or highest amounts, the intervals do not allow for them."
    ]


def typed_amount(text: str) -> float:
    """As a person types one, with a point or a comma, as long as that leaves no doubt."""
    readings = {each for each in read_number(text) if not np.isnan(each)}
    if len(readings) != 1 or abs(amount := readings.pop()) > _LARGEST:
        raise InputError(f"{text!r} is not one amount. Write it as 1234.5 or 1234,5.")
    return float(amount)


def without_wild_values(table: Table, spec: RunSpec, amounts: Array) -> tuple[Array, list[str]]:
    """One slip of the hand would pull every estimate, and swamp every score."""
    assert spec.target
    fence = Fence.fit(amounts, _MOST_WILD)
    if not len(wild := np.flatnonzero(fence.wildness(amounts))):
        return amounts, []
    warning = (
        f"In column {spec.target!r}, {_cells(table, table[spec.target], wild)} "
        f"{'lies' if len(wild) == 1 else 'lie'} far outside the others, which run from "
        f"{amount_text(fence.least)} to {amount_text(fence.most)}. Such a row is taken for a slip: "
        "it is predicted, but neither learnt nor scored."
    )
    return np.where(fence.wildness(amounts) > 0, np.nan, amounts), [warning]


def check_amounts_vary(amounts: Array, target: str) -> list[str]:
    """Refuse known amounts that leave nothing to learn. Returns a note if they may be classes."""
    if not len(amounts):
        raise InputError(f"Column {target!r} has no amount to learn from.")
    if len(values := np.unique(amounts)) == 1:
        raise InputError(
            f"Column {target!r} is {amount_text(values[0], 6)} in every row that has an amount, so "
            "there is nothing to learn."
        )
    if len(values) > min(_FEW_VALUES, len(amounts) / 5):
        return []
    return [
        f"Column {target!r} has only {len(values)} different values. If they are classes or "
        "grades, use evframe classify."
    ]


def leaks(features: Features, amounts: Array) -> Iterator[str]:
    """Rows with nearly the same cell in such a column have nearly the same amount."""
    from scipy.stats import rankdata

    # Shuffled, or in a table sorted by its amounts, equal cells would seem to tell them.
    rows = np.random.default_rng(0).permutation(len(amounts))[:_ROWS_FOR_LEAKS]
    amounts = amounts[rows]
    for feature in (each.take(rows) for each in features):
        values, own = feature.values[~feature.blank], amounts[~feature.blank]
        if len(values) < max(_LEAST_ROWS_FOR_LEAKS, 0.9 * len(amounts)) or not np.ptp(own):
            continue
        order = np.argsort(values, kind="stable")
        steps, are_alike = np.diff(rankdata(own)[order]), np.diff(values[order]) == 0
        if feature.kind == "category":
            if are_alike.mean() < 0.8:
                continue
            steps = steps[are_alike]
        elif are_alike.all():
            continue
        jumps = np.sort(steps**2)[: len(steps) - len(steps) // 100]
        if (jumps.mean() - 1) / 2 < _LEAK * rankdata(own).var():
            yield gives_it_away(feature, "nearly every amount", "them")


def _bounds_in(column: Column) -> Array:
    if not isinstance(column.source, np.ndarray):
        return np.zeros(0, dtype=int)
    return np.flatnonzero([text.lstrip().startswith(_BOUNDS) for text in column.text])


def _cells(table: Table, column: Column, rows: Array) -> str:
    return listed(
        (f"{column.cell(row)!r} in row {table.file_rows[row]}" for row in rows.tolist()), 3
    )


def _no_amounts(column: Column) -> InputError:
    if column.kind == "date":
        return InputError(
            f"Column {column.name!r} holds dates, not amounts. Add a column of the days from "
            "another date, and predict that."
        )
    first = next(filter(None, column.text), None)
    if first is None:
        return InputError(f"Column {column.name!r} has no amount to learn from.")
    what = (
        "is taken as categories" if column.numbers is not None else f"holds words such as {first!r}"
    )
    return InputError(
        f"Column {column.name!r} {what}, not amounts. To predict a class, use evframe classify."
    )
