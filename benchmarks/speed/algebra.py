"""Dempster's rule beside the fastest correct peer. Each peer's answer is checked first."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pybelief
import pyds
from evtools.combinations import dempster as evtools_dempster
from evtools.dsvector import DSVector

from benchmarks.harness import Figure, cost, speedup, take_turns
from evframe import Frame, MassArray, MassFunction, combine, marginal


def _frame(size: int) -> Frame:
    return Frame([f"e{k}" for k in range(size)])


def _pair(size: int, n_focal_sets: int, seed: int = 0) -> list[MassFunction]:
    rng = np.random.default_rng(seed)
    return [MassFunction.random(_frame(size), n_focal_sets, random_state=rng) for _ in range(2)]


def _pybelief(m: MassFunction) -> Any:
    return pybelief.MassFunction(list(m.frame), named_focal_elements=dict(m.items()))


def _evtools(m: MassFunction) -> Any:
    return DSVector.from_sparse(list(m.frame), dict(m.items()))


def _pyds(m: MassFunction) -> Any:
    return pyds.MassFunction(dict(m.items()))


def _check(ours: MassFunction, theirs: Mapping[Any, float]) -> None:
    if not ours.isclose(MassFunction(ours.frame, {A: max(m, 0) for A, m in theirs.items()})):
        raise AssertionError("The peer's answer differs.")


def _repeated(work: Callable[[], Any]) -> Callable[[], Any]:
    return lambda: [work() for _ in range(1000)]


def _sparse() -> Figure:
    sources = _pair(20, 50)
    a, b = map(_pybelief, sources)
    _check(combine(sources), a.combine_dempster(b).focal_sets())
    times = take_turns(lambda: combine(sources), lambda: a.combine_dempster(b), repeats=200)
    return speedup("Dempster, 2 sources, 20 labels, 50 focal sets each: pybelief", *times, 3)


def _dense() -> Figure:
    sources = _pair(10, 1023)
    a, b = map(_evtools, sources)

    def peer() -> Any:
        return evtools_dempster(a, b, method="dense")

    _check(combine(sources), peer().sparse)
    times = take_turns(lambda: combine(sources), peer, repeats=30)
    return speedup("Dempster, 2 dense sources, 10 labels: evtools-dst", *times, 3)


def _many_simple() -> Figure:
    frame, rng = _frame(8), np.random.default_rng(0)
    sets = frame.subsets()
    sources = [
        MassFunction.simple(frame, sets[rng.integers(1, 255)], rng.uniform(0.05, 0.95))
        for _ in range(1000)
    ]
    theirs = [_pyds(m) for m in sources]

    def peer() -> Any:
        return reduce(lambda a, b: a & b, theirs)

    _check(combine(sources), peer())
    times = take_turns(lambda: combine(sources), peer)
    return speedup("Dempster, 1,000 simple masses, 8 labels: py-dempster-shafer", *times, 30)


def _rows() -> Figure:
    arrays = [MassArray.random(_frame(4), 10_000, random_state=seed) for seed in (0, 1)]
    pairs = [(_pybelief(a), _pybelief(b)) for a, b in zip(*arrays, strict=True)]
    _check(combine(arrays)[0], pairs[0][0].combine_dempster(pairs[0][1]).focal_sets())
    times = take_turns(lambda: combine(arrays), lambda: [a.combine_dempster(b) for a, b in pairs])
    return speedup(
        "Dempster, 10,000 pairs, 4 labels, 15 focal sets: pybelief in a loop", *times, 100
    )


def _small() -> Figure:
    sources = _pair(5, 3)
    (a, b), (c, d), (e, f) = (map(peer, sources) for peer in (_pybelief, _pyds, _evtools))
    _check(combine(sources), a.combine_dempster(b).focal_sets())
    works = [
        lambda: combine(sources),
        lambda: a.combine_dempster(b),
        lambda: c & d,
        lambda: evtools_dempster(e, f),
    ]
    ours, *peers = (time / 1000 for time in take_turns(*map(_repeated, works), repeats=15))
    return cost(
        "Dempster, 2 sources, 5 labels, 3 focal sets: the fastest peer",
        ours,
        min(peers, key=np.median),
        2,
    )


def _two_labels() -> Figure:
    frame, rng = _frame(2), np.random.default_rng(0)
    a, b = rng.dirichlet(np.ones(3), (2, 1_000_000))
    sources = [MassArray(frame, ["e0", "e1", frame.omega], masses) for masses in (a, b)]

    def by_hand() -> Any:
        first = a[:, 0] * (b[:, 0] + b[:, 2]) + a[:, 2] * b[:, 0]
        second = a[:, 1] * (b[:, 1] + b[:, 2]) + a[:, 2] * b[:, 1]
        rest = a[:, 2] * b[:, 2]
        kept = first + second + rest
        return np.column_stack([first / kept, second / kept, rest / kept])

    np.testing.assert_allclose(combine(sources).masses, by_hand())
    times = take_turns(lambda: combine(sources), by_hand, repeats=15)
    return cost("Dempster, 1,000,000 pairs, 2 labels: NumPy written for that case", *times, 1.2)


def _chain(length: int) -> Callable[[], Any]:
    variables = [Frame(["no", "yes"], f"v{k}") for k in range(length)]
    frames = (Frame.product(*pair) for pair in pairwise(variables))
    rules = [MassFunction.simple(both, {("no", "no"), ("yes", "yes")}, 0.999) for both in frames]
    sources = [MassFunction.logical(variables[0], "yes"), *rules]
    return lambda: marginal(sources, f"v{length - 1}")


def measure() -> Iterator[Figure]:
    yield from (_sparse(), _dense(), _many_simple(), _rows(), _small(), _two_labels())
    times = take_turns(_chain(1000), _chain(100))
    yield cost("`marginal` on a chain of 1,000 variables, against 100", *times, 12)
