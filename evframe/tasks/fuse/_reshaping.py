"""Sheets whose cases are not yet rows with a name: turned ones, and those of several questions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from evframe._errors import InputError
from evframe.tables._cells import Cells
from evframe.tables._columns import build_table
from evframe.tables._numbers import continued
from evframe.tables._table import Column, Table
from evframe.tasks._spec import RunSpec

CASE = "case"
AND = " / "
"""Between an item and a question, in the name of a case and of its column."""
_NOT_IN_FILE = 0


def reshaped(table: Table, spec: RunSpec) -> Table:
    """The table whose rows a result describes. Reshaping it again changes nothing."""
    if spec.layout == "transposed" and not is_turned(table):
        return _turned(table, spec)
    if spec.id and not table._has(spec.id) and (parts := parts_of(table, spec.id)):
        cells = zip(*(continued(table[part].text) for part in parts), strict=True)
        names = np.array([AND.join(each) for each in cells], dtype=object)
        column = Column(spec.id, "text", None, position=_NOT_IN_FILE, role="id", source=names)
        return replace(table, columns=(column, *table.columns))
    return table


def parts_of(table: Table, case: str | None) -> list[str]:
    """The columns that together name the cases, if there are several."""
    parts = (case or "").split(AND)
    return [table[part].name for part in parts] if parts[1:] and all(map(table._has, parts)) else []


def is_turned(table: Table) -> bool:
    return (table.columns[0].name, table.columns[0].position) == (CASE, _NOT_IN_FILE)


def _turned(table: Table, spec: RunSpec) -> Table:
    others = {table[name].name for name in (spec.source, *spec.ignore) if name and table._has(name)}
    if not (cases := [column for column in table if column.name not in others]):
        raise InputError(f"{table.name} has no column of answers.")
    numbered = [f"row {number}" for number in table.file_rows]
    given = table[spec.source].text if spec.source else numbered
    sources = [name or row for name, row in zip(given, numbered, strict=True)]
    names = Cells(np.array([column.name for column in cases], dtype=object), nominal=True)
    rows = map(Cells, np.column_stack([column.text for column in cases]))
    places = np.array([column.position for column in cases])
    made = build_table(
        table.name, [CASE, *sources], [names, *rows], places, table.options, tidy=True
    )
    first = replace(made.columns[0], position=_NOT_IN_FILE, role="id")
    return replace(table, columns=(first, *made.columns[1:]), file_rows=places)
