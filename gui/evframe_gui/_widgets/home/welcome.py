"""The first view: open something, or start from an example."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from evframe._frontend import TASKS
from evframe_gui._state.purpose import PURPOSES
from evframe_gui._state.session import EXAMPLE_PREFIX, Session
from evframe_gui._widgets.shared.parts import (
    STRETCH,
    Label,
    Notice,
    button,
    column,
    empty,
    panel,
    row,
    scrolling,
    tip,
)

_PURPOSES = {
    "clustering": "Segment customers, patients or samples. See what sets each group apart, and "
    "who lies between two.",
    "classification": "A class, a grade or an amount. Let the model take the sure rows, review "
    "the rest, and score next month's file.",
    "fusion": "Get one verdict a case from several graders, doctors or sensors, and learn how "
    "far to trust each.",
}
_ROAD_SCENE = (
    "Five sensors speak of one patch of an image. Drag their reliabilities, and watch the "
    "decision change."
)


class Card(QPushButton):
    def __init__(
        self, title: str, tag: str, text: str, action: Callable[[], Any], kind: str = "heading"
    ) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.setAccessibleName(title)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        lines = (
            Label(title, kind, wrap=True),
            Label(tag, "tag", wrap=True),
            Label(text, "quiet", wrap=True),
        )
        self._content = column(*lines, STRETCH, margin=11, spacing=3)
        self.setLayout(self._content)
        self.clicked.connect(lambda: action())

    def resizeEvent(self, event: Any) -> None:
        self.setMinimumHeight(self._content.heightForWidth(self.width()))


class Welcome(QWidget):
    chosen = Signal(object)
    browse = Signal(object)
    """Carries the purpose, if one was chosen."""
    paste = Signal()
    fuse = Signal()
    restore = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.cards: dict[str, Card] = {}
        self.recent, self._grid = column(spacing=4), QGridLayout()
        self._grid.setSpacing(10)
        self.recovery = Notice()
        self.restore_button = button("Restore", lambda: self.restore.emit(self._orphans[0]))
        self.recovery.buttons.addWidget(self.restore_button)
        self.recovery.buttons.addWidget(button("Discard", self._discard))
        self._orphans: list[Path] = []
        self.open_button = button(
            "Open a table, project or model…", partial(self.browse.emit, None)
        )
        self.paste_button = button("Paste cells", self.paste.emit)
        left = panel(
            column(
                Label("evframe", "banner"),
                Label(
                    "Answers from your table that say how sure they are: which rows are certain, "
                    "which could be either, and which are unlike the rest.",
                    wrap=True,
                ),
                self.open_button,
                self.paste_button,
                Label(
                    "Or drop a file here: CSV, Excel, SPSS, Stata, SAS, Parquet and more.",
                    "quiet",
                    wrap=True,
                ),
                self.recent,
                STRETCH,
                spacing=12,
            )
        )
        left.setFixedWidth(250)
        self.purposes = {
            name: Card(
                title,
                "Open a file…",
                _PURPOSES[name],
                partial(self.browse.emit, name),
                "title",
            )
            for name, title in PURPOSES.items()
        }
        self._job_examples = row(spacing=10)
        body = column(
            Label("What would you like to do?", "title"),
            row(*((card, 1) for card in self.purposes.values()), spacing=10),
            Label("Try it on an example", "heading"),
            self._job_examples,
            Label("The papers' experiments", "heading"),
            self._grid,
            STRETCH,
            spacing=10,
        )
        body.setContentsMargins(0, 0, 10, 0)
        right = column(self.recovery, (scrolling(panel(body)), 1), spacing=10)
        self.setLayout(row(left, right, margin=24, spacing=28))
        session.catalog.changed.connect(self._offer_examples)
        self._offer_examples()

    def showEvent(self, event: Any) -> None:
        empty(self.recent)
        if paths := self._session.preferences.recent():
            self.recent.addWidget(Label("Recent", "heading"))
        for path in paths:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 230)
            link = button(name, partial(self.chosen.emit, path))
            link.setProperty("link", True)
            link.setToolTip(tip(str(path)))
            self.recent.addWidget(link)
        self._offer_recovery()

    def _offer_recovery(self) -> None:
        self._orphans = self._session.recovery.orphans()
        text = "evframe did not close normally, and kept a copy of your unsaved work."
        self.recovery.say(text if self._orphans else "", kind="warning")

    def _discard(self) -> None:
        self._orphans[0].unlink(missing_ok=True)
        self._offer_recovery()

    def _offer_examples(self) -> None:
        registry = self._session.catalog.registry
        empty(self._grid)
        empty(self._job_examples)
        self.cards, cards = {}, []
        for name, source in registry.datasets.items():
            method = registry.algorithms.get(source.algorithm or "")
            action = partial(self.chosen.emit, EXAMPLE_PREFIX + name)
            tag = (
                "A table"
                if not method
                else TASKS[method.task].purpose
                if source.job
                else method.title
            )
            self.cards[name] = card = Card(source.title, tag, source.summary, action)
            if source.job and self._job_examples.count() < len(TASKS):
                self._job_examples.addWidget(card, 1)
            else:
                cards.append(card)
        self.road_scene = Card("Road scene", "Fusing evidence", _ROAD_SCENE, self.fuse.emit)
        cards.insert(min(2, len(cards)), self.road_scene)
        for k, card in enumerate(cards):
            self._grid.addWidget(card, *divmod(k, 3))
