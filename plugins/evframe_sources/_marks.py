"""Sources of amounts: each sees the true amount, and adds a leniency and some noise.

The estimate is the mean of a case's answers. It departs from that, by taking off each source's
leniency and weighing it by its precision, only as far as that predicts held-out answers better.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, stdtrit

from evframe import GRFN, InputError
from evframe.learning import Amounts, report_progress
from evframe_sources._checks import check_answers
from evframe_sources._confusions import TRUTHS_TO_RANK_TWO
from evframe_sources._panel import Array, distinct
from evframe_sources._remarks import originals

_FOLDS = 5
_STEPS = 25
_SAMPLE = 100_000
"""Enough answers to choose how far to depart from the mean."""
_DEGREES = (0.0, 0.25, 0.5, 0.75, 1.0)
_PRESUMED_ANSWERS = 4
"""How many answers the panel's spread is worth in a source's."""
_STEADINESS = np.array([3.0, 5, 10, 20, 50, 1000])
"""How many answers the usual scatter may be worth against a case's own."""
_WILD = 5
"""An answer so many spreads from the others is a slip."""
_LEAST_SHARED, _SAME = 20, 0.98
_MOST_COMPARED = 300
_MEDIAN_SQUARE = 0.455
"""Of a standard normal variable."""
_MEAN_OVER_TYPICAL = 1.25
"""One careless source must not make all the others seem so."""
_AS_GOOD = 1.5
"""Standard errors."""
_SETTLED = 5e-3
_FAIR_CORRELATION = 0.4
_TINY = 1e-6


@dataclass(frozen=True)
class Marks:
    """One entry for each source on each case. Repeated answers count once, by their mean."""

    case: Array
    source: Array
    value: Array
    stated: Array
    """The variance that the answer itself admits to."""
    n_cases: int
    n_sources: int

    @classmethod
    def of(cls, answers: Amounts) -> Marks:
        check_answers(answers, Amounts)
        said, n_sources = answers.said, len(answers.source_names)
        told = said.h[answers.which] > 0
        which = np.asarray(answers.which)[told]
        keys, voice = distinct(
            (np.asarray(answers.case, np.int64) * n_sources + answers.source)[told]
        )
        # A range of half-width r has h = pi / (2 r^2), and as an even chance a variance r^2 / 3.
        stated = said.sigma[which] ** 2 + np.pi / (6 * said.h[which])
        value, stated = (
            np.bincount(voice, x) / np.bincount(voice) for x in (said.mu[which], stated)
        )
        return cls(*np.divmod(keys, n_sources), value, stated, answers.n_cases, n_sources)

    @property
    def n_voices(self) -> Array:
        return np.bincount(self.case, minlength=self.n_cases)

    def take(self, kept: Array) -> Marks:
        case, source, value, stated = (
            each[kept] for each in (self.case, self.source, self.value, self.stated)
        )
        return Marks(case, source, value, stated, self.n_cases, self.n_sources)

    def by_case(self, values: Array) -> Array:
        return np.bincount(self.case, values, self.n_cases)

    def by_source(self, values: Array) -> Array:
        return np.bincount(self.source, values, self.n_sources)

    def of_others(self, values: Array, weights: Array) -> tuple[Array, Array]:
        """For each answer, the weighted mean of the other answers to its case, and their weight."""
        total = np.maximum(self.by_case(weights)[self.case] - weights, _TINY * weights)
        return (self.by_case(weights * values)[self.case] - weights * values) / total, total


