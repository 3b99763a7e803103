"""Each row's estimate, interval and status."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evframe.belief._sets import Array
from evframe.belief.line._nested import NestedIntervals
from evframe.doubt._interval_promise import IntervalPromise
from evframe.doubt._trials import ErrorRate, Trials


@dataclass(frozen=True, eq=False, kw_only=True)
class Intervals:
    """The verdicts on amounts. All that depends on the risk is worked out from the promise."""

    estimates: Array
    scales: Array
    """How far off each estimate is likely to be."""
    outlier_score: Array
    promise: IntervalPromise
    extras: Mapping[str, Array] = field(default_factory=dict)
    """Further columns of the result table, by name."""
    unmeasured: Array | None = None
    """Whether each row is of a kind that the promise was not measured on."""
    trials: Trials | None = None
    """How the rows count in scores."""

    def under(self, promise: IntervalPromise) -> Intervals:
        return replace(self, promise=promise)

    @property
    def belief(self) -> NestedIntervals:
        return self.promise.belief(self.estimates, self.scales)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        return self.promise.ends(self.estimates, self.scales)

    @cached_property
    def confidence(self) -> Array:
        return self.promise.confidence(self.estimates, self.scales)

    @property
    def is_outlier(self) -> Array:
        return self.outlier_score > 1

    @cached_property
    def is_certain(self) -> Array:
        if self.promise.within is None:
            return np.zeros(len(self.estimates), dtype=bool)
        return self.promise.is_certain(self.confidence, self.unmeasured) & ~self.is_outlier

    def status(self) -> Array:
        others = "usual" if self.promise.within is None else "ambiguous"
        names = np.array([others, "certain", "outlier"])
        return names[self.is_certain + 2 * self.is_outlier]

    def above(self, limit: float) -> tuple[Array, Array, Array]:
        """The belief, the chance and the plausibility that each amount is more than the limit."""
        start = np.floor(limit) + 0.5 if self.promise.is_whole else np.nextafter(limit, np.inf)
        bel, pl = self.belief.bel(start, np.inf), self.belief.pl(start, np.inf)
        chance = self.promise.chance(self.estimates, self.scales, start, np.inf)
        return bel, np.clip(chance, bel, pl), pl

    def misses(self, truth: Array) -> Array:
        return np.asarray((truth < self.ends[0]) | (truth > self.ends[1]))

    def is_off(self, truth: Array) -> Array:
        """By more than the tolerance."""
        if tolerance := self.promise.tolerance:
            return tolerance.is_exceeded(self.estimates, truth)
        return np.zeros(len(truth), dtype=bool)

    def seen(self, truth: Array) -> tuple[ErrorRate, ErrorRate]:
        """How often the intervals miss, and the certain rows are off, where the truth is known."""
        trials, known = self.trials or Trials(), ~np.isnan(truth)
        off = trials.rate(self.is_off(truth), known & self.is_certain)
        return trials.rate(self.misses(truth), known), off
