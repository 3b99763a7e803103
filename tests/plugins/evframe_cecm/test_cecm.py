import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from evframe import EvframeWarning, InputError, TooLargeError
from evframe.learning import Cancelled, listen_to_progress
from evframe.plugin import Dataset
from evframe_cecm import CECM, hooks
from evframe_cecm._links import Links
from evframe_cecm._rows import best_masses, by_bisection, by_newton
from evframe_ecm import ECM
from tests.support import assert_valid, reference

IRIS, SPECIES = load_iris(return_X_y=True)
REFERENCE = reference("later")["cecm"]
PAIRS = {name: REFERENCE[name] for name in ("must_link", "cannot_link")}
METRICS = ["euclidean", "adaptive"]
seeds = st.integers(0, 10**6)


def fitted(X=IRIS, pairs=PAIRS, **options):
    return CECM(**{"random_state": 0} | options).fit(X, **pairs)


def dataset_of(pairs):
    return Dataset(IRIS, "abcd", [f"r{i}" for i in range(150)], np.arange(150), pairs)


def view(name, model, pairs):
    (algorithm,) = hooks.evframe_algorithms()
    return next(v for v in algorithm.views if v.name == name).load()(model, dataset_of(pairs))


def plain_objective(model, masses):
    """The Euclidean objective, term by term from its definition."""
    sets, total = model.partition_.focal_sets, 0
    for A, column in zip(sets, masses.T, strict=True):
        costs = model.delta_**2
        if A:
            center = model.cluster_centers_[[*A]].mean(axis=0)
            costs = len(A) ** model.alpha * ((IRIS - center) ** 2).sum(axis=1)
        total += np.sum(costs * column**model.beta)
    meet = np.array([[bool(A & B) for B in sets] for A in sets])
    single = np.array([len(A) == 1 for A in sets])
    total += model.pair_cost_ * sum(
        1 - masses[i] * masses[j] @ single for i, j in PAIRS["must_link"]
    )
    return total + model.pair_cost_ * sum(
        masses[i] @ meet @ masses[j] for i, j in PAIRS["cannot_link"]
    )


@parametrize_with_checks([CECM()])
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=METRICS)
@pytest.mark.parametrize("settings", [{}, {"delta": 10, "init": REFERENCE["g0"]}])
def test_reference_constraints_on_iris(case, settings):
    model = fitted(metric=case["metric"], **settings)
    assert adjusted_rand_score(SPECIES, model.labels_) >= case["ari"] - 0.04
    assert len(model.violated_must_link_) == len(model.violated_cannot_link_) == 0
    assert model.converged_
    assert_valid(model.partition_)


@pytest.mark.parametrize("beta", [1.3, 2, 3])
def test_the_objective_is_as_defined_and_no_row_can_lower_it(beta):
    model = fitted(beta=beta, pair_weight=2, tol=1e-12)
    masses, random = model.partition_.masses, np.random.default_rng(0)
    assert model.objective_ == pytest.approx(plain_objective(model, masses), rel=1e-10)
    for row in random.integers(150, size=100):
        moved = masses.copy()
        moved[row] += 1e-3 * (np.eye(8)[random.integers(8)] - moved[row])
        assert plain_objective(model, moved) >= model.objective_ * (1 - 1e-10)


@pytest.mark.parametrize("metric", METRICS)
def test_the_objective_falls_at_each_weight(metric):
    reports = []
    with listen_to_progress(lambda *report: reports.append(report)):
        model = fitted(metric=metric, init=REFERENCE["g0"])
    iterations, objectives = np.transpose(reports)
    assert np.sum(iterations == 0) == 5
    assert np.diff(objectives)[iterations[1:] > 0].max() <= 1e-10
    assert objectives[-1] == model.objective_


@pytest.mark.parametrize(
    ("pairs", "weight"), [({}, 10), ({"must_link": [], "cannot_link": []}, 10), (PAIRS, 0)]
)
def test_without_pairs_it_is_ecm(pairs, weight):
    model, plain = fitted(pairs=pairs, pair_weight=weight), ECM(random_state=0).fit(IRIS)
    assert model.partition_ == plain.partition_
    assert model.pair_cost_ == pytest.approx(weight * plain.objective_ / 150)


