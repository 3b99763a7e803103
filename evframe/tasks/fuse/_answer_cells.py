"""One answer as people write it: a label, a set, a confidence, masses, JSON or an amount."""

from __future__ import annotations

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from evframe._errors import InputError
from evframe.belief._frame import _escape, mentioned_labels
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

_FIGURE_AFTER_WORD = re.compile(r"(?P<word>[^;,:=()|]+?)\s+\d+\s*%")
_COMPARISON = re.compile(r"(?i:over|under|above|below|up to|.* (than|least|most)|[<>≤≥]=?|.*\d.*)")
_SEEN_OFTEN = 3
_FORMATTED = re.compile(r"-?(\d+\.0*|\d(\.\d+)?[Ee][-+]0\d)")
_SPREAD = re.compile(r"(?P<a>.+?)\s*(?:±|\+/?-)\s*(?P<b>.+)")
_RANGE = re.compile(r"(?P<a>.*?\d%?)\s*(?:to|\.\.|[-–—])\s*(?P<b>[^\w]*\d.*)", re.IGNORECASE)
_ANSWER_KEYS = (
    "choices",
    "value",
    "label",
    "labels",
    "rating",
    "number",
    "answer",
    "taxonomy",
    "radio_answer",
    "checklist_answers",
)


class Amount(NamedTuple):
    value: float
    sigma: float = 0.0
    """As in ``12 ± 2``."""
    radius: float = 0.0
    """Half the width of a range, as in ``10 to 14``."""


def is_blank(text: str) -> bool:
    return not text or text.casefold() in BLANK_CATEGORIES


def read_answer(text: str, is_literal: bool = False) -> Said:
    """``a``, ``a|b``, ``a (0.8)``, ``a 80%`` or ``a: 0.7; b: 0.3``. A blank says nothing."""
    if is_blank(text):
        return ()
    matches = [] if is_literal else list(_WEIGHTED.finditer(text))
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
    """1.0 in one source's column is 1 in another's, and a spreadsheet may show it as 1.00E+00."""
    return cell_text(float(text)) if _FORMATTED.fullmatch(text) else text


def labels_with_figures(uses: Mapping[str, int]) -> set[str]:
    """The texts such as ``over 75%``, whose figure is no confidence but a part of the label."""
    figures: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in uses.items():
        if match := _FIGURE_AFTER_WORD.fullmatch(text):
            figures[match["word"]][text] += count
    vary = any(len(seen) > 1 and not _COMPARISON.fullmatch(word) for word, seen in figures.items())
    return {
        text
        for word, seen in figures.items()
        for text in seen
        if _COMPARISON.fullmatch(word) or not (vary or word in uses or seen.total() < _SEEN_OFTEN)
    }


def read_amount(text: str, decimal: str | None = None) -> Amount | None:
    """``12``, ``12 ± 2`` or ``10 to 14``; ``None`` for anything else."""

    def number(part: str) -> float:
        point, comma = read_number(part)
        first, second = (comma, point) if decimal == "," else (point, comma)
        return second if math.isnan(first) else first

    if not math.isnan(value := number(text)):
        return Amount(value)
    if not (match := _SPREAD.fullmatch(text) or _RANGE.fullmatch(text)):
        return None
    a, b = number(match["a"]), number(match["b"])
    is_spread, percents = match.re is _SPREAD, (match["a"][-1] == "%", match["b"][-1] == "%")
    if percents == (False, True):  # 200 ± 10% is a share of the amount, and 10-20% has one unit
        a, b = (a, abs(a) * b) if is_spread else (a / 100, b)
    if is_spread:
        return Amount(a, sigma=b) if b >= 0 and not math.isnan(a) else None
    return Amount((a + b) / 2, radius=(b - a) / 2) if a <= b else None


def from_json(text: str) -> tuple[str, bool]:
    """A cell of JSON as a person would type it, and whether it ticks several labels.

    Any other text stays as it is.
    """
    if text[:1] not in ("[", "{") or text == "{}":
        return text, False
    try:
        value = json.loads(text if '"' in text else text.replace("'", '"'))  # as Python prints it
    except (ValueError, RecursionError):
        return text, False
    value = _unwrapped(value)
    if isinstance(value, dict):
        return "; ".join(f"{_escape(k)}: {share:.6f}" for k, share in value.items()), False
    return "|".join(_escape(cell_text(label)) for label in value), len(value) > 1


def _unwrapped(value: Any) -> list[Any] | dict[str, float]:
    """The labels, or their probabilities."""
    while isinstance(value, dict) or (isinstance(value, list) and len(value) == 1):
        if isinstance(value, list):
            value = value[0]
        elif value.keys() & {"start", "x", "points"}:
            raise InputError("it marks a region, and only answers about a whole case are fused")
        elif all(isinstance(each, bool) for each in value.values()):
            value = [label for label, is_ticked in value.items() if is_ticked]
        elif key := next((key for key in _ANSWER_KEYS if key in value), None):
            value = value[key]
        elif len(value) == 1:
            (value,) = value.values()
        elif all(isinstance(each, int | float) and 0 <= each <= 1 for each in value.values()):
            return value
        else:
            raise InputError("its JSON holds more than one answer")
    labels = value if isinstance(value, list) else [value]
    if any(isinstance(label, dict | list) for label in labels):
        raise InputError("its JSON holds more than one answer")
    return [label for label in labels if label not in (None, "")]
