"""Values to JSON and arrays, and back. Only the types listed here are ever built from a file."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any

import numpy as np

from evframe._errors import InputError
from evframe._messages import Message
from evframe.belief import CredalPartition, Frame, MassArray, MassFunction
from evframe.belief._sets import Array

_COLLECTIONS: dict[str, Any] = {"$tuple": tuple, "$frozenset": frozenset, "$set": set}
_MASSES: dict[str, type[MassArray]] = {"$partition": CredalPartition, "$masses": MassArray}


@dataclass(frozen=True)
class Record:
    """How objects of some class are stored. The file's fields are these, whatever the class has."""

    name: str
    fields: Mapping[str, Any]
    """Each stored field, with its form as in ``evframe.learning._forms``."""
    _: KW_ONLY
    since: Mapping[str, int] = field(default_factory=dict)
    """The fields that need a later format than 1. Each is stored only if it is set."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """For a field, the attribute that holds it, if that has another name."""
    agrees: Callable[[Any], Any] = lambda loaded: True
    """What forms alone cannot say."""
    applies: Callable[[Mapping[str, Any]], bool] = lambda stored: True
    """Among the classes that share a record, whether these fields are this one's."""
    restored: Callable[[Any], Any] = lambda loaded: loaded
    """Adds what is not stored, since it follows from what is."""

    def values(self, thing: Any) -> dict[str, Any]:
        return {name: getattr(thing, self.attributes.get(name, name)) for name in self.fields}


def forms(names: str, form: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split(), form)


class Encoder:
    def __init__(
        self, records: Mapping[type, Record] | None = None, keeps_remedies: bool = False
    ) -> None:
        self.arrays: list[Array] = []
        self.format = 1
        """The earliest format that can hold what has been encoded."""
        self._keeps_remedies = keeps_remedies
        self._places: dict[int, int] = {}
        self._records = records or {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"$float": repr(value)}
        if self._keeps_remedies and isinstance(value, Message) and value.remedies:
            return {"$message": self.encode([str(value), *value.remedies])}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if kind := next((base for base in type(value).__mro__ if base in self._records), None):
            record = self._records[kind]
            return {"$record": [record.name, self.encode(self._stored(record, value))]}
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

    def _stored(self, record: Record, thing: Any) -> dict[str, Any]:
        stored = record.values(thing)
        for name, needed in record.since.items():
            declared = thing.__dataclass_fields__[record.attributes.get(name, name)]
            if is_default(declared, stored[name]):
                del stored[name]
            else:
                self.format = max(self.format, needed)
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
    value: Any, array: Callable[[int], Array], record: Callable[[str, dict[str, Any]], Any]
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
        "$record": lambda parts: record(*parts),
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


def is_default(declared: dataclasses.Field[Any], value: Any) -> bool:
    made = declared.default_factory
    default = declared.default if made is dataclasses.MISSING else made()
    if default is None:
        return value is None
    return not len(value) if default in ((), {}) else value == default
