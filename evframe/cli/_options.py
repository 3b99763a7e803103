"""The options that several commands share."""

from __future__ import annotations

import csv
import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from evframe._errors import InputError, unknown_name
from evframe.disk._atomic import check_writable, is_among, try_writing
from evframe.files import Table
from evframe.plugin import Algorithm, discover
from evframe.runs import RunSpec, read_input
from evframe.tasks._options import READING, Option
from evframe.tasks._problem import is_passed_on, parameter_info

Texts = list[str] | None
Command = Callable[..., None]


def option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def argument(metavar: str) -> Any:
    return typer.Argument(metavar=metavar, show_default=False)


def with_options(*options: Option) -> Callable[[Command], Command]:
    """Let a command take these too. It gets them as its further keywords."""

    def declare(command: Any) -> Command:
        *parameters, _ = inspect.signature(command, eval_str=True).parameters.values()
        for each in options:
            flag = option(*each.flags, help=each.help, metavar=each.metavar)
            typed = Annotated[each.type, flag]  # type: ignore[name-defined]
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(
                inspect.Parameter(each.name, kind, default=each.default, annotation=typed)
            )
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return declare


def read_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The reader's options among a command's arguments."""
    values = {each.name: given.get(each.name, each.default) for each in READING}
    return {
        name: value for name, value in values.items() if value is not None and value is not False
    }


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
    return {
        name: text if is_passed_on(algorithm, name) else parameter_info(algorithm, name).parse(text)
        for name, text in pairs
    }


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
