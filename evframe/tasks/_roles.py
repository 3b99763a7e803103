"""Which column plays which part in a run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError, listed
from evframe._messages import Message, Remedy
from evframe.prepare._features import Feature
from evframe.prepare._kinds import read_feature, unusable
from evframe.tables._numbers import cell_text
from evframe.tables._table import Table
from evframe.tasks._records import RunSpec

_CLASS_NAMES = {"label", "labels", "class", "target", "species", "cluster", "group", "category"}


class Columns(NamedTuple):
    spec: RunSpec
    """With the table's own spelling of each name, and its features listed."""
    features: list[Feature]
    left_out: dict[str, str]
    """Why each column that has no role is not a feature."""
    notes: list[str]


def resolve_columns(table: Table, spec: RunSpec) -> Columns:
    spec = spelt_as_in(table, spec)
    taken = {spec.id, spec.target, spec.labels, *spec.ignore}
    left_out: dict[str, str] = {}
    if spec.features is not None:
        names = [table[name].name for name in spec.features]
        if twice := [name for name in names if name in taken]:
            raise InputError(f"Column {twice[0]!r} cannot be a feature and have another role.")
        features = [read_column(table, name, spec) for name in names]
    else:
        free = [column for column in table if column.name not in taken]
        features = []
        for column in free:
            if spec.job and (column.role != "id" or column.name in spec.categories):
                feature, reason = unusable(table, column.name, spec)
            else:
                feature = (
                    read_column(table, column.name, spec) if column.role == "feature" else None
                )
                reason = "it names the rows" if spec.job else column.remark
            if feature:
                features.append(feature)
            elif reason:
                left_out[column.name] = reason
    if spec.id is None and (spec.features is None or spec.job):
        used = {*taken, *(feature.name for feature in features)}
        ids = (column.name for column in table if column.role == "id" and column.name not in used)
        spec = replace(spec, id=next(ids, None))
    reasons = listed((f"{name!r} ({reason})" for name, reason in left_out.items()), 200)
    if not features:
        raise _nothing_to_use(table, spec, reasons)
    notes: list[str] = [f"Left out of the features: {reasons}."] if left_out else []
    if spec.target is None:
        notes += class_hints(table, [feature.name for feature in features])
    return Columns(
        replace(spec, features=tuple(f.name for f in features)), features, left_out, notes
    )


def spelt_as_in(table: Table, spec: RunSpec) -> RunSpec:
    def named(name: str | None) -> str | None:
        return None if name is None else table[name].name

    def texts(values: Sequence[object]) -> tuple[str, ...]:
        return tuple(map(cell_text, [values] if np.isscalar(values) else values))

    return replace(
        spec,
        id=named(spec.id),
        target=named(spec.target),
        labels=named(spec.labels),
        ignore=tuple(table[name].name for name in spec.ignore),
        categories=tuple(table[name].name for name in spec.categories),
        orders={table[name].name: texts(order) for name, order in spec.orders.items()},
        missing_codes={table[name].name: texts(c) for name, c in spec.missing_codes.items()},
    )


def class_hints(table: Table, features: Sequence[str]) -> list[str]:
    return [
        Message(
            f"Column {name!r} is used as a feature, but may be the true class.",
            Remedy("Make it the true class", spec={"target": name}),
        )
        for name in features
        if is_class_name(name) and _has_few_values(table, name)
    ]


def is_class_name(name: str) -> bool:
    return name.casefold() in _CLASS_NAMES


def read_column(table: Table, name: str, spec: RunSpec) -> Feature:
    if spec.job:
        return read_feature(table, name, spec)
    return Feature.of_numbers(table, name, spec.missing_codes.get(name, ()))


def _has_few_values(table: Table, name: str) -> bool:
    numbers = table[name].numbers
    return numbers is None or len(np.unique(numbers[:10_000])) <= 50


def _nothing_to_use(table: Table, spec: RunSpec, reasons: str) -> InputError:
    if spec.job:
        why = f"Left out: {reasons}." if reasons else "Every column has another role."
        return InputError(f"{table.name} has no usable column. {why}")
    return InputError(
        Message(
            f"{table.name} has no column of numbers to use as a feature. It was read as: "
            f"{table.options.describe() or 'given'}; columns {listed(map(repr, table.names))}.",
            Remedy("Set the header row, if that is wrong", options={"header_row": None}),
        )
    )
