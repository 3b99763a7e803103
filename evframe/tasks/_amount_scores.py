"""Scores and tables of estimates and intervals against the true amounts, in their own units."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import InputError, percent
from evframe.belief._sets import Array
from evframe.doubt._bands import Bands
from evframe.doubt._intervals import Intervals
from evframe.doubt._trials import Trials
from evframe.plots import Listing, Plot
from evframe.prepare._features import amount_text
from evframe.tasks._scores import RISKS
from evframe.tasks._task import Evaluation


def score_amounts(truth: Array, intervals: Intervals) -> Evaluation:
    if np.isnan(truth).all():
        raise InputError("The target column has no amount to compare with.")
    weights = _weights(truth, intervals)
    if not weights.any():
        return {}, []
    known = weights > 0
    y, w, (low, high) = truth[known], weights[known], intervals.ends
    usual = y - _median(y, w)
    sums = sums_of(truth, intervals)
    found = scores_of_sums(sums)
    variance = np.average((y - np.average(y, weights=w)) ** 2, weights=w)
    scores = {
        "RMSE": found["RMSE"],
        "RMSE of always the median": np.sqrt(np.average(usual**2, weights=w)),
        "MAE": found["MAE"],
        "MAE of always the median": np.average(np.abs(usual), weights=w),
        "R²": 1 - found["RMSE"] ** 2 / variance if variance else np.nan,
        "coverage": found["coverage"],
        "median width": _median((high - low)[known], w),
    } | found
    listings: list[Plot | Listing] = []
    if np.ptp(intervals.estimates[known]):
        bands = Bands.of(intervals.estimates[known])
        parts = _by("estimate", bands.codes(intervals.estimates), bands.names(), truth, intervals)
        listings.append(
            Listing("From low estimates to high", parts, "MAE is the mean size of an error.")
        )
    if (trials := intervals.trials) and trials.periods is not None:
        parts = _by("period", trials.periods, trials.period_names, truth, intervals)
        listings.append(
            Listing("Period by period", parts, "Each was judged by a model of the earlier ones.")
        )
    listings.append(_by_risk(truth, intervals))
    return {name: float(value) for name, value in scores.items() if np.isfinite(value)}, listings


def sums_of(truth: Array, intervals: Intervals) -> Counter[Any]:
    """What the main scores need. The sums of parts add up."""
    weights, errors = _weights(truth, intervals), np.nan_to_num(truth - intervals.estimates)
    terms = {
        "rows": 1,
        "squares": errors**2,
        "sizes": np.abs(errors),
        "misses": intervals.misses(truth),
    }
    if intervals.promise.within is not None:
        certain = intervals.is_certain
        terms |= {"judged": 1, "certain": certain, "off": certain & intervals.is_off(truth)}
    return Counter({name: float((weights * term).sum()) for name, term in terms.items()})


def scores_of_sums(sums: Counter[Any]) -> dict[str, float]:
    if not (total := sums["rows"]):
        return {}
    scores = {
        "RMSE": (sums["squares"] / total) ** 0.5,
        "MAE": sums["sizes"] / total,
        "coverage": 1 - sums["misses"] / total,
    }
    scores |= {"share certain": sums["certain"] / total} if sums["judged"] else {}
    return scores | (
        {"error of certain rows": sums["off"] / sums["certain"]} if sums["certain"] else {}
    )


def _weights(truth: Array, intervals: Intervals) -> Array:
    return np.where(np.isnan(truth), 0, (intervals.trials or Trials()).weights_of(len(truth)))


def _median(values: Array, weights: Array) -> float:
    if np.ptp(weights) == 0:
        return float(np.median(values))
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])


def _width(truth: Array, intervals: Intervals) -> str:
    weights, (low, high) = _weights(truth, intervals), intervals.ends
    width = _median((high - low)[weights > 0], weights[weights > 0])
    return amount_text(width, 3) if np.isfinite(width) else "endless"


def _by(
    title: str, codes: Array, names: Sequence[str], truth: Array, intervals: Intervals
) -> dict[str, Any]:
    counted = _weights(truth, intervals) > 0
    present = np.unique(codes[counted]).tolist()
    truths = [np.where(codes == k, truth, np.nan) for k in present]
    scores = [scores_of_sums(sums_of(each, intervals)) for each in truths]
    return {
        title: [names[k] for k in present],
        "rows": [int(np.count_nonzero(counted & (codes == k))) for k in present],
        "MAE": [amount_text(each["MAE"], 3) for each in scores],
        "median width": [_width(each, intervals) for each in truths],
        **_shares(scores),
    }


def _by_risk(truth: Array, intervals: Intervals) -> Listing:
    risks = sorted({*RISKS, intervals.promise.risk})
    others = [intervals.under(replace(intervals.promise, risk=risk)) for risk in risks]
    columns = {
        "risk": [*map(percent, risks)],
        "median width": [_width(truth, each) for each in others],
        **_shares([scores_of_sums(sums_of(truth, each)) for each in others]),
    }
    return Listing("At other risks", columns, "The risk can be changed without fitting again.")


def _shares(lines: Sequence[dict[str, float]]) -> dict[str, list[str]]:
    titles = {"coverage": "coverage"}
    if "share certain" in lines[0]:
        titles |= {"share certain": "certain", "error of certain rows": "off among them"}
    return {
        title: [f"{line[name]:.1%}" if name in line else "" for line in lines]
        for name, title in titles.items()
    }
