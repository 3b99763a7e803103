from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from evframe.plugin import Dataset
from evframe_eknnclus import EKNNClus, hooks
from tests.support import case_name, reference

(ALGORITHM,) = hooks.evframe_algorithms()


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize("case", reference("eknnclus")["cases"], ids=case_name)
def test_rows_are_explained_by_the_neighbours_and_weights_of_evclust(case, metric):
    X = np.array(case["X"]) if metric == "euclidean" else cdist(case["X"], case["X"])
    model = EKNNClus(case["K"], metric=metric, quantile=case["q"], power=case["b"]).fit(X)
    dataset = Dataset(X, [], [f"#{row}" for row in range(len(X))], np.arange(len(X)))
    for row, neighbors in enumerate(case["neighbors"]):
        listing = ALGORITHM.views[0].load()(model, dataset, row=row)
        assert listing.rows.tolist() == neighbors
        assert listing.columns["Row"][0] == f"#{neighbors[0]}"
        assert_allclose(listing.columns["Weight"], case["W"][row], rtol=1e-8, atol=1e-10)


def test_the_example_and_its_energy_curves():
    (source,) = hooks.evframe_datasets()
    table = source.load()
    villages, X = table.pop(source.target), scale(np.column_stack([*table.values()]))
    model = ALGORITHM.load()(random_state=0).fit(X)
    assert model.n_clusters_ == 7
    assert adjusted_rand_score(villages, model.labels_) > 0.95

    assert not [*hooks.evframe_plots(None, None, SimpleNamespace(algorithm="ecm"))]
    (plot,) = hooks.evframe_plots(model, None, SimpleNamespace(algorithm="eknnclus"))
    assert [line.y[0] for line in plot.layers] == [0] * 5
    assert (plot.layers[-1].label, plot.layers[-1].y[-1]) == ("Kept run", model.objective_)


def test_neighbours_are_listed_under_the_users_names_for_the_clusters():
    X = np.array([[0], [0.1], [0.2], [0.3], [5], [5.1], [5.2]])
    model = EKNNClus(2, random_state=0).fit(X)
    dataset = Dataset(X, ["x"], list("pqrstuv"), np.arange(7), label_names=["A", "B"])
    assert ALGORITHM.views[0].load()(model, dataset, row=5).columns["Cluster"] == ["B", "B"]
