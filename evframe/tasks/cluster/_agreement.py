"""How well two labellings of the same rows agree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from evframe.belief._sets import Array


def agreement(classes: Array | None, labels: Array) -> dict[str, float]:
    return {} if classes is None else adjusted_rand(pair_counts(classes, labels))


def pair_counts(classes: Array, labels: Array) -> Counter[tuple[str, int]]:
    """How many rows have each class and label. Those of parts of a table add up."""
    known = classes != ""
    return Counter(zip(classes[known].tolist(), labels[known].tolist(), strict=True))


def adjusted_rand(counts: Counter[tuple[str, int]]) -> dict[str, float]:
    if not counts:
        return {}
    margins: tuple[Counter[Any], ...] = Counter(), Counter()
    for (name, label), count in counts.items():
        margins[0][name] += count
        margins[1][label] += count
    both, classes, clusters = (_pairs(each.values()) for each in (counts, *margins))
    chance, most = classes * clusters / max(_pairs([counts.total()]), 1), (classes + clusters) / 2
    return {"ARI": (both - chance) / (most - chance) if most != chance else 1.0}


def best_overlaps(labels: Array, others: Array, width: int) -> Array:
    """Each label's largest Jaccard index with one of the others; NaN if it has no rows."""
    pairs, shared = np.unique(np.column_stack([labels, others]), axis=0, return_counts=True)
    mine, theirs = pairs.T
    joined = np.bincount(labels)[mine] + np.bincount(others)[theirs] - shared
    best = np.full(width, np.nan)
    np.fmax.at(best, mine, shared / joined)
    return best


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)
