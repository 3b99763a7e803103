"""Learnt sources beside crowd-kit's Dawid-Skene."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Figure, growth, speedup, take_turns, usage
from evframe.learning import Answers
from evframe_sources import LearntSources


def crowd(n_answers: int, n_sources: int, per_case: int, uneven: bool) -> pd.DataFrame:
    """Answers among four classes, from sources that know 20% to 90% of the cases.

    An uneven crowd is more like a real one: a few sources give most answers, each has labels that
    it likes to guess, some classes are rare, and some cases are hard for all.
    """
    rng = np.random.default_rng(0)
    n_cases, n_choices = n_answers // per_case, n_sources // per_case
    case = np.repeat(np.arange(n_cases), per_case)
    # A case draws one source from each of as many groups, so that none answers twice.
    activity = 1 / np.arange(1, n_choices + 1) if uneven else np.ones(n_choices)
    source = rng.choice(n_choices, n_answers, p=activity / activity.sum()) * per_case
    source += np.tile(np.arange(per_case), n_cases)
    skill = rng.uniform(0.2, 0.9, n_sources)[source]
    truth, guess = rng.integers(4, size=n_cases), rng.integers(4, size=n_answers)
    if uneven:
        truth = rng.choice(4, n_cases, p=[0.5, 0.3, 0.15, 0.05])
        skill **= rng.lognormal(0, 0.5, n_cases)[case]
        liking = rng.dirichlet(np.ones(4), n_sources).cumsum(axis=1)
        guess = (rng.random((n_answers, 1)) > liking[source, :3]).sum(axis=1)
    label = np.where(rng.random(n_answers) < skill, truth[case], guess)
    return pd.DataFrame({"task": case, "worker": source, "label": label})


def fusing(
    n_answers: int, n_sources: int = 2000, per_case: int = 5, uneven: bool = False
) -> Callable[[], Any]:
    table = crowd(n_answers, n_sources, per_case, uneven)
    answers = Answers.of_labels(table["task"], table["worker"], table["label"])
    return lambda: LearntSources().fit(answers).predict_mass(answers)


def dawid_skene(n_answers: int, per_case: int, uneven: bool) -> Callable[[], Any]:
    from crowdkit.aggregation import DawidSkene  # slow to load, and the fresh processes need not

    table = crowd(n_answers, 2000, per_case, uneven)
    return lambda: DawidSkene().fit_predict_proba(table)


def measure() -> Iterator[Figure]:
    n = 1_000_000
    for per_case, uneven in ((5, True), (5, False), (20, False)):
        works = fusing(n, 2000, per_case, uneven), dawid_skene(n, per_case, uneven)
        ours, peer = take_turns(*works, repeats=3, warm=False)
        name = f"1,000,000 answers, 2,000 {'uneven' if uneven else 'even'} sources"
        yield speedup(
            f"Learnt sources, {name}, {per_case} a case, against crowd-kit", ours, peer, 5
        )
    yield growth("Learnt sources, an answer a row", fusing, n // 10, at_most=15)
    few, many = (usage(fusing, n, n_sources).added for n_sources in (2000, 20_000))
    yield Figure(
        "Learnt sources' memory, 1,000,000 answers, 20,000 sources against 2,000",
        many / few,
        at_most=2,
        unit="x",
        detail=f"{many / 1e6:,.0f} MB against {few / 1e6:,.0f} MB",
    )
