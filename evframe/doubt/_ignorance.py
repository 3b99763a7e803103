"""How far a row's true chances may lie from its probabilities, and the masses that say so.

A radius is an angle. On the scale arcsin(sqrt(p)), a share from n trials is as uncertain at any p.
"""

from __future__ import annotations

import numpy as np

from evframe.belief import nested_masses
from evframe.belief._sets import Array

_RIGHT_ANGLE = np.pi / 2
"""From a chance of 0 to a chance of 1."""
_USUAL_RADIUS, _USUAL_TRIALS, _USUAL_SCORE = 0.38, 200, 0.7
"""The radius of a row of this outlier score, after so many trials."""
_BY_TRIALS, _BY_SCORE = -0.4, 2 / 3
"""Its powers. The first is the rate at which a smooth curve can be learnt."""
_LEAST_SCORE = 0.35  # a row that has twins is still known only from so many rows
_UNKNOWN_SPREAD = 0.1  # about that of the pool's members, for a method that does not tell
_BELIEVED = 8
"""So many of a row's best answers have a belief of their own."""
_NESTED_SETS = 3


def scarcity(n_trials: float, outlier_score: Array) -> Array:
    """The radius that comes of having few rows like this one."""
    remoteness = np.maximum(outlier_score, _LEAST_SCORE) / _USUAL_SCORE
    return _USUAL_RADIUS * (max(n_trials, 1) / _USUAL_TRIALS) ** _BY_TRIALS * remoteness**_BY_SCORE


def radius(n_trials: float, outlier_score: Array, spread: Array | None, lost: Array) -> Array:
    """Few rows like it, models that disagree, and the share of what matters that is blank."""
    disagreement = _UNKNOWN_SPREAD if spread is None else spread
    squares = scarcity(n_trials, outlier_score) ** 2 + disagreement**2 + (_RIGHT_ANGLE * lost) ** 2
    return np.minimum(np.sqrt(squares), _RIGHT_ANGLE)


def ranged_masses(
    probabilities: Array, radii: Array, most_belief: Array
) -> list[tuple[Array, Array, Array]]:
    """In the form of ``nested_masses``. Each answer's belief is its probability less the radius.

    The rest goes to nested sets of the best answers, so that an unlikely one is plausible only as
    far as the radius reaches. The probabilities stay within the bounds of every set.
    """
    width = probabilities.shape[1]
    if width == 1:
        return nested_masses(probabilities, 0)
    order = np.argsort(-probabilities, axis=1, kind="stable")[:, :_BELIEVED]
    ranked = np.take_along_axis(probabilities, order, axis=1)
    angles = np.arcsin(np.sqrt(np.minimum(ranked, 1)))
    lower = np.sin(np.maximum(angles - radii[:, None], 0)) ** 2
    upper = np.sin(np.minimum(angles + radii[:, None], _RIGHT_ANGLE)) ** 2
    lower = np.minimum(lower, most_belief[:, None])
    free = 1 - lower.sum(axis=1, keepdims=True)
    # The free mass that can reach each rank: enough for its range, and for all that rank so low.
    owed = free - np.cumsum(ranked - lower, axis=1) + (ranked - lower)
    reach = np.minimum(np.maximum(upper - lower, owed), free)
    reach[:, :2] = free
    nested = nested_masses(probabilities, _NESTED_SETS)[1:]
    reach = np.minimum.accumulate(reach[:, 1 : len(nested) + 1], axis=1)
    steps = reach - np.column_stack([reach[:, 1:], np.zeros(len(reach))])
    singletons = np.arange(width)[:, None]
    return [
        *((singletons, best, belief) for best, belief in zip(order.T, lower.T, strict=True)),
        *((sets, which, step) for (sets, which, _), step in zip(nested, steps.T, strict=True)),
    ]
