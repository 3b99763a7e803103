"""Comparing a new file with the rows that a model's promise rests on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evframe._errors import listed
from evframe.belief._sets import Array
from evframe.doubt._novelty import FALSE_ALARMS
from evframe.doubt._profile import MOST_ROWS, Counts, Profile, largest_gap
from evframe.doubt._trials import Trials
from evframe.prepare._features import Feature

_CHANCE_OF_COLUMNS, _CHANCE_OF_ANSWERS = 0.03, 0.005
_LARGE_IN_ANSWERS = 0.4
"""Cohen's h. It is more than a column's, since the folds' models answer unlike the final one."""
_HARMFUL = 0.03
"""The share of what matters that must have changed, for the promise to be withdrawn."""
_MOST_DESCRIBED = 4


class Survey(NamedTuple):
    """All that is needed of a file, or of one part of it."""

    columns: Sequence[Counts]
    answers: Array
    outliers: float

    def plus(self, other: Survey) -> Survey:
        columns = [a.plus(b) for a, b in zip(self.columns, other.columns, strict=True)]
        return Survey(columns, self.answers + other.answers, self.outliers + other.outliers)


class Drift(NamedTuple):
    objections: Sequence[str] = ()
    """Changes that withdraw the promise."""
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Watch:
    profiles: Sequence[Profile] = ()
    answers: Array
    """How many trials got each label."""
    outliers: float = 0.0
    trials_per_row: float = 1.0
    """Assumed of a new file that does not name its groups."""

    @classmethod
    def fit(
        cls,
        columns: Sequence[tuple[Feature, float]],
        labels: Array,
        is_outlier: Array,
        n_labels: int,
        trials: Trials,
    ) -> Watch:
        """``columns`` are features with their importance."""
        rows, weights = _sample(trials, len(labels))
        grouped = Trials(groups=trials.groups if trials.scope else None)  # copies have no scope
        return cls(
            profiles=tuple(Profile.fit(f, float(share), rows, weights) for f, share in columns),
            answers=np.bincount(labels[rows], weights, n_labels),
            outliers=float(weights @ is_outlier[rows]),
            trials_per_row=grouped.count(len(labels)) / len(labels),
        )

    def survey(
        self, columns: Sequence[Feature], labels: Array, is_outlier: Array, trials: Trials
    ) -> Survey:
        rows, weights = _sample(trials, len(labels))
        weights = weights * self.trials_per_row if trials.groups is None else weights
        by_name = {feature.name: feature for feature in columns}
        return Survey(
            [each.counts(by_name[each.name].take(rows), weights) for each in self.profiles],
            np.bincount(labels[rows], weights, len(self.answers)),
            float(weights @ is_outlier[rows]),
        )

    def drift(self, survey: Survey, labels: Sequence[str]) -> Drift:
        changes = {}
        for profile, counts in zip(self.profiles, survey.columns, strict=True):
            share = (profile.importance + 1 / len(self.profiles)) / 2
            if change := profile.change(counts, _CHANCE_OF_COLUMNS * share):
                changes[profile.name] = change
        ranked = sorted(changes, key=lambda name: -changes[name].harm)
        named = "; ".join(f"{name!r} {changes[name].text}" for name in ranked[:_MOST_DESCRIBED])
        if rest := ranked[_MOST_DESCRIBED:]:
            named += f"; and also {listed(map(repr, rest), 20)}"
        objections, notes = [*self._in_answers(survey, labels)], []
        if sum(change.harm for change in changes.values()) >= _HARMFUL:
            objections.insert(0, f"Columns that the model relies on have changed: {named}.")
        elif changes and objections:  # slight as they seemed, they are the likely cause
            objections.insert(0, f"Columns have changed: {named}.")
        elif changes:
            notes.append(f"Columns that matter little have changed: {named}.")
        return Drift(objections, notes)

    def _in_answers(self, survey: Survey, labels: Sequence[str]) -> Iterator[str]:
        n_before, n_now = self.answers.sum(), survey.answers.sum()
        before = np.array([max(self.outliers, FALSE_ALARMS * n_before)])
        limits = _CHANCE_OF_ANSWERS, _LARGE_IN_ANSWERS
        gap = largest_gap(before, n_before, np.array([survey.outliers]), n_now, *limits)
        if gap and gap.now > gap.before:
            yield f"Outliers are {gap._replace(before=self.outliers / n_before)}."
        if gap := largest_gap(self.answers, n_before, survey.answers, n_now, *limits):
            yield f"The mix of answers has changed: {labels[gap.event]!r} is the label of {gap}."


def _sample(trials: Trials, n_rows: int) -> tuple[Array, Array]:
    """Rows enough to show any large change, and what each is worth in independent trials."""
    rows = np.flatnonzero(trials.weights_of(n_rows))
    if len(rows) > MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
    chosen = replace(trials.take(rows), overdispersion=1.0)
    weights = chosen.weights_of(len(rows))
    return rows, weights * chosen.count(len(rows)) / max(weights.sum(), 1e-300)
