"""Learning a column of classes. Every score comes from rows that the model did not learn."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evframe._errors import EvframeWarning, InputError, counted, listed
from evframe._messages import Message, Remedy
from evframe._warnings import muted
from evframe.belief import Frame, MassArray
from evframe.belief._sets import Array
from evframe.doubt._held_out import on_frame, stratified_folds
from evframe.doubt._novelty import Novelty
from evframe.doubt._verdicts import Calibration
from evframe.model._estimator_output import checked_masses, predicted
from evframe.model._judge import Judge, Judged, discounted
from evframe.plugin import Algorithm, Registry
from evframe.prepare._association import gives_away
from evframe.prepare._preparation import Preparation
from evframe.tables._table import Table
from evframe.tasks._costs import checked_costs
from evframe.tasks._inputs import as_named_in
from evframe.tasks._problem import Fitted, Problem, take
from evframe.tasks._records import RunResult, RunSpec
from evframe.tasks._scores import score_masses, score_verdicts
from evframe.tasks._target import FEW_CLASSES, MANY_CLASSES, check_classes_in
from evframe.tasks._task import Evaluation, Outcome, RowTask, automatic_choices, blank_importance


class Classification(RowTask):
    name = "classification"
    command = "classify"
    purpose = "Predict a column"
    noun, nouns, label_title = "class", "classes", "Predicted class"
    learns_classes = True
    ambiguity_advice = "this model cannot tell the classes apart. Try another."

    def problem(self, table: Table, spec: RunSpec, algorithm: Algorithm) -> Problem:
        problem = Problem.of(table, spec, algorithm)
        classes, notes = problem.classes, list(problem.notes)
        for soft in (value for entry, value in problem.inputs if entry.kind == "soft_labels"):
            best = np.array([*map(str, soft.frame)], dtype=object)[
                soft.decide(on_undefined="vacuous")
            ]
            classes = np.where(soft.is_vacuous(), "", best)
        if classes is None or not (classes != "").any():
            remedy = Remedy("Name that column", spec={"target": None})
            raise InputError(Message(f"{algorithm.title} learns from a column of classes.", remedy))
        if blank := int((classes == "").sum()):
            notes.append(f"{counted(blank, 'row')} with no class: not learnt from, only predicted.")
        return replace(problem, classes=classes, notes=notes, learns_classes=True)

    def fit(self, problem: Problem, registry: Registry) -> Outcome:
        if problem.spec.job:
            return _calibrated(
                replace(problem, warnings=[*problem.warnings, *_check_target(problem)])
            )
        fitted = problem.fit(problem.training_rows)
        judged = Judged(*predicted(fitted.estimator, fitted.X))
        return Outcome(
            problem, fitted, judged, evaluation=_cross_validated(problem, judged.masses.frame)
        )

    def true_classes(self, table: Table, result: RunResult) -> Array | None:
        classes = super().true_classes(table, result)
        return None if classes is None else as_named_in(result.masses.frame, classes)

    def scores(self, classes: Array | None, result: RunResult) -> Evaluation:
        if classes is None:
            return {}, []
        if result._verdicts:
            return score_verdicts(classes, result)
        return score_masses(classes, result.masses, result.labels, result.spec.status_rule)

    def scores_title(self, result: RunResult) -> str:
        if not result.spec.folds:
            return super().scores_title(result)
        return (
            "Scores on held-out rows" if result.spec.job else "Held-out scores, by cross-validation"
        )

    def caveat(self, result: RunResult) -> str:
        if not result.spec.folds:
            return ""
        if result.spec.job:
            return "Each row with a known class was judged by models that had not learnt it."
        return "The counts are those of the model that learnt these rows. The scores are held out."


def folds_of(problem: Problem) -> Iterator[tuple[Fitted, Array]]:
    """A fit for each fold, preparation and all, with the rows that it left out."""
    import pandas as pd

    assert problem.classes is not None
    rows, spec = problem.training_rows, problem.spec
    codes = pd.factorize(problem.classes[rows])[0]
    for train, test in stratified_folds(codes, spec.folds, spec.seed):
        with muted():  # the fit on all the rows has said it once
            fitted = problem.fit(rows[train])
        yield fitted, rows[test]


def _warn_of_folds(error: ValueError) -> None:
    message = f"There are no held-out scores, because a fold could not be fitted: {error}"
    warnings.warn(message, EvframeWarning, stacklevel=2)


def _cross_validated(problem: Problem, frame: Frame) -> Evaluation:
    if not problem.spec.folds or problem.classes is None:
        return {}, []
    order, parts, answers = [], [], []
    try:
        for fitted, rows in folds_of(problem):
            masses, labels = predicted(fitted.estimator, fitted.X[rows])
            order.append(rows)
            parts.append(on_frame(masses, frame))
            answers.append(np.array([frame.index(label) for label in masses.frame])[labels])
    except ValueError as error:
        _warn_of_folds(error)
        return {}, []
    truth, masses = problem.classes[np.concatenate(order)], MassArray.stack(parts)
    return score_masses(truth, masses, np.concatenate(answers), problem.spec.status_rule)


def _calibrated(problem: Problem) -> Outcome:
    import pandas as pd

    spec, known = problem.spec, problem.training_rows
    assert problem.classes is not None
    costs = checked_costs(spec.costs, sorted(set(problem.classes[known])))
    problem = replace(problem, spec=replace(spec, costs=costs))
    fitted = problem.fit(known)
    frame = checked_masses(fitted.estimator, take(fitted.X, known[:1])).frame
    truth = pd.Index([*map(str, frame)]).get_indexer(problem.classes)
    importance = blank_importance(problem, fitted, truth[known])
    judge = Judge(frame=frame, importance=importance, status_rule=spec.status_rule, costs=costs)
    preparation = fitted.preparation if isinstance(fitted.preparation, Preparation) else None
    new, strangeness = np.flatnonzero(truth < 0), np.zeros(len(truth))
    if preparation:
        points = preparation.points(problem.features)
        novelty, strangeness[known] = Novelty.fit(take(points, known), truth[known])
        judge, strangeness[new] = replace(judge, novelty=novelty), novelty.scores(points[new])
    judge = judge.fenced(preparation, problem.features_of(known), strangeness[known])
    wildness = judge.wildness(preparation, problem.features)
    strangeness = judge.with_wild_cells(strangeness, wildness)
    fields = {"choices": automatic_choices(fitted.estimator)}
    reliability = judge.reliability(preparation, problem.features)

    if (probabilities := _held_out(problem, fitted, judge, truth)) is None:
        raw = judge.arranged(Judged(*predicted(fitted.estimator, fitted.X)), reliability)
        judged = judge.from_masses(raw.masses, raw.labels, strangeness, wildness)
        problem = replace(problem, spec=replace(problem.spec, folds=0))
        return Outcome(problem, fitted, judged, judge, ({}, []), fields)
    if len(new):
        masses = checked_masses(fitted.estimator, take(fitted.X, new))
        probabilities[new] = discounted(masses, reliability[new])
    calibration = Calibration.fit(
        probabilities[known], truth[known], strangeness[known], spec.risk, spec.per_class
    )
    judge = replace(judge, correction=calibration.correction, promise=calibration.promise)
    return Outcome(
        problem, fitted, judge.from_probabilities(probabilities, strangeness), judge, None, fields
    )


def _held_out(problem: Problem, fitted: Fitted, judge: Judge, truth: Array) -> Array | None:
    """Probabilities for the rows with a class, from the method's held-out masses or by folds."""

    def discount(fit: Fitted, masses: MassArray, rows: Array) -> Array:
        preparation = fit.preparation if isinstance(fit.preparation, Preparation) else None
        own = replace(judge, importance=blank_importance(problem, fit, truth[fit.rows]))
        reliability = own.reliability(preparation, problem.features_of(rows))
        return discounted(on_frame(masses, judge.frame), reliability)

    if not problem.spec.folds:
        return None
    probabilities = np.zeros((len(truth), len(judge.frame)))
    own = getattr(fitted.estimator, "held_out_masses_", None)
    if own is not None and not problem.spec.same_folds:
        probabilities[fitted.rows] = discount(fitted, own, fitted.rows)
        return probabilities
    try:
        for fold, rows in folds_of(problem):
            probabilities[rows] = discount(
                fold, checked_masses(fold.estimator, take(fold.X, rows)), rows
            )
    except ValueError as error:
        _warn_of_folds(error)
        return None
    return probabilities


def _check_target(problem: Problem) -> Sequence[str]:
    """Refuse a target that holds no classes, and point out what makes the scores mislead."""
    import pandas as pd

    check_classes_in(problem.table, problem.spec, learnt=True)
    rows, target = problem.training_rows, problem.spec.target
    assert problem.classes is not None
    codes, names = pd.factorize(problem.classes[rows])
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
            "own. If they are amounts, group them into bands first."
        )
    elif single := [repr(name) for name in names[sizes == 1]]:
        found.append(
            f"A class with only one row cannot be both learnt and checked: {listed(single)}."
        )
    for feature in () if problem.dissimilarities else problem.features_of(rows):
        if gives_away(feature.take(slice(20_000)), codes[:20_000]):
            remedy = Remedy("Leave it out", spec={"ignore": [feature.name]})
            text = f"Column {feature.name!r} alone tells every class, so it may give them away."
            found.append(Message(text, remedy))
    return found
