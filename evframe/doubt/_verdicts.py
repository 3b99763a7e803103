"""Each row's set, confidence and outlier score, and the masses that tell the same story."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evframe.belief import Assignment, Frame, MassArray, nested_masses
from evframe.belief._sets import Array, SetFamily, distinct_rows
from evframe.belief._storage import Dense, Sparse
from evframe.doubt._ignorance import ranged_masses
from evframe.doubt._promise import Promise
from evframe.doubt._trials import ErrorRate, Trials

_NESTED_SETS = 3
_ROUNDING = 1e-12
_MOST_DENSE_SETS = 64
_MOST_UNSURE_BELIEF = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class Verdicts:
    """Row i could be any of the positions ``sets[which[i]]``. An outlier's set is empty."""

    sets: Sequence[Sequence[int]]
    which: Array
    confidence: Array
    outlier_score: Array
    probabilities: Array | None = None
    promise: Promise | None = None
    """``None`` for a method with no probability model, whose own rule gives the sets."""
    extras: Mapping[str, Array] = field(default_factory=dict)
    """Further columns of the result table, by name."""
    unmeasured: Array | None = None
    """Whether each row is of a kind that the promise was not measured on."""
    trials: Trials | None = None
    """How the rows count in scores."""
    radii: Array | None = None
    """How far each row's true chances may be from its probabilities, if that is known."""

    @classmethod
    def promised(
        cls,
        promise: Promise,
        probabilities: Array,
        outlier: Array,
        outlier_score: Array,
        unmeasured: Array | None = None,
    ) -> Verdicts:
        sets, which = distinct_rows(promise.sets(probabilities, unmeasured) & ~outlier[:, None])
        return cls(
            unmeasured=unmeasured,
            sets=sets,
            which=which,
            confidence=probabilities.max(axis=1),
            outlier_score=outlier_score,
            probabilities=probabilities,
            promise=promise,
        )

    @property
    def sizes(self) -> Array:
        return np.array([len(members) for members in self.sets])[self.which]

    @property
    def order(self) -> Array | None:
        """If the answers are grades: their positions, from least to most."""
        return self.promise.order if self.promise else None

    @property
    def is_outlier(self) -> Array:
        return np.asarray(self.sizes == 0)

    def under(self, promise: Promise) -> Verdicts:
        """The same rows under another promise, such as one of another risk."""
        assert self.probabilities is not None
        outlier, scores = self.sizes == 0, self.outlier_score
        made = self.promised(promise, self.probabilities, outlier, scores, self.unmeasured)
        return replace(made, extras=self.extras, trials=self.trials, radii=self.radii)

    def seen(self, wrong: Array, known: Array) -> ErrorRate:
        """How often the certain rows whose truth is known are wrong."""
        return (self.trials or Trials()).rate(wrong, known & (self.sizes == 1))

    def take(self, rows: Array) -> Verdicts:
        return replace(
            self,
            which=self.which[rows],
            confidence=self.confidence[rows],
            outlier_score=self.outlier_score[rows],
            probabilities=None if self.probabilities is None else self.probabilities[rows],
            extras={name: values[rows] for name, values in self.extras.items()},
            unmeasured=None if self.unmeasured is None else self.unmeasured[rows],
            trials=self.trials and self.trials.take(rows),
            radii=None if self.radii is None else self.radii[rows],
        )

    def assignment(self, frame: Frame) -> Assignment:
        used = np.flatnonzero(np.bincount(self.which)).tolist()
        used.sort(key=lambda j: (len(self.sets[j]) or len(frame) + 1, sorted(self.sets[j])))
        places = np.zeros(len(self.sets), dtype=np.int64)
        places[used] = np.arange(len(used))
        return Assignment(tuple(frame._at(self.sets[j]) for j in used), places[self.which])

    def masses(self, frame: Frame) -> MassArray:
        """Those whose [Bel, Pl] span the radii. An outlier has most of its mass on the empty set.

        With no radii, the least committed masses that bet as the probabilities do. Either way, an
        ambiguous row keeps no more belief in one answer than the promise could back.
        """
        assert self.probabilities is not None
        assert self.promise is not None
        sizes = self.sizes
        most = np.where(sizes > 1, min(_MOST_UNSURE_BELIEF, 1 - self.promise.risk), 1)
        if self.radii is None:
            levels = nested_masses(self.probabilities, _NESTED_SETS)
        else:
            levels = ranged_masses(self.probabilities, self.radii, most)
        values = np.column_stack([*(masses for _, _, masses in levels), np.zeros(len(sizes))])
        values[:, :-2] *= values[:, :-2] > _ROUNDING
        if self.radii is None and len(frame) > 1:
            values[:, :2] += np.maximum(values[:, 0] - most, 0)[:, None] * [-1, 1]
        strangeness = np.where(sizes == 0, self.outlier_score**2, 0)
        values /= values.sum(axis=1, keepdims=True) * (1 + strangeness[:, None])
        values[:, -1] = strangeness / (1 + strangeness)

        sets: list[Sequence[int]] = []
        columns = np.empty(values.shape, dtype=np.int64)
        starts_by_size: dict[int, int] = {}
        for k, (members, which, _) in enumerate(levels):
            order = np.lexsort(members.T)  # binary order
            if (size := members.shape[1]) not in starts_by_size:
                starts_by_size[size] = len(sets)
                sets += members[order].tolist()
            columns[:, k] = starts_by_size[size] + np.argsort(order)[which]
        columns[:, -1] = len(sets)
        family, focal = SetFamily.of_positions(len(frame), [*sets, []]), values > 0
        starts = np.concatenate([[0], np.cumsum(focal.sum(axis=1))])
        storage = Sparse(family, starts, columns[focal], values[focal])
        dense = len(family) <= _MOST_DENSE_SETS
        return MassArray._wrap(frame, Dense(family, storage.dense()) if dense else storage)
