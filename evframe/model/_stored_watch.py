"""A watch for a model that was saved without one, from what it does hold."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from evframe.belief._sets import Array
from evframe.doubt._drift import Watch
from evframe.doubt._novelty import Novelty
from evframe.doubt._profile import Profile
from evframe.model._judge import Judge
from evframe.prepare._features import Feature
from evframe.prepare._preparation import Preparation
from evframe.prepare.codings._categories import CategoryCoding

_SMALL_TABLE = 2000
_EVEN_SHARE = 0.25


def stored_watch(judge: Judge, preparation: Preparation | None) -> Watch | None:
    if judge.promise is None or not len(judge.promise.probabilities):
        return None
    labels, width = judge.promise.probabilities.argmax(axis=1), len(judge.frame)
    answers, profiles = np.bincount(labels, minlength=width).astype(float), []
    # The stored rows are a fair sample, unless a rare class of a large table got extra ones.
    sizes = answers if judge.promise.truth is None else np.bincount(judge.promise.truth)
    is_fair = len(labels) <= _SMALL_TABLE or sizes.min() * width >= _EVEN_SHARE * len(labels)
    if judge.novelty and preparation and is_fair:
        features = [*_stored_rows(judge.novelty, preparation)]
        shares = np.full(len(features), 1 / len(features))
        shares = shares if judge.importance is None else judge.importance
        rows = np.arange(len(judge.novelty.rows))
        pairs = zip(features, shares.tolist(), strict=True)
        profiles = [
            Profile.fit(feature, share, rows, np.ones(len(rows))) for feature, share in pairs
        ]
    return Watch(profiles=profiles, answers=answers)


def _stored_rows(novelty: Novelty, preparation: Preparation) -> Iterator[Feature]:
    """In the user's own units. A blank was stored as exactly the centre."""
    points: Array = novelty.rows / novelty.weights + novelty.center
    owners = preparation.owners("matrix")
    for k, coding in enumerate(preparation.codings):
        blank = ~novelty.rows[:, owners == k].any(axis=1)
        cells = coding.undo(points[:, owners == k], "matrix")
        if isinstance(coding, CategoryCoding):
            names = [*coding.categories, *coding.pooled]
            codes = np.array([coding.levels.index(cell) for cell in cells])
            rare = np.flatnonzero(codes == len(coding.categories))
            codes[rare] += np.arange(len(rare)) % max(len(coding.pooled), 1)
            yield Feature(coding.name, "category", np.where(blank, -1, codes), names)
        else:
            yield Feature(coding.name, coding.kinds[0], np.where(blank, np.nan, cells))
