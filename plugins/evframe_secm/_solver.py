"""SECM's mass step, and starts whose clusters line up with the classes."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from evframe.learning import RowBlocks
from evframe_ecm import Criterion, Prototypes, Sums
from evframe_secm import _labeled_rows, _simplex
from evframe_secm._labels import UNLABELED, Array

VAGUE_WEIGHT = 0.01  # a label of several classes says little of where each one lies
ROWS_PER_BLOCK = 65_536
"""Twice the usual, since the labelled rows take several short calls, and threads queue for each."""


class MassStep:
    """Minimises ``J_ECM + gamma * sum_i (1 - T_i)`` over the masses, for one block of rows.

    A row with the label L has ``T_i = sum_j m_ij |L & A_j|^(r/2) / |A_j|^r``, over the sets that
    meet L. A row without a label keeps ECM's masses.
    """

    def __init__(
        self, criterion: Criterion, allowed: Array, gamma: float, r: float, heuristic: bool
    ) -> None:
        self.criterion, self.gamma, self.heuristic = criterion, gamma, heuristic
        members = (criterion.shares > 0).astype(float)
        overlaps, sizes = allowed @ members.T, np.maximum(members.sum(axis=1), 1)
        self.rewards = gamma * np.where(overlaps, (np.sqrt(overlaps) / sizes) ** r, 0)
        self.order = np.argsort(-self.rewards, kind="stable")

    def sums(self, prototypes: Prototypes, X: Array, codes: Array) -> Sums:
        others, steps = self.criterion.sums(prototypes, X, codes != UNLABELED), self._steps()
        X, codes = steps.gathered(X, codes)  # from the cache, which the pass above has filled
        masses = self._labeled_masses(prototypes, X, codes)
        penalty = self.gamma * len(X) - steps.earned(masses, self.rewards, codes)
        return others + self.criterion.sums_of(prototypes, X, masses).penalized(penalty)

    def masses(self, prototypes: Prototypes, X: Array, codes: Array) -> Array:
        masses, labeled = self.criterion.masses(prototypes, X), codes != UNLABELED
        masses[labeled] = self._labeled_masses(prototypes, *self._steps().gathered(X, codes))
        return masses

    def _labeled_masses(self, prototypes: Prototypes, X: Array, codes: Array) -> Array:
        costs, beta = self.criterion.costs(prototypes, X), self.criterion.beta
        if self.heuristic:
            return _simplex.heuristic(costs, self.rewards, codes)
        if self.criterion.compiled and beta == 2:
            return self._steps().exact(costs, self.rewards, codes, self.order)
        return _simplex.exact(costs, self.rewards, codes, beta)

    def _steps(self) -> Any:
        return import_module("evframe_secm._kernels") if self.criterion.compiled else _labeled_rows


def aligned_starts(
    rows: RowBlocks, allowed: Array, unlabeled: Sequence[Prototypes]
) -> list[Prototypes]:
    """A start at the labelled rows' means, then those of ECM, renumbered to suit the labels."""
    first = unlabeled[0]
    moments = rows.sum(_class_moments, first.origin, allowed)
    seen = moments[:, 0] > 0
    means = moments[seen, 1:] / moments[seen, :1]
    starts = []
    for origin, offsets, metrics in unlabeled:
        squares = np.zeros((len(offsets), len(offsets)))
        squares[seen] = moments[seen, :1] * cdist(means, offsets, "sqeuclidean")
        order = linear_sum_assignment(squares)[1]
        starts.append(Prototypes(origin, offsets[order], metrics))
    # A class that no label names alone keeps ECM's centre, or it could coincide with another.
    alone = allowed[allowed.sum(axis=1) == 1].any(axis=0)
    offsets = starts[0].offsets.copy()
    offsets[alone] = means[alone[seen]]
    return [first._replace(offsets=offsets), *starts]


def _class_moments(origin: Array, allowed: Array, X: Array, codes: Array) -> Array:
    """The weight and the weighted sum of each class's rows."""
    labeled, sizes = codes != UNLABELED, allowed.sum(axis=1, keepdims=True)
    weights = (allowed * np.where(sizes == 1, 1, VAGUE_WEIGHT / sizes))[codes[labeled]]
    return np.column_stack([weights.sum(axis=0), weights.T @ (X[labeled] - origin)])
