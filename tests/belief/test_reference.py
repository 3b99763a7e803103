import numpy as np
import pytest
from numpy.testing import assert_allclose

from evframe import CredalPartition, Frame, MassArray, MassFunction, combine, conflict
from tests.support import case_name, reference


def mass_function(n, entry):
    return MassFunction(Frame(range(n)), zip(map(set, entry["focal"]), entry["mass"], strict=True))


def vector(m):
    return [m[A] for A in m.frame.subsets()]


def multiplicative(m, weights):
    return [np.exp(-weights.get(A, 0)) for A in m.frame.subsets()]


def partition(c, focal, mass):
    return CredalPartition(Frame(range(c)), map(set, focal), mass)


VIEWS = {
    "bel": lambda m: m.bel(),
    "bel_normalized": lambda m: m.normalize().bel(),
    "pl": lambda m: m.pl(),
    "q": lambda m: m.commonality(),
    "b": lambda m: m.implicability(),
    "pignistic": lambda m: m.pignistic(),
    "contour": lambda m: m.contour(),
    "w": lambda m: multiplicative(m, m.conjunctive_weights()),
    "v": lambda m: multiplicative(m, m.disjunctive_weights()),
}


@pytest.mark.parametrize("case", reference("algebra")["transforms"], ids=case_name)
def test_transforms(case):
    m = mass_function(case["n"], case["m"])
    views = VIEWS | {"discounted": lambda m: vector(m.discount(1 - case["discount_rate"]))}
    for name, expected in case["expected"].items():
        assert_allclose(views[name](m), expected, rtol=1e-9, atol=1e-12, err_msg=name)
    for name, method in {
        "bel": m.bel,
        "pl": m.pl,
        "q": m.commonality,
        "b": m.implicability,
    }.items():
        assert_allclose([*map(method, m.frame.subsets())], case["expected"][name], atol=1e-12)


@pytest.mark.parametrize("case", reference("algebra")["combinations"], ids=case_name)
def test_combinations(case):
    sources = [mass_function(case["n"], entry) for entry in case["sources"]]
    assert_allclose(conflict(sources), case["conflict"], rtol=1e-9, atol=1e-12)
    for rule, expected in case["expected"].items():
        assert_allclose(
            vector(combine(sources, rule)), expected, rtol=1e-9, atol=1e-12, err_msg=rule
        )


@pytest.mark.parametrize("case", reference("eknn")["decisions"], ids=case_name)
def test_decisions(case):
    masses = MassArray(Frame(range(case["c"])), map(set, case["focal"]), case["mass"])
    for criterion, expected in case["expected_loss"].items():
        losses = masses.expected_loss(case["loss"], criterion, optimism=case["rho"])
        assert_allclose(losses, expected, rtol=0, atol=1e-10)
        decisions = masses.decide(case["loss"], criterion, optimism=case["rho"])
        assert decisions.tolist() == case["decision"][criterion]


@pytest.mark.parametrize("name", reference("partition_metrics")["partitions"])
def test_pairwise_masses(name):
    entry, pairs = (
        reference("partition_metrics")["partitions"][name],
        reference("partition_metrics")["pairs"],
    )
    credal = partition(entry["c"], entry["focal"], entry["mass"])
    listed, square = credal.pairwise(pairs), credal.pairwise()
    for part, expected in entry["pairwise"].items():
        assert_allclose(getattr(listed, part), expected, rtol=0, atol=1e-10)
        assert_allclose(getattr(square, part)[*np.transpose(pairs)], expected, rtol=0, atol=1e-10)
    assert_allclose(listed.bel, entry["pairwise"]["same"], atol=1e-10)
    assert_allclose(listed.pl, np.add(listed.bel, entry["pairwise"]["either"]), atol=1e-10)
    assert credal.mean_nonspecificity() == pytest.approx(entry["nonspecificity"], abs=1e-10)


def test_partition_summaries():
    (case,) = (case for case in reference("ecm")["cases"] if "summary" in case)
    credal, summary = partition(case["c"], case["focal"], case["mass"]), case["summary"]
    assert_allclose(credal.possibilistic(), summary["pl"], atol=1e-12)
    assert_allclose(credal.singletons(), summary["bel"], atol=1e-12)
    assert_allclose(credal.fuzzy(), summary["pignistic"], atol=1e-12)
    assert_allclose(credal.fuzzy("plausibility"), summary["plausibility_probability"], atol=1e-12)
    assert credal.hard().tolist() == np.argmax(summary["pignistic"], axis=1).tolist()
    assert np.flatnonzero(credal.status() == "outlier").tolist() == summary["outliers"]
    assert_allclose(credal.normalize().contour(), summary["pl_normalized"], atol=1e-12)
    for rule, key in [("largest_mass", "max_mass"), ("interval_dominance", "interval_dominance")]:
        for side, table in credal.rough(rule)._asdict().items():
            assert [np.flatnonzero(rows).tolist() for rows in table.T] == summary[f"{side}_{key}"]
