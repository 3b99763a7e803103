"""Labels on a result that was found without them. A few refine it, and only many overrule it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice, product
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from evframe import Frame
from evframe_mixture._halves import clusters_of, overlaps
from evframe_mixture._model import Mixture
from evframe_mixture._rows import Array, Rows

IMPLAUSIBLE = 0.05
"""A label that had less chance than this contradicts the result."""
FEW = 2
"""So many contradictions are only exceptions."""
MANY = 10
"""Fewer labelled rows than this are corrections, and too few to learn other clusters from."""


class Placing(NamedTuple):
    order: list[int]
    """The clusters, with that of each name first."""
    n_clusters: int
    """How many the labels call for."""
    overrules: bool
    exceptions: Array
    """Whether each label contradicts the result."""


def place(names: list[Any], allowed: Array, chances: Array) -> Placing:
    """Which cluster each name means, from the labelled rows' chances (n x c) without labels."""
    c = chances.shape[1]
    if len(names) > c:
        return Placing([], len(names), True, np.zeros(len(allowed), dtype=bool))

    def contradicts(places: Array) -> Array:
        return np.asarray((allowed * chances[:, places]).sum(axis=1) < IMPLAUSIBLE)

    support = (allowed / allowed.sum(axis=1, keepdims=True)).T @ chances
    own_names = [*islice(_usual_names(names), c)]
    namesakes = np.array([[name == own for own in own_names] for name in names])
    free, pinned = (
        linear_sum_assignment(support + bonus * namesakes, maximize=True)[1]
        for bonus in (0, len(allowed) + 1)
    )
    # A label "B" means cluster B, unless the labels are classes that happen to be called so too.
    may_overrule = len(names) > 1 and len(allowed) >= MANY
    is_coincidence = may_overrule and contradicts(pinned).sum() > contradicts(free).sum() + FEW
    places = free if is_coincidence else pinned
    overrules = may_overrule and bool(contradicts(places).sum() > FEW)
    at_home = (allowed & (chances.argmax(axis=1)[:, None] == places)).any(axis=0)
    homeless = int((~at_home & (allowed.sum(axis=0) > FEW)).sum()) if overrules else 0
    order = [*places.tolist(), *np.setdiff1d(range(c), places).tolist()]
    return Placing(order, c + homeless, overrules, contradicts(places))


def former_places(former: Mixture, model: Mixture, rows: Rows) -> list[int]:
    """For each of the model's clusters, the former one that it carries on, or else a new place."""
    c, n_former = len(model.weights), len(former.weights)
    rows, shared = replace(rows, allowed=None), np.zeros((c, c))
    shared[:, :n_former] = overlaps(clusters_of(model, rows), c, former, rows)
    return [*linear_sum_assignment(shared, maximize=True)[1].tolist()]


def keep_names(names: list[Any], places: list[int]) -> tuple[Frame, list[int]]:
    """As ``name_clusters``, but each cluster keeps its place, and its name if no label took it."""
    usual = [*islice(_usual_names(names), len(places))]
    kept = [usual[place] for place in places[len(names) :]]
    spare = (name for name in _usual_names(names) if name not in (*names, *kept))
    labels = [*names, *(next(spare) if name in names else name for name in kept)]
    order = np.argsort(places if _is_text(names) else labels).tolist()
    return Frame([labels[line] for line in order]), order


def _is_text(names: list[Any]) -> bool:
    return any(isinstance(name, str) for name in names)


def _usual_names(names: list[Any]) -> Iterator[Any]:
    """From the largest cluster down: 0, 1, 2; or beside labels that are text, A, B, C."""
    if not _is_text(names):
        return count()
    return ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))
