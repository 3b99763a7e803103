import copy
import re
import threading
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.utils.estimator_checks import parametrize_with_checks

from evframe import CredalPartition, EvframeWarning, Frame, InputError, TooLargeError
from evframe.learning import Cancelled, PairwiseProblem, listen_to_progress
from evframe.plugin import Dataset
from evframe_bootstrap import BootstrapClustering, _advice, _resampling, _solver, hooks
from tests.support import assert_valid, reference

IRIS, SPECIES = load_iris(return_X_y=True)
REFERENCE = reference("bootstrap")
SHAPES = ["full", "tied", "diag", "spherical"]


def quick(n_clusters=3, **options):
    defaults = {"n_resamples": 40, "n_init": 3, "random_state": 0}
    return BootstrapClustering(n_clusters, **defaults | options)


def misfit(partition, lower, upper):
    pairwise = partition.pairwise()
    return np.triu((pairwise.bel - lower) ** 2 + (pairwise.pl - upper) ** 2, 1).sum()


@pytest.fixture(scope="module")
def iris_fit():
    return BootstrapClustering(random_state=0).fit(IRIS)


@pytest.mark.filterwarnings("ignore::evframe.EvframeWarning")
@parametrize_with_checks([BootstrapClustering(n_resamples=20, n_init=2)])
@pytest.mark.conventions
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("case", REFERENCE["fits"], ids=lambda case: case["focal_type"])
def test_reaches_the_reference_objective_from_its_intervals(case):
    bounds = np.stack([REFERENCE["lower"], REFERENCE["upper"]], axis=-1)
    problem = PairwiseProblem(_solver.interval_forms(case["focal"]), lambda i, j: bounds[i, j], 30)
    start = PairwiseProblem.start(case["focal"], np.eye(3)[REFERENCE["y"]])
    masses = problem.solve(start, tol=BootstrapClustering().tol).masses
    found = misfit(CredalPartition(Frame(range(3)), case["focal"], masses), *bounds.T)
    assert found <= case["objective_polished"] * (1 + 1e-4)


def test_intervals_match_a_plain_loop_over_the_same_resamples(monkeypatch):
    X, random = np.array(REFERENCE["X"]), np.random.default_rng(0)
    counts = random.multinomial(30, np.full(30, 1 / 30), size=21)
    draws = iter(counts)
    monkeypatch.setattr(_resampling, "draw_counts", lambda n, seed: next(draws))
    options = {"covariance_type": "tied", "tol": 1e-10, "max_iter": 5000, "random_state": 0}
    whole, probabilities = GaussianMixture(3, n_init=5, **options).fit(X), []
    for count in counts:
        refit = copy.deepcopy(whole).set_params(warm_start=True).fit(X.repeat(count, axis=0))
        probabilities.append(refit.predict_proba(X) @ refit.predict_proba(X).T)
    found = quick(n_resamples=21, **options).fit(X).confidence_intervals()
    assert_allclose(found, np.quantile(probabilities, [0.05, 0.95], axis=0), atol=1e-3)


@pytest.mark.filterwarnings("error")
def test_ordinary_data_draws_no_warning():
    assert quick().fit(IRIS).converged_


def test_iris_at_the_defaults(iris_fit):
    assert adjusted_rand_score(SPECIES, iris_fit.labels_) >= 0.88
    assert_valid(iris_fit.partition_)
    assert [*map(len, iris_fit.partition_.focal_sets)] == [1, 1, 1, 2, 2, 2, 3]
    assert (iris_fit.converged_, iris_fit.n_collapsed_, iris_fit.n_partners_) == (True, 0, 149)
    assert_allclose(iris_fit.cluster_centers_[iris_fit.labels_[0]], IRIS[:50].mean(axis=0))
    expected = misfit(iris_fit.partition_, *iris_fit.confidence_intervals())
    assert iris_fit.objective_ == pytest.approx(expected)


@pytest.mark.parametrize(("n_resamples", "confidence"), [(20, 0.9), (41, 0.95), (3, 0.01)])
def test_intervals_are_percentiles_of_the_resampled_probabilities(n_resamples, confidence):
    model = quick(n_resamples=n_resamples, confidence=confidence).fit(IRIS)
    pairs = np.random.default_rng(0).integers(150, size=(700, 2))
    values = model.resampled_probabilities(pairs)
    expected = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2], axis=1)
    assert values.shape == (700, n_resamples)
    assert_allclose(model.confidence_intervals(pairs), expected, atol=1e-12)
    assert_allclose([table[*pairs.T] for table in model.confidence_intervals()], expected, 0, 1e-9)
    assert np.shape(model.confidence_intervals([])) == (2, 0)


