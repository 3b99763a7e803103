"""Gradient boosting, with one small tree a round for all the classes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.tree import DecisionTreeRegressor

from evframe.learning import Trees, check_state
from evframe_pool._encoding import Array
from evframe_pool._members._base import Lesson, Refitted

_MOST_ROWS = 100_000
_ROWS_PER_TREE = 5000
"""They choose its splits. All the rows set its leaves."""
_SHARE_PER_TREE = 0.7  # so that the trees of a small table differ too
_RIDGE = 2.0
_RATE, _BINARY_RATE = 0.14, 0.08  # with two classes both logits move, which doubles a step


@dataclass(frozen=True, eq=False)
class Boosting(Refitted):
    """Each tree splits on the log loss's gradient, and its leaves take a damped Newton step."""

    start: Array
    trees: Trees
    title = "Boosted trees"
    floor = 0.005

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        lesson = lesson.at_most(_MOST_ROWS)
        X, targets, rng = lesson.X.astype(np.float32), lesson.targets(), lesson.rng
        n_rows, n_classes = targets.shape
        # More rows bear larger trees and longer steps.
        leaves = 2 * n_classes + max(12, round(n_rows**0.5 / 3))
        rate = (_BINARY_RATE if n_classes == 2 else _RATE) * np.clip(n_rows / 1000, 1, 16) ** 0.25
        start = np.log(targets.mean(axis=0) + 1e-3)
        logits, parts = np.tile(start, (n_rows, 1)), []
        for _ in range(lesson.n_trees):
            lesson.step()
            chances = softmax(logits, axis=1)
            errors = targets - chances
            seen = rng.permutation(n_rows) < min(_SHARE_PER_TREE * n_rows, _ROWS_PER_TREE)
            model = DecisionTreeRegressor(
                max_leaf_nodes=leaves, min_samples_leaf=3, max_features=0.3, random_state=rng
            ).fit(X, errors, seen.astype(float), check_input=False)
            reached, n_nodes = model.apply(X, check_input=False), model.tree_.node_count
            slope, curvature = (
                _sums(reached, terms, n_nodes) for terms in (errors, chances * (1 - chances))
            )
            steps = rate * np.clip(slope / (curvature + _RIDGE), -8, 8)
            logits += steps[reached]
            parts.append(Trees.of(model.tree_, steps))
        return cls(start, Trees.join(parts))

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int, n_classes: int) -> Self:
        check_state(state, {"start": "number[c]", "trees": Mapping}, c=n_classes)
        return cls(state["start"], Trees.from_state(state["trees"], n_features, n_classes))

    def probabilities(self, X: Array, n_rows: int) -> Array:
        return softmax(self.start + self.trees.total(X, n_rows), axis=1)


def _sums(nodes: Array, terms: Array, n_nodes: int) -> Array:
    width = terms.shape[1]
    cells = nodes[:, None] * width + np.arange(width)
    return np.bincount(cells.ravel(), terms.ravel(), n_nodes * width).reshape(n_nodes, width)
