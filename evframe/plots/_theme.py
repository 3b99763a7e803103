"""Colours, shared by every renderer so that an export looks like the screen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evframe.plots._data import Array, Color, Image, Points

PALETTE_SIZE = 16
SHADES = 32
"""Values are rounded to this many shades, so that a large cloud needs few brushes."""

# Viridis, at nine even steps.
_RAMP = str.split("#440154 #472d7b #3b528b #2c728e #21918c #28ae80 #5ec962 #addc30 #fde725")
_DIVERGING = str.split("#b35806 #f1a340 #fee0b6 #f7f7f7 #d8daeb #998ec3 #542788")


@dataclass(frozen=True)
class Theme:
    """The palette starts with Okabe and Ito's colours and goes on with Paul Tol's.

    Both were designed for colour-blind readers. Shape tells the kinds of row apart as well.
    """

    background: str
    ink: str
    neutral: str
    ambiguous: str
    outlier: str
    palette: Sequence[str]
    ramp_start: float = 0.0
    """How much of the scale's dark end to leave out, where it would sink into the background."""

    def color(self, color: Color) -> str:
        """A layer's colour as ``#rrggbb``."""
        if isinstance(color, str):
            return getattr(self, color)
        return self.palette[color % PALETTE_SIZE]

    def shades(self, diverging: bool = False) -> Array:
        """The scale for values, as ``SHADES`` rows of red, green and blue."""
        stops = np.array([_rgb(color) for color in (_DIVERGING if diverging else _RAMP)])
        at = np.linspace(0 if diverging else self.ramp_start, 1, SHADES)
        known = np.linspace(0, 1, len(stops))
        return np.column_stack([np.interp(at, known, part) for part in stops.T]).astype(np.uint8)

    def blend(self, colors: Sequence[Color]) -> Array:
        """A region's colour: pale enough for points to show on it, and paler if it has several."""
        mean = np.mean([_rgb(self.color(color)) for color in colors], axis=0)
        strength = 0.45 if len(colors) == 1 else 0.22
        return (strength * mean + (1 - strength) * np.array(_rgb(self.background))).astype(np.uint8)

    def pixels(self, image: Image) -> Array:
        """An image layer as rows of red, green and blue, lowest y first."""
        if image.categories:
            colors = np.array([self.blend(colors) for _, colors in image.categories])
            return colors[image.values.astype(int)]
        low, high = image.limits
        return self.shades(low < 0 < high)[shade_of((image.values - low) / ((high - low) or 1))]

    def raster(
        self, clouds: Sequence[Points], extent: Sequence[float], width: int, height: int
    ) -> Array:
        """Clouds too large for markers, as RGBA pixels over (left, right, bottom, top)."""
        left, right, bottom, top = extent
        colors = [_rgb(self.color(cloud.color)) for cloud in clouds]
        table = np.full((1 + SHADES + len(clouds), 4), 255, dtype=np.uint8)
        table[0], table[1:, :3] = 0, [*self.shades(), *colors]
        # A border of one pixel catches whatever lies outside.
        canvas = np.zeros((height + 2) * (width + 2), dtype=np.uint16)
        for k, cloud in enumerate(clouds):
            cells = _pixel(cloud.y, bottom, top, height) * (width + 2)
            cells += _pixel(cloud.x, left, right, width)
            canvas[cells] = 1 + (SHADES + k if cloud.values is None else shade_of(cloud.values))
        inner = canvas.reshape(height + 2, width + 2)[1:-1, 1:-1]
        return table.view(np.uint32)[:, 0][inner].view(np.uint8).reshape(height, width, 4)


def shade_of(values: Array) -> Array:
    return np.fmin(np.fmax(values * SHADES, 0), SHADES - 1).astype(np.uint8)


def _pixel(values: Array, low: float, high: float, count: int) -> Array:
    scaled = values - low
    scaled *= count / ((high - low) or 1)
    scaled += 1
    return np.fmin(np.fmax(scaled, 0, out=scaled), count + 1, out=scaled).astype(np.intp)


def _rgb(color: str) -> list[int]:
    return [int(color[k : k + 2], 16) for k in (1, 3, 5)]


LIGHT = Theme(
    background="#ffffff",
    ink="#1f2430",
    neutral="#9aa1ad",
    ambiguous="#6b7280",
    outlier="#111111",
    palette=(
        *["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933"],
        *["#882255", "#44aa99", "#ddcc77", "#aa4499", "#117733", "#cc6677", "#6699cc", "#661100"],
    ),
)
DARK = Theme(
    background="#1b1e24",
    ink="#e6e8ec",
    neutral="#6f7785",
    ambiguous="#aab1bd",
    outlier="#ffffff",
    ramp_start=0.2,
    palette=(
        *["#3d9be0", "#e69f00", "#1fb98c", "#cc79a7", "#9ad6f7", "#f0732a", "#8f83f0", "#bbbb44"],
        *["#d0578f", "#66ccbb", "#eedd88", "#c46fd0", "#4fae62", "#ee8899", "#7f9fc9", "#c08060"],
    ),
)
