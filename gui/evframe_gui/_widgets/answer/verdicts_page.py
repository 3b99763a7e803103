"""A fusion's sources, how well they agree, and the cases that they dispute."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget

from evframe.files import SourceTable
from evframe.plots import Listing, Plot
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import STRETCH, button, column, panel, row
from evframe_gui._widgets.shared.tiles import Tiles

_MOST_DISPUTED = 5000


def _main_coefficients(agreement: Mapping[str, Sequence[float]]) -> dict[str, str]:
    """The alpha, the kappa that suits the kind of answer best, and the first ICC."""
    alphas, kappas, iccs = (
        [n for n in agreement if word in n] for word in ("alpha", "kappa", "ICC")
    )
    tiles = {}
    for name in (*alphas[:1], *kappas[-1:], *iccs[:1]):
        value, low, high = agreement[name]
        tiles[f"{name}\n95% interval: {low:.2f} to {high:.2f}"] = f"{value:.2f}"
    return tiles


class VerdictsPage(Page):
    case_opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tiles, self.tabs = Tiles(), QTabWidget()
        self.chart, self.habits, self.sources = Figure(), Figure(), Figure()
        self.agreement, self.pairs, self.disputed = Figure(), Figure(), Figure()
        self.open_button = button("Open this case in the editor", self._open)
        self._disputes = panel(column((self.disputed, 1), row(STRETCH, self.open_button), margin=4))
        parts = {
            "Raters": self.habits,
            "Trust": self.chart,
            "In figures": self.sources,
            "Agreement": self.agreement,
            "Pairs": self.pairs,
            "Disputed cases": self._disputes,
        }
        for title, part in parts.items():
            self.tabs.addTab(part, title)
        self.setLayout(column(self.tiles, (self.tabs, 1)))
        self.link(self.disputed)
        self.runner.shown.connect(self.invalidate)
        self.document.selection_changed.connect(self._follow)

    def refresh(self) -> None:
        if not (review := self.runner.review):
            return
        findings, sheets = review.findings, review.findings.task.further_sheets(review.result)
        self.tiles.fill(_main_coefficients(findings.agreement))
        charts = [item for item in review.result.plots if isinstance(item, Plot) and item.y_ticks]
        of_each = iter(chart for chart in charts if not chart.x_ticks)
        shown = {
            self.chart: next(of_each, None),
            self.habits: next(of_each, None),
            self.sources: sheets.get("Sources"),
            self.agreement: sheets.get("Agreement"),
            self.pairs: next((chart for chart in charts if chart.x_ticks), sheets.get("Pairs")),
        }
        for figure, item in shown.items():
            figure.draw(item)
            self.tabs.setTabVisible(self.tabs.indexOf(figure), item is not None)
        self.open_button.setVisible(not review.is_of_amounts)
        work = partial(findings.disputed, _MOST_DISPUTED)
        self.session.engine.in_thread(self, work, self._show, self.disputed.fail)
        self._follow()

    def _show(self, disputed: Listing) -> None:
        self.disputed.draw(disputed) if len(disputed) else self.disputed.wait(
            "No case is disputed."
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
