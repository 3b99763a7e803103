"""How wide an interval must be, and which estimates can be used as they are, at a given risk."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from evframe._errors import percent
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.belief.line._nested import NestedIntervals
from evframe.doubt._promise import Promise, check_risk, rows_needed
from evframe.doubt._tolerance import Tolerance, check_terms
from evframe.doubt._trials import Trials, upper_bound

MOST_ROWS = 20_000
_TAIL, _ROWS_FOR_SKEW = 0.025, 100
"""The two sides are weighed at this quantile. With few rows they are taken to be alike."""
_BELL_POINTS = 4000


@dataclass(frozen=True, eq=False, kw_only=True)
class IntervalPromise:
    """At most ``risk`` of the intervals miss, and of the certain rows are off by over ``within``.

    It rests on reference rows. It is measured if their ``truth`` is known and the model did not
    learn them. Otherwise it is estimated, by taking each scale as a Gaussian's standard deviation.
    """

    estimates: Array
    scales: Array
    truth: Array | None
    is_usual: Array
    """Only such rows can be certain."""
    trials: Trials
    risk: float = 0.05
    within: float | str | None = None
    above: float | None = None
    least: float = -np.inf
    """No amount is lower."""
    is_whole: bool = False
    """Whether every amount is a whole number."""
    assurance: float | None = None
    pilot: IntervalPromise | None = None
    """For a guarantee: that of other rows, which settles all that is not to be proved."""
    caveats: Sequence[str] = ()
    """Why the reference rows were not as new as real ones may be."""

    def __post_init__(self) -> None:
        check_risk(self.risk)
        check_terms(self.within, self.above)

    @cached_property
    def n_trials(self) -> float:
        return self.trials.count(len(self.estimates))

    @property
    def basis(self) -> Literal["measured", "estimated"]:
        return "estimated" if self.truth is None else "measured"

    @property
    def tolerance(self) -> Tolerance | None:
        return None if self.within is None else Tolerance.of(self.within)

    def take(self, rows: Array) -> IntervalPromise:
        """Resting on these of its rows alone, or on a sample if they are very many."""
        if len(rows) > MOST_ROWS:
            rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS])
        return replace(
            self,
            estimates=self.estimates[rows],
            scales=self.scales[rows],
            truth=None if self.truth is None else self.truth[rows],
            is_usual=self.is_usual[rows],
            trials=self.trials.take(rows),
        )

    def guaranteed(self, fresh: IntervalPromise, assurance: float) -> IntervalPromise:
        """Proved on the rows of ``fresh``, which nothing has learnt (Wilks, 1941)."""
        fresh = fresh.take(fresh.trials.independent_rows(len(fresh.estimates)))
        trials = Trials(scope=self.trials.scope)
        return replace(fresh, trials=trials, assurance=assurance, pilot=self)

    def belief(self, estimates: Array, scales: Array) -> NestedIntervals:
        below, above = self._skew
        scores, masses = self._nest
        return NestedIntervals(
            estimates, below * scales, above * scales, scores, masses, self.least
        )

    def ends(self, estimates: Array, scales: Array) -> tuple[Array, Array]:
        low, high = self.belief(estimates, scales).interval(1 - self.risk)
        if self.is_whole:
            low = np.minimum(np.ceil(low), np.floor(estimates)) + 0.0
            high = np.maximum(np.floor(high), np.ceil(estimates)) + 0.0
        return low, high

    def chance(
        self, estimates: Array, scales: Array, low: Array | float, high: Array | float
    ) -> Array:
        """That the amount lies from ``low`` to ``high``, by the reference rows' scaled errors."""
        errors, shares = (self.pilot or self)._distribution
        if self.is_whole:
            low, high = np.ceil(low) - 0.5, np.floor(high) + 0.5
        low = np.where(low <= self.least, -np.inf, low)
        first = np.searchsorted(errors, (low - estimates) / scales, "left")
        last = np.searchsorted(errors, (high - estimates) / scales, "right")
        return np.asarray(np.maximum(shares[last] - shares[first], 0))

    def confidence(self, estimates: Array, scales: Array) -> Array:
        """The chance that each estimate is within the tolerance."""
        assert self.tolerance
        return self.chance(estimates, scales, *self.tolerance.around(estimates))

    def is_certain(self, confidence: Array, unmeasured: Array | None = None) -> Array:
        return np.asarray(
            self.certainty.sets(_will_do_or_not(confidence), unmeasured).sum(axis=1) == 1
        )

    @cached_property
    def certainty(self) -> Promise:
        """Whether an estimate will do is a question of two classes, and is promised as one."""
        assert self.tolerance
        estimates, scales = self.estimates[self.is_usual], self.scales[self.is_usual]
        probabilities = _will_do_or_not(self.confidence(estimates, scales))
        if self.truth is None:
            return Promise.resting_on(probabilities, None, self.risk)
        is_off = self.tolerance.is_exceeded(estimates, self.truth[self.is_usual]).astype(int)
        if self.pilot and self.assurance:
            pilot = replace(self.pilot, risk=self.risk, within=self.within).certainty
            return pilot.guaranteed(probabilities, is_off, self.assurance)
        return Promise.resting_on(
            probabilities, is_off, self.risk, False, self.trials.take(self.is_usual)
        )

    @cached_property
    def misses(self) -> Array:
        """Whether each reference row's interval misses its truth."""
        assert self.truth is not None
        low, high = self.ends(self.estimates, self.scales)
        return np.asarray((self.truth < low) | (self.truth > high))

    def shortfall(self) -> Message | None:
        """Why the intervals have no ends at this risk, if so; and the risk that can be kept."""
        if (least_risk := 1 - self._nest[1].sum()) <= self.risk + 1e-12:
            return None
        n_rows, n_trials = len(self.estimates), self.trials.count(len(self.estimates))
        needed = (
            rows_needed(self.risk, self.assurance)
            if self.assurance
            else math.ceil(1 / self.risk - 1)
        )
        kind = "independent rows that are set aside" if self.assurance else "held-out rows"
        lack = f"there are {n_rows}"
        if n_rows >= needed:
            lack = f"these {n_rows:,} are tied to each other, so they are worth only {n_trials:.0f}"
        text = (
            f"The intervals have no ends at a risk of {percent(self.risk)}: that takes at least "
            f"{needed} {kind}, and {lack}."
        )
        if (least := math.ceil(100 * least_risk - 1e-9) / 100) >= 0.5:
            return Message(text)
        remedy = Remedy(f"Accept {percent(least)}", spec={"risk": least})
        return Message(f"{text} A risk of {percent(least)} can be kept.", remedy)

    @cached_property
    def _errors(self) -> tuple[Array, Array]:
        """The scaled errors in rising order, and each one's share of the weight."""
        from scipy.special import ndtri

        if self.truth is None:
            shares = np.full(_BELL_POINTS, 1 / _BELL_POINTS)
            return ndtri(np.cumsum(shares) - shares / 2), shares
        errors = (self.truth - self.estimates) / self.scales
        order, weights = np.argsort(errors), self.trials.weights_of(len(errors))
        return errors[order], weights[order] / (weights.sum() or 1)

    @cached_property
    def _share_seen(self) -> float:
        """The next trial is one of n + 1, and may be worse than all the others."""
        n_trials = _BELL_POINTS if self.truth is None else self.trials.count(len(self.truth))
        return n_trials / (n_trials + 1)

    @cached_property
    def _distribution(self) -> tuple[Array, Array]:
        """The errors, and the chance of one below each. What is not seen lies at either end."""
        errors, shares = self._errors
        return errors, (1 - self._share_seen) / 2 + self._share_seen * np.append(
            0, np.cumsum(shares)
        )

    @cached_property
    def _skew(self) -> tuple[float, float]:
        """How far the errors reach below and above, against each other.

        In time they are taken to be alike, since what drifted down may drift up next.
        """
        errors, shares = (self.pilot or self)._errors
        if len(errors) < _ROWS_FOR_SKEW or (self.pilot or self).trials.periods is not None:
            return 1.0, 1.0
        low, high = np.interp([_TAIL, 1 - _TAIL], np.cumsum(shares) - shares / 2, errors)
        below = np.clip(-low / (high - low), 0.1, 0.9) if high > low else 0.5
        return float(2 * below), float(2 - 2 * below)

    @cached_property
    def _nest(self) -> tuple[Array, Array]:
        """The scores in rising order, and the mass on the interval of each."""
        (errors, shares), (below, above) = self._errors, self._skew
        scores = np.maximum(-errors / below, errors / above) * (1 + 1e-12)
        order = np.argsort(scores)
        if not self.assurance:
            return scores[order], self._share_seen * shares[order]
        n_outside = np.arange(len(scores))[::-1]
        return scores[order], np.diff(
            1 - upper_bound(n_outside, len(scores), self.assurance), prepend=0
        )


def _will_do_or_not(confidence: Array) -> Array:
    """At least even, since no row is to be certain of being off."""
    confidence = np.maximum(confidence, 0.5)
    return np.column_stack([confidence, 1 - confidence])
