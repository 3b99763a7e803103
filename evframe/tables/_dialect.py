"""The encoding and the delimiter of a text file."""

from __future__ import annotations

import codecs
import csv
import io
import math
import re
from collections import Counter
from itertools import islice
from typing import Any

from evframe._errors import InputError
from evframe._messages import Message, Remedy
from evframe.tables._layout import SAMPLE_ROWS, filled
from evframe.tables._numbers import is_missing, is_number

DELIMITERS = ("\t", ";", ",", "|", " ")
# With cp1250 or cp1251 among these, Windows-1252 files are misread.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "cp932"),
)
NAME_THE_ENCODING = Remedy("Name the file's encoding", options={"encoding": None})
_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "spaces": " ", "comma": ",", "semicolon": ";"}


def to_utf8(name: str, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 without a mark, and the encoding that it had."""
    import chardet

    named = (
        encoding
        or chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if named is None:
        raise InputError(
            Message(f"{name} does not hold text, or not in a usual encoding.", NAME_THE_ENCODING)
        )
    try:
        text = data.decode(named).lstrip("\ufeff").encode()
    except LookupError:
        raise unknown_encoding(named) from None
    except UnicodeError as error:
        raise InputError(Message(f"Cannot read {name}: {error}.", NAME_THE_ENCODING)) from None
    if text == data:
        return data, encoding or "utf-8"
    return text, encoding or codecs.lookup(named).name.removesuffix("-sig")


def unknown_encoding(name: str) -> InputError:
    return InputError(f"Unknown encoding {name!r}. Try utf-8, cp1252 or utf-16.")


def encoding_note(text: str, encoding: str) -> list[str]:
    """Only the UTFs can be told for sure, so the user is shown what the guess made of a word."""
    word = re.search(r"\w*[^\x00-\x7f]+\w*", text)
    if not word or encoding.startswith("utf"):
        return []
    sentence = f"The file is not UTF-8. Read as {encoding}, it has words such as {word[0][:40]!r}."
    return [Message(sentence, NAME_THE_ENCODING)]


def check_delimiter(delimiter: str) -> str:
    mark = _NAMES.get(delimiter.lower(), delimiter)
    if len(mark) != 1 or mark in '"\r\n':
        raise InputError(f"The delimiter must be one character, tab or space, not {delimiter!r}.")
    return mark


def records(text: str, delimiter: str) -> Any:
    """A ``csv.reader``."""
    lines = io.StringIO(text, newline=None)
    if delimiter == " ":
        return csv.reader(
            (line.replace("\t", " ").strip() + "\n" for line in lines),
            delimiter=" ",
            skipinitialspace=True,
        )
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def declared_delimiter(head: str) -> str | None:
    """The delimiter that Excel's ``sep=;`` line names."""
    match = re.match(r'"?sep=(.)"?[;,\t]*(\r|\n|$)', head, re.IGNORECASE)
    return match[1] if match else None


def guess_delimiter(head: str) -> str:
    """The delimiter that splits the rows evenly under a header, and into the most numbers."""
    scores = {mark: _score(head, mark) for mark in DELIMITERS}
    best = max(DELIMITERS, key=lambda mark: scores[mark])
    if scores[best] == -math.inf or _is_one_column(head, best):
        return next((mark for mark in ",\t;|" if mark not in head), "\t")
    return best


def _sample(head: str, delimiter: str) -> list[list[str]]:
    try:
        return [row for row in islice(records(head, delimiter), SAMPLE_ROWS) if filled(row)]
    except csv.Error:
        return []


def _score(head: str, delimiter: str) -> float:
    sample = _sample(head, delimiter)
    rows = sample[len(sample) // 3 :]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or 2 * widths.total() < len(rows):
        return -math.inf
    cells = [cell for row in rows if len(row) > 1 for cell in row[:40] if cell.strip()]
    numbers = sum(map(is_number, cells)) / max(len(cells), 1)
    if delimiter == " " and not numbers:
        return -math.inf
    # A cell that still holds a rarer delimiter, or a stray quote, shows a wrong split.
    rarer = {"\t": '"', ";": '\t"', ",": '\t;"', "|": '\t;"', " ": '\t;|"'}[delimiter]
    leftovers = sum(any(mark in cell for mark in rarer) for cell in cells) / max(len(cells), 1)
    commas = sum("," in cell and not is_number(cell) for cell in cells) / max(len(cells), 1)
    dangling = sum(cell.endswith(",") for cell in cells) / max(len(cells), 1)
    leftovers += commas if delimiter == " " else dangling
    ((width, n_regular),) = widths.most_common(1)
    headed = any(
        len(row) == width and not any(map(is_number, row)) for row in sample[: len(sample) // 3 + 1]
    )
    return round(n_regular / len(rows) + numbers + headed / 2 - 2 * leftovers, 2)


def _is_one_column(head: str, delimiter: str) -> bool:
    """One name over numbers such as ``1,5`` or ``1 200``, which are not to be split."""
    if delimiter not in ", ":
        return False
    lines = [row[0] for row in _sample(head, "\t") if len(row) == 1]
    if len(lines) < 2 or len(next(records(lines[0], delimiter))) > 1 or is_number(lines[0]):
        return False
    return all(is_number(line) or is_missing(line) for line in lines[1:])
