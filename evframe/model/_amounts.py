"""The pipeline for amounts: from an estimator's numbers to intervals that hold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError, PluginError
from evframe.belief._sets import Array, row_blocks
from evframe.belief.line._base import LineBelief
from evframe.belief.line._grfn import GRFN
from evframe.doubt._bands import Bands
from evframe.doubt._gauge import Gauge
from evframe.doubt._interval_promise import IntervalPromise
from evframe.doubt._intervals import Intervals
from evframe.learning._progress import report_progress
from evframe.model._judge import BaseJudge, Cues, RowAnswers
from evframe.model._pipeline import Pipeline
from evframe.prepare._encoder import Rows

_BLOCK_ROWS = 2**16
_WIDENING = 0.5
"""An outlier's scale gains this share of the amounts' spread for each unit of its score above 1."""


class Said(NamedTuple):
    """What an estimator says of each row."""

    estimates: Array
    spreads: Array
    """Its own idea of how far off it is, in any unit; 0 if it has none."""


@dataclass(frozen=True, eq=False, kw_only=True)
class AmountJudge(BaseJudge):
    edges: Array
    """Of the bands in which a watch counts the estimates."""
    spread: float
    """The mean distance of an amount from their median: the scale of a row that tells nothing."""
    step: float = 0.0
    """What a panel's answers are rounded to, if anything."""
    gauge: Gauge | None = None
    promise: IntervalPromise | None = None

    def at_risk(self, risk: float | None, per_class: bool | None = None) -> AmountJudge:
        if per_class:
            raise InputError("An amount has no classes, so its promise cannot be kept by class.")
        return self if risk is None else self.on_terms(risk=risk)

    def on_terms(self, **terms: Any) -> AmountJudge:
        assert self.promise
        return replace(self, promise=replace(self.promise, **terms))

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self.promise, name) for name in ("risk", "within", "above")}

    def codes(self, labels: Array) -> Array:
        return Bands(self.edges).codes(labels)

    def names(self) -> list[str]:
        return Bands(self.edges).names()

    def widened(self, scales: Array, cues: Cues) -> Array:
        """For rows that lack what matters, or lie where no held-out row could show the errors."""
        lost = np.where(cues.reliability > 0, cues.unfamiliar, 1)
        beyond = _WIDENING * np.clip(cues.outlier_score - 1, 0, 1e6)
        return np.hypot(scales, self.spread * (np.sqrt(lost) + beyond))

    def intervals(self, estimates: Array, scales: Array, cues: Cues) -> Intervals:
        assert self.promise
        return Intervals(
            estimates=np.maximum(estimates, self.promise.least),
            scales=self.widened(scales, cues),
            outlier_score=cues.outlier_score,
            promise=self.promise,
            unmeasured=cues.unfamiliar > 0 if cues.unfamiliar.any() else None,
        )


@dataclass(frozen=True, eq=False)
class AmountPipeline(Pipeline):
    judge: AmountJudge  # type: ignore[assignment]
    needs = "predict"

    def answer(self, rows: Rows) -> RowAnswers:
        return answers_of(self.judge.intervals(*self.gauged(rows), self.cues(rows)))

    def gauged(self, rows: Rows) -> tuple[Array, Array]:
        """Each row's estimate, and the size that its error is likely to have."""
        found = np.full((2, rows.n_rows), self.judge.spread)
        for block in row_blocks(rows.n_rows, 1, _BLOCK_ROWS):
            report_progress(block.start)
            part = rows if rows.n_rows <= _BLOCK_ROWS else rows.take(block)
            said = said_by(self.estimator, self.encode(part))
            found[0, block] = said.estimates
            if gauge := self.judge.gauge:
                found[1, block] = gauge.scales(
                    self.points(part), np.column_stack(said), rows.n_rows
                )
        return found[0], found[1]

    def points(self, rows: Rows) -> Array:
        points = self.encoder.points(rows)
        return np.zeros((rows.n_rows, 1)) if points is None else np.asarray(points, dtype=float)


def answers_of(intervals: Intervals) -> RowAnswers:
    return RowAnswers(intervals.belief, intervals.estimates, intervals)


def said_by(estimator: Any, X: Any) -> Said:
    """From ``predict_belief`` if there is one, and otherwise from ``predict``."""
    name = type(estimator).__name__
    n_rows = (X if hasattr(X, "shape") else np.asarray(X, dtype=object)).shape[0]
    if hasattr(estimator, "predict_belief"):
        return said_in(estimator.predict_belief(X), n_rows, f"{name}.predict_belief")
    estimates = np.asarray(estimator.predict(X))
    if estimates.shape not in ((n_rows,), (n_rows, 1)) or estimates.dtype.kind not in "biuf":
        raise PluginError(f"{name}.predict must return one number for each row of X.")
    if not np.isfinite(estimates).all():
        raise PluginError(f"{name}.predict returned NaN or infinity.")
    return Said(estimates.reshape(n_rows).astype(float), np.zeros(n_rows))


def said_in(belief: Any, n_rows: int, source: str) -> Said:
    if not isinstance(belief, LineBelief) or belief.estimate.shape != (n_rows,):
        raise PluginError(f"{source} must give a GRFN, with an entry for each row of X.")
    with np.errstate(divide="ignore", over="ignore"):
        if isinstance(belief, GRFN):
            spreads = np.hypot(belief.sigma, belief.h**-0.5)
        else:
            spreads = np.diff(belief.interval(0.5), axis=0)[0]
    return Said(np.array(belief.estimate), np.minimum(spreads, 1e300))
