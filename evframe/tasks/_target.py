"""Whether a column can hold classes."""

from __future__ import annotations

import numpy as np

from evframe._errors import InputError
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.tables._table import Column, Table
from evframe.tasks._spec import RunSpec

FEW_CLASSES, MANY_CLASSES = 20, 30
_RARE_ROWS = 5


def check_classes_in(table: Table, spec: RunSpec, *, learnt: bool = False) -> None:
    """Refuse amounts, unless they are named as categories.

    Fractions always show one. Whole numbers are judged only where a job would learn them.
    """
    for name in filter(None, (spec.target, spec.labels)):
        column = table[name]
        if column.numbers is None or column.order or column.name in spec.categories:
            continue
        if len(column.bad) and not learnt:
            continue
        values, counts = np.unique(column.numbers[~np.isnan(column.numbers)], return_counts=True)
        if len(values) <= FEW_CLASSES:
            continue
        if (values % 1).any() or (learnt and not _are_codes(values, counts)):
            raise _amounts_error(column, values, offers_categories=spec._preset.gives_verdicts)


def _are_codes(values: Array, counts: Array) -> bool:
    """Amounts thin out towards their ends. Many classes are numbered from 0 or 1, with few gaps."""
    thin = np.mean(counts < _RARE_ROWS) > 1 / 4
    numbered = values[0] in (0, 1) and values[-1] <= 1.1 * len(values)
    if thin:
        return bool(numbered and counts.max() <= 3 * np.median(counts) and np.median(counts) > 1)
    return bool(numbered or len(values) <= MANY_CLASSES)


def _amounts_error(column: Column, values: Array, offers_categories: bool) -> InputError:
    what = "holds identifiers" if column.remark else "is continuous"
    text = (
        f"Column {column.name!r} {what}, with {len(values):,} different numbers from "
        f"{values[0]:g} to {values[-1]:g}, so it cannot hold classes."
    )
    text += "" if column.remark else " To predict such an amount, use evframe regress."
    remedy = Remedy("Take each number as a class", spec={"categories": [column.name]})
    return InputError(Message(text, remedy) if offers_categories else text)
