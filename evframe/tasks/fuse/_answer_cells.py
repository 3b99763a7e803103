"""One answer as people write it: a label, a set, a label with a confidence, or masses."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from evframe._errors import InputError
from evframe.belief._frame import mentioned_labels
from evframe.prepare._features import BLANK_CATEGORIES
from evframe.tables._numbers import cell_text, read_number

Said: TypeAlias = tuple[tuple[tuple[str, ...], float], ...]
"""Sets of labels with their masses. The rest is on the whole frame."""

ROUNDING = 0.02
"""Shares typed with two digits may sum to this far from 1."""
_SHARE = r"[01]?[.,]\d+|\d+(?:[.,]\d+)?\s*%"
_WEIGHTED = re.compile(
    rf"\s*(?P<set>[^;,:=()]+?)\s*(?:[:=]\s*(?P<a>{_SHARE})|\(\s*(?P<b>{_SHARE})\s*\)"
    r"|\s(?P<c>\d+\s*%))\s*(?:[;,]|$)"
)


def read_answer(text: str) -> Said:
    """``a``, ``a|b``, ``a (0.8)``, ``a 80%`` or ``a: 0.7; b: 0.3``. A blank says nothing."""
    if not text or text.casefold() in BLANK_CATEGORIES:
        return ()
    matches = list(_WEIGHTED.finditer(text))
    if "".join(match[0] for match in matches) != text:
        return with_masses([(text, 1.0)])
    shares = (np.fmin(*read_number(match["a"] or match["b"] or match["c"])) for match in matches)
    return with_masses(zip((match["set"] for match in matches), shares, strict=True))


def with_masses(pairs: Iterable[tuple[str, float]]) -> Said:
    given = [(text, float(mass)) for text, mass in pairs if mass and not math.isnan(mass)]
    total = sum(mass for _, mass in given)
    if total > 1 + ROUNDING or any(mass < 0 for _, mass in given):
        raise InputError(f"its shares must lie between 0 and 1, and they sum to {total:g}")
    scale = total if total > 1 - ROUNDING and len(given) > 1 else max(total, 1)
    sets = ((tuple(map(plain_label, mentioned_labels(text))), mass) for text, mass in given)
    return tuple((labels, mass / scale) for labels, mass in sets if labels)


def plain_label(text: str) -> str:
    """1.0 in one source's column is 1 in another's."""
    return cell_text(float(text)) if re.fullmatch(r"-?\d+\.0*", text) else text
