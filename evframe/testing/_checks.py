"""The checks themselves. Each raises if the plugin breaks a promise."""

from __future__ import annotations

import inspect
import math
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError, PluginError
from evframe.belief import CombinationRule, Frame, MassArray, MassFunction
from evframe.files import (
    Project,
    Table,
    as_table,
    load_model,
    load_project,
    save_model,
    save_project,
)
from evframe.learning._progress import Cancelled, listen_to_progress
from evframe.model._amounts import said_by
from evframe.plots import Plot, render
from evframe.plugin import Algorithm, Registry, discover
from evframe.runs import RunResult, RunSpec, Viewer, load_example, predict, run
from evframe.tasks import TASKS
from evframe.tasks._problem import make_estimator
from evframe.tasks._row_task import RowTask


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise PluginError(problem)


class Trial:
    """One algorithm on three overlapping groups of rows, with whatever inputs it declares."""

    def __init__(self, registry: Registry, algorithm: Algorithm) -> None:
        self.registry, self.algorithm, self.task = registry, algorithm, TASKS[algorithm.task]
        kinds = [entry.kind for entry in algorithm.inputs]
        groups = np.arange(75) % 3
        X = np.random.default_rng(0).normal(size=(75, 2)) + 4 * np.eye(3, 2)[groups]
        if any(entry.kind == "dissimilarities" and not entry.when for entry in algorithm.inputs):
            X = np.linalg.norm(X[:, None] - X, axis=2)
        names = np.array(["a", "b", "c"])[groups]
        self.table: Table = as_table({**{f"x{k}": x for k, x in enumerate(X.T)}, "class": names})
        keywords = [entry.keyword for entry in algorithm.inputs if entry.kind == "pairs"]
        labelled = "partial_labels" in kinds or any(
            e.kind == "soft_labels" and e.required for e in algorithm.inputs
        )
        self.spec = RunSpec(
            algorithm.name,
            target="class",
            row_labels={row: [str(names[row])] for row in range(9 * labelled)},
            inputs={keyword: [(k, 9 + 2 * k)] for k, keyword in enumerate(keywords)},
            folds=0,
        )
        if "within" in self.task.settings and isinstance(self.task, RowTask):
            amounts = 20 + X[:, 0] - X[:, 1] + np.random.default_rng(1).normal(size=75)
            self.table = as_table({**{f"x{k}": x for k, x in enumerate(X.T)}, "amount": amounts})
            self.spec = RunSpec(algorithm.name, target="amount", folds=2)
        if not isinstance(self.task, RowTask):  # three sources, of which each is wrong now and then
            said = {f"source {k}": np.where(np.arange(75) % 7 == k, "a", names) for k in range(3)}
            self.table, self.spec = as_table(said), RunSpec(algorithm.name)

    def run(self) -> RunResult:
        return run(self.table, self.spec, registry=self.registry)

    def fit(self) -> Any:
        if not isinstance(self.task, RowTask):
            return self.run()
        problem = self.task.problem(self.table, self.spec, self.algorithm)
        return problem.fit(problem.training_rows)

    @cached_property
    def result(self) -> RunResult:
        return self.run()


def check_declarations(trial: Trial) -> None:
    from sklearn.base import clone

    algorithm = trial.algorithm
    for info in algorithm.parameters():
        info.check(info.default)
    make_estimator(algorithm, RunSpec(algorithm.name, algorithm.recommended))
    estimator = clone(make_estimator(algorithm, RunSpec(algorithm.name)))
    accepted = inspect.signature(estimator.fit).parameters
    open_ended = any(p.kind is p.VAR_KEYWORD for p in accepted.values())
    for entry in algorithm.inputs:
        positional = entry.kind in ("features", "dissimilarities", "classes")
        taken = positional or open_ended or entry.keyword in accepted
        _require(taken, f"fit has no keyword {entry.keyword!r} for the declared input.")
    for name in trial.task.estimator_methods:
        _require(hasattr(estimator, name), f"This task needs {name}.")
    for view in algorithm.views:
        view.load()


def check_masses(trial: Trial) -> None:
    result, fitted = trial.result, trial.fit()
    _check_valid(result.masses)
    if result._intervals:
        estimator, one = fitted.pipeline.estimator, fitted.X[:1]
        same = np.allclose(np.ravel(estimator.predict(one)), said_by(estimator, one).estimates)
        _require(same, "predict is not the estimate of predict_belief.")
    elif isinstance(trial.task, RowTask) and hasattr(fitted.pipeline.estimator, "predict_mass"):
        masses = fitted.pipeline.estimator.predict_mass(fitted.X[:1])
        _require(
            isinstance(masses, MassArray) and len(masses) == 1, "predict_mass fails on one row."
        )
        _require(masses.frame == result.masses.frame, "predict_mass uses another frame than fit.")
        _check_valid(masses)


def _check_valid(masses: Any) -> None:
    if not isinstance(masses, MassArray):
        _require(np.isfinite(masses.interval(0.5)).all(), "Some intervals are not finite.")
        return
    table = masses.masses
    valid = np.isfinite(table).all() and table.min() >= 0 and np.allclose(table.sum(axis=1), 1)
    _require(valid, "Some masses are negative or not finite, or a row does not sum to 1.")


def check_seeds(trial: Trial) -> None:
    _require(trial.run().masses == trial.result.masses, "Two fits with one seed differ.")


def check_progress(trial: Trial) -> None:
    reports: list[tuple[int, float | None]] = []
    with listen_to_progress(lambda *report: reports.append(report)):
        trial.fit()
    for iteration, objective in reports:
        sound = iteration >= 0 and (objective is None or math.isfinite(objective))
        _require(sound, f"It reported the iteration {iteration} and the objective {objective}.")


