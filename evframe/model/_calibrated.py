"""Any classifier, with "certain" at the error rate that is asked for."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np

from evframe._errors import EvframeWarning
from evframe.belief import Frame, MassArray
from evframe.belief._sets import Array, SetFamily
from evframe.doubt._held_out import checked_folds
from evframe.doubt._promise import Promise, check_risk
from evframe.doubt._splits import Folds
from evframe.doubt._verdicts import Verdicts
from evframe.learning._base import EvidentialClassifier
from evframe.learning._checks import check_classes
from evframe.learning._mixed import check_mixed
from evframe.model._calibrating import Calibrating
from evframe.model._judge import Judge
from evframe.model._recipe import Terms


class CalibratedClassifier(Calibrating, EvidentialClassifier):
    """Corrects a classifier by its held-out predictions, as ``evframe classify`` does.

    Of the rows that it calls certain at most ``risk`` are wrong, the others get sets that hold the
    truth, and rows unlike those of training are outliers. ``risk`` and ``per_class`` can be changed
    by ``set_params`` after the fit, with no refit.

    Parameters
    ----------
    estimator
        A classifier with ``predict_mass`` or ``predict_proba``. It may be a pipeline.
    risk
        The share of the certain rows that may be wrong.
    per_class
        Whether the promise holds for each class alone.
    cv
        A number of shuffled, stratified folds, or a splitter. An estimator that sets
        ``held_out_masses_`` is fitted only once, unless this is a splitter.
    random_state
        The seed of those folds.
    prepare
        Whether to work as the job does: to prepare the columns, discount rows with blanks, notice
        wild cells, and doubt a row that is harder than the held-out ones. Otherwise the estimator
        gets ``X`` as it is.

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
        prepare: bool = False,
    ) -> None:
        self.estimator = estimator
        self.risk = risk
        self.per_class = per_class
        self.cv = cv
        self.random_state = random_state
        self.prepare = prepare

    def fit(self, X: Any, y: Any, *, groups: Any = None, **params: Any) -> Self:
        """Fit the classifier, and learn how far to trust it.

        Parameters
        ----------
        X, y
            The rows and their classes.
        groups
            Each row's group, such as its patient. A group's rows are held out together, and count
            as one trial. An estimator that takes ``groups`` gets them too.
        params
            They go to the estimator's ``fit``.
        """
        check_risk(self.risk)
        table = check_mixed(self, X, reset=True)
        self.classes_, truth = check_classes(self, table, y)
        recipe = self._recipe(X, table, self.classes_[truth], groups, params)
        fitted, judge = recipe.fit(np.arange(len(truth))), Judge(frame=self._frame)
        self.estimator_ = fitted.pipeline.estimator
        if not isinstance(self.cv, int):
            folds: Folds | None = checked_folds(self.cv, X, recipe.y, groups)
        else:
            own = recipe.can_trust_own_folds(self.estimator_)
            folds = None if own else recipe.splitter.stratified(truth)
        held_out = recipe.held_out(fitted, judge, truth, folds)
        self._pipeline, self._held_out = recipe.with_measured_promise(
            fitted, judge, truth, held_out, Terms(self.risk, self.per_class, anchored=self.prepare)
        )
        self.held_out_masses_ = self._held_out.masses
        if shortfall := self._promise().shortfall(self.classes_):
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
        assert self._held_out.verdicts
        return self._held_out.verdicts.under(self._promise()).assignment(self._frame).status()

    def outlier_score(self, X: Any) -> Array:
        """The distance to the nearest training rows. Above 1, a row is an outlier."""
        rows = self._rows(X)
        return self._pipeline.cues(rows).outlier_score

    @property
    def _frame(self) -> Frame:
        return Frame(self.classes_)

    def _promise(self) -> Promise:
        assert self._pipeline.judge
        promise = self._pipeline.judge.at_risk(self.risk, self.per_class).promise
        assert promise
        return promise

    def _verdicts(self, X: Any) -> Verdicts:
        rows = self._rows(X)
        assert self._pipeline.judge
        judge = self._pipeline.judge.at_risk(self.risk, self.per_class)
        verdicts = replace(self._pipeline, judge=judge).answer(rows).verdicts
        assert verdicts
        return verdicts
