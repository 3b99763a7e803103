"""How far off the estimates of an amount are, and what drives them."""

from __future__ import annotations

from PySide6.QtWidgets import QTabWidget

from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import STRETCH, Label, column, panel, scrolling
from evframe_gui._widgets.shared.tiles import Drivers, Tiles


class AmountsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tiles, self.figure, self.drivers = Tiles(), Figure(), Drivers(session)
        self.caveat = Label(kind="quiet", wrap=True)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.figure, "Estimates against truths")
        driving = panel(column(self.drivers, self.caveat, STRETCH, margin=8))
        self.tabs.addTab(scrolling(driving, plain=True), "What drives them")
        self.setLayout(column(self.tiles, (self.tabs, 1), spacing=4))
        self.link(self.figure)
        self.runner.shown.connect(self.invalidate)

    def refresh(self) -> None:
        if findings := self.runner.findings:
            self.tiles.show_scores(findings)
            self.caveat.say(findings.task.caveat(findings.result))
            self.drivers.show_for(findings)
            self.session.engine.in_thread(
                self, findings.scatter, self.figure.draw, self.figure.fail
            )
