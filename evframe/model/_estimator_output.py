"""Masses and one label a row from a fitted estimator, checked against what plugins promise."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from evframe._errors import PluginError
from evframe.belief import MassArray
from evframe.belief._sets import Array


def checked_masses(estimator: Any, X: Any) -> MassArray:
    masses = estimator.predict_mass(X) if hasattr(estimator, "predict_mass") else None
    return _checked(estimator, masses, X)


def tells_spread(estimator: Any) -> bool:
    return "return_spread" in inspect.signature(estimator.predict_mass).parameters


def masses_and_spread(estimator: Any, X: Any) -> tuple[MassArray, Array]:
    masses, spread = estimator.predict_mass(X, return_spread=True)
    if np.shape(spread) != (len(X),) or not (np.asarray(spread) >= 0).all():
        raise PluginError(
            f"The spread from {type(estimator).__name__}.predict_mass must be a number of 0 or "
            "more for each row of X."
        )
    return _checked(estimator, masses, X), np.asarray(spread)


def _checked(estimator: Any, masses: Any, X: Any) -> MassArray:
    if not isinstance(masses, MassArray) or len(masses) != len(X):
        raise PluginError(
            f"{type(estimator).__name__}.predict_mass must return a MassArray, with a row for "
            "each row of X."
        )
    return masses


def predicted(estimator: Any, X: Any) -> tuple[MassArray, Array]:
    masses = checked_masses(estimator, X)
    if not hasattr(estimator, "predict"):
        return masses, labels_of(masses, None)
    # The estimator's own answer: it can tell rows apart whose evidence is below rounding.
    answers = np.asarray(estimator.predict(X))
    if hasattr(estimator, "classes_"):
        distinct, which = np.unique(answers, return_inverse=True)
        answers = np.array([masses.frame.index(label) for label in distinct.tolist()])[which]
    return masses, labels_of(masses, answers)


def labels_of(masses: MassArray, given: Any) -> Array:
    labels = np.asarray(given)
    fits = labels.shape == (len(masses),) and labels.dtype.kind in "iu"
    if fits and labels.min() >= 0 and labels.max() < len(masses.frame):
        return labels.astype(np.int64)
    return masses.decide(on_undefined="vacuous")
