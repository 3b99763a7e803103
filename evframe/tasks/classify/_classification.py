"""Learning a column of classes. Every score comes from rows that the model did not learn."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import EvframeWarning, InputError, listed
from evframe._messages import Message, Remedy
from evframe.belief import Frame, MassArray
from evframe.belief._sets import Array
from evframe.doubt._held_out import on_frame
from evframe.doubt._splits import Folds
from evframe.model._estimator_output import checked_masses
from evframe.model._judge import Chances, Judge
from evframe.model._model import Model
from evframe.model._recipe import Fitted, Terms
from evframe.plugin import Algorithm, Registry
from evframe.prepare._association import gives_away
from evframe.prepare._features import Features
from evframe.tables._table import Table
from evframe.tasks._costs import checked_costs, read_costs
from evframe.tasks._inputs import as_named_in, class_names
from evframe.tasks._learning import (
    LearningTask,
    decided,
    gives_it_away,
    held_out_as_new,
    not_set_aside,
    with_answers,
)
from evframe.tasks._options import (
    FOLDS,
    HOLDING_OUT,
    KINDS_OF_COLUMN,
    METHOD_AND_RISK,
    PER_CLASS,
    REASONS,
    ROLES,
    SEED,
    VIEWS,
    Option,
    switch,
)
from evframe.tasks._problem import Problem
from evframe.tasks._renewal import marks_of_training
from evframe.tasks._result import RunResult
from evframe.tasks._row_task import Solution
from evframe.tasks._scores import score_masses, score_verdicts
from evframe.tasks._spec import RunSpec
from evframe.tasks._suspicion import Suspicion
from evframe.tasks._target import FEW_CLASSES, MANY_CLASSES, check_classes_in
from evframe.tasks._task import Evaluation, automatic_choices
from evframe.tasks.classify._grades import declared_order, grade_order
from evframe.tasks.classify._recalibration import recalibrated

_FLOOR = 0.005
"""So that a cell is no great reason for making a sure answer surer."""


class Classify(LearningTask):
    name = "classification"
    command = "classify"
    purpose = "Predict a column"
    noun, nouns, label_title = "class", "classes", "Predicted class"
    help = """Predict a column, and say which rows can be left to the model at your risk.

    FILE is a table, or example:loans. Rows with no class are predicted.
    """
    options = (
        Option("target", "The column to predict.", "COL"),
        Option("costs", "What each error costs, and asking a person.", "FILE", reads_file=True),
        *METHOD_AND_RISK,
        PER_CLASS,
        *HOLDING_OUT,
        REASONS,
        switch("compare", "Rank every method on the same folds."),
        *ROLES,
        *KINDS_OF_COLUMN,
        SEED,
        FOLDS,
        VIEWS,
    )
    compared_by = ("accuracy", "balanced accuracy", "AUC", "share certain", "error of certain rows")
    ambiguity_advice = "this model cannot tell the classes apart. Try another."

    def specified(self, spec: RunSpec, given: Mapping[str, Any], table: Table | None) -> RunSpec:
        costs = given.get("costs")
        return replace(spec, costs={} if costs is None else read_costs(costs))

    def problem(self, table: Table, spec: RunSpec, algorithm: Algorithm) -> Problem:
        problem = Problem.of(table, spec, algorithm)
        classes = None if problem.classes is None else _classes(table, problem.spec)[problem.rows]
        for soft in (value for entry, value in problem.inputs if entry.kind == "soft_labels"):
            names = np.array([*map(str, soft.frame)], dtype=object)
            classes = np.where(soft.is_vacuous(), "", names[soft.decide(on_undefined="vacuous")])
        if classes is None or not (classes != "").any():
            remedy = Remedy("Name that column", spec={"target": None})
            raise InputError(Message(f"{algorithm.title} learns from a column of classes.", remedy))
        return with_answers(problem, classes, self.noun)

    def fit(self, problem: Problem, registry: Registry) -> Solution:
        if problem.spec._preset.gives_verdicts:
            warnings = [*problem.warnings, *_check_target(problem)]
            return _calibrated(held_out_as_new(replace(problem, warnings=warnings)))
        fitted = problem.fit(problem.training_rows)
        answers = fitted.pipeline.answer(problem.features)
        return Solution(problem, fitted, answers, _cross_validated(problem, answers.masses.frame))

    def recalibrated(
        self, model: Model, table: Table, spec: RunSpec, registry: Registry
    ) -> tuple[Model, list[str]]:
        assert model._judge
        assert spec.target
        classes = as_named_in(model._judge.frame, class_names(table, spec.target))
        truth = self.truth(classes, model._judge.frame)
        assert truth is not None
        return recalibrated(model, table, spec, classes, truth, registry)

    def leaning(self, pipeline: Any, rows: Features, labels: Array) -> Array:
        chances = pipeline.said(rows).probabilities[np.arange(len(labels)), labels]
        return np.log((chances + _FLOOR) / (1 - chances + _FLOOR))

    def directions(self, result: RunResult, row: int) -> tuple[str, str]:
        names, k = result.masses.frame.labels, result.labels[row]
        against = f"for {names[1 - k]}" if len(names) == 2 else f"against {names[k]}"
        return f"for {names[k]}", against

    def grouped_by(self, truth: Array | None) -> tuple[Array | None, str]:
        if truth is None or (truth < 0).all():
            return None, ", by predicted class"
        return truth, ", by true class"

    def true_classes(self, table: Table, result: RunResult) -> Array | None:
        if result.spec.target is None:
            return None
        return as_named_in(result.masses.frame, _classes(table, result.spec)[result.rows])

    def scores(self, classes: Array | None, result: RunResult) -> Evaluation:
        if classes is None:
            return {}, []
        if result._verdicts:
            return score_verdicts(classes, result)
        return score_masses(classes, result.masses, result.labels, result.spec.status_rule)


def _classes(table: Table, spec: RunSpec) -> Array:
    assert spec.target
    classes, given = class_names(table, spec.target), decided(table, spec)
    classes[[*given]] = [*given.values()]
    return classes


def _folds(problem: Problem, rows: Array) -> Folds:
    import pandas as pd

    assert problem.y is not None
    return problem.splitter.take(rows).stratified(pd.factorize(problem.y[rows])[0])


def _warn_of_folds(error: ValueError) -> None:
    message = f"There are no held-out scores, because a fold could not be fitted: {error}"
    warnings.warn(message, EvframeWarning, stacklevel=2)


def _cross_validated(problem: Problem, frame: Frame) -> Evaluation:
    if not problem.spec.folds or problem.y is None:
        return {}, []
    order, parts, answers = [], [], []
    try:
        known = problem.training_rows
        for learnt, held in _folds(problem, known):
            fitted, rows = problem.refit(known[learnt]), known[held]
            masses, labels, _ = fitted.pipeline.answer(problem.features.take(rows))
            order.append(rows)
            parts.append(on_frame(masses, frame))
            answers.append(np.array([frame.index(label) for label in masses.frame])[labels])
    except ValueError as error:
        _warn_of_folds(error)
        return {}, []
    truth, masses = problem.y[np.concatenate(order)], MassArray.stack(parts)
    return score_masses(truth, masses, np.concatenate(answers), problem.spec.status_rule)


def _calibrated(problem: Problem) -> Solution:
    import pandas as pd

    spec, known = problem.spec, problem.training_rows
    assert problem.y is not None
    spec = replace(spec, costs=checked_costs(spec.costs, sorted(set(problem.y[known]))))
    declared_order(problem.table, spec, sorted(set(problem.y[known])))  # refused before the fit
    fitted = problem.fit(not_set_aside(problem) if spec.assurance else known)
    frame = checked_masses(fitted.pipeline.estimator, fitted.X[:1]).frame
    truth = pd.Index([*map(str, frame)]).get_indexer(problem.y)
    n_learnt = problem.trials.take(fitted.rows).count(len(fitted.rows))
    judge = Judge(frame=frame, status_rule=spec.status_rule, costs=spec.costs, n_learnt=n_learnt)
    held_out = _held_out(problem, fitted, judge, truth) if spec.folds else None
    suspicion = Suspicion(problem)
    order, notes = None, list[str]()
    if held_out is not None:
        order, notes = grade_order(problem.table, spec, frame, held_out.probabilities[fitted.rows])
    caveats = suspicion.caveats() if spec.folds else ()
    terms = Terms(spec.risk, spec.per_class, spec.assurance, caveats, order)
    pipeline, answers = problem.with_measured_promise(fitted, judge, truth, held_out, terms)
    return Solution(
        replace(
            problem,
            spec=replace(spec, folds=0) if held_out is None else spec,
            notes=[*problem.notes, *notes],
            warnings=[*problem.warnings, *suspicion.ageing()],
        ),
        fitted._replace(pipeline=pipeline),
        answers,
        evaluation=({}, []) if held_out is None else None,
        fields={"choices": automatic_choices(pipeline.estimator)},
        learnt=marks_of_training(problem, pipeline, fitted.rows),
    )


def _held_out(problem: Problem, fitted: Fitted, judge: Judge, truth: Array) -> Chances | None:
    if problem.can_trust_own_folds(fitted.pipeline.estimator) and not problem.spec.same_folds:
        return problem.held_out(fitted, judge, truth, None)
    try:
        return problem.held_out(fitted, judge, truth, _folds(problem, fitted.rows))
    except ValueError as error:
        if problem.spec.assurance:
            raise
        _warn_of_folds(error)
        return None


def _check_target(problem: Problem) -> Sequence[str]:
    """Refuse a target that holds no classes, and point out what makes the scores mislead."""
    import pandas as pd

    check_classes_in(problem.table, problem.spec, learnt=True)
    rows, target = problem.training_rows, problem.spec.target
    assert problem.y is not None
    codes, names = pd.factorize(problem.y[rows])
    sizes, found = np.bincount(codes), list[str]()
    if len(names) < 2:
        raise InputError(f"Column {target!r} has only one class, {names[0]!r}. It needs two.")
    if len(names) == len(rows) > 2 or len(names) > max(MANY_CLASSES, len(rows) / 2):
        raise InputError(
            f"Column {target!r} has {len(names):,} different values in {len(rows):,} rows, so it "
            "looks like an identifier or a continuous amount, not classes."
        )
    numbered = target and problem.table[target].kind != "text"
    if numbered and len(names) > FEW_CLASSES and target not in problem.spec.categories:
        found.append(
            f"Each of the {len(names):,} values of column {target!r} is taken as a class of its "
            "own. If they are amounts, use evframe regress."
        )
    elif single := [repr(name) for name in names[sizes == 1]]:
        found.append(
            f"A class with only one row cannot be both learnt and checked: {listed(single)}."
        )
    for feature in () if problem.dissimilarities else problem.features.take(rows):
        if gives_away(feature.take(slice(20_000)), codes[:20_000]):
            found.append(gives_it_away(feature, "every class", "them"))
    return found
