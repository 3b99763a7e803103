"""Each column at a glance, before any run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError, listed
from evframe._messages import sentence_of
from evframe.prepare._features import Feature
from evframe.prepare._hints import hints
from evframe.prepare._kinds import read_feature, unusable
from evframe.tables._table import Table
from evframe.tasks._records import RunSpec
from evframe.tasks._roles import is_class_name, spelt_as_in

_BARS = 16
_MOST_CLASSES = 20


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
    """And what a job would point out about the columns that it uses."""
    spec, profiles, used = spelt_as_in(table, spec), {}, []
    for column in table:
        try:
            feature, reason = unusable(table, column.name, spec)
            reason = (
                "it names the rows"
                if column.role == "id" and column.name not in spec.categories
                else reason
            )
            if (
                feature
                and not reason
                and column.name not in (*spec.ignore, spec.target, spec.labels)
            ):
                used.append(feature)
            if feature or column.kind == "number":
                profiles[column.name] = _profile(
                    feature or read_feature(table, column.name, spec), reason
                )
            else:
                summary = listed(dict.fromkeys(filter(None, column.text[:3])), 3)
                profiles[column.name] = ColumnProfile(
                    column.kind, reason, "", int((column.text == "").sum()), summary=summary
                )
        except InputError as error:
            profiles[column.name] = ColumnProfile(column.kind, problem=sentence_of(error))
    return profiles, [*hints(table, used, spec.id)]


def likely_target(profiles: dict[str, ColumnProfile]) -> str | None:
    """A column that is called a class; or else the last that has a few values."""
    names = [
        name for name, p in profiles.items() if not p.left_out and 2 <= p.n_values <= _MOST_CLASSES
    ]
    return next(filter(is_class_name, names), names[-1] if names else None)


def _profile(feature: Feature, left_out: str) -> ColumnProfile:
    values, n_blanks = feature.values[~feature.blank], int(feature.blank.sum())
    if not len(values):
        return ColumnProfile(feature.kind, left_out, n_blanks=n_blanks)
    if feature.is_categorical:
        counts = np.bincount(values, minlength=len(feature.categories))
        order = (
            np.arange(len(counts))
            if feature.kind == "ordered"
            else np.argsort(-counts, kind="stable")
        )
        categories, counts = [feature.categories[k] for k in order[:200]], counts[order]
        summary = (
            " < ".join(categories)
            if feature.kind == "ordered"
            else listed(map(feature.text, order), 4)
        )
        return ColumnProfile(
            feature.kind,
            left_out,
            "",
            n_blanks,
            len(counts),
            (counts[:_BARS] / counts.max()).tolist(),
            summary,
            categories,
        )
    sample = values[:: len(values) // 20_000 + 1]
    distinct, counts = np.unique(sample, return_counts=True)
    if len(distinct) > _BARS:
        counts = np.histogram(np.clip(sample, *np.quantile(sample, [0.005, 0.995])), _BARS)[0]
    least, most, median = map(feature.text, (values.min(), values.max(), np.median(sample)))
    summary = f"{least} to {most}, median {median}"
    names = [*map(feature.text, distinct[:200])]
    return ColumnProfile(
        feature.kind,
        left_out,
        "",
        n_blanks,
        len(distinct),
        (counts / counts.max()).tolist(),
        summary,
        names,
    )
