"""Credal Rand indices (Denoeux, Li and Sriboonchitta, IEEE TFS 26(3), 2018)."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from evframe._errors import InputError, check_choice
from evframe.belief import CredalPartition, MassArray, PairwiseMasses
from evframe.belief._pairwise import PairFactors
from evframe.belief._sets import Array

_BLOCK = 160
"""Rows to a side of a block of pairs, chosen so that a block's tables stay in cache."""


def credal_rand_index(
    a: MassArray | Any,
    b: MassArray | Any,
    kind: Literal["conflict", "jousselme", "belief"] = "jousselme",
) -> float:
    """1 minus the mean disagreement of two partitions on whether a pair of rows shares a cluster.

    ``"jousselme"`` and ``"belief"`` are distances, so a partition scores 1 against itself.
    ``"conflict"`` measures contradiction only: it rewards vagueness, and can score a partition
    below 1 against itself. A sequence of labels is taken as a hard partition, and for two of
    those all three equal the Rand index. Time grows with n², memory with n.
    """
    check_choice("kind", kind, tuple(_DISAGREEMENT))
    a, b = (x if isinstance(x, MassArray) else CredalPartition.from_hard(x) for x in (a, b))
    if len(a) != len(b) or len(a) < 2:
        raise InputError(
            f"The partitions have {len(a):,} and {len(b):,} rows. They need the same, at least 2."
        )
    n, total = len(a), 0.0
    factors = PairFactors.of(a._storage), PairFactors.of(b._storage)
    for i in range(0, n, _BLOCK):
        for j in range(i, n, _BLOCK):
            rows, columns = slice(i, i + _BLOCK), slice(j, j + _BLOCK)
            gaps = _DISAGREEMENT[kind](*(x.take(rows).across(x.take(columns)) for x in factors))
            total += (np.triu(gaps, 1) if i == j else gaps).sum()
    return float(1 - total / (n * (n - 1) / 2))


def _conflict(a: PairwiseMasses, b: PairwiseMasses) -> Array:
    return a.empty + b.empty - a.empty * b.empty + a.same * b.different + a.different * b.same


def _jousselme(a: PairwiseMasses, b: PairwiseMasses) -> Array:
    empty, same, different, either = (x - y for x, y in zip(a, b, strict=True))
    return np.sqrt((empty**2 + same**2 + different**2 + either * (either + same + different)) / 2)


def _belief(a: PairwiseMasses, b: PairwiseMasses) -> Array:
    return (abs(a.same - b.same) + abs(a.different - b.different) + abs(a.empty - b.empty)) / 2


_DISAGREEMENT = {"conflict": _conflict, "jousselme": _jousselme, "belief": _belief}
