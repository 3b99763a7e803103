"""Masses from data, weighted criteria and networks."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from evframe import (
    Frame,
    InputError,
    MassArray,
    MassFunction,
    TooLargeError,
    combine,
    marginal,
    rank_alternatives,
)
from tests.support import case_name, reference

PARTS = Frame(["bearing", "gear", "shaft"])


def test_pandas_labels_decide_and_not_their_order():
    values = pd.Series({"shaft": 1.0, "gear": 0.0, "bearing": 0.0})
    assert MassFunction.bayesian(PARTS, values)["shaft"] == 1
    assert MassFunction.consonant(PARTS, values)["shaft"] == 1
    assert MassArray.bayesian(PARTS, values.to_frame().T)[0]["shaft"] == 1
    assert MassFunction.bayesian(PARTS, 4 * values, rescale=True)["shaft"] == 1
    with pytest.raises(InputError, match="'belt'"):
        MassFunction.bayesian(PARTS, pd.Series({"gear": 0.5, "belt": 0.5}))


def test_an_array_of_masses_is_an_array_of_numbers():
    masses = MassArray.bayesian(PARTS, [[0.2, 0.3, 0.5]])
    assert np.asarray(masses).tolist() == [[0.2, 0.3, 0.5]]


def test_counts_leave_room_for_what_was_not_seen():
    m = MassFunction.from_counts(PARTS, {"gear": 6, "shaft": 2})
    assert (m["gear"], m["shaft"], m[PARTS.omega]) == approx((0.6, 0.2, 0.2))
    m = MassFunction.from_dirichlet(PARTS, [1, 6, 3])
    assert m.pignistic() == approx([0.1, 0.6, 0.3])
    assert m[PARTS.omega] == approx(0.3)


@pytest.mark.parametrize("seed", range(5))
def test_likelihoods_follow_the_generalised_bayesian_theorem(seed):
    likelihoods = dict(zip(PARTS, np.random.default_rng(seed).random(3), strict=True))
    m = MassFunction.from_likelihoods(PARTS, likelihoods)
    conflict = math.prod(1 - value for value in likelihoods.values())
    for size in (1, 2, 3):
        for A in itertools.combinations(PARTS, size):
            product = math.prod(v if label in A else 1 - v for label, v in likelihoods.items())
            assert m[set(A)] == approx(product / (1 - conflict))


def test_an_answer_is_worth_its_column_of_the_confusion_matrix():
    m = MassFunction.from_confusion(PARTS, [[8, 2, 0], [1, 3, 0], [5, 0, 5]], "bearing")
    assert m.contour() / m.contour().max() == approx(np.array([0.8, 0.25, 0.5]) / 0.8)


def test_operators_are_the_conjunctive_and_disjunctive_combinations():
    a, b = MassFunction.simple(PARTS, "gear", 0.6), MassFunction.simple(PARTS, "shaft", 0.5)
    assert (a & b)["gear"] == approx(0.3 / 0.7) or (a & b)[set()] == approx(0.3)
    assert (a | b)[{"gear", "shaft"}] == approx(0.3)


def test_weights_are_shares_in_a_mean_and_discounts_in_dempsters_rule():
    gear, shaft = (MassFunction.logical(PARTS, label) for label in ("gear", "shaft"))
    sources = {"ear": gear, "probe": shaft}
    assert combine(sources, "mean", weights={"probe": 3, "ear": 1})["shaft"] == approx(0.75)
    assert combine([gear] * 3, weights=[0.5, 0.3, 0.2])["gear"] == approx(0.72)
    assert combine([gear] * 3, "evidential_reasoning", weights=[0.5, 0.3, 0.2])["gear"] == approx(1)


@pytest.mark.parametrize("case", reference("evidential_reasoning")["cases"], ids=case_name)
def test_evidential_reasoning_gives_the_reference_values(case):
    grades = Frame(range(len(case["beliefs"][0])))
    sources = [
        MassFunction(grades, {**dict(enumerate(beliefs)), grades.omega: 1 - sum(beliefs)})
        for beliefs in case["beliefs"]
    ]
    m = combine(sources, "evidential_reasoning", weights=case["weights"])
    assert [*(m[k] for k in grades), m[grades.omega]] == approx(case["combined"], abs=1e-9)


def test_alternatives_are_ranked_by_their_utility_intervals():
    grades = Frame(["poor", "fair", "good"])
    offers = {
        "unknown": MassFunction.vacuous(grades),
        "weak": MassFunction.simple(grades, "poor", 0.7),
        "strong": MassFunction.simple(grades, "good", 0.8),
    }
    best, middle, worst = rank_alternatives(offers, {"poor": 0, "fair": 0.4, "good": 1})
    assert best == ("strong", approx(0.8), approx(1), ("weak",))
    assert (middle.name, middle.surely_beats, worst.highest) == ("unknown", (), approx(0.3))


def random_source(rng, variables):
    frame = Frame.product(*variables) if len(variables) > 1 else variables[0]
    sets = [{label for label in frame if rng.random() < 0.7} or frame.omega for _ in range(2)]
    shares = rng.dirichlet([1, 1, 1])
    parts = [MassFunction.logical(frame, A) for A in [*sets, frame.omega]]
    return combine(parts, "mean", weights=shares)


@pytest.mark.parametrize("seed", range(20))
def test_a_marginal_is_that_of_the_full_combination(seed):
    rng = np.random.default_rng(seed)
    variables = [Frame(range(rng.integers(2, 4)), name) for name in "abcde"]
    scopes = [np.sort(rng.choice(5, rng.integers(1, 4), replace=False)) for _ in range(5)]
    sources = [random_source(rng, [variables[k] for k in scope]) for scope in scopes]
    names = [variables[k].name for k in scopes[0][:2]]
    found, expected = marginal(sources, *names), combine(sources).marginalize(*names)
    assert found.frame == expected.frame
    assert dict(found.items()) == approx(dict(expected.items()), abs=1e-12)


def implication(cause, effect, support):
    both = Frame.product(cause, effect)
    broken = both.where(**{cause.name: "yes", effect.name: "no"})
    return MassFunction.simple(both, both.omega - broken, support)


def test_belief_passes_down_a_chain_of_a_thousand_rules():
    variables = [Frame(["no", "yes"], f"v{k}") for k in range(1000)]
    rules = [implication(*pair, 0.999) for pair in itertools.pairwise(variables)]
    m = marginal([MassFunction.logical(variables[0], "yes"), *rules], "v999")
    assert m["yes"] == approx(0.999**999, abs=1e-12)


def test_a_network_that_is_too_wide_names_the_variable():
    variables = [Frame(["no", "yes"], f"v{k}") for k in range(24)]
    rules = [implication(*pair, 0.9) for pair in itertools.combinations(variables, 2)]
    with pytest.raises(TooLargeError, match=r"too wide at the variable 'v\d+'"):
        marginal(rules, "v0")


def test_closed_forms_fuse_by_adding_their_weights():
    frame, rng = Frame(range(30)), np.random.default_rng(0)
    weights = rng.random((2, 2, 2, 30))
    first, second = (MassArray.from_weights(frame, *each) for each in weights)
    expected = first.contour() * second.contour()
    found = combine([first, second]).contour()
    assert found / found.sum(axis=1)[:, None] == approx(expected / expected.sum(axis=1)[:, None])


def test_thirty_tangled_sources_are_refused_with_the_cause():
    frame, rng = Frame(range(40)), np.random.default_rng(0)
    sets = ([frozenset(np.flatnonzero(rng.random(40) < 0.9).tolist()) for _ in range(6)] for _ in range(30))
    sources = [MassFunction(frame, dict.fromkeys(each, 1), rescale=True) for each in sets]
    with pytest.raises(TooLargeError, match="focal sets"):
        combine(sources)


def test_masses_plot_themselves_in_a_notebook():
    plot = MassFunction.simple(PARTS, "gear", 0.6).plot()
    assert "gear" in plot.y_ticks
    assert "<svg" in plot._repr_svg_()
