"""The one reader behind the API, the command line and the app."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from evframe._errors import InputError, check_choice
from evframe.disk._atomic import PathLike
from evframe.disk._limits import check_file
from evframe.tables import _json, _statistics
from evframe.tables._arff import read_arff
from evframe.tables._dataframes import read_npy, read_parquet, table_from_data
from evframe.tables._delimited import HEAD_BYTES, check_head, read_delimited
from evframe.tables._table import ReadOptions, Table
from evframe.tables._workbook import read_workbook

_BY_SIGNATURE: dict[bytes, Callable[[Path, ReadOptions], Table]] = {
    b"PK\x03\x04": read_workbook,
    b"\xd0\xcf\x11\xe0": read_workbook,
    b"\x93NUMPY": read_npy,
    b"PAR1": read_parquet,
    **{
        mark: partial(_statistics.read_statistics, kind)
        for mark, kind in _statistics.SIGNATURES.items()
    },
}
_NOT_TABLES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\x1f\x8b": "compressed: unpack it first",
}


TableLike: TypeAlias = Any
"""A table, a path, a DataFrame, a dictionary of columns, records or an array."""


def read_table(path: PathLike, **options: Any) -> Table:
    """Read delimited text, a workbook, JSON, ARFF, ``.npy``, Parquet, or SPSS, Stata or SAS data.

    Parameters
    ----------
    path
        The file. Its suffix and its first bytes tell its kind.
    options
        The fields of :class:`ReadOptions`. What they leave open is guessed, and the table's
        ``options`` and ``notes`` say how.
    """
    path, settings = Path(path), _settings(options)
    size = check_file(path)
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if what := next((what for mark, what in _NOT_TABLES.items() if head.startswith(mark)), None):
        raise InputError(f"{path.name} is not a table. It is {what}.")
    if read := next((read for mark, read in _BY_SIGNATURE.items() if head.startswith(mark)), None):
        table = read(path, settings)
    elif kind := _statistics.SUFFIXES.get(path.suffix.lower()):
        table = _statistics.read_statistics(kind, path, settings)
    elif path.suffix.lower() in _json.SUFFIXES or _json.starts_as_json(head):
        table = _json.read_json(path.name, path.read_bytes(), settings)
    else:
        check_head(path.name, head, size)
        text = read_arff if path.suffix.lower() == ".arff" else partial(read_delimited, path=path)
        table = text(path.name, path.read_bytes(), settings)
    return replace(table, path=str(path.resolve()))


def parse_table(text: str, name: str = "pasted cells", **options: Any) -> Table:
    """Read a block of delimited text, such as cells copied from a spreadsheet."""
    return read_delimited(name, text.encode(), replace(_settings(options), encoding="utf-8"))


def as_table(data: Any, name: str = "data") -> Table:
    """A table as it is; a path, read; a DataFrame, dictionary of columns or array, converted."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return read_table(data)
    return table_from_data(name, data, ReadOptions())


def _settings(options: dict[str, Any]) -> ReadOptions:
    words = options.get("missing_words", ())
    words = (words,) if isinstance(words, str) else tuple(map(str, words))
    settings = replace(ReadOptions(**options), missing_words=words)
    if settings.decimal is not None:
        check_choice("decimal mark", settings.decimal, (".", ","))
    return settings
