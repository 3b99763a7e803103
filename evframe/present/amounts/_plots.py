"""Estimates with their intervals."""

from __future__ import annotations

import numpy as np

from evframe.belief._sets import Array
from evframe.doubt._intervals import Intervals
from evframe.plots import Line, Plot, Points
from evframe.plots._data import Layer

_MOST_POINTS, _MOST_INTERVALS = 5000, 150


def against_truths(intervals: Intervals, truth: Array, rows: Array, name: str) -> Plot:
    rows = rows[:: len(rows) // _MOST_POINTS + 1]
    x, missed = intervals.estimates, intervals.misses(truth)[rows]
    ends = np.array([x[rows].min(), x[rows].max()])
    layers: list[Layer] = [
        *_whiskers(intervals, rows, x),
        Line(ends, ends, "", "neutral", dashed=True),
    ]
    for label, color, some in (
        ("in its interval", 0, rows[~missed]),
        ("outside it", 1, rows[missed]),
    ):
        layers += (
            [Points(x[some], truth[some], label, color, size=0.7, rows=some)] if len(some) else []
        )
    caption = (
        "A right estimate lies on the dashed line. The upright lines are some rows' intervals."
    )
    return Plot("Estimates against truths", layers, "estimate", name, caption)


def by_estimate(intervals: Intervals, name: str, unit: str) -> Plot:
    order = np.argsort(intervals.estimates, kind="stable")
    ranks, rows = np.argsort(order) + 1.0, order[:: len(order) // _MOST_POINTS + 1]
    points = Points(ranks[rows], intervals.estimates[rows], "estimate", 0, size=0.7, rows=rows)
    layers: list[Layer] = [*_whiskers(intervals, rows, ranks), points]
    caption = f"The upright lines are some {unit}s' intervals."
    return Plot(
        "Estimates and their intervals", layers, f"{unit}s, by their estimate", name, caption
    )


def _whiskers(intervals: Intervals, rows: Array, x: Array) -> list[Line]:
    """One line with gaps, for usual rows that are spread evenly along ``x``."""
    low, high = intervals.ends
    rows = rows[np.isfinite(high - low)[rows] & ~intervals.is_outlier[rows]]
    if not len(rows := rows[np.argsort(x[rows], kind="stable")]):
        return []
    marks = np.linspace(x[rows[0]], x[rows[-1]], _MOST_INTERVALS)
    rows = rows[np.unique(np.searchsorted(x[rows], marks).clip(max=len(rows) - 1))]
    heights = np.column_stack([low[rows], high[rows], np.full(len(rows), np.nan)])
    return [Line(np.repeat(x[rows], 3), heights.ravel(), "interval", "neutral")]
