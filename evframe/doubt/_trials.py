"""How many independent trials some rows are worth, and the error rate that they show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evframe.belief._sets import Array

_BLOCKS_IN_TIME = 30
_NEARLY_ZERO = 1e-9


@dataclass(frozen=True)
class ErrorRate:
    """Some rows count as ``trials``, of which ``errors`` went wrong. Rates of parts add up."""

    n_rows: int = 0
    trials: float = 0.0
    errors: float = 0.0

    def __add__(self, other: ErrorRate) -> ErrorRate:
        return ErrorRate(
            self.n_rows + other.n_rows, self.trials + other.trials, self.errors + other.errors
        )

    @property
    def share(self) -> float:
        return self.errors / self.trials if self.trials else np.nan

    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 90%."""
        low = 1 - upper_bound(self.trials - self.errors, self.trials, 0.95)
        return float(low), float(upper_bound(self.errors, self.trials, 0.95))

    def contradicts(self, risk: float) -> bool:
        return self.interval()[0] > risk

    def __str__(self) -> str:
        low, high = self.interval()
        return f"{self.share:.1%} were wrong (90% interval: {low:.1%} to {high:.1%})"


def upper_bound(errors: Array | float, trials: Array | float, level: float) -> Array:
    """Clopper and Pearson's. With no trial right it is 1, but a shape of 0 would give NaN."""
    from scipy.special import betaincinv

    return betaincinv(errors + 1, np.maximum(trials - errors, _NEARLY_ZERO), level)


@dataclass(frozen=True, eq=False, kw_only=True)
class Trials:
    """Rows of one group may all err together, so they count as one trial (Kish's formula)."""

    weights: Array | None = None
    """How much each row counts. With 0, it was not judged."""
    groups: Array | None = None
    periods: Array | None = None
    """Each row's position in ``period_names``."""
    period_names: Sequence[str] = ()
    overdispersion: float = 1.0
    """How many times more the errors vary through time than independent ones would."""
    scope: str = ""
    """How the rows were new to the models that judged them, as the end of a sentence."""

    def take(self, rows: Array | slice) -> Trials:
        arrays = {name: getattr(self, name) for name in ("weights", "groups", "periods")}
        return replace(self, **{k: v[rows] for k, v in arrays.items() if v is not None})

    def weights_of(self, n_rows: int) -> Array:
        return np.ones(n_rows) if self.weights is None else self.weights

    def running_count(self, n_rows: int) -> Array:
        """What the first row is worth in trials, the first two, and so on."""
        weights = self.weights_of(n_rows)
        fellows = 0 if self.groups is None else _sums_before(weights, self.groups)
        squares = np.cumsum(weights * (weights + 2 * fellows))
        return np.cumsum(weights) ** 2 / np.where(squares > 0, squares, 1) / self.overdispersion

    def count(self, n_rows: int) -> float:
        return float(self.running_count(n_rows)[-1]) if n_rows else 0.0

    def rate(self, wrong: Array, among: Array) -> ErrorRate:
        among = among & (self.weights_of(len(among)) > 0)
        if not (n_rows := int(among.sum())):
            return ErrorRate()
        chosen = self.take(among)
        count = chosen.count(n_rows)
        share = float(np.average(wrong[among], weights=chosen.weights))
        return ErrorRate(n_rows, count, count * share)

    def in_time(self, times: Array, wrong: Array) -> Trials:
        """With the overdispersion of these errors among blocks of consecutive rows."""
        n_blocks, share = min(_BLOCKS_IN_TIME, len(wrong) // 10), wrong.mean()
        if n_blocks < 2 or share in (0, 1):
            return self
        blocks = np.array_split(wrong[np.argsort(times, kind="stable")], n_blocks)
        between = sum(len(block) * (block.mean() - share) ** 2 for block in blocks) / (n_blocks - 1)
        return replace(self, overdispersion=max(float(between / (share * (1 - share))), 1.0))

    def independent_rows(self, n_rows: int) -> Array:
        """Rows that are an independent sample: at most one of each group, drawn by weight."""
        random, weights = np.random.default_rng(0), self.weights_of(n_rows)
        groups = np.arange(n_rows) if self.groups is None else self.groups
        order = np.argsort(random.exponential(size=n_rows) / weights)
        _, first, which = np.unique(groups[order], return_index=True, return_inverse=True)
        totals = np.bincount(which, weights[order])
        return np.sort(order[first][random.random(len(totals)) * totals.max() < totals])


def _sums_before(weights: Array, groups: Array) -> Array:
    """For each row, the weight of the earlier rows of its group."""
    order = np.argsort(groups, kind="stable")
    before = np.cumsum(weights[order]) - weights[order]
    starts = np.searchsorted(groups[order], groups[order])
    return (before - before[starts])[np.argsort(order)]
