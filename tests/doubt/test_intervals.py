"""Intervals for any regressor: their laws, and their coverage on simulated rows."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta, norm
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import check_estimator

from evframe import EvframeWarning, InputError
from evframe.doubt._interval_promise import IntervalPromise
from evframe.doubt._intervals import Intervals
from evframe.doubt._promise import Promise
from evframe.doubt._tolerance import Tolerance
from evframe.doubt._trials import Trials
from evframe.learning import CalibratedRegressor

ZERO, ONE = np.zeros(1), np.ones(1)


def promise_on(errors, trials=None, **terms):
    n = len(errors)
    rows = {"estimates": np.zeros(n), "scales": np.ones(n), "is_usual": np.ones(n, bool)}
    return IntervalPromise(
        **rows, truth=np.asarray(errors, float), trials=trials or Trials(), **terms
    )


@pytest.mark.parametrize(("n", "end"), [(18, np.inf), (19, 19), (38, 38), (39, 38), (99, 95)])
def test_an_end_is_the_conformal_quantile(n, end):
    promise = promise_on(np.arange(1, n + 1) * (-1) ** np.arange(n))
    assert_allclose(promise.ends(ZERO, ONE), [[-end], [end]])
    assert (promise.shortfall() is None) == (n >= 19)


def test_a_group_is_one_trial_and_a_weight_is_a_copy():
    errors = np.arange(1.0, 61)
    tied = promise_on(errors, Trials(groups=np.arange(60) // 6))
    assert "worth only 10" in tied.shortfall()
    assert replace(tied, risk=0.1).shortfall() is None
    light = promise_on(errors, Trials(weights=np.where(errors > 50, 1e-9, 1)))
    assert light.ends(ZERO, ONE)[1] == pytest.approx(49)


def test_an_assurance_is_the_tolerance_interval_of_wilks():
    pilot, fresh = promise_on(np.arange(1.0, 30)), promise_on(np.arange(1.0, 201))
    rank = next(k for k in range(1, 201) if beta.sf(0.95, k, 201 - k) >= 0.9)
    assert pilot.guaranteed(fresh, 0.9).ends(ZERO, ONE)[1] == pytest.approx(rank)


def test_an_estimated_promise_is_gaussian():
    promise = replace(promise_on([0]), truth=None, within=1)
    assert promise.ends(ZERO, 2 * ONE)[1] == pytest.approx(2 * 1.96, abs=0.01)
    assert promise.confidence(ZERO, ONE) == pytest.approx(2 * norm.cdf(1) - 1, abs=0.001)


def test_belief_chance_and_plausibility_of_a_limit_are_in_order():
    rng = np.random.default_rng(0)
    promise, estimates = promise_on(rng.exponential(size=3000) - 1), np.linspace(-8, 8, 200)
    found = Intervals(
        estimates=estimates, scales=np.ones(200), outlier_score=np.zeros(200), promise=promise
    )
    bel, chance, pl = found.above(0.5)
    assert_allclose(chance, np.minimum(np.exp(estimates - 1.5), 1), atol=0.025)
    assert (bel <= chance).all()
    assert (chance <= pl).all()
    assert_array_equal(bel >= 0.95, found.ends[0] > 0.5)
    assert_array_equal(pl <= 0.05, found.ends[1] <= 0.5)


def test_a_percentage_is_of_the_true_amount():
    tolerance, estimates = Tolerance.of(" 10% "), np.array([99.0, -99])
    assert_allclose(tolerance.around(estimates), [[90, -110], [110, -90]])
    assert tolerance.is_exceeded(np.full(3, 99.0), np.array([89.9, 90, 110])).tolist() == [1, 0, 0]


@pytest.mark.parametrize("within", [0, -1, "100%", "ten", "nan", "1,000"])
def test_a_tolerance_that_is_none_is_refused(within):
    with pytest.raises(InputError, match="tolerance"):
        Tolerance.of(within)


def test_sets_of_grades_are_runs_that_still_cover():
    rng = np.random.default_rng(0)
    chances, order = rng.dirichlet(np.full(6, 0.3), 6000), rng.permutation(6)
    truth = (chances.cumsum(axis=1) < rng.random((6000, 1))).sum(axis=1)
    plain = Promise.resting_on(chances[:3000], truth[:3000], 0.05)

    def skips(holds):
        return np.abs(np.diff(holds[:, order].astype(int), prepend=0, append=0)).sum(axis=1) > 2

    runs = replace(plain, order=order).sets(chances[3000:])
    assert skips(plain.sets(chances[3000:])).mean() > 0.3
    assert not skips(runs).any()
    assert runs[np.arange(3000), truth[3000:]].mean() > 0.94


def uneven(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 3))
    return X, X[:, 0] + rng.normal(size=n) * np.where(X[:, 1] > 0, 1, 0.1)


def test_intervals_hold_for_easy_and_for_hard_rows():
    (X, y), model = uneven(4000, 1), CalibratedRegressor(LinearRegression()).fit(*uneven(1500, 0))
    (low, high), hard, easy = model.predict_interval(X), X[:, 1] > 0.2, X[:, 1] < -0.2
    covered = (low <= y) & (y <= high)
    assert 0.935 < covered.mean() < 0.965
    assert covered[hard].mean() > 0.9
    assert np.median((high - low)[hard]) > 3 * np.median((high - low)[easy])

    low, high = model.set_params(risk=0.2).predict_interval(X)
    assert 0.77 < ((low <= y) & (y <= high)).mean() < 0.83
    certain = model.set_params(risk=0.05, within=0.3).predict_status(X) == "certain"
    assert certain[easy].mean() > 0.8
    assert not certain[hard].any()
    assert (np.abs(model.predict(X) - y) > 0.3)[certain].mean() < 0.06


def test_intervals_hold_for_new_groups_only_if_groups_are_held_out():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(500), 5)
    X, y = rng.normal(size=(500, 4))[groups], rng.normal(size=500)[groups]
    X, y = X + rng.normal(0, 0.01, X.shape), y + rng.normal(0, 0.05, len(y))

    def coverage(**ties):
        model = CalibratedRegressor(KNeighborsRegressor(2)).fit(X[:500], y[:500], **ties)
        low, high = model.predict_interval(X[500:])
        is_usual = model.outlier_score(X[500:]) <= 1
        return ((low <= y[500:]) & (y[500:] <= high))[is_usual].mean() if is_usual.any() else 0

    assert coverage(groups=groups[:500]) > 0.9 > 0.7 > coverage()


def test_counts_with_many_zeros_get_whole_ends_from_zero():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    y = rng.poisson(np.exp(X[:, 0])) * (X[:, 1] > 0)
    model = CalibratedRegressor(LinearRegression()).fit(X[:800], y[:800])
    (low, high), estimates = model.predict_interval(X[800:]), model.predict(X[800:])
    assert low.min() == 0
    assert not (np.append(low, high) % 1).any()
    assert ((low <= estimates) & (estimates <= high)).all()
    assert ((low <= y[800:]) & (y[800:] <= high)).mean() > 0.935


def test_too_few_rows_get_estimates_and_a_warning():
    with pytest.warns(EvframeWarning, match="at least 19 held-out rows, and there are 12"):
        model = CalibratedRegressor(LinearRegression()).fit(*uneven(12, 0))
    assert np.isinf(model.predict_interval(np.zeros((1, 3)))).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The intervals have no ends")
def test_it_follows_scikit_learn():
    check_estimator(CalibratedRegressor(LinearRegression(), cv=2))
