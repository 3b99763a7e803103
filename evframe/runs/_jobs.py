"""The jobs. Each only builds a ``RunSpec``, and takes the one run path."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal

import numpy as np

from evframe._errors import InputError, check_choice
from evframe.plots import Listing
from evframe.plugin import Algorithm, Registry, discover
from evframe.runs._job_result import JobResult
from evframe.runs._run import run
from evframe.tables._reader import TableLike, as_table
from evframe.tasks import TASKS
from evframe.tasks._spec import RunSpec
from evframe.tasks.classify._classification import Classify
from evframe.tasks.cluster._clustering import Cluster
from evframe.tasks.fuse._fusion import Fuse
from evframe.tasks.regress._regression import Regress


def cluster(
    data: TableLike,
    clusters: int | None = None,
    *,
    target: str | None = None,
    labels: str | None = None,
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    risk: float = 0.05,
    id: str | None = None,
    ignore: Sequence[str] = (),
    features: Sequence[str] | None = None,
    categories: Sequence[str] = (),
    orders: Mapping[str, Sequence[str]] | None = None,
    missing: Literal["keep", "impute", "drop", "refuse"] = "keep",
    missing_codes: Mapping[str, Sequence[Any]] | None = None,
    text: Sequence[str] = (),
    seed: int = 0,
    registry: Registry | None = None,
    **options: Any,
) -> JobResult:
    """Find groups in a table, as ``evframe cluster`` does.

    Parameters
    ----------
    data
        A table, a path, a DataFrame, a dictionary of columns, records or an array.
    clusters
        How many groups. Otherwise their number is chosen.
    target
        A column of known classes, only to compare against.
    labels
        A column of what is known of some rows: ``a``, ``a|b`` or nothing.
    method, parameters
        Another method than the recommended one, by name, and values for its parameters.
    risk
        The share of the certain rows that may be wrong.
    id, ignore, features
        The column that names the rows; columns to leave out; the only columns to use.
    categories, orders
        Columns whose numbers are codes; for a column, its categories from least to most.
    text
        Columns to read for their words, beside those that are recognised as text.
    missing, missing_codes
        What becomes of rows with blanks; for a column, the values that mean "blank" there.
    seed, registry, options
        The random seed; the plugins, if not the installed ones; other fields of :class:`RunSpec`.

    Examples
    --------
    >>> sizes = {"size": [1.0, 1.2, 0.9, 1.1, 8.0, 8.2, 7.9], "soil": ["sand"] * 4 + ["clay"] * 3}
    >>> "".join(cluster(sizes, 2).to_pandas()["label"])
    'AAAABBB'
    """
    return _job(Cluster.name, **locals())


def classify(
    data: TableLike,
    target: str,
    *,
    costs: TableLike | None = None,
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    risk: float = 0.05,
    per_class: bool = False,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    assurance: float | None = None,
    reasons: bool = False,
    id: str | None = None,
    ignore: Sequence[str] = (),
    features: Sequence[str] | None = None,
    categories: Sequence[str] = (),
    orders: Mapping[str, Sequence[str]] | None = None,
    missing: Literal["keep", "impute", "drop", "refuse"] = "keep",
    missing_codes: Mapping[str, Sequence[Any]] | None = None,
    text: Sequence[str] = (),
    folds: int = 5,
    seed: int = 0,
    registry: Registry | None = None,
    **options: Any,
) -> JobResult:
    """Learn a column, as ``evframe classify`` does. Rows without it are predicted.

    Parameters
    ----------
    target
        The column of classes.
    costs
        A table or a mapping. ``{"sick": {"well": 50, "ask": 2}, ...}`` gives, for each true class,
        the cost of each answer and of asking a person.
    per_class
        Whether to keep to the risk for each class alone.
    group
        A column, such as the patient, whose rows are held out together. Otherwise copies and an
        identifier that repeats are; ``"none"`` takes every row as independent.
    time
        A column of dates or numbers. Each row is judged by earlier ones alone.
    weight
        A column that says how much each row counts, as in a survey.
    assurance
        Such as 0.95: the chance with which the risk is guaranteed for this very model. A third of
        the rows is set aside for the proof.
    reasons
        Whether the table gets the cells that weighed most in each row's answer.
    folds
        For the held-out answers. With 0 there are none, and nothing is promised.
    data, method, parameters, risk, id, ignore, features, categories, orders, missing, missing_codes
        As in :func:`cluster`; and so are ``text``, ``seed``, ``registry`` and ``options``.
    """
    return _job(Classify.name, **locals())


def regress(
    data: TableLike,
    target: str,
    *,
    within: float | str | None = None,
    above: float | None = None,
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    risk: float = 0.05,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    assurance: float | None = None,
    reasons: bool = False,
    id: str | None = None,
    ignore: Sequence[str] = (),
    features: Sequence[str] | None = None,
    categories: Sequence[str] = (),
    orders: Mapping[str, Sequence[str]] | None = None,
    missing: Literal["keep", "impute", "drop", "refuse"] = "keep",
    missing_codes: Mapping[str, Sequence[Any]] | None = None,
    text: Sequence[str] = (),
    folds: int = 5,
    seed: int = 0,
    registry: Registry | None = None,
    **options: Any,
) -> JobResult:
    """Learn a column of amounts, as ``evframe regress`` does. Rows without one are predicted.

    Parameters
    ----------
    target
        The column of amounts.
    within
        How far off an estimate may be and still be used: an amount, or a share of the true amount
        such as ``"10%"``. Of the rows that are then certain, at most ``risk`` are off by more.
    above
        A limit. Each row gets the belief, the chance and the plausibility of passing it.
    risk
        The share of the intervals that may miss.
    data, method, parameters, group, time, weight, assurance, id, ignore, features, categories
        As in :func:`classify`; and so are ``orders``, ``missing``, ``missing_codes``, ``folds``,
        ``reasons``, ``text``, ``seed``, ``registry`` and ``options``.
    """
    return _job(Regress.name, **locals())


def fuse(
    data: TableLike,
    *,
    case: str | None = None,
    source: str | None = None,
    answer: str | None = None,
    truth: TableLike | None = None,
    layout: Literal["wide", "long", "transposed", "counts"] | None = None,
    answers: Literal["labels", "grades", "amounts"] | None = None,
    order: Sequence[Any] | None = None,
    within: float | str | None = None,
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    risk: float = 0.05,
    per_class: bool = False,
    ignore: Sequence[str] = (),
    seed: int = 0,
    registry: Registry | None = None,
    **options: Any,
) -> JobResult:
    """A verdict for each case of a sheet of opinions, as ``evframe fuse`` does.

    Parameters
    ----------
    data
        A sheet with a column for each source, or a row for each answer. A mapping from each
        source's name to its own Series is joined by their index.
    case, source, answer
        The columns that name the case, who answered, and what they said. Usual names are found.
    truth
        A column; or a table or a Series that gives some cases' true answers.
    layout
        A column for each source, a row for each answer, a row for each source, or a column of
        counts for each label. Otherwise it is recognised.
    answers, order
        What the answers are, if that is not to be recognised; the grades, from least to most.
    within
        For amounts: how far off an estimate may be and still be certain, such as 5 or ``"10%"``.
    method, parameters, risk, per_class, ignore, seed, registry, options
        As in :func:`classify`.

    Examples
    --------
    >>> votes = {"pump": [7, 8], "ann": ["ok", "worn"], "bob": ["ok", "worn"], "cy": ["ok", None]}
    >>> fuse(votes, case="pump").to_pandas()["label"].tolist()
    ['ok', 'worn']
    """
    data, options = as_table(_with_cases_named(data)), options | {"id": case}
    return _job(Fuse.name, **locals())


def rank_methods(
    data: Any,
    target: str,
    methods: Iterable[str] = (),
    *,
    task: Literal["classification", "regression"] = "classification",
    registry: Registry | None = None,
    **options: Any,
) -> Listing:
    """Learn a column by each method, or by all, on the same folds. The most accurate comes first.

    Parameters
    ----------
    data, target, registry, options
        As in :func:`classify`, or in :func:`regress`.
    task
        Whether the column holds classes or amounts.
    methods
        The names of those to try. One that refuses the table is listed with its reason.
    """
    check_choice("task", task, (Classify.name, Regress.name))
    table, shown = as_table(data), TASKS[task].compared_by
    job: Any = regress if task == Regress.name else classify
    names = [*methods] or [each.name for each in methods_for(task, registry)]
    scores, remarks = {}, {}
    for name in names:
        try:
            found = job(table, target, method=name, registry=registry, same_folds=True, **options)
            scores[name], remarks[name] = found.scores, ""
        except InputError as error:
            if len(names) == 1:
                raise
            scores[name], remarks[name] = {}, str(error)
    sign = 1 if TASKS[task].less_is_better else -1
    names.sort(key=lambda name: sign * scores[name].get(shown[0], sign * np.inf))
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


def job_spec(algorithm: Algorithm, given: Mapping[str, Any]) -> RunSpec:
    """The job's preset, with those of the ``given`` options that are fields of a spec."""
    names = {each.name for each in fields(RunSpec)}
    options = {name: value for name, value in given.items() if name in names and value is not None}
    for name in options.keys() & {"ignore", "features", "categories", "text"}:
        options[name] = [options[name]] if isinstance(options[name], str) else options[name]
    options["parameters"] = {**algorithm.recommended, **options.get("parameters", {})}
    return RunSpec(algorithm.name, **{"job": True, "missing": "keep", **options})


def _job(
    task: str, data: Any, registry: Registry | None, options: Mapping[str, Any], **given: Any
) -> JobResult:
    if unknown := options.keys() - {each.name for each in fields(RunSpec)}:
        raise TypeError(f"{TASKS[task].command}() has no argument {min(unknown)!r}")
    table, given = as_table(data), {**given, **options}
    spec = job_spec(job_method(task, given["method"], registry), given)
    spec = TASKS[task].specified(spec, given, table)
    return JobResult._of(run(table, spec, registry=registry), table, data)


def _with_cases_named(data: Any) -> Any:
    """An index of whole numbers names cases too, unless it is pandas' own."""
    import pandas as pd

    if isinstance(data, Mapping) and all(isinstance(each, pd.Series) for each in data.values()):
        data = pd.concat(data, axis=1)
        return data.rename_axis(data.index.name or "case")
    return data
