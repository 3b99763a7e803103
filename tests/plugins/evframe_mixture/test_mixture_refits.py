"""With resamples: clusters that come back, masses that carry ignorance, and labels that refine."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

from evframe import EvframeError, EvframeWarning
from evframe.files import Model
from evframe.learning import muted
from evframe_mixture import EvidentialMixture, _halves, _masses, _refining, _views
from evframe_mixture._model import Mixture
from evframe_mixture._refits import NO_PARTNER, Refit, Refits
from evframe_mixture._rows import Encoding

GROUPS = np.repeat([0, 1, 2], [70, 50, 30])
BLOBS = np.array([[0, 0], [9, 0], [4, 9]])[GROUPS] + np.random.default_rng(0).normal(size=(150, 2))


def fit(X, n_clusters="auto", labels=None, seed=0, **options):
    made = EvidentialMixture(n_clusters, n_resamples=8, random_state=seed, **options)
    return made.fit(X, labels=labels)


def two_bells(n_rows, seed):
    """At -2 and 2 in the first column, so the chance of the right one is expit(4 x)."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, 2)) + np.outer(rng.choice([-2, 2], n_rows), [1, 0])


def ranges(model, X, cluster):
    masses = model.predict_mass(X)
    return masses.singletons()[:, cluster], masses.contour()[:, cluster]


