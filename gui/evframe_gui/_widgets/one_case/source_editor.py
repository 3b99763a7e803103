"""One source of evidence, as a card to type in."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Sequence

from PySide6.QtCore import QLocale, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QGridLayout, QLineEdit, QSlider, QToolButton

from evframe._frontend import Combination
from evframe.files import Source
from evframe_gui._widgets.shared.parts import Label, column, row, tip


def split_labels(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, next(csv.reader([text], skipinitialspace=True), []))))


def join_labels(labels: Sequence[str]) -> str:
    def quoted(label: str) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="").writerow([label])
        return text.getvalue()

    return ", ".join(map(quoted, labels))


class _Mass(QDoubleSpinBox):
    def __init__(self, value: float) -> None:
        super().__init__(decimals=30, minimum=0.0, maximum=1.0, singleStep=0.05)
        self.setLocale(QLocale.c())
        self.setAccessibleName("Mass")
        self.setFixedWidth(76)
        self.setValue(value)

    def textFromValue(self, value: float) -> str:
        return f"{value:.12f}".rstrip("0").rstrip(".")


class SourceEditor(QFrame):
    edited = Signal()
    removed = Signal()

    def __init__(self, source: Source) -> None:
        super().__init__(frameShape=QFrame.Shape.StyledPanel)
        self._reliability = source.reliability
        self.lines: list[tuple[QLineEdit, QDoubleSpinBox]] = []
        self.name = QLineEdit(source.name)
        self.name.setAccessibleName("Source")
        self.name.setStyleSheet("font-weight: 600")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, 100)
        self.slider.setValue(round(100 * source.reliability))
        self.slider.setAccessibleName("Reliability")
        self.percent = Label(f"{source.reliability:.0%}")
        self.percent.setFixedWidth(self.fontMetrics().horizontalAdvance("100%") + 2)
        self.rest = Label(kind="quiet")
        self.more, self.remove = QToolButton(), QToolButton()
        for small, sign, text in ((self.more, "+", "Add a set"), (self.remove, "×", "Remove")):
            small.setText(sign)
            small.setAutoRaise(True)
            small.setToolTip(tip(text))
            small.setAccessibleName(text)
        self.rest.setFixedWidth(self.fontMetrics().horizontalAdvance("rest on *: 0.000"))
        self._body = QGridLayout()
        self._body.setVerticalSpacing(3)
        top = row((self.name, 2), "Reliability", (self.slider, 2), self.percent, self.remove)
        self.setLayout(column(top, self._body, margin=6, spacing=3))
        for text, mass in [entry for entry in source.masses if entry[0].strip() != "*"] or [
            ("", 0.0)
        ]:
            self._add(text, mass)
        self._show_rest()
        self.name.textEdited.connect(self.edited)
        self.slider.valueChanged.connect(self._slide)
        self.more.clicked.connect(lambda: self._add("", 0.0).setFocus())
        self.remove.clicked.connect(self.removed)

    def source(self, labels: Sequence[str] = ()) -> Source:
        """Sets may be typed as in a file, and the word "or" parts one unless a label holds it."""
        masses = [(text.text().strip(), mass.value()) for text, mass in self.lines]
        spelt = Combination.spelt((text for text, _ in masses), labels)
        masses = [(spelt[text], mass) for text, mass in masses]
        if not any(" or " in label for label in labels):
            masses = [(text.replace(" or ", "|"), mass) for text, mass in masses]
        masses = [(text, mass) for text, mass in masses if text not in ("", "*")]
        rest = round(1 - math.fsum(mass for _, mass in masses), 15)
        return Source(
            self.name.text(),
            (*masses, ("*", rest)) if rest > 0 else tuple(masses),
            self._reliability,
        )

    def _add(self, text: str, value: float) -> QLineEdit:
        members, mass = QLineEdit(text, placeholderText="a set, such as a or b"), _Mass(value)
        members.setAccessibleName("Set")
        for place, widget in enumerate((members, mass, self.rest, self.more)):
            self._body.addWidget(widget, len(self.lines), place)  # the last two move down
        self.lines.append((members, mass))
        members.textEdited.connect(self._change)
        mass.valueChanged.connect(self._change)
        return members

    def _change(self) -> None:
        self._show_rest()
        self.edited.emit()

    def _show_rest(self) -> None:
        rest = round(1 - math.fsum(mass for text, mass in self.source().masses if text != "*"), 12)
        self.rest.setText(f"rest on *: {rest:.3g}" if rest >= 0 else f"{-rest:.3g} too much")

    def _slide(self, percent: int) -> None:
        self._reliability = percent / 100
        self.percent.setText(f"{percent}%")
        self.edited.emit()
