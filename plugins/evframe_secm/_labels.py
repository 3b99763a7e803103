"""From a label for some rows to a frame, the distinct labels, and a code for each row."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain, count, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evframe import Frame, InputError
from evframe.learning import RowBlocks

Array: TypeAlias = NDArray[Any]

UNLABELED = -1


class Labels(NamedTuple):
    frame: Frame
    """The class names in order, and a new name for each cluster that no label mentions."""
    allowed: Array
    """Whether each distinct label holds each cluster (l x c)."""
    codes: Any
    """Each row's label as a line of ``allowed``, or ``UNLABELED``. It is lazy if the rows are."""


def read_labels(labels: Any, rows: RowBlocks, n_clusters: int) -> Labels:
    """Check and encode ``labels``, which may be a Dask array or Series."""
    column = RowBlocks(_as_column(labels, len(rows)), n_jobs=1)
    if len(column) != len(rows):
        raise InputError(
            f"labels has {len(column):,} entries for {len(rows):,} rows. "
            "Give None for each row without a label."
        )
    if not column.lazy:
        sets, codes = _encoded(column.X)
    else:
        sets, start = [], 0
        for length, found, problem in column.map(_survey):
            if problem is not None:
                raise _BadLabel(start + problem[0], problem[1])
            sets, start = [*dict.fromkeys([*sets, *found])], start + length
        codes = column.stack(partial(_codes_among, sets), dtype=np.int64)
    frame = _frame_for({*chain.from_iterable(sets)}, n_clusters)
    allowed = np.array([[name in label for name in frame] for label in sets], dtype=bool)
    return Labels(frame, allowed.reshape(len(sets), n_clusters), rows.beside(codes).columns[0])


def _as_column(labels: Any, n_rows: int) -> Any:
    if labels is None:
        return np.full(n_rows, np.nan)
    if not hasattr(labels, "ndim"):
        if isinstance(labels, str | bytes) or not isinstance(labels, Sequence):
            raise InputError(f"labels must be a list with one entry per row, not {labels!r:.60}.")
        return np.fromiter(labels, dtype=object, count=len(labels))
    if labels.ndim != 1:
        raise InputError(f"labels must be one column, but it has {labels.ndim} dimensions.")
    return labels if hasattr(labels, "__dask_graph__") else np.asarray(labels)


class _BadLabel(InputError):
    """An unreadable label. The arguments are its row and what is wrong with it."""

    def __str__(self) -> str:
        return "The label of row {} {}".format(*self.args)


def _encoded(column: Array) -> tuple[list[frozenset[Any]], Array]:
    """The distinct labels in order of appearance, and each row's position among them."""
    sets: dict[frozenset[Any], int] = {}
    known: dict[Any, int] = {None: UNLABELED}
    codes = np.full(len(column), UNLABELED)
    present = (
        np.flatnonzero(~np.isnan(column)) if column.dtype.kind == "f" else np.arange(len(codes))
    )
    for row, entry in zip(present.tolist(), column[present].tolist(), strict=True):
        try:
            codes[row] = known[entry]
        except (KeyError, TypeError):
            if not _is_blank(entry):
                codes[row] = sets.setdefault(_as_set(entry, row), len(sets))
                if isinstance(entry, str | int | float | frozenset):
                    known[entry] = codes[row]
    return [*sets], codes


def _survey(block: Array) -> tuple[int, list[frozenset[Any]], tuple[Any, ...] | None]:
    try:
        return len(block), _encoded(block)[0], None
    except _BadLabel as error:
        return len(block), [], error.args


def _codes_among(sets: list[frozenset[Any]], block: Array) -> Array:
    found, codes = _encoded(block)
    return np.array([*map(sets.index, found), UNLABELED])[codes]


def _is_blank(entry: Any) -> bool:
    if isinstance(entry, Collection):
        return False
    differs = entry != entry  # NaN differs from itself, and pandas.NA gives neither answer
    return entry is None or not isinstance(differs, bool | np.bool_) or bool(differs)


def _as_set(entry: Any, row: int) -> frozenset[Any]:
    several = isinstance(entry, Collection) and not isinstance(entry, str | bytes)
    names = [x.item() if isinstance(x, np.generic) else x for x in (entry if several else [entry])]
    if not names:
        raise _BadLabel(row, "is an empty set. Give None for a row without a label.")
    for name in names:
        if not isinstance(name, str | int | float) or name != name:
            raise _BadLabel(row, f"holds {name!r}, but a class name is text or a number.")
    # A column of whole numbers turns into floats as soon as it holds a NaN.
    return frozenset(int(x) if isinstance(x, float) and x.is_integer() else x for x in names)


def _frame_for(names: set[Any], n_clusters: int) -> Frame:
    given = sorted(names, key=lambda name: (isinstance(name, str), name))
    if len(given) > n_clusters:
        shown = ", ".join(map(repr, given[:8])) + (", ..." if len(given) > 8 else "")
        raise InputError(
            f"The labels name {len(given):,} classes ({shown}), but n_clusters is {n_clusters}. "
            f"Ask for at least {len(given):,} clusters, and leave blank the rows without a label."
        )
    textual = any(isinstance(name, str) for name in given)
    spare = (f"other {k}" for k in count(1)) if textual else count()
    frame = [*given, *islice((x for x in spare if x not in names), n_clusters - len(given))]
    return Frame(frame if textual else sorted(frame))