def test_intervals_narrow_with_the_root_of_the_number_of_rows():
    def width(n, seed):
        X, _ = make_blobs(n, centers=[[0, 0], [0, 3]], random_state=seed)
        model = quick(2, covariance_type="tied", n_resamples=100, n_partners=4).fit(X)
        lower, upper = model.confidence_intervals(np.arange(n).reshape(-1, 2))
        return np.mean(upper - lower)

    small, large = (np.mean([width(n, seed) for seed in range(6)]) for n in (200, 1800))
    assert small / large == pytest.approx(3, rel=0.25)


def test_sampled_partners_come_close_to_all_pairs(iris_fit):
    sampled = BootstrapClustering(n_partners=60, random_state=0).fit(IRIS)
    assert sampled.n_partners_ == 60
    assert misfit(sampled.partition_, *iris_fit.confidence_intervals()) < 1.3 * iris_fit.objective_


def test_predictions_on_the_fitted_rows_repeat_the_partition(iris_fit, monkeypatch):
    monkeypatch.setattr(_solver, "ROWS_PER_BLOCK", 64)
    assert_allclose(iris_fit.predict_mass(IRIS).masses, iris_fit.partition_.masses, atol=0.05)
    assert_array_equal(iris_fit.predict(IRIS[::10]), iris_fit.labels_[::10])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "changed",
    [IRIS * 1e-6, IRIS * 1e6, IRIS + 1e9, np.column_stack([IRIS, np.full(150, 0.1)])],
    ids=["small", "large", "shifted", "constant column"],
)
def test_unit_origin_and_constant_columns_change_nothing(changed, shape):
    plain, other = (quick(covariance_type=shape).fit(X) for X in (IRIS, changed))
    assert_allclose(other.partition_.masses, plain.partition_.masses, atol=1e-5)
    assert_allclose(other.predict_mass(changed).masses, plain.predict_mass(IRIS).masses, atol=1e-5)


def test_a_collinear_column_is_regularised_and_pointed_out():
    with pytest.warns(EvframeWarning, match="only 4 of 5 directions"):
        model = quick(n_init=10).fit(np.column_stack([IRIS, 2 * IRIS[:, 0]]))
    assert adjusted_rand_score(SPECIES, model.labels_) >= 0.88
    assert model.n_collapsed_ == 0


def test_more_columns_than_rows_are_regularised_and_pointed_out():
    with pytest.warns(EvframeWarning, match="too flat|directions"):
        assert_valid(quick().fit(np.random.default_rng(0).normal(size=(6, 20))).partition_)


def test_collapsed_components_are_counted():
    small = 8 + np.array([[0.5, 0], [-0.5, 0.2], [0, 0.7], [0.1, -0.6]])
    X = np.vstack([np.random.default_rng(0).normal(size=(30, 2)), small])
    with pytest.warns(EvframeWarning, match="of 2000 resamples") as caught:
        model = quick(2, n_resamples=2000).fit(X)
    assert f"In {model.n_collapsed_} of" in str(caught[0].message)
    assert model.n_collapsed_ / 2000 == pytest.approx(0.4603117798, abs=0.035)
    lower, upper = model.confidence_intervals()
    assert np.all((lower >= 0) & (lower <= upper) & (upper <= 1))
    assert_valid(model.partition_)


@pytest.mark.parametrize("shape", SHAPES)
def test_one_column_and_far_rows(shape):
    X, y = make_blobs(60, centers=[[0], [9]], random_state=0)
    model = quick(2, covariance_type=shape).fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert_valid(model.predict_mass([[50], [-1e6], [1e300]]))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("X", [IRIS, IRIS[:1], np.ones((5, 2))], ids=["iris", "one row", "equal"])
