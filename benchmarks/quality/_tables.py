"""The public tables, and the preparation that the usual tools get."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NOT_FOR_CLUSTERING = {"anneal", "car", "cmc", "credit_g", "kr_vs_kp", "sick"}


def tables(data: Path, *, clustering: bool = False) -> Iterator[tuple[str, pd.DataFrame]]:
    for path in sorted((data / "tables").glob("*.csv")):
        if not (clustering and path.stem in NOT_FOR_CLUSTERING):
            table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"class": str})
            yield path.stem, table.dropna(axis=1, how="all")


def thirds(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(
        table, table["class"]
    ):
        yield table.iloc[train], table.iloc[test]


def encoder() -> Any:
    """Median filling and standard scores for numbers, and one-hot columns for the rest."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = [
        ("numbers", numbers, make_column_selector(dtype_include="number")),
        ("categories", categories, make_column_selector(dtype_exclude="number")),
    ]
    return ColumnTransformer(steps)


def print_lines(title: str, lines: pd.DataFrame) -> None:
    """Every table's own figures, on standard error, beside the summary's table."""
    print(f"\n{title}\n{lines.round(3).to_string()}\n", file=sys.stderr, flush=True)


def lead(ours: pd.Series, theirs: pd.Series) -> str:
    """The mean of the tables' differences, with its standard error."""
    return f"a lead of {(ours - theirs).mean():.3f}, s.e. {(ours - theirs).sem():.3f}"
