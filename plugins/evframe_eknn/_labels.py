"""Reading soft labels, in any of the forms that ``fit`` takes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from evframe import Frame, InputError, MassArray, MassFunction
from evframe_eknn._evidence import Array


def read_soft_labels(soft_labels: Any, y: Any, n_rows: int) -> tuple[Array, Array]:
    """The sorted classes, and the plausibility that each row's label gives to each of them."""
    if isinstance(soft_labels, str) or not hasattr(soft_labels, "__len__"):
        raise InputError(f"soft_labels needs one label for each row, not {soft_labels!r}.")
    if len(soft_labels) != n_rows:
        raise InputError(f"soft_labels has {len(soft_labels):,} rows, and X has {n_rows:,}.")
    given = [None] * n_rows if y is None else np.asarray(y, dtype=object).ravel().tolist()
    if len(given) != n_rows:
        raise InputError(f"y has {len(given):,} rows, and X has {n_rows:,}.")
    named = {label for label in given if not _is_blank(label)}
    masses = soft_labels if isinstance(soft_labels, MassArray) else _stack([*soft_labels], named)
    labels = masses.frame.labels
    if unknown := named - set(labels):
        raise InputError(
            f"y has the class {min(unknown, key=repr)!r}, which is not in the frame of "
            f"soft_labels, {masses.frame!r}."
        )
    classes = np.array(labels)
    if classes.tolist() != list(labels):
        raise InputError(f"The classes must be all text or all numbers, not {masses.frame!r}.")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise InputError(f"soft_labels must name classes, not continuous values: {masses.frame!r}.")
    if len(classes) < 2:
        raise InputError(f"EKNN needs at least 2 classes, but there is one class: {labels[0]!r}.")
    believed = masses.pl(masses.frame.omega)
    if not believed.all():
        raise InputError(f"The soft label of row {believed.argmin()} rules out every class.")
    order = np.argsort(classes)
    return classes[order], np.minimum(masses.contour()[:, order] / believed[:, None], 1)


def _stack(entries: list[Any], named: set[Any]) -> MassArray:
    """From mass functions; or from classes, sets of classes, and ``None`` for "any class"."""
    if all(isinstance(entry, MassFunction) for entry in entries):
        return MassArray.stack(entries)
    sets = [_as_set(entry, row) for row, entry in enumerate(entries)]
    if not (mentioned := named.union(*filter(None, sets))):
        raise InputError("soft_labels names no class: every row is blank.")
    frame = Frame(mentioned)
    return MassArray.logical(frame, [frame.omega if A is None else A for A in sets])


def _as_set(entry: Any, row: int) -> set[Any] | None:
    if isinstance(entry, set | frozenset | list | tuple):
        return set(entry)
    if _is_blank(entry):
        return None
    if not np.isscalar(entry):
        raise InputError(
            "soft_labels must be a MassArray, or hold a class or a set of classes for each row, "
            f"but row {row} holds a {type(entry).__name__}. For a table of probabilities, use "
            "MassArray.bayesian."
        )
    return {entry}


def _is_blank(value: Any) -> bool:
    return pd.isna(value) is True
