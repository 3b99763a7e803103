"""Which rows are held out together. Every fold and resample is drawn here."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from evframe._warnings import muted
from evframe.belief._sets import Array

Folds: TypeAlias = Iterator[tuple[Array, Array]]
"""For each fold, the rows to learn and the rows that are held out."""


@dataclass(frozen=True)
class Splitter:
    """Chooses the rows to hold out. A job gives its own to any ``fit`` that takes ``splitter``.

    Parameters
    ----------
    n_folds
        How many folds the job's own scores use.
    seed
        What those folds are drawn by.

    >>> [held.tolist() for _, held in Splitter(2).stratified(np.array([0, 0, 1, 1]))]
    [[1, 2], [0, 3]]
    """

    n_folds: int = 5
    seed: Any = 0

    def take(self, rows: Array) -> Splitter:
        """The splitter for a fit on these rows alone."""
        return self

    def stratified(self, classes: Array) -> Folds:
        """The job's folds, given each row's class as a code. No more than the largest has rows."""
        from sklearn.model_selection import StratifiedKFold

        count = min(self.n_folds, int(np.bincount(classes).max()))
        folds = StratifiedKFold(count, shuffle=True, random_state=self.seed)
        with muted(UserWarning):  # that a rare class is not in every fold
            return iter(list(folds.split(classes, classes)))

    def dealt(self, classes: Array, n_folds: int, random: np.random.RandomState) -> Folds:
        """A method's own folds. Each class is dealt out like cards, however few rows it has."""
        order = np.lexsort((random.permutation(len(classes)), classes))
        return _holding_out([order[k::n_folds] for k in range(min(n_folds, len(order)))])

    def at_random(self, n_rows: int) -> Folds:
        """The job's folds, for rows that have no classes to balance."""
        order = np.random.default_rng(self.seed).permutation(n_rows)
        return _holding_out(np.array_split(order, min(self.n_folds, n_rows)))

    def samples(self, n_rows: int, size: int, count: int) -> Iterator[Array]:
        """So many draws of ``size`` rows, for fits that are to be compared."""
        random = np.random.default_rng(self.seed)
        return (np.sort(random.choice(n_rows, size, replace=False)) for _ in range(count))


def _holding_out(parts: list[Array]) -> Folds:
    for part in parts:
        held = np.zeros(sum(map(len, parts)), dtype=bool)
        held[part] = True
        yield np.flatnonzero(~held), np.flatnonzero(held)
