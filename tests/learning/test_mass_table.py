import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evframe import CredalPartition, Frame, InputError, MassArray
from evframe.learning import LazyPartition, RowBlocks, tabulate_masses

FRAME = Frame(["a", "b"])
SETS = ["a", FRAME.omega]
SHARES = np.linspace(0, 1, 101)[:, None]
TABLE = np.hstack([SHARES, 1 - SHARES])


def copied(X, table, out):
    out[:] = table


def tabulated(table, X=SHARES, **options):
    rows = RowBlocks(X, n_jobs=2, block_rows=10).beside(table)
    return tabulate_masses(rows, FRAME, iter(SETS), copied, **options)


def test_the_result_is_that_of_the_constructor():
    assert type(tabulated(TABLE)) is CredalPartition
    masses = tabulated(TABLE, kind=MassArray)
    assert type(masses) is MassArray
    assert masses == MassArray(FRAME, SETS, TABLE)
    assert_array_equal(masses.bel("a"), SHARES[:, 0])


def test_dask_rows_stay_lazy():
    lazy = tabulated(TABLE, da.from_array(SHARES, 30))
    assert isinstance(lazy, LazyPartition)
    assert lazy.compute() == CredalPartition(FRAME, SETS, TABLE)


def test_no_rows_give_no_masses():
    assert tabulated(TABLE[:0], SHARES[:0]).masses.shape == (0, 2)


def test_a_sum_that_single_precision_has_left_is_rescaled():
    table = TABLE.copy()
    table[3] *= 1 + 1e-7
    assert_allclose(tabulated(table).masses, TABLE, rtol=1e-14)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ([0.5, 0.4], "row 97 sum to 0.9"),
        ([0.5, 0.6], "row 97 sum to 1.1"),
        ([1.5, -0.5], "row 97.* is -0.5"),
        ([np.nan, 1], "row 97.* is nan"),
        ([np.inf, 0], "row 97.* is inf"),
        ([np.inf, -np.inf], "row 97.* is inf"),
    ],
)
def test_a_bad_line_is_named_by_its_place_in_the_whole_table(line, message):
    table = TABLE.copy()
    table[97] = line
    with pytest.raises(InputError, match=message):
        tabulated(table)


def test_a_set_listed_twice_is_refused_before_any_work():
    with pytest.raises(InputError, match="listed twice"):
        tabulate_masses(RowBlocks(SHARES), FRAME, ["a", "a"], lambda X, out: 1 / 0)
