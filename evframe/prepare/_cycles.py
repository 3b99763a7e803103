"""The hour, the weekday and the season of a date, and whether they help."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._features import Feature

_SAMPLE = 20_000
_CHANCE = 0.01
_BANDS, _MOST_LEVELS = 4, 12
_LEAST_TIE = 0.2
"""Cramér's V. With no target, a cycle that goes with no column this much would only add noise."""
_ROWS_TO_TAKE_ALL = 1000
_TURNS_WITH_NO_TREND = 1.9
"""About two. A cycle that has not come round again would only bring the trend back in."""


class Cycle(NamedTuple):
    days: float
    start: float
    """A day, since 1970, on which it begins."""
    steps: int
    """How many of its parts are told apart in testing it."""
    least_turns: float
    """In fewer, the date itself tells where in the cycle a row lies."""

    def phases(self, days: Array) -> Array:
        """From 0 up to 1. A cycle that is longer than a day moves by whole days."""
        if self.days == 1:
            return np.round(days % 1 * 86_400) % 86_400 / 86_400
        return (np.floor(days) - self.start) % self.days / self.days

    def parts(self, days: Array) -> Array:
        return (self.phases(days) * self.steps + 1e-9).astype(int)


CYCLES = {
    "hour": Cycle(1, 0, 8, 1.5),
    "weekday": Cycle(7, 4, 7, 1.5),
    "season": Cycle(365.2425, 0, 6, 1.25),
}


def helpful_cycles(
    date: Feature, target: Array | None, others: Sequence[Feature], sifts: bool
) -> Iterator[str]:
    """Those that vary, and go with the target; or if there is none, with another column.

    An estimator that ``sifts`` its columns gets all that vary, once it has the rows for that,
    since a cycle may matter only together with another column.
    """
    rows = np.flatnonzero(~date.blank)
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    days = date.values[rows]
    if not len(days):
        return
    if target is None:
        witnesses = [_levels(other.values[rows], other.is_categorical) for other in others]
    else:
        witnesses = [_levels(target[rows], target.dtype.kind != "f")]
    span = np.ptp(np.quantile(days, [0.02, 0.98]))
    for name, cycle in CYCLES.items():
        turns = _TURNS_WITH_NO_TREND if date.kind == "cycles" else cycle.least_turns
        if span < turns * cycle.days or not np.ptp(parts := cycle.parts(days)):
            continue
        least, chance = _LEAST_TIE if target is None else 0, _CHANCE / max(len(witnesses), 1)
        ties = (_tie(parts, witness) for witness in witnesses)
        if (sifts and len(days) >= _ROWS_TO_TAKE_ALL) or any(
            v >= least and p < chance for v, p in ties
        ):
            yield name


def _levels(values: Array, are_names: bool) -> Array:
    """A few codes: the commonest names and one for the rest, or else bands of amounts."""
    import pandas as pd

    if are_names:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        return np.minimum(ranks, _MOST_LEVELS - 1)[codes]
    return _BANDS * np.sort(values).searchsorted(values) // len(values)


def _tie(first: Array, second: Array) -> tuple[float, float]:
    """Cramér's V between two columns of codes, and the chance of one so large if they are free."""
    from scipy.stats.contingency import chi2_contingency, crosstab

    counts = crosstab(first, second).count
    if min(counts.shape) < 2:
        return 0.0, 1.0
    test = chi2_contingency(counts, correction=False)
    return float(np.sqrt(test.statistic / len(first) / (min(counts.shape) - 1))), float(test.pvalue)
