"""What a job's model knows beside its estimator: how to turn its masses into verdicts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError
from evframe.belief import CredalPartition, Frame, MassArray
from evframe.belief._mass_array import StatusRule
from evframe.belief._partition import renumbered
from evframe.belief._sets import Array, row_blocks
from evframe.disk._formats import FORMAT_3
from evframe.doubt._correction import Correction
from evframe.doubt._fences import Fences
from evframe.doubt._novelty import Novelty
from evframe.doubt._promise import Promise
from evframe.doubt._verdicts import Calibration, Verdicts
from evframe.prepare._features import Feature
from evframe.prepare._preparation import Preparation


class Judged(NamedTuple):
    masses: MassArray
    labels: Array
    verdicts: Verdicts | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Judge:
    """With a ``correction`` its promise is measured; without, it is estimated, or there is none."""

    frame: Frame
    promise: Promise | None = None
    correction: Correction | None = None
    novelty: Novelty | None = None
    importance: Array | None = None
    """Each coding's share of what tells the labels apart, if blanks call for a discount."""
    places: Array | None = None
    """Where each of the estimator's clusters stands in the frame."""
    status_rule: StatusRule = "interval_dominance"
    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    fences: Fences | None = field(default=None, metadata=FORMAT_3)

    def at_risk(self, risk: float | None, per_class: bool | None = None) -> Judge:
        if self.promise is None:
            raise InputError("This method has no probability model, so it has no risk to set.")
        by_class = self.promise.per_class if per_class is None else per_class
        risk = self.promise.risk if risk is None else risk
        return replace(self, promise=replace(self.promise, risk=risk, per_class=by_class))

    def reliability(self, preparation: Preparation | None, features: Sequence[Feature]) -> Array:
        """For each row, the share of what matters that it has. A row of blanks has none."""
        if preparation is None:
            return np.ones(len(features[0].values))
        blanks = preparation.blanks(features)
        reliability = (~blanks.all(axis=1)).astype(float)
        if self.importance is not None:
            holed = np.flatnonzero(blanks.any(axis=1))
            reliability[holed] *= np.maximum(1 - blanks[holed] @ self.importance, 0)
        return reliability

    def strangeness(self, preparation: Preparation, features: Sequence[Feature]) -> Array:
        assert self.novelty
        blocks = row_blocks(len(features[0].values), self.novelty.rows.shape[1])
        parts = ([feature.take(rows) for feature in features] for rows in blocks)
        return np.concatenate([self.novelty.scores(preparation.points(part)) for part in parts])

    def fenced(
        self, preparation: Preparation | None, features: Sequence[Feature], outlier_scores: Array
    ) -> Judge:
        """With a fence around each column of numbers, if any has a wild cell."""
        if preparation is None:
            return self
        ordered = [feature for _, feature in preparation._paired(features)]
        columns = [feature.values if feature.kind == "number" else None for feature in ordered]
        fenced = replace(self, fences=Fences.fit(columns, outlier_scores))
        return fenced if fenced.wildness(preparation, features).any() else self

    def wildness(self, preparation: Preparation | None, features: Sequence[Feature]) -> Array:
        if self.fences is None or preparation is None:
            return np.zeros(len(features[0].values))
        return self.fences.wildness([f.values for _, f in preparation._paired(features)])

    def with_wild_cells(self, outlier_scores: Array, wildness: Array) -> Array:
        """A row with a wild cell is stranger than any training row that has none."""
        highest = self.fences.highest_score if self.fences else 0
        return np.where(wildness > 0, highest + wildness, outlier_scores)

    def from_probabilities(self, probabilities: Array, strangeness: Array) -> Judged:
        assert self.correction
        assert self.promise
        verdicts = Calibration(self.correction, self.promise).verdicts(probabilities, strangeness)
        return Judged(verdicts.masses(self.frame), probabilities.argmax(axis=1), verdicts)

    def from_masses(
        self, masses: MassArray, labels: Array, outlier_score: Array, wildness: Array | None = None
    ) -> Judged:
        """The method's own masses, once they are :meth:`arranged`. A wild cell makes an outlier."""
        wildness = np.zeros(len(masses)) if wildness is None else wildness
        outlier_score, wild = self.with_wild_cells(outlier_score, wildness), wildness > 0
        if self.promise:
            probabilities = masses.pignistic(on_undefined="vacuous")
            verdicts = Verdicts.promised(
                self.promise, probabilities, is_outlier(masses) | wild, outlier_score
            )
            return Judged(masses, probabilities.argmax(axis=1), verdicts)
        sets, which = masses.assignment(self.status_rule)
        if wild.any():
            sets = (*sets, *{frozenset[Any]()}.difference(sets))
            which = np.where(wild, sets.index(frozenset()), which)
        confidence = [
            np.take_along_axis(
                masses[rows].pignistic(on_undefined="vacuous"), labels[rows, None], 1
            )
            for rows in row_blocks(len(masses), len(self.frame))
        ]
        positions = [self.frame._positions(members) for members in sets]
        # A certain row's label is its one answer, whatever the method's own label says.
        only = np.array([members[0] if len(members) == 1 else -1 for members in positions])[which]
        verdicts = Verdicts(
            sets=positions,
            which=which,
            confidence=np.concatenate(confidence)[:, 0],
            outlier_score=outlier_score,
        )
        return Judged(masses, np.where(only < 0, labels, only), verdicts)

    def arranged(self, raw: Judged, reliability: Array) -> Judged:
        """On the job's frame, and discounted where rows lack what matters."""
        masses, labels, _ = raw
        if self.places is None:
            masses = masses._wrap(self.frame, masses._storage)
        else:
            storage = renumbered(masses._storage, self.places, len(self.frame))
            masses, labels = CredalPartition._wrap(self.frame, storage), self.places[labels]
        return Judged(masses.discount(reliability) if (reliability < 1).any() else masses, labels)


def discounted(masses: MassArray, reliability: Array) -> Array:
    """The pignistic probabilities after discounting, with no need to list the focal sets."""
    kept, probabilities = reliability[:, None], masses.pignistic(on_undefined="vacuous")
    return kept * probabilities + (1 - kept) / len(masses.frame)


def is_outlier(masses: MassArray) -> Array:
    return masses._on_empty() >= masses.largest().masses[:, 0]


def own_outlier_score(estimator: Any, X: Any, masses: MassArray) -> Array:
    if hasattr(estimator, "outlier_score"):
        return np.asarray(estimator.outlier_score(X), dtype=float)
    return masses._on_empty()
