"""Example tables."""

from typing import Any

import numpy as np


def slanted_stripes() -> dict[str, Any]:
    """Three long, thin groups of 120 rows, side by side."""
    rng = np.random.default_rng(0)
    along = rng.normal(0, 2.4, 360)
    across = np.repeat([-2.4, 0, 2.4], 120) + rng.normal(0, 0.3, 360)
    return {
        "x": (along - across / 2).round(3),
        "y": (along / 2 + across).round(3),
        "stripe": np.repeat(["lower", "middle", "upper"], 120),
    }
