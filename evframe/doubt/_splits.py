"""Which rows are held out together. Every fold and resample is drawn here."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from evframe._errors import InputError
from evframe._warnings import muted
from evframe.belief._sets import Array
from evframe.doubt._bands import Bands

Folds: TypeAlias = Iterator[tuple[Array, Array]]
"""For each fold, the rows to learn and the rows that are held out."""
_SHARE_SET_ASIDE = 1 / 3
_BANDS = 8


@dataclass(frozen=True, eq=False)
class Splitter:
    """Chooses the rows to hold out. A job gives its own to any ``fit`` that takes ``splitter``.

    Parameters
    ----------
    n_folds
        How many folds the job's own scores use.
    seed
        What those folds are drawn by.
    groups
        A whole number for each row. Rows with the same number are held out together.
    times
        A number for each row. A row is judged by earlier ones alone, so no fold holds out the
        earliest. A row whose time is NaN is in no fold at all.

    Examples
    --------
    >>> [held.tolist() for _, held in Splitter(2).stratified(np.array([0, 0, 1, 1]))]
    [[1, 2], [0, 3]]
    >>> folds = Splitter(2, times=np.arange(6)).stratified(np.array([0, 1] * 3))
    >>> [(learnt.tolist(), held.tolist()) for learnt, held in folds]
    [([0, 1], [2, 3]), ([0, 1, 2, 3], [4, 5])]
    """

    n_folds: int = 5
    seed: Any = 0
    _: KW_ONLY
    groups: Array | None = None
    times: Array | None = None

    @property
    def ties_rows(self) -> bool:
        """Whether folds drawn without it would let a model see what it is judged on."""
        return self.groups is not None or self.times is not None

    def take(self, rows: Array) -> Splitter:
        """The splitter for a fit on these rows alone."""
        return replace(
            self,
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

    def grouped(self, groups: Any, n_rows: int) -> Splitter:
        """With ``groups`` as scikit-learn takes them: a name for each row, or ``None``."""
        import pandas as pd

        if groups is None:
            return self
        if np.shape(groups) != (n_rows,):
            raise InputError(f"groups must name one for each of the {n_rows:,} rows.")
        codes = pd.factorize(np.asarray(groups, dtype=object))[0]
        if codes.min() == codes.max() >= 0:
            raise InputError("All the rows are in one group, so none can be held out.")
        alone = codes.max() + 1 + np.arange(n_rows)  # a row whose group is blank
        return replace(self, groups=np.where(codes < 0, alone, codes))

    def units(self, n_rows: int) -> Array:
        """Each row's group, numbered from 0: what a bag or a resample should draw whole."""
        if self.groups is None:
            return np.arange(n_rows)
        return np.unique(self.groups, return_inverse=True)[1]

    def stratified(self, classes: Array) -> Folds:
        """The job's folds, given each row's class as a code. No more than the largest has rows."""
        from sklearn.model_selection import StratifiedKFold
        from sklearn.utils import check_random_state

        if self.ties_rows:
            return self.dealt(classes, self.n_folds, check_random_state(self.seed))
        count = min(self.n_folds, int(np.bincount(classes).max()))
        folds = StratifiedKFold(count, shuffle=True, random_state=self.seed)
        with muted(UserWarning):  # that a rare class is not in every fold
            return iter(list(folds.split(classes, classes)))

    def dealt(self, classes: Array, n_folds: int, random: np.random.RandomState) -> Folds:
        """A method's own folds. Each class is dealt out like cards, however few rows it has."""
        if self.times is not None:
            return self._forward(n_folds)
        units = self.units(len(classes))
        sizes = np.bincount(units)
        rarest = np.lexsort((np.bincount(classes)[classes], units))[np.cumsum(sizes) - sizes]
        order = np.lexsort((random.permutation(len(sizes)), -sizes, classes[rarest]))
        return _holding_out(np.argsort(order)[units] % n_folds)

    def banded(self, amounts: Array, n_folds: int, random: np.random.RandomState) -> Folds:
        """Folds for rows that have amounts. Each gets its share of the low and of the high ones."""
        return self.dealt(Bands.of(amounts, _BANDS).codes(amounts), n_folds, random)

    def at_random(self, n_rows: int) -> Folds:
        """The job's folds, for rows that have no classes to balance."""
        if self.ties_rows:
            return self.stratified(np.zeros(n_rows, dtype=int))
        order, folds = np.random.default_rng(self.seed).permutation(n_rows), np.empty(n_rows, int)
        for k, part in enumerate(np.array_split(order, min(self.n_folds, n_rows))):
            folds[part] = k
        return _holding_out(folds)

    def samples(self, n_rows: int, size: int, count: int) -> Iterator[Array]:
        """So many draws of ``size`` rows, for fits that are to be compared."""
        random = np.random.default_rng(self.seed)
        return (np.sort(random.choice(n_rows, size, replace=False)) for _ in range(count))

    def _periods(self, n_folds: int | None = None) -> Array:
        """0 for the earliest rows, -1 for those with no time, and otherwise the fold from 1."""
        assert self.times is not None
        known = self.times[~np.isnan(self.times)].astype(float)
        if not len(before_last := known[known < known.max(initial=-np.inf)]):
            return np.where(np.isnan(self.times), -1, 0)
        # The earliest rows are the same for any number of folds, and never all of the rows.
        first = min(np.quantile(known, 1 / (self.n_folds + 1), method="lower"), before_last.max())
        shares = np.linspace(0, 1, (n_folds or self.n_folds) + 1)[1:-1]
        ends = np.unique([first, *np.quantile(known[known > first], shares, method="lower")])
        return np.where(np.isnan(self.times), -1, np.searchsorted(ends, self.times))

    def _forward(self, n_folds: int) -> Folds:
        periods = self._periods(n_folds)
        units = self.units(len(periods))
        for k in range(1, periods.max() + 1):
            earlier, parts = (periods >= 0) & (periods < k), [periods == k]
            if np.isin(units[earlier], units[parts[0]]).mean() > 1 / 2:
                # Where the same groups go on through time, each half is judged by the other.
                parts = [parts[0] & (units % 2 == half) for half in (0, 1)]
            for held in parts:
                learnt = earlier & ~np.isin(units, units[held])
                if learnt.any() and held.any():
                    yield np.flatnonzero(learnt), np.flatnonzero(held)

    def _judged(self, n_rows: int) -> Array:
        return np.ones(n_rows, dtype=bool) if self.times is None else self._periods() > 0

    def _set_aside(self, n_rows: int) -> Array:
        """Whether each row is among a third that no fit is to learn: the latest, or at random."""
        units = self.units(n_rows)
        if self.times is not None:
            last = np.nanquantile(self.times, 1 - _SHARE_SET_ASIDE, method="lower")
            latest = self.times > last
            return latest if latest.any() else self.times == last
        order = np.random.default_rng(self.seed).permutation(units.max() + 1)
        return order[units] < max(_SHARE_SET_ASIDE * len(order), 1)


def _holding_out(folds: Array) -> Folds:
    for k in np.unique(folds) if np.ptp(folds) else ():
        yield np.flatnonzero(folds != k), np.flatnonzero(folds == k)
