"""Whether the classes are grades, and in which order."""

from __future__ import annotations

import re

import numpy as np

from evframe._errors import InputError, listed
from evframe._messages import Message, Remedy
from evframe.belief import Frame
from evframe.belief._sets import Array
from evframe.prepare._hints import _SCALES
from evframe.tables._table import Table
from evframe.tasks._spec import RunSpec

_GRADE_NAME = re.compile(r"(?i:.*(grade|rating|score|level|stars|quality|severity|stage|rank).*)")
_SHUFFLES = 500
_BY_CHANCE, _BY_CHANCE_IF_NAMED = {4: 0.12, 5: 0.04, 6: 0.02}, 0.45
"""The share of random orders that may put confused classes as close. Few grades have few orders."""
_MOST_GRADES = 100


def declared_order(table: Table, spec: RunSpec, classes: list[str]) -> list[str] | None:
    """The classes, in the order that the user or the file gave them, if any."""
    if spec.target is None:
        return None
    if not (order := [*map(str, spec.orders.get(spec.target) or table[spec.target].order)]):
        return None
    if lost := [name for name in classes if name not in order]:
        raise InputError(
            f"The order of column {spec.target!r} lacks {listed(map(repr, lost))}. It must name "
            "every class."
        )
    return [name for name in dict.fromkeys(order) if name in classes]


def grade_order(
    table: Table, spec: RunSpec, frame: Frame, held_out: Array
) -> tuple[Array | None, list[str]]:
    """The frame's positions from least to most, if its labels are grades; and a note if guessed."""
    names, notes = [*map(str, frame)], list[str]()
    order = declared_order(table, spec, names)
    if not order and spec.target and spec.target not in spec.categories:
        order = _worded(names) or _numbered(names, held_out, spec.target)
        if order:
            text = f"The classes are taken as grades: {' < '.join(order)}."
            notes.append(
                Message(text, Remedy("Take them as unordered", spec={"categories": [spec.target]}))
            )
    if not order or len(order) < 3:
        return None, []
    return np.array([names.index(name) for name in order]), notes


def _worded(names: list[str]) -> list[str] | None:
    scale = next((each for each in _SCALES if {n.casefold() for n in names} <= set(each)), None)
    return sorted(names, key=lambda name: scale.index(name.casefold())) if scale else None


def _numbered(names: list[str], held_out: Array, target: str) -> list[str] | None:
    """Numbers may be mere codes. They are grades if a model's doubts lie between neighbours."""
    try:
        order = np.argsort([float(name) for name in names])
    except ValueError:
        return None
    if not 2 < len(order) <= _MOST_GRADES:
        return None
    shares = held_out[:, order] / np.sqrt(np.maximum(held_out[:, order].sum(axis=0), 1e-12))
    confusion, ranks, random = shares.T @ shares, np.arange(len(order)), np.random.default_rng(0)

    def reach(places: Array) -> float:
        return float((confusion * np.abs(places[:, None] - places)).sum())

    as_close = np.mean(
        [reach(random.permutation(ranks)) <= reach(ranks) * (1 + 1e-9) for _ in range(_SHUFFLES)]
    )
    limit = (
        _BY_CHANCE_IF_NAMED if _GRADE_NAME.fullmatch(target) else _BY_CHANCE.get(len(order), 0.005)
    )
    return [names[k] for k in order] if as_close <= limit else None
