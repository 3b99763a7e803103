"""What every belief function on the real line answers."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.belief._validation import as_numbers


class LineBelief(ABC):
    """One belief function on the line, or an array of them. Arguments broadcast against it.

    Intervals are closed, and their ends may be infinite.
    """

    @property
    @abstractmethod
    def estimate(self) -> Array:
        """The most plausible value."""

    @abstractmethod
    def __getitem__(self, index: Any) -> Self: ...

    def __len__(self) -> int:
        return len(self.estimate)

    def contour(self, x: ArrayLike) -> Any:
        """The plausibility of the single value ``x``."""
        return self.pl(x, x)

    def bel(self, a: ArrayLike, b: ArrayLike) -> Any:
        """The belief that the amount lies from ``a`` to ``b``."""
        return self._bel(*self._ends(a, b))[()]

    def pl(self, a: ArrayLike, b: ArrayLike) -> Any:
        """The plausibility that the amount lies from ``a`` to ``b``."""
        return self._pl(*self._ends(a, b))[()]

    def cdf_bounds(self, x: ArrayLike) -> tuple[Any, Any]:
        """The lower and the upper chance that the amount is at most ``x``."""
        return self.bel(-np.inf, x), self.pl(-np.inf, x)

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The ends of the interval around the estimate whose belief reaches ``level``."""
        if not 0 < level < 1:
            raise InputError(f"The level must lie between 0 and 1, such as 0.95, not {level}.")
        low, high = self._interval(level)
        return low[()], high[()]

    def plot(self) -> Any:
        """A :class:`~evframe.plots.Plot`: the contour and the cdf's bounds; of many, intervals."""
        # By name, since plots are built on the algebra and not the other way round.
        return importlib.import_module("evframe.plots._line").line_plot(self)

    @abstractmethod
    def _bel(self, a: Array, b: Array) -> Array: ...

    @abstractmethod
    def _pl(self, a: Array, b: Array) -> Array: ...

    @abstractmethod
    def _interval(self, level: float) -> tuple[Array, Array]: ...

    def _ends(self, a: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
        low, high = as_numbers(a, "An interval"), as_numbers(b, "An interval")
        low, high, _ = broadcast("The ends and the belief functions", low, high, self.estimate)
        if (bad := ~(low <= high)).any():
            raise InputError(f"An interval cannot run from {low[bad][0]:g} to {high[bad][0]:g}.")
        return low, high


def broadcast(subject: str, *arrays: Array) -> tuple[Array, ...]:
    try:
        return tuple(np.broadcast_arrays(*arrays))
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise InputError(f"{subject} have shapes that do not match: {shapes}.") from None
