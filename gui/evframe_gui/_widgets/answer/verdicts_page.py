"""A fusion's sources and its disputed cases."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget

from evframe.files import SourceTable
from evframe.plots import Listing, Plot
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Label, button, column, row

_MOST_DISPUTED = 5000


class VerdictsPage(Page):
    case_opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.chart, self.sources, self.disputed = Figure(), Figure(), Figure(captioned=False)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.chart, "How far to trust each source")
        self.tabs.addTab(self.sources, "The sources in figures")
        self.heading = Label(kind="heading")
        self.open_button = button("Open this case in the editor", self._open)
        self.setLayout(
            column((self.tabs, 1), row((self.heading, 1), self.open_button), (self.disputed, 1))
        )
        self.link(self.disputed)
        self.runner.shown.connect(self.invalidate)
        self.document.selection_changed.connect(self._follow)

    def refresh(self) -> None:
        if not (findings := self.runner.findings):
            return
        charts = (item for item in findings.result.plots if isinstance(item, Plot) and item.y_ticks)
        self.chart.draw(next(charts, None))
        self.sources.draw(findings.task.further_sheets(findings.result).get("Sources"))
        self.session.engine.in_thread(
            self, partial(findings.disputed, _MOST_DISPUTED), self._show, self.disputed.fail
        )
        self._follow()

    def _show(self, disputed: Listing) -> None:
        self.disputed.draw(disputed)
        self.heading.setText(
            "Disputed cases, the most doubtful first" if len(disputed) else "No case is disputed"
        )

    def _follow(self) -> None:
        self.open_button.setEnabled(len(self.runner.selected()) == 1)

    def _open(self) -> None:
        def opened(sources: SourceTable) -> None:
            self.document.set_sources(sources)
            self.case_opened.emit()

        if findings := self.runner.findings:
            work = partial(findings.subject.sources_of, int(self.runner.selected()[0]))
            self.session.engine.in_thread((self, "case"), work, opened, self.session.failed.emit)
