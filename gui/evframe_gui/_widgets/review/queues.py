"""The rows that wait for a person, and where that person's answers are kept."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from evframe._frontend import Review, counted
from evframe_gui._state.document import NO_ROWS, Document, Rows


class Queue(ABC):
    """Its ``rows`` are positions in the run, in the order to ask them."""

    title: str
    is_blind = False
    """Whether the model's answer is kept from the person."""

    def __init__(self, review: Review, document: Document) -> None:
        self.review, self._document = review, document

    @property
    @abstractmethod
    def rows(self) -> Rows: ...

    @property
    @abstractmethod
    def _given(self) -> Mapping[int, str]:
        """By the table's rows."""

    @abstractmethod
    def _give(self, table_row: int, answer: str) -> None: ...

    @abstractmethod
    def offer(self) -> str:
        """For the button that opens it."""

    @abstractmethod
    def hint(self) -> str:
        """What becomes of the answers."""

    @property
    def teaches(self) -> bool:
        """Whether another run would learn from the answers."""
        return not self.review.is_of_new_rows

    def answer(self, place: int) -> str:
        return self._given.get(int(self.review.result.rows[self.rows[place]]), "")

    def decide(self, place: int, answer: str) -> None:
        self._give(int(self.review.result.rows[self.rows[place]]), answer)

    def open_places(self) -> Rows:
        return np.flatnonzero(~np.isin(self.review.result.rows[self.rows], [*self._given]))


class Doubts(Queue):
    title = "Review"

    @property
    def rows(self) -> Rows:
        return self.review.queue

    @property
    def _given(self) -> Mapping[int, str]:
        return self._document.decided(self.review.predicted)

    @property
    def teaches(self) -> bool:
        """A fusion's doubtful cases are no random sample, so they cannot measure its risk."""
        return super().teaches and self.review.is_learnt

    def _give(self, table_row: int, answer: str) -> None:
        self._document.decide(self.review.predicted, [table_row], answer)

    def offer(self) -> str:
        n_open = len(self.open_places())
        return f"Review {counted(n_open, self.review.findings.task.unit)}" if n_open else "Reviewed"

    def hint(self) -> str:
        learning = ", and the next run learns from them" if self.teaches else ""
        return f"Your decisions are exported as the final answers{learning}."


class Checks(Queue):
    title, is_blind = "Check", True

    @property
    def rows(self) -> Rows:
        """To check every case would leave none to gain by it."""
        rows = self.review.findings.to_check
        is_futile = self.review.is_of_new_rows or len(rows) == len(self.review.result.rows)
        return NO_ROWS if is_futile else rows

    @property
    def _given(self) -> Mapping[int, str]:
        labels = self._document.project.row_labels
        return {row: " or ".join(names) for row, names in labels.items() if names}

    def _give(self, table_row: int, answer: str) -> None:
        self._document.label([table_row], [answer])

    def offer(self) -> str:
        n_open = len(self.open_places())
        return f"Check {n_open:,} to measure the risk" if n_open else "Checked"

    def hint(self) -> str:
        return (
            "These are drawn at random. Give each one's truth, and run again to measure the risk."
        )
