"""From a table's groups, times, weights and copies to how its rows are held out and counted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError, counted, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.doubt._copies import copies, counting_once
from evframe.doubt._splits import Splitter
from evframe.doubt._trials import Trials
from evframe.prepare._features import Feature, Features
from evframe.prepare._kinds import read_feature
from evframe.tables._identifiers import IDENTIFIERS, REPEATING
from evframe.tables._table import Table
from evframe.tasks._roles import column_or_none
from evframe.tasks._spec import RunSpec

_FEW_GROUPS = 10
_YEAR_FIRST = re.compile(r"\d{4}\D{0,2}\d{1,2}")
_INDEPENDENT = Remedy("Take the rows as independent", spec={"group": "none"})


class HoldingOut(NamedTuple):
    spec: RunSpec
    """With the group column that was found."""
    splitter: Splitter
    trials: Trials
    notes: list[str]
    warnings: list[str]


def holding_out(
    table: Table, spec: RunSpec, rows: Array, features: Features, y: Array
) -> HoldingOut:
    """For these rows of the table. ``y`` is each one's answer, where it is known."""
    import pandas as pd

    known, notes, warnings = is_known(y), list[str](), list[str]()
    if spec.group is None and (found := next(_repeating(table, spec, rows[known]), None)):
        spec = replace(spec, group=found)
        text = f"Column {found!r} names rows more than once, so those are held out together."
        notes.append(Message(text, _INDEPENDENT))
    groups, weights = groups_of(table, spec, rows), weights_of(table, spec, rows, known)
    if groups is not None:
        warnings += _check_groups(table, spec, rows[known], groups[known], y[known])
    scope = "" if groups is None else f"of a new {spec.group!r}"

    columns = [feature.values for feature in features] + ([] if groups is None else [groups])
    is_off = spec.group is not None and groups is None
    first = None if is_off else copies(columns, pd.factorize(y)[0])
    if first is not None and (n_copies := int((first != np.arange(len(y)))[known].sum())):
        verb = "is a copy of another" if n_copies == 1 else "are copies of others"
        once = " and count once" if weights is None else ""
        text = f"{counted(n_copies, 'row')} {verb}. Copies are held out together{once}."
        notes.append(Message(text, _INDEPENDENT))
        groups = first if groups is None else groups
        weights = counting_once(first) if weights is None else weights

    splitter = Splitter(spec.folds, spec.seed, groups=groups)
    trials = Trials(weights=weights, groups=groups, scope=scope)
    if name := column_or_none(table, spec.time):
        time = time_of(table, name, spec).take(rows)
        splitter = replace(splitter, times=np.where(time.blank, np.nan, time.values))
        trials = _with_periods(trials, splitter, time, known)
        warnings += _check_times(time, trials, known)
    return HoldingOut(spec, splitter, trials, notes, warnings)


def is_known(y: Array) -> Array:
    """An unknown class is empty, and an unknown amount is NaN."""
    return ~np.isnan(y) if y.dtype.kind == "f" else np.asarray(y != "")


def trials_of_new_rows(table: Table, spec: RunSpec, rows: Array, notes: list[str]) -> Trials:
    """By the model's own columns of groups and weights. No row's answer depends on them."""
    try:
        weights = weights_of(table, spec, rows, np.ones(len(rows), dtype=bool))
    except InputError as error:
        weights = None
        notes.append(f"{error} So all the rows count alike.")
    return Trials(weights=weights, groups=groups_of(table, spec, rows))


def groups_of(table: Table, spec: RunSpec, rows: Array) -> Array | None:
    if (name := column_or_none(table, spec.group)) is None:
        return None
    codes = Feature.of_categories(table[name], spec.missing_codes.get(name, ())).values[rows]
    return np.where(codes < 0, len(table) + np.arange(len(rows)), codes)  # a blank is alone


def weights_of(table: Table, spec: RunSpec, rows: Array, needed: Array) -> Array | None:
    """Scaled so that the largest is 1. Rows that are not ``needed`` may have none."""
    if spec.weight is None:
        return None
    weights = Feature.of_numbers(table, spec.weight).values[rows]
    if len(bad := rows[needed & ~(weights >= 0)]):
        cell = table[spec.weight].cell(int(bad[0])) or "blank"
        more = f", and {len(bad) - 1:,} more are negative or blank" if len(bad) > 1 else ""
        raise InputError(
            f"A weight must be 0 or more, but column {spec.weight!r} is {cell} in row "
            f"{table.file_rows[bad[0]]}{more}."
        )
    if not weights[needed].any():
        raise InputError(f"Every weight in column {spec.weight!r} is 0.")
    return np.where(needed, weights / weights[needed].max(), 1)


