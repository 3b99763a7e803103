"""Plots on the screen, through pyqtgraph. Rows can be picked with a click or a dragged box."""

from __future__ import annotations

import html
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainterPath, QPolygonF
from PySide6.QtWidgets import QApplication, QGraphicsPolygonItem

from evframe._frontend import shade_of
from evframe.plots import Bars, Image, Line, Plot, Points
from evframe_gui._state.document import NO_ROWS, Rows
from evframe_gui._widgets.shared.appearance import appearance


def _half(side: int) -> QPainterPath:
    path = QPainterPath()
    path.addPolygon(
        QPolygonF([QPointF(0, -0.5), QPointF(side / 2, 0), QPointF(0, 0.5), QPointF(0, -0.5)])
    )
    return path


SYMBOLS: dict[str, Any] = {
    "circle": "o",
    "diamond": "d",
    "cross": "x",
    "star": "star",
    "square": "s",
    "triangle": "t1",
    "left half": _half(-1),
    "right half": _half(1),
}
MOST_MARKERS = 20_000
"""Past this many points, the larger clouds are drawn as pixels."""
_FEW_RINGS, _MOST_RINGS = 30, 2000
_REACH, _NARROW_LABEL = 10, 250
_THIN = 0.36
"""The share of its line that a bar may take, if its name stands above it."""


@cache
def brush(color: Any) -> Any:
    return pg.mkBrush(color)


class _Box(pg.ViewBox):
    """Drag to select; drag with the right or middle button to pan; double-click to reset."""

    boxed = Signal(QRectF)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        if event.button() != Qt.MouseButton.LeftButton or axis is not None:
            shift = self.mapToView(event.lastPos()) - self.mapToView(event.pos())
            self.translateBy(x=shift.x() * (axis != 1), y=shift.y() * (axis != 0))
        elif event.isFinish():
            self.rbScaleBox.hide()
            corners = self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
            self.boxed.emit(QRectF(*corners).normalized())
        else:
            self.updateScaleBox(event.buttonDownPos(), event.pos())


