"""``evframe predict``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from evframe import runs
from evframe.cli import _options as o
from evframe.cli._finish import Outputs, finish
from evframe.cli._output import progress_bar, say
from evframe.cli._summary import summarize_parts
from evframe.files import load_model, read_table
from evframe.runs._parts import connected, predict_parts
from evframe.tasks._options import ID, PER_CLASS, READING, RESULTS, SCHEDULER, Option


@o.with_options(
    *RESULTS,
    ID,
    Option("target", "The true class, to score the answers.", "COL"),
    Option(
        "missing", "Blank cells: drop, or as the model does (the default).", "HOW", str, "refuse"
    ),
    Option("risk", "Another risk than the model's.", "SHARE", float | None),
    PER_CLASS,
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
    choices = {name: given[name] for name in ("id", "target", "missing")}
    if given["risk"] is not None or given["per_class"]:
        stored = stored.at_risk(given["risk"], per_class=given["per_class"] or None)
    if file.is_dir():
        with connected(given["scheduler"] or "local") as client, progress_bar(stored.algorithm):
            found = predict_parts(client, stored, file, reading, outputs.out, **choices)
        summarize_parts(file.name, found, given["target"])
        if outputs.out:
            say()
            say(f"Wrote {outputs.out}")
        return
    table = read_table(file, **reading)
    outputs.check_run(table, runs.RunSpec(stored.algorithm, id=stored.id))
    with progress_bar(stored.algorithm):
        result = runs.predict(stored, table, **choices)
    finish(table, result, outputs)
