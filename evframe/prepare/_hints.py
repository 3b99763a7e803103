"""What to point out about a column: codes that pass for amounts, wild cells, two spellings."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evframe._errors import counted, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.prepare._features import BLANK_CATEGORIES, Feature
from evframe.prepare._fences import Fence
from evframe.prepare._ratings import rating_scales
from evframe.tables._numbers import cell_text
from evframe.tables._set_notation import spelling_key
from evframe.tables._table import Column, Table

_MOST_CODES = 6
_MOST_CELLS = 10
_SAMPLE = 50_000
_OPEN_ENDED = ("-12-31", "-12-30", "-01-01")
_FAR_DAYS = 20 * 365
_USUAL_CODES = {0, -1, *(sign * (10**k - 1) for k in range(1, 11) for sign in (1, -1))}
_SCALES = (
    ("very low", "low", "med", "medium", "moderate", "high", "very high", "vhigh"),
    ("xs", "s", "small", "m", "med", "medium", "l", "large", "big", "xl", "xxl"),
    ("very poor", "poor", "bad", "fair", "average", "good", "very good", "excellent"),
    ("none", "mild", "moderate", "severe"),
    ("never", "rarely", "sometimes", "often", "usually", "always"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
)


def hints(table: Table, features: Sequence[Feature], id: str | None) -> list[str]:
    """For a job, which can take a column as categories and give it missing codes."""
    codes: list[tuple[int, Message]] = []
    found = [note for feature in features for note in feature.notes]
    found += _small_numbers(features)
    found += _worded_scales(features)
    uncoded = []
    for feature in features:
        own = [*_missing_codes(feature), *_open_dates(table, feature)]
        codes += own
        uncoded += [] if own or feature.is_categorical else [feature]
        if feature.kind == "category":
            found += two_spellings(feature.name, feature.categories)
        elif feature.kind == "number":
            found += _version_codes(table[feature.name])
    widest_first = [message for _, message in sorted(codes, key=lambda code: -code[0])]
    wild = wild_cells(table, uncoded, id)
    return [*widest_first[:1], *wild, *found, *widest_first[1:], *_blank_words(table, features)]


def wild_cells(
    table: Table, features: Sequence[Feature], id: str | None, fences: Sequence[Fence] = ()
) -> list[Message]:
    """A note for each column that has cells far outside it, or its model's fence. Worst first."""
    found = []
    for k, feature in enumerate(features):
        fence = fences[k] if fences else Fence.fit(feature.values)
        wildness = fence.wildness(feature.values)
        if not len(rows := np.flatnonzero(wildness)):
            continue
        rows = rows[np.argsort(-wildness[rows], kind="stable")]
        names = table.file_rows[rows] if id is None else table[id].text[rows]
        texts = [table[feature.name].cell(row) for row in rows[:_MOST_CELLS].tolist()]
        cells = [f"{text} in row {name}" for text, name in zip(texts, names, strict=False)]
        more = f" and {len(rows) - len(cells):,} more" if len(rows) > len(cells) else ""
        span = f"{feature.text(fence.least)} to {feature.text(fence.most)}"
        others = "those that the model learnt from" if fences else f"its other values ({span})"
        sentence = f"Column {feature.name!r} has {', '.join(cells)}{more}, far beyond {others}."
        remedy = _blank_remedy(feature, [*dict.fromkeys(texts)])
        found.append((wildness[rows[0]], Message(sentence, remedy)))
    return [message for _, message in sorted(found, key=lambda pair: -pair[0])]


def _blank_remedy(feature: Feature, texts: list[str]) -> Remedy:
    title = f"Read {texts[0]} as a blank" if len(texts) == 1 else "Read those as blanks"
    return Remedy(title, spec={"missing_codes": {feature.name: texts}})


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


def _small_numbers(features: Sequence[Feature]) -> Iterator[Message]:
    """Ratings are amounts. Other small whole numbers may be codes."""
    rated = set()
    for lowest, highest, columns in rating_scales(features):
        rated.update(columns)
        yield Message(f"Read as ratings from {lowest} to {highest}: {listed(map(repr, columns))}.")
    if names := [f.name for f in features if f.name not in rated and _may_be_codes(f)]:
        yield Message(
            f"Taken as amounts, though they may be codes: {listed(map(repr, names))}.",
            Remedy("Treat as categories", spec={"categories": names}),
        )


