"""How far, and which way, each column moves the estimates."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evframe_pool._encoding import Array

_ROWS, _CELLS = (20, 400), 10_000


@dataclass(frozen=True, eq=False)
class Effects:
    shares: Array
    """Each column's share in how far the estimates move."""
    slopes: Array
    """From 1 where a higher cell always raises the estimate, to -1 where it always lowers it."""

    @classmethod
    def of(
        cls, estimate: Callable[[Array], Array], table: Array, rng: np.random.RandomState
    ) -> Effects:
        """By giving sampled rows the next one's cell, in one column at a time."""
        n_columns = table.shape[1]
        rows = table[rng.permutation(len(table))[: np.clip(_CELLS // n_columns, *_ROWS)]]
        others, before = np.roll(rows, 1, axis=0), estimate(rows)
        moves = np.zeros(rows.shape)
        for columns in np.array_split(np.arange(n_columns), 1 + n_columns // 64):
            swapped = [np.where(np.arange(n_columns) == k, others, rows) for k in columns]
            moves[:, columns] = estimate(np.concatenate(swapped)).reshape(len(columns), -1).T
        moves -= before[:, None]
        sizes = np.abs(moves).sum(axis=0)
        rising = (moves * np.sign(np.nan_to_num(others - rows))).sum(axis=0)
        if not sizes.any():
            return cls(np.full(n_columns, 1 / n_columns), np.zeros(n_columns))
        return cls(sizes / sizes.sum(), rising / np.where(sizes > 0, sizes, 1))
