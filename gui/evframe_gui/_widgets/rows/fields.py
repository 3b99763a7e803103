"""A run's rows as the columns of a grid: their names, the user's cells, answers and masses."""

from __future__ import annotations

from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from evframe._frontend import Review, amount_text
from evframe.files import Column
from evframe.runs import Findings
from evframe_gui._state.document import Rows
from evframe_gui._state.reasons import Reasons
from evframe_gui._widgets.shared.grid import Field, field_of

_MOST_MASS_COLUMNS = 64
_MOST_OWN_COLUMNS = 300
_TONES = {"outlier": "error", "ambiguous": "warning"}
_AMOUNTS = ("estimate", "low", "high")


def name_field(findings: Findings) -> Field:
    id, rows = findings.result.spec.id, findings.result.rows
    keys = partial(_keys, findings.table[id], rows) if id else lambda: rows
    return Field(id or "row", findings.row_names.__getitem__, keys)


def own_fields(findings: Findings) -> list[Field]:
    names = findings.task.own_columns(findings.table, findings.result)[0][:_MOST_OWN_COLUMNS]
    return [own_field(findings, name) for name in names if name != findings.result.spec.id]


def own_field(findings: Findings, name: str) -> Field:
    cells, rows = findings.table[name], findings.result.rows
    is_numeric = cells.numbers is not None
    return Field(name, lambda i: cells.cell(rows[i]), partial(_keys, cells, rows), is_numeric)


def answer_columns(review: Review) -> dict[str, np.ndarray]:
    """By their titles in the app."""
    findings = review.findings
    columns = findings.answers | review.later_columns
    if "conflict" in columns:  # which it only repeats
        del columns["outlier_score"]
    titles = {name: name if "(" in name else name.replace("_", " ") for name in columns}
    return {(titles | {"label": findings.task.noun})[name]: columns[name] for name in columns}


def answer_fields(review: Review) -> dict[str, Field]:
    """The first is the answer itself."""
    columns = answer_columns(review)
    fields = {title: field_of(title, values) for title, values in columns.items()}
    statuses = columns["status"]
    fields["status"] = Field(
        "status",
        statuses.__getitem__,
        lambda: statuses,
        False,
        lambda i: _TONES.get(statuses[i], ""),
        "ambiguous",
    )
    if review.is_of_amounts:
        return fields | {name: _amount_field(name, columns[name]) for name in _AMOUNTS}
    (sets, which), name = review.findings.assignment, cache(review.findings.tally.name)
    widest = max(map(name, sets[:200]), key=len)
    fields["could be"] = Field(
        "could be", lambda i: name(sets[which[i]]), lambda: which, widest=widest
    )
    return fields


def reasons_field(reasons: Reasons) -> Field:
    return Field("reasons", reasons.of, widest="0" * 60, is_slow=True)


def mass_fields(findings: Findings) -> list[Field]:
    masses = findings.result.masses
    fields = [*map(field_of, ("belief", "plausibility"), findings.intervals.T)]
    if masses.n_focal_sets > _MOST_MASS_COLUMNS:
        return fields

    @lru_cache(maxsize=256)
    def line(row: int) -> np.ndarray:  # closed-form masses are built only where they are seen
        return masses[row : row + 1].masses[0]

    def mass_field(j: int, members: frozenset[Any]) -> Field:
        title = f"mass: {findings.tally.name(members) or 'none'}"
        return Field(
            title, lambda i: f"{line(i)[j]:.3f}", lambda: masses.mass(members), numeric=True
        )

    ordered = sorted(enumerate(masses.focal_sets), key=lambda item: len(item[1]))
    return fields + [mass_field(j, members) for j, members in ordered]


def _amount_field(title: str, values: np.ndarray) -> Field:
    return Field(title, lambda i: amount_text(values[i]), lambda: values, numeric=True)


def _keys(cells: Column, rows: Rows) -> np.ndarray:
    return (cells.text if cells.numbers is None else cells.numbers)[rows]
