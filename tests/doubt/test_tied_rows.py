"""Folds, counts and bounds for rows that are not independent. The values are worked by hand."""

from math import comb

import numpy as np
import pytest
from pytest import approx

from evframe.doubt._blank_patterns import BlankPatterns
from evframe.doubt._copies import copies, fingerprints
from evframe.doubt._correction import Correction
from evframe.doubt._novelty import Novelty
from evframe.doubt._promise import Promise
from evframe.doubt._splits import Splitter
from evframe.doubt._trials import ErrorRate, Trials


def of_two(*confidences):
    return np.array([[p, 1 - p] for p in confidences])


@pytest.mark.parametrize("seed", range(20))
def test_no_fold_learns_a_held_rows_group_or_its_future(seed):
    rng, n_rows = np.random.default_rng(seed), 40 + 5 * seed
    classes, groups = rng.integers(3, size=n_rows), rng.integers(2 + seed, size=n_rows)
    times = np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(2 + seed, size=n_rows))
    for ties in ({"groups": groups}, {"times": times}, {"groups": groups, "times": times}):
        splitter = Splitter(seed=seed, **ties)
        for folds in (
            splitter.stratified(classes),
            splitter.dealt(classes, 3, np.random.RandomState(0)),
        ):
            judged = np.zeros(n_rows, dtype=int)
            for learnt, held in folds:
                judged[held] += 1
                assert "groups" not in ties or not {*groups[learnt]} & {*groups[held]}
                assert "times" not in ties or times[learnt].max() < times[held].min()
            assert judged.tolist() == splitter._judged(n_rows).tolist()
            assert judged.any()


def test_groups_and_weights_count_by_kishs_formula():
    assert Trials(groups=np.array([7, 7, 3, 7])).running_count(4) == approx([1, 1, 9 / 5, 16 / 10])
    assert Trials(weights=np.array([1.0, 3])).count(2) == approx(16 / 10)
    both = Trials(weights=np.array([0.5, 1, 0.5]), groups=np.array([0, 1, 0]), overdispersion=2)
    assert both.count(3) == approx(1)
    rate = both.rate(np.array([True, False, False]), np.ones(3, dtype=bool))
    assert (rate.n_rows, rate.share) == (3, approx(0.25))


def test_errors_that_come_in_spells_count_for_less():
    """Two blocks of ten, one all wrong: 10 (1/4 + 1/4) over the variance of 1/4."""
    wrong = np.arange(20) < 10
    assert Trials().in_time(np.arange(20), wrong).overdispersion == approx(20)
    assert Trials().in_time(np.arange(20) % 10, wrong).overdispersion == 1


def test_the_interval_leaves_five_percent_in_each_tail():
    low, high = ErrorRate(40, 40, 3).interval()
    assert sum(comb(40, k) * high**k * (1 - high) ** (40 - k) for k in range(4)) == approx(0.05)
    assert sum(comb(40, k) * low**k * (1 - low) ** (40 - k) for k in range(3)) == approx(0.95)
    assert ErrorRate(9, 9, 0).interval() == approx((0, 1 - 0.05 ** (1 / 9)), abs=1e-6)
    assert not ErrorRate().contradicts(0.05)


@pytest.mark.parametrize(("n_groups", "size"), [(32, 1), (31, 2)])
def test_a_promise_counts_groups_however_many_rows_they_have(n_groups, size):
    groups = np.arange(n_groups).repeat(50)
    promise = Promise.resting_on(
        of_two(*[0.9] * len(groups)), 0 * groups, 0.05, False, Trials(groups=groups)
    )
    assert promise.least_risk == approx(1 - 0.2 ** (1 / n_groups))
    assert promise.sets(of_two(0.9)).sum() == size


def test_a_promise_weighs_its_errors():
    rows, truth = of_two(*[0.9] * 1000), (np.arange(1000) < 20).astype(int)
    assert Promise.resting_on(rows, truth, 0.05).seen().share == approx(0.02)
    heavy = Promise.resting_on(rows, truth, 0.05, False, Trials(weights=1 + 4.0 * truth))
    assert heavy.least_risk > 100 / 1080
    assert heavy.sets(of_two(0.9)).sum() == 2


def test_a_guarantee_stops_at_the_first_cut_that_fails():
    """0 of 50 pass, and 5 of 60 fail. 5 of 1,060 would pass, were they ever tried."""
    rows = of_two(*[0.99] * 50, *[0.9] * 10, *[0.8] * 1000)
    truth = np.isin(np.arange(1060), range(50, 55)).astype(int)
    promise = Promise(rows, truth, level=0.9, cuts=np.array([0.99, 0.9, 0.7]))
    assert promise.least_risk == approx(1 - 0.1 ** (1 / 50))
    assert promise.sets(of_two(0.99, 0.9, 0.8)).sum(axis=1).tolist() == [1, 2, 2]


