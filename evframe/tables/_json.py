"""JSON and JSON Lines: a row for each record, or for each answer that a labelling tool nests."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evframe._errors import InputError, NoRowsError
from evframe.disk._limits import MAX_JSON_BYTES, check_bytes
from evframe.tables._dataframes import table_from_data
from evframe.tables._dialect import to_utf8
from evframe.tables._table import ReadOptions, Table

SUFFIXES = (".json", ".jsonl", ".ndjson")
_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:')
_SPACE = re.compile(r"\s*")
_LISTS_OF_ANSWERS = (
    *("annotations", "completions", "responses", "judgments", "judgements", "assignments"),
    *("answers", "ratings", "votes", "labels", "reviews"),
)
_MOST_DEPTH = 6
"""What lies deeper stays JSON, in one cell."""


def starts_as_json(head: bytes) -> bool:
    return _START.match(head) is not None


def read_json(name: str, raw: bytes, options: ReadOptions) -> Table:
    import pandas as pd

    check_bytes(name, len(raw), MAX_JSON_BYTES)
    text = to_utf8(name, raw, options.encoding)[0].decode()
    try:
        values = list(_values(text))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name} is not valid JSON, at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{name} nests too deeply, or has an endless number.") from None
    records = _records(values[0]) if len(values) == 1 else values
    if not isinstance(records, list) or not all(isinstance(each, dict) for each in records):
        raise InputError(
            f"{name} is JSON, but not a table. That would be a list of records, such as "
            '[{"case": 1, "ann": "worn"}], or one record on each line.'
        )
    if not any(records):
        raise NoRowsError(f"{name} has no rows of data.")
    records = [*map(_flat, records)]
    lists = {key: None for record in records for key in record if _are_records(record[key])}
    nested = next((k for name in _LISTS_OF_ANSWERS for k in lists if k.split(".")[-1] == name), "")
    flat = (_flat(row) for record in records for row in _unnested(record, nested))
    rows = [{key: _cell(value) for key, value in row.items()} for row in flat]
    table = table_from_data(name, pd.DataFrame(rows, dtype=object), options)
    notes = [f"Each entry of {nested!r} is a row."] if nested else []
    return replace(table, notes=(*notes, *table.notes))


def _values(text: str) -> Iterator[Any]:
    """One value, or several that follow each other."""
    decoder, end = json.JSONDecoder(), 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        value, end = decoder.raw_decode(text, start)
        yield value


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _records(value: Any) -> Any:
    """From a list, from an envelope around one, from columns, or from records by their names."""
    if not isinstance(value, dict):
        return value
    if isinstance(names := value.get("columns"), list) and isinstance(value.get("data"), list):
        rows = value["data"]
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    parts = [*value.values()]
    if len(lists := [part for part in parts if _are_records(part)]) == 1:
        return lists[0]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if not _are_records(parts):
        return None if any(isinstance(part, dict | list) for part in parts) else [value]
    if [*parts[0]] == [*map(str, range(len(parts[0])))]:  # as pandas writes a DataFrame
        return [{name: cells.get(row) for name, cells in value.items()} for row in parts[0]]
    if set(parts[0]).isdisjoint(parts[-1]):
        return None
    return [{"id": key, **record} for key, record in value.items()]


def _unnested(record: dict[str, Any], nested: str) -> list[dict[str, Any]]:
    if not _are_records(record.get(nested)):
        return [{key: value for key, value in record.items() if key != nested}]
    return [{**record, nested: _by_question(entry)} for entry in record[nested]]


def _by_question(entry: dict[str, Any]) -> dict[str, Any]:
    """Label Studio lists an annotation's results. Each question gets a column, as in its CSV."""
    results = entry.get("result")
    if not isinstance(results, list) or not all(
        isinstance(each, dict) and "from_name" in each for each in results
    ):
        return entry
    questions: dict[str, list[Any]] = {}
    for each in results:
        questions.setdefault(str(each["from_name"]), []).append(each.get("value"))
    answers = {name: _cell([*map(_bare, values)]) for name, values in questions.items()}
    return {key: value for key, value in entry.items() if key != "result"} | {"result": answers}


def _bare(value: Any) -> Any:
    """``{"choices": ["fox"]}`` is ``["fox"]``."""
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value


def _flat(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth < _MOST_DEPTH:
            cells |= _flat(value, f"{prefix}{key}.", depth + 1)
        else:
            cells[f"{prefix}{key}"] = value
    return cells


def _cell(value: Any) -> Any:
    """A list of one is its item, and a longer one stays JSON."""
    while isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
