"""A result as a table with one row for each row of the input, and plots as pictures."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from evframe.belief._sets import Array
from evframe.disk._atomic import PathLike, check_writable, refuse_overwriting, replacing
from evframe.plots import Plot, render
from evframe.present._findings import Findings
from evframe.present._job_table import job_columns, job_sheets, spread
from evframe.present.sets._mass_columns import mass_columns, set_texts
from evframe.tables._writer import TABLE_SUFFIXES, write_sheets
from evframe.tasks._result import RunResult

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def result_columns(data: Any, result: RunResult) -> dict[str, Array]:
    """The exported table, as columns by name: ``pandas.DataFrame`` takes it as it is."""
    findings = Findings(data, result)
    keeps_own = result.spec._preset.keeps_own_columns
    return job_columns(findings) if keeps_own else _method_columns(findings)


def write_result(
    path: PathLike,
    data: Any,
    result: RunResult,
    *,
    rows: Any = None,
    for_excel: bool = False,
    masses: bool = True,
    decisions: Mapping[int, str] | None = None,
) -> None:
    """Write :func:`result_columns` as CSV, TSV or xlsx, atomically, and never over the input.

    A job's workbook has its masses on a second sheet, and explains its columns on a third.

    Parameters
    ----------
    path, data, result
        Where to write, the table, and a run on it.
    rows
        The only positions in the result to write.
    for_excel
        As in :func:`~evframe.files.write_table`.
    masses
        Whether a job's table has its beliefs, plausibilities and masses.
    decisions
        A person's answers, by the table's rows. They add ``final_answer`` and ``decided_by``.
    """
    findings = Findings(data, result)
    refuse_overwriting(path, findings.table.path)
    if not result.spec._preset.keeps_own_columns:
        sheets = {"evframe": _method_columns(findings)}
    elif check_writable(path, TABLE_SUFFIXES).suffix.lower() == ".xlsx":
        sheets = job_sheets(findings, with_masses=masses, decided=decisions)
    else:
        sheets = {
            "Result": job_columns(findings, as_written=True, with_masses=masses, decided=decisions)
        }
    if rows is not None:
        lines = np.searchsorted(
            findings.task.own_columns(findings.table, result)[1], result.rows[rows]
        )
        for title in list(sheets)[: max(len(sheets) - 1, 1)]:  # the last explains the columns
            sheets[title] = {name: values[lines] for name, values in sheets[title].items()}
    named = {name: item.columns for name, item in findings.task.further_sheets(result).items()}
    write_sheets(path, {**sheets, **named}, for_excel=for_excel)


def write_plot(path: PathLike, plot: Plot) -> None:
    """Write a plot as PNG, SVG or PDF, atomically."""
    picture = render(plot, check_writable(path, PICTURE_SUFFIXES).suffix.lower()[1:])
    with replacing(path) as file:
        file.write(picture)


def _method_columns(findings: Findings) -> dict[str, Array]:
    table, result, spec = findings.table, findings.result, findings.result.spec
    frame, (sets, which) = result.masses.frame, findings.assignment
    answers = {
        "label": np.array([*map(str, frame)], dtype=object)[result.labels],
        "status": findings.assignment.status().astype(object),
        f"set({spec.status_rule})": set_texts(frame, sets)[which],
    }
    columns = spread(answers, result.rows, len(table))
    if spec.target is not None:
        columns["true_class"] = table[spec.target].text
    columns |= spread(mass_columns(findings), result.rows, len(table))
    if spec.id is None:
        return {"row": np.arange(1, len(table) + 1), **columns}
    return {f"{spec.id} (id)" if spec.id in columns else spec.id: table[spec.id].text, **columns}
