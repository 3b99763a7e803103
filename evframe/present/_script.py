"""A run as a short Python script that reproduces it through the public API."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from pprint import pformat
from typing import Any

import numpy as np

from evframe._errors import EvframeError, InputError
from evframe.archive._files import save_project
from evframe.archive._project import Project
from evframe.belief import MassArray
from evframe.disk._atomic import PathLike, check_writable, is_among, refuse_overwriting, write_text
from evframe.disk._codec import is_default
from evframe.tables._reader import as_table, read_table
from evframe.tables._table import Table
from evframe.tasks._result import RunResult
from evframe.tasks._spec import RunSpec

_SCRIPT = '''\
"""Reproduces a run of evframe {version}."""

from pathlib import Path

{imports}
from evframe.runs import RunSpec, run, write_result

here = Path(__file__).parent
table = {table}
spec = RunSpec(
{spec})
result = run(table, spec)
write_result(here / {out!r}, table, result)
print(result.masses)
'''


def write_script(
    path: PathLike, data: Any, result: RunResult, *, spare: Iterable[PathLike] = ()
) -> None:
    """Write the script. If the table's file is gone or has changed, it is saved beside it.

    Parameters
    ----------
    path, data, result
        Where to write, the table, and a run on it.
    spare
        Files whose names neither that copy nor the script's own output may take.
    """
    path, table = check_writable(path, (".py",)), as_table(data)
    inputs = [table.path, *spare]
    refuse_overwriting(path, *inputs)

    def beside(ending: str, suffix: str) -> Path:
        numbers = itertools.chain([""], (f"_{k}" for k in itertools.count(2)))
        names = (path.with_name(f"{path.stem}_{ending}{k}{suffix}") for k in numbers)
        return next(name for name in names if not is_among(name, inputs))

    spec = "".join(f"    {name}={_literal(value)},\n" for name, value in _given(result.spec))
    if _still_on_disk(table):
        options = [(f.name, getattr(table.options, f.name)) for f in fields(table.options)]
        settings = "".join(
            f"    {k}={v!r},\n" for k, v in options if v is not False and v not in (None, ())
        )
        imports, source = (
            ["from evframe.files import read_table"],
            f"read_table(\n    {table.path!r},\n{settings})",
        )
    else:
        copy = beside("data", ".evframe")
        used = (result.spec.id, result.spec.target, result.spec.labels)
        save_project(copy, Project(table=table, roles={name: "id" for name in used if name}))
        imports, source = (
            ["from evframe.files import load_project"],
            f"load_project(here / {copy.name!r}).table",
        )
    if any(isinstance(value, MassArray) for value in result.spec.inputs.values()):
        imports.insert(0, "from evframe import MassArray")
    version = "".join(c for c in result.versions.get("evframe", "") if c.isalnum() or c == ".")
    out = beside("result", ".csv").name
    write_text(
        path,
        _SCRIPT.format(
            version=version, imports="\n".join(imports), table=source, spec=spec, out=out
        ),
    )


def _given(spec: RunSpec) -> list[tuple[str, Any]]:
    pairs = ((field, getattr(spec, field.name)) for field in fields(spec))
    return [(f.name, v) for f, v in pairs if f.name in ("seed", "scale") or not is_default(f, v)]


class _Code(str):
    def __repr__(self) -> str:
        return str(self)


def _plain(value: Any) -> Any:
    """Values whose ``repr`` is Python, so that no text of a user's ever becomes code."""
    if isinstance(value, MassArray):
        return _Code(f"MassArray.from_json({value.to_json()!r})")
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(map(_plain, value))
    if isinstance(value, float) and not np.isfinite(value):
        return _Code(f"float({str(value)!r})")
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(f"A script cannot hold a {type(value).__name__}.")


def _literal(value: Any) -> str:
    return pformat(_plain(value), width=88, compact=True, sort_dicts=False).replace(
        "\n", "\n        "
    )


def _still_on_disk(table: Table) -> bool:
    if not (table.path and Path(table.path).is_file()):
        return False
    try:
        again = read_table(table.path, **vars(table.options))
    except EvframeError:
        return False
    return again.names == table.names and again.to_pandas().equals(table.to_pandas())
