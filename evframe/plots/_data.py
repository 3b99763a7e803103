"""Plots and small tables as plain data. Renderers draw them; nothing here knows of one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evframe._errors import InputError
from evframe.belief._display import html_table

Array: TypeAlias = NDArray[Any]
Color: TypeAlias = int | Literal["ink", "neutral", "ambiguous", "outlier"]
"""A position in the palette (a cluster's or class's own), or a role that the theme colours."""
Marker: TypeAlias = Literal[
    "circle", "diamond", "cross", "star", "square", "triangle", "left half", "right half"
]


def _as_columns(layer: Any, *names: str) -> None:
    lengths = {}
    for name in names:
        if (values := getattr(layer, name)) is not None:
            column = np.asarray(values, dtype=np.int64 if name == "rows" else float)
            object.__setattr__(layer, name, column)
            lengths[name] = column.shape
    if len(set(lengths.values())) > 1 or any(len(shape) != 1 for shape in lengths.values()):
        raise InputError(f"{type(layer).__name__} needs columns of one length, not {lengths}.")


@dataclass(frozen=True, eq=False)
class Points:
    """Markers. ``values`` in [0, 1] shade them; ``rows`` links them to the table's rows."""

    x: Array
    y: Array
    label: str = ""
    color: Color = 0
    marker: Marker = "circle"
    size: float = 1.0
    values: Array | None = None
    rows: Array | None = None

    def __post_init__(self) -> None:
        _as_columns(self, "x", "y", "values", "rows")


@dataclass(frozen=True, eq=False)
class Line:
    """A curve through the points, in order. A ``filled`` one is closed and lightly shaded."""

    x: Array
    y: Array
    label: str = ""
    color: Color = 0
    dashed: bool = False
    marked: bool = False
    filled: bool = False

    def __post_init__(self) -> None:
        _as_columns(self, "x", "y")


@dataclass(frozen=True, eq=False)
class Bars:
    """Bars at ``positions``, from ``starts`` (or zero) to ``ends``."""

    positions: Array
    ends: Array
    label: str = ""
    color: Color = 0
    starts: Array | None = None
    width: float = 0.8
    horizontal: bool = False

    def __post_init__(self) -> None:
        _as_columns(self, "positions", "ends", "starts")


@dataclass(frozen=True, eq=False)
class Image:
    """``values[y, x]`` over ``extent`` = (left, right, bottom, top), lowest y first.

    Values are shaded between ``limits``, on a scale that diverges if they straddle zero. With
    ``categories`` they are positions in that list of (name, colours), and a region with several
    colours shows their blend.
    """

    values: Array
    extent: tuple[float, float, float, float]
    label: str = ""
    limits: tuple[float, float] = (0.0, 1.0)
    categories: Sequence[tuple[str, Sequence[Color]]] = ()


Layer: TypeAlias = Points | Line | Bars | Image


@dataclass(frozen=True, eq=False)
class Plot:
    """Layers on one pair of axes. Ticks, if given, name the positions 0, 1, 2 and so on."""

    title: str
    layers: Sequence[Layer]
    x_label: str = ""
    y_label: str = ""
    caption: str = ""
    x_ticks: Sequence[str] = ()
    y_ticks: Sequence[str] = ()
    scale_label: str = ""
    """What the ``values`` of shaded points measure."""
    x_range: tuple[float, float] | None = None

    def _repr_svg_(self) -> str:
        from evframe.plots._matplotlib import render

        return render(self, "svg").decode()


@dataclass(frozen=True, eq=False)
class Listing:
    """A small table. ``rows`` says which of the data's rows each line is about, if any."""

    title: str
    columns: Mapping[str, Sequence[Any] | Array]
    caption: str = ""
    rows: Sequence[int] | Array | None = None

    def __post_init__(self) -> None:
        lengths = {name: len(values) for name, values in self.columns.items()}
        if len({*lengths.values(), *([] if self.rows is None else [len(self.rows)])}) > 1:
            raise InputError(f"Listing needs columns and rows of one length, not {lengths}.")

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def _repr_html_(self) -> str:
        lines = islice(zip(*self.columns.values(), strict=True), 60)
        cells = [[f"{x:.3g}" if isinstance(x, float) else str(x) for x in line] for line in lines]
        return html_table(self.title, [[*self.columns], *cells])


@dataclass(frozen=True, eq=False)
class Grid:
    """Evenly spaced points over the plane of two features, for maps.

    ``points`` is in the space that the estimator was fitted in, and ``extent`` in the table's own
    units, where the map is drawn.
    """

    points: Array
    shape: tuple[int, int]
    extent: tuple[float, float, float, float]

    def image(self, values: Array, **options: Any) -> Image:
        """An image of ``values``, one for each point. ``options`` go to :class:`Image`."""
        return Image(np.reshape(values, self.shape), self.extent, **options)
