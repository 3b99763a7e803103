"""A classifier's scores, its confusion matrix, what drives it, and what its errors cost."""

from __future__ import annotations

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableWidget

from evframe._frontend import Review
from evframe.runs import Findings
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.matrix import Matrix
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import (
    STRETCH,
    Fold,
    Label,
    Notice,
    button,
    column,
    panel,
    row,
    scrolling,
    tip,
)
from evframe_gui._widgets.shared.tiles import Drivers, Tiles

ASK = "ask"
_MOST_CLASSES, _MOST_IN_MATRIX, _MOST_CONFUSIONS = 40, 15, 8


class ClassesPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tiles, self.drivers = Tiles(), Drivers(session)
        self.confusion, self.costs = Matrix("Confusion matrix"), Matrix("Costs")
        self.confusion.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.confusion.cellClicked.connect(self._select)
        self.confusion.cellActivated.connect(self._select)
        self.caveat, self.plan, self.problem = (
            Label(kind="quiet", wrap=True),
            Label(wrap=True),
            Notice(),
        )
        self.apply_button = button("Decide by these costs", self._apply)
        hint = Label(
            "Type what each answer costs for each true class, and what asking a person costs.",
            "quiet",
            wrap=True,
        )
        costing = panel(
            column(hint, self.costs, row(self.apply_button, STRETCH), self.problem, self.plan)
        )
        self.fold = Fold("Costs", costing)
        self.heading, self.commonest = (
            Label(kind="heading", wrap=True),
            Figure(most_lines=_MOST_CONFUSIONS),
        )
        body = column(
            self.tiles,
            self.heading,
            self.confusion,
            self.commonest,
            self.caveat,
            self.drivers,
            self.fold,
            costing,
            STRETCH,
            spacing=8,
        )
        self.setLayout(column(scrolling(panel(body), plain=True)))
        self.runner.shown.connect(self.invalidate)
        appearance().changed.connect(self.invalidate)

    def refresh(self) -> None:
        if not (review := self.runner.review):
            return
        findings, result = review.findings, review.result
        names = [*map(str, result.masses.frame)]
        self.tiles.show_scores(findings)
        self.drivers.show_for(findings)
        self.caveat.say(findings.task.caveat(result))
        fits = len(names) <= _MOST_CLASSES and findings.truth is not None
        self._show_errors(review, names)
        takes_costs = fits and "confidence" in findings.answers
        self.fold.setVisible(takes_costs)
        self.fold.setChecked(self.fold.isChecked() and takes_costs)
        if fits:
            self._show_costs(findings, names)

    def _show_errors(self, review: Review, names: list[str]) -> None:
        is_known, is_small = review.findings.truth is not None, len(names) <= _MOST_IN_MATRIX
        self.heading.setVisible(is_known)
        self.confusion.setVisible(is_known and is_small)
        self.commonest.setVisible(is_known and not is_small)
        if is_known and is_small:
            self.heading.setText("What each class was called. Click a cell to select its rows.")
            self._show_confusion(review.findings, names)
        elif is_known:
            self.commonest.draw(listing := review.confusions(_MOST_CONFUSIONS))
            self.heading.setText(listing.title)

    def _show_confusion(self, findings: Findings, names: list[str]) -> None:
        assert findings.truth is not None
        counts, known = (
            np.zeros((len(names), len(names)), int),
            (findings.truth >= 0) & findings.judged,
        )
        np.add.at(counts, (findings.truth[known], findings.result.labels[known]), 1)
        totals = np.pad(counts, (0, 1))
        totals[-1], totals[:-1, -1] = [*counts.sum(axis=0), counts.sum()], counts.sum(axis=1)
        brief = len(names) > 5
        down, across = (
            [name if brief else f"{verb} {name}" for name in names] for verb in ("truly", "called")
        )
        self.confusion.fill(
            [*down, "total"], [*across, "total"], [[f"{n:,}" for n in line] for line in totals]
        )
        for (i, j), count in np.ndenumerate(counts):
            share, color = (
                count / max(totals[i, -1], 1),
                appearance().tone("accent") if i == j else QColor("#e6782a"),
            )
            color.setAlphaF(0.08 + 0.55 * share if count else 0)
            if item := self.confusion.item(i, j):
                item.setBackground(color)
                item.setToolTip(
                    tip(f"{share:.0%} of the rows of {names[i]} were called {names[j]}.")
                )

    def _show_costs(self, findings: Findings, names: list[str]) -> None:
        given = findings.result.spec.costs
        usual = {
            name: {other: float(other != name) for other in names} | {ASK: 0.2} for name in names
        }
        texts = [
            [f"{row[action]:g}" if action in row else "" for action in (*names, ASK)]
            for row in ((given or usual)[n] for n in names)
        ]
        self.costs.fill(
            [f"truly {name}" for name in names],
            [*(f"answer {name}" for name in names), "ask a person"],
            texts,
        )
        cost = findings.result.scores.get("mean cost")
        self.plan.say(
            f"{findings.story()[-1]} The mean cost is {cost:.3g} a row."
            if given and cost is not None
            else ""
        )

    def _select(self, line: int, place: int) -> None:
        findings, last = self.runner.findings, self.confusion.rowCount() - 1
        if findings and findings.truth is not None:
            truly = findings.truth >= 0 if line == last else findings.truth == line
            truly &= findings.judged
            self.runner.select(
                np.flatnonzero(truly & ((findings.result.labels == place) | (place == last)))
            )

    def _apply(self) -> None:
        if not (findings := self.runner.findings):
            return
        names, costs = [*map(str, findings.result.masses.frame)], dict[str, dict[str, float]]()
        self.problem.clear()
        for i, truth in enumerate(names):
            for j, action in enumerate([*names, ASK]):
                item = self.costs.item(i, j)
                try:
                    if text := item.text().strip() if item else "":
                        costs.setdefault(truth, {})[action] = float(text.replace(",", "."))
                except ValueError:
                    self.problem.say(f"{text!r} is not a number.")
                    return
        self.runner.set_costs(costs, self.problem.say)
