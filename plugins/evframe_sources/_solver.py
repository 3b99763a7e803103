"""Learning the sources' confusions and dependence, by expectation and maximisation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from evframe.learning import report_progress
from evframe_sources._confusions import reliabilities, shrunk_confusions
from evframe_sources._dependence import COPYING, Pairs, closest_pairs, dependence
from evframe_sources._panel import Array, Panel, normalized

_NEARLY_SETTLED = 1e-3
"""Dependence is measured once a step changes less than this. Before that, an expert who
has not yet been recognised would seem to echo all the others."""
_ROUNDS = 12
"""How often dependence is measured. Where the answers cannot tell skill from dependence, it
creeps up with every round, so the rounds are few."""


@dataclass(frozen=True)
class Solution:
    confusions: Array
    typical: Array
    prior: Array
    dependence: Array
    truths: Array
    """Cases x classes: the truth as the fit sees it. Zero where an answer cannot be checked."""
    n_iter: int
    converged: bool


class Solver:
    def __init__(
        self, panel: Panel, known: Array, shrinkage: float, max_iter: int, tol: float
    ) -> None:
        self.panel, self.shrinkage, self.max_iter, self.tol = panel, shrinkage, max_iter, tol
        self.given = known >= 0
        self.known = np.eye(panel.n_classes)[known[self.given]]
        # A lone answer would only confirm itself.
        self.checked = ((panel.n_voices > 1) | self.given)[:, None]
        sources, self.disagreements, self.by_chance = closest_pairs(panel)
        self.pairs = Pairs(panel, sources)
        self._steps_taken = 0

    def solve(self) -> Solution:
        """Start from independent sources; and again, if some that agree closely pass for experts.

        Copies that outvote the rest look faultless. Only the other sources can tell the two
        apart, so the second fit is kept if it predicts their answers clearly better.
        """
        trusting = self._fit(np.zeros(len(self.by_chance)))
        closeness = dependence(self.disagreements, self.by_chance)
        close = closeness >= COPYING
        if (trusting.dependence[close] >= COPYING).all():
            return trusting
        inside = np.isin(self.panel.voice_source, self.pairs.sources[close])
        if inside.all() and not self.given.any():
            return trusting
        wary = self._fit(closeness * close)
        gain = self._foresight(wary, close, inside) - self._foresight(trusting, close, inside)
        c, n_others = self.panel.n_classes, len(np.unique(self.panel.voice_source[~inside]))
        # Fitting noise gains about half a unit for each free parameter.
        return wary if gain > n_others * c * (c - 1) / 2 else trusting

    def _fit(self, echo: Array) -> Solution:
        panel, c = self.panel, self.panel.n_classes
        heard = panel.heard(self.pairs.weights(echo))
        truths = self._corrected(panel.votes(heard))
        voted = truths.sum(axis=0)
        confusions = np.full((panel.n_sources, c, c), 1 / c)
        rounds, steps_before = 0, self._steps_taken
        for _ in range(self.max_iter):
            counts = panel.counts(truths, confusions)
            confusions, typical = shrunk_confusions(counts, self.shrinkage)
            # The votes hold the classes' shares steady, which else drift with the confusions.
            prior = normalized((truths.sum(axis=0) + voted) / 2 + 1, axis=0)
            scores = panel.scores(heard, confusions, prior)
            before, truths = truths, self._corrected(softmax(scores, axis=1))
            change = np.abs(truths - before).sum() / panel.n_cases
            self._steps_taken += 1
            report_progress(self._steps_taken, change)
            converged = bool(change <= self.tol) and (rounds > 0 or not len(echo))
            if converged:
                break
            if rounds < _ROUNDS and change <= _NEARLY_SETTLED:
                echo, rounds = self._dependence(truths, prior), rounds + 1
                heard = panel.heard(self.pairs.weights(echo))
        n_iter = self._steps_taken - steps_before
        return Solution(confusions, typical, prior, echo, truths, n_iter, converged)

    def _corrected(self, truths: Array) -> Array:
        truths[self.given] = self.known
        truths *= self.checked
        return truths

    def _dependence(self, truths: Array, prior: Array) -> Array:
        return self._echo(truths, prior)[0]

    def _echo(self, truths: Array, prior: Array) -> tuple[Array, Array]:
        """Each pair's dependence, and the disagreements that were expected of it."""
        confusions, _ = shrunk_confusions(self.panel.label_counts(truths), self.shrinkage)
        expected = self.pairs.expected_disagreements(confusions, truths)
        echo = dependence(self.disagreements, expected)
        # A far weaker source is no stand-in for an expert, who would lose weight to each of them.
        weaker, stronger = np.sort(reliabilities(confusions, prior)[self.pairs.sources] + 1e-3).T
        lessened = echo * np.minimum(2 * weaker / stronger, 1) ** 2
        return np.where(echo >= COPYING, echo, lessened), expected

    def _foresight(self, fit: Solution, close: Array, inside: Array) -> float:
        """The log-likelihood of the other voices and the known truths, given those inside."""
        panel, logs = self.panel, np.log(self.panel.likelihoods(fit.confusions))
        weights = self.pairs.weights(fit.dependence * close) * inside
        first = panel.heard(weights) @ logs + np.log(fit.prior)
        both = first + panel.heard(~inside) @ logs
        both[self.given] += np.where(self.known, 0, -np.inf)
        return float((logsumexp(both, axis=1) - logsumexp(first, axis=1)).sum())
