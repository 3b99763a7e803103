"""A table as it was read: columns, where their cells were in the file, and every guess."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from evframe._errors import InputError, counted, listed, unknown_name
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.tables._numbers import cell_text, is_missing
from evframe.tables._text_guard import from_text

Role: TypeAlias = Literal["feature", "id", "target", "labels", "ignored"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Overrides for the reader's guesses. ``None`` leaves a thing to be guessed."""

    delimiter: str | None = None
    """One character. A space stands for any run of spaces."""
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_row: int | None = None
    """The file's row that holds the column names, counted from 1; 0 if there is none."""
    sheet: str | None = None
    missing_words: tuple[str, ...] = ()
    """Further cell texts that mean "blank", in every column."""
    merge_case: bool = False
    """Whether words that differ in case, width or a full stop take their commonest spelling."""

    def describe(self) -> str:
        """The settings in words."""
        marks = {"\t": "tab", " ": "spaces", ",": "comma", ";": "semicolon", ".": "point"}
        parts = [
            self.sheet and f"sheet {self.sheet!r}",
            self.encoding and self.encoding.upper().replace("_", "-"),
            self.delimiter and f"separated by {marks.get(self.delimiter, self.delimiter)}",
            self.decimal and f"decimal {marks[self.decimal]}",
            f"header in row {self.header_row}" if self.header_row else None,
            "no header" if self.header_row == 0 else None,
        ]
        return ", ".join(part for part in parts if part)


