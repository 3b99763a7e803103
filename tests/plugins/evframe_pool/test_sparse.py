"""The pool's linear model of words and many categories."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from sklearn.svm import LinearSVC

from evframe import InputError
from evframe.learning import Splitter
from evframe_pool import EvidentialPool, RegressionPool
from evframe_pool._sparse._descent import solve
from tests.tables import tickets

ROWS = sparse.random(60, 25, 0.2, "csr", np.float32, random_state=0)
SIGNS = np.random.default_rng(0).choice(np.float32([-1, 1]), (60, 2))


def test_the_solver_finds_the_ridge_regression_of_the_learnt_rows():
    priors, X = np.linspace(0.1, 3, 25), ROWS.toarray()[:40]
    expected = np.linalg.solve(X.T @ X + np.diag(1 / priors), X.T @ SIGNS[:40])
    assert solve(ROWS, SIGNS, np.arange(40), priors, False, 200) == approx(expected, abs=1e-4)


def test_the_solver_finds_the_support_vector_machine():
    peer = LinearSVC(C=2, fit_intercept=False, tol=1e-10).fit(ROWS, SIGNS[:, 1])
    found = solve(ROWS, SIGNS, np.arange(60), np.full(25, 4), True, 200)
    assert found[:, 1] == approx(peer.coef_[0], abs=1e-4)


def test_held_out_answers_do_not_know_their_own_class():
    """The column helps, so it is kept. But in half of the rows it is a name that is used once."""
    y, is_own = np.random.default_rng(0).integers(2, size=400), np.arange(400) % 2 == 0
    X = pd.DataFrame({"code": np.where(is_own, np.arange(400) + 2, y).astype(str)})
    pool = EvidentialPool(10, all_categories=True, random_state=0).fit(X, y)
    right = pool.held_out_masses_.pignistic().argmax(axis=1) == y
    assert "sparse" in pool.reliabilities_
    assert right[~is_own].all()
    assert right[is_own].mean() < 0.6


def test_words_that_tell_nothing_are_not_stored():
    table = tickets()
    y = table["opened"].dt.day > 15
    pool = EvidentialPool(5, random_state=0).fit(table[["message", "minutes"]], y, text=["message"])
    assert "refund" not in str(pool.to_state())


def test_text_must_name_a_column():
    table = tickets(20)
    with pytest.raises(InputError, match="'body'"):
        EvidentialPool().fit(table[["message"]], table["team"], text=["body"])


def test_in_time_a_category_does_not_stand_for_the_months_in_which_it_was_common():
    """The level rises month by month. Agents come and go, and none matters."""
    rng, times = np.random.default_rng(0), np.arange(600)
    agents = (times // 20 + rng.integers(12, size=600)).astype(str)
    X, y = pd.DataFrame({"agent": agents}), times // 100 + rng.normal(size=600) / 2
    pool = RegressionPool(5, random_state=0).fit(X, y, splitter=Splitter(times=times))
    assert "sparse" not in pool.to_state()
