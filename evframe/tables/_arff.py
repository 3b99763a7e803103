"""ARFF, as Weka's tokenizer reads it. SciPy's refuses strings, sparse rows and all but ASCII."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evframe._errors import InputError, counted
from evframe.disk._limits import check_shape
from evframe.tables._cells import Cells
from evframe.tables._columns import build_table
from evframe.tables._dialect import to_utf8
from evframe.tables._table import ReadOptions, Table

_TOKEN = re.compile(
    r"""'(?P<single>(?:\\.|[^'\\])*)'|"(?P<double>(?:\\.|[^"\\])*)"|(?P<comment>%.*)"""
    r"""|(?P<bare>[{}]|[^\s,{}%'"][^\s,{}%]*)|(?P<unclosed>['"])"""
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")


class _Token(NamedTuple):
    text: str
    quoted: bool = False


_OPEN, _CLOSE, _BLANK = _Token("{"), _Token("}"), _Token("?")


def read_arff(name: str, data: bytes, options: ReadOptions) -> Table:
    data, encoding = to_utf8(name, data, options.encoding)
    numbered = enumerate(re.split(r"\r\n?|\n", data.decode()), start=1)
    lines = [(n, line, found) for n, line in numbered if (found := _tokens(line, n, name))]
    keywords = [tokens[0].text.lower() for _, _, tokens in lines]
    start = keywords.index("@data") if "@data" in keywords else 0
    attributes = [
        tokens[1:]
        for (_, _, tokens), keyword in zip(lines[:start], keywords, strict=False)
        if keyword == "@attribute" and len(tokens) > 2
    ]
    if not attributes:
        raise InputError(f"{name} is not ARFF: it needs @attribute lines, and then @data.")
    body = lines[start + 1 :]
    check_shape(name, len(body), len(attributes))
    # A cell that a sparse row leaves out is 0, or a nominal attribute's first value.
    zeros = [rest[0] if kind == _OPEN and rest else _Token("0") for _, kind, *rest in attributes]
    cells, weighted = np.empty((len(body), len(attributes)), dtype=object), 0
    for row, (number, line, tokens) in zip(cells, body, strict=True):
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == (_OPEN, _CLOSE):
            tokens, weighted = tokens[:-3], weighted + 1
        if tokens[0] == _OPEN:
            tokens = _sparse_row(tokens[1:-1], zeros)
        elif len(tokens) != len(row) and not re.search("['\"{%]", line):
            # Weka needs quotes around a space, but commas alone leave no doubt.
            tokens = [_Token(cell.strip()) for cell in line.split(",")]
        if len(tokens) != len(row):
            raise InputError(f"Row {number} of {name} does not fit its {len(row)} attributes.")
        row[:] = ["" if token == _BLANK else token.text for token in tokens]
    columns = [
        Cells(column, nominal=kind.text.lower() not in _NUMERIC)
        for column, (_, kind, *_) in zip(cells.T, attributes, strict=True)
    ]
    return build_table(
        name,
        [attribute[0].text for attribute in attributes],
        columns,
        np.array([number for number, _, _ in body], dtype=int),
        replace(options, encoding=encoding, decimal="."),
        [f"The weights of {counted(weighted, 'row')} are not used."] if weighted else [],
        tidy=True,
    )


def _tokens(line: str, number: int, name: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(line):
        if match.lastgroup == "unclosed":
            raise InputError(f"A quote that opens in row {number} of {name} is never closed.")
        if match.lastgroup == "bare":
            tokens.append(_Token(match[0]))
        elif match.lastgroup != "comment":
            text = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), match[0][1:-1])
            tokens.append(_Token(text, quoted=True))
    return tokens


def _sparse_row(pairs: list[_Token], zeros: list[_Token]) -> list[_Token]:
    """The whole row; or nothing if it does not fit."""
    row = list(zeros)
    for index, value in zip(pairs[::2], pairs[1::2], strict=False):
        if not index.text.isdecimal() or int(index.text) >= len(row):
            return []
        row[int(index.text)] = value
    return [] if len(pairs) % 2 else row
