"""A run's main scores in large figures, and what drives its answers."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QWidget

from evframe._frontend import drivers, format_score
from evframe.plots import Listing
from evframe.runs import Findings
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.parts import STRETCH, Label, column, empty, panel, row

_WORDS = {
    "accuracy": "right",
    "accuracy of always the commonest class": "right by always guessing the commonest",
    "balanced accuracy": "right, each class counting alike",
    "AUC": "AUC: 1 is perfect, 0.5 is chance",
    "MAE": "off, on average",
    "MAE of always the median": "off by always guessing the median",
    "coverage": "of the truths lie in their intervals",
    "R²": "R²: 1 is perfect, 0 is guessing the mean",
}


class Tiles(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._row = row(spacing=12)
        self.setLayout(self._row)

    def show_scores(self, findings: Findings) -> None:
        scores = {**findings.result.scores}
        if "MAE" not in scores:
            scores.pop("coverage", None)  # that of sets is in the details
        self.fill({words: format_score(scores[k], k) for k, words in _WORDS.items() if k in scores})

    def fill(self, figures: dict[str, str]) -> None:
        """Each figure, by the words that stand below it."""
        empty(self._row)
        for words, figure in figures.items():
            lines = Label(figure, "figure"), Label(words, "quiet", wrap=True)
            self._row.addWidget(panel(column(*lines, STRETCH, spacing=0)), 1)
        self.setVisible(bool(figures))


class Drivers(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.heading, self.figure = Label(kind="heading", wrap=True), Figure(most_lines=8)
        self.figure.most_columns = 5
        self.figure.caption.setContentsMargins(0, 0, 0, 2)
        self.setLayout(column(self.heading, self.figure, spacing=2))

    def show_for(self, findings: Findings) -> None:
        self.hide()
        work = partial(drivers, findings)
        self._session.engine.in_thread(self, work, self._take, self._session.failed.emit)

    def _take(self, listing: Listing | None) -> None:
        self.setVisible(listing is not None)
        self.heading.setText(listing.title if listing is not None else "")
        self.figure.draw(listing)
