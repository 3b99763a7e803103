"""What a result is about: rows of columns, rows of dissimilarities, or a task's own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from evframe._errors import InputError, counted
from evframe.belief._sets import Array
from evframe.plots import Listing, Plane
from evframe.prepare._features import Feature, Features, matrix_of, unit_of
from evframe.prepare._fences import Fence
from evframe.prepare._kinds import usable
from evframe.prepare._preparation import Preparation
from evframe.prepare._scaling import filled
from evframe.tables._sources import SourceTable
from evframe.tables._table import Table
from evframe.tasks._result import RunResult


class Subject(ABC):
    has_columns = False
    """Whether its rows can be described by the user's own columns."""

    def __init__(self, table: Table, result: RunResult, learnt: str | None = None) -> None:
        self.table, self.result, self._learnt = table, result, learnt

    def describe(self) -> str:
        """What the rows have, such as "3 features"."""
        return ""

    @property
    @abstractmethod
    def plane(self) -> Plane:
        """The usual two coordinates for the rows."""

    @cached_property
    def features(self) -> Features:
        """As the model reads them: new rows alone may not show a column's kind."""
        model = self.result._answering_model
        if model and model._preparation:
            return model._preparation.read(self.table, model.features).take(self.result.rows)
        features = Features(map(self._read, self.result.spec.features or ()))
        return features.take(self.result.rows) if features else features

    @property
    def columns(self) -> Sequence[Feature]:
        """The features, if they are the user's own columns."""
        return self.features if self.has_columns else ()

    @cached_property
    def matrix(self) -> Array:
        """In the table's own units, with blanks filled in. Categories are codes."""
        X = matrix_of(self.features).astype(float, copy=False)
        return X if self.result.spec.missing in ("refuse", "drop") else filled(X)

    @cached_property
    def points(self) -> Array:
        """The rows as the model prepares them, for projections."""
        if model := self.result._answering_model:
            return model._encoder.matrix(self.features)
        return Preparation.fit(self.features, scale=self.result.spec.scale).matrix(self.features)

    @cached_property
    def describing(self) -> list[Feature]:
        """Every column that can describe a group, used or not, but for what was to be learnt."""
        if not self.has_columns:
            return []
        spec, found = self.result.spec, {feature.name: feature for feature in self.features}
        for name in set(self.table.names) - {*found, spec.id, spec.labels, self._learnt}:
            with suppress(InputError):  # a column that the run did not need may have bad cells
                if feature := usable(self.table, name, spec)[0]:
                    found[name] = feature.take(self.result.rows)
        return [found[name] for name in self.table.names if name in found]

    @cached_property
    def fences(self) -> dict[str, Fence]:
        """Those by which a row with a wild cell is an outlier."""
        model = self.result._answering_model
        if not (model and model._judge and model._judge.fences):
            return {}
        return {self.table[name].name: fence for name, fence in model._fences().items()}

    @cached_property
    def n_wild_rows(self) -> int:
        fenced = ((self.fences[f.name], f) for f in self.features if f.name in self.fences)
        return int(np.any([fence.wildness(f.values) for fence, f in fenced], axis=0).sum())

    def sources_of(self, case: int) -> SourceTable:
        """The evidence on one row as typed sources, for the editor."""
        raise InputError("These rows have no sources of their own.")

    def to_check(self) -> Array:
        """The rows whose true answers someone must give, to measure the risk."""
        return np.empty(0, dtype=np.intp)

    def sheet_to_check(self) -> dict[str, Any]:
        """Those rows as a table for that person to fill in."""
        raise InputError("Only a result of fuse has cases to check.")

    def to_ask(self, count: int) -> Listing | None:
        """The rows on which more evidence would help most, if any can be had."""
        return None

    def _read(self, name: str) -> Feature:
        spec = self.result.spec
        try:
            return spec._preset.columns.read(self.table, name, spec)
        except InputError:  # only the model could read it, and a project has none for new rows
            return Feature.of_categories(self.table[name])


class RowsOfColumns(Subject):
    has_columns = True

    def describe(self) -> str:
        return counted(len(self.result.spec.features or ()), "feature")

    @property
    def plane(self) -> Plane:
        result, names = self.result, self.result.spec.features or ()
        undrawable = any(f.kind != "number" or unit_of(f.values) > 1 for f in self.features)
        if result._verdicts and (len(names) > 2 or undrawable):
            return Plane.separating(self.points, result.labels)
        return Plane.of_features(self.matrix, names, result.centers, scale=result.spec.scale)


class Dissimilarities(Subject):
    def describe(self) -> str:
        return "dissimilarities"

    @property
    def plane(self) -> Plane:
        return Plane.of_dissimilarities(self.matrix)
