"""What ``MassFunction`` and ``MassArray`` are both built on: a frame, and rows of masses."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np

from evframe._errors import TotalConflictError, check_choice, counted, listed
from evframe.belief._frame import Frame, Subset
from evframe.belief._sets import Array, MassTable
from evframe.belief._storage import Storage

OnUndefined: TypeAlias = Literal["raise", "vacuous"]
Value = TypeVar("Value")
"""One number per mass function: a float, or an array with one entry per row."""


class Masses(ABC, Generic[Value]):
    """Every operation is written once, for rows; a ``MassFunction`` is the case of one row."""

    _frame: Frame
    _many: bool

    @property
    def frame(self) -> Frame:
        """The hypotheses that the masses speak of."""
        return self._frame

    def __and__(self, other: Masses[Any]) -> Any:
        """``a & b`` is Dempster's rule."""
        return self._combined(other, "dempster")

    def __or__(self, other: Masses[Any]) -> Any:
        """``a | b`` is the disjunctive rule: at least one of the two is right."""
        return self._combined(other, "disjunctive")

    def plot(self, X: Any = None) -> Any:
        """A :class:`~evframe.plots.Plot`, which shows itself in a notebook.

        It has each hypothesis from belief to plausibility; or, for many rows, those of each row's
        best answer. Given the rows' features ``X``, it is their ``partition_plot``.
        """
        # By name, since plots are built on the algebra and not the other way round.
        return importlib.import_module("evframe.plots._generic").plot_masses(self, X)

    def _combined(self, other: object, rule: str) -> Any:
        from evframe.belief.combining._combination import combine

        return combine([self, other], rule) if isinstance(other, Masses) else NotImplemented

    @property
    @abstractmethod
    def _storage(self) -> Storage: ...

    @classmethod
    @abstractmethod
    def _from_table(cls, frame: Frame, table: MassTable) -> Self:
        """Wrap a table that is known to be valid."""

    def _table(self) -> MassTable:
        return self._storage.table()

    def _like(self, table: MassTable) -> Self:
        return self._from_table(self._frame, table)

    def _per_row(self, values: Array) -> Any:
        if self._many:
            return values
        return values[0] if values.ndim > 1 else values[0].item()

    def _query(self, subset: Subset) -> Array:
        query = np.zeros((1, len(self._frame)), dtype=bool)
        query[0, self._frame._positions(subset)] = True
        return query

    def _check_defined(
        self, undefined: Array, on_undefined: str, cause: Callable[[int], str] | None = None
    ) -> None:
        check_choice("on_undefined", on_undefined, ("raise", "vacuous"))
        if on_undefined == "vacuous" or not undefined.any():
            return
        rows = np.flatnonzero(undefined).tolist()
        message = (
            cause(rows[0]) if cause else "All the mass is on the empty set, so this is undefined"
        )
        if not self._many:
            raise TotalConflictError(f"{message}.")
        raise TotalConflictError(
            f"{message}. That holds for {counted(len(rows), 'row')}: {listed(rows)}. "
            'Pass on_undefined="vacuous" to treat them as total ignorance.',
            rows,
        )

    def _defined(
        self, table: MassTable, on_undefined: str, cause: Callable[[int], str] | None = None
    ) -> Self:
        """Wrap a table in which the rows that could not be normalised are all zero."""
        undefined = table.values @ np.ones(len(table.masks)) == 0
        self._check_defined(undefined, on_undefined, cause)
        return self._like(table.plus(self._frame._full, undefined) if undefined.any() else table)

    def _probabilities(self, scores: Array, on_undefined: str) -> Array:
        totals = scores.sum(axis=1, keepdims=True)
        self._check_defined(totals[:, 0] == 0, on_undefined)
        uniform = np.full(scores.shape, 1 / scores.shape[1])
        return self._per_row(np.divide(scores, totals, out=uniform, where=totals > 0))
