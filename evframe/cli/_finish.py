"""What every command that fits or predicts does with its result: write it, then say it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from evframe import runs
from evframe._errors import InputError, check_choice
from evframe.cli._options import check_outputs
from evframe.cli._output import Writing, progress_bar, say, warn
from evframe.cli._summary import summarize, summarize_parts
from evframe.files import Model, Project, Table, save_model, save_project, write_table
from evframe.plots import Listing, Plot
from evframe.plugin import discover
from evframe.present._export import PICTURE_SUFFIXES
from evframe.present._report import check_report_path
from evframe.runs import Findings, RunResult, RunSpec, Viewer
from evframe.runs._parts import connected, run_parts
from evframe.tables._writer import TABLE_SUFFIXES
from evframe.tables._xlsx import check_sheet_size
from evframe.tasks import TASKS


@dataclass(frozen=True)
class Outputs:
    inputs: Sequence[Any]
    out: Path | None = None
    report: Path | None = None
    plot: Path | None = None
    save_model: Path | None = None
    save_project: Path | None = None
    script: Path | None = None
    to_check: Path | None = None

    @classmethod
    def checked(
        cls, given: Mapping[str, Any], inputs: Iterable[Any], in_parts: bool = False
    ) -> Outputs:
        """Those among a command's arguments, refused before any work if they cannot be written."""
        paths = {f.name: Path(given[f.name]) for f in fields(cls)[1:] if given.get(f.name)}
        self = cls([*filter(None, inputs)], **paths)
        if in_parts and paths.keys() - {"out", "save_model"}:
            raise InputError("A run on parts writes only --out, a folder, and --save-model.")
        if self.report:
            check_report_path(self.report)
        check_outputs(
            self.inputs,
            (None if in_parts else self.out, TABLE_SUFFIXES),
            (self.to_check, TABLE_SUFFIXES),
            (self.plot, PICTURE_SUFFIXES),
            (self.script, (".py",)),
            *((path, ()) for path in (self.report, self.save_model, self.save_project)),
        )
        return self

    def check_run(self, table: Table, spec: RunSpec, views: Iterable[str] | None = None) -> None:
        """Refuse, before the fit, what the table and the method already rule out."""
        algorithm = discover().algorithm(spec.algorithm)
        for request in views or ():
            check_choice("view", request.partition("=")[0], [v.name for v in algorithm.views])
        if self.out and self.out.suffix.lower() == ".xlsx":
            check_sheet_size(*TASKS[algorithm.task].least_result_size(table, spec))


def finish(table: Table, result: RunResult, outputs: Outputs, views: Sequence[str] = ()) -> None:
    findings, writing = Findings(table, result), Writing()
    subject, extras = findings.subject, list[Plot | Listing]()
    others = [*outputs.inputs, outputs.report, outputs.save_model, outputs.save_project]
    others.append(outputs.to_check)
    project, spare = Project(table=table, runs=[result]), [*filter(None, others)]
    with progress_bar("Writing"):
        # The fit comes first: the other outputs can be made again from it.
        writing.write(outputs.save_model, lambda path: save_model(path, _model_of(result)))
        writing.write(outputs.save_project, lambda path: save_project(path, project))
        with writing.attempt(""):
            extras = _views(findings, views)
        writing.write(outputs.report, lambda path: runs.write_report(path, table, result, extras))
        writing.write(outputs.plot, lambda path: runs.write_plot(path, findings.scatter()))
        writing.write(
            outputs.script, lambda path: runs.write_script(path, table, result, spare=spare)
        )
        writing.write(outputs.out, lambda path: runs.write_result(path, table, result))
        writing.write(outputs.to_check, lambda path: write_table(path, subject.sheet_to_check()))
    with writing.attempt(""):
        summarize(findings, extras)
    if len(findings.to_check) and result.promise == "estimated" and not result._applied:
        say()
        say("--to-check FILE writes the cases to check, and --truth FILE takes them back.")
    elif outputs.to_check and not len(findings.to_check):
        warn(["The known truths leave no case to check, so that sheet is empty."])
    unseen = [] if outputs.report else [item for item in extras if isinstance(item, Plot)]
    warn(f"The view {item.title!r} is a plot. Add --report to see it." for item in unseen if views)
    writing.close()


def finish_on_parts(
    scheduler: str, folder: Path, spec: RunSpec, reading: Mapping[str, Any], outputs: Outputs
) -> None:
    writing = Writing()

    def keep(model: Model) -> None:
        writing.write(outputs.save_model, lambda path: save_model(path, model))

    with writing.attempt(""):
        with connected(scheduler) as client, progress_bar(spec.algorithm):
            found = run_parts(client, folder, spec, reading, outputs.out, on_fitted=keep)
        writing.written += filter(None, [outputs.out])
        summarize_parts(folder.name, found, spec.target)
    writing.close()


def _model_of(result: RunResult) -> Model:
    if result.model is None:
        raise InputError(result.no_model)
    return result.model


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
            numbers = np.asarray(findings.row_names.numbers)[result.rows].tolist()
            places = {str(number): place for place, number in enumerate(numbers)}
            if result.spec._preset.keeps_own_columns:
                places |= {name: place for place, name in enumerate(findings.row_names)}
            rows = tuple(places.get(part.strip(), -1) for part in text.split(","))
            if -1 in rows or len(rows) != 1 + (takes == "pair"):
                wanted = "ROW" if takes == "row" else "ROW,ROW"
                raise InputError(f"Write --view {name}={wanted}, with rows of the run.")
            arguments[takes] = rows[0] if takes == "row" else rows
        answers.append(viewer.view(name, **arguments))
    return answers
