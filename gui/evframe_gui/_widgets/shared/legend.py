"""A plot's legend, painted as plain text that wraps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from evframe.plots import Image, Line, Plot, Points
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.canvas import SYMBOLS

_MOST_ENTRIES = 24
_RAMP_WIDTH = 90


class Entry(NamedTuple):
    text: str
    shape: str
    """A marker's name, ``line``, ``dashes``, ``ramp`` or ``diverging``."""
    color: QColor


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._plot: Plot | None = None
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def describe(self, plot: Plot | None) -> None:
        self._plot = plot
        self.setAccessibleDescription(", ".join(entry.text for entry in self.entries()))
        self.resizeEvent(None)
        self.update()

    def entries(self) -> list[Entry]:
        entries = list(_entries(self._plot)) if self._plot else []
        return entries[:_MOST_ENTRIES]

    def sizeHint(self) -> QSize:
        return QSize(100, self.minimumHeight())

    def resizeEvent(self, event: Any) -> None:
        self.setFixedHeight(max((place.bottom() + 3 for _, place in self._placed()), default=0))

    def paintEvent(self, event: Any) -> None:
        painter, theme = QPainter(self), appearance().theme
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for entry, place in self._placed():
            x, y, key = place.left(), place.center().y() + 1, _key_width(entry)
            if key == _RAMP_WIDTH:
                shades = theme.shades(entry.shape == "diverging").tolist()
                step = key / len(shades)
                for k, shade in enumerate(shades):
                    painter.fillRect(QRectF(x + k * step, y - 5, step + 1, 10), QColor(*shade))
            elif entry.shape in SYMBOLS:
                size = 13 if entry.shape in ("star", "cross", "diamond") else 10
                path = (
                    QTransform()
                    .translate(x + key / 2, y)
                    .scale(size, size)
                    .map(Symbols[SYMBOLS[entry.shape]])
                )
                if entry.shape == "diamond":
                    painter.strokePath(path, QPen(entry.color, 1.2))
                else:
                    painter.fillPath(path, entry.color)
            else:
                style = Qt.PenStyle.DotLine if entry.shape == "dashes" else Qt.PenStyle.SolidLine
                painter.setPen(QPen(entry.color, 2, style))
                painter.drawLine(x, y, x + key, y)
            painter.setPen(QColor(theme.ink))
            text = place.adjusted(key + 4, 0, 0, 0)
            shown = self.fontMetrics().elidedText(
                entry.text, Qt.TextElideMode.ElideRight, text.width()
            )
            painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, shown)
        painter.end()

    def _placed(self) -> Iterator[tuple[Entry, QRect]]:
        metrics, x, y = self.fontMetrics(), 8, 0
        for entry in self.entries():
            width = min(
                _key_width(entry) + 8 + metrics.horizontalAdvance(entry.text), self.width() - 8
            )
            if x > 8 and x + width > self.width():
                x, y = 8, y + metrics.height() + 3
            yield entry, QRect(x, y, width, metrics.height() + 2)
            x += width + 8


def _key_width(entry: Entry) -> int:
    return _RAMP_WIDTH if entry.shape in ("ramp", "diverging") else 14


def _entries(plot: Plot) -> Iterator[Entry]:
    theme = appearance().theme
    if any(isinstance(layer, Points) and layer.values is not None for layer in plot.layers):
        yield Entry(plot.scale_label, "ramp", QColor())
    for layer in plot.layers:
        if isinstance(layer, Image):
            for name, colors in layer.categories:
                yield Entry(name, "square", QColor(*theme.blend(colors).tolist()))
            if not layer.categories:
                low, high = layer.limits
                shape = "diverging" if low < 0 < high else "ramp"
                yield Entry(f"{layer.label}, {low:.3g} to {high:.3g}", shape, QColor())
        elif layer.label:
            lined = "dashes" if isinstance(layer, Line) and layer.dashed else "line"
            shape = (
                layer.marker
                if isinstance(layer, Points)
                else lined
                if isinstance(layer, Line)
                else "square"
            )
            yield Entry(layer.label, shape, QColor(theme.color(layer.color)))
