"""Each column at a glance, before any run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError, listed
from evframe._messages import sentence_of
from evframe.prepare._features import Feature
from evframe.prepare._hints import hints
from evframe.prepare._kinds import read_feature
from evframe.prepare._parts import parts_of
from evframe.prepare._policies import EveryKind
from evframe.tables._spelling import truth_of
from evframe.tables._table import Table
from evframe.tasks._roles import is_class_name, spelt_as_in
from evframe.tasks._spec import RunSpec
from evframe.tasks._target import check_classes_in

_BARS = 16
_MOST_CLASSES, _MOST_NUMBERED_CLASSES = 20, 10
_OUTCOME = re.compile(
    r"(?i)(is[\W_]?)?(y|target|outcome|result|response|status|diagnosis|churn(ed)?|attrition|exited|fraud"
    r"|default(ed)?|survived|(sale[\W_]?)?price)"
)
_OUTCOME_IF_LAST = re.compile(r"(?i).*(amount|price|cost|value|rent|salary|sales|revenue|score)")
_MOST_NAMES, _MOST_TEXTS = 200, 2000


class ColumnProfile(NamedTuple):
    kind: str
    """``number``, ``date``, ``category``, ``ordered``, ``choices`` or ``text``."""
    left_out: str = ""
    """Why a job leaves it out, unless told otherwise."""
    problem: str = ""
    """Why a job would refuse it."""
    n_blanks: int = 0
    n_values: int = 0
    """How many distinct values its first rows have."""
    bars: Sequence[float] = ()
    """A histogram, or the commonest categories, with 1 for the tallest."""
    summary: str = ""
    categories: Sequence[str] = ()
    holds_amounts: bool = False
    """Whether to predict it is a regression."""


def column_profiles(table: Table, spec: RunSpec) -> tuple[dict[str, ColumnProfile], list[str]]:
    """Each column's profile, and what a job would point out about those that it uses."""
    spec, profiles, used = spelt_as_in(table, spec), {}, []
    for column in table:
        try:
            feature, reason = EveryKind().offer(table, column.name, spec)
            if feature and column.name not in (*spec.ignore, spec.target, spec.labels):
                used.append(feature)
            if feature or column.kind == "number":
                shown = _profile(feature or read_feature(table, column.name, spec))
            else:
                summary = listed(dict.fromkeys(filter(None, column.text[:3])), 3)
                n_blanks = int((column.text == "").sum())
                shown = ColumnProfile(column.kind, n_blanks=n_blanks, summary=summary)
            profiles[column.name] = shown._replace(left_out=reason)
        except InputError as error:
            profiles[column.name] = ColumnProfile(column.kind, problem=sentence_of(error))
    if spec.target:
        holds_amounts = _holds_amounts(table, spec.target, spec)
        profiles[spec.target] = profiles[spec.target]._replace(holds_amounts=holds_amounts)
    return profiles, [*hints(table, used, spec.id)]


def likely_target(profiles: dict[str, ColumnProfile]) -> str | None:
    """One that is named as an outcome, or the last if it has few values, or the first yes or no."""
    usable = {
        name: profile
        for name, profile in profiles.items()
        if not profile.left_out and profile.n_values >= 2 and profile.kind not in ("date", "text")
    }
    few = [name for name, profile in usable.items() if profile.n_values <= _MOST_CLASSES]
    last = [*usable][-1:]
    candidates = (
        *filter(is_class_name, few),
        *(name for name in reversed(usable) if _OUTCOME.fullmatch(name)),
        *filter(_OUTCOME_IF_LAST.fullmatch, last),
        *(name for name in last if name in few and not _is_a_count(usable[name])),
        *(name for name in few if _is_yes_or_no(usable[name])),
        *last,
    )
    return next(iter(candidates), None)


def _is_a_count(profile: ColumnProfile) -> bool:
    return profile.kind == "number" and profile.n_values > _MOST_NUMBERED_CLASSES


def _is_yes_or_no(profile: ColumnProfile) -> bool:
    return profile.n_values == 2 and {*map(truth_of, profile.categories)} == {True, False}


def _holds_amounts(table: Table, name: str, spec: RunSpec) -> bool:
    try:
        check_classes_in(table, replace(spec, target=name, labels=None), learnt=True)
    except InputError:
        return name not in spec.orders
    return False


def _profile(feature: Feature) -> ColumnProfile:
    values = feature.values[~feature.blank]
    profile = ColumnProfile(feature.kind, n_blanks=int(feature.blank.sum()))
    if not len(values):
        return profile
    if feature.kind == "text":
        texts = map(feature.text, values[:: len(values) // _MOST_TEXTS + 1])
        lengths = np.array([len(parts_of(feature, text)) for text in texts])
        distinct, names, counts = np.unique(values), [], np.histogram(lengths, _BARS)[0]
        summary = f"about {np.median(lengths):.0f} words: {feature.text(values[0])}"
    elif feature.is_categorical:
        counts, is_ordered = (
            np.bincount(values, minlength=len(feature.categories)),
            feature.kind == "ordered",
        )
        distinct = np.arange(len(counts)) if is_ordered else np.argsort(-counts, kind="stable")
        names, counts = [*map(feature.text, distinct[:_MOST_NAMES])], counts[distinct]
        summary = " < ".join(names) if is_ordered else listed(map(feature.text, distinct), 4)
    else:
        sample = values[:: len(values) // 20_000 + 1]
        distinct, counts = np.unique(sample, return_counts=True)
        if len(distinct) > _BARS:
            counts = np.histogram(np.clip(sample, *np.quantile(sample, [0.005, 0.995])), _BARS)[0]
        least, most, median = map(feature.text, (values.min(), values.max(), np.median(sample)))
        names, summary = (
            [*map(feature.text, distinct[:_MOST_NAMES])],
            f"{least} to {most}, median {median}",
        )
    bars = (counts[:_BARS] / counts.max()).tolist()
    return profile._replace(n_values=len(distinct), bars=bars, summary=summary, categories=names)
