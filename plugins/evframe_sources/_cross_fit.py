"""Learning the sources fold by fold, so that no case is judged by confusions fitted to it.

Each fold has a fit of its own, which never sees its cases. The fits run side by side, along the
last axis of every table, and their held-out cases choose how much to learn about each source.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from evframe.learning import Answers, report_progress
from evframe_sources._confusions import TRUTHS_TO_RANK_TWO
from evframe_sources._grades import graded_confusions
from evframe_sources._ladders import (
    LADDERS,
    NEVER,
    Pooling,
    climbed,
    own_confusions,
    plain_confusions,
)
from evframe_sources._panel import Array, Panel, normalized
from evframe_sources._silence import (
    one_label_sources,
    silence_scores,
    speaking_rates,
    spoken,
    telling_silences,
)
from evframe_sources._solver import Solution, Solver

_FOLDS = ((20_000, 10), (2_000_000, 5), (np.inf, 3))
"""Up to so many cells in one fold's tables, so many folds."""
_PLAIN_SHRINKAGE = 10.0
"""For the confusions against which dependence is measured."""
_REVIEWS, _MOST_REVIEWS = (0, 3, 12, 40), 7
"""The steps at which the pooling is chosen again, and dependence measured; also on settling."""
_LOOSER = 10
"""Folds differ from each other by far more than the tolerance, so they need not settle as far."""
_ROUNDS, _SAME_DEPENDENCE = 8, 0.05
_CASES_TO_SHOW_SKILL, _LEAST_DISPUTED = 50, 0.15
"""With fewer cases, or so few disputed, sound sources too might show nothing."""
_CASES_TO_AGREE, _BY_LUCK, _SLIGHT = 8, 2.5, 0.2
"""From so few cases on, sources must still agree beyond so many standard errors, or this kappa."""
_CLEAR, _LEAST_GAIN = 0.5, 1.0
"""Skill must gain so many standard errors of held-out log-likelihood, and so much more."""
_FAIR = 0.3
"""A source that is surely less reliable than this cannot settle a dispute."""
_VOTED_CASES = 200
"""How many cases the votes are worth, in the shares of the grades."""
_FALSE_PAIRS = 0.05
"""The chance that some pair of independent sources passes for dependent."""
_UNANIMOUS = 0.99
_SAMPLE = 20_000
"""Enough held-out cases to choose the pooling."""


class Tables(NamedTuple):
    """What the fits have learnt. The last axis is the fold."""

    confusions: Array
    typical: Array
    prior: Array
    rates: Array


class Tallies(NamedTuple):
    """What they learn it from."""

    counts: Array
    sizes: Array
    rates: Array
    graded: tuple[Array, Array] | None = None
    """For grades: the confusions of each source's kind, and a typical source's."""


@dataclass(frozen=True)
class CrossSolution(Solution):
    """Its confusions rest on all the cases, and serve new ones."""

    pooling: Pooling
    rates: Array
    scores: Array
    """Cases x classes: the log of prior times likelihood, by the fit that never saw the case."""


