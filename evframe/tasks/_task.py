"""What every task does, and the path that clustering and classification share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from evframe._errors import InputError
from evframe.belief import Frame
from evframe.belief._sets import Array
from evframe.disk._codec import is_storable
from evframe.doubt._fences import Fence
from evframe.model._judge import Judge, Judged
from evframe.model._model import Model, versions
from evframe.plots import Listing, Plot
from evframe.plugin import Algorithm, Registry
from evframe.plugin._declarations import Task as TaskName
from evframe.prepare._association import importance
from evframe.prepare._blanks import usable_rows
from evframe.prepare._hints import wild_cells
from evframe.prepare._preparation import Preparation, Scaling
from evframe.tables._table import Table
from evframe.tasks._inputs import class_names
from evframe.tasks._problem import Fitted, Problem
from evframe.tasks._records import RunResult, RunSpec

Evaluation: TypeAlias = tuple[dict[str, float], list[Plot | Listing]]


class Task(ABC):
    """It reads the target, fits, scores and words the result. Nothing else branches on it."""

    name: TaskName
    command: str
    """The job's name, on the command line and in ``evframe.runs``."""
    purpose: str
    noun: str
    nouns: str
    unit = "row"
    label_title: str
    learns_classes = False
    names_are_arbitrary = False
    """Whether two runs' labels must be matched before they can be compared."""
    has_features = True
    ambiguity_advice: str
    sweep_advice = "Scores on held-out rows. Higher is better."

    @abstractmethod
    def solve(
        self, table: Table, spec: RunSpec, algorithm: Algorithm, registry: Registry
    ) -> RunResult: ...

    @abstractmethod
    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> RunResult:
        """Judge a new table by a model. ``spec`` holds the user's choices."""

    @abstractmethod
    def scores(self, classes: Array | None, result: RunResult) -> Evaluation:
        """Against each row's true class, which is empty where it is not known."""

    def scores_of_counts(self, pairs: Counter[tuple[str, int]], frame: Frame) -> dict[str, float]:
        """From how many rows have each class and label, which is all that parts send back."""
        right = sum(count for (name, k), count in pairs.items() if name == str(frame.labels[k]))
        return {"accuracy": right / pairs.total()} if pairs else {}

    def sweep_criteria(
        self, table: Table, result: RunResult, n_resamples: int, registry: Registry
    ) -> dict[str, float]:
        return {name: value for name, value in result.scores.items() if name != "mean set size"}

    def true_classes(self, table: Table, result: RunResult) -> Array | None:
        target = result.spec.target
        return None if target is None else class_names(table, target)[result.rows]

    def own_columns(self, table: Table, result: RunResult) -> tuple[Sequence[str], Array]:
        """The user's columns that lead a job's result table, and the rows that it has."""
        return table.names, np.arange(len(table))

    def least_result_size(self, table: Table, spec: RunSpec) -> tuple[int, int]:
        """The rows and columns that the result table will have at least, known before the fit."""
        return len(table), len(table.names) if spec.job else 1

    def remarks(self, result: RunResult) -> Iterator[str]:
        """Findings that only this task has, as sentences."""
        return iter(())

    def scores_title(self, result: RunResult) -> str:
        return f"Against the column {result.spec.target!r}"

    def caveat(self, result: RunResult) -> str:
        """What a reader should know of where the rows' own answers come from."""
        return ""

    def truth_sentence(self, classes: Array, result: RunResult, row: int) -> str:
        return f"Its true class is {classes[row]}."

    def result(
        self, spec: RunSpec, registry: Registry, rows: Array, judged: Judged, **fields: Any
    ) -> RunResult:
        algorithm = registry.algorithm(spec.algorithm)
        return RunResult(
            spec=spec,
            title=algorithm.title,
            task=self.name,
            citation=algorithm.citation,
            rows=rows,
            masses=judged.masses,
            labels=judged.labels,
            versions=versions(registry, algorithm.name),
            _verdicts=judged.verdicts,
            **fields,
        )

    def scored(self, table: Table, result: RunResult) -> RunResult:
        """With its scores, and their plots in place of any that it had."""
        scores, plots = self.scores(self.true_classes(table, result), result)
        titles = {plot.title for plot in plots}
        others = (plot for plot in result.plots if plot.title not in titles)
        return replace(result, scores=scores, plots=(*plots, *others))


class Outcome(NamedTuple):
    problem: Problem
    fitted: Fitted
    judged: Judged
    judge: Judge | None = None
    evaluation: Evaluation | None = None
    """If it is not that of the rows' own answers."""
    fields: Mapping[str, Any] = {}
    """Further fields of the result."""


