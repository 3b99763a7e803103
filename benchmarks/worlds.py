"""Simulated tables in which each row's true chances are known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

World = Callable[[Any], list[Any]]
"""From standard normal columns to each class's score."""


def _blobs(x: Any) -> list[Any]:
    centers = 1.1 * np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, -1, 0]])
    return [-((x[:, :3] - center) ** 2).sum(axis=1) / 1.2 for center in centers]


WORLDS: dict[str, tuple[int, World]] = {
    "line": (5, lambda x: [0, 1.5 * x[:, 0] - x[:, 1] + 0.5 * x[:, 2]]),
    "curve": (5, lambda x: [0, 2 * np.sin(2 * x[:, 0]) + x[:, 1] ** 2 - 1]),
    "cross": (4, lambda x: [0, 2.5 * x[:, 0] * x[:, 1]]),
    "steps": (6, lambda x: [0, np.where(x[:, 0] > 0, 0, np.where(x[:, 1] > 0.3, 3, -2.5))]),
    "coin": (5, lambda x: [0, 0 * x[:, 0]]),
    "wide": (20, lambda x: [0, x[:, :8].sum(axis=1) / 2, x[:, 0] - x[:, 9]]),
    "blobs": (5, _blobs),
    "five": (6, lambda x: [0, *(2 * x.T[:2]), 2 * x[:, 2] * x[:, 3], 2 * abs(x[:, 4]) - 2]),
}
"""These chose the constants of the radius."""

OTHER_WORLDS: dict[str, tuple[int, World]] = {
    "ring": (3, lambda x: [0, 3 - 2.5 * np.hypot(x[:, 0], x[:, 1])]),
    "rare": (8, lambda x: [0, x[:, 0] + x[:, 1] * (x[:, 2] > 0) - 2]),
    "half": (5, lambda x: [0, 3 * np.maximum(x[:, 0], 0) * np.sign(x[:, 1])]),
    "waves": (5, lambda x: [0, 2 * np.cos(x[:, 0] + x[:, 1]) - 1, 1.5 * x[:, 2]]),
    "fan": (10, lambda x: [1.5 * (x[:, k] + x[:, k + 1] / 2) for k in range(5)]),
}
"""These took no part in that."""


def draw(name: str, n_rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Any]:
    """A table whose ``class`` was drawn from the chances, and those."""
    n_columns, scores = (WORLDS | OTHER_WORLDS)[name]
    x = rng.normal(size=(n_rows, n_columns))
    chances = softmax(np.column_stack(np.broadcast_arrays(*scores(x))), axis=1)
    drawn = (chances.cumsum(axis=1) < rng.random((n_rows, 1))).sum(axis=1)
    table = pd.DataFrame(x).add_prefix("x")
    return table.assign(**{"class": np.array([*"abcde"])[drawn]}), chances
