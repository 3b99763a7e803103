"""What sources said of cases: the input of a fusion method."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from evframe.belief import GRFN, Frame, MassArray
from evframe.belief._sets import Array

Said = TypeVar("Said")


@dataclass(frozen=True, eq=False)
class _Opinions(Generic[Said]):
    case: Array
    """Each answer's case, as a position below ``n_cases``."""
    source: Array
    """Each answer's source, as a position in ``source_names``."""
    which: Array
    """Each answer's content, as a row of ``said``."""
    said: Said
    """The distinct answers."""
    n_cases: int
    source_names: Sequence[str]
    case_names: Sequence[str] | None = None
    """For messages. Without them, cases are numbered from 1."""

    def case_name(self, case: int) -> str:
        """What a message should call the case at this position."""
        return str(case + 1 if self.case_names is None else self.case_names[case])

    def __len__(self) -> int:
        return len(self.case)


@dataclass(frozen=True, eq=False)
class Answers(_Opinions[MassArray]):
    """One entry for each answer given. A source may skip a case, or answer it twice.

    What was ``said`` is masses. A plain label has all its mass on that label.

    >>> answers = Answers.of_labels([0, 0, 1], ["ann", "bob", "ann"], ["yes", "no", "no"])
    >>> answers.n_cases, answers.source_names, answers.frame
    (2, ('ann', 'bob'), Frame(['no', 'yes']))
    """

    ordered: bool = False
    """Whether the labels are grades, which the frame lists from least to most."""
    anonymous: bool = False
    """Whether nobody knows who said what, as in a table of counts. A source is then just a seat."""

    @classmethod
    def of_labels(cls, case: Iterable[int], source: Iterable[Any], label: Iterable[Any]) -> Answers:
        """Answers from each one's case position, source and label. Names and labels get sorted."""
        cases = np.asarray(case, dtype=np.int64)
        names, sources = np.unique(np.asarray(source), return_inverse=True)
        labels, which = np.unique(np.asarray(label), return_inverse=True)
        frame = Frame(labels)
        said = MassArray.logical(frame, frame)
        return cls(cases, sources, which, said, int(cases.max()) + 1, tuple(map(str, names)))

    @property
    def frame(self) -> Frame:
        """The possible verdicts."""
        return self.said.frame


@dataclass(frozen=True, eq=False)
class Amounts(_Opinions[GRFN]):
    """The same for answers that are numbers. Each that was ``said`` is a :class:`~evframe.GRFN`.

    A plain 12 is ``GRFN(12, 0, inf)``, and 12 ± 2 is ``GRFN(12, 2, inf)``. "10 to 14" has no
    ``sigma``, and the ``h`` that makes 10 and 14 its lower and upper expectation.
    """
