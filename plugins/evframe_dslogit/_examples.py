"""The tables of the bundled examples."""

from __future__ import annotations

from typing import Any

import numpy as np

GAUSSIANS = {
    "narrow": ([0, 0], [[0.1, 0], [0, 0.1]]),
    "wide": ([0, 0], [[0.5, 0], [0, 0.5]]),
    "slanted": ([1, -1], [[0.3, -0.15], [-0.15, 0.3]]),
}
"""Each class's mean and covariance."""


def three_gaussians(per_class: int = 300, seed: int = 0) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    clouds = [
        rng.multivariate_normal(mean, covariance, per_class, method="cholesky")
        for mean, covariance in GAUSSIANS.values()
    ]
    x, y = np.concatenate(clouds).T
    return {"x": x, "y": y, "class": np.repeat(list(GAUSSIANS), per_class)}


def breast_cancer() -> dict[str, Any]:
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    columns = dict(zip(data.feature_names.tolist(), data.data.T, strict=True))
    return {**columns, "diagnosis": data.target_names[data.target]}


def two_rings() -> dict[str, Any]:
    from sklearn.datasets import make_circles

    points, ring = make_circles(400, noise=0.09, factor=0.55, random_state=0)
    return {"x": points[:, 0], "y": points[:, 1], "ring": np.array(["outer", "inner"])[ring]}
