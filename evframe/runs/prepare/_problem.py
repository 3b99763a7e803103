"""A table and a spec, turned into exactly what an estimator's ``fit`` takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, overload

import numpy as np

from evframe._errors import InputError, counted, listed, unknown_name
from evframe.belief._sets import Array
from evframe.files import Scaling, Table
from evframe.files.archive._model import refuse_blanks
from evframe.files.archive._records import RunSpec
from evframe.files.tables._numbers import is_missing
from evframe.plugin import Algorithm, Dataset, Input, ParameterInfo
from evframe.runs.prepare._inputs import KINDS, active_inputs, class_names
from evframe.runs.prepare._roles import resolve_columns


class Fitted(NamedTuple):
    estimator: Any
    scaling: Scaling
    rows: Array
    X: Array
    """Every row of the problem, as this estimator takes it."""
    inputs: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Problem:
    """Positions here count the rows that were kept; ``rows`` maps them to the table's."""

    table: Table
    spec: RunSpec
    algorithm: Algorithm
    rows: Array
    X: Array
    dissimilarities: bool
    classes: Array | None
    """Each row's class as text, empty where there is none."""
    inputs: Sequence[tuple[Input, Any]]
    notes: Sequence[str]

    @classmethod
    def of(cls, table: Table, spec: RunSpec, algorithm: Algorithm) -> Problem:
        spec, _, _, notes = resolve_columns(table, spec)
        features = spec.features or ()
        X = table.numbers(features)
        spec = _noticing_dissimilarities(spec, algorithm, X, notes)
        declared = active_inputs(algorithm, _with_defaults(algorithm, spec.parameters))
        square = any(entry.kind == "dissimilarities" for entry in declared)
        if square and X.shape[0] != X.shape[1]:
            raise InputError(
                f"A dissimilarity matrix must be square, but {table.name} has {len(X):,} rows and "
                f"{counted(X.shape[1], 'feature column')}. Give any other column a role."
            )
        rows = usable_rows(table, features, X, "refuse" if square else spec.missing, notes)
        inputs = _read_inputs(table, spec, algorithm, declared)
        if len(rows) < len(table):
            X = X[rows]
            inputs = [(entry, KINDS[entry.kind].take(value, rows)) for entry, value in inputs]
        classes = _classes(table, spec, algorithm, rows, inputs, notes)
        spec = replace(spec, scale=False) if square else spec
        return cls(table, spec, algorithm, rows, X, square, classes, inputs, notes)

    @property
    def classifies(self) -> bool:
        return self.algorithm.task == "classification"

    @property
    def training_rows(self) -> Array:
        if self.classifies and self.classes is not None:
            return np.flatnonzero(self.classes != "")
        return np.arange(len(self.rows))

    def prepared(self, estimator: Any, rows: Array, scaling: Scaling | None = None) -> Fitted:
        """What a fit on ``rows`` sees. Scaling and blanks are learnt from those rows alone."""
        if scaling is None:
            impute = self.spec.missing == "impute" and not self.dissimilarities
            scaling = Scaling.fit(take(self.X, rows), scale=self.spec.scale, impute=impute)
        X = self.X[:, rows] if self.dissimilarities else scaling.apply(self.X)
        inputs = {e.keyword: KINDS[e.kind].take(value, rows) for e, value in self.inputs}
        if self.classifies and self.classes is not None:
            inputs["y"] = self.classes[rows].astype(str)
        return Fitted(estimator, scaling, rows, X, inputs)

    def fit(self, rows: Array) -> Fitted:
        fitted = self.prepared(make_estimator(self.algorithm, self.spec), rows)
        inputs = dict(fitted.inputs)
        y = [inputs.pop("y")] if self.classifies else []
        fitted.estimator.fit(take(fitted.X, rows), *y, **inputs)
        return fitted

    def dataset(self, fitted: Fitted) -> Dataset:
        names = RowNames(self.table, self.spec.id, self.rows)
        return Dataset(fitted.X, self.spec.features or (), names, fitted.rows, fitted.inputs)


class RowNames(Sequence[str]):
    """Identifiers, or else row numbers from 1, made only when asked for."""

    def __init__(self, table: Table, id: str | None, rows: Array) -> None:
        self._column, self._rows = None if id is None else table[id], rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        row = int(self._rows[index])
        return str(row + 1) if self._column is None else self._column.text[row]


def parameter_info(algorithm: Algorithm, name: str) -> ParameterInfo:
    infos = {info.name: info for info in algorithm.parameters()}
    if name not in infos:
        raise unknown_name(f"{algorithm.name} parameter", name, infos)
    return infos[name]