def time_of(table: Table, name: str, spec: RunSpec) -> Feature:
    time = read_feature(table, name, replace(spec, categories=()))
    if time.kind != "category":
        return time
    if all(map(_YEAR_FIRST.fullmatch, time.categories)):  # such as 2024-Q1 or 2024W7
        order = sorted(time.categories, key=lambda text: [*map(int, re.findall(r"\d+", text))])
        return read_feature(table, name, replace(spec, orders={name: order}))
    raise InputError(
        Message(
            f"Column {name!r} holds neither dates nor numbers, but words such as "
            f"{time.categories[0]!r}, so it does not say which rows are earlier.",
            Remedy("Give their order", spec={"orders": None}),
        )
    )


def _repeating(table: Table, spec: RunSpec, rows: Array) -> Iterator[str]:
    """The identifiers that name several of these rows."""
    taken = {spec.target, spec.time, spec.weight, *(spec.features or ())}
    for column in sorted(table, key=lambda column: column.name != spec.id):
        names_rows = column.name == spec.id or column.remark in (IDENTIFIERS, REPEATING)
        if names_rows and column.name not in taken:
            groups = groups_of(table, replace(spec, group=column.name), rows)
            if groups is not None and 1 < len(np.unique(groups)) < len(rows):
                yield column.name


def _check_groups(table: Table, spec: RunSpec, rows: Array, groups: Array, y: Array) -> list[str]:
    import pandas as pd

    _, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    largest, found = table[spec.group or ""].cell(int(rows[first[sizes.argmax()]])), list[str]()
    if len(sizes) == 1:
        text = f"Column {spec.group!r} is {largest} in every row, so no group can be held out."
        raise InputError(Message(text, _INDEPENDENT))
    if sizes.max() > len(rows) / 2 and len(sizes) > 2:
        text = (
            f"One group, {spec.group} {largest}, holds {sizes.max() / len(rows):.0%} of the rows, "
            "so the scores tell mostly of that one."
        )
        found.append(Message(text, _INDEPENDENT))
    elif len(sizes) < _FEW_GROUPS:
        text = f"Column {spec.group!r} has only {len(sizes)} groups, too few to tell of a new one."
        found.append(Message(text, _INDEPENDENT))
    if y.dtype.kind == "f":
        return found
    spread = pd.Series(groups).groupby(y).agg(["nunique", "size"])
    if lonely := [*map(repr, spread.index[(spread["nunique"] == 1) & (spread["size"] > 1)])]:
        found.append(
            f"A class that lies in one {spec.group!r} alone cannot be both learnt and checked, so "
            f"its rows count as wrong: {listed(lonely)}."
        )
    return found


def _with_periods(trials: Trials, splitter: Splitter, time: Feature, known: Array) -> Trials:
    assert splitter.times is not None
    periods, names = np.zeros(len(known), dtype=int), []
    periods[known] = np.maximum(splitter.take(known)._periods(), 0)
    if not periods.any():
        raise InputError(
            f"Column {time.name!r} has fewer than two different times among the rows with a known "
            "answer, so no row can be judged by earlier ones."
        )
    for k in range(periods.max() + 1):
        times = splitter.times[known & (periods == k) & ~time.blank]
        ends = (time.text(times.min()), time.text(times.max())) if len(times) else ()
        names.append(" to ".join(dict.fromkeys(ends)))
    scope = f"{trials.scope} and later in" if trials.scope else "of a later"
    return replace(trials, periods=periods, period_names=names, scope=f"{scope} {time.name!r}")


def _check_times(time: Feature, trials: Trials, known: Array) -> Iterator[str]:
    assert trials.periods is not None
    if n_blank := int(time.blank[known].sum()):
        yield (
            f"Column {time.name!r} is blank in {counted(n_blank, 'row')}. The final model learns "
            "them, but they are not judged, and judge no others."
        )
    if (share := np.mean((trials.periods == 0)[known & ~time.blank])) > 1 / 2:
        yield (
            f"In column {time.name!r}, {share:.0%} of the rows tie at the earliest times, so only "
            "the others can be judged."
        )
