"""Against the R package evclust."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evframe import Frame
from evframe.learning import RowBlocks
from evframe_ecm import ECM, Criterion, Prototypes, Solver
from tests.support import case_name, columns, reference, reference_features

EUCLIDEAN, ADAPTIVE = reference("ecm"), reference("adaptive_metric")


def model_for(case, centers, **settings):
    shared = {name: case[name] for name in ("alpha", "beta", "delta")}
    return ECM(len(centers), init=centers, **{"focal_sets": case["focal"], **shared, **settings})


@pytest.mark.parametrize("case", EUCLIDEAN["cases"], ids=case_name)
def test_the_first_iteration(case):
    X, first = reference_features(EUCLIDEAN["datasets"][case["dataset"]]), case["first_iteration"]
    at_start = model_for(case, case["g0"], max_iter=0).fit(X)
    assert at_start.objective_ == pytest.approx(first["J"], rel=1e-9)
    moved = model_for(case, case["g0"], max_iter=1, tol=0).fit(X)
    assert_allclose(moved.cluster_centers_, first["prototypes"], rtol=1e-9)


@pytest.mark.parametrize("plain", [True, False], ids=["plain", "accelerated"])
@pytest.mark.parametrize("case", EUCLIDEAN["cases"], ids=case_name)
def test_the_fixed_point(case, plain):
    X = reference_features(EUCLIDEAN["datasets"][case["dataset"]])
    settings = {"tol": 0, "max_iter": case["iterations"]} if plain else {"tol": 1e-14}
    if case["include_frame"] and case["pairs"] is None:
        settings["focal_sets"] = case["focal_type"]
    ecm = model_for(case, case["g0"], **settings).fit(X)
    assert ecm.partition_.focal_sets == tuple(map(frozenset, case["focal"]))
    assert_allclose(columns(ecm.partition_, case["focal"]), case["mass"], rtol=0, atol=1e-5)
    assert_allclose(ecm.cluster_centers_, case["prototypes"], rtol=0, atol=1e-5)
    assert ecm.objective_ == pytest.approx(case["J"], rel=1e-9)
    assert ecm.partition_.mean_nonspecificity() == pytest.approx(case["nonspecificity"], abs=1e-5)


def test_acceleration_halves_the_iterations_of_a_slow_case():
    case = max(EUCLIDEAN["cases"], key=lambda case: case["iterations"])
    X = reference_features(EUCLIDEAN["datasets"][case["dataset"]])
    ecm = model_for(case, case["g0"], tol=1e-12 / case["J"]).fit(X)
    assert ecm.n_iter_ <= case["iterations"] / 2


@pytest.mark.parametrize("case", ADAPTIVE["cases"], ids=case_name)
def test_the_adaptive_step(case):
    X = reference_features(ADAPTIVE["datasets"][case["dataset"]])
    masses, centers = np.array(case["mass"]), case["prototypes"]
    model = model_for(case, centers, metric="adaptive", max_iter=1, tol=0)
    solver = Solver(RowBlocks(X), model.get_params())

    def given_masses(prototypes):
        return solver.criterion.sums_of(prototypes, X, masses)

    (start,), close = solver.starts, {"rtol": 1e-8, "atol": 1e-10}
    solution = solver.alternate(given_masses, start)
    assert_allclose(solution.prototypes.metrics, case["S"], **close)
    assert_allclose(solution.prototypes.centers, case["next_prototypes"], **close)
    stretched = Prototypes.at(centers, case["S"])
    assert_allclose(
        [given_masses(start).objective, given_masses(stretched).objective, solution.objective],
        [case["J_identity"], case["J_after_S"], case["J_after_prototypes"]],
        **close,
    )
    squares = Criterion(Frame(range(len(centers))), case["focal"][1:], alpha=0).costs(stretched, X)
    assert_allclose(squares, case["d2"], **close)
