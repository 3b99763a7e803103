"""A table and all the work on it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evframe._errors import InputError
from evframe.tables._sources import SourceTable
from evframe.tables._table import Role, Table
from evframe.tasks._result import RunResult


@dataclass(frozen=True, eq=False, kw_only=True)
class Project:
    """A table and all the work on it. It opens without its source file, and without plugins."""

    table: Table | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    row_labels: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """The labels typed by hand, by row position."""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """Pairs of rows and soft labels, by ``fit`` keyword."""
    runs: Sequence[RunResult] = ()
    sources: SourceTable | None = None
    """The sources that are being fused."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Plain values that the app restores, such as the chosen method and rule."""
    decisions: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    """For each column that was predicted: the answers that a person gave, by row position."""

    def __post_init__(self) -> None:
        n_rows = len(self.table) if self.table else 0
        if self.table and any(run.spec.layout == "transposed" for run in self.runs):
            n_rows = max(n_rows, len(self.table.columns))  # each column is one of that run's rows
        if any(run.rows.max(initial=-1) >= n_rows for run in self.runs):
            raise InputError("A run refers to rows that the project's table does not have.")
        most = max(n_rows, len(self.table.columns)) if self.table else 0
        if any(row not in range(most) for rows in self.decisions.values() for row in rows):
            raise InputError("A decision refers to a row that the project's table does not have.")
