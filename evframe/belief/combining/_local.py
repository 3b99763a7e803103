"""The marginal of a Dempster combination, by local computation (Shenoy and Shafer, 1990)."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evframe._errors import InputError, TooLargeError, TotalConflictError, listed, unknown_name
from evframe.belief._frame import Frame
from evframe.belief.combining._combination import M, Sources, combine, listed_sources

MAX_LOCAL_FRAME = 2**20


def marginal(sources: Sources[M], *names: str) -> M:
    """``combine(sources).marginalize(*names)``, without the product of all the variables.

    To remove a variable, only the sources that mention it are combined. The variable whose frame
    would be smallest goes first, so a chain or a tree takes time in proportion to its length.

    >>> from evframe import MassFunction
    >>> rain, wet = Frame(["no", "yes"], "rain"), Frame(["no", "yes"], "wet")
    >>> both = Frame.product(rain, wet)
    >>> rule = MassFunction.logical(both, both.omega - both.where(rain="yes", wet="no"))
    >>> marginal([MassFunction.simple(rain, "yes", 0.8), rule], "wet")
    MassFunction(yes: 0.8, *: 0.2)
    """
    network = _Network(sources)
    if not names:
        raise InputError("Name the variables to keep: marginal(sources, 'wet').")
    if unknown := [name for name in names if name not in network.variables]:
        raise unknown_name("variable", unknown[0], network.variables)
    queue = [(network.size_around(name), name) for name in network.variables if name not in names]
    heapq.heapify(queue)
    while queue:
        size, name = heapq.heappop(queue)
        if name in network.mentions and size == network.size_around(name):  # else it is stale
            for neighbor in network.remove(name) - {*names}:
                heapq.heappush(queue, (network.size_around(neighbor), neighbor))
    return network.combined(list(network.sources), names[0]).marginalize(*names)


class _Network:
    def __init__(self, sources: Sources[Any]) -> None:
        self.sources: dict[int, Any] = {}
        self.variables: dict[str, Frame] = {}
        self.mentions: dict[str, set[int]] = defaultdict(set)
        self.n_added = 0
        for title, source in listed_sources(sources):
            if not source.frame.variables:
                raise InputError(f"The frame of {title} needs a name: Frame(..., name=...).")
            for variable in source.frame.variables:
                if self.variables.setdefault(variable.name, variable) != variable:
                    raise InputError(
                        f"In {title}, the variable {variable.name!r} has another frame."
                    )
            self._add(source)

    def size_around(self, name: str) -> int:
        return math.prod(len(self.variables[each]) for each in self._names(self.mentions[name]))

    def remove(self, name: str) -> set[str]:
        """Returns the variables that shared a source with it."""
        keys = sorted(self.mentions[name])
        neighbors, joint = self._names(keys) - {name}, self.combined(keys, name)
        for key in keys:
            for variable in self.sources.pop(key).frame.variables:
                self.mentions[variable.name].discard(key)
        del self.mentions[name]
        if neighbors:
            self._add(joint.marginalize(*sorted(neighbors)))
        return neighbors

    def combined(self, keys: list[int], name: str) -> Any:
        together = sorted(self._names(keys))
        if (size := math.prod(len(self.variables[each]) for each in together)) > MAX_LOCAL_FRAME:
            raise TooLargeError(
                f"The network is too wide at the variable {name!r}: it takes {listed(together)} "
                f"together, which have {size:,} joint values, and the limit is {MAX_LOCAL_FRAME:,}."
            )
        try:
            return combine([self.sources[key] for key in keys])
        except TotalConflictError as error:
            raise TotalConflictError(
                f"The sources are in total conflict about the variable {name!r}.", error.rows
            ) from None
        except TooLargeError as error:
            raise TooLargeError(
                f"The network is too wide at the variable {name!r}. {error}"
            ) from None

    def _add(self, source: Any) -> None:
        key = self.n_added
        self.sources[key] = source
        self.n_added += 1
        for variable in source.frame.variables:
            self.mentions[variable.name].add(key)

    def _names(self, keys: Iterable[int]) -> set[str]:
        return {variable.name for key in keys for variable in self.sources[key].frame.variables}
