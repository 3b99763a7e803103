import os
import subprocess
import sys
import threading
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator

from evframe import InputError
from evframe.learning import Cancelled, RowBlocks, _threads, listen_to_progress, report_progress

X = np.random.default_rng(0).normal(size=(100_001, 3))
NUMBERS = np.arange(len(X))


class Model(BaseEstimator):
    n_jobs = None

    def fit(self, X):
        self.rows_ = RowBlocks.checked(self, X, reset=True)
        return self


@pytest.fixture(params=["memory", "dask"])
def rows(request):
    uneven = ((40_000, 0, 1, 60_000), (2, 1))
    return RowBlocks(X if request.param == "memory" else da.from_array(X, uneven))


def test_blocks_cover_the_rows_in_order_beside_their_columns(rows):
    blocks = list(rows.beside(NUMBERS).map(lambda X, numbers: (X, numbers)))
    assert len(blocks) == (4 if rows.lazy else 6)
    assert_array_equal(np.vstack([block for block, _ in blocks]), X)
    assert all((X[numbers] == block).all() for block, numbers in blocks)


def test_sum_passes_its_arguments_first(rows):
    total = rows.sum(lambda factor, X: factor * X.sum(axis=0), 2)
    np.testing.assert_allclose(total, 2 * X.sum(axis=0), rtol=1e-10)


def test_stack_gives_a_value_or_a_line_per_row(rows):
    wide = rows.beside(da.from_array(X[:, :2], 7000)).stack(lambda X, Y: X[:, :2] + Y, width=2)
    assert_array_equal(wide, 2 * X[:, :2])
    signs = rows.stack(lambda X: X[:, 0] > 0, dtype=bool)
    assert signs.dtype == bool
    assert_array_equal(signs, X[:, 0] > 0)
    assert not rows.lazy or wide.chunks == (rows.X.chunks[0], (2,))


def test_take_gathers_rows_with_their_columns(rows):
    positions = np.array([0, 39_999, 40_000, 40_001, 100_000])
    taken = rows.beside(NUMBERS).take(positions)
    assert not taken.lazy
    assert_array_equal(taken.X, X[positions])
    assert_array_equal(taken.columns[0], positions)


def test_a_column_of_another_length_is_refused(rows):
    with pytest.raises(InputError, match="100,001 rows, but a column has 5"):
        rows.beside(np.arange(5))


def test_sums_are_the_same_to_the_bit_for_any_number_of_threads():
    assert len({RowBlocks(X, n_jobs=n).sum(np.sum) for n in (1, 2, 3, -1, None)}) == 1


def test_blocks_run_side_by_side_or_in_the_calling_thread():
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(RowBlocks(X, n_jobs=2).map(lambda X: meeting.wait())) == [0, 0, 0, 1, 1, 1]
    assert {*RowBlocks(X, n_jobs=1).map(lambda X: threading.get_ident())} == {threading.get_ident()}


def test_an_error_in_a_block_passes_once_no_other_block_is_running():
    meeting, failed, finished = threading.Barrier(2, timeout=30), threading.Event(), []

    def work(X, numbers):
        meeting.wait()
        if not numbers[0]:
            failed.set()
            raise ZeroDivisionError
        assert failed.wait(30)
        time.sleep(0.05)
        finished.append(numbers[0])

    with pytest.raises(ZeroDivisionError):
        RowBlocks(X, n_jobs=2).beside(NUMBERS).sum(work)
    assert finished == [32_768]


def test_many_short_passes_leave_no_more_threads_than_cores():
    rows, before = RowBlocks(X[:4], n_jobs=2, block_rows=1), threading.active_count()
    for _ in range(3000):
        rows.sum(len)
    assert threading.active_count() <= before + max(os.cpu_count(), 2)


def test_blocks_may_work_on_blocks_of_their_own():
    def count(block):
        return RowBlocks(block, n_jobs=3, block_rows=1000).sum(len)

    assert RowBlocks(X, n_jobs=3).sum(count) == len(X)


