"""Purpose and method on the left, the table and its answer in the middle, one row on the right."""

from __future__ import annotations

from PySide6.QtWidgets import QSplitter, QTabWidget

from evframe import Remedy
from evframe._frontend import counted, format_score
from evframe.runs import Findings
from evframe_gui._state.session import Session
from evframe_gui._state.specs import needs_the_user
from evframe_gui._widgets.answer.answer_page import AnswerPage
from evframe_gui._widgets.answer.report_page import ReportPage
from evframe_gui._widgets.details.compare_page import ComparePage
from evframe_gui._widgets.details.gallery import DetailsPage, MapsPage
from evframe_gui._widgets.details.sweep_page import SweepPage
from evframe_gui._widgets.rows.inspector import Inspector
from evframe_gui._widgets.rows.scatter_page import ScatterPage
from evframe_gui._widgets.setup.history import History
from evframe_gui._widgets.setup.method_panel import MethodPanel
from evframe_gui._widgets.setup.purpose_panel import PurposePanel
from evframe_gui._widgets.shared.messages import Messages
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Elided, Notice, button, column, panel, row, tip
from evframe_gui._widgets.table.cells_page import CellsPage
from evframe_gui._widgets.table.columns_page import ColumnsPage
from evframe_gui._widgets.window.commands import Commands


