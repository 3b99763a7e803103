"""Workbooks. What a cell cannot hold as a number or a date, it holds as text."""

from __future__ import annotations

import datetime
import math
import numbers
import re
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from evframe._errors import EvframeWarning, TooLargeError, listed
from evframe.disk._scratch import scratch

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767
_MOST_DIGITS = 15
_SURROGATE = re.compile("[\ud800-\udfff]")
_WIDTHS = 9, 60


class Sheet(NamedTuple):
    title: str
    names: list[str]
    n_rows: int
    blocks: Iterable[list[list[Any]]]
    """Runs of rows, each as a list of columns."""


def check_sheet_size(n_rows: int, n_columns: int) -> None:
    for count, most, what in ((n_rows, _MOST_ROWS, "rows"), (n_columns, _MOST_COLUMNS, "columns")):
        if count > most:
            raise TooLargeError(f"A workbook holds {most:,} {what}, not {count:,}. Write CSV.")


def write_xlsx(file: BinaryIO, sheets: Sequence[Sheet]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for sheet in sheets:
        check_sheet_size(sheet.n_rows, len(sheet.names))
    with scratch(Path(tempfile.mkdtemp())) as folder:
        book = Workbook(file, {"constant_memory": True, "use_zip64": True, "tmpdir": str(folder)})
        try:
            with book:
                cut = [cell for sheet in sheets for cell in _SheetWriter(book, sheet).write()]
        except FileCreateError as error:
            raise error.args[0] from None
    if cut:
        message = f"A workbook's cell holds {_MOST_CHARACTERS:,} characters, so these are cut"
        warnings.warn(f"{message}: {listed(cut, 4)}. CSV keeps them whole.", EvframeWarning, 2)


class _SheetWriter:
    def __init__(self, book: Any, sheet: Sheet) -> None:
        self.sheet, self.page = sheet, book.add_worksheet(sheet.title)
        self.bold = book.add_format({"bold": True, "bottom": 1})
        self.day = book.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self.cut: list[str] = []

    def write(self) -> list[str]:
        """Returns the cells that were too long."""
        names, row = self.sheet.names, 0
        self.page.freeze_panes(1, 0)
        self.page.autofilter(0, 0, self.sheet.n_rows, max(len(names) - 1, 0))
        for column, name in enumerate(names):
            self._text(0, column, name, self.bold)
        write_number = self.page.write_number
        for block in self.sheet.blocks:
            if not row:
                self._fit_widths(block)
            for cells in zip(*block, strict=True):
                row += 1
                for column, cell in enumerate(cells):
                    if type(cell) is float and math.isfinite(cell):
                        write_number(row, column, cell)
                    elif cell is not None:
                        self._cell(row, column, cell)
        return self.cut

    def _fit_widths(self, block: list[list[Any]]) -> None:
        for column, (name, cells) in enumerate(zip(self.sheet.names, block, strict=True)):
            lengths = [len(str(cell)) for cell in cells[:200] if not isinstance(cell, float)]
            self.page.set_column(
                column, column, np.clip(max([len(name) + 3, *lengths]) + 1, *_WIDTHS)
            )

    def _cell(self, row: int, column: int, cell: Any) -> None:
        if isinstance(cell, str):
            self._text(row, column, cell)
        elif isinstance(cell, bool | np.bool_):
            self.page.write_boolean(row, column, bool(cell))
        elif _fits_a_number(cell):
            self.page.write_number(row, column, float(cell))
        elif (
            isinstance(cell, datetime.date) and cell.year > 1900 and not getattr(cell, "tzinfo", 0)
        ):
            timed = isinstance(cell, datetime.datetime) and cell.time() != datetime.time()
            self.page.write_datetime(row, column, cell, self.moment if timed else self.day)
        else:
            self._text(row, column, str(cell))

    def _text(self, row: int, column: int, text: str, *style: Any) -> None:
        if not text.isascii():
            text = _SURROGATE.sub(lambda match: ascii(match[0])[1:-1], text)
        if len(text) > _MOST_CHARACTERS:
            self.cut.append(f"row {row + 1} of {self.sheet.names[column]!r}")
            text = text[:_MOST_CHARACTERS]
        if text.startswith("<r>"):  # XlsxWriter would take it for its own markup, unescaped
            self.page.write_rich_string(row, column, text[:1], text[1:2], text[2:], *style)
        elif text:
            self.page.write_string(row, column, text, *style)


def _fits_a_number(cell: Any) -> bool:
    if isinstance(cell, numbers.Integral):
        return abs(int(cell)) < 10**_MOST_DIGITS
    return isinstance(cell, numbers.Real | Decimal) and math.isfinite(cell)