def test_rows_in_no_pair_get_the_masses_of_new_rows():
    model = fitted()
    free = np.setdiff1d(np.arange(150), np.concatenate([*PAIRS.values()]))
    assert_allclose(model.predict_mass(IRIS[free]).masses, model.partition_.masses[free], 0, 1e-12)


def test_order_repeats_and_threads_change_nothing():
    again = {name: [*pairs[::-1], *np.flip(pairs, axis=1)] for name, pairs in PAIRS.items()}
    assert fitted(pairs=again, n_jobs=1).partition_ == fitted(n_jobs=2).partition_


def test_pairs_pass_through_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), CECM(random_state=0))
    labels = pipeline.fit_predict(IRIS, **{f"cecm__{name}": p for name, p in PAIRS.items()})
    assert_array_equal(labels, fitted(scale(IRIS)).labels_)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("X", [IRIS * 1e-6, IRIS * 1e6, IRIS + 1e9], ids=["small", "large", "far"])
def test_unit_and_origin_change_nothing(X, metric):
    plain, changed = fitted(metric=metric), fitted(X, metric=metric)
    assert_allclose(changed.partition_.masses, plain.partition_.masses, atol=1e-5)


def test_constant_and_collinear_columns():
    padded = fitted(np.column_stack([IRIS, np.ones(150)]))
    assert_allclose(padded.partition_.masses, fitted().partition_.masses, atol=1e-9)
    with pytest.warns(EvframeWarning, match="almost flat|directions"):
        assert_valid(fitted(np.column_stack([IRIS, 2 * IRIS[:, 0]]), metric="adaptive").partition_)


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (np.random.default_rng(0).normal(size=(6, 20)), {}),
        (np.eye(3), {}),
        (IRIS, {"n_clusters": 1}),
        (IRIS, {"beta": 1.001}),
        (IRIS, {"beta": 50}),
        (IRIS, {"pair_weight": 1e9}),
        (IRIS, {"max_iter": 0}),
        (IRIS, {"n_clusters": 20, "focal_sets": "pairs", "n_init": 1, "tol": 1e-2}),
    ],
)
def test_awkward_fits_give_valid_masses(X, options):
    model = fitted(X, {"must_link": [(0, 1)], "cannot_link": [(1, 2)]}, **options)
    assert_valid(model.partition_)
    assert np.isfinite(model.objective_)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"must_link": [(0, 1), (9, 4)], "cannot_link": [(4, 9)]}, "both hold (4, 9)."),
        ({"cannot_link": [(0, 1), (3, 3)]}, "cannot_link pairs a row with itself: (3, 3)"),
        ({"must_link": [(k, k) for k in range(8)]}, "(4, 4) and 3 more"),
        ({"must_link": [(0, 150)]}, "must_link holds the pair (0, 150)"),
        ({"cannot_link": [(-1, 2)]}, "cannot_link holds the pair (-1, 2)"),
        ({"must_link": [(0, 1, 2)]}, "must_link must be a list of pairs"),
        ({"must_link": [(0.5, 1)]}, "must_link must be a list of pairs"),
    ],
)
def test_bad_pairs_are_named(pairs, message):
    with pytest.raises(InputError, match=re.escape(message)):
        fitted(pairs=pairs)


def test_bad_tables_and_parameters_are_named():
    with pytest.raises(InputError, match="NaN at row 7, column 2"):
        fitted(np.where(np.arange(600).reshape(-1, 4) == 30, np.nan, IRIS))
    with pytest.raises(InputError, match="2 distinct rows"):
        fitted(np.repeat([[0, 0], [1, 1]], 5, axis=0), {"must_link": [(0, 1)]})
    with pytest.raises(InputError, match="pair_weight must be"):
        fitted(pair_weight=-1)
    with pytest.raises(TooLargeError, match="1,048,576 focal sets"):
        fitted(n_clusters=20, focal_sets="full")


def test_a_contradictory_chain_is_reported_and_one_pair_gives_way():
    pairs = {"must_link": [(0, 7), (7, 3), (3, 20), (60, 61)], "cannot_link": [(20, 0), (0, 60)]}
    with pytest.warns(
        EvframeWarning, match=re.escape("(0, 20) must be apart") + ".*0 - 7 - 3 - 20"
    ):
        model = fitted(pairs=pairs)
    assert len(model.violated_must_link_) + len(model.violated_cannot_link_) == 1
    assert view("contradictory", model, pairs).columns == {
        "Row": ["r0"],
        "Other row": ["r20"],
        "Chain": ["r0 – r7 – r3 – r20"],
    }


