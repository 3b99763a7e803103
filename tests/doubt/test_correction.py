"""The correction's power, bins and map, against arithmetic done by hand."""

from math import log

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit, logit

from evframe.doubt._correction import Correction, _log_odds_found


def groups(*triples):
    """Confidences and whether each was right, from (confidence, rows, rows that were right)."""
    confidence = np.concatenate([np.full(size, said) for said, size, _ in triples])
    return confidence, np.concatenate([np.arange(size) < right for _, size, right in triples])


def of_two(confidence):
    return np.column_stack([confidence, 1 - np.asarray(confidence)])


def fitted(*triples):
    confidence, right = groups(*triples)
    best = np.arange(len(right)) % 2
    probabilities = of_two(np.where(best, 1 - confidence, confidence))
    return Correction.fit(probabilities, np.where(right, best, 1 - best))


def shifted(by):
    """A map that adds this much to any log-odds."""
    said = np.array([-20.0, 20.0])
    return Correction(said=said, found=said + by)


def blended(found, said):
    return 0.95 * logit(found) + 0.05 * logit(said)


def in_bins(confidence, right):
    return _log_odds_found(confidence, right, np.ones(len(right)))


def test_each_bin_is_drawn_towards_its_own_confidence_by_twenty_rows():
    said, found = in_bins(*groups((0.9, 40, 30), (0.6, 40, 18)))
    # (18 + 20 * 0.6) / 60 = 0.5, and (30 + 20 * 0.9) / 60 = 0.8.
    assert said == approx(logit([0.6, 0.9]))
    assert found == approx(blended([0.5, 0.8], [0.6, 0.9]))


def test_bins_that_fall_are_pooled_by_their_sizes():
    # The quartiles are 0.6, 0.7 and 0.75, so the bins are the three groups.
    said, found = in_bins(*groups((0.6, 60, 52), (0.7, 60, 34), (0.9, 40, 39)))
    assert found == approx(blended([0.7, 0.7, 0.95], [0.6, 0.7, 0.9]))  # 64/80, 48/80, 57/60
    # 48/60 = 0.8 on 40 rows, and 50/100 = 0.5 on 80, pool to 0.6.
    said, found = in_bins(*groups((0.6, 40, 36), (0.8, 80, 34)))
    assert said == approx(logit([0.6, 0.8]))
    assert found == approx(blended([0.6, 0.6], [0.6, 0.8]))


def test_pooling_reaches_back_over_earlier_bins():
    # 42/60, 45/60 and 30/60. The last two pool to 0.625, which is below the first: all get 0.65.
    _, found = in_bins(*groups((0.6, 40, 30), (0.7, 40, 31), (0.8, 40, 14)))
    assert found == approx(blended([0.65] * 3, [0.6, 0.7, 0.8]))


@pytest.mark.parametrize(("n_rows", "n_bins"), [(5, 1), (79, 1), (80, 2), (200, 5), (900, 15)])
def test_bins_are_of_equal_size_with_forty_rows_or_more_and_at_most_fifteen(n_rows, n_bins):
    confidence = 0.5 + 0.49 * np.linspace(0, 1, n_rows) ** 2
    said, _ = in_bins(confidence[::-1], np.ones(n_rows, bool))
    assert said == approx(logit(confidence.reshape(n_bins, -1).mean(axis=1)))


@pytest.mark.parametrize(
    ("said", "n_rows", "n_right"), [(0.99, 1000, 750), (0.6, 1000, 900), (0.9, 10, 10)]
)
def test_the_power_is_the_most_probable_one(said, n_rows, n_right):
    # With z = t logit(said), the slope of 2 log(t)^2 - log-likelihood in log t is 0.
    def slope(t):
        z = t * logit(said)
        return 4 * log(t) - z * (n_right - n_rows * expit(z))

    assert fitted((said, n_rows, n_right)).power == approx(brentq(slope, 0.02, 7), rel=1e-3)


def test_the_power_is_bounded():
    assert fitted((0.99, 5000, 1000)).power == approx(np.exp(-4), rel=1e-3)
    assert fitted((0.51, 5000, 5000)).power == approx(np.exp(2), rel=1e-3)


def test_the_map_mends_what_no_power_can():
    # A power that raises 0.6 to 0.7 cannot lower 0.99 to 0.8.
    correction = fitted((0.6, 2000, 1400), (0.99, 2000, 1600))
    assert correction(of_two([0.6, 0.99]))[:, 0] == approx([0.7, 0.8], abs=0.015)


