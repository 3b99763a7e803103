"""What a run shares with its process: warnings, threads, memory and the cache of kernels."""

import os
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from threadpoolctl import threadpool_info

from evframe import Frame, MassFunction, TooLargeError
from evframe.files import as_table
from evframe.learning import set_scores
from evframe.runs import RunSpec, run, sweep
from evframe.runs.tasks import TASKS
from evframe_ecm import ECM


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
