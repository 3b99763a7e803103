"""The selected row: in a sentence, as intervals, as masses, and as its method explains it."""

from __future__ import annotations

from typing import Any

import numpy as np

from evframe.plots import Listing, interval_plot
from evframe.runs import Findings, Tally
from evframe_gui._state.document import Rows
from evframe_gui._state.session import Session
from evframe_gui._widgets.rows.teaching import Teacher
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import STRETCH, Label, column, panel, scrolling, tip

_MASSES_SHOWN = 5


class _Section(Figure):
    def __init__(self) -> None:
        super().__init__(compact=True)
        self.heading = Label(kind="quiet", wrap=True)
        self.box = panel(column(self.heading, self, spacing=3))
        self.box.hide()

    def open(self, heading: str, hint: str = "") -> None:
        self.heading.setText(heading)
        self.box.setToolTip(tip(hint))
        self.box.show()


class Inspector(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.title, self.sentence = Label(kind="heading", wrap=True), Label(wrap=True)
        self.teacher = Teacher(session)
        self.intervals, self.masses = _Section(), _Section()
        self.explanations: list[_Section] = []
        self._sections = column(self.intervals.box, self.masses.box, spacing=8)
        body = panel(column(self.sentence, self._sections, STRETCH, spacing=8))
        self.setLayout(column(self.title, (scrolling(body), 1), self.teacher, spacing=5))
        self.document.selection_changed.connect(self.invalidate)
        self.runner.shown.connect(self.invalidate)

    def refresh(self) -> None:
        findings, rows, count = (
            self.runner.findings,
            self.runner.selected(),
            len(self.document.selection),
        )
        for section in (self.intervals, self.masses, *self.explanations):
            self.session.engine.drop(section)
            section.box.hide()
        self.title.setText(
            {0: "No row selected", 1: "1 row selected"}.get(count, f"{count:,} rows selected")
        )
        if findings is None:
            self.sentence.setText("Choose a method and press Run." if self.document.table else "")
        elif not len(rows):
            self.sentence.setText(
                "This run left it out, because it has a blank cell."
                if count
                else "Click a point or a line of the table to see what the method makes of that "
                "row. Drag a box to select several."
            )
        elif count == 1:
            self._show_row(findings, int(rows[0]))
        else:
            self._show_rows(findings, rows)

    def _show_row(self, findings: Findings, row: int) -> None:
        result, name = findings.result, findings.row_names[row]
        self.title.setText(f"{result.spec.id}: {name}" if result.spec.id else f"Row {name}")
        self.sentence.setText(f"{findings.sentence(row)} {findings._truth(row)}".strip())
        self.intervals.open(
            "From belief to plausibility",
            "Belief is the support that is certain. Plausibility adds all that is not against it.",
        )
        self.intervals.draw(interval_plot(result.masses, row))
        sets, which, masses = result.masses[[row]].largest(_MASSES_SHOWN)
        kept = masses[0] >= min(5e-4, masses.max())
        names = [findings.tally.name(sets[j]) or "none (outlier)" for j in which[0, kept]]
        self.masses.open(
            "Largest masses", "A mass is the share of the evidence for exactly that set."
        )
        self.masses.draw(Listing("Masses", {"set": names, "mass": masses[0, kept]}))
        self._explain("row", row)

    def _show_rows(self, findings: Findings, rows: Rows) -> None:
        (sets, which), whole = findings.assignment, findings.tally
        sizes = {sets[j]: int(size) for j, size in enumerate(np.bincount(which[rows])) if size}
        tally = Tally(whole.frame, sizes, whole.task, whole.status_rule)
        self.sentence.setText(f"{tally.headline()}.")
        largest = sorted(sizes, key=lambda members: -sizes[members])[:8]
        names = [tally.name(members) or "none (outlier)" for members in largest]
        self.masses.open("Where they are")
        self.masses.draw(Listing("Selection", {"set": names, "rows": [sizes[A] for A in largest]}))
        if len(rows) == 2:
            self._explain("pair", tuple(rows.tolist()))

    def _explain(self, kind: str, argument: Any) -> None:
        views = self.runner.views(kind)
        for _ in views[len(self.explanations) :]:
            self.explanations.append(section := _Section())
            self._sections.addWidget(section.box)
        for view, section in zip(views, self.explanations, strict=False):
            section.open(view.title)
            section.wait()
            self.runner.ask(section, view.name, {kind: argument}, section.draw, section.fail)
