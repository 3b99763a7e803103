"""Probabilities as nested masses."""

import pytest

from evframe import InputError
from evframe.belief import nested_masses


def row(levels, i):
    return {tuple(sets[which[i]].tolist()): masses[i] for sets, which, masses in levels}


def test_the_j_likeliest_get_j_times_the_step():
    levels = nested_masses([[1 / 8, 1 / 2, 1 / 16, 5 / 16], [1 / 4] * 4], depth=9)
    assert row(levels, 0) == {(1,): 3 / 16, (1, 3): 6 / 16, (0, 1, 3): 3 / 16, (0, 1, 2, 3): 1 / 4}
    assert row(levels, 1) == {(0,): 0, (0, 1): 0, (0, 1, 2): 0, (0, 1, 2, 3): 1}
    assert levels[1][0].tolist() == [[0, 1], [1, 3]]


def test_those_after_the_depth_share_equally():
    levels = nested_masses([[1 / 8, 5 / 8, 1 / 16, 3 / 16]], depth=1)
    assert row(levels, 0) == {(1,): 1 / 2, (0, 1, 2, 3): 1 / 2}


@pytest.mark.parametrize(("table", "depth"), [([0.5, 0.5], 1), ([[2, -1]], 1), ([[1, 0]], -1)])
def test_bad_arguments_are_refused(table, depth):
    with pytest.raises(InputError):
        nested_masses(table, depth)
