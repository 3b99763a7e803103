"""Masses for rows from models that did not learn them."""

from __future__ import annotations

from typing import Any

import numpy as np

from evframe._errors import InputError, InputTypeError
from evframe.belief import Frame, MassArray
from evframe.belief._closed_form import ClosedForm
from evframe.belief._sets import SetFamily
from evframe.belief._storage import Dense
from evframe.doubt._splits import Folds

RULED_OUT = 700.0
"""A weight of evidence against a class that leaves it no plausibility, to double precision."""


def cross_val_masses(
    estimator: Any, X: Any, y: Any, *, cv: Any = 5, groups: Any = None, params: Any = None
) -> MassArray:
    """Each row's masses from the fold that left it out, as ``cross_val_predict`` gives labels.

    Parameters
    ----------
    estimator
        A classifier, or a pipeline that ends in one.
    X, y
        The rows and their classes. The frame is the sorted classes.
    cv, groups
        As in scikit-learn. The folds must leave out each row exactly once.
    params
        They go to ``fit``. Those with an entry for each row are split with the rows.

    >>> from sklearn.datasets import load_iris
    >>> from evframe_eknn import EKNN
    >>> cross_val_masses(EKNN(), *load_iris(return_X_y=True)).frame
    Frame([0, 1, 2])
    """
    from sklearn.model_selection import cross_validate
    from sklearn.utils import _safe_indexing

    folds = list(checked_folds(cv, X, y, groups))
    tested = np.concatenate([test for _, test in folds])
    options = {"scoring": lambda *_: 0, "return_estimator": True, "error_score": "raise"}
    models = cross_validate(estimator, X, y, cv=folds, params=params, **options)["estimator"]
    frame = Frame(np.unique(y))
    parts = (
        on_frame(masses_of(model, _safe_indexing(X, test)), frame)
        for model, (_, test) in zip(models, folds, strict=True)
    )
    return MassArray.stack(parts)[np.argsort(tested)]


def checked_folds(cv: Any, X: Any, y: Any, groups: Any = None) -> Folds:
    """Those of a scikit-learn splitter."""
    from sklearn.model_selection import check_cv

    folds = [
        (np.asarray(a), np.asarray(b))
        for a, b in check_cv(cv, y, classifier=True).split(X, y, groups)
    ]
    if not np.array_equal(np.sort(np.concatenate([held for _, held in folds])), np.arange(len(y))):
        raise InputError("The folds must leave out each row exactly once.")
    return iter(folds)


def masses_of(model: Any, X: Any) -> MassArray:
    """Those of an evidential model, or the Bayesian masses of any other's probabilities."""
    from evframe.learning._pipeline import predict_mass

    try:
        return predict_mass(model, X)
    except InputTypeError:
        if not hasattr(model, "predict_proba"):
            raise
    return MassArray.bayesian(Frame(model.classes_), model.predict_proba(X), rescale=True)


def on_frame(masses: MassArray, frame: Frame) -> MassArray:
    """A fold may have seen only some of the classes."""
    if masses.frame == frame:
        return masses
    places, storage = np.array([frame.index(label) for label in masses.frame]), masses._storage
    if isinstance(storage, ClosedForm):  # its sets may be too many to list
        support, against = np.zeros((2, len(masses), len(frame)))
        against += storage.against.min(axis=1, keepdims=True) + RULED_OUT
        support[:, places], against[:, places] = storage.support, storage.against
        return MassArray.from_weights(frame, support, against)
    sets = [sorted(places[members].tolist()) for members in storage.family().positions()]
    return MassArray._wrap(frame, Dense(SetFamily.of_positions(len(frame), sets), storage.dense()))
