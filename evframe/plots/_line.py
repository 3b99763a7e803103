"""Plots of belief functions on the real line."""

from __future__ import annotations

import numpy as np

from evframe.belief.line._base import LineBelief
from evframe.plots._data import Layer, Line, Plot, Points

_POINTS = 300
_MOST_ROWS = 200
_LEVEL = 0.95
_SHOWN_LEVELS = (0.995, 0.98, 0.9, 0.5)
_MARGIN = 0.1


def line_plot(belief: LineBelief) -> Plot:
    if belief.estimate.size == 1:
        return _one(belief[(0,) * belief.estimate.ndim])
    return _many(belief)


def _one(belief: LineBelief) -> Plot:
    spans = (belief.interval(level) for level in _SHOWN_LEVELS)
    usual = belief.estimate - 1, belief.estimate + 1
    low, high = next((span for span in spans if 0 < span[1] - span[0] < np.inf), usual)
    margin = _MARGIN * (high - low)
    x = np.union1d(np.linspace(low - margin, high + margin, _POINTS), [belief.estimate])
    lower, upper = belief.cdf_bounds(x)
    layers = [
        Line(x, belief.contour(x), "plausibility of x", 0),
        Line(x, upper, "Pl(at most x)", 1, dashed=True),
        Line(x, lower, "Bel(at most x)", 2, dashed=True),
    ]
    return Plot("Belief on the line", layers, "x")


def _many(belief: LineBelief) -> Plot:
    order = np.argsort(belief.estimate, axis=None, kind="stable")
    places = order[:: len(order) // _MOST_ROWS + 1]
    shown = belief[np.unravel_index(places, belief.estimate.shape)]
    ranks, layers = np.arange(1, len(places) + 1), list[Layer]()
    for ends, label in zip(shown.interval(_LEVEL), (f"belief {_LEVEL}", ""), strict=True):
        layers.append(Line(ranks, np.where(np.isfinite(ends), ends, np.nan), label, "neutral"))
    layers.append(Points(ranks, shown.estimate, "estimate", 0))
    return Plot("Belief intervals", layers, "rows, by their estimate")
