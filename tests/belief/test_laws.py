"""Seeded property tests against exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from evframe import Frame, MassArray, MassFunction, combine, combine_contours, conflict, loss_matrix
from tests.belief import exact
from tests.belief.exact import EMPTY, FRAME, OMEGA, SUBSETS, assert_same, masses, ours

RULES = [
    "dempster",
    "conjunctive",
    "disjunctive",
    "yager",
    "dubois_prade",
    "pcr6",
    "cautious",
    "bold",
    "mean",
    "murphy",
    "lns",
]


def draw_sources(data, rule, least=1, most=3):
    return data.draw(st.lists(exact.sources_for(rule), min_size=least, max_size=most))


@pytest.mark.parametrize("rule", RULES)
@given(st.data())
def test_rule_matches_its_definition_in_any_order(rule, data):
    sources = draw_sources(data, rule)
    shuffled = data.draw(st.permutations(sources))
    assert_same(combine(map(ours, shuffled), rule), getattr(exact, rule)(sources))


@pytest.mark.parametrize("rule", ["dempster", "conjunctive", "disjunctive", "cautious", "bold"])
@given(st.data())
def test_associative(rule, data):
    a, b, c = map(ours, sources := draw_sources(data, rule, 3))
    assert_same(combine([a, combine([b, c], rule)], rule), getattr(exact, rule)(sources))


@pytest.mark.parametrize("rule", ["cautious", "bold", "mean"])
@given(st.data())
def test_idempotent(rule, data):
    (m,) = draw_sources(data, rule, 1, 1)
    assert_same(combine([ours(m)] * 3, rule), m)


@pytest.mark.parametrize(
    ("rule", "neutral"),
    [(rule, OMEGA) for rule in ("dempster", "conjunctive", "yager", "dubois_prade", "pcr6")]
    + [("disjunctive", EMPTY)],
)
@given(m=masses())
def test_neutral_element(rule, neutral, m):
    assert_same(combine([ours(m), MassFunction.logical(FRAME, neutral)], rule), m)


@given(masses(empty=True, most=8))
def test_transforms_and_back(m):
    mass = ours(m)
    assert_same(MassFunction.from_bel(FRAME, mass.bel()), m)
    assert_same(MassFunction.from_pl(FRAME, mass.pl()), m)
    assert_same(MassFunction.from_commonality(FRAME, mass.commonality()), m)
    assert MassFunction.from_json(mass.to_json()) == mass
    assert MassFunction.from_pandas(FRAME, mass.to_pandas()) == mass


@given(st.lists(exact.sources_for("dempster"), min_size=1, max_size=3))
def test_contours_multiply(sources):
    pooled = exact.dempster(sources)
    contour = [exact.commonality(pooled, {label}) for label in FRAME]
    expected = [float(value / sum(contour)) for value in contour]
    assert combine_contours(map(ours, sources)) == pytest.approx(expected)
    assert conflict(map(ours, sources)) == pytest.approx(exact.conjunctive(sources).get(EMPTY, 0))


@given(masses(empty=True))
def test_extension_then_marginalisation(m):
    variable = Frame(FRAME.labels, name="x")
    joint = Frame.product(
        Frame([1, 2], name="before"), variable, Frame(["u", "v", "w"], name="after")
    )
    extended = MassFunction(variable, dict(ours(m).items())).extend(joint)
    assert_same(extended, {joint.where(x=A): mass for A, mass in m.items()})
    assert_same(extended.marginalize("x"), m)


@given(masses(empty=True, most=10), st.integers(1, 5))
def test_approximation_is_outer(m, k):
    short = ours(m).approximate(k)
    assert len(short) <= k
    assert (short.pl() >= ours(m).pl() - 1e-15).all()
    for A, mass in sorted(m.items(), key=lambda item: -item[1])[: k - 1]:
        if list(m.values()).count(mass) == 1:
            assert short[A] >= float(mass) - 1e-15


@given(masses(empty=True), masses(empty=True))
def test_measures(a, b):
    gap = {A: a.get(A, 0) - b.get(A, 0) for A in SUBSETS}
    jaccard = {(A, B): Fraction(len(A & B), len(A | B)) if A | B else 1 for A in gap for B in gap}
    square = sum(gap[A] * gap[B] * index for (A, B), index in jaccard.items())
    m = ours(a)
    assert m.jousselme_distance(ours(b)) == pytest.approx(math.sqrt(square / 2), abs=1e-12)
    assert m.nonspecificity() == pytest.approx(
        sum(x * math.log2(len(A) or 4) for A, x in a.items())
    )
    deng = -sum(x * math.log2(x / (2 ** len(A) - 1)) for A, x in a.items() if A)
    assert m.deng_entropy() == pytest.approx(deng)
    assert m.is_consonant() == all(A <= B or B <= A for A in a for B in a)
    assert m.is_bayesian() == all(len(A) == 1 for A in a)
    assert m.is_logical() == (len(a) == 1)
    assert m.is_simple() == (len(a.keys() - {OMEGA}) < 2)
    assert m.is_vacuous() == (a.keys() == {OMEGA})
    assert m.is_separable() == (OMEGA in a and max(exact.weights(a).values()) <= 1)


@given(masses(), st.lists(st.integers(0, 6), min_size=12, max_size=12))
def test_decisions(m, cells):
    loss = np.reshape(cells, (4, 3))

    def expectation(pick, values):
        return sum(x * pick(int(values[FRAME.index(k)]) for k in A) for A, x in m.items())

    lower, upper = ([expectation(pick, act) for act in loss.T] for pick in (min, max))
    maximal = [all(expectation(min, act - other) <= 0 for other in loss.T) for act in loss.T]
    assert ours(m).expected_loss(loss, "lower") == pytest.approx(np.array(lower, float))
    assert ours(m).expected_loss(loss, "upper") == pytest.approx(np.array(upper, float))
    assert ours(m).decide_set(loss).tolist() == [value <= min(upper) for value in lower]
    assert ours(m).decide_set(loss, "maximality").tolist() == maximal
    zero_one = loss_matrix(4)
    assert (ours(m).decide_set(zero_one, "maximality") == ours(m).decide_set(zero_one)).all()


@pytest.mark.parametrize("rule", RULES)
@given(st.data())
def test_arrays_combine_row_by_row(rule, data):
    rows = [draw_sources(data, rule, 3) for _ in range(2)]
    arrays = [MassArray.stack(map(ours, column)) for column in zip(*rows, strict=True)]
    for result, sources in zip(combine(arrays, rule), rows, strict=True):
        assert_same(result, getattr(exact, rule)(sources))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@given(st.lists(masses(always=[frozenset("ab")], empty=True), min_size=1, max_size=4))
def test_array_methods_equal_those_of_the_rows(storage, rows):
    table = np.array([[float(m.get(A, 0)) for A in SUBSETS] for m in rows])
    many, each = MassArray(FRAME, SUBSETS, storage(table)), [ours(m) for m in rows]
    readings = [
        *((name, ({"a", "c"},)) for name in ["mass", "bel", "pl", "commonality", "implicability"]),
        *(
            (name, ())
            for name in [
                "bel",
                "pl",
                "contour",
                "singletons",
                "pignistic",
                "plausibility_transform",
            ]
        ),
        *((name, ()) for name in ["nonspecificity", "deng_entropy", "pignistic_entropy"]),
        *((name, ()) for name in dir(MassArray) if name.startswith("is_")),
        ("expected_loss", (loss_matrix(4, reject=0.3, unknown=0.5), "hurwicz")),
        ("jousselme_distance", (each[0],)),
    ]
    for name, arguments in readings:
        expected = np.array([getattr(m, name)(*arguments) for m in each], float)
        np.testing.assert_allclose(getattr(many, name)(*arguments), expected, atol=1e-12)
    for name, argument in [
        ("discount", 0.7),
        ("condition", "a"),
        ("discount_contextually", {"b": 0.4}),
    ]:
        for row, m in zip(getattr(many, name)(argument), each, strict=True):
            assert row.isclose(getattr(m, name)(argument), atol=1e-14)
    assert MassArray.from_json(many.to_json()) == many == MassArray.stack(each)
    assert MassArray.from_pandas(FRAME, many.to_pandas()) == many


@pytest.mark.parametrize("n_rows", [1, 3])
def test_dense_sources_match_the_double_loop(n_rows):
    frame = Frame(range(8))
    a, b = (MassArray.random(frame, n_rows, 255, random_state=seed) for seed in (0, 1))
    expected = np.zeros((n_rows, 256))
    for A in range(1, 256):
        for B in range(1, 256):
            expected[:, A & B] += a.masses[:, A - 1] * b.masses[:, B - 1]
    np.testing.assert_allclose(combine([a, b], "conjunctive").masses, expected, rtol=1e-12)


def test_many_rows_match_the_double_loop():
    a, b = (MassArray.random(FRAME, 400, random_state=seed) for seed in (0, 1))
    expected = np.zeros((400, 16))
    for A in range(1, 16):
        for B in range(1, 16):
            expected[:, A & B] += a.masses[:, A - 1] * b.masses[:, B - 1]
    np.testing.assert_allclose(combine([a, b], "conjunctive").masses, expected, rtol=1e-12)


def test_weights_on_a_dense_frame_are_those_that_were_combined():
    frame, rng = Frame(range(10)), np.random.default_rng(0)
    given_weights = {frame.omega - {k}: rng.uniform(0.1, 1) for k in frame}
    m = combine(MassFunction.simple(frame, A, weight=w) for A, w in given_weights.items())
    assert len(m) == 1023
    assert {A: w for A, w in m.conjunctive_weights().items() if A} == pytest.approx(given_weights)