class Canvas(pg.PlotWidget):
    picked = Signal(object)
    """The rows that are now selected."""
    clicked = Signal(float)
    """The x of a click."""

    def __init__(self, *, names_above: bool = False) -> None:
        """In a narrow panel, ``names_above`` their bars have the whole width to themselves."""
        box = _Box(enableMenu=False)
        super().__init__(viewBox=box, enableMenu=False)
        self._box, self._names_above = box, names_above
        self._names: list[pg.TextItem] = []
        self.shown: Plot | None = None
        self._selection = NO_ROWS
        self._dense: list[Points] = []
        self._raster = pg.ImageItem(axisOrder="row-major")
        self._rings = pg.ScatterPlotItem()
        self._timer = QTimer(self, singleShot=True, interval=30)
        self._timer.timeout.connect(self._rasterize)
        for side in ("bottom", "left"):  # now, since it freezes whatever scale an axis has by then
            self.getAxis(side).enableAutoSIPrefix(False)
        self.getPlotItem().hideButtons()
        self.getPlotItem().layout.setContentsMargins(2, 8, 12, 2)
        self.setFrameShape(self.Shape.NoFrame)
        box.sigRangeChanged.connect(self._moved)
        box.sigResized.connect(self._moved)
        box.boxed.connect(self._pick_box)
        self.scene().sigMouseClicked.connect(self._pick_point)  # the markers would swallow a click
        appearance().changed.connect(self._restyle)
        self.draw(None)

    def draw(self, plot: Plot | None, *, keep_view: bool = False) -> None:
        theme, item = appearance().theme, self.getPlotItem()
        self.shown = plot
        item.clear()
        self.setBackground(theme.background)
        self._box.rbScaleBox.setPen(pg.mkPen(appearance().tone("accent")))
        self._box.rbScaleBox.setBrush(brush(appearance().tone("accent").name() + "30"))
        for side in ("bottom", "left"):
            item.showAxis(side, plot is not None)
        self._dense, self._names = [], []
        if plot is None:
            return
        self.setAccessibleName(plot.title)
        self._label("bottom", plot.x_label, plot.x_ticks)
        self._label("left", plot.y_label, plot.y_ticks)
        if self._names_above and plot.y_ticks:
            plot = _with_thin_bars(plot)
            item.hideAxis("left")
            self._names = [pg.TextItem(color=theme.ink, anchor=(0, 1)) for _ in plot.y_ticks]
            for name in self._names:
                name.textItem.document().setDocumentMargin(0)
                name.setZValue(6000)
                item.addItem(name, ignoreBounds=True)
        total = sum(len(cloud.x) for cloud in self._clouds())
        share = MOST_MARKERS // 10 // max(len(plot.layers), 1)
        self._dense = [c for c in self._clouds() if total > MOST_MARKERS and len(c.x) > share]
        for depth, layer in enumerate(plot.layers):
            if isinstance(layer, Points):
                made = [] if layer in self._dense else _markers(layer, total)
            else:
                made = _GRAPHICS[type(layer)](layer)
            for graphic in made:
                graphic.setZValue(depth + (2000 if isinstance(layer, Points) else 0))
                item.addItem(graphic, ignoreBounds=True)
        for graphic, depth in ((self._raster, 1000), (self._rings, 5000)):
            graphic.setZValue(depth)
            item.addItem(graphic, ignoreBounds=True)
        if not keep_view:
            self.reset_view()
        self._place_names()
        self._rasterize()
        self.highlight(self._selection)

    def highlight(self, rows: Rows) -> None:
        """Ring these rows. No other point is restyled."""
        self._selection, xs, ys = rows, [np.empty(0)], [np.empty(0)]
        rows = rows[:: len(rows) // _MOST_RINGS + 1]
        for cloud in self._clouds():
            if (
                cloud.rows is not None
                and cloud.marker != "right half"
                and len(rows)
                and len(cloud.rows)
            ):
                found = np.flatnonzero(np.isin(cloud.rows, rows, kind="table"))
                xs.append(cloud.x[found])
                ys.append(cloud.y[found])
        ink, few = QColor(appearance().theme.ink), len(rows) < _FEW_RINGS
        ink.setAlpha(255 if few else 90)  # or a crowd of rings blots out the colours
        pen, size = pg.mkPen(ink, width=1.6 if few else 1), 16 if few else 11
        self._rings.setData(np.concatenate(xs), np.concatenate(ys), pen=pen, brush=None, size=size)

    def reset_view(self) -> None:
        if self.shown:
            x, y, padding = _bounds(self.shown)
            y = (-_THIN, len(self._names) - _THIN) if self._names else y
            widest = [3 * (high - low) or None for low, high in (self.shown.x_range or x, y)]
            self._box.setLimits(maxXRange=widest[0], maxYRange=widest[1])
            self._box.setRange(xRange=self.shown.x_range or x, yRange=y, padding=padding)

    def mouseDoubleClickEvent(self, event: Any) -> None:
        self.reset_view()

    def keyPressEvent(self, event: Any) -> None:
        zoom = {"+": 0.8, "=": 0.8, "-": 1.25}.get(event.text())
        steps = {
            Qt.Key.Key_Left: (-1, 0),
            Qt.Key.Key_Right: (1, 0),
            Qt.Key.Key_Up: (0, 1),
            Qt.Key.Key_Down: (0, -1),
        }
        if zoom:
            self._box.scaleBy((zoom, zoom))
        elif step := steps.get(event.key()):
            view = self._box.viewRect()
            self._box.translateBy(x=step[0] * view.width() / 10, y=step[1] * view.height() / 10)
        elif event.text() == "0":
            self.reset_view()
        else:
            event.ignore()

    def _clouds(self) -> list[Points]:
        return (
            [layer for layer in self.shown.layers if isinstance(layer, Points)]
            if self.shown
            else []
        )

    def _restyle(self) -> None:
        self.draw(self.shown, keep_view=True)

    def _label(self, side: str, text: str, ticks: Any) -> None:
        axis, quiet = self.getPlotItem().getAxis(side), appearance().tone("quiet")
        axis.setPen(appearance().tone("line"))
        axis.setTextPen(quiet)
        metrics, most = self.fontMetrics(), max(140, self.width() // 3)
        if side == "bottom" and self.shown and self.shown.y_ticks:
            room = _NARROW_LABEL if self._names_above else max(self.width() - most - 30, 130)
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
        axis.setLabel(html.escape(text), color=quiet.name())
        axis.showLabel(bool(text))
        axis.resizeEvent(None)  # centres the new label
        names = [
            metrics.elidedText(str(tick), Qt.TextElideMode.ElideMiddle, most) for tick in ticks
        ]
        axis.setTicks([list(enumerate(names))] if names else None)
        axis.setStyle(
            maxTickLevel=1,
            tickLength=0 if names else 4,
            hideOverlappingLabels=side == "left" and not names,
        )
        if side == "bottom":  # numbers side by side need more air than numbers above each other
            axis.setStyle(textFillLimits=[(0, 0.7), (2, 0.4), (4, 0.3)])
        else:
            widest = max(map(metrics.horizontalAdvance, names), default=0)
            axis.setWidth(widest + 14 + 18 * bool(text) if names else None)

    def _place_names(self) -> None:
        left, room = self._box.viewRange()[0][0], int(self._box.width())
        for k, name in enumerate(self._names):
            text = str(self.shown.y_ticks[k]) if self.shown else ""
            name.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room))
            name.setPos(left, k + 0.6 * _THIN)

    def _moved(self) -> None:
        self._place_names()
        if self._dense:
            self._timer.start()

    def _rasterize(self) -> None:
        self._timer.stop()
        self._raster.setVisible(bool(self._dense))
        if self._dense:
            (left, right), (bottom, top) = self._box.viewRange()
            width, height = (
                max(int(side / 2), 50) for side in (self._box.width(), self._box.height())
            )
            pixels = appearance().theme.raster(
                self._dense, (left, right, bottom, top), width, height
            )
            self._raster.setImage(pixels, levels=None, autoLevels=False)
            self._raster.setRect(left, bottom, right - left, top - bottom)

    def _pick_box(self, box: QRectF) -> None:
        def inside(cloud: Points) -> Any:
            across = (cloud.x >= box.left()) & (cloud.x <= box.right())
            return across & (cloud.y >= box.top()) & (cloud.y <= box.bottom())

        if linked := [
            cloud.rows[inside(cloud)] for cloud in self._clouds() if cloud.rows is not None
        ]:
            self._pick(np.concatenate(linked), np.union1d)

    def _pick_point(self, click: Any) -> None:
        inside = self._box.sceneBoundingRect().contains(click.scenePos())
        if click.button() != Qt.MouseButton.LeftButton or click.double() or not inside:
            return
        point = self._box.mapSceneToView(click.scenePos())
        self.clicked.emit(point.x())
        (dx, dy), nearest = self._box.viewPixelSize(), []
        for cloud in self._clouds():
            if cloud.rows is not None and len(cloud.rows):
                gaps = ((cloud.x - point.x()) / dx) ** 2 + ((cloud.y - point.y()) / dy) ** 2
                gaps = np.nan_to_num(gaps, nan=np.inf)
                nearest.append((gaps.min(), cloud.rows[gaps.argmin()]))
        if nearest:
            gap, row = min(nearest)
            self._pick(np.array([row]) if gap <= _REACH**2 else NO_ROWS, np.setxor1d)

    def _pick(self, rows: Rows, merge: Any) -> None:
        adding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
        self.picked.emit(
            merge(self._selection, rows) if QApplication.keyboardModifiers() & adding else rows
        )