class Workbench(QSplitter):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__(childrenCollapsible=False)
        self._session, self._runner, self._commands = session, session.runner, commands
        self._turn_to_answer = False
        self.purpose, self.method, self.history = (
            PurposePanel(session),
            MethodPanel(session),
            History(session),
        )
        self.columns, self.cells = ColumnsPage(session), CellsPage(session, commands.confirm)
        self.answer, self.scatter = AnswerPage(session), ScatterPage(session)
        self.details, self.maps = DetailsPage(session), MapsPage(session)
        self.sweep, self.compare = SweepPage(session, self.method.commit), ComparePage(session)
        self.report = ReportPage(session, commands.export_report, commands.export_table)
        self.inspector, self.tabs = Inspector(session), QTabWidget()
        pages = {
            "Columns": self.columns,
            "Cells": self.cells,
            "Answer": self.answer,
            "Rows": self.scatter,
            "Details": self.details,
            "Maps": self.maps,
            "Choose": self.sweep,
            "Compare": self.compare,
            "Report": self.report,
        }
        for title, page in pages.items():
            self.tabs.addTab(page, title)
        self.headline, self.scores = Elided(kind="title"), Elided(kind="quiet")
        self.report_button = button("Save report…", commands.export_report)
        self.problem, self.messages = Notice(), Messages()

        top = row((panel(column(self.headline, self.scores, spacing=0)), 1), self.report_button)
        middle = column(top, self.problem, self.messages, (self.tabs, 1), spacing=4)
        middle.setContentsMargins(0, 6, 8, 8)
        left = panel(column(self.purpose, (self.method, 1), self.history, margin=8, spacing=8))
        self.right = panel(column(self.inspector))
        self.inspector.setContentsMargins(0, 8, 8, 8)
        for part in (left, panel(middle), self.right):
            self.addWidget(part)
        self.setStretchFactor(1, 1)
        left.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 34)
        self.right.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 38)
        self.setSizes([1, 10_000, 1])

        self._runner.shown.connect(self._follow)
        self._runner.finished.connect(self._show_answer)
        self._runner.failed.connect(self.problem.say)
        self._runner.busy_changed.connect(
            lambda: self.problem.clear() if self._runner.busy else None
        )
        self.tabs.currentChanged.connect(self._arrange)
        session.unreadable.connect(lambda: self.tabs.setCurrentWidget(self.cells))
        session.opened.connect(self._show_opened)
        session.document.changed.connect(
            lambda fields: self._speak() if "profiles" in fields else None
        )
        session.document.selection_changed.connect(self._arrange)
        for source in (self.problem, self.messages, self.cells.problem):
            source.remedied.connect(self._remedy)
        self._follow()

    @property
    def page(self) -> Page:
        page = self.tabs.currentWidget()
        assert isinstance(page, Page)
        return page

    def _remedy(self, remedy: Remedy) -> None:
        self.problem.clear()
        if needs_the_user(remedy) and "group" in remedy.spec:
            self.purpose.questions["group"].showPopup()
        elif needs_the_user(remedy):
            self.tabs.setCurrentWidget(self.cells if remedy.options else self.columns)
        elif remedy.options and len(self._session.document.runs) > 1:  # reading again ends them
            self._commands.confirm(lambda: self._session.remedy(remedy))
        else:
            self._session.remedy(remedy)

    def _show_opened(self) -> None:
        self.problem.clear()
        if self.page is not self.cells or not self._session.read_options:
            self.tabs.setCurrentWidget(self.columns)
        self._turn_to_answer = bool(self._session.document.runs)

    def _show_answer(self) -> None:
        self._turn_to_answer = self.page in (self.columns, self.cells, self.sweep)

    def _follow(self) -> None:
        findings = self._runner.findings
        result = findings.result if findings else None
        installed = result and result.algorithm in self._session.catalog.registry.algorithms
        of_a_run = dict.fromkeys(
            (self.answer, self.scatter, self.details, self.report), (result, "Press Run first.")
        )
        needs = of_a_run | {
            self.compare: (result and len(self._session.document.runs) > 1, "It takes two runs.")
        }
        wanted, mapped = (
            self.page,
            bool(findings and installed and findings.task.has_maps(findings.result)),
        )
        if not needs.get(wanted, (True,))[0] or (wanted is self.maps and not mapped):
            wanted = self.answer if result else self.columns
        if findings and self._turn_to_answer:
            wanted = self.answer if "confidence" in findings.answers else self.scatter
            self._turn_to_answer = False
        for page, (met, reason) in needs.items():
            self.tabs.setTabEnabled(self.tabs.indexOf(page), bool(met))
            self.tabs.setTabToolTip(self.tabs.indexOf(page), "" if met else tip(reason))
        self.tabs.setTabVisible(self.tabs.indexOf(self.maps), mapped)
        self.tabs.setCurrentWidget(wanted)
        self.report_button.setVisible(bool(result))
        self.headline.setText(
            findings.tally.headline() if findings else "Check the columns, then press Run"
        )
        self.scores.say(_subtitle(findings) if findings else "")
        self._speak()
        self._arrange()

    def _speak(self) -> None:
        findings, document = self._runner.findings, self._session.document
        notes = document.table.notes if document.table else ()
        if findings:
            warnings = [
                *filter(None, dict.fromkeys([*findings.warnings(), findings.tally.advice()]))
            ]
            self.messages.say(warnings, [*notes, *findings.result.notes], brief=True)
        else:
            problems = [
                p.problem
                for name, p in document.profiles.items()
                if p.problem and document.role(name) == "feature"
            ]
            wanted = document.as_job and "features" in self._runner.task.settings
            self.messages.say(problems, [*notes, *(document.hints if wanted else ())])

    def _arrange(self) -> None:
        """The inspector takes room only where rows can be picked."""
        picks = self._runner.findings and self.page in (self.answer, self.scatter, self.maps)
        selected = len(self._session.document.selection) and self.page not in (
            self.columns,
            self.report,
        )
        self.right.setVisible(bool(picks or selected))


def _subtitle(findings: Findings) -> str:
    result, task = findings.result, findings.task
    parts = [result.title, counted(len(result.masses.frame), task.noun)]
    parts += [
        f"{task.score_prefix}{name} {format_score(value, name)}"
        for name, value in result.scores.items()
    ][:1]
    return " · ".join(parts if result.promise != "none" else [*parts, f"by {findings.tally.rule}"])
