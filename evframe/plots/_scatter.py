"""The rows on a plane, told apart by what their masses say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evframe.belief import Assignment, MassArray
from evframe.belief._mass_array import StatusRule
from evframe.belief._sets import row_blocks
from evframe.plots._data import Array, Color, Layer, Line, Marker, Plot, Points
from evframe.plots._plane import Plane
from evframe.plots._theme import PALETTE_SIZE

_MOST_HULLS = 40
_HALVES: tuple[Marker, Marker] = ("left half", "right half")


def partition_plot(
    masses: MassArray,
    plane: Plane | Array,
    *,
    rule: StatusRule = "interval_dominance",
    shade: tuple[str, Array] | None = None,
    groups: Sequence[Any] | Array | None = None,
    hulls: bool = False,
    assignment: Assignment | None = None,
    halves: bool = False,
) -> Plot:
    """Certain rows as dots in their cluster's colour, ambiguous as diamonds, outliers as crosses.

    Parameters
    ----------
    masses, plane
        The rows' masses, and their coordinates, which may be the features themselves.
    rule, assignment
        How sets are chosen; or those sets, if they are worked out already.
    shade, groups
        Colour instead by a name and a value in [0, 1] per row; or by groups, such as true classes.
    hulls
        Outline each cluster's lower approximation, and dash its upper one.
    halves
        Give each half of a diamond the colour of one of the row's two best answers.
    """
    if not isinstance(plane, Plane):
        X = np.asarray(plane, dtype=float)
        names = getattr(plane, "columns", [f"x{k + 1}" for k in range(X.shape[1])])
        plane = Plane.of_features(X, [*map(str, names)])
    frame, (sets, which) = masses.frame, assignment or masses.assignment(rule)
    sizes = np.array([min(len(members), 2) for members in sets], np.int8)[which]
    kinds: list[tuple[str, Marker, Color, Array]] = [
        ("certain", "circle", "neutral", np.flatnonzero(sizes == 1)),
        ("ambiguous", "diamond", "ambiguous", np.flatnonzero(sizes == 2)),
        ("outlier", "cross", "outlier", np.flatnonzero(sizes == 0)),
    ]

    def points(rows: Array, label: str, color: Color, marker: Marker) -> Points:
        values = None if shade is None else shade[1][rows]
        return Points(plane.x[rows], plane.y[rows], label, color, marker, values=values, rows=rows)

    if groups is None:
        names = [str(label) for label in frame]
        codes = np.array([frame.index(next(iter(A))) if len(A) == 1 else 0 for A in sets])[which]
    else:
        names, codes = _coded(groups, [str(label) for label in frame])
    layers: list[Layer] = [*_hulls(masses, plane, sets, which)] if hulls else []
    for kind, marker, color, rows in kinds:
        if halves and kind == "ambiguous" and len(rows) and shade is None and groups is None:
            for side, best in zip(_HALVES, _two_best(masses, rows, sets, which), strict=True):
                layers += [points(rows[best == k], "", k, side) for k in np.unique(best).tolist()]
            layers.append(points(rows[:0], "ambiguous: the colours of both", color, marker))
            continue
        if shade is not None or (groups is None and kind != "certain"):
            layers += [points(rows, kind, color, marker)] if len(rows) else []
            continue
        many = len(names) > PALETTE_SIZE
        slots = codes[rows] % PALETTE_SIZE
        listed = range(len(names)) if kind == "certain" and not many else np.unique(slots).tolist()
        for k in listed:
            label = "" if many or kind != "certain" else names[k]
            layers.append(points(rows[slots == k], label, k, marker))
        if len(rows) and (many or kind != "certain"):  # an empty layer puts the shape in the legend
            layers.append(points(rows[:0], kind, color, marker))
    if plane.centers is not None:
        x, y = plane.centers.T
        layers.append(Points(x, y, "prototype", "ink", "star", size=2))
    if hulls:
        for label, dashed in (("surely in", False), ("possibly in", True)):
            layers.append(Line(np.empty(0), np.empty(0), label, "ink", dashed))
    caption = f"Certain and ambiguous rows are told apart by {rule.replace('_', ' ')}."
    if halves:
        caption = "A dot is a certain row, a diamond an ambiguous one, and a cross an outlier."
    if hulls:
        caption += " Solid outlines hold the rows surely in a cluster, dashed those possibly in it."
    scale = "" if shade is None else shade[0]
    return Plot("Rows", layers, plane.x_label, plane.y_label, caption, scale_label=scale)


def _two_best(masses: MassArray, rows: Array, sets: Sequence[Any], which: Array) -> Array:
    """The colours of the two most plausible members of each row's set.

    The better comes last and is drawn on top, so that a crowd shows the way that it leans.
    """
    members = np.array([[label in A for label in masses.frame] for A in sets])
    best = np.empty((len(rows), 2), int)
    for block in row_blocks(len(rows), len(masses.frame)):
        contour = np.where(members[which[rows[block]]], masses[rows[block]].contour(), -1)
        best[block] = np.argsort(contour, axis=1, kind="stable")[:, -2:]
    return best.T % PALETTE_SIZE


def _coded(groups: Any, preferred: list[str]) -> tuple[list[str], Array]:
    """A group that has a cluster's name gets that cluster's colour."""
    found: dict[Any, int] = {}
    codes = np.fromiter((found.setdefault(group, len(found)) for group in groups), int, len(groups))
    texts = [str(group) or "(blank)" for group in found]
    known = preferred if set(texts) & set(preferred) else []
    places = {name: k for k, name in enumerate(dict.fromkeys([*known, *sorted(texts)]))}
    return list(places), np.array([places[text] for text in texts])[codes]


def _hulls(masses: MassArray, plane: Plane, sets: Sequence[Any], which: Array) -> Iterator[Line]:
    from scipy.spatial import ConvexHull, QhullError

    for k, label in enumerate(masses.frame.labels[:_MOST_HULLS]):
        surely = np.array([members == {label} for members in sets])
        possibly = np.array([label in members for members in sets])
        for lower, chosen in ((True, surely), (False, possibly)):
            rows = chosen[which]
            corners = np.column_stack([plane.x[rows], plane.y[rows]])
            try:
                outline = ConvexHull(corners).vertices
            except (QhullError, ValueError):  # fewer than three rows, or all on one line
                continue
            x, y = corners[[*outline, outline[0]]].T
            yield Line(x, y, color=k, dashed=not lower, filled=lower)
