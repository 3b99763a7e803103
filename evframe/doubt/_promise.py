"""Who is certain, and which answers the others could have, at a given risk."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from evframe._errors import InputError, listed, percent
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.doubt._trials import ErrorRate, Trials, upper_bound

LEAST_CONFIDENCE = 0.7
"""Below this a row's own answer is near a toss-up, however easy the rest of the table is."""
_TRIALS, _LEVELS = (100, 400), (0.8, 0.6)
"""With no assurance, a measured error rate is held to the risk at its upper bound of this level.

Among few rows, a short run of right answers is often luck, so those must show more. Between the two
numbers of trials, the level falls with their logarithm.
"""
_GUARANTEED_CUTS = 40
_ALWAYS_LISTED = 0.25  # an unsure row lists so likely an answer, even with misses to spare
_ROUNDING = 1e-9  # so that the last bits decide no tie
_MOST_ROWS = 50_000


def check_risk(risk: float) -> None:
    if not 0 < risk < 0.5:
        raise InputError(f"The risk must lie above 0 and below 0.5, such as 0.05, not {risk}.")


def check_assurance(assurance: float | None) -> None:
    if assurance is not None and not 0.5 <= assurance < 1:
        raise InputError(
            f"The assurance must be from 0.5 to below 1, such as 0.95, not {assurance}."
        )


def usual_level(n_trials: float) -> float:
    return float(np.interp(math.log(max(n_trials, 1)), np.log(_TRIALS), _LEVELS))


def rows_needed(risk: float, assurance: float | None = None) -> int:
    """How many answers, all of them right, it takes to show an error rate below the risk."""
    count = math.ceil(math.log(1 - (assurance or _LEVELS[1]), 1 - risk))
    while (1 - risk) ** count > 1 - (assurance or usual_level(count)):
        count += 1
    return count


