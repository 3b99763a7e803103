"""Example tables."""

from typing import Any

import numpy as np


def graders() -> dict[str, Any]:
    """120 essays graded A to D. Finn grades at random, and Gus copies Bea."""
    rng = np.random.default_rng(0)
    n = 120
    merit = rng.choice(4, n, p=[0.2, 0.3, 0.3, 0.2])
    spreads = {"Ann": 0.32, "Bea": 0.55, "Carl": 0.4, "Dina": 0.45, "Emil": 0.5}
    marks = {name: rng.normal(merit, spread).round() for name, spread in spreads.items()}
    marks["Finn"] = np.floor(rng.uniform(0, 4, n))
    grades = np.array(["A", "B", "C", "D"], dtype=object)
    sheet = {name: grades[mark.clip(0, 3).astype(int)] for name, mark in marks.items()}
    for column in sheet.values():
        column[rng.random(n) < 0.08] = None
    sheet["Gus"] = np.where(rng.random(n) < 0.08, np.array(None), sheet["Bea"])
    return {"essay": np.array([f"E{i:03}" for i in range(1, n + 1)]), **sheet}
