"""Two forests. Each tree leaves some rows out, and judges those."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from evframe.learning import Trees, check_state
from evframe_pool._encoding import Array
from evframe_pool._members._base import Lesson, Member, Trained, among_all, by_folds

_MOST_ROWS = 50_000
"""For one tree. It bounds the size of the model."""
_ROWS_FOR_GAINS = 500


@dataclass(frozen=True, eq=False)
class Forest(Member):
    """Breiman's random forest."""

    trees: Trees
    title = "Random forest"
    floor = 0.04

    @classmethod
    def train(cls, lesson: Lesson) -> Trained:
        grown = cls._grown(lesson)
        if lesson.splitter.times is None:
            return grown
        # A bag holds rows of every time, so here the held-out answers come from folds.
        return grown._replace(held_out=by_folds(lambda part: cls._grown(part).member, lesson))

    @classmethod
    def _grown(cls, lesson: Lesson) -> Trained:
        X, codes = lesson.X.astype(np.float32), lesson.codes
        votes, gains, parts = np.zeros((len(X), lesson.n_classes)), np.zeros(X.shape[1]), []
        units, met = lesson.splitter.units(len(X)), np.unique(codes)
        n_units = int(units.max()) + 1
        for _ in range(lesson.n_trees):
            lesson.step()
            model, counts = cls._draw(n_units, max(_MOST_ROWS * n_units // len(X), 1), lesson.rng)
            tree = model.fit(X, codes, counts[units], check_input=False).tree_
            shares = among_all(tree.value[:, 0], met, lesson.n_classes)
            held = np.flatnonzero(counts[units] == 0)
            parts.append(Trees.of(tree, shares))
            votes[held] += shares[model.apply(X[held], check_input=False)]
            some = lesson.rng.permutation(held)[:_ROWS_FOR_GAINS]
            gains += _gains(model, X[some], np.searchsorted(met, codes[some]))
        held_out = votes / np.maximum(votes.sum(axis=1, keepdims=True), 0.5)
        return Trained(cls(Trees.join(parts)), held_out, gains)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int, n_classes: int) -> Self:
        check_state(state, {"trees": {"values": "nonnegative[_, _]"}})
        return cls(Trees.from_state(state["trees"], n_features, n_classes))

    def probabilities(self, X: Array, n_rows: int) -> Array:
        return self.trees.total(X, n_rows) / len(self.trees.roots)

    @staticmethod
    def _draw(n_units: int, most: int, rng: np.random.RandomState) -> tuple[Any, Array]:
        """A tree to grow, and how often it sees each row, or each group of rows."""
        counts = np.bincount(rng.randint(n_units, size=min(n_units, most)), minlength=n_units)
        return DecisionTreeClassifier(max_features="sqrt", random_state=rng), counts.astype(float)


class ExtraTrees(Forest):
    """Trees with random thresholds (Geurts, Ernst and Wehenkel, 2006), whose sum is smoother."""

    title = "Extra trees"

    @staticmethod
    def _draw(n_units: int, most: int, rng: np.random.RandomState) -> tuple[Any, Array]:
        seen = rng.permutation(n_units) < np.clip(int(0.75 * n_units), 1, most)
        return ExtraTreeClassifier(max_features=0.3, random_state=rng), seen.astype(float)


def _gains(model: Any, X: Array, codes: Array) -> Array:
    """How far the splits on each feature raise the share of each row's own class.

    On rows that the tree has not seen, a useless feature gains nothing on average.
    """
    tree, paths = model.tree_, model.decision_path(X, check_input=False)
    nodes = paths.indices
    shares = tree.value[nodes, 0, np.repeat(codes, np.diff(paths.indptr))]
    features = tree.feature[nodes[:-1]]
    split = features >= 0  # the step from a leaf is to the next row's root
    return np.bincount(features[split], np.diff(shares)[split], X.shape[1])
