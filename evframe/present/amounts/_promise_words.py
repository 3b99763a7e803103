"""What the intervals and "certain" promise, what that rests on, and what speaks against it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evframe._errors import counted, percent
from evframe._messages import Message, Remedy
from evframe.doubt._interval_promise import IntervalPromise
from evframe.doubt._trials import ErrorRate
from evframe.prepare._features import amount_text
from evframe.tasks._periods import broken_lately, latest_period
from evframe.tasks._task import Task

_DECAY = 1.25
"""The scores decay if the latest errors are this many times as large as the earlier ones."""
_NEAR_ZERO = 0.1
_MEND = "Recalibrate the model on known answers, or fit it again."


def claim(promise: IntervalPromise, unit: str, advice: str, here: Sequence[ErrorRate]) -> str:
    """``here`` are the rates among rows that the promise does not rest on."""
    risk = percent(promise.risk)
    text = f"At least {percent(1 - promise.risk)} of the intervals should hold the true amount"
    if promise.tolerance:
        text += (
            f", and at most {risk} of the certain {unit}s be off by more than {promise.tolerance}"
        )
    if promise.truth is None:
        text += f". That is estimated from the fitted model alone. {advice}"
    elif promise.caveats:
        text = (
            f"The risk of {risk} is not promised for new groups or later times, only for more "
            f"{unit}s of those that were learnt. {_measured(promise, unit)}"
        )
    else:
        text += f". {_measured(promise, unit)} It holds for new {unit}s that resemble them"
        assured = promise.assurance and percent(promise.assurance)
        text += f", and for this very model, with {assured} assurance." if assured else "."
    if here and here[0].n_rows:
        text += f" Here, of {here[0].n_rows:,} with a known amount, {_missed(here[0])}"
        text += f"; of the {here[1].n_rows:,} certain ones, {here[1]}." if here[1].n_rows else "."
    return text


def withdrawn(task: Task) -> str:
    return f"The promise is withdrawn: do not rely on the intervals here. {task.how_to_mend}"


def broken(promise: IntervalPromise, rates: Sequence[ErrorRate], task: Task) -> Iterator[str]:
    (misses, off), risk = rates, percent(promise.risk)
    if misses.contradicts(promise.risk):
        yield (
            f"The promise is broken. Of {counted(misses.n_rows, 'interval')} with a known amount, "
            f"{_missed(misses)}, against a risk of {risk}. {_MEND}"
        )
    if off.contradicts(promise.risk):
        yield (
            f"The promise is broken. Of {counted(off.n_rows, f'certain {task.unit}')} with a known "
            f"amount, {off}, by more than {promise.tolerance}, against a risk of {risk}. {_MEND}"
        )
    if promise.truth is None:
        return
    if latest := latest_period(promise.trials):
        name, rows, trials = latest
        if (seen := trials.rate(promise.misses, rows)).contradicts(promise.risk):
            yield (
                f"The promise failed in the latest period of training, {name}. Of its "
                f"{seen.n_rows:,} intervals, {_missed(seen)}, against a risk of {risk}. Fit on "
                "recent rows alone, or recalibrate on them."
            )
    yield from broken_lately(promise.certainty) if promise.tolerance else ()


def cautions(promise: IntervalPromise) -> Iterator[str]:
    if shortfall := promise.shortfall():
        yield shortfall
    if promise.truth is None or not len(promise.truth):
        return
    yield from _decay(promise)
    if not (tolerance := promise.tolerance):
        return
    truth = promise.truth
    near_zero = np.abs(truth) <= _NEAR_ZERO * np.abs(truth - promise.estimates).mean()
    if tolerance.is_share and (truth.min() < 0 < truth.max() or near_zero.mean() > promise.risk):
        yield Message(
            f"A tolerance of {tolerance} shrinks to nothing around zero, and these amounts run "
            f"from {amount_text(truth.min())} to {amount_text(truth.max())}. So no estimate near "
            "zero can be certain.",
            Remedy("Give the tolerance as an amount", spec={"within": None}),
        )
    if not shortfall and (lack := promise.certainty.shortfall(("near", "off"))):
        yield from [lack, *_wider_tolerance(promise)]


def _wider_tolerance(promise: IntervalPromise) -> Iterator[Message]:
    """Half the median width is near the least at which many rows are certain."""
    low, high = promise.ends(promise.estimates, promise.scales)
    size = float(f"{np.median(high - low) / 2:.2g}")
    if 0 < size < np.inf and replace(promise, within=size).certainty.is_certain.any():
        remedy = Remedy(f"Allow {amount_text(size)}", spec={"within": size})
        yield Message(
            f"With a tolerance of {amount_text(size)}, some rows would be certain.", remedy
        )


def _decay(promise: IntervalPromise) -> Iterator[str]:
    assert promise.truth is not None
    if not (latest := latest_period(promise.trials)) or latest[1].all():
        return
    name, rows, _ = latest
    sizes = np.abs(promise.truth - promise.estimates)
    now, before = sizes[rows].mean(), sizes[~rows].mean()
    if now - 2 * sizes[rows].std() / rows.sum() ** 0.5 > _DECAY * before:
        yield (
            f"The scores decay: the estimates were off by {amount_text(now, 3)} on average in the "
            f"latest period, {name}, against {amount_text(before, 3)} before."
        )


def _measured(promise: IntervalPromise, unit: str) -> str:
    rows = counted(len(promise.estimates), f"held-out {unit}")
    rows += f", each {promise.trials.scope}" if promise.trials.scope else ""
    misses = promise.trials.rate(promise.misses, np.ones(len(promise.estimates), dtype=bool))
    text = f"That is measured on {rows}" + (f": {_missed(misses)}" if misses.n_rows else "")
    if promise.tolerance and (off := promise.certainty.seen()).n_rows:
        text += f"; of the {off.n_rows:,} that were certain, {off}"
    return f"{text}."


def _missed(rate: ErrorRate) -> str:
    low, high = rate.interval()
    return f"{rate.share:.1%} missed (90% interval: {low:.1%} to {high:.1%})"
