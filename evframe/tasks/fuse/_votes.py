"""One plain answer from each source on each case, as statistics of agreement take them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.learning._answers import Amounts, Answers

_TIE = 1e-9


class Votes(NamedTuple):
    case: Array
    source: Array
    value: Array
    """An amount, or a position among the labels."""

    @classmethod
    def of(cls, answers: Answers | Amounts) -> Votes:
        """A source's first answer to a case, as the label that it prefers. A tie is left out."""
        if isinstance(answers, Amounts):
            values, is_plain = answers.said.mu, np.ones(len(answers.said), dtype=bool)
        else:
            contour = answers.said.contour()
            values = contour.argmax(axis=1)
            is_plain = (contour > contour.max(axis=1, keepdims=True) - _TIE).sum(axis=1) == 1
        votes = cls(answers.case, answers.source, values[answers.which])
        votes = votes.take(is_plain[answers.which])
        keys = votes.case.astype(np.int64) * len(answers.source_names) + votes.source
        return votes.take(np.unique(keys, return_index=True)[1])

    def take(self, kept: Array) -> Votes:
        return Votes(self.case[kept], self.source[kept], self.value[kept])

    def compared(self) -> Votes:
        """Those of the cases that have two or more, which are numbered afresh."""
        is_compared = np.bincount(self.case) > 1
        votes = self.take(is_compared[self.case])
        return votes._replace(case=(np.cumsum(is_compared) - 1)[votes.case])

    @property
    def n_cases(self) -> int:
        return int(self.case.max(initial=-1)) + 1
