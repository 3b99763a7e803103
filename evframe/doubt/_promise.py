"""Who is certain, and which answers the others could have, at a given risk."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from evframe._errors import InputError, listed, percent
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array

LEAST_CONFIDENCE = 0.7
"""Below this a row's own answer is near a toss-up, however easy the rest of the table is."""
ASSURANCE, ASSURANCE_OF_MANY, MANY_ROWS = 0.8, 0.6, 250
"""A measured error rate is held to the risk at its upper bound of this confidence.

Among few rows, a short run of right answers is often luck, so those must show more.
"""
_ALWAYS_LISTED = 0.25  # an unsure row lists so likely an answer, even with misses to spare
_ROUNDING = 1e-9  # so that the last bits decide no tie
_MOST_ROWS = 50_000


def check_risk(risk: float) -> None:
    if not 0 < risk < 0.5:
        raise InputError(f"The risk must lie above 0 and below 0.5, such as 0.05, not {risk}.")


def rows_needed(risk: float) -> int:
    """How many answers, all of them right, it takes to show an error rate below the risk."""
    among_few = math.ceil(math.log(1 - ASSURANCE, 1 - risk))
    among_many = math.ceil(math.log(1 - ASSURANCE_OF_MANY, 1 - risk))
    return min(among_few, max(among_many, MANY_ROWS))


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

    def __post_init__(self) -> None:
        check_risk(self.risk)

    @classmethod
    def resting_on(
        cls, probabilities: Array, truth: Array | None, risk: float, per_class: bool = False
    ) -> Promise:
        rows = np.arange(len(probabilities))
        if len(rows) > _MOST_ROWS:
            rows = np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]
        return cls(probabilities[rows], None if truth is None else truth[rows], risk, per_class)

    @property
    def basis(self) -> Literal["measured", "estimated"]:
        return "estimated" if self.truth is None else "measured"

    @cached_property
    def least_risk(self) -> float:
        """The least risk at which any row can be certain; 1 if none ever can."""
        return float(self._error_bounds(np.arange(len(self.probabilities)))[1].min(initial=1))

    def shortfall(self, names: Iterable[object]) -> Message | None:
        """Why no row can be certain at this risk, if none can; and the risk that can be kept."""
        if self.truth is None:
            return None
        n_rows, needed = len(self.truth), rows_needed(self.risk)
        if self.least_risk > self.risk:
            cause = (
                f"that takes at least {needed} rows with known answers, and there are {n_rows}"
                if n_rows < needed
                else "even the most confident held-out answers were too few, or wrong too often"
            )
            text = f"No row can be called certain at a risk of {percent(self.risk)}: {cause}."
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

    def sets(self, probabilities: Array) -> Array:
        """Each row's answers, as booleans: one if it is certain, and otherwise two or more."""
        holds = self._first_answers(probabilities)
        if self.per_class:
            holds |= probabilities >= self._class_cuts
        unsure = holds.sum(axis=1) > 1
        holds[unsure] |= probabilities[unsure] >= self._set_cut
        return holds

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
        """The chance that each class is the true one, in each reference row."""
        if self.truth is None:
            return self.probabilities
        return (self.truth[:, None] == np.arange(self.probabilities.shape[1])).astype(float)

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
        labels = self.probabilities[rows].argmax(axis=1)
        errors = np.cumsum(1 - self._chances[rows, labels])
        last = np.flatnonzero(np.diff(confidence, append=0))  # rows that tie go together
        errors, counts = errors[last], last + 1
        if self.truth is None:
            return confidence[last], errors / counts
        from scipy.special import betaincinv

        # Clopper and Pearson's upper bound. With no row right it is 1, but a shape of 0 gives NaN.
        assurance = ASSURANCE if len(self.truth) < MANY_ROWS else ASSURANCE_OF_MANY
        n_right = np.maximum(counts - errors, _ROUNDING)
        return confidence[last], betaincinv(errors + 1, n_right, assurance)

    @cached_property
    def _set_cut(self) -> float:
        """The least probability that an unsure row's set takes in, for the sets to miss rarely."""
        holds = self._first_answers(self.probabilities)
        open_cells = ~holds & (holds.sum(axis=1, keepdims=True) > 1)
        spare = self._allowed_misses(len(holds)) - self._chances[~holds & ~open_cells].sum()
        cut = _cut(self.probabilities[open_cells], self._chances[open_cells], spare)
        return min(cut, _ALWAYS_LISTED)

    @cached_property
    def _class_cuts(self) -> Array:
        """For each class, the least probability at which any row lists it, certain or not."""
        pairs = zip(self.probabilities.T, self._chances.T, strict=True)
        return np.array(
            [_cut(p, chance, self._allowed_misses(chance.sum())) for p, chance in pairs]
        )

    def _allowed_misses(self, n_rows: float) -> float:
        """How many sets may miss. If measured, the next row counts as a miss (it is conformal)."""
        return self.risk * n_rows if self.truth is None else self.risk * (n_rows + 1) - 1


def _cut(probabilities: Array, chances: Array, allowed: float) -> float:
    """The highest cut below which the chances sum to no more than is allowed."""
    if allowed < 0:
        return 0.0
    order = np.argsort(probabilities)
    too_many = np.cumsum(chances[order]) > allowed + _ROUNDING
    return float(probabilities[order[too_many.argmax()]]) if too_many.any() else np.inf
