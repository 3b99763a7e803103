"""Any classifier, with "certain" at the error rate that is asked for."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from evframe._errors import EvframeWarning, listed
from evframe.belief import Frame, MassArray
from evframe.belief._sets import Array, SetFamily
from evframe.doubt._copies import copies, counting_once
from evframe.doubt._held_out import checked_folds, masses_of
from evframe.doubt._promise import Promise, check_risk
from evframe.doubt._splits import Folds, Splitter
from evframe.doubt._trials import Trials
from evframe.doubt._verdicts import Verdicts
from evframe.learning._base import EvidentialClassifier
from evframe.learning._checks import check_classes
from evframe.learning._mixed import check_mixed
from evframe.model._judge import Judge
from evframe.model._pipeline import Pipeline
from evframe.model._recipe import Recipe, Terms
from evframe.prepare._encoder import RowEncoder, Rows
from evframe.prepare._features import Features
from evframe.prepare._policies import EveryKind
from evframe.prepare._preparation import Preparation
from evframe.tables._reader import as_table

_MOST_CATEGORIES = 64


class CalibratedClassifier(MetaEstimatorMixin, EvidentialClassifier):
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
        Whether to prepare the columns as the job does, and so to discount rows with blanks and to
        notice wild cells. Otherwise the estimator gets ``X`` as it is.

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
        rows = _usable_features(X) if self.prepare else _GivenRows(X, table)
        if groups is not None and _takes_groups(self.estimator):
            params["groups"] = groups
        splitter, trials = self._holding_out(rows, truth, groups)
        recipe = _ClassifierRecipe(self, rows, self.classes_[truth], params, splitter, trials)
        fitted, judge = recipe.fit(np.arange(len(truth))), Judge(frame=self._frame)
        self.estimator_ = fitted.pipeline.estimator
        if not isinstance(self.cv, int):
            folds: Folds | None = checked_folds(self.cv, X, recipe.y, groups)
        else:
            own = recipe.can_trust_own_folds(self.estimator_)
            folds = None if own else splitter.stratified(truth)
        held_out = recipe.held_out(fitted, judge, truth, folds)
        self._pipeline, self._held_out = recipe.with_measured_promise(
            fitted, judge, truth, held_out, Terms(self.risk, self.per_class)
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

    def _holding_out(self, rows: Rows, truth: Array, groups: Any) -> tuple[Splitter, Trials]:
        splitter = Splitter(self.cv if isinstance(self.cv, int) else 5, self.random_state)
        splitter = splitter.grouped(groups, len(truth))
        if groups is None and isinstance(rows, Features):  # as the job does
            first = copies([feature.values for feature in rows], truth)
            if first is not None:
                trials = Trials(weights=counting_once(first), groups=first)
                return replace(splitter, groups=first), trials
        return splitter, Trials(groups=splitter.groups)

    def _promise(self) -> Promise:
        assert self._pipeline.judge
        promise = self._pipeline.judge.at_risk(self.risk, self.per_class).promise
        assert promise
        return promise

    def _rows(self, X: Any) -> Rows:
        check_is_fitted(self)
        if isinstance(self._pipeline.encoder, Preparation):
            return self._pipeline.encoder.read(as_table(X))
        return _GivenRows(X, check_mixed(self, X, reset=False))

    def _verdicts(self, X: Any) -> Verdicts:
        rows = self._rows(X)
        assert self._pipeline.judge
        judge = self._pipeline.judge.at_risk(self.risk, self.per_class)
        verdicts = replace(self._pipeline, judge=judge).answer(rows).verdicts
        assert verdicts
        return verdicts

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = takes = replace(get_tags(self.estimator).input_tags, sparse=False)
        if self.prepare:
            takes.allow_nan = takes.categorical = takes.string = True
        return tags


@dataclass(frozen=True, eq=False)
class _GivenRows:
    X: Any
    table: Array
    """The same cells as numbers and codes."""

    @property
    def n_rows(self) -> int:
        return len(self.table)

    def take(self, rows: Array | slice) -> _GivenRows:
        table = self.table[rows]
        if len(table) == self.n_rows:
            return self
        return _GivenRows(_safe_indexing(indexable(self.X)[0], rows), table)


@dataclass(frozen=True, eq=False)
class _AsGiven(RowEncoder):
    spreads: Array
    categories: Sequence[Array | None]

    @classmethod
    def fit(cls, table: Array, categories: Sequence[Array | None]) -> _AsGiven:
        present = np.maximum((~np.isnan(table)).sum(axis=0), 1)
        gaps = table - np.nansum(table, axis=0) / present
        return cls(np.sqrt(np.nansum(gaps**2, axis=0) / present), categories)

    def encode(self, rows: _GivenRows) -> Any:
        return rows.X

    def points(self, rows: _GivenRows) -> Array:
        """Standard scores, and one-hot columns for the commonest categories."""
        blocks = []
        for column, spread, known in zip(rows.table.T, self.spreads, self.categories, strict=True):
            if known is None:
                blocks.append(column[:, None] / (spread or 1))
            else:
                marks = column[:, None] == np.arange(min(len(known), _MOST_CATEGORIES))
                blocks.append(np.where(np.isnan(column[:, None]), np.nan, marks))
        return np.hstack(blocks)


@dataclass(frozen=True, eq=False)
class _ClassifierRecipe(Recipe):
    owner: CalibratedClassifier
    features: Any
    y: Array
    params: Mapping[str, Any]
    splitter: Splitter
    trials: Trials

    @property
    def models_blanks(self) -> bool:
        return hasattr(self.owner.estimator, "predict_mass")

    def unfitted(self, rows: Array) -> Pipeline:
        estimator, learnt = clone(self.owner.estimator), self.features.take(rows)
        if self.owner.prepare:
            return Pipeline(Preparation.fit_for(estimator, learnt), estimator, masses_of=masses_of)
        encoder = _AsGiven.fit(learnt.table, self.owner.categories_)
        return Pipeline(encoder, estimator, masses_of=masses_of)

    def arguments(self, rows: Array) -> dict[str, Any]:
        def of_rows(value: Any) -> Any:
            is_sized = isinstance(value, list | tuple) or getattr(value, "shape", ()) != ()
            splits = is_sized and len(value) == len(self.y) > len(rows)
            return _safe_indexing(value, rows) if splits else value

        return {"y": self.y[rows]} | {name: of_rows(each) for name, each in self.params.items()}


def _takes_groups(estimator: Any) -> bool:
    """By name, or for a splitter of its own, as a search may."""
    if "groups" in inspect.signature(estimator.fit).parameters:
        return True
    routing = getattr(estimator, "get_metadata_routing", None)
    return bool(hasattr(estimator, "cv") and routing and routing().consumes("fit", ["groups"]))


def _usable_features(X: Any) -> Features:
    table, policy = as_table(X), EveryKind()
    declared = SimpleNamespace(categories=(), text=(), orders={}, missing_codes={})
    offers = {name: policy.offer(table, name, declared) for name in table.names}
    if not (features := Features(feature for feature, _ in offers.values() if feature)):
        raise policy.nothing_to_use(table, listed(f"{k!r} ({v})" for k, (_, v) in offers.items()))
    return features
