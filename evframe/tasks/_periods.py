"""Held-out scores, period by period."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evframe._errors import percent
from evframe.belief._sets import Array
from evframe.doubt._promise import Promise
from evframe.doubt._trials import Trials
from evframe.plots import Listing

_LEAST_DECAY = 0.03


def by_period(trials: Trials, right: Array, certain: Array) -> Listing:
    assert trials.periods is not None
    weights, periods = trials.weights_of(len(right)), np.unique(trials.periods).tolist()
    members = [trials.periods == k for k in periods]

    def shares(values: Array, among: Array | bool = True) -> list[str]:
        chosen = (rows & among for rows in members)
        return [
            f"{np.average(values[r], weights=weights[r]):.1%}" if r.any() else "" for r in chosen
        ]

    columns = {
        "period": [trials.period_names[k] for k in periods],
        "rows": [int(rows.sum()) for rows in members],
        "right": shares(right),
        "certain": shares(certain),
        "wrong among them": shares(~right, certain),
    }
    return Listing("Period by period", columns, "Each was judged by a model of the earlier ones.")


def broken_lately(promise: Promise) -> Iterator[str]:
    if latest := latest_period(promise.trials):
        name, rows, trials = latest
        if (seen := trials.rate(promise.is_wrong, promise.is_certain & rows)).contradicts(
            promise.risk
        ):
            yield (
                f"The promise failed in the latest period of training, {name}. Of its "
                f"{seen.n_rows:,} certain rows, {seen}, against a risk of {percent(promise.risk)}. "
                "Fit on recent rows alone, or recalibrate on them."
            )


def decay(promise: Promise) -> Iterator[str]:
    if latest := latest_period(promise.trials):
        name, rows, trials = latest
        before, now = trials.rate(promise.is_wrong, ~rows), trials.rate(promise.is_wrong, rows)
        if before.n_rows and now.contradicts(before.share + _LEAST_DECAY):
            yield (
                f"The scores decay: {1 - now.share:.0%} of the answers were right in the latest "
                f"period, {name}, against {1 - before.share:.0%} before."
            )


def latest_period(trials: Trials | None) -> tuple[str, Array, Trials] | None:
    """Its name and rows. Their overdispersion may be this very change, so it is left out."""
    if not trials or (periods := trials.periods) is None or not len(periods):
        return None
    trials = replace(trials, overdispersion=1.0)
    return trials.period_names[periods.max()], periods == periods.max(), trials
