"""A run's rows as a table that sorts and filters."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from evframe.runs import Findings
from evframe_gui._state.document import NO_ROWS, Rows
from evframe_gui._widgets.shared.grid import Field, Grid, field_of
from evframe_gui._widgets.shared.parts import Choice, column

_STATUSES = ("outlier", "certain", "ambiguous")
_MOST_MASS_COLUMNS = 64


class RowTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.grid = Grid("Rows of the run")
        self.filter = Choice("Show", least=16)
        self.filter.activated.connect(self._restrict)
        self._statuses: np.ndarray = NO_ROWS
        self._selection = NO_ROWS
        self.setLayout(column(self.grid))

    def fill(self, findings: Findings | None) -> None:
        if findings is None:
            self.grid.fill([], 0)
            return
        sets, which = findings.assignment
        self._statuses = np.array([min(len(members), 2) for members in sets], np.int8)[which]
        self.grid.fill(_fields(findings, self._statuses), len(which))
        counts = findings.tally.counts()
        titles = {"certain": "Certain", "ambiguous": "Ambiguous", "outlier": "Outliers"}
        kinds = [(f"{title} ({counts[status]:,})", status) for status, title in titles.items()]
        self.filter.offer(
            [(f"All rows ({len(which):,})", None), *kinds, ("Selected rows", "selected")]
        )
        self._selection = NO_ROWS
        if self.filter.value:
            self._restrict()

    def highlight(self, rows: Rows) -> None:
        self._selection = rows
        if self.filter.value == "selected" and not self.grid.hasFocus():
            self._restrict()
        self.grid.highlight(rows)

    def _restrict(self) -> None:
        if (wanted := self.filter.value) in _STATUSES:
            self.grid.restrict(np.flatnonzero(self._statuses == _STATUSES.index(wanted)))
        else:
            self.grid.restrict(self._selection if wanted else np.arange(len(self._statuses)))


def _fields(findings: Findings, statuses: np.ndarray) -> list[Field]:
    result, (sets, which) = findings.result, findings.assignment
    masses, name = result.masses, cache(findings.tally.name)
    labels, id = [*map(str, masses.frame)], result.spec.id

    def identifiers() -> object:
        cells = findings.table[id] if id else None
        if cells is None:
            return result.rows
        return (cells.text if cells.numbers is None else cells.numbers)[result.rows]

    fields = [
        Field(id or "row", findings.row_names.__getitem__, identifiers),
        Field("status", lambda i: _STATUSES[statuses[i]], lambda: statuses),
        Field(
            "cluster" if result.task == "clustering" else "class",
            lambda i: labels[result.labels[i]],
            lambda: result.labels,
        ),
        Field("could be", lambda i: name(sets[which[i]]), lambda: which),
    ]
    if (classes := findings.classes) is not None:
        fields.append(field_of("true class", classes))
    fields += map(field_of, ("belief", "plausibility"), findings.intervals.T)
    if masses.n_focal_sets > _MOST_MASS_COLUMNS:
        return fields

    @lru_cache(maxsize=256)
    def line(row: int) -> np.ndarray:  # closed-form masses are built only where they are seen
        return masses[row : row + 1].masses[0]

    def mass_field(j: int, members: frozenset[Any]) -> Field:
        return Field(
            f"mass: {name(members) or 'none'}",
            lambda i: f"{line(i)[j]:.3f}",
            lambda: masses.mass(members),
            numeric=True,
        )

    ordered = sorted(enumerate(masses.focal_sets), key=lambda item: len(item[1]))
    return fields + [mass_field(j, members) for j, members in ordered]
