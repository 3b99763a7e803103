"""Scores against the true classes. A classifier's come only from rows that it did not learn."""

from __future__ import annotations

import warnings
from typing import TypeAlias

import numpy as np

from evframe._errors import EvframeWarning, InputError
from evframe.belief import Frame, MassArray
from evframe.belief._frame import set_name
from evframe.belief._sets import Array
from evframe.learning._scores import rejection_curve, set_confusion, set_scores
from evframe.plots import Line, Listing, Plot
from evframe.runs.prepare._problem import Problem
from evframe.runs.tasks._estimator_output import judge

Evaluation: TypeAlias = tuple[dict[str, float], list[Plot | Listing]]

_MOST_CONFUSION_CLASSES = 50
_MOST_CURVE_POINTS = 400


def agreement(classes: Array | None, labels: Array) -> dict[str, float]:
    """The adjusted Rand index, over the rows that have a class."""
    if classes is None or not (known := classes != "").any():
        return {}
    from sklearn.metrics import adjusted_rand_score

    return {"ARI": float(adjusted_rand_score(_codes(classes[known]), labels[known]))}


def held_out(problem: Problem, frame: Frame) -> Evaluation:
    """Cross-validation, with the scaling and every learnt parameter refitted in each fold."""
    from sklearn.model_selection import StratifiedKFold

    rows, spec = problem.training_rows, problem.spec
    if not spec.folds or problem.classes is None:
        return {}, []
    codes = _codes(problem.classes[rows])
    n_folds = min(spec.folds, int(np.bincount(codes).max()))
    order, parts, answers = [], [], []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the fit on all the rows has said it once
            splitter = StratifiedKFold(n_folds, shuffle=True, random_state=spec.seed)
            for train, test in splitter.split(rows, codes):
                fitted = problem.fit(rows[train])
                masses, labels = judge(fitted.estimator, fitted.X[rows[test]])
                places = np.array([frame.index(label) for label in masses.frame])
                order.append(rows[test])
                parts.append(_on_frame(masses, frame))
                answers.append(places[labels])
    except ValueError as error:
        message = f"There are no held-out scores, because a fold could not be fitted: {error}"
        warnings.warn(message, EvframeWarning, stacklevel=2)
        return {}, []
    truth = problem.classes[np.concatenate(order)]
    return score_classes(truth, MassArray.stack(parts), np.concatenate(answers))


def score_classes(classes: Array, masses: MassArray, labels: Array) -> Evaluation:
    known = np.flatnonzero(classes != "")
    if not len(known):
        raise InputError("The target column has no class to compare with.")
    names = np.array([*map(str, masses.frame)], dtype=object)
    masses = MassArray._wrap(Frame(names), masses._storage)[known]
    truth, sets = classes[known], set_scores(classes[known], masses)
    scores = {
        "accuracy": float((names[labels[known]] == truth).mean()),
        "coverage": sets.coverage,
        "mean set size": sets.mean_set_size,
        "u65": sets.u65,
        "u80": sets.u80,
    }
    plots: list[Plot | Listing] = [_rejection(truth, masses)]
    if len(names) <= _MOST_CONFUSION_CLASSES:
        plots.insert(0, _confusion(truth, masses))
    return scores, plots


def _on_frame(masses: MassArray, frame: Frame) -> MassArray:
    """A fold may have seen only some of the classes."""
    return masses if masses.frame == frame else MassArray(frame, masses.focal_sets, masses.masses)


def _codes(classes: Array) -> Array:
    found: dict[str, int] = {}
    return np.fromiter((found.setdefault(name, len(found)) for name in classes), int, len(classes))


def _confusion(truth: Array, masses: MassArray) -> Listing:
    sets, counts = set_confusion(truth, masses)
    frame = masses.frame
    names = (set_name(frame, members) or "none" for members in sets)
    columns = {"true class": list(frame), **dict(zip(names, counts.T, strict=True))}
    caption = "Rows that the model had not seen, by true class and by the set that it answered."
    return Listing("Confusion", columns, caption)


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
        "Rows that the model had not seen, with the least confident ones set aside first.",
    )