def test_a_more_confident_row_stays_so_though_such_rows_were_wrong_more_often():
    correction = fitted((0.8, 1000, 900), (0.9, 1000, 700))
    lower, higher = correction(of_two([0.8, 0.9]))[:, 0]
    assert lower < higher
    assert [lower, higher] == approx([0.8, 0.8], abs=0.01)


def test_a_power_worked_by_hand():
    # The squares are 16, 9 and 1, over 26.
    found = Correction(2.0)(np.array([[4, 3, 1], [1, 3, 4]]) / 8)
    assert found == approx(np.array([[16, 9, 1], [1, 9, 16]]) / 26, abs=1e-5)


def test_the_map_is_straight_between_bins_and_has_half_the_slope_beyond_them():
    correction = Correction(said=np.array([1.0, 2, 4]), found=np.array([1.5, 2, 2.5]))
    found = correction(of_two(expit([0.5, 1, 1.5, 3, 4, 6])))
    assert logit(found[:, 0]) == approx([1.25, 1.5, 1.75, 2.25, 2.5, 3.5], abs=1e-3)


def test_the_other_answers_share_the_rest_as_before():
    # Odds of 3/2 become 4, and the remaining 0.2 is split 3 to 1.
    found = shifted(log(8 / 3))(np.array([[0.3, 0.6, 0.1]]))
    assert found[0] == approx([0.15, 0.8, 0.05], abs=1e-5)


@pytest.mark.parametrize(("shift", "factor"), [(-10, 0.001), (10, 4)])
def test_the_best_answer_keeps_between_a_thousandth_of_its_lead_and_four_times_it(shift, factor):
    best, second, _ = shifted(shift)(np.array([[0.5, 0.4, 0.1]]))[0]
    # The lead is logit(0.5) - logit(0.4) = log(1.5).
    assert log(best / second) == approx(factor * log(1.5), rel=1e-4)


@pytest.mark.parametrize("shift", [-3, 3])
def test_a_tie_stays_a_tie(shift):
    rows = np.array([[0.4, 0.4, 0.2], [1 / 3] * 3])
    assert shifted(shift)(rows) == approx(rows, abs=1e-5)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_six_rows_cannot_show_an_error_rate_below_an_eighth(n_classes):
    # Laplace's rule of succession: 1 / (6 + 2).
    found = Correction(3.0, n_rows=6)(np.eye(n_classes))
    assert found.diagonal() == approx(7 / 8, abs=1e-6)
    assert found.sum(axis=1) == approx(1)


def test_with_no_rows_every_answer_of_two_is_a_toss_up():
    assert Correction(n_rows=0)(of_two([0.9]))[0] == approx([0.5, 0.5])


def test_a_model_that_says_never_can_still_be_wrong():
    assert fitted((1.0, 1000, 800))(of_two([1.0]))[0] == approx([0.8, 0.2], abs=0.01)


def test_a_single_class_is_left_alone():
    ones = np.ones((50, 1))
    assert (Correction.fit(ones, np.zeros(50, int))(ones) == 1).all()


def test_a_long_table_is_sampled_from_end_to_end_and_counted_in_full():
    correction = fitted((0.9, 30_000, 21_000))  # the errors come last
    assert correction.n_rows == 30_000
    assert correction(of_two([0.9]))[0, 0] == approx(0.7, abs=0.01)


@pytest.mark.parametrize("n_classes", [2, 3, 7])
@pytest.mark.parametrize(("n_rows", "heeded"), [(3, 0.9), (100, 0), (700, 0.5), (700, 1)])
def test_rows_stay_probabilities_with_the_same_order_of_answers(n_classes, n_rows, heeded):
    rng = np.random.default_rng(n_classes)
    held_out, new = (rng.dirichlet(np.full(n_classes, 0.7), n) for n in (n_rows, 300))
    guesses = rng.integers(n_classes, size=n_rows)
    truth = np.where(rng.random(n_rows) < heeded, held_out.argmax(axis=1), guesses)
    correction, given = Correction.fit(held_out, truth), new.copy()
    found = correction(new)
    assert (new == given).all()
    assert found.min() > 0
    assert found.sum(axis=1) == approx(1)
    assert (found.argmax(axis=1) == new.argmax(axis=1)).all()
    assert np.diff(np.take_along_axis(found, new.argsort(axis=1), axis=1)).min() > -1e-12
    assert (np.diff(correction.found) > 0).all()