class Markers(NamedTuple):
    """What was learnt. Each array ends with the entry of a typical source."""

    leniency: Array
    spread: Array
    doubt: Array
    """The variance of the leniency."""
    original: Array
    """The source that each one copies, or itself."""
    correcting: float = 1.0
    weighing: float = 1.0
    """How far leniency is taken off, and precision weighs, from 0 to 1."""
    shared: float = 0.0
    """The variance of the error that all the answers to a case have in common."""
    steadiness: float = 1000.0
    freedom: float = 1000.0
    """The degrees of freedom behind the spreads."""
    center: float = 0.0
    scale: float = 1.0
    """The mean and the standard deviation of the cases' amounts."""

    def reliabilities(self) -> Array:
        """The share of the variance of a source's answers that is the truth's."""
        return self.scale**2 / (self.scale**2 + self.spread[:-1] ** 2)

    def weighed(self, marks: Marks, fitted: Array) -> tuple[Array, Array, Array]:
        """Each answer less its source's leniency, its weight, and its variance."""
        who = fitted[marks.source]
        values = marks.value - self.correcting * self.leniency[who]
        own = self.spread[who] ** 2 + self.doubt[who]
        usual = self.spread[-1] ** 2
        weights = 1 / (usual * (own / usual) ** self.weighing + marks.stated)
        variances = own + marks.stated + ((1 - self.correcting) * self.leniency[who]) ** 2
        if (self.original != np.arange(len(self.original))).any():
            group = np.where(who < 0, len(self.original) + marks.source, self.original[who])
            voice = distinct(marks.case * (group.max(initial=0) + 1) + group)[1]
            copies = np.bincount(voice)[voice]
            weights, variances = weights / copies, variances * copies
        return values, weights, variances

    def fuse(self, marks: Marks, fitted: Array) -> GRFN:
        """``sigma`` is the scatter of the answers, and ``h`` what no further answer could show."""
        values, weights, variances = self.weighed(marks, fitted)
        weights = weights * tamed(marks, values, variances)
        total, n = marks.by_case(weights), marks.n_voices
        total = np.where(n > 0, total, 1)
        mean = marks.by_case(weights * values) / total
        variance = marks.by_case(weights**2 * variances) / total**2
        squares = np.minimum((values - mean[marks.case]) ** 2 / variances, _WILD**2)
        freedom = self.steadiness + np.maximum(n - 1, 0)
        variance *= (self.steadiness - 2 + marks.by_case(squares)) / freedom
        levels, which = np.unique(1 / (1 / freedom + 1 / self.freedom), return_inverse=True)
        sigma = np.sqrt(variance) * _widening(levels)[which]
        is_known = (n > 0) & (self.freedom >= 1)
        h = 1 / max(self.shared, (_TINY * self.spread[-1]) ** 2)
        return GRFN(np.where(n > 0, mean, self.center), sigma, np.where(is_known, h, 0))


MARKERS_FORM = {
    "leniency": "number[m]",
    "spread": "positive[m]",
    "doubt": "nonnegative[m]",
    "original": "<m[m]",
    "correcting": "share",
    "weighing": "share",
    "shared": "nonnegative",
    "steadiness": lambda value: value > 2,
    "freedom": "positive",
    "center": "number",
    "scale": "nonnegative",
}


def _widening(freedom: Array | int) -> Array:
    """What makes a normal law as wide at 95% as Student's, for a scatter that is estimated."""
    return np.asarray(stdtrit(np.maximum(freedom, 1), 0.975) / stdtrit(1e9, 0.975))


