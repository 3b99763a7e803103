"""Which source disagrees with the others, and what the result would be without it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from evframe._errors import InputError, TooLargeError
from evframe.belief._sets import Array
from evframe.belief.combining._combination import M, Pool, Sources, Weights, combine, conflict

MAX_EXPLAINED = 300


@dataclass(frozen=True)
class Explanation(Generic[M]):
    """Each source's part in a combination, in the order of the sources."""

    conflict_with_rest: Array
    """The conflict between each source and the Dempster combination of the others (last axis)."""
    without: tuple[M, ...]
    """The result with each source left out. It is vacuous where the others still contradict."""
    odd_one_out: Any
    """The position of the source in most conflict with the rest, or -1 if none stands out."""


def explain(
    sources: Sources[M], rule: str = "dempster", *, weights: Weights = None, **parameters: Any
) -> Explanation[M]:
    """Leave each source of :func:`combine` out in turn. It finds the culprit of total conflict."""
    pool = Pool(sources)
    count = len(pool.sources)
    if count < 2:
        raise InputError("It takes at least two sources to compare one with the rest.")
    if count > MAX_EXPLAINED:
        raise TooLargeError(
            f"Leaving out each of {count:,} sources in turn passes the limit of {MAX_EXPLAINED}. "
            "Combine them in groups, and explain the groups."
        )
    named = list(zip(pool.keys or map(str, range(count)), pool.sources, strict=True))
    without, conflicts, shares = [], [], pool.weights(weights)
    for s, source in enumerate(pool.sources):
        others = dict(named[:s] + named[s + 1 :])
        rest = combine(others, on_undefined="vacuous")
        without.append(
            rest
            if rule == "dempster" and shares is None
            else combine(
                others,
                rule,
                on_undefined="vacuous",
                weights=None if shares is None else np.delete(shares, s),
                **parameters,
            )
        )
        conflicts.append(np.broadcast_to(conflict([source, rest]), pool.n_rows))
    table = np.column_stack(conflicts)
    runner_up, worst = np.sort(table, axis=1)[:, -2:].T
    odd = np.where(worst - runner_up > 1e-12 * worst, table.argmax(axis=1), -1)
    return Explanation(pool.model._per_row(table), tuple(without), pool.model._per_row(odd))
