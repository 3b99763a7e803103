"""What to do next: the cases to check, and those that want one more opinion."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from evframe.belief._sets import Array, row_blocks
from evframe.doubt._promise import rows_needed, usual_level
from evframe.doubt._trials import upper_bound
from evframe.tasks._result import RunResult

_SPARE_ERRORS = 2
"""The checks must be able to show the risk, even if so many certain cases turn out wrong."""
_LEAST_SHARE = 0.5
"""Where fewer cases are certain, more checks would not be worth their price."""
_TYPICAL_SKILL = 0.6


def checks_needed(result: RunResult) -> int:
    """The fewest random cases that should hold enough certain ones to measure the risk."""
    share = max(float(_is_promised(result).mean()), _LEAST_SHARE)
    return math.ceil(_certain_cases_needed(result.spec.risk) / share)


def to_check(result: RunResult, names: Sequence[str], is_known: Array) -> Array:
    """The cases of a random draw whose truths are not yet known, in the order of the draw.

    It goes by their names, so it is the same whatever the rows' order, and after each new truth.
    """
    n_shown = np.count_nonzero(is_known & _is_promised(result))
    if n_shown >= _certain_cases_needed(result.spec.risk):
        return np.empty(0, dtype=np.intp)
    by_name = np.argsort(np.array([*names], dtype=object), kind="stable")
    drawn = np.random.default_rng(result.spec.seed).permutation(by_name)[: checks_needed(result)]
    return drawn[~is_known[drawn]]


def _is_promised(result: RunResult) -> Array:
    return np.isin(result.status(), ["certain", "usual"])


def _certain_cases_needed(risk: float) -> int:
    counts = range(rows_needed(risk), 10 * rows_needed(risk))
    return next(n for n in counts if upper_bound(_SPARE_ERRORS, n, usual_level(n)) <= risk)


def worth_of_an_opinion(result: RunResult) -> Array:
    """For each case, how much one more typical answer should add; 0 if it is certain.

    For a label, that is the chance that its verdict is mended, as far as its doubt is ignorance.
    For an amount, it is how much narrower its interval would be.
    """
    is_open = result.status() != "certain"
    if intervals := result._intervals:
        n = intervals.extras["answers"]
        return np.asarray(is_open * intervals.scales * (1 - np.sqrt(n / (n + 1))))
    masses, worth = result.masses, np.zeros(len(is_open))
    known = [r for r in result._reliabilities.values() if not math.isnan(r)]
    skill, c = np.mean(known) if known else _TYPICAL_SKILL, len(masses.frame)
    wrong = (1 - skill) / c
    for block in row_blocks(len(worth), c):
        p = masses[block].pignistic(on_undefined="vacuous")
        best = p.max(axis=1, keepdims=True)
        # An answer l overturns the verdict if p(l) times its chance of being right is the larger.
        gains = np.maximum(p * (skill + wrong) - best * wrong, 0).sum(axis=1) - best[:, 0] * skill
        width = (masses[block].contour() - masses[block].singletons()).max(axis=1)
        worth[block] = np.maximum(gains, 0) * width
    return worth * is_open
