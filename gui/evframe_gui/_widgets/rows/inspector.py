"""The selected row: its answer and reasons, its values, what each column said, and its masses."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from evframe._frontend import Review, amount_text, listed
from evframe.plots import Listing, interval_plot
from evframe.runs import Findings
from evframe_gui._state.document import Rows
from evframe_gui._state.session import Session
from evframe_gui._widgets.rows.teaching import Teacher
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import STRETCH, Fold, Label, column, panel, scrolling, tip

_MASSES_SHOWN, _BRIEF_SET = 5, 50
_FEW_VALUES, _MANY_VALUES = 8, 18


def row_title(findings: Findings, row: int) -> str:
    id, name = findings.result.spec.id, findings.row_names[row]
    return f"{id}: {name}" if id else f"{findings.task.unit.capitalize()} {name}"


def values_listing(cells: dict[str, str]) -> Listing:
    values = [cell or "(blank)" for cell in cells.values()]
    return Listing("Its values", {"column": [*cells], "value": values})


def in_lines(reasons: str) -> str:
    """As sentences."""
    return "\n".join(f"{side[:1].upper()}{side[1:]}" for side in reasons.split("; "))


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
        self.reasons = Label(wrap=True)
        self.blanks, self.teacher = Label(kind="quiet", wrap=True), Teacher(session)
        self.values, self.intervals, self.masses = _Section(_FEW_VALUES), _Section(), _Section()
        self.explanations: list[_Section] = []
        self._sections = column(spacing=8)
        folded = panel(column(self.intervals.box, self.masses.box, spacing=8))
        self.fold = Fold("Masses", folded)
        parts = (
            self.sentence,
            self.reasons,
            self.values.box,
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
        session.reasons.arrived.connect(self._show_reasons)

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
        self._show_reasons()
        has_sets = self.runner.review is not None and not self.runner.review.is_of_amounts
        self.fold.setVisible(len(rows) == count == 1 and has_sets)
        self.title.setText(
            {0: "No row selected", 1: "1 row selected"}.get(count, f"{count:,} rows selected")
        )
        if not (review := self.runner.review) or findings is None:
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
            self._show_row(review, int(rows[0]))
        else:
            self._show_rows(review, rows)

    def _show_doubtful(self, findings: Findings) -> None:
        def show(listing: Listing) -> None:
            if len(listing):
                name, columns = next(iter(listing.columns)), listing.columns
                section = self._explanation(0)
                section.open(listing.title)
                is_brief = max(map(len, columns.get("could be", [""]))) <= _BRIEF_SET
                wanted = ("could be", "interval") if is_brief else ("leans to",)
                answer = next(title for title in wanted if title in columns)
                section.draw(replace(listing, columns={k: columns[k] for k in (name, answer)}))

        self.session.engine.in_thread(
            self, partial(findings.doubtful, 12), show, self.session.failed.emit
        )

    def _show_reasons(self) -> None:
        rows = self.runner.selected()
        is_one = self.isVisible() and len(rows) == len(self.document.selection) == 1
        is_wanted = is_one and not self.runner.views("row")  # a method's own account is fuller
        self.reasons.say(in_lines(self.session.reasons.of(int(rows[0]))) if is_wanted else "")

    def _show_row(self, review: Review, row: int) -> None:
        findings = review.findings
        self.title.setText(row_title(findings, row))
        if (cells := review.cells(row)) and not findings.result.dissimilarities:
            self.values.open("")
            self.values.most_lines = _FEW_VALUES if self.runner.views("row") else _MANY_VALUES
            self.values.draw(values_listing(cells))
        self.sentence.setText(" ".join(findings.row_story(row)))
        blank = [f.name for f in findings.subject.columns if f.take(slice(row, row + 1)).blank[0]]
        self.blanks.say(f"Blank, and so no help: {listed(blank)}." if blank else "")
        self._explain("row", row)
        if self.fold.isChecked() and not review.is_of_amounts:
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

    def _show_rows(self, review: Review, rows: Rows) -> None:
        findings = review.findings
        if review.is_of_amounts:
            ends = map(amount_text, np.quantile(review.result.labels[rows], [0, 1, 0.5]))
            self.sentence.setText("Their estimates run from {} to {}, median {}.".format(*ends))
            return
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
            question = methodcaller("view", view.name, **{kind: argument})
            self.runner.ask(section, question, section.draw, section.fail)
