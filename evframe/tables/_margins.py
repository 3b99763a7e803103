"""The notes and totals below a table."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from evframe._errors import listed
from evframe.belief._sets import Array
from evframe.tables._cells import Draft
from evframe.tables._numbers import is_date

_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt", re.IGNORECASE)
_MOST_FOOTER_ROWS = 20


def data_rows(drafts: Sequence[Draft], file_rows: Array, notes: list[str]) -> Array:
    """The rows that are not blank, less any notes and totals at the end."""
    fill = np.zeros(len(file_rows), dtype=np.int32)
    for draft in drafts:
        fill += ~draft.empty
    kept = np.flatnonzero(fill)
    end, note_below = len(kept), False
    while end > 1 and len(kept) - end < _MOST_FOOTER_ROWS:
        rows, last = kept[:end], kept[end - 1]
        present = [draft for draft in drafts if not draft.empty[last]]
        is_note = 2 * fill[last] <= fill[rows[0]] and _is_note(present, rows, note_below)
        if not (is_note or _is_total(present, rows)):
            break
        end, note_below = end - 1, is_note and rows[-2] == last - 1 and present[0] is not drafts[0]
    if end < len(kept):
        notes.append(
            f"Left out as notes or totals below the table: row {listed(file_rows[kept[end:]])}."
        )
    return kept[:end]


def _is_total(present: Sequence[Draft], rows: Array) -> bool:
    lead, last = present[0].text, rows[-1]
    if lead is None or not _TOTAL.fullmatch(lead[last]):
        return False
    if (summed := next((draft for draft in present if draft.has_number(last)), None)) is None:
        return True
    values = summed.point if summed.votes()[0] >= summed.votes()[1] else summed.comma
    return bool(np.isclose(np.nansum(values[rows[:-1]]), values[last], rtol=1e-3))


def _is_note(present: Sequence[Draft], rows: Array, note_below: bool) -> bool:
    """Words that no row of the table could hold, or that stand apart from it."""
    draft, last = present[0], rows[-1]
    if draft.text is None or any(each.has_number(last) for each in present):
        return False
    text, above = draft.text[last], draft.text[rows[:-1][:1000]]
    if text in above or draft.blank[last]:
        return False
    misfit = (draft.numeric or is_date(above[0])) and not is_date(text) and draft.position > 1
    prose = text.count(" ") > max(cell.count(" ") for cell in above) or ":" in text
    return misfit or prose or note_below or text.startswith(("#", "```")) or rows[-2] < last - 1
