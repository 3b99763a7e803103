"""What reading a model as evidence costs, beside the model's own probabilities."""

import tracemalloc
from collections.abc import Iterator

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from benchmarks.harness import Figure, cost, speedup, take_turns
from evframe_dslogit import DSLogit


def measure() -> Iterator[Figure]:
    X, y = make_blobs(200_000, 20, centers=5, cluster_std=12, random_state=0)
    X = scale(X)
    model = DSLogit().fit(X[:20_000], y[:20_000])
    baseline, lazy, table, sets = take_turns(
        lambda: model.estimator_.predict_proba(X),
        lambda: model.predict_mass(X),
        lambda: model.predict_mass(X).masses,
        lambda: model.predict_set(X),
        repeats=9,
    )
    size = "200,000 x 20, 5 classes, against `predict_proba`"
    yield cost(f"DS-logit `predict_mass`, {size}", lazy, baseline, at_most=10)
    yield cost("The same with `.masses` built, 31 focal sets", table, baseline, at_most=10)
    yield cost("The same for `predict_set`", sets, baseline)

    tracemalloc.start()
    model.predict_mass(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Figure(
        "DS-logit `predict_mass`, peak memory as a share of one n x J x c table",
        peak / (5 * X.nbytes),
        at_most=0.5,
        detail=f"{peak / 1e6:.0f} MB",
    )

    ours, plain = take_turns(
        lambda: DSLogit().fit(X, y), lambda: LogisticRegression().fit(X, y), repeats=1, warm=False
    )
    yield cost("DS-logit fit on those rows, against `LogisticRegression`", ours, plain)

    rng = np.random.default_rng(0)
    X, peer = rng.normal(size=(2000, 128)), LogisticRegression()
    peer.classes_, peer.intercept_ = np.arange(1000), np.zeros(1000)
    peer.coef_ = rng.normal(0, 0.1, (1000, 128))
    wide = DSLogit.from_coefficients(peer.coef_, peer.intercept_, np.zeros(128))
    ours, plain = take_turns(lambda: wide.predict_set(X), lambda: peer.predict_proba(X), repeats=3)
    yield cost(
        "DS-logit `predict_set`, 2,000 x 128, 1,000 classes, against `predict_proba`", ours, plain
    )

    X = rng.normal(size=(200_000, 128))
    model = DSLogit.from_coefficients(peer.coef_[:10], np.zeros(10), np.zeros(128))
    work = "DS-logit `predict_mass`, 200,000 x 128, 10 classes"
    threads = take_turns(
        lambda: model.set_params(n_jobs=2).predict_mass(X),
        lambda: model.set_params(n_jobs=1).predict_mass(X),
    )
    yield speedup(f"{work}, two threads against one", *threads)
