"""Example tables."""

from typing import Any

import numpy as np


def two_moons() -> dict[str, Any]:
    from sklearn.datasets import make_moons

    X, moon = make_moons(300, noise=0.25, random_state=0)
    across, up = X.round(3).T
    return {"across": across, "up": up, "moon": np.array(["upper", "lower"])[moon]}


def noisy_wine() -> dict[str, Any]:
    from sklearn.datasets import load_wine

    wine = load_wine()
    names = [name.replace("_", " ") for name in wine.feature_names]
    noise = np.random.default_rng(0).normal(size=(20, len(wine.data))).round(3)
    return {
        **dict(zip(names, wine.data.T, strict=True)),
        **{f"noise {number}": column for number, column in enumerate(noise, 1)},
        "cultivar": np.array(["first", "second", "third"])[wine.target],
    }
