import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from evframe import EvframeWarning, InputError
from evframe.learning import listen_to_progress
from evframe.plugin import Dataset
from evframe_ecm import ECM
from evframe_secm import SECM, hooks
from tests.support import assert_valid

IRIS, SPECIES = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])
THIRD = np.where(np.arange(150) % 3, None, NAMES[SPECIES])


def labels_at(entries):
    return [entries.get(row) for row in range(150)]


def fitted(labels, X=IRIS, **settings):
    return SECM(**{"random_state": 0, "n_init": 2, **settings}).fit(X, labels=labels)


@pytest.mark.filterwarnings("ignore:SECM ignores y")
def test_it_keeps_to_scikit_learns_conventions():
    check_estimator(SECM(n_init=1))


@pytest.mark.parametrize("labels", [None, [None] * 150, np.full(150, np.nan)])
def test_without_labels_it_is_ecm(labels):
    assert fitted(labels).partition_ == ECM(random_state=0, n_init=2).fit(IRIS).partition_


def test_y_without_labels_draws_a_warning():
    with pytest.warns(EvframeWarning, match="labels="):
        SECM(n_init=1).fit(IRIS, SPECIES)


def test_labels_name_the_clusters_and_improve_them():
    secm = fitted(THIRD, metric="adaptive")
    assert secm.partition_.frame.labels == tuple(NAMES)
    assert np.mean(secm.labels_ == SPECIES) > 0.95  # ECM alone reaches 0.87


def test_the_automatic_gamma_is_five_mean_row_costs():
    plain = ECM(random_state=0, n_init=2).fit(IRIS)
    assert fitted(THIRD).gamma_ == pytest.approx(5 * plain.objective_ / 150)


def test_unlabelled_rows_keep_the_masses_of_new_rows():
    secm, unlabeled = fitted(THIRD), np.arange(150) % 3 > 0
    alone = secm.predict_mass(IRIS).masses
    assert_allclose(secm.partition_.masses[unlabeled], alone[unlabeled], atol=1e-12)
    assert np.abs(secm.partition_.masses - alone).max() > 0.3


@pytest.mark.parametrize(
    ("entries", "frame", "clusters"),
    [
        ({0: "z", 120: "a"}, ("a", "z", "other 1"), [1, 2, 0]),
        ({0: 5.0, 60: np.float32(0)}, (0, 1, 5), [2, 0, 1]),
        ({0: "a|b", 60: ["q", "other 1"], 120: {"q"}}, ("a|b", "other 1", "q"), [0, 1, 2]),
        ({0: ("b", "c"), 60: np.array(["a", "c"]), 120: {"a", "b"}}, ("a", "b", "c"), None),
    ],
    ids=["a class unnamed", "numbers", "sets", "only vague labels"],
)
def test_the_frame_and_the_clusters_follow_the_labels(entries, frame, clusters):
    secm = fitted(labels_at({**entries, 1: np.nan, 2: pd.NA}))
    assert secm.partition_.frame.labels == frame
    assert np.flatnonzero(secm.given_labels_.any(axis=1)).tolist() == sorted(entries)
    assert all(secm.given_labels_[row, secm.labels_[row]] for row in entries)
    assert np.bincount(secm.labels_).min() > 20
    assert clusters is None or secm.labels_[[0, 60, 120]].tolist() == clusters


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_labels_may_be_a_pandas_column(dtype):
    column = pd.Series(THIRD, index=range(150, 0, -1), dtype=dtype)
    assert fitted(column).partition_ == fitted(THIRD.tolist()).partition_


def test_three_labels_in_a_large_table_still_name_the_clusters():
    X, groups = make_blobs(70_000, 4, centers=3, random_state=1)
    labels = np.full(len(X), np.nan)
    rows = [groups.tolist().index(k) for k in range(3)]
    labels[rows] = groups[rows]
    one, three = (fitted(labels, X, n_jobs=n) for n in (1, 3))
    assert np.mean(one.labels_ == groups) > 0.99
    assert_array_equal(one.partition_.masses, three.partition_.masses)


