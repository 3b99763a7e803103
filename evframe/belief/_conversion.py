"""From what a caller or a file gives to valid storage, and between kinds of storage."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.belief._closed_form import ClosedForm
from evframe.belief._frame import Frame
from evframe.belief._labelled import in_frame_order, in_order_of_sets
from evframe.belief._sets import Array, MassTable, SetFamily, check_cells, row_blocks
from evframe.belief._storage import Dense, Sparse, Storage
from evframe.belief._validation import (
    are_masses,
    as_numbers,
    as_weights,
    check_entries,
    divisors,
    row_sums,
)

_MOST_DENSE_SETS = 64


def listed(frame: Frame, sets: list[list[int]], masses: Any, rescale: bool, copy: bool) -> Storage:
    if hasattr(masses, "tocsr"):
        rows = masses.tocsr(copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        _check_shape(rows.shape, len(sets))
        return _sparse(frame, sets, rows.indptr, rows.indices, rows.data, rescale)

    def describe(row: int, column: int) -> str:
        return _mass_name(frame, sets[column], row)

    values = as_numbers(in_order_of_sets(frame, sets, masses), "masses", copy=copy or None)
    _check_shape(values.shape, len(sets))
    sums = row_sums(values)
    if not are_masses(values, sums):
        check_entries(values, describe)
        if (scales := divisors(sums, rescale, many=True)) is not None:
            values = values / scales[:, None]
    return Dense(_family(frame, sets), values)


def from_weights(frame: Frame, support: Any, against: Any) -> Storage:
    width, weights = len(frame), _weights(frame, support, "support")
    if against is not None:
        opposed = _weights(frame, against, "against")
        if opposed.shape != weights.shape:
            raise InputError(f"support has {len(weights):,} rows, and against {len(opposed):,}.")
        return ClosedForm(weights.copy(order="K"), opposed.copy(order="K"))
    if width == 1:
        return Dense(SetFamily.of_positions(1, [[0]]), np.ones((len(weights), 1)))
    # m({k}) is in proportion to exp(w_k) - 1, and m(frame) to 1.
    peak = weights.max(axis=1, keepdims=True)
    values = np.hstack([np.exp(weights - peak) * -np.expm1(-weights), np.exp(-peak)])
    sets = SetFamily.of_positions(width, [*([k] for k in range(width)), range(width)])
    return Dense(sets, values / values.sum(axis=1, keepdims=True))


def logical(width: int, sets: Sequence[Sequence[int]], which: Array) -> Storage:
    family = SetFamily.of_positions(width, sets)
    storage = Sparse(family, np.arange(len(which) + 1), which, np.ones(len(which)))
    return storage if len(sets) > _MOST_DENSE_SETS else Dense(family, storage.dense())


def stacked(parts: Sequence[Storage]) -> Storage:
    closed = [part for part in parts if isinstance(part, ClosedForm)]
    if len(closed) == len(parts):
        support, against = zip(*((part.support, part.against) for part in closed), strict=True)
        return ClosedForm(np.concatenate(support), np.concatenate(against))
    columns: dict[tuple[int, ...], int] = {}
    places = [
        np.array([columns.setdefault(tuple(A), len(columns)) for A in part.family().positions()])
        for part in parts
    ]
    family = SetFamily.of_positions(parts[0].width, list(columns))
    sparse = [part for part in parts if isinstance(part, Sparse)]
    if len(sparse) == len(parts):
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in sparse)]))
        moved = [place[part.columns] for place, part in zip(places, sparse, strict=True)]
        values = np.concatenate([part.values for part in sparse])
        return Sparse(family, starts, np.concatenate(moved), values)
    ends = np.cumsum([part.n_rows for part in parts])
    check_cells(int(ends[-1]), len(family))
    values = np.zeros((ends[-1], len(family)))
    for part, place, end in zip(parts, places, ends, strict=True):
        values[end - part.n_rows : end, place] = part.dense()
    return Dense(family, values)


def one_row(storage: Storage) -> MassTable:
    if not isinstance(storage, Sparse):
        return storage.table()
    sets = SetFamily.of_positions(storage.width, storage.sets.positions(storage.columns.tolist()))
    return MassTable(sets.masks, storage.values[None])


def equal(a: Storage, b: Storage) -> bool:
    x, y = a.arrays(), b.arrays()
    if x.keys() == y.keys() and all(
        x[key] == y[key] if key == "sets" else np.array_equal(x[key], y[key]) for key in x
    ):
        return True
    if isinstance(a, ClosedForm) and isinstance(b, ClosedForm):
        return False
    for rows in row_blocks(a.n_rows, a.n_sets() + b.n_sets()):
        upper, lower = np.split(stacked([a.take(rows), b.take(rows)]).dense(), 2)
        if not np.array_equal(upper, lower):
            return False
    return True


def from_plain(frame: Frame, plain: dict[str, Any]) -> Storage:
    if "support" in plain:
        support, against = (np.reshape(plain[k], (-1, len(frame))) for k in ("support", "against"))
        return from_weights(frame, support, against)
    sets = [frame._positions(frame._at(members)) for members in plain["sets"]]
    if "masses" in plain:
        return listed(frame, sets, np.reshape(plain["masses"], (-1, len(sets))), False, False)
    return _sparse(frame, sets, plain["starts"], plain["columns"], plain["values"], False)


def _sparse(
    frame: Frame, sets: list[list[int]], starts: Any, columns: Any, values: Any, rescale: bool
) -> Sparse:
    starts, columns = np.asarray(starts, np.int64), np.asarray(columns, np.int64)
    storage = Sparse(_family(frame, sets), starts, columns, as_numbers(values, "masses"))
    in_range = ((columns >= 0) & (columns < len(sets))).all()
    if not (in_range and starts[0] == 0 and starts[-1] == len(columns) == len(storage.values)):
        raise InputError("The sparse table of masses is inconsistent.")
    check_entries(storage.values, lambda k: _mass_name(frame, sets[columns[k]], storage.rows[k]))
    sums = divisors(np.bincount(storage.rows, storage.values, storage.n_rows), rescale, many=True)
    if sums is not None:
        storage.values = storage.values / sums[storage.rows]
    return storage


def _family(frame: Frame, sets: list[list[int]]) -> SetFamily:
    if twice := [A for A, count in Counter(map(tuple, sets)).items() if count > 1]:
        raise InputError(f"The focal set {frame.format(frame._at(twice[0]))} is listed twice.")
    return SetFamily.of_positions(len(frame), sets)


def _check_shape(shape: tuple[int, ...], n_sets: int) -> None:
    if len(shape) != 2 or shape[1] != n_sets or not n_sets:
        raise InputError(
            f"masses has shape {shape}. It needs a row per mass function, and a column for each "
            f"of the {n_sets:,} focal sets."
        )


def _mass_name(frame: Frame, members: list[int], row: Any) -> str:
    return f"m({frame.format(frame._at(members))}) of row {row}"


def _weights(frame: Frame, values: Any, name: str) -> Array:
    weights = as_weights(in_frame_order(frame, values, name), name)
    if weights.ndim != 2 or weights.shape[1] != len(frame):
        raise InputError(f"{name} must have shape (n_rows, {len(frame)}), not {weights.shape}.")
    if np.isinf(weights.max(initial=0)):
        raise InputError(
            f"{name} holds an infinite weight, in row {np.isinf(weights).any(1).argmax()}."
        )
    return weights