def test_a_guarantee_holds_for_single_samples():
    """Confidences are uniform from 0.7 to 1, and true: the error above a cut c is (1 - c) / 2."""
    rng, above = np.random.default_rng(0), []
    for _ in range(200):
        own, fresh = rng.uniform(0.7, 1, (2, 2000))
        promise = Promise.resting_on(of_two(*own), (rng.random(2000) > own).astype(int), 0.05)
        promise = promise.guaranteed(of_two(*fresh), (rng.random(2000) > fresh).astype(int), 0.9)
        above.append((promise._certain_cuts[0] < 0.9, promise._certain_cuts[0] < 1))
    too_bold, of_use = np.mean(above, axis=0)
    assert too_bold <= 0.1
    assert of_use > 0.7


def test_an_independent_sample_has_one_row_a_group_and_follows_the_weights():
    weights, groups = np.tile([1.0, 3, 1], 3000), np.arange(9000) * 2 // 3
    rows = Trials(weights=weights, groups=groups).independent_rows(9000)
    assert len(np.unique(groups[rows])) == len(rows)
    assert np.bincount(rows % 3) / len(rows) == approx([0.2, 0.6, 0.2], abs=0.025)


def test_class_factors_undo_oversampling_by_bayes_rule():
    correction = Correction(class_factors=np.array([1, 1 / 9]))
    assert correction.weighed(of_two(0.5, 0.1)) == approx(of_two(0.9, 0.5))


def test_copies_are_told_from_rows_that_are_equal_by_chance():
    rng = np.random.default_rng(0)
    fine, coarse = rng.normal(size=(3, 400)), rng.integers(4, size=(4, 400))
    classes = rng.integers(2, size=400)
    assert copies(list(fine), classes) is None
    assert copies(list(coarse), classes) is None
    again = np.append(np.arange(400), [5, 5, 9])
    assert copies(list(fine[:, again]), classes[again]).tolist() == again.tolist()
    first = copies(list(np.tile(coarse, 2)), np.tile(classes, 2))
    assert first[:400].tolist() == first[400:].tolist()


def test_a_fingerprint_is_splitmix64():
    """Its first output from the seed 0. Stored models depend on these bits."""
    assert fingerprints([np.array([0.0, -0.0])]).tolist() == [0xE220A8397B1DCDAF] * 2


def test_no_row_is_made_usual_by_its_own_group_or_by_later_rows():
    X, labels = np.array([0.0, 1, 2, 3, 4, 9]).repeat(4)[:, None] / 4, np.zeros(24, dtype=int)
    place = np.arange(24) // 4
    novelty, scores = Novelty.fit(X, labels, Splitter(groups=place))
    assert scores[::4] * novelty.reach == approx(np.array([1, 1, 1, 1, 1, 5]) / 4)
    novelty, scores = Novelty.fit(X, labels, Splitter(times=-1.0 * place))
    assert scores[:20:4] * novelty.reach == approx(np.array([1, 1, 1, 1, 5]) / 4)


def test_blanks_are_familiar_only_as_they_were_seen_together():
    blanks = np.zeros((200, 3), dtype=bool)
    blanks[:20, 0] = blanks[20:40, 1] = blanks[40:59, 2] = True
    patterns = BlankPatterns.fit(blanks, np.array([0.3, 0.2, 0.5]))
    new = np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 1, 0]], dtype=bool)
    assert patterns.unfamiliar(new) == approx([0, 0, 0.5, 0.2])


@pytest.mark.parametrize(("n_holed", "expected"), [(40, 0.7), (60, 0)])
def test_to_lack_most_of_what_matters_is_familiar_only_if_it_is_common(n_holed, expected):
    blanks = (np.arange(200) < n_holed)[:, None] & [True, False]
    assert BlankPatterns.fit(blanks, np.array([0.7, 0.3])).unfamiliar(blanks[:1]) == approx(
        [expected]
    )


def test_an_unmeasured_row_must_keep_to_the_risk_by_itself():
    promise, rows = (
        Promise.resting_on(of_two(*[0.8] * 99), np.zeros(99, int), 0.05),
        of_two(0.8, 0.96),
    )
    assert promise.sets(rows).sum(axis=1).tolist() == [1, 1]
    assert promise.sets(rows, np.ones(2, dtype=bool)).sum(axis=1).tolist() == [2, 1]
