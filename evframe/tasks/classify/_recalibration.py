"""A classifier's judge and watch, renewed on rows that it has not learnt."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.doubt._copies import fingerprints
from evframe.doubt._novelty import FALSE_ALARMS
from evframe.model._judge import HeldOut
from evframe.model._model import Model
from evframe.model._pipeline import Pipeline
from evframe.plugin import Registry
from evframe.prepare._features import Features
from evframe.tables._table import Table
from evframe.tasks._holding_out import holding_out
from evframe.tasks._renewal import renewed, rows_to_learn, usable_answers
from evframe.tasks._spec import RunSpec

_MOST_FINGERPRINTS = 5000
_NEARLY_ALL = 0.98
_FEW_ROWS, _SHARE_LEARNT = 5, 0.1


def recalibrated(
    model: Model, table: Table, spec: RunSpec, classes: Array, truth: Array, registry: Registry
) -> tuple[Model, list[str]]:
    pipeline = model._pipeline(registry)
    assert pipeline.judge
    rows = usable_answers(classes, truth, pipeline.judge.frame, spec)
    features, spec = model._read(table).take(rows), replace(spec, features=model.features)
    spec, splitter, trials, notes, warnings = holding_out(
        table, spec, rows, features, classes[rows]
    )
    if trials.weights is not None:
        kept = np.flatnonzero(trials.weights)
        rows, features = rows[kept], features.take(kept)
        splitter, trials = splitter.take(kept), trials.take(kept)
    _refuse_learnt_rows(model, table, _fingerprints(pipeline, features))

    learnt = rows_to_learn(splitter, len(rows), spec)
    own = features.take(np.flatnonzero(learnt))
    pipeline = _used_to(pipeline.knowing_blanks(own, truth[rows][learnt]), own)
    assert pipeline.judge
    probabilities, cues = pipeline.probabilities(features), pipeline.cues(features)
    held = HeldOut(probabilities, truth[rows], cues.is_usual, trials)
    judge = renewed(pipeline.judge, held, learnt, spec)
    watch = pipeline.watch(features, judge.from_probabilities(probabilities, cues), trials)
    roles = {**model._roles, **{k: v for k in ("group", "weight") if (v := getattr(spec, k))}}
    return replace(model, _judge=judge, _watch=watch, _roles=roles), [*notes, *warnings]


def marks_of_training(pipeline: Pipeline, features: Features, n_distinct: float) -> Array | None:
    """Fingerprints of some learnt rows; but none where rows are often equal by chance."""
    marks = np.unique(_fingerprints(pipeline, features.take(slice(20 * _MOST_FINGERPRINTS))))
    n_distinct *= min(20 * _MOST_FINGERPRINTS / features.n_rows, 1)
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
