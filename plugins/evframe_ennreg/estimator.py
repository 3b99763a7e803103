"""The evidential regression network."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from evframe import GRFN
from evframe.learning import (
    Parameter,
    RowBlocks,
    Splitter,
    check_amounts,
    check_features,
    check_parameters,
    check_state,
    parameters,
    restore_state,
    single_threaded,
)
from evframe_ennreg._network import Array, Network, Penalties
from evframe_ennreg._training import Trainer

_FOLDS = 5
_ROWS_PER_PROTOTYPE, _MOST_PROTOTYPES = 25, 30
_FARTHEST = 1e6
_STATE = {
    "feature_names": (None, "any[d]"),
    "x_center": "number[d]",
    "y_center": "number",
    "units": "positive[2]",
    "penalties": "nonnegative[3]",
    "prototypes": "number[k, d]",
    "slopes": "number[k, d]",
    "intercepts": "number[k]",
    "gamma": "number[k]",
    "log_sigma": "number[k]",
    "log_h": "number[k]",
}


def _penalty(text: str, label: str) -> Parameter:
    return Parameter(
        f"{text} With auto, held-out rows choose it.", label=label, ge=0, advanced=True
    )


class ENNreg(RegressorMixin, BaseEstimator):
    """Prototypes, each with a straight line, lend Gaussian random fuzzy numbers to nearby rows.

    Far from all of them the precision falls to 0, and the belief is vacuous. Give it columns on
    like scales, as the job does. The penalties apply to amounts with a variance of 1.

    T. Denoeux, "Quantifying prediction uncertainty in regression using random fuzzy sets: the
    ENNreg model", IEEE Transactions on Fuzzy Systems 31(10), 2023.

    >>> import numpy as np
    >>> X = np.linspace(-2, 2, 80).reshape(-1, 1)
    >>> model = ENNreg(4, xi=0.01, rho=0.1, eta=0, random_state=0).fit(X, X[:, 0] ** 2)
    >>> model.predict([[1.0]]).round(1)
    array([1.])
    """

    xi_: float
    """The penalty on the precisions that was used."""
    rho_: float
    """That on the scales."""
    eta_: float
    """That on the slopes."""
    held_out_belief_: GRFN | None
    """If a penalty was chosen: each training row's belief, from a network that did not learn it."""
    objective_: float
    """The cost at the end of training."""
    n_iter_: int
    """How many L-BFGS steps were taken."""

    def __init__(
        self,
        n_prototypes: Annotated[
            int | Literal["auto"],
            Parameter(
                "How many typical rows to learn; auto is one for every 25 rows, up to 30.",
                label="Prototypes",
                ge=1,
            ),
        ] = "auto",
        *,
        xi: Annotated[
            float | Literal["auto"],
            _penalty("Higher values switch prototypes off.", "Penalty on precision"),
        ] = "auto",
        rho: Annotated[
            float | Literal["auto"],
            _penalty("Higher values give a smoother surface.", "Penalty on scale"),
        ] = "auto",
        eta: Annotated[
            float | Literal["auto"],
            _penalty("Higher values make the slopes alike; the paper has 0.", "Penalty on slopes"),
        ] = "auto",
        caution: Annotated[
            float,
            Parameter(
                "The weight of plausibility in the loss, which is 1 less the paper's lambda. "
                "Higher values give vaguer beliefs.",
                label="Caution",
                ge=0,
                lt=1,
                advanced=True,
            ),
        ] = 0.1,
        max_iter: parameters.MaxIter = 200,
        random_state: parameters.RandomState = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.xi = xi
        self.rho = rho
        self.eta = eta
        self.caution = caution
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, groups: Any = None, splitter: Splitter | None = None) -> Self:
        """Choose the penalties that are left at auto, and train the network.

        Parameters
        ----------
        X, y
            A table of numbers, and each row's amount.
        groups
            Each row's group, such as its patient. A group's rows are held out together.
        splitter
            Draws the folds. By default, rows are dealt out at random.
        """
        check_parameters(self)
        X = np.asarray(check_features(self, X, reset=True), dtype=float)
        y, rng = check_amounts(self, X, y), check_random_state(self.random_state)
        self._x_center, self._x_unit = X.mean(axis=0), float(X.var(axis=0).mean() ** 0.5) or 1.0
        self._y_center, self._y_unit = float(y.mean()), float(y.std()) or 1.0
        count = min(max(len(y) // _ROWS_PER_PROTOTYPE, 2), _MOST_PROTOTYPES)
        trainer = Trainer(
            self._standardised(X),
            (y - self._y_center) / self._y_unit,
            count if self.n_prototypes == "auto" else self.n_prototypes,
            self.caution,
            self.max_iter,
            rng.randint(2**31 - 1),
        )
        asked = {name: getattr(self, name) for name in Penalties._fields}
        given = {name: value for name, value in asked.items() if value != "auto"}
        splitter = (splitter or Splitter()).grouped(groups, len(y))
        folds = [*splitter.banded(y, _FOLDS, rng)] if len(given) < len(asked) else []
        with single_threaded():
            penalties = trainer.chosen(given, folds[-1] if folds else None)
            self._network, self.objective_, self.n_iter_ = trainer.trained(
                np.arange(len(y)), penalties
            )
            self.held_out_belief_ = self._held_out(trainer, penalties, folds) if folds else None
        self.xi_, self.rho_, self.eta_ = penalties
        return self

    def predict(self, X: Any) -> Array:
        """Each row's estimate."""
        return np.array(self.predict_belief(X).mu)

    def predict_belief(self, X: Any) -> GRFN:
        """Each row's belief. Its intervals promise nothing until they are calibrated."""
        X = check_features(self, X, reset=False)

        def outputs(block: Array) -> Array:
            return np.column_stack(self._network.pooled(self._standardised(block))[:3])

        return self._as_belief(np.asarray(RowBlocks(X).stack(outputs, width=3)))

    def to_state(self) -> dict[str, Any]:
        """The fitted model, as arrays and plain values."""
        check_is_fitted(self)
        return {
            "feature_names": getattr(self, "feature_names_in_", None),
            "x_center": self._x_center,
            "y_center": self._y_center,
            "units": np.array([self._x_unit, self._y_unit]),
            "penalties": np.array([self.xi_, self.rho_, self.eta_], dtype=float),
            **self._network._asdict(),
        }

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that :meth:`to_state` described. Damaged arrays are refused."""
        columns: dict[str, Any] = {"n_features_in_": check_state(state, _STATE)["d"]}
        if state["feature_names"] is not None:
            columns["feature_names_in_"] = np.asarray(state["feature_names"], dtype=object)
        restore_state(self, columns, {})
        self._x_center, self._y_center = state["x_center"], state["y_center"]
        self._x_unit, self._y_unit = state["units"].tolist()
        self.xi_, self.rho_, self.eta_ = state["penalties"].tolist()
        self._network = Network(*(state[name] for name in Network._fields))
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "xi_")

    def _standardised(self, X: Any) -> Array:
        scores = (np.asarray(X, dtype=float) - self._x_center) / self._x_unit
        return np.asarray(scores.clip(-_FARTHEST, _FARTHEST))

    def _as_belief(self, outputs: Array) -> GRFN:
        (mu, variance, log_h), unit = outputs.T, self._y_unit
        return GRFN(self._y_center + unit * mu, unit * np.sqrt(variance), np.exp(log_h) / unit**2)

    def _held_out(
        self, trainer: Trainer, penalties: Penalties, folds: list[tuple[Array, Array]]
    ) -> GRFN:
        outputs = np.tile([0, 1, -np.inf], (len(trainer.y), 1))  # vacuous, where no fold judges
        for learnt, held in folds:
            network = trainer.trained(learnt, penalties)[0]
            outputs[held] = np.column_stack(network.pooled(trainer.X[held])[:3])
        return self._as_belief(outputs)
