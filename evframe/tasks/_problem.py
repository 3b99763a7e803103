"""A table and a spec, turned into exactly what an estimator's ``fit`` takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np

from evframe._errors import InputError, counted, unknown_name
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.doubt._splits import Splitter
from evframe.doubt._trials import Trials
from evframe.model._pipeline import Pipeline
from evframe.model._recipe import Fitted, Recipe
from evframe.plugin import Algorithm, Dataset, Input, ParameterInfo
from evframe.prepare._blanks import usable_rows
from evframe.prepare._blocks import block_warnings
from evframe.prepare._encoder import TableEncoder
from evframe.prepare._features import Feature, Features, matrix_of
from evframe.prepare._hints import two_spellings
from evframe.prepare._scaling import ScaledNumbers
from evframe.tables._numbers import is_missing
from evframe.tables._table import Table
from evframe.tasks._holding_out import is_known
from evframe.tasks._inputs import KINDS, active_inputs, class_names
from evframe.tasks._roles import resolve_columns
from evframe.tasks._spec import RunSpec
from evframe.tasks._target import check_classes_in


@dataclass(frozen=True, eq=False)
class Problem(Recipe):
    """Positions here count the rows that were kept; ``rows`` maps them to the table's."""

    table: Table
    spec: RunSpec
    algorithm: Algorithm
    rows: Array
    features: Features
    dissimilarities: bool
    classes: Array | None
    """Each row's class as text, empty where there is none."""
    inputs: Sequence[tuple[Input, Any]]
    notes: Sequence[str]
    warnings: Sequence[str]
    left_out: Mapping[str, str]
    y: Array | None = None
    """What is to be learnt of each row: text, or an amount. Empty or NaN where it is not known."""
    splitter: Splitter = field(default_factory=Splitter)
    trials: Trials = field(default_factory=Trials)

    @classmethod
    def of(
        cls, table: Table, spec: RunSpec, algorithm: Algorithm, has_classes: bool = True
    ) -> Problem:
        spec, features, left_out, notes = resolve_columns(table, spec)
        of_classes = spec if has_classes else replace(spec, target=None)
        check_classes_in(table, of_classes)
        spec = _noticing_dissimilarities(spec, algorithm, features, notes)
        defaults = {info.name: info.default for info in algorithm.parameters()}
        declared = active_inputs(algorithm, defaults | dict(spec.parameters))
        square = any(entry.kind == "dissimilarities" for entry in declared)
        if square and (len(table) != len(features) or any(f.kind != "number" for f in features)):
            raise InputError(
                f"A dissimilarity matrix must be square, but {table.name} has {len(table):,} rows "
                f"and {counted(len(features), 'feature column')}. Give any other column a role."
            )
        if not square:
            notes += spec._preset.columns.hints(table, features, spec.id)
        rows = usable_rows(table, features, "refuse" if square else spec.missing, notes)
        inputs = _read_inputs(table, spec, algorithm, declared)
        if len(rows) < len(table):
            features = features.take(rows)
            inputs = [(entry, KINDS[entry.kind].take(value, rows)) for entry, value in inputs]
        classes = None if of_classes.target is None else class_names(table, of_classes.target)[rows]
        warnings = _check_class_names(table, of_classes, notes) + block_warnings(features)
        spec = replace(spec, scale=False) if square else spec
        return cls(
            table,
            spec,
            algorithm,
            rows,
            features,
            square,
            classes,
            inputs,
            notes,
            warnings,
            left_out,
            splitter=Splitter(spec.folds, spec.seed),
        )

    @property
    def training_rows(self) -> Array:
        return np.arange(len(self.rows)) if self.y is None else np.flatnonzero(is_known(self.y))

    @property
    def models_blanks(self) -> bool:
        return self.algorithm.probabilistic

    def unfitted(self, rows: Array) -> Pipeline:
        estimator = make_estimator(self.algorithm, self.spec)
        return Pipeline(self.encoder_for(estimator, rows), estimator)

    def encoder_for(self, estimator: Any, rows: Array) -> TableEncoder:
        if self.dissimilarities:
            return ScaledNumbers(picked=rows)
        spec, learnt = self.spec, self.features.take(rows)
        imputes, target = spec.missing == "impute", None if self.y is None else self.y[rows]
        return spec._preset.columns.fit(estimator, learnt, spec.scale, imputes, target)

    def arguments(self, rows: Array) -> dict[str, Any]:
        inputs = {e.keyword: KINDS[e.kind].take(value, rows) for e, value in self.inputs}
        if self.y is None:
            return inputs
        return inputs | {"y": self.y[rows].astype(float if self.y.dtype.kind == "f" else str)}

    def part(self, rows: Array) -> Problem:
        """The problem on some of its rows. Dissimilarities keep the columns of those rows."""
        features = self.features.take(rows)
        return replace(
            self,
            rows=self.rows[rows],
            features=Features(features[row] for row in rows) if self.dissimilarities else features,
            classes=None if self.classes is None else self.classes[rows],
            splitter=self.splitter.take(rows),
            trials=self.trials.take(rows),
            inputs=[(entry, KINDS[entry.kind].take(value, rows)) for entry, value in self.inputs],
        )

    def with_parameters(self, parameters: Mapping[str, Any]) -> Problem:
        merged = {**self.spec.parameters, **parameters}
        return replace(self, spec=replace(self.spec, parameters=merged))

    def dataset(
        self, fitted: Fitted, label_names: Sequence[str] = (), file_rows: bool = False
    ) -> Dataset:
        encoder, by_name = fitted.pipeline.encoder, {f.name: f for f in self.features}
        assert isinstance(encoder, TableEncoder)
        names, owners = zip(*encoder.columns(self.features), strict=True)

        def cell(row: int, column: int) -> str:
            blank = by_name[owners[column]].take(slice(row, row + 1)).blank[0]
            return "" if blank else self.table[owners[column]].cell(int(self.rows[row]))

        X = fitted.X if len(fitted.X) == len(self.rows) else encoder.encode(self.features)
        row_names = RowNames(self.table, self.spec, self.rows, file_rows)
        arguments = self.arguments(fitted.rows)
        return Dataset(X, names, row_names, fitted.rows, arguments, label_names, cell)


