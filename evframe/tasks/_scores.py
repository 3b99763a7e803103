"""Scores, tables and curves of answers against the true classes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import InputError, percent
from evframe.belief import Assignment, Frame, MassArray
from evframe.belief._frame import set_name
from evframe.belief._mass_array import StatusRule
from evframe.belief._sets import Array, SetFamily
from evframe.doubt._trials import Trials
from evframe.doubt._verdicts import Verdicts
from evframe.learning._scores import rejection_curve, set_confusion, set_scores
from evframe.plots import Line, Listing, Plot
from evframe.tasks._costs import cost_table, decisions
from evframe.tasks._periods import by_period
from evframe.tasks._result import RunResult
from evframe.tasks._task import Evaluation

RISKS = (0.01, 0.02, 0.05, 0.1, 0.2)
_MOST_CONFUSION_CLASSES = 50
_MOST_CURVE_POINTS = 400
_CALIBRATION_BINS = 10
_UNSEEN = "Rows that the model had not seen"


def score_masses(classes: Array, masses: MassArray, labels: Array, rule: StatusRule) -> Evaluation:
    known, names = _known(classes), np.array([*map(str, masses.frame)], dtype=object)
    masses = MassArray._wrap(Frame(names), masses._storage)[known]
    truth, assignment = classes[known], masses.assignment(rule)
    scores = {
        "accuracy": float((names[labels[known]] == truth).mean()),
        **_set_scores(truth, assignment),
    }
    plots: list[Plot | Listing] = [_rejection(truth, masses)]
    if len(names) <= _MOST_CONFUSION_CLASSES:
        sets, counts = set_confusion(truth, masses, assignment)
        answers = (set_name(masses.frame, members) or "none" for members in sets)
        columns = {"true class": list(names), **dict(zip(answers, counts.T, strict=True))}
        caption = f"{_UNSEEN}, by true class and by the set that it answered."
        plots.insert(0, Listing("Confusion", columns, caption))
    return scores, plots


def score_verdicts(classes: Array, result: RunResult) -> Evaluation:
    """A job's scores. Coverage and set size leave out the outliers, which have no set."""
    import pandas as pd

    assert result._verdicts
    known, frame = _known(classes), Frame(map(str, result.masses.frame))
    weights = (result._verdicts.trials or Trials()).weights_of(len(classes))
    if not len(known := known[weights[known] > 0]):
        return {}, []
    verdicts, labels, w = result._verdicts.take(known), result.labels[known], weights[known]
    truth = pd.Index(frame.labels).get_indexer(classes[known])
    right, sizes = labels == truth, verdicts.sizes
    by_class = _by_class(frame, truth, labels, sizes == 1, w)
    commonest = np.bincount(pd.factorize(classes[known])[0], w).max()
    scores = {
        "accuracy": _mean(right, w),
        "accuracy of always the commonest class": commonest / w.sum(),
        "balanced accuracy": _mean(np.array(by_class.columns["recall"])),
        "AUC": _auc(truth, verdicts.probabilities, w),
        "share certain": _mean(sizes == 1, w),
        "error of certain rows": _mean(~right, w * (sizes == 1)),
    }
    if (usual := sizes > 0).any():
        holds = SetFamily.of_positions(len(frame), verdicts.sets).holds
        covered = holds[verdicts.which, truth] & (truth >= 0)
        scores |= {"coverage": _mean(covered, w * usual), "mean set size": _mean(sizes, w * usual)}
    scores["calibration error"], curve = _calibration(verdicts.confidence, right, w)
    if result.spec.costs and verdicts.probabilities is not None:
        table, actions = cost_table(result.spec.costs, frame)[1], decisions(result)[0][known]
        scores["mean cost"] = _mean(table[truth, actions], w * (truth >= 0))
    if (order := verdicts.order) is not None:
        scores |= _steps_off(np.argsort(order), truth, labels, w * (truth >= 0))
    plots: list[Plot | Listing] = [by_class, curve]
    if len(frame) <= _MOST_CONFUSION_CLASSES:
        plots.insert(0, _confusion(frame, truth, labels, order))
    if verdicts.trials and verdicts.trials.periods is not None:
        plots.append(by_period(verdicts.trials, right, sizes == 1))
    if verdicts.promise:
        plots.append(_by_risk(verdicts, right, w))
    return {name: float(value) for name, value in scores.items() if not np.isnan(value)}, plots


def _known(classes: Array) -> Array:
    if not len(known := np.flatnonzero(classes != "")):
        raise InputError("The target column has no class to compare with.")
    return known


def _mean(values: Array, weights: Array | float = 1.0) -> float:
    weights = np.where(np.isnan(values), 0, weights)
    return float(np.nan_to_num(values) @ weights / weights.sum()) if weights.any() else np.nan


def _set_scores(truth: Array, assignment: Assignment) -> dict[str, float]:
    names = ("coverage", "mean set size", "u65", "u80")
    return dict(zip(names, set_scores(truth, assignment), strict=True))


