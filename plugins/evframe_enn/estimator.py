"""The evidential neural network on prototypes."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from evframe import EvframeWarning, Frame, MassArray, Message, Remedy
from evframe.learning import (
    EvidentialClassifier,
    Parameter,
    RowBlocks,
    check_classes,
    check_features,
    check_parameters,
    parameters,
    restore_state,
    tabulate_masses,
)
from evframe_enn import _solver
from evframe_enn._network import Array, Network

_STATE = {
    "n_features_in_": "=d",
    "classes_": "any[c]",
    "n_prototypes_": "=p",
    "prototypes_": "number[p, d]",
    "gamma_": "nonnegative[p]",
    "alpha_": "share[p]",
    "memberships_": "distribution[p, c]",
}


class EvidentialNetwork(EvidentialClassifier):
    """A classifier in which a few learnt prototypes each lend evidence to the rows near them.

    At distance d, prototype r gives the mass ``alpha_r * exp(-gamma_r * d**2) * memberships_rk``
    to class k, and the rest to the set of all classes. Dempster's rule combines the prototypes,
    so a row far from all of them gets total ignorance.

    T. Denoeux, "A neural network classifier based on Dempster-Shafer theory", IEEE Transactions
    on Systems, Man and Cybernetics A 30(2), 2000.
    """

    prototypes_: Array
    """The prototypes, a row each, in the units of ``X``."""
    gamma_: Array
    """How fast each prototype's evidence fades with the squared distance."""
    alpha_: Array
    """The mass that each prototype commits at distance zero; at most 0.99."""
    memberships_: Array
    """How each prototype shares that mass among the classes. Each row sums to 1."""
    n_prototypes_: int
    """The number of prototypes."""
    objective_: float
    """The mean squared error of the pignistic probabilities, plus the penalty."""
    n_iter_: int
    """How many L-BFGS steps were taken."""
    converged_: bool
    """Whether training ended before ``max_iter``."""

    def __init__(
        self,
        n_prototypes: Annotated[
            int | Literal["auto"],
            Parameter(
                "How many typical rows to learn, over all classes; auto is three per class. More "
                "can follow classes of more intricate shapes.",
                label="Prototypes",
                ge=1,
            ),
        ] = "auto",
        *,
        regularization: Annotated[
            float,
            Parameter(
                "How firmly the prototypes are held to where they start. Higher values give "
                "smoother, more cautious answers.",
                label="Restraint",
                ge=0,
            ),
        ] = 0.001,
        max_iter: parameters.MaxIter = 2000,
        tol: Annotated[
            float,
            Parameter(
                "Training stops when no slope of the error is steeper than this.",
                label="Tolerance",
                ge=0,
                advanced=True,
            ),
        ] = 1e-8,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.regularization = regularization
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Place prototypes in each class by k-means, then learn all their parameters.

        ``sample_weight`` weighs the rows' errors. A row of weight 0 is left out altogether.
        """
        check_parameters(self)
        X = check_features(self, X, reset=True, accept_sparse=True)
        classes, codes = check_classes(self, X, y)
        X, codes, counts = _solver.weighted_rows(X, codes, sample_weight)
        if sample_weight is not None:
            classes, codes = check_classes(self, X, classes[codes])
        center, unit = _solver.center_and_unit(X)
        rows = RowBlocks((X - center) / unit, n_jobs=self.n_jobs).beside(codes, counts)
        count = None if self.n_prototypes == "auto" else self.n_prototypes
        start = _solver.starting_point(rows.X, codes, count, check_random_state(self.random_state))
        if len(start) < len(classes):
            message = Message(
                f"The {len(classes)} classes outnumber the prototypes, so some may never be "
                "predicted.",
                Remedy("Use three prototypes a class", parameters={"n_prototypes": "auto"}),
            )
            warnings.warn(message, EvframeWarning, stacklevel=2)
        network, self.objective_, self.n_iter_ = _solver.train(
            start, rows, self.regularization, self.max_iter, self.tol
        )

        self.classes_, self.n_prototypes_ = classes, len(start)
        self.prototypes_, self.gamma_ = center + unit * network.prototypes, network.gamma / unit**2
        self.alpha_, self.memberships_ = network.alpha, network.memberships
        self.converged_ = self.n_iter_ < self.max_iter
        if not self.converged_:
            message = Message(
                f"The prototypes were still moving after {self.max_iter:,} steps.",
                Remedy("Allow more steps", parameters={"max_iter": 5 * self.max_iter}),
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_mass(self, X: Any) -> MassArray:
        """Each row's masses, on the single classes and on the set of them all."""
        X = check_features(self, X, reset=False, accept_sparse=True)
        network, frame = network_of(self), Frame(self.classes_.tolist())
        weights = _solver.passes(len(X), network.memberships.size).weights

        def fill(block: Array, out: Array) -> None:
            out[:] = MassArray.from_weights(frame, weights(network, block)).masses

        rows = RowBlocks(X, n_jobs=self.n_jobs)
        return tabulate_masses(rows, frame, [*frame, frame.omega], fill, kind=MassArray)

    def predict(self, X: Any) -> Array:
        """The class with the most evidence, even where it is too faint to move a probability."""
        best = self.predict_mass(X).singletons().argmax(axis=1)
        return self.classes_[best]

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        return restore_state(self, state, _STATE)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "prototypes_")


def network_of(model: EvidentialNetwork) -> Network:
    parts = (model.prototypes_, model.gamma_, model.alpha_, model.memberships_)
    return Network(*(np.array(part, dtype=float, order="C") for part in parts))
