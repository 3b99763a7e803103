"""Sets of labels as people write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable

_WHOLE_FRAME = ("Θ", "Ω")
_SEPARATOR = re.compile(r"\s*(?:[,;∪]|\sor\s)\s*", re.IGNORECASE)


def normal_form(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def spelling_key(text: str) -> str:
    """Equal for words that differ only in letter case, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def in_set_notation(texts: Iterable[str], labels: Collection[str] = ()) -> dict[str, str]:
    """Each text as ``a|b``, or as ``*`` for Θ or Ω. One of ``labels`` stays as it is.

    ``{a, b}`` is a set. So are ``a, b`` and ``a or b``, if a part is a label elsewhere: that leaves
    "Paris, Texas" and "3 or more" alone.
    """
    normal = {text: normal_form(text) for text in texts}
    barred = (item.strip() for text in normal.values() if "|" in text for item in text.split("|"))
    labels = {*labels, *barred}
    known = {*labels, *normal.values()}

    def spelt(text: str) -> str:
        if text in labels or "\\" in text or "|" in text or text == "{}":
            return text
        if text in _WHOLE_FRAME:
            return "*"
        braced = text.startswith("{") and text.endswith("}")
        parts = _SEPARATOR.split(text[1:-1].strip() if braced else text)
        is_set = all(parts) and (braced or not known.isdisjoint(parts))
        return "|".join(parts) if is_set else text

    return {text: spelt(form) for text, form in normal.items()}
