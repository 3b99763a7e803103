"""The rows as a scatter plot, above their table, their labels and the method's suggestions."""

from __future__ import annotations

from functools import partial
from operator import methodcaller

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QSplitter, QTabWidget

from evframe.plots import Listing, Plane, Plot
from evframe.runs import Findings
from evframe_gui._state import coloring
from evframe_gui._state.coloring import with_values
from evframe_gui._state.document import Rows
from evframe_gui._state.session import Session
from evframe_gui._widgets.rows.row_table import RowTable
from evframe_gui._widgets.rows.teaching import TaughtList
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Choice, column, literal, panel, row, tip

_OWN_TABS = 2


class ScatterPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.across, self.up = Choice("Across", least=5), Choice("Up", least=5)
        self.plane, self.color = Choice("View", least=12), Choice("Colour by", least=7)
        self.axes = panel(row("Across", (self.across, 1), "Up", (self.up, 1)))
        self._map: tuple[object, Plane] | None = None
        self.hulls = QCheckBox("Hulls")
        self.hulls.setToolTip(
            tip("Solid: the rows surely in a cluster. Dashed: those possibly in it.")
        )
        self.figure = Figure(captioned=False)
        self.table, self.taught = RowTable(session), TaughtList(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.table, "Table")
        self.tabs.addTab(self.taught, "Your labels")
        self.tabs.setCornerWidget(self.table.controls)
        self.tabs.currentChanged.connect(lambda place: self.table.controls.setVisible(place == 0))
        self._suggestions: list[Figure] = []
        self._drawn: object = None

        controls = column(
            row("View", (self.plane, 1), "Colour", (self.color, 1), self.hulls),
            self.axes,
            margin=6,
            spacing=4,
        )
        self.splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._plotting = panel(column(controls, (self.figure, 1), spacing=0))
        self.splitter.addWidget(self._plotting)
        self.splitter.addWidget(self.tabs)
        self.splitter.setSizes([5600, 4400])
        self.setLayout(column(self.splitter))

        for choice in (self.plane, self.across, self.up, self.color):
            choice.activated.connect(self._draw)
        self.hulls.toggled.connect(self._draw)
        self.table.grid.picked.connect(self.runner.select)
        self.document.selection_changed.connect(self._highlight)
        self.runner.shown.connect(self.invalidate)
        self.document.changed.connect(self._follow)
        self.link(self.figure)

    def refresh(self) -> None:
        review, findings = self.runner.review, self.runner.findings
        self.table.fill(review)
        self._offer_suggestions()
        has_sets = bool(review and not review.is_of_amounts)  # amounts are plotted in the answer
        self._plotting.setVisible(has_sets)
        if findings is None or not has_sets:
            self._highlight()
            self.session.engine.drop(self)
            self.figure.draw(None)
            self._drawn = None
            return
        names = [feature.name for feature in findings.subject.columns]
        for k, choice in enumerate((self.across, self.up)):
            earlier = choice.value
            choice.offer((name, name) for name in names)
            if earlier not in names and len(names) > 1:
                choice.choose(names[k])
        planes = coloring.planes(findings)
        chosen = self.plane.currentIndex() > 0  # a view that the user chose stays
        self.plane.offer(planes)
        self.plane.choose(self.plane.value if chosen else planes[0][1])
        self.color.offer(coloring.colorings(findings))
        self._highlight()
        self._draw()

    def rows_on_show(self) -> Rows | None:
        """For export: the rows that the filter leaves, if there is one."""
        return np.sort(self.table.grid.lines) if self.table.is_restricted else None

    def _draw(self) -> None:
        if not (findings := self.runner.findings) or self._plotting.isHidden():
            return
        view = plane = self.plane.value
        self.axes.setVisible(view == "columns")
        if view == "columns":
            view = plane = self.across.value, self.up.value
        elif view == "map":
            if not (self._map and self._map[0] is findings):
                self.figure.wait("Drawing the map…")
                call = partial(Plane.nonlinear, findings.subject.points)
                self.session.engine.in_worker(
                    self, call, partial(self._take_map, findings), self.figure.fail
                )
                return
            plane = self._map[1]
        labelled = tuple(row for row, label in self.document.project.row_labels.items() if label)
        look = coloring.Look(plane, self.color.value, self.hulls.isChecked(), labelled)

        def drawn(plot: Plot) -> None:
            self.figure.draw(plot, keep_view=self._drawn == (findings, view))
            self._drawn = findings, view

        self.session.engine.in_thread(
            self, partial(coloring.scatter, findings, look), drawn, self.figure.fail
        )

    def _take_map(self, findings: Findings, plane: Plane) -> None:
        self._map = findings, plane
        self._draw()

    def _follow(self, fields: set[str]) -> None:
        if "table" in fields:
            self.tabs.setCurrentIndex(0)
            for choice in (self.plane, self.across, self.up, self.color, self.table.filter):
                choice.offer([])
        if fields == {"row_labels"} and not self._stale:
            self._draw()

    def _highlight(self) -> None:
        if not self._stale:
            self.table.highlight(self.runner.selected())

    def _offer_suggestions(self) -> None:
        views = [view for view in self.runner.views(None) if view.in_summary]
        for _ in views[len(self._suggestions) :]:
            figure = Figure(captioned=False)
            self._suggestions.append(figure)
            self.link(figure)
            self.tabs.addTab(figure, "")
        for k, figure in enumerate(self._suggestions):
            self.tabs.setTabVisible(_OWN_TABS + k, k < len(views))
            if k < len(views):
                show = partial(self._show_suggestion, k, views[k].title)
                show(None)
                self.runner.ask(figure, methodcaller("view", views[k].name), show, figure.fail)

    def _show_suggestion(self, k: int, title: str, item: Plot | Listing | None) -> None:
        count = f" ({len(item):,})" if isinstance(item, Listing) else ""
        if isinstance(item, Listing) and self.runner.findings:
            item = with_values(self.runner.findings, item)
        # A summary that is not about rows has its place under Details.
        self.tabs.setTabVisible(_OWN_TABS + k, isinstance(item, Listing) and item.rows is not None)
        self.tabs.setTabText(_OWN_TABS + k, literal(title) + count)
        self._suggestions[k].draw(item)
