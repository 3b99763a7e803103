"""A new file's rows, from the likeliest to be of a class, each with its reasons."""

from __future__ import annotations

from functools import partial

import numpy as np

from evframe._frontend import Review
from evframe_gui._state.document import Rows
from evframe_gui._state.session import Session
from evframe_gui._widgets.rows import fields
from evframe_gui._widgets.shared.grid import Field, Grid
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import STRETCH, Choice, Label, column, row
from evframe_gui._widgets.shared.tiles import Tiles


class RankingPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tiles, self.heading = Tiles(), Label(kind="heading")
        self.interest, self.grid = Choice("Class of interest", least=12), Grid("Ranked rows")
        top = row(self.heading, self.interest, STRETCH)
        self.setLayout(column(self.tiles, top, (self.grid, 1)))
        self.interest.activated.connect(self._rank)
        self.grid.picked.connect(self.runner.select)
        self.document.selection_changed.connect(self._highlight)
        self.runner.shown.connect(self.invalidate)
        session.reasons.arrived.connect(self.grid.repaint_cells)

    def refresh(self) -> None:
        if not (review := self.runner.review):
            return
        self.tiles.show_scores(review.findings)
        self.interest.setVisible(not review.is_of_amounts)
        if review.is_of_amounts:
            self.heading.setText("The highest estimates first")
            self.interest.offer([])
        else:
            self.heading.setText("Ranked by the chance of")
            chosen, frame = self.interest.currentText(), [*map(str, review.result.masses.frame)]
            self.interest.offer((name, k) for k, name in enumerate(frame))
            self.interest.choose(frame.index(chosen) if chosen in frame else review.interest)
        self._rank()

    def _rank(self) -> None:
        if review := self.runner.review:
            self.grid.fill([], 0)
            values = review.ranking(self.interest.value)[1]
            work, show = (
                partial(np.argsort, -values, kind="stable"),
                partial(self._show, review, values),
            )
            self.session.engine.in_thread(self, work, show, self.session.failed.emit)

    def _show(self, review: Review, values: np.ndarray, order: Rows) -> None:
        findings, answers = review.findings, fields.answer_fields(review)
        if review.is_of_amounts:
            shown = [answers[name] for name in ("estimate", "low", "high", "status")]
        else:
            chance = Field("chance", lambda i: f"{values[i]:.0%}", lambda: values, numeric=True)
            shown = [chance, answers["status"]]
        if target := review.result.spec.target:
            shown.append(fields.own_field(findings, target))
        if review.has_reasons:
            shown.append(fields.reasons_field(self.session.reasons))
        self.grid.fill([fields.name_field(findings), *shown], len(order))
        self.grid.restrict(order)
        self.grid.give_each_row(2 if review.has_reasons else 1)
        self.grid.fit_width(wrap=False)
        self._highlight()

    def _highlight(self) -> None:
        if not self._stale and len(self.grid.lines):
            self.grid.highlight(self.runner.selected())
