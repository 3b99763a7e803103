"""A table as it was read: columns, where their cells were in the file, and every guess."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from evframe._errors import InputError, counted, listed, unknown_name
from evframe.belief._sets import Array
from evframe.files.tables._numbers import cell_text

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

    @cached_property
    def text(self) -> Array:
        """Each cell as the file has it, without outer spaces; empty where it is blank."""
        if self.source is None:
            return np.array([*map(cell_text, np.asarray(self.numbers).tolist())], dtype=object)
        return self.source() if callable(self.source) else self.source

    def cell(self, row: int) -> str:
        """One cell's text, without fetching that of a whole column of plain numbers."""
        if isinstance(self.source, np.ndarray) or self.numbers is None or self.role == "id":
            return self.text[row]
        return cell_text(self.numbers[row])


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length. A row's identity is its position here, counted from 0."""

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
        alike = [column for column in self.columns if _loose(column.name) == _loose(name)]
        if len(alike) != 1:
            raise unknown_name("column", name, self.names)
        return alike[0]

    def __repr__(self) -> str:
        return f"Table({self.name!r}: {counted(len(self), 'row')}; {listed(self.names)})"

    def numbers(self, names: Sequence[str]) -> Array:
        """These columns as an array, with NaN for blanks. Any other cell is refused by position."""
        table = np.empty((len(self), len(names)))
        for k, column in enumerate(self[name] for name in names):
            if column.numbers is None:
                row = int(np.argmax(column.text != ""))
                raise InputError(
                    f"Column {column.name!r} holds {'dates' if column.kind == 'date' else 'text'}, "
                    f"such as {column.text[row]!r} in row {self.file_rows[row]}, so it cannot be a "
                    "feature."
                )
            if len(column.bad):
                cells = (f"row {self.file_rows[i]} has {column.text[i]!r}" for i in column.bad)
                raise InputError(
                    f"Column {column.name!r} (column {column.position} of {self.name}) holds "
                    f"numbers, but {listed(cells, 5)}. Mend the file, declare that text a missing "
                    "value (--missing-word), or ignore the column."
                )
            if column.doubt:
                raise InputError(column.doubt)
            table[:, k] = column.numbers
        return table

    def to_pandas(self) -> Any:
        """A DataFrame. Identifiers, and columns with cells that are not numbers, stay text."""
        import pandas as pd

        def cells(column: Column) -> Any:
            doubtful = column.role == "id" or len(column.bad) or column.doubt
            return column.text if column.numbers is None or doubtful else column.numbers

        return pd.DataFrame({column.name: cells(column) for column in self.columns})

    @cached_property
    def _by_name(self) -> Mapping[str, Column]:
        return {column.name: column for column in self.columns}


def _loose(name: str) -> str:
    return " ".join(str(name).casefold().split())
