"""The first step of a pipeline: from rows to what its estimator takes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, Self

from evframe.belief._sets import Array
from evframe.prepare._features import Features
from evframe.tables._table import Table


class Rows(Protocol):
    @property
    def n_rows(self) -> int: ...

    def take(self, rows: Array | slice) -> Self: ...


class RowEncoder(ABC):
    """One that knows nothing of its columns finds no row strange, and discounts none."""

    @abstractmethod
    def encode(self, rows: Any) -> Any: ...

    def arguments(self) -> dict[str, Any]:
        """What the estimator's ``fit`` must be told of the encoded columns."""
        return {}

    def remarks(self) -> list[str]:
        """What to point out about how the columns were learnt."""
        return []

    def points(self, rows: Any) -> Array | None:
        """The rows as a matrix in which distances mean something, with NaN for blanks."""
        return None

    def blanks(self, rows: Any) -> Array | None:
        """For each row and column, whether the cell says nothing."""
        return None

    def importance(self, rows: Any, labels: Array, models_blanks: bool) -> Array | None:
        """Each column's share in telling the labels apart, if blanks call for a discount."""
        return None

    def by_column(self, importances: Any) -> Array | None:
        """An estimator's own importances as shares of the user's columns, if they make sense."""
        return None

    def measurements(self, rows: Any) -> list[Array]:
        """Each column's values, among which to look for wild ones; or else blanks."""
        return []


class TableEncoder(RowEncoder):
    """An encoder of a table's columns, which can read them from another table."""

    @abstractmethod
    def read(self, table: Table, names: Sequence[str]) -> Features: ...

    def columns(self, features: Features) -> list[tuple[str, str]]:
        """The name of each column that the estimator sees, and of the user's column behind it."""
        return [(feature.name, feature.name) for feature in features]

    def notes(self, features: Features) -> list[str]:
        """What was guessed in reading new rows, or was never seen in training."""
        return []

    def matrix(self, features: Features) -> Array:
        """The rows as a matrix with no blanks, for a projection."""
        return self.encode(features)
