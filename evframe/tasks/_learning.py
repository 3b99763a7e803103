"""What tasks share if they learn a column, and measure their promise on held-out rows."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import InputError, counted, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.model._model import Model
from evframe.model._reasons import weighing_most
from evframe.plugin import Algorithm, Registry
from evframe.prepare._cycles import helpful_cycles
from evframe.prepare._features import Feature, Features
from evframe.tables._table import Table
from evframe.tasks._holding_out import holding_out, is_known, time_of, weights_of
from evframe.tasks._problem import Problem
from evframe.tasks._result import RunResult
from evframe.tasks._roles import column_or_none
from evframe.tasks._row_task import RowTask
from evframe.tasks._spec import HOLDING_OUT, RunSpec


class LearningTask(RowTask):
    settings = RowTask.settings | {*HOLDING_OUT, "reasons"}
    required = frozenset({"target"})
    sections = ("scores",)
    score_prefix = "held-out "

    def learnt_rows(self, problem: Problem) -> Array:
        if problem.spec.assurance:
            return not_set_aside(held_out_as_new(problem))
        return problem.training_rows

    def solve(
        self, table: Table, spec: RunSpec, algorithm: Algorithm, registry: Registry
    ) -> RunResult:
        result = super().solve(table, spec, algorithm, registry)
        if not (spec.reasons and result.model):
            return result
        return self.with_reasons(table, result, result.model, registry)

    def with_reasons(
        self,
        table: Table,
        result: RunResult,
        model: Model,
        registry: Registry | None = None,
        rows: Array | None = None,
    ) -> RunResult:
        """With the column of reasons, which is empty but for these positions, if any are given."""
        if not (model._watching and model._watching.profiles and model._preparation):
            raise InputError("Reasons take a job's model of columns, with its promise measured.")
        rows = np.arange(len(result.rows)) if rows is None else np.unique(rows)
        features = Features(model._preparation.in_order(model._read(table).take(result.rows[rows])))
        pipeline, labels = model._pipeline(registry), result.labels[rows]
        found = weighing_most(
            features,
            model._watching.profiles,
            lambda altered, origins: self.leaning(pipeline, altered, labels[origins]),
        )
        reasons = np.full(len(result.rows), "", dtype=object)
        for row, own in zip(rows.tolist(), found, strict=True):
            towards, against = self.directions(result, row)
            sides: dict[str, list[str]] = {}
            for cell, effect in own:
                sides.setdefault(towards if effect > 0 else against, []).append(cell)
            reasons[row] = "; ".join(f"{side}: {', '.join(sides[side])}" for side in sides)
        return replace(result, _reasons=reasons)

    @abstractmethod
    def leaning(self, pipeline: Any, rows: Features, labels: Array) -> Array:
        """How far the model leans to each of these answers."""

    @abstractmethod
    def directions(self, result: RunResult, row: int) -> tuple[str, str]:
        """The words for a cell that adds to a row's leaning, and for one that takes from it."""

    def title(self, table: Table, result: RunResult) -> str:
        return f"Predicting {result._predicted or self.nouns} in {table.name}"

    def scores_title(self, result: RunResult) -> str:
        if not result.spec.folds:
            return super().scores_title(result)
        return (
            "Scores on held-out rows" if result._judged else "Held-out scores, by cross-validation"
        )

    def caveat(self, result: RunResult) -> str:
        if not result.spec.folds:
            return ""
        if not result._judged:
            return (
                "The counts are those of the model that learnt these rows. The scores are held out."
            )
        if (trials := result._judged.trials) and trials.period_names:
            return (
                "Each row was judged by models of earlier rows. The earliest, "
                f"{trials.period_names[0]}, have none, so they are in doubt and count in no score."
            )
        return f"Each row with a known {self.noun} was judged by models that had not learnt it."


def decided(table: Table, spec: RunSpec) -> dict[int, str]:
    """The rows to which a person has given one answer. It overrules the target's cell."""
    given = {
        row: [each] if isinstance(each, str) else each for row, each in spec.row_labels.items()
    }
    if strays := [row for row in given if not 0 <= row < len(table)]:
        raise InputError(f"There is a label for row {strays[0]}, but {table.name} has no such row.")
    return {row: str(names[0]) for row, names in given.items() if len(names) == 1}


def with_answers(problem: Problem, y: Array, noun: str) -> Problem:
    """To learn ``y``, where it is known and the row has some weight."""
    notes, fate = list(problem.notes), "not learnt from, only predicted"
    if n_blank := int((~is_known(y)).sum()):
        notes.append(f"{counted(n_blank, 'row')} with no {noun}: {fate}.")
    weights = weights_of(problem.table, problem.spec, problem.rows, is_known(y))
    if weights is not None and (n_void := int((weights == 0).sum())):
        y = np.where(weights == 0, np.nan if y.dtype.kind == "f" else "", y)
        notes.append(f"{counted(n_void, 'row')} of weight 0: {fate}.")
    return replace(problem, y=y, notes=notes)


def gives_it_away(feature: Feature, what: str, pronoun: str) -> Message:
    text = f"Column {feature.name!r} alone tells {what}, so it may give {pronoun} away."
    return Message(text, Remedy("Leave it out", spec={"ignore": [feature.name]}))


def held_out_as_new(problem: Problem) -> Problem:
    assert problem.y is not None
    found = holding_out(problem.table, problem.spec, problem.rows, problem.features, problem.y)
    return replace(
        problem,
        spec=found.spec,
        features=Features([*problem.features, *_cycles_of_time(problem)]),
        splitter=found.splitter,
        trials=found.trials,
        notes=[*problem.notes, *found.notes],
        warnings=[*problem.warnings, *found.warnings],
    )


def _cycles_of_time(problem: Problem) -> list[Feature]:
    """A trend need not go on, but the hour, weekday or season of the time column comes again."""
    table, spec, known = problem.table, problem.spec, problem.training_rows
    name = column_or_none(table, spec.time)
    if name is None or problem.dissimilarities or name in (*spec.ignore, *(spec.features or ())):
        return []
    time = time_of(table, name, spec).take(problem.rows)
    cycles = replace(time, kind="cycles")
    assert problem.y is not None
    helpful = helpful_cycles(cycles.take(known), problem.y[known], (), sifts=False)
    return [cycles] if time.kind == "date" and any(helpful) else []


def not_set_aside(problem: Problem) -> Array:
    """The rows that may be learnt. A guarantee is proved on the others."""
    assert problem.y is not None
    known = problem.training_rows
    splitter = problem.splitter.take(known)
    aside, units = splitter._set_aside(len(known)), splitter.units(len(known))
    learnt = known[~np.isin(units, units[aside])]
    lost = [problem.spec.target] if len(learnt) < 2 else []
    if problem.y.dtype.kind != "f":
        lost = sorted(set(problem.y[known]) - set(problem.y[learnt]))
    if lost:
        raise InputError(
            "An assurance sets a third of the rows aside, with their whole groups, and that leaves "
            f"no row to learn of {listed(map(repr, lost))}."
        )
    return learnt
