"""Closed-form storage against Dempster's rule, applied set by set in 80-digit arithmetic."""

import itertools
import math
from collections import defaultdict
from decimal import Decimal, localcontext
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evframe import Frame, InputError, MassArray, TooLargeError, combine, loss_matrix
from tests.support import assert_valid


@pytest.fixture(autouse=True)
def high_precision():
    with localcontext(prec=80):
        yield


def doubt(weight):
    return (-Decimal(weight)).exp()


def dempster(support, against):
    """One row's masses, by focal set."""
    omega = frozenset(range(len(support)))
    sources = [({k}, w) for k, w in enumerate(support)]
    sources += [(omega - {k}, w) for k, w in enumerate(against)]
    masses = {omega: Decimal(1)}
    for subset, weight in sources:
        combined, rest = defaultdict(Decimal), doubt(weight)
        for focal, mass in masses.items():
            combined[focal] += mass * rest
            combined[focal & subset] += mass * (1 - rest)
        masses = combined
    masses.pop(frozenset(), None)
    total = sum(masses.values())
    return {focal: mass / total for focal, mass in masses.items()}


KINDS = {
    "ordinary": lambda rng, shape: rng.exponential(1, shape),
    "tiny": lambda rng, shape: rng.exponential(1e-20, shape),
    "huge": lambda rng, shape: 800 + rng.integers(0, 64, shape) / 8,
    "zeros": lambda rng, shape: rng.exponential(1, shape) * rng.integers(0, 2, shape),
    "mixed": lambda rng, shape: rng.choice([0, 2**-40, 0.5, 0.75, 3, 40, 799, 800, 5000], shape),
    "close calls": lambda rng, shape: (
        rng.normal(math.log(2), 0.1, shape) * np.reshape([1e-3, 1], (2, 1, 1))
    ),
}


@cache
def example(kind, width):
    """Closed-form masses, their exact values, and those values as an ordinary table."""
    support, against = KINDS[kind](np.random.default_rng(width), (2, 6, width))
    frame = Frame(range(width))
    exact = [dempster(*row) for row in zip(support.tolist(), against.tolist(), strict=True)]
    sets = frame.subsets()[1:]
    listed = MassArray(frame, sets, [[float(row.get(A, 0)) for A in sets] for row in exact])
    return MassArray.from_weights(frame, support, against), exact, listed


def assert_close(actual, expected):
    """Relative to each value, however small, until doubles run out."""
    assert_allclose(actual, np.array(expected, dtype=float), rtol=1e-11, atol=1e-300)


def total(exact, weight):
    return [sum(mass * Decimal(weight(A)) for A, mass in row.items()) for row in exact]


