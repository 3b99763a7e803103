"""Awkward inputs whose answers come from exact arithmetic."""

import random
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest
from pytest import approx

from evframe import (
    Frame,
    InputError,
    MassArray,
    MassFunction,
    TooLargeError,
    TotalConflictError,
    UndefinedError,
    combine,
    conflict,
)

ABC = Frame(["a", "b", "c"])


def mass(frame=ABC, **by_letters):
    sets = {"omega": frame.omega, "empty": ()}
    return MassFunction(frame, {sets.get(k, tuple(k)): v for k, v in by_letters.items()})


def simple(label, value):
    return MassFunction.simple(ABC, label, value)


def holds(m, **by_letters):
    expected = dict(mass(m.frame, **by_letters).items())
    return dict(m.items()) == approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(("large", "small"), [(0.99, 0.01), (0.999999, 1e-6)])
def test_high_conflict(large, small):
    sources = [mass(a=large, b=small), mass(c=large, b=small)]
    assert dict(combine(sources).items()) == approx({frozenset("b"): 1}, abs=1e-12)
    assert conflict(sources) == approx(1 - small**2, abs=1e-15)


def test_conflict_that_rounds_to_one():
    assert holds(combine([mass(a=1 - 1e-17, b=1e-17), mass(b=1)]), b=1)
    frame = Frame(list("abcd"))
    sources = [
        mass(frame, a=0.999999997, b=1e-9, c=2e-9),
        mass(frame, d=0.999999996, b=3e-9, c=1e-9),
    ]
    assert holds(combine(sources), b=0.6, c=0.4)


def test_products_that_underflow():
    frame = Frame(list("abcd"))
    sources = [mass(frame, a=1, b=1e-200, c=2e-200), mass(frame, d=1, b=3e-200, c=1e-200)]
    assert holds(combine(sources), b=0.6, c=0.4)


def test_total_conflict():
    sources = {"lidar": mass(a=1), "camera": mass(b=1)}
    with pytest.raises(TotalConflictError, match="'camera' rules out"):
        combine(sources)
    with pytest.raises(TotalConflictError):
        combine(list(sources.values()))
    assert holds(combine(sources, "conjunctive"), empty=1)
    assert holds(combine(sources, "yager"), omega=1)
    assert conflict(sources) == 1


def test_total_conflict_in_some_rows():
    many = MassArray.logical(ABC, ["a", "b", {"a", "b"}, "c"])
    with pytest.raises(TotalConflictError, match="2 rows: 1, 3") as caught:
        combine([many, mass(a=1)])
    assert caught.value.rows == (1, 3)
    pooled = combine([many, mass(a=1)], on_undefined="vacuous")
    assert pooled == MassArray.logical(ABC, ["a", ABC.omega, "a", ABC.omega])


@pytest.mark.parametrize("seed", range(3))
def test_dozens_of_opposed_sources(seed):
    sources = [simple("a", 0.9)] * 20 + [simple("b", 0.9)] * 20
    if seed:
        random.Random(seed).shuffle(sources)
    assert holds(combine(sources), a=0.5, b=0.5, omega=5e-21)
    assert holds(reduce(lambda x, y: combine([x, y]), sources), a=0.5, b=0.5, omega=5e-21)


@pytest.mark.parametrize("seed", range(3))
def test_thousands_of_sources(seed):
    sources = [simple("a", 0.9)] * 1001 + [simple("b", 0.9)] * 1000
    if seed:
        random.Random(seed).shuffle(sources)
    assert holds(combine(sources), a=10 / 11, b=1 / 11)
    assert holds(combine([simple("a", 0.001)] * 2000), a=0.8648000746, omega=0.1351999254)


def test_thousands_of_sources_that_are_not_simple():
    sources = [mass(a=0.8, b=0.1, omega=0.1)] * 1001 + [mass(a=0.1, b=0.8, omega=0.1)] * 1000
    ratio = Fraction(9, 2)  # of the plausibilities that one source gives to a and b
    assert holds(combine(sources), a=float(ratio / (1 + ratio)), b=float(1 / (1 + ratio)))


def test_extreme_weights():
    weak, strong = (MassFunction.simple(ABC, "a", weight=w) for w in (1e-20, 40))
    assert weak["a"] == approx(1e-20, rel=1e-9, abs=0)
    assert strong[ABC.omega] == approx(4.248354255e-18, rel=1e-9, abs=0)
    assert weak.conjunctive_weights() == approx({frozenset("a"): 1e-20}, rel=1e-9, abs=0)
    assert strong.conjunctive_weights() == approx({frozenset("a"): 40}, rel=1e-9, abs=0)


