"""``evframe predict`` and ``evframe recalibrate``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from evframe import runs
from evframe.cli import _options as o
from evframe.cli._finish import Outputs, finish
from evframe.cli._output import progress_bar, say
from evframe.cli._summary import summarize_parts
from evframe.files import load_model, read_table
from evframe.runs._parts import connected, predict_parts
from evframe.runs._predict import check_has_promise
from evframe.tasks._options import (
    ABOVE,
    ASSURANCE,
    GROUP,
    ID,
    PER_CLASS,
    READING,
    REASONS,
    RESULTS,
    SCHEDULER,
    WEIGHT,
    WITHIN,
    Option,
    switch,
)

_RISK = Option("risk", "Another risk than the model's.", "SHARE", float | None)
_WITHDRAWN = 3


@o.with_options(
    *RESULTS,
    ID,
    Option("target", "The true answer, to test the promise.", "COL"),
    Option(
        "missing", "Blank cells: drop, or as the model does (the default).", "HOW", str, "refuse"
    ),
    _RISK,
    PER_CLASS,
    WITHIN,
    ABOVE,
    REASONS,
    switch("strict", "End with status 3 if the promise is withdrawn. Outputs are still written."),
    SCHEDULER,
    *READING,
)
def predict(
    model: Annotated[Path, o.argument("MODEL")],
    file: Annotated[Path, o.argument("FILE")],
    **given: Any,
) -> None:
    """Apply a saved model to a table, or to a folder of parts. Columns are matched by name."""
    outputs = Outputs.checked(given, [model, file], file.is_dir())
    stored, reading = load_model(model), o.read_options(given)
    choices = {name: given[name] for name in ("id", "target", "missing", "reasons")}
    terms = {name: given[name] for name in ("risk", "within", "above")}
    if given["per_class"] or any(value is not None for value in terms.values()):
        stored = stored.at_risk(per_class=given["per_class"] or None, **terms)
    if given["strict"]:
        check_has_promise(stored)
    if file.is_dir():
        with connected(given["scheduler"] or "local") as client, progress_bar(stored.algorithm):
            found = predict_parts(client, stored, file, reading, outputs.out, **choices)
        summarize_parts(file.name, found, given["target"])
        if outputs.out:
            say()
            say(f"Wrote {outputs.out}")
        objections = found.objections
    else:
        table = read_table(file, **reading)
        outputs.check_run(table, runs.RunSpec(stored.algorithm, id=stored.id))
        with progress_bar(stored.algorithm):
            result = runs.predict(stored, table, **choices)
        finish(table, result, outputs)
        objections = runs.Findings(table, result).objections() if given["strict"] else ()
    if given["strict"] and objections:
        raise typer.Exit(_WITHDRAWN)


@o.with_options(_RISK, PER_CLASS, GROUP, WEIGHT, ASSURANCE, *RESULTS, *READING)
def recalibrate(
    model: Annotated[Path, o.argument("MODEL")],
    file: Annotated[Path, o.argument("FILE")],
    target: Annotated[str, o.option(help="The newly known answers.", metavar="COL")],
    save_model: Annotated[Path, o.option(help="Write the renewed model.", metavar="NEW")],
    **given: Any,
) -> None:
    """Renew a model's promise from newly known answers. Nothing is fitted again."""
    outputs = Outputs.checked(given | {"save_model": save_model}, [model, file])
    stored, table = load_model(model), read_table(file, **o.read_options(given))
    terms = {name: given[name] for name in ("risk", "group", "weight", "assurance")}
    with progress_bar(stored.algorithm):
        result = runs.recalibrate(
            stored, table, target, per_class=given["per_class"] or None, **terms
        )
    finish(table, result, outputs)
