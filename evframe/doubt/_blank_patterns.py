"""Which blanks the held-out rows had, and so which blanks a promise was measured on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from evframe.belief._sets import Array, row_blocks

_MOST_PATTERNS = 256
_ROWS_TO_MEASURE = 20
"""A pattern of blanks is familiar if so many rows lacked all that it lacks."""
_SLIGHT = 0.02
_MOST_LOST, _COMMON = 0.6, 0.75
"""The limit on what a row may lack; unless the rows at this quantile lack more still."""
_MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class BlankPatterns:
    importance: Array
    """Each column's share of what tells the labels apart."""
    patterns: Array
    """For some rows that had blanks, which columns those were in."""
    usual: float = 0.0
    """Where blanks are scattered, hardly two rows match. This much mismatch was measured too."""
    most_lost: float = _MOST_LOST
    """A row that lacks more is unfamiliar in any case: why it has those blanks may have changed."""

    @classmethod
    def fit(cls, blanks: Array, importance: Array) -> BlankPatterns:
        order = np.random.default_rng(0).permutation(len(blanks))
        holed = order[blanks[order].any(axis=1)]
        commonly_lost = np.quantile(blanks[order[:_MOST_ROWS]] @ importance, _COMMON) + _SLIGHT
        seen = cls(importance, blanks[holed[:_MOST_PATTERNS]], 0, max(_MOST_LOST, commonly_lost))
        if len(holed) < _ROWS_TO_MEASURE:
            return seen
        return replace(seen, usual=float(np.sort(seen._mismatch(seen.patterns))[-_ROWS_TO_MEASURE]))

    def lost(self, blanks: Array) -> Array:
        """The share of what matters that each row lacks."""
        lost, holed = np.zeros(len(blanks)), np.flatnonzero(blanks.any(axis=1))
        lost[holed] = blanks[holed] @ self.importance
        return lost

    def unfamiliar(self, blanks: Array) -> Array:
        """The share of what matters that each row lacks, and that too few held-out rows lacked."""
        lost, shares = self.lost(blanks), np.zeros(len(blanks))
        if len(rows := np.flatnonzero(lost > self.usual + _SLIGHT)):
            packed = np.ascontiguousarray(np.packbits(blanks[rows], axis=1))
            keys = packed.view(f"V{packed.shape[1]}").ravel()
            _, first, which = np.unique(keys, return_index=True, return_inverse=True)
            shares[rows] = self._mismatch(blanks[rows[first]])[which]
        shares = np.where(shares > self.usual + _SLIGHT, shares, 0)
        return np.minimum(np.where(lost > self.most_lost, lost, shares), 1)

    def _mismatch(self, blanks: Array) -> Array:
        if len(self.patterns) < _ROWS_TO_MEASURE:
            return blanks @ self.importance
        present, rank = (~self.patterns * self.importance).T, _ROWS_TO_MEASURE - 1
        blocks = (blanks[rows] @ present for rows in row_blocks(len(blanks), _MOST_PATTERNS))
        return np.concatenate([np.partition(block, rank, axis=1)[:, rank] for block in blocks])
