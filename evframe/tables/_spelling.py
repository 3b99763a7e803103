"""When two texts are one value."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from evframe.belief._sets import Array
from evframe.tables._numbers import read_number
from evframe.tables._text_guard import from_text

_TRUTHS = {
    **dict.fromkeys(("1.0", "true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "sí", "si"), 1),
    **dict.fromkeys(("0.0", "false", "f", "no", "n", "falsch", "nein", "faux", "non", "nee"), 0),
}


def loose_key(text: str) -> str:
    """What two spellings of one value share: TRUE and True, or 1 and 1.0."""
    number = read_number(text).point
    if math.isnan(number) or re.fullmatch(r"\d{16,}", text):
        return unicodedata.normalize("NFC", from_text(text)).casefold()
    return repr(number)


def truth_of(text: str) -> int | None:
    """1 for yes, TRUE, Y or 1, and 0 for their opposites."""
    return _TRUTHS.get(loose_key(text))


def positions_among(names: Iterable[str], known: Sequence[str]) -> Array:
    """Where each name stands in ``known``, as it is or else spelt another way; -1 if nowhere."""
    exact = {name: place for place, name in enumerate(known)}
    loose = {loose_key(name): place for name, place in reversed(exact.items())}
    loose = _other_words_for_yes_and_no(loose) | loose
    places = (exact[name] if name in exact else loose.get(loose_key(name), -1) for name in names)
    return np.fromiter(places, np.int64)


def _other_words_for_yes_and_no(places: dict[str, int]) -> dict[str, int]:
    """Only where there is one of each and little else: F beside M is no answer, nor 1 beside 2."""
    found = sorted((_TRUTHS[key], place) for key, place in places.items() if key in _TRUTHS)
    others = [key for key in places if key not in _TRUTHS]
    if [truth for truth, _ in found] != [0, 1] or any(read_number(k).is_number for k in others):
        return {}
    return {word: found[truth][1] for word, truth in _TRUTHS.items()}
