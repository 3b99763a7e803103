"""A member, as the arrays and plain values that a model holds."""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from typing import Any

from evframe.learning import Trees


def stored(value: Any) -> Any:
    if isinstance(value, Trees):
        return value.to_state()
    if is_dataclass(value):
        return {field.name: stored(getattr(value, field.name)) for field in fields(value)}
    return value
