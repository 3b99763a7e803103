"""The coefficients of agreement, against their definitions pair by pair, and against pingouin."""

from itertools import permutations

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from evframe import runs
from evframe.tasks.fuse._agreement import ALPHA, pairwise
from evframe.tasks.fuse._coefficients import alpha, as_labels
from evframe.tasks.fuse._votes import Votes

JUDGES = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def grades(n_sources, blank=0.0, seed=0):
    rng = np.random.default_rng(seed)
    table = np.round(rng.integers(1, 6, (30, 1)) + rng.normal(size=(30, n_sources))).clip(1, 5)
    return np.where(rng.random(table.shape) < blank, np.nan, table)


def agreement(table, kind):
    sheet = {f"rater {k}": column for k, column in enumerate(np.transpose(table))}
    return runs.fuse({"case": range(len(table)), **sheet}, answers=kind).findings.agreement


@pytest.mark.parametrize("kind", ["labels", "grades", "amounts"])
def test_alpha_is_one_less_the_observed_disagreement_over_the_expected(kind):
    table = grades(4, blank=0.3)
    cases = [row[~np.isnan(row)] for row in table if (~np.isnan(row)).sum() > 1]
    pool = np.concatenate(cases)

    def apart(a, b):
        between = np.sum((pool >= min(a, b)) & (pool <= max(a, b)))
        ordinal = between - (np.sum(pool == a) + np.sum(pool == b)) / 2
        return {"labels": a != b, "grades": ordinal**2, "amounts": (a - b) ** 2}[kind]

    def disagreement(values):
        return sum(apart(a, b) for a, b in permutations(values, 2)) / (len(values) - 1)

    expected = 1 - sum(map(disagreement, cases)) / disagreement(pool)
    value, low, high = agreement(table, kind)[ALPHA]
    assert value == approx(expected, abs=1e-12)
    assert low < value < high < 1


def test_fleiss_kappa_is_its_formula():
    table = grades(5)
    counts = (table[:, :, None] == np.arange(1, 6)).sum(axis=1)
    observed, chance = (counts * (counts - 1)).sum() / (30 * 20), ((counts.sum(0) / 150) ** 2).sum()
    found = agreement(table, "labels")["Fleiss' kappa"][0]
    assert found == approx((observed - chance) / (1 - chance), abs=1e-12)


def test_cohens_kappas_are_those_of_scikit_learn():
    table = grades(2)
    found = agreement(table, "grades")
    for weights in (None, "linear", "quadratic"):
        name = f"Cohen's kappa, {weights} weights" if weights else "Cohen's kappa"
        assert found[name][0] == approx(cohen_kappa_score(*table.T, weights=weights), abs=1e-12)


def test_the_iccs_and_their_intervals_are_those_of_pingouin():
    expected = {
        "ICC(1,1)": (0.166, -0.13, 0.72),
        "ICC(2,1)": (0.290, 0.02, 0.76),
        "ICC(3,1)": (0.715, 0.34, 0.95),
        "ICC(1,k)": (0.443, -0.88, 0.91),
        "ICC(2,k)": (0.620, 0.07, 0.93),
        "ICC(3,k)": (0.909, 0.68, 0.99),
    }
    found = agreement(np.array(JUDGES), "amounts")
    for name, figures in expected.items():
        assert found[name] == approx(figures, abs=0.005)


@pytest.mark.parametrize(("kind", "weights"), [("labels", None), ("grades", "quadratic")])
def test_each_pair_is_compared_on_the_cases_that_it_shares(kind, weights):
    table = grades(3, blank=0.2)
    case, source = np.nonzero(~np.isnan(table))
    n, near, kappas = pairwise(Votes(case, source, table[case, source].astype(int)), 3, kind)
    for i, j in permutations(range(3), 2):
        a, b = table[~np.isnan(table[:, [i, j]]).any(axis=1)][:, [i, j]].T
        kappa = cohen_kappa_score(a, b, weights=weights, labels=range(1, 6))
        assert (n[i, j], near[i, j], kappas[i, j]) == approx((len(a), np.mean(a == b), kappa))


@pytest.mark.slow
def test_the_interval_of_alpha_holds_its_true_value():
    """Sources that each know a share r of the cases, and guess the rest, have an alpha of r²."""
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        truth, guesses = rng.integers(3, size=(50, 1)), rng.integers(3, size=(50, 3))
        said = np.where(rng.random((50, 3)) < 0.8, truth, guesses)
        _, low, high = alpha(np.arange(50).repeat(3), as_labels(said.ravel()))
        held.append(low <= 0.8**2 <= high)
    assert 0.92 <= np.mean(held) <= 0.98
