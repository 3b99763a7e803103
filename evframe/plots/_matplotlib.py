"""Plots onto a matplotlib axis, and into PNG, SVG and PDF."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

import numpy as np

from evframe._errors import check_choice
from evframe.plots._data import Bars, Image, Line, Plot, Points
from evframe.plots._fonts import families_for
from evframe.plots._theme import LIGHT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS: dict[str, Any] = {
    "circle": "o",
    "diamond": "D",
    "cross": "X",
    "star": "*",
    "square": "s",
    "triangle": "^",
    "left half": [(0, 1), (-1, 0), (0, -1), (0, 1)],
    "right half": [(0, 1), (1, 0), (0, -1), (0, 1)],
}
_MARKER_SCALES = {"diamond": 0.85, "cross": 1.4, "star": 1.3, "left half": 1.7, "right half": 1.7}
_MOST_VECTOR_POINTS = 5000


def draw(plot: Plot, ax: Axes | None = None) -> Axes:
    """Draw onto ``ax``, or onto pyplot's current axis. Text is never read as mathematics."""
    import matplotlib as mpl
    from matplotlib.text import Text

    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.gca()
    n_points = sum(len(layer.x) for layer in plot.layers if isinstance(layer, Points))
    entries: list[tuple[Any, str]] = []
    for layer in plot.layers:
        if isinstance(layer, Image):
            entries += _image(ax, layer)
        elif isinstance(layer, Points):
            entries.append((_points(ax, layer, n_points), layer.label))
        else:
            artist = _line(ax, layer) if isinstance(layer, Line) else _bars(ax, layer)
            entries.append((artist, layer.label))
    if any(isinstance(layer, Points) and layer.values is not None for layer in plot.layers):
        _color_bar(ax, (0, 1), plot.scale_label)
    ax.set_title(plot.title, loc="left", parse_math=False)
    ax.set_xlabel(plot.x_label, parse_math=False)
    ax.set_ylabel(plot.y_label, parse_math=False)
    for axis, ticks in ((ax.xaxis, plot.x_ticks), (ax.yaxis, plot.y_ticks)):
        if ticks:
            axis.set_ticks(range(len(ticks)), list(ticks), parse_math=False)
    if plot.x_range:
        margin = 0.03 * (plot.x_range[1] - plot.x_range[0])
        ax.set_xlim(plot.x_range[0] - margin, plot.x_range[1] + margin)
    ax.spines[["top", "right"]].set_visible(False)
    if entries := [(artist, label) for artist, label in entries if label]:
        place: dict[str, Any] = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, 0),
            "borderaxespad": 3.4,  # in lines of text, so that it clears the label at any height
            "ncols": _columns(entries),
        }
        with mpl.rc_context({"text.parse_math": False}):
            legend = ax.legend(
                [a for a, _ in entries], ["-"] * len(entries), frameon=False, **place
            )
        for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
            text.set_text(label)  # legend() would drop a label that starts with an underscore
    texts = ax.figure.findobj(Text)
    if not all(text.get_text().isascii() for text in texts):
        families = families_for(text.get_text() for text in texts)
        for text in texts:
            text.set_fontfamily(families)
    return ax


def render(plot: Plot, format: str = "png", size: tuple[float, float] = (6.4, 4.8)) -> bytes:
    """The plot as a PNG at 300 dots per inch, an SVG or a PDF. ``size`` is in inches."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    check_choice("picture format", format, ("png", "svg", "pdf"))
    with mpl.rc_context({"font.size": 9, "pdf.fonttype": 42, "svg.hashsalt": "evframe"}):
        figure, file = Figure(size, layout="constrained"), io.BytesIO()
        draw(plot, figure.subplots())
        figure.savefig(file, format=format, dpi=300)
    return file.getvalue()


def _columns(entries: list[tuple[Any, str]]) -> int:
    return int(np.clip(80 // (max(len(label) for _, label in entries) + 6), 1, 8))


def _points(ax: Axes, layer: Points, n_points: int) -> Any:
    from matplotlib.lines import Line2D

    color, marker = LIGHT.color(layer.color), _MARKERS[layer.marker]
    size = layer.size * (
        4.5 if layer.size > 1 else float(np.clip(4.5 * (500 / max(n_points, 1)) ** 0.3, 1, 4.5))
    )
    hollow = layer.marker == "diamond" and layer.values is None
    style: dict[str, Any] = {
        "linestyle": "",
        "marker": marker,
        "color": color,
        "markerfacecolor": "none" if hollow else color,
        "markeredgecolor": color if hollow else LIGHT.background,
        "markeredgewidth": 0.8 if hollow else 0.3 * (size > 3 and "half" not in layer.marker),
    }
    size *= _MARKER_SCALES.get(layer.marker, 1)
    many = n_points > _MOST_VECTOR_POINTS
    if layer.values is None:
        ax.plot(layer.x, layer.y, markersize=size, rasterized=many, **style)
    else:
        shading: dict[str, Any] = {"c": layer.values, "cmap": _color_map(), "vmin": 0, "vmax": 1}
        ax.scatter(layer.x, layer.y, size**2, marker=marker, lw=0, rasterized=many, **shading)
    return Line2D([], [], markersize=9 if layer.marker == "star" else 6, **style)


def _line(ax: Axes, layer: Line) -> Any:
    color = LIGHT.color(layer.color)
    if layer.filled:
        ax.fill(layer.x, layer.y, color=color, alpha=0.12, linewidth=0)
    dashes, marker = "--" if layer.dashed else "-", "o" if layer.marked else ""
    return ax.plot(layer.x, layer.y, color=color, ls=dashes, lw=1.3, marker=marker, ms=4)[0]


def _bars(ax: Axes, layer: Bars) -> Any:
    starts = np.zeros(len(layer.ends)) if layer.starts is None else layer.starts
    bars = ax.barh if layer.horizontal else ax.bar
    color = LIGHT.color(layer.color)
    return bars(layer.positions, layer.ends - starts, layer.width, starts, color=color)


def _image(ax: Axes, layer: Image) -> list[tuple[Any, str]]:
    from matplotlib.patches import Patch

    ax.imshow(LIGHT.pixels(layer), origin="lower", extent=layer.extent, aspect="auto")
    if not layer.categories:
        _color_bar(ax, layer.limits, layer.label)
    return [
        (Patch(color="#" + LIGHT.blend(colors).tobytes().hex()), name)
        for name, colors in layer.categories
    ]


def _color_map(diverging: bool = False) -> Any:
    from matplotlib.colors import ListedColormap

    return ListedColormap(LIGHT.shades(diverging) / 255)


def _color_bar(ax: Axes, limits: tuple[float, float], label: str) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    scale = ScalarMappable(Normalize(*limits), _color_map(limits[0] < 0 < limits[1]))
    ax.figure.colorbar(scale, ax=ax).set_label(label, parse_math=False)
