"""Fitting a caller's scikit-learn model, and taking it apart at its last linear layer."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from sklearn import preprocessing
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state

from evframe import InputError
from evframe_dslogit._evidence import Evidence
from evframe_dslogit._layers import Array, HiddenLayer, Layer, RadialLayer, Scaler
from evframe_dslogit._network import Network, as_dense
from evframe_dslogit._training import Trained, outcome
from evframe_dslogit._weights import weight_arguments

_SUPPORTED = (
    "DSLogit reads a LogisticRegression, an MLPClassifier, a LinearSVC, or a Pipeline that ends "
    "in one."
)
_ROWS_COMPARED = 200


class Parts(NamedTuple):
    network: Network
    coef: Array
    intercept: Array
    classifier: Any


def fit_clone(
    estimator: Any, X: Any, y: Array, weights: Array | None, random_state: Any
) -> Trained:
    """``random_state``, if there is one, seeds the steps that have no seed of their own."""
    if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
        raise InputError(f"estimator must be a classifier, not {estimator!r}. {_SUPPORTED}")
    model = clone(estimator)
    if random_state is not None:
        rng = check_random_state(random_state)
        for name, value in model.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                model.set_params(**{name: rng.randint(2**31 - 1)})
    model.fit(X, y, **weight_arguments(model, weights))
    return outcome(model, _steps(model)[-1])


def take_apart(model: Any) -> Parts:
    *transformers, classifier = _steps(model)
    layers: list[Layer] = []
    while transformers and (layer := _as_layer(transformers[-1])):
        layers.insert(0, layer)
        transformers.pop()
    if isinstance(classifier, MLPClassifier):
        *hidden, (weights, intercept) = zip(classifier.coefs_, classifier.intercepts_, strict=True)
        layers += [HiddenLayer(inner, bias, classifier.activation) for inner, bias in hidden]
        return Parts(Network(transformers, layers), weights.T, intercept, classifier)
    name = type(classifier).__name__
    if not (hasattr(classifier, "coef_") and hasattr(classifier, "intercept_")):
        raise InputError(f"{name} has no linear last layer to read as evidence. {_SUPPORTED}")
    if hasattr(classifier, "decision_function_shape") and len(classifier.classes_) > 2:
        raise InputError(
            f"{name} compares the classes in pairs, so it has no linear last layer with one score "
            f"per class. {_SUPPORTED}"
        )
    coef = np.atleast_2d(as_dense(classifier.coef_))
    intercept = np.broadcast_to(classifier.intercept_, len(coef))
    return Parts(Network(transformers, layers), coef, intercept, classifier)


def check_softmax(model: Any, network: Network, evidence: Evidence, X: Any, table: Array) -> None:
    """Refuse a model whose own probabilities the evidence would contradict."""
    if not hasattr(model, "predict_proba"):
        return
    rows = slice(None, None, 1 + len(table) // _ROWS_COMPARED)
    (ours,) = network.map(evidence.probabilities, X[rows], table[rows], 1)
    if not np.allclose(model.predict_proba(X[rows]), ours, rtol=0, atol=1e-4):
        raise InputError(
            f"The probabilities of {type(_steps(model)[-1]).__name__} are not the softmax of a "
            f"linear last layer, so they cannot be read as evidence. {_SUPPORTED}"
        )


def _steps(model: Any) -> list[Any]:
    """The fitted steps in order, seen through pipelines, searches and frozen models."""
    if model is None or model == "passthrough":
        return []
    if isinstance(model, FrozenEstimator):
        return _steps(model.estimator)
    if isinstance(model, Pipeline):
        return [part for _, step in model.steps for part in _steps(step)]
    return _steps(model.best_estimator_) if hasattr(model, "best_estimator_") else [model]


def _as_layer(step: Any) -> Layer | None:
    """Types are matched exactly, because a subclass may transform in any way."""
    kind = type(step)
    if kind is preprocessing.FunctionTransformer and isinstance(step.func, RadialLayer):
        return step.func
    if kind is preprocessing.StandardScaler:
        offset, scale = step.mean_ if step.with_mean else None, step.scale_
    elif kind is preprocessing.RobustScaler:
        offset, scale = step.center_, step.scale_
    elif kind is preprocessing.MinMaxScaler and not step.clip:
        offset, scale = -step.min_ / step.scale_, 1 / step.scale_
    elif kind is preprocessing.MaxAbsScaler and not getattr(step, "clip", False):
        offset, scale = None, step.scale_
    else:
        return None
    ones = np.ones(step.n_features_in_)
    return Scaler(0 * ones if offset is None else offset, ones if scale is None else scale)
