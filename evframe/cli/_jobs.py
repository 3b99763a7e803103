"""A command for each task's job, from the options that the task declares."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from evframe import runs
from evframe.cli import _options as o
from evframe.cli._finish import Outputs, finish, finish_on_parts
from evframe.cli._output import progress_bar, show
from evframe.cli._plugins import warn_of_failures
from evframe.runs._examples import EXAMPLE_PREFIX
from evframe.runs._jobs import job_method, job_spec
from evframe.runs._parts import connected
from evframe.tables._reader import read_table
from evframe.tables._table import Table
from evframe.tasks._options import OUTPUTS, READING
from evframe.tasks._spec import RunSpec
from evframe.tasks._task import Task


def job_command(task: Task) -> o.Command:
    @o.with_options(*task.options, *OUTPUTS, *READING)
    def command(file: Annotated[str, o.argument("FILE")], **given: Any) -> None:
        _job(task, file, given)

    return command


def _job(task: Task, file: str, given: Mapping[str, Any]) -> None:
    files, scheduler = o.assignments(given.get("inputs"), "--input"), given.get("scheduler")
    in_parts = scheduler is not None and Path(file).is_dir()
    also_read = [given[each.name] for each in task.options if each.reads_file]
    outputs = Outputs.checked(given, [file, *files.values(), *also_read], in_parts)
    spec, reading = _spec(task, given), o.read_options(given)
    if in_parts:
        spec = task.specified(spec, given, None)
        finish_on_parts(scheduler or "", Path(file), spec, reading, outputs)
        return
    table, spec = _open(file, reading, spec)
    spec = replace(task.specified(spec, given, table), inputs=o.read_inputs(files, table, spec))
    outputs.check_run(table, spec, given.get("views"))
    with connected(scheduler) if scheduler else nullcontext(), progress_bar("Fitting"):
        result = runs.run(table, spec)
    finish(table, result, outputs, given.get("views") or [])
    if given.get("compare") and spec.target:
        own = ("algorithm", "parameters", "target", "same_folds", "costs", "reasons")
        options = {name: value for name, value in vars(spec).items() if name not in own}
        with progress_bar("Comparing"):
            ranking = runs.rank_methods(table, spec.target, task=task.name, **options)  # type: ignore[arg-type]
        show(ranking)


def _spec(task: Task, given: Mapping[str, Any]) -> RunSpec:
    algorithm = job_method(task.name, given["method"])
    warn_of_failures()
    parsed = {
        "parameters": o.parameters(algorithm, given["parameters"]),
        "orders": o.lists(given.get("orders"), "--order"),
        "missing_codes": o.lists(given.get("missing_codes"), "--missing-code"),
        "inputs": None,
    }
    return job_spec(algorithm, {**given, **parsed})


def _open(file: str, reading: Mapping[str, Any], spec: RunSpec) -> tuple[Table, RunSpec]:
    if not file.startswith(EXAMPLE_PREFIX):
        return read_table(file, **reading), spec
    table, example = runs.load_example(file.removeprefix(EXAMPLE_PREFIX))
    ignore = [*spec.ignore, *filter(None, {example.labels} - {spec.labels})]
    return table, replace(
        spec, id=spec.id or example.id, target=spec.target or example.target, ignore=ignore
    )
