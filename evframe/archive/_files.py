"""Project and model files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.archive._container import read_archive, write_archive
from evframe.archive._project import Project
from evframe.disk._atomic import PathLike
from evframe.learning._forms import DamageError, misfit
from evframe.model._model import Model
from evframe.tables._table import Column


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
    write_archive(path, "project", project)


def load_project(path: PathLike) -> Project:
    """Read a whole project, or raise ``InputError``."""
    return read_archive(path, Project)


def save_model(path: PathLike, model: Model | Any) -> None:
    """Write a ``Model``, or a fitted estimator that some plugin declares, atomically."""
    stored = model if isinstance(model, Model) else Model.from_estimator(model)
    write_archive(path, "model", stored)


def load_model(path: PathLike) -> Model:
    """Read a model. Nothing in the file is unpickled, imported or evaluated.

    If its plugin is installed, that checks the estimator's state too.
    """
    model = read_archive(path, Model)
    try:
        _check_estimator(model)
    except DamageError as error:
        raise InputError(f"{Path(path).name} is damaged: {error.flaw}.") from None
    return model


def _check_estimator(model: Model) -> None:
    """Rebuild it, which has its plugin check the state, and see that the model's rest suits it."""
    try:
        estimator = model.estimator()
    except DamageError:
        raise
    except Exception:  # a plugin that is absent, old or broken is named when it is needed
        return
    sizes = {"d": len(model._preparation.columns() if model._preparation else model.features)}
    if labels := (model._judge.names() if model._judge else model.frame):
        sizes["c"] = len(labels)
    form = {
        "n_features_in_": (None, "=d"),
        "classes_": (None, "any[c]"),
        "partition_": (None, "masses[_, c]"),
    }
    if misfit(estimator, form, sizes) is not None:
        raise DamageError("its estimator has other columns or labels than the rest of it")


def _detached(column: Column, is_measured: bool) -> Column:
    """The column with no tie to its file. Measurements in a large file keep only their numbers."""
    if not callable(column.source):
        return column
    exact = is_measured and np.nanmax(np.abs(np.asarray(column.numbers)), initial=0) < 2**53
    return replace(column, source=None if exact else column.text)
