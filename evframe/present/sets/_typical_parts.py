"""The words, or the ticked choices, that set a group apart; and what makes such a cell odd."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._features import Feature
from evframe.prepare._parts import holdings
from evframe.prepare.codings._text import TextCoding

_SAMPLE = 20_000
_MOST_PARTS = 5
_BEYOND_CHANCE = 4.0
"""In standard errors. It is high, as thousands of words are tried."""
_LEAST_SHARE_OF_FIRST = 0.4
_LEAST_VARIANCE = 0.05


class TypicalParts:
    """One column of texts or of lists."""

    def __init__(self, feature: Feature) -> None:
        self._step = 1 + len(feature.values) // _SAMPLE
        self._feature = feature.take(slice(None, None, self._step))

    def trait(self, own: Array, rest: Array) -> tuple[str, dict[str, float], float, str]:
        """The fields of a ``Trait`` that follow its column."""
        (holds, parts), name = self._holdings, self._feature.name
        own, rest = own[:: self._step], rest[:: self._step]
        n_own, n_rest = max(own.sum(), 1), max(rest.sum(), 1)
        inside, outside = holds.T @ own / n_own, holds.T @ rest / n_rest
        overall = (n_own * inside + n_rest * outside) / (n_own + n_rest)
        variances = overall * (1 - overall)
        by_chance = _BEYOND_CHANCE * np.sqrt(variances * (1 / n_own + 1 / n_rest))
        gaps = (inside - outside) / np.sqrt(np.maximum(variances, _LEAST_VARIANCE))
        gaps *= inside - outside > by_chance
        first = np.argsort(-gaps, kind="stable")[:_MOST_PARTS].tolist()
        first = [k for k in first if gaps[k] > _LEAST_SHARE_OF_FIRST * gaps[first[0]]]
        if not first or not rest.any():
            return "", {}, 0.0, ""
        top, shares = first[0], {parts[k]: float(inside[k]) for k in first}
        contrast = f"“{parts[top]}” in {inside[top]:.0%}, against {outside[top]:.0%} in the rest"
        quoted = ", ".join(f"“{part}”" for part in shares)
        phrase = f"often {quoted} in {name} ({contrast})"
        largest_first = dict(sorted(shares.items(), key=lambda pair: -pair[1]))
        return ", ".join(shares), largest_first, float(gaps[top]), phrase

    def oddness(self, texts: Feature) -> tuple[Array, str]:
        """How far these texts lie from the others, in standard deviations; and what is usual."""
        gaps = np.sqrt(2) * np.abs(self._coding.points(texts)).max(axis=1)
        n_words = np.exp(self._coding.usual[0, 0])
        return np.nan_to_num(gaps), f"about {n_words:.0f} words, most of them common here"

    @cached_property
    def _coding(self) -> TextCoding:
        return TextCoding.fit(self._feature, True)

    @cached_property
    def _holdings(self) -> tuple[Array, list[str]]:
        return holdings(self._feature)
