"""Two runs side by side, with their clusters aligned."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from evframe._frontend import Review, format_score
from evframe.files import Table
from evframe.plots import Listing, Plot
from evframe.runs import Comparison, Findings, RunResult, compare
from evframe_gui._state.document import NO_ROWS, Rows
from evframe_gui._state.session import Session
from evframe_gui._widgets.setup.history import run_settings, run_title
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.grid import Field, Grid
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Choice, Label, Notice, button, column, row

_COMPARED = {
    "accuracy": "accuracy",
    "balanced accuracy": "balanced",
    "AUC": "AUC",
    "MAE": "MAE",
    "RMSE": "RMSE",
    "median width": "width",
    "share certain": "certain",
    "error of certain rows": "their error",
    "ARI": "ARI",
}


class _Compared(NamedTuple):
    comparison: Comparison | None
    """Amounts have none, since they have no sets that could change."""
    findings: list[Findings]
    plots: list[Plot]


def _compare(table: Table, first: RunResult, second: RunResult) -> _Compared:
    pair = [Findings(table, each, file_rows=True) for each in (first, second)]
    if any(Review(findings).is_of_amounts for findings in pair):
        return _Compared(None, pair, [findings.scatter() for findings in pair])
    comparison = compare(first, second)
    a, b = (Findings(table, each, file_rows=True) for each in (comparison.first, comparison.second))
    alike = (
        a.result.spec.features == b.result.spec.features
        and a.result.spec.scale == b.result.spec.scale
    )
    plane = b.plane if alike and "confidence" not in b.answers else replace(a.plane, centers=None)
    return _Compared(comparison, [a, b], [a.scatter(), b.scatter(plane)])


class ComparePage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.compared: _Compared | None = None
        self._changed = NO_ROWS
        self.choices = [Choice("First run"), Choice("Second run")]
        self.figures = [Figure(captioned=False), Figure(captioned=False)]
        self.problem, self.verdict, self.grid = (
            Notice(),
            Label(wrap=True),
            Grid("Rows that changed"),
        )
        self.scores = Grid("Scores of the runs")
        self.scores.picked.connect(
            lambda lines: self.runner.show(self._scored[lines[0]]) if len(lines) else None
        )
        self._scored: list[int] = []
        self.select_button = button("Select them", lambda: self._select(self._changed))
        sides = row(
            *(column(c, (f, 1)) for c, f in zip(self.choices, self.figures, strict=True)),
            spacing=10,
        )
        self.setLayout(
            column(
                self.scores,
                self.problem,
                sides,
                row((self.verdict, 1), self.select_button),
                self.grid,
                margin=8,
            )
        )
        self.grid.setFixedHeight(96)
        for side, (choice, figure) in enumerate(zip(self.choices, self.figures, strict=True)):
            choice.activated.connect(self._start)
            figure.picked.connect(partial(self._select, side=side))
        self.grid.picked.connect(lambda lines: self._select(self._changed[lines]))
        self.document.selection_changed.connect(self._highlight)
        self.runner.shown.connect(self.invalidate)

    def refresh(self) -> None:
        runs, index = self.document.runs, self.runner.index
        pair = (index - 1, index) if index > 0 else (0, 1)
        for choice, chosen in zip(self.choices, pair, strict=True):
            choice.offer(
                (f"{run_title(k, result)}: {run_settings(result, runs, self.session.catalog)}", k)
                for k, result in enumerate(runs)
            )
            choice.choose(chosen)
        self._show_scores()
        self._start()

    def _show_scores(self) -> None:
        runs = self.document.runs
        self._scored = [k for k, result in enumerate(runs) if result.scores]
        self.scores.setVisible(len(self._scored) > 1)
        names = [name for name in _COMPARED if any(name in runs[k].scores for k in self._scored)]
        columns = {
            _COMPARED[name]: [
                format_score(runs[k].scores[name], name) if name in runs[k].scores else ""
                for k in self._scored
            ]
            for name in names
        }
        titles = [run_title(k, runs[k]) for k in self._scored]
        settings = [run_settings(runs[k], runs, self.session.catalog) for k in self._scored]
        self.scores.fill_from(Listing("Scores", {"run": titles, **columns, "settings": settings}))
        self.scores.fit_height(5)

    def _start(self) -> None:
        self.compared = None
        self.problem.clear()
        self.session.engine.drop(self)
        if len(runs := self.document.runs) > 1 and self.document.table:
            work = partial(_compare, self.document.table, *(runs[c.value] for c in self.choices))
            self.session.engine.in_thread(self, work, self._show, self.problem.say)

    def _show(self, compared: _Compared) -> None:
        self.compared, comparison = compared, compared.comparison
        changed = self._changed = comparison.changed if comparison else NO_ROWS
        for figure, plot in zip(self.figures, compared.plots, strict=True):
            figure.draw(plot)
        for part in (self.verdict, self.select_button, self.grid):
            part.setVisible(comparison is not None)
        if comparison is None:
            return
        total = len(comparison.first.rows)
        renamed = " The clusters on the right are renamed to match those on the left."
        self.verdict.setText(
            f"{len(changed):,} of {total:,} rows changed. Agreement, by the credal Rand index: "
            f"{comparison.rand_index:.3f}."
            + (renamed if "groups" in compared.findings[1].task.sections else "")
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
        self.grid.setVisible(bool(len(changed)))
        self._highlight()

    def _select(self, positions: Rows, side: int = 0) -> None:
        if self.compared:
            self.document.select(self.compared.findings[side].result.rows[positions])

    def _highlight(self) -> None:
        if self.compared:
            sides = [self.runner.positions(each.result) for each in self.compared.findings]
            for figure, positions in zip(self.figures, sides, strict=True):
                figure.highlight(positions)
            if self.compared.comparison:
                self.grid.highlight(np.flatnonzero(np.isin(self._changed, sides[0])))
