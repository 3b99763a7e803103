"""Generated tables of numbers, categories and blanks, and generated crowds."""

from __future__ import annotations

import numpy as np
import pandas as pd


def mixed_table(n_rows: int, seed: int = 0) -> pd.DataFrame:
    """Twelve columns of numbers and eight of categories, with 2% blanks, and each row's group."""
    shape, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    groups, columns = rng.integers(4, size=n_rows), {}
    for k in range(12):
        values = shape.normal(size=4)[groups] + rng.normal(size=n_rows)
        values = (np.exp(values) if k < 3 else values).round(4)
        columns[f"x{k}"] = np.where(rng.random(n_rows) < 0.02, np.nan, values)
    names = np.array(["red", "green", "blue", "grey", "white", None], dtype=object)
    for k in range(8):
        bounds = shape.dirichlet(np.ones(5), 4).cumsum(axis=1)[groups, :-1]
        codes = (rng.random((n_rows, 1)) > bounds).sum(axis=1)
        columns[f"c{k}"] = names[np.where(rng.random(n_rows) < 0.02, -1, codes)]
    return pd.DataFrame({**columns, "group": np.array([*"pqrs"], dtype=object)[groups]})


def crowd(n_answers: int) -> pd.DataFrame:
    """Five answers a case, from 200 sources that are right 60% to 95% of the time."""
    rng = np.random.default_rng(0)
    cases, sources = np.arange(n_answers) // 5, rng.integers(200, size=n_answers)
    right = rng.random(n_answers) < rng.uniform(0.6, 0.95, 200)[sources]
    said = (
        rng.integers(3, size=n_answers // 5 + 1)[cases] + ~right * rng.integers(1, 3, n_answers)
    ) % 3
    return pd.DataFrame({"case": cases, "source": sources, "answer": np.array([*"abc"])[said]})
