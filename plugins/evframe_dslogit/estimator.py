"""DS-logit: a classifier's last linear layer, read as evidence."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from evframe import Frame, InputError, MassArray, Message, Remedy
from evframe.learning import (
    EvidentialClassifier,
    Parameter,
    check_classes,
    check_features,
    check_parameters,
    check_state,
    parameters,
    report_progress,
    restore_state,
)
from evframe_dslogit import _training, _wrapping
from evframe_dslogit._evidence import Evidence, check_coefficients, degree_of_conflict
from evframe_dslogit._layers import Array
from evframe_dslogit._network import Network, check_layers
from evframe_dslogit._weights import check_weights

_STATE = {
    "n_features": "=d",
    "feature_names": (None, "text[d]"),
    "classes": "any[c]",
    "layers": [Mapping],
}


class DSLogit(EvidentialClassifier):
    """Logistic regression, a neural network or a linear machine, with each feature as evidence.

    Every input of the model's last layer gives a weight of evidence for or against each class, and
    Dempster's rule combines them. The normalised plausibilities are the model's own probabilities;
    the masses also tell evidence that conflicts from evidence that is lacking.

    T. Denoeux, "Logistic regression, neural networks and Dempster-Shafer theory: a new
    perspective", Knowledge-Based Systems 176, 2019.
    """

    estimator_: Any
    """The fitted scikit-learn model; ``None`` if this one was loaded or built from coefficients."""
    n_prototypes_: int | None
    """The number of radial units, if there are any."""
    n_iter_: int
    """How many iterations the fit took; for a network, passes over the rows."""
    converged_: bool
    """Whether it ended before its limit of iterations."""

    def __init__(
        self,
        estimator: Annotated[
            BaseEstimator | None,
            Parameter("A scikit-learn classifier to fit and read instead.", hidden=True),
        ] = None,
        *,
        model: Annotated[
            Literal["logistic", "svm", "rbf"],
            Parameter(
                "Logistic regression, a linear support vector machine (svm), or a radial basis "
                "function network (rbf), which admits ignorance far from the rows it has seen.",
                label="Model",
            ),
        ] = "logistic",
        hidden_layers: Annotated[
            int | Sequence[int] | None,
            Parameter(
                "Turns logistic regression into a neural network, which can draw curved "
                "boundaries. Give the number of units in each layer, such as 20,10.",
                label="Hidden layers",
                ge=1,
            ),
        ] = None,
        C: Annotated[
            float,
            Parameter(
                "How closely to follow the training rows. Lower values give weaker evidence and "
                "more cautious answers.",
                label="Boldness",
                gt=0,
            ),
        ] = 1.0,
        n_prototypes: Annotated[
            int | Literal["auto"],
            Parameter(
                "How many typical rows the rbf model compares each row with.",
                label="Prototypes",
                ge=1,
                advanced=True,
            ),
        ] = "auto",
        max_iter: parameters.MaxIter = 1000,
        tol: Annotated[
            float,
            Parameter(
                "Training stops when it improves by less than this.",
                label="Tolerance",
                gt=0,
                advanced=True,
            ),
        ] = 1e-4,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.estimator = estimator
        self.model = model
        self.hidden_layers = hidden_layers
        self.C = C
        self.n_prototypes = n_prototypes
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit a clone of ``estimator``, or the model that the other parameters describe.

        A row counts ``sample_weight`` times, in the training and in the features' means.
        """
        check_parameters(self)
        table = check_features(self, X, reset=True, accept_sparse=True)
        classes, codes = check_classes(self, table, y)
        weights = None if sample_weight is None else check_weights(sample_weight, codes)
        sizes = self._hidden_sizes()
        report_progress(0)
        given = X if self.estimator is not None and hasattr(X, "columns") else table
        if self.estimator is None:
            trained = self._train(table, classes, codes, weights, sizes)
        else:
            trained = _wrapping.fit_clone(
                self.estimator, given, classes[codes], weights, self.random_state
            )

        network, coef, intercept, classifier = _wrapping.take_apart(trained.model)
        if network.radial:
            means = np.zeros(coef.shape[1])  # so that a silent unit gives no evidence
        elif weights is not None:
            features = np.concatenate(network.map(np.asarray, given, table, self.n_jobs))
            means = np.average(features, axis=0, weights=weights)
        else:
            sums = network.map(lambda features: features.sum(axis=0), given, table, self.n_jobs)
            means = np.sum(sums, axis=0) / len(table)
        evidence = Evidence.of_linear_layer(coef, intercept, means)
        if self.estimator is not None:
            _wrapping.check_softmax(trained.model, network, evidence, given, table)
            classes = classifier.classes_
        self._adopt(classes, network, evidence, trained.n_iter, trained.converged)
        self.estimator_ = trained.model
        return self

    @classmethod
    def from_coefficients(
        cls, coef: ArrayLike, intercept: ArrayLike, feature_means: ArrayLike
    ) -> Self:
        """A fitted model, with classes 0 to c - 1, from a linear layer that was trained elsewhere.

        ``coef`` is c x J and ``intercept`` has c entries, as in scikit-learn and PyTorch. A single
        row is the log-odds of class 1 against class 0. ``feature_means`` are the means of the
        layer's J inputs over the training rows, and ``X`` then holds such inputs.
        """
        coef, intercept, means = check_coefficients(coef, intercept, feature_means)
        made = cls()
        made.n_features_in_ = len(means)
        evidence = Evidence.of_linear_layer(coef, intercept, means)
        return made._adopt(np.arange(max(len(coef), 2)), Network(), evidence, 0, True)

    def predict_mass(self, X: Any) -> MassArray:
        """The combined evidence for each row, in closed form: any number of classes will do."""
        support, against = self._totals(X)
        frame = Frame(self.classes_.tolist())
        return MassArray.from_weights(frame, support, None if self._evidence.binary else against)

    def decision_function(self, X: Any) -> Array:
        """Each class's logit, centred over the classes; for two, the log-odds of the second."""
        logits = self._per_row(Evidence.logits, X)
        return logits[:, 1] if self._evidence.binary else logits

    def predict_proba(self, X: Any) -> Array:
        """The normalised plausibilities, which are the underlying model's probabilities."""
        return self._per_row(Evidence.probabilities, X)

    def predict(self, X: Any) -> Array:
        """The most plausible class, which is the underlying model's answer."""
        best = self._per_row(Evidence.logits, X).argmax(axis=1)
        return self.classes_[best]

    def conflict(self, X: Any) -> Array:
        """How far the features contradict each other in each row, from 0 to 1."""
        return degree_of_conflict(*self._totals(X))

    def ignorance(self, X: Any) -> Array:
        """The lack of evidence in each row, from 0 to 1: the mass on the set of all classes."""
        masses = self.predict_mass(X)
        return masses.mass(masses.frame.omega)

    def feature_weights(self, X: Any) -> Array:
        """Weights of evidence, rows x features x classes: positive for a class, negative against.

        The features are those of :meth:`evidence_names`. A row's weights add up to its logits.
        With two classes, what is for one is against the other, so each weight appears twice.
        """
        return self._per_row(Evidence.weights, X)

    def evidence_names(self, input_features: Sequence[str] | None = None) -> list[str]:
        """What gives evidence: the columns of ``X``, hidden units, or prototypes."""
        check_is_fitted(self)
        if input_features is None:
            input_features = getattr(self, "feature_names_in_", None)
        elif len(input_features) != self.n_features_in_:
            raise InputError(
                f"input_features has {len(input_features)} names for {self.n_features_in_} columns."
            )
        return self._network.names(input_features, len(self._evidence.means))

    def to_state(self) -> dict[str, Any]:
        """What prediction needs, as arrays and plain values. Other pipeline steps are refused."""
        check_is_fitted(self)
        return {
            "classes": self.classes_,
            "n_features": self.n_features_in_,
            "feature_names": getattr(self, "feature_names_in_", None),
            "layers": self._network.to_state(),
            "evidence": dict(vars(self._evidence)),
            "n_iter": self.n_iter_,
            "converged": self.converged_,
        }

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the fitted model that :meth:`to_state` described."""
        sizes = check_state(state, _STATE)
        width = check_layers(state["layers"], sizes["d"])
        evidence_form = {"means": "number[w]", "slopes": "number[w, k]", "share": "number[k]"}
        n_scores = 1 if sizes["c"] == 2 else sizes["c"]
        check_state(state, {"evidence": evidence_form}, w=width, k=n_scores)
        restore_state(self, {"n_features_in_": sizes["d"]}, {})
        if state["feature_names"] is not None:
            self.feature_names_in_ = np.asarray(state["feature_names"], dtype=object)
        network, evidence = Network.from_state(state["layers"]), Evidence(**state["evidence"])
        return self._adopt(state["classes"], network, evidence, state["n_iter"], state["converged"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def _hidden_sizes(self) -> list[int]:
        """The sizes of the hidden layers, once the parameters are known to name one model."""
        layers = () if self.hidden_layers is None else self.hidden_layers
        sizes = list(layers) if hasattr(layers, "__iter__") else [layers]
        if not all(np.issubdtype(type(size), np.integer) and size >= 1 for size in sizes):
            raise InputError(f"hidden_layers must hold whole numbers of at least 1, not {layers}.")
        if self.estimator is not None and (sizes or self.model != "logistic"):
            raise InputError("Give either an estimator, or model and hidden_layers, but not both.")
        if sizes and self.model != "logistic":
            raise InputError(
                f"The {self.model} model takes no hidden layers. Leave hidden_layers empty, or "
                "choose the logistic model."
            )
        return [int(size) for size in sizes]

    def _train(
        self, X: Array, classes: Array, codes: Array, weights: Array | None, sizes: list[int]
    ) -> _training.Trained:
        _training.check_magnitude(X)
        rng = check_random_state(self.random_state)
        y = np.array(classes.tolist())[codes]  # scikit-learn is slow on arrays of objects
        options: dict[str, Any] = {"C": self.C, "max_iter": self.max_iter, "tol": self.tol}
        if sizes:
            trained = _training.train_network(sizes, X, y, weights, rng=rng, **options)
        elif self.model == "rbf":
            count = None if self.n_prototypes == "auto" else self.n_prototypes
            counted = slice(None) if weights is None else weights > 0
            layer = _training.place_prototypes(X[counted], codes[counted], count, rng)
            output = _training.logistic_regression(fit_intercept=False, **options)
            trained = _training.train_radial(layer, output, X, y, weights)
        elif self.model == "svm":
            trained = _training.train_linear(LinearSVC(dual=False, **options), X, y, weights)
        else:
            model = _training.logistic_regression(**options)
            trained = _training.train_linear(model, X, y, weights)
        if not trained.converged:
            more = 10 * self.max_iter
            message = Message(
                f"Training had not settled after {self.max_iter:,} iterations.",
                Remedy(f"Allow {more:,} iterations", parameters={"max_iter": more}),
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return trained

    def _adopt(
        self, classes: Array, network: Network, evidence: Evidence, n_iter: int, converged: bool
    ) -> Self:
        self._network, self._evidence = network, evidence
        self.classes_, self.n_iter_, self.converged_ = np.asarray(classes), n_iter, converged
        self.n_prototypes_ = len(evidence.means) if network.radial else None
        self.estimator_ = None
        return self

    def _per_row(self, read: Callable[[Evidence, Array], Array], X: Any) -> Array:
        return self._in_blocks(read, X, check_features(self, X, reset=False, accept_sparse=True))

    def _in_blocks(self, read: Callable[[Evidence, Array], Array], X: Any, table: Array) -> Array:
        """What ``read`` finds in the last layer's inputs. ``table`` is ``X``, checked."""
        blocks = self._network.map(partial(read, self._evidence), X, table, self.n_jobs)
        values = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
        if not (np.isfinite(values.min()) and np.isfinite(values.max())):
            row = np.argwhere(~np.isfinite(values))[0, 0]
            raise InputError(f"The values in row {row} are too large: its weights overflow.")
        return values

    def _totals(self, X: Any) -> tuple[Array, Array]:
        """The total weights for and against each class, each n x c."""
        table = check_features(self, X, reset=False, accept_sparse=True)
        totals = partial(Evidence.totals, n_rows=len(table))
        support, against = self._in_blocks(totals, X, table).transpose(2, 0, 1)
        if self._evidence.binary:
            return np.hstack([against, support]), np.zeros((len(support), 2))
        return support, against
