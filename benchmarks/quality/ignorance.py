"""Whether a classifier's [Bel, Pl] holds the true chance, and what suggested labels are worth."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Figure
from benchmarks.quality._tables import print_lines, tables, thirds
from benchmarks.worlds import OTHER_WORLDS, WORLDS, draw
from evframe.runs import classify, predict

SIZES = (200, 1000, 6000)
FIRST_LABELS, MORE_LABELS = 30, 100
_TOSS_UP = 0.4
"""The least chance of a true toss-up's second answer."""


def measure(data: Path) -> Iterator[Figure]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        for figure in chain(ranges(), suggested_labels(data)):
            yield replace(figure, work=f"classify: {figure.work}")


def ranges() -> Iterator[Figure]:
    found = {(name, n): _ranges(name, n) for name in WORLDS | OTHER_WORLDS for n in SIZES}
    lines = pd.DataFrame(found).T
    print_lines("Ranges", lines.unstack())
    held, widths = lines["held"].unstack(), lines["toss-up width"].unstack().mean()
    for n in SIZES:
        others = held.loc[[*OTHER_WORLDS], n].mean()
        detail = f"least {held[n].min():.2f}; {others:.2f} in the worlds that chose nothing"
        yield Figure(f"Ranges that hold, {n:,} rows", held[n].mean(), at_least=0.8, detail=detail)
    yield Figure("Width of toss-ups, 6,000 rows", widths[6000], at_most=0.35)
    yield Figure("Against 200 rows", widths[6000] / widths[200], at_most=0.7, unit="x")


def _ranges(name: str, n_rows: int) -> dict[str, float]:
    """For each new row's best answer. An outlier's masses are no range."""
    rng = np.random.default_rng([n_rows, 7])
    model: Any = classify(draw(name, n_rows, rng)[0], "class").model
    new, chances = draw(name, 1000, rng)
    result: Any = predict(model, new.drop(columns="class"))
    (bel, pl), usual = result.findings.intervals.T, result.status() != "outlier"
    chance = chances[np.arange(len(new)), result.labels]
    tossed = usual & (np.sort(chances, axis=1)[:, -2] > _TOSS_UP)
    return {
        "held": ((bel <= chance) & (chance <= pl))[usual].mean(),
        "toss-up width": (pl - bel)[tossed].mean(),
    }


def suggested_labels(data: Path) -> Iterator[Figure]:
    found = {
        name: pd.DataFrame([_labelling(*split) for split in thirds(table)]).mean()
        for name, table in tables(data)
    }
    lines = pd.DataFrame(found).T
    print_lines("Rows to label", lines)
    gains = 100 * (lines["suggested"] - lines["random"])
    detail = (
        f"standard error {gains.sem():.1f}; ahead on {(gains > 0).sum()} tables, behind on "
        f"{(gains < 0).sum()}; {lines['suggested'].mean():.3f} against {lines['random'].mean():.3f}"
    )
    work = f"Accuracy gained by {MORE_LABELS} suggested labels over random ones"
    yield Figure(work, gains.mean(), at_least=0, unit="points", detail=detail)


def _labelling(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    orders = (train.sample(frac=1, random_state=seed) for seed in itertools.count())
    shuffled = next(rows for rows in orders if rows["class"][:FIRST_LABELS].nunique() > 1)
    train = shuffled.reset_index(drop=True)

    def fit(rows: Any) -> Any:
        known = train["class"].where(train.index.isin(rows))
        return classify(train.assign(**{"class": known}), "class")

    def accuracy(rows: Any) -> float:
        labels = predict(fit(rows).model, test.drop(columns="class")).to_pandas()["label"]  # type: ignore[attr-defined]
        return float((labels == test["class"]).mean())

    first = np.arange(FIRST_LABELS)
    return {
        "suggested": accuracy([*first, *fit(first).rows_to_label(MORE_LABELS)]),
        "random": accuracy(np.arange(FIRST_LABELS + MORE_LABELS)),
    }
