"""SPSS, Stata and SAS files, with their value labels, measures and missing codes."""

from __future__ import annotations

import codecs
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe._messages import Message
from evframe.disk._limits import check_shape
from evframe.tables._dataframes import table_from_data
from evframe.tables._dialect import NAME_THE_ENCODING, unknown_encoding
from evframe.tables._numbers import cell_text, clock_text
from evframe.tables._table import Column, ReadOptions, Table

SIGNATURES = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*******LIB": "xport",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
}
SUFFIXES = {".dta": "dta", ".por": "por"}
"""For the formats that begin with no signature."""

_PLAIN_FORMAT = re.compile(r"(F|A|N|BEST|\$.*|NULL|%-?\d.*)?[\d.]*")
_SECONDS_FORMAT = re.compile(r"([DM]?TIME|HHMM|MMSS|HOUR)[\d.]*")


def read_statistics(kind: str, path: Path, options: ReadOptions) -> Table:
    import pyreadstat

    settings = {"encoding": _iconv_name(options.encoding)} if options.encoding else {}
    read = partial(getattr(pyreadstat, f"read_{kind}"), str(path), **settings)
    failures = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError)
    try:
        about = read(metadataonly=True)[1]
        check_shape(path.name, about.number_rows or 0, about.number_columns)
        frame, about = read(disable_datetime_conversion=True)  # missing codes come as blanks
        undated = _convert_times(frame, about.original_variable_types, read)
    except failures as error:
        raise _failure(path, error) from None
    labels, notes = dict(about.variable_value_labels), []
    catalogs = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    if kind == "sas7bdat" and (catalog := next(filter(Path.exists, catalogs), None)):
        try:
            formats = pyreadstat.read_sas7bcat(str(catalog), **settings)[1].value_labels
            labels = {k: formats[v] for k, v in about.variable_to_label.items() if v in formats}
        except failures as error:
            notes.append(f"Values have no labels, since {catalog.name} cannot be read: {error}.")

    def declared(column: Column) -> Column:
        if column.name in undated:
            return replace(column, role="ignored", remark="it has a date that is in no calendar")
        measure = about.variable_measure.get(column.name)
        return _as_declared(column, frame.get(column.name), labels.get(column.name, {}), measure)

    table = table_from_data(path.name, frame, options)
    return replace(table, columns=tuple(map(declared, table)), notes=(*table.notes, *notes))


def _iconv_name(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig").replace("_", "-")
    except LookupError:
        raise unknown_encoding(encoding) from None


def _failure(path: Path, error: Exception) -> InputError:
    if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
        text = f"The text in {path.name} cannot be read in that encoding: {error}."
        return InputError(Message(text, NAME_THE_ENCODING))
    return InputError(f"{path.name} is damaged, or cannot be read: {error}.")


def _convert_times(frame: Any, formats: Mapping[str, str], read: Callable[..., Any]) -> list[str]:
    """Returns the columns that stay numbers. pyreadstat would cut a duration to a time of day."""
    undated = []
    for name, form in formats.items():
        if _SECONDS_FORMAT.fullmatch(form or ""):
            frame[name] = frame[name].map(clock_text, na_action="ignore")
        elif not _PLAIN_FORMAT.fullmatch(form or ""):
            try:
                frame[name] = read(usecols=[name])[0][name]
            except (OverflowError, ValueError):
                undated.append(name)
    return undated


def _as_declared(column: Column, codes: Any, labels: Mapping[Any, str], measure: Any) -> Column:
    """Where no measure is declared, a variable holds categories if all its values have labels."""
    if codes is None or not (labels or measure in ("nominal", "ordinal")):
        return column
    present = column.text != ""
    texts = _distinct_labels(sorted(codes[present].unique()), labels)
    all_labelled = all(code in labels for code in texts)
    if not texts or not (all_labelled or (column.role == "feature" and measure != "unknown")):
        return column
    source = np.where(present, codes.map(texts).to_numpy(object), "")
    order = tuple(texts.values()) if measure == "ordinal" else ()
    if measure == "scale":
        return replace(column, source=source) if all_labelled else column
    if measure == "ordinal" and not all_labelled:  # its points are evenly spaced numbers too
        return replace(column, source=source, order=order)
    return Column(
        column.name,
        "text",
        None,
        position=column.position,
        role="id" if column.role == "id" else "ignored",
        remark="text",
        source=source,
        order=order,
    )


def _distinct_labels(codes: list[Any], labels: Mapping[Any, str]) -> dict[Any, str]:
    """Codes that share a label stay apart, as ``. (2)`` and ``. (3)``."""
    texts = {code: labels.get(code, "").strip() or cell_text(code) for code in codes}
    uses = Counter(texts.values())
    return {
        code: text if uses[text] == 1 else f"{text} ({cell_text(code)})"
        for code, text in texts.items()
    }
