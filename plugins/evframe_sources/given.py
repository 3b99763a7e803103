"""Fusion by a named rule, with reliabilities that are given."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import evframe
from evframe import EvframeWarning, InputError, MassArray, Message, Remedy
from evframe.learning import Answers, Parameter, check_parameters, report_progress, restore_state
from evframe_sources._checks import check_answers
from evframe_sources._panel import Array

_USUAL_RELIABILITY = 0.9
_OTHERS = "*"

_STATE = {"source_names_": "text[s]", "reliabilities_": "share[s]", "typical_reliability_": "share"}


class GivenSources(BaseEstimator):
    """Discounts each answer by its source's reliability, and combines each case's by a rule.

    >>> answers = Answers.of_labels([0, 0], ["ann", "bob"], ["yes", "no"])
    >>> model = GivenSources("yager", reliabilities="ann=0.9,bob=0.5").fit(answers)
    >>> model.predict_mass(answers).singletons().round(2)
    array([[0.05, 0.45]])
    """

    source_names_: list[str]
    reliabilities_: Array
    """The share of each source's masses that is kept."""

    def __init__(
        self,
        rule: Annotated[
            str, Parameter("The combination rule, such as dempster, yager, pcr6 or mean.")
        ] = "dempster",
        *,
        reliabilities: Annotated[
            float | str | Mapping[str, float],
            Parameter(
                "How far to trust the sources: one number for all, or ann=0.9,bob=0.7. "
                "*=0.5 stands for those not named.",
                ge=0,
                le=1,
            ),
        ] = _USUAL_RELIABILITY,
    ) -> None:
        self.rule = rule
        self.reliabilities = reliabilities

    def fit(self, answers: Answers, y: Any = None) -> Self:
        """Check the rule and the reliabilities against the sources. ``y`` is ignored."""
        check_parameters(self)
        check_answers(answers)
        if self.rule not in (rules := evframe.combination_rules()):
            raise InputError(f"There is no rule {self.rule!r}. The rules are {', '.join(rules)}.")
        given, names = _by_name(self.reliabilities), list(answers.source_names)
        if strangers := sorted(given.keys() - {_OTHERS, *names}):
            raise InputError(
                f"A reliability is given for {_listed(strangers)}, but the sources are "
                f"{_listed(names)}."
            )
        if _OTHERS not in given and (left := [name for name in names if name not in given]):
            raise InputError(
                f"No reliability is given for {_listed(left)}. Name every source, or add *=0.8 "
                "for the rest."
            )
        self.source_names_ = names
        self.reliabilities_ = np.array([given.get(name, given.get(_OTHERS)) for name in names])
        self.typical_reliability_ = given.get(_OTHERS, float(np.mean([*given.values()])))
        return self

    def predict_mass(self, answers: Answers) -> MassArray:
        """Each case's combined masses. A case in total conflict is vacuous, with a warning."""
        parts = [MassArray.vacuous(answers.frame, 1)]
        place, n_rows = np.zeros(answers.n_cases, dtype=np.intp), 1
        undefined: list[int] = []
        for cases, which, sources in self._batches(answers):
            combined, failed = _combined(sources, self.rule)
            undefined += cases[failed[which]].tolist()
            place[cases] = np.where(failed[which], 0, n_rows + which)
            parts.append(combined)
            n_rows += len(combined)
        if undefined:
            names = _listed([*map(answers.case_name, sorted(undefined))])
            cases_named = f"case {names}" if len(undefined) == 1 else f"cases {names}"
            message = Message(
                f"The sources are in total conflict on {cases_named}, so there is no verdict.",
                Remedy("Trust every source a little less", parameters={"reliabilities": 0.9}),
            )
            warnings.warn(message, EvframeWarning, stacklevel=2)
        return MassArray.stack(parts)[place]

    def conflict(self, answers: Answers) -> Array:
        """For each case, the mass that its discounted answers together give to the empty set."""
        conflicts = np.zeros(answers.n_cases)
        for cases, which, sources in self._batches(answers):
            conflicts[cases] = evframe.conflict(sources)[which]
        return conflicts

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        return restore_state(self, state, _STATE)

    def _batches(self, answers: Answers) -> Iterator[tuple[Array, Array, list[MassArray]]]:
        """Cases with equally many voices, each one's row, and those rows' first, second... voices.

        Padding with vacuous masses would change rules such as the mean. Cases that were answered
        alike share a row.
        """
        check_is_fitted(self)
        check_answers(answers)
        known = dict(zip(self.source_names_, self.reliabilities_, strict=True))
        trust = np.array([known.get(n, self.typical_reliability_) for n in answers.source_names])
        case, source, content, said = _voices(answers)
        n_voices = np.bincount(case, minlength=answers.n_cases)
        starts = np.cumsum(n_voices) - n_voices
        for count in np.unique(n_voices[n_voices > 0]):
            report_progress(0)
            cases = np.flatnonzero(n_voices == count)
            voices = starts[cases, None] + np.arange(count)
            patterns = np.hstack([content[voices], trust[source[voices]]])
            _, first, which = np.unique(patterns, axis=0, return_index=True, return_inverse=True)
            sources = [said[content[v]].discount(trust[source[v]]) for v in voices[first].T]
            yield cases, which.ravel(), sources


