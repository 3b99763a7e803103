"""Any classifier, with "certain" at the error rate that is asked for."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from evframe._errors import EvframeWarning
from evframe.belief import Frame, MassArray
from evframe.belief._sets import Array, SetFamily
from evframe.doubt._held_out import cross_val_masses, masses_of, stratified_folds
from evframe.doubt._novelty import Novelty
from evframe.doubt._promise import check_risk
from evframe.doubt._verdicts import Calibration, Verdicts
from evframe.learning._base import EvidentialClassifier
from evframe.learning._checks import check_classes
from evframe.learning._mixed import check_mixed


class CalibratedClassifier(MetaEstimatorMixin, EvidentialClassifier):
    """Corrects a classifier by its held-out predictions, as ``evframe classify`` does.

    Of the rows that it calls certain at most ``risk`` are wrong, the others get sets that hold the
    truth, and rows unlike those of training are outliers. With ``per_class`` the promise holds
    for each class alone. Both can be changed by ``set_params`` after the fit, with no refit.

    ``estimator`` has ``predict_mass`` or ``predict_proba``, and may be a pipeline. ``cv`` is a
    number of shuffled, stratified folds, or a splitter. An estimator that sets
    ``held_out_masses_`` is fitted only once, unless ``cv`` is a splitter.

    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = CalibratedClassifier(GaussianNB(), risk=0.02).fit(X[::2], y[::2])
    >>> sorted(set(model.predict_status(X[1::2]).tolist()))
    ['ambiguous', 'certain', 'outlier']
    """

    estimator_: Any
    """The classifier, fitted on all the rows."""
    held_out_masses_: MassArray
    """The training rows' corrected masses, from models that did not learn them."""

    def __init__(
        self,
        estimator: Any,
        *,
        risk: float = 0.05,
        per_class: bool = False,
        cv: Any = 5,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.risk = risk
        self.per_class = per_class
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Fit the classifier, and learn how far to trust it. ``params`` go to its ``fit``."""
        check_risk(self.risk)
        table = check_mixed(self, X, reset=True)
        self.classes_, truth = check_classes(self, table, y)
        y = self.classes_[truth]
        self.estimator_ = clone(self.estimator).fit(X, y, **params)
        counted = isinstance(self.cv, int)
        held_out = getattr(self.estimator_, "held_out_masses_", None) if counted else None
        if held_out is None:
            cv = stratified_folds(truth, self.cv, self.random_state) if counted else self.cv
            held_out = cross_val_masses(self.estimator, X, y, cv=cv, params=params)
        present = np.maximum((~np.isnan(table)).sum(axis=0), 1)
        gaps = table - np.nansum(table, axis=0) / present
        self.spreads_ = np.sqrt(np.nansum(gaps**2, axis=0) / present)
        self.novelty_, strangeness = Novelty.fit(self._points(table), truth)
        probabilities = held_out.pignistic(on_undefined="vacuous")
        self.calibration_ = Calibration.fit(
            probabilities, truth, strangeness, self.risk, self.per_class
        )
        self._held_out = self.calibration_.verdicts(probabilities, strangeness)
        self.held_out_masses_ = self._held_out.masses(self._frame)
        if shortfall := self.calibration_.promise.shortfall(self.classes_):
            warnings.warn(shortfall, EvframeWarning, stacklevel=2)
        return self

    def predict_mass(self, X: Any) -> MassArray:
        """Nested masses that bet as the corrected probabilities do."""
        return self._verdicts(X).masses(self._frame)

    def predict_proba(self, X: Any) -> Array:
        """The corrected probability of each class."""
        return np.asarray(self._verdicts(X).probabilities)

    def predict_set(self, X: Any, rule: Any = None) -> Array:
        """Each row's classes as booleans: one if it is certain, and none for an outlier."""
        verdicts = self._verdicts(X)
        return SetFamily.of_positions(len(self.classes_), verdicts.sets).holds[verdicts.which]

    def predict_status(self, X: Any) -> Array:
        """``"certain"``, ``"ambiguous"`` or ``"outlier"`` for each row."""
        return self._verdicts(X).assignment(self._frame).status()

    def held_out_status(self) -> Array:
        """The same for the training rows, from models that did not learn them."""
        return self._held_out.under(self._calibration().promise).assignment(self._frame).status()

    def outlier_score(self, X: Any) -> Array:
        """The distance to the nearest training rows. Above 1, a row is an outlier."""
        points = self._points(check_mixed(self, X, reset=False))
        return self.novelty_.scores(points)

    @property
    def _frame(self) -> Frame:
        return Frame(self.classes_)

    def _calibration(self) -> Calibration:
        check_is_fitted(self)
        promise = replace(self.calibration_.promise, risk=self.risk, per_class=self.per_class)
        return replace(self.calibration_, promise=promise)

    def _verdicts(self, X: Any) -> Verdicts:
        strangeness = self.outlier_score(X)
        probabilities = masses_of(self.estimator_, X).pignistic(on_undefined="vacuous")
        return self._calibration().verdicts(probabilities, strangeness)

    def _points(self, table: Array) -> Array:
        """Standard scores, and one-hot columns for the commonest categories."""
        blocks = []
        for column, spread, known in zip(table.T, self.spreads_, self.categories_, strict=True):
            if known is None:
                blocks.append(column[:, None] / (spread or 1))
            else:
                marks = column[:, None] == np.arange(min(len(known), 64))
                blocks.append(np.where(np.isnan(column[:, None]), np.nan, marks))
        return np.hstack(blocks)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(get_tags(self.estimator).input_tags, sparse=False)
        return tags
