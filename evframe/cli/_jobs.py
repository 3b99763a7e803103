"""``evframe cluster``, ``classify`` and ``fuse``."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from evframe import runs
from evframe.cli import _options as o
from evframe.cli._finish import Outputs, finish, finish_on_parts
from evframe.cli._options import option
from evframe.cli._output import progress_bar, show
from evframe.cli._plugins import warn_of_failures
from evframe.files import Table, read_table
from evframe.runs import RunSpec
from evframe.runs._examples import EXAMPLE_PREFIX
from evframe.runs._jobs import job_method, job_spec, with_truth
from evframe.runs._parts import connected
from evframe.tasks._costs import read_costs
from evframe.tasks.classify._classification import Classification
from evframe.tasks.cluster._clustering import COUNT, Clustering
from evframe.tasks.fuse._fusion import Fusion

File = Annotated[str, typer.Argument(metavar="FILE", show_default=False)]
Method = Annotated[
    str | None, option(help="Another method than the recommended one.", metavar="NAME")
]
Risk = Annotated[
    float, option(help="The share of the certain rows that may be wrong (0.05).", metavar="SHARE")
]
Categories = Annotated[
    o.Texts, option("--category", help="Take a column's numbers as categories.", metavar="COL")
]
Orders = Annotated[
    o.Texts,
    option("--order", help="A column's categories, from least to most.", metavar="COL=A,B,..."),
]
Missing = Annotated[
    str, option(help="Blank cells: keep (the default), impute, drop or refuse.", metavar="HOW")
]


def cluster(
    context: typer.Context,
    file: File,
    clusters: Annotated[
        int | None, option(help="How many groups. Otherwise it is chosen.", metavar="N")
    ] = None,
    target: Annotated[
        str | None, option(help="A known class, only to compare against.", metavar="COL")
    ] = None,
    labels: o.Labels = None,
    method: Method = None,
    parameters: o.Parameters = None,
    risk: Risk = 0.05,
    id: o.Id = None,
    ignore: o.Ignore = None,
    features: o.Features = None,
    categories: Categories = None,
    orders: Orders = None,
    missing: Missing = "keep",
    missing_codes: o.MissingCodes = None,
    inputs: o.Inputs = None,
    seed: o.Seed = 0,
    views: o.Views = None,
    out: o.Out = None,
    report: o.Report = None,
    plot: o.Plot = None,
    save_model: o.SaveModel = None,
    save_project: o.SaveProject = None,
    script: o.Script = None,
    scheduler: o.Scheduler = None,
    delimiter: o.Delimiter = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    header_row: o.HeaderRow = None,
    sheet: o.Sheet = None,
    missing_words: o.MissingWords = None,
    merge_case: o.MergeCase = False,
) -> None:
    """Find groups of rows, and say which rows are certain, in between or outliers.

    FILE is a table, or example:customers.
    """
    given, files = context.params, o.assignments(inputs, "--input")
    in_parts = scheduler is not None and Path(file).is_dir()
    outputs = Outputs.checked(given, [file, *files.values()], in_parts)
    spec = _spec(Clustering.name, given, {} if clusters is None else {COUNT: clusters})
    if in_parts:
        finish_on_parts(scheduler or "", Path(file), spec, o.read_options(given), outputs)
        return
    table, spec = _open(file, given, spec)
    with connected(scheduler) if scheduler else nullcontext():
        _run(table, replace(spec, inputs=o.read_inputs(files, table, spec)), outputs, views)


def classify(
    context: typer.Context,
    file: File,
    target: Annotated[str | None, option(help="The column to predict.", metavar="COL")] = None,
    costs: Annotated[
        Path | None, option(help="What each error costs, and asking a person.", metavar="FILE")
    ] = None,
    method: Method = None,
    parameters: o.Parameters = None,
    risk: Risk = 0.05,
    per_class: o.PerClass = False,
    compare: Annotated[
        bool, option("--compare", help="Rank every method on the same folds.")
    ] = False,
    id: o.Id = None,
    ignore: o.Ignore = None,
    features: o.Features = None,
    categories: Categories = None,
    orders: Orders = None,
    missing: Missing = "keep",
    missing_codes: o.MissingCodes = None,
    seed: o.Seed = 0,
    folds: o.Folds = 5,
    views: o.Views = None,
    out: o.Out = None,
    report: o.Report = None,
    plot: o.Plot = None,
    save_model: o.SaveModel = None,
    save_project: o.SaveProject = None,
    script: o.Script = None,
    delimiter: o.Delimiter = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    header_row: o.HeaderRow = None,
    sheet: o.Sheet = None,
    missing_words: o.MissingWords = None,
    merge_case: o.MergeCase = False,
) -> None:
    """Predict a column, and say which rows can be left to the model at your risk.

    FILE is a table, or example:loans. Rows with no class are predicted.
    """
    outputs = Outputs.checked(context.params, [file, costs])
    table, spec = _open(file, context.params, _spec(Classification.name, context.params, {}))
    _run(table, replace(spec, costs=read_costs(costs) if costs else {}), outputs, views)
    if compare and spec.target:
        options = {
            k: v
            for k, v in vars(spec).items()
            if k not in ("algorithm", "parameters", "target", "same_folds", "costs")
        }
        with progress_bar("Comparing"):
            ranking = runs.rank_methods(table, spec.target, **options)
        show(ranking)


def fuse(
    context: typer.Context,
    file: File,
    id: Annotated[
        str | None, option("--case", help="The column that names the cases.", metavar="COL")
    ] = None,
    source: Annotated[
        str | None, option(help="With a row for each answer: who gave it.", metavar="COL")
    ] = None,
    answer: Annotated[
        str | None, option(help="With a row for each answer: what it was.", metavar="COL")
    ] = None,
    truth: Annotated[
        str | None,
        option(
            help="True answers for some cases: a column, or a file of case and truth.",
            metavar="COL",
        ),
    ] = None,
    method: Method = None,
    parameters: o.Parameters = None,
    risk: Risk = 0.05,
    per_class: o.PerClass = False,
    ignore: o.Ignore = None,
    seed: o.Seed = 0,
    out: o.Out = None,
    report: o.Report = None,
    plot: o.Plot = None,
    save_model: o.SaveModel = None,
    save_project: o.SaveProject = None,
    script: o.Script = None,
    delimiter: o.Delimiter = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    header_row: o.HeaderRow = None,
    sheet: o.Sheet = None,
    missing_words: o.MissingWords = None,
    merge_case: o.MergeCase = False,
) -> None:
    """Combine opinions: a verdict for each case, from sources whose reliability is learnt.

    FILE has a row for each case and a column for each source, or a row for each answer. Try
    example:graders.
    """
    outputs = Outputs.checked(context.params, [file, truth])
    table, spec = _open(file, context.params, _spec(Fusion.name, context.params, {}))
    _run(table, with_truth(table, spec, truth), outputs, None)


def _spec(task: str, given: Mapping[str, Any], parameters: dict[str, Any]) -> RunSpec:
    algorithm = job_method(task, given["method"])
    warn_of_failures()
    plain = ("target", "labels", "id", "ignore", "features", "categories", "source", "answer")
    options = {name: given[name] for name in (*plain, "missing", "per_class") if given.get(name)}
    options |= {name: given[name] for name in ("risk", "seed", "folds") if name in given}
    options |= {"orders": o.lists(given.get("orders"), "--order")}
    options |= {"missing_codes": o.lists(given.get("missing_codes"), "--missing-code")}
    return job_spec(
        task, algorithm.name, o.parameters(algorithm, given["parameters"]) | parameters, **options
    )


def _open(file: str, given: Mapping[str, Any], spec: RunSpec) -> tuple[Table, RunSpec]:
    if not file.startswith(EXAMPLE_PREFIX):
        return read_table(file, **o.read_options(given)), spec
    table, example = runs.load_example(file.removeprefix(EXAMPLE_PREFIX))
    ignore = [*spec.ignore, *filter(None, {example.labels} - {spec.labels})]
    return table, replace(
        spec, id=spec.id or example.id, target=spec.target or example.target, ignore=ignore
    )


def _run(table: Table, spec: RunSpec, outputs: Outputs, views: list[str] | None) -> None:
    outputs.check_run(table, spec, views)
    with progress_bar("Fitting"):
        result = runs.run(table, spec)
    finish(table, result, outputs, views or [])
