"""``evframe run``."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from evframe import runs
from evframe._errors import InputError, counted, unknown_name
from evframe.cli import _options as o
from evframe.cli._options import option
from evframe.cli._output import (
    announce,
    progress_bar,
    say,
    show,
    summarize,
    summarize_fit,
    warn,
    write_all,
)
from evframe.cli._plugins import describe, warn_of_failures
from evframe.files import Project, Table, read_table, save_model, save_project, write_table
from evframe.files.tables._writer import TABLE_SUFFIXES
from evframe.plots import Listing, Plot
from evframe.plugin import Algorithm, discover
from evframe.runs import Findings, RunResult, RunSpec, Viewer
from evframe.runs._distributed import cluster, run_parts
from evframe.runs._examples import EXAMPLE_PREFIX
from evframe.runs._sweep import parse_values
from evframe.runs.prepare._problem import parameter_info
from evframe.runs.present._export import PICTURE_SUFFIXES

Texts = list[str] | None


def run(
    context: typer.Context,
    algorithm: Annotated[str, typer.Argument(metavar="ALGORITHM", show_default=False)] = "",
    file: Annotated[str, typer.Argument(metavar="FILE", show_default=False)] = "",
    parameters: Annotated[
        Texts, option("-p", "--parameter", help="Set a parameter.", metavar="NAME=VALUE")
    ] = None,
    target: Annotated[
        str | None,
        option(help="The true class. A clusterer only compares against it.", metavar="COL"),
    ] = None,
    labels: Annotated[
        str | None, option(help="Partial labels, such as a, a|b or nothing.", metavar="COL")
    ] = None,
    id: o.Id = None,
    ignore: Annotated[Texts, option(help="Leave a column out.", metavar="COL")] = None,
    features: Annotated[
        Texts, option("--feature", help="Use only the columns named this way.", metavar="COL")
    ] = None,
    inputs: Annotated[
        Texts, option("--input", help="Pairs of rows, or soft labels.", metavar="NAME=FILE")
    ] = None,
    no_scale: Annotated[bool, option("--no-scale", help="Do not standardise.")] = False,
    missing: o.Missing = "refuse",
    seed: Annotated[int, option(help="The random seed (0).", metavar="N")] = 0,
    folds: Annotated[int, option(help="Folds for held-out scores (5; 0 skips).", metavar="N")] = 5,
    status_rule: Annotated[
        str, option(help="interval_dominance (the default) or largest_mass.", metavar="RULE")
    ] = "interval_dominance",
    sweep: Annotated[
        str | None,
        option(help="Try several values, such as n_clusters=2..6.", metavar="NAME=VALUES"),
    ] = None,
    views: Annotated[
        Texts, option("--view", help="Show a view; rows count from 1.", metavar="NAME[=ROW,ROW]")
    ] = None,
    out: o.Out = None,
    report: o.Report = None,
    plot: Annotated[
        Path | None, option(help="Write the plot: .png, .svg, .pdf.", metavar="FILE")
    ] = None,
    model: Annotated[
        Path | None, option("--save-model", help="Write the model, for predict.", metavar="FILE")
    ] = None,
    project: Annotated[
        Path | None, option("--save-project", help="Write a project, for the app.", metavar="FILE")
    ] = None,
    script: Annotated[Path | None, option(help="Write the run as Python.", metavar="FILE")] = None,
    scheduler: Annotated[
        str | None,
        option(
            help="A Dask scheduler, or local. FILE may be a folder of parts.", metavar="ADDRESS"
        ),
    ] = None,
    delimiter: o.Delimiter = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    header_row: o.HeaderRow = None,
    sheet: o.Sheet = None,
    missing_words: o.MissingWords = None,
    help: Annotated[
        bool, option("-h", "--help", help="Show this, and ALGORITHM's parameters.")
    ] = False,
) -> None:
    """Cluster or classify the rows of a table.

    FILE is a table, or example:NAME. `evframe plugins` lists the algorithms.
    """
    if help:
        print(context.get_help())
        if algorithm:
            describe(discover().algorithm(algorithm))
        return
    if not file:
        raise InputError("Name an algorithm and a file: evframe run ALGORITHM FILE.")
    declared, reading = discover().algorithm(algorithm), o.read_options(context.params)
    warn_of_failures()
    files = o.assignments(inputs, "--input")
    in_parts = scheduler is not None and Path(file).is_dir()
    o.check_outputs(
        [file, *files.values()],
        (None if in_parts else out, TABLE_SUFFIXES),
        (plot, PICTURE_SUFFIXES),
        (script, (".py",)),
        *((path, ()) for path in (report, model, project)),
    )
    table, base = (None, RunSpec(algorithm)) if in_parts else _open(file, declared, reading)
    texts = o.assignments(parameters, "-p")
    given = {name: parameter_info(declared, name).parse(text) for name, text in texts.items()}
    choices: dict[str, Any] = {"missing": missing, "status_rule": status_rule}
    spec = replace(
        base,
        parameters={**base.parameters, **given},
        features=features or None,
        id=id or base.id,
        target=target or base.target,
        labels=labels or base.labels,
        ignore=[*base.ignore, *(ignore or ())],
        scale=base.scale and not no_scale,
        seed=seed,
        folds=folds,
        **choices,
    )
    if table is None:
        if any((sweep, views, report, plot, project, script, files)):
            raise InputError("A run on parts writes only --out, a folder, and --save-model.")
        _run_parts(scheduler or "", Path(file), spec, reading, out, model)
        return
    spec = replace(spec, inputs={**spec.inputs, **_read_inputs(files, declared, table, spec)})
    if sweep and any((views, report, model, script)):
        raise InputError(
            "A sweep writes only --out, --plot and --save-project. Run one value next."
        )
    with cluster(scheduler) if scheduler else nullcontext():
        if sweep:
            _sweep(table, spec, declared, sweep, -1 if scheduler else None, out, plot, project)
            return
        with progress_bar(declared.title):
            result = runs.run(table, spec)
    if model and not result.model:
        raise InputError(result.no_model)
    findings, extras = Findings(table, result), _views(table, result, declared, views or [])
    written = write_all(
        (out, lambda path: runs.write_result(path, table, result)),
        (report, lambda path: runs.write_report(path, table, result, extras)),
        (plot, lambda path: runs.write_plot(path, findings.scatter())),
        (model, lambda path: save_model(path, result.model)),
        (project, lambda path: save_project(path, Project(table=table, runs=[result]))),
        (script, lambda path: runs.write_script(path, table, result)),
    )
    summarize(findings)
    for item in (*result.plots, *extras):
        if isinstance(item, Listing):
            show(item, 15)
        elif item in extras and not report:
            warn([f"The view {item.title!r} is a plot. Add --report to see it."])
    warn(result.warnings)
    announce(written)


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


def _read_inputs(
    files: dict[str, str], algorithm: Algorithm, table: Table, spec: RunSpec
) -> dict[str, Any]:
    kinds = {entry.keyword: entry.kind for entry in algorithm.inputs if entry.keyword != "X"}
    if unknown := files.keys() - kinds.keys():
        raise unknown_name(f"{algorithm.name} input", min(unknown), kinds)
    id = spec.id or next((c.name for c in table if c.role == "id" and c.name != spec.target), None)
    return {name: runs.read_input(path, kinds[name], table, id) for name, path in files.items()}


def _views(
    table: Table, result: RunResult, algorithm: Algorithm, asked: list[str]
) -> list[Plot | Listing]:
    declared = {view.name: view for view in algorithm.views}
    usual = [view.name for view in algorithm.views if view.in_summary and result.model]
    requests = list(dict.fromkeys([*usual, *asked]))
    viewer = Viewer(table, result) if requests else None
    answers = []
    for name, _, text in (request.partition("=") for request in requests):
        arguments: dict[str, Any] = {}
        if name in declared and (takes := declared[name].takes) in ("row", "pair"):
            places = {str(row + 1): place for place, row in enumerate(result.rows.tolist())}
            rows = tuple(places.get(part.strip(), -1) for part in text.split(","))
            if -1 in rows or len(rows) != 1 + (takes == "pair"):
                wanted = "ROW" if takes == "row" else "ROW,ROW"
                raise InputError(f"Write --view {name}={wanted}, with rows of the run, from 1.")
            arguments[takes] = rows[0] if takes == "row" else rows
        answers += [viewer.view(name, **arguments)] if viewer else []
    return answers


def _sweep(
    table: Table,
    spec: RunSpec,
    algorithm: Algorithm,
    request: str,
    n_jobs: int | None,
    out: Path | None,
    plot: Path | None,
    project: Path | None,
) -> None:
    ((name, text),) = o.assignments([request], "--sweep").items()
    values = parse_values(parameter_info(algorithm, name), text)
    with progress_bar(algorithm.title):
        found = runs.sweep(table, spec, values, name, n_jobs=n_jobs)
    written = write_all(
        (out, lambda path: write_table(path, found.listing().columns)),
        (plot, lambda path: runs.write_plot(path, found.plot())),
        (project, lambda path: save_project(path, Project(table=table, runs=found.results))),
    )
    say(f"{algorithm.title} on {table.name}")
    for note in (*table.notes, *found.results[0].notes):
        say(note)
    show(found.listing(), 100)
    for value, result in zip(values, found.results, strict=True):
        warn(f"With {name} = {value}: {warning}" for warning in result.warnings)
    announce(written)


def _run_parts(
    scheduler: str,
    folder: Path,
    spec: RunSpec,
    reading: dict[str, Any],
    out: Path | None,
    model: Path | None,
) -> None:
    with cluster(scheduler) as client, progress_bar(spec.algorithm):
        found = run_parts(client, folder, spec, reading, out)
    written = write_all((model, lambda path: save_model(path, found.model)))
    rows = counted(sum(found.tally.sizes.values()), "row")
    say(f"{found.title} on {folder.name}: {rows} in {counted(found.n_parts, 'part')}")
    for note in found.notes:
        say(note)
    summarize_fit(found.tally, f"Against the column {spec.target!r}", found.scores, found.details)
    warn(found.warnings)
    announce([out, *written] if out else written)
