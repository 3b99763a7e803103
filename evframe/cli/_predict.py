"""``evframe predict``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from evframe import runs
from evframe.cli import _options as o
from evframe.cli._output import announce, progress_bar, show, summarize, warn, write_all
from evframe.files import load_model, read_table
from evframe.files.tables._writer import TABLE_SUFFIXES
from evframe.plots import Listing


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
    missing: o.Missing = "refuse",
    delimiter: o.Delimiter = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    header_row: o.HeaderRow = None,
    sheet: o.Sheet = None,
    missing_words: o.MissingWords = None,
) -> None:
    """Apply a saved model to a table. Columns are matched by name."""
    o.check_outputs([model, file], (out, TABLE_SUFFIXES), (report, ()))
    stored, table = load_model(model), read_table(file, **o.read_options(context.params))
    with progress_bar(stored.algorithm):
        result = runs.predict(stored, table, id=id, target=target, missing=missing)
    written = write_all(
        (out, lambda path: runs.write_result(path, table, result)),
        (report, lambda path: runs.write_report(path, table, result)),
    )
    summarize(runs.Findings(table, result))
    for item in result.plots:
        if isinstance(item, Listing):
            show(item)
    warn(result.warnings)
    announce(written)