class RowNames(Sequence[str]):
    """Identifiers; or else row numbers, from 1 or ``in_file`` as messages give them."""

    def __init__(self, table: Table, spec: RunSpec, rows: Array, in_file: bool = False) -> None:
        self._column, self._rows = None if spec.id is None else table[spec.id], rows
        in_file = in_file or spec._preset.keeps_own_columns
        self.numbers = table.file_rows if in_file else range(1, len(table) + 1)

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
        return str(self.numbers[row]) if self._column is None else self._column.text[row]


def parameter_info(algorithm: Algorithm, name: str) -> ParameterInfo:
    infos = {info.name: info for info in algorithm.parameters()}
    if name not in infos:
        raise unknown_name(f"{algorithm.name} parameter", name, infos)
    return infos[name]


def is_passed_on(algorithm: Algorithm, name: str) -> bool:
    return bool(algorithm.passes_on) and all(info.name != name for info in algorithm.parameters())


def make_estimator(algorithm: Algorithm, spec: RunSpec) -> Any:
    own = {k: v for k, v in spec.parameters.items() if not is_passed_on(algorithm, k)}
    if further := {k: v for k, v in spec.parameters.items() if k not in own}:
        own[algorithm.passes_on] = further
    for name, value in own.items():
        parameter_info(algorithm, name).check(value)
    seeded = any(info.name == "random_state" for info in algorithm.parameters())
    seed = {"random_state": spec.seed} if seeded else {}
    return algorithm.load()(**{**seed, **own})


def _looks_like_dissimilarities(features: Sequence[Feature]) -> bool:
    is_square = len(features[0].values) == len(features) > 2
    if not is_square or any(feature.kind != "number" for feature in features):
        return False
    X = matrix_of(features)
    return bool(
        not X.diagonal().any() and X.min() >= 0 and np.allclose(X[:200, :200], X[:200, :200].T)
    )


def _noticing_dissimilarities(
    spec: RunSpec, algorithm: Algorithm, features: Sequence[Feature], notes: list[str]
) -> RunSpec:
    if not _looks_like_dissimilarities(features):
        return spec
    entry = next((entry for entry in algorithm.inputs if entry.kind == "dissimilarities"), None)
    if entry is None:
        notes.append("The table looks like a dissimilarity matrix, but this method takes features.")
    elif entry.when and not entry.when.keys() & spec.parameters.keys():
        notes.append("The table is square and symmetric, so it is read as dissimilarities.")
        return replace(spec, parameters={**spec.parameters, **entry.when})
    return spec


def _read_inputs(
    table: Table, spec: RunSpec, algorithm: Algorithm, declared: Sequence[Input]
) -> list[tuple[Input, Any]]:
    entries = [entry for entry in declared if entry.kind in KINDS]
    if unknown := spec.inputs.keys() - {entry.keyword for entry in entries}:
        raise unknown_name(f"{algorithm.name} input", min(unknown), [e.keyword for e in entries])
    are_decisions = spec.target and algorithm.task in ("classification", "regression")
    labelled = spec.labels or (any(spec.row_labels.values()) and not are_decisions)
    if labelled and not any("labels" in entry.kind for entry in entries):
        remedy = Remedy("Make it the true class", spec={"target": spec.labels})
        raise InputError(Message(f"{algorithm.title} takes no partial labels.", remedy))
    inputs = [(entry, KINDS[entry.kind].read(table, spec, entry.keyword)) for entry in entries]
    for entry, value in inputs:
        if value is None and entry.required:
            raise InputError(f"{algorithm.title} needs {entry.title or entry.keyword}.")
    return [(entry, value) for entry, value in inputs if value is not None]


def _check_class_names(table: Table, spec: RunSpec, notes: list[str]) -> list[str]:
    """Adds notes on names that may be blanks. Returns warnings of names that differ in case."""
    warnings: list[str] = []
    for column in filter(None, (spec.target, spec.labels)):
        names = sorted(set(class_names(table, column)) - {""})
        warnings += two_spellings(column, names)
        if odd := [*filter(is_missing, names)]:
            remedy = Remedy("Read it as a blank", options={"missing_words": odd[:1]})
            notes.append(Message(f"In column {column!r}, {odd[0]!r} counts as a class.", remedy))
    return warnings