def _markers(layer: Points, total: int) -> list[Any]:
    theme = appearance().theme
    size = layer.size * (
        8 if layer.size > 1 else float(np.clip(8 * (500 / max(total, 1)) ** 0.25, 3.5, 8))
    )
    size *= {"diamond": 1.2, "cross": 1.4, "left half": 1.7, "right half": 1.7}.get(layer.marker, 1)
    edge = (
        pg.mkPen(theme.background, width=0.6) if size > 5 and "half" not in layer.marker else None
    )
    style = {"symbol": SYMBOLS[layer.marker], "size": size, "pen": edge, "antialias": True}
    if layer.values is not None:
        shades, colors = shade_of(layer.values), theme.shades().tolist()
        groups = ((shades == k, brush(tuple(colors[k]))) for k in np.unique(shades))
        return [pg.ScatterPlotItem(layer.x[at], layer.y[at], brush=b, **style) for at, b in groups]
    color = theme.color(layer.color)
    if hollow := layer.marker == "diamond":
        style["pen"] = pg.mkPen(color, width=1.2 if size > 5 else 0.8)
    return [pg.ScatterPlotItem(layer.x, layer.y, brush=None if hollow else brush(color), **style)]


def _line(layer: Line) -> list[Any]:
    color = appearance().theme.color(layer.color)
    dashes = Qt.PenStyle.DashLine if layer.dashed else Qt.PenStyle.SolidLine
    pen = pg.mkPen(color, width=1.6, style=dashes)
    made = [pg.PlotCurveItem(layer.x, layer.y, pen=pen, antialias=True, connect="finite")]
    if layer.marked:
        made.append(pg.ScatterPlotItem(layer.x, layer.y, brush=brush(color), pen=None, size=8))
    if layer.filled:
        area = QGraphicsPolygonItem(QPolygonF([*map(QPointF, layer.x, layer.y)]))
        tint = QColor(color)
        tint.setAlpha(36)
        area.setBrush(tint)
        area.setPen(pg.mkPen(None))
        made.append(area)
    return made


