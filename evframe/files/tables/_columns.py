"""From a file's cells to typed, named columns, each with a suggested role."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from evframe._errors import InputError, counted, listed
from evframe.belief._sets import Array
from evframe.files.tables._numbers import cell_text, is_date, is_missing, read_number
from evframe.files.tables._table import Column, ReadOptions, Table

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?id|row(name|names| ?number)?|index|idx|n[or°]\.?|#|unnamed: 0|\.\.\.1)"
    r"|.*[a-z]I[Dd]"
)
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt", re.IGNORECASE)


class Cells(NamedTuple):
    """A column before it is understood: floats that need no parsing, or any objects."""

    values: Array
    fetch_text: Callable[[], Array] | None = None
    nominal: bool = False
    """The file says that these are names, even if they look like numbers."""


@dataclass
class _Draft:
    position: int
    header: str
    cells: Cells
    text: Array | None
    point: Array
    comma: Array
    blank: Array

    @classmethod
    def of(cls, position: int, header: str, cells: Cells, missing: Sequence[str]) -> _Draft:
        values = cells.values
        if values.dtype.kind == "f":
            if not missing and not np.isinf(values).any():
                return cls(position, header, cells, None, values, values, np.isnan(values))
            values = cells.fetch_text() if cells.fetch_text else values
        # Keyed by type too, since True equals 1.
        codes: dict[tuple[type, Any], int] = {}
        keys = ((type(cell), cell if cell == cell else "") for cell in values.tolist())
        which = np.fromiter((codes.setdefault(key, len(codes)) for key in keys), int, len(values))
        distinct = ["" if cell_text(cell) in missing else cell for _, cell in codes]
        text = np.array([*map(cell_text, distinct)], dtype=object)[which]
        point, comma = np.array([*map(read_number, distinct)], float).reshape(-1, 2)[which].T
        blank = np.array([*map(is_missing, distinct)], bool)[which]
        return cls(position, header, cells, text, point, comma, blank)

    @property
    def empty(self) -> Array:
        return self.blank if self.text is None else self.text == ""

    @property
    def numeric(self) -> bool:
        numbers = np.count_nonzero(~(np.isnan(self.point) & np.isnan(self.comma)))
        return not self.cells.nominal and bool(2 * numbers >= np.count_nonzero(~self.blank) > 0)

    def votes(self) -> Array:
        """How many cells make sense only with a decimal point, and only with a decimal comma."""
        if self.text is None or not self.numeric:
            return np.zeros(2, dtype=int)
        point, comma = ~np.isnan(self.point), ~np.isnan(self.comma)
        return np.array([np.count_nonzero(point & ~comma), np.count_nonzero(comma & ~point)])

    def take(self, rows: Array) -> _Draft:
        fetch = self.cells.fetch_text
        return replace(
            self,
            cells=self.cells._replace(fetch_text=fetch and _Rows(fetch, rows)),
            text=None if self.text is None else self.text[rows],
            point=self.point[rows],
            comma=self.comma[rows],
            blank=self.blank[rows],
        )


@dataclass(frozen=True)
class _Rows:
    fetch: Callable[[], Array]
    rows: Array

    def __call__(self) -> Array:
        return self.fetch()[self.rows]


def build_table(
    name: str,
    header: Sequence[Any] | None,
    columns: Sequence[Cells],
    file_rows: Array,
    options: ReadOptions,
    notes: Sequence[str] = (),
    likely_decimal: str | None = None,
    *,
    tidy: bool = False,
) -> Table:
    """``likely_decimal`` is the mark that other evidence suggests, if the cells give none.

    A ``tidy`` source has no margins or notes, so every row is data.
    """
    headers = [*map(_clean_name, header or ()), *[""] * len(columns)]
    missing = [word.strip() for word in options.missing_words]
    drafts = [_Draft.of(k + 1, headers[k], cells, missing) for k, cells in enumerate(columns)]
    notes = list(notes)
    kept = file_rows if tidy else _data_rows(drafts, file_rows, notes)
    if not len(kept) or not drafts:
        raise InputError(f"{name} has no rows of data.")
    if len(kept) < len(file_rows):
        drafts, file_rows = [draft.take(kept) for draft in drafts], file_rows[kept]
    drafts = [draft for draft in drafts if draft.header or not draft.empty.all()]
    names = _distinct_names(drafts, header is not None, notes)

    votes = sum(draft.votes() for draft in drafts)
    shared = _majority(votes) or likely_decimal
    made = [
        _column(draft, name, file_rows, options, shared)
        for draft, name in zip(drafts, names, strict=True)
    ]
    if options.decimal is None and (shared or options.delimiter):
        options = replace(options, decimal="," if shared == "," else ".")
    made = _with_roles(made, drafts, header is not None)
    return Table(name, tuple(made), file_rows, options=options, notes=tuple(notes))


def _data_rows(drafts: Sequence[_Draft], file_rows: Array, notes: list[str]) -> Array:
    """The rows that are not blank, less any notes and totals at the end."""
    fill = np.zeros(len(file_rows), dtype=np.int32)
    for draft in drafts:
        fill += ~draft.empty
    kept = np.flatnonzero(fill)
    end = len(kept)
    while end > 1 and len(kept) - end < 20 and _is_footer(drafts, kept[:end], fill):
        end -= 1
    if end < len(kept):
        rows = listed(file_rows[kept[end:]])
        notes.append(f"Left out as notes or totals below the table: row {rows}.")
    return kept[:end]


def _is_footer(drafts: Sequence[_Draft], rows: Array, fill: Array) -> bool:
    last = rows[-1]
    present = [draft for draft in drafts if not draft.empty[last]]
    numbers = [d for d in present if not (np.isnan(d.point[last]) and np.isnan(d.comma[last]))]
    if present[0].text is None or any(draft is present[0] for draft in numbers):
        return False
    if _TOTAL.fullmatch(lead := present[0].text[last]):
        return all(
            np.isclose(np.nansum(values[rows[:-1]]), values[last], rtol=1e-3)
            for values in (
                d.point if d.votes()[0] >= d.votes()[1] else d.comma for d in numbers[:1]
            )
        )
    wordy = " " in lead or lead.startswith(("#", "```")) or rows[-2] < last - 1
    return not numbers and wordy and 2 * fill[last] <= fill[rows[0]]


def _clean_name(cell: Any) -> str:
    text = unicodedata.normalize("NFC", cell_text(cell))
    return " ".join(re.sub("[\ufeff\u200b]", "", text).split())


def _distinct_names(drafts: Sequence[_Draft], headed: bool, notes: list[str]) -> list[str]:
    if not headed:
        notes.append("There is no header, so the columns are named x1, x2 and so on.")
        return [f"x{k + 1}" for k in range(len(drafts))]
    given, names = {draft.header for draft in drafts}, dict[str, None]()
    for k, draft in enumerate(drafts):
        name = base = draft.header or f"column {k + 1}"
        copy = 1
        while name in names or (name != draft.header and name in given):
            copy += 1
            name = f"{base} ({copy})"
        if draft.header and name != draft.header:
            notes.append(f"The name {base!r} is repeated, so column {draft.position} is {name!r}.")
        names[name] = None
    return list(names)


def _majority(votes: Any) -> Literal[".", ","] | None:
    return None if not np.any(votes) else "." if votes[0] >= votes[1] else ","


def _column(
    draft: _Draft, name: str, file_rows: Array, options: ReadOptions, shared: str | None
) -> Column:
    if draft.text is None:
        source = draft.cells.fetch_text
        return Column(name, "number", draft.point, position=draft.position, source=source)
    if not draft.numeric:
        sample = [text for text in draft.text[:200] if text]
        dated = bool(sample) and 2 * sum(map(is_date, sample)) > len(sample)
        kind: Literal["date", "text"] = "date" if dated else "text"
        return Column(name, kind, None, position=draft.position, source=draft.text)
    mark = options.decimal or _majority(draft.votes()) or shared
    numbers, doubt = np.ascontiguousarray(draft.comma if mark == "," else draft.point), ""
    if mark is None:
        two_ways = np.flatnonzero(np.abs(draft.point - draft.comma) > 0)
        # 1.234 alone is an ordinary number, unless semicolons hint at a land of decimal commas.
        if unclear := [i for i in two_ways if "," in draft.text[i] or options.delimiter == ";"]:
            i = unclear[0]
            doubt = (
                f"Column {name!r} has {draft.text[i]!r} in row {file_rows[i]}. That is "
                f"{draft.point[i]:g} with a decimal point, or {draft.comma[i]:g} with a decimal "
                "comma, and no other cell settles it. Set the decimal mark (--decimal)."
            )
    bad = np.flatnonzero(np.isnan(numbers) & ~draft.blank)
    return Column(
        name, "number", numbers, position=draft.position, bad=bad, doubt=doubt, source=draft.text
    )


def _with_roles(columns: Sequence[Column], drafts: Sequence[_Draft], headed: bool) -> list[Column]:
    made, has_id = [], False
    for k, (column, draft) in enumerate(zip(columns, drafts, strict=True)):
        first = k == 0 and len(columns) > 1
        remark = _not_a_feature(column, draft, first, unnamed=headed and not draft.header)
        placed = first or column.numbers is not None or _ID_NAME.fullmatch(column.name)
        if remark and placed and not has_id and not draft.empty.any() and _names_rows(column):
            made.append(replace(column, role="id", remark=remark))
            has_id = True
        else:
            made.append(replace(column, role="ignored", remark=remark) if remark else column)
    return made


def _names_rows(column: Column) -> bool:
    head = (column.source if isinstance(column.source, np.ndarray) else np.asarray(column.numbers))[
        :10_000
    ]
    return len(set(head)) == len(head)


def _not_a_feature(column: Column, draft: _Draft, first: bool, unnamed: bool) -> str:
    if draft.empty.all():
        return "empty"
    if (numbers := column.numbers) is None:
        return "dates" if column.kind == "date" else "text"
    head = numbers[:1000]
    if (head[~np.isnan(head)] % 1).any():
        return ""
    counts = numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
    named = _ID_NAME.fullmatch(column.name) or (first and unnamed)
    if counts and (named or (first and len(numbers) >= 10)):
        return "a row counter"
    padded = draft.text is not None and any(re.fullmatch(r"0\d+", t) for t in draft.text[:1000])
    if (named or padded) and len(np.unique(head)) > len(head) / 2:
        return "identifiers"
    return ""


def skipped_note(count: int) -> list[str]:
    return [f"Left out as titles or notes above the data: {counted(count, 'row')}."] * (count > 0)
