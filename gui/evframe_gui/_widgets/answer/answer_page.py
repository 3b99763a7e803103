"""The answer of the run on show, in the form that its task calls for."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from evframe_gui._state.session import Session
from evframe_gui._widgets.answer.classes_page import ClassesPage
from evframe_gui._widgets.answer.groups_page import GroupsPage
from evframe_gui._widgets.answer.risk_strip import RiskStrip
from evframe_gui._widgets.answer.verdicts_page import VerdictsPage
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import column

_PAGES = {"groups": GroupsPage, "scores": ClassesPage, "sources": VerdictsPage}
"""By the section that a task leads with."""


class AnswerPage(Page):
    case_opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.risk, self._stack = RiskStrip(session), QStackedWidget()
        self.pages: dict[str, Page] = {}
        self.setLayout(column(self.risk, (self._stack, 1), margin=10, spacing=8))
        self.runner.shown.connect(self._choose)

    def refresh(self) -> None:
        self._choose()

    def _choose(self) -> None:
        """At once, so that no page is asked to show a run of another task."""
        lead = self.runner.findings.task.sections[0] if self.runner.findings else None
        for name, page in self.pages.items():
            page.setVisible(name == lead)
        if lead is None:
            return
        if lead not in self.pages:  # made on first use, since the app starts sooner without
            self.pages[lead] = page = _PAGES[lead](self.session)
            self._stack.addWidget(page)
            if isinstance(page, VerdictsPage):
                page.case_opened.connect(self.case_opened)
        self._stack.setCurrentWidget(self.pages[lead])
