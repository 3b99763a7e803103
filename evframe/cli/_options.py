"""The options that several commands share."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from evframe._errors import InputError, unknown_name
from evframe.disk._atomic import check_writable, is_among, try_writing
from evframe.files import Table
from evframe.plugin import Algorithm, discover
from evframe.runs import RunSpec, read_input
from evframe.tasks._problem import parameter_info


def option(*names: str, help: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


Id = Annotated[str | None, option("--id", help="The column that names the rows.", metavar="COL")]
Out = Annotated[Path | None, option(help="Write the result: .csv, .tsv or .xlsx.", metavar="FILE")]
Report = Annotated[Path | None, option(help="Write an HTML report.", metavar="FILE")]
Missing = Annotated[
    str, option(help="Blank cells: refuse (the default), drop or impute.", metavar="HOW")
]
Delimiter = Annotated[str | None, option(help="A character, tab or space.", metavar="CHAR")]
Decimal = Annotated[str | None, option(help="The decimal mark: . or ,", metavar="MARK")]
Encoding = Annotated[str | None, option(help="Such as utf-8 or cp1252.", metavar="NAME")]
HeaderRow = Annotated[int | None, option(help="The row of names; 0 for none.", metavar="N")]
Sheet = Annotated[str | None, option(help="A workbook's sheet, by name or number.", metavar="NAME")]
MissingWords = Annotated[
    list[str] | None, option("--missing-word", help="A text that means blank.", metavar="TEXT")
]
MergeCase = Annotated[bool, option("--merge-case", help="Take Road and road as one value.")]
Texts = list[str] | None
Parameters = Annotated[
    Texts, option("-p", "--parameter", help="Set a parameter.", metavar="NAME=VALUE")
]
Labels = Annotated[
    str | None, option(help="Partial labels, such as a, a|b or nothing.", metavar="COL")
]
Ignore = Annotated[Texts, option(help="Leave a column out.", metavar="COL")]
Features = Annotated[
    Texts, option("--feature", help="Use only the columns named this way.", metavar="COL")
]
Inputs = Annotated[
    Texts, option("--input", help="Pairs of rows, or soft labels.", metavar="NAME=FILE")
]
MissingCodes = Annotated[
    Texts,
    option("--missing-code", help="A value that means blank in one column.", metavar="COL=VALUE"),
]
PerClass = Annotated[bool, option("--per-class", help="Keep to the risk for each class alone.")]
Seed = Annotated[int, option(help="The random seed (0).", metavar="N")]
Folds = Annotated[int, option(help="Folds for held-out scores (5; 0 skips).", metavar="N")]
Views = Annotated[
    Texts, option("--view", help="Show one of the method's views.", metavar="NAME[=ROW,ROW]")
]
Plot = Annotated[Path | None, option(help="Write the plot: .png, .svg, .pdf.", metavar="FILE")]
SaveModel = Annotated[Path | None, option(help="Write the model, for predict.", metavar="FILE")]
SaveProject = Annotated[Path | None, option(help="Write a project, for the app.", metavar="FILE")]
Script = Annotated[Path | None, option(help="Write the run as Python.", metavar="FILE")]
Scheduler = Annotated[
    str | None,
    option(help="A Dask scheduler, or local. FILE may be a folder of parts.", metavar="ADDRESS"),
]


def read_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The reader's options among a command's arguments."""
    names = ("delimiter", "decimal", "encoding", "header_row", "sheet", "missing_words")
    options = {name: given[name] for name in names if given.get(name) not in (None, [], ())}
    return options | ({"merge_case": True} if given.get("merge_case") else {})


def assignments(texts: Iterable[str] | None, flag: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts or ()]
    if wrong := [name for name, sign, _ in pairs if not sign]:
        raise InputError(f"{flag} takes NAME=VALUE, not {wrong[0]!r}.")
    return {name.strip().replace("-", "_"): value for name, _, value in pairs}


def lists(texts: Iterable[str] | None, flag: str) -> dict[str, list[str]]:
    """From ``COL=A,B``. A column may be named more than once."""
    found: dict[str, list[str]] = {}
    for text in texts or ():
        name, sign, values = text.rpartition("=")
        if not sign:
            raise InputError(f"{flag} takes COL=VALUE, not {text!r}.")
        found.setdefault(name.strip(), []).extend(next(csv.reader([values], skipinitialspace=True)))
    return found


def parameters(algorithm: Algorithm, texts: Iterable[str] | None) -> dict[str, Any]:
    pairs = assignments(texts, "-p").items()
    return {name: parameter_info(algorithm, name).parse(text) for name, text in pairs}


def read_inputs(files: Mapping[str, str], table: Table, spec: RunSpec) -> dict[str, Any]:
    algorithm = discover().algorithm(spec.algorithm)
    kinds = {entry.keyword: entry.kind for entry in algorithm.inputs if entry.keyword != "X"}
    if unknown := files.keys() - kinds.keys():
        raise unknown_name(f"{algorithm.name} input", min(unknown), kinds)
    id = spec.id or next((c.name for c in table if c.role == "id" and c.name != spec.target), None)
    return {name: read_input(path, kinds[name], table, id) for name, path in files.items()}


def check_outputs(inputs: Iterable[Any], *outputs: tuple[Path | None, tuple[str, ...]]) -> None:
    """Before any work: each output can be written, and would overwrite no input or other output."""
    taken = [*inputs]
    for path, suffixes in outputs:
        if path is not None:
            if is_among(check_writable(path, suffixes), taken):
                raise InputError(f"Cannot write {path}: this command already reads or writes it.")
            try_writing(path)
            taken.append(path)
