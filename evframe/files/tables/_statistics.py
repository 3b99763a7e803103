"""SPSS, Stata and SAS files, with their value labels and missing codes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from evframe._errors import InputError
from evframe.files._limits import check_shape
from evframe.files.tables._dataframes import table_from_data
from evframe.files.tables._numbers import cell_text
from evframe.files.tables._table import ReadOptions, Table

SIGNATURES = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*******LIB": "xport",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
}
SUFFIXES = {".dta": "dta", ".por": "por"}
"""For the formats that begin with no signature."""


def read_statistics(kind: str, path: Path, options: ReadOptions) -> Table:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{kind}")
    settings: dict[str, Any] = {"encoding": options.encoding} if options.encoding else {}
    catalogs = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    try:
        about = read(str(path), metadataonly=True, **settings)[1]
        check_shape(path.name, about.number_rows or 0, about.number_columns)
        frame, about = read(str(path), **settings)  # declared missing codes come as blanks
        labels = dict(about.variable_value_labels)
        if kind == "sas7bdat" and (catalog := next(filter(Path.exists, catalogs), None)):
            formats = pyreadstat.read_sas7bcat(str(catalog), **settings)[1].value_labels
            labels = {k: formats[v] for k, v in about.variable_to_label.items() if v in formats}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{path.name} is damaged, or cannot be read: {error}.") from None
    for name, names in labels.items():
        frame[name] = _labelled(frame[name], names, about.variable_measure.get(name))
    return table_from_data(path.name, frame, options)


def _labelled(column: Any, names: dict[Any, str], measure: str | None) -> Any:
    """Categories, unless it is a scale on which only some points, such as the ends, have names."""
    import pandas as pd

    codes = sorted(column.dropna().unique())
    if measure != "nominal" and not all(code in names for code in codes):
        return column
    texts = {code: names.get(code, cell_text(code)) for code in codes}
    return pd.Categorical(column.map(texts), [*dict.fromkeys(texts.values())], measure == "ordinal")
