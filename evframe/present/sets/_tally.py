"""How many rows are certain, ambiguous and outliers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from evframe._errors import counted
from evframe.belief import Frame
from evframe.belief._frame import set_name
from evframe.plots import Listing
from evframe.tasks import TASKS

_STATUS_BY_SIZE = {1: "certain", 2: "ambiguous", 0: "outlier"}
_MOST_LINES = {"certain": 24, "ambiguous": 8, "outlier": 1}


@dataclass(frozen=True)
class Tally:
    """The number of rows that are assigned to each set.

    >>> Tally(Frame(["a", "b"]), {frozenset("a"): 3}, "clustering", "largest_mass").headline()
    '3 certain, 0 ambiguous, 0 outliers'
    """

    frame: Frame
    sizes: Mapping[frozenset[Any], int]
    task: str
    status_rule: str
    promise: str = "none"

    @property
    def rule(self) -> str:
        """The status rule, in words."""
        return self.status_rule.replace("_", " ")

    def _plus(self, other: Tally) -> Tally:
        return replace(self, sizes=Counter(self.sizes) + Counter(other.sizes))

    def counts(self) -> dict[str, int]:
        """The rows of each status."""
        return {status: sum(sizes.values()) for status, sizes in self._by_status().items()}

    def headline(self) -> str:
        """The counts in one line."""
        certain, ambiguous, outliers = self.counts().values()
        return f"{certain:,} certain, {ambiguous:,} ambiguous, {counted(outliers, 'outlier')}"

    def listing(self) -> Listing:
        """The rows in each cluster, in each ambiguous set, and outside all of them."""
        lines, total = [], sum(self.sizes.values())
        for status, sizes in self._by_status().items():
            largest, most = sorted(sizes, key=lambda A: -sizes[A]), _MOST_LINES[status]
            shown = sorted(largest[:most], key=lambda A: (len(A), self.frame._positions(A)))
            lines += [(status, self.name(members), sizes[members]) for members in shown]
            if rest := largest[most:]:
                lines.append((status, counted(len(rest), "other set"), sum(sizes[A] for A in rest)))
        statuses, names, rows = zip(*lines, strict=True)
        task = TASKS[self.task]
        shares = [f"{count / total:.1%}" for count in rows]
        columns = {"status": statuses, task.noun: names, f"{task.unit}s": rows, "share": shares}
        basis = self.rule if self.promise == "none" else "status"
        return Listing(f"{task.unit.capitalize()}s, by {basis}", columns)

    def advice(self) -> str:
        """What to try if most rows are ambiguous; otherwise nothing."""
        share = self.counts()["ambiguous"] / sum(self.sizes.values())
        if share <= 0.5 or self.promise != "none":
            return ""
        task = TASKS[self.task]
        return f"Most {task.unit}s ({share:.0%}) are ambiguous: {task.ambiguity_advice}"

    def name(self, members: frozenset[Any]) -> str:
        """A set in words: ``a or b``."""
        return set_name(self.frame, members)

    def _by_status(self) -> dict[str, dict[frozenset[Any], int]]:
        return {
            status: {A: count for A, count in self.sizes.items() if min(len(A), 2) == size}
            for size, status in _STATUS_BY_SIZE.items()
        }
