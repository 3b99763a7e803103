"""A model's correction and promise, learnt afresh from newly known answers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError, counted, listed, percent
from evframe._messages import Message, Remedy
from evframe.belief import Frame
from evframe.belief._sets import Array
from evframe.doubt._copies import fingerprints
from evframe.doubt._novelty import FALSE_ALARMS
from evframe.doubt._promise import rows_needed
from evframe.doubt._splits import Splitter
from evframe.doubt._trials import Trials
from evframe.model._judge import HeldOut, Judge, RowAnswers
from evframe.model._model import Model
from evframe.model._pipeline import Pipeline
from evframe.plugin import Registry
from evframe.prepare._features import Features
from evframe.tables._table import Table
from evframe.tasks._holding_out import holding_out
from evframe.tasks._problem import Problem
from evframe.tasks._spec import RunSpec

_EASIER_RISKS = (0.02, 0.05, 0.1, 0.2, 0.3)
_MOST_FINGERPRINTS = 5000
_NEARLY_ALL = 0.98
_FEW_ROWS, _SHARE_LEARNT = 5, 0.1


class FreshRows(NamedTuple):
    """Rows with known answers that a model has not learnt, and its pipeline, used to them."""

    spec: RunSpec
    rows: Array
    features: Features
    trials: Trials
    learnt: Array
    """Whether each may shape the judge."""
    pipeline: Any
    notes: list[str]

    @classmethod
    def of(
        cls,
        model: Model,
        table: Table,
        spec: RunSpec,
        rows: Array,
        y: Array,
        codes: Array,
        registry: Registry,
    ) -> FreshRows:
        """These ``rows`` of the table. ``codes`` are the answers ``y`` as a watch counts them."""
        pipeline = model._pipeline(registry)
        features, spec = model._read(table).take(rows), replace(spec, features=model.features)
        spec, splitter, trials, notes, warnings = holding_out(table, spec, rows, features, y[rows])
        if trials.weights is not None:
            kept = np.flatnonzero(trials.weights)
            rows, features = rows[kept], features.take(kept)
            splitter, trials = splitter.take(kept), trials.take(kept)
        _refuse_learnt_rows(model, table, _fingerprints(pipeline, features))
        learnt = rows_to_learn(splitter, len(rows), spec)
        own = features.take(np.flatnonzero(learnt))
        pipeline = _used_to(pipeline.knowing_blanks(own, codes[rows][learnt]), own)
        return cls(spec, rows, features, trials, learnt, pipeline, [*notes, *warnings])

    def renewing(self, model: Model, judge: Any, answers: RowAnswers) -> tuple[Model, list[str]]:
        """The model with this judge, and a watch for more rows like these; and the notes."""
        watch = self.pipeline.watch(self.features, answers, self.trials)
        ties = {name: value for name in ("group", "weight") if (value := getattr(self.spec, name))}
        return replace(
            model, _judge=judge, _watch=watch, _roles={**model._roles, **ties}
        ), self.notes


def usable_answers(classes: Array, truth: Array, frame: Frame, spec: RunSpec) -> Array:
    """The rows whose answer is known, and is one that the model can give."""
    strange, known = classes[(classes != "") & (truth < 0)], np.flatnonzero(truth >= 0)
    if len(strange) > spec.risk / 2 * (len(strange) + len(known)):
        raise InputError(
            f"Column {spec.target!r} has {counted(len(strange), 'answer')} that the model cannot "
            f"give: {listed(map(repr, sorted(set(strange))))}. It knows "
            f"{listed(repr(str(name)) for name in frame)}. Fit it again."
        )
    check_enough_answers(len(known), spec)
    return known


def check_enough_answers(count: int, spec: RunSpec) -> None:
    if count < (needed := rows_needed(spec.risk, spec.assurance)):
        easier = [risk for risk in _EASIER_RISKS if rows_needed(risk, spec.assurance) <= count]
        text = (
            f"It takes at least {needed} known answers to measure a risk of {percent(spec.risk)}, "
            f"and column {spec.target!r} has {count}."
        )
        remedies = (Remedy(f"Accept {percent(risk)}", spec={"risk": risk}) for risk in easier[:1])
        raise InputError(Message(text, *remedies))


def rows_to_learn(splitter: Splitter, n_rows: int, spec: RunSpec) -> Array:
    """Whether each row may shape the judge. A guarantee keeps the others for its proof."""
    return splitter._set_aside(n_rows) if spec.assurance else np.ones(n_rows, dtype=bool)


def renewed(judge: Judge, held: HeldOut, learnt: Array, spec: RunSpec) -> Judge:
    """It keeps its class factors, so that no label changes."""
    factors = judge.correction.class_factors if judge.correction else None
    order = judge.promise.order if judge.promise else None
    judge = judge.measured(held.take(learnt), spec.risk, spec.per_class, [factors])
    judge = replace(judge, promise=judge.promise and replace(judge.promise, order=order))
    return judge.guaranteed(held.take(~learnt), spec.assurance) if spec.assurance else judge


def marks_of_training(problem: Problem, pipeline: Pipeline, rows: Array) -> Array | None:
    """Fingerprints of some learnt rows; but none where rows are often equal by chance."""
    if problem.dissimilarities:
        return None
    some = rows[: 20 * _MOST_FINGERPRINTS]
    marks = np.unique(_fingerprints(pipeline, problem.features.take(some)))
    n_distinct = problem.trials.take(rows).count(len(rows)) * len(some) / len(rows)
    return marks[:_MOST_FINGERPRINTS] if len(marks) >= _NEARLY_ALL * n_distinct else None


def _fingerprints(pipeline: Pipeline, features: Features) -> Array:
    points = pipeline.encoder.points(features)
    assert points is not None
    return fingerprints(list(points.astype(np.float32).T)) >> np.uint64(1)


def _refuse_learnt_rows(model: Model, table: Table, marks: Array) -> None:
    if model._learnt is None:
        return
    comparable = marks[marks <= model._learnt.max()]
    n_found = np.count_nonzero(np.isin(comparable, model._learnt))
    if n_found >= max(_FEW_ROWS, _SHARE_LEARNT * len(comparable)):
        raise InputError(
            f"About {n_found / len(comparable):.0%} of the rows of {table.name} are ones that the "
            "model learnt, which would flatter it. Give only the rows that are new to it."
        )


def _used_to(pipeline: Pipeline, rows: Features) -> Pipeline:
    """The promise now rests on rows like these, so no more of them are outliers than is usual."""
    if not (pipeline.judge and (novelty := pipeline.judge.novelty)):
        return pipeline
    stretch = max(float(np.quantile(pipeline.novelty(rows), 1 - FALSE_ALARMS)), 1)
    novelty = replace(novelty, reach=stretch * novelty.reach)
    return replace(pipeline, judge=replace(pipeline.judge, novelty=novelty))
