"""How far each member is trusted, and how far a row with blanks is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from evframe_pool._encoding import Array

_PULL_TOGETHER = 3.0
"""The penalty on unequal reliabilities. It matters only where held-out rows are few."""
_LEAST_SAY = 0.04
"""A member with a smaller share of the reliabilities is not worth its time."""
_LEAST_CAUTION = 0.02
_BLANKS_TO_LEARN = 10


class Gaps(NamedTuple):
    """What each row's blanks take away."""

    kept: Array
    """The share of the columns' importance that is not blank."""
    novel: Array
    """The share of the rest that lies in columns where training had few blanks, or none."""

    @classmethod
    def of(cls, table: Array, importances: Array, blanks_seen: Array) -> Gaps:
        blank = np.isnan(table)
        kept, lost = ~blank @ importances, blank @ importances
        novel = blank @ (importances * np.exp(-blanks_seen / _BLANKS_TO_LEARN))
        return cls(kept / (kept + lost), novel / np.where(lost > 0, lost, 1))

    def take(self, rows: Array) -> Gaps:
        return Gaps(self.kept[rows], self.novel[rows])

    def trust(self, caution: float) -> Array:
        return self.kept ** (caution + (1 - caution) * self.novel)


@dataclass(frozen=True, eq=False)
class Weighting:
    """Dempster's rule on weights of evidence that are scaled by the members' reliabilities.

    These are learnt together, so members that say the same thing share one say between them.
    """

    reliabilities: Array
    caution: float
    """How far blanks like those of the training rows count against an answer, up to 1."""

    @classmethod
    def fit(cls, evidence: Array, codes: Array, gaps: Gaps) -> Weighting:
        """The weighting that best fits held-out ``evidence``: members x rows x classes."""
        reliabilities = _reliabilities(evidence, codes)
        chances = softmax(np.tensordot(reliabilities, evidence, 1), axis=1)
        right, even = chances[np.arange(len(codes)), codes], 1 / chances.shape[1]

        def loss(caution: float) -> float:
            discounted = even + gaps.trust(caution) * (right - even)
            return float((1 - caution) ** 2 - np.log(discounted + 1e-12).sum())

        return cls(reliabilities, float(minimize_scalar(loss, bounds=(_LEAST_CAUTION, 1)).x))

    def masses(self, evidence: list[Array] | Array, gaps: Gaps) -> Array:
        """The masses of the classes and of the frame, from the evidence of the trusted members."""
        trusted = self.reliabilities[self.reliabilities > 0]
        chances = softmax(np.tensordot(trusted, evidence, 1), axis=1)
        # What all classes have in common is ignorance, which keeps the pignistic probabilities.
        trust, least = gaps.trust(self.caution), chances.min(axis=1, keepdims=True)
        ignorance = 1 - trust + trust * chances.shape[1] * least[:, 0]
        return np.column_stack([trust[:, None] * (chances - least), ignorance])

    def spread(self, evidence: list[Array] | Array) -> Array:
        """How far the trusted members' square roots of probabilities lie from their mean."""
        says = self.reliabilities[self.reliabilities > 0] / self.reliabilities.sum()
        roots = np.sqrt(softmax(evidence, axis=2))
        return np.sqrt(says @ ((roots - np.tensordot(says, roots, 1)) ** 2).sum(axis=2))


def _reliabilities(evidence: Array, codes: Array) -> Array:
    """The non-negative factors of least log loss, drawn towards equal ones that sum to 1."""
    truth = codes[:, None] == np.arange(evidence.shape[2])

    def loss(factors: Array) -> tuple[float, Array]:
        logs = log_softmax(np.tensordot(factors, evidence, 1), axis=1)
        spread, excess = factors - factors.mean(), factors.sum() - 1
        value = -logs[truth].sum() + _PULL_TOGETHER * spread @ spread + excess**2 / 2
        slope = np.tensordot(evidence, np.exp(logs) - truth, 2)
        return value, slope + 2 * _PULL_TOGETHER * spread + excess

    start = np.full(len(evidence), 1 / len(evidence))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(start)).x
    heard = found * (found >= _LEAST_SAY * found.sum())
    # Where no member beats chance, a faint say for each still names a class.
    return np.asarray(heard * found.sum() / heard.sum() if heard.any() else start / 100)
