"""What any kind of answer supplies, for a table, a terminal or a report to render."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

from evframe.belief._sets import Array
from evframe.plots import Listing
from evframe.tables._reader import TableLike, as_table
from evframe.tasks import TASKS
from evframe.tasks._problem import RowNames
from evframe.tasks._result import RunResult


class Answer(ABC):
    """A result with its table. Rows count ``result.rows``."""

    def __init__(self, data: TableLike, result: RunResult, *, file_rows: bool = False) -> None:
        self.table, self.result, self.task = as_table(data), result, TASKS[result.task]
        self.row_names = RowNames(self.table, result.spec, result.rows, file_rows)
        self.subject = self.task.subject(self.table, result)
        self.has_columns = self.subject.has_columns

    @abstractmethod
    def story(self) -> list[str]: ...

    @abstractmethod
    def promise(self) -> str: ...

    @abstractmethod
    def objections(self) -> list[str]: ...

    @abstractmethod
    def _answer_columns(self) -> dict[str, Array]:
        """The columns of a job's table that follow the user's own. One is ``status``."""

    @abstractmethod
    def _evidence_columns(self) -> dict[str, Array]:
        """The belief functions behind them, as further columns."""

    @abstractmethod
    def _cautions(self) -> Iterator[str]:
        """The warnings that depend on the risk, and so are worked out afresh when it changes."""

    @abstractmethod
    def _to_check(self, count: int = 15) -> list[Listing]:
        """The lists of rows that deserve a look."""

    def warnings(self) -> list[str]:
        """``result.warnings``, with any that an earlier release did not store there."""
        return [*dict.fromkeys([*self._first_words(), *self.result.warnings, *self._cautions()])]

    def _first_words(self) -> list[str]:
        """All that speaks against the promise, which is said before anything else."""
        promise = self.result._verdicts and self.result._verdicts.promise
        return [*self.objections(), *(promise.caveats if promise else ())]

    def scores_title(self) -> str:
        """Where the scores come from."""
        return self.task.scores_title(self.result)

    def _roles(self) -> dict[str, list[str]]:
        """The table's columns by the part that they played. Every column is named."""
        spec = self.result.spec
        used = [*filter(None, (spec.source, spec.answer)), *(spec.features or ())]
        single = {"Identifier": spec.id, "True answer": spec.target, "Known labels": spec.labels}
        ties = {"Groups": spec.group, "Time": spec.time, "Weights": spec.weight}
        single |= {role: name for role, name in ties.items() if name in self.table.names}
        reasons = dict.fromkeys(spec.ignore, "by your choice") | dict(self.result.left_out)
        unused = (c for c in self.table if c.name not in {*used, *single.values()})
        roles = {
            "Used": used,
            "Not used": [
                f"{c.name} ({reasons.get(c.name) or c.remark or 'by your choice'})" for c in unused
            ],
            **{role: [name] for role, name in single.items() if name},
        }
        return {role: names for role, names in roles.items() if names}
