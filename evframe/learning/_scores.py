"""Scores for answers that may be sets of classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from evframe._errors import InputError, check_choice
from evframe.belief import MassArray
from evframe.belief._frame import Label
from evframe.belief._sets import Array


class SetScores(NamedTuple):
    """How good the sets that interval dominance leaves are."""

    coverage: float
    """The share of rows whose set holds the true class."""
    mean_set_size: float
    u65: float
    """Discounted accuracy, in which a right answer of two classes earns 0.65."""
    u80: float
    """The same, with 0.80."""


def set_scores(y: Iterable[Any], masses: MassArray) -> SetScores:
    """Score masses against the true classes. A class outside their frame counts as missed."""
    truth, sets = _positions(y, masses), masses.decide_set(on_undefined="vacuous")
    covered = sets[np.arange(len(truth)), truth] & (truth >= 0)
    sizes = sets.sum(axis=1)
    x = covered / sizes
    utilities = (1.6 * x - 0.6 * x**2, 2.2 * x - 1.2 * x**2)
    return SetScores(*(float(values.mean()) for values in (covered, sizes, *utilities)))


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
    y: Iterable[Any], masses: MassArray
) -> tuple[tuple[frozenset[Label], ...], Array]:
    """The sets that were answered, and the counts: a row per class of the frame, a column a set."""
    truth, (sets, which) = _positions(y, masses), masses.assignment()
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
    places = {label: k for k, label in enumerate(masses.frame)}
    truth = np.array([places.get(label, -1) for label in y], dtype=np.int64)
    if len(truth) != len(masses) or not len(truth):
        raise InputError(f"There are {len(truth):,} classes for {len(masses):,} rows of masses.")
    return truth
