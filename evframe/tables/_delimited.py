"""Delimited text. Large, regular files take pandas' parser; all others are read cell by cell."""

from __future__ import annotations

import csv
import re
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from evframe._errors import InputError
from evframe.disk._limits import check_shape
from evframe.tables._cells import Cells
from evframe.tables._columns import build_table
from evframe.tables._dataframes import factorized
from evframe.tables._dialect import (
    check_delimiter,
    declared_delimiter,
    encoding_note,
    guess_delimiter,
    records,
    to_utf8,
)
from evframe.tables._fast_parser import Body
from evframe.tables._grid import read_heading, table_from_rows
from evframe.tables._layout import SAMPLE_ROWS
from evframe.tables._numbers import read_number
from evframe.tables._table import ReadOptions, Table

HEAD_BYTES = 2**20
LARGE_BYTES = 2**18


def check_head(name: str, head: bytes, size: int) -> None:
    """Judge a whole file's cells by its first megabyte."""
    lines = max(head.count(b"\n"), head.count(b"\r"), 1)
    marks = max(head.count(mark) for mark in (b",", b";", b"\t", b"|"))
    check_shape(name, lines * size / len(head), round(marks / lines) + 1)


def read_delimited(name: str, raw: bytes, options: ReadOptions, path: Path | None = None) -> Table:
    data, encoding = to_utf8(name, raw, options.encoding)
    guessed = (
        encoding_note(data.decode(), encoding) if not options.encoding and data is not raw else []
    )
    data = data.rstrip(b"\x1a") if data.endswith(b"\x1a") else data
    if b"\n" not in data[:HEAD_BYTES]:  # old Mac line ends
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    head = data[:HEAD_BYTES].decode(errors="ignore")
    if len(data) > HEAD_BYTES:
        head = head[: max(head.rfind("\n"), head.rfind("\r")) + 1] or head
    if declared := declared_delimiter(head):
        line = re.split("[\r\n]", head, maxsplit=1)[0]
        head, data = head[len(line) :], data[len(line.encode()) :]
    delimiter = check_delimiter(options.delimiter or declared or guess_delimiter(head))
    options = replace(options, delimiter=delimiter, encoding=encoding)
    path = path if data is raw else None
    table = _read_regular(name, data, head, options, path) if len(data) > LARGE_BYTES else None
    table = table or table_from_rows(name, _rows(name, data.decode(), delimiter), options)
    return replace(table, notes=(*guessed, *table.notes))


def _rows(name: str, text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows += records(text + "\n\0", delimiter)
    except csv.Error:  # a cell past csv's size limit, which is how an open quote shows
        rows.append([])
    if rows.pop() != ["\0"]:
        raise InputError(f"A quote that opens in row {len(rows) + 1} of {name} is never closed.")
    return rows


def _read_regular(
    name: str, data: bytes, head: str, options: ReadOptions, path: Path | None
) -> Table | None:
    """``None`` wherever the careful reader might understand the file differently."""
    delimiter = options.delimiter or ","
    try:
        rows = list(islice(records(head, delimiter), 2 * SAMPLE_ROWS + (options.header_row or 0)))
    except csv.Error:
        return None
    names, start, options, notes = read_heading(name, rows, options)
    sample = rows[start:]
    width = len(sample[0]) if sample else 0
    if (
        not width
        or delimiter == " "
        or any(len(row) != width for row in (names or sample[0], *sample))
    ):
        return None
    check_shape(name, len(data) / len(head) * max(head.count("\n"), 1), width)

    readings = np.array([[read_number(cell) for cell in row] for row in sample[:40]])
    point, comma = ~np.isnan(readings[..., 0]), ~np.isnan(readings[..., 1])
    marks = [mark for mark, sure in ((".", point & ~comma), (",", comma & ~point)) if sure.any()]
    decimal = options.decimal or (marks[0] if marks else ".")
    if (len(marks) > 1 and not options.decimal) or decimal == delimiter:
        return None
    plain = re.compile(rf"\s*([-+]?(?!0\d)[\d{decimal}]+([eE][-+]?\d+)?)?\s*")
    textual = [k for k in range(width) if not all(plain.fullmatch(row[k]) for row in sample[:40])]
    body = Body.below(start, data, head, delimiter)
    dtypes = dict.fromkeys(textual, object) or None  # even an empty dict makes pandas join serially
    try:
        parsed = body.parse(path, decimal=decimal, na_values=[""], dtype=dtypes)
    except ValueError:
        return None

    # With no evidence for the mark, a fraction further down may be a group of thousands.
    trusted = "fiu" if marks or options.decimal else "iu"
    unread = [k for k in range(width) if k not in textual and parsed[k].dtype.kind not in trusted]
    texts = (body.texts(unread) if unread else {}) | {k: parsed[k] for k in textual}
    columns = [
        factorized(texts[k])
        if k in texts
        else Cells(parsed[k].to_numpy(float), partial(body.text, k))
        for k in range(width)
    ]
    file_rows = np.arange(len(parsed)) + start + 1
    return build_table(name, names, columns, file_rows, options, notes, marks[0] if marks else None)