@pytest.mark.parametrize("metric", ["euclidean", "adaptive"])
@pytest.mark.parametrize(("unit", "origin"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
def test_a_change_of_unit_or_origin(unit, origin, metric):
    plain, moved = (fitted(THIRD, X, metric=metric) for X in (IRIS, IRIS * unit + origin))
    assert_allclose(moved.partition_.masses, plain.partition_.masses, rtol=0, atol=1e-5)


def test_degenerate_tables():
    with pytest.warns(EvframeWarning, match="almost flat|directions"):
        secm = fitted(THIRD, np.column_stack([IRIS, 2 * IRIS[:, 0]]), metric="adaptive")
    assert adjusted_rand_score(SPECIES, secm.labels_) > 0.85
    assert_valid(fitted(labels_at({0: "only"}), n_clusters=1).partition_)
    with pytest.raises(InputError, match="2 distinct rows"):
        fitted(None, np.repeat([[0, 0], [1, 1]], 5, axis=0))
    with pytest.raises(InputError, match="NaN at row 1, column 0"):
        fitted(None, [[0], [np.nan], [1], [2]])


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=20)
@given(
    seed=st.integers(0, 10**6),
    beta=st.just(2) | st.floats(1.1, 4),
    r=st.floats(0, 2),
    gamma=st.floats(0, 100),
    metric=st.sampled_from(["euclidean", "adaptive"]),
)
def test_the_objective_never_rises(seed, **parameters):
    rng, seen = np.random.default_rng(seed), []
    X = rng.normal(size=(30, 2))
    labels = [[None, None, 0, 1, 2, {0, 1}][k] for k in rng.integers(6, size=30)]
    with listen_to_progress(lambda _, objective: objective is None or seen.append(objective)):
        secm = fitted(labels, X, n_init=1, max_iter=20, **parameters)
    assert np.diff(seen).max() <= 1e-9 * seen[0]
    assert_valid(secm.partition_)


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (THIRD[:149], {}, "149 entries for 150 rows"),
        (THIRD, {"n_clusters": 2}, r"3 classes \('setosa', .*n_clusters is 2"),
        (labels_at({7: set()}), {}, "row 7 is an empty set"),
        (labels_at({8: ["a", None]}), {}, "row 8 holds None"),
        (labels_at({9: b"a"}), {}, "row 9 holds b'a'"),
        ("setosa", {}, "must be a list"),
        ({0: "setosa"}, {}, "must be a list"),
        (np.zeros((150, 2)), {}, "2 dimensions"),
        (THIRD, {"solver": "heuristic", "beta": 3}, "needs beta = 2, not 3"),
        (THIRD, {"gamma": -1}, "gamma must be"),
        (THIRD, {"r": -1}, "r must be"),
    ],
)
def test_bad_input_is_named(labels, settings, message):
    with pytest.raises(InputError, match=message):
        fitted(labels, **settings)


def test_rows_to_label_are_the_unlabelled_ones_with_the_smallest_gap():
    secm = fitted(THIRD)
    gaps = np.diff(np.sort(secm.partition_.pignistic()))[:, -1]
    assert secm.rows_to_label(7).tolist() == [row for row in np.argsort(gaps) if row % 3][:7]
    with pytest.raises(InputError, match="not -1"):
        secm.rows_to_label(-1)
    with pytest.raises(InputError, match="10 rows, but 150 were fitted"):
        secm.contradicted_rows(IRIS[:10])


def listings(secm, X):
    dataset = Dataset(X, ["x"] * X.shape[1], [f"#{k}" for k in range(len(X))], np.arange(len(X)))
    (algorithm,) = hooks.evframe_algorithms()
    return [view.load()(secm, dataset) for view in algorithm.views]


def test_the_views_of_the_example_find_its_wrong_labels():
    (example,) = hooks.evframe_datasets()
    labels = [set(text.split("|")) if text else None for text in example.load()[example.labels]]
    following, doubted = listings(fitted(labels, **example.parameters), IRIS)
    assert len(following) == 10
    assert not any(labels[row] for row in following.rows)
    assert doubted.columns["Row"][:2] == ["#8", "#104"]
    assert doubted.columns["Label"][:2] == ["virginica", "versicolor"]
    assert doubted.columns["Data suggests"][:2] == ["setosa", "virginica"]


def test_the_views_may_be_empty():
    X = np.array([[0], [0.1], [5], [5.1]])
    assert [*map(len, listings(fitted(list("aabb"), X, n_clusters=2), X))] == [0, 0]
    assert [*map(len, listings(fitted(None, X, n_clusters=1), X))] == [4, 0]


def test_the_views_use_the_users_names_for_the_clusters():
    X = np.array([[0], [0.1], [0.2], [0.3], [5], [5.1], [5.2]])
    secm = fitted([0, 0, 1, None, 1, 1, 1], X, n_clusters=2, gamma=0.01)
    dataset = Dataset(X, ["x"], list("pqrstuv"), np.arange(7), label_names=["low", "high"])
    (algorithm,) = hooks.evframe_algorithms()
    following, doubted = (view.load()(secm, dataset).columns for view in algorithm.views)
    assert (following["Most likely"], following["Runner-up"]) == (["low"], ["high"])
    assert (doubted["Label"], doubted["Data suggests"]) == (["high"], ["low"])
