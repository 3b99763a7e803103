"""From rows of cells, as a text file or a sheet has them, to a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError
from evframe.files._limits import check_shape
from evframe.files.tables._columns import Cells, build_table, skipped_note
from evframe.files.tables._layout import SAMPLE_ROWS, Row, filled, find_layout
from evframe.files.tables._numbers import is_number
from evframe.files.tables._table import ReadOptions, Table


class Heading(NamedTuple):
    names: list[Any] | None
    start: int
    options: ReadOptions
    notes: list[str]


def read_heading(name: str, rows: Sequence[Row], options: ReadOptions) -> Heading:
    first = next((i for i, row in enumerate(rows) if filled(row)), None)
    if first is None:
        raise InputError(f"{name} is empty.")
    offset = 0 if options.header_row else first
    header, start = find_layout(
        rows[offset : offset + SAMPLE_ROWS + (options.header_row or 0)], options.header_row
    )
    header, start = None if header is None else header + offset, start + offset
    skipped = sum(bool(filled(row)) for row in rows[:start]) - (header is not None)
    options = replace(options, header_row=0 if header is None else header + 1)
    names = None if header is None else list(rows[header])
    body = [row for row in rows[start : start + SAMPLE_ROWS] if filled(row)]
    longer = names and body and all(len(row) == len(names) + 1 for row in body)
    if names and longer and any(filled(row[-1:]) for row in body) and _name_rows(body):
        names.insert(0, "")  # R writes no name at all over its row names
    if names and names[0] == "#" and body and len(names) == len(body[0]) + 1:
        del names[0]  # as numpy.savetxt writes a header
    return Heading(names, start, options, skipped_note(skipped))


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
            raise InputError(
                f"Row {start + i + 1} of {name} has {len(row)} cells, but the table has {width} "
                "columns. Quote any cell that holds the delimiter, or set it (--delimiter)."
            )