def _with_thin_bars(plot: Plot) -> Plot:
    def thinned(bars: Bars) -> Bars:
        lines = np.round(bars.positions)
        positions = lines + _THIN * (bars.positions - lines)
        return replace(bars, positions=positions, width=_THIN * bars.width)

    layers = [thinned(layer) if isinstance(layer, Bars) else layer for layer in plot.layers]
    return replace(plot, layers=layers)


def _bar_spans(layer: Bars) -> tuple[Any, Any]:
    starts = np.zeros(len(layer.ends)) if layer.starts is None else layer.starts
    along = np.minimum(starts, layer.ends), np.maximum(starts, layer.ends)
    across = layer.positions - layer.width / 2, layer.positions + layer.width / 2
    return (along, across) if layer.horizontal else (across, along)


def _bars(layer: Bars) -> list[Any]:
    (x0, x1), (y0, y1) = _bar_spans(layer)
    fill = brush(appearance().theme.color(layer.color))
    return (
        [pg.BarGraphItem(x0=x0, x1=x1, y0=y0, y1=y1, brush=fill, pen=pg.mkPen(None))]
        if len(x0)
        else []
    )


def _image(layer: Image) -> list[Any]:
    made = pg.ImageItem(axisOrder="row-major")
    made.setImage(appearance().theme.pixels(layer), levels=None, autoLevels=False)
    left, right, bottom, top = layer.extent
    made.setRect(left, bottom, right - left, top - bottom)
    return [made]


_GRAPHICS: dict[type, Any] = {Line: _line, Bars: _bars, Image: _image}


def _bounds(plot: Plot) -> tuple[tuple[float, float], tuple[float, float], float]:
    """The ranges that hold the plot, and the margin to leave."""
    xs: list[Any] = [[-0.4, len(plot.x_ticks) - 0.6]] if plot.x_ticks else []
    ys: list[Any] = [[-0.4, len(plot.y_ticks) - 0.6]] if plot.y_ticks else []
    for layer in plot.layers:
        if isinstance(layer, Image):
            return layer.extent[:2], layer.extent[2:], 0.0
        x, y = _bar_spans(layer) if isinstance(layer, Bars) else ([layer.x], [layer.y])
        xs += x
        ys += y

    def span(parts: list[Any]) -> tuple[float, float]:
        ends = np.array([f.reduce(p) for p in parts if len(p) for f in (np.fmin, np.fmax)], float)
        ends = ends[np.isfinite(ends)]
        return (float(ends.min()), float(ends.max())) if len(ends) else (0.0, 1.0)

    return span(xs), span(ys), 0.04
