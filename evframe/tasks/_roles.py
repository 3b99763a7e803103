"""Which column plays which part in a run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError, listed
from evframe._messages import Message, Remedy
from evframe.prepare._features import Features
from evframe.prepare._policies import EveryKind, NumbersOnly
from evframe.tables._numbers import cell_text
from evframe.tables._table import Table
from evframe.tasks._spec import RunSpec

_CLASS_NAMES = {"label", "labels", "class", "target", "species", "cluster", "group", "category"}


class ResolvedColumns(NamedTuple):
    spec: RunSpec
    """With the table's own spelling of each name, and its features listed."""
    features: Features
    left_out: dict[str, str]
    """Why each column that has no role is not a feature."""
    notes: list[str]


def resolve_columns(
    table: Table, spec: RunSpec, policy: EveryKind | NumbersOnly | None = None
) -> ResolvedColumns:
    spec = spelt_as_in(table, spec)
    taken = {spec.id, spec.target, spec.labels, *spec.ignore}
    policy, left_out = policy or spec._preset.columns, dict[str, str]()
    if spec.target is not None and spec.target in (spec.group, spec.time, spec.weight):
        raise InputError(f"Column {spec.target!r} cannot be the target and have another role.")
    if spec.features is not None:
        names = [table[name].name for name in spec.features]
        if twice := [name for name in names if name in taken]:
            raise InputError(f"Column {twice[0]!r} cannot be a feature and have another role.")
        features = Features(policy.read(table, name, spec) for name in names)
    else:
        taken |= {spec.group, spec.time, spec.weight}
        offers = {n: policy.offer(table, n, spec) for n in table.names if n not in taken}
        features = Features(feature for feature, _ in offers.values() if feature)
        left_out = {name: reason for name, (_, reason) in offers.items() if reason}
    if spec.id is None and (spec.features is None or spec._preset.keeps_own_columns):
        used = {*taken, *(feature.name for feature in features)}
        ids = (column.name for column in table if column.role == "id" and column.name not in used)
        spec = replace(spec, id=next(ids, None))
    reasons = listed((f"{name!r} ({reason})" for name, reason in left_out.items()), 200)
    if not features:
        raise policy.nothing_to_use(table, reasons)
    notes: list[str] = [f"Left out of the features: {reasons}."] if left_out else []
    if spec.target is None:
        notes += class_hints(table, [feature.name for feature in features])
    return ResolvedColumns(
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
        group=spec.group and (column_or_none(table, spec.group) or "none"),
        time=spec.time and (column_or_none(table, spec.time) or "none"),
        weight=named(spec.weight),
        ignore=tuple(table[name].name for name in spec.ignore),
        categories=tuple(table[name].name for name in spec.categories),
        text=tuple(table[name].name for name in spec.text),
        orders={table[name].name: texts(order) for name, order in spec.orders.items()},
        missing_codes={table[name].name: texts(c) for name, c in spec.missing_codes.items()},
    )


def column_or_none(table: Table, name: str | None) -> str | None:
    """The table's own spelling of a name, unless the user said "none"."""
    if name is None or (str(name).casefold() == "none" and not table._has(name)):
        return None
    return table[name].name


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


def _has_few_values(table: Table, name: str) -> bool:
    numbers = table[name].numbers
    return numbers is None or len(np.unique(numbers[:10_000])) <= 50
