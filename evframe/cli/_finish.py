"""What every command that fits or predicts does with its result: write it, then say it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from evframe import runs
from evframe._errors import InputError
from evframe.cli._options import check_outputs
from evframe.cli._output import announce, progress_bar, warn, write_all
from evframe.cli._summary import summarize, summarize_parts
from evframe.files import Project, Table, save_model, save_project
from evframe.files.tables._writer import TABLE_SUFFIXES
from evframe.plots import Plot
from evframe.plugin import discover
from evframe.runs import Findings, RunResult, RunSpec, Viewer
from evframe.runs._parts import connected, run_parts
from evframe.runs.present._export import PICTURE_SUFFIXES


@dataclass(frozen=True)
class Outputs:
    inputs: Sequence[Any]
    out: Path | None = None
    report: Path | None = None
    plot: Path | None = None
    save_model: Path | None = None
    save_project: Path | None = None
    script: Path | None = None

    @classmethod
    def checked(
        cls, given: Mapping[str, Any], inputs: Iterable[Any], in_parts: bool = False
    ) -> Outputs:
        """Those among a command's arguments, refused before any work if they cannot be written."""
        paths = {f.name: Path(given[f.name]) for f in fields(cls)[1:] if given.get(f.name)}
        self = cls([*filter(None, inputs)], **paths)
        if in_parts and paths.keys() - {"out", "save_model"}:
            raise InputError("A run on parts writes only --out, a folder, and --save-model.")
        check_outputs(
            self.inputs,
            (None if in_parts else self.out, TABLE_SUFFIXES),
            (self.plot, PICTURE_SUFFIXES),
            (self.script, (".py",)),
            *((path, ()) for path in (self.report, self.save_model, self.save_project)),
        )
        return self


def finish(table: Table, result: RunResult, outputs: Outputs, views: Sequence[str] = ()) -> None:
    if outputs.save_model and not result.model:
        raise InputError(result.no_model)
    findings = Findings(table, result)
    extras = _views(findings, views)
    others = [
        *outputs.inputs,
        *filter(None, (outputs.report, outputs.save_model, outputs.save_project)),
    ]
    with progress_bar("Writing"):
        written = write_all(
            (outputs.out, lambda path: runs.write_result(path, table, result)),
            (outputs.report, lambda path: runs.write_report(path, table, result, extras)),
            (outputs.plot, lambda path: runs.write_plot(path, findings.scatter())),
            (outputs.save_model, lambda path: save_model(path, result.model)),
            (
                outputs.save_project,
                lambda path: save_project(path, Project(table=table, runs=[result])),
            ),
            (outputs.script, lambda path: runs.write_script(path, table, result, spare=others)),
        )
    summarize(findings, extras)
    unseen = [] if outputs.report else [item for item in extras if isinstance(item, Plot)]
    warn(f"The view {item.title!r} is a plot. Add --report to see it." for item in unseen if views)
    announce(written)


def finish_on_parts(
    scheduler: str, folder: Path, spec: RunSpec, reading: Mapping[str, Any], outputs: Outputs
) -> None:
    with connected(scheduler) as client, progress_bar(spec.algorithm):
        found = run_parts(client, folder, spec, reading, outputs.out)
    written = write_all((outputs.save_model, lambda path: save_model(path, found.model)))
    summarize_parts(folder.name, found, spec.target)
    announce([outputs.out, *written] if outputs.out else written)


def _views(findings: Findings, asked: Sequence[str]) -> list[Any]:
    result = findings.result
    declared = {view.name: view for view in discover().algorithm(result.algorithm).views}
    usual = [name for name, view in declared.items() if view.in_summary and result.model]
    if not (requests := list(dict.fromkeys([*usual, *asked]))):
        return []
    viewer, answers = Viewer(findings.table, result), []
    for name, _, text in (request.partition("=") for request in requests):
        arguments: dict[str, Any] = {}
        if name in declared and (takes := declared[name].takes) in ("row", "pair"):
            numbers = findings.table.file_rows[result.rows] if result.spec.job else result.rows + 1
            places = {str(number): place for place, number in enumerate(numbers.tolist())}
            places |= (
                {name: place for place, name in enumerate(findings.row_names)}
                if result.spec.job
                else {}
            )
            rows = tuple(places.get(part.strip(), -1) for part in text.split(","))
            if -1 in rows or len(rows) != 1 + (takes == "pair"):
                wanted = "ROW" if takes == "row" else "ROW,ROW"
                raise InputError(f"Write --view {name}={wanted}, with rows of the run.")
            arguments[takes] = rows[0] if takes == "row" else rows
        answers.append(viewer.view(name, **arguments))
    return answers
