"""The selected row: its own values, its answer, what each column said, and last its masses."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evframe._frontend import listed
from evframe.plots import Listing, interval_plot
from evframe.runs import Findings
from evframe_gui._state.document import Rows
from evframe_gui._state.session import Session
from evframe_gui._widgets.rows.teaching import Teacher
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import STRETCH, Fold, Label, column, panel, scrolling, tip

_MASSES_SHOWN = 5


class _Section(Figure):
    def __init__(self, most_lines: int = 12) -> None:
        super().__init__(most_lines=most_lines)
        self.heading = Label(kind="quiet", wrap=True)
        self.box = panel(column(self.heading, self, spacing=3))
        self.box.hide()

    def open(self, heading: str, hint: str = "") -> None:
        self.heading.say(heading)
        self.box.setToolTip(tip(hint))
        self.box.show()


class Inspector(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.title, self.sentence = Label(kind="heading", wrap=True), Label(wrap=True)
        self.blanks, self.teacher = Label(kind="quiet", wrap=True), Teacher(session)
        self.values, self.intervals, self.masses = _Section(8), _Section(), _Section()
        self.explanations: list[_Section] = []
        self._sections = column(spacing=8)
        folded = panel(column(self.intervals.box, self.masses.box, spacing=8))
        self.fold = Fold("Masses", folded)
        parts = (
            self.values.box,
            self.sentence,
            self._sections,
            self.blanks,
            self.fold,
            folded,
            STRETCH,
        )
        self.setLayout(
            column(
                self.title,
                (scrolling(panel(column(*parts, spacing=8))), 1),
                self.teacher,
                spacing=5,
            )
        )
        self.document.selection_changed.connect(self.invalidate)
        self.runner.shown.connect(self.invalidate)
        self.fold.toggled.connect(self.invalidate)

    def refresh(self) -> None:
        findings, rows, count = (
            self.runner.findings,
            self.runner.selected(),
            len(self.document.selection),
        )
        self.session.engine.drop(self)
        for section in (self.values, self.intervals, self.masses, *self.explanations):
            self.session.engine.drop(section)
            section.box.hide()
        self.blanks.hide()
        self.fold.setVisible(len(rows) == count == 1)
        self.title.setText(
            {0: "No row selected", 1: "1 row selected"}.get(count, f"{count:,} rows selected")
        )
        if findings is None:
            self.sentence.setText("Press Run to get an answer for it." if count else "")
        elif not count:
            self.sentence.setText(
                "Click a point or a line of a table to see that row and why it got its answer. "
                "Drag a box to select several."
            )
            self._show_doubtful(findings)
        elif not len(rows):
            self.sentence.setText("This run has no answer of its own for it.")
        elif count == 1:
            self._show_row(findings, int(rows[0]))
        else:
            self._show_rows(findings, rows)

    def _show_doubtful(self, findings: Findings) -> None:
        def show(listing: Listing) -> None:
            if len(listing):
                name, columns = next(iter(listing.columns)), listing.columns
                section = self._explanation(0)
                section.open(listing.title)
                section.draw(
                    replace(listing, columns={name: columns[name], "could be": columns["could be"]})
                )

        self.session.engine.in_thread(
            self, partial(findings.doubtful, 12), show, self.session.failed.emit
        )

    def _show_row(self, findings: Findings, row: int) -> None:
        result, name, table = findings.result, findings.row_names[row], findings.table
        self.title.setText(f"{result.spec.id}: {name}" if result.spec.id else f"Row {name}")
        names = [
            n for n in findings.task.own_columns(table, result)[0][:300] if n != result.spec.id
        ]
        if names and not result.dissimilarities:
            self.values.open("")
            cells = [table[n].cell(int(result.rows[row])) or "(blank)" for n in names]
            self.values.draw(Listing("Its values", {"column": names, "value": cells}))
        self.sentence.setText(" ".join(findings.row_story(row)))
        blank = [f.name for f in findings.subject.columns if f.take(slice(row, row + 1)).blank[0]]
        self.blanks.say(f"Blank, and so no help: {listed(blank)}." if blank else "")
        self._explain("row", row)
        if self.fold.isChecked():
            self._show_masses(findings, row)

    def _show_masses(self, findings: Findings, row: int) -> None:
        self.intervals.open(
            "From belief to plausibility",
            "Belief is the support that is certain. Plausibility adds all that is not against it.",
        )
        self.intervals.draw(interval_plot(findings.result.masses, row))
        sets, which, masses = findings.result.masses[[row]].largest(_MASSES_SHOWN)
        kept = masses[0] >= min(5e-4, masses.max())
        names = [findings.tally.name(sets[j]) or "none (outlier)" for j in which[0, kept]]
        self.masses.open(
            "Largest masses", "A mass is the share of the evidence for exactly that set."
        )
        self.masses.draw(Listing("Masses", {"set": names, "mass": masses[0, kept]}))

    def _show_rows(self, findings: Findings, rows: Rows) -> None:
        sets, which = findings.assignment
        sizes = {sets[j]: int(size) for j, size in enumerate(np.bincount(which[rows])) if size}
        tally = replace(findings.tally, sizes=sizes)
        self.sentence.setText(f"{tally.headline()}.")
        largest = sorted(sizes, key=lambda members: -sizes[members])[:8]
        names = [tally.name(members) or "none (outlier)" for members in largest]
        self.values.open("")
        self.values.draw(
            Listing("Selection", {"could be": names, "rows": [sizes[A] for A in largest]})
        )
        if len(rows) == 2:
            self._explain("pair", tuple(rows.tolist()))

    def _explanation(self, k: int) -> _Section:
        while len(self.explanations) <= k:
            section = _Section()
            self.explanations.append(section)
            section.picked.connect(self.runner.select)
            self._sections.addWidget(section.box)
        return self.explanations[k]

    def _explain(self, kind: str, argument: Any) -> None:
        for k, view in enumerate(self.runner.views(kind)):
            section = self._explanation(k)
            section.open(view.title)
            section.wait()
            self.runner.ask(section, view.name, {kind: argument}, section.draw, section.fail)
