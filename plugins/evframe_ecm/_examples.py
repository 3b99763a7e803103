"""Example tables."""

from typing import Any

import numpy as np


def four_groups() -> dict[str, Any]:
    """Four groups of 100 rows with heavy tails: Student's t with 4 degrees of freedom."""
    centers = {"ash": (0, 0), "birch": (0.6, 5.2), "cedar": (5.4, -0.4), "oak": (5.8, 4.8)}
    rng = np.random.default_rng(29)
    noise = 0.85 * rng.normal(size=(400, 2)) / np.sqrt(rng.chisquare(4, size=(400, 1)) / 4)
    x, y = (np.repeat([*centers.values()], 100, axis=0) + noise).round(3).T
    return {"x": x, "y": y, "group": np.repeat([*centers], 100)}


def butterfly() -> dict[str, Any]:
    """Two mirrored wings, a row midway between them, and one far above."""
    wing = [(1.0 + step, float(y)) for step in (1, 2, 3) for y in range(1 - step, step, 2)]
    rows = {
        **{f"left {k}": (-x, y) for k, (x, y) in enumerate(wing, 1)},
        "middle": (0.0, 0.0),
        **{f"right {k}": (x, y) for k, (x, y) in enumerate(wing, 1)},
        "far": (0.0, 10.0),
    }
    x, y = np.transpose([*rows.values()])
    return {"name": [*rows], "x": x, "y": y}


def iris() -> dict[str, Any]:
    """Fisher's irises, as scikit-learn bundles them."""
    from sklearn.datasets import load_iris

    data = load_iris()
    columns = dict(zip(data.feature_names, data.data.T, strict=True))
    return {**columns, "species": data.target_names[data.target]}
