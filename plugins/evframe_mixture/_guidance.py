"""How much a labelled row should count, beside the rows without a label.

Where the classes are not the strongest pattern in the table, the unlabelled rows outvote a few
labels. So the labels count for more, as long as that helps to foretell labels that are held back.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from evframe_mixture import _em
from evframe_mixture._em import Covariance, Fit
from evframe_mixture._model import Mixture, log_joint
from evframe_mixture._rows import Rows
from evframe_mixture._starts import from_labels

WEIGHTS = (10.0, 30.0, 300.0)
FOLDS = 4
STEPS = 15


def guide(fit: Fit, rows: Rows, random: np.random.RandomState) -> tuple[Mixture, float]:
    """The model to go on from, and the weight of a labelled row."""
    allowed = rows.allowed
    if allowed is None or len(labelled := np.flatnonzero(allowed.any(axis=1))) < 2 * FOLDS:
        return fit.model, rows.label_weight
    weights = (rows.label_weight, *WEIGHTS)
    holds = _em.label_evidence(rows, len(fit.memberships)) == 0
    right = np.zeros((len(weights), len(rows)))
    for held in np.array_split(random.permutation(labelled), FOLDS):
        kept = allowed.copy()
        kept[held] = False
        for k, weight in enumerate(weights):
            model = _refit(
                fit, replace(rows, allowed=kept, label_weight=weight), afresh=k > 0
            ).model
            found = log_joint(model, rows.take(held)).argmax(axis=0)
            right[k, held] = holds[found, held]
    # A heavier weight must win by more than half a standard error.
    leads = right - right[0]
    best = int((leads.sum(axis=1) - np.sqrt(np.abs(leads).sum(axis=1)) / 2).argmax())
    model = _refit(fit, replace(rows, label_weight=weights[best]), afresh=best > 0).model
    return model, weights[best]


def follow(model: Mixture, covariance: Covariance, rows: Rows) -> Fit:
    """Carry a model on with these rows, as ``guide`` would at their weight of a label."""
    fit = _em.improve(rows, model, covariance, 1, _em.ROUGH_TOL)
    return _refit(fit, rows, afresh=rows.label_weight in WEIGHTS)


def _refit(fit: Fit, rows: Rows, *, afresh: bool) -> Fit:
    model = fit.model
    if afresh and rows.allowed is not None:
        model = _em.start(rows, from_labels(rows.allowed, fit.memberships), fit.covariance)
    return _em.improve(rows, model, fit.covariance, STEPS, _em.ROUGH_TOL)
