"""Sheets of xlsx, xls and ods workbooks."""

from __future__ import annotations

import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from evframe._errors import EvframeError, InputError, listed, unknown_name
from evframe.files._limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_bytes, check_shape
from evframe.files.tables._grid import table_from_rows
from evframe.files.tables._layout import SAMPLE_ROWS, filled
from evframe.files.tables._numbers import is_number
from evframe.files.tables._table import ReadOptions, Table


def read_workbook(path: Path, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet, rows = _chosen_sheet(book, options.sheet)
    except EvframeError:
        raise
    except PasswordError:
        raise InputError(f"{path.name} is protected by a password. Save a copy without.") from None
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} is damaged, or is not a workbook: {error}.") from None
    name = f"{path.name} [{sheet}]" if len(book.sheet_names) > 1 else path.name
    table = table_from_rows(
        name, rows, replace(options, sheet=sheet, delimiter=None, encoding=None)
    )
    others = [repr(other) for other in book.sheet_names if other != sheet]
    notes = [f"Other sheets: {listed(others)}."] if others and not options.sheet else []
    return replace(table, sheets=tuple(book.sheet_names), notes=(*table.notes, *notes))


def _chosen_sheet(book: Any, wanted: str | None) -> tuple[str, list[list[Any]]]:
    """The sheet that was asked for; or else the first that looks like a table of numbers."""

    def cells(sheet: str) -> tuple[str, list[list[Any]]]:
        return sheet, book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)

    names: list[str] = book.sheet_names
    if wanted is not None:
        places = {str(k + 1): name for k, name in enumerate(names)}
        known = places | {name.casefold(): name for name in names}
        if wanted.casefold() not in known:
            raise unknown_name("sheet", wanted, names)
        return cells(known[wanted.casefold()])
    best: tuple[str, list[list[Any]]] = names[0], []
    most = -1
    for sheet, rows in map(cells, names):
        sample = [row for row in rows if filled(row)][:SAMPLE_ROWS]
        score = min(sum(any(map(is_number, row)) for row in sample), 5) * 2 + bool(sample)
        if score > most:
            best, most = (sheet, rows), score
        if score > 10:
            break
    return best


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        check_bytes(f"{path.name}, unpacked,", sum(p.file_size for p in parts), MAX_WORKBOOK_BYTES)
        for part in parts:
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                continue
            with archive.open(part) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:  # one stray cell far away makes the whole rectangle be built
                width = sum((c - 64) * 26**k for k, c in enumerate(reversed(corner[1])))
                check_shape(path.name, int(corner[2]), width, MAX_WORKBOOK_CELLS)
