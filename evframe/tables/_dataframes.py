"""Sources that say what their columns are: DataFrames, arrays, Parquet and .npy."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError, InputTypeError
from evframe.disk._limits import check_shape
from evframe.tables._cells import Cells
from evframe.tables._columns import build_table
from evframe.tables._numbers import cell_text
from evframe.tables._table import ReadOptions, Table

SEVERAL_VALUES = "several values in a cell"
_BLOCK_ROWS = 100_000
"""Other threads, such as the app's window, wait while pandas sorts out one block of texts."""
_FEW_ROWS = 100
"""So few texts are sorted out sooner than pandas can be asked to."""


def table_from_data(name: str, data: Any, options: ReadOptions) -> Table:
    """From a DataFrame, a dictionary of columns, records or a two-dimensional array."""
    import pandas as pd

    try:
        frame = _as_pandas(data)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"Cannot take {name} as a table: {error}") from None
    check_shape(name, *frame.shape)
    unnamed = not hasattr(data, "keys") and frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    names = [f"x{k + 1}" for k in range(frame.shape[1])] if unnamed else list(frame.columns)
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in names]
    columns = [_cells(column) for _, column in frame.items()]
    if (index := frame.index).name is not None or index.dtype.kind not in "iu":
        if index.nlevels > 1:
            index = pd.Index([" ".join(map(cell_text, key)) for key in index])
        identifiers = _cells(index.to_series())._replace(is_index=True, remark="the index")
        names, columns = (
            ["id" if index.name is None else index.name, *names],
            [identifiers, *columns],
        )
    return build_table(name, names, columns, np.arange(len(frame)) + 1, options, tidy=True)


def _as_pandas(data: Any) -> Any:
    import pandas as pd

    if hasattr(data, "to_pandas"):  # polars and Arrow
        with suppress(ImportError):
            return data.to_pandas()
        data = data.to_dict(as_series=False)  # polars, where there is no pyarrow
    one_record = isinstance(data, Mapping) and all(map(pd.api.types.is_scalar, data.values()))
    return pd.DataFrame([data] if one_record or hasattr(data, "_fields") else data, copy=False)


def factorized(column: Any, **about: Any) -> Cells:
    """Cells of one type, of which only the distinct ones then need to be looked at."""
    import pandas as pd

    which = np.empty(len(column), np.intp)
    places: dict[Any, int] = {}
    for rows in np.array_split(np.arange(len(column)), len(column) // _BLOCK_ROWS + 1):
        codes, distinct = pd.factorize(column.take(rows))
        known = [places.setdefault(cell, len(places)) for cell in distinct.tolist()]
        which[rows] = np.array([*known, -1])[codes]
    cells = np.fromiter([*places, ""], object)
    return Cells(cells, which=np.where(which < 0, len(places), which), **about)


def _cells(column: Any) -> Cells:
    import pandas as pd

    kind = column.dtype.kind
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = column.cat.categories.tolist() if column.cat.ordered else ()
        return factorized(column, nominal=True, order=tuple(map(cell_text, order)))
    if kind in "fiu":
        numbers = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        if kind == "f" or not (np.abs(numbers) >= 10**15).any():
            return Cells(numbers)
    if isinstance(column.dtype, pd.StringDtype) and len(column) <= _FEW_ROWS:
        return Cells(column.array.to_numpy(object, na_value=""))
    if not pd.api.types.infer_dtype(column).startswith(("mixed", "unknown")):
        return factorized(column)
    cells = column.astype(object).where(column.notna(), "")
    if all(map(pd.api.types.is_scalar, cells)):
        return Cells(cells.to_numpy())
    # An array, as Parquet gives for a list, would be written with no commas.
    texts = cells.map(lambda cell: str(cell.tolist() if isinstance(cell, np.ndarray) else cell))
    return Cells(texts.to_numpy(object), nominal=True, remark=SEVERAL_VALUES)


def read_npy(path: Path, options: ReadOptions) -> Table:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, OSError):
        raise InputError(
            f"{path.name} is damaged, or holds Python objects, which are never loaded."
        ) from None
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InputError(f"{path.name} holds {array.dtype} of shape {array.shape}, not a table.")
    check_shape(path.name, len(array), array[:1].size)
    return table_from_data(path.name, np.array(array, array.dtype.newbyteorder("=")), options)


def read_parquet(path: Path, options: ReadOptions) -> Table:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError("Reading Parquet needs pyarrow: install evframe[parquet].") from None
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            check_shape(path.name, file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is damaged, or is not Parquet: {error}") from None
    return table_from_data(path.name, frame, options)
