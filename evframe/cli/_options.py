"""The options that several commands share."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from evframe._errors import InputError
from evframe.files._atomic import check_writable, is_among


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


def read_options(given: dict[str, Any]) -> dict[str, Any]:
    """The reader's options among a command's arguments."""
    names = ("delimiter", "decimal", "encoding", "header_row", "sheet", "missing_words")
    return {name: given[name] for name in names if given.get(name) not in (None, [], ())}


def assignments(texts: Iterable[str] | None, flag: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts or ()]
    if wrong := [name for name, sign, _ in pairs if not sign]:
        raise InputError(f"{flag} takes NAME=VALUE, not {wrong[0]!r}.")
    return {name.strip().replace("-", "_"): value for name, _, value in pairs}


def check_outputs(inputs: Iterable[Any], *outputs: tuple[Path | None, tuple[str, ...]]) -> None:
    """Before any work: each output can be written, and would overwrite no input or other output."""
    taken = [*inputs]
    for path, suffixes in outputs:
        if path is not None:
            if is_among(check_writable(path, suffixes), taken):
                raise InputError(f"Cannot write {path}: this command already reads or writes it.")
            taken.append(path)
