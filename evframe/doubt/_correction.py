"""Correcting a model's probabilities by how often they proved right on held-out rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evframe.belief._sets import Array

_FLOOR = 1e-6
"""Added to each probability, so that a model that says "never" can still be wrong."""
_MOST_ROWS = 20_000
_ROWS_PER_BIN = 40
_MOST_BINS = 15
_PRIOR_ROWS = 20
"""How many rows the model's own confidence is worth in a bin."""
_SAID_SHARE = 0.05  # gives the map a slope everywhere, so that no rows come to tie
_SLOPE_BEYOND = 0.5  # no bin backs a confidence past the outermost ones, so it counts half
_LEAST_LEAD = 1e-3  # times the best answer's lead in log-odds, so that it stays the best
_MOST_LEAD = 4  # times the same, so that a tie stays a tie and a near one stays near
_PULL_TO_ONE = 2  # a normal prior on the log of the power, with a standard deviation of 1/2
_LOG_POWERS = (-4, 2)  # from about 1/55, which all but silences a model, to about 7


@dataclass(frozen=True, eq=False)
class Correction:
    """Raise the probabilities to a ``power``; then map the log-odds of the best answer.

    Neither step changes a row's best answer, and a near tie stays near.
    """

    power: float = 1.0
    said: Array = field(default_factory=lambda: np.array([-1.0, 1.0]))
    found: Array = field(default_factory=lambda: np.array([-1.0, 1.0]))
    """The log-odds of being right, at the log-odds that were ``said``."""
    n_rows: int = 10**9
    """So many rows cannot show an error rate below 1 / (n_rows + 2)."""
    class_factors: Array | None = None
    """If some classes were learnt from more than their share of rows, what undoes that first."""

    @classmethod
    def fit(
        cls,
        probabilities: Array,
        truth: Array,
        weights: Array | None = None,
        class_factors: Sequence[Array | None] = (None,),
    ) -> Correction:
        """With those of the ``class_factors`` that fit the truth best."""
        weights = np.ones(len(truth)) if weights is None else weights
        weights = weights * (weights.sum() / (weights @ weights))  # they sum to Kish's count
        rows = np.random.default_rng(0).permutation(len(truth))[:_MOST_ROWS]
        sample = probabilities[rows], truth[rows], weights[rows]
        fits = [_with_best_power(cls(class_factors=each), *sample) for each in class_factors]
        powered = min(fits, key=lambda fit: fit[1])[0]
        weighed = powered.weighed(sample[0])
        confidence, right = (
            powered._raised(weighed).max(axis=1),
            weighed.argmax(axis=1) == sample[1],
        )
        said, found = _log_odds_found(confidence, right, sample[2])
        return replace(powered, said=said, found=found, n_rows=round(weights.sum()))

    def anchored(self, n_classes: int) -> Correction:
        """Below its lowest bin, the map then runs to an even chance, which stays one.

        Otherwise held-out rows that were all easy would make a hard one seem easy too.
        """
        even = _log_odds(np.array(1 / n_classes))
        if even >= min(self.said[0], self.found[0]):
            return self
        return replace(self, said=np.append(even, self.said), found=np.append(even, self.found))

    def weighed(self, probabilities: Array) -> Array:
        if self.class_factors is None:
            return probabilities
        weighed = probabilities * self.class_factors
        return weighed / weighed.sum(axis=1, keepdims=True)

    def __call__(self, probabilities: Array) -> Array:
        n_rows, n_classes = probabilities.shape
        if n_classes == 1:
            return probabilities
        probabilities = self.weighed(probabilities)
        raised = self._raised(probabilities)
        rows, best = np.arange(n_rows), probabilities.argmax(axis=1)
        said = _log_odds(raised[rows, best])
        beyond = said - np.clip(said, self.said[0], self.said[-1])
        found = np.interp(said, self.said, self.found) + _SLOPE_BEYOND * beyond
        raised[rows, best] = 0
        rest = raised / raised.sum(axis=1, keepdims=True)
        tie = np.log(rest.max(axis=1))  # the log-odds at which the second answer draws level
        lead = np.maximum(said - _log_odds(raised.max(axis=1)), 0)
        found = np.clip(found, tie + _LEAST_LEAD * lead, tie + _MOST_LEAD * lead)
        confidence = 1 / (1 + np.exp(-found))
        corrected = rest * (1 - confidence[:, None])
        corrected[rows, best] = confidence
        unknown = min(n_classes / (n_classes - 1) / (self.n_rows + 2), 1)
        return (1 - unknown) * corrected + unknown / n_classes

    def _raised(self, probabilities: Array) -> Array:
        raised = (probabilities + _FLOOR) ** self.power
        return raised / raised.sum(axis=1, keepdims=True)


def _log_odds(probability: Array) -> Array:
    probability = np.clip(probability, 1e-15, 1 - 1e-15)
    return np.log(probability / (1 - probability))


def _with_best_power(
    correction: Correction, probabilities: Array, truth: Array, weights: Array
) -> tuple[Correction, float]:
    """The power of least loss, pulled towards 1 in case of few rows or no errors; and that loss."""
    from scipy.optimize import minimize_scalar

    weighed = correction.weighed(probabilities)

    def loss(log_power: float) -> float:
        raised = Correction(np.exp(log_power))._raised(weighed)
        log_likelihood = (weights * np.log(raised[np.arange(len(truth)), truth])).sum()
        return float(_PULL_TO_ONE * log_power**2 - log_likelihood)

    best = minimize_scalar(loss, bounds=_LOG_POWERS, method="bounded")
    return replace(correction, power=float(np.exp(best.x))), float(best.fun)


def _log_odds_found(confidence: Array, right: Array, weights: Array) -> tuple[Array, Array]:
    """The log-odds that were said and found in bins of equal size, both made to rise."""
    from scipy.optimize import isotonic_regression

    n_bins = int(np.clip(weights.sum() // _ROWS_PER_BIN, 1, _MOST_BINS))
    edges = np.quantile(confidence, np.arange(1, n_bins) / n_bins)
    bins = np.unique(np.searchsorted(edges, confidence), return_inverse=True)[1]
    sizes = np.bincount(bins, weights)
    mean = np.bincount(bins, weights * confidence) / sizes
    share = (np.bincount(bins, weights * right) + _PRIOR_ROWS * mean) / (sizes + _PRIOR_ROWS)
    said, found = _log_odds(mean), _log_odds(isotonic_regression(share, weights=sizes).x)
    return said, (1 - _SAID_SHARE) * found + _SAID_SHARE * said
