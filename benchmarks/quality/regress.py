"""``evframe regress`` on held-out rows of real tables, beside a forest, CatBoost and MAPIE."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import GroupKFold, KFold, train_test_split

from benchmarks.harness import Figure
from benchmarks.quality._tables import encoder, print_lines
from evframe.runs import predict, regress

RISK, FOLD = 0.05, 1
"""The defaults were chosen on fold 0, so another is held out here."""
GROUPED = {"voices": "patient", "pupils": "pupil"}


def measure(data: Path) -> Iterator[Figure]:
    logging.disable(logging.INFO)  # MAPIE remarks on every crossing of its quantiles
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        for figure in chain(independent(data), dependent(data), [wandering()]):
            yield replace(figure, work=f"regress: {figure.work}")


def independent(data: Path) -> Iterator[Figure]:
    found = {}
    for path in sorted((data / "amounts").glob("*.csv")):
        table = pd.read_csv(path)
        train, test = [*KFold(3, shuffle=True, random_state=0).split(table)][FOLD]
        train, test = table.iloc[train], table.iloc[test]
        network = {f"ENNreg {k}": v for k, v in _ours(train, test, method="ennreg").items()}
        found[path.stem] = _ours(train, test) | network | _peers(train, test)
    lines = pd.DataFrame(found).T
    print_lines("Amounts", lines)

    def ratio(ours: str, theirs: str) -> float:
        return float(np.exp(np.log(lines[ours] / lines[theirs]).mean()))

    error = ratio("RMSE", "forest") * np.log(lines["RMSE"] / lines["forest"]).sem()
    detail = f"s.e. {error:.2f}; CatBoost's is {ratio('CatBoost', 'forest'):.2f}"
    work = "RMSE against a 200-tree forest"
    yield Figure(work, ratio("RMSE", "forest"), at_most=0.88, unit="x", detail=detail)
    yield Figure("RMSE against CatBoost", ratio("RMSE", "CatBoost"), at_most=0.95, unit="x")
    for peer, name in (
        ("MAPIE", "MAPIE around the forest"),
        ("CQR", "MAPIE's quantile regression"),
    ):
        yield Figure(f"Interval score against {name}", ratio("score", peer), at_most=0.75, unit="x")
    for prefix, name in (("", "Coverage"), ("ENNreg ", "ENNreg, coverage")):
        covered, wide = lines[f"{prefix}covered"], lines[f"{prefix}widest"].mean()
        spread = f"tables from {covered.min():.3f} to {covered.max():.3f}"
        yield Figure(f"{name}, mean", covered.mean(), at_least=0.94, at_most=0.97, detail=spread)
        yield Figure(f"{name}, widest quarter", wide, at_least=0.91)
    yield Figure("ENNreg, RMSE against the forest", ratio("ENNreg RMSE", "forest"), unit="x")
    certain, total = lines["certain"].sum(), lines["rows"].sum()
    yield Figure(
        "Within half a deviation: certain rows that are off",
        lines["off"].sum() / certain,
        at_most=RISK,
    )
    shares, pooled = lines["certain"] / lines["rows"], f"{certain / total:.3f} of all the rows"
    yield Figure(
        "Rows so certain, mean over the tables", shares.mean(), at_least=0.45, detail=pooled
    )


def dependent(data: Path) -> Iterator[Figure]:
    for name, group in GROUPED.items():
        table = pd.read_csv(data / "dependent" / f"{name}.csv")
        folds = GroupKFold(3, shuffle=True, random_state=0).split(table, groups=table[group])
        found = [_ours(table.iloc[a], table.iloc[b], group=group)["covered"] for a, b in folds]
        folds_text = ", ".join(f"{each:.3f}" for each in found)
        yield Figure(
            f"Coverage, new groups of `{name}`", np.mean(found), at_least=0.92, detail=folds_text
        )
    early, late = _in_time(data, "hotel")
    yield Figure(
        "Coverage, last third of `hotel`", _ours(early, late, time="time")["covered"], at_least=0.92
    )
    early, late = _in_time(data, "computers")
    fitted = regress(early, "amount", time="month")
    tested: Any = predict(fitted.model, late, target="amount")
    said = any("decay" in text for text in fitted.warnings) + any(
        "is broken" in text for text in tested.objections
    )
    coverage = f"coverage {tested.scores['coverage']:.3f}"
    yield Figure(
        "`computers`: warnings of decay and of a broken promise", said, at_least=2, detail=coverage
    )


def wandering() -> Figure:
    """Fifty months, whose level is a random walk. The last third is held out."""
    found = []
    for seed in range(20):
        rng, month = np.random.default_rng([seed, 1]), np.arange(1500) // 30
        size, level = rng.uniform(40, 140, 1500), 300 + rng.normal(0, 3, 50).cumsum()
        amount = level[month] + 2 * size + rng.normal(0, 5, 1500)
        table = pd.DataFrame({"month": month, "size": size, "amount": amount})
        found.append(_ours(table[:1000], table[1000:], time="month")["covered"])
    detail = f"median {np.median(found):.2f}; under 0.75 in {np.less(found, 0.75).sum()}"
    return Figure("Coverage, last third of 20 random walks", np.mean(found), detail=detail)


def _in_time(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = pd.read_csv(data / "dependent" / f"{name}.csv")
    return table.iloc[: 2 * len(table) // 3], table.iloc[2 * len(table) // 3 :]


def _ours(train: pd.DataFrame, test: pd.DataFrame, **options: Any) -> dict[str, float]:
    within, y = train["amount"].std() / 2, test["amount"].to_numpy()
    fitted = regress(train, "amount", risk=RISK, within=within, **options)
    answers = predict(fitted.model, test.drop(columns="amount")).to_pandas()
    estimate, low, high = answers[["estimate", "low", "high"]].to_numpy().T
    covered, certain = (low <= y) & (y <= high), (answers["status"] == "certain").to_numpy()
    return {
        "RMSE": _rmse(estimate, y),
        "score": _interval_score(low, high, y),
        "covered": covered.mean(),
        "widest": covered[np.argsort(high - low, kind="stable")[-len(y) // 4 :]].mean(),
        "rows": len(y),
        "certain": certain.sum(),
        "off": (certain & (np.abs(estimate - y) > within)).sum(),
    }


def _peers(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    from catboost import CatBoostRegressor
    from mapie.regression import ConformalizedQuantileRegressor, CrossConformalRegressor

    y, truth = train["amount"].to_numpy(), test["amount"].to_numpy()
    cells = [part.drop(columns="amount") for part in (train, test)]
    X, new = map(encoder().fit(cells[0]).transform, cells)
    forest = RandomForestRegressor(200, random_state=0)
    folds = KFold(5, shuffle=True, random_state=0)
    around = CrossConformalRegressor(forest, 1 - RISK, cv=folds).fit_conformalize(X, y)
    learnt, held, y_learnt, y_held = train_test_split(X, y, test_size=0.3, random_state=0)
    boosting = HistGradientBoostingRegressor(loss="quantile", quantile=0.5, random_state=0)
    quantiles = ConformalizedQuantileRegressor(boosting, 1 - RISK).fit(learnt, y_learnt)
    quantiles.conformalize(held, y_held)
    words = list(cells[0].select_dtypes(exclude="number"))
    as_text = [
        part.fillna(dict.fromkeys(words, "")).astype(dict.fromkeys(words, str)) for part in cells
    ]
    catboost = CatBoostRegressor(verbose=0, allow_writing_files=False, cat_features=words)
    return {
        "forest": _rmse(forest.fit(X, y).predict(new), truth),
        "CatBoost": _rmse(catboost.fit(as_text[0], y).predict(as_text[1]), truth),
        "MAPIE": _interval_score(*around.predict_interval(new)[1][..., 0].T, truth),
        "CQR": _interval_score(*quantiles.predict_interval(new)[1][..., 0].T, truth),
    }


def _rmse(estimates: Any, y: Any) -> float:
    return float(np.sqrt(np.mean((estimates - y) ** 2)))


def _interval_score(low: Any, high: Any, y: Any) -> float:
    """The width, plus a penalty for each miss (Gneiting and Raftery, 2007)."""
    return float(
        np.mean(high - low + 2 / RISK * (np.maximum(low - y, 0) + np.maximum(y - high, 0)))
    )
