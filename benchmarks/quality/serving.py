"""What it takes to serve a model: its size, the time of one row, and a fit of many classes."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Figure, cost, take_turns, usage
from benchmarks.quality._tables import encoder
from evframe.files import load_model, save_model
from evframe.runs import classify, predict

N_CLASSES = 500
_RELEASED = 10.2
"""What evframe 0.2.0 takes for those classes, in fits of the forest."""


def measure(data: Path) -> Iterator[Figure]:
    yield from churn(data)
    yield from many_classes()


def churn(data: Path) -> Iterator[Figure]:
    table = pd.read_csv(data / "everyday" / "churn.csv", na_values=[" "])
    result = classify(table, "Churn")
    with tempfile.TemporaryDirectory() as folder:
        save_model(path := Path(folder, "churn.evmodel"), result.model)
        model, size = load_model(path), path.stat().st_size
    detail = f"held-out accuracy {result.scores['accuracy']:.3f}"
    yield Figure("The model of `churn.csv`", size / 1e6, at_most=4, unit="MB", detail=detail)
    X = encoder().fit_transform(table.drop(columns=["customerID", "Churn"]))
    forest, row = RandomForestClassifier(100, random_state=0).fit(X, table["Churn"]), table[:1]
    times = take_turns(lambda: predict(model, row), lambda: forest.predict_proba(X[:1]), repeats=99)
    yield cost("One of its rows, against a forest of 100 trees on a matrix", *times, at_most=2)


def many_classes() -> Iterator[Figure]:
    ours, theirs = usage(_classify, 2500), usage(_forest, 2500)
    work = f"`classify`, {N_CLASSES} classes in 2,500 rows"
    times = ours.processor, theirs.processor
    yield cost(f"{work}, against a forest of 100 trees", *times, at_most=_RELEASED / 3)
    yield Figure(f"{work}: peak memory", ours.peak / 1e6, unit="MB")


def _classes(n_rows: int) -> pd.DataFrame:
    rng, codes = np.random.default_rng(0), np.arange(n_rows) % N_CLASSES
    X = 1.5 * rng.normal(size=(N_CLASSES, 10))[codes] + rng.normal(size=(n_rows, 10))
    return pd.DataFrame(X).add_prefix("x").assign(kind=[f"c{code}" for code in codes])


def _classify(n_rows: int) -> Callable[[], Any]:
    return partial(classify, _classes(n_rows), "kind", parameters={"n_jobs": 1})


def _forest(n_rows: int) -> Callable[[], Any]:
    table, forest = _classes(n_rows), RandomForestClassifier(100, random_state=0)
    return partial(forest.fit, table.drop(columns="kind"), table["kind"])
