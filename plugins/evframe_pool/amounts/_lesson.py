"""What every model of amounts does, and what it learns from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from evframe_pool._encoding import Array


@dataclass(frozen=True, eq=False)
class Lesson:
    """Training rows, with the settings of the fit. ``y`` has mean 0 and variance 1."""

    X: Array
    y: Array
    columns: Array
    """The table's column behind each feature."""
    units: Array
    """Each row's group, which a bag draws whole."""
    in_time: bool
    folds: Sequence[tuple[Array, Array]]
    n_trees: int
    rng: np.random.RandomState
    step: Callable[[], None]
    """Reports progress, which may raise ``Cancelled``."""

    def take(self, rows: Array) -> Lesson:
        return replace(self, X=self.X[rows], y=self.y[rows], units=self.units[rows], folds=())

    def at_most(self, n_rows: int) -> Lesson:
        if len(self.y) <= n_rows:
            return self
        return self.take(np.sort(self.rng.permutation(len(self.y))[:n_rows]))


class Trained(NamedTuple):
    model: Regressor
    held_out: Array
    """Each training row's estimate, from models that did not learn it; 0 if there are none."""


class Regressor(ABC):
    """A dataclass of arrays that gives each row an estimate."""

    title: ClassVar[str]

    @classmethod
    @abstractmethod
    def fit(cls, lesson: Lesson) -> Self: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int) -> Self: ...

    @abstractmethod
    def estimates(self, X: Array, n_rows: int) -> Array:
        """For a block ``X`` of a table of ``n_rows``."""

    @classmethod
    def train(cls, lesson: Lesson) -> Trained:
        held_out, parts = np.zeros(len(lesson.y)), []
        for learnt, held in lesson.folds:
            lesson.step()
            parts.append(cls.fit(lesson.take(learnt)))
            held_out[held] = parts[-1].estimates(lesson.X[held], len(held))
        return Trained(cls.final(lesson, parts) if parts else cls.fit(lesson), held_out)

    @classmethod
    def final(cls, lesson: Lesson, of_folds: Sequence[Self]) -> Self:
        """The model of all the rows. It may build on those of the folds."""
        return cls.fit(lesson)
