"""Learning a column of amounts. Every interval and score rests on rows that were held out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe._messages import Message, Remedy
from evframe.belief import Frame
from evframe.belief._sets import Array
from evframe.doubt._splits import Folds
from evframe.model._amount_recipe import held_out_amounts, promise_on, with_measured_intervals
from evframe.model._amounts import answers_of, said_by
from evframe.model._model import Model
from evframe.model._recipe import Fitted, Terms
from evframe.plugin import Algorithm, Registry
from evframe.prepare._features import Features, amount_text
from evframe.tables._table import Table
from evframe.tasks._amount_scores import score_amounts, scores_of_sums
from evframe.tasks._learning import LearningTask, held_out_as_new, not_set_aside, with_answers
from evframe.tasks._options import (
    ABOVE,
    FOLDS,
    HOLDING_OUT,
    KINDS_OF_COLUMN,
    METHOD_AND_RISK,
    REASONS,
    ROLES,
    SEED,
    VIEWS,
    WITHIN,
    Option,
    switch,
)
from evframe.tasks._problem import Problem
from evframe.tasks._renewal import FreshRows, check_enough_answers, marks_of_training
from evframe.tasks._result import RunResult
from evframe.tasks._row_task import Solution
from evframe.tasks._spec import RunSpec
from evframe.tasks._suspicion import Suspicion
from evframe.tasks._task import Applied, Evaluation, automatic_choices
from evframe.tasks.regress._target import amounts_in, check_amounts_vary, leaks, without_wild_values

_RISK = METHOD_AND_RISK[-1]._replace(help="The share of the intervals that may miss (0.05).")


class Regress(LearningTask):
    name = "regression"
    command = "regress"
    purpose = "Predict a column"
    noun, nouns, label_title = "amount", "amounts", "Estimate"
    help = """Predict an amount, with an interval that holds it at your risk.

    FILE is a table, or example:flats. Rows with no amount are predicted.
    """
    options = (
        Option("target", "The column to predict.", "COL"),
        WITHIN,
        ABOVE,
        *METHOD_AND_RISK[:-1],
        _RISK,
        *HOLDING_OUT,
        REASONS,
        switch("compare", "Rank every method on the same folds."),
        *ROLES,
        *KINDS_OF_COLUMN,
        SEED,
        FOLDS._replace(help="Folds for held-out estimates (5)."),
        VIEWS,
    )
    sections = ("amounts",)
    settings = LearningTask.settings - {"job"} | {"within", "above"}
    estimator_methods = ("predict",)
    compared_by = ("RMSE", "MAE", "coverage", "median width")
    less_is_better = True
    ambiguity_advice = "allow a wider tolerance."

    def problem(self, table: Table, spec: RunSpec, algorithm: Algorithm) -> Problem:
        if spec.target is None:
            remedy = Remedy("Name that column", spec={"target": None})
            raise InputError(Message(f"{algorithm.title} learns from a column of amounts.", remedy))
        if spec.per_class or spec.costs:
            raise InputError("An amount has no classes, so it takes no costs or promise by class.")
        # An estimate with no interval would tell nothing of belief, so there is no bare method.
        problem = Problem.of(table, replace(spec, job=True), algorithm, has_classes=False)
        amounts, unread = amounts_in(table, problem.spec)
        amounts, wild = without_wild_values(table, problem.spec, amounts)
        problem = replace(problem, warnings=[*problem.warnings, *unread, *wild])
        return with_answers(problem, amounts[problem.rows], self.noun)

    def fit(self, problem: Problem, registry: Registry) -> Solution:
        problem = held_out_as_new(_checked(problem))
        spec, truth, suspicion = problem.spec, problem.y, Suspicion(problem)
        assert truth is not None
        fitted = problem.fit(not_set_aside(problem) if spec.assurance else problem.training_rows)
        held_out = held_out_amounts(problem, fitted, _folds(problem, fitted))
        terms = _terms(spec)._replace(caveats=suspicion.caveats())
        pipeline, intervals = with_measured_intervals(problem, fitted, truth, held_out, terms)
        return Solution(
            replace(problem, warnings=[*problem.warnings, *suspicion.ageing()]),
            fitted._replace(pipeline=pipeline),
            answers_of(intervals),
            fields={"choices": automatic_choices(pipeline.estimator)},
            learnt=marks_of_training(problem, pipeline, fitted.rows),
        )

    def check_target(self, table: Table, spec: RunSpec) -> None:
        if spec.target:
            amounts_in(table, spec)

    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> Applied:
        result, columns = super().apply(model, table, spec, registry)
        unread = amounts_in(table, spec)[1] if spec.target else []
        return Applied(replace(result, warnings=(*result.warnings, *unread)), columns)

    def recalibrated(
        self, model: Model, table: Table, spec: RunSpec, registry: Registry
    ) -> tuple[Model, list[str]]:
        amounts = amounts_in(table, spec)[0]
        check_enough_answers(len(known := np.flatnonzero(~np.isnan(amounts))), spec)
        codes = model._judge.codes(amounts)
        fresh = FreshRows.of(model, table, spec, known, amounts, codes, registry)
        pipeline, truth = fresh.pipeline, amounts[fresh.rows]
        (estimates, scales), cues = pipeline.gauged(fresh.features), pipeline.cues(fresh.features)
        everyone = promise_on(
            pipeline.judge, estimates, scales, cues, truth, fresh.trials, _terms(spec)
        )
        promise = everyone.take(np.flatnonzero(fresh.learnt))
        if spec.assurance:
            promise = promise.guaranteed(
                everyone.take(np.flatnonzero(~fresh.learnt)), spec.assurance
            )
        judge = replace(pipeline.judge, promise=promise)
        return fresh.renewing(model, judge, answers_of(judge.intervals(estimates, scales, cues)))

    def true_classes(self, table: Table, result: RunResult) -> Array | None:
        if result.spec.target is None:
            return None
        amounts = amounts_in(table, result.spec)[0]
        if result.spec.folds:  # a fit, which has said what it took for slips
            amounts = without_wild_values(table, result.spec, amounts)[0]
        return amounts[result.rows]

    def scores(self, classes: Array | None, result: RunResult) -> Evaluation:
        assert result._intervals
        return ({}, []) if classes is None else score_amounts(classes, result._intervals)

    def scores_of_counts(self, pairs: Counter[Any], frame: Frame) -> dict[str, float]:
        return scores_of_sums(pairs)

    def sweep_criteria(
        self, table: Table, result: RunResult, n_resamples: int, registry: Registry
    ) -> dict[str, float]:
        return {name: result.scores[name] for name in ("RMSE", "MAE") if name in result.scores}

    def leaning(self, pipeline: Any, rows: Features, labels: Array) -> Array:
        return said_by(pipeline.estimator, pipeline.encode(rows)).estimates

    def directions(self, result: RunResult, row: int) -> tuple[str, str]:
        return "higher", "lower"

    def has_maps(self, result: RunResult) -> bool:
        return False

    def headline(self, result: RunResult) -> Iterator[str]:
        if "MAE" in (scores := result.scores):
            own, plain = (amount_text(scores[k], 3) for k in ("MAE", "MAE of always the median"))
            yield (
                f"The estimates of {result.spec.target!r} are off by {own} on average. Always "
                f"giving the median would be off by {plain}."
            )


def _checked(problem: Problem) -> Problem:
    assert problem.y is not None
    assert problem.spec.target
    if problem.spec.folds < 2:
        raise InputError("Intervals rest on held-out estimates, so they need 2 folds or more.")
    known = problem.training_rows
    notes = check_amounts_vary(problem.y[known], problem.spec.target)
    found = leaks(problem.features.take(known), problem.y[known])
    return replace(problem, notes=[*problem.notes, *notes], warnings=[*problem.warnings, *found])


def _terms(spec: RunSpec) -> Terms:
    return Terms(spec.risk, False, spec.assurance, within=spec.within, above=spec.above)


def _folds(problem: Problem, fitted: Fitted) -> Folds | None:
    """``None`` if the estimator's own held-out estimates will do."""
    spec, estimator = problem.spec, fitted.pipeline.estimator
    if problem.can_trust_own_folds(estimator, "held_out_belief_") and not spec.same_folds:
        return None
    assert problem.y is not None
    random = np.random.RandomState(spec.seed)
    return problem.splitter.take(fitted.rows).banded(problem.y[fitted.rows], spec.folds, random)