def questionnaire(n_rows, seed):
    """Eight skewed ratings of two traits, and no groups."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(n_rows, 2)).repeat([5, 3], axis=1)
    return (4.3 + traits + rng.normal(size=(n_rows, 8))).round().clip(1, 6)


@pytest.fixture(scope="module")
def blobs():
    return fit(BLOBS, max_clusters=5)


def test_groups_far_apart_are_sharp_stable_and_believed(blobs):
    assert_array_equal(blobs.labels_, GROUPS)
    assert blobs.sharp_
    assert blobs.stability_.min() > 0.9
    assert np.median(blobs.partition_.singletons().max(axis=1)) > 0.98
    listing = _views.cluster_counts(blobs, None)
    assert listing.columns["Clusters"][0] == 3
    assert "fit, separation and steadiness" in listing.caption


@pytest.mark.slow
def test_ranges_hold_the_true_chance_and_a_toss_up_narrows_with_the_rows():
    X = np.column_stack([np.linspace(-0.6, 0.6, 13), np.zeros(13)])
    truth, widths = expit(4 * X[:, 0]), {}
    for n_rows in (150, 3000):
        held = []
        for seed in range(25):
            model = EvidentialMixture(2, covariance="shared", n_resamples=12, random_state=seed)
            model.fit(two_bells(n_rows, seed))
            bel, pl = ranges(model, X, model.predict([[2, 0]])[0])
            held.append((bel <= truth) & (truth <= pl))
            widths.setdefault(n_rows, []).append((pl - bel)[6])
        assert np.mean(held) >= 0.8
    assert np.mean(widths[3000]) < min(0.2, 0.5 * np.mean(widths[150]))


def test_a_blank_widens_the_range_as_far_as_its_column_matters():
    model = fit(two_bells(1000, 0), 2, covariance="shared")
    bel, pl = ranges(model, [[0, 0], [0, np.nan], [np.nan, 0], [np.nan, np.nan]], 0)
    whole, without_noise, without_signal, empty = pl - bel
    assert whole < 0.3
    assert without_noise == pytest.approx(whole, abs=0.05)
    assert without_signal > 0.85
    assert empty == pytest.approx(1)


@pytest.mark.parametrize("c", [2, 3, 4, 7])
def test_the_masses_bet_as_the_probabilities_do_and_keep_the_beliefs(c):
    rng = np.random.default_rng(c)
    probabilities = rng.dirichlet(np.full(c, 0.5), 200)
    beliefs = probabilities * rng.random((200, c))
    sets = _masses.focal_sets(probabilities - beliefs)
    table = _masses.masses(probabilities, np.zeros(200), sets, beliefs)
    shares = np.array([[(k in A) / max(len(A), 1) for k in range(c)] for A in sets])
    assert table.min() > -1e-12
    assert_allclose(table @ shares, probabilities, atol=1e-12)
    assert np.all(table[:, 1 : c + 1] >= beliefs - 1e-12)


def line_of(means):
    means = np.array(means, dtype=float)[:, None]
    c = len(means)
    return Mixture(np.full(c, 1 / c), means, np.full((c, 1), 1e-3), np.ones((c, 0)), 300.0)


def test_rows_that_a_refit_splits_off_lose_their_share_of_belief():
    values = np.repeat([-1.0, -0.5, 1.0], [30, 10, 20])[:, None]
    encoding = Encoding.of(values, [None])._replace(centers=np.zeros(1), scales=np.ones(1))
    rows, ours = encoding.rows(values), line_of([-0.9, 1])
    refits = Refits.of(ours, [line_of([1, -0.9]), line_of([-0.5, 1, -1])], rows, 10**9)
    assert [refit.partners.tolist() for refit in refits.each] == [[1, 0], [NO_PARTNER, 1, 0]]
    assert_allclose(refits.stability(ours, rows), [(1 + 30 / 40) / 2, 1])
    own = np.array([values[:, 0] < 0, values[:, 0] > 0], dtype=float)
    chances, errors = refits.pooled(own, rows, 1.0)
    assert_allclose(chances[0, [0, 30, 40]], [1, (1 + 1 + 0.5) / 3, 0], atol=1e-6)
    assert errors[0] < 1e-3 < 0.3 < errors[30]


def test_rows_are_doubted_where_two_ways_to_group_them_are_as_good():
    corners = np.repeat([[0, 0], [0, 9], [9, 0], [9, 9]], 60, axis=0)
    with muted(EvframeWarning):
        model = fit(np.random.default_rng(0).normal(corners), 2)
    assert np.mean(model.partition_.pignistic().max(axis=1) > 0.9) <= 0.5


def test_a_cluster_that_shares_next_to_no_rows_stands_for_none():
    shared = np.array([[50, 40, 0], [0, 0, 30], [0, 1, 20]])
    assert Refit.matched(None, shared).partners.tolist() == [0, NO_PARTNER, 1]


def test_the_rand_index_is_scikit_learns():
    first, second = np.random.default_rng(0).integers(3, size=(2, 80)) + (np.arange(80) > 30)
    shared = np.eye(4)[first].T @ np.eye(4)[second]
    assert _halves.adjusted_rand(shared) == pytest.approx(adjusted_rand_score(first, second))


def test_arbitrary_cuts_through_a_ball_are_doubted():
    X = np.random.default_rng(0).normal(size=(400, 5))
    with pytest.warns(EvframeWarning, match="no sharp groups"):
        model = fit(X, 3)
    assert model.stability_.max() < 0.75  # none is stable, by Hennig's bound
    assert np.mean(model.partition_.pignistic().max(axis=1) > 0.9) < 0.1


@pytest.mark.slow
def test_a_questionnaire_is_cut_into_segments_that_come_back_on_other_respondents():
    with pytest.warns(EvframeWarning, match="no sharp groups"):
        first, second = (fit(questionnaire(900, seed), 3) for seed in (0, 1))
    new = questionnaire(500, 2)
    assert first.covariance_ == second.covariance_ == "spherical"
    assert adjusted_rand_score(first.predict(new), second.predict(new)) > 0.6
    assert np.bincount(first.labels_).min() > 150


def test_many_clusters_are_found_and_each_refit_is_announced(caplog):
    groups = np.arange(50).repeat(12)
    X = np.random.default_rng(0).normal(20 * np.column_stack(np.divmod(groups, 7)))
    with caplog.at_level("INFO", "evframe"):
        model = fit(X, 50)
    assert adjusted_rand_score(groups, model.labels_) > 0.98
    assert model.stability_.mean() > 0.9
    assert caplog.messages[1:] == [f"Refit {k} of 8." for k in range(1, 9)]


def labels_at(**rows):
    labels = [None] * len(BLOBS)
    for name, places in rows.items():
        for row in places:
            labels[row] = name
    return labels


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ({"keen": [80]}, ["A", "keen", "C"]),
        ({"C": [0]}, ["A", "B", "C"]),
        ({"B": [0, 1, 2, 3, 4]}, ["A", "B", "C"]),
        ({"D": [140]}, ["A", "B", "D"]),
        ({"B": range(4), "A": range(80, 84)}, ["A", "B", "C"]),
        ({"B": range(6), "A": range(80, 86)}, ["B", "A", "C"]),
        ({"B": range(6), "M": range(140, 146)}, ["B", "A", "M"]),
    ],
)
def test_a_few_labels_keep_the_clusters_and_their_names(given, names):
    labels = labels_at(**given)
    model, told = fit(BLOBS, labels=labels, max_clusters=5), np.not_equal(labels, None)
    assert [*model.frame_] == names
    assert_array_equal(model.labels_[~told], GROUPS[~told])
    assert [names[k] for k in model.labels_[told]] == [*filter(None, labels)]
    assert_allclose(model.partition_.singletons().max(axis=1)[told], 1, atol=0.01)


def test_many_labels_that_divide_a_cluster_get_a_new_one():
    upper = np.argsort(-BLOBS[:70, 1])
    model = fit(BLOBS, labels=labels_at(north=upper[:8], south=upper[-8:]), max_clusters=5)
    found = np.array(model.frame_.labels)[model.labels_]
    assert {*found[:70]} == {"north", "south"}
    assert ({*found[70:120]}, {*found[120:]}) == ({"B"}, {"C"})


def test_labels_that_are_numbers_keep_the_numbers():
    frame, order = _refining.keep_names([2], [2, 0, 1])
    assert ([*frame], order) == ([0, 1, 2], [1, 2, 0])


def test_a_stored_model_answers_as_before_and_a_damaged_one_is_refused(blobs):
    stored = Model.from_estimator(blobs)
    assert_array_equal(stored.estimator().predict_mass(BLOBS).masses, blobs.partition_.masses)
    damages = (
        lambda refits: refits["each"][0].update(partners=np.array([0, 1, 3])),
        lambda refits: refits["each"][0].update(partners=np.array([0, 1])),
        lambda refits: refits["each"][1]["model"].update(means=np.zeros((3, 5))),
        lambda refits: refits.update(n_rows=0),
        lambda refits: refits.clear(),
    )
    for damage in damages:
        state = copy.deepcopy(dict(stored.state))
        damage(state["refits_"])
        with pytest.raises(EvframeError, match="refits_"):
            EvidentialMixture(**stored.parameters).from_state(state)


@pytest.mark.parametrize("n_rows", [2, 3, 5, 9])
@pytest.mark.parametrize("n_clusters", ["auto", 2])
def test_tiny_tables_get_valid_masses(n_rows, n_clusters):
    X = BLOBS[:: 150 // n_rows][:n_rows]
    with muted(EvframeWarning):
        for labels in (None, ["x", *[None] * (n_rows - 2), "y"]):
            assert_allclose(fit(X, n_clusters, labels).partition_.masses.sum(axis=1), 1)
