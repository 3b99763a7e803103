import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import haversine_distances
from threadpoolctl import threadpool_info

from evframe import InputError
from evframe.learning import Cancelled, NeighborIndex, listen_to_progress


def rows(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


def assert_nearest(found, table, count):
    distances, neighbors = found
    assert_allclose(distances, np.sort(table, axis=1)[:, :count], rtol=1e-9, atol=1e-12)
    assert_allclose(distances, np.take_along_axis(table, neighbors, 1), rtol=1e-9, atol=1e-12)
    assert all(len(set(row)) == count for row in neighbors)


def no_triangle(a, b):
    return np.abs(a - b).sum() ** 3


@pytest.mark.parametrize("width", [3, 20])
@pytest.mark.parametrize(
    ("metric", "scipy_metric", "params"),
    [
        *[(name, name, {}) for name in ("euclidean", "sqeuclidean", "chebyshev", "cosine")],
        *[(name, name, {}) for name in ("correlation", "canberra", "braycurtis", "minkowski")],
        ("manhattan", "cityblock", {}),
        ("infinity", "chebyshev", {}),
        ("minkowski", "minkowski", {"p": 3}),
        (no_triangle, no_triangle, {}),
    ],
)
def test_metrics_agree_with_a_table_of_all_distances(metric, scipy_metric, params, width):
    X, new = rows(50, width) + 5, rows(7, width, 1) + 5
    index, table = (
        NeighborIndex(X, metric, metric_params=params),
        cdist(X, X, scipy_metric, **params),
    )
    assert_nearest(index.query(new, 4), cdist(new, X, scipy_metric, **params), 4)
    assert_nearest(index.leave_one_out(4), table + np.diag([np.inf] * 50), 4)
    expected = (pdist(X[10:30], scipy_metric, **params) ** 2).mean()
    assert index.mean_squared_distance(np.arange(10, 30)) == pytest.approx(expected)


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_standardised_metrics_use_the_indexed_rows_or_the_given_parameters(metric, given):
    X, new = rows(60, 3) @ rows(3, 3, 2), rows(5, 3, 1)
    source = new if given else X
    inverse = np.linalg.inv(np.cov(source.T))
    params = {"V": source.var(0, ddof=1)} if metric == "seuclidean" else {"VI": inverse}
    index = NeighborIndex(X, metric, metric_params=params if given else None)
    assert_nearest(index.query(new, 3), cdist(new, X, metric, **params), 3)


def test_mahalanobis_ignores_constant_and_collinear_columns():
    X = rows(40, 3)
    padded = np.column_stack([X, np.full(40, 0.1), 2 * X[:, 0]])
    table = cdist(X, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))
    assert_nearest(NeighborIndex(padded, "mahalanobis").query(padded, 3), table, 3)


def test_boolean_and_spherical_metrics(recwarn):
    flags, places = (rows(30, 12) > 0).astype(float), rows(30, 2) / 3
    assert_nearest(NeighborIndex(flags, "dice").query(flags, 3), cdist(flags, flags, "dice"), 3)
    found = NeighborIndex(places, "haversine").query(places, 3)
    assert_nearest(found, haversine_distances(places), 3)
    assert not recwarn


def test_precomputed_distances():
    X, new = rows(40, 2), rows(6, 2, 1)
    table = cdist(X, X)
    index = NeighborIndex(table, "precomputed")
    assert_nearest(index.leave_one_out(39), cdist(X, X) + np.diag([np.inf] * 40), 39)
    assert index.mean_squared_distance() == pytest.approx((pdist(X) ** 2).mean())
    assert_array_equal(table, cdist(X, X))
    bare = NeighborIndex(np.empty((40, 0)), "precomputed")
    assert_nearest(bare.query(cdist(new, X), 5), cdist(new, X), 5)


