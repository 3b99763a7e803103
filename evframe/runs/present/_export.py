"""A result as a table with one row for each row of the input, and plots as pictures."""

from __future__ import annotations

from typing import Any

import numpy as np

from evframe.belief._sets import Array
from evframe.files import write_table
from evframe.files._atomic import PathLike, check_writable, replacing
from evframe.files.archive._records import RunResult
from evframe.plots import Plot, render
from evframe.runs.present._findings import Findings

MOST_COLUMNS = 64
LISTED_MASSES = 5
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def result_columns(data: Any, result: RunResult) -> dict[str, Array]:
    """The exported table, as columns by name: ``pandas.DataFrame`` takes it as it is."""
    findings = Findings(data, result)
    table, spec = findings.table, result.spec
    columns = {
        name: _spread(values, result.rows, len(table)) for name, values in _found(findings).items()
    }
    columns["status"][columns["status"] == ""] = "dropped"
    if spec.target is not None:
        head = dict(list(columns.items())[:3])
        columns = {**head, "true_class": table[spec.target].text, **columns}
    if spec.id is None:
        return {"row": np.arange(1, len(table) + 1), **columns}
    return {f"{spec.id} (id)" if spec.id in columns else spec.id: table[spec.id].text, **columns}


def write_result(path: PathLike, data: Any, result: RunResult) -> None:
    """Write :func:`result_columns` as CSV, TSV or xlsx, atomically."""
    write_table(path, result_columns(data, result))


def write_plot(path: PathLike, plot: Plot) -> None:
    """Write a plot as PNG, SVG or PDF, atomically."""
    picture = render(plot, check_writable(path, PICTURE_SUFFIXES).suffix.lower()[1:])
    with replacing(path) as file:
        file.write(picture)


def _found(findings: Findings) -> dict[str, Array]:
    result = findings.result
    masses, frame = result.masses, result.masses.frame

    def texts(sets: Any) -> Array:
        return np.array([frame.format(members) for members in sets], dtype=object)

    sets, which = findings.assignment
    columns = {
        "label": np.array([*map(str, frame)], dtype=object)[result.labels],
        "status": findings.assignment.status().astype(object),
        f"set({result.spec.status_rule})": texts(sets)[which],
    }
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
        names = (f"m({text})" for text in texts(masses.focal_sets))
        return columns | dict(zip(names, masses.masses.T, strict=True))
    top = masses.largest(LISTED_MASSES)
    ranked = np.where(top.masses > 0, texts(top.sets)[top.which], "")
    for rank, (members, values) in enumerate(zip(ranked.T, top.masses.T, strict=True), start=1):
        columns |= {f"set_{rank}": members, f"mass_{rank}": values}
    return columns


def _spread(values: Array, rows: Array, n_rows: int) -> Array:
    if len(rows) == n_rows:
        return values
    blank = "" if values.dtype == object else np.nan
    spread = np.full(n_rows, blank, dtype=values.dtype)
    spread[rows] = values
    return spread
