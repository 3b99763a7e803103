"""What becomes of the rows that have blank cells."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evframe._errors import InputError, counted, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.prepare._features import Feature
from evframe.tables._table import Table


def usable_rows(table: Table, features: Sequence[Feature], missing: str, notes: list[str]) -> Array:
    holed = np.zeros(len(table), dtype=bool)
    for feature in features:
        holed |= feature.blank
    if not holed.any():
        return np.arange(len(table))
    if missing == "refuse":
        raise InputError(_refusal(table, features))
    if missing == "drop" and holed.all():
        void = [
            f"Column {f.name!r} has no values at all. Ignore it." for f in features if f.blank.all()
        ]
        raise InputError(
            void[0]
            if void
            else f"Every row of {table.name} has a blank cell, so none would be left."
        )
    count = counted(int(holed.sum()), "row")
    if missing == "keep":
        notes.append(f"Kept {count} with blanks. A row that lacks what matters is less certain.")
    else:
        done = "Dropped" if missing == "drop" else "Filled in medians for"
        notes.append(f"{done} {count} with blanks (in the file: {listed(table.file_rows[holed])}).")
    return np.flatnonzero(~holed) if missing == "drop" else np.arange(len(table))


def _refusal(table: Table, features: Sequence[Feature]) -> Message:
    blank = np.column_stack([feature.blank for feature in features])
    cells = [
        f"row {table.file_rows[i]}, column {features[k].name!r}" for i, k in np.argwhere(blank)[:4]
    ]
    more = f"; and {blank.sum() - 4:,} more" if blank.sum() > 4 else ""
    return Message(
        f"{table.name} has no value in {'; '.join(cells)}{more}.",
        Remedy("Drop those rows", spec={"missing": "drop"}),
        Remedy("Fill them with the median", spec={"missing": "impute"}),
    )
