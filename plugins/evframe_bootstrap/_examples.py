"""Example tables."""

from typing import Any

import numpy as np

ORCHARDS = {"Hillside": (62, 10.5), "Riverside": (74, 10.5), "Walled garden": (62, 13.5)}


def three_orchards() -> dict[str, Any]:
    """Made-up apples from three orchards that overlap, too few to be sure of the borders."""
    per_orchard = 40
    centers = np.repeat([*ORCHARDS.values()], per_orchard, axis=0)
    diameter, sugar = np.random.default_rng(0).normal(centers, (3.2, 0.8)).round(1).T
    return {
        "apple": [f"Apple {k + 1}" for k in range(len(centers))],
        "diameter (mm)": diameter,
        "sugar (%)": sugar,
        "orchard": np.repeat([*ORCHARDS], per_orchard).tolist(),
    }
