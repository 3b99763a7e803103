"""Sources that say what their columns are: DataFrames, arrays, Parquet, .npy and ARFF."""

from __future__ import annotations

import csv
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError, InputTypeError
from evframe.files._limits import check_shape
from evframe.files.tables._columns import Cells, build_table
from evframe.files.tables._dialect import to_utf8
from evframe.files.tables._table import ReadOptions, Table

_ATTRIBUTE = re.compile(r"""@attribute\s+('(?:\\.|[^'])*'|"[^"]*"|[^\s{]+)\s*(.+)""", re.IGNORECASE)


def table_from_data(name: str, data: Any, options: ReadOptions) -> Table:
    """From a DataFrame, a dictionary of columns or a two-dimensional array."""
    import pandas as pd

    unnamed = not hasattr(data, "keys") and not getattr(getattr(data, "dtype", None), "names", None)
    try:
        frame = pd.DataFrame(data, copy=False)
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"Cannot take {name} as a table: {error}") from None
    check_shape(name, *frame.shape)
    names = [f"x{k + 1}" for k in range(frame.shape[1])] if unnamed else list(frame.columns)
    series = [frame.iloc[:, k] for k in range(frame.shape[1])]
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        names, series = [frame.index.name or "id", *names], [frame.index.to_series(), *series]
    columns = [_cells(column) for column in series]
    return build_table(name, names, columns, np.arange(len(frame)) + 1, options, tidy=True)


def _cells(column: Any) -> Cells:
    kind = column.dtype.kind
    if kind == "f" or (kind in "iu" and not (column.abs() > 2**53).any()):
        return Cells(column.to_numpy(dtype=float, na_value=np.nan, copy=True))
    return Cells(column.astype(object).where(column.notna(), "").to_numpy(dtype=object))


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


def read_arff(name: str, data: bytes, options: ReadOptions) -> Table:
    """SciPy's reader refuses string attributes, sparse rows and text outside ASCII."""
    data, encoding = to_utf8(name, data, options.encoding)
    stripped = enumerate(map(str.strip, data.decode().splitlines()), start=1)
    lines = [(number, line) for number, line in stripped if line and line[0] != "%"]
    start = next((i for i, (_, line) in enumerate(lines) if line.lower() == "@data"), 0)
    attributes = [match for _, line in lines[:start] if (match := _ATTRIBUTE.match(line))]
    if not attributes:
        raise InputError(f"{name} is not ARFF: it needs @attribute lines, and then @data.")
    body = lines[start + 1 :]
    check_shape(name, len(body), len(attributes))
    numeric = [match[2].lower().startswith(("numeric", "real", "integer")) for match in attributes]
    # A cell that a sparse row leaves out is 0, or a nominal attribute's first value.
    zeros = [
        _split(match[2].strip("{} "))[0] if match[2][0] == "{" else "0" for match in attributes
    ]
    cells = np.empty((len(body), len(attributes)), dtype=object)
    for row, (number, line) in zip(cells, body, strict=True):
        values = _sparse_row(line, zeros) if line[0] == "{" else _split(line)
        if len(values) != len(row):
            raise InputError(f"Row {number} of {name} does not fit its {len(row)} attributes.")
        row[:] = ["" if value == "?" else value for value in values]
    names = [match[1].strip("'\"").replace("\\'", "'") for match in attributes]
    columns = [
        Cells(column, nominal=not kind) for column, kind in zip(cells.T, numeric, strict=True)
    ]
    options = replace(options, encoding=encoding, decimal=".")
    file_rows = np.array([number for number, _ in body], dtype=int)
    return build_table(name, names, columns, file_rows, options, tidy=True)


def _split(line: str) -> list[str]:
    quote = '"' if re.search(r'(^|,)\s*"', line) else "'"
    cells = next(csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True), [""])
    return [cell.strip() for cell in cells]


def _sparse_row(line: str, zeros: list[str]) -> list[str]:
    row = list(zeros)
    for index, value in re.findall(r"""(\d+)\s+('(?:\\.|[^'])*'|"[^"]*"|[^,}]+)""", line):
        if int(index) >= len(row):
            return []
        row[int(index)] = _split(value)[0]
    return row