def _voices(answers: Answers) -> tuple[Array, Array, Array, MassArray]:
    """Case, source and row of masses for each source on each case: the mean of its answers."""
    said, n_sources = answers.said, len(answers.source_names)
    spoken = ~said.is_vacuous()[answers.which]
    case, source, which = (
        np.asarray(column, dtype=np.int64)[spoken]
        for column in (answers.case, answers.source, answers.which)
    )
    keys, first, voice, repeats = np.unique(
        case * n_sources + source, return_index=True, return_inverse=True, return_counts=True
    )
    content, repeated = which[first], repeats > 1
    if repeated.any():
        row, again = np.cumsum(repeated) - 1, repeated[voice]
        sums = np.zeros((row[-1] + 1, said.n_focal_sets))
        np.add.at(sums, row[voice[again]], said.masses[which[again]])
        content[repeated] = len(said) + row[repeated]
        means = sums / repeats[repeated, None]
        said = MassArray.stack([said, MassArray(said.frame, said.focal_sets, means)])
    return *np.divmod(keys, n_sources), content, said


def _combined(sources: list[MassArray], rule: str) -> tuple[MassArray, Array]:
    """The combination, and the rows where it is undefined. Those are found by halving."""
    n_rows = len(sources[0])
    try:
        if rule == "pcr6":  # it visits every choice of focal sets, and a row has far fewer
            rows = zip(*sources, strict=True)
            combined = MassArray.stack(evframe.combine(row, rule) for row in rows)
        else:
            combined = evframe.combine(sources, rule)
    except evframe.TotalConflictError:
        if n_rows == 1:
            return MassArray.vacuous(sources[0].frame, 1), np.ones(1, dtype=bool)
        halves = slice(n_rows // 2), slice(n_rows // 2, None)
        parts = [_combined([m[half] for m in sources], rule) for half in halves]
        masses, failed = zip(*parts, strict=True)
        return MassArray.stack(masses), np.concatenate(failed)
    return combined, combined.pl(combined.frame.omega) == 0


def _by_name(reliabilities: Any) -> dict[str, float]:
    if isinstance(reliabilities, str):
        parts = [part.rpartition("=") for part in reliabilities.split(",")]
        pairs = [(name.strip() or _OTHERS, value.strip()) for name, _, value in parts]
    elif isinstance(reliabilities, Mapping):
        pairs = [(str(name), value) for name, value in reliabilities.items()]
    else:
        pairs = [(_OTHERS, reliabilities)]
    given: dict[str, float] = {}
    for name, value in pairs:
        whose = "the sources" if name == _OTHERS else name
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = np.nan
        if not 0 <= number <= 1:
            raise InputError(
                f"The reliability of {whose} must be a number from 0 to 1, not {value!r}. "
                "Write one number, or ann=0.9,bob=0.7."
            )
        if name in given:
            raise InputError(f"The reliability of {whose} is given twice.")
        given[name] = number
    return given


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(names[:8]) + more
