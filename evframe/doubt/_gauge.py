"""How far off each row's estimate is likely to be."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from evframe.belief._sets import Array
from evframe.learning._progress import report_progress
from evframe.learning._trees import Trees

_TREES, _SHARE_PER_TREE, _MOST_ROWS_PER_TREE = 60, 0.5, 10_000
_LEAF_ROWS, _MOST_LEAVES = 10, 200
_SHARE_OF_FEATURES = 0.5
_KNOTS = 65
_POWERS, _RELUCTANCE = np.linspace(1, 2, 11), 0.08
_SHRINKAGE = 0.05
"""Every scale has this share of the mean one, so that a run of luck promises no exact answer."""
_FARTHER_AHEAD = 2
"""New rows lie about so many times as far ahead as held-out ones. A walk strays by its root."""


@dataclass(frozen=True, eq=False)
class Gauge:
    """Extra trees that have learnt the size of held-out errors.

    They read a row's ``points``, which are its cells as standard scores, and its ``signs``, which
    are what the estimator said of it.
    """

    trees: Trees | None
    center: Array
    knots: Array
    """The quantiles of each sign, by which it becomes a rank."""
    unit: float
    """The mean size of an error."""
    power: float = 1.0
    """Above 1, it undoes the trees' blurring of easy rows and hard ones."""
    drift: float = 0.0
    """The mean size of an error that a whole stretch of time shares. No row's cells foretell it."""

    @classmethod
    def fit(cls, points: Array, signs: Array, errors: Array, units: Array) -> tuple[Gauge, Array]:
        """The gauge; and each row's scale, by the trees that learnt no row of its unit."""
        from sklearn.tree import ExtraTreeRegressor

        center = np.nansum(points, axis=0) / np.maximum((~np.isnan(points)).sum(axis=0), 1)
        knots = np.quantile(signs, np.linspace(0, 1, _KNOTS), axis=0).T
        gauge = cls(None, center, knots, float(np.abs(errors).mean()) or 1.0)
        X, sizes = gauge._inputs(points, signs).astype(np.float32), np.abs(errors) / gauge.unit
        units, random = np.unique(units, return_inverse=True)[1], np.random.RandomState(0)
        if not units.any() or not sizes.any():
            return gauge, np.full(len(X), gauge.unit)
        share = min(_SHARE_PER_TREE, _MOST_ROWS_PER_TREE / len(X))
        leaf_rows = max(_LEAF_ROWS, round(share * len(X) / _MOST_LEAVES))
        (sums, votes), parts = np.zeros((2, len(X))), []
        for _ in range(_TREES):
            report_progress(0)
            seen = random.permutation(units.max() + 1)[units] < max(share * units.max(), 1)
            model = ExtraTreeRegressor(
                min_samples_leaf=leaf_rows, max_features=_SHARE_OF_FEATURES, random_state=random
            ).fit(X[seen], sizes[seen])
            parts.append(Trees.of(model.tree_, model.tree_.value[:, 0]))
            sums[~seen] += model.predict(X[~seen], check_input=False)
            votes[~seen] += 1
        said = sums / np.maximum(votes, 1)
        gauge = replace(gauge, trees=Trees.join(parts))
        gauge = replace(gauge, power=_power(gauge._as_scales(said), np.abs(errors)))
        return gauge, gauge._as_scales(said)

    @classmethod
    def in_time(
        cls, points: Array, signs: Array, errors: Array, units: Array, stretches: Array
    ) -> tuple[Gauge, Array]:
        """As ``fit``, but the trees learn only what a row adds to the error of its stretch."""
        sizes = np.bincount(stretches)
        shared = (np.bincount(stretches, errors) / np.maximum(sizes, 1))[stretches]
        own = errors - shared
        by_chance = np.mean(own**2) * np.count_nonzero(sizes) / len(errors)
        drift = float(np.sqrt(2 / np.pi * max(np.mean(shared**2) - by_chance, 0)))
        gauge, scales = cls.fit(points, signs, own, units)
        return replace(gauge, drift=drift * _FARTHER_AHEAD**0.5), np.hypot(scales, drift)

    def scales(self, points: Array, signs: Array, n_rows: int) -> Array:
        """The expected size of each row's error, for a block of a table of ``n_rows``."""
        if self.trees is None:
            return np.full(len(points), np.hypot(self.unit, self.drift))
        total = self.trees.total(self._inputs(points, signs), n_rows)[:, 0]
        return np.hypot(self._as_scales(total / len(self.trees.roots)), self.drift)

    @property
    def n_inputs(self) -> int:
        return self._inputs(self.center[None], self.knots.T[:1]).shape[1]

    def _as_scales(self, sizes: Array) -> Array:
        return self.unit * ((1 - _SHRINKAGE) * sizes + _SHRINKAGE) ** self.power

    def _inputs(self, points: Array, signs: Array) -> Array:
        shares = np.linspace(0, 1, self.knots.shape[1])
        ranks = [
            np.interp(sign, knots, shares) for sign, knots in zip(signs.T, self.knots, strict=True)
        ]
        cells = np.nan_to_num(points - self.center).clip(-4, 4)
        # The signs tell more than any one cell, so in a wide table they are offered more often.
        ranks *= 1 + cells.shape[1] // 8
        return Trees.on_grid(np.column_stack([cells, np.isnan(points).mean(axis=1), *ranks]))


def _power(scales: Array, sizes: Array) -> float:
    """That under which Laplace errors are most likely; but near 1, unless the gain is clear."""
    relative = scales / np.exp(np.log(scales).mean())
    surprises = np.log([np.mean(sizes / relative**power) for power in _POWERS])
    return float(_POWERS[np.argmin(surprises + _RELUCTANCE * _POWERS)])
