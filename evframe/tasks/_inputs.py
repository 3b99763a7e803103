"""The kinds of input beside the features: how each is read, and restricted to some rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from evframe._errors import InputError, counted
from evframe.belief import Frame, MassArray
from evframe.belief._frame import mentioned_labels
from evframe.belief._pairwise import check_pairs
from evframe.belief._sets import Array
from evframe.plugin import Algorithm, Input
from evframe.prepare._features import distinct_cells
from evframe.tables._reader import as_table
from evframe.tables._spelling import positions_among
from evframe.tables._table import Table
from evframe.tasks._spec import RunSpec


def class_names(table: Table, name: str) -> Array:
    """Each row's class as text, empty where there is none."""
    which, names = distinct_cells(table[name])
    return names[which]


def as_named_in(frame: Frame, classes: Array) -> Array:
    """The classes in the frame's own spelling, where they have another: 1 for 1.0."""
    import pandas as pd

    which, names = pd.factorize(classes)
    known = np.array([*map(str, frame)], dtype=object)
    places = positions_among(names, known.tolist())
    return np.where(places < 0, names, known[places])[which]


def partial_labels(table: Table, spec: RunSpec) -> Array | None:
    """For each row: ``None``, a name, or a frozenset of names."""
    if spec.labels is None and not any(spec.row_labels.values()):
        return None
    labels = np.full(len(table), None, dtype=object)
    if spec.labels is not None:
        texts = class_names(table, spec.labels)
        parsed: dict[str, Any] = {"": None}
        for row, text in enumerate(texts):
            if text not in parsed:
                try:
                    parsed[text] = _label(mentioned_labels(text))
                except InputError as error:
                    raise InputError(
                        f"Row {table.file_rows[row]} of {table.name}: {error}"
                    ) from None
                if text in ("{}", "∅"):
                    raise InputError(f"Row {table.file_rows[row]} has an empty set as its label.")
            labels[row] = parsed[text]
    for row, names in spec.row_labels.items():
        if not 0 <= row < len(table):
            raise InputError(f"There is a label for row {row}, but {table.name} has no such row.")
        labels[row] = _label([names] if isinstance(names, str) else names)
    return labels


def _label(names: Iterable[str]) -> str | frozenset[str] | None:
    members = frozenset(names)
    return members if len(members) > 1 else next(iter(members), None)


def _read_soft_labels(table: Table, spec: RunSpec, keyword: str) -> MassArray | None:
    if (given := spec.inputs.get(keyword)) is not None:
        if not isinstance(given, MassArray) or len(given) != len(table):
            raise InputError(
                f"{keyword} needs a mass function for each of the {len(table):,} rows."
            )
        return given
    if (labels := partial_labels(table, spec)) is None:
        return None
    classes = [""] * len(table) if spec.target is None else class_names(table, spec.target)
    sets = [label or name for label, name in zip(labels, classes, strict=True)]
    frame = Frame(
        sorted({name for A in set(sets) if A for name in ([A] if isinstance(A, str) else A)})
    )
    return MassArray.logical(frame, [members or frame.omega for members in sets])


def _read_pairs(table: Table, spec: RunSpec, keyword: str) -> Array | None:
    pairs = check_pairs(spec.inputs.get(keyword, ()), len(table), keyword)
    return pairs if len(pairs) else None


def _take_pairs(pairs: Array, rows: Array) -> Array:
    """The pairs that have both their rows among ``rows``, renumbered."""
    places = np.full(max(pairs.max(initial=0), rows.max(initial=0)) + 1, -1)
    places[rows] = np.arange(len(rows))
    return places[pairs][(places[pairs] >= 0).all(axis=1)]


def _take_labels(labels: Any, rows: Array) -> list[Any]:
    return [labels[row] for row in rows.tolist()]


class Kind(NamedTuple):
    read: Callable[[Table, RunSpec, str], Any]
    take: Callable[[Any, Array], Any]


KINDS = {
    "partial_labels": Kind(lambda table, spec, _: partial_labels(table, spec), _take_labels),
    "soft_labels": Kind(_read_soft_labels, lambda masses, rows: masses[rows]),
    "pairs": Kind(_read_pairs, _take_pairs),
}


def active_inputs(algorithm: Algorithm, parameters: Mapping[str, Any]) -> list[Input]:
    def holds(name: str, value: Any) -> bool:
        return isinstance(parameters.get(name), type(value)) and parameters[name] == value

    return [i for i in algorithm.inputs if all(holds(*item) for item in i.when.items())]


def read_input(data: Any, kind: str, table: Table, id: str | None = None) -> Any:
    """A further input from a path or a table, ready for ``RunSpec.inputs``.

    Parameters
    ----------
    data
        Pairs are two columns of identifiers. Soft labels have a row for each row of ``table``, and
        columns such as ``m(a|b)``.
    kind
        That of the :class:`~evframe.plugin.Input` that takes it.
    table, id
        The table of the run, and the column that names its rows. Without one, they count from 1.
    """
    source = as_table(data)
    if kind == "pairs":
        return _pairs_from(source, table, id)
    if kind != "soft_labels":
        raise InputError(f"An input of the kind {kind!r} comes from the table, not from a file.")
    names = [name for name in source.names if name.startswith("m(") and name.endswith(")")]
    if not names or len(source) != len(table):
        raise InputError(
            f"{source.name} needs columns such as m(a) and m(a|b), and {counted(len(table), 'row')}"
            f". It has {counted(len(names), 'such column')} and {len(source):,} rows."
        )
    frame = Frame(sorted({label for name in names for label in mentioned_labels(name[2:-1])}))
    return MassArray(frame, [frame.parse(name[2:-1]) for name in names], source.numbers(names))


def _pairs_from(source: Table, table: Table, id: str | None) -> list[tuple[int, int]]:
    if len(source.columns) != 2:
        raise InputError(f"{source.name} needs two columns, but has {len(source.columns)}.")
    names = map(str, range(1, len(table) + 1)) if id is None else table[id].text
    places: dict[str, int | None] = {}
    for row, name in enumerate(names):
        places[name] = None if name in places else row
    cells = list(zip(source.file_rows, *(column.text for column in source), strict=True))
    if source.options.header_row and all(name in places for name in source.names):
        cells.insert(0, (source.options.header_row, *source.names))  # a pair, and no header
    pairs = []
    for number, *pair in cells:
        first, second = (places.get(name) for name in pair)
        if first is None or second is None:
            wanted = f"a row number from 1 to {len(table):,}" if id is None else f"one {id!r}"
            wrong = pair[first is not None]
            raise InputError(f"Row {number} of {source.name} has {wrong!r}, which is not {wanted}.")
        pairs.append((first, second))
    return pairs
