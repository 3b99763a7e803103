"""``classify`` on many short texts, against one fit of tf-idf with a linear model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import LinearSVC

from benchmarks.harness import Figure, cost, usage
from benchmarks.quality.words import linear_model, sentences
from evframe.runs import classify

N_ROWS, N_WORDS, N_CLASSES = 100_000, 30_000, 5


def measure() -> Iterator[Figure]:
    ours, theirs = usage(_classify, N_ROWS), usage(_linear, N_ROWS)
    work = f"`classify`, {N_ROWS:,} short texts"
    yield cost(f"{work}, against the linear model", ours.processor, theirs.processor, at_most=8)
    detail = (
        f"{ours.added / 1e6:.0f} MB against {theirs.added / 1e6:.0f} MB; rows x words would take "
        f"{4 * N_ROWS * N_WORDS / 1e9:.0f} GB"
    )
    yield Figure(f"{work}: memory, against it", ours.added / theirs.added, unit="x", detail=detail)


def _table(n_rows: int) -> pd.DataFrame:
    """Each word leans to the classes at random."""
    rng = np.random.default_rng(0)
    texts = sentences(n_rows, N_WORDS, rng)
    words = pd.Series(texts).str.split().explode()
    leanings = rng.normal(size=(N_WORDS, N_CLASSES))[pd.factorize(words)[0]]
    logits = pd.DataFrame(leanings).groupby(words.index).sum().to_numpy()
    kinds = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return pd.DataFrame({"text": texts, "kind": [f"c{kind}" for kind in kinds]})


def _classify(n_rows: int) -> Callable[[], Any]:
    classify(_table(1000), "kind")  # compiles
    return partial(classify, _table(n_rows), "kind", parameters={"n_jobs": 1})


def _linear(n_rows: int) -> Callable[[], Any]:
    table = _table(n_rows)
    texts = table[["text"]]
    return partial(linear_model(texts, "text", LinearSVC()).fit, texts, table["kind"])
