"""Rankings of rows by their pignistic probabilities and their given labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from evframe import InputError
from evframe.learning import RowBlocks
from evframe_secm._labels import Array


def undecided(pignistic: Array, given: Array) -> Array:
    """The gap between an unlabelled row's two most probable clusters."""
    top = np.sort(pignistic, axis=1)[:, -2:]
    return np.where(given.any(axis=1), np.inf, top[:, -1] - top[:, 0])


def contradicted(pignistic: Array, given: Array) -> Array:
    """The lead of a row's label over the best cluster outside it, where that is negative."""
    lead = (pignistic * given).max(axis=1) - (pignistic * ~given).max(axis=1)
    return np.where(given.any(axis=1) & (lead < 0), lead, np.inf)


def lowest(score: Callable[..., Array], partition: Any, given: Any, count: int | None) -> Array:
    """The rows of finite score, lowest first. Of a lazy partition, only the scores are gathered."""
    if count is not None and count < 0:
        raise InputError(f"count must be at least 0, not {count}.")
    sets = partition.focal_sets
    shares = np.array([[(k in A) / (len(A) or 1) for k in partition.frame] for A in sets])
    blocks = RowBlocks(partition.masses, n_jobs=1).beside(given)
    scores = np.asarray(blocks.stack(_scored, score, shares))
    rows = np.flatnonzero(np.isfinite(scores))
    return rows[np.argsort(scores[rows], kind="stable")[:count]]


def _scored(score: Callable[..., Array], shares: Array, masses: Array, given: Array) -> Array:
    pignistic = masses @ shares
    totals = pignistic.sum(axis=1, keepdims=True)
    uniform = np.full_like(pignistic, 1 / pignistic.shape[1])
    return score(np.divide(pignistic, totals, out=uniform, where=totals > 0), given)
