"""From rows of cells, as a text file or a sheet has them, to a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError, NoRowsError, counted
from evframe._messages import Message, Remedy
from evframe.disk._limits import check_shape
from evframe.tables._cells import Cells
from evframe.tables._columns import build_table
from evframe.tables._layout import SAMPLE_ROWS, Row, filled, find_layout
from evframe.tables._numbers import is_number
from evframe.tables._table import ReadOptions, Table


class Heading(NamedTuple):
    names: list[Any] | None
    start: int
    options: ReadOptions
    notes: list[str]


def read_heading(name: str, rows: Sequence[Row], options: ReadOptions) -> Heading:
    first = next((i for i, row in enumerate(rows) if filled(row)), None)
    if first is None:
        raise NoRowsError(f"{name} is empty.")
    offset = 0 if options.header_row else first
    header, start, names, rows_used = find_layout(
        rows[offset : offset + SAMPLE_ROWS + (options.header_row or 0)], options.header_row
    )
    header, start = None if header is None else header + offset, start + offset
    skipped = sum(bool(filled(row)) for row in rows[:start]) - rows_used
    body = [row for row in rows[start : start + SAMPLE_ROWS] if filled(row)]
    longer = names and body and all(len(row) == len(names) + 1 for row in body)
    if names and body and str(names[0]).startswith("#") and len(names) != len(body[0]):
        if names[0] == "#" and len(names) == len(body[0]) + 1:
            del names[0]  # as numpy.savetxt writes a header
        elif not options.header_row:
            header, names, skipped = None, None, skipped + 1  # a comment
    elif names and longer and any(filled(row[-1:]) for row in body) and _name_rows(body):
        names.insert(0, "")  # R writes no name at all over its row names
    notes = (
        [f"Left out as titles or notes above the data: {counted(skipped, 'row')}."]
        if skipped > 0
        else []
    )
    if rows_used > 1:
        notes.append(f"The columns' names are joined from {rows_used} rows.")
    return Heading(
        names, start, replace(options, header_row=0 if header is None else header + 1), notes
    )


def _name_rows(body: Sequence[Row]) -> bool:
    return len({row[0] for row in body}) == len(body) and not any(
        "." in row[0] and is_number(row[0]) for row in body
    )


def table_from_rows(name: str, rows: Sequence[Row], options: ReadOptions) -> Table:
    names, start, options, notes = read_heading(name, rows, options)
    body = rows[start:]
    check_shape(name, len(body), max(map(len, body), default=0))
    if options.delimiter:
        _check_widths(name, body, start, names, options)
    columns = [Cells(np.array(cells, dtype=object)) for cells in zip_longest(*body, fillvalue="")]
    columns += [Cells(np.full(len(body), "", dtype=object))] * (len(names or ()) - len(columns))
    return build_table(name, names, columns, np.arange(len(body)) + start + 1, options, notes)


def _check_widths(
    name: str, body: Sequence[Row], start: int, names: list[Any] | None, options: ReadOptions
) -> None:
    """A stray or lost delimiter shifts cells into the wrong columns, so it is never let pass."""
    lengths = [len(row) for row in body if len(row) > 1]
    width = len(names) if names else max(set(lengths), key=lengths.count, default=1)
    for i, row in enumerate(body):
        if len(row) == width or not any(cell[:1].isdigit() for cell in map(str.strip, row)):
            continue
        lost = options.delimiter == " " and 1 < len(row) < width
        if lost or filled(row[width:]):
            header = "its header" if names else "the table"
            raise InputError(
                Message(
                    f"Row {start + i + 1} of {name} has {len(row)} cells, but {header} has {width} "
                    "columns. Quote any cell that holds the delimiter.",
                    Remedy("Set the delimiter", options={"delimiter": None}),
                    Remedy("Set the header row", options={"header_row": None}),
                )
            )
