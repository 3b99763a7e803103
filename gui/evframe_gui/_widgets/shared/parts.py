"""Small pieces that every panel is built from. None of them reads text as markup."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import (
    QAbstractItemModel,
    QEvent,
    QMetaMethod,
    QSignalBlocker,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QCompleter,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

STRETCH = object()
_LONG_WORD = re.compile(r"\w{30}(?=\w)")
TABLE_FILTER = (
    "Tables (*.csv *.tsv *.txt *.dat *.xlsx *.xls *.ods *.arff *.npy *.parquet *.sav *.dta "
    "*.sas7bdat *.xpt *.json *.jsonl)"
)


class Label(QLabel):
    def __init__(self, text: str = "", kind: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setText(text)
        self.setProperty("kind", kind)
        if wrap:  # one long word must not widen its panel
            self.setMinimumWidth(40)

    def setText(self, text: str) -> None:
        """Qt wraps only between words, so a very long one is given places to break."""
        super().setText(_LONG_WORD.sub("\\g<0>\u200b", text) if self.wordWrap() else text)

    def say(self, text: str) -> None:
        """Show the text; with none, take no room."""
        self.setText(text)
        self.setVisible(bool(text))


class Elided(Label):
    """One line that ends in dots where it has no room, and then shows itself as a tooltip."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__(text, kind)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: Any) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        self.setToolTip("" if shown == self.text() else tip(self.text()))
        painter = QPainter(self)
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)
        painter.end()


class Entry(QLineEdit):
    """A line that has the focus for long, so it leaves the window Export; and if empty, Undo."""

    def event(self, event: Any) -> bool:
        left = (Qt.Key.Key_E,) if self.text() else (Qt.Key.Key_E, Qt.Key.Key_Z)
        if event.type() == QEvent.Type.ShortcutOverride and event.key() in left:
            return False
        return super().event(event)


class Notice(QFrame):
    """A message with a button for each remedy, and any traceback folded away. Empty, it hides."""

    remedied = Signal(object)

    def __init__(self, *, closable: bool = False) -> None:
        super().__init__()
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.details = QPlainTextEdit(
            readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap
        )
        self.details.setMaximumHeight(140)
        self.fold = Fold("Details", self.details)
        self.buttons = row()
        if closable:
            self.buttons.addWidget(button("Dismiss", self.clear))
        self._remedies = row()
        top = row(self.label, self._remedies, self.buttons)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.fold, self.details, margin=5))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def say(self, text: str, details: str = "", kind: str = "error") -> None:
        self.label.setText(text)
        empty(self._remedies)
        for remedy in (
            getattr(text, "remedies", ())
            if self.isSignalConnected(QMetaMethod.fromSignal(self.remedied))
            else ()
        ):
            self._remedies.addWidget(button(remedy.title, partial(self.remedied.emit, remedy)))
        self.details.setPlainText(details)
        self.fold.setChecked(False)
        self.fold.setVisible(bool(details))
        self.setProperty("notice", kind)
        self.style().polish(self)
        self.setVisible(bool(text))

    def clear(self) -> None:
        self.say("")

    def text(self) -> str:
        return self.label.text()


class Fold(QToolButton):
    """Shows and hides ``content``, which starts hidden."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setProperty("fold", True)
        self._title, self._content = title, content
        self.toggled.connect(self._follow)
        self._follow(False)

    def _follow(self, shown: bool) -> None:
        self.setText(f"{'▾' if shown else '▸'} {self._title}")
        self._content.setVisible(shown)


class Choice(QComboBox):
    """A list of (text, value) that can shrink, and whose name a screen reader knows."""

    def __init__(self, name: str, items: Iterable[tuple[str, Any]] = (), least: int = 8) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(least)
        self.setMaxVisibleItems(20)
        self._values: list[Any] = []
        self.offer(items)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()] if self._values else None

    def offer(self, items: Iterable[tuple[str, Any]]) -> None:
        """Replace the items, keeping the current value if it is still there."""
        kept, pairs = self.value, list(items)
        with QSignalBlocker(self):
            self._values = [value for _, value in pairs]
            relist(self.model(), [text for text, _ in pairs])
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 520))
        self.choose(kept)

    def choose(self, value: Any) -> None:
        """Show a value without announcing it."""
        with QSignalBlocker(self):
            self.setCurrentIndex(self._values.index(value) if value in self._values else 0)


def completing(entry: QLineEdit) -> QStringListModel:
    """The texts that the entry completes, in the line itself: a popup would swallow a click."""
    texts = QStringListModel(entry)
    completer = QCompleter(texts, entry)
    completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
    entry.setCompleter(completer)
    return texts


def button(text: str, action: Callable[[], Any], *, primary: bool = False) -> QPushButton:
    made = QPushButton(literal(text))
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: action())
    return made


def literal(text: str) -> str:
    """For buttons, tabs and menus, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def tip(text: str) -> str:
    """Qt guesses whether a tooltip is rich text, so make it so, and escape it."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>" if text else ""


def row(*items: Any, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, margin, spacing)


def column(*items: Any, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, margin, spacing)


def _fill(layout: Any, items: Iterable[Any], margin: int, spacing: int) -> Any:
    """An item is a widget, a layout, a caption, ``STRETCH``, or (widget, stretch)."""
    assert isinstance(layout, QBoxLayout)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif isinstance(item, tuple):
            layout.addWidget(*item)
        else:
            layout.addWidget(Label(item, "quiet") if isinstance(item, str) else item)
    return layout


def panel(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolling(content: QWidget, *, plain: bool = False) -> QScrollArea:
    """A ``plain`` one lets the page behind it show."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    if plain:
        content.setAutoFillBackground(False)
        area.viewport().setAutoFillBackground(False)
    return area


def relist(model: QAbstractItemModel, texts: Sequence[str]) -> None:
    """Make a list show these texts, and keep the items that it has.

    A change reaches every widget at once, even the one whose click or key is still being handled.
    Qt then goes on with whatever it was holding, so that must not have been destroyed.
    """
    count = model.rowCount()
    if count > len(texts):
        model.removeRows(len(texts), count - len(texts))
    elif count < len(texts):
        model.insertRows(count, len(texts) - count)
    for k, text in enumerate(texts):
        if (index := model.index(k, 0)).data() != text:
            model.setData(index, text)


def empty(layout: QLayout) -> None:
    """Take the widgets away. They outlive the click or key that is being handled, in silence."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.blockSignals(True)  # an editor commits when it loses the focus
            widget.hide()
            widget.deleteLater()


def file_to_open(parent: QWidget, title: str, filters: str = TABLE_FILTER) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, "", f"{filters};;All files (*)")
    return Path(name) if name else None


def file_to_write(parent: QWidget, title: str, stem: str, *kinds: tuple[str, str]) -> Path | None:
    """``kinds`` are (description, suffix). The dialog adds the suffix before it checks the name."""
    suffixes = {f"{text} (*.{suffix})": suffix for text, suffix in kinds}
    dialog = QFileDialog(parent, title)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(kinds[0][1])
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.selectFile(f"{stem}.{kinds[0][1]}")
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path
