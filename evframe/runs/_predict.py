"""From a model to new answers, to what speaks against them, and to a renewed promise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evframe._errors import BrokenPromiseError, InputError
from evframe._messages import Remedy, only_remedies, remedies_of
from evframe.doubt._drift import Drift, Survey
from evframe.doubt._trials import Trials
from evframe.model._model import Model
from evframe.plugin import Registry, discover
from evframe.prepare._features import Feature
from evframe.runs._job_result import JobResult
from evframe.runs._run import attended
from evframe.tables._reader import TableLike, as_table
from evframe.tables._table import Table
from evframe.tasks import TASKS
from evframe.tasks._result import RunResult
from evframe.tasks._roles import spelt_as_in
from evframe.tasks._spec import RunSpec


def predict(
    model: Model,
    data: Any,
    *,
    id: str | None = None,
    target: str | None = None,
    missing: Any = "refuse",
    strict: bool = False,
    reasons: bool = False,
    registry: Registry | None = None,
) -> RunResult:
    """Apply a model to new rows. A job's model gives a :class:`JobResult`, and watches for change.

    Parameters
    ----------
    model, data, registry
        The model, and the rest as in :func:`run`. Columns are matched by name.
    id, target
        The column that names the rows; a column of true answers, by which to test the promise.
    missing
        ``"drop"`` leaves out rows with blanks. Otherwise they are treated as in training.
    strict
        Raise :class:`BrokenPromiseError` if the result has ``objections``.
    reasons
        As in :func:`classify`.
    """
    if strict:
        check_has_promise(model)
    if getattr(data, "ndim", 0) == 1 and set(model.features) <= set(getattr(data, "index", ())):
        data = dict(data)  # one row of a DataFrame
    table = as_table(data)
    result, columns = answered(
        model, table, id=id, target=target, missing=missing, reasons=reasons, registry=registry
    )
    if not result._judged:
        return result
    # One row may be strange, but shows no change.
    drift, notes = drift_of(model, survey_of(model, result, columns) if len(table) > 1 else None)
    result = replace(result, _applied=model, _drift=tuple(drift), notes=(*result.notes, *notes))
    found = JobResult._of(result, table, data)
    objections = found.objections
    found = replace(found, warnings=tuple(dict.fromkeys([*objections, *found.warnings])))
    if strict and objections:
        raise BrokenPromiseError(" ".join(objections), found)
    return found


def recalibrate(
    model: Model,
    data: TableLike,
    target: str,
    *,
    risk: float | None = None,
    per_class: bool | None = None,
    group: str | None = None,
    weight: str | None = None,
    assurance: float | None = None,
    registry: Registry | None = None,
) -> JobResult:
    """Renew a model's correction and promise, with no refit. The result's ``model`` is the new one.

    Parameters
    ----------
    model, data, target, registry
        A job's model, rows that it has not learnt, and their true answers.
    risk, per_class, group, weight, assurance
        As in :func:`classify`. By default they are the model's own.
    """
    check_has_promise(model)
    assert model._judge
    table, found = as_table(data), registry or discover()
    task, promise = TASKS[found.algorithm(model.algorithm).task], model._judge.promise
    given: dict[str, Any] = {"group": group, "weight": weight}
    if any(given.values()) and not task.settings >= given.keys():
        raise InputError(f"A model of {task.command} takes no group or weight.")
    if promise:
        model.at_risk(risk, per_class=per_class)  # refuses what its kind of promise cannot keep
    given |= {"risk": risk, "per_class": per_class}
    given["assurance"] = assurance or (promise and promise.assurance)
    given = {name: value for name, value in given.items() if value is not None}
    spec = replace(_spec_for(model, table, None, target, "refuse"), folds=5, **given)
    task.check_target(table, spec)
    model, notes = task.recalibrated(
        model, table, spelt_as_in(table, spec) if group or weight else spec, found
    )
    result = predict(model, table, target=target, registry=found)
    return JobResult._of(
        replace(result, model=model, no_model="", notes=(*result.notes, *notes)), table, data
    )


def check_has_promise(model: Model) -> None:
    if model._judge is None:
        raise InputError("Only a model from cluster, classify, regress or fuse makes a promise.")


def answered(
    model: Model,
    table: Table,
    *,
    id: str | None = None,
    target: str | None = None,
    missing: Any = "refuse",
    reasons: bool = False,
    registry: Registry | None = None,
) -> tuple[RunResult, Sequence[Feature]]:
    """The answers, which no other row of the file changes; and the columns that are watched."""
    found = registry or discover()
    task, columns = TASKS[found.algorithm(model.algorithm).task], list[Feature]()
    no_model = "These rows were only predicted. Save the model of the run that was fitted."

    def answer() -> RunResult:
        spec = _spec_for(model, table, id, target, missing)
        task.check_target(table, spec)
        result, columns[:] = task.apply(model, table, spec, found)
        if reasons:
            result = task.with_reasons(table, result, model, found)
        return replace(task.scored(table, result), settings=model.parameters, no_model=no_model)

    try:
        result = attended(table, answer)
    except InputError as error:
        if remedies_of(error):
            error.args = (only_remedies(error.args[0], _needs_no_refit),)
        raise
    result = replace(
        result,
        notes=tuple(only_remedies(note, _needs_no_refit) for note in result.notes),
        warnings=tuple(only_remedies(text, _needs_no_refit) for text in result.warnings),
    )
    return result, columns


def drift_of(model: Model, survey: Survey | None) -> Drift:
    if survey is None or model._watching is None or model._judge is None:
        return Drift()
    return model._watching.drift(survey, model._judge.names())


def survey_of(model: Model, result: RunResult, columns: Sequence[Feature]) -> Survey | None:
    if not (model._watching and (judged := result._judged)):
        return None
    labels = model._judge.codes(result.labels)
    return model._watching.survey(columns, labels, judged.is_outlier, judged.trials or Trials())


def _needs_no_refit(remedy: Remedy) -> bool:
    return not remedy.parameters and remedy.spec.keys() <= {
        "missing",
        "risk",
        "per_class",
        "within",
    }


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
    for name in roles.keys() & {"group", "weight"}:
        if roles[name] != "none":
            roles[name] = table[roles[name]].name if table._has(roles[name]) else None
    if model._judge:
        roles |= {"job": True, **model._judge.settings()}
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
