"""Belief functions on the real line, against reference values, quadrature and simulation."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.integrate import quad
from scipy.stats import norm

from evframe import GRFN, Frame, InputError, MassFunction, TotalConflictError, combine, conflict
from evframe.belief import NestedIntervals
from evframe.plots import render
from tests.support import reference

INF = math.inf
CASES = reference("grfn")["cases"]


def number(given):
    return GRFN(*(float(given[name]) for name in ("mu", "sigma", "h")))


def parameters(one):
    return {"mu": float(one.mu), "sigma": float(one.sigma), "h": float(one.h)}


def pooled(given, rule):
    sources = [*map(number, given["grfns"])]
    return parameters(combine(sources, rule)) | {"conflict": conflict(sources)}


def interval(belief, given):
    ends = float(given["a"]), float(given["b"])
    return {"bel": belief.bel(*ends), "pl": belief.pl(*ends)}


def conformal(given):
    errors = np.abs(given["calibration_residuals"])
    belief = NestedIntervals.of_scores(given["prediction"], 1, 1, errors)
    return interval(belief, given) | {"contour": belief.contour(given["y"])}


def bounds(pair):
    return dict(zip(("lower", "upper"), pair, strict=True))


ANSWERS = {
    "contour": lambda it: {"pl": number(it).contour(it["x"])},
    "interval": lambda it: interval(number(it), it),
    "cdf": lambda it: bounds(number(it).cdf_bounds(it["x"])),
    "expectation": lambda it: bounds(number(it).expectation_bounds()),
    "belief_interval": lambda it: {"radius": number(it).interval(it["level"])[1] - it["mu"]},
    "combine_soft": lambda it: pooled(it, "dempster"),
    "combine_unweighted": lambda it: pooled(it, "conjunctive"),
    "conformal_consonant": conformal,
}


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["function"] in ANSWERS], ids=lambda case: case["id"]
)
def test_reference_values(case):
    found = ANSWERS[case["function"]](case["input"])
    for name, value in case["expected"].items():
        assert found[name] == approx(float(value), rel=1e-9, abs=0), name


def integral(function, low, high, *marks):
    points = sorted({low, high, *(mark for mark in marks if low < mark < high)})
    pieces = itertools.pairwise(points)
    return sum(quad(function, a, b, epsabs=0, epsrel=1e-11)[0] for a, b in pieces)


@pytest.mark.parametrize("h", [1e-12, 1e-3, 1, 1e6, 1e24])
@pytest.mark.parametrize(
    ("a", "b"),
    [(-1, 2), (0.5, 0.5 + 1e-9), (12, 13), (-31, -25), (-40, 60), (20, INF), (-INF, 1), (3, 3.01)],
)
def test_tails_and_narrow_intervals_keep_their_digits(h, a, b):
    def inwards(end, sign):
        if math.isinf(end):
            return 0
        marks = (*(k / math.sqrt(h) for k in (1, 10)), 1, *(abs(end) + k for k in (-8, 0, 8)))

        def inside(v):
            return norm.pdf(end + sign * v) * -math.expm1(-h * v * v / 2)

        return integral(inside, 0, min((b - a) / 2, 100), *marks)

    def outwards(end, sign):
        def outside(v):
            return norm.pdf(end + sign * v) * math.exp(-h * v * v / 2)

        marks = (abs(end) + k for k in (-8, 0, 8))
        return 0 if math.isinf(end) else integral(outside, 0, min(100, 40 / h**0.5), 1, *marks)

    within = integral(norm.pdf, max(a, -60), min(b, 60), -8, 0, 8, a + 1, b - 1)
    one = GRFN(0, 1, h)
    assert one.bel(a, b) == approx(inwards(a, 1) + inwards(b, -1), rel=1e-8, abs=0)
    assert one.pl(a, b) == approx(within + outwards(a, -1) + outwards(b, 1), rel=1e-8, abs=0)


def test_it_is_a_random_interval():
    rng = np.random.default_rng(0)
    mode, radius = rng.normal(1, 0.7, 400_000), np.sqrt(-2 * np.log(rng.random(400_000)) / 3)
    one, low, high = GRFN(1, 0.7, 3), mode - radius, mode + radius
    assert one.bel(-0.5, 2) == approx(np.mean((low >= -0.5) & (high <= 2)), abs=0.003)
    assert one.pl(2, 3) == approx(np.mean((high >= 2) & (low <= 3)), abs=0.003)
    assert one.expectation_bounds() == approx((low.mean(), high.mean()), abs=0.005)


def test_limits():
    limits = GRFN(1, [3, 2, 0, 0], [0, INF, 2, INF])
    assert limits.contour(1).tolist() == [1, 0, 1, 1]
    assert limits.pl(1, 1).tolist() == [1, 0, 1, 1]
    assert limits.bel(1, 1).tolist() == [0, 0, 0, 1]
    assert limits.bel(-INF, INF).tolist() == limits.pl(-INF, INF).tolist() == [1] * 4
    assert limits.bel(0, INF) == approx([0, norm.cdf(0.5), 1 - math.exp(-1), 1])
    assert limits.pl(2, INF) == approx([1, norm.cdf(-0.5), math.exp(-1), 0])
    assert limits.bel(INF, INF).tolist() == [0] * 4
    radii = [INF, 2 * norm.ppf(0.95), math.sqrt(-math.log(0.1)), 0]
    assert limits.interval(0.9)[1] - 1 == approx(radii)
    assert limits.expectation_bounds()[0] == approx([-INF, 1, 1 - math.sqrt(math.pi) / 2, 1])


places = st.floats(-5, 5)
scatters = st.one_of(st.just(0.0), st.floats(0.01, 4))
numbers = st.builds(GRFN, places, scatters, st.floats(0.01, 50))


@given(numbers, places, places, st.floats(0.05, 0.99))
def test_laws_of_one(one, a, b, level):
    a, b = sorted((a, b))
    assert 0 <= one.bel(a, b) <= one.pl(a, b) + 1e-15
    assert one.pl(a, b) == approx(one.cdf_bounds(b)[1] - one.cdf_bounds(a)[0], abs=1e-12)
    assert one.bel(a, INF) == approx(1 - one.pl(-INF, a), abs=1e-12)
    assert one.pl(a, a) == approx(one.contour(a), abs=1e-12)
    assert one.bel(*one.interval(level)) == approx(level)
    moved = GRFN(1e6 * one.mu + 7, 1e6 * one.sigma, one.h / 1e12)
    assert moved.bel(1e6 * a + 7, 1e6 * b + 7) == approx(one.bel(a, b), abs=1e-9)


@given(numbers, numbers, numbers, places, st.sampled_from(["dempster", "conjunctive"]))
def test_laws_of_combination(a, b, c, x, rule):
    whole = combine([a, b, c], rule)
    assert parameters(combine([c, combine([b, a], rule)], rule)) == approx(parameters(whole))
    assert parameters(combine([a, GRFN(9, 1, 0)], rule)) == approx(parameters(a))
    product = a.contour(x) * b.contour(x) * c.contour(x)
    assert combine([a, b, c]).contour(x) * (1 - conflict([a, b, c])) == approx(product, abs=1e-12)


def test_combining_laws_known_values_and_arrays():
    known, law = GRFN(3, 0, INF), GRFN(0, 1, INF)
    assert combine([GRFN(0, 1, 2), known, law]) == known
    assert conflict([known, GRFN(0, 1, 2)]) == approx(1 - GRFN(0, 1, 2).contour(3))
    assert parameters(combine([law, GRFN(2, 1, INF)])) == approx(
        {"mu": 1, "sigma": 0.5**0.5, "h": INF}
    )
    assert (conflict([law, law]), conflict([known, known]), conflict([known])) == (1, 0, 0)
    with pytest.raises(TotalConflictError):
        combine([known, GRFN(4, 0, INF)])
    rows = combine({"a": known, "b": GRFN([3, 4], 0, INF)}, on_undefined="vacuous")
    assert rows.h.tolist() == [INF, 0]
    assert combine([GRFN(0, 0, 2), GRFN(3, 0, 2), known], weights=[1, 0.5, 0]) == GRFN(1, 0, 3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: GRFN(0, -1, 1), "sigma must be 0 or more"),
        (lambda: GRFN(0, 1, math.nan), "h must be 0 or more"),
        (lambda: GRFN(INF, 1, 1), "mu must be finite"),
        (lambda: GRFN([1, 2], [1, 2, 3], 1), "shapes that do not match"),
        (lambda: GRFN(0, 1, 1).bel(2, 1), "from 2 to 1"),
        (lambda: GRFN(0, 1, 1).interval(95), "between 0 and 1"),
        (lambda: combine([GRFN(0, 1, 1)], "yager"), "'dempster' or 'conjunctive'"),
        (lambda: combine([GRFN(0, 1, 1), MassFunction.vacuous(Frame([1]))]), "only with other"),
        (lambda: combine(GRFN([0, 1], 1, 1)), "in a list"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_nested_intervals_are_their_list_of_intervals():
    scores, rng = np.array([0.2, 0.5, 0.5, 1.5, 3]), np.random.default_rng(0)
    belief = NestedIntervals(*np.array([2.0, 1, 3]), scores, np.full(5, 1 / 6), least=0)
    low, high = np.maximum(2 - np.append(scores, INF), 0), 2 + 3 * np.append(scores, INF)
    for a, b in [*np.sort(rng.uniform(-2, 13, (200, 2))), (0, INF), (-INF, 3.5), (1.5, 3.5)]:
        assert belief.bel(a, b) == approx(np.mean((low >= a) & (high <= b)))
        assert belief.pl(a, b) == approx(np.mean((high >= a) & (low <= b)))
    assert (belief.interval(0.5), belief.interval(0.9)) == ((1.5, 3.5), (0, INF))


@pytest.mark.parametrize("belief", [GRFN(0, 1, 2), GRFN(0, 0, INF), GRFN(0, 1, 0), GRFN([1], 1, 1)])
def test_the_plot_of_one_shows_its_contour(belief):
    curve = belief.plot().layers[0]
    assert curve.y == approx(belief.contour(curve.x))
    assert np.ptp(curve.x) > 0


def test_the_plot_of_many_is_in_order():
    plot = GRFN([[3, 1], [2, 0]], 1, [1, 0]).plot()
    assert plot.layers[-1].y.tolist() == [0, 1, 2, 3]
    assert render(plot, "svg")
