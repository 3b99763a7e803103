"""Where a table sits among the rows of a file: its header, and the notes around it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from evframe._errors import InputError
from evframe.tables._numbers import (
    cell_text,
    continued,
    is_missing,
    is_number,
    read_number,
    unmarked,
)

Row: TypeAlias = Sequence[Any]

SAMPLE_ROWS = 120
_SAMPLE_COLUMNS = 60
_MOST_NOTE_ROWS = 40
_MOST_HEADER_ROWS = 3
_UNIT = re.compile(r"\(.*\)|\[.*\]|[$€£%]|°[CF]?|[kcmµn]?[mgsl](/[a-zA-Z]{1,2})?|h|min|EUR|USD")
_DASHES = re.compile(r":?[-–—]+:?")
# Orange writes a row of types, and then one of roles.
_TYPE = re.compile(r"[cdst]|continuous|discrete|string|time")
_ROLE = re.compile(r"(([cimw]|class|ignore|meta|weight|\S+=\S*) ?)*")
_QUALTRICS = '{"ImportId"'
"""It writes a row of the questions' texts, and then one of these."""
_KEY = re.compile(r"(?i:item|case|subject|patient|rater|judge|id)")


class Layout(NamedTuple):
    header: int | None
    """The index of the row of names."""
    start: int
    """The index of the first row of data."""
    names: list[Any] | None = None
    rows_used: int = 0
    """How many rows the names come from."""


def filled(row: Row) -> list[int]:
    return [k for k, cell in enumerate(row) if not isinstance(cell, str) or cell.strip()]


def find_layout(rows: Sequence[Row], header_row: int | None) -> Layout:
    if header_row and not 0 < header_row <= len(rows):
        raise InputError(f"The header cannot be in row {header_row}: there is no such row.")
    if header_row:
        skipped = max(header_row - _MOST_HEADER_ROWS, 0)
        rows, header = rows[skipped:], header_row - 1 - skipped
        if not any(map(filled, rows[header + 1 :])):
            return Layout(header_row - 1, header_row, list(rows[header]), 1)
        layout = _Sample(rows[:SAMPLE_ROWS]).layout(rows, header)
        return layout._replace(header=header_row - 1, start=layout.start + skipped)
    sample = _Sample(rows[:SAMPLE_ROWS])
    if header_row == 0 or (found := sample.header()) is None:
        return Layout(None, next((i for i in sample.full if sample.is_data(i)), sample.full[0]))
    return sample.layout(rows, found)


def _joined(header_rows: Sequence[Row]) -> list[Any]:
    """Names such as "Leaf width". A heading holds for the blank cells to its right."""
    *upper, lowest = ([*map(cell_text, row)] for row in header_rows)
    spread = [continued(row) for row in upper]
    columns = zip_longest(*spread, lowest, fillvalue="")
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in columns]


