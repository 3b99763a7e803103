"""What a fusion does in one way for labels, and in another for amounts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from evframe._warnings import muted
from evframe.belief._sets import Array
from evframe.doubt._splits import Splitter
from evframe.model._judge import RowAnswers
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse._sheet import Sheet


class Remarks(NamedTuple):
    conflict: Array
    """Of each case."""
    agreed: Array
    """Whether each answer agrees with its case's verdict."""
    columns: dict[str, Array]


@dataclass(frozen=True)
class Fusing(ABC):
    """What an estimator ``said`` is its own result, with an entry for each case."""

    sheet: Sheet
    unknown: ClassVar[float]
    """What ``told`` has for a case whose truth is not known."""

    @property
    @abstractmethod
    def told(self) -> Array:
        """The truths, as an estimator takes them."""

    @abstractmethod
    def said(self, estimator: Any) -> Any: ...

    @abstractmethod
    def joined(self, parts: list[Any]) -> Any:
        """What was said of some cases, and then of others."""

    @abstractmethod
    def judge(self, said: Any, known: Array | None, is_probabilistic: bool) -> Any:
        """Its promise is measured on the ``known`` cases, or else estimated."""

    @abstractmethod
    def renewed(self, judge: Any, said: Any, spec: RunSpec) -> Any:
        """With its promise measured on this sheet's truths."""

    @abstractmethod
    def answer(self, judge: Any, said: Any) -> RowAnswers: ...

    @abstractmethod
    def remarks(self, estimator: Any, judge: Any, answers: RowAnswers) -> Remarks: ...

    def fitted(self, estimator: Any, told: Array | None) -> tuple[Any, bool]:
        """What it says after a fit, and whether each case was judged without its truth."""
        return self.said(estimator.fit(self.sheet.answers, told)), told is None

    def of_the_estimate(self, judge: Any, fresh: Callable[[], Any]) -> Iterator[str]:
        """If the truths leave nothing certain: how far off the estimate was without them."""
        yield from ()

    def held_out(self, said: Any, known: Array, fresh: Callable[[], Any]) -> Any:
        """With each of the ``known`` cases judged by a fit that was not told its truth."""
        spec, truth = self.sheet.spec, self.told
        folds = [known[held] for _, held in Splitter(spec.folds, spec.seed).at_random(len(known))]
        others = np.setdiff1d(np.arange(len(truth)), known)
        parts = [said[others]]
        for fold in folds:
            told = truth.copy()
            told[fold] = self.unknown
            with muted():  # the fit on all the truths has said it once
                parts.append(self.fitted(fresh(), told)[0][fold])
        order = np.argsort(np.concatenate([others, *folds]))
        return self.joined([part for part in parts if len(part)])[order]
