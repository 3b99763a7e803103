"""A sample of rows that leaves out no class."""

from __future__ import annotations

import numpy as np

from evframe_pool._encoding import Array

_LEAST_OF_A_CLASS = 5


def sample(codes: Array, most: int, rng: np.random.RandomState) -> Array:
    """About ``most`` rows, with the classes in proportion, but a few of even the rarest."""
    if len(codes) <= most:
        return np.arange(len(codes))
    order, sizes = np.lexsort((rng.permutation(len(codes)), codes)), np.bincount(codes)
    ranks = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    quotas = np.maximum(sizes * most / len(codes), min(_LEAST_OF_A_CLASS, most / len(sizes)))
    return np.sort(order[ranks < np.repeat(quotas, sizes)])
