"""The promise for new groups, for copied rows, for later times, and under an assurance."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import GroupKFold, train_test_split

from benchmarks.harness import Figure
from benchmarks.quality._tables import print_lines, tables
from evframe.runs import classify, predict

RISK = 0.05
GROUPED = {"workers": "worker", "countries": "country", "voices": "patient", "pupils": "pupil"}
COPIED = ("breast_w", "cmc", "credit_a", "credit_g", "diabetes", "ionosphere", "vehicle")
ASSURANCE, SIZES, REPEATS = 0.9, (200, 500, 1000, 2000, 5000), 40


def measure(data: Path) -> Iterator[Figure]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield from groups(data)
        yield from copies(data)
        yield later(data)
        yield from assurance()


def groups(data: Path) -> Iterator[Figure]:
    lines, unnoticed = {}, []
    for name, group in GROUPED.items():
        table = _dependent(data, name)
        folds = GroupKFold(3, shuffle=True, random_state=0).split(table, groups=table[group])
        for k, (train, test) in enumerate(folds):
            lines[f"{name} {k}"] = _line(table.iloc[train], table.iloc[test], group=group)
        unasked = classify(table, "class", method="dslogit")
        remedies = (r for text in unasked.warnings for r in getattr(text, "remedies", ()))
        if group not in (unasked.spec.group, *(remedy.spec.get("group") for remedy in remedies)):
            unnoticed.append(name)
    yield from _pooled("4 grouped tables, on new groups", lines)
    yield Figure(
        "Of those, tables whose group goes unnamed unasked",
        len(unnoticed),
        detail=", ".join(unnoticed),
    )


def copies(data: Path) -> Iterator[Figure]:
    twice, oversampled = {}, {}
    for name, table in tables(data):
        if name in COPIED:
            train, test = train_test_split(
                table, test_size=1 / 3, random_state=0, stratify=table["class"]
            )
            rare = train[train["class"] == train["class"].value_counts().idxmin()]
            twice[name] = _line(pd.concat([train, train]), test)
            oversampled[name] = _line(pd.concat([train, *[rare] * 4]), test)
    yield from _pooled(f"{len(twice)} tables with every row twice", twice)
    yield from _pooled(f"{len(twice)} tables with their rarest class five times", oversampled)


def later(data: Path) -> Figure:
    table = _dependent(data, "electricity")
    line = _line(table[: 2 * len(table) // 3], table[2 * len(table) // 3 :], time="time")
    return Figure(
        "electricity, on its last third: claimed accuracy against real",
        abs(line["claimed"] - line["real"]),
        at_most=0.05,
        detail=f"{line['claimed']:.3f} against {line['real']:.3f}",
    )


def assurance() -> Iterator[Figure]:
    """Each row's true chance is known, so each model's true error is too."""

    def draw(n_rows: int, seed: int) -> tuple[pd.DataFrame, Any]:
        random = np.random.default_rng(seed)
        X = random.normal(size=(n_rows, 4))
        chance = expit(2.5 * X[:, 0] - 2 * X[:, 1] + X[:, 2] * X[:, 3])
        classes = np.where(random.random(n_rows) < chance, "b", "a")
        return pd.DataFrame(X, columns=[*"wxyz"]).assign(**{"class": classes}), chance

    (new, chance), lines = draw(20_000, 0), []
    for n_rows in SIZES:
        for seed in range(1, REPEATS + 1):
            table = draw(n_rows, seed + n_rows)[0]
            model = classify(table, "class", method="dslogit", assurance=ASSURANCE).model
            found = predict(model, new)
            certain, errors = (
                found.status() == "certain",
                np.where(found.labels, 1 - chance, chance),
            )
            lines.append((n_rows, certain.any() and errors[certain].mean() > RISK, certain.mean()))
    means = pd.DataFrame(lines, columns=["rows", "above", "certain"]).groupby("rows").mean()
    sizes = (f"{n:,} rows: {a:.0%}, with {c:.0%} certain" for n, (a, c) in means.iterrows())
    work = f"--assurance {ASSURANCE}, {len(lines)} simulated models: those above the risk"
    yield Figure(work, means["above"].mean(), at_most=1 - ASSURANCE, detail="; ".join(sizes))


def _dependent(data: Path, name: str) -> pd.DataFrame:
    """An amount becomes two classes, at its median."""
    table = pd.read_csv(data / "dependent" / f"{name}.csv")
    if "amount" in table:
        amount = table.pop("amount")
        table["class"] = np.where(amount > amount.median(), "high", "low")
    return table


def _line(train: pd.DataFrame, test: pd.DataFrame, **options: Any) -> dict[str, float]:
    fitted = classify(train, "class", risk=RISK, **options)
    answers = predict(fitted.model, test).to_pandas()
    right, certain = answers["label"] == test["class"], answers["status"] == "certain"
    return {
        "claimed": fitted.scores["accuracy"],
        "real": right.mean(),
        "rows": len(test),
        "certain": certain.sum(),
        "wrong": (certain & ~right).sum(),
    }


def _pooled(work: str, found: dict[str, dict[str, float]]) -> Iterator[Figure]:
    print_lines(work, lines := pd.DataFrame(found).T)
    total, gaps = lines.sum(), lines["claimed"] - lines["real"]
    error = total["wrong"] / max(total["certain"], 1)
    detail = f"{total['certain'] / total['rows']:.0%} of the rows are certain"
    yield Figure(f"{work}: error of certain rows, pooled", error, at_most=RISK, detail=detail)
    detail = f"with their signs, {gaps.mean():+.3f}"
    yield Figure(
        f"{work}: claimed accuracy against real", gaps.abs().mean(), at_most=0.04, detail=detail
    )
