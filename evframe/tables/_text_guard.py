"""The apostrophe that keeps a spreadsheet from running a text as a formula."""

from __future__ import annotations

import re

from evframe.tables._numbers import is_missing, is_number

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# Where semicolons separate cells, a spreadsheet splits a comma file there, quoted or not.
_PIECE = re.compile(r"(?<=[;\r\n])[^;\r\n]+")
_GUARD = re.compile(r"""(?:^|(?<=[;\r\n]))'(?=["\s]*[=+\-@\t\r])""")


def as_text(text: str) -> str:
    """With an apostrophe wherever a formula could start. Numbers such as -8% stay numbers."""
    inner = _PIECE.sub(lambda piece: "'" * _runs(piece[0].lstrip('" ')) + piece[0], text)
    return "'" * _runs(inner) + inner


def from_text(text: str) -> str:
    """The inverse of ``as_text``, for files that evframe both writes and reads."""
    return _GUARD.sub("", text)


def _runs(text: str) -> bool:
    return _FORMULA.match(text) is not None and not (is_number(text) or is_missing(text))
