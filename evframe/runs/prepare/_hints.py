"""What to point out about a column: codes that pass for amounts, wild cells, two spellings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evframe._errors import counted, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.files.tables._features import BLANK_CATEGORIES, Feature
from evframe.files.tables._numbers import cell_text
from evframe.files.tables._set_notation import spelling_key
from evframe.files.tables._table import Table

_MOST_CODES = 6
_SAMPLE = 50_000
_WILD = 100
"""How many times the other cells' range a cell must lie beyond them."""
_USUAL_CODES = {0, -1, *(sign * (10**k - 1) for k in range(1, 11) for sign in (1, -1))}
_SCALES = (
    ("very low", "low", "med", "medium", "moderate", "high", "very high", "vhigh"),
    ("xs", "s", "small", "m", "med", "medium", "l", "large", "big", "xl", "xxl"),
    ("very poor", "poor", "bad", "fair", "average", "good", "very good", "excellent"),
    ("none", "mild", "moderate", "severe"),
    ("never", "rarely", "sometimes", "often", "usually", "always"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
)


def hints(table: Table, features: Sequence[Feature], id: str | None) -> list[Message]:
    """For a job, which can take a column as categories and give it missing codes."""
    codes: list[tuple[int, Message]] = []
    found = [*_small_codes(features)]
    for feature in features:
        if feature.kind == "number":
            codes += (own := [*_missing_codes(feature)])
            found += [] if own else wild_cells(table, feature, id)
        elif feature.kind == "category":
            found += [*_scales(feature), *two_spellings(feature.name, feature.categories)]
    widest_first = [message for _, message in sorted(codes, key=lambda code: -code[0])]
    return [*widest_first[:1], *found, *widest_first[1:], *_blank_words(table, features)]


def wild_cells(table: Table, feature: Feature, id: str | None) -> list[Message]:
    """A value so far from all others that it must be a slip or a filler."""
    values = feature.values
    if len(values) < 10 or feature.blank.all():
        return []
    usual = np.sort(values[:: len(values) // 1000 + 1][~feature.blank[:: len(values) // 1000 + 1]])
    width = usual[3 * len(usual) // 4] - usual[len(usual) // 4] if len(usual) else 0
    for extreme in (np.nanmax(values), np.nanmin(values)):
        if len(usual) and abs(extreme - usual[len(usual) // 2]) <= _WILD * width:
            continue  # the usual case, settled without a copy of the column
        others = values[(values != extreme) & ~feature.blank]
        if 2 * len(others) < len(values) or not (width := np.ptp(others)):
            continue
        if abs(extreme - others[0]) > _WILD * width:
            rows, text = np.flatnonzero(values == extreme), cell_text(float(extreme))
            names = table.file_rows[rows] if id is None else table[id].text[rows]
            sentence = (
                f"Column {feature.name!r} has {text} in row {listed(names, 4)}, far beyond its "
                f"other values ({others.min():g} to {others.max():g})."
            )
            remedy = Remedy(f"Read {text} as a blank", options={"missing_words": [text]})
            return [Message(sentence, remedy)]
    return []


def two_spellings(column: str, names: Iterable[str]) -> list[Message]:
    alike = defaultdict(list)
    for name in names:
        alike[spelling_key(name)].append(repr(name))
    if not (pairs := [" and ".join(group) for group in alike.values() if len(group) > 1]):
        return []
    sentence = f"In column {column!r}, {listed(pairs, 3)} count as different values."
    return [Message(sentence, Remedy("Merge such spellings", options={"merge_case": True}))]


def _distinct(feature: Feature) -> Array:
    return np.unique(feature.values[:_SAMPLE][~feature.blank[:_SAMPLE]])


def _small_codes(features: Sequence[Feature]) -> Iterator[Message]:
    def is_coded(feature: Feature) -> bool:
        values = _distinct(feature)
        few = 2 <= len(values) <= min(_MOST_CODES, len(feature.values) / 4)
        return (
            few
            and not (values % 1).any()
            and 0 <= values[0] <= 1
            and values[-1] < 10
            and values.tolist() != [0, 1]
        )

    if names := [f.name for f in features if f.kind == "number" and is_coded(f)]:
        yield Message(
            f"Taken as amounts, though they may be codes: {listed(map(repr, names))}.",
            Remedy("Treat as categories", spec={"categories": names}),
        )


def _missing_codes(feature: Feature) -> Iterator[tuple[int, Message]]:
    """Each with the number of its rows."""
    values = np.sort(feature.values[~feature.blank])
    for code in (values[0], values[-1]) if len(values) else ():
        others = values[values != code]
        if code not in _USUAL_CODES or len(np.unique(others[:: len(others) // _SAMPLE + 1])) < 10:
            continue
        gap = max(others[0] - code, code - others[-1])
        if gap > others[3 * len(others) // 4] - others[len(others) // 4]:
            text, count = cell_text(float(code)), len(values) - len(others)
            yield (
                count,
                Message(
                    f"Column {feature.name!r} is {text} in {counted(count, 'row')}"
                    f" and otherwise {others[0]:g} to {others[-1]:g}, so {text} may mean unknown.",
                    Remedy(
                        f"Read {text} as a blank", spec={"missing_codes": {feature.name: [text]}}
                    ),
                ),
            )


def _scales(feature: Feature) -> Iterator[Message]:
    names = {name.casefold(): name for name in feature.categories[:_SAMPLE]}
    for scale in _SCALES if len(names) > 2 else ():
        if names.keys() <= set(scale):
            order = [names[word] for word in scale if word in names]
            yield Message(
                f"Column {feature.name!r} looks ordered: {' < '.join(order)}.",
                Remedy("Use that order", spec={"orders": {feature.name: order}}),
            )
            return


def _blank_words(table: Table, features: Sequence[Feature]) -> Iterator[Message]:
    found: dict[str, list[str]] = defaultdict(list)
    for feature in features:
        if feature.is_categorical and table[feature.name].numbers is None:
            for text in set(table[feature.name].text[feature.blank]):
                if text.casefold() in BLANK_CATEGORIES:
                    found[text].append(repr(feature.name))
    for text, names in sorted(found.items()):
        yield Message(f"{text!r} is read as a blank in {listed(names)}.")
