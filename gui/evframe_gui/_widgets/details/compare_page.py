"""Two runs side by side, with their clusters aligned."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from evframe.files import Table
from evframe.plots import Plot
from evframe.runs import Comparison, Findings, RunResult, compare
from evframe_gui._state.document import Rows
from evframe_gui._state.session import Session
from evframe_gui._widgets.setup.history import run_settings, run_title
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.grid import Field, Grid
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Choice, Label, Notice, button, column, row


class _Compared(NamedTuple):
    comparison: Comparison
    findings: list[Findings]
    plots: list[Plot]


def _compare(table: Table, first: RunResult, second: RunResult) -> _Compared:
    comparison = compare(first, second)
    a, b = Findings(table, comparison.first), Findings(table, comparison.second)
    alike = (
        a.result.spec.features == b.result.spec.features
        and a.result.spec.scale == b.result.spec.scale
    )
    plane = b.plane if alike else replace(a.plane, centers=None)
    return _Compared(comparison, [a, b], [a.scatter(), b.scatter(plane)])


class ComparePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.compared: _Compared | None = None
        self.choices = [Choice("First run"), Choice("Second run")]
        self.figures = [Figure(captioned=False), Figure(captioned=False)]
        self.problem, self.verdict, self.grid = (
            Notice(),
            Label(wrap=True),
            Grid("Rows that changed"),
        )
        self.select_button = button("Select them", self._select_changed)
        sides = row(
            *(column(c, (f, 1)) for c, f in zip(self.choices, self.figures, strict=True)),
            spacing=10,
        )
        self.setLayout(
            column(
                self.problem, sides, row((self.verdict, 1), self.select_button), self.grid, margin=8
            )
        )
        self.grid.setFixedHeight(140)
        for choice, figure in zip(self.choices, self.figures, strict=True):
            choice.activated.connect(self._start)
            figure.picked.connect(self._select)
        self.grid.picked.connect(
            lambda lines: self.compared and self._select(self.compared.comparison.changed[lines])
        )
        self.document.selection_changed.connect(self._highlight)
        self.runner.shown.connect(self.invalidate)

    def refresh(self) -> None:
        runs, index = self.document.runs, self.runner.index
        pair = (index - 1, index) if index > 0 else (0, 1)
        for choice, chosen in zip(self.choices, pair, strict=True):
            choice.offer(
                (f"{run_title(k, result)}: {run_settings(result, self.session.catalog)}", k)
                for k, result in enumerate(runs)
            )
            choice.choose(chosen)
        self._start()

    def _start(self) -> None:
        self.compared = None
        self.problem.clear()
        self.session.engine.drop(self)
        if len(runs := self.document.runs) > 1 and self.document.table:
            work = partial(_compare, self.document.table, *(runs[c.value] for c in self.choices))
            self.session.engine.in_thread(self, work, self._show, self.problem.say)

    def _show(self, compared: _Compared) -> None:
        self.compared, changed = compared, compared.comparison.changed
        for figure, plot in zip(self.figures, compared.plots, strict=True):
            figure.draw(plot)
        total = len(compared.comparison.first.rows)
        self.verdict.setText(
            f"Credal Rand index {compared.comparison.rand_index:.3f}. "
            f"{len(changed):,} of {total:,} rows changed. "
            "The clusters on the right are renamed here, to match those on the left."
        )

        def side(title: str, findings: Findings) -> Field:
            sets, which = findings.assignment
            return Field(
                title,
                lambda i: findings.tally.name(sets[which[changed[i]]]) or "outlier",
                lambda: which[changed],
            )

        first, second = compared.findings
        names = Field(
            first.result.spec.id or "row", lambda i: first.row_names[changed[i]], lambda: changed
        )
        self.grid.fill(
            [names, side("on the left", first), side("on the right", second)], len(changed)
        )
        self.select_button.setEnabled(bool(len(changed)))
        self._highlight()

    def _select(self, positions: Rows) -> None:
        if self.compared:
            self.document.select(self.compared.comparison.first.rows[positions])

    def _select_changed(self) -> None:
        if self.compared:
            self._select(self.compared.comparison.changed)

    def _highlight(self) -> None:
        if self.compared:
            positions = self.runner.positions(self.compared.comparison.first)
            for figure in self.figures:
                figure.highlight(positions)
            self.grid.highlight(
                np.flatnonzero(np.isin(self.compared.comparison.changed, positions))
            )
