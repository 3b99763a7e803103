"""What turns a table's columns into the features that the last, linear layer weighs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import expit

Array: TypeAlias = NDArray[Any]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "identity": lambda x: x,
    "logistic": expit,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
}


@dataclass(frozen=True, eq=False)
class Scaler:
    offset: Array
    scale: Array

    def __call__(self, X: Array) -> Array:
        return (X - self.offset) / self.scale


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    weights: Array
    bias: Array
    activation: str

    def __call__(self, X: Array) -> Array:
        return ACTIVATIONS[self.activation](X @ self.weights + self.bias)


@dataclass(frozen=True, eq=False)
class RadialLayer:
    prototypes: Array
    gamma: Array

    def __call__(self, X: Array) -> Array:
        return np.exp(-0.5 * self.gamma**2 * cdist(X, self.prototypes, "sqeuclidean"))


Layer: TypeAlias = Scaler | HiddenLayer | RadialLayer
