"""The promise's thresholds and sets, against arithmetic done by hand."""

from fractions import Fraction
from itertools import count, pairwise
from math import comb

import numpy as np
import pytest
from pytest import approx

from evframe import InputError
from evframe.doubt._promise import Promise, rows_needed

RISKS = [0.005, 0.02, 0.05, 0.1, 0.2, 0.45]


def reference(*groups):
    """Probabilities and truths, from each distinct row and how often each class was its truth."""
    pairs = [(p, k) for p, counts in groups for k, n in enumerate(counts) for _ in range(n)]
    return np.array([p for p, _ in pairs]), np.array([k for _, k in pairs])


def of_two(*confidences):
    return np.array([[c, 1 - c] for c in confidences])


def answers(promise, rows):
    """Each row's set, with the classes called a, b, c and d."""
    sets = promise.sets(np.array(rows))
    return ["".join("abcd"[k] for k in np.flatnonzero(holds)) for holds in sets]


def calibrated(n_rows, seed, n_classes=4):
    """Rows whose truth is drawn by their own probabilities."""
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.full(n_classes, 0.2), n_rows)
    return probabilities, (probabilities.cumsum(axis=1) > rng.random((n_rows, 1))).argmax(axis=1)


@pytest.mark.parametrize("risk", [-0.1, 0, 0.5, 0.7, float("nan")])
def test_a_risk_lies_strictly_between_zero_and_a_half(risk):
    with pytest.raises(InputError, match="risk must lie"):
        Promise(of_two(0.9), None, risk)


def test_by_default_the_risk_is_five_percent_over_all_classes_together():
    promise = Promise(of_two(0.9), None)
    assert (promise.risk, promise.per_class, promise.basis) == (0.05, False, "estimated")
    promise = Promise.resting_on(of_two(0.9), np.array([0]), 0.1)
    assert (promise.risk, promise.per_class, promise.basis) == (0.1, False, "measured")


@pytest.mark.parametrize(("percent", "needed"), [(2, 80), (5, 32), (10, 16), (20, 8), (45, 3)])
def test_the_rows_needed_are_the_shortest_run_that_luck_gives_one_time_in_five(percent, needed):
    luck = 1 - Fraction(percent, 100)
    assert next(n for n in count(1) if luck**n <= Fraction(1, 5)) == needed
    assert rows_needed(percent / 100) == needed
    for n_rows, expected in [(needed, "a"), (needed - 1, "ab")]:
        promise = Promise(*reference(([0.9, 0.1], [n_rows, 0])), percent / 100)
        assert answers(promise, of_two(0.9)) == [expected]


@pytest.mark.parametrize(("risk", "needed"), [(0.01, 139), (0.001, 916)])
def test_among_many_rows_a_shorter_run_is_enough(risk, needed):
    """The level is 0.8 - 0.2 log(n / 100) / log 4, and 0.6 from 400 rows on.

    0.99**139 = 0.2473 is below 1 - 0.7525, and 0.99**138 = 0.2498 is above 1 - 0.7535.
    """
    assert rows_needed(risk) == needed
    for n_rows, expected in [(needed, "a"), (needed - 1, "ab")]:
        promise = Promise.resting_on(*reference(([0.9, 0.1], [n_rows, 0])), risk)
        assert answers(promise, of_two(0.9)) == [expected]


def test_one_more_row_makes_no_step():
    risks = [
        Promise.resting_on(*reference(([0.9, 0.1], [n_rows - 7, 7])), 0.05).least_risk
        for n_rows in range(90, 520)
    ]
    assert np.abs(np.diff(np.log(risks))).max() < 0.015


@pytest.mark.parametrize(
    ("n_rows", "n_wrong", "assurance"),
    [(1, 0, 0.8), (9, 8, 0.8), (40, 3, 0.8), (249, 7, 0.8), (250, 7, 0.6), (400, 0, 0.6)],
)
def test_the_bound_of_a_released_model_solves_the_binomial_sum(n_rows, n_wrong, assurance):
    # Clopper and Pearson: at the bound, so few errors have a chance of 1 - assurance.
    rate = Promise(*reference(([0.9, 0.1], [n_rows - n_wrong, n_wrong]))).least_risk
    terms = (comb(n_rows, k) * rate**k * (1 - rate) ** (n_rows - k) for k in range(n_wrong + 1))
    assert sum(terms) == approx(1 - assurance)


