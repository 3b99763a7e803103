"""Whether a column's cells are text, as against names, addresses and codes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from evframe.learning._words import Words

_FEW_VALUES, _MANY_VALUES = 12, 64
_SENTENCE, _PHRASE, _MORE_THAN_A_WORD = 5, 2.5, 1.5
"""Mean lengths, in words."""
_MOSTLY = 0.7
_LEAST_SHARED = 0.15
_LEAST_VOCABULARY = 4
_SAMPLE = 1000

_MAIL_OR_LINK = re.compile(r"(.{0,60}<)?[^\s@]+@[^\s@]+|(\w+://|www\.|/|[A-Za-z]:\\)\S+")
_PERSON = (
    "first|last|full|given|family|middle|customer|client|patient|employee|student|user|contact"
    "|passenger|member|author|owner|manager|person|player|respondent|host|agent|doctor|teacher"
)
_PERSONS_HEADER = re.compile(
    rf"(?i:(({_PERSON})[\W_]?)?(name|nom|nombre|nome|naam)?|(sur|vor|nach)name|姓名|氏名|名前|имя|фио)"
)
_THINGS_HEADER = re.compile(
    r"(?i:.*(title|item|product|descr|comment|text|subject|review|note|message|job|course).*)"
)
_ADDRESS_HEADER = re.compile(
    r"(?i:(.*[\W_])?(address|addr|street|adresse|anschrift|地址|住所)[\W_\d]*)"
)
_STREET = re.compile(
    r"(?i:\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|way|court|suite|apt|box|rue|calle"
    r"|via|rua)\b|(stra(ss|ß)e|str\.|weg|platz|straat) \d)"
)
_PARTICLES = frozenset(
    {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "bin", "al"}
)
_MOST_NAMES = 3
_LONGEST_ADDRESS = 12


def is_prose(header: str, cells: Sequence[str], n_rows: int) -> bool:
    """Whether these distinct cells are too varied for categories, and have words in common."""
    if len(cells) <= max(_FEW_VALUES, n_rows / 10):
        return False
    sample = _sample(cells)
    # What has a digit is a code or an amount, so "Order 1043" has one word.
    words = [
        [word for word in Words.split(cell) if word.isalpha() or _is_spelt(word)] for cell in sample
    ]
    least = _PHRASE if len(cells) > _MANY_VALUES else _SENTENCE
    if np.mean([*map(len, words)]) < (_MORE_THAN_A_WORD if 2 * len(cells) > n_rows else least):
        return False
    counts = np.array([*Counter(word for own in words for word in set(own)).values()])
    if len(counts) < _LEAST_VOCABULARY or _mostly(_is_code, sample):
        return False
    is_long = counts.sum() >= _SENTENCE * len(sample)
    has_common_words = counts[counts > 1].sum() >= _LEAST_SHARED * counts.sum()
    return bool(is_long or has_common_words) and not personal(header, cells)


def personal(header: str, cells: Sequence[str]) -> str:
    """ "names" or "addresses" if the cells seem to be those, which a model should not hold."""
    sample = _sample(cells)
    if _ADDRESS_HEADER.fullmatch(header) or _mostly(_is_address, sample):
        return "addresses"
    if _PERSONS_HEADER.fullmatch(header):
        return "names" if _mostly(lambda cell: _is_name(cell, 2 * _MOST_NAMES), sample) else ""
    if _THINGS_HEADER.fullmatch(header):
        return ""
    # Titles have capitals too, but their lengths vary more.
    are_names = _mostly(
        lambda cell: " " in cell and cell != cell.lower() and _is_name(cell, _MOST_NAMES),
        sample,
        0.9,
    )
    return "names" if are_names else ""


def _sample(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: 1 + len(cells) // _SAMPLE]


def _mostly(holds: Callable[[str], object], cells: Sequence[str], share: float = _MOSTLY) -> bool:
    return sum(map(bool, map(holds, cells))) >= share * len(cells)


def _is_spelt(word: str) -> bool:
    """With vowel signs, as in Hindi or Thai, which are no letters to Python."""
    return word[0].isalpha() and not any(map(str.isdigit, word))


def _is_code(cell: str) -> bool:
    return cell.isascii() and " " not in cell and any(map(str.isdigit, cell))


def _is_name(cell: str, most_words: int) -> bool:
    words = [word for word in cell.split() if word not in _PARTICLES and not word.endswith(".")]
    is_short = len(words) <= most_words and len(Words.split(cell)) <= 2 * most_words
    is_one_case = cell.islower() and len(words) <= _MOST_NAMES
    return is_short and (is_one_case or not any(word[0].islower() for word in words))


def _is_address(cell: str) -> bool:
    if len(cell.split()) > _LONGEST_ADDRESS:
        return False
    return bool(_MAIL_OR_LINK.fullmatch(cell) or (re.search(r"\d", cell) and _STREET.search(cell)))