def _may_be_codes(feature: Feature) -> bool:
    """Two values tell the same as amounts and as codes, so it takes three."""
    if feature.kind != "number":
        return False
    values = _distinct(feature)
    few = 3 <= len(values) <= min(_MOST_CODES, len(feature.values) / 4)
    return bool(few and not (values % 1).any() and 0 <= values[0] <= 1 and values[-1] < 10)


def _missing_codes(feature: Feature) -> Iterator[tuple[int, Message]]:
    """Each with the number of its rows."""
    if feature.kind != "number" or feature.blank.all():
        return
    values = np.sort(feature.values[~feature.blank])
    for code in sorted(_USUAL_CODES & {values[0], values[-1]}):
        others = values[values != code]
        if len(np.unique(others[:: len(others) // _SAMPLE + 1])) < 10:
            continue
        if code == 0 and 2 * len(others) < len(values):  # most houses do have no pool
            continue
        gap = max(others[0] - code, code - others[-1])
        if gap > others[3 * len(others) // 4] - others[len(others) // 4]:
            yield _likely_code(feature, cell_text(float(code)), others, "unknown")


def _open_dates(table: Table, feature: Feature) -> Iterator[tuple[int, Message]]:
    """Databases write 9999-12-31 for what has no end, and 1900-01-01 for what has no start."""
    if feature.kind != "date" or feature.blank.all():
        return
    values = np.sort(feature.values[~feature.blank])
    for code, meaning in ((values[-1], "open"), (values[0], "unknown")):
        others = values[values != code]
        if not len(others) or not feature.text(code).endswith(_OPEN_ENDED):
            continue
        middle = np.median(others)
        if np.abs(others - code).min() > _FAR_DAYS and abs(code - middle) > 3 * _FAR_DAYS:
            text = table[feature.name].text[np.argmax(feature.values == code)]
            yield _likely_code(feature, text, others, meaning)


def _likely_code(feature: Feature, text: str, others: Array, meaning: str) -> tuple[int, Message]:
    count = int(np.count_nonzero(~feature.blank)) - len(others)
    sentence = (
        f"Column {feature.name!r} is {text} in {counted(count, 'row')} and otherwise "
        f"{feature.text(others[0])} to {feature.text(others[-1])}, so {text} may mean {meaning}."
    )
    return count, Message(sentence, _blank_remedy(feature, [text]))


def _version_codes(column: Column) -> Iterator[Message]:
    """A program writes one number in one way, so 1.1 beside 1.10 are likely two codes."""
    texts = set(column.source[:_SAMPLE]) if isinstance(column.source, np.ndarray) else set()
    twins = (text for text in texts if f"{text}0" in texts and re.fullmatch(r"\d+\.\d*[1-9]", text))
    if text := min(twins, default=None):
        yield Message(
            f"In column {column.name!r}, {text} and {text}0 are taken as one number.",
            Remedy("Treat as categories", spec={"categories": [column.name]}),
        )


def _worded_scales(features: Sequence[Feature]) -> Iterator[Message]:
    """One note for each scale, however many questions it answers."""
    by_scale: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(dict)
    for feature in features:
        if feature.kind != "category":
            continue
        names = {name.casefold(): name for name in feature.categories[:_SAMPLE]}
        scale = next((scale for scale in _SCALES if names.keys() <= set(scale)), None)
        if scale and len(names) > 2:
            by_scale[scale][feature.name] = [names[word] for word in scale if word in names]
    for orders in by_scale.values():
        longest = max(orders.values(), key=len)
        columns, order = listed(map(repr, orders)), " < ".join(longest)
        subject = f"Column {columns} looks" if len(orders) == 1 else f"Columns {columns} look"
        remedy = Remedy("Use that order", spec={"orders": orders})
        yield Message(f"{subject} ordered: {order}.", remedy)


def _blank_words(table: Table, features: Sequence[Feature]) -> Iterator[Message]:
    found: dict[str, list[str]] = defaultdict(list)
    for feature in features:
        if feature.is_categorical and table[feature.name].numbers is None:
            for text in set(table[feature.name].text[feature.blank]):
                if text.casefold() in BLANK_CATEGORIES:
                    found[text].append(repr(feature.name))
    for text, names in sorted(found.items()):
        yield Message(f"{text!r} is read as a blank in {listed(names)}.")