@pytest.mark.parametrize("width", [1, 20])
@pytest.mark.parametrize("count", [1, 3])
def test_a_row_leaves_out_itself_and_not_its_duplicates(width, count):
    X = np.repeat(rows(4, width), 6, axis=0)
    distances, neighbors = NeighborIndex(X).leave_one_out(count)
    own = np.arange(24)[:, None]
    assert (distances == 0).all()
    assert (neighbors != own).all()
    assert (neighbors // 6 == own // 6).all()


def test_exclude_leaves_out_one_position_or_none():
    index = NeighborIndex(np.array([[0.0], [1], [3], [7]]))
    _, neighbors = index.query(np.zeros((3, 1)), 2, exclude=[0, 1, -1])
    assert neighbors.tolist() == [[1, 2], [0, 2], [0, 1]]


@pytest.mark.parametrize("width", [3, 40])
def test_a_far_origin_changes_nothing(width):
    X = rows(80, width)
    plain, moved = NeighborIndex(X).leave_one_out(5), NeighborIndex(X + 1e9).leave_one_out(5)
    assert_array_equal(moved[1], plain[1])
    assert_allclose(moved[0], plain[0], atol=1e-6)


@pytest.mark.parametrize("width", [2, 16])
def test_ties_fall_alike_on_any_number_of_threads(width):
    X, before = rows(2500, width).round(), threadpool_info()
    one, two = (NeighborIndex(X, n_jobs=n_jobs).leave_one_out(6) for n_jobs in (1, 2))
    assert_array_equal(one[1], two[1])
    assert_nearest([part[-20:] for part in two], cdist(X[-20:], X) + 99 * np.eye(20, 2500, 2480), 6)
    assert threadpool_info()[: len(before)] == before


def test_a_long_search_reports_and_can_be_cancelled():
    index, reports = NeighborIndex(rows(5000, 2), n_jobs=2), []
    with listen_to_progress(lambda *report: reports.append(report)):
        index.leave_one_out(2)
    assert len(reports) >= 4

    def cancel(*_):
        raise Cancelled

    with listen_to_progress(cancel), pytest.raises(Cancelled):
        index.leave_one_out(2)


FLAT_ROW = np.array([[1.0, 2, 4], [3, 1, 2], [2, 5, 1], [7, 7, 7]])


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: NeighborIndex(rows(5, 2), "euclid"), "Did you mean 'euclidean'"),
        (lambda: NeighborIndex(rows(5, 2), n_jobs=0), "n_jobs cannot be 0"),
        (lambda: NeighborIndex(rows(5, 2)).leave_one_out(5), "5 neighbours among 4 other rows"),
        (lambda: NeighborIndex(rows(5, 2)).query(rows(1, 2), 6), "6 neighbours among 5 rows"),
        (lambda: NeighborIndex(rows(5, 2)).query(rows(2, 2), 1, exclude=[0]), "each of the 2"),
        (lambda: NeighborIndex(rows(5, 3), "haversine"), "2 dimensions"),
        (lambda: NeighborIndex(rows(5, 2) * 1e200), "Rescale"),
        (lambda: NeighborIndex(rows(5, 2) * 1e-200), "Rescale"),
        (lambda: NeighborIndex(FLAT_ROW, "correlation").leave_one_out(1), r"NaN\) for row 3"),
        (lambda: NeighborIndex(np.ones((2, 3)), "precomputed"), "must be square"),
        (lambda: NeighborIndex(np.eye(2), "precomputed").query(-np.eye(2), 1), "row 0, column 0"),
    ],
)
def test_bad_input(work, message):
    with pytest.raises(InputError, match=message):
        work()


def test_a_row_too_far_for_its_distances_to_be_squared_has_neighbours_at_infinity():
    distances, neighbors = NeighborIndex(np.eye(3)).query(np.array([[1e200, 0, 0]]), 2)
    assert np.isinf(distances).all()
    assert ((neighbors >= 0) & (neighbors < 3)).all()


@pytest.mark.parametrize("n_columns", [3, 20])
def test_a_search_among_some_rows_keeps_the_variances_of_all(n_columns):
    X = np.random.default_rng(0).exponential(size=(40, n_columns))
    among = np.arange(39, 0, -3)
    distances, neighbors = NeighborIndex(X, "seuclidean", among=among).query(X, 4)
    scaled = X / X.std(axis=0, ddof=1)
    table = np.linalg.norm(scaled[:, None] - scaled[among], axis=2)
    np.testing.assert_array_equal(neighbors, among[table.argsort(axis=1)[:, :4]])
    np.testing.assert_allclose(distances, np.sort(table)[:, :4], atol=1e-12)


def test_precomputed_ties_go_to_the_first_rows():
    table = np.random.default_rng(0).integers(1, 4, (30, 400)).astype(float)
    _, found = NeighborIndex(np.empty((400, 0)), "precomputed").query(table, 150)
    assert found.tolist() == [sorted(range(400), key=row.__getitem__)[:150] for row in table]