def test_pairs_that_the_data_outweighs_are_listed():
    pairs = {"must_link": [(0, 1), (2, 120)], "cannot_link": [(7, 39), (3, 130)]}
    model = fitted(pairs=pairs, pair_weight=0.01)
    assert model.violated_must_link_.tolist() == [[2, 120]]
    assert model.violated_cannot_link_.tolist() == [[7, 39]]
    listing = view("violated", model, pairs)
    lines = sorted(zip(listing.rows, *listing.columns.values(), strict=True))
    assert [line[:4] for line in lines] == [
        (2, "r2", "r120", "together"),
        (7, "r7", "r39", "apart"),
    ]
    assert np.diff(listing.columns["Evidence against"]) < 0
    assert "2 of 4" in listing.caption


@pytest.mark.parametrize(("pairs", "caption"), [({}, "No pairs"), (PAIRS, "Every pair is met")])
def test_views_with_nothing_to_list(pairs, caption):
    model = fitted(pairs=pairs)
    assert caption in view("violated", model, pairs).caption
    assert len(view("violated", model, pairs)) == len(view("contradictory", model, pairs)) == 0


def test_an_unfinished_fit_says_so():
    with pytest.warns(ConvergenceWarning):
        assert not fitted(max_iter=1).converged_


def test_a_fit_can_be_cancelled():
    def cancel(iteration, objective):
        raise Cancelled

    with listen_to_progress(cancel), pytest.raises(Cancelled):
        fitted()


def test_the_pairs_of_the_example_help():
    (example,) = hooks.evframe_datasets()
    table = example.load()
    species = table.pop(example.target)
    X = scale(np.column_stack([*table.values()]))
    without, given = (fitted(X, pairs, **example.parameters) for pairs in ({}, example.pairs))
    assert adjusted_rand_score(species, without.labels_) < 0.75
    assert adjusted_rand_score(species, given.labels_) > 0.9


@given(st.sets(st.sampled_from([*combinations(range(9), 2)]), min_size=1))
def test_batches_hold_every_row_once_and_no_pair(pairs):
    pairs = sorted(pairs)
    batches = Links.checked(pairs[::2], pairs[1::2], 9).batches()
    assert sorted(np.concatenate(batches)) == [*range(9)]
    assert not any(i in batch and j in batch for batch in batches for i, j in pairs)


@given(seeds, st.sampled_from([1.001, 1.5, 2, 4]))
def test_a_linked_row_has_no_way_down(seed, beta):
    random = np.random.default_rng(seed)
    costs, prices = 10 ** random.uniform(-2, 2, (9, 6)), random.normal(size=(9, 6))
    masses = best_masses(costs, prices, beta)
    slopes = beta * costs * np.maximum(masses, 1e-300) ** (beta - 1) + prices
    assert_allclose(masses.sum(axis=1), 1, atol=1e-14)
    assert_allclose((masses * slopes).sum(axis=1), slopes.min(axis=1), atol=1e-8)


def test_all_row_solvers_settle_a_row_that_lies_on_a_centre():
    costs, prices = np.array([[1e-30, 2, 4]]), np.array([[1.0, 0, 0]])
    expected = [[5 / 8, 1 / 4, 1 / 8]]
    assert_allclose(by_bisection(costs, prices, 2), expected)
    assert_allclose(best_masses(costs, prices, 2), expected)
    assert_allclose(best_masses(costs, prices, 2, compiled=True), expected)


@given(seeds, st.sampled_from([1.01, 1.2, 1.5, 1.9, 2]), st.sampled_from([2, 30]))
def test_newton_finds_the_least_cost_of_bisection(seed, beta, decades):
    random = np.random.default_rng(seed)
    costs = 10 ** random.uniform(-decades, 2, (20, 6))
    prices = random.integers(3, size=(20, 6)) * random.random((20, 1))
    found = np.array([solve(costs, prices, beta) for solve in (best_masses, by_bisection)])
    assert_allclose(found.sum(axis=2), 1)
    assert_allclose(*(costs * found**beta + prices * found).sum(axis=2), rtol=1e-10)


def test_newton_settles_ordinary_rows_by_itself():
    costs, prices = np.random.default_rng(0).uniform(0.1, 10, (2, 200, 8))
    assert not len(by_newton(costs, prices, 1.5)[1])
