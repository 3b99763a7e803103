"""Project and model files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe._messages import Remedy
from evframe.archive._checks import check_estimator
from evframe.archive._container import read_archive, write_archive
from evframe.disk._atomic import PathLike
from evframe.doubt._correction import Correction
from evframe.doubt._fences import Fences
from evframe.doubt._novelty import Novelty
from evframe.doubt._promise import Promise
from evframe.doubt._verdicts import Verdicts
from evframe.learning._forms import DamageError
from evframe.model._judge import Judge
from evframe.model._model import Model
from evframe.plots import Bars, Image, Line, Listing, Plot, Points
from evframe.prepare._preparation import CategoryCoding, NumberCoding, Preparation, Scaling
from evframe.tables._sources import Source, SourceTable
from evframe.tables._table import Column, ReadOptions, Role, Table
from evframe.tasks._records import RunResult, RunSpec


@dataclass(frozen=True, eq=False, kw_only=True)
class Project:
    """A table and all the work on it. It opens without its source file, and without plugins."""

    table: Table | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    row_labels: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """The labels typed by hand, by row position."""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """Pairs of rows and soft labels, by ``fit`` keyword."""
    runs: Sequence[RunResult] = ()
    sources: SourceTable | None = None
    """The sources that are being fused."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Plain values that the app restores, such as the chosen method and rule."""

    def __post_init__(self) -> None:
        n_rows = len(self.table) if self.table else 0
        if any(run.rows.max(initial=-1) >= n_rows for run in self.runs):
            raise InputError("A run refers to rows that the project's table does not have.")


# These names and the fields of these classes are the file format.
_RECORDS: dict[str, type] = {
    "project": Project,
    "model": Model,
    "scaling": Scaling,
    "table": Table,
    "column": Column,
    "read_options": ReadOptions,
    "run_spec": RunSpec,
    "run_result": RunResult,
    "source_table": SourceTable,
    "source": Source,
    "plot": Plot,
    "listing": Listing,
    "points": Points,
    "line": Line,
    "bars": Bars,
    "image": Image,
    # Format 2
    "remedy": Remedy,
    "preparation": Preparation,
    "number_coding": NumberCoding,
    "category_coding": CategoryCoding,
    "judge": Judge,
    "promise": Promise,
    "correction": Correction,
    "novelty": Novelty,
    "verdicts": Verdicts,
    # Format 3
    "fences": Fences,
}


def save_project(path: PathLike, project: Project) -> None:
    """Write a project, atomically."""
    if project.table:
        specs = [run.spec for run in project.runs]
        codes = {name for s in specs for name in (s.target, s.labels, *s.categories, *s.orders)}
        columns = tuple(
            _detached(c, project.roles.get(c.name, c.role) == "feature" and c.name not in codes)
            for c in project.table
        )
        project = replace(project, table=replace(project.table, columns=columns))
    write_archive(path, "project", project, _RECORDS)


def load_project(path: PathLike) -> Project:
    """Read a whole project, or raise ``InputError``."""
    return read_archive(path, "project", _RECORDS)


def save_model(path: PathLike, model: Model | Any) -> None:
    """Write a ``Model``, or a fitted estimator that some plugin declares, atomically."""
    stored = model if isinstance(model, Model) else Model.from_estimator(model)
    write_archive(path, "model", stored, _RECORDS)


def load_model(path: PathLike) -> Model:
    """Read a model. Nothing in the file is unpickled, imported or evaluated.

    If its plugin is installed, that checks the estimator's state too.
    """
    model = read_archive(path, "model", _RECORDS)
    try:
        check_estimator(model)
    except DamageError as error:
        raise InputError(f"{Path(path).name} is damaged: {error.flaw}.") from None
    return model


def _detached(column: Column, is_measured: bool) -> Column:
    """The column with no tie to its file. Measurements in a large file keep only their numbers."""
    if not callable(column.source):
        return column
    exact = is_measured and np.nanmax(np.abs(np.asarray(column.numbers)), initial=0) < 2**53
    return replace(column, source=None if exact else column.text)
