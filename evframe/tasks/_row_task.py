"""The path that tasks share if they answer each row of a table from its columns."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.doubt._drift import Watch
from evframe.doubt._trials import Trials
from evframe.model._judge import RowAnswers
from evframe.model._model import Model
from evframe.model._recipe import Fitted
from evframe.plugin import Algorithm, Registry, View
from evframe.prepare._blanks import usable_rows
from evframe.prepare._fences import Fence
from evframe.prepare._hints import wild_cells
from evframe.prepare._preparation import Preparation
from evframe.prepare._scaling import ScaledNumbers
from evframe.prepare.codings._numbers import NumberCoding
from evframe.tables._table import Table
from evframe.tasks._holding_out import trials_of_new_rows
from evframe.tasks._problem import Problem
from evframe.tasks._result import RunResult
from evframe.tasks._spec import RunSpec
from evframe.tasks._subject import Dissimilarities, RowsOfColumns, Subject
from evframe.tasks._task import Applied, Evaluation, Task, about_fit


class Solution(NamedTuple):
    problem: Problem
    fitted: Fitted
    answers: RowAnswers
    evaluation: Evaluation | None = None
    """If it is not that of the rows' own answers."""
    fields: Mapping[str, Any] = {}
    """Further fields of the result."""
    learnt: Array | None = None
    """Fingerprints of the training rows, for the model."""


class RowTask(Task):
    settings = frozenset({"job", "features", "scale", "missing", "folds"})

    def problem(self, table: Table, spec: RunSpec, algorithm: Algorithm) -> Problem:
        return Problem.of(table, spec, algorithm)

    def learnt_rows(self, problem: Problem) -> Array:
        """Those that the final model learns."""
        return problem.training_rows

    @abstractmethod
    def fit(self, problem: Problem, registry: Registry) -> Solution: ...

    def solve(
        self, table: Table, spec: RunSpec, algorithm: Algorithm, registry: Registry
    ) -> RunResult:
        solution = self.fit(self.problem(table, spec, algorithm), registry)
        problem, fitted, answers, evaluation, fields, _ = solution
        result = self.result(
            problem.spec,
            registry,
            problem.rows,
            answers,
            dissimilarities=problem.dissimilarities,
            notes=(*problem.notes, *fitted.pipeline.encoder.remarks()),
            warnings=tuple(problem.warnings),
            left_out=problem.left_out if answers.verdicts else {},
            **about_fit(fitted.pipeline.estimator, partial(_model, solution, registry)),
            **fields,
        )
        result = replace(result, _importance=_importance(table, result.model))
        if evaluation is None:
            result = self.scored(table, result)
        else:
            result = replace(result, scores=evaluation[0], plots=evaluation[1])
        dataset = problem.dataset(fitted, label_names(result))
        plots = registry.plots(fitted.pipeline.estimator, dataset, result)
        return replace(result, plots=(*result.plots, *plots))

    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> Applied:
        features, fences = model._read(table), model._fences()
        notes = model._encoder.notes(features)
        notes += wild_cells(
            table, features, spec.id, [fences.get(n, Fence()) for n in model.features]
        )
        rows = usable_rows(table, features, spec.missing, notes)
        features = features.take(rows)
        answers = model._answer(features, registry)
        if answers.verdicts and (spec.group or spec.weight):
            trials = trials_of_new_rows(table, spec, rows, notes)
            answers = answers._replace(verdicts=replace(answers.verdicts, trials=trials))
        spec = replace(spec, features=tuple(feature.name for feature in features))
        result = self.result(spec, registry, rows, answers, notes=tuple(notes))
        result = replace(result, _importance=_importance(table, model))
        return Applied(result, model._preparation.watched(features) if model._preparation else ())

    def subject(self, table: Table, result: RunResult) -> Subject:
        kind = Dissimilarities if result.dissimilarities else RowsOfColumns
        return kind(table, result, result.spec.target if "target" in self.required else None)

    def views(self, algorithm: Algorithm) -> Sequence[View]:
        return algorithm.views

    def has_maps(self, result: RunResult) -> bool:
        if not (model := result.model) or not model.predicts or result.dissimilarities:
            return False
        codings = model._preparation.codings if model._preparation else ()
        are_two = len(model.features) == len(result.spec.features or ()) == 2
        return are_two and all(isinstance(c, NumberCoding) for c in codings)


def label_names(result: RunResult) -> list[str]:
    """The user's name for each position of the estimator's own frame."""
    if result._intervals:
        return []
    names, judge = [*map(str, result.masses.frame)], result.model and result.model._judge
    if not judge or judge.cluster_positions is None:
        return names
    return [names[k] for k in judge.cluster_positions]


def _importance(table: Table, model: Model | None) -> dict[str, float]:
    profiles = model._watching.profiles if model and model._watching else ()
    return {table[profile.name].name: profile.importance for profile in profiles}


def _model(solution: Solution, registry: Registry) -> Model:
    problem, fitted = solution.problem, solution.fitted
    spec, pipeline, features = problem.spec, fitted.pipeline, [f.name for f in problem.features]
    if problem.dissimilarities:
        features = [features[row] for row in fitted.rows]
    model = Model.from_estimator(
        pipeline.estimator, features, registry=registry, algorithm=spec.algorithm
    )
    model = replace(
        model,
        id=spec.id,
        predicts=hasattr(pipeline.estimator, pipeline.needs),
        _judge=pipeline.judge,
    )
    if isinstance(pipeline.encoder, Preparation):
        roles = {name: getattr(spec, name) for name in ("categories", "orders", "missing_codes")}
        roles |= {name: value for name in ("group", "weight") if (value := getattr(spec, name))}
        model = replace(model, _preparation=pipeline.encoder, _roles=roles, _learnt=solution.learnt)
        model = model if problem.y is None else replace(model, _target=spec.target)
        return replace(model, _watch=_watch(solution)) if solution.answers.verdicts else model
    assert isinstance(pipeline.encoder, ScaledNumbers)
    codes = {"missing_codes": spec.missing_codes} if spec.missing_codes else {}
    return replace(model, scaling=pipeline.encoder.scaling, _roles=codes)


def _watch(solution: Solution) -> Watch:
    """Of the rows that the promise was measured on, so not those that were only predicted."""
    problem, answers = solution.problem, solution.answers
    assert answers.verdicts
    trials = answers.verdicts.trials or Trials()
    counted = np.zeros(len(problem.rows))
    counted[problem.training_rows] = trials.weights_of(len(counted))[problem.training_rows]
    trials = replace(trials, weights=counted)
    return solution.fitted.pipeline.watch(problem.features, answers, trials)