class _Sample:
    """The first rows, judged against the columns that most of the later ones fill."""

    def __init__(self, rows: Sequence[Row]) -> None:
        cells = [filled(row) for row in rows]
        present = [i for i, columns in enumerate(cells) if columns]
        counts = Counter(len(cells[i]) for i in present[len(present) // 3 :])
        usual = max(counts, key=lambda count: (count > 1, counts[count], count))
        if 3 * counts[usual] < counts[1]:
            usual = 1
        body = [i for i in present[len(present) // 3 :] if 2 * len(cells[i]) > usual]
        self.columns = sorted({k for i in body for k in cells[i]})[:_SAMPLE_COLUMNS]
        self.rows = [[row[k] if k < len(row) else "" for k in self.columns] for row in rows]
        self.fill = [len(filled(row)) for row in self.rows]
        least = max(min(2, usual), min(usual, len(self.columns)) / 2)
        # R and pandas leave the first name blank, so a row that starts later gets that cell free.
        self.full = [i for i in present if self.fill[i] + (self.rows[i][0] == "") >= least] or body
        self.numeric = [k for k in range(len(self.columns)) if self._holds_numbers(k, body)]

    def is_data(self, i: int) -> bool:
        return any(is_number(self.rows[i][k]) for k in self.numeric)

    def layout(self, rows: Sequence[Row], header: int) -> Layout:
        """The header takes in the rows of words beside it, if it needs them to name each column."""
        last = header
        while last - header < _MOST_HEADER_ROWS - 1 and self._continues_header(last + 1):
            last += 1
        start = last + 1 + self._rows_about_columns(last + 1)
        names = [
            cell_text(self.rows[header][k]) for k in self.numeric if k or self.rows[header][0] != ""
        ]
        above = header > 0 and self.fill[header - 1] > 1 and not self.is_data(header - 1)
        block = rows[header - (above and last == header) : last + 1]
        if (all(names) and len(set(names)) == len(names)) or len(block) == 1:
            return Layout(header, start, list(rows[header]), 1)
        return Layout(header, start, _joined(block), len(block))

    def _continues_header(self, i: int) -> bool:
        if i + 1 >= len(self.rows) or self.is_data(i) or self._rows_about_columns(i):
            return False
        names = [self.rows[i][k] for k in self.numeric if _is_name(self.rows[i][k])]
        below = {cell_text(row[k]) for row in self.rows[i + 2 :] for k in self.numeric}
        return len(names) > 1 and below.isdisjoint(map(cell_text, names))

    def _rows_about_columns(self, i: int) -> int:
        """How many rows from this one on describe the columns, and hold no data."""
        if i + 1 >= len(self.rows):
            return 0
        cells, below = ([*map(cell_text, self.rows[j])] for j in (i, i + 1))
        written = [*filter(None, cells)]
        if below[0].startswith(_QUALTRICS):
            return 2
        if self._holds_types(cells, below):
            return 1 + all(map(_ROLE.fullmatch, below))
        dashes = len(cells) > 1 and bool(written) and all(map(_DASHES.fullmatch, written))
        return int((dashes and bool(self.numeric)) or self._holds_units(i))

    def _holds_types(self, cells: list[str], below: list[str]) -> bool:
        """c and d can be answers too, so something else must show that they are not."""
        if not all(_TYPE.fullmatch(cell) or " " in cell for cell in cells if cell):
            return False
        over_numbers = self.numeric and all(_TYPE.fullmatch(cells[k]) for k in self.numeric)
        has_roles = {"class", "meta"} & {*below} and all(map(_ROLE.fullmatch, below))
        return bool(over_numbers or has_roles or {*cells} <= {"discrete", "string"})

    def _holds_units(self, i: int) -> bool:
        cells = [
            cell_text(self.rows[i][k]) for k in self.numeric if not is_missing(self.rows[i][k])
        ]
        return bool(cells) and all(_UNIT.fullmatch(cell) and not is_number(cell) for cell in cells)

    def header(self) -> int | None:
        if not self.numeric:
            return max(self.full[:_MOST_NOTE_ROWS], key=self._named_cells)
        early = [i for i in self.full if i < _MOST_NOTE_ROWS] or self.full[:1]
        # Notes such as "Rows, 150" can look like data, but three such rows are the table itself.
        data = [i for i in early if not self._has_names(i)]
        named = [i for i in early if self._has_names(i) and (len(data) < 3 or i < data[2])]
        # Text further down counts as a header only after a gap. Otherwise it is a bad cell.
        first_data = next((i for i in early if self.is_data(i)), 0)
        leads = [
            i
            for i in named
            if i == early[0] or i - 1 not in self.full or (i < first_data and i - 1 not in named)
        ]
        leads = [i for i in leads if not self.is_data(i)] or leads[:1]
        if not leads:
            return self.full[0] if self._is_numbered(self.full[0]) else None
        run = [leads[-1]]
        while run[-1] + 1 in named:
            run.append(run[-1] + 1)
        if len(self.columns) == 1:  # a title is as wide as the header, so take the last line
            return run[-1]
        return max(run, key=lambda i: (not _is_comment(self.rows[i]), self._named_cells(i)))

    def _named_cells(self, i: int) -> int:
        """R and pandas leave the first name blank."""
        return self.fill[i] + (self.rows[i][0] == "")

    def _holds_numbers(self, k: int, body: list[int]) -> bool:
        cells = [self.rows[i][k] for i in body if not is_missing(self.rows[i][k])]
        return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)

    def _has_names(self, i: int) -> bool:
        return any(_is_name(self.rows[i][k]) for k in self.numeric)

    def _is_numbered(self, i: int) -> bool:
        """Names that are numbers: years, wavelengths, or the 0, 1, 2 that pandas writes."""
        later = [j for j in self.full if j > i][:20]
        columns = [k for k in self.numeric if is_number(self.rows[i][k])]
        if not later or len(columns) < 2:
            return False
        first, *others = (
            np.array([np.fmax(*read_number(self.rows[j][k])) for k in columns]) for j in (i, *later)
        )
        if not _evenly_spaced(first) or (len(first) > 2 and any(map(_evenly_spaced, others[:2]))):
            return False
        body = np.array(others)
        years = ((first >= 1800) & (first <= 2200) & (first % 1 == 0)).all()
        years &= not ((body >= 1800) & (body <= 2200)).all()
        counted = first[0] in (0, 1) and first[1] == first[0] + 1 and (body % 1 > 0).mean() > 0.5
        plain = all(cell_text(self.rows[i][k]).isdigit() for k in columns)
        corner = (
            first[1] == first[0] + 1
            and (self.rows[i][0] == "" or _KEY.fullmatch(cell_text(self.rows[i][0])))
            and all(self.rows[j][0] != "" for j in later)
        )
        return bool(years or (counted and plain and len(later) > 2) or corner or len(first) >= 8)


def _is_name(cell: Any) -> bool:
    text = cell_text(cell)
    broken = re.fullmatch(r"#[A-Z/0]+[!?]?|[-+]?inf(inity)?", text, re.IGNORECASE)
    return not (is_missing(cell) or is_number(cell) or broken or unmarked(text))


def _is_comment(row: Row) -> bool:
    return cell_text(row[0]).startswith("# ")


def _evenly_spaced(values: Any) -> bool:
    steps = [b - a for a, b in pairwise(values)]
    return bool(steps[0] != 0 and np.allclose(steps, steps[0], rtol=1e-6, atol=0))