def test_one_cluster_holds_everything(X, shape):
    model = quick(1, covariance_type=shape).fit(X)
    assert_array_equal(model.partition_.mass(0), 1)
    assert_allclose(model.confidence_intervals(), 1)
    assert_allclose(model.cluster_centers_[0], X.mean(axis=0))


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.where(np.arange(600).reshape(-1, 4) == 30, np.nan, IRIS), {}, "row 7, column 2"),
        (np.where(np.arange(600).reshape(-1, 4) == 30, np.inf, IRIS), {}, "row 7, column 2"),
        (np.repeat([[0, 0], [1, 1]], 5, axis=0), {}, "2 distinct rows"),
        (IRIS, {"n_resamples": 19}, "19 resamples .* 0.9. .* at least 20"),
        (IRIS, {"confidence": 0.999}, "at least 2000"),
        (IRIS, {"confidence": 1}, "confidence must be"),
        (IRIS, {"covariance_type": "round"}, "covariance_type must be"),
        (IRIS, {"n_jobs": 0}, "n_jobs"),
        (IRIS, {"n_clusters": 20, "focal_sets": "full"}, "1,048,576 focal sets"),
        (IRIS, {"n_resamples": 10**7}, "36.0 GB"),
        (np.eye(3, 2000), {}, "2,000 columns .* 'diag'"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(InputError, match=message):
        BootstrapClustering(**options).fit(X)


def test_bad_requests_for_intervals_are_named(iris_fit, monkeypatch):
    with pytest.raises(NotFittedError):
        BootstrapClustering().confidence_intervals()
    with pytest.raises(InputError, match=re.escape("(3, 150)")):
        iris_fit.confidence_intervals([(3, 150)])
    monkeypatch.setattr(_advice, "MAX_BYTES", 1e5)
    with pytest.raises(TooLargeError, match="150 rows"):
        iris_fit.confidence_intervals()


def test_an_unfinished_fit_says_so():
    with pytest.warns(ConvergenceWarning, match="still changing"):
        model = quick(max_iter=2).fit(IRIS)
    assert not model.converged_
    assert_valid(model.partition_)


def test_the_seed_decides_and_threads_do_not(iris_fit):
    assert BootstrapClustering(random_state=0, n_jobs=1).fit(IRIS).partition_ == iris_fit.partition_
    assert BootstrapClustering(random_state=1).fit(IRIS).objective_ != iris_fit.objective_


def test_resampling_says_how_far_it_is():
    reports = []
    with listen_to_progress(lambda *report: reports.append(report)):
        quick(n_resamples=250, n_jobs=1).fit(IRIS)
    assert [step for step, objective in reports if step and objective is None] == [1, 101, 201]


def test_resampling_can_be_cancelled():
    def cancel(iteration, objective):
        if threading.current_thread() is not threading.main_thread():
            raise Cancelled

    with listen_to_progress(cancel), pytest.raises(Cancelled):
        BootstrapClustering(n_resamples=10_000, n_jobs=2).fit(IRIS)


def test_state_restores_every_answer(iris_fit):
    restored = BootstrapClustering(**iris_fit.get_params()).from_state(iris_fit.to_state())
    assert restored.predict_mass(IRIS[::9]) == iris_fit.predict_mass(IRIS[::9])
    assert_array_equal(restored.confidence_intervals(), iris_fit.confidence_intervals())


@pytest.mark.slow
def test_resamples_run_on_a_dask_cluster(iris_fit):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            model = BootstrapClustering(random_state=0).fit(IRIS)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) >= 2
    assert_allclose(model.partition_.masses, iris_fit.partition_.masses, atol=1e-8)


def test_the_example_with_its_plot_and_view():
    (example,), (algorithm,) = hooks.evframe_datasets(), hooks.evframe_algorithms()
    table = example.load()
    names, orchards = table.pop(example.id), table.pop(example.target)
    X = np.column_stack([*table.values()])
    model = BootstrapClustering(**example.parameters, random_state=0).fit(X)
    dataset = Dataset(X, [*table], names, np.arange(len(X)))
    assert adjusted_rand_score(orchards, model.labels_) > 0.75

    assert not list(hooks.evframe_plots(model, dataset, SimpleNamespace(algorithm="ecm")))
    (plot,) = hooks.evframe_plots(model, dataset, SimpleNamespace(algorithm="bootstrap"))
    belief, plausibility, _ = plot.layers
    assert np.all(belief.x <= plausibility.x)
    assert max(np.abs(layer.y - layer.x).mean() for layer in (belief, plausibility)) < 0.02

    doubtful = int(model.partition_.nonspecificity().argmax())
    view = algorithm.views[0].load()(model, dataset, pair=(0, doubtful))
    bars, interval, _ = view.layers
    assert f"Apple 1 and Apple {doubtful + 1}" in view.title
    assert bars.ends.sum() == model.n_resamples
    assert_allclose(interval.x, np.ravel(model.confidence_intervals([(0, doubtful)])))
