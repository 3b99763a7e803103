"""Helpers that many tests share."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from sklearn import datasets

ROOT = Path(__file__).parent.parent


@cache
def reference(name):
    """A file of reference values. Each states its source, conventions and tolerances."""
    return json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text())


def case_name(case):
    return case["name"]


def reference_features(entry):
    """The rows of a reference file's data set: listed, or named and perhaps standardised."""
    if "X" in entry:
        return np.array(entry["X"])
    X = getattr(datasets, entry["name"].removeprefix("sklearn."))().data
    return (X - X.mean(0)) / X.std(0, ddof=entry["ddof"]) if entry.get("standardize") else X


def columns(masses, focal):
    """The masses as a table with a column for each of these sets of positions."""
    labels = masses.frame.labels
    return np.column_stack([masses.mass({labels[k] for k in members}) for members in focal])


def assert_valid(masses):
    table = masses.masses
    assert np.isfinite(table).all()
    assert table.min() >= 0
    np.testing.assert_allclose(table.sum(axis=1), 1, rtol=0, atol=1e-12)
