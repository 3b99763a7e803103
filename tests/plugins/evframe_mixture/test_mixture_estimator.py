"""What a user of the estimator can count on."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from evframe import EvframeWarning, InputError
from evframe.plugin import Dataset
from evframe.testing import check_plugin
from evframe_mixture import EvidentialMixture, _masses, _views, estimator, hooks
from evframe_mixture._examples import customers

CUSTOMERS = pd.DataFrame(customers()).drop(columns="customer")
GROUPS = np.arange(150) % 3
CENTERS = np.array([[0, 0], [7, 0], [3.5, 14]])
BLOBS = CENTERS[GROUPS] + np.random.default_rng(0).normal(size=(150, 2))


def fit(X, n_clusters="auto", labels=None, **options):
    return EvidentialMixture(n_clusters, random_state=0, **options).fit(X, labels=labels)


def dataset_of(table, **options):
    rows = np.arange(len(table))
    return Dataset(table, list(table.columns), [*map(str, rows)], rows, **options)


@pytest.fixture(scope="module")
def shop():
    return fit(CUSTOMERS)


@pytest.fixture(scope="module")
def blobs():
    return fit(BLOBS, 3)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    check_estimator(EvidentialMixture(max_clusters=2, covariance="shared", max_iter=20))


def test_it_passes_the_plugin_checks():
    check_plugin(hooks)


def test_the_example_has_four_segments_from_the_largest_and_its_strangers_are_outliers(shop):
    assert_allclose(np.bincount(shop.labels_), [200, 160, 140, 100], atol=12)
    strangers = (CUSTOMERS["orders a year"] > 100) | (CUSTOMERS["average basket"] > 800)
    outliers = shop.partition_.status("largest_mass") == "outlier"
    assert strangers.sum() == 4
    assert outliers[strangers].all()
    assert outliers.sum() <= 8
    assert shop.outlier_score_[strangers].min() > shop.outlier_score_[~strangers].max()


def test_fitted_rows_are_judged_as_new_rows_are(shop):
    some = CUSTOMERS[5:25]
    assert_allclose(shop.predict_mass(some).masses, shop.partition_.masses[5:25], atol=1e-6)
    assert_array_equal(shop.predict(some), shop.labels_[5:25])
    assert_allclose(shop.outlier_score(some), shop.outlier_score_[5:25], rtol=1e-6)


def test_units_and_category_names_change_nothing(shop):
    other = CUSTOMERS.assign(
        age=CUSTOMERS["age"] * 365 + 1e6,
        channel=CUSTOMERS["channel"].map({"app": "z", "store": "y", "web": "x"}),
    )
    other["average basket"] *= 1e-200
    assert_allclose(fit(other).partition_.masses, shop.partition_.masses, atol=1e-6)


def test_a_row_between_two_clusters_is_on_their_pair_and_a_far_one_on_the_empty_set(blobs):
    means = [BLOBS[k::3].mean(axis=0) for k in range(2)]
    path = np.linspace(*means, 401)
    torn = path[blobs.predict_mass(path).pignistic().max(axis=1).argmin()]
    masses = blobs.predict_mass([torn, [60, -60], [np.nan, np.nan]])
    assert masses[0][set(blobs.labels_[:2].tolist())] > 0.9
    assert masses[1][set()] > 0.99
    assert masses[2][{0, 1, 2}] == pytest.approx(1)


def test_a_row_that_lacks_the_telling_column_is_less_certain(blobs):
    lacks_first, lacks_second = blobs.predict_mass([[np.nan, 0], [0, np.nan]]).pignistic().max(1)
    assert lacks_first < 0.7
    assert lacks_second > 0.95


def test_each_column_says_what_it_alone_knows(blobs):
    said = blobs.explain([[0, 0], [np.nan, 14]])[:, :, blobs.labels_[:3]]
    assert said[0, 0, 0] > 0.95
    assert_allclose(said[0, 1], [0.5, 0.5, 0], atol=0.1)
    assert_allclose(said[1], [[1 / 3] * 3, [0, 0, 1]], atol=0.01)


def test_groups_that_hide_behind_a_correlation_are_found():
    rng, groups = np.random.default_rng(0), np.arange(300) % 2
    X = 5 * rng.normal(size=(300, 1)) + 0.3 * rng.normal(size=(300, 3))
    X[:, 0] += 2.5 * groups
    found = fit(X, 2)
    assert found.covariance_ != "independent"
    assert adjusted_rand_score(groups, found.labels_) > 0.95


def test_it_finds_the_species_of_iris():
    X, species = load_iris(return_X_y=True)
    assert adjusted_rand_score(species, fit(X, 3).labels_) > 0.88


def test_probabilities_are_the_true_ones_even_if_each_column_comes_thrice():
    rng, groups = np.random.default_rng(0), np.arange(1500) % 2
    answers = rng.random((1500, 6)) < np.where(groups, 0.8, 0.2)[:, None]
    true = 1 / (1 + 4.0 ** -np.abs(2 * answers.sum(axis=1) - 6))
    found = fit(np.tile(np.where(answers, "yes", "no"), 3), 2).partition_.pignistic().max(axis=1)
    assert np.abs(found - true).mean() < 0.02


@pytest.mark.parametrize("kind", ["normal", "uniform", "skewed", "categories", "ratings", "wide"])
def test_data_without_groups_gets_one_cluster_and_is_told_so(kind):
    rng = np.random.default_rng(0)
    X = {
        "normal": rng.normal(size=(300, 3)) @ rng.normal(size=(3, 3)),
        "uniform": rng.random((600, 2)),
        "skewed": rng.gamma(3, size=(600, 2)),
        "categories": rng.choice(["a", "b", "c"], (300, 5)),
        "ratings": rng.integers(5, size=(300, 3)),
        "wide": rng.normal(size=(20, 320)),
    }[kind]
    with pytest.warns(EvframeWarning, match="no groups") as caught:
        found = fit(X, max_clusters=5)
    assert found.n_clusters_ == 1
    assert caught[0].message.args[0].remedies[0].parameters == {"n_clusters": 2}
    assert (found.partition_.status("largest_mass") == "outlier").mean() < 0.01
    assert "has no groups" in _views.cluster_counts(found, None).caption


def test_the_count_goes_past_a_dozen_when_the_data_does():
    groups = np.arange(480) % 16
    X = 9 * np.column_stack(divmod(groups, 4)) + np.random.default_rng(0).normal(size=(480, 2))
    assert adjusted_rand_score(groups, fit(X, covariance="shared").labels_) == 1


def test_mostly_duplicated_ratings_form_groups_without_outliers():
    X = np.array([[1, 2, 1], [5, 5, 1], [4, 1, 5]])[np.arange(90) % 3]
    X[:15, 1] += np.array([1, -1, 1])[np.arange(15) % 3]
    found = fit(X)
    assert adjusted_rand_score(GROUPS[:90], found.labels_) == 1
    assert set(found.partition_.status("largest_mass")) == {"certain"}


def test_labels_name_the_clusters_and_choose_between_two_ways_to_split():
    rng, rows = np.random.default_rng(0), np.arange(400)
    loud, quiet = rows % 2, rows // 2 % 2
    X = rng.normal(size=(400, 2)) + np.column_stack([9 * loud, 5 * quiet])
    labels = [("no", "yes")[quiet[row]] if row < 40 else None for row in rows]
    labels[40] = {"no", "yes"}
    found = fit(X, 2, labels)
    assert adjusted_rand_score(loud, fit(X, 2).labels_) == 1
    assert found.partition_.frame.labels == ("no", "yes")
    assert (found.labels_ == quiet).mean() > 0.95


@pytest.mark.parametrize(
    ("name", "frame"), [("far", ("far", "other 1", "other 2")), (7.0, (0, 1, 7))]
)
def test_clusters_that_no_label_mentions_get_spare_names(name, frame):
    found = fit(BLOBS, labels=[np.nan, None, name, *[None] * 147], max_clusters=4)
    assert found.partition_.frame.labels == frame
    assert set(found.labels_[2::3]) == {frame.index(name)}


@pytest.mark.parametrize(
    ("X", "n_clusters", "labels", "message"),
    [
        (np.ones((9, 2)), 2, None, "1 distinct row cannot form 2"),
        ([[1, np.nan], [1, np.nan], [2, 3]], 3, None, "2 distinct rows cannot form 3"),
        (BLOBS, 0, None, "n_clusters"),
        (BLOBS, 2, GROUPS, "name 3 classes"),
        (BLOBS, 2, [1, 2], "2 entries for 150 rows"),
        (BLOBS, 2, "ab", "one column"),
        (BLOBS[:3], 2, [None, set(), 1], "row 1 is an empty set"),
        (BLOBS[:3], 2, [None, [None], 1], "row 1 holds None"),
    ],
)
def test_bad_input_is_refused_with_its_cause(X, n_clusters, labels, message):
    with pytest.raises(InputError, match=message):
        fit(X, n_clusters, labels)


@pytest.mark.parametrize("X", [BLOBS[:3], np.ones((20, 2)), np.full((9, 2), np.nan)])
def test_too_few_different_rows_are_one_cluster(X):
    with pytest.warns(EvframeWarning, match="too few different rows"):
        found = fit(X)
    assert set(found.partition_.status("largest_mass")) == {"certain"}


def test_constant_columns_blank_columns_and_blank_rows_say_nothing(blobs):
    padded = np.column_stack([np.ones(150), BLOBS, np.full(150, np.nan)])
    assert_array_equal(fit(padded, 3).partition_.masses, blobs.partition_.masses)
    found = fit(np.vstack([BLOBS, np.full((300, 2), np.nan)]), max_clusters=5)
    assert adjusted_rand_score(GROUPS, found.labels_[:150]) == 1


def test_one_column_with_a_wild_value_keeps_its_groups():
    found = fit(np.vstack([BLOBS[:, 1:], [[1e15]]]), 2)
    assert adjusted_rand_score(GROUPS == 2, found.labels_[:150]) == 1
    assert np.flatnonzero(found.partition_.status("largest_mass") == "outlier").tolist() == [150]


def test_a_large_table_is_fitted_on_a_sample_and_judged_in_blocks(monkeypatch):
    monkeypatch.setattr(estimator, "FITTING_ROWS", 60)
    whole = fit(BLOBS, 3)
    monkeypatch.setattr(estimator, "BLOCK_CELLS", 1)
    monkeypatch.setattr(_masses, "MOST_DENSE_CELLS", 1)
    assert_allclose(fit(BLOBS, 3).partition_.masses, whole.partition_.masses, atol=1e-5)
    assert adjusted_rand_score(GROUPS, whole.labels_) == 1


def test_the_counts_are_listed_with_the_chosen_one_first(shop, blobs):
    listing = _views.cluster_counts(shop, None)
    chosen, runner_up = listing.columns["Clusters"][:2]
    assert chosen == 4
    assert f"runner-up is {runner_up}" in listing.caption
    assert "was given" in _views.cluster_counts(blobs, None).caption


def test_a_row_is_explained_in_the_users_words(shop):
    row = int(np.flatnonzero(CUSTOMERS["age"].isna() & (CUSTOMERS["percent on sale"] > 60))[0])
    dataset = dataset_of(CUSTOMERS, label_names="ABCD", cell=lambda i, j: f"cell {i} {j}")
    lines = pd.DataFrame(_views.column_evidence(shop, dataset, row).columns).set_index("Column")
    assert lines.loc["percent on sale", ["Value", "Points to"]].tolist() == [f"cell {row} 3", "B"]
    assert lines.index[-1] == "age"
    assert lines.loc["age", "Points to"] == "none in particular"
