"""The ways to place and colour the rows of a run."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evframe.plots import Listing, Plane, Plot, Points
from evframe.runs import Findings

_MOST_SETS = 64
_JITTER = 0.3


class Column(NamedTuple):
    name: str


class Look(NamedTuple):
    plane: str | tuple[str, str] | Plane = "usual"
    """``"usual"``, ``"separating"``, ``"components"``, two columns, or a map that is ready."""
    color: Any = "label"
    """``"label"``, ``"confidence"``, ``"imprecision"``, ``"class"``, a column or a focal set."""
    hulls: bool = False
    labelled: tuple[int, ...] = ()
    """The table's rows that have a typed label."""


def planes(findings: Findings) -> list[tuple[str, str]]:
    """The first is the one that the report shows."""
    count = len(findings.subject.columns)
    if count < 2:
        return [("The usual plane", "usual")]
    columns = [("Two columns", "columns")]
    projections = [("Groups apart", "separating"), ("Principal components", "components")]
    if "confidence" not in findings.answers:
        projections.reverse()
    if count == 2 and all(feature.kind == "number" for feature in findings.subject.columns):
        return columns
    return [*projections, ("Nonlinear map", "map"), *columns]


def colorings(findings: Findings) -> list[tuple[str, Any]]:
    result, frame = findings.result, findings.result.masses.frame
    choices: list[tuple[str, Any]] = [(findings.task.label_title, "label")]
    if "confidence" in findings.answers:
        choices.append(("Confidence", "confidence"))
    if findings.classes is not None:
        choices.append(("True class", "class"))
    choices += [(feature.name, Column(feature.name)) for feature in findings.subject.describing]
    if result.masses.n_focal_sets <= _MOST_SETS:
        sets = sorted(result.masses.focal_sets, key=lambda members: len(members) or len(frame) + 1)
    else:
        sets = [*(frozenset([label]) for label in frame.labels[:_MOST_SETS]), frame.omega]
    masses = [(f"Mass on {findings.tally.name(A) or 'none (outlier)'}", A) for A in sets]
    return [*choices, ("Imprecision", "imprecision"), *masses]


def scatter(findings: Findings, look: Look) -> Plot:
    plane, ticks = _plane(findings, look.plane)
    plot = replace(
        findings.scatter(plane, hulls=look.hulls, **_color(findings, look.color)), **ticks
    )
    if not len(rows := np.flatnonzero(np.isin(findings.result.rows, look.labelled))):
        return plot
    marks = Points(plane.x[rows], plane.y[rows], "labelled by you", "ink", "triangle", size=0.8)
    return replace(plot, layers=[*plot.layers, marks])


def _plane(
    findings: Findings, wanted: str | tuple[str, str] | Plane
) -> tuple[Plane, dict[str, Any]]:
    result = findings.result
    if isinstance(wanted, Plane):
        return wanted, {}
    if isinstance(wanted, str):
        if wanted in ("usual", planes(findings)[0][1]):
            return findings.plane, {}
        if wanted == "separating":
            return Plane.separating(findings.subject.points, result.labels), {}
        return Plane.of_features(
            findings.subject.points, ["first direction", "second direction"], scale=False
        ), {}
    names = [feature.name for feature in findings.subject.columns]
    places = [*map(names.index, wanted)]
    plane, ticks = (
        Plane.of_columns(findings.features, names, places[0], places[1], result.centers),
        {},
    )
    for seed, (axis, place) in enumerate(zip("xy", places, strict=True)):
        feature = findings.subject.columns[place]
        if feature.is_categorical:  # spread out, or they would all coincide
            shifts = np.random.default_rng(seed).uniform(-_JITTER, _JITTER, len(result.rows))
            spread: dict[str, Any] = {
                axis: np.where(feature.blank, np.nan, feature.values + shifts)
            }
            plane = replace(plane, **spread)
            ticks[f"{axis}_ticks"] = feature.categories[:40]
    return plane, ticks


def _color(findings: Findings, color: Any) -> dict[str, Any]:
    result = findings.result
    if isinstance(color, Column):
        feature = next(each for each in findings.subject.describing if each.name == color.name)
        if feature.is_categorical:
            return {"groups": np.array([*feature.categories, ""], dtype=object)[feature.values]}
        low, high = np.nanquantile(feature.values, [0.02, 0.98])
        scale = f"{feature.name}: {feature.text(low)} to {feature.text(high)}"
        return {"shade": (scale, np.clip((feature.values - low) / ((high - low) or 1), 0, 1))}
    if isinstance(color, frozenset):
        return {
            "shade": (
                f"mass on {findings.tally.name(color) or 'none'}, 0 to 1",
                result.masses.mass(color),
            )
        }
    if color == "imprecision":
        bits = np.log2(max(len(result.masses.frame), 2))
        return {"shade": ("imprecision, 0 to 1", result.masses.nonspecificity() / bits)}
    if color == "confidence":
        return {"shade": ("confidence, 0 to 1", findings.answers["confidence"])}
    return {"groups": findings.classes} if color == "class" else {}


def with_values(findings: Findings, listing: Listing) -> Listing:
    """A listing about some rows, followed by the user's own values for them."""
    if listing.rows is None or not findings.has_columns or len(listing) > 1000:
        return listing
    rows = findings.result.rows[np.asarray(listing.rows, dtype=int)]
    names = [name for name in findings.result.spec.features or () if name not in listing.columns]
    values = {name: [findings.table[name].cell(row) for row in rows] for name in names[:60]}
    return replace(listing, columns={**listing.columns, **values})
