"""The rows as a scatter plot, above their table, their labels and the method's suggestions."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QSplitter, QTabWidget

from evframe.plots import Listing, Plot
from evframe_gui._state import coloring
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
        self.color = Choice("Colour by", least=7)
        self.hulls = QCheckBox("Hulls")
        self.hulls.setToolTip(
            tip("Solid: the rows surely in a cluster. Dashed: those possibly in it.")
        )
        self.figure = Figure(captioned=False)
        self.table, self.taught = RowTable(), TaughtList(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.table, "Table")
        self.tabs.addTab(self.taught, "Your labels")
        self.tabs.setCornerWidget(self.table.filter)
        self.tabs.currentChanged.connect(lambda place: self.table.filter.setVisible(place == 0))
        self._suggestions: list[Figure] = []
        self._drawn: object = None

        controls = row(
            "Across",
            (self.across, 1),
            "Up",
            (self.up, 1),
            "Colour",
            (self.color, 1),
            self.hulls,
            margin=6,
        )
        self.splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.splitter.addWidget(panel(column(controls, (self.figure, 1), spacing=0)))
        self.splitter.addWidget(self.tabs)
        self.splitter.setSizes([6800, 3200])
        self.setLayout(column(self.splitter))

        self.across.activated.connect(lambda: self._change_axis(self.across, self.up))
        self.up.activated.connect(lambda: self._change_axis(self.up, self.across))
        self.color.activated.connect(self._draw)
        self.hulls.toggled.connect(self._draw)
        self.table.grid.picked.connect(self.runner.select)
        self.document.selection_changed.connect(self._highlight)
        self.runner.shown.connect(self.invalidate)
        self.document.changed.connect(self._follow)
        self.link(self.figure)

    def refresh(self) -> None:
        findings = self.runner.findings
        self.table.fill(findings)
        self._offer_suggestions()
        if findings is None:
            self.session.engine.drop(self)
            self.figure.draw(None)
            self._drawn = None
            return
        names = () if findings.result.dissimilarities else findings.result.spec.features or ()
        columns = [(name, name) for name in names] if len(names) > 1 else []
        for k, (choice, usual) in enumerate(
            ((self.across, findings.plane.x_label), (self.up, findings.plane.y_label))
        ):
            earlier = choice.value
            short = usual.replace("principal component ", "PC")
            choice.offer(columns if len(names) == 2 else [(short, None), *columns])
            if len(names) == 2 and earlier not in names:
                choice.choose(names[k])
        self.color.offer(coloring.colorings(findings))
        self._highlight()
        self._draw()

    def _change_axis(self, changed: Choice, other: Choice) -> None:
        """The axes are two columns, or two components: never one of each."""
        if changed.value is None:
            other.choose(None)
        elif other.value is None:
            other.setCurrentIndex(2 if changed.currentIndex() == 1 else 1)
        self._draw()

    def _draw(self) -> None:
        if not (findings := self.runner.findings):
            return
        names, chosen = (
            list(findings.result.spec.features or ()),
            (self.across.value, self.up.value),
        )
        axes = None if None in chosen else (names.index(chosen[0]), names.index(chosen[1]))
        labelled = tuple(row for row, label in self.document.project.row_labels.items() if label)
        look = coloring.Look(axes, self.color.value, self.hulls.isChecked(), labelled)

        def drawn(plot: Plot) -> None:
            self.figure.draw(plot, keep_view=self._drawn == (findings, axes))
            self._drawn = findings, axes

        self.session.engine.in_thread(
            self, partial(coloring.scatter, findings, look), drawn, self.figure.fail
        )

    def _follow(self, fields: set[str]) -> None:
        if "table" in fields:
            self.tabs.setCurrentIndex(0)
            for choice in (self.across, self.up, self.color, self.table.filter):
                choice.offer([])
        if fields == {"row_labels"} and not self._stale:
            self._draw()

    def _highlight(self) -> None:
        if not self._stale:
            self.table.highlight(self.runner.selected())

    def _offer_suggestions(self) -> None:
        views = [view for view in self.runner.views(None) if view.in_summary]
        for _ in views[len(self._suggestions) :]:
            self._suggestions.append(figure := Figure(captioned=False))
            self.link(figure)
            self.tabs.addTab(figure, "")
        for k, figure in enumerate(self._suggestions):
            self.tabs.setTabVisible(_OWN_TABS + k, k < len(views))
            if k < len(views):
                show = partial(self._show_suggestion, k, views[k].title)
                show(None)
                self.runner.ask(figure, views[k].name, {}, show, figure.fail)

    def _show_suggestion(self, k: int, title: str, item: Plot | Listing | None) -> None:
        count = f" ({len(item):,})" if isinstance(item, Listing) else ""
        self.tabs.setTabText(_OWN_TABS + k, literal(title) + count)
        self._suggestions[k].draw(item)
