"""From rows to a fitted mixture: the count, the covariance, the last run of EM, and the refits."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evframe_mixture import _calibration, _count, _em, _guidance, _steady
from evframe_mixture._em import Covariance, Fit
from evframe_mixture._halves import Halves
from evframe_mixture._model import Mixture
from evframe_mixture._refits import Refits
from evframe_mixture._rows import Array, Rows
from evframe_mixture._search import THOROUGH, Search, affordable
from evframe_mixture._steady import Selection
from evframe_mixture._valleys import has_sharp_groups

MANY_CLUSTERS = 40
"""Beyond this, a fit with refits keeps to the steps whose time is linear in the clusters."""

_log = logging.getLogger("evframe")


class Found(NamedTuple):
    fit: Fit
    few: Rows
    """The first of the fitted rows."""
    temperature: float
    candidates: dict[str, Array] | None
    refits: Refits | None = None
    is_sharp: bool | None = None
    samples: Sequence[tuple[Array, Covariance]] = ()
    """The rows and the covariance of each refit."""

    def reordered(self, order: list[int]) -> Found:
        model, refits = self.fit.model.reordered(order), self.refits
        fit = self.fit._replace(model=model, memberships=self.fit.memberships[order])
        return self._replace(fit=fit, refits=refits and refits.reordered(order))


class Finder(NamedTuple):
    covariance: Covariance | None
    """If it was given."""
    n_resamples: int
    max_iter: int
    tol: float
    random: np.random.RandomState

    def find(self, rows: Rows, counts: range, *, is_free: bool) -> Found:
        """``is_free`` if the count is for the data to choose."""
        kinds = [self.covariance] if self.covariance else affordable(rows.numbers.shape[1])
        is_lean = self.n_resamples > 0 and counts[0] > MANY_CLUSTERS
        if is_lean:
            _log.info("Fitting %d clusters, and then %d refits.", counts[0], self.n_resamples)
        search = Search.of(rows, kinds, counts[-1], self.random, is_lean)
        halves = Halves(search, len(rows), self.n_resamples, self.random)
        chosen = self._select(halves, counts, is_free)
        model, weight = _guidance.guide(chosen.fit, search.rows, self.random)
        rows = replace(rows, label_weight=weight)
        fit = self._converged(rows, model, chosen.fit.covariance)
        if not self.n_resamples or len(fit.memberships) == 1:
            temperature = _calibration.temperature(fit, rows, self.random)
            return Found(fit, search.rows, temperature, chosen.table)
        models, samples = zip(*_refitted(chosen, halves, rows), strict=True)
        refits = Refits.of(fit.model, models, search.rows, len(rows))
        is_sharp = has_sharp_groups(fit, search)
        # A segment is only a side of a border, so there is no hidden truth to be too sure of.
        are_segments = fit.covariance == "spherical" and not is_sharp
        temperature = 1.0 if are_segments else _calibration.redundancy(fit, rows)
        return Found(fit, search.rows, temperature, chosen.table, refits, is_sharp, samples)

    def refine(self, found: Found, rows: Rows) -> Found:
        """Carry on from there with labels, which name its first clusters.

        The rows begin with those that it was found on.
        """
        fit = self._converged(rows, found.fit.model, found.fit.covariance)
        if found.refits is None:
            return found._replace(fit=fit)
        assert rows.allowed is not None
        labelled, models = np.flatnonzero(rows.allowed.any(axis=1)), []
        for refit, (sample, covariance) in zip(found.refits.each, found.samples, strict=True):
            own = refit.labelled(rows.take(np.union1d(sample, labelled)))
            models.append(_guidance.follow(refit.model, covariance, own).model)
        return found._replace(fit=fit, refits=Refits.of(fit.model, models, found.few, len(rows)))

    def _converged(self, rows: Rows, model: Mixture, covariance: Covariance) -> Fit:
        return _em.improve(rows, model, covariance, self.max_iter, self.tol, report=True)

    def _select(self, halves: Halves, counts: range, is_free: bool) -> Selection:
        """The count, the covariance and the start, all chosen on few rows."""
        search = halves.search
        if not is_free:
            ranked = search.ranked(search.fits(counts[0], THOROUGH))
            if self._needs_segments(ranked[0], halves):
                return _steady.segments(counts, halves)
            return _best(ranked, halves)
        choice = _count.choose(search.narrowed(), counts)
        if self._needs_segments(choice.fit, halves):
            return _steady.segments(counts, halves)
        chosen = Selection(choice.fit, choice.table)
        if _can_resample(choice.fit, halves):
            chosen = _steady.steadiest_count(choice, halves)
        resumed = search.resumed(chosen.fit)
        ranked = search.ranked([*search.fits(len(resumed.memberships), THOROUGH), resumed])
        best = _best(ranked, halves)
        return Selection(best.fit, chosen.table, {**best.dissent, **chosen.dissent})

    def _needs_segments(self, best: Fit, halves: Halves) -> bool:
        may_choose = self.covariance is None and _can_resample(best, halves)
        return may_choose and _steady.is_accident(best, halves)


def _can_resample(fit: Fit, halves: Halves) -> bool:
    """Whether steadiness has a say in the choice."""
    return len(halves) > 0 and len(fit.memberships) > 1 and not halves.search.starts.is_lean


def _best(ranked: Sequence[Fit], halves: Halves) -> Selection:
    if not _can_resample(ranked[0], halves):
        return Selection(ranked[0])
    return _steady.steadiest_covariance(ranked, halves)


def _refitted(
    chosen: Selection, halves: Halves, rows: Rows
) -> Iterator[tuple[Mixture, tuple[Array, Covariance]]]:
    """Each half's own search, carried on with all of its rows.

    None starts from our fit, as it would then stay by it even where a fresh search goes elsewhere.
    """
    for half in range(len(halves)):
        like = chosen.dissent.get(half, chosen.fit)
        c, covariance = len(like.memberships), like.covariance
        if halves.search.starts.is_lean:
            _log.info("Refit %d of %d.", half + 1, len(halves))
        sample = halves.rows(half, c)
        fit = _guidance.follow(halves.fit(half, c, covariance).model, covariance, rows.take(sample))
        yield fit.model, (sample, covariance)
