"""What fits to other samples say of a row, and so how well its chances are known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from evframe_mixture._calibration import tempered
from evframe_mixture._halves import clusters_of, overlaps
from evframe_mixture._model import Mixture, log_joint, normalized
from evframe_mixture._rows import Array, Rows

NO_PARTNER = -1
LEAST_SHARED = 0.1
"""A refit's cluster stands for one of ours only if this share of its rows are in that one."""
STANDARD_ERRORS = 2.45
"""Student's for 95% and 6 degrees of freedom: the two halves of a pair only mirror each other."""
RIGHT_ANGLE = np.pi / 2
"""From a chance of 0 to a chance of 1, on the scale arcsin(sqrt(p))."""


class Refit(NamedTuple):
    model: Mixture
    partners: Array
    """For each of its clusters, the one of ours that it stands for. No two share one."""

    @classmethod
    def matched(cls, model: Mixture, shared: Array) -> Refit:
        """``shared`` counts the rows that each of our clusters has in each of the model's."""
        partners = np.full(shared.shape[1], NO_PARTNER)
        ours, theirs = linear_sum_assignment(shared, maximize=True)
        alike = shared[ours, theirs] >= LEAST_SHARED * shared.sum(axis=0)[theirs]
        partners[theirs[alike]] = ours[alike]
        return cls(model, partners)

    def labelled(self, rows: Rows) -> Rows:
        """The rows, with labels that name our first clusters turned to name its own."""
        assert rows.allowed is not None
        named = np.arange(rows.allowed.shape[1])[:, None]
        return replace(rows, allowed=rows.allowed @ (named == self.partners))

    def chances(self, rows: Rows, temperature: float, c: int) -> Array:
        """Of our clusters (c x n). A cluster that we do not have says nothing for any of them."""
        logs = tempered(log_joint(self.model, rows), self.model.weights, temperature)
        theirs, known = normalized(logs)[0], self.partners != NO_PARTNER
        chances = np.zeros((c, len(rows)))
        chances[self.partners[known]] = theirs[known]
        return chances if known.all() else chances + theirs[~known].sum(axis=0) / c


class Refits(NamedTuple):
    each: Sequence[Refit]
    n_rows: int
    """That our own model was fitted to."""

    @classmethod
    def of(cls, ours: Mixture, others: Iterable[Mixture], few: Rows, n_rows: int) -> Refits:
        own, c = clusters_of(ours, few), len(ours.weights)
        return cls([Refit.matched(model, overlaps(own, c, model, few)) for model in others], n_rows)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Refits:
        each = [Refit(Mixture(**refit["model"]), refit["partners"]) for refit in state["each"]]
        return cls(each, state["n_rows"])

    def state(self) -> dict[str, Any]:
        each = [{"model": model._asdict(), "partners": partners} for model, partners in self.each]
        return {"each": each, "n_rows": self.n_rows}

    def reordered(self, order: list[int]) -> Refits:
        places = np.append(np.argsort(order), NO_PARTNER)  # which, being -1, picks itself
        return self._replace(each=[Refit(model, places[partners]) for model, partners in self.each])

    def stability(self, ours: Mixture, few: Rows) -> Array:
        """Hennig's: each cluster's mean Jaccard index with the most similar cluster of a refit."""
        own, similarities = clusters_of(ours, few), []
        for refit in self.each:
            shared = overlaps(own, len(ours.weights), refit.model, few)
            joined = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
            similarities.append((shared / np.maximum(joined, 1)).max(axis=1))
        return np.mean(similarities, axis=0)

    def pooled(self, own: Array, rows: Rows, temperature: float) -> tuple[Array, Array]:
        """The mean of our chances (c x n) and the refits', and each row's standard error.

        That is an angle, as a share from n trials is then equally uncertain at any level.
        """
        c, count = len(own), len(self.each) + 1
        sums, roots = own.copy(), np.sqrt(own)
        for refit in self.each:
            chances = refit.chances(rows, temperature, c)
            sums += chances
            roots += np.sqrt(chances)
        mean = sums / count
        # The mean squared Hellinger distance to the mean, which for small gaps is the angle's.
        variance = np.maximum(2 - 2 * (np.sqrt(mean) * roots).sum(axis=0) / count, 0)
        # One more row might have been in any cluster, as in Walley's imprecise Dirichlet model.
        mean = (self.n_rows * mean + 1 / c) / (self.n_rows + 1)
        return mean, np.sqrt(variance + 1 / (4 * self.n_rows))


def beliefs(probabilities: Array, errors: Array, lost: Array) -> Array:
    """The least that each of the chances (n x c) may be, given the share that blanks have lost."""
    radii = np.hypot(STANDARD_ERRORS * errors, RIGHT_ANGLE * lost)
    angles = np.arcsin(np.sqrt(np.minimum(probabilities, 1)))
    return np.minimum(np.sin(np.maximum(angles - radii[:, None], 0)) ** 2, probabilities)


def lost_to_blanks(model: Mixture, rows: Rows) -> Array:
    """Of all that the columns vary between the clusters, the share that is in a row's blanks."""
    numbers, levels = (_variance_between(model, each) for each in (model.means, model.shares))
    overall = model.weights @ model.shares
    levels /= rows.column_sums(overall * (1 - overall))
    lost = (1 - rows.seen) @ numbers + (1 - rows.column_sums(rows.flags)) @ levels
    total = numbers.sum() + levels.sum()
    return np.where(rows.blank, 1, lost / total if total else 0)


def _variance_between(model: Mixture, means: Array) -> Array:
    return model.weights @ (means - model.weights @ means) ** 2
