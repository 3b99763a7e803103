"""Further plots that suit the masses of any method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from evframe.belief import Assignment, Frame, MassArray, MassFunction
from evframe.belief._frame import Subset, set_name
from evframe.plots._data import Array, Bars, Color, Grid, Layer, Line, Plot, Points
from evframe.plots._scatter import partition_plot
from evframe.plots._theme import PALETTE_SIZE

_MOST_BLENDS = 4
_MOST_ROWS = 2000
_MOST_FEATURES = 12
_MOST_HYPOTHESES = 8


def profile_plot(X: Array, names: Sequence[str], labels: Array, clusters: Sequence[Any]) -> Plot:
    """How far each cluster's mean lies from the overall mean, on the features that differ most.

    Parameters
    ----------
    X, names
        The rows, and the names of their columns.
    labels, clusters
        Each row's position among the clusters, and their names.
    """
    counts = np.bincount(labels, minlength=len(clusters))
    count = min(PALETTE_SIZE, np.count_nonzero(counts))
    shown = np.sort(np.argsort(-counts, kind="stable")[:count])
    gaps = np.zeros((len(shown), X.shape[1]))
    for j, column in enumerate(X.T):
        if column.min() < column.max():
            column = np.ldexp(column, -np.frexp(np.abs(column).max())[1])  # or squares overflow
            sums = np.bincount(labels, column - column.mean(), len(clusters))
            gaps[:, j] = sums[shown] / counts[shown] / column.std()
    features = np.argsort(-(counts[shown] @ gaps**2), kind="stable")[:_MOST_FEATURES][::-1]
    width, places = 0.8 / len(shown), np.arange(len(features))
    layers = [
        Bars(
            places + 0.4 - (rank + 0.5) * width,
            gaps[rank, features],
            str(clusters[k]),
            k,
            width=0.9 * width,
            horizontal=True,
        )
        for rank, k in enumerate(shown.tolist())
    ]
    return Plot(
        "Profiles",
        layers,
        "standard deviations from the mean of all rows",
        caption="What sets each group apart. The features that separate them best come first.",
        y_ticks=[names[j] for j in features],
    )


def interval_plot(masses: MassArray, row: int) -> Plot:
    """One row's belief and plausibility in each of its most plausible hypotheses."""
    one = masses[[row]]
    bel, pl = one.singletons()[0], one.contour()[0]
    count = (
        len(pl) if len(pl) <= _MOST_HYPOTHESES else np.clip((pl > 0.01).sum(), 3, _MOST_HYPOTHESES)
    )
    shown = np.sort(np.argsort(-pl, kind="stable")[:count])[::-1]
    layers: list[Layer] = [
        Bars(np.array([place]), pl[[k]], color=k, starts=bel[[k]], width=0.55, horizontal=True)
        for place, k in enumerate(shown.tolist())
    ]
    # Squares at the ends keep an interval in sight even when it has no width.
    for place, k in enumerate(shown.tolist()):
        layers.append(Points(np.array([bel[k], pl[k]]), np.full(2, place), "", k, "square", 0.6))
    ticks = [str(masses.frame.labels[k]) for k in shown]
    return Plot("Belief and plausibility", layers, y_ticks=ticks, x_range=(0, 1))


def plot_masses(masses: MassFunction | MassArray, X: Any) -> Plot:
    rows = masses if isinstance(masses, MassArray) else MassArray.stack([masses])
    if X is not None:
        return partition_plot(rows, X)
    if len(rows) == 1:
        return interval_plot(rows, 0)
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    best = np.arange(len(rows)), rows.decide(on_undefined="vacuous")
    bel, pl = rows.singletons()[best], rows.contour()[best]
    order, share = np.argsort(-bel), np.linspace(0, 1, len(rows))
    layers = [Line(share, pl[order], "plausibility", 1), Line(share, bel[order], "belief", 0)]
    return Plot("Support for each row's best answer", layers, "share of rows, most believed first")


def mass_map(grid: Grid, masses: MassArray, subset: Subset) -> Plot:
    """The mass of one set over the plane, given the masses at the grid's points."""
    name = set_name(masses.frame, masses.frame.subset(subset)) or "none (outlier)"
    return Plot(f"Mass on {name}", [grid.image(masses.mass(subset), label=f"mass on {name}")])


def region_map(grid: Grid, frame: Frame, assignment: Assignment) -> Plot:
    """The regions of the plane in which rows get the same set."""
    sets, which = assignment
    categories: list[tuple[str, Sequence[Color]]] = [
        (set_name(frame, members) or "outlier", frame._positions(members) or ["neutral"])
        for members in sets
    ]
    vague = [j for j, members in enumerate(sets) if len(members) > 1]
    if len(vague) > _MOST_BLENDS:
        kept = [j for j in range(len(sets)) if j not in vague]
        places = np.array([kept.index(j) if j in kept else len(kept) for j in range(len(sets))])
        which = places[which]
        categories = [*(categories[j] for j in kept), ("several", ["neutral", "neutral"])]
    caption = "Where the evidence leaves one answer, and where it leaves several (fainter)."
    return Plot("Decision regions", [grid.image(which, categories=categories)], caption=caption)