@pytest.mark.parametrize("given", [{"a": 0.1, "b": 0.2, "c": 0.7}, {"a": 1, "b": 1e-17}])
def test_no_residue_from_a_transform(given):
    assert holds(MassFunction.from_bel(ABC, mass(**given).bel()), **given)


def test_small_plausibilities_keep_their_digits():
    assert mass(a=1, b=1e-17).pl()[0b010] == 1e-17


def test_cautious_rule_on_a_non_separable_source():
    m1, m2 = mass(ab=0.3, bc=0.5, omega=0.2), mass(b=0.3, bc=0.4, omega=0.3)
    assert np.exp(-m1.conjunctive_weights()[frozenset("b")]) == approx(7 / 4)
    assert holds(combine([m1, m1], "cautious"), ab=0.3, bc=0.5, omega=0.2)
    assert holds(combine([m1, m2], "cautious"), b=0.6, ab=0.12, bc=0.2, omega=0.08)
    with pytest.raises(InputError, match=r"whole frame, but sources\[1\] has m\(\*\) = 0"):
        combine([m1, mass(a=0.5, b=0.5)], "cautious")


@pytest.mark.parametrize("as_array", [False, True])
def test_frame_wider_than_64_bits(as_array):
    frame = Frame([f"e{k}" for k in range(70)])
    m1 = MassFunction.simple(frame, {"e0", "e69"}, 0.6)
    m2 = MassFunction(frame, {("e64", "e69"): 0.5, "e5": 0.2, frame.omega: 0.3})
    pooled = combine([MassArray.stack([m1] * 9), m2])[8] if as_array else combine([m1, m2])
    shares = {("e69",): 15, ("e0", "e69"): 9, ("e64", "e69"): 10, ("e5",): 4, frame.omega: 6}
    assert dict(pooled.items()) == approx({frozenset(A): x / 44 for A, x in shares.items()})
    assert conflict([m1, m2]) == approx(0.12)
    assert pooled.pl("e69") == approx(40 / 44)
    assert combine([m1, m2], "dubois_prade")[{"e0", "e5", "e69"}] == approx(0.12)
    assert combine([m1, m2], "pcr6")["e5"] == approx(0.08 + 0.12 * 0.2 / 0.8)
    assert combine([m2, m2], "cautious").isclose(m2)
    with pytest.raises(TooLargeError, match=r"2\^70"):
        pooled.bel()


def test_labels_are_whole_values():
    frame = Frame(["a", "b", "ab", "Iris setosa", "Tree/Bush"])
    m = MassFunction(frame, {"ab": 1})
    assert (m.bel({"ab"}), m.pl({"a", "b"})) == (1, 0)
    spaced = MassFunction.simple(frame, {"Iris setosa", "Tree/Bush"}, 0.5)
    assert MassFunction.from_json(spaced.to_json()) == spaced
    with pytest.raises(InputError, match=r"Unknown label 'Iris setoza'.*'Iris setosa'"):
        m.bel("Iris setoza")
    with pytest.raises(InputError, match="'a' is repeated"):
        Frame(["a", "b", "a"])


def test_hand_typed_masses():
    thirds = {"a": 0.33, "b": 0.33, "c": 0.33}
    with pytest.raises(InputError, match=r"sum to 0\.99,"):
        MassFunction(ABC, thirds)
    assert holds(MassFunction(ABC, thirds, rescale=True), a=1 / 3, b=1 / 3, c=1 / 3)
    assert len(MassFunction(Frame(range(10)), dict.fromkeys(range(10), 0.1))) == 10
    with pytest.raises(InputError, match=r"m\(a\) is nan"):
        mass(a=float("nan"), b=1)
    with pytest.raises(InputError, match=r"m\(a\) is -0\.1"):
        mass(a=-0.1, omega=1.1)


def test_mass_on_the_empty_set():
    m = mass(empty=0.9, a=0.04, ab=0.06)
    assert (m.bel("a"), m.pl("a"), m.pl("b")) == approx((0.04, 0.1, 0.06))
    assert m.pignistic() == approx([0.7, 0.3, 0])
    with pytest.raises(UndefinedError, match="empty set"):
        mass(empty=1).pignistic()
    assert mass(empty=1).pignistic(on_undefined="vacuous") == approx([1 / 3] * 3)


def test_yager_takes_all_sources_at_once():
    sources = [simple("a", 0.6), simple("b", 0.5), simple("a", 0.8)]
    assert holds(combine(sources, "yager"), a=0.46, b=0.04, omega=0.5)
    folded = reduce(lambda x, y: combine([x, y], "yager"), sources)
    assert holds(folded, a=0.7, b=0.04, omega=0.26)
