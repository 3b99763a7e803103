"""The one path from a table and a spec to a result, and from a model to new answers."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evframe._errors import InputError
from evframe._messages import Remedy, only_remedies, remedies_of
from evframe._warnings import collecting_warnings
from evframe.model._model import Model
from evframe.plugin import Registry, discover
from evframe.present._findings import Findings
from evframe.runs._job_result import JobResult
from evframe.tables._reader import as_table
from evframe.tables._table import Table
from evframe.tasks import TASKS
from evframe.tasks._result import RunResult
from evframe.tasks._spec import RunSpec
from evframe.tasks._target import check_classes_in


def run(data: Any, spec: RunSpec, *, registry: Registry | None = None) -> RunResult:
    """Fit an algorithm to a table, a path, a DataFrame or an array, as ``evframe run`` does.

    Parameters
    ----------
    data
        The table, as :func:`~evframe.files.as_table` takes it.
    spec
        What to run, and which columns play which part.
    registry
        The plugins, if not the installed ones.

    Examples
    --------
    >>> run([[0], [1], [8], [9]], RunSpec("ecm", {"n_clusters": 2})).status().tolist()
    ['certain', 'certain', 'certain', 'certain']
    """
    table, found = as_table(data), registry or discover()
    algorithm = found.algorithm(spec.algorithm)
    return _attended(table, lambda: TASKS[algorithm.task].solve(table, spec, algorithm, found))


def predict(
    model: Model,
    data: Any,
    *,
    id: str | None = None,
    target: str | None = None,
    missing: Any = "refuse",
    registry: Registry | None = None,
) -> RunResult:
    """Apply a model to new rows. A job's model gives a :class:`JobResult`.

    Parameters
    ----------
    model, data, registry
        The model, and the rest as in :func:`run`. Columns are matched by name.
    id, target
        The column that names the rows; a column of true answers, by which to score the model's.
    missing
        ``"drop"`` leaves out rows with blanks. Otherwise they are treated as in training.
    """
    if getattr(data, "ndim", 0) == 1 and set(model.features) <= set(getattr(data, "index", ())):
        data = dict(data)  # one row of a DataFrame
    table, found = as_table(data), registry or discover()
    task = TASKS[found.algorithm(model.algorithm).task]
    no_model = "These rows were only predicted. Save the model of the run that was fitted."

    def answer() -> RunResult:
        spec = _spec_for(model, table, id, target, missing)
        check_classes_in(table, spec)
        result = task.scored(table, task.apply(model, table, spec, found))
        return replace(result, settings=model.parameters, no_model=no_model)

    try:
        result = _attended(table, answer)
    except InputError as error:
        if remedies_of(error):
            error.args = (only_remedies(error.args[0], _needs_no_refit),)
        raise
    result = replace(
        result,
        notes=tuple(only_remedies(note, _needs_no_refit) for note in result.notes),
        warnings=tuple(only_remedies(text, _needs_no_refit) for text in result.warnings),
    )
    return JobResult._of(result, table, data, model) if result._verdicts else result


def _needs_no_refit(remedy: Remedy) -> bool:
    return not remedy.parameters and remedy.spec.keys() <= {"missing", "risk", "per_class"}


def _attended(table: Table, work: Callable[[], RunResult]) -> RunResult:
    started = time.perf_counter()
    with collecting_warnings() as raised:
        result = work()
    result = replace(
        result, warnings=(*result.warnings, *raised), seconds=time.perf_counter() - started
    )
    return replace(result, warnings=tuple(Findings(table, result).warnings()))


def _spec_for(
    model: Model, table: Table, id: str | None, target: str | None, missing: Any
) -> RunSpec:
    if id is None:
        guessed = (c.name for c in table if c.role == "id" and c.name not in model.features)
        id = model.id if model.id in table.names else next(guessed, None)
    if missing == "impute" and model._missing == "refuse":
        raise InputError("This model has no medians to fill blanks with. Drop those rows instead.")
    roles: dict[str, Any] = {
        name: {k: v for k, v in value.items() if k in table.names}
        if isinstance(value, dict)
        else value
        for name, value in model._roles.items()
    }
    if judge := model._judge:
        roles |= {"job": True, "costs": judge.costs, "status_rule": judge.status_rule}
    if judge and judge.promise:
        roles |= {"risk": judge.promise.risk, "per_class": judge.promise.per_class}
    return RunSpec(
        model.algorithm,
        model.parameters,
        id=id and table[id].name,
        target=target and table[target].name,
        scale=model.scaling.scale is not None or model._preparation is not None,
        missing=model._missing if missing in ("refuse", "impute") else missing,
        folds=0,
        **roles,
    )
