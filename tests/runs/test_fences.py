"""Fences and wildness, against arithmetic done by hand."""

from dataclasses import astuple
from math import inf, log

import numpy as np
import pytest
from pytest import approx

from evframe.prepare._fences import Fence, Fences


def fit(*cells, most_wild=None):
    return Fence.fit(np.array(cells, dtype=float), most_wild)


def n_wild(*cells, most_wild=None):
    return np.count_nonzero(fit(*cells, most_wild=most_wild).wildness(np.array(cells, dtype=float)))


def test_a_fence_lies_a_span_beyond_the_ordinary_cells():
    # Without the five cells at the other end, the span is 1099 - 1005 = 94.
    assert astuple(fit(*range(1000, 1100))) == (1000, 1099, 906, 1193)
    assert astuple(fit(*range(-50, 50))) == (-50, 49, -144, 143)


def test_a_cell_on_the_fence_is_ordinary():
    # 1098 + (1098 - 1005) = 1191
    assert fit(*range(1000, 1099), 1191).most == 1191
    assert fit(*range(1000, 1099), 1192).most == 1098


def test_it_takes_ten_cells_that_are_not_blank():
    assert astuple(fit(*range(100, 108), 1e6, np.nan, np.nan)) == (-inf, inf, -inf, inf)
    # Of ten cells, two at each end are set aside: 108 + (108 - 102).
    fence = fit(np.nan, *range(100, 109), 1e6)
    assert (fence.most, fence.high) == (108, 114)


@pytest.mark.parametrize(("n_rows", "most"), [(14, 2), (15, 3), (79, 3), (80, 4), (200, 10)])
def test_a_twentieth_of_the_cells_can_be_wild_or_three_but_never_over_a_fifth(n_rows, most):
    assert n_wild(*range(1000, 1000 + n_rows - most), *[1e6] * most) == most
    assert n_wild(*range(1000, 999 + n_rows - most), *[1e6] * (most + 1)) == 0


def test_the_first_wide_gap_makes_all_beyond_it_wild():
    assert fit(*range(1000, 1097), 2000, 2001, 1e9).most == 1096


@pytest.mark.parametrize(("top", "factor"), [(60, 1), (120, 1.5), (240, 3)])
def test_a_long_tail_widens_the_gap(top, factor):
    # The 90th percentile is 40 above the median of 1000, so a usual tail ends 80 above it.
    fence = fit(*range(950, 1045), *[1000 + top] * 5, most_wild=1)
    assert fence.high == approx(1000 + top + factor * (top + 45))


def test_the_gap_is_at_most_twenty_spans():
    assert fit(*range(-50, 45), *[8000] * 5, most_wild=1).high == approx(8000 + 20 * 8045)


def test_amounts_grow_by_factors():
    # The top is 4 times the median of 10, which makes 4 - 1 spans of 40 - 0.
    assert fit(*[0] * 30, *[10] * 30, *[40] * 40).high == approx(40 + 3 * 40)
    # With negative cells these are not amounts: one span of 41.
    assert fit(*[-1] * 30, *[10] * 30, *[40] * 40).high == approx(40 + 41)
    assert fit(*[0] * 30, *[0.4] * 30, *[1] * 40).high == approx(1 + 1.5)


def test_a_column_that_is_mostly_one_value_needs_five_others_and_three_for_each_wild_cell():
    assert fit(*[0] * 96, *[1] * 4).high == inf
    assert fit(*[0] * 95, *[1] * 5).high == 1 + 20
    assert n_wild(*[0] * 192, *[1] * 6, *[1000] * 2) == 2
    assert n_wild(*[0] * 193, *[1] * 5, *[1000] * 2) == 0
    assert n_wild(*[0] * 195, *[1] * 4, 1000) == 0
    assert n_wild(*[0] * 194, *[1] * 5, 1000) == 1
    assert n_wild(*[0] * 190, *[1] * 7, *[1000] * 3) == 0


def test_a_constant_column_has_no_fence():
    assert astuple(fit(*[3] * 20)) == (3, 3, -inf, inf)
    # Nor has a side on which all the cells but the five at the other end are alike.
    assert fit(*[2] * 5, *[3] * 95).high == inf


def test_a_negative_cell_is_wild_if_the_middle_half_fits_below_the_positive_ones():
    # The quartiles are 50 apart, so the fence is at 10 - 50, and not a whole span below.
    assert fit(*range(10, 110)).low == -40
    assert fit(*range(100)).low == -50
    assert fit(-41, *range(10, 109)).least == 10
    # It is never above 0, and a column that crosses 0 has the usual one: -1 - (93 + 1).
    assert fit(*range(60, 160)).low == 0
    assert fit(*range(-1, 99)).low == -95
    # A positive cell above a negative column is not treated so: -10 + (104 - 10).
    assert fit(*range(-109, -9)).high == 84


def test_wildness_is_the_log_of_one_plus_the_gap_in_spans():
    fence, cells = Fence(10, 20, 0, 30), np.array([-20, 0, 15, 30, 40, np.nan])
    assert fence.wildness(cells) == approx([log(1 + 30 / 10), 0, 0, 0, log(1 + 20 / 10), 0])


def test_without_a_span_the_smallest_gap_is_the_unit():
    assert Fence(5, 5, 4, 6).wildness(np.array([7, 11.0])) == approx([log(2), log(4)])


def test_the_largest_floats_do_not_overflow():
    cells = np.array([*np.linspace(-1.7e308, -1.6e308, 99), 1.7e308])
    assert Fence.fit(cells).wildness(cells) == approx([0] * 99 + [log(1 + 33)])


@pytest.mark.parametrize("seed", range(5))
def test_neither_the_unit_nor_the_order_of_the_cells_matters(seed):
    rng = np.random.default_rng(seed)
    cells = np.append(rng.lognormal(size=80), [-500, 1e7])
    found = Fence.fit(cells).wildness(cells)
    assert np.flatnonzero(found).tolist() == [80, 81]
    assert Fence.fit(1000 * rng.permutation(cells)).wildness(1000 * cells) == approx(found)


def test_a_row_is_as_wild_as_its_wildest_fenced_cell():
    cells = np.arange(1000.0, 1100)
    fences = Fences.fit([cells, np.full(100, np.nan), cells], np.array([0.5, 2.5]))
    assert fences.each() == [Fence(1000, 1099, 906, 1193), Fence(), Fence(1000, 1099, 906, 1193)]
    rows = np.array([[1050, 1e9, 1050], [1297, 0, 1396], [1396, 0, 1050]])
    assert fences.wildness(list(rows.T)) == approx([0, log(1 + 297 / 99), log(1 + 297 / 99)])
    assert fences.highest_score == 2.5
    assert Fences.fit([cells], np.array([0.5])).highest_score == 1


@pytest.mark.parametrize(("n_far", "expected"), [(10, 10), (11, 0)])
def test_more_than_ten_far_cells_are_a_kind_of_row(n_far, expected):
    cells = np.append(np.arange(1000.0, 1400), [1e6] * n_far)
    assert np.count_nonzero(Fences.fit([cells], np.ones(1)).wildness([cells])) == expected
    assert n_wild(*cells) == n_far
