"""Outlier scores, against distances worked by hand and by plain loops."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist

from evframe.doubt._novelty import Novelty
from evframe.learning import listen_to_progress


def fit(X):
    X = np.array(X, dtype=float).reshape(len(X), -1)
    return Novelty.fit(X, np.zeros(len(X), int))


def column(*values):
    return np.array(values, dtype=float)[:, None]


def mean_distance(row, others):
    """To the three nearest, over the row's own columns."""
    present = ~np.isnan(row)
    return np.sort(np.linalg.norm((others - row)[:, present], axis=1))[:3].mean()


def test_a_row_is_not_its_own_neighbour():
    novelty, scores = fit([0, 0.5, 1, 1.5, 3])
    # The three nearest of 0 are 0.5, 1 and 1.5 away; those of 3 are 1.5, 2 and 2.5.
    assert novelty.reach == approx(1.001 * 2)
    assert scores * novelty.reach == approx([1, 2 / 3, 2 / 3, 1, 2], rel=1e-5)
    # A new row at 3 does have that row for a neighbour: 0, 1.5 and 2. At 6: 3, 4.5 and 5.
    assert novelty.scores(column(3, 6)) * novelty.reach == approx([3.5 / 3, 12.5 / 3], rel=1e-5)


@pytest.mark.parametrize(
    ("rows", "distances"), [([5], [0]), ([0, 2], [2, 2]), ([0, 1, 3], [2, 1.5, 2.5])]
)
def test_with_fewer_than_four_rows_all_the_others_are_neighbours(rows, distances):
    novelty, scores = fit(rows)
    assert scores * novelty.reach == approx(distances, rel=1e-5)


@pytest.mark.parametrize(("n_rows", "blank_share"), [(40, 0), (40, 0.3), (600, 0.1)])
def test_scores_are_those_of_a_plain_search(n_rows, blank_share):
    rng = np.random.default_rng(0)
    cells = rng.normal([5, -2, 0, 1], [0.2, 1, 10, 0.4], (n_rows + 30, 4))
    cells[rng.random(cells.shape) < blank_share] = np.nan
    X = cells[:n_rows]
    spans = np.nanmax(X, axis=0) - np.nanmin(X, axis=0)
    points = (cells - np.nanmean(X, axis=0)) * np.minimum(1, 3 / spans)
    stored = np.nan_to_num(points[:n_rows])  # a stored blank is its column's mean
    own = [mean_distance(points[i], np.delete(stored, i, axis=0)) for i in range(n_rows)]
    new = [mean_distance(row, stored) for row in points[n_rows:]]

    novelty, scores = fit(X)
    assert scores * novelty.reach == approx(own, abs=1e-3)
    assert novelty.scores(cells[n_rows:]) * novelty.reach == approx(new, abs=1e-3)


@pytest.mark.parametrize(("n_rows", "n_outliers"), [(20, 0), (51, 0), (98, 0), (101, 1), (220, 3)])
def test_two_percent_of_the_training_rows_are_outliers(n_rows, n_outliers):
    # The limit is the row of rank 0.98 (n + 1), rounded up: 21, 51, 98, 100 and 217.
    _, scores = fit(np.random.default_rng(0).normal(size=(n_rows, 5)))
    assert np.count_nonzero(scores > 1) == n_outliers
    assert np.sort(scores)[-1 - n_outliers] == approx(1 / 1.001)


def test_among_repeated_rows_the_reach_is_a_fifth_of_their_spread():
    # Each row has copies at distance 0, and lies sqrt(1.2^2 + 0.5^2) = 1.3 from the centre.
    novelty, scores = fit([[0, 0], [2.4, 1]] * 10)
    assert scores == approx(0, abs=1e-5)
    assert novelty.reach == approx(1.001 * 0.26)


def test_rows_that_are_all_alike_have_a_reach_of_one():
    novelty, _ = fit([7] * 10)
    assert novelty.scores(column(7, 9)) == approx([0, 2])


def test_a_blank_adds_nothing():
    novelty, scores = fit([[value, np.nan] for value in (0, 0.5, 1, 1.5, 3)])
    assert scores == approx(fit([0, 0.5, 1, 1.5, 3])[1])
    assert novelty.scores(np.full((1, 2), np.nan)) == [0]


def test_a_column_with_one_cell_is_centred_on_it():
    assert fit([[0, 8], [1, np.nan], [2, np.nan]])[0].center == approx([1, 8])


def test_a_huge_cell_has_a_finite_score():
    scores = fit([0, 1, 2, 3])[0].scores(column(1e300, -1e300, np.inf))
    assert np.isfinite(scores).all()
    assert scores.min() > 1e12


def test_a_long_table_is_sampled_but_a_rare_group_keeps_its_rows():
    # A group keeps its share of 2,000 rows, or 500 / 4 of its own if that is more.
    groups = np.repeat([0, 1, 3], [7790, 200, 10])
    X = groups[:, None] * 0.9 + np.random.default_rng(1).uniform(0, 0.1, (8000, 1))
    novelty, _ = Novelty.fit(X, groups)
    kept = np.bincount(((novelty.rows[:, 0] + novelty.center[0] + 0.4) // 0.9).astype(int))
    assert kept[:2] == approx([7790 / 4, 125], rel=0.05, abs=20)
    assert kept[3] == 10


def test_a_row_that_is_not_stored_has_every_stored_row_for_a_neighbour():
    X = np.random.default_rng(1).uniform(-1, 1, (3000, 4))
    novelty, scores = fit(X)
    points = X - novelty.center
    distances = np.sort(np.partition(cdist(points, novelty.rows), 3)[:, :4])
    stored = distances[:, :1] < 1e-5
    assert stored.sum() == approx(2000, rel=0.05)
    expected = np.where(stored, distances[:, 1:], distances[:, :3]).mean(axis=1)
    np.testing.assert_allclose(scores * novelty.reach, expected, atol=1e-4)


def test_without_weights_the_columns_count_as_they_are():
    novelty = Novelty(np.zeros((4, 2), np.float32), np.ones(2))
    assert novelty.scores(np.array([[4.0, 5.0]])) == approx([5])


def test_scoring_offers_a_chance_to_cancel():
    novelty, steps = fit([0, 1, 2])[0], []
    with listen_to_progress(lambda step, _: steps.append(step)):
        novelty.scores(column(1))
    assert set(steps) == {0}


@pytest.mark.parametrize("shift", [-40, math.pi])
def test_neither_the_origin_nor_the_order_of_the_rows_matters(shift):
    X = np.random.default_rng(0).normal(size=(60, 3))
    assert fit(X[::-1] + shift)[1][::-1] == approx(fit(X)[1], abs=1e-3)
