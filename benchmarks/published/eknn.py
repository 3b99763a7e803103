"""EKNN's leave-one-out errors, and held-out studies of soft labels and of the learnt metric."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Figure, read_data
from evframe import Frame, MassArray
from evframe_eknn import EKNN

SEEDS = 20


def split_wine(seed: int, noise_columns: int = 0) -> tuple[Any, Any, Any, Any]:
    X, y = load_wine(return_X_y=True)
    X = np.column_stack([X, np.random.default_rng(seed).normal(size=(len(X), noise_columns))])
    train, test, known, hidden = train_test_split(X, y, test_size=1 / 3, random_state=seed)
    scale = StandardScaler().fit(train).transform
    return scale(train), known, scale(test), hidden


def soft_against_hard(seed: int) -> list[float]:
    """A third of the labels are drawn again at random, and doubted to a degree from 0.5 to 1."""
    X, y, *held_out = split_wine(seed)
    random = np.random.default_rng(seed)
    noisy = random.permutation(len(y)) < len(y) / 3
    y = np.where(noisy, random.integers(3, size=len(y)), y)
    doubt = noisy * random.uniform(0.5, 1, len(y))
    table = np.column_stack([np.eye(3)[y] * (1 - doubt[:, None]), doubt])
    soft = MassArray(Frame(range(3)), [0, 1, 2, {0, 1, 2}], table)
    return [1 - EKNN().fit(X, y, soft_labels=labels).score(*held_out) for labels in (soft, None)]


def learnt_against_euclidean(rank: int | None, seed: int) -> list[float]:
    X, y, *held_out = split_wine(seed, noise_columns=20)
    models = EKNN(metric="learn", n_components=rank), EKNN()
    return [1 - model.fit(X, y).score(*held_out) for model in models]


def advantage(work: str, errors: Callable[[int], list[float]]) -> Figure:
    """The mean gain over paired splits, in standard errors."""
    ours, theirs = np.transpose([errors(seed) for seed in range(SEEDS)])
    gain = theirs - ours
    score = gain.mean() / gain.std(ddof=1) * np.sqrt(SEEDS)
    detail = f"held-out error {ours.mean():.3f} against {theirs.mean():.3f}, {SEEDS} seeds"
    return Figure(work, score, at_least=2, unit="standard errors", detail=detail)


def measure(data: Path) -> Iterator[Figure]:
    for name, target in (("ionosphere", 0.08), ("glass", 0.31), ("vehicles", 0.335)):
        model = EKNN(5).fit(*read_data(data, name))
        work = f"EKNN tuned leave-one-out error, {name}, 5 neighbours"
        detail = f"plain voting: {model.voting_errors_[4]:.3f}"
        yield Figure(work, model.loo_error_, at_most=target, detail=detail)
    yield advantage("EKNN soft labels over hard, Wine, a third noisy", soft_against_hard)
    for rank, name in ((None, "full rank"), (2, "rank 2")):
        work = f"EKNN learnt metric ({name}) over Euclidean, Wine with 20 noise columns"
        yield advantage(work, partial(learnt_against_euclidean, rank))