class RowTask(Task):
    """A task that gives each row of a table an answer, from its features."""

    def problem(self, table: Table, spec: RunSpec, algorithm: Algorithm) -> Problem:
        return Problem.of(table, spec, algorithm)

    @abstractmethod
    def fit(self, problem: Problem, registry: Registry) -> Outcome: ...

    def solve(
        self, table: Table, spec: RunSpec, algorithm: Algorithm, registry: Registry
    ) -> RunResult:
        outcome = self.fit(self.problem(table, spec, algorithm), registry)
        problem, fitted = outcome.problem, outcome.fitted
        model, no_model = _model(outcome, registry)
        result = self.result(
            problem.spec,
            registry,
            problem.rows,
            outcome.judged,
            dissimilarities=problem.dissimilarities,
            details=fit_details(fitted.estimator),
            settings=settings_of(fitted.estimator),
            notes=tuple(problem.notes),
            warnings=tuple(problem.warnings),
            model=model,
            no_model=no_model,
            left_out=problem.left_out if spec.job else {},
            **outcome.fields,
        )
        if outcome.evaluation is None:
            result = self.scored(table, result)
        else:
            result = replace(result, scores=outcome.evaluation[0], plots=outcome.evaluation[1])
        dataset = problem.dataset(fitted, label_names(result))
        return replace(
            result, plots=(*result.plots, *registry.plots(fitted.estimator, dataset, result))
        )

    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> RunResult:
        features = model._read(table)
        notes = model._preparation.notes(features) if model._preparation else []
        fences = model._fences()
        notes += wild_cells(
            table, features, spec.id, [fences.get(n, Fence()) for n in model.features]
        )
        rows = usable_rows(table, features, spec.missing, notes)
        judged = model._answer(model.estimator(registry), [f.take(rows) for f in features])
        spec = replace(spec, features=tuple(feature.name for feature in features))
        return self.result(spec, registry, rows, judged, notes=tuple(notes))


def label_names(result: RunResult) -> list[str]:
    """The user's name for each position of the estimator's own frame."""
    names, judge = [*map(str, result.masses.frame)], result.model and result.model._judge
    return names if not judge or judge.places is None else [names[k] for k in judge.places]


def blank_importance(problem: Problem, fitted: Fitted, labels: Array) -> Array | None:
    """Nothing for a method with a probability model of its own for blanks."""
    preparation = fitted.preparation
    if not isinstance(preparation, Preparation):
        return None
    if preparation.keeps_blanks and problem.algorithm.probabilistic:
        return None
    return importance(preparation, problem.features_of(fitted.rows), labels)


def automatic_choices(estimator: Any) -> dict[str, Any]:
    """The value that each parameter left at "auto" came to, where the estimator says."""
    return {
        name: np.asarray(chosen).item()
        for name, value in estimator.get_params(deep=False).items()
        if isinstance(value, str)
        and value == "auto"
        and np.isscalar(chosen := getattr(estimator, f"{name}_", None))
    }


def settings_of(estimator: Any) -> dict[str, Any]:
    return {k: v for k, v in estimator.get_params(deep=False).items() if is_storable(v)}


def fit_details(estimator: Any) -> dict[str, Any]:
    names = {"objective": "objective_", "iterations": "n_iter_", "converged": "converged_"}
    found = {key: np.asarray(getattr(estimator, name, None)) for key, name in names.items()}
    return {k: v.item() for k, v in found.items() if v.size == 1 and v.dtype.kind in "biuf"}


def _model(outcome: Outcome, registry: Registry) -> tuple[Model | None, str]:
    problem, fitted = outcome.problem, outcome.fitted
    features = problem.spec.features or ()
    if problem.dissimilarities:
        features = [features[row] for row in fitted.rows]
    try:
        model = Model.from_estimator(
            fitted.estimator, features, registry=registry, algorithm=problem.algorithm.name
        )
    except InputError as error:
        return None, str(error)
    model = replace(model, id=problem.spec.id, _judge=outcome.judge)
    if isinstance(fitted.preparation, Scaling):
        codes = {"missing_codes": problem.spec.missing_codes} if problem.spec.missing_codes else {}
        return replace(model, scaling=fitted.preparation, _roles=codes), ""
    roles = {
        name: getattr(problem.spec, name) for name in ("categories", "orders", "missing_codes")
    }
    return replace(model, _preparation=fitted.preparation, _roles=roles), ""