def check_cancelling(trial: Trial) -> None:
    asked = []

    def cancel(iteration: int, objective: float | None) -> None:
        asked.append(iteration)
        raise Cancelled

    try:
        with listen_to_progress(cancel):
            trial.fit()
    except Cancelled:
        return
    _require(not asked, "The fit went on after it was cancelled.")


def check_saving(trial: Trial) -> None:
    result = trial.result
    _require(result.model, result.no_model)
    with tempfile.TemporaryDirectory() as folder:
        save_project(Path(folder, "project"), Project(table=trial.table, runs=[result]))
        save_model(Path(folder, "model"), result.model)
        (reopened,), model = (
            load_project(Path(folder, "project")).runs,
            load_model(Path(folder, "model")),
        )
    _require(reopened.masses == result.masses, "The masses changed in a saved project.")
    if not isinstance(trial.task, RowTask):
        again = predict(model, trial.table, registry=trial.registry)
        _require(
            again.masses.jousselme_distance(result.masses).max() < 1e-9,
            "The reloaded model gives other masses than the live one.",
        )
        return
    restored, fitted = model.estimator(trial.registry), trial.fit()
    if result._intervals:
        live, loaded = (said_by(each, fitted.X) for each in (fitted.pipeline.estimator, restored))
        _require(np.allclose(live, loaded), "The reloaded model gives other estimates.")
    elif model.predicts:
        gap = restored.predict_mass(fitted.X).jousselme_distance(
            fitted.pipeline.estimator.predict_mass(fitted.X)
        )
        _require(gap.max() < 1e-9, "The reloaded model gives other masses than the live one.")


def check_job(trial: Trial) -> None:
    """Categories and blanks, in the form that the tags claim, at the recommended settings."""
    if trial.result.dissimilarities or not isinstance(trial.task, RowTask):
        return
    frame, rows = trial.table.to_pandas(), np.arange(len(trial.table))
    frame["colour"] = np.where(rows % 11 == 5, "", np.array(["red", "green", "blue"])[rows % 3])
    frame.loc[rows % 13 == 6, "x0"] = np.nan
    spec = replace(trial.spec, job=True, missing="keep", parameters=trial.algorithm.recommended)
    result = run(frame, spec, registry=trial.registry)
    _check_valid(result.masses)
    if result.model and result.model.predicts:
        new = frame[:2].assign(colour=["pink", ""], x1=[0, np.nan])
        _check_valid(result.model.predict_mass(new, trial.registry))


def check_plots(trial: Trial) -> None:
    result = trial.result
    if failures := [warning for warning in result.warnings if warning.startswith("The plots of")]:
        raise PluginError(failures[0])
    shown = list(result.plots)
    arguments: dict[str | None, dict[str, Any]] = {"row": {"row": 0}, "pair": {"pair": (0, 1)}}
    for view in trial.algorithm.views if result.model else ():
        viewer = Viewer(trial.table, result, registry=trial.registry)
        try:
            shown.append(viewer.view(view.name, **arguments.get(view.takes, {})))
        except InputError:  # a view may decline a model that it does not apply to
            continue
    for plot in shown:
        if isinstance(plot, Plot):
            render(plot, "svg")


def check_rule(rule: CombinationRule) -> None:
    frame = Frame(["a", "b", "c"])
    sources = [MassFunction.simple(frame, "a", 0.6), MassFunction.simple(frame, {"b", "c"}, 0.3)]
    for info in rule.parameters():
        info.check(info.default)
    if rule.takes_arrays:
        whole = rule.combine([MassArray.stack([m, m]) for m in sources])
        _require(isinstance(whole, MassArray) and len(whole) == 2, "It fails on whole arrays.")
    result = rule.combine(sources)
    _require(isinstance(result, MassFunction), f"It returned a {type(result).__name__}.")
    _require(result.frame == frame, "Its result is on another frame.")


def check_example(registry: Registry, name: str) -> None:
    table, spec = load_example(name, registry=registry)
    if spec.algorithm:
        own = spec.algorithm in registry.algorithms
        found = registry if own else discover()
        needs_folds = "within" in TASKS[found.algorithm(spec.algorithm).task].settings
        run(table, replace(spec, folds=2 * needs_folds), registry=found)


ALGORITHM_CHECKS: dict[str, tuple[Callable[[Trial], None], str]] = {
    "declarations": (
        check_declarations,
        "The estimator must import, derive from BaseEstimator, and store each parameter "
        "unchanged. Every default must fit its own annotation.",
    ),
    "masses": (
        check_masses,
        "A clusterer's fit sets partition_ to a CredalPartition; a classifier's predict_mass "
        "returns a MassArray over classes_; a regressor's predict returns a number for each row, "
        "and its predict_belief, if it has one, a GRFN. All must work at the default parameters.",
    ),
    "seeds": (
        check_seeds,
        "Take a random_state parameter, and draw only from check_random_state(self.random_state).",
    ),
    "progress": (
        check_progress,
        "Give report_progress an iteration from 0, and a finite objective or None.",
    ),
    "cancelling": (
        check_cancelling,
        "report_progress raises Cancelled. Do not catch it, for instance by `except Exception`.",
    ),
    "saving": (
        check_saving,
        "Keep all that predict_mass needs in attributes that end in an underscore, as arrays and "
        "plain values; or define to_state and from_state.",
    ),
    "categories and blanks": (
        check_job,
        "With the tag categorical or string, fit and predict_mass get a DataFrame with category "
        "columns; with allow_nan, blanks stay NaN. Read them with check_mixed, or drop the tag.",
    ),
    "plots": (
        check_plots,
        "evframe_plots returns a list of Plot or Listing, and each view returns one.",
    ),
}
