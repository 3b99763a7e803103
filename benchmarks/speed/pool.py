"""The pool against a random forest of 200 trees, on one thread each."""

import tracemalloc
from collections.abc import Iterator

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Figure, cost, take_turns
from evframe_pool import EvidentialPool


def measure() -> Iterator[Figure]:
    X, y = make_classification(1_020_000, 20, n_informative=10, n_classes=3, random_state=0)
    train, new = (X[:20_000], y[:20_000]), X[20_000:]
    pool = EvidentialPool(random_state=0, n_jobs=1)
    forest = RandomForestClassifier(200, random_state=0)

    fits = take_turns(lambda: pool.fit(*train), lambda: forest.fit(*train), repeats=1, warm=False)
    yield cost("Pool fit, 20,000 x 20, against a forest of 200 trees", *fits, at_most=6)

    pool.predict_mass(new[:20_000])  # compiles
    times = take_turns(
        lambda: pool.predict_mass(new), lambda: forest.predict_proba(new), repeats=1, warm=False
    )
    yield cost("Pool `predict_mass`, 1,000,000 rows, against that forest", *times, at_most=2)

    part = new[:200_000]
    tracemalloc.start()
    pool.predict_mass(part)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Figure("Pool `predict_mass`, peak memory on 200,000 rows", peak / 1e6, unit="MB")
