"""Cells that have parts: the words of a text, and the choices of a list."""

from __future__ import annotations

import numpy as np

from evframe.belief._sets import Array
from evframe.learning._words import Words
from evframe.prepare._features import Feature
from evframe.prepare.codings._choices import choices_in


def has_parts(feature: Feature) -> bool:
    return feature.kind in ("text", "choices")


def parts_of(feature: Feature, cell: str) -> list[str]:
    return choices_in(cell, feature.separator) if feature.separator else Words.split(cell)


def without(feature: Feature, parts: list[str], struck: str) -> str:
    """The cell that has these parts, but for one."""
    return (feature.separator or " ").join(part for part in parts if part != struck)


def holdings(feature: Feature) -> tuple[Array, list[str]]:
    """A sparse table of which rows have which parts; and those."""
    from scipy import sparse

    cells, which = feature.distinct()
    places: dict[str, int] = {}
    found = [
        (row, places.setdefault(part, len(places)))
        for row, cell in enumerate(cells)
        for part in dict.fromkeys(parts_of(feature, cell))
        if feature.separator or part[0].isalnum()
    ]
    rows, columns = np.array(found, int).reshape(-1, 2).T
    shape = len(cells) + 1, len(places)  # the last row is that of a blank
    return sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), shape)[which], [*places]