def test_the_assurance_goes_by_all_the_rows_and_not_by_the_confident_ones():
    rows = reference(([0.9, 0.1], [20, 0]), ([0.6, 0.4], [130, 100]))
    assert Promise(*rows).least_risk == approx(1 - 0.4 ** (1 / 20))


@pytest.mark.parametrize("group", [([0.9, 0.1], [0, 50]), ([0.69, 0.31], [50, 0])])
def test_rows_that_are_all_wrong_or_all_unsure_back_no_risk(group):
    promise = Promise(*reference(group), 0.45)
    assert promise.least_risk == approx(1)
    assert answers(promise, of_two(1)) == ["ab"]


@pytest.mark.parametrize(
    ("risk", "n_certain"), [(0.03, 0), (0.05, 2), (0.07, 4), (0.14, 4), (0.16, 6)]
)
def test_the_measured_threshold_is_the_lowest_whose_bound_is_within_the_risk(risk, n_certain):
    # From the top, 0 of 40, 2 of 70 and 11 of 100 are wrong: bounds of 0.039, 0.060 and 0.145.
    rows = reference(([0.8, 0.2], [21, 9]), ([0.99, 0.01], [40, 0]), ([0.1, 0.9], [2, 28]))
    found = answers(Promise(*rows, risk), of_two(1, 0.99, 0.98, 0.9, 0.89, 0.7, 0.69))
    assert found == ["a"] * n_certain + ["ab"] * (7 - n_certain)


def test_an_early_error_is_outweighed_by_later_rows():
    # 1 of 2 is wrong at the top, but 1 of 102 down to 0.9 has a bound of 0.029.
    rows = reference(([0.99, 0.01], [1, 1]), ([0.9, 0.1], [100, 0]), ([0.8, 0.2], [0, 20]))
    assert answers(Promise(*rows), of_two(0.99, 0.9, 0.89)) == ["a", "a", "ab"]


@pytest.mark.parametrize("step", [1, -1])
def test_rows_that_tie_count_together_whatever_their_order(step):
    probabilities, truth = reference(([0.9, 0.1], [60, 20]))
    assert answers(Promise(probabilities, truth[::step]), of_two(0.9)) == ["ab"]


@pytest.mark.parametrize("confidence", [0.7, 1.0])
def test_a_confidence_at_either_end_of_the_range_counts(confidence):
    promise = Promise(*reference(([confidence, 1 - confidence], [32, 0])))
    assert answers(promise, of_two(0.7, 0.69)) == ["a", "ab"]


def test_there_may_be_fewer_reference_rows_than_classes():
    assert answers(Promise(np.array([[0.98, 0.01, 0.01]]), None), [[0.1, 0.1, 0.8]]) == ["c"]


@pytest.mark.parametrize(("risk", "n_certain"), [(0.02, 1), (0.04, 3), (0.09, 5), (0.12, 7)])
def test_the_estimated_error_is_the_mean_chance_of_being_wrong(risk, n_certain):
    # From the top: 0.01, (0.01 + 0.05) / 2 = 0.03, (0.06 + 0.15) / 3 = 0.07, (0.21 + 0.25) / 4.
    promise = Promise(of_two(0.85, 0.01, 0.6, 0.75, 0.95), None, risk)
    assert promise.least_risk == approx(0.01)
    found = answers(promise, of_two(0.99, 0.97, 0.95, 0.89, 0.85, 0.8, 0.7, 0.69))
    assert found == ["a"] * n_certain + ["ab"] * (8 - n_certain)


def test_an_estimated_error_of_exactly_the_risk_is_within_it():
    # (0 + 1/4) / 2 = 1/8, which floats hold exactly.
    assert answers(Promise(of_two(1, 0.75, 0.71), None, 1 / 8), of_two(0.75, 0.74)) == ["a", "ab"]


@pytest.mark.parametrize(("risk", "cut"), [(0.1, 0.9), (0.4, 0.7)])
def test_when_estimated_a_row_whose_own_chance_is_within_the_risk_is_certain(risk, cut):
    promise = Promise(of_two(0.6), None, risk)
    assert answers(promise, of_two(cut + 0.001, cut - 0.001)) == ["a", "ab"]


