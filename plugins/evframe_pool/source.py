"""Any scikit-learn classifier as a source of evidence."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from evframe import Frame, InputError, MassArray
from evframe.learning import (
    EvidentialClassifier,
    Parameter,
    Splitter,
    check_classes,
    check_parameters,
    parameters,
    report_progress,
)
from evframe_pool._encoding import Array

_UNSEEN = 1.0
"""Each line of the confusion matrix is read as if it had this many more rows, of unknown class."""


class ClassifierEvidence(MetaEstimatorMixin, EvidentialClassifier):
    """A classifier's answers as masses, discounted by how reliable it was on held-out rows.

    With ``reading="probabilities"`` its probabilities are the masses. With ``"confusion"`` they
    are the classes of the held-out rows that got the same answer, so ``predict`` is enough. Wrap
    a model that is fitted already in ``FrozenEstimator``, and give ``fit`` rows that it never saw.

    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> source = ClassifierEvidence(GaussianNB(), random_state=0).fit(X, y)
    >>> source.predict_set(X[:1]).tolist(), source.reliability_ > 0.9
    ([[True, False, False]], True)
    """

    estimator_: Any
    """A clone of ``estimator``, fitted on all the rows."""
    reliability_: float
    """The share of each mass that is kept. The rest goes to the set of all classes."""
    confusion_: Array
    """How many held-out rows of each class (down) got each answer (across)."""
    held_out_masses_: MassArray
    """Each training row's masses, from a clone and a reliability that did not learn that row."""

    def __init__(
        self,
        estimator: Annotated[BaseEstimator, Parameter("The classifier to read.", hidden=True)],
        *,
        reading: Annotated[
            Literal["auto", "probabilities", "confusion"],
            Parameter("What gives the masses; auto takes the probabilities, if it has any."),
        ] = "auto",
        n_folds: Annotated[int, Parameter("How many parts are held out in turn.", ge=2)] = 5,
        random_state: parameters.RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.reading = reading
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a clone without each fold to learn the reliability, and one on all the rows."""
        check_parameters(self)
        self.reading_ = self._reading()
        if np.asarray(y).shape == (0,):
            raise InputError("There are no rows to learn from.")
        classes, codes = check_classes(self, X, y)
        (X,) = indexable(X if issparse(X) or hasattr(X, "__getitem__") else np.asarray(X))
        self.estimator_ = clone(self.estimator).fit(X, classes[codes])
        if not np.isin(self.estimator_.classes_, classes).all():
            raise InputError(
                f"The classifier knows the classes {self.estimator_.classes_.tolist()}, but y has "
                f"only {classes.tolist()}. Give it rows of every class."
            )
        parts = list(Splitter().dealt(codes, self.n_folds, check_random_state(self.random_state)))
        said = np.zeros((len(codes), len(classes)))
        for step, (learnt, held) in enumerate(parts, 1):
            report_progress(step)
            if np.ptp(codes[learnt]):  # few classifiers can learn a single class
                model = clone(self.estimator).fit(
                    self._rows(X, learnt, learnt), classes[codes[learnt]]
                )
                said[held] = self._said(model, self._rows(X, held, learnt), classes)

        self.classes_, held_out = classes, np.empty(said.shape)
        for learnt, held in parts:
            held_out[held] = self._supports(said[held], *self._learn(said[learnt], codes[learnt]))
        self.confusion_, self.reliability_ = self._learn(said, codes)
        self.held_out_masses_ = self._as_masses(held_out)
        return self

    def predict_mass(self, X: Any) -> MassArray:
        """Each row's masses, on the single classes and on the set of them all."""
        check_is_fitted(self)
        said = self._said(self.estimator_, X, self.classes_)
        return self._as_masses(self._supports(said, self.confusion_, self.reliability_))

    @property
    def n_features_in_(self) -> int:
        """How many columns the fitted classifier takes."""
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that the fitted classifier takes."""
        return np.asarray(self.estimator_.feature_names_in_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "reliability_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _reading(self) -> str:
        if not (isinstance(self.estimator, BaseEstimator) and is_classifier(self.estimator)):
            raise InputError(f"estimator must be a classifier, not {self.estimator!r}.")
        if hasattr(self.estimator, "predict_proba"):
            return "probabilities" if self.reading == "auto" else self.reading
        if self.reading == "probabilities":
            name = type(self.estimator).__name__
            raise InputError(f"{name} gives no probabilities. Use reading='confusion'.")
        return "confusion"

    def _rows(self, X: Any, rows: Array, learnt: Array) -> Any:
        part = _safe_indexing(X, rows)
        return _safe_indexing(part, learnt, axis=1) if get_tags(self).input_tags.pairwise else part

    def _said(self, model: Any, X: Any, classes: Array) -> Array:
        """The model's probabilities, or 1 for its answer."""
        if self.reading_ == "confusion":
            return np.asarray(np.ravel(model.predict(X))[:, None] == classes, dtype=float)
        return np.asarray(model.predict_proba(X) @ (model.classes_[:, None] == classes), float)

    def _learn(self, said: Array, codes: Array) -> tuple[Array, float]:
        n_classes, rows = said.shape[1], np.flatnonzero(said.any(axis=1))
        truth, answers = codes[rows], said[rows].argmax(axis=1)
        confusion = np.zeros((n_classes, n_classes), dtype=np.intp)
        np.add.at(confusion, (truth, answers), 1)
        if self.reading_ == "confusion":  # each row is judged by the counts of the others
            others = confusion.sum(axis=0)[answers] - 1
            right = (confusion[truth, answers] - 1 + _UNSEEN / n_classes) / (others + _UNSEEN)
        else:
            right = said[rows, truth]
        right = np.append(right, [0, 1])  # a miss and a hit, so that the reliability is not 0 or 1

        def loss(kept: float) -> float:
            return float(-np.log(kept * right + (1 - kept) / n_classes).sum())

        return confusion, float(minimize_scalar(loss, bounds=(0, 1)).x)

    def _supports(self, said: Array, confusion: Array, reliability: float) -> Array:
        if self.reading_ == "confusion":
            said = said @ (confusion / (confusion.sum(axis=0) + _UNSEEN)).T
        return reliability * said

    def _as_masses(self, supports: Array) -> MassArray:
        frame = Frame(self.classes_.tolist())
        masses = np.column_stack([supports, 1 - supports.sum(axis=1)])
        return MassArray(frame, [*frame, frame.omega], masses, copy=False)
