"""The three jobs. Each only builds a ``RunSpec``, and takes the one run path."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.plots import Listing
from evframe.plugin import Algorithm, Registry, discover
from evframe.prepare._features import distinct_cells
from evframe.runs._job_result import JobResult
from evframe.runs._run import run
from evframe.tables._reader import as_table
from evframe.tables._spelling import positions_among
from evframe.tables._table import Table
from evframe.tasks import TASKS
from evframe.tasks._costs import read_costs
from evframe.tasks._records import RunSpec
from evframe.tasks.classify._classification import Classification
from evframe.tasks.cluster._clustering import COUNT, Clustering
from evframe.tasks.fuse._fusion import Fusion
from evframe.tasks.fuse._sheet_layout import resolve_sheet


def cluster(
    data: Any,
    clusters: int | None = None,
    *,
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
    **options: Any,
) -> JobResult:
    """Find groups in a table, a path or a DataFrame, as ``evframe cluster`` does.

    Without ``clusters``, their number is chosen. ``options`` are fields of :class:`RunSpec`, such
    as ``risk``, ``target``, ``labels``, ``ignore``, ``categories`` and ``seed``.

    >>> sizes = {"size": [1.0, 1.2, 0.9, 1.1, 8.0, 8.2, 7.9], "soil": ["sand"] * 4 + ["clay"] * 3}
    >>> "".join(cluster(sizes, 2).to_pandas()["label"])
    'AAAABBB'
    """
    given = {**(parameters or {}), **({} if clusters is None else {COUNT: clusters})}
    return _done(
        data,
        as_table(data),
        job_spec(Clustering.name, method, given, registry, **options),
        registry,
    )


def classify(
    data: Any,
    target: str,
    *,
    costs: Any = None,
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
    **options: Any,
) -> JobResult:
    """Learn the column ``target``, as ``evframe classify`` does. Rows without it are predicted.

    ``costs`` is a table or a mapping: ``{"sick": {"well": 50, "ask": 2}, ...}`` gives, for each
    true class, the cost of each answer and of asking. ``options`` are fields of :class:`RunSpec`.
    """
    options |= {"target": target} | ({} if costs is None else {"costs": read_costs(costs)})
    spec = job_spec(Classification.name, method, parameters, registry, **options)
    return _done(data, as_table(data), spec, registry)


def fuse(
    data: Any,
    *,
    case: str | None = None,
    source: str | None = None,
    answer: str | None = None,
    truth: Any = None,
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
    **options: Any,
) -> JobResult:
    """A verdict for each case of a sheet of opinions, as ``evframe fuse`` does.

    The sheet has a column for each source, or a row for each answer. A mapping from each source's
    name to its own Series is joined by their index. ``truth`` is a column, or a table or a Series
    that gives some cases' true answers.

    >>> votes = {"pump": [7, 8], "ann": ["ok", "worn"], "bob": ["ok", "worn"], "cy": ["ok", None]}
    >>> fuse(votes, case="pump").to_pandas()["label"].tolist()
    ['ok', 'worn']
    """
    table = as_table(_with_cases_named(data))
    options |= {"id": case, "source": source, "answer": answer}
    spec = with_truth(table, job_spec(Fusion.name, method, parameters, registry, **options), truth)
    return _done(None, table, spec, registry)


def rank_methods(
    data: Any,
    target: str,
    methods: Iterable[str] = (),
    *,
    registry: Registry | None = None,
    **options: Any,
) -> Listing:
    """Classify by each method, or by all, on the very same folds. The most accurate comes first."""
    table, names = (
        as_table(data),
        [*methods] or [a.name for a in methods_for(Classification.name, registry)],
    )
    scores, remarks = {}, {}
    for name in names:
        try:
            found = classify(
                table, target, method=name, registry=registry, same_folds=True, **options
            )
            scores[name], remarks[name] = found.scores, ""
        except InputError as error:
            if len(names) == 1:
                raise
            scores[name], remarks[name] = {}, str(error)
    names.sort(key=lambda name: -scores[name].get("accuracy", -1))
    shown = ("accuracy", "balanced accuracy", "AUC", "share certain", "error of certain rows")
    columns: dict[str, Any] = {
        key: [scores[name].get(key, np.nan) for name in names] for key in shown
    }
    refusals = {"remark": [remarks[name] for name in names]} if any(remarks.values()) else {}
    return Listing("Methods on the same folds", {"method": names, **columns, **refusals})


def methods_for(task: str, registry: Registry | None = None) -> list[Algorithm]:
    """The job's default comes first."""
    return [a for a in (registry or discover()).algorithms.values() if a.task == task]


def job_method(task: str, method: str | None, registry: Registry | None = None) -> Algorithm:
    if method is None:
        if not (methods := methods_for(task, registry)):
            raise InputError(f"No plugin offers a method for {task}.")
        return methods[0]
    algorithm = (registry or discover()).algorithm(method)
    if algorithm.task != task:
        raise InputError(
            f"{method} is a method for evframe {TASKS[algorithm.task].command}. Choose from: "
            f"{', '.join(a.name for a in methods_for(task, registry))}."
        )
    return algorithm


def job_spec(
    task: str,
    method: str | None,
    parameters: Mapping[str, Any] | None,
    registry: Registry | None = None,
    **options: Any,
) -> RunSpec:
    algorithm = job_method(task, method, registry)
    for name in ("ignore", "features", "categories"):
        if isinstance(options.get(name), str):
            options[name] = [options[name]]
    settings = {**algorithm.recommended, **(parameters or {})}
    return RunSpec(algorithm.name, settings, **{"job": True, "missing": "keep", **options})


def with_truth(table: Table, spec: RunSpec, truth: Any) -> RunSpec:
    """``truth`` names a column; or it is a table of cases and their truths, which become labels."""
    is_path = (
        isinstance(truth, str | os.PathLike) and truth not in table.names and Path(truth).is_file()
    )
    if truth is None or (isinstance(truth, str) and not is_path):
        return replace(spec, target=truth or spec.target)
    if isinstance(truth, Mapping) or getattr(truth, "ndim", 2) == 1:
        by_case = dict(truth)
        truth = {"case": [*by_case], "truth": [*by_case.values()]}
    known, case = as_table(truth), resolve_sheet(table, spec)[0].id
    if case is None or len(known.columns) != 2:
        raise InputError(
            "A table of truths has two columns, case and truth, and the sheet must name its cases."
        )
    which, names = distinct_cells(table[case])
    rows, places = (
        np.unique(which, return_index=True)[1],
        positions_among(known.columns[0].text, names.tolist()),
    )
    if (places < 0).all():
        raise InputError(f"No case in {known.name} is among those of column {case!r}.")
    pairs = zip(places.tolist(), known.columns[1].text, strict=True)
    return replace(spec, row_labels={int(rows[k]): [text] for k, text in pairs if k >= 0 and text})


def _with_cases_named(data: Any) -> Any:
    """An index of whole numbers names cases too, unless it is pandas' own."""
    import pandas as pd

    if isinstance(data, Mapping) and all(isinstance(each, pd.Series) for each in data.values()):
        data = pd.concat(data, axis=1)
        return data.rename_axis(data.index.name or "case")
    return data


def _done(data: Any, table: Table, spec: RunSpec, registry: Registry | None) -> JobResult:
    return JobResult._of(run(table, spec, registry=registry), table, data)