def tamed(marks: Marks, values: Array, variances: Array) -> Array:
    """1 for an ordinary answer, and nearly 0 for one that is wildly far from its case's median."""
    order, n = np.lexsort((values, marks.case)), marks.n_voices
    starts, sizes = (np.cumsum(n) - n)[marks.case], n[marks.case]
    median = (values[order[starts + (sizes - 1) // 2]] + values[order[starts + sizes // 2]]) / 2
    usual = marks.by_case(variances)[marks.case] / sizes
    far = (values - median) ** 2 / (_WILD**2 * (variances + usual))
    return np.where(sizes > 2, 1 / np.maximum(far, 1) ** 2, 1)


def learn_markers(marks: Marks, truth: Array) -> tuple[Markers, Array, Array]:
    """The markers; whether each source's answers ignore the case; and whom each copies."""
    if not len(marks.case):
        raise InputError("There are no answers to learn from.")
    everyone, original = np.arange(marks.n_sources), _copied(marks)
    markers = _fitted(marks, truth, original)
    correcting, weighing = _departure(marks, truth, original)
    markers = markers._replace(correcting=correcting, weighing=weighing)
    values, weights, variances = markers.weighed(marks, everyone)
    mean = marks.by_case(weights * values) / np.maximum(marks.by_case(weights), 1e-300)
    squares = marks.by_case(np.minimum((values - mean[marks.case]) ** 2 / variances, _WILD**2))
    markers = markers._replace(steadiness=_steadiness(squares, marks.n_voices - 1))
    return markers, _is_blind(marks, values, weights), original


def _fitted(everything: Marks, truth: Array, original: Array) -> Markers:
    """Each source is measured against its cases' weighted means, or against their known truths."""
    n, n_known = everything.n_sources, int(np.count_nonzero(~np.isnan(truth)))
    marks = everything.take(original[everything.source] == everything.source)
    marks = marks.take((~np.isnan(truth) | (marks.n_voices > 1))[marks.case])
    floor = (_TINY * (np.ptp(everything.value) or abs(everything.value[0]) or 1.0)) ** 2
    if len(marks.case):
        floor = max(floor, marks.stated.mean() / 100)
        is_tied = len(np.unique(marks.source)) <= 2 and n_known < TRUTHS_TO_RANK_TWO
        habits = _habits(marks, truth, floor, is_tied)
    else:
        usual = max(everything.value.var(), floor)
        habits = _Habits(np.zeros(n), np.zeros(n), np.full(n, usual), usual, 0.0)
    voices, n_heard = everything.n_voices, len(np.unique(marks.source))
    means = everything.by_case(everything.value)[voices > 0] / voices[voices > 0]
    n_means = len(np.unique(marks.case[np.isnan(truth)[marks.case]]))
    return Markers(
        np.append(habits.leniency[original], 0),
        np.sqrt(np.append(habits.variance[original], habits.usual)),
        np.append(habits.doubt[original], habits.variety),
        np.append(original, n),
        # Without truths, the mean leniency of these few sources passes for none.
        shared=float(habits.variety / max(n_heard, 1) / (1 + n_known) * _widening(n_heard) ** 2),
        freedom=float(max(len(marks.case) - n_means, 0.5)),
        center=float(means.mean()),
        scale=float(np.sqrt(max(means.var() - habits.usual * np.mean(1 / voices[voices > 0]), 0))),
    )


class _Habits(NamedTuple):
    leniency: Array
    doubt: Array
    variance: Array
    usual: float
    """The variance of a typical source's noise."""
    variety: float
    """The variance of the leniencies."""


def _habits(marks: Marks, truth: Array, floor: float, is_tied: bool) -> _Habits:
    """Variance components by their fixed point, with each source shrunk towards the panel."""
    known, given = ~np.isnan(truth)[marks.case], np.nan_to_num(truth)[marks.case]
    counts, ordinary = np.bincount(marks.source, minlength=marks.n_sources), np.ones(len(known))
    leniency, trust = np.zeros((2, marks.n_sources))
    variance, variety = np.full(marks.n_sources, marks.value.var() + floor), 0.0
    for step in range(_STEPS):
        report_progress(0)
        values, noise = marks.value - leniency[marks.source], variance[marks.source]
        share = noise / (noise + marks.stated)
        if step in (1, 4):
            ordinary = np.where(known, 1, tamed(marks, values, noise / share))
        weights = ordinary * share / noise
        total = np.where(known, np.inf, marks.by_case(weights)[marks.case])
        errors = values - np.where(
            known, given, marks.by_case(weights * values)[marks.case] / total
        )
        # An answer draws its case's mean towards itself, and keeps only this share of its variance.
        free = ordinary * (1 - weights / total)
        if step == 0:  # a start that no wild answer can sway
            squares = errors**2 / free
            variance[:] = max(np.median(squares) / _MEDIAN_SQUARE or squares.mean(), floor)
            continue
        freedom = np.maximum(marks.by_source(free), _TINY)
        squares = marks.by_source(ordinary * (share * errors) ** 2)
        spent = marks.by_source(free * share) * (1 - trust / np.maximum(counts, 1))
        usual = max(squares.sum() / max(spent.sum(), _TINY), floor)
        presumed = min(usual, _MEAN_OVER_TYPICAL * np.exp(np.log(variance) @ counts / counts.sum()))
        before = variance
        variance = (squares + _PRESUMED_ANSWERS * presumed) / (spent + _PRESUMED_ANSWERS)
        variance = np.full(len(counts), usual) if is_tied else np.maximum(variance, floor)

        shift = marks.by_source(ordinary * errors) / np.maximum((freedom + counts) / 2, 1)
        raw, blur = leniency + shift, variance / freedom
        say = (counts > 0) * (usual / (blur + variety)) ** 2
        n_heard = np.count_nonzero(counts)
        variety = max(float(say @ (raw**2 - blur) / say.sum()), usual / 100)
        variety *= 1 if known.any() else n_heard / (n_heard - 1)
        trust = variety / (variety + blur)
        earlier, leniency = leniency, raw * trust
        if not known.any():  # the scale is that of the average source
            leniency -= trust * leniency.sum() / trust.sum()
        moved = np.abs(leniency - earlier).mean() / np.sqrt(usual)
        if step > 4 and moved + np.abs(variance / before - 1).mean() < _SETTLED:
            break
    return _Habits(leniency, blur * trust, variance, float(usual), variety)


def _departure(marks: Marks, truth: Array, original: Array) -> tuple[float, float]:
    """Full correcting and weighing, if held-out answers bear them out; else the least that will do.

    Each answer is predicted from the others on its case, by markers that never saw that case. What
    is to be predicted stays the same throughout, so a source cannot vouch for itself.
    """
    everyone, step = np.arange(marks.n_sources), 1 + len(marks.case) // _SAMPLE
    rank = np.argsort(np.argsort(marks.by_case(marks.value), kind="stable"))
    fold = (rank % _FOLDS)[marks.case]
    losses = np.zeros((len(_DEGREES), len(_DEGREES), marks.n_cases))
    for f in range(_FOLDS if step == 1 else 1):
        held, taught = (
            marks.take((fold == f) & (marks.n_voices > 2)[marks.case]),
            marks.take(fold != f),
        )
        if not len(held.case) or not len(taught.case):
            continue
        markers = _fitted(taught, np.where(rank % _FOLDS == f, np.nan, truth), original)
        target, _, variances = markers.weighed(held, everyone)
        ordinary = tamed(held, target, variances)
        for i, j in np.ndindex(losses.shape[:2]):
            tried = markers._replace(correcting=_DEGREES[i], weighing=_DEGREES[j])
            values, weights, _ = tried.weighed(held, everyone)
            errors = target - held.of_others(values, weights * ordinary)[0]
            losses[i, j] += held.by_case(ordinary * errors**2)
    if not losses.any():
        return 1.0, 1.0
    totals = losses.sum(axis=2)
    best = np.unravel_index(totals.argmin(), totals.shape)
    excess = losses - losses[best]
    scores = excess.sum(axis=2) / (np.sqrt((excess**2).sum(axis=2)) + 1e-300)
    if scores[-1, -1] <= _AS_GOOD and totals[-1, -1] < totals[0, 0]:
        return 1.0, 1.0
    as_good = np.argwhere(scores <= _AS_GOOD).tolist()
    i, j = min(as_good, key=lambda pair: (sum(pair), totals[tuple(pair)]))
    return _DEGREES[i], _DEGREES[j]


def _steadiness(squares: Array, freedom: Array) -> float:
    """The likeliest degrees of freedom, if each case's variance is scaled by an inverse gamma."""
    compared, nu = np.flatnonzero(freedom > 0)[:_SAMPLE], _STEADINESS[:, None]
    squares, freedom = squares[compared], freedom[compared]
    logs = gammaln((nu + freedom) / 2) - gammaln(nu / 2) + nu / 2 * np.log(nu - 2)
    logs = logs - (nu + freedom) / 2 * np.log(nu - 2 + squares)
    return float(_STEADINESS[::-1][logs.sum(axis=1)[::-1].argmax()])


def _is_blind(marks: Marks, values: Array, weights: Array) -> Array:
    """1 for a source whose answers are clearly not correlated with the others'."""
    compared = (marks.n_voices > 1)[marks.case]
    others = marks.of_others(values, weights)[0]
    marks, x, y = marks.take(compared), values[compared], others[compared]
    n = np.maximum(marks.by_source(np.ones(len(x))), 1)
    x, y = (each - (marks.by_source(each) / n)[marks.source] for each in (x, y))
    scale = np.sqrt(marks.by_source(x**2) * marks.by_source(y**2))
    correlation = marks.by_source(x * y) / np.where(scale > 0, scale, 1)
    return (np.abs(correlation) + 2 / np.sqrt(n) < _FAIR_CORRELATION).astype(float)


def _copied(marks: Marks) -> Array:
    """For each source, the one whose very figures it gives where the others' differ, or itself."""
    n, n_answers = marks.n_sources, marks.by_source(np.ones(len(marks.case)))
    busy = np.argsort(-n_answers, kind="stable")[:_MOST_COMPARED]
    marks = marks.take(np.isin(marks.source, busy) & (marks.case <= marks.case[:_SAMPLE][-1]))
    figure = np.unique(marks.value, return_inverse=True)[1]
    figure = distinct(marks.case * (figure.max(initial=0) + 1) + figure)[1]
    disputed = marks.by_case(1 / np.bincount(figure)[figure])[marks.case] > 1.5
    ones, source = np.ones(disputed.sum()), marks.source[disputed]
    shared, same = (
        (table.T @ table).tocoo()
        for rows in (marks.case[disputed], figure[disputed])
        for table in [csr_array((ones, (rows, source)), shape=(rows.max(initial=0) + 1, n))]
    )
    often = (same.row < same.col) & (same.data >= _LEAST_SHARED)
    pairs = np.column_stack([same.row[often], same.col[often]])
    if not len(pairs):
        return np.arange(n)
    share = same.data[often] / np.asarray(shared.tocsr()[pairs[:, 0], pairs[:, 1]]).ravel()
    return originals(pairs[share >= _SAME], share[share >= _SAME], n_answers)
