"""What a run shares with its process: warnings, threads, memory and the cache of kernels."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from threadpoolctl import threadpool_info, threadpool_limits

from evframe import Frame, MassFunction, TooLargeError
from evframe.files import as_table
from evframe.learning import listen_to_progress, set_scores, single_threaded
from evframe.runs import RunSpec, run, sweep
from evframe.tasks import TASKS
from evframe_ecm import ECM
from evframe_evclus import EVCLUS


def limits():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}


def on(thread, work, *arguments):
    return thread.submit(work, *arguments).result(60)


@pytest.fixture
def threads():
    """Two threads that outlive their work, as a server's do, each with OpenMP on its own limit."""
    before = threadpool_info()
    with ThreadPoolExecutor(1) as passing:
        on(passing, threadpool_limits, 3, "blas")
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        on(one, threadpool_limits, 4, "openmp")
        on(other, threadpool_limits, 5, "openmp")
        yield one, other
    with ThreadPoolExecutor(1) as passing:
        on(passing, threadpool_limits, before)


@contextmanager
def fitting(thread):
    """A fit on that thread, held at its first step. It gives the limits that it goes on under."""
    reached, resume, seen = Event(), Event(), []

    def pause(*_):
        if not reached.is_set():
            reached.set()
            resume.wait(60)
            seen.extend(limits().values())

    def fit():
        with listen_to_progress(pause):
            EVCLUS(2, n_init=1, n_jobs=1).fit(np.random.default_rng(0).normal(size=(20, 2)))

    done = thread.submit(fit)
    assert reached.wait(60)
    try:
        yield seen
    finally:
        resume.set()
        done.result(60)


@pytest.mark.parametrize("ends_first", [0, 1])
def test_overlapping_fits_run_on_one_thread_and_leave_every_limit_as_it_was(threads, ends_first):
    before = [limits(), *(on(thread, limits) for thread in threads)]
    with ExitStack() as one, ExitStack() as other:
        seen = one.enter_context(fitting(threads[0])), other.enter_context(fitting(threads[1]))
        (one, other)[ends_first].close()
    assert [set(each) for each in seen] == [{1}, {1}]
    assert [limits(), *(on(thread, limits) for thread in threads)] == before
    with threadpool_limits(2):  # no thread has kept BLAS to itself
        assert set(limits().values()) == {2}


@pytest.mark.parametrize("fit_starts_first", [True, False])
def test_a_sweep_that_overlaps_a_fit_neither_lifts_its_limit_nor_keeps_it(
    threads, blobs_csv, monkeypatch, fit_starts_first
):
    before, seen = limits(), []
    with ExitStack() as fit:

        def start():
            seen.append(fit.enter_context(fitting(threads[0])))

        def criteria(*_):
            fit.close() if fit_starts_first else start()
            return {}

        monkeypatch.setattr(type(TASKS["clustering"]), "sweep_criteria", criteria)
        if fit_starts_first:
            start()
        sweep(blobs_csv, RunSpec("fcm"), [2])
    assert (set(seen[0]), limits()) == ({1}, before)


def test_one_thread_holds_inside_a_limit_of_the_users_own():
    with threadpool_limits(3):
        with single_threaded():
            assert set(limits().values()) == {1}
        assert set(limits().values()) == {3}


def test_a_threaded_sweep_keeps_each_warning_with_its_run(blobs_csv):
    def state():
        return (
            [*warnings.filters],
            warnings.showwarning,
            [p["num_threads"] for p in threadpool_info()],
        )

    spec, deltas = RunSpec("ecm"), [0.05, 20, 0.06, 30]
    alone = [run(blobs_csv, RunSpec("ecm", {"delta": delta})).warnings for delta in deltas]
    before = state()
    found = sweep(blobs_csv, spec, deltas, "delta", n_jobs=2)
    assert [result.warnings for result in found.results] == alone
    assert [bool(each) for each in alone] == [True, False, True, False]
    assert state() == before


@pytest.mark.parametrize("rule", ["interval_dominance", "largest_mass"])
def test_set_scores_follow_the_status_rule(blobs_csv, rule):
    frame = pd.read_csv(blobs_csv)
    spec = RunSpec(
        "eknn", {"n_neighbors": 1, "alpha": 0.6}, target="label", status_rule=rule, folds=0
    )
    result = run(frame, spec)
    scores = TASKS["classification"].scored(as_table(frame), result).scores
    sets, which = result.assignment()
    assert [*sets] == [*result.masses.assignment(rule).sets]
    assert scores["mean set size"] == approx(np.mean([len(sets[j]) for j in which]))
    covered = [label in sets[j] for label, j in zip(frame["label"], which, strict=True)]
    assert scores["coverage"] == approx(np.mean(covered))


def test_set_scores_take_boolean_sets():
    scores = set_scores([0, 1, 1], np.array([[1, 0], [1, 1], [1, 0]], dtype=bool))
    assert (scores.coverage, scores.mean_set_size) == approx((2 / 3, 4 / 3))


def test_a_wide_frame_has_a_contour():
    frame = Frame(range(100_000))
    m = MassFunction(frame, dict.fromkeys(range(0, 100000, 50), 1), rescale=True)
    assert m.contour()[[0, 1]].tolist() == approx([1 / 2000, 0])


def test_an_adaptive_metric_on_thousands_of_columns_blames_the_columns():
    with pytest.raises(TooLargeError, match="5,000 columns"):
        ECM(metric="adaptive").fit(np.random.default_rng(0).normal(size=(100, 5000)))


FIT = """
import numpy as np
from evframe_evclus import EVCLUS
print(EVCLUS(2, random_state=0).fit(np.random.default_rng(0).normal(size=(60, 2))).labels_)
"""


@pytest.mark.slow
def test_a_damaged_cache_of_kernels_is_compiled_around(tmp_path):
    def fit():
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", FIT]
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    expected, indexes = fit(), [*tmp_path.rglob("*.nbi")]
    assert indexes
    for index in indexes:
        index.write_bytes(b"")
    assert fit() == expected
