"""Alternatives in order of their expected utility."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from evframe.belief._mass_function import MassFunction


class RankedAlternative(NamedTuple):
    """An alternative's expected utility, if all that is unknown turns out worst, or best."""

    name: str
    lowest: float
    highest: float
    surely_beats: tuple[str, ...]
    """The alternatives whose highest utility is below this one's lowest."""


def rank_alternatives(
    alternatives: Mapping[str, MassFunction], utilities: Any
) -> list[RankedAlternative]:
    """Best first, by the middle of each one's utility interval (Yang and Xu, 2002).

    Parameters
    ----------
    alternatives
        Each one's masses on the grades, by name.
    utilities
        What each grade is worth: a mapping, or a value for each label of the frame.

    Examples
    --------
    >>> from evframe import Frame
    >>> grades = Frame(["poor", "good"])
    >>> van = MassFunction.simple(grades, "poor", 0.75)
    >>> coupe = MassFunction.simple(grades, "good", 0.5)
    >>> rank_alternatives({"van": van, "coupe": coupe}, {"poor": 0, "good": 1})[0]
    RankedAlternative(name='coupe', lowest=0.5, highest=1.0, surely_beats=('van',))
    """
    intervals = {name: m.expected_utility(utilities) for name, m in alternatives.items()}
    names = sorted(intervals, key=lambda name: -sum(intervals[name]))
    return [
        RankedAlternative(
            name,
            *intervals[name],
            tuple(other for other in names if intervals[other][1] < intervals[name][0]),
        )
        for name in names
    ]