@pytest.mark.parametrize("width", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("kind", KINDS)
class TestAgainstDempstersRule:
    def test_masses(self, kind, width):
        masses, exact, listed = example(kind, width)
        assert_valid(masses)
        assert masses.n_focal_sets == 2**width - 1
        assert masses.focal_sets == listed.focal_sets
        assert_close(masses.masses, listed.masses)
        assert_close(masses.to_pandas(), listed.masses)
        assert_close(masses[[4, 1]].masses, listed.masses[[4, 1]])
        assert_close([masses[-1][A] for A in exact[-1]], list(exact[-1].values()))

    def test_set_functions(self, kind, width):
        masses, exact, _ = example(kind, width)
        relations = {
            "mass": lambda A, B: A == B,
            "bel": lambda A, B: A <= B,
            "implicability": lambda A, B: A <= B,
            "pl": lambda A, B: bool(A & B),
            "commonality": lambda A, B: A >= B,
        }
        subsets = list(enumerate(masses.frame.subsets()))[:: 1 if width < 8 else 15]
        for (name, related), (place, B) in itertools.product(relations.items(), subsets):
            expected = [sum(m for A, m in row.items() if related(A, B)) for row in exact]
            assert_close(getattr(masses, name)(B), expected)
            if name != "mass":
                assert_close(getattr(masses, name)()[:, place], expected)

    def test_values_per_hypothesis(self, kind, width):
        masses, exact, _ = example(kind, width)
        for k in range(width):
            assert_close(masses.singletons()[:, k], total(exact, lambda A, k=k: {k} == A))
            assert_close(masses.contour()[:, k], total(exact, lambda A, k=k: k in A))
            shares = total(exact, lambda A, k=k: Decimal(k in A) / len(A))
            assert_close(masses.pignistic()[:, k], shares)

    def test_measures_and_kinds(self, kind, width):
        masses, exact, listed = example(kind, width)
        assert_close(masses.nonspecificity(), total(exact, lambda A: math.log2(len(A))))
        for name in ["plausibility_transform", "pignistic_entropy", "deng_entropy"]:
            assert_allclose(getattr(masses, name)(), getattr(listed, name)(), atol=1e-12)
        assert_allclose(masses.jousselme_distance(listed), 0, atol=1e-12)
        for name in ["normal", "dogmatic", "vacuous", "bayesian", "logical", "simple", "consonant"]:
            assert_array_equal(getattr(masses, f"is_{name}")(), getattr(listed, f"is_{name}")())

    @pytest.mark.parametrize("count", [1, 2, 3, 7, 40, 300])
    def test_largest(self, kind, width, count):
        masses, exact, _ = example(kind, width)
        sets, which, values = masses.largest(count)
        for row, places, found in zip(exact, which, values, strict=True):
            assert_close(found, sorted(row.values(), reverse=True)[:count])
            assert_close(found, [row[sets[j]] for j in places])
            assert len(set(places)) == len(places)

    def test_expected_losses(self, kind, width):
        masses, exact, _ = example(kind, width)
        loss = np.random.default_rng(0).integers(0, 9, (width, 3)).astype(float)
        for criterion, pick in [("upper", np.max), ("lower", np.min), ("pignistic", np.mean)]:
            expected = [total(exact, lambda A, a=act, f=pick: f(a[list(A)])) for act in loss.T]
            found = masses.expected_loss(loss, criterion)
            assert_allclose(found, np.array(expected, dtype=float).T, atol=1e-12)

    def test_decisions(self, kind, width):
        masses, _, listed = example(kind, width)
        probabilities = listed.pignistic()
        assert_close(probabilities[range(6), masses.decide()], probabilities.max(axis=1))
        assert_array_equal(masses.decide_set(), listed.decide_set())
        assert_array_equal(masses.status(), listed.status())
        assert_array_equal(masses.status("largest_mass"), listed.status("largest_mass"))
        loss = loss_matrix(width, reject=0.3, unknown=0.6)
        assert_allclose(
            masses.expected_loss(loss, "hurwicz"), listed.expected_loss(loss, "hurwicz"), atol=1e-12
        )
        for rule in ["interval_dominance", "maximality"]:
            assert_array_equal(masses.decide_set(loss, rule), listed.decide_set(loss, rule))

    def test_json_and_stacking(self, kind, width):
        masses = example(kind, width)[0]
        assert MassArray.from_json(masses.to_json()) == masses
        assert MassArray.stack([masses[:2], masses[2:]]) == masses


def test_operations_that_return_masses():
    masses, _, listed = example("ordinary", 3)
    for operation in [
        lambda m: m.discount(reliability=0.7),
        lambda m: m.condition({0, 2}),
        lambda m: combine([m, m]),
        lambda m: combine([m, listed], rule="yager"),
        lambda m: MassArray.stack([m, listed]),
    ]:
        assert operation(masses).focal_sets == operation(listed).focal_sets
        assert_close(operation(masses).masses, operation(listed).masses)


def test_the_weights_read_back():
    masses = MassArray.from_weights(Frame(range(3)), [[0.5, 1, 2]], [[3, 0.25, 1.5]])
    weights = {tuple(sorted(A)): w[0] for A, w in masses.conjunctive_weights().items() if A}
    expected = {(0,): 0.5, (1,): 1, (2,): 2, (1, 2): 3, (0, 2): 0.25, (0, 1): 1.5}
    assert weights == pytest.approx(expected)


def test_weights_at_the_end_of_the_doubles():
    masses = MassArray.from_weights(Frame(range(7)), [[1.7e308] + [0] * 6], [[0] + [1.7e308] * 6])
    assert_valid(masses)
    assert masses.pignistic().tolist() == [[1] + [0] * 6]
    assert masses.largest(9).masses.tolist() == [[1] + [0] * 8]


@pytest.mark.parametrize("width", [3, 7])
def test_many_rows_give_what_each_gives_alone(width):
    masses, _, listed = example("mixed", width)
    rows = np.random.default_rng(0).integers(0, 6, 25_000)
    many = masses[rows]
    assert_close(many.masses[::97], listed.masses[rows[::97]])
    for read in ["singletons", "pignistic", "nonspecificity"]:
        assert_close(getattr(many, read)(), getattr(listed, read)()[rows])
    assert_close(many.largest(3).masses, listed.largest(3).masses[rows])


@pytest.mark.parametrize("width", [3, 100])
def test_no_rows(width):
    none = MassArray.from_weights(Frame(range(width)), *np.zeros((2, 0, width)))
    assert none.pignistic().shape == none.decide_set().shape == (0, width)
    assert none.nonspecificity().shape == none.status().shape == none.decide().shape == (0,)
    assert none.largest(2).masses.shape == (0, 2)
    assert MassArray.from_json(none.to_json()) == none


@pytest.mark.parametrize(
    ("support", "against", "message"),
    [
        ([[1, -1]], [[0, 0]], "support must be 0 or more, not -1"),
        ([[1, 1]], [[0, np.nan]], "against must be 0 or more, not nan"),
        ([[1, 1]], [[0, np.inf]], "against holds an infinite weight, in row 0"),
        ([[1, 1]], [[0, 0], [0, 0]], "1 rows?, and against 2"),
        ([[1, 1, 1]], [[0, 0, 0]], "shape"),
    ],
)
def test_bad_weights_are_refused(support, against, message):
    with pytest.raises(InputError, match=message):
        MassArray.from_weights(Frame(["a", "b"]), support, against)


# Wide frames. Hypothesis 0 has weights of its own and the others are alike, so a set's mass
# depends only on whether it holds 0 and on how many others it holds.


def by_kind_of_set(width, own, others):
    """The mass of one set of each kind, and how many sets there are of that kind."""
    (e0, e), rest = (doubt(own[1]), doubt(others[1])), width - 1

    def power(base, exponent):
        return base**exponent if exponent else 1

    mass = {
        (holds, size): (e0 if holds else 1 - e0) * power(e, size) * power(1 - e, rest - size)
        for holds in (0, 1)
        for size in range(width)
    }
    del mass[0, 0]
    mass[1, 0] += e0 * (1 / doubt(own[0]) - 1)
    mass[0, 1] += e * (1 / doubt(others[0]) - 1)
    counts = {kind: +Decimal(math.comb(rest, kind[1])) for kind in mass}
    whole = sum(mass[kind] * counts[kind] for kind in mass)
    return {kind: m / whole for kind, m in mass.items()}, counts


def test_the_count_by_kind_is_dempsters_rule():
    mass, _ = by_kind_of_set(4, (2, 0.5), (0.25, 1))
    for A, expected in dempster([2, 0.25, 0.25, 0.25], [0.5, 1, 1, 1]).items():
        assert_close(float(mass[int(0 in A), len(A - {0})]), expected)


@pytest.mark.parametrize("width", [30, 70, 1000])
@pytest.mark.parametrize(
    ("own", "others"),
    [
        ((0, 0), (0, 0)),
        ((0, 3), (0, 1e-4)),
        ((1, 0.1), (0, 0.05)),
        ((0, 0.5), (0, 0.7)),
        ((0.5, 1), (1e-3, 3)),
        ((0, 2), (0, 5.5)),
        ((9, 0.5), (2, 7)),
        ((900, 790), (904, 800)),
    ],
)
def test_wide_frames(width, own, others):
    mass, counts = by_kind_of_set(width, own, others)
    weights = np.array([own] + [others] * (width - 1), dtype=float)
    masses = MassArray.from_weights(Frame(range(width)), *weights.T[:, None])

    def mean(value):
        return sum(mass[kind] * counts[kind] * Decimal(value(*kind)) for kind in mass)

    def per_hypothesis(first, other):
        return [[first] + [other] * (width - 1)]

    bel = per_hypothesis(mass[1, 0], mass[0, 1])
    pl = per_hypothesis(mean(lambda holds, _: holds), mean(lambda _, size: size) / (width - 1))
    share = mean(lambda holds, size: holds / (holds + size))
    rest = mean(lambda holds, size: size / (holds + size)) / (width - 1)
    assert_close(masses.singletons(), bel)
    assert_close(masses.contour(), pl)
    assert_close(masses.pignistic(), per_hypothesis(share, rest))
    assert_close(masses.mass(masses.frame.omega), [mass[1, width - 1]])
    assert_close(masses.bel(range(1, width)), [mean(lambda holds, _: 1 - holds)])
    assert_close(masses.nonspecificity(), [mean(lambda holds, size: math.log2(holds + size))])

    undominated = [value >= max(bel[0]) for value in pl[0]]
    assert masses.decide_set().tolist() == [undominated]
    assert masses.status().tolist() == ["certain" if sum(undominated) == 1 else "ambiguous"]

    ranked = sorted((m for kind, m in mass.items() for _ in range(int(min(counts[kind], 50)))))
    sets, which, found = masses.largest(50)
    assert_close(found[0], ranked[::-1][:50])
    assert_close(found[0], [mass[int(0 in sets[j]), len(sets[j] - {0})] for j in which[0]])
    assert len(sets) == 50


@pytest.fixture(scope="module")
def thousand():
    weights = np.random.default_rng(0).exponential(3, (2, 12, 1000))
    return MassArray.from_weights(Frame(range(1000)), *weights)


def test_a_thousand_hypotheses_print_and_save(thousand):
    assert "12 rows" in repr(thousand)
    assert MassArray.from_json(thousand.to_json()) == thousand


@pytest.mark.parametrize("ask", [lambda m: m.masses, lambda m: m.focal_sets, MassArray.to_pandas])
def test_a_thousand_hypotheses_refuse_the_table_with_its_size(thousand, ask):
    with pytest.raises(TooLargeError, match=r"12 rows and 2\^1000 columns takes more than 10\^30"):
        ask(thousand)


def test_too_many_sets_to_list():
    masses = MassArray.from_weights(Frame(range(25)), *np.ones((2, 1, 25)))
    with pytest.raises(TooLargeError, match=r"2\^25 - 1 focal sets"):
        _ = masses.focal_sets
