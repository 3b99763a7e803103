"""The result's columns where the answers are numbers: those of any fusion, then the amounts."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._features import amount_text
from evframe.tasks._result import RunResult
from evframe.tasks.fuse._sheet import grade_numbers

_AMOUNTS = ("estimate", "low", "high")
_NEAREST = 0.49
"""Of the step between two grades, so that an estimate rounds to its label."""


def with_amounts(
    result: RunResult, columns: Mapping[str, Array]
) -> tuple[dict[str, Array], dict[str, Array]]:
    if result._intervals:
        ends = zip(*(map(amount_text, columns[end].tolist()) for end in _AMOUNTS[1:]), strict=True)
        leading = {
            "label": columns["label"],
            "status": columns["status"],
            "could_be": np.array([f"{low} to {high}" for low, high in ends], dtype=object),
            "confidence": columns.get("confidence", np.full(len(result.rows), np.nan)),
        }
        others = {name: cells for name, cells in columns.items() if name not in _AMOUNTS}
        return leading | others, {name: columns[name] for name in _AMOUNTS}
    numbers = grade_numbers(result.masses.frame.labels) if result.spec.order else None
    if numbers is None or not (verdicts := result._verdicts):
        return dict(columns), {}
    p = verdicts.probabilities
    estimate = (result.masses.pignistic(on_undefined="vacuous") if p is None else p) @ numbers
    sets = [numbers[[*members]] if len(members) else numbers for members in verdicts.sets]
    low, high = np.array([(each.min(), each.max()) for each in sets])[verdicts.which].T
    reach = _NEAREST * np.diff(np.sort(numbers)).min(initial=np.inf)
    estimate = np.clip(estimate, numbers[result.labels] - reach, numbers[result.labels] + reach)
    return dict(columns), {"estimate": np.clip(estimate, low, high), "low": low, "high": high}
