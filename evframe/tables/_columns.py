"""From a file's cells to typed, named columns, each with a suggested role."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from evframe._errors import NoRowsError, listed
from evframe.belief._sets import Array
from evframe.tables._cells import Cells, Draft
from evframe.tables._identifiers import REPEATING, identifier_remark, is_id_name
from evframe.tables._margins import data_rows
from evframe.tables._numbers import cell_text, is_date
from evframe.tables._table import Column, ReadOptions, Table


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
    drafts = [Draft.of(k + 1, headers[k], cells, options) for k, cells in enumerate(columns)]
    notes = list(notes)
    kept = file_rows if tidy else data_rows(drafts, file_rows, notes)
    if not len(kept) or not drafts:
        raise NoRowsError(f"{name} has no rows of data.")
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
    made = _mirrored(_with_roles(made, drafts, header is not None), notes)
    notes += _notes_on_cells(drafts, names, options)
    return Table(name, tuple(made), file_rows, options=options, notes=tuple(notes))


def _clean_name(cell: Any) -> str:
    text = unicodedata.normalize("NFC", cell_text(cell))
    return " ".join(re.sub("[\ufeff\u200b]", "", text).split())


def _distinct_names(drafts: Sequence[Draft], headed: bool, notes: list[str]) -> list[str]:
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
    draft: Draft, name: str, file_rows: Array, options: ReadOptions, shared: str | None
) -> Column:
    if draft.text is None:
        source = draft.cells.fetch_text
        return Column(name, "number", draft.point, position=draft.position, source=source)
    if not draft.numeric:
        sample = draft.text[np.flatnonzero(~draft.blank)[:200]].tolist()
        dated = bool(sample) and 2 * sum(map(is_date, sample)) > len(sample)
        kind: Literal["date", "text"] = "date" if dated else "text"
        return Column(
            name, kind, None, position=draft.position, source=draft.text, order=draft.cells.order
        )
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
                "comma, and no other cell settles it."
            )
    bad = np.flatnonzero(np.isnan(numbers) & ~draft.blank)
    return Column(
        name, "number", numbers, position=draft.position, bad=bad, doubt=doubt, source=draft.text
    )


def _with_roles(columns: Sequence[Column], drafts: Sequence[Draft], headed: bool) -> list[Column]:
    made, has_id = [], False
    for k, (column, draft) in enumerate(zip(columns, drafts, strict=True)):
        first = k == 0 and len(columns) > 1
        remark = _not_a_feature(column, draft, first, unnamed=headed and not draft.header)
        placed = first or column.numbers is not None or is_id_name(column.name)
        whole = remark not in ("", REPEATING) and not draft.empty.any()
        distinct = whole and placed and _names_rows(column)
        if not has_id and (distinct or draft.cells.is_index):
            made.append(replace(column, role="id", remark=remark))
            has_id = True
        else:
            made.append(replace(column, role="ignored", remark=remark) if remark else column)
    return made


def _names_rows(column: Column) -> bool:
    exact = column.numbers is not None and np.abs(column.numbers[:10_000]).max() < 2**53
    cells = column.numbers if exact and not isinstance(column.source, np.ndarray) else column.text
    head = np.asarray(cells)[:10_000]
    return len(set(head)) == len(head)


def _not_a_feature(column: Column, draft: Draft, first: bool, unnamed: bool) -> str:
    if draft.cells.remark:
        return draft.cells.remark
    if draft.empty.all():
        return "empty"
    kind = {"date": "dates", "text": "text", "number": ""}[column.kind]
    return identifier_remark(column, first=first, unnamed=unnamed) or kind


def _mirrored(columns: list[Column], notes: list[str]) -> list[Column]:
    """A matrix of distances of which one triangle was written, with the other filled in."""
    places = [k for k, c in enumerate(columns) if c.role == "feature" or c.remark == "empty"]
    size = len(places)
    if size < 3 or any(len(columns[k].bad) for k in places):
        return columns
    cells = [columns[k].numbers for k in places]
    if any(numbers is not None and len(numbers) != size for numbers in cells) or cells[1] is None:
        return columns
    D = np.column_stack(
        [np.full(size, np.nan) if numbers is None else numbers for numbers in cells]
    )
    below, above = (np.isnan(half[np.tril_indices(size, -1)]) for half in (D, D.T))
    one_half = (above.all() and not below.any()) or (below.all() and not above.any())
    if not one_half or np.nan_to_num(D.diagonal()).any():
        return columns
    notes.append("One triangle of a matrix is written, so the other is its mirror image.")
    for k, numbers in zip(places, np.nan_to_num(np.fmax(D, D.T)), strict=True):
        columns[k] = Column(columns[k].name, "number", numbers, position=columns[k].position)
    return columns


def _notes_on_cells(
    drafts: Sequence[Draft], names: Sequence[str], options: ReadOptions
) -> list[str]:
    notes: list[str] = [
        f"In column {name!r}, {draft.guess}."
        for draft, name in zip(drafts, names, strict=True)
        if draft.guess
    ]
    matched = {word for draft in drafts for word in draft.matched}
    if unused := [repr(word) for word in options.missing_words if word.strip() not in matched]:
        notes.append(f"No cell holds the missing word {listed(unused)}.")
    return notes
