"""Any regressor, with intervals that hold at the risk that is asked for."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state

from evframe._errors import EvframeWarning, InputError
from evframe.belief._sets import Array
from evframe.belief.line._base import LineBelief
from evframe.doubt._held_out import checked_folds
from evframe.doubt._intervals import Intervals
from evframe.doubt._promise import check_risk
from evframe.doubt._tolerance import check_terms
from evframe.learning._checks import check_amounts
from evframe.learning._mixed import check_mixed
from evframe.model._amount_recipe import held_out_amounts, with_measured_intervals
from evframe.model._calibrating import Calibrating
from evframe.model._recipe import Terms


class CalibratedRegressor(Calibrating, RegressorMixin, BaseEstimator):
    """Gives a regressor's estimates intervals, by its held-out errors, as ``evframe regress`` does.

    At most ``risk`` of the intervals miss, and they are narrow for easy rows and wide for hard
    ones. ``risk`` and ``within`` can be changed by ``set_params`` after the fit, with no refit.

    Parameters
    ----------
    estimator
        A regressor. It may be a pipeline.
    risk
        The share of the intervals that may miss, and of the certain rows that may be off.
    within
        How far off a certain row's estimate may be: an amount, or a share such as ``"10%"``.
    cv
        A number of shuffled folds, or a splitter. An estimator that sets ``held_out_belief_`` is
        fitted only once, unless this is a splitter.
    random_state, prepare
        As in :class:`CalibratedClassifier`.

    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = CalibratedRegressor(LinearRegression()).fit(X[::2], y[::2])
    >>> low, high = model.predict_interval(X[1::2])
    >>> bool(((low <= y[1::2]) & (y[1::2] <= high)).mean() > 0.92)
    True
    """

    estimator_: Any
    """The regressor, fitted on all the rows."""
    held_out_belief_: LineBelief
    """The training rows' calibrated beliefs, from models that did not learn them."""

    def __init__(
        self,
        estimator: Any,
        *,
        risk: float = 0.05,
        within: float | str | None = None,
        cv: Any = 5,
        random_state: Any = 0,
        prepare: bool = False,
    ) -> None:
        self.estimator = estimator
        self.risk = risk
        self.within = within
        self.cv = cv
        self.random_state = random_state
        self.prepare = prepare

    def fit(self, X: Any, y: Any, *, groups: Any = None, **params: Any) -> Self:
        """Fit the regressor, and learn how far off it is, as :class:`CalibratedClassifier` does."""
        check_risk(self.risk)
        check_terms(self.within, None)
        table = check_mixed(self, X, reset=True)
        y = check_amounts(self, table, y)
        if isinstance(self.cv, int) and self.cv < 2:
            raise InputError(f"cv must be 2 or more, not {self.cv}.")
        recipe = self._recipe(X, table, y, groups, params)
        fitted = recipe.fit(np.arange(len(y)))
        self.estimator_, folds = fitted.pipeline.estimator, None
        if not isinstance(self.cv, int):
            folds = checked_folds(self.cv, X, y, groups)
        elif not recipe.can_trust_own_folds(self.estimator_, "held_out_belief_"):
            folds = recipe.splitter.banded(y, self.cv, check_random_state(self.random_state))
        held_out, terms = held_out_amounts(recipe, fitted, folds), Terms(self.risk, False)
        self._pipeline, intervals = with_measured_intervals(recipe, fitted, y, held_out, terms)
        self.held_out_belief_ = intervals.belief
        if shortfall := intervals.promise.shortfall():
            warnings.warn(shortfall, EvframeWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Array:
        """Each row's estimate."""
        return self._intervals(X).estimates

    def predict_belief(self, X: Any) -> LineBelief:
        """Each row's belief function on the line: nested intervals, with a mass on each."""
        return self._intervals(X).belief

    def predict_interval(self, X: Any) -> tuple[Array, Array]:
        """The lower and the upper ends."""
        return self._intervals(X).ends

    def predict_status(self, X: Any) -> Array:
        """``"certain"``, ``"ambiguous"`` or ``"outlier"``; with no tolerance, ``"usual"``."""
        return self._intervals(X).status()

    def outlier_score(self, X: Any) -> Array:
        """The distance to the nearest training rows. Above 1, a row is an outlier."""
        rows = self._rows(X)
        return self._pipeline.cues(rows).outlier_score

    def _intervals(self, X: Any) -> Intervals:
        rows = self._rows(X)
        found = self._pipeline.answer(rows).intervals
        assert found
        return found.under(replace(found.promise, risk=self.risk, within=self.within))
