"""Two forests. Each tree leaves some rows out, and judges those."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from evframe.learning import Trees, check_state
from evframe_pool._encoding import Array
from evframe_pool.amounts._lesson import Lesson, Regressor, Trained

_MOST_ROWS = 50_000
_ROWS_PER_LEAF_ROW = 4000  # in a larger table the leaves grow, and not the model


@dataclass(frozen=True, eq=False)
class Forest(Regressor):
    """Breiman's random forest."""

    trees: Trees
    title = "Random forest"

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        return cls._grown(lesson)[0]

    @classmethod
    def train(cls, lesson: Lesson) -> Trained:
        # A bag holds rows of every time, so then the held-out estimates come from folds.
        return super().train(lesson) if lesson.in_time else Trained(*cls._grown(lesson))

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int) -> Self:
        check_state(state, {"trees": Mapping})
        return cls(Trees.from_state(state["trees"], n_features, 1))

    def estimates(self, X: Array, n_rows: int) -> Array:
        return self.trees.total(X, n_rows)[:, 0] / len(self.trees.roots)

    @classmethod
    def _grown(cls, lesson: Lesson) -> tuple[Self, Array]:
        X, units = lesson.X.astype(np.float32), np.unique(lesson.units, return_inverse=True)[1]
        n_units, (sums, votes), parts = int(units.max()) + 1, np.zeros((2, len(X))), []
        for _ in range(lesson.n_trees):
            lesson.step()
            model, counts = cls._draw(n_units, max(_MOST_ROWS * n_units // len(X), 1), lesson.rng)
            model.min_samples_leaf += min(len(X), _MOST_ROWS) // _ROWS_PER_LEAF_ROW
            tree = model.fit(X, lesson.y, counts[units], check_input=False).tree_
            parts.append(Trees.of(tree, tree.value[:, 0]))
            held = np.flatnonzero(counts[units] == 0)
            sums[held] += tree.value[model.apply(X[held], check_input=False), 0, 0]
            votes[held] += 1
        return cls(Trees.join(parts)), sums / np.maximum(votes, 1)

    @staticmethod
    def _draw(n_units: int, most: int, rng: np.random.RandomState) -> tuple[Any, Array]:
        """A tree to grow, and how often it sees each row, or each group of rows."""
        counts = np.bincount(rng.randint(n_units, size=min(n_units, most)), minlength=n_units)
        tree = DecisionTreeRegressor(max_features=0.4, min_samples_leaf=4, random_state=rng)
        return tree, counts.astype(float)


class ExtraTrees(Forest):
    """Trees with random thresholds (Geurts, Ernst and Wehenkel, 2006), whose sum is smoother."""

    title = "Extra trees"

    @staticmethod
    def _draw(n_units: int, most: int, rng: np.random.RandomState) -> tuple[Any, Array]:
        seen = rng.permutation(n_units) < np.clip(int(0.75 * n_units), 1, most)
        return ExtraTreeRegressor(max_features=0.7, random_state=rng), seen.astype(float)
