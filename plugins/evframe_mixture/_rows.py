"""From a table of numbers and category codes to the rows that the model reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

MOST_LEVELS = 50
"""A column's rarer categories share one level."""
FARTHEST = 1e6
"""In standard deviations. Farther values would overflow, and say nothing more."""


class Gaps(NamedTuple):
    """The r rows that lack the same count m of numbers."""

    rows: Array
    patterns: Array
    """The distinct sets of blank columns (u x m)."""
    which: Array
    """Each row's line of ``patterns``."""


@dataclass(frozen=True)
class Rows:
    """n rows of d numbers and L levels."""

    numbers: Array
    """Standard scores, and 0 for a blank (n x d)."""
    seen: Array
    """1 where a number is there, and 0 for a blank (n x d)."""
    flags: Array
    """1 for the level that a row has in each column of categories (n x L)."""
    owners: Array
    """Which column of categories each level belongs to (L)."""
    grain: Array
    """The least variance that a cluster may have in each column, lest it shrink onto ties (d)."""
    allowed: Array | None = None
    """Whether each row's label holds each named cluster. A row without one has none."""
    label_weight: float = 3.0
    """How many rows a labelled row counts for."""

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Array) -> Rows:
        allowed = None if self.allowed is None else self.allowed[rows]
        numbers, seen, flags = self.numbers[rows], self.seen[rows], self.flags[rows]
        return replace(self, numbers=numbers, seen=seen, flags=flags, allowed=allowed)

    def head(self, count: int) -> Rows:
        return self if count >= len(self) else self.take(np.arange(count))

    @cached_property
    def squares(self) -> Array:
        return self.numbers**2

    @cached_property
    def n_seen(self) -> Array:
        return self.seen.sum(axis=1).astype(int)

    @cached_property
    def blank(self) -> Array:
        """Whether a row holds nothing at all."""
        return (self.n_seen == 0) & ~self.flags.any(axis=1)

    @cached_property
    def level_shares(self) -> Array:
        """Each level's share of its column, over all the rows."""
        counts = self.flags.sum(axis=0) + 0.5
        return counts / self.column_sums(counts)

    @cached_property
    def firsts(self) -> Array:
        """The first level of each column of categories."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def column_sums(self, values: Array) -> Array:
        """For each level (the last axis), the sum over the levels of its column."""
        return np.add.reduceat(values, self.firsts, axis=-1)[..., self.owners]

    @cached_property
    def gaps(self) -> list[Gaps]:
        lacking, groups = self.seen.shape[1] - self.n_seen, []
        for count in np.unique(lacking[lacking > 0]):
            rows = np.flatnonzero(lacking == count)
            blank = np.ascontiguousarray(self.seen[rows] == 0)
            keys = np.packbits(blank, axis=1)
            _, first, which = np.unique(
                keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
            )
            groups.append(Gaps(rows, blank[first].nonzero()[1].reshape(-1, count), which))
        return groups


class Encoding(NamedTuple):
    """Which columns vary, and how each is read."""

    numeric: Array
    """The positions of the columns of numbers."""
    centers: Array
    scales: Array
    grain: Array
    categorical: Array
    """The positions of the columns of categories, and of numbers that take only two values."""
    n_levels: Array
    cuts: Array
    """For each of those, the point between its two values, or NaN if it holds codes."""

    @classmethod
    def of(cls, table: Array, categories: Sequence[Array | None]) -> Encoding:
        numeric, summaries, categorical, n_levels, cuts = [], [], [], [], []
        for position, (column, names) in enumerate(zip(table.T, categories, strict=True)):
            values = column[~np.isnan(column)]
            distinct, counts = np.unique(values, return_counts=True)
            if len(distinct) < 2:
                continue
            if names is None and len(distinct) > 2:
                numeric.append(position)
                summaries.append(_summary(values, counts))
            else:
                categorical.append(position)
                n_levels.append(2 if names is None else min(len(names), MOST_LEVELS))
                cuts.append((distinct / 2).sum() if names is None else np.nan)
        centers, scales, grain = np.reshape(summaries, (-1, 3)).T
        levels = np.array(categorical, dtype=int), np.array(n_levels, dtype=int), np.array(cuts)
        return cls(np.array(numeric, dtype=int), centers, scales, grain, *levels)

    @property
    def used(self) -> Array:
        """The positions of all the columns that vary, with the numbers first."""
        return np.concatenate([self.numeric, self.categorical])

    def rows(self, table: Array, allowed: Array | None = None) -> Rows:
        with np.errstate(over="ignore"):
            numbers = np.ascontiguousarray((table[:, self.numeric] - self.centers) / self.scales)
        seen = ~np.isnan(numbers)
        # Rounded, so that a change of unit does not even break a tie differently.
        numbers = np.where(seen, numbers.clip(-FARTHEST, FARTHEST).round(7), 0)
        cells = table[:, self.categorical]
        codes = np.where(np.isnan(self.cuts), cells, np.heaviside(cells - self.cuts, np.nan))
        codes = np.minimum(codes, self.n_levels - 1)
        owners = np.repeat(np.arange(len(self.n_levels)), self.n_levels)
        levels = np.arange(len(owners)) - (self.n_levels.cumsum() - self.n_levels)[owners]
        flags = np.ascontiguousarray(codes[:, owners] == levels, dtype=float)
        return Rows(numbers, seen.astype(float), flags, owners, self.grain, allowed)


def _summary(values: Array, counts: Array) -> tuple[float, float, float]:
    """A column's centre, scale and grain, given how often each distinct value occurs.

    Standard normal values that are rounded to steps of h tie with a chance of h / sqrt(4 pi).
    Below a variance of h^2 / (2 pi), a cluster would give one step a probability above 1. Taking h
    from the ties covers a column that is mostly zeros, too.
    """
    unit = np.abs(values).max()  # so that no square overflows or vanishes
    values = values / unit
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    if high > low:  # a wild value must not squash all the others together
        values = values.clip(low - 2 * (high - low), high + 2 * (high - low))
    grain = 2 * (counts @ (counts - 1) / (len(values) * (len(values) - 1))) ** 2
    return values.mean() * unit, values.std() * unit, grain
