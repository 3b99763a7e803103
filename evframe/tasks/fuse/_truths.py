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
from evframe.tables._reader import as_table
from evframe.tables._spelling import positions_among
from evframe.tables._table import Table
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse._sheet_layout import resolve_sheet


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
    known, case = as_table(truth), resolve_sheet(table, spec)[0].id
    if case is None or len(known.columns) != 2:
        raise InputError(
            "A table of truths has two columns, case and truth, and the sheet must name its cases."
        )
    which, names = distinct_cells(table[case])
    rows, places = (
        np.unique(which, return_index=True)[1],
        positions_among(known.columns[0].text, names.tolist()),
    )
    if (places < 0).all():
        raise InputError(f"No case in {known.name} is among those of column {case!r}.")
    pairs = zip(places.tolist(), known.columns[1].text, strict=True)
    return replace(spec, row_labels={int(rows[k]): [text] for k, text in pairs if k >= 0 and text})
