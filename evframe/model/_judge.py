"""The last step of a job's pipeline: from an estimator's masses to verdicts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError
from evframe.belief import CredalPartition, Frame, MassArray
from evframe.belief._mass_array import StatusRule
from evframe.belief._partition import renumbered
from evframe.belief._sets import Array, row_blocks
from evframe.doubt._blank_patterns import BlankPatterns
from evframe.doubt._correction import Correction
from evframe.doubt._ignorance import radius
from evframe.doubt._intervals import Intervals
from evframe.doubt._novelty import Novelty
from evframe.doubt._promise import Promise
from evframe.doubt._trials import Trials
from evframe.doubt._verdicts import Verdicts
from evframe.prepare._fences import Fences


class RowAnswers(NamedTuple):
    """For amounts, these are beliefs on the line, estimates and ``Intervals``."""

    masses: MassArray | Any
    labels: Array
    verdicts: Verdicts | Any = None

    @property
    def intervals(self) -> Intervals | None:
        return self.verdicts if isinstance(self.verdicts, Intervals) else None


class Chances(NamedTuple):
    """An estimator's probabilities, discounted for blanks and not yet corrected."""

    probabilities: Array
    spread: Array | None = None
    """How far the models behind them disagree on each row, if it tells."""

    def put(self, rows: Array, other: Chances) -> None:
        self.probabilities[rows] = other.probabilities
        if self.spread is not None and other.spread is not None:
            self.spread[rows] = other.spread


class Cues(NamedTuple):
    """What each row's own cells say of how far to trust its answer."""

    reliability: Array
    """The share of what matters that it has. A row of blanks has none."""
    outlier_score: Array
    is_wild: Array
    unfamiliar: Array
    """The share of what matters that it lacks in a way that the promise was not measured on."""
    lost: Array | float = 0.0
    """The share of what matters that it lacks, in whatever way."""

    @classmethod
    def none(cls, n_rows: int) -> Cues:
        return cls(np.ones(n_rows), np.zeros(n_rows), np.zeros(n_rows, bool), np.zeros(n_rows))

    @property
    def is_usual(self) -> Array:
        return (self.outlier_score <= 1) & (self.unfamiliar == 0)


class HeldOut(NamedTuple):
    """Rows with known answers, and their probabilities from models that had not learnt them."""

    probabilities: Array
    truth: Array
    is_usual: Array
    """Only such rows are promised anything."""
    trials: Trials

    def take(self, rows: Array) -> HeldOut:
        parts = self.probabilities[rows], self.truth[rows], self.is_usual[rows]
        return HeldOut(*parts, self.trials.take(rows))


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseJudge(ABC):
    """What any judge knows of the training rows, whatever its answers are."""

    novelty: Novelty | None = None
    importance: Array | None = None
    """Each column's share of what tells the labels apart, if blanks call for a discount."""
    fences: Fences | None = None
    blank_patterns: BlankPatterns | None = None

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The fields of a spec that it answers by."""

    @abstractmethod
    def names(self) -> list[str]:
        """Of the kinds of answer that a watch counts."""

    def codes(self, labels: Array) -> Array:
        """Each answer's position among those."""
        return labels


