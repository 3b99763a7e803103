"""Estimates and intervals, from answers that are amounts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.doubt._bands import Bands
from evframe.doubt._interval_promise import IntervalPromise
from evframe.doubt._trials import Trials
from evframe.model._amounts import AmountJudge, answers_of, said_in
from evframe.model._judge import Cues, RowAnswers
from evframe.tables._numbers import cell_text
from evframe.tasks._renewal import check_enough_answers
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse._fusing import Fusing, Remarks
from evframe.tasks.fuse._kinds import step_of
from evframe.tasks.fuse._sources import conflict_on_scale, less_leniency

_DISSENT = 2.5
"""An answer dissents if it is so many times a typical source's spread from its estimate."""
_ENDLESS = 1e299
_LEAST_SCALE = 1e-6
"""Of the amounts' spread, for cases whose answers are all the same."""
_ROUNDING_VARIANCE = 1 / 12


class OnAmounts(Fusing):
    """What was said has two columns: the estimates and their scales."""

    unknown = np.nan

    @property
    def told(self) -> Array:
        return true_amounts(self.sheet.truth)

    def said(self, estimator: Any) -> Array:
        answers, name = self.sheet.answers, f"{type(estimator).__name__}.predict_belief"
        return np.column_stack(said_in(estimator.predict_belief(answers), answers.n_cases, name))

    def joined(self, parts: list[Any]) -> Array:
        return np.concatenate(parts)

    def judge(self, said: Array, known: Array | None, is_probabilistic: bool) -> AmountJudge:
        answers, spec = self.sheet.answers, self.sheet.spec
        if spec.per_class:
            raise InputError("An amount has no classes, so its promise cannot be kept by class.")
        values = answers.said.mu[answers.which]
        spread = float(values.std() or abs(values[0]) or 1)
        judge = AmountJudge(edges=Bands.of(said[:, 0]).edges, spread=spread, step=step_of(values))
        least = 0.0 if min(values.min(), np.nanmin(np.append(self.told, 0))) >= 0 else -np.inf
        return self._promising(judge, said, known, spec, least)

    def renewed(self, judge: AmountJudge, said: Array, spec: RunSpec) -> AmountJudge:
        assert judge.promise
        check_enough_answers(len(known := np.flatnonzero(self.sheet.truth != "")), spec)
        if not spec.assurance:
            return self._promising(judge, said, known, spec, judge.promise.least)
        pilot, fresh = (
            self._promising(judge, said, half, spec, judge.promise.least).promise
            for half in (known[::3], np.setdiff1d(known, known[::3]))
        )
        assert pilot
        assert fresh
        return replace(judge, promise=pilot.guaranteed(fresh, spec.assurance))

    def answer(self, judge: AmountJudge, said: Array) -> RowAnswers:
        return answers_of(judge.intervals(said[:, 0], _scales(judge, said), Cues.none(len(said))))

    def remarks(self, estimator: Any, judge: AmountJudge, answers: RowAnswers) -> Remarks:
        given, estimates = self.sheet.answers, answers.labels
        values = less_leniency(estimator, given, given.said.mu[given.which])
        noise = np.median(getattr(estimator, "spread_", judge.spread / 2))
        agreed = np.abs(values - estimates[given.case]) <= max(_DISSENT * noise, judge.step)
        labels = np.array(rounded(estimates, judge.step), dtype=object)
        conflict = conflict_on_scale(estimator, given, values, judge.spread**2)
        return Remarks(conflict, agreed, {"label": labels})

    def _promising(
        self, judge: AmountJudge, said: Array, known: Array | None, spec: RunSpec, least: float
    ) -> AmountJudge:
        promise = IntervalPromise(
            estimates=np.maximum(said[:, 0], least),
            scales=_scales(judge, said),
            truth=None if known is None else self.told,
            is_usual=np.ones(len(said), dtype=bool),
            trials=Trials(),
            risk=spec.risk,
            within=spec.within,
            least=least,
        )
        return replace(
            judge, promise=promise.take(np.arange(len(said)) if known is None else known)
        )


def true_amounts(texts: Array) -> Array:
    return np.where(texts == "", "nan", texts).astype(float)


def rounded(amounts: Array, step: float) -> list[str]:
    """As text, to a multiple of the step, unless that is 0."""
    values = np.round(amounts / step) * step if step else amounts
    return [cell_text(float(f"{value:.12g}") + 0.0) for value in values.tolist()]


def _scales(judge: AmountJudge, said: Array) -> Array:
    """A case that tells nothing may be any amount. Equal answers were still rounded."""
    least = max(judge.step * np.sqrt(_ROUNDING_VARIANCE) / 2, _LEAST_SCALE * judge.spread)
    return np.where(said[:, 1] < _ENDLESS, np.maximum(said[:, 1], least), judge.spread)
