"""A linear layer as weights of evidence (Denoeux, Knowledge-Based Systems 176, 2019)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from evframe import InputError
from evframe_dslogit._layers import Array

_COMPILED_FROM = 2**21
"""With fewer weights than this, loading the compiled kernel takes longer than it saves."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Feature j gives class k the weight ``slopes[j, k] * (phi_j - means[j]) + share[k]``.

    A positive weight supports the class, and a negative one its complement. Two classes have one
    column, for the second: what speaks against it speaks for the first.
    """

    means: Array
    slopes: Array
    share: Array

    @classmethod
    def of_linear_layer(cls, coef: Array, intercept: Array, means: Array) -> Evidence:
        """The least committed weights that add up to the layer's scores."""
        layer = np.column_stack([coef, intercept]).astype(float)
        if len(layer) == 2:
            layer = layer[1:] - layer[:1]
        elif len(layer) > 2:
            layer -= layer.mean(axis=0)
        slopes = layer[:, :-1].T.copy()
        return cls(means, slopes, (layer[:, -1] + means @ slopes) / len(means))

    @property
    def binary(self) -> bool:
        return len(self.share) == 1

    def logits(self, features: Array) -> Array:
        """The sum of each class's weights. With two classes, the first has 0."""
        sums = (features - self.means) @ self.slopes + len(self.means) * self.share
        return np.hstack([np.zeros_like(sums), sums]) if self.binary else sums

    def probabilities(self, features: Array) -> Array:
        return softmax(self.logits(features), axis=1)

    def weights(self, features: Array) -> Array:
        """Every weight: rows x features x classes."""
        weights = (features - self.means)[..., None] * self.slopes + self.share
        return np.concatenate([-weights, weights], axis=2) if self.binary else weights

    def totals(self, features: Array, n_rows: int) -> Array:
        """The sums of the positive and of the negative weights: rows x columns x 2.

        ``n_rows`` counts the whole table, of which ``features`` may be a small block.
        """
        if n_rows * self.slopes.size >= _COMPILED_FROM:
            from evframe_dslogit._kernels import total_weights

            features = np.ascontiguousarray(features)
            return total_weights(features, self.means, self.slopes, self.share).T
        totals = np.zeros((2, len(self.share), len(features)))
        for deviation, slopes in zip((features - self.means).T, self.slopes, strict=True):
            weights = slopes[:, None] * deviation + self.share[:, None]
            totals[0] += np.maximum(weights, 0)
            totals[1] -= np.minimum(weights, 0)
        return totals.T


def check_coefficients(
    coef: ArrayLike, intercept: ArrayLike, feature_means: ArrayLike
) -> tuple[Array, Array, Array]:
    """A caller's linear layer as c x J, c and J finite numbers."""
    slopes = np.atleast_2d(finite("coef", coef))
    if slopes.ndim != 2 or not slopes.size:
        raise InputError(f"coef must have shape (n_classes, n_features), not {slopes.shape}.")
    biases, means = finite("intercept", intercept), finite("feature_means", feature_means)
    for name, values, axis in (("intercept", biases, 0), ("feature_means", means, 1)):
        if np.atleast_1d(values).shape != (slopes.shape[axis],):
            raise InputError(
                f"{name} has shape {values.shape}, but needs one value per "
                f"{('row', 'column')[axis]} of coef, whose shape (n_classes, n_features) is "
                f"{slopes.shape}."
            )
    return slopes, np.atleast_1d(biases), np.atleast_1d(means)


def finite(name: str, values: ArrayLike) -> Array:
    try:
        numbers = np.asarray(values, dtype=float).copy()
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
    if len(bad := np.argwhere(~np.isfinite(np.atleast_1d(numbers)))):
        raise InputError(f"{name}{bad[0].tolist()} is NaN or infinite.")
    return numbers


def degree_of_conflict(support: Array, against: Array) -> Array:
    """The mass on the empty set before Dempster's rule normalises, given n x c total weights.

    It arises when two classes are supported, when one is both supported and opposed, or when all
    are opposed. Adding up these cases, class by class, keeps a small conflict's digits.
    """
    conflict, one_supported = np.zeros((2, len(support)))
    none_supported, all_opposed = np.ones((2, len(support)))
    for plus, minus in zip(support.T, against.T, strict=True):
        supported, opposed = -np.expm1(-plus), -np.expm1(-minus)
        unsupported, unopposed = np.exp(-plus), np.exp(-minus)
        conflict += supported * (one_supported + none_supported * opposed)
        one_supported = one_supported * unsupported + none_supported * supported * unopposed
        none_supported *= unsupported
        all_opposed *= opposed
    return np.minimum(conflict + none_supported * all_opposed, 1)
