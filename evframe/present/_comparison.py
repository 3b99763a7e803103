"""Two runs on one table, side by side."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from evframe._errors import InputError
from evframe.belief import CredalPartition
from evframe.belief._sets import Array
from evframe.learning._rand import credal_rand_index
from evframe.tasks import TASKS
from evframe.tasks._result import RunResult

_RAND_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Comparison:
    """Both runs on the rows that they share, the second renumbered to match the first."""

    first: RunResult
    second: RunResult
    changed: Array
    """The positions, in ``first.rows``, of the rows whose set is not the same."""
    rand_index: float
    """The credal Rand index by Jousselme's distance; on a seeded sample, past 2,000 rows."""


def compare(first: RunResult, second: RunResult) -> Comparison:
    """Align two runs, and find the rows that moved."""
    if first._intervals or second._intervals:
        raise InputError("Amounts have no sets that could move. Compare the runs' scores instead.")
    shared, mine, theirs = np.intersect1d(first.rows, second.rows, True, return_indices=True)
    if len(shared) < 2:
        raise InputError("The runs have fewer than two rows in common.")
    first, second = _restricted(first, mine), _restricted(second, theirs)
    a, b = (CredalPartition._wrap(r.masses.frame, r.masses._storage) for r in (first, second))
    if not all(TASKS[each.task].same_labels(first, second) for each in (first, second)):
        b, places = b._aligned(a)
        verdicts = second._verdicts and replace(
            second._verdicts,
            sets=[places[members].tolist() for members in map(list, second._verdicts.sets)],
            probabilities=None,
        )
        second = replace(
            second,
            masses=b,
            labels=places[second.labels],
            model=None,
            stability=None,
            _verdicts=verdicts,
        )
    second = replace(second, spec=replace(second.spec, status_rule=first.spec.status_rule))
    ids: dict[frozenset[object], int] = {}
    before, after = (
        np.array([ids.setdefault(A, len(ids)) for A in sets])[which]
        for sets, which in (first.assignment(), second.assignment())
    )
    sample = np.sort(np.random.default_rng(0).permutation(len(shared))[:_RAND_ROWS])
    index = credal_rand_index(a[sample], b[sample])
    return Comparison(first, second, np.flatnonzero(before != after), index)


def _restricted(result: RunResult, rows: Array) -> RunResult:
    if len(rows) == len(result.rows):
        return result
    return replace(
        result,
        rows=result.rows[rows],
        masses=result.masses[rows],
        labels=result.labels[rows],
        _verdicts=result._verdicts and result._verdicts.take(rows),
    )
