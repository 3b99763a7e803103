"""Rows that are copies of each other, as against rows that are equal by chance."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evframe.belief._sets import Array

_BEYOND_CHANCE = 3
"""Equal rows are copies if they make this many times the pairs that chance would."""
_FEW_KINDS_OF_ROW = 32
_NO_COINCIDENCE = 8  # so many counts have a common divisor once in 250 times


def fingerprints(columns: Sequence[Array]) -> Array:
    """A whole number for each row, equal for equal rows. Stored models hold some."""
    total = np.zeros(len(columns[0]), dtype=np.uint64)
    for k, column in enumerate(columns):
        total += _mixed(column, k)
    return total


def copies(columns: Sequence[Array], classes: Array) -> Array | None:
    """For each row, the first row of which it is a copy, or itself. ``None`` if there is no copy.

    Each class is judged alone, since a rare one may have been oversampled.
    """
    keys = fingerprints([*columns, classes])
    _, first, which, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) == len(keys) or len(first) <= min(_FEW_KINDS_OF_ROW, len(keys) / 5):
        return None
    equal, n_pairs = _pairs(keys, classes), _pairs(classes, classes)
    by_chance = np.zeros(len(equal))
    for k, column in enumerate(columns):
        # Pairs that agree in all other columns would agree in this one as often as any pair does.
        mixed = _mixed(column, k)
        agree = _pairs(mixed + _mixed(classes, len(columns)), classes)
        near = _pairs(keys - mixed, classes) - equal
        by_chance = np.maximum(by_chance, near * agree / np.maximum(n_pairs - agree, 1))
    # Where columns are coarse, copies still show if each row of a class is there twice, or thrice.
    divisors = np.zeros(len(equal), dtype=sizes.dtype)
    np.gcd.at(divisors, classes[first], sizes)
    multiplied = (divisors > 1) & (np.bincount(classes[first]) >= _NO_COINCIDENCE)
    copied = multiplied | (equal > _BEYOND_CHANCE * by_chance)
    if not copied.any():
        return None
    return np.where(copied[classes], first[which], np.arange(len(keys)))


def counting_once(first: Array) -> Array:
    """Weights by which each set of copies, as :func:`copies` gives them, counts as one row."""
    return 1 / np.bincount(first)[first]


def _pairs(keys: Array, classes: Array) -> Array:
    """For each class, how many pairs of its rows have the same key."""
    _, first, sizes = np.unique(keys, return_index=True, return_counts=True)
    return np.bincount(classes[first], sizes * (sizes - 1) / 2, classes.max() + 1)


def _mixed(column: Array, position: int) -> Array:
    """The bits of each value, stirred by the finaliser of SplitMix64."""
    values = np.nan_to_num(column.astype(float) + 0.0, nan=np.inf, posinf=np.inf)
    bits = values.view(np.uint64) + np.uint64((position + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits
