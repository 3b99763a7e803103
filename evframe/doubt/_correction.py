"""Correcting a model's probabilities by how often they proved right on held-out rows."""

from __future__ import annotations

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


@dataclass(frozen=True, eq=False)
class Correction:
    """Raise the probabilities to a ``power``; then map the log-odds of the best answer.

    Neither step changes a row's best answer, and the second keeps the rows in their order.
    """

    power: float = 1.0
    said: Array = field(default_factory=lambda: np.array([-1.0, 1.0]))
    found: Array = field(default_factory=lambda: np.array([-1.0, 1.0]))
    """The log-odds of being right, at the log-odds that were ``said``."""
    n_rows: int = 10**9
    """So many rows cannot show an error rate below 1 / (n_rows + 2)."""

    @classmethod
    def fit(cls, probabilities: Array, truth: Array) -> Correction:
        n_rows, rows = len(truth), np.random.default_rng(0).permutation(len(truth))[:_MOST_ROWS]
        probabilities, truth = probabilities[rows], truth[rows]
        powered = cls(_best_power(probabilities, truth))
        confidence = powered._raised(probabilities).max(axis=1)
        said, found = _log_odds_found(confidence, probabilities.argmax(axis=1) == truth)
        return replace(powered, said=said, found=found, n_rows=n_rows)

    def __call__(self, probabilities: Array) -> Array:
        if (n_classes := probabilities.shape[1]) == 1:
            return probabilities
        raised, rows = self._raised(probabilities), np.arange(len(probabilities))
        best = probabilities.argmax(axis=1)
        said = _log_odds(raised[rows, best])
        beyond = said - np.clip(said, self.said[0], self.said[-1])
        found = np.interp(said, self.said, self.found) + beyond / 2
        raised[rows, best] = 0
        rest = raised / raised.sum(axis=1, keepdims=True)
        # The best answer stays the best, and a tie stays a tie.
        rival, lead = rest.max(axis=1), np.clip(said - _log_odds(raised.max(axis=1)), 0, None)
        found = np.clip(found, np.log(rival) + 1e-3 * lead, np.log(rival) + 4 * lead)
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


def _best_power(probabilities: Array, truth: Array) -> float:
    """Temperature scaling, with a mild pull towards 1 for when there are few rows or no errors."""
    from scipy.optimize import minimize_scalar

    def loss(log_power: float) -> float:
        raised = Correction(np.exp(log_power))._raised(probabilities)
        return float(2 * log_power**2 - np.log(raised[np.arange(len(truth)), truth]).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 2), method="bounded").x))


def _log_odds_found(confidence: Array, right: Array) -> tuple[Array, Array]:
    """Bins of equal size, each drawn towards its own confidence, and made to rise."""
    from scipy.optimize import isotonic_regression

    n_bins = int(np.clip(len(right) // _ROWS_PER_BIN, 1, _MOST_BINS))
    edges = np.quantile(confidence, np.arange(1, n_bins) / n_bins)
    bins = np.unique(np.searchsorted(edges, confidence), return_inverse=True)[1]
    sizes = np.bincount(bins)
    mean = np.bincount(bins, confidence) / sizes
    share = (np.bincount(bins, right) + _PRIOR_ROWS * mean) / (sizes + _PRIOR_ROWS)
    said, found = _log_odds(mean), _log_odds(isotonic_regression(share, weights=sizes).x)
    return said, 0.95 * found + 0.05 * said  # a slope everywhere, so that no rows come to tie
