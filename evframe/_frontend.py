"""All that the app takes from the core beside the public names. It may change in any release."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import counted, listed, percent
from evframe._messages import remedies_of
from evframe.archive._container import archive_kind
from evframe.belief._sets import Array
from evframe.belief.combining._combination import BUILT_IN_RULES
from evframe.disk._atomic import refuse_overwriting, write_text
from evframe.disk._scratch import tidy_when_ended
from evframe.files import Source, SourceTable
from evframe.learning._progress import describe_progress
from evframe.plots import Listing
from evframe.plots._theme import DARK, LIGHT, Theme, shade_of
from evframe.plugin import Algorithm, ParameterInfo
from evframe.plugin._discovery import DISABLE_VARIABLE
from evframe.prepare._features import Feature
from evframe.present._column_profiles import ColumnProfile, column_profiles, likely_target
from evframe.present._combination import Combination, combine_typed, compare_rules, road_scene
from evframe.present._failure import describe_failure
from evframe.present._groups import Group
from evframe.present._report import format_cell, format_score
from evframe.present._views import has_maps
from evframe.runs import Findings
from evframe.runs._examples import EXAMPLE_PREFIX
from evframe.runs._job_result import at_risk, with_costs
from evframe.runs._sweep import parse_values
from evframe.tables._set_notation import in_set_notation
from evframe.tables._text_guard import as_text
from evframe.tasks import TASKS
from evframe.tasks._costs import ASK
from evframe.tasks._scores import confusion_counts
from evframe.tasks._task import Task
from evframe.tasks.cluster._clustering import COUNT
from evframe.tasks.fuse._sheet import read_sheet
from evframe.tasks.fuse._sources import SOURCES

__all__ = [  # noqa: RUF022
    # Tasks, columns and runs
    "ASK", "ColumnProfile", "Group", "SOURCES", "TASKS", "Task", "at_risk",
    "column_profiles", "confusion_counts", "handled_at", "has_maps", "job_parameters",
    "likely_target", "parse_values", "with_costs", "with_values",
    # One case
    "BUILT_IN_RULES", "Combination", "case_sources", "combine_typed", "compare_rules",
    "in_set_notation", "road_scene", "with_rest_unknown",
    # Files and processes
    "DISABLE_VARIABLE", "EXAMPLE_PREFIX", "archive_kind", "refuse_overwriting",
    "tidy_when_ended", "write_text",
    # Words and colours
    "DARK", "LIGHT", "Theme", "as_text", "counted", "describe_failure", "describe_progress",
    "format_cell", "format_score", "listed", "percent", "remedies_of", "shade_of",
]  # fmt: skip


def job_parameters(algorithm: Algorithm) -> tuple[ParameterInfo, ...]:
    """With the defaults that a job starts from. It chooses any number of clusters itself."""

    def in_a_job(info: ParameterInfo) -> ParameterInfo:
        if info.name == COUNT and "auto" not in info.choices:
            return replace(info, default="auto", choices=("auto", *info.choices))
        return replace(info, default=algorithm.recommended.get(info.name, info.default))

    return tuple(map(in_a_job, algorithm.parameters()))


def columns_of(findings: Findings, *, with_ignored: bool = False) -> Sequence[Feature]:
    """The columns that the run used, in the user's units; none for opinions or dissimilarities."""
    if not findings.has_columns:
        return ()
    return findings._describing if with_ignored else findings._columns


def points_of(findings: Findings) -> Array:
    """The rows as the method saw them, for a projection."""
    return findings._points


def handled_at(findings: Findings, risk: float, per_class: bool) -> tuple[int, int | None]:
    """How many rows would be certain, and how many of those are known to be wrong."""
    verdicts = findings.result._verdicts
    assert verdicts
    assert verdicts.promise
    certain = verdicts.under(replace(verdicts.promise, risk=risk, per_class=per_class)).sizes == 1
    if (truth := findings.truth) is None:
        return int(certain.sum()), None
    return int(certain.sum()), int(
        (certain & (truth >= 0) & (truth != findings.result.labels)).sum()
    )


def with_values(findings: Findings, listing: Listing) -> Listing:
    """A listing about some rows, followed by the user's own values for them."""
    if listing.rows is None or not findings.has_columns or len(listing) > 1000:
        return listing
    rows: Array = findings.result.rows[np.asarray(listing.rows, dtype=int)]
    names = [name for name in findings.result.spec.features or () if name not in listing.columns]
    values = {name: [findings.table[name].cell(row) for row in rows] for name in names[:60]}
    return replace(listing, columns={**listing.columns, **values})


def with_rest_unknown(sources: SourceTable) -> SourceTable:
    """What a source leaves unassigned goes to the whole frame."""
    return sources._completed()


def case_sources(findings: Findings, case: int) -> SourceTable:
    """What each source said of one case, with its learnt reliability, for the editor."""
    answers = read_sheet(findings.table, findings.result.spec).answers
    about = next(item for item in findings.result.plots if item.title == SOURCES)
    assert isinstance(about, Listing)
    learnt: dict[Any, Any] = dict(
        zip(about.columns["source"], about.columns.get("reliability", ()), strict=False)
    )
    sources: dict[str, Source] = {}
    for i in np.flatnonzero(answers.case == case).tolist():
        name = title = answers.source_names[answers.source[i]]
        while title in sources:
            title = f"{title}, again"
        masses = tuple(
            (answers.frame.format(A), m) for A, m in answers.said[answers.which[i]].items()
        )
        # Below 1, or two sources that disagree would leave nothing possible.
        sources[title] = Source(title, masses, round(min(float(learnt.get(name, 0.9)), 0.99), 2))
    return SourceTable(tuple(sources.values()), tuple(map(str, answers.frame)))
