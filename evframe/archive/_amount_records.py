"""The records of amounts. They stand only within fields of format 3."""

from __future__ import annotations

from dataclasses import asdict

import numpy as np

from evframe.belief.line._nested import NestedIntervals
from evframe.disk._codec import Record, forms
from evframe.doubt._blank_patterns import BlankPatterns
from evframe.doubt._gauge import Gauge
from evframe.doubt._interval_promise import IntervalPromise
from evframe.doubt._intervals import Intervals
from evframe.doubt._novelty import Novelty
from evframe.doubt._trials import Trials
from evframe.learning._trees import Trees
from evframe.model._amounts import AmountJudge
from evframe.prepare._fences import Fences


def _gauge_agrees(gauge: Gauge) -> bool:
    if gauge.trees:
        Trees.from_state(asdict(gauge.trees), gauge.n_inputs, 1)
    return bool((np.diff(gauge.knots) >= 0).all()) and (
        not gauge.trees or gauge.trees.values.min() >= 0
    )


_TRIALS = {"__class__": {Trials}, **forms("weights groups periods", (None, "real[n]"))}
AMOUNT_RECORDS: dict[type, Record] = {
    NestedIntervals: Record(
        "nested_intervals",
        {
            "center": "number[n]",
            **forms("below above", "positive[n]"),
            **forms("scores masses", "nonnegative[k]"),
            **forms("least most", "limit"),
        },
    ),
    Intervals: Record(
        "intervals",
        {
            "estimates": "number[n]",
            "scales": "positive[n]",
            "outlier_score": "limit[n]",
            "promise": IntervalPromise,
            "extras": ["any[n]"],
            "unmeasured": (None, "flag[n]"),
            "trials": (None, _TRIALS),
        },
    ),
    IntervalPromise: Record(
        "interval_promise",
        {
            "estimates": "number[n]",
            "scales": "positive[n]",
            "truth": (None, "number[n]"),
            "is_usual": "flag[n]",
            "trials": _TRIALS,
            "risk": "share",
            "within": (None, "number", str),
            "above": (None, "number"),
            "least": "limit",
            "is_whole": "flag",
            "assurance": (None, "share"),
            "pilot": (None, IntervalPromise),
            "caveats": "text[_]",
        },
    ),
    AmountJudge: Record(
        "amount_judge",
        {
            "edges": "number[_]",
            "spread": "positive",
            "step": "nonnegative",
            "gauge": (None, Gauge),
            "promise": IntervalPromise,
            "novelty": (None, Novelty),
            "importance": (None, "distribution[_]"),
            "fences": (None, Fences),
            "blank_patterns": (None, BlankPatterns),
        },
        since={"promise": 3},
        agrees=lambda it: len(it.edges) and (np.diff(it.edges) > 0).all(),
    ),
    Gauge: Record(
        "gauge",
        {
            "trees": (None, Trees),
            "center": "number[_]",
            "knots": "number[2, _]",
            **forms("unit power", "positive"),
            "drift": "nonnegative",
        },
        agrees=_gauge_agrees,
    ),
    Trees: Record("trees", {"roots": "count[_]", "nodes": "whole[_, 4]", "values": "number[_, _]"}),
}
