"""Choosing rows: folds and samples that leave out no class if they can help it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from evframe_pool._arrays import Array

_LEAST_OF_A_CLASS = 5


def folds(codes: Array, count: int, rng: np.random.RandomState) -> Iterator[tuple[Array, Array]]:
    """The rows to learn and those held out. Classes may have fewer rows than there are folds."""
    fold = np.empty(len(codes), dtype=np.intp)
    fold[_shuffled_by_class(codes, rng)] = np.arange(len(codes)) % count
    for k in range(min(count, len(codes))):
        yield np.flatnonzero(fold != k), np.flatnonzero(fold == k)


def sample(codes: Array, most: int, rng: np.random.RandomState) -> Array:
    """About ``most`` rows, with the classes in proportion, but a few of even the rarest."""
    if len(codes) <= most:
        return np.arange(len(codes))
    order, sizes = _shuffled_by_class(codes, rng), np.bincount(codes)
    ranks = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    quotas = np.maximum(sizes * most / len(codes), min(_LEAST_OF_A_CLASS, most / len(sizes)))
    return np.sort(order[ranks < np.repeat(quotas, sizes)])


def _shuffled_by_class(codes: Array, rng: np.random.RandomState) -> Array:
    return np.lexsort((rng.permutation(len(codes)), codes))
