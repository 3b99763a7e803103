"""A classifier's judge and watch, renewed on rows that it has not learnt."""

from __future__ import annotations

from evframe.belief._sets import Array
from evframe.model._judge import HeldOut
from evframe.model._model import Model
from evframe.plugin import Registry
from evframe.tables._table import Table
from evframe.tasks._renewal import FreshRows, renewed, usable_answers
from evframe.tasks._spec import RunSpec


def recalibrated(
    model: Model, table: Table, spec: RunSpec, classes: Array, truth: Array, registry: Registry
) -> tuple[Model, list[str]]:
    rows = usable_answers(classes, truth, model._judge.frame, spec)
    fresh = FreshRows.of(model, table, spec, rows, classes, truth, registry)
    pipeline, features = fresh.pipeline, fresh.features
    assert pipeline.judge
    (probabilities, spread), cues = pipeline.said(features), pipeline.cues(features)
    held = HeldOut(probabilities, truth[fresh.rows], cues.is_usual, fresh.trials)
    judge = renewed(pipeline.judge, held, fresh.learnt, fresh.spec)
    return fresh.renewing(model, judge, judge.from_probabilities(probabilities, cues, spread))