FORKED = """
import os, threading, numpy
from evframe.learning import RowBlocks

meeting = threading.Barrier(2, timeout=30)
rows = RowBlocks(numpy.zeros(2), n_jobs=2, block_rows=1)
rows.sum(lambda X: meeting.wait())
if os.fork():
    raise SystemExit(bool(os.wait()[1]))
rows.sum(lambda X: meeting.wait())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_gets_threads_of_its_own():
    assert subprocess.run([sys.executable, "-c", FORKED], timeout=60).returncode == 0


def test_the_error_of_the_earliest_block_is_raised_though_a_later_one_fails_first():
    later_failed = threading.Event()

    def fail(X, numbers):
        if numbers[0]:
            later_failed.set()
        assert later_failed.wait(30)
        raise ValueError(f"row {numbers[0]}")

    with pytest.raises(ValueError, match=r"row 0$"):
        RowBlocks(X, n_jobs=2).beside(NUMBERS).sum(fail)


def test_every_thread_reaches_the_listener_and_a_cancel_spares_the_other_blocks():
    meeting, heard = threading.Barrier(2, timeout=30), []

    def cancel(iteration, objective):
        heard.append(threading.get_ident())
        meeting.wait()
        raise Cancelled

    with listen_to_progress(cancel), pytest.raises(Cancelled):
        list(RowBlocks(X, n_jobs=2, block_rows=100).map(lambda X: report_progress(0)))
    assert len(heard) == len(set(heard)) == 2


@given(st.integers(1, 1000), st.integers(1, 4) | st.integers(1, 300))
@example(1, 1)
@example(3, 1)
@example(10, 3)
@example(1000, 256)
def test_blocks_keep_to_the_size_asked_for(n_rows, most):
    sizes = list(RowBlocks(X[:n_rows], block_rows=most).map(len))
    assert sum(sizes) == n_rows
    assert 1 <= min(sizes) <= max(sizes) <= most


def test_blocks_shrink_towards_the_end_in_equal_pairs():
    sizes = list(RowBlocks(X[:1500], block_rows=300).map(len))
    assert sizes == [300, 300, 300, 300, 150, 150]


def test_resizing_keeps_the_columns_and_leaves_the_original(rows):
    rows = rows.beside(NUMBERS)
    before = list(rows.map(lambda X, numbers: len(numbers)))
    after = list(rows.resized(200_000).map(lambda X, numbers: len(numbers)))
    assert after == (before if rows.lazy else [100_001])
    assert list(rows.map(lambda X, numbers: len(numbers))) == before


def test_the_cores_are_counted_once_for_many_passes(monkeypatch):
    asked = []
    monkeypatch.setattr(_threads, "effective_n_jobs", lambda n: asked.append(n) or 2)
    rows = RowBlocks(X)
    for _ in range(3):
        assert rows.beside().resized(20_000).sum(len) == len(X)
    assert asked.count(-1) == 1


def test_a_bad_cell_far_down_a_large_table_is_found():
    table = np.zeros((400_000, 8))
    table[399_999, 7] = np.nan
    with pytest.raises(InputError, match="NaN at row 399999, column 7"):
        Model().fit(table)


def test_no_rows_make_one_empty_block():
    assert list(RowBlocks(X[:0]).map(len)) == [0]


def test_zero_jobs_and_empty_blocks_are_refused():
    with pytest.raises(InputError, match="block_rows must be at least 1"):
        RowBlocks(X, block_rows=0)
    with pytest.raises(InputError, match="block_rows must be at least 1"):
        RowBlocks(X).resized(0)
    with pytest.raises(InputError, match="n_jobs cannot be 0"):
        RowBlocks(X, n_jobs=0)


def test_a_dask_frame_becomes_doubles_and_its_columns_are_remembered():
    table = pd.DataFrame({"a": pd.array([1, 2, 3], "Int64"), "b": [True, False, True]})
    model = Model().fit(dd.from_pandas(table, 2))
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert model.rows_.X.compute().tolist() == [[1.0, 1.0], [2.0, 0.0], [3.0, 1.0]]
    with pytest.raises(InputError, match="feature names"):
        RowBlocks.checked(model, dd.from_pandas(table[["b", "a"]], 2), reset=False)


def test_chunks_of_unknown_length_are_measured():
    lazy = da.from_array(X, 30_000)
    assert len(Model().fit(lazy[lazy[:, 0] > 0]).rows_) == (X[:, 0] > 0).sum()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1.0, 2.0, 3.0, np.inf], "infinity at row 3, column 'b'"),
        (pd.array([1, 2, None, 4], "Int64"), "NaN at row 2, column 'b'"),
        (list("wxyz"), "column 'b' must hold numbers"),
    ],
)
def test_a_bad_cell_of_a_dask_frame_is_named(cells, message):
    table = dd.from_pandas(pd.DataFrame({"a": range(4), "b": cells}), 2)
    with pytest.raises(InputError, match=message):
        Model().fit(table).rows_.sum(len)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (da.zeros(5), "1 dimensions"),
        (da.zeros((0, 2)), "no rows"),
        (da.zeros((5, 2), dtype=complex), "real numbers"),
    ],
)
def test_a_dask_array_that_is_no_table_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        Model().fit(table)
