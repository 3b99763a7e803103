"""The textbook definitions in exact fractions, on dictionaries from frozensets to masses."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations, product
from math import prod

import pytest
from hypothesis import strategies as st

from evframe import Frame, MassFunction

EMPTY = frozenset()
FRAME = Frame(["a", "b", "c", "d"])
OMEGA = FRAME.omega
SUBSETS = [frozenset(A) for size in range(5) for A in combinations("abcd", size)]


@st.composite
def masses(draw, always=(), empty=False, most=4):
    sets = draw(st.sets(st.sampled_from(SUBSETS[0 if empty else 1 :]), min_size=1, max_size=most))
    counts = {A: draw(st.integers(1, 20)) for A in sorted(sets | set(always), key=sorted)}
    return {A: Fraction(count, sum(counts.values())) for A, count in counts.items()}


def simple_masses():
    return st.builds(
        lambda A, s: {A: Fraction(s, 10), OMEGA: 1 - Fraction(s, 10)},
        st.sampled_from(SUBSETS[1:-1]),
        st.integers(1, 9),
    )


def sources_for(rule):
    if rule == "lns":
        return st.lists(simple_masses(), min_size=1, max_size=2).map(conjunctive)
    if rule == "bold":
        return masses(always=[EMPTY])
    if rule in ("cautious", "dempster", "murphy"):
        return masses(always=[OMEGA], empty=True)
    return masses(empty=rule not in ("pcr6", "dubois_prade"))


def ours(m):
    return MassFunction(FRAME, {A: float(mass) for A, mass in m.items()})


def assert_same(actual, expected):
    expected = {A: float(mass) for A, mass in expected.items() if mass}
    assert dict(actual.items()) == pytest.approx(expected, rel=1e-9, abs=1e-14)


def _pool(sources, target):
    result = defaultdict(Fraction)
    for choice in product(*(m.items() for m in sources)):
        sets, values = zip(*choice, strict=True)
        result[target(sets)] += prod(values)
    return dict(result)


def conjunctive(sources):
    result = {OMEGA: Fraction(1)}
    for m in sources:
        result = _pool([result, m], lambda sets: sets[0] & sets[1])
    return result


def disjunctive(sources):
    return _pool(sources, lambda sets: EMPTY.union(*sets))


def yager(sources):
    return _pool(sources, lambda sets: OMEGA.intersection(*sets) or OMEGA)


def dubois_prade(sources):
    return _pool(sources, lambda sets: OMEGA.intersection(*sets) or EMPTY.union(*sets))


def dempster(sources):
    m = conjunctive(sources)
    return {A: mass / (1 - m.get(EMPTY, 0)) for A, mass in m.items() if A}


def pcr6(sources):
    result = defaultdict(Fraction, conjunctive(sources))
    result[EMPTY] = 0
    for choice in product(*(m.items() for m in sources)):
        sets, values = zip(*choice, strict=True)
        if not OMEGA.intersection(*sets):
            for A, mass in choice:
                result[A] += prod(values) * mass / sum(values)
    return result


def mean(sources):
    return {
        A: sum(m.get(A, 0) for m in sources) / len(sources)
        for A in SUBSETS
        if any(A in m for m in sources)
    }


def murphy(sources):
    return dempster([mean(sources)] * len(sources))


def commonality(m, A):
    return sum(mass for B, mass in m.items() if A <= B)


def weights(m):
    return {
        A: prod(Fraction(commonality(m, B)) ** (-1) ** (len(B - A) + 1) for B in SUBSETS if A <= B)
        for A in SUBSETS[:-1]
    }


def from_weights(w):
    return conjunctive([{A: 1 - value, OMEGA: value} for A, value in w.items() if value != 1])


def cautious(sources):
    every = [weights(m) for m in sources]
    return from_weights({A: min(w[A] for w in every) for A in SUBSETS[:-1]})


def negated(m):
    return {OMEGA - A: mass for A, mass in m.items()}


def bold(sources):
    return negated(cautious([negated(m) for m in sources]))


def lns(sources):
    every = [weights(m) for m in sources]
    backers = {A: sum(w[A] != 1 for w in every) for A in SUBSETS[:-1]}
    share = {A: Fraction(count, sum(backers.values())) for A, count in backers.items()}
    return from_weights({A: 1 - a + a * prod(w[A] for w in every) for A, a in share.items()})
