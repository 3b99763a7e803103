"""Fusion by a named rule, with reliabilities that are given."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple, Self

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
_TOTAL_CONFLICT = "total conflict"

_STATE = {"source_names_": "text[s]", "reliabilities_": "share[s]", "typical_reliability_": "share"}


class _Batch(NamedTuple):
    cases: Array
    which: Array
    """Each case's row in the sources."""
    sources: list[MassArray]
    """The rows' first voices, their second ones, and so on."""
    weights: list[float] | None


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
        weights: Annotated[
            str | Mapping[str, float] | None,
            Parameter(
                "How much each source counts, as ann=2,bob=1. The mean, Murphy's rule and "
                "evidential reasoning take them as shares, and other rules as discounts.",
                advanced=True,
            ),
        ] = None,
        rule_parameters: Annotated[
            str | Mapping[str, Any] | None,
            Parameter("Those of a plugin's rule, as NAME=VALUE,NAME=VALUE.", advanced=True),
        ] = None,
    ) -> None:
        self.rule = rule
        self.reliabilities = reliabilities
        self.weights = weights
        self.rule_parameters = rule_parameters

    def fit(self, answers: Answers, y: Any = None) -> Self:
        """Check the rule and the reliabilities against the sources. ``y`` is ignored."""
        check_parameters(self)
        check_answers(answers)
        if self.rule not in (rules := evframe.combination_rules()):
            raise InputError(f"There is no rule {self.rule!r}. The rules are {', '.join(rules)}.")
        given, names = _by_name(self.reliabilities), list(answers.source_names)
        weights = _by_name(self.weights or {}, "weight", np.inf)
        for what, named in (("reliability", given), ("weight", weights)):
            if strangers := sorted(named.keys() - {_OTHERS, *names}):
                raise InputError(
                    f"A {what} is given for {_listed(strangers)}, but the sources are "
                    f"{_listed(names)}."
                )
        self._settings()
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
        """Each case's combined masses. One that the rule cannot take is vacuous, with a warning."""
        parts = [MassArray.vacuous(answers.frame, 1)]
        place, n_rows = np.zeros(answers.n_cases, dtype=np.intp), 1
        faults, settings = np.full(answers.n_cases, "", dtype=object), self._settings()
        for cases, which, sources, weights in self._batches(answers):
            combined, found = _combined(sources, self.rule, {"weights": weights, **settings})
            faults[cases] = found[which]
            place[cases] = np.where(faults[cases] == "", n_rows + which, 0)
            parts.append(combined)
            n_rows += len(combined)
        is_refused = (faults != "") & (faults != _TOTAL_CONFLICT)
        if is_refused.any():
            fault = faults[is_refused][0]
            if is_refused[answers.case].all():
                raise InputError(fault)
            text = f"The rule cannot take {_cases(answers, is_refused)}, so there is no verdict."
            warnings.warn(f"{text} {fault}", EvframeWarning, stacklevel=2)
        if (is_torn := faults == _TOTAL_CONFLICT).any():
            message = Message(
                f"The sources are in total conflict on {_cases(answers, is_torn)}, so there is no "
                "verdict.",
                Remedy("Trust every source a little less", parameters={"reliabilities": 0.9}),
            )
            warnings.warn(message, EvframeWarning, stacklevel=2)
        return MassArray.stack(parts)[place]

    def conflict(self, answers: Answers) -> Array:
        """For each case, the mass that its discounted answers together give to the empty set."""
        conflicts = np.zeros(answers.n_cases)
        for cases, which, sources, _ in self._batches(answers):
            conflicts[cases] = evframe.conflict(sources)[which]
        return conflicts

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        return restore_state(self, state, _STATE)

    def _settings(self) -> dict[str, Any]:
        """The rule's own parameters, with any text read as the rule declares."""
        declared = evframe.combination_rules()[self.rule].parameters()
        infos, settings = {info.name: info for info in declared}, {}
        for name, value in _pairs(self.rule_parameters or {}):
            if name not in infos:
                raise InputError(
                    f"The rule {self.rule} has no parameter {name!r}. The parameters are "
                    f"{_listed([*infos, 'rule', 'reliabilities', 'weights'])}."
                )
            settings[name] = infos[name].parse(value) if isinstance(value, str) else value
            infos[name].check(settings[name])
        return settings

    def _batches(self, answers: Answers) -> Iterator[_Batch]:
        """Cases with equally many voices, of the same weights.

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
        given = _by_name(self.weights or {}, "weight", np.inf)
        weights = np.array([given.get(n, given.get(_OTHERS, 1)) for n in answers.source_names])

        def batch(cases: Array, voices: Array) -> _Batch:
            report_progress(0)
            patterns = np.hstack([content[voices], trust[source[voices]]])
            _, first, which = np.unique(patterns, axis=0, return_index=True, return_inverse=True)
            sources = [said[content[v]].discount(trust[source[v]]) for v in voices[first].T]
            shares = weights[source[voices[0]]].tolist() if given else None
            return _Batch(cases, which.ravel(), sources, shares)

        for count in np.unique(n_voices[n_voices > 0]):
            cases = np.flatnonzero(n_voices == count)
            voices = starts[cases, None] + np.arange(count)
            if not given:
                yield batch(cases, voices)
                continue
            kinds = np.unique(weights[source[voices]], axis=0, return_inverse=True)[1].ravel()
            for kind in range(kinds.max() + 1):
                yield batch(cases[kinds == kind], voices[kinds == kind])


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


def _combined(
    sources: list[MassArray], rule: str, settings: dict[str, Any]
) -> tuple[MassArray, Array]:
    """The combination, and for each row why it has none, if so. Those rows are found by halving."""
    n_rows = len(sources[0])
    try:
        if rule == "pcr6":  # it visits every choice of focal sets, and a row has far fewer
            rows = zip(*sources, strict=True)
            combined = MassArray.stack(evframe.combine(row, rule, **settings) for row in rows)
        else:
            combined = evframe.combine(sources, rule, **settings)
    except InputError as error:
        if n_rows == 1:
            fault = _TOTAL_CONFLICT if isinstance(error, evframe.TotalConflictError) else str(error)
            return MassArray.vacuous(sources[0].frame, 1), np.array([fault], dtype=object)
        halves = slice(n_rows // 2), slice(n_rows // 2, None)
        parts = [_combined([m[half] for m in sources], rule, settings) for half in halves]
        masses, failed = zip(*parts, strict=True)
        return MassArray.stack(masses), np.concatenate(failed)
    is_empty = combined.pl(combined.frame.omega) == 0
    return combined, np.where(is_empty, _TOTAL_CONFLICT, "").astype(object)


def _pairs(values: Any) -> list[tuple[str, Any]]:
    if isinstance(values, str):
        parts = [part.rpartition("=") for part in values.split(",")]
        return [(name.strip() or _OTHERS, value.strip()) for name, _, value in parts]
    if isinstance(values, Mapping):
        return [(str(name), value) for name, value in values.items()]
    return [(_OTHERS, values)]


def _by_name(values: Any, what: str = "reliability", most: float = 1) -> dict[str, float]:
    given: dict[str, float] = {}
    for name, value in _pairs(values):
        whose = "the sources" if name == _OTHERS else name
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = np.nan
        if not 0 <= number <= most or np.isinf(number):
            bounds = f"from 0 to {most}" if most < np.inf else "of 0 or more"
            raise InputError(
                f"The {what} of {whose} must be a number {bounds}, not {value!r}. "
                "Write one number, or ann=0.9,bob=0.7."
            )
        if name in given:
            raise InputError(f"The {what} of {whose} is given twice.")
        given[name] = number
    return given


def _cases(answers: Answers, chosen: Array) -> str:
    names = [*map(answers.case_name, np.flatnonzero(chosen).tolist())]
    return f"case {names[0]}" if len(names) == 1 else f"cases {_listed(names)}"


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(names[:8]) + more
