"""Sheets of xlsx, xls and ods workbooks."""

from __future__ import annotations

import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from evframe._errors import InputError, NoRowsError, listed, unknown_name
from evframe.disk._limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_bytes, check_shape
from evframe.tables._formulas import formula_notes
from evframe.tables._grid import table_from_rows
from evframe.tables._layout import SAMPLE_ROWS, filled
from evframe.tables._numbers import is_number
from evframe.tables._table import ReadOptions, Table

_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?:v|is|f)\b')


def read_workbook(path: Path, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet, rows = _chosen_sheet(book, options.sheet)
        notes = formula_notes(path, sheet)
    except PasswordError:
        raise InputError(f"{path.name} is protected by a password. Save a copy without.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"{path.name} is damaged, or is not a workbook: {error}.") from None
    name = f"{path.name} [{sheet}]" if len(book.sheet_names) > 1 else path.name
    options, asked = replace(options, sheet=sheet, delimiter=None, encoding=None), options.sheet
    try:
        table = table_from_rows(name, rows, options)
    except NoRowsError as error:
        raise NoRowsError(" ".join([str(error), *notes])) from None
    if not asked and (others := [repr(other) for other in book.sheet_names if other != sheet]):
        notes.append(f"Other sheets: {listed(others)}.")
    return replace(table, sheets=tuple(book.sheet_names), notes=(*table.notes, *notes))


def _chosen_sheet(book: Any, wanted: str | None) -> tuple[str, list[list[Any]]]:
    """The sheet that was asked for; or else the first visible one that looks like a table."""
    from python_calamine import SheetVisibleEnum

    names: list[str] = book.sheet_names
    if wanted is not None:
        places = {str(k + 1): name for k, name in enumerate(names)}
        known = places | {name.casefold(): name for name in names}
        if wanted.casefold() not in known:
            raise unknown_name("sheet", wanted, names)
        return known[wanted.casefold()], _cells(book, known[wanted.casefold()])
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    best: tuple[str, list[list[Any]]] = names[0], []
    most = -1
    for sheet in visible or names:
        rows = _cells(book, sheet)
        sample = [row for row in rows if filled(row)][:SAMPLE_ROWS]
        score = min(sum(any(map(is_number, row)) for row in sample), 5) * 2 + bool(sample)
        if sum(len(filled(row)) > 2 for row in sample) > 20:  # a table of words alone
            score = 11
        if score > most:
            best, most = (sheet, rows), score
        if score > 10:
            break
    return best


def _cells(book: Any, name: str) -> list[list[Any]]:
    """A cell that is merged over several rows holds for each of them."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in an ods file
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _check_size(path: Path) -> None:
    """One stray value far away makes the whole rectangle be built. Formatting alone does not."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        check_bytes(f"{path.name}, unpacked,", sum(p.file_size for p in parts), MAX_WORKBOOK_BYTES)
        for part in parts:
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                continue
            with archive.open(part) as sheet:
                corner = _CORNER.search(sheet.read(4096))
                if corner and int(corner[2]) * _column(corner[1]) > MAX_WORKBOOK_CELLS // 50:
                    sheet.seek(0)
                    _check_filled_cells(path.name, sheet)


def _check_filled_cells(name: str, sheet: IO[bytes]) -> None:
    n_rows, n_columns, tail = 0, 0, b""
    while chunk := sheet.read(2**22):
        if cells := _FILLED_CELL.findall(tail + chunk):
            n_rows = max(n_rows, int(cells[-1][1]))
            n_columns = max(n_columns, *map(_column, {letters for letters, _ in cells}))
            check_shape(name, n_rows, n_columns, MAX_WORKBOOK_CELLS)
        tail = chunk[-256:]


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters)))
