import dask
import dask.array as da
import numpy as np
import pytest

from evframe import CredalPartition, Frame, InputError
from evframe.learning import LazyPartition

FRAME = Frame(["a", "b"])
SETS = [(), "a", "b", ("a", "b")]
MASSES = np.random.default_rng(0).dirichlet(np.ones(4), 10)
WHOLE = CredalPartition(FRAME, SETS, MASSES)


@pytest.fixture
def lazy():
    return LazyPartition(FRAME, SETS, da.from_array(MASSES, ((4, 0, 6), 2)))


def test_it_gathers_into_the_same_partition(lazy):
    assert lazy.compute() == WHOLE
    assert lazy.focal_sets == WHOLE.focal_sets


def test_a_function_gets_each_blocks_partition_and_columns(lazy):
    tasks = lazy.map_blocks(lambda part, rows: (part, rows), da.arange(10, chunks=3))
    blocks = dask.compute(*tasks)
    assert [rows.tolist() for _, rows in blocks] == [[0, 1, 2, 3], [], [4, 5, 6, 7, 8, 9]]
    assert all(part == WHOLE[rows] for part, rows in blocks)


def test_nothing_is_computed_until_it_is_asked_for():
    masses = da.from_delayed(dask.delayed(divmod)(1, 0), (10, 4), float)
    lazy = LazyPartition(FRAME, SETS, masses)
    assert repr(lazy) == "LazyPartition: 10 rows in 1 block on Frame(['a', 'b'])"
    (task,) = lazy.map_blocks(len)
    with pytest.raises(ZeroDivisionError):
        task.compute()


def test_masses_of_another_width_are_refused():
    with pytest.raises(InputError, match=r"\(10, 4\), for 3 focal sets"):
        LazyPartition(FRAME, SETS[1:], da.from_array(MASSES))
