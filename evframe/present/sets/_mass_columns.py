"""Belief, plausibility and masses as columns of a result table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from evframe.belief import Frame
from evframe.belief._sets import Array
from evframe.present.sets._rows import SetRows

MOST_COLUMNS = 64
LISTED_MASSES = 5


def mass_columns(findings: SetRows) -> dict[str, Array]:
    masses, frame = findings.result.masses, findings.result.masses.frame
    columns: dict[str, Array] = {}
    if len(frame) <= MOST_COLUMNS:
        for prefix, values in (("bel", masses.singletons()), ("pl", masses.contour())):
            names = (f"{prefix}({frame.format([label])})" for label in frame)
            columns |= dict(zip(names, values.T, strict=True))
    else:
        columns |= {
            "bel_of_label": findings.intervals[:, 0],
            "pl_of_label": findings.intervals[:, 1],
        }
    if masses.n_focal_sets <= MOST_COLUMNS:
        names = (f"m({text})" for text in set_texts(frame, masses.focal_sets))
        return columns | dict(zip(names, masses.masses.T, strict=True))
    top = masses.largest(LISTED_MASSES)
    ranked = np.where(top.masses > 0, set_texts(frame, top.sets)[top.which], "")
    for rank, (members, values) in enumerate(zip(ranked.T, top.masses.T, strict=True), start=1):
        columns |= {f"set_{rank}": members, f"mass_{rank}": values}
    return columns


def set_texts(frame: Frame, sets: Iterable[Any]) -> Array:
    return np.array([frame.format(members) for members in sets], dtype=object)
