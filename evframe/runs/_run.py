"""The one path from a table and a spec to a result."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import InputError, PluginError
from evframe.belief import CredalPartition, MassArray
from evframe.belief._sets import Array
from evframe.files import Model, as_table
from evframe.files.archive._codec import is_storable
from evframe.files.archive._model import as_fitted, versions
from evframe.files.archive._records import RunResult, RunSpec
from evframe.plugin import Registry, discover
from evframe.runs.prepare._inputs import class_names
from evframe.runs.prepare._problem import Fitted, Problem, usable_rows
from evframe.runs.tasks._estimator_output import judge, labels_of
from evframe.runs.tasks._scores import agreement, held_out, score_classes


def run(data: Any, spec: RunSpec, *, registry: Registry | None = None) -> RunResult:
    """Fit an algorithm to a table, a path, a DataFrame or an array, as ``evframe run`` does."""
    registry = registry or discover()
    problem = Problem.of(as_table(data), spec, registry.algorithm(spec.algorithm))
    with collecting_warnings() as raised:
        result = _solve(problem, registry)
    return replace(result, warnings=tuple(raised))


def _solve(problem: Problem, registry: Registry) -> RunResult:
    started, algorithm = time.perf_counter(), problem.algorithm
    fitted = problem.fit(problem.training_rows)
    estimator = fitted.estimator
    masses, labels = judge(estimator, fitted.X) if problem.classifies else partition_of(fitted)
    if problem.classifies:
        scores, plots = held_out(problem, masses.frame)
    else:
        scores, plots = agreement(problem.classes, labels), []
    model, no_model = _model(problem, fitted, registry)
    result = RunResult(
        spec=problem.spec,
        title=algorithm.title,
        task=algorithm.task,
        citation=algorithm.citation,
        rows=problem.rows,
        masses=masses,
        labels=labels,
        dissimilarities=problem.dissimilarities,
        centers=None if problem.dissimilarities else _centers(fitted),
        scores=scores,
        details=fit_details(estimator),
        settings={k: v for k, v in estimator.get_params(deep=False).items() if is_storable(v)},
        notes=tuple(problem.notes),
        model=model,
        no_model=no_model,
        versions=versions(registry, algorithm.name),
    )
    plots += registry.plots(estimator, problem.dataset(fitted), result)
    return replace(result, plots=tuple(plots), seconds=time.perf_counter() - started)


def predict(
    model: Model,
    data: Any,
    *,
    id: str | None = None,
    target: str | None = None,
    missing: Any = "refuse",
    registry: Registry | None = None,
) -> RunResult:
    """Apply a model to new rows, matching columns by name. A ``target`` scores the answers."""
    started, table, registry = time.perf_counter(), as_table(data), registry or discover()
    algorithm, X = registry.algorithm(model.algorithm), model._numbers(table)
    if id is None:
        guessed = (c.name for c in table if c.role == "id" and c.name not in model.features)
        id = model.id if model.id in table.names else next(guessed, None)
    spec = RunSpec(
        model.algorithm,
        model.parameters,
        features=tuple(table[name].name for name in model.features),
        id=id and table[id].name,
        target=target and table[target].name,
        scale=model.scaling.scale is not None,
        missing="impute" if missing == "refuse" and model.scaling.fill is not None else missing,
        folds=0,
    )
    if spec.missing == "impute" and model.scaling.fill is None:
        raise InputError("This model has no medians to fill blanks with. Drop those rows instead.")
    notes: list[str] = []
    whole = spec.missing == "impute" and np.isnan(X).all(axis=0).any()
    rows = (
        np.arange(len(X)) if whole else usable_rows(table, model.features, X, spec.missing, notes)
    )
    with collecting_warnings() as raised:
        estimator = model.estimator(registry)
        masses, labels = judge(estimator, as_fitted(estimator, model.scaling.apply(X[rows])))
    kind = CredalPartition if algorithm.task == "clustering" else MassArray
    masses = kind._wrap(model.frame or masses.frame, masses._storage)
    classes = None if spec.target is None else class_names(table, spec.target)[rows]
    if algorithm.task == "classification" and classes is not None:
        scores, plots = score_classes(classes, masses, labels)
    else:
        scores, plots = agreement(classes, labels), []
    return RunResult(
        spec=spec,
        title=algorithm.title,
        task=algorithm.task,
        citation=algorithm.citation,
        rows=rows,
        masses=masses,
        labels=labels,
        scores=scores,
        settings=model.parameters,
        plots=tuple(plots),
        notes=tuple(notes),
        warnings=tuple(raised),
        no_model="These rows were only predicted. Save the model of the run that was fitted.",
        versions=versions(registry, algorithm.name),
        seconds=time.perf_counter() - started,
    )


def partition_of(fitted: Fitted) -> tuple[CredalPartition, Array]:
    estimator = fitted.estimator
    masses = getattr(estimator, "partition_", None)
    if not isinstance(masses, MassArray) or len(masses) != len(fitted.rows):
        raise PluginError(
            f"{type(estimator).__name__}.fit must set partition_ to a CredalPartition of "
            f"{len(fitted.rows):,} rows, one for each row of X."
        )
    partition = CredalPartition._wrap(masses.frame, masses._storage)
    return partition, labels_of(partition, getattr(estimator, "labels_", None))


@contextmanager
def collecting_warnings() -> Iterator[Sequence[str]]:
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield messages
    meant = (w for w in caught if issubclass(w.category, UserWarning | RuntimeWarning))
    messages += dict.fromkeys(" ".join(str(w.message).split()) for w in meant)


def _model(problem: Problem, fitted: Fitted, registry: Registry) -> tuple[Model | None, str]:
    features = problem.spec.features or ()
    if problem.dissimilarities:
        features = [features[row] for row in fitted.rows]
    try:
        model = Model.from_estimator(
            fitted.estimator, features, registry=registry, algorithm=problem.algorithm.name
        )
    except InputError as error:
        return None, str(error)
    return replace(model, scaling=fitted.scaling, id=problem.spec.id), ""


def _centers(fitted: Fitted) -> Array | None:
    centers = getattr(fitted.estimator, "cluster_centers_", None)
    if not isinstance(centers, np.ndarray) or centers.shape[1:] != fitted.X.shape[1:]:
        return None
    return fitted.scaling.undo(centers)


def fit_details(estimator: Any) -> dict[str, Any]:
    names = {"objective": "objective_", "iterations": "n_iter_", "converged": "converged_"}
    found = {key: np.asarray(getattr(estimator, name, None)) for key, name in names.items()}
    return {
        k: value.item()
        for k, value in found.items()
        if value.size == 1 and value.dtype.kind in "biuf"
    }
