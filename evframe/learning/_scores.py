"""Scores for answers that may be sets of classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError, InputTypeError, check_choice
from evframe.belief import Assignment, MassArray
from evframe.belief._frame import Label
from evframe.belief._sets import Array, distinct_rows


class SetScores(NamedTuple):
    """How good answers that are sets of classes are."""

    coverage: float
    """The share of rows whose set holds the true class."""
    mean_set_size: float
    u65: float
    """Discounted accuracy, in which a right answer of two classes earns 0.65."""
    u80: float
    """The same, with 0.80."""


def set_scores(
    y: Iterable[Any],
    masses: MassArray | Assignment | ArrayLike,
    *,
    classes: Iterable[Any] | None = None,
) -> SetScores:
    """Score sets against the true classes. A class that no set can hold counts as missed.

    Parameters
    ----------
    y
        The true classes.
    masses
        Masses are scored by the sets that interval dominance leaves. An ``Assignment`` is scored as
        it is, and so is a boolean table from ``predict_set``.
    classes
        That table's columns, if they are not the sorted classes of ``y``.

    Examples
    --------
    >>> set_scores(["a", "b"], [[True, False], [True, True]])
    SetScores(coverage=1.0, mean_set_size=1.5, u65=0.825, u80=0.9)
    """
    y = list(y)
    sets, which = _answered(y, masses, classes)
    if len(y) != len(which) or not y:
        raise InputError(f"There are {len(y):,} classes for {len(which):,} rows of masses.")
    covered = np.array([label in sets[j] for label, j in zip(y, which.tolist(), strict=True)])
    sizes = np.array([*map(len, sets)])[which]
    x = covered / np.maximum(sizes, 1)
    utilities = (1.6 * x - 0.6 * x**2, 2.2 * x - 1.2 * x**2)
    return SetScores(*(round(float(values.mean()), 15) for values in (covered, sizes, *utilities)))


def _answered(y: list[Any], answers: Any, classes: Iterable[Any] | None) -> Assignment:
    if isinstance(answers, Assignment):
        return answers
    if isinstance(answers, MassArray):
        classes, answers = answers.frame, answers.decide_set(on_undefined="vacuous")
    holds = np.asarray(answers)
    if holds.dtype != bool or holds.ndim != 2:
        raise InputTypeError("Give masses, or the boolean table of sets that predict_set returns.")
    labels = [*getattr(answers, "columns", sorted(set(y)))] if classes is None else [*classes]
    if len(labels) != holds.shape[1]:
        raise InputError(
            f"The sets have {holds.shape[1]} columns, for {len(labels)} classes. Name the columns: "
            "classes=model.classes_."
        )
    found, which = distinct_rows(holds)
    return Assignment(tuple(frozenset(labels[k] for k in members) for members in found), which)


def rejection_curve(y: Iterable[Any], masses: MassArray) -> tuple[Array, Array]:
    """The share of rows rejected, least confident first, and the accuracy on the others.

    Confidence is the largest pignistic probability. Rows that tie are rejected together.
    """
    truth, probabilities = _positions(y, masses), masses.pignistic(on_undefined="vacuous")
    confidence = probabilities.max(axis=1)
    order = np.argsort(-confidence)
    right = np.cumsum((probabilities.argmax(axis=1) == truth)[order])
    kept = np.flatnonzero(np.diff(confidence[order], append=-1))[::-1] + 1
    return 1 - kept / len(truth), right[kept - 1] / kept


def set_confusion(
    y: Iterable[Any], masses: MassArray, assignment: Assignment | None = None
) -> tuple[tuple[frozenset[Label], ...], Array]:
    """The sets that were answered, and the counts: a row per class of the frame, a column a set."""
    truth, (sets, which) = _positions(y, masses), assignment or masses.assignment()
    counts = np.zeros((len(masses.frame), len(sets)), dtype=np.int64)
    np.add.at(counts, (truth[truth >= 0], which[truth >= 0]), 1)
    return sets, counts


def make_set_scorer(
    name: Literal["u65", "u80", "coverage", "neg_mean_set_size"] = "u65",
) -> Callable[[Any, Any, Any], float]:
    """A ``scoring`` argument for ``GridSearchCV`` and ``cross_val_score``. Larger is better."""
    check_choice("score", name, ("u65", "u80", "coverage", "neg_mean_set_size"))
    return partial(_score, name)


def _score(name: str, model: Any, X: Any, y: Any) -> float:
    from evframe.learning._pipeline import predict_mass

    value = getattr(set_scores(y, predict_mass(model, X)), name.removeprefix("neg_"))
    return -value if name.startswith("neg_") else value


def _positions(y: Iterable[Any], masses: MassArray) -> Array:
    if not isinstance(masses, MassArray):
        raise InputTypeError(f"This needs masses, from predict_mass, not {type(masses).__name__}.")
    places = {label: k for k, label in enumerate(masses.frame)}
    truth = np.array([places.get(label, -1) for label in y], dtype=np.int64)
    if len(truth) != len(masses) or not len(truth):
        raise InputError(f"There are {len(truth):,} classes for {len(masses):,} rows of masses.")
    return truth
