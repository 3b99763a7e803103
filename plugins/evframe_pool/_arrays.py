"""The check on every array that a model file holds."""

from __future__ import annotations

from typing import Any, TypeAlias

from numpy.typing import NDArray

from evframe.learning import check_state

Array: TypeAlias = NDArray[Any]


def require(holds: Any, name: str) -> None:
    check_state({name: holds}, {name: lambda truth: truth})


def numbers(value: Any, name: str, *shape: int | None) -> Array:
    """Finite numbers of this shape, in which ``None`` is any length."""
    check_state({name: value}, {name: f"number{_lengths(shape)}"})
    return value


def positions(value: Any, name: str, count: int, *shape: int | None) -> Array:
    """Whole numbers from 0 up to ``count``."""
    check_state({name: value}, {name: f"<count{_lengths(shape)}"}, count=count)
    return value


def _lengths(shape: tuple[int | None, ...]) -> list[int | str]:
    return ["_" if length is None else int(length) for length in shape]
