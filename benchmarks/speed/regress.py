"""The job for amounts against a forest of 200 trees, on one thread each; and the GRFN."""

import tracemalloc
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

from benchmarks.harness import Figure, cost, take_turns
from evframe import GRFN
from evframe.runs import predict, regress


def measure() -> Iterator[Figure]:
    yield from line()
    yield from job()


def line() -> Iterator[Figure]:
    mu, sigma, h, a, width = np.random.default_rng(0).uniform(0.1, 2, (5, 1_000_000))
    belief, b = GRFN(mu, sigma, h), a + width
    for name in ("bel", "pl"):
        times = take_turns(lambda f=getattr(belief, name): f(a, b), lambda: ndtr(a))  # noqa: B008
        yield cost(f"`GRFN.{name}`, 1,000,000 intervals, against `ndtr`", *times, at_most=25)


def job() -> Iterator[Figure]:
    X, y = make_friedman1(1_020_000, 20, noise=1, random_state=0)
    table = pd.DataFrame(X).add_prefix("x")
    train, new = table[:20_000].assign(amount=y[:20_000]), table[20_000:]
    forest, models = RandomForestRegressor(200, random_state=0), []

    def fit() -> None:
        models.append(regress(train, "amount", parameters={"n_jobs": 1}).model)

    times = take_turns(fit, lambda: forest.fit(X[:20_000], y[:20_000]), repeats=1, warm=False)
    yield cost("`regress`, 20,000 x 20, against a forest of 200 trees", *times, at_most=3)

    predict(models[0], new[:20_000])  # compiles
    times = take_turns(
        lambda: predict(models[0], new), lambda: forest.predict(X[20_000:]), repeats=1, warm=False
    )
    yield cost("Its `predict`, 1,000,000 rows, against that forest", *times, at_most=3)

    for n_rows in (100_000, 200_000):
        tracemalloc.start()
        predict(models[0], new[:n_rows])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield Figure(f"Its peak memory on {n_rows:,} rows", peak / 1e6, unit="MB")
