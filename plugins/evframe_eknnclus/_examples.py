"""Example tables."""

from typing import Any

import numpy as np

_VILLAGES = {  # east, north, radius, houses
    "Ashby": (2.0, 2.0, 0.7, 130),
    "Brook": (6.0, 1.5, 0.6, 100),
    "Colne": (9.5, 3.0, 0.7, 120),
    "Dale": (5.5, 5.0, 0.8, 150),
    "Elm": (1.5, 6.5, 0.6, 90),
    "Ford": (9.0, 7.5, 0.7, 110),
    "Glen": (4.5, 9.0, 0.6, 100),
}


def seven_villages() -> dict[str, Any]:
    random = np.random.default_rng(0)
    houses = [random.normal(at, radius, (n, 2)) for *at, radius, n in _VILLAGES.values()]
    east, north = np.concatenate(houses).round(3).T
    village = np.repeat(list(_VILLAGES), [len(places) for places in houses])
    return {"east (km)": east, "north (km)": north, "village": village}
