"""A folder of parts: its files, one sample of them all, and the folder of their results."""

from __future__ import annotations

import graphlib
import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import FileError, InputError, NoRowsError
from evframe.disk._atomic import draft_beside, try_writing
from evframe.disk._scratch import scratch
from evframe.plugin import discover
from evframe.tables._numbers import is_missing, is_number
from evframe.tables._reader import as_table, read_table
from evframe.tables._table import Column, Table
from evframe.tasks._problem import Problem
from evframe.tasks._spec import RunSpec

_SUFFIXES = (".csv", ".tsv", ".txt", ".part", ".parquet", ".pq")


@dataclass(frozen=True)
class Part:
    path: Path
    result_name: str
    options: Mapping[str, Any]

    def read(self) -> Table | None:
        try:
            return read_table(self.path, **self.options)
        except NoRowsError:
            return None

    def length(self) -> int:
        return len(self.read() or ())

    def problem(self, spec: RunSpec) -> Problem | None:
        table = self.read()
        return Problem.of(table, spec, discover().algorithm(spec.algorithm)) if table else None

    def sample(self, rows_per_byte: float, spec: RunSpec) -> Table | None:
        if (table := self.read()) is None:
            return None
        count = math.ceil(rows_per_byte * self.path.stat().st_size)
        rows = np.random.default_rng([spec.seed, len(table)]).permutation(len(table))[:count]
        return table._take(np.sort(rows), spelt=_code_columns(table, spec))


def parts_in(folder: Path, options: Mapping[str, Any], out: Path | None) -> list[Part]:
    """A part that is a link goes by its own name, since two links may lead to files of one name."""
    if out and (out.exists() or not out.parent.is_dir()):
        raise FileError(f"The result is a folder of parts, so {out} must be a new folder's name.")
    if out:
        try_writing(out)
    paths = [
        path
        for path in folder.resolve().iterdir()
        if path.suffix.lower() in _SUFFIXES and path.name[0] not in "._"
    ]
    if not paths:
        raise InputError(f"{folder} holds no CSV or Parquet parts.")
    # part.10 comes after part.9
    paths.sort(key=lambda p: (re.sub(r"\d+", lambda m: m[0].zfill(20), p.name), p.name))
    parts, taken = [], set()
    for path in paths:
        stem = path.name.removesuffix(".csv")
        names = itertools.chain([f"{stem}.csv"], (f"{stem} ({k}).csv" for k in itertools.count(2)))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        parts.append(Part(path, name, options))
    return parts


@contextmanager
def new_folder(path: Path | None) -> Iterator[Path | None]:
    """A folder that gets its name only once it is complete."""
    if path is None:
        yield None
        return
    with scratch(draft_beside(path.resolve())) as draft:
        draft.mkdir()
        yield draft
        for unfinished in draft.glob(".*.part"):  # of a worker that died while it wrote
            unfinished.unlink()
        os.rename(draft, path)


def joined(folder: Path, samples: Sequence[Table | None], spec: RunSpec) -> Table:
    """One table, whose columns are typed afresh: in one part alone, codes may pass for numbers."""
    if not (tables := [*filter(None, samples)]):
        raise InputError(f"{folder} has no rows of data.")
    first = tables[0]
    if odd := next((table for table in tables if set(table.names) != set(first.names)), None):
        raise InputError(f"{odd.name} has other columns than {first.name}.")
    codes = _code_columns(first, spec)
    cells = {name: _cells([table[name] for table in tables], name in codes) for name in first.names}
    whole = as_table(cells, folder.name)

    def with_role(column: Column) -> Column:
        """A counter has gaps in a sample, so the first part says which columns are identifiers."""
        own = first[column.name]
        names_things = own.role == "id" or own.remark not in ("", "text", "dates", "empty")
        return replace(column, role=own.role, remark=own.remark) if names_things else column

    return replace(whole, columns=tuple(map(with_role, whole)), options=first.options)


def _code_columns(table: Table, spec: RunSpec) -> set[str]:
    names = (*spec.categories, *spec.orders, *spec.text, spec.target, spec.labels)
    return {table[name].name for name in names if name}


def _cells(pieces: Sequence[Column], are_codes: bool) -> Any:
    import pandas as pd

    filled = [piece for piece in pieces if piece.remark != "empty"]
    if not are_codes and filled and all(piece._is_plain_numbers for piece in filled):
        blanks = (np.full(len(p.text), np.nan) if p.numbers is None else p.numbers for p in pieces)
        return np.concatenate([*blanks])
    texts = np.concatenate([piece.text for piece in pieces])
    if order := _merged_order(filled):
        unplaced = sorted(set(texts) - {"", *order})
        return pd.Categorical(
            np.where(texts == "", np.array(None), texts), [*order, *unplaced], True
        )
    return pd.Categorical(texts) if any(map(_was_declared, filled)) else texts


def _was_declared(piece: Column) -> bool:
    """Numbers are text only where a file calls them categories."""
    cells = [text for text in piece.text[:1000] if not is_missing(text)]
    return piece.kind == "text" and 2 * sum(map(is_number, cells)) > len(cells)


def _merged_order(pieces: Sequence[Column]) -> list[str]:
    """A part may list only the categories that it has."""
    sorter = graphlib.TopologicalSorter[str]()
    for piece in pieces:
        for k, name in enumerate(piece.order):
            sorter.add(name, *piece.order[max(k - 1, 0) : k])
    try:
        return [*sorter.static_order()]
    except graphlib.CycleError:
        raise InputError(
            f"The parts put the categories of column {pieces[0].name!r} in different orders."
        ) from None
