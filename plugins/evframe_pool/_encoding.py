"""From numbers, category codes and blanks to the one matrix that every member reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evframe.learning import Trees, check_state

Array: TypeAlias = NDArray[Any]

NUMBER, BLANK = -1, -2
_MOST_CATEGORIES = 100
_LEAST_BLANKS = 3
_LINEAR_UP_TO = 4
_STATE = {"columns": "<d[f]", "kinds": "whole[f]", "centers": "number[f]", "scales": "positive[f]"}


@dataclass(frozen=True, eq=False)
class Encoding:
    """A feature is ``(value - center) / scale``, and 0 for a blank."""

    columns: Array
    """The column that each feature reads."""
    kinds: Array
    """Its value: the column's NUMBER, whether it is BLANK, or whether it has this code."""
    centers: Array
    scales: Array

    @classmethod
    def fit(
        cls, table: Array, categories: Sequence[Array | None], n_flags: Mapping[int, Any]
    ) -> Encoding:
        """``n_flags`` says, for a wide column, how many of its first codes get a flag."""
        features = []
        for column, (cells, names) in enumerate(zip(table.T, categories, strict=True)):
            known = cells[~np.isnan(cells)]
            if len(known) and known.min() < known.max():
                found = [(NUMBER, *_center_and_scale(known))] if names is None else _flags(known)
                features += [(column, *feature) for feature in found[: n_flags.get(column)]]
            if len(known) and len(cells) - len(known) >= _LEAST_BLANKS:
                features.append((column, BLANK, 1 - len(known) / len(cells), 1.0))
        return cls(*map(np.array, zip(*(features or [(0, BLANK, 0.0, 1.0)]), strict=True)))

    @classmethod
    def from_state(cls, state: Mapping[str, Any], categories: Sequence[Array | None]) -> Encoding:
        def suits(column: int, kind: int) -> bool:
            names = categories[column]
            return kind == BLANK or (kind == NUMBER if names is None else 0 <= kind < len(names))

        check_state(state, _STATE, d=len(categories))
        columns = state["columns"]
        check_state(state, {"columns": len, "kinds": lambda kinds: all(map(suits, columns, kinds))})
        return cls(**{name: state[name] for name in _STATE})

    def __call__(self, table: Array) -> Array:
        X = table[:, self.columns]
        blank = np.isnan(X)
        flags, of_blanks = self.kinds >= 0, self.kinds == BLANK
        X[:, flags] = X[:, flags] == self.kinds[flags]
        X[:, of_blanks] = blank[:, of_blanks]
        with np.errstate(over="ignore"):
            X = (X - self.centers) / self.scales
        X[blank & ~of_blanks] = 0
        # Far values keep their order, but cannot swamp a distance or a sum.
        far = np.abs(X) > _LINEAR_UP_TO
        beyond = np.minimum(np.log1p(np.abs(X[far]) - _LINEAR_UP_TO), 11)
        X[far] = np.copysign(_LINEAR_UP_TO + beyond, X[far])
        return Trees.on_grid(X)


def _center_and_scale(values: Array) -> tuple[float, float]:
    """The mean and standard deviation, with the farthest values pulled in."""
    ordered, tail = np.sort(values), 1 + len(values) // 200
    if ordered[tail] < ordered[-1 - tail]:
        ordered = ordered.clip(ordered[tail], ordered[-1 - tail])
    unit = np.abs(ordered).max()  # so that no square overflows
    return unit * (ordered / unit).mean(), unit * (ordered / unit).std()


def _flags(codes: Array) -> list[tuple[int, float, float]]:
    """A code, centre and scale for each common category. Two categories share one flag."""
    counts = np.bincount(codes.astype(np.intp))[:_MOST_CATEGORIES]
    if len(counts) == 2:
        return [(0, counts[0] / len(codes), 0.5**0.5)]
    return [(code, count / len(codes), 1.0) for code, count in enumerate(counts) if count > 1]
