"""What every member does, and what it learns from."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from evframe.learning import Splitter, listen_to_progress, muted, report_progress
from evframe_pool._encoding import Array
from evframe_pool._reading import Seen
from evframe_pool._sample import sample

_FEWER_FOLDS_FROM = 5000
_LEAST_RELEVANCE = 0.1  # of the mean, since a column may matter only together with another


@dataclass(frozen=True, eq=False)
class Lesson:
    """Training rows, with the settings of the fit."""

    X: Array
    codes: Array
    n_classes: int
    columns: Array
    """The table's column behind each feature."""
    n_trees: int
    rng: np.random.RandomState
    splitter: Splitter
    steps: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def step(self) -> None:
        """Report progress, which may raise ``Cancelled``."""
        report_progress(next(self.steps))

    def take(self, rows: Array) -> Lesson:
        return replace(
            self, X=self.X[rows], codes=self.codes[rows], splitter=self.splitter.take(rows)
        )

    def at_most(self, n_rows: int) -> Lesson:
        return self.take(sample(self.codes, n_rows, self.rng))

    def targets(self) -> Array:
        return (self.codes[:, None] == np.arange(self.n_classes)).astype(float)

    def relevance(self) -> Array:
        """For each feature, the share of its column's variance that lies between the classes."""
        targets, centered = self.targets(), self.X - self.X.mean(axis=0)
        between = (1 / np.maximum(targets.sum(axis=0), 1)) @ (targets.T @ centered) ** 2
        total = np.bincount(self.columns, (centered**2).sum(axis=0))
        shares = (np.bincount(self.columns, between) / (total + 1e-9))[self.columns]
        return np.asarray(shares + _LEAST_RELEVANCE * shares.mean() + 1 / len(self.X))

    @contextmanager
    def as_one_step(self) -> Iterator[None]:
        """Count another estimator's fit as one step, and hide its own steps and warnings."""
        self.step()
        with listen_to_progress(lambda *_: None), muted(UserWarning):
            yield


class Trained(NamedTuple):
    member: Member
    held_out: Array
    """Each training row's probabilities, from models that did not learn it."""
    gains: Array | None = None
    """What each feature added to those of the true classes, if the member can tell."""


class Member(ABC):
    """A dataclass of arrays that gives each class a probability."""

    title: ClassVar[str]
    floor: ClassVar[float]
    """The share of its probability that is spread evenly, so that it can veto no class."""
    reads_margins: ClassVar[bool] = False
    """Whether it is given the sparse model's margins, in place of the features."""

    @classmethod
    @abstractmethod
    def train(cls, lesson: Lesson) -> Trained: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int, n_classes: int) -> Self: ...

    @abstractmethod
    def probabilities(self, X: Array, n_rows: int) -> Array:
        """The classes' probabilities for a block ``X`` of a table of ``n_rows``."""

    @classmethod
    def features(cls, seen: Seen) -> Any:
        return seen.margins if cls.reads_margins else seen.X

    def answer(self, seen: Seen, n_rows: int) -> Array:
        return self.probabilities(self.features(seen), n_rows)

    @classmethod
    def evidence(cls, probabilities: Array) -> Array:
        """The log plausibility of each class, up to a constant in each row."""
        return np.log(probabilities + cls.floor / probabilities.shape[1])


class Refitted(Member):
    """A member that is fitted again without each fold, to judge that fold's rows."""

    @classmethod
    @abstractmethod
    def fit(cls, lesson: Lesson) -> Self: ...

    @classmethod
    def train(cls, lesson: Lesson) -> Trained:
        held_out = by_folds(cls.fit, lesson)
        return Trained(cls.fit(lesson), held_out)


def by_folds(fit: Callable[[Lesson], Member], lesson: Lesson) -> Array:
    """Each row's probabilities from a member that was fitted without its fold; 0 if it has none."""
    held_out = np.zeros((len(lesson.X), lesson.n_classes))
    count = 5 if len(lesson.X) < _FEWER_FOLDS_FROM else 3
    for learnt, held in lesson.splitter.dealt(lesson.codes, count, lesson.rng):
        if np.ptp(lesson.codes[learnt]):
            member = fit(lesson.take(learnt))
            for rows in np.array_split(held, 1 + len(held) // 8192):
                lesson.step()
                with listen_to_progress(lambda *_: None):
                    held_out[rows] = member.probabilities(lesson.X[rows], len(held))
        else:
            held_out[held, lesson.codes[learnt[0]]] = 1
    return held_out


def among_all(probabilities: Array, classes: Array, n_classes: int) -> Array:
    """The probabilities of the ``classes`` that a model has met, with 0 for the others."""
    if len(classes) == n_classes:
        return probabilities
    table = np.zeros((len(probabilities), n_classes))
    table[:, classes] = probabilities
    return table
