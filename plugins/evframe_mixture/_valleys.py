"""Whether the clusters are sharp groups, or only cuts through one cloud.

Two clusters are apart if the rows thin out between them, along the line that tells them apart best.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from evframe_mixture import _em
from evframe_mixture._count import merit_of_no_groups
from evframe_mixture._em import Fit
from evframe_mixture._model import Mixture, log_joint
from evframe_mixture._rows import Array, Rows
from evframe_mixture._search import Search, merit

STRETCHES = np.linspace(-1 / 8, 9 / 8, 6)
"""The ends of five stretches of that line. The clusters' means lie at 0 and 1."""
THINNING = 0.75
"""A stretch between the means is a valley if it holds under this share of the rows around each."""


def has_sharp_groups(fit: Fit, search: Search) -> bool:
    """Whether it explains the rows better than no groups do, and some valley divides them."""
    rows = replace(search.rows, allowed=None)
    (single,) = search._replace(covariances=[fit.covariance]).single()
    own = merit(_em.improve(rows, fit.model, fit.covariance, 1, _em.ROUGH_TOL), rows)
    return own > merit_of_no_groups(merit(single, rows), rows) and is_divided(fit.model, rows)


def is_divided(model: Mixture, rows: Rows) -> bool:
    """Whether some clusters can be reached from the others only through a valley."""
    c = len(model.weights)
    ranks = np.argsort(-log_joint(model, rows), axis=0, kind="stable")
    own, used = ranks[0], np.unique(ranks[0])
    neighbors = np.unique(np.sort(ranks[:2], axis=0), axis=1)
    joined = [not _has_valley(model, rows, own, k, rival) for k, rival in neighbors.T]
    links = sparse.coo_array((np.ones(sum(joined)), tuple(neighbors[:, joined])), (c, c))
    return len(np.unique(connected_components(links, directed=False)[1][used])) > 1


def _has_valley(model: Mixture, rows: Rows, own: Array, k: int, rival: int) -> bool:
    members = np.flatnonzero((own == k) | (own == rival))
    is_rival = own[members] == rival
    if is_rival.all() or not is_rival.any():
        return True
    places = _along_discriminant(model, rows.take(members), k, rival)
    start, end = places[~is_rival].mean(), places[is_rival].mean()
    if start >= end:
        return False
    first, *between, last = np.histogram(places, start + (end - start) * STRETCHES)[0]
    return bool(min(between) <= THINNING * min(first, last))


def _along_discriminant(model: Mixture, rows: Rows, k: int, rival: int) -> Array:
    """Fisher's, since the model's own log-odds level off, and so heap the rows up at both ends."""
    scatters = np.broadcast_to(model.scatters, (len(model.weights), *model.scatters.shape[1:]))
    scatter, step = (scatters[k] + scatters[rival]) / 2, model.means[rival] - model.means[k]
    slopes = step / scatter if scatter.ndim == 1 else np.linalg.solve(scatter, step)
    offsets = (rows.numbers - model.means[[k, rival]].mean(axis=0)) * rows.seen
    return offsets @ slopes + rows.flags @ np.log(model.shares[rival] / model.shares[k])
