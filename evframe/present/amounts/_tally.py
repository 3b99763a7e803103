"""How many amounts have each status."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from evframe._errors import counted
from evframe.plots import Listing
from evframe.tasks import TASKS


@dataclass(frozen=True)
class AmountTally:
    sizes: Mapping[str, int]
    task: str
    frame = None

    def counts(self) -> dict[str, int]:
        return dict(self.sizes)

    def headline(self) -> str:
        return ", ".join(
            counted(count, status) if status == "outlier" else f"{count:,} {status}"
            for status, count in self.sizes.items()
        )

    def listing(self) -> Listing:
        units, counts = f"{TASKS[self.task].unit}s", [*self.sizes.values()]
        shares = [f"{count / sum(counts):.1%}" for count in counts]
        columns: dict[str, Any] = {"status": [*self.sizes], units: counts, "share": shares}
        return Listing(f"{units.capitalize()}, by status", columns)

    def advice(self) -> str:
        return ""

    def _plus(self, other: AmountTally) -> AmountTally:
        return replace(self, sizes={key: n + other.sizes[key] for key, n in self.sizes.items()})