def test_an_unsure_row_has_its_two_best_answers_and_any_that_tie():
    promise = Promise(*reference(([0.6, 0.2, 0.1, 0.1], [50, 0, 0, 0])))
    rows = [[0.1, 0.2, 0.1, 0.6], [0.6, 0.15, 0.15 - 1e-13, 0.1], [0.6, 0.15, 0.1499, 0.1001]]
    assert answers(promise, rows) == ["bd", "abc", "ab"]
    assert answers(promise, [[1, 0, 0, 0]]) == ["abcd"]


def with_third(*chances):
    return [[0.65 - chance, 0.35, chance] for chance in chances]


@pytest.mark.parametrize(("risk", "cut"), [(0.05, 0.05), (0.099, 0.05), (0.1, 0.1), (0.15, 0.15)])
def test_sets_grow_until_they_miss_as_rarely_as_conformal_prediction_requires(risk, cut):
    # Of 19 rows, 20 * risk - 1 may miss: 0, 0.98, 1 and 2. Three truths are their row's third.
    thirds = [(row, [0, 0, 1]) for row in with_third(0.15, 0.05, 0.1)]
    promise = Promise(*reference(*thirds, ([0.6, 0.38, 0.02], [10, 6, 0])), risk)
    assert answers(promise, with_third(cut, cut - 0.001)) == ["abc", "ab"]


def test_with_too_few_rows_for_any_miss_a_set_rules_nothing_out():
    # 19 * 0.05 - 1 < 0
    promise = Promise(*reference(([0.6, 0.3, 0.1], [18, 0, 0])))
    assert answers(promise, with_third(0)) == ["abc"]


def test_a_quarter_is_listed_even_with_misses_to_spare():
    promise = Promise(*reference(([0.6, 0.3, 0.1], [19, 0, 0])))
    assert answers(promise, with_third(0.25, 0.249)) == ["abc", "ab"]


@pytest.mark.parametrize(("n_wrong", "cut"), [(0, 0.15), (1, 0.1), (2, 0.05)])
def test_the_errors_of_certain_rows_use_up_the_misses(n_wrong, cut):
    # Of 99 rows, 100 * 0.05 - 1 = 4 may miss. Two truths lie at 0.02, and go first.
    thirds = [(row, [0, 0, 1]) for row in with_third(0.02, 0.02, 0.05, 0.1, 0.15)]
    promise = Promise(*reference(([0.7, 0.1, 0.2], [94 - n_wrong, 0, n_wrong]), *thirds))
    rows = [[0.7, 0.1, 0.2], *with_third(cut, cut - 0.001)]
    assert answers(promise, rows) == ["a", "abc", "ab"]


@pytest.mark.parametrize(("risk", "cut"), [(0.01, 0.05), (0.03, 0.1), (0.04, 0.15), (0.1, 0.2)])
def test_estimated_sets_leave_out_no_more_chance_than_the_risk(risk, cut):
    # 4 * risk may be left out, and the third answers add up to 0.05, 0.15, 0.3 and 0.5.
    promise = Promise(np.array(with_third(0.2, 0.05, 0.15, 0.1)), None, risk)
    assert answers(promise, with_third(cut, cut - 0.001)) == ["abc", "ab"]


def test_class_by_class_each_answer_has_its_own_threshold():
    # Called a, 0 of 60 are wrong: a bound of 0.026. Called b, 4 of 24: 0.264. Together: 0.079.
    rows = reference(([0.9, 0.1], [60, 0]), ([0.1, 0.9], [4, 20]))
    assert answers(Promise(*rows, 0.1), of_two(0.95, 0.05)) == ["a", "b"]
    assert answers(Promise(*rows, 0.1, per_class=True), of_two(0.95, 0.05)) == ["a", "ab"]
    mirrored = Promise(rows[0][:, ::-1], 1 - rows[1], 0.1, per_class=True)
    assert answers(mirrored, of_two(0.95, 0.05)) == ["ab", "b"]


@pytest.mark.parametrize(("risk", "cut"), [(0.05, 0.1), (0.1, 0.2), (0.15, 0.31)])
def test_class_by_class_a_rare_class_is_listed_down_to_its_own_cut(risk, cut):
    # Of b's 19 rows, 20 * risk - 1 may miss: 0, 1 and 2. They gave it 0.1, 0.2, and then 0.9.
    groups = ([0.9, 0.1], [200, 1]), ([0.8, 0.2], [0, 1]), ([0.1, 0.9], [0, 17])
    promise = Promise(*reference(*groups), risk, per_class=True)
    rows = [[1 - chance, chance] for chance in (cut + 0.01, cut, cut - 0.02)]
    assert answers(promise, rows) == ["ab", "ab", "a"]


