"""True answers for some cases, from a column or from a table of their own."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe.prepare._features import distinct_cells
from evframe.tables._numbers import cell_text
from evframe.tables._reader import as_table
from evframe.tables._spelling import positions_among
from evframe.tables._table import Table
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse._answer_cells import is_blank
from evframe.tasks.fuse._column_names import TRUTH, named
from evframe.tasks.fuse._reshaping import parts_of, reshaped
from evframe.tasks.fuse._sheet_layout import Layout

ROW = "row"
"""What names the cases of a sheet that does not: their numbers in the file."""


def with_truth(table: Table, spec: RunSpec, truth: Any) -> RunSpec:
    """``truth`` names a column; or it is a table of cases and their truths, which become labels."""
    is_path = (
        isinstance(truth, str | os.PathLike) and truth not in table.names and Path(truth).is_file()
    )
    if truth is None or (isinstance(truth, str) and not is_path):
        return replace(spec, target=truth or spec.target)
    if isinstance(truth, Mapping) or getattr(truth, "ndim", 2) == 1:
        by_case = dict(truth)
        truth = {"case": [*by_case], "truth": [*by_case.values()]}
    known, layout = as_table(truth), Layout(table, spec)
    table, case = layout.table, layout.spec.id
    if parts_of(known, case):
        known = reshaped(known, replace(spec, id=case, layout=None))
    key = known[case] if case and known._has(case) else known.columns[0]
    others = [name for name in known.names if name != key.name]
    column = others[0] if len(others) == 1 else named(others, "truth", TRUTH)
    if column is None or (case is None and key.name != ROW):
        raise InputError(
            "A table of truths has a column of cases and one called truth, and the sheet must "
            "name its cases."
        )
    if case is None:
        rows, names = np.arange(len(table)), table.file_rows.astype(str)
    else:
        which, names = distinct_cells(table[case])
        rows = np.unique(which, return_index=True)[1]
    places, texts = positions_among(key.text, names.tolist()), known[column].text
    if known.options.decimal == "," and (numbers := known[column].numbers) is not None:
        texts = np.array([cell_text(x) or t for x, t in zip(numbers.tolist(), texts, strict=True)])
    if (places < 0).all():
        raise InputError(f"No case in {known.name} is among those of column {case or ROW!r}.")
    labels: dict[int, list[str]] = {}
    for place, text in zip(places.tolist(), texts.tolist(), strict=True):
        if place < 0 or is_blank(text):
            continue
        if labels.setdefault(int(rows[place]), [text]) != [text]:
            raise InputError(f"{known.name} gives two truths for the case {names[place]}.")
    if not labels:
        raise InputError(f"Column {column!r} of {known.name} is empty. Fill in the true answers.")
    return replace(spec, row_labels=labels)
