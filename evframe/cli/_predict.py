"""``evframe predict``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from evframe import runs
from evframe.cli import _options as o
from evframe.cli._finish import Outputs, finish
from evframe.cli._output import progress_bar, say
from evframe.cli._summary import summarize_parts
from evframe.files import load_model, read_table
from evframe.runs._parts import connected, predict_parts


def predict(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(metavar="MODEL", show_default=False)],
    file: Annotated[Path, typer.Argument(metavar="FILE", show_default=False)],
    out: o.Out = None,
    report: o.Report = None,
    id: o.Id = None,
    target: Annotated[
        str | None, o.option(help="The true class, to score the answers.", metavar="COL")
    ] = None,
    missing: Annotated[
        str, o.option(help="Blank cells: drop, or as the model does (the default).", metavar="HOW")
    ] = "refuse",
    risk: Annotated[
        float | None, o.option(help="Another risk than the model's.", metavar="SHARE")
    ] = None,
    per_class: o.PerClass = False,
    scheduler: o.Scheduler = None,
    delimiter: o.Delimiter = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    header_row: o.HeaderRow = None,
    sheet: o.Sheet = None,
    missing_words: o.MissingWords = None,
    merge_case: o.MergeCase = False,
) -> None:
    """Apply a saved model to a table, or to a folder of parts. Columns are matched by name."""
    outputs = Outputs.checked(context.params, [model, file], file.is_dir())
    stored, reading = load_model(model), o.read_options(context.params)
    if risk is not None or per_class:
        stored = stored.at_risk(risk, per_class=per_class or None)
    if file.is_dir():
        with connected(scheduler or "local") as client, progress_bar(stored.algorithm):
            found = predict_parts(
                client, stored, file, reading, out, id=id, target=target, missing=missing
            )
        summarize_parts(file.name, found, target)
        if out:
            say()
            say(f"Wrote {out}")
        return
    table = read_table(file, **reading)
    outputs.check_run(table, runs.RunSpec(stored.algorithm, id=stored.id))
    with progress_bar(stored.algorithm):
        result = runs.predict(stored, table, id=id, target=target, missing=missing)
    finish(table, result, outputs)
