"""Columns out, as CSV or xlsx. Text stays text: a spreadsheet never runs it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np

from evframe._errors import TooLargeError
from evframe.files._atomic import PathLike, check_writable, replacing

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

_RUNS = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_XLSX_SIZE = 1_048_575, 16_384


def write_table(path: PathLike, columns: Mapping[str, Any]) -> None:
    """Write columns by name, or a DataFrame, as CSV, TSV or xlsx, according to the suffix.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    suffix = check_writable(path, TABLE_SUFFIXES).suffix.lower()
    names = [str(name) for name in columns]
    cells = [_array(columns[name]) for name in columns]
    with replacing(path) as file:
        if suffix == ".xlsx":
            _write_xlsx(file, names, cells)
        else:
            _write_text(file, names, cells, "\t" if suffix == ".tsv" else ",")


def as_text(text: str) -> str:
    return f"'{text}" if _RUNS.match(text) and not _NUMBER.fullmatch(text) else text


def from_text(text: str) -> str:
    """The inverse of ``as_text``, for files that evframe both writes and reads."""
    return text[1:] if text[:1] == "'" and as_text(text[1:]) == text else text


def _array(values: Any) -> Any:
    return np.asarray(values) if hasattr(values, "dtype") else np.array(values, dtype=object)


def _blocks(columns: Sequence[Any]) -> Iterator[list[list[Any]]]:
    """Python values, with ``None`` for NaN, for a few thousand rows at a time."""
    for start in range(0, len(columns[0]) if columns else 0, 8192):
        parts = (column[start : start + 8192] for column in columns)
        yield [np.where(part != part, np.array(None), part).tolist() for part in parts]


def _write_text(file: BinaryIO, names: list[str], columns: list[Any], delimiter: str) -> None:
    stream = io.TextIOWrapper(file, encoding="utf-8", newline="")
    writer = csv.writer(stream, delimiter=delimiter)
    writer.writerow(map(as_text, names))
    for block in _blocks(columns):
        for k, column in enumerate(columns):
            if column.dtype.kind in "OUT":
                safe = {cell: as_text(cell) for cell in set(block[k]) if isinstance(cell, str)}
                block[k] = [safe.get(cell, cell) for cell in block[k]]
        writer.writerows(zip(*block, strict=True))
    stream.detach()


def _write_xlsx(file: BinaryIO, names: list[str], columns: list[Any]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    shape = len(columns[0]) if columns else 0, len(columns)
    if shape[0] > _XLSX_SIZE[0] or shape[1] > _XLSX_SIZE[1]:
        raise TooLargeError(f"A sheet cannot hold {shape[0]:,} x {shape[1]:,} cells. Write CSV.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("evframe")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # XML has no control characters; spreadsheets write them as _x0007_.
        pattern = r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)"
        made = WriteOnlyCell(sheet, re.sub(pattern, lambda m: f"_x{ord(m[0]):04X}_", value))
        made.data_type = "s"
        return made if value else None

    sheet.append([*map(cell, names)])
    for block in _blocks(columns):
        for row in zip(*block, strict=True):
            sheet.append([*map(cell, row)])
    book.save(file)
