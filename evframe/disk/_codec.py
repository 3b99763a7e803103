"""Values to JSON and arrays, and back. Only the types listed here are ever built from a file."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe._messages import Message
from evframe.belief import CredalPartition, Frame, MassArray, MassFunction
from evframe.belief._sets import Array

_COLLECTIONS: dict[str, Any] = {"$tuple": tuple, "$frozenset": frozenset, "$set": set}
_MASSES: dict[str, type[MassArray]] = {"$partition": CredalPartition, "$masses": MassArray}


class Encoder:
    """``records`` names the dataclasses and named tuples that may be stored."""

    def __init__(
        self, records: Mapping[str, type] | None = None, keeps_remedies: bool = False
    ) -> None:
        self.arrays: list[Array] = []
        self.format = 1
        """The earliest format that can hold what has been encoded."""
        self._keeps_remedies = keeps_remedies
        self._places: dict[int, int] = {}
        self._names = {kind: name for name, kind in (records or {}).items()}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"$float": repr(value)}
        if self._keeps_remedies and isinstance(value, Message) and value.remedies:
            return {"$message": self.encode([str(value), *value.remedies])}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if record := next((base for base in type(value).__mro__ if base in self._names), None):
            fields = value._asdict() if hasattr(value, "_asdict") else self._fields(record, value)
            return {"$record": [self._names[record], self.encode(fields)]}
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, list | range):
            return [self.encode(item) for item in value]
        if isinstance(value, Mapping):
            if all(isinstance(key, str) and key[:1] != "$" for key in value):
                return {key: self.encode(item) for key, item in value.items()}
            return {"$dict": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        for tag, kind in _COLLECTIONS.items():
            if type(value) is kind:
                return {tag: [self.encode(item) for item in value]}
        for tag, masses in _MASSES.items():
            if isinstance(value, masses):
                return {tag: self.encode(value._to_plain())}
        if isinstance(value, Frame):
            return {"$frame": self.encode(value._to_plain())}
        if isinstance(value, MassFunction):
            return {"$mass_function": value.to_json()}
        raise InputError(f"it holds a {type(value).__name__}")

    def _fields(self, kind: Any, record: Any) -> dict[str, Any]:
        stored = {}
        for field in dataclasses.fields(kind):
            value, needed = getattr(record, field.name), field.metadata.get("format", 1)
            if needed == 1 or not is_default(field, value):
                stored[field.name], self.format = value, max(self.format, needed)
        return stored

    def _array(self, array: Array) -> Any:
        if array.dtype.kind in "OT":
            items = array.ravel().tolist()
            plain = set(map(type, items)) <= {str}
            return {"$objects": [list(array.shape), items if plain else self.encode(items)]}
        if array.dtype.hasobject:
            raise InputError("it holds records of Python objects")
        # A result and its model hold the same masses, which are stored once.
        place = self._places.setdefault(id(array), len(self.arrays))
        if place == len(self.arrays):
            self.arrays.append(array)
        return {"$array": place}


def decode(
    value: Any, array: Callable[[int], Array], records: Mapping[str, Callable[..., Any]]
) -> Any:
    def inner(value: Any) -> Any:
        if isinstance(value, list):
            return [item if isinstance(item, str) else inner(item) for item in value]
        if not isinstance(value, dict):
            return value
        if not any(key[:1] == "$" for key in value):
            return {key: inner(item) for key, item in value.items()}
        ((tag, content),) = value.items()
        return builders[tag](inner(content))

    builders: dict[str, Callable[[Any], Any]] = {
        "$float": float,
        "$array": array,
        "$objects": lambda parts: np.fromiter(parts[1], object, len(parts[1])).reshape(parts[0]),
        "$dict": dict,
        "$message": lambda parts: Message(*parts),
        "$record": lambda parts: records[parts[0]](**parts[1]),
        "$frame": Frame._from_plain,
        "$mass_function": MassFunction.from_json,
        **_COLLECTIONS,
        **{tag: partial(_masses, kind) for tag, kind in _MASSES.items()},
    }
    return inner(value)


def _masses(kind: type[MassArray], plain: dict[str, Any]) -> MassArray:
    for name in plain.keys() & {"starts", "columns", "values"}:
        if np.ndim(plain[name]) != 1:
            raise ValueError(f"the {name} of its masses are not a list")
    return kind._from_plain(plain)


def check_storable(value: Any, name: str) -> None:
    try:
        Encoder().encode(value)
    except InputError as error:
        raise InputError(
            f"{name} cannot be saved: {error}. Only arrays, masses and plain values are stored."
        ) from None


def is_storable(value: Any) -> bool:
    try:
        Encoder().encode(value)
    except InputError:
        return False
    return True


def is_default(field: dataclasses.Field[Any], value: Any) -> bool:
    made = field.default_factory
    default = field.default if made is dataclasses.MISSING else made()
    if default is None:
        return value is None
    return not len(value) if default in ((), {}) else value == default
