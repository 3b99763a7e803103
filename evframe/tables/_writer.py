"""Columns out, as CSV or xlsx. Text stays text: a spreadsheet never runs it."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np

from evframe._errors import InputError
from evframe.disk._atomic import PathLike, check_writable, replacing
from evframe.learning._progress import report_progress
from evframe.tables._text_guard import as_text
from evframe.tables._xlsx import Sheet, write_xlsx

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

_BLOCK_ROWS = 8192


def write_table(path: PathLike, columns: Mapping[str, Any], *, for_excel: bool = False) -> None:
    """Write columns by name, or a DataFrame, as CSV, TSV or xlsx, according to the suffix.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe.

    Parameters
    ----------
    path, columns
        Where to write, and what.
    for_excel
        Start a CSV or TSV file with the mark by which Excel on Windows knows UTF-8.
    """
    write_sheets(path, {"evframe": columns}, for_excel=for_excel)


def write_sheets(
    path: PathLike, sheets: Mapping[str, Mapping[str, Any]], *, for_excel: bool = False
) -> None:
    """Several tables by name. A text file takes the first."""
    suffix = check_writable(path, TABLE_SUFFIXES).suffix.lower()
    tables = [_sheet(title, columns) for title, columns in sheets.items()]
    with replacing(path) as file:
        if suffix == ".xlsx":
            write_xlsx(file, tables)
        else:
            _write_text(file, tables[0], "\t" if suffix == ".tsv" else ",", for_excel)


def _sheet(title: str, columns: Mapping[str, Any]) -> Sheet:
    pairs = [(str(name), _array(values)) for name, values in columns.items()]
    if len({len(values) for _, values in pairs}) > 1:
        lengths = {name: len(values) for name, values in pairs}
        raise InputError(f"The columns differ in length: {lengths}.")
    arrays = [values for _, values in pairs]
    return Sheet(
        title, [name for name, _ in pairs], len(arrays[0]) if arrays else 0, _blocks(arrays)
    )


def _array(values: Any) -> Any:
    if not hasattr(values, "dtype"):
        return np.fromiter(values, object)
    if not isinstance(values.dtype, np.dtype):  # one of pandas' own, whose integers must stay whole
        return np.asarray(values.astype(object))
    array = np.asarray(values)
    if array.dtype.kind in "Mm":  # at a finer unit, NumPy hands these out as integers
        return array.astype(f"{array.dtype.kind}8[us]").astype(object)
    return array


def _blocks(columns: Sequence[Any]) -> Iterator[list[list[Any]]]:
    """Python values, with ``None`` for every kind of blank, for a few thousand rows at a time."""
    import pandas as pd

    for start in range(0, len(columns[0]) if columns else 0, _BLOCK_ROWS):
        report_progress(start)
        parts = (column[start : start + _BLOCK_ROWS] for column in columns)
        yield [np.where(pd.isna(part), np.array(None), part).tolist() for part in parts]


def _write_text(file: BinaryIO, sheet: Sheet, delimiter: str, for_excel: bool) -> None:
    encoding = "utf-8-sig" if for_excel else "utf-8"
    stream = io.TextIOWrapper(file, encoding, "backslashreplace", newline="")
    writer = csv.writer(stream, delimiter=delimiter)
    writer.writerow(map(as_text, sheet.names))
    for block in sheet.blocks:
        writer.writerows(zip(*map(_harmless, block), strict=True))
    stream.detach()


def _harmless(cells: list[Any]) -> list[Any]:
    if set(map(type, cells)) <= {float, int, bool, type(None)}:
        return cells
    texts = ["" if cell is None else str(cell) for cell in cells]
    safe = {text: as_text(text) for text in set(texts)}
    return [safe[text] for text in texts]
