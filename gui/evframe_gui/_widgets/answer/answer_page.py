"""The answer of the run on show, in the form that its task calls for; or its review."""

from __future__ import annotations

from functools import cached_property

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from evframe._frontend import Review
from evframe_gui._state.session import Session
from evframe_gui._widgets.answer.amounts_page import AmountsPage
from evframe_gui._widgets.answer.classes_page import ClassesPage
from evframe_gui._widgets.answer.groups_page import GroupsPage
from evframe_gui._widgets.answer.ranking_page import RankingPage
from evframe_gui._widgets.answer.risk_strip import RiskStrip
from evframe_gui._widgets.answer.verdicts_page import VerdictsPage
from evframe_gui._widgets.review.queues import Queue
from evframe_gui._widgets.review.review_page import ReviewPage
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import column, panel

_PAGES = {
    "groups": GroupsPage,
    "scores": ClassesPage,
    "amounts": AmountsPage,
    "sources": VerdictsPage,
    "ranking": RankingPage,
}


class AnswerPage(Page):
    case_opened = Signal()
    review_toggled = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.risk, self._stack = RiskStrip(session), QStackedWidget()
        self.pages: dict[str, Page] = {}
        self._summary = panel(column(self.risk, (self._stack, 1), spacing=8))
        self._layout = column(self._summary, margin=10)
        self.setLayout(self._layout)
        self.risk.queue_opened.connect(self._review)
        self.runner.shown.connect(self._choose)
        session.opened.connect(self._end_review)

    @property
    def is_reviewing(self) -> bool:
        return self._summary.isHidden()

    @cached_property
    def review(self) -> ReviewPage:
        page = ReviewPage(self.session)
        page.hide()
        page.closed.connect(self._end_review)
        self._layout.addWidget(page)
        return page

    def refresh(self) -> None:
        self._choose()

    def _review(self, kind: type[Queue]) -> None:
        self._summary.hide()
        self.review.open(kind)
        self.review.show()
        self.review_toggled.emit()

    def _end_review(self) -> None:
        if self.is_reviewing:
            self.review.hide()
            self._summary.show()
            self.review_toggled.emit()

    def _choose(self) -> None:
        """At once, so that no page is asked to show a run of another task."""
        lead = _lead(self.runner.review) if self.runner.review else None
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


def _lead(review: Review) -> str:
    is_ranked = review.is_of_new_rows and review.is_learnt and review.result.promise != "none"
    return "ranking" if is_ranked else review.findings.task.sections[0]
