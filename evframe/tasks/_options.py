"""Options as plain data, in the blocks that commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple


class Option(NamedTuple):
    """A keyword of a command. Its flag follows from its name, unless ``flags`` are given."""

    name: str
    help: str
    metavar: str | None = None
    type: Any = str | None
    default: Any = None
    flags: tuple[str, ...] = ()
    reads_file: bool = False


def switch(name: str, help: str) -> Option:
    return Option(name, help, None, bool, False, (f"--{name.replace('_', '-')}",))


def repeated(name: str, help: str, metavar: str, *flags: str) -> Option:
    return Option(name, help, metavar, list[str] | None, None, flags)


def file(name: str, help: str) -> Option:
    return Option(name, help, "FILE", Path | None)


PARAMETERS = repeated("parameters", "Set a parameter.", "NAME=VALUE", "-p", "--parameter")
ID = Option("id", "The column that names the rows.", "COL", flags=("--id",))
LABELS = Option("labels", "Partial labels, such as a, a|b or nothing.", "COL")
IGNORE = repeated("ignore", "Leave a column out.", "COL")
INPUTS = repeated("inputs", "Pairs of rows, or soft labels.", "NAME=FILE", "--input")
PER_CLASS = switch("per_class", "Keep to the risk for each class alone.")
REASONS = switch("reasons", "Add each row's weightiest cells to the table.")
SEED = Option("seed", "The random seed (0).", "N", int, 0)
FOLDS = Option("folds", "Folds for held-out scores (5; 0 skips).", "N", int, 5)
VIEWS = repeated("views", "Show one of the method's views.", "NAME[=ROW,ROW]", "--view")
SCHEDULER = Option(
    "scheduler", "A Dask scheduler, or local. FILE may be a folder of parts.", "ADDRESS"
)
METHOD_AND_RISK = (
    Option("method", "Another method than the recommended one.", "NAME"),
    PARAMETERS,
    Option("risk", "The share of the certain rows that may be wrong (0.05).", "SHARE", float, 0.05),
)
GROUP = Option("group", "Hold out its rows together, such as a patient's; or none.", "COL")
WEIGHT = Option("weight", "How much each row counts, as in a survey.", "COL")
ASSURANCE = Option(
    "assurance", "Guarantee the risk with this chance, such as 0.95.", "P", float | None
)
HOLDING_OUT = (
    GROUP,
    Option("time", "Judge each row by earlier ones alone.", "COL"),
    WEIGHT,
    ASSURANCE,
)
ROLES = (
    ID,
    IGNORE,
    repeated("features", "Use only the columns named this way.", "COL", "--feature"),
    repeated(
        "missing_codes", "A value that means blank in one column.", "COL=VALUE", "--missing-code"
    ),
)
KINDS_OF_COLUMN = (
    repeated("categories", "Take a column's numbers as categories.", "COL", "--category"),
    repeated("orders", "A column's categories, from least to most.", "COL=A,B,...", "--order"),
    repeated("text", "Read a column for its words.", "COL"),
    Option(
        "missing", "Blank cells: keep (the default), impute, drop or refuse.", "HOW", str, "keep"
    ),
)
RESULTS = (
    file("out", "Write the result: .csv, .tsv or .xlsx."),
    file("report", "Write an HTML report."),
)
OUTPUTS = (
    *RESULTS,
    file("plot", "Write the plot: .png, .svg, .pdf."),
    file("save_model", "Write the model, for predict."),
    file("save_project", "Write a project, for the app."),
    file("script", "Write the run as Python."),
)
DIALECT = (
    Option("delimiter", "A character, tab or space.", "CHAR"),
    Option("decimal", "The decimal mark: . or ,", "MARK"),
    Option("encoding", "Such as utf-8 or cp1252.", "NAME"),
    Option("header_row", "The row of names; 0 for none.", "N", int | None),
    Option("sheet", "A workbook's sheet, by name or number.", "NAME"),
)
READING = (
    *DIALECT,
    repeated("missing_words", "A text that means blank.", "TEXT", "--missing-word"),
    switch("merge_case", "Take Road and road as one value."),
)
WITHIN = Option("within", "Call a row certain if its estimate is this close: 5000, or 10%.", "SIZE")
ABOVE = Option("above", "Give the belief that the amount is more than this.", "X", float | None)
