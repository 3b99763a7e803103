"""ECM and its relatives on Dask tables: on threads, and on worker processes over loopback."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs

from evframe import InputError
from evframe.learning import LazyPartition, listen_to_progress
from evframe_ecm import ECM
from evframe_fcm import FCM
from evframe_secm import SECM

X, GROUPS = make_blobs(12_000, 3, centers=3, cluster_std=2, random_state=0)
LABELS = np.where(np.arange(len(X)) % 10, None, np.array(["a", "b", "c"])[GROUPS])
START = X[[GROUPS.tolist().index(k) for k in range(3)]]
MODELS = [
    ECM(init=START, delta=12),
    ECM(metric="adaptive", random_state=0),
    SECM(init=START, delta=12),
    SECM(random_state=0, n_init=2),
    FCM(init=START),
]
every_model = pytest.mark.parametrize(
    "model", MODELS, ids=["ecm", "ecm adaptive", "secm", "secm defaults", "fcm"]
)


def fitted(model, X, labels=LABELS):
    return clone(model).fit(X, **({"labels": labels} if isinstance(model, SECM) else {}))


def assert_same_fit(lazy, expected):
    assert isinstance(lazy.partition_, LazyPartition)
    assert isinstance(lazy.labels_, da.Array)
    assert lazy.partition_.focal_sets == expected.partition_.focal_sets
    assert lazy.objective_ == pytest.approx(expected.objective_, rel=1e-10)
    assert_allclose(lazy.cluster_centers_, expected.cluster_centers_, rtol=0, atol=1e-8)
    assert_allclose(lazy.partition_.compute().masses, expected.partition_.masses, rtol=0, atol=1e-8)
    assert_array_equal(lazy.labels_, expected.labels_)


@every_model
def test_an_array_gives_the_results_of_memory(model):
    rows = da.from_array(X, ((5000, 0, 1, 6999), 2))
    lazy, expected = fitted(model, rows), fitted(model, X)
    assert_same_fit(lazy, expected)
    assert lazy.partition_.masses.chunks[0] == rows.chunks[0]
    assert_allclose(expected.predict_mass(rows).masses, lazy.predict_mass(X).masses, atol=1e-8)
    assert_array_equal(expected.predict(rows).compute(), lazy.predict(X))


def test_a_frame_with_a_column_of_labels():
    table = dd.from_pandas(pd.DataFrame(X, columns=list("xyz")).assign(known=LABELS), 3)
    lazy, expected = fitted(MODELS[2], table[list("xyz")], table["known"]), fitted(MODELS[2], X)
    assert_same_fit(lazy, expected)
    assert lazy.feature_names_in_.tolist() == list("xyz")
    assert_array_equal(lazy.rows_to_label(), expected.rows_to_label())
    assert_array_equal(lazy.contradicted_rows(table[list("xyz")]), expected.contradicted_rows(X))


def test_lazy_labels_may_be_chunked_otherwise_and_a_bad_one_is_named():
    labels, rows = LABELS.copy(), da.from_array(X, (5000, 3))
    labels[9001] = {"a", "b"}
    lazy = fitted(MODELS[2], rows, da.from_array(labels, 3500))
    assert_same_fit(lazy, fitted(MODELS[2], X, labels))
    labels[9001] = set()
    with pytest.raises(InputError, match="row 9001 is an empty set"):
        fitted(MODELS[2], rows, da.from_array(labels, 3500))


def test_a_missing_cell_is_named():
    spoilt = X.copy()
    spoilt[7777, 1] = np.nan
    with pytest.raises(InputError, match="NaN at row 7777, column 1"):
        ECM().fit(da.from_array(spoilt, (5000, 3)))


def test_no_task_gathers_the_rows():
    sizes = []

    def record(key, result, *_):
        parts = result if isinstance(result, list) else [result]
        sizes.extend(len(part) for part in parts if isinstance(part, np.ndarray))

    with dask.callbacks.Callback(posttask=record):
        fitted(MODELS[3], da.from_array(X, (3000, 3)))
    assert max(sizes) == 3000


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.slow
@every_model
def test_worker_processes_give_the_results_of_memory(client, model):
    rows = da.from_array(X, (3000, 3)).persist()
    with get_task_stream() as stream:
        lazy = fitted(model, rows)
    assert len({task["worker"] for task in stream.data}) == 2
    assert_same_fit(lazy, fitted(model, X))


@pytest.mark.slow
def test_restarts_run_on_the_cluster_through_joblib(client):
    model, rows = ECM(5, focal_sets="simple", random_state=0), X[:500]
    with joblib.parallel_config(backend="dask"), get_task_stream() as stream:
        spread = fitted(model, rows)
    assert stream.data
    assert_array_equal(spread.partition_.masses, fitted(model, rows).partition_.masses)


@pytest.mark.slow
def test_a_worker_killed_midway_changes_nothing(client):
    large = np.tile(X, (8, 1))  # enough for the compiled kernels
    model, killed = ECM(init=START, delta=12, tol=0, max_iter=8), []

    def kill_a_worker(iteration, objective):
        if iteration == 4:
            killed.append(next(iter(client.run(os.getpid).values())))
            os.kill(killed[0], signal.SIGKILL)

    rows = da.from_array(large, (16_000, 3)).persist()
    with listen_to_progress(kill_a_worker):
        lazy = fitted(model, rows)
    assert killed[0] not in client.run(os.getpid).values()
    assert_same_fit(lazy, fitted(model, large))