@pytest.mark.parametrize(
    ("counts", "text", "risk"),
    [
        # 1 - 0.2^(1/31) = 0.0506, and 1 - 0.2^(1/2) = 0.55.
        ([31, 0], "at least 32 rows with known answers, and there are 31. A risk of 6% can", 0.06),
        ([2, 0], "at least 32 rows with known answers, and there are 2.", None),
        # By the binomial sum: 0.091 for 1 of 32, 0.4896 for 21 of 50, and 0.491 for 22 of 52.
        ([31, 1], "or wrong too often. A risk of 10% can be kept.", 0.1),
        ([29, 21], "or wrong too often. A risk of 49% can be kept.", 0.49),
        ([30, 22], "or wrong too often.", None),
    ],
)
def test_a_shortfall_gives_its_cause_and_the_whole_percent_that_can_be_kept(counts, text, risk):
    message = Promise(*reference(([0.9, 0.1], counts))).shortfall("ab")
    assert message.startswith("No row can be called certain at a risk of 5%: ")
    assert text in message
    assert [remedy.spec for remedy in message.remedies] == ([{"risk": risk}] if risk else [])


def test_a_class_with_too_few_rows_for_its_own_promise_is_named():
    # A class may miss (n + 1) * 0.05 - 1 times, which is below 0 for n = 18 and 0 for n = 19.
    rows = reference(*zip(0.05 + 0.85 * np.eye(3), np.diag([60, 19, 18]), strict=True))
    promise = Promise(*rows, per_class=True)
    assert "takes 19 rows of it. With fewer, 'c' can never" in promise.shortfall("abc")
    assert answers(promise, [[1, 0, 0]]) == ["ac"]
    assert Promise(*rows).shortfall("abc") is None
    assert Promise(*rows, 0.1, per_class=True).shortfall("abc") is None


def test_the_least_risk_can_itself_be_kept():
    rows = reference(([0.9, 0.1], [30, 2]))
    promise = Promise(*rows, Promise(*rows).least_risk)
    assert promise.shortfall("ab") is None
    assert answers(promise, of_two(0.9)) == ["a"]


def test_an_estimated_promise_has_no_shortfall():
    assert Promise(of_two(0.6), None).shortfall("ab") is None


def test_a_long_table_is_sampled_from_end_to_end_and_each_row_keeps_its_truth():
    truth = np.repeat([0, 1], 30_000)
    promise = Promise.resting_on(np.eye(2)[truth], truth, 0.05)
    assert len(promise.truth) == 50_000
    assert promise.truth.mean() == approx(0.5, abs=0.01)
    assert (promise.probabilities.argmax(axis=1) == promise.truth).all()


@pytest.mark.parametrize("per_class", [False, True])
@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_stricter_risk_never_certifies_more(seed, measured, per_class):
    probabilities, truth = calibrated(400, seed)
    new, _ = calibrated(500, 99)
    promises = [Promise(probabilities, truth if measured else None, r, per_class) for r in RISKS]
    sets = [promise.sets(new) for promise in promises]
    certain = [holds.sum(axis=1) == 1 for holds in sets]
    assert certain[0].sum() < certain[-1].sum()
    assert all((strict <= loose).all() for strict, loose in pairwise(certain))
    assert all(holds[np.arange(500), new.argmax(axis=1)].all() for holds in sets)
    assert new[certain[-1]].max(axis=1).min() >= 0.7


@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize("risk", [0.02, 0.05, 0.1])
def test_the_promise_holds_for_new_rows(risk, measured):
    probabilities, truth = calibrated(10_000, 0)
    new, new_truth = calibrated(20_000, 1)
    sets = Promise(probabilities, truth if measured else None, risk).sets(new)
    missed = ~sets[np.arange(len(new)), new_truth]
    # Within sampling error; and not far below, which would waste rows.
    assert missed[sets.sum(axis=1) == 1].mean() == approx(risk, abs=0.01)
    assert missed.mean() < risk + 0.01
