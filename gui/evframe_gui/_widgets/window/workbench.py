"""Data and method on the left, plots and table in the middle, row and history on the right."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget

from evframe._errors import counted
from evframe.plots import Plot
from evframe.runs.present._views import has_maps
from evframe_gui._state.session import Session
from evframe_gui._widgets.details.compare_page import ComparePage
from evframe_gui._widgets.details.gallery import DetailsPage, MapsPage
from evframe_gui._widgets.details.sweep_page import SweepPage
from evframe_gui._widgets.rows.inspector import Inspector
from evframe_gui._widgets.rows.scatter_page import ScatterPage
from evframe_gui._widgets.setup.history import History
from evframe_gui._widgets.setup.method_panel import MethodPanel
from evframe_gui._widgets.setup.purpose_panel import DataPanel
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Label, Notice, column, panel, row, tip
from evframe_gui._widgets.table.cells_page import DataPage

_LEARNT = (
    "The model has learnt these rows, so they look surer here than new rows will. "
    "Details has the scores on rows that were held out."
)
_TERMS = (
    "Interval dominance calls a row certain when the least support for one answer exceeds the "
    "most for any other.\nARI is 1 if the clusters match the true classes, and 0 for chance."
)


class Workbench(QSplitter):
    def __init__(self, session: Session, confirm: Callable[[Callable[[], None]], None]) -> None:
        super().__init__(childrenCollapsible=False)
        self._session, self._runner = session, session.runner
        self.data, self.method = DataPanel(session.document), MethodPanel(session)
        self.preview, self.scatter = DataPage(session, confirm), ScatterPage(session)
        self.details, self.maps = DetailsPage(session), MapsPage(session)
        self.sweep, self.compare = SweepPage(session, self.method.commit), ComparePage(session)
        self.inspector, self.history = Inspector(session), History(session)
        self.tabs = QTabWidget()
        self.pages: dict[str, Page] = {
            "Data": self.preview,
            "Rows": self.scatter,
            "Details": self.details,
            "Maps": self.maps,
            "Choose": self.sweep,
            "Compare": self.compare,
        }
        for title, page in self.pages.items():
            self.tabs.addTab(page, title)
        self.headline, self.scores = Label(kind="title"), Label(kind="quiet")
        self.scores.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.scores.setMinimumWidth(40)
        self.scores.setToolTip(tip(_TERMS))
        self.advice = Notice()

        self.right = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.right.addWidget(self.inspector)
        self.right.addWidget(self.history)
        self.right.setSizes([7600, 2400])
        middle = column(
            row(self.headline, (self.scores, 1)), self.advice, (self.tabs, 1), spacing=4
        )
        middle.setContentsMargins(0, 8, 0, 8)
        left = panel(column(self.data, (self.method, 1), margin=8, spacing=10))
        right = panel(column(self.right, margin=8))
        for part in (left, panel(middle), right):
            self.addWidget(part)
        self.setStretchFactor(1, 1)
        for side in (left, right):
            side.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 35)
        self.setSizes([1, 10_000, 1])

        self._runner.shown.connect(self._follow)
        session.unreadable.connect(lambda: self.tabs.setCurrentWidget(self.preview))
        self._follow()

    def plot(self) -> Plot | None:
        page = self.tabs.currentWidget()
        return page.plot() if isinstance(page, Page) else None

    def _follow(self) -> None:
        findings = self._runner.findings
        result = findings.result if findings else None
        installed = result and result.algorithm in self._session.catalog.registry.algorithms
        needs = {
            self.scatter: (result, "Press Run first."),
            self.details: (result, "Press Run first."),
            self.maps: (
                result and installed and has_maps(result),
                "Maps need a run on exactly two features.",
            ),
            self.compare: (result and len(self._session.document.runs) > 1, "It takes two runs."),
        }
        wanted = self.tabs.currentWidget()
        if wanted in (self.preview, self.sweep) or not needs[wanted][0]:  # type: ignore[index]
            wanted = self.scatter if result else self.preview
        for page, (met, reason) in needs.items():
            self.tabs.setTabEnabled(self.tabs.indexOf(page), bool(met))
            self.tabs.setTabToolTip(self.tabs.indexOf(page), "" if met else tip(reason))
        self.tabs.setCurrentWidget(wanted)
        if findings is None or result is None:
            self.headline.setText("Check the columns, then press Run")
            self.scores.clear()
            self.advice.clear()
            return
        self.headline.setText(findings.tally.headline())
        groups = counted(
            len(result.masses.frame), "cluster" if result.task == "clustering" else "class"
        )
        held_out = "held-out " * (result.task == "classification")
        scores = [f"{held_out}{name} {value:.3f}" for name, value in result.scores.items()][:1]
        self.scores.setText(" · ".join([groups, *scores]) + f"\nby {findings.tally.rule}")
        notes = [*result.notes, *[_LEARNT] * (result.task == "classification")]
        warnings = [*result.warnings, *filter(None, [findings.tally.advice()])]
        self.advice.say(" ".join([*warnings, *notes]), kind="warning" if warnings else "info")