def make_estimator(algorithm: Algorithm, spec: RunSpec) -> Any:
    for name, value in spec.parameters.items():
        parameter_info(algorithm, name).check(value)
    seeded = any(info.name == "random_state" for info in algorithm.parameters())
    seed = {"random_state": spec.seed} if seeded else {}
    return algorithm.load()(**{**seed, **spec.parameters})


def take(X: Array, rows: Array) -> Array:
    """``X[rows]`` for increasing rows, without a copy if that is all of them."""
    return X if len(rows) == len(X) else X[rows]


def usable_rows(
    table: Table, features: Sequence[str], X: Array, missing: str, notes: list[str]
) -> Array:
    if missing == "refuse":
        refuse_blanks(table, features, X)
        return np.arange(len(X))
    blank = np.isnan(X)
    if (void := blank.all(axis=0)).any():
        raise InputError(
            f"Column {features[int(void.argmax())]!r} has no values at all. Ignore it."
        )
    holed = blank.any(axis=1)
    if missing == "drop" and holed.all():
        raise InputError(f"Every row of {table.name} has a blank cell, so none would be left.")
    if holed.any():
        done = "Dropped" if missing == "drop" else "Filled in medians for"
        where = listed(table.file_rows[holed])
        notes.append(
            f"{done} {counted(int(holed.sum()), 'row')} with blanks (in the file: {where})."
        )
    return np.flatnonzero(~holed) if missing == "drop" else np.arange(len(X))


def looks_like_dissimilarities(X: Array) -> bool:
    if not (X.shape[0] == X.shape[1] > 2) or X.diagonal().any():
        return False
    return bool(X.min() >= 0 and np.allclose(X[:200, :200], X[:200, :200].T))


def _noticing_dissimilarities(
    spec: RunSpec, algorithm: Algorithm, X: Array, notes: list[str]
) -> RunSpec:
    if not looks_like_dissimilarities(X):
        return spec
    entry = next((entry for entry in algorithm.inputs if entry.kind == "dissimilarities"), None)
    if entry is None:
        notes.append("The table looks like a dissimilarity matrix, but this method takes features.")
    elif entry.when and not entry.when.keys() & spec.parameters.keys():
        notes.append("The table is square and symmetric, so it is read as dissimilarities.")
        return replace(spec, parameters={**spec.parameters, **entry.when})
    return spec


def _with_defaults(algorithm: Algorithm, given: Mapping[str, Any]) -> dict[str, Any]:
    return {info.name: info.default for info in algorithm.parameters()} | dict(given)


def _read_inputs(
    table: Table, spec: RunSpec, algorithm: Algorithm, declared: Sequence[Input]
) -> list[tuple[Input, Any]]:
    entries = [entry for entry in declared if entry.kind in KINDS]
    if unknown := spec.inputs.keys() - {entry.keyword for entry in entries}:
        raise unknown_name(f"{algorithm.name} input", min(unknown), [e.keyword for e in entries])
    if (spec.labels or any(spec.row_labels.values())) and not any(
        "labels" in e.kind for e in entries
    ):
        raise InputError(
            f"{algorithm.title} takes no partial labels. To "
            f"{'learn' if algorithm.task == 'classification' else 'compare against'} a column of "
            "classes, make it the target (--target)."
        )
    inputs = [(entry, KINDS[entry.kind].read(table, spec, entry.keyword)) for entry in entries]
    for entry, value in inputs:
        if value is None and entry.required:
            raise InputError(f"{algorithm.title} needs {entry.title or entry.keyword}.")
    return [(entry, value) for entry, value in inputs if value is not None]


def _classes(
    table: Table,
    spec: RunSpec,
    algorithm: Algorithm,
    rows: Array,
    inputs: Sequence[tuple[Input, Any]],
    notes: list[str],
) -> Array | None:
    classes = None if spec.target is None else class_names(table, spec.target)[rows]
    for name in filter(None, (spec.target, spec.labels)):
        if odd := sorted(filter(is_missing, set(class_names(table, name)[:10_000]) - {""})):
            notes.append(
                f"In column {name!r}, {odd[0]!r} counts as a class. If it means that there is "
                "none, say so (--missing-word)."
            )
    if algorithm.task != "classification":
        return classes
    for soft in (value for entry, value in inputs if entry.kind == "soft_labels"):
        best = np.array([*map(str, soft.frame)], dtype=object)[soft.decide(on_undefined="vacuous")]
        classes = np.where(soft.is_vacuous(), "", best)
    if classes is None or not (classes != "").any():
        raise InputError(f"{algorithm.title} learns from a column of classes. Name it (--target).")
    if blank := int((classes == "").sum()):
        notes.append(f"{counted(blank, 'row')} with no class: not learnt from, only predicted.")
    return classes
