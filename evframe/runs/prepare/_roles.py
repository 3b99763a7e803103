"""Which column plays which part in a run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evframe._errors import InputError, listed
from evframe.files import Table
from evframe.files.archive._records import RunSpec

_CLASS_NAMES = {"label", "labels", "class", "target", "species", "cluster", "group", "category"}


def resolve_columns(table: Table, spec: RunSpec) -> tuple[RunSpec, list[str]]:
    """The spec with the table's own spelling of each name and its features listed, and notes."""

    def named(name: str | None) -> str | None:
        return None if name is None else table[name].name

    spec = replace(
        spec,
        id=named(spec.id),
        target=named(spec.target),
        labels=named(spec.labels),
        ignore=tuple(table[name].name for name in spec.ignore),
    )
    taken = {spec.id, spec.target, spec.labels, *spec.ignore}
    if spec.features is not None:
        features, notes = tuple(table[name].name for name in spec.features), []
        if twice := [name for name in features if name in taken]:
            raise InputError(f"Column {twice[0]!r} cannot be a feature and have another role.")
    else:
        free = [column for column in table if column.name not in taken]
        features = tuple(column.name for column in free if column.role == "feature")
        left = [f"{column.name!r} ({column.remark})" for column in free if column.remark]
        notes = [f"Left out of the features: {listed(left)}."] if left else []
        if spec.id is None:
            spec = replace(spec, id=next((c.name for c in free if c.role == "id"), None))
    if not features:
        raise InputError(
            f"{table.name} has no column of numbers to use as a feature. It was read as: "
            f"{table.options.describe() or 'given'}; columns {listed(map(repr, table.names))}."
        )
    if spec.target is None:
        notes += class_hints(table, features)
    return replace(spec, features=features), notes


def class_hints(table: Table, features: Sequence[str]) -> list[str]:
    return [
        f"Column {name!r} is used as a feature. If it is the true class, say so (--target)."
        for name in features
        if name.casefold() in _CLASS_NAMES and _is_coded(table, name)
    ]


def _is_coded(table: Table, name: str) -> bool:
    numbers = table[name].numbers
    return numbers is not None and len(np.unique(numbers[:10_000])) <= 50
