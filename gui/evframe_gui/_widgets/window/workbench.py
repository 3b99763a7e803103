"""Purpose and method on the left, the table and its answer in the middle, one row on the right."""

from __future__ import annotations

from PySide6.QtWidgets import QSplitter, QTabWidget

from evframe import Remedy
from evframe._frontend import Review, counted, format_score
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
from evframe_gui._widgets.setup.scoring_panel import ScoringPanel
from evframe_gui._widgets.shared.messages import Messages
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import (
    Elided,
    Label,
    Notice,
    button,
    column,
    panel,
    row,
    tip,
)
from evframe_gui._widgets.table.cells_page import CellsPage
from evframe_gui._widgets.table.columns_page import ColumnsPage
from evframe_gui._widgets.window.commands import Commands


class Workbench(QSplitter):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__(childrenCollapsible=False)
        self._session, self._runner, self._commands = session, session.runner, commands
        self._document = session.document
        self._turn_to_answer = self._offers_sweep = False
        self.name, self.size_label = Elided(kind="heading"), Label(kind="quiet")
        self.purpose, self.method = PurposePanel(session), MethodPanel(session)
        self.scoring = ScoringPanel(session, commands.score_file, commands.export.model)
        self.history = History(session)
        self.columns, self.cells = ColumnsPage(session), CellsPage(session, commands.confirm)
        self.answer, self.scatter = AnswerPage(session), ScatterPage(session)
        self.details, self.maps = DetailsPage(session), MapsPage(session)
        self.sweep, self.compare = SweepPage(session, self.method.commit), ComparePage(session)
        self.report = ReportPage(session, commands.export.report, commands.export.table)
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
        self.report_button = button("Save report…", commands.export.report)
        self.problem, self.messages = Notice(), Messages()

        titles = panel(column(self.headline, self.scores, spacing=0))
        top = row((titles, 1), self.messages.more, self.report_button, spacing=12)
        middle = column(self.problem, self.messages, top, (self.tabs, 1), spacing=4)
        middle.setContentsMargins(0, 6, 8, 8)
        setup = self.purpose, (self.method, 1), (self.scoring, 1), self.history
        left = panel(column(row((self.name, 1), self.size_label), *setup, margin=8, spacing=6))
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
        self._runner.busy_changed.connect(self._show_busy)
        self.tabs.currentChanged.connect(self._arrange)
        self.answer.review_toggled.connect(self._arrange)
        self.method.sweep_wanted.connect(self.open_sweep)
        session.unreadable.connect(lambda: self.tabs.setCurrentWidget(self.cells))
        session.opened.connect(self._show_opened)
        self._document.changed.connect(self._follow_document)
        self._document.selection_changed.connect(self._arrange)
        for source in (self.problem, self.messages, self.cells.problem):
            source.remedied.connect(self._remedy)
        self._follow()

    @property
    def page(self) -> Page:
        page = self.tabs.currentWidget()
        assert isinstance(page, Page)
        return page

    def run(self) -> None:
        self._runner.start() if self._runner.model else self.method.run()

    def open_sweep(self) -> None:
        self._offers_sweep = True
        self._follow()
        self.tabs.setCurrentWidget(self.sweep)

    def find_row(self) -> None:
        among_cells = self.page is self.cells or not self._runner.review
        self.tabs.setCurrentWidget(self.cells if among_cells else self.scatter)
        self.scatter.tabs.setCurrentWidget(self.scatter.table)
        search = (self.cells if among_cells else self.scatter.table).finder.search
        search.setFocus()
        search.selectAll()

    def _remedy(self, remedy: Remedy) -> None:
        self.problem.clear()
        if needs_the_user(remedy):
            self._point_at(remedy)
        elif remedy.options and len(self._document.runs) > 1:  # reading again ends them
            self._commands.confirm(lambda: self._session.remedy(remedy))
        else:
            self._session.remedy(remedy)

    def _point_at(self, remedy: Remedy) -> None:
        """The place where the user can say what the remedy leaves open."""
        choices = self.purpose.questions | {"algorithm": self.method.choice}
        if asked := [c for name, c in choices.items() if name in remedy.spec and c.isVisible()]:
            asked[0].showPopup()
        elif "within" in remedy.spec and self._runner.review:
            self.tabs.setCurrentWidget(self.answer)
            self.answer.risk.within.setFocus()
        else:
            self.tabs.setCurrentWidget(self.cells if remedy.options else self.columns)

    def _show_opened(self) -> None:
        self.problem.clear()
        self._offers_sweep = False
        if self.page is not self.cells or not self._session.read_options:
            self.tabs.setCurrentWidget(self.cells if self._document.model else self.columns)
        self._follow()
        self._turn_to_answer = bool(self._document.runs)

    def _show_answer(self) -> None:
        self._turn_to_answer = self.page in (self.columns, self.cells, self.sweep)

    def _show_busy(self) -> None:
        if self._runner.busy:
            self.problem.clear()
        self._show_headline()

    def _follow_document(self, fields: set[str]) -> None:
        if "model" in fields:
            self._follow()
        elif "profiles" in fields:
            self._speak()

    def _follow(self) -> None:
        """Only the tabs that have something to show are there."""
        review, document = self._runner.review, self._document
        installed = review and review.result.algorithm in self._session.catalog.registry.algorithms
        is_scoring, table = document.model is not None, document.table
        is_there = dict.fromkeys(
            (self.answer, self.scatter, self.details, self.report), bool(review)
        )
        is_there |= {
            self.columns: not is_scoring,
            self.cells: True,
            self.maps: bool(
                review
                and installed
                and not review.is_of_new_rows
                and review.findings.task.has_maps(review.result)
            ),
            self.sweep: self._offers_sweep and not is_scoring,
            self.compare: bool(review) and len(document.runs) > 1,
        }
        wanted = next(
            page for page in (self.page, self.answer, self.columns, self.cells) if is_there[page]
        )
        if review and self._turn_to_answer:
            wanted = self.answer if "outlier_score" in review.findings.answers else self.scatter
            self._turn_to_answer = False
        self.tabs.setTabVisible(self.tabs.indexOf(wanted), True)
        self.tabs.setCurrentWidget(wanted)
        for page, there in is_there.items():
            self.tabs.setTabVisible(self.tabs.indexOf(page), there)
        for part in (self.purpose, self.method, self.scoring):
            part.setVisible((part is self.scoring) == is_scoring)
        self.name.setText(table.name if table else "No table")
        self.size_label.setText(f"{len(table):,} rows" if table else "")
        self.size_label.setToolTip(tip(table.path if table else ""))
        self.report_button.setVisible(bool(review))
        self._show_headline()
        self._speak()
        self._arrange()

    def _show_headline(self) -> None:
        review, document = self._runner.review, self._document
        if review:
            self.headline.setText(_headline(review))
        elif not document.model:
            self.headline.setText("Check the columns, then press Run")
        else:
            self.headline.setText("Scoring…" if self._runner.busy else "Open a file to score it")
        self.scores.say(_subtitle(review) if review else "")

    def _speak(self) -> None:
        review, document = self._runner.review, self._document
        notes = document.table.notes if document.table else ()
        if review:
            findings = review.findings
            warnings = [
                *filter(None, dict.fromkeys([*findings.warnings(), findings.tally.advice()]))
            ]
            self.messages.say(
                warnings, [*notes, *review.result.notes], lead=review.likeness(), room=1
            )
        elif document.model:
            self.messages.say([], notes)
        else:
            problems = [
                p.problem
                for name, p in document.profiles.items()
                if p.problem and document.role(name) == "feature"
            ]
            wanted = document.as_job and "features" in self._runner.purpose.task.settings
            self.messages.say(problems, [*notes, *(document.hints if wanted else ())])

    def _arrange(self) -> None:
        """The inspector takes room only where rows can be picked. A review has the window."""
        picks = self._runner.review and self.page in (self.answer, self.scatter, self.maps)
        selected = len(self._document.selection) and self.page not in (self.columns, self.report)
        is_reviewing = self.page is self.answer and self.answer.is_reviewing
        self.right.setVisible(bool(picks or selected) and not is_reviewing)


def _headline(review: Review) -> str:
    counts = review.findings.tally.counts()
    if "usual" not in counts:
        return str(review.findings.tally.headline())
    estimates = counted(len(review.result.rows), "estimate")
    return f"{estimates} with intervals, {counted(counts['outlier'], 'outlier')}"


def _subtitle(review: Review) -> str:
    result, task = review.result, review.findings.task
    parts = [f"Predicting {review.predicted}"] if review.predicted else []
    parts.append(result.title)
    noun = task.noun if review.findings.has_columns or not task.asks_a_person else "possible answer"
    parts += [] if review.is_of_amounts else [counted(len(result.masses.frame), noun)]
    prefix = "" if review.is_of_new_rows else task.score_prefix
    parts += [f"{prefix}{name} {format_score(v, name)}" for name, v in result.scores.items()][:1]
    parts += [f"by {review.findings.tally.rule}"] if result.promise == "none" else []
    return " · ".join(parts)
