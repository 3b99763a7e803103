"""From a label for some rows to class names, and the classes that each row may be in."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from evframe import Frame, InputError
from evframe_mixture._rows import Array


def read_labels(labels: Any, n_rows: int) -> tuple[list[Any], Array | None]:
    """The sorted names, and whether each row's label holds each of them, if any row has one."""
    if labels is None:
        return [], None
    listed = isinstance(labels, Sequence) and not isinstance(labels, str | bytes)
    if not listed and getattr(labels, "ndim", 0) != 1:
        raise InputError(f"labels must be one column with an entry per row, not {labels!r:.60}.")
    if len(labels) != n_rows:
        raise InputError(
            f"labels has {len(labels):,} entries for {n_rows:,} rows. "
            "Give None for each row without a label."
        )
    entries = np.fromiter(labels, dtype=object, count=n_rows)
    sets = {row: _names(entries[row], row) for row in np.flatnonzero(~pd.isna(entries)).tolist()}
    names = sorted(set().union(*sets.values()), key=lambda name: (isinstance(name, str), name))
    places = {name: place for place, name in enumerate(names)}
    allowed = np.zeros((n_rows, len(names)), dtype=bool)
    for row, label in sets.items():
        allowed[row, [places[name] for name in label]] = True
    return names, allowed if names else None


def _names(entry: Any, row: int) -> set[Any]:
    several = isinstance(entry, Collection) and not isinstance(entry, str | bytes)
    names = set()
    for given in entry if several else [entry]:
        name = given.item() if isinstance(given, np.generic) else given
        if not isinstance(name, str | int | float) or name != name:
            raise InputError(f"The label of row {row} holds {name!r}, which is no text or number.")
        # Whole numbers turn into floats in a column that has a blank.
        names.add(int(name) if isinstance(name, float) and name.is_integer() else name)
    if not names:
        raise InputError(f"The label of row {row} is an empty set. Give None for no label.")
    return names


def name_clusters(names: list[Any], memberships: Array) -> tuple[Frame, list[int]]:
    """The frame, and the line of ``memberships`` for each of its labels.

    The named clusters are the first lines. The others get new names, from the largest down.
    """
    sizes = np.bincount(memberships.argmax(axis=0), minlength=len(memberships))
    unnamed = sorted(range(len(names), len(sizes)), key=lambda k: -sizes[k])
    textual = any(isinstance(name, str) for name in names)
    spare = (f"other {k}" for k in count(1)) if textual else count()
    lines = {name: line for line, name in enumerate(names)}
    lines.update(zip((name for name in spare if name not in names), unnamed, strict=False))
    labels = list(lines) if textual else sorted(lines)
    return Frame(labels), [lines[label] for label in labels]
