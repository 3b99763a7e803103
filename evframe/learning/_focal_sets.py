"""The families of focal sets that clusterers offer."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from evframe._errors import InputError, TooLargeError, byte_size, check_choice, listed
from evframe.belief import Frame

MAX_FOCAL_SETS = 2**16
MAX_TABLE_BYTES = 8 * 10**9


def choose_focal_sets(
    choice: str | Iterable[Any], frame: Frame, *, n_rows: int, empty: bool = True
) -> list[tuple[int, ...]]:
    """The focal sets as tuples of positions in the frame, with the empty set first if ``empty``.

    ``"simple"`` is the singletons and the frame, ``"pairs"`` adds every pair, and ``"full"`` is
    every subset, in binary order. ``"auto"`` is full up to 5 clusters, pairs up to 20, and simple
    beyond. A list of subsets is kept in its order. A table that would not fit is refused.
    """
    c = len(frame)
    if isinstance(choice, str):
        check_choice("focal_sets", choice, ("auto", "full", "pairs", "simple"))
        if choice == "auto":
            choice = "full" if c <= 5 else "pairs" if c <= 20 else "simple"
        counts = {"full": 2**c, "pairs": c + 2 + math.comb(c, 2), "simple": c + 2}
        _check_size(counts[choice], n_rows, c)
        if choice == "full":
            sets = [tuple(k for k in range(c) if mask >> k & 1) for mask in range(1, 2**c)]
        else:
            sizes = (1, 2, c) if choice == "pairs" else (1, c)
            sets = [*dict.fromkeys(A for size in sizes for A in combinations(range(c), size))]
    else:
        sets = [members for subset in choice if (members := tuple(frame._positions(subset)))]
        _check_size(len(sets) + 1, n_rows, c)
        if len(set(sets)) < len(sets):
            twice = next(A for A in sets if sets.count(A) > 1)
            raise InputError(f"focal_sets lists {frame.format(frame._at(twice))} twice.")
        if missing := frame._at(set(range(c)).difference(*sets)):
            raise InputError(f"No focal set holds the cluster {listed(sorted(missing, key=str))}.")
    return [(), *sets] if empty else sets


def _check_size(n_sets: int, n_rows: int, n_clusters: int) -> None:
    if n_sets > MAX_FOCAL_SETS or 8 * n_sets * n_rows > MAX_TABLE_BYTES:
        count = f"{n_sets:,}" if n_sets < 10**12 else f"2^{n_clusters}"
        raise TooLargeError(
            f"{n_clusters} clusters with {count} focal sets need {byte_size(8 * n_sets * n_rows)} "
            f"for the masses of {n_rows:,} rows. The limits are {MAX_FOCAL_SETS:,} sets and "
            f"{byte_size(MAX_TABLE_BYTES)}. Set focal_sets to 'pairs' or 'simple'."
        )