@dataclass(frozen=True, eq=False)
class Promise:
    """At most ``risk`` of the certain rows are wrong, and at most ``risk`` of all sets miss.

    It rests on reference rows. It is measured if their ``truth`` is known and the model did not
    learn them; otherwise it is estimated, by taking their probabilities at their word.
    """

    probabilities: Array
    truth: Array | None
    risk: float = 0.05
    per_class: bool = False
    trials: Trials | None = None
    level: float | None = None
    """That of the upper bound. A model that evframe 0.2 saved has none, and keeps its own rule."""
    cuts: Array | None = None
    """For a guarantee, the confidences to try in turn. They were chosen on other rows."""
    caveats: Sequence[str] = ()
    """Why the reference rows were not as new as real ones may be."""
    order: Array | None = None
    """If the answers are grades: their positions, from least to most. Every set is then a run."""

    def __post_init__(self) -> None:
        check_risk(self.risk)

    @classmethod
    def resting_on(
        cls,
        probabilities: Array,
        truth: Array | None,
        risk: float,
        per_class: bool = False,
        trials: Trials | None = None,
    ) -> Promise:
        rows = np.arange(len(probabilities))
        if len(rows) > _MOST_ROWS:
            rows = np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]
        if truth is None:
            return cls(probabilities[rows], None, risk, per_class)
        made = cls(probabilities[rows], truth[rows], risk, per_class, trials and trials.take(rows))
        return replace(made, level=usual_level(made.n_trials))

    def guaranteed(self, probabilities: Array, truth: Array, assurance: float) -> Promise:
        """Learn then Test (Angelopoulos and others, 2021), on these fresh, independent rows.

        Cuts are tested in a fixed order until one fails. Its own rows choose only that order.
        """
        confidence = self.probabilities.max(axis=1)
        shares = np.linspace(1, 0, _GUARANTEED_CUTS + 1)[1:]
        cuts = np.quantile(confidence, shares) if len(confidence) else []
        cuts = np.unique(np.maximum([*cuts, 0], LEAST_CONFIDENCE))[::-1]
        reached = (confidence >= cuts[:, None]) * len(truth) / max(len(confidence), 1)
        start = upper_bound(reached @ (1 - confidence), reached.sum(axis=1), assurance).argmin()
        trials = Trials(scope=self._trials.scope)
        fresh = Promise.resting_on(probabilities, truth, self.risk, self.per_class, trials)
        return replace(
            fresh, level=assurance, cuts=cuts[start:], caveats=self.caveats, order=self.order
        )

    @property
    def basis(self) -> Literal["measured", "estimated"]:
        return "estimated" if self.truth is None else "measured"

    @property
    def assurance(self) -> float | None:
        return None if self.cuts is None else self.level

    @cached_property
    def n_trials(self) -> float:
        return self._trials.count(len(self.probabilities))

    @cached_property
    def least_risk(self) -> float:
        """The least risk at which any row can be certain; 1 if none ever can."""
        return float(self._error_bounds(np.arange(len(self.probabilities)))[1].min(initial=1))

    @cached_property
    def is_certain(self) -> Array:
        """Of each reference row."""
        return self.sets(self.probabilities).sum(axis=1) == 1

    @cached_property
    def is_wrong(self) -> Array:
        return np.asarray(self.probabilities.argmax(axis=1) != self.truth)

    def seen(self) -> ErrorRate:
        """How often the certain reference rows were wrong."""
        return self._trials.rate(self.is_wrong, self.is_certain)

    def shortfall(self, names: Iterable[object]) -> Message | None:
        """Why no row can be certain at this risk, if none can; and the risk that can be kept."""
        if self.truth is None:
            return None
        if self.least_risk > self.risk:
            text = (
                f"No row can be called certain at a risk of {percent(self.risk)}: {self._lack()}."
            )
            least = math.ceil(100 * self.least_risk) / 100
            if least >= 0.5:
                return Message(text)
            remedy = Remedy(f"Accept {percent(least)}", spec={"risk": least})
            return Message(f"{text} A risk of {percent(least)} can be kept.", remedy)
        sizes = zip(names, self._chances.sum(axis=0), strict=True)
        rare = [repr(str(name)) for name, size in sizes if self._allowed_misses(size) < 0]
        if self.per_class and rare:
            return Message(
                f"A promise for each class takes {math.ceil(1 / self.risk - 1)} rows of it. With "
                f"fewer, {listed(rare)} can never be ruled out, so no other answer is certain."
            )
        return None

    def sets(self, probabilities: Array, unmeasured: Array | None = None) -> Array:
        """Each row's answers, as booleans: one if it is certain, and otherwise two or more.

        An ``unmeasured`` row is unlike the reference rows, so it cannot lean on their easy ones.
        It must keep to the risk by its own probabilities, and it is never guaranteed.
        """
        holds = self._first_answers(probabilities)
        if unmeasured is not None:
            holds[unmeasured] |= self._own_answers(probabilities[unmeasured])
        if self.per_class:
            holds |= probabilities >= self._class_cuts
        unsure = holds.sum(axis=1) > 1
        holds[unsure] |= probabilities[unsure] >= self._set_cut
        return self._without_dips(holds)

    def _without_dips(self, values: Array) -> Array:
        """A grade between two others gets at least the lesser of their values."""
        if self.order is None:
            return values
        graded = values[:, self.order]
        from_below = np.maximum.accumulate(graded, axis=1)
        from_above = np.maximum.accumulate(graded[:, ::-1], axis=1)[:, ::-1]
        return np.minimum(from_below, from_above)[:, np.argsort(self.order)]

    @property
    def _trials(self) -> Trials:
        return self.trials or Trials()

    def _lack(self) -> str:
        n_rows, needed = len(self.probabilities), rows_needed(self.risk, self.assurance)
        if self.n_trials >= needed:
            return "even the most confident held-out answers were too few, or wrong too often"
        if self.assurance:
            return (
                f"that takes {needed} independent rows that are set aside, and there are {n_rows}"
            )
        if n_rows < needed:
            return f"that takes at least {needed} rows with known answers, and there are {n_rows}"
        return (
            f"that takes at least {needed} independent rows. These {n_rows:,} are tied to each "
            f"other or weigh unevenly, so they are worth only {self.n_trials:.0f}"
        )

    def _own_answers(self, probabilities: Array) -> Array:
        """The fewest answers that together have a probability of 1 - risk."""
        ranked = -np.sort(-probabilities, axis=1)
        last = (ranked.cumsum(axis=1) < 1 - self.risk).sum(axis=1)
        last = np.minimum(np.maximum(last, int(self.cuts is not None)), ranked.shape[1] - 1)
        return probabilities >= ranked[np.arange(len(ranked)), last, None] * (1 - _ROUNDING)

    def _first_answers(self, probabilities: Array) -> Array:
        """The best answer; and unless it is certain the second too, with any that tie with it."""
        labels, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        holds = labels[:, None] == np.arange(probabilities.shape[1])
        unsure = confidence < self._certain_cuts[labels]
        second = np.where(holds[unsure], 0, probabilities[unsure]).max(axis=1, keepdims=True)
        holds[unsure] = probabilities[unsure] >= second * (1 - _ROUNDING)
        return holds

    @cached_property
    def _chances(self) -> Array:
        """The chance that each class is the true one in each reference row, times its weight."""
        if self.truth is None:
            return self.probabilities
        weights = self._trials.weights_of(len(self.truth))
        is_true = self.truth[:, None] == np.arange(self.probabilities.shape[1])
        return is_true * (weights * len(weights) / max(weights.sum(), _ROUNDING))[:, None]

    @cached_property
    def _certain_cuts(self) -> Array:
        """For each label, the least confidence that is certain."""
        labels, n_classes = self.probabilities.argmax(axis=1), self.probabilities.shape[1]
        if not self.per_class:
            return np.full(n_classes, self._certain_cut(np.arange(len(labels))))
        return np.array([self._certain_cut(np.flatnonzero(labels == k)) for k in range(n_classes)])

    def _certain_cut(self, rows: Array) -> float:
        cuts, bounds = self._error_bounds(rows)
        kept = np.flatnonzero(bounds <= self.risk)
        if len(kept) and kept[-1] == len(cuts) - 1:
            return LEAST_CONFIDENCE
        cut = float(cuts[kept[-1]]) if len(kept) else np.inf
        return cut if self.truth is not None else min(cut, max(1 - self.risk, LEAST_CONFIDENCE))

    def _error_bounds(self, rows: Array) -> tuple[Array, Array]:
        """Each confidence from the highest down, and the error rate of the rows that reach it."""
        confidence = self.probabilities[rows].max(axis=1)
        n_eligible = np.count_nonzero(confidence >= LEAST_CONFIDENCE)
        order = np.argsort(-confidence)[:n_eligible]
        rows, confidence = rows[order], confidence[order]
        labels, weights = self.probabilities[rows].argmax(axis=1), self._chances[rows].sum(axis=1)
        errors, counts = np.cumsum(weights - self._chances[rows, labels]), np.cumsum(weights)
        if self.cuts is not None:
            assert self.level
            reached = np.searchsorted(-confidence, -self.cuts, side="right")
            chance = (1 - self.level) / (self.probabilities.shape[1] if self.per_class else 1)
            bounds = upper_bound(np.append(0, errors)[reached], reached, 1 - chance)
            return self.cuts, np.maximum.accumulate(bounds)
        last = np.flatnonzero(np.diff(confidence, append=0))  # rows that tie go together
        if self.truth is None:
            return confidence[last], errors[last] / counts[last]
        trials = self._trials.take(rows).running_count(len(rows))[last]
        level = self.level or (0.8 if len(self.truth) < 250 else 0.6)
        return confidence[last], upper_bound(errors[last] * (trials / counts[last]), trials, level)

    @cached_property
    def _set_cut(self) -> float:
        """The least probability that an unsure row's set takes in, for the sets to miss rarely."""
        holds = self._without_dips(self._first_answers(self.probabilities))
        open_cells = ~holds & (holds.sum(axis=1, keepdims=True) > 1)
        spare = self._allowed_misses(len(holds)) - self._chances[~holds & ~open_cells].sum()
        cut = _cut(
            self._without_dips(self.probabilities)[open_cells], self._chances[open_cells], spare
        )
        return min(cut, _ALWAYS_LISTED)

    @cached_property
    def _class_cuts(self) -> Array:
        """For each class, the least probability at which any row lists it, certain or not."""
        pairs = zip(self.probabilities.T, self._chances.T, strict=True)
        return np.array(
            [_cut(p, chance, self._allowed_misses(chance.sum())) for p, chance in pairs]
        )

    def _allowed_misses(self, n_rows: float) -> float:
        """How many sets may miss. If measured, the next trial is a miss (it is conformal)."""
        if self.truth is None:
            return self.risk * n_rows
        rows_per_trial = len(self.truth) / self.n_trials if self.n_trials else 1
        return self.risk * (n_rows + rows_per_trial) - rows_per_trial


def _cut(probabilities: Array, chances: Array, allowed: float) -> float:
    """The highest cut below which the chances sum to no more than is allowed."""
    if allowed < 0:
        return 0.0
    order = np.argsort(probabilities)
    too_many = np.cumsum(chances[order]) > allowed + _ROUNDING
    return float(probabilities[order[too_many.argmax()]]) if too_many.any() else np.inf
