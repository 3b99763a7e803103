"""``evframe run``."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from evframe import runs
from evframe._errors import InputError
from evframe._messages import with_flags
from evframe.cli import _options as o
from evframe.cli._finish import Outputs, finish, finish_on_parts
from evframe.cli._output import Writing, progress_bar, say, show, warn
from evframe.cli._plugins import describe, warn_of_failures
from evframe.files import Project, Table, read_table, save_project, write_table
from evframe.plugin import Algorithm, discover
from evframe.runs import RunSpec
from evframe.runs._examples import EXAMPLE_PREFIX
from evframe.runs._parts import connected
from evframe.runs._sweep import parse_values
from evframe.tasks._options import (
    FOLDS,
    INPUTS,
    LABELS,
    OUTPUTS,
    PARAMETERS,
    READING,
    ROLES,
    SCHEDULER,
    SEED,
    VIEWS,
    Option,
    switch,
)
from evframe.tasks._problem import parameter_info


@o.with_options(
    PARAMETERS,
    Option("target", "The true class. A clusterer only compares against it.", "COL"),
    LABELS,
    *ROLES,
    INPUTS,
    switch("no_scale", "Do not standardise."),
    Option("missing", "Blank cells: refuse (the default), drop or impute.", "HOW", str, "refuse"),
    SEED,
    FOLDS,
    Option(
        "status_rule",
        "interval_dominance (the default) or largest_mass.",
        "RULE",
        str,
        "interval_dominance",
    ),
    Option("sweep", "Try several values, such as n_clusters=2..6.", "NAME=VALUES"),
    VIEWS,
    *OUTPUTS,
    SCHEDULER,
    *READING,
    switch("help", "Show this, and ALGORITHM's parameters.")._replace(flags=("-h", "--help")),
)
def run(
    context: typer.Context,
    algorithm: Annotated[str, o.argument("ALGORITHM")] = "",
    file: Annotated[str, o.argument("FILE")] = "",
    **given: Any,
) -> None:
    """Run one method as its paper has it, on a table of numbers.

    FILE is a table, or example:NAME. `evframe plugins` lists the algorithms.
    """
    if given["help"]:
        print(context.get_help())
        if algorithm:
            describe(discover().algorithm(algorithm))
        return
    if not file:
        raise InputError("Name an algorithm and a file: evframe run ALGORITHM FILE.")
    declared, reading = discover().algorithm(algorithm), o.read_options(given)
    warn_of_failures()
    scheduler, sweep, views = given["scheduler"], given["sweep"], given["views"]
    files = o.assignments(given["inputs"], "--input")
    in_parts = scheduler is not None and Path(file).is_dir()
    outputs = Outputs.checked(given, [file, *files.values()], in_parts)
    table, base = (None, RunSpec(algorithm)) if in_parts else _open(file, declared, reading)
    plain = ("id", "target", "labels", "features", "missing", "seed", "folds", "status_rule")
    spec = replace(
        base,
        parameters={**base.parameters, **o.parameters(declared, given["parameters"])},
        ignore=[*base.ignore, *(given["ignore"] or ())],
        scale=base.scale and not given["no_scale"],
        missing_codes=o.lists(given["missing_codes"], "--missing-code"),
        **{name: given[name] for name in plain if given[name] is not None},
    )
    if table is None:
        if any((sweep, views, files)):
            raise InputError("A run on parts takes no sweep, view or further input.")
        finish_on_parts(scheduler or "", Path(file), spec, reading, outputs)
        return
    spec = replace(spec, inputs={**spec.inputs, **o.read_inputs(files, table, spec)})
    if sweep and any((views, outputs.report, outputs.save_model, outputs.script)):
        raise InputError(
            "A sweep writes only --out, --plot and --save-project. Run one value next."
        )
    with connected(scheduler) if scheduler else nullcontext():
        if sweep:
            _sweep(table, spec, declared, sweep, -1 if scheduler else None, outputs)
            return
        outputs.check_run(table, spec, views)
        with progress_bar(declared.title):
            result = runs.run(table, spec)
    finish(table, result, outputs, views or [])


def _open(file: str, algorithm: Algorithm, reading: dict[str, Any]) -> tuple[Table, RunSpec]:
    if not file.startswith(EXAMPLE_PREFIX):
        return read_table(file, **reading), RunSpec(algorithm.name)
    table, spec = runs.load_example(file.removeprefix(EXAMPLE_PREFIX))
    if spec.algorithm == algorithm.name:
        return table, spec
    known = {info.name for info in algorithm.parameters()}
    shared = {k: v for k, v in spec.parameters.items() if k == "n_clusters" and k in known}
    ignore = [spec.labels] if spec.labels else []
    return table, RunSpec(
        algorithm.name, shared, id=spec.id, target=spec.target, ignore=ignore, scale=spec.scale
    )


def _sweep(
    table: Table,
    spec: RunSpec,
    algorithm: Algorithm,
    request: str,
    n_jobs: int | None,
    outputs: Outputs,
) -> None:
    ((name, text),) = o.assignments([request], "--sweep").items()
    values = parse_values(parameter_info(algorithm, name), text)
    with progress_bar(algorithm.title):
        found = runs.sweep(table, spec, values, name, n_jobs=n_jobs)
    writing, project = Writing(), Project(table=table, runs=found.results)
    writing.write(outputs.save_project, lambda path: save_project(path, project))
    writing.write(outputs.out, lambda path: write_table(path, found.listing().columns))
    writing.write(outputs.plot, lambda path: runs.write_plot(path, found.plot()))
    say(f"{algorithm.title} on {table.name}")
    for note in (*table.notes, *found.results[0].notes):
        say(with_flags(note))
    show(found.listing(), 100)
    for value, result in zip(values, found.results, strict=True):
        warn(f"With {name} = {value}: {with_flags(warning)}" for warning in result.warnings)
    writing.close()
