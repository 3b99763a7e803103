"""Rows that have no column in common, as when several forms are exported as one table."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evframe._errors import counted, listed
from evframe.prepare._features import Feature

_SAMPLE = 20_000
_LEAST_SHARE = 0.02


def block_warnings(features: Sequence[Feature]) -> list[str]:
    if not all(feature.blank.any() for feature in features):
        return []
    from scipy.sparse.csgraph import connected_components

    rows = np.random.default_rng(0).permutation(len(features[0].values))[:_SAMPLE]
    present = np.column_stack([~feature.take(rows).blank for feature in features])
    cells = present.astype(np.float32)
    n_blocks, block_of = connected_components(cells.T @ cells > 0)
    blocks = []
    for block in range(n_blocks):
        members = [features[k] for k in np.flatnonzero(block_of == block).tolist()]
        n_rows = np.count_nonzero(np.any([~feature.blank for feature in members], axis=0))
        if n_rows >= max(2, _LEAST_SHARE * len(features[0].values)):
            names = listed((repr(feature.name) for feature in members), 4)
            blocks.append(f"{counted(int(n_rows), 'row')} with {names}")
    if len(blocks) < 2:
        return []
    return [
        f"The rows fall into blocks with no column in common: {'; '.join(blocks[:4])}. Nothing "
        "says whether rows of two blocks are alike. Put each subject on one row, or take one "
        "block at a time."
    ]
