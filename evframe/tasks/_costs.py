"""What each kind of error costs, and what asking a person does."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from evframe._errors import InputError, listed
from evframe.belief._sets import Array
from evframe.belief.operations._decisions import Expectations
from evframe.tables._numbers import cell_text
from evframe.tables._reader import as_table, read_table
from evframe.tables._spelling import positions_among
from evframe.tasks._result import RunResult

Costs: TypeAlias = Mapping[str, Mapping[str, float]]

ASK = "ask"
_ROUNDING = 1e-9
_TRUTH = ("truth", "true class", "actual", "class")
_ASKING = (ASK, "ask a person", "person", "human", "review", "refer", "reject", "abstain", "defer")


def read_costs(data: Any) -> Costs:
    """From a mapping; or a table with a row for each true class and a column for each action.

    A table of three columns, the last of them ``cost``, has a row for each pair instead.
    """
    if isinstance(data, Mapping) and all(isinstance(row, Mapping) for row in data.values()):
        return {
            cell_text(k): {cell_text(a): float(c) for a, c in row.items()}
            for k, row in data.items()
        }
    if (
        hasattr(data, "index")
        and getattr(data.index, "start", None) is None
        and hasattr(data, "columns")
    ):
        data = data.rename_axis("true class").reset_index()
    table = as_table(data)
    if table.options.header_row == 0:  # classes that are numbers make the header look like data
        table = read_table(data, header_row=1)
    texts = [column for column in table if column.kind == "text" and column.remark != "empty"]
    first = next((c for c in table if c.name.casefold() in _TRUTH), (texts or table.columns)[0])
    others = [column for column in table if column is not first and column.remark != "empty"]
    costs: dict[str, dict[str, float]] = {}
    if len(others) == 2 and others[1].name.casefold() == "cost":
        cells = zip(first.text, others[0].text, table.numbers([others[1].name])[:, 0], strict=True)
    else:
        actions = [column.name for column in others if column.kind != "text"]
        numbers = table.numbers(actions)
        cells = zip(
            first.text.repeat(len(actions)), actions * len(table), numbers.ravel(), strict=True
        )
    for truth, action, cost in cells:
        if not math.isnan(cost):
            costs.setdefault(truth, {})[action] = float(cost)
    if not costs:
        raise InputError(
            f"{table.name} needs a row for each true class, and a column of costs for each action."
        )
    return costs


def checked_costs(costs: Costs, classes: Sequence[str]) -> Costs:
    """In the classes' own spelling, and complete. A right answer that is left out costs nothing."""

    def named(name: str, may_ask: bool) -> str:
        if (place := positions_among([name], classes)[0]) >= 0:
            return classes[place]
        if may_ask and name.casefold() in _ASKING:
            return ASK
        raise InputError(
            f"The costs name {name!r}, which is not a class. The classes are "
            f"{listed(map(repr, classes), 16)}, and {ASK!r} is the cost of asking a person."
        )

    if not costs:
        return {}
    given = {
        named(k, False): {named(a, True): c for a, c in row.items()} for k, row in costs.items()
    }
    asking = [row[ASK] for row in given.values() if ASK in row]
    for truth in classes:
        usual = {ASK: asking[0]} if len(set(asking)) == 1 else {}
        given[truth] = row = {truth: 0.0, **usual, **given.get(truth, {})}
        for action in [*classes, ASK] if asking else classes:
            if not math.isfinite(row.get(action, math.nan)):
                raise InputError(
                    f"The costs do not say what {action!r} costs when the truth is {truth!r}."
                )
    return given


def cost_table(costs: Costs, classes: Iterable[object]) -> tuple[list[str], Array]:
    """The actions, and ``table[true class, action]``."""
    names = [*map(str, classes)]
    actions = [*names, ASK] if ASK in costs[names[0]] and ASK not in names else names
    return actions, np.array([[costs[truth][action] for action in actions] for truth in names])


def decisions(result: RunResult) -> tuple[Array, Array]:
    """Each row's action of least expected cost, and that cost. An outlier goes to a person."""
    verdicts, frame = result._verdicts, result.masses.frame
    assert verdicts
    actions, table = cost_table(result.spec.costs, frame)
    probabilities = verdicts.probabilities
    if probabilities is None:
        probabilities = result.masses.pignistic(on_undefined="vacuous")
    expected = probabilities @ table
    best = expected.argmin(axis=1)
    if len(actions) > len(frame):
        best[verdicts.sizes == 0] = len(frame)
    return best, expected[np.arange(len(best)), best]


def may_change(result: RunResult, best: Array) -> Array:
    """Whether another action would cost less than the ``best``, for some chances in the ranges."""
    table, found = cost_table(result.spec.costs, result.masses.frame)[1], np.zeros(len(best), bool)
    for action in np.unique(best):
        rows = np.flatnonzero(best == action)
        regrets = Expectations(result.masses[rows]._storage).upper(table[:, [action]] - table)
        found[rows] = regrets.max(axis=1) > _ROUNDING * np.ptp(table)
    return found
