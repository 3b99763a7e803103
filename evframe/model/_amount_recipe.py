"""How a regressor's judge is fitted, from estimates of rows that were held out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.doubt._bands import Bands
from evframe.doubt._gauge import Gauge
from evframe.doubt._interval_promise import IntervalPromise
from evframe.doubt._intervals import Intervals
from evframe.doubt._splits import Folds, Splitter
from evframe.doubt._trials import Trials
from evframe.model._amounts import AmountJudge, AmountPipeline, Said, said_by, said_in
from evframe.model._judge import Cues
from evframe.model._recipe import Fitted, Recipe, Terms

_MOST_STRETCHES, _ROWS_PER_STRETCH = 20, 10


def held_out_amounts(recipe: Recipe, fitted: Fitted, folds: Folds | None) -> Said:
    """For each learnt row, by ``folds`` or by the estimator's own; NaN where there is none."""
    estimator = fitted.pipeline.estimator
    if folds is None:
        source = f"{type(estimator).__name__}.held_out_belief_"
        return said_in(estimator.held_out_belief_, len(fitted.rows), source)
    said = np.full((2, len(fitted.rows)), np.nan)
    for learnt, held in folds:
        pipeline = recipe.refit(fitted.rows[learnt]).pipeline
        X = pipeline.encode(recipe.features.take(fitted.rows[held]))
        said[:, held] = said_by(pipeline.estimator, X)
    return Said(*said)


def with_measured_intervals(
    recipe: Recipe, fitted: Fitted, truth: Array, held_out: Said, terms: Terms
) -> tuple[AmountPipeline, Intervals]:
    """A regressor's pipeline, and each row's answer. ``truth`` is NaN where it is unknown."""
    learnt, splitter = fitted.rows, recipe.splitter.take(fitted.rows)
    if not (is_judged := splitter._judged(len(learnt))).any():
        raise InputError("No learnt row has an earlier one to be judged by. Give more times.")
    is_judged &= ~np.isnan(held_out.estimates)
    judged, new = learnt[is_judged], np.setdiff1d(np.arange(len(truth)), learnt)
    pipeline, cues = _knowing_rows(recipe, fitted, truth, new)

    # A row that no fold held out gets what is known of any row.
    estimates = np.full(len(truth), np.median(truth[learnt]))
    scales = np.full(len(truth), pipeline.judge.spread)
    if len(judged):
        signs, points = (
            np.column_stack(held_out)[is_judged],
            pipeline.points(recipe.features.take(judged)),
        )
        estimates[judged] = signs[:, 0]
        errors = truth[judged] - estimates[judged]
        gauge, scales[judged] = _gauge(points, signs, errors, splitter.take(is_judged))
        pipeline = replace(pipeline, judge=replace(pipeline.judge, gauge=gauge))
    if len(new):
        estimates[new], scales[new] = pipeline.gauged(recipe.features.take(new))
    trials = recipe.trials
    if len(unjudged := learnt[~is_judged]):
        cues.unfamiliar[unjudged] = 1
        weights = trials.weights_of(len(truth)).copy()
        weights[unjudged] = 0
        trials = replace(trials, weights=weights)

    everyone = promise_on(pipeline.judge, estimates, scales, cues, truth, trials, terms)
    promise = everyone.take(judged)
    if splitter.times is not None and len(promise.estimates) == len(judged):
        trials_in_time = promise.trials.in_time(splitter.times[is_judged], promise.misses)
        promise = replace(promise, trials=trials_in_time)
    if terms.assurance:
        promise = promise.guaranteed(everyone.take(new[~np.isnan(truth[new])]), terms.assurance)
    judge = replace(pipeline.judge, promise=promise)
    intervals = replace(judge.intervals(estimates, scales, cues), trials=trials)
    return replace(pipeline, judge=judge), intervals


def promise_on(
    judge: AmountJudge,
    estimates: Array,
    scales: Array,
    cues: Cues,
    truth: Array,
    trials: Trials,
    terms: Terms,
) -> IntervalPromise:
    """On all these rows. If no amount is negative, or a fraction, no new one is taken to be."""
    known, before = truth[~np.isnan(truth)], judge.promise
    least = 0.0 if known.min() >= 0 and (not before or before.least == 0) else -np.inf
    return IntervalPromise(
        estimates=np.maximum(estimates, least),
        scales=judge.widened(scales, cues),
        truth=truth,
        is_usual=cues.is_usual,
        trials=trials,
        risk=terms.risk,
        within=terms.within,
        above=terms.above,
        least=least,
        is_whole=not (known % 1).any() and (not before or before.is_whole),
        caveats=tuple(terms.caveats),
    )


def _knowing_rows(
    recipe: Recipe, fitted: Fitted, truth: Array, new: Array
) -> tuple[AmountPipeline, Cues]:
    """Having learnt which rows are strange, and which blanks are usual."""
    amounts, rows = truth[fitted.rows], recipe.features.take(fitted.rows)
    spread = float(np.abs(amounts - np.median(amounts)).mean()) or 1.0
    judge = AmountJudge(edges=Bands.of(amounts).edges, spread=spread)
    pipeline = AmountPipeline(fitted.pipeline.encoder, fitted.pipeline.estimator, judge)
    bands, scores = judge.codes(amounts), np.zeros(len(truth))
    pipeline, scores[fitted.rows] = pipeline.knowing_outliers(
        rows, bands, scores[fitted.rows], recipe.splitter.take(fitted.rows)
    )
    scores[new] = pipeline.novelty(recipe.features.take(new)) if len(new) else 0
    pipeline = pipeline.knowing_blanks(rows, bands)
    return pipeline, pipeline.cues(recipe.features, scores)


def _gauge(points: Array, signs: Array, errors: Array, splitter: Splitter) -> tuple[Gauge, Array]:
    """Rows that may err together are kept together: a group's, or else a stretch of time's."""
    n_rows, units = len(errors), splitter.units(len(errors))
    if splitter.times is None:
        return Gauge.fit(points, signs, errors, units)
    n_stretches = int(np.clip(n_rows // _ROWS_PER_STRETCH, 2, _MOST_STRETCHES))
    stretches = np.argsort(np.argsort(splitter.times, kind="stable")) * n_stretches // n_rows
    has_groups = units.max() < n_rows / 2
    return Gauge.in_time(points, signs, errors, units if has_groups else stretches, stretches)