@dataclass(frozen=True, eq=False)
class Column:
    """One column. ``numbers`` is ``None`` for text and dates, and NaN in blank and bad cells."""

    name: str
    kind: Literal["number", "text", "date"]
    numbers: Array | None
    _: KW_ONLY
    position: int
    """Its place in the file, counted from 1."""
    role: Role = "feature"
    """The role that the reader suggests."""
    remark: str = ""
    """Why it suggests no feature."""
    bad: Array = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The rows that hold something other than a number, in a column of numbers."""
    doubt: str = ""
    """Why its numbers cannot be trusted until an option settles them."""
    source: Array | Callable[[], Array] | None = field(default=None, repr=False)
    """The cells' text, or a way to fetch it. Without it, the text follows from the numbers."""
    order: tuple[str, ...] = ()
    """Its categories from least to most, if the file says that they have an order."""

    @cached_property
    def text(self) -> Array:
        """Each cell as the file has it, without outer spaces; empty where it is blank."""
        if self.source is None:
            return np.array([*map(cell_text, np.asarray(self.numbers).tolist())], dtype=object)
        return self.source() if callable(self.source) else self.source

    def cell(self, row: int) -> str:
        """One cell's text, without fetching that of a whole column of plain numbers."""
        if self._is_spelt or self.numbers is None:
            return self.text[row]
        return cell_text(self.numbers[row])

    @property
    def _is_spelt(self) -> bool:
        """Whether its text is at hand, or matters enough to be fetched."""
        return isinstance(self.source, np.ndarray) or self.role == "id" or self._has_long_numbers

    @property
    def _is_plain_numbers(self) -> bool:
        """Whether ``numbers`` say all that its cells do."""
        names = self.role == "id" or self._has_long_numbers
        return self.numbers is not None and not (names or len(self.bad) or self.doubt)

    @cached_property
    def _has_long_numbers(self) -> bool:
        """Identifiers with more digits than a float keeps."""
        return bool(self.remark and self.numbers is not None and (self.numbers >= 2**53).any())


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length. A row's identity is its position here, counted from 0.

    >>> from evframe.files import parse_table
    >>> parse_table("plot;height\\na;1,5\\nb;2").numbers(["height"]).tolist()
    [[1.5], [2.0]]
    """

    name: str
    columns: tuple[Column, ...]
    file_rows: Array
    """Each row's number in its file, as a spreadsheet shows it."""
    _: KW_ONLY
    options: ReadOptions = field(default_factory=ReadOptions)
    """How it was read, guesses included."""
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    path: str = ""

    def __post_init__(self) -> None:
        for column in self.columns:
            for cells in (column.numbers, column.source):
                if isinstance(cells, np.ndarray) and cells.shape != self.file_rows.shape:
                    raise InputError(
                        f"Column {column.name!r} has {len(cells):,} of {len(self):,} rows."
                    )

    @property
    def names(self) -> tuple[str, ...]:
        """The columns' names, which are distinct."""
        return tuple(column.name for column in self.columns)

    def __len__(self) -> int:
        return len(self.file_rows)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> Column:
        """The column of that name; failing that, the only one that matches in another case."""
        if name in self._by_name:
            return self._by_name[name]
        alike = [column for column in self.columns if loose_name(column.name) == loose_name(name)]
        if len(alike) != 1:
            error = unknown_name("column", name, self.names)
            if alike or (row := self._row_that_holds(name)) is None:
                raise error
            sentence = f"{error} Row {row} holds that name, so the header may be there."
            raise InputError(
                Message(
                    sentence, Remedy(f"Take row {row} as the header", options={"header_row": row})
                )
            )
        return alike[0]

    def __repr__(self) -> str:
        return f"Table({self.name!r}: {counted(len(self), 'row')}; {listed(self.names)})"

    def numbers(self, names: Sequence[str]) -> Array:
        """These columns as an array, with NaN for blanks. Any other cell is refused by position."""
        table = np.empty((len(self), len(names)))
        for k, name in enumerate(names):
            table[:, k] = self._checked_numbers(self[name])
        return table

    def to_pandas(self) -> Any:
        """A DataFrame. Identifiers, and columns with cells that are not numbers, stay text."""
        import pandas as pd

        return pd.DataFrame({c.name: c.numbers if c._is_plain_numbers else c.text for c in self})

    def _has(self, name: str) -> bool:
        return name in self._by_name or any(loose_name(name) == loose_name(n) for n in self.names)

    def _take(self, rows: Array, spelt: Collection[str] = ()) -> Table:
        """Of a large file's columns of numbers, only the ``spelt`` ones keep their text."""

        def taken(column: Column) -> Column:
            numbers = None if column.numbers is None else column.numbers[rows]
            source = column.text[rows] if column._is_spelt or column.name in spelt else None
            bad = np.flatnonzero(np.isin(rows, column.bad))
            return replace(column, numbers=numbers, source=source, bad=bad)

        return replace(
            self, columns=tuple(map(taken, self.columns)), file_rows=self.file_rows[rows]
        )

    def _row_that_holds(self, name: str) -> int | None:
        rows = (
            i
            for i in range(min(len(self), 5))
            for c in self
            if loose_name(c.cell(i)) == loose_name(name)
        )
        found = next(rows, None) if self.options.header_row is not None else None
        return None if found is None else int(self.file_rows[found])

    def _checked_numbers(self, column: Column) -> Array:
        if column.numbers is None:
            row = next((i for i, text in enumerate(column.text) if not is_missing(text)), 0)
            raise InputError(
                f"Column {column.name!r} holds {'dates' if column.kind == 'date' else 'text'}, "
                f"such as {column.text[row]!r} in row {self.file_rows[row]}, where numbers are "
                "needed."
            )
        if len(column.bad):
            raise InputError(self._bad_cells(column))
        if column.doubt:
            marks = {"point": ".", "comma": ","}
            remedies = (Remedy(f"Decimal {k}", options={"decimal": v}) for k, v in marks.items())
            raise InputError(Message(column.doubt, *remedies))
        return column.numbers

    def _bad_cells(self, column: Column) -> Message:
        cells = (f"row {self.file_rows[i]} has {column.text[i]!r}" for i in column.bad)
        text = (
            f"Column {column.name!r} (column {column.position} of {self.name}) holds numbers, but "
            f"{listed(cells, 5)}."
        )
        last = int(column.bad[-1])
        if last < 3 and sum(last in other.bad for other in self.columns) > 1:
            return Message(
                f"{text} Other columns have words there too, so the header may end in row "
                f"{self.file_rows[last]}.",
                Remedy("Take the header there", options={"header_row": int(self.file_rows[last])}),
            )
        words = list(dict.fromkeys(column.text[column.bad]))
        blank = Remedy("Read that as a blank", options={"missing_words": words})
        ignore = Remedy("Leave the column out", spec={"ignore": [column.name]})
        return Message(text, blank, ignore) if len(words) <= 3 else Message(text, ignore)

    @cached_property
    def _by_name(self) -> Mapping[str, Column]:
        return {column.name: column for column in self.columns}


def loose_name(name: str) -> str:
    return " ".join(from_text(str(name)).casefold().split())
