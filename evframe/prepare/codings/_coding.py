"""What every kind of column does: be recognised, fitted, read again and encoded."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.disk._codec import Record
from evframe.prepare._features import Feature
from evframe.tables._table import Column, Table

Form: TypeAlias = Literal["matrix", "codes", "names"]
"""A matrix with categories one-hot; or a DataFrame with their codes, or their names."""


class Declared(Protocol):
    """What the user has said of the columns."""

    @property
    def categories(self) -> Sequence[str]: ...
    @property
    def text(self) -> Sequence[str]: ...
    @property
    def orders(self) -> Mapping[str, Sequence[str]]: ...
    @property
    def missing_codes(self) -> Mapping[str, Sequence[str]]: ...


class Use(NamedTuple):
    """What a column is being fitted for."""

    scale: bool = True
    whole: bool = False
    """Whether the estimator takes texts, and any number of categories, as they are."""
    target: Array | None = None
    others: Sequence[Feature] = ()
    """The other features of the same rows."""
    expands: bool = True
    """Whether a date also gives its hour, weekday and season, where they help."""


class UnusableError(InputError):
    """A job leaves such a column out, with ``reason``, unless it is asked for by name."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True, eq=False, kw_only=True)
class Coding(ABC):
    """One column, as it was learnt from the training rows."""

    name: str
    missing_codes: Sequence[str] = ()

    kinds: ClassVar[tuple[str, ...]]
    """Those of the features that it reads."""
    record: ClassVar[Record]
    """How a model's file holds it."""

    @classmethod
    @abstractmethod
    def guess(
        cls, table: Table, column: Column, declared: Declared, missing_codes: Sequence[str]
    ) -> Feature | None:
        """The column as a feature, if it is of this kind."""

    @classmethod
    def objection(cls, feature: Feature) -> str:
        """Why a job would leave it out, though its cells vary."""
        return ""

    @classmethod
    @abstractmethod
    def fit(cls, feature: Feature, scale: bool) -> Self: ...

    @classmethod
    def fit_for(cls, feature: Feature, use: Use) -> Self:
        return cls.fit(feature, use.scale)

    @abstractmethod
    def read(self, table: Table) -> Feature:
        """Its column of another table, read as in training."""

    @abstractmethod
    def matrix(self, feature: Feature, keeps_blanks: bool) -> Array:
        """A column for each of :meth:`names`. Blanks are NaN, or else get a neutral value."""

    @abstractmethod
    def undo(self, points: Array, form: Form) -> Array:
        """Points of the estimator's space, in the user's own terms."""

    def names(self, form: Form) -> list[str]:
        return [self.name]

    def series(self, feature: Feature, form: Form, keeps_blanks: bool) -> Iterable[Any]:
        """Its columns of a DataFrame."""
        return self.matrix(feature, keeps_blanks).T

    def points(self, feature: Feature) -> Array:
        """Columns in which a strange row lies far from the others, with NaN for blanks."""
        return self.matrix(feature, keeps_blanks=True)

    @property
    def n_points(self) -> int:
        """How many columns :meth:`points` gives."""
        return len(self.names("matrix"))

    def blanks(self, feature: Feature) -> Array:
        return feature.blank

    def notes(self, feature: Feature) -> Sequence[str]:
        """What to point out about new rows."""
        return feature.notes

    def remarks(self) -> Sequence[str]:
        """What to point out about how it was learnt."""
        return ()

    def watched(self, feature: Feature) -> Feature:
        """The numbers or categories by which a change in new rows shows."""
        return feature

    def usual_range(self) -> tuple[float, float]:
        """Beyond it, a new cell is pointed out."""
        return -np.inf, np.inf
