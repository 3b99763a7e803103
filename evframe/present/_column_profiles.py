"""Each column at a glance, before any run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError, listed
from evframe._messages import sentence_of
from evframe.prepare._features import Feature
from evframe.prepare._hints import hints
from evframe.prepare._kinds import read_feature
from evframe.prepare._policies import EveryKind
from evframe.tables._table import Table
from evframe.tasks._roles import is_class_name, spelt_as_in
from evframe.tasks._spec import RunSpec

_BARS = 16
_MOST_CLASSES = 20
_MOST_NAMES = 200


class ColumnProfile(NamedTuple):
    kind: str
    """``number``, ``date``, ``category``, ``ordered`` or ``text``."""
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
    return profiles, [*hints(table, used, spec.id)]


def likely_target(profiles: dict[str, ColumnProfile]) -> str | None:
    """A column that is called a class; or else the last that has a few values."""
    names = [
        name for name, p in profiles.items() if not p.left_out and 2 <= p.n_values <= _MOST_CLASSES
    ]
    return next(filter(is_class_name, names), names[-1] if names else None)


def _profile(feature: Feature) -> ColumnProfile:
    values = feature.values[~feature.blank]
    profile = ColumnProfile(feature.kind, n_blanks=int(feature.blank.sum()))
    if not len(values):
        return profile
    if feature.is_categorical:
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