@dataclass(frozen=True, eq=False, kw_only=True)
class Judge(BaseJudge):
    """With a ``correction`` its promise is measured; without, it is estimated, or there is none."""

    frame: Frame
    promise: Promise | None = None
    correction: Correction | None = None
    cluster_positions: Array | None = None
    """Where each of the estimator's clusters stands in the frame."""
    status_rule: StatusRule = "interval_dominance"
    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    n_learnt: float | None = None
    """The independent rows that were learnt. Without it, masses only repeat the probabilities."""

    def settings(self) -> dict[str, Any]:
        terms = (
            {"risk": self.promise.risk, "per_class": self.promise.per_class} if self.promise else {}
        )
        return {"costs": self.costs, "status_rule": self.status_rule, **terms}

    def names(self) -> list[str]:
        return [*map(str, self.frame)]

    def measured(
        self,
        held: HeldOut,
        risk: float,
        per_class: bool,
        class_factors: Sequence[Array | None] = (None,),
        anchored: bool = True,
    ) -> Judge:
        weights, usual = held.trials.weights, held.take(held.is_usual)
        correction = Correction.fit(held.probabilities, held.truth, weights, class_factors)
        correction = correction.anchored(len(self.frame)) if anchored else correction
        corrected = correction(usual.probabilities)
        promise = Promise.resting_on(corrected, usual.truth, risk, per_class, usual.trials)
        return replace(self, correction=correction, promise=promise)

    def guaranteed(self, fresh: HeldOut, assurance: float) -> Judge:
        """A measured judge, with its promise proved on rows that nothing has learnt."""
        assert self.correction
        assert self.promise
        fresh = fresh.take(fresh.trials.independent_rows(len(fresh.truth)))
        fresh = fresh.take(fresh.is_usual)
        corrected = self.correction(fresh.probabilities)
        return replace(self, promise=self.promise.guaranteed(corrected, fresh.truth, assurance))

    def estimated(self, probabilities: Array, risk: float, per_class: bool) -> Judge:
        """By taking a model's own probabilities at their word."""
        return replace(self, promise=Promise.resting_on(probabilities, None, risk, per_class))

    def at_risk(self, risk: float | None, per_class: bool | None = None) -> Judge:
        if self.promise is None:
            raise InputError("This method has no probability model, so it has no risk to set.")
        by_class = self.promise.per_class if per_class is None else per_class
        risk = self.promise.risk if risk is None else risk
        return replace(self, promise=replace(self.promise, risk=risk, per_class=by_class))

    def answer(self, own: RowAnswers, cues: Cues) -> RowAnswers:
        """The verdicts on an estimator's own answers."""
        if self.correction:
            return self.from_probabilities(discounted(own.masses, cues.reliability), cues)
        return self.from_masses(self.arranged(own, cues.reliability), cues)

    def arranged(self, own: RowAnswers, reliability: Array) -> RowAnswers:
        """On the job's frame, and discounted where rows lack what matters."""
        masses, labels, _ = own
        if (places := self.cluster_positions) is None:
            masses = masses._wrap(self.frame, masses._storage)
        else:
            storage = renumbered(masses._storage, places, len(self.frame))
            masses, labels = CredalPartition._wrap(self.frame, storage), places[labels]
        return RowAnswers(
            masses.discount(reliability) if (reliability < 1).any() else masses, labels
        )

    def from_probabilities(
        self, probabilities: Array, cues: Cues, spread: Array | None = None
    ) -> RowAnswers:
        assert self.correction
        assert self.promise
        corrected, scores = self.correction(probabilities), cues.outlier_score
        unmeasured = None
        if cues.unfamiliar.any():  # after the correction, which would sharpen the rows again
            unknown, unmeasured = cues.unfamiliar[:, None], cues.unfamiliar > 0
            corrected = (1 - unknown) * corrected + unknown / len(self.frame)
        verdicts = Verdicts.promised(self.promise, corrected, scores > 1, scores, unmeasured)
        if self.n_learnt is not None:
            lost = np.maximum(cues.lost, cues.unfamiliar)
            verdicts = replace(verdicts, radii=radius(self.n_learnt, scores, spread, lost))
        labels = self.correction.weighed(probabilities).argmax(axis=1)
        return RowAnswers(verdicts.masses(self.frame), labels, verdicts)

    def from_masses(self, arranged: RowAnswers, cues: Cues) -> RowAnswers:
        masses, labels, _ = arranged
        if self.promise:
            probabilities = masses.pignistic(on_undefined="vacuous")
            outlier = is_outlier(masses) | cues.is_wild
            verdicts = Verdicts.promised(self.promise, probabilities, outlier, cues.outlier_score)
            return RowAnswers(masses, probabilities.argmax(axis=1), verdicts)
        sets, which = masses.assignment(self.status_rule)
        positions = [self.frame._positions(members) for members in sets]
        if cues.is_wild.any():
            positions += [] if [] in positions else [[]]
            which = np.where(cues.is_wild, positions.index([]), which)
        confidence = np.empty(len(masses))
        for rows in row_blocks(len(masses), len(self.frame)):
            chances = masses[rows].pignistic(on_undefined="vacuous")
            confidence[rows] = chances[np.arange(len(chances)), labels[rows]]
        verdicts = Verdicts(
            sets=positions, which=which, confidence=confidence, outlier_score=cues.outlier_score
        )
        # A certain row's label is its one answer, whatever the method's own label says.
        only = np.array([members[0] if len(members) == 1 else -1 for members in positions])[which]
        return RowAnswers(masses, np.where(only < 0, labels, only), verdicts)


def discounted(masses: MassArray, reliability: Array) -> Array:
    """The pignistic probabilities after discounting, with no need to list the focal sets."""
    kept, probabilities = reliability[:, None], masses.pignistic(on_undefined="vacuous")
    return kept * probabilities + (1 - kept) / len(masses.frame)


def is_outlier(masses: MassArray) -> Array:
    return masses._on_empty() >= masses.largest().masses[:, 0]
