"""The ways to place and colour the rows of a run."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evframe.plots import Plane, Plot, Points
from evframe.runs import Findings

_MOST_SETS = 64


class Look(NamedTuple):
    axes: tuple[int, int] | None = None
    """Two feature columns, or the usual plane."""
    color: Any = "cluster"
    """``"cluster"``, ``"imprecision"``, ``"class"``, or the focal set whose mass is shown."""
    hulls: bool = False
    labelled: tuple[int, ...] = ()
    """The table's rows that have a typed label."""


def colorings(findings: Findings) -> list[tuple[str, Any]]:
    result, frame = findings.result, findings.result.masses.frame
    choices: list[tuple[str, Any]] = [
        ("Cluster" if result.task == "clustering" else "Predicted class", "cluster"),
        ("Imprecision", "imprecision"),
    ]
    if findings.classes is not None:
        choices.append(("True class", "class"))
    if result.masses.n_focal_sets <= _MOST_SETS:
        sets = sorted(result.masses.focal_sets, key=lambda members: len(members) or len(frame) + 1)
    else:
        sets = [*(frozenset([label]) for label in frame.labels[:_MOST_SETS]), frame.omega]
    return choices + [(f"Mass on {findings.tally.name(A) or 'none (outlier)'}", A) for A in sets]


def scatter(findings: Findings, look: Look) -> Plot:
    result, options = findings.result, dict[str, Any](hulls=look.hulls)
    if look.color == "class":
        options["groups"] = findings.classes
    elif look.color == "imprecision":
        bits = np.log2(max(len(result.masses.frame), 2))
        options["shade"] = "imprecision", result.masses.nonspecificity() / bits
    elif isinstance(look.color, frozenset):
        name = findings.tally.name(look.color) or "none"
        options["shade"] = f"mass on {name}", result.masses.mass(look.color)
    names = result.spec.features or ()
    plane = look.axes and Plane.of_columns(findings.features, names, *look.axes, result.centers)
    plot, plane = findings.scatter(plane, **options), plane or findings.plane
    if not len(rows := np.flatnonzero(np.isin(result.rows, look.labelled))):
        return plot
    marks = Points(plane.x[rows], plane.y[rows], "labelled by you", "ink", "triangle", size=0.8)
    return replace(plot, layers=[*plot.layers, marks])