class CrossFit(Solver):
    def __init__(
        self, panel: Panel, answers: Answers, known: Array, max_iter: int, tol: float
    ) -> None:
        super().__init__(panel, known, _PLAIN_SHRINKAGE, max_iter, tol)
        self.ordered, self.truth = answers.ordered and panel.n_classes > 2, known
        self.one_label = one_label_sources(panel)
        self.telling = np.flatnonzero(telling_silences(panel, self.one_label))
        self.spoke = spoken(panel, self.telling)
        if len(self.telling) > 1:
            self.checked = np.ones_like(self.checked)
        n_heard = len(np.unique(panel.voice_source))
        self.tied = n_heard <= 2 and self.given.sum() < TRUTHS_TO_RANK_TWO

        n, c = panel.n_cases, panel.n_classes
        cells = n * c + panel.n_sources * c * c
        self.n_folds = next(count for most, count in _FOLDS if cells <= most)
        # Dealt in order of their answers, the folds are alike, however the rows were sorted.
        self.fingerprints = panel.fingerprints(answers.source_names)
        order = np.lexsort((self.fingerprints, known))
        self.fold = np.argsort(order) % self.n_folds
        self.taught = (self.fold != np.arange(self.n_folds)[:, None]) & self.checked.T
        sample = order[self.checked[order, 0]]
        sample = sample[np.arange(len(sample)) // self.n_folds % (1 + len(sample) // _SAMPLE) == 0]
        self.samples = [sample[self.fold[sample] == f] for f in range(self.n_folds)]

    def _fit(self, echo: Array) -> CrossSolution:
        panel, pooling = self.panel, Pooling(skill=NEVER) if self.tied else Pooling()
        ladders = ["classes"] if self.tied else [*LADDERS]
        if self.ordered:
            ladders = [name for name in ladders if name == "own"]
            pooling = pooling._replace(classes=1)
        heard = self._heard(echo)
        start = panel.votes(heard)
        truths = self._taught(np.repeat(start.T[:, None], self.n_folds, axis=1).astype(np.float32))
        self.voted = truths.sum(axis=2).mean(axis=1, keepdims=True)
        tables, settled, n_reviews, n_rounds = None, False, 0, 0
        for step in range(self.max_iter):
            tallies = self._tallies(truths, tables)
            before, review = pooling, (step in _REVIEWS or settled) and n_reviews < _MOST_REVIEWS
            if review:
                n_reviews += 1
                held = [heard[cases] for cases in self.samples]
                pooling = climbed(pooling, ladders, partial(self._likelihood, held, tallies))
            tables = self._tables(tallies, pooling)
            scores = self._scores(heard, tables)
            earlier, truths = truths, self._taught(_chances(scores))
            earlier -= truths
            change = float(np.abs(earlier, out=earlier).sum()) / max(self.taught.size, 1)
            self._steps_taken += 1
            report_progress(self._steps_taken, change)
            if converged := settled and pooling == before:
                break
            settled = change <= _LOOSER * self.tol
            if len(echo) and n_rounds < _ROUNDS and (settled or step in _REVIEWS[2:]):
                found = self._dependence(self._mean(truths), tables.prior.mean(axis=1))
                if np.abs(found - echo).max() > _SAME_DEPENDENCE:
                    n_rounds += 1
                    echo, heard, settled = found, self._heard(found), False

        whole = Tallies(*(each.mean(axis=-1, keepdims=True) for each in tallies[:3]))
        more = self.n_folds / (self.n_folds - 1)
        whole = whole._replace(counts=whole.counts * more, sizes=whole.sizes * more)
        confusions, typical, prior, rates = (
            each[..., 0].astype(float) for each in self._tables(whole, pooling)
        )
        typical = confusions[0] if panel.is_anonymous else typical
        return CrossSolution(
            normalized(confusions, axis=1),
            normalized(typical, axis=0),
            normalized(prior, axis=0),
            echo,
            self._mean(truths),
            step + 1,
            converged,
            pooling,
            rates,
            scores[:, self.fold, np.arange(panel.n_cases)].T.astype(float),
        )

    def alike_averaged(self, scores: Array) -> Array:
        """Cases that were answered alike get one verdict, in whichever folds they fell."""
        unknown = np.flatnonzero(~self.given)
        _, kind, sizes = np.unique(
            self.fingerprints[unknown], return_inverse=True, return_counts=True
        )
        members = csr_array((1 / sizes[kind], (kind, unknown)), (len(sizes), len(scores)))
        averaged = scores.copy()
        averaged[unknown] = (members @ scores)[kind]
        return averaged

    def shows_no_skill(self, fit: CrossSolution) -> bool:
        """Whether sources who ignore the case, each in its way, explain the answers as well."""
        panel, c = self.panel, self.panel.n_classes
        cases = np.flatnonzero(self.checked)
        votes = panel.votes(self._heard(fit.dependence))[cases]
        if len(cases) < _CASES_TO_AGREE or len(self.telling) or self.given.any():
            return False
        if (votes.max(axis=1) < _UNANIMOUS).mean() < _LEAST_DISPUTED:
            return False
        if len(cases) < _CASES_TO_SHOW_SKILL:
            return panel.is_plain and _agree_by_chance(votes, panel.n_voices[cases])
        said = panel.plain_counts(self.taught.T.astype(np.float32)).reshape(-1, c, self.n_folds)
        usual = normalized(said.sum(axis=0) + 1, axis=0)
        own, heard = evidence(fit.scores.T, self.truth)[cases], self._heard(fit.dependence)
        for weight, presumed in ((3 * c, usual), (30 * c, usual), (NEVER, usual), (NEVER, 1 / c)):
            habits = normalized(said + weight * presumed, axis=1)
            habits[self.one_label] = 1 / c
            gains = own - (heard @ np.log(panel.likelihoods(habits)))[cases, self.fold[cases]]
            if gains.sum() < _CLEAR * np.sqrt(len(gains)) * gains.std() + _LEAST_GAIN:
                return True
        return False

    def rivals(self, reliabilities: Array, n_checked: Array, originals: Array) -> Array:
        """The sources that tell anything, if they are two and nothing shows which is right."""
        if self.given.sum() >= TRUTHS_TO_RANK_TWO or len(self.telling) or self.panel.is_anonymous:
            return np.empty(0, dtype=np.intp)
        error = 1 / np.sqrt((n_checked + 1e-9) * max(self.panel.n_classes - 1, 1))
        # Only a source that has been seen enough can be said to tell nothing.
        is_mute = (reliabilities < 3 * error) & (reliabilities + 2 * error < _FAIR)
        telling = np.flatnonzero((n_checked > 0) & ~is_mute)
        return telling if len(np.unique(originals[telling])) == 2 else telling[:0]

    def _heard(self, echo: Array) -> Any:
        return self.panel.heard(self.pairs.weights(echo)).astype(np.float32)

    def _taught(self, truths: Array) -> Array:
        """Classes x folds x cases, with the known truths, and without what a fit must not see."""
        truths[:, :, self.given] = self.known.T[:, None]
        truths *= self.taught
        return truths

    def _mean(self, truths: Array) -> Array:
        return truths.sum(axis=1).T.astype(float) / (self.n_folds - 1)

    def _tallies(self, truths: Array, tables: Tables | None) -> Tallies:
        panel, c = self.panel, self.panel.n_classes
        by_case = np.ascontiguousarray(truths.reshape(-1, panel.n_cases).T)
        if tables is None or panel.is_plain:
            counts = panel.plain_counts(by_case).reshape(-1, c, c, self.n_folds)
        else:
            counts = panel.counts(by_case, tables.confusions).astype(np.float32)
        counts[self.one_label] = 0
        if panel.is_anonymous:
            counts[:] = counts.sum(axis=0)
        graded = graded_confusions(counts, self.tied) if self.ordered else None
        rates = speaking_rates(self.spoke, by_case) if len(self.telling) else np.empty(0)
        return Tallies(counts, truths.sum(axis=2), rates.reshape(-1, c, self.n_folds), graded)

    def _tables(self, tallies: Tallies, pooling: Pooling) -> Tables:
        counts, sizes, rates, graded = tallies
        if self.ordered:
            plain, typical = graded or graded_confusions(counts, self.tied)
        else:
            plain, typical = plain_confusions(counts, pooling)
        confusions = own_confusions(counts, plain, pooling.own)
        confusions[self.one_label] = 1 / self.panel.n_classes
        if self.ordered:  # the grades' shares would else clump, and drift with the leniencies
            sizes = sizes + self.voted * min(1, _VOTED_CASES / self.panel.n_cases)
        return Tables(confusions, typical, normalized(sizes + pooling.classes, axis=0), rates)

    def _scores(self, heard: Any, tables: Tables) -> Array:
        scores = heard @ np.log(self.panel.likelihoods(tables.confusions))
        if len(self.telling):
            scores += silence_scores(self.spoke, tables.rates.reshape(len(self.telling), -1))
        by_class = np.ascontiguousarray(scores.T).reshape(*tables.prior.shape, -1)
        by_class += np.log(tables.prior)[:, :, None]
        return by_class

    def _likelihood(self, held: list[Any], tallies: Tallies, pooling: Pooling) -> float:
        """Of the answers and the known truths of each fold, by the fit that never saw them."""
        tables = self._tables(tallies, pooling)
        logs = np.log(self.panel.likelihoods(tables.confusions)).reshape(-1, *tables.prior.shape)
        parts = [heard @ logs[:, :, f] for f, heard in enumerate(held)]
        cases = np.concatenate(self.samples)
        scores = np.concatenate(parts).T + np.log(tables.prior)[:, self.fold[cases]]
        if len(self.telling):
            rates = tables.rates.transpose(2, 0, 1)
            silences = map(silence_scores, (self.spoke[each] for each in self.samples), rates)
            scores += np.concatenate([*silences]).T
        return float(evidence(np.ascontiguousarray(scores), self.truth[cases]).sum(dtype=float))

    def _dependence(self, truths: Array, prior: Array) -> Array:
        """Only where a pair agrees more than the luckiest of all pairs would."""
        echo, expected = self._echo(truths, prior)
        n_pairs = max(self.panel.n_sources * (self.panel.n_sources - 1) / 2, 1)
        variance = expected * np.maximum(1 - expected / np.maximum(self.pairs.n_shared, 1), 0.25)
        luck = np.sqrt(2 * np.log(n_pairs / _FALSE_PAIRS) * variance)
        echo[self.one_label[self.pairs.sources].any(axis=1)] = 0
        return echo * (expected - self.disagreements > luck)


def _agree_by_chance(votes: Array, n_voices: Array) -> bool:
    """Whether two answers to a case are hardly more often equal than two blind ones."""
    chance, n_pairs = 1 / votes.shape[1], (n_voices * (n_voices - 1)).sum() / 2
    equal = (n_voices**2 * (votes**2).sum(axis=1) - n_voices).sum() / 2
    kappa, error = (
        (equal / n_pairs - chance) / (1 - chance),
        np.sqrt(chance / (1 - chance) / n_pairs),
    )
    return bool(kappa < min(_BY_LUCK * error, _SLIGHT))


def evidence(scores: Array, truth: Array) -> Array:
    """From classes x cases: the log-likelihood of each case's answers, and of its known truth."""
    top = scores.max(axis=0)
    total = top + np.log(np.exp(scores - top).sum(axis=0))
    return np.where(truth < 0, total, scores[truth, np.arange(len(truth))])


def _chances(scores: Array) -> Array:
    chances = scores - scores.max(axis=0)
    np.exp(np.maximum(chances, -30, out=chances), out=chances)  # denormal numbers are slow
    chances /= chances.sum(axis=0)
    return chances
