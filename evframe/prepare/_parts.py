"""Cells that have parts: the words of a text, and the choices of a list."""

from __future__ import annotations

from evframe.learning._words import Words
from evframe.prepare._features import Feature
from evframe.prepare.codings._choices import choices_in


def has_parts(feature: Feature) -> bool:
    return feature.kind in ("text", "choices")


def parts_of(feature: Feature, cell: str) -> list[str]:
    return choices_in(cell, feature.separator) if feature.separator else Words.split(cell)


def without(feature: Feature, parts: list[str], struck: str) -> str:
    """The cell that has these parts, but for one."""
    return (feature.separator or " ").join(part for part in parts if part != struck)
