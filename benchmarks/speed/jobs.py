"""The jobs and their preparation, beside the usual tools."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Figure, cost, elapsed, take_turns, usage, write_numbers
from benchmarks.mixed import mixed_table
from benchmarks.quality._tables import encoder
from evframe.files import write_table
from evframe.runs import Preparer, classify, cluster, predict

MILLION = 1_000_000


def measure() -> Iterator[Figure]:
    yield from _preparing()
    yield from _clustering()
    yield from _classifying()
    yield _writing()


def _preparing() -> Iterator[Figure]:
    table = mixed_table(MILLION).drop(columns="group")
    times = take_turns(
        lambda: Preparer(expand=True).fit_transform(table),
        lambda: encoder().fit_transform(table),
        repeats=3,
        warm=False,
    )
    yield cost(
        "Preparing 1,000,000 x 20 mixed cells, against scikit-learn's imputer, scaler and encoder",
        *times,
        at_most=1,
    )
    few, many = (usage(_prepare_categories, count).added for count in (5, 5000))
    detail = f"{many / 1e6:.0f} MB against {few / 1e6:.0f} MB; one-hot in full would take 40 GB"
    yield Figure(
        "Preparing 1,000,000 rows of 5,000 categories: memory, against 5 categories",
        many / few,
        at_most=5,
        unit="x",
        detail=detail,
    )


def _prepare_categories(count: int) -> Callable[[], Any]:
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, count + 1)
    names = np.array([f"town {k}" for k in range(count)], dtype=object)
    table = pd.DataFrame(
        {"x": rng.normal(size=MILLION), "town": rng.choice(names, MILLION, p=shares / shares.sum())}
    )
    Preparer(expand=True).fit_transform(table[:20_000])
    return partial(Preparer(expand=True).fit_transform, table)


def _clustering() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = write_numbers(Path(folder, "rows.csv"), 2000, 20)
        commands = (
            [sys.executable, "-m", "evframe", *words, path]
            for words in (["cluster"], ["run", "ecm"])
        )
        times = take_turns(
            *(partial(subprocess.run, c, check=True, capture_output=True) for c in commands),
            repeats=3,
        )
    yield cost(
        "evframe cluster, 2,000 x 20, c not given, against evframe run ecm", *times, at_most=3
    )
    table = mixed_table(MILLION).drop(columns="group")
    times = take_turns(
        lambda: cluster(table, 4),
        lambda: KMeans(4, n_init=10, random_state=0).fit(encoder().fit_transform(table)),
        repeats=2,
        warm=False,
    )
    yield cost(
        "cluster, 1,000,000 x 20 mixed, c given, against encoding and ten k-means fits",
        *times,
        at_most=2,
    )
    added, size = usage(_cluster_a_million).added, 8 * 20 * MILLION
    detail = f"{added / 1e6:.0f} MB, for a table of 160 MB at 8 bytes a cell"
    yield Figure(
        "The same: memory, against the table", added / size, at_most=5, unit="x", detail=detail
    )


def _cluster_a_million() -> Callable[[], Any]:
    table = mixed_table(MILLION).drop(columns="group")
    cluster(table[:3000], 4)
    return partial(cluster, table, 4)


def _classifying() -> Iterator[Figure]:
    X, y = make_classification(MILLION + 20_000, 20, n_informative=10, n_classes=3, random_state=0)
    train = pd.DataFrame(X[:20_000]).add_prefix("x").assign(kind=y[:20_000])
    new, forest, found = (
        pd.DataFrame(X[20_000:]).add_prefix("x"),
        RandomForestClassifier(200, random_state=0, n_jobs=-1),
        [],
    )
    classify(train[:500], "kind")
    ours = elapsed(lambda: found.append(classify(train, "kind")))
    theirs = elapsed(lambda: forest.fit(X[:20_000], y[:20_000]))
    yield cost(
        "classify, 20,000 x 20, with calibration, against one fit of the forest",
        ours,
        theirs,
        at_most=8,
    )
    ours, theirs = (
        elapsed(lambda: predict(found[0].model, new)),
        elapsed(lambda: forest.predict_proba(X[20_000:])),
    )
    yield cost("Predicting 1,000,000 rows, against the forest", ours, theirs, at_most=3)


def _writing() -> Figure:
    table = mixed_table(30_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.xlsx")
        times = take_turns(
            lambda: write_table(path, table),
            lambda: table.to_excel(path, engine="openpyxl", index=False),
            repeats=2,
            warm=False,
        )
    return cost(
        "Writing 30,000 x 21 cells as xlsx, against pandas with openpyxl", *times, at_most=0.3
    )