def _rejection(truth: Array, masses: MassArray) -> Plot:
    rejected, accuracy = rejection_curve(truth, masses)
    steady = rejected <= 0.9  # the accuracy of the last few rows is mere noise
    rejected, accuracy = rejected[steady], accuracy[steady]
    step = len(rejected) // _MOST_CURVE_POINTS + 1
    return Plot(
        "Rejection",
        [Line(rejected[::step], accuracy[::step], marked=len(rejected) < 20)],
        "share of rows rejected",
        "accuracy on the others",
        f"{_UNSEEN}, with the least confident ones set aside first.",
    )


def _confusion_counts(width: int, truth: Array, labels: Array) -> Array:
    cells = truth[truth >= 0] * width + labels[truth >= 0]
    return np.bincount(cells, minlength=width**2).reshape(width, width)


def _steps_off(ranks: Array, truth: Array, labels: Array, weights: Array) -> dict[str, float]:
    steps, grades = np.abs(ranks[labels] - ranks[truth]), ranks[truth]
    median = np.searchsorted(np.cumsum(np.bincount(grades, weights)), weights.sum() / 2)
    return {
        "mean grades off": _mean(steps, weights),
        "mean grades off by always the median": _mean(np.abs(grades - median), weights),
        "share within one grade": _mean(steps <= 1, weights),
    }


def _confusion(frame: Frame, truth: Array, labels: Array, order: Array | None) -> Listing:
    order = np.arange(len(frame)) if order is None else order
    names, table = [frame.labels[k] for k in order], _confusion_counts(len(frame), truth, labels)
    answers = zip(names, table[np.ix_(order, order)].T, strict=True)
    columns = {"true class": names, **{f"called {name}": counts for name, counts in answers}}
    return Listing("Confusion", columns, "Every row with a known class, by its best answer.")


def _by_class(frame: Frame, truth: Array, labels: Array, certain: Array, weights: Array) -> Listing:
    def count(values: Array, where: Array, weighted: bool = False) -> Array:
        return np.bincount(values[where], weights[where] if weighted else None, len(frame))

    sizes, answered = count(truth, truth >= 0, True), count(labels, labels >= 0, True)
    hits = count(truth, truth == labels, True)
    columns: dict[str, Any] = {
        "class": list(frame),
        "rows": count(truth, truth >= 0),
        "recall": hits / np.where(sizes, sizes, np.nan),
        "precision": hits / np.where(answered, answered, np.nan),
        "certain but wrong": count(truth, (truth >= 0) & certain & (truth != labels)),
    }
    caption = (
        "Recall is the share of a class that is found; precision, of those so called that are."
    )
    return Listing("Class by class", columns, caption)


def _auc(truth: Array, probabilities: Array | None, weights: Array) -> float:
    """The chance that a class's row outranks a row of the rest, averaged over the classes."""
    if probabilities is None:
        return np.nan
    areas = []
    for k, column in enumerate(probabilities.T):
        if 0 < np.count_nonzero(truth == k) < len(truth):
            ranks = np.unique(column, return_inverse=True)[1]
            own, rest = (np.bincount(ranks, weights * rows) for rows in (truth == k, truth != k))
            areas.append(own @ (np.cumsum(rest) - rest / 2) / (own.sum() * rest.sum()))
    return _mean(np.array(areas))


def _calibration(confidence: Array, right: Array, weights: Array) -> tuple[float, Plot]:
    """The expected calibration error, over bins of equal width."""
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    sizes, said, found = (np.bincount(bins, weights * each) for each in (1, confidence, right))
    shown = np.bincount(bins) >= min(10, np.bincount(bins).max())
    ends = np.array([min(0.5, confidence.min()), 1])
    layers = [
        Line(ends, ends, "as promised", "neutral", dashed=True),
        Line(said[shown] / sizes[shown], found[shown] / sizes[shown], "as found", marked=True),
    ]
    caption = "Where the two lines agree, a row's confidence is its chance of being right."
    plot = Plot("Calibration", layers, "confidence", "share that is right", caption)
    return float(np.abs(said - found).sum() / weights.sum()), plot


def _by_risk(verdicts: Verdicts, right: Array, weights: Array) -> Listing:
    assert verdicts.promise
    risks = sorted({*RISKS, verdicts.promise.risk})
    certain = [verdicts.under(replace(verdicts.promise, risk=risk)).sizes == 1 for risk in risks]
    columns: dict[str, Any] = {
        "risk": [*map(percent, risks)],
        "handled automatically": [f"{_mean(rows, weights):.0%}" for rows in certain],
        "wrong among them": [
            f"{_mean(~right, weights * rows):.1%}" if rows.any() else "" for rows in certain
        ],
        "left to a person": [int((~rows).sum()) for rows in certain],
    }
    return Listing("At other risks", columns, "The risk can be changed without fitting again.")
