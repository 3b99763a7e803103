"""Work on a table block by block: on threads if it is in memory, on Dask if it is not."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from evframe._errors import InputError
from evframe._warnings import muted
from evframe.belief._sets import Array
from evframe.learning._checks import check_features
from evframe.learning._threads import count_threads, on_threads

BLOCK_ROWS = 32_768

Result = TypeVar("Result")


class RowBlocks:
    """The rows of ``X``, a NumPy or Dask array, cut into blocks that are worked on side by side.

    The blocks depend on the rows alone and their results are added in order, so no result
    depends on ``n_jobs`` (``None`` for all cores). The blocks of a Dask array are its chunks,
    and run on the active scheduler. In memory a block has at most ``block_rows`` rows: lower it
    where a row costs far more than a microsecond.
    """

    X: Any
    """The table."""
    columns: tuple[Any, ...]
    """Further arrays with an entry per row. See :meth:`beside`."""

    def __init__(self, X: Any, *, n_jobs: int | None = None, block_rows: int = BLOCK_ROWS) -> None:
        if n_jobs == 0:
            raise InputError("n_jobs cannot be 0. Use None for all cores.")
        self.X = _in_row_chunks(X) if _is_dask(X) else X
        self.columns = ()
        self._n_jobs, self._block_rows = n_jobs, _checked_size(block_rows)
        if not self.lazy and len(self) > block_rows:
            self._n_jobs = count_threads(n_jobs)

    @classmethod
    def checked(cls, estimator: Any, X: Any, *, reset: bool, block_rows: int = BLOCK_ROWS) -> Self:
        """:func:`check_features` for an estimator with ``n_jobs`` that takes Dask tables too.

        The cells of a Dask table are checked as each block is read.
        """
        if not _is_dask(X):
            X = check_features(estimator, X, reset=reset)
            return cls(X, n_jobs=estimator.n_jobs, block_rows=block_rows)
        check_features(estimator, _stand_in(X), reset=reset)
        names = list(getattr(X, "columns", range(X.shape[1])))
        table = _in_row_chunks(X)
        if not len(table):
            raise InputError("X has no rows.")
        starts = np.cumsum([0, *table.chunks[0]])
        check = partial(_checked_block, starts, names)
        table = table.map_blocks(check, meta=np.empty((0, 0)))
        return cls(table, n_jobs=estimator.n_jobs, block_rows=block_rows)

    def __len__(self) -> int:
        return len(self.X)

    @property
    def lazy(self) -> bool:
        """Whether the rows are a Dask array."""
        return _is_dask(self.X)

    def beside(self, *columns: Any) -> Self:
        """The same rows with these arrays, whose blocks each function gets after that of ``X``."""
        joined = copy.copy(self)
        joined.columns = tuple(map(self._aligned, columns))
        return joined

    def resized(self, block_rows: int) -> Self:
        """The same rows and columns, in blocks of at most this many. Dask's chunks stay."""
        resized = copy.copy(self)
        resized._block_rows = _checked_size(block_rows)
        return resized

    def map(self, function: Callable[..., Result], *arguments: Any) -> Iterator[Result]:
        """``function(*arguments, X, *columns)`` for each block, in order."""
        return self._each(partial(_without_start, partial(function, *arguments)))

    def sum(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """The results of :meth:`map` added up with ``+``."""
        return reduce(operator.add, self.map(function, *arguments))

    def stack(
        self,
        function: Callable[..., Array],
        *arguments: Any,
        width: int | None = None,
        dtype: DTypeLike = np.float64,
    ) -> Any:
        """The results of :meth:`map`, a value or ``width`` values a row, one below the other.

        For Dask rows it is a Dask array with the same row chunks, and nothing is computed yet.
        """
        work, tail = partial(function, *arguments), () if width is None else (width,)
        if self.lazy:
            import dask.array as da

            indexed: list[Any] = []
            for k, part in enumerate((self.X, *self.columns)):
                indexed += [part, ("row", f"column {k}")[: part.ndim]]
            return da.blockwise(
                work,
                ("row", "out")[: 1 + len(tail)],
                *indexed,
                new_axes={"out": width} if tail else None,
                concatenate=True,
                meta=np.empty((0, *tail), dtype),
            )
        table = np.empty((len(self), *tail), dtype)

        def fill(start: int, X: Array, *columns: Array) -> None:
            table[start : start + len(X)] = work(X, *columns)

        list(self._each(fill))
        return table

    def take(self, positions: Array) -> RowBlocks:
        """The rows at these increasing positions, with their columns, in memory."""
        if self.lazy:
            parts = zip(*self._each(partial(_taken, positions)), strict=True)
            X, *columns = map(np.concatenate, parts)
        else:
            X, *columns = _taken(positions, 0, self.X, *self.columns)
        return RowBlocks(X, n_jobs=self._n_jobs, block_rows=self._block_rows).beside(*columns)

    def _each(self, function: Callable[..., Result]) -> Iterator[Result]:
        """``function(start, X, *columns)`` for each block; ``start`` is its first row."""
        arrays = (self.X, *self.columns)
        if self.lazy:
            from dask.base import compute
            from dask.delayed import delayed

            starts = np.cumsum([0, *self.X.chunks[0][:-1]]).tolist()
            blocks = zip(starts, *(part.to_delayed().ravel() for part in arrays), strict=True)
            task = delayed(function, pure=False)
            return iter(compute(*(task(*block) for block in blocks)))
        if len(self) <= self._block_rows:
            return iter([function(0, *arrays)])
        works = [
            partial(function, start, *(part[start:stop] for part in arrays))
            for start, stop in pairwise(_edges(len(self), self._block_rows))
        ]
        return on_threads(works, self._n_jobs)

    def _aligned(self, column: Any) -> Any:
        if _is_dask(column):
            column = _in_row_chunks(column)
        if len(column) != len(self):
            raise InputError(f"X has {len(self):,} rows, but a column has {len(column):,}.")
        if not self.lazy:
            return np.asarray(column)
        import dask.array as da

        chunks = (self.X.chunks[0], *column.shape[1:])
        return column.rechunk(chunks) if _is_dask(column) else da.from_array(column, chunks)


def _checked_size(block_rows: int) -> int:
    if block_rows < 1:
        raise InputError(f"block_rows must be at least 1, not {block_rows}.")
    return block_rows


def _edges(n_rows: int, most: int) -> list[int]:
    """Pairs of equal blocks, which shrink towards the end, so that the threads finish together."""
    edges = [0]
    while (left := n_rows - edges[-1]) > max(most, 2):
        size = min(most, left // 3)
        edges += [edges[-1] + size, edges[-1] + 2 * size]
    return sorted({*edges, edges[-1] + left // 2, n_rows})


def _without_start(function: Callable[..., Result], start: int, *blocks: Array) -> Result:
    return function(*blocks)


def _taken(positions: Array, start: int, *blocks: Array) -> list[Array]:
    first, last = np.searchsorted(positions, [start, start + len(blocks[0])])
    return [block[positions[first:last] - start] for block in blocks]


def _is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def _in_row_chunks(X: Any) -> Any:
    """A Dask array whose chunks hold whole rows, and have known lengths."""
    if hasattr(X, "to_dask_array"):
        with muted(UserWarning):  # of extension types, which become objects, as they should
            X = X.to_dask_array(lengths=True)
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    return X.rechunk({1: -1}) if X.ndim == 2 else X


def _stand_in(X: Any) -> Any:
    """One row in memory with the columns of a Dask table."""
    if X.ndim != 2:
        raise InputError(f"X must be a table of rows and columns, but it has {X.ndim} dimensions.")
    if not hasattr(X, "columns"):
        if X.dtype.kind not in "biuf":
            raise InputError(f"X must hold real numbers, not {X.dtype}.")
        return np.zeros((1, X.shape[1]))
    import pandas as pd

    for name, dtype in X.dtypes.items():
        if dtype.kind not in "biuf":
            raise InputError(f"The column {name!r} must hold numbers, not {dtype}.")
    return pd.DataFrame(np.zeros((1, len(X.columns))), columns=X.columns)


def _checked_block(starts: Array, names: list[Any], block: Array, block_id: Any = None) -> Array:
    if block.dtype == object:  # what pandas makes of mixed or nullable columns
        import pandas as pd

        block = np.where(pd.isna(block), np.nan, block)
    block = np.ascontiguousarray(block, dtype=np.float64)
    if not (finite := np.isfinite(block)).all():
        row, column = np.unravel_index(finite.argmin(), finite.shape)
        value = "NaN" if np.isnan(block[row, column]) else "infinity"
        raise InputError(
            f"X contains {value} at row {starts[block_id[0]] + row}, column {names[column]!r}. "
            "Drop those rows, or fill them in."
        )
    return block
