"""The pool of regressors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.utils.estimator_checks import check_estimator

from evframe import InputError
from evframe_pool import RegressionPool
from evframe_pool.amounts._blend import Blend
from evframe_pool.amounts._effects import Effects
from evframe_pool.amounts._process import surprise


def test_a_blend_finds_the_members_that_help():
    rng = np.random.RandomState(0)
    a, b, noise = rng.normal(size=(3, 2000))
    blend = Blend.fit(np.column_stack([a, b, noise, -a]), 5 + 0.7 * a + 0.3 * b, rng)
    assert_allclose(blend.estimate(np.array([[1.0, 1, 9, -1]])), [6], atol=0.02)
    assert blend.reliabilities[2] == 0


def test_effects_tell_how_far_and_which_way():
    rng = np.random.RandomState(0)
    effects = Effects.of(
        lambda X: 3 * X[:, 0] - X[:, 1] + X[:, 2] ** 2 / 100, rng.normal(size=(400, 4)), rng
    )
    assert_allclose(effects.shares, [0.75, 0.25, 0, 0], atol=0.04)
    assert_allclose(effects.slopes, [1, -1, 0, 0], atol=0.2)


def test_the_likelihood_of_the_smooth_surface_has_its_slopes():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(25, 3)), rng.normal(size=25)
    _, by_feature, by_noise = surprise(X, y, 0.3)
    found = approx_fprime(
        np.zeros(4), lambda v: surprise(X * np.exp(v[:3]), y, 0.3 * np.exp(v[3]))[0], 1e-6
    )
    assert_allclose([*by_feature, by_noise], found, atol=1e-4)


@pytest.fixture(scope="module")
def skewed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.normal(size=260), "kind": rng.choice(["a", "b"], 260)})
    mean = np.exp(X["size"] + (X["kind"] == "b")).to_numpy()
    y = mean * rng.lognormal(0, 0.1, 260)
    return RegressionPool(n_trees=8, random_state=0).fit(X[:160], y[:160]), X[160:], mean[160:]


def test_a_skewed_amount_is_learnt_on_its_logarithm(skewed):
    pool, X, mean = skewed
    assert np.median(np.abs(pool.predict(X) / mean - 1)) < 0.08
    assert sum(v for k, v in pool.reliabilities_.items() if "logarithm" in k) > 0.5


def test_its_state_gives_the_same_beliefs_and_damage_is_refused(skewed):
    pool, X, _ = skewed
    state = pool.to_state()
    assert RegressionPool().from_state(state).predict_belief(X) == pool.predict_belief(X)
    with pytest.raises(InputError, match="members"):
        RegressionPool().from_state(state | {"members": state["members"][1:]})


def test_held_out_estimates_of_noise_know_nothing():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    X, y = rng.normal(size=(40, 3))[groups], rng.normal(size=40)[groups]
    pool = RegressionPool(n_trees=8, random_state=0)
    assert np.std(pool.fit(X, y, groups=groups).held_out_belief_.mu - y) > 0.85 * y.std()
    assert np.std(pool.fit(X, y).held_out_belief_.mu - y) < 0.5 * y.std()


@pytest.mark.slow
def test_it_follows_scikit_learn():
    check_estimator(RegressionPool(n_trees=2))
