"""Typed sources, combined and explained, as ``evframe combine`` and the app show them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np

from evframe._errors import EvframeError, TotalConflictError, counted, listed
from evframe.belief import MassArray, MassFunction, combination_rules, combine, conflict, explain
from evframe.belief._frame import set_name
from evframe.belief.combining._combination import BUILT_IN_RULES
from evframe.belief.combining._explanation import MAX_EXPLAINED
from evframe.plots import Listing, Plot, interval_plot
from evframe.tables._reader import parse_table
from evframe.tables._set_notation import in_set_notation
from evframe.tables._sources import SourceTable, read_sources
from evframe.tasks.fuse._sources import HIGH_CONFLICT

_TERMS = (
    "Belief is the support that is certain, and plausibility adds all that is not against it. "
    "The pignistic probability is a fair bet between the two."
)


@dataclass(frozen=True, eq=False)
class Combination:
    """Sources by name, already discounted, and their combination by ``rule``."""

    sources: dict[str, MassFunction]
    rule: str
    result: MassFunction
    conflict: float
    settings: dict[str, Any]
    """The weights, and the rule's parameters."""

    @classmethod
    def of(
        cls, sources: SourceTable, rule: str = "dempster", *, rescale: bool = False, **settings: Any
    ) -> Combination:
        """Combine typed sources. ``rescale`` divides each source's masses by their sum."""
        masses = sources.mass_functions(rescale=rescale)
        return cls(masses, rule, combine(masses, rule, **settings), conflict(masses), settings)

    @staticmethod
    def compare_rules(sources: SourceTable, *, rescale: bool = False) -> Listing:
        """The pignistic probabilities under every rule, or why a rule does not apply."""
        masses, frame = sources.mass_functions(rescale=rescale), sources.frame()
        rules, verdicts, rows = combination_rules(), [], []
        for name in rules:
            try:
                result = combine(masses, name)
                verdicts.append(_best(result))
                rows.append(_pignistic(result))
            except (
                Exception
            ) as error:  # a plugin's rule may raise anything, and costs its line only
                verdicts.append(str(error) if isinstance(error, EvframeError) else repr(error))
                rows.append(np.full(len(frame), np.nan))
        shares = {
            f"p({label})": values for label, values in zip(frame, np.transpose(rows), strict=True)
        }
        columns = {"rule": list(rules), **shares, "best guess": verdicts}
        return Listing("Rules side by side", columns, "Pignistic probabilities under each rule.")

    @staticmethod
    def road_scene() -> SourceTable:
        """The bundled example: what a lidar and other sensors say of a patch of road."""
        text = resources.files("evframe_resources").joinpath("road_scene.csv").read_text("utf-8")
        return read_sources(
            parse_table(text, "road scene"), ("grass", "road", "tree", "obstacle", "sky")
        )

    @staticmethod
    def is_built_in(rule: str) -> bool:
        return rule in BUILT_IN_RULES

    spelt = staticmethod(in_set_notation)

    @staticmethod
    def with_rest_unknown(sources: SourceTable) -> SourceTable:
        """What a source leaves unassigned goes to the whole frame."""
        return sources._completed()

    def masses(self) -> Listing:
        """The combined masses, largest first."""
        items = sorted(self.result.items(), key=lambda item: -item[1])
        sets = [self.result.frame.format(members) for members, _ in items]
        return Listing("Combined masses", {"set": sets, "mass": [mass for _, mass in items]})

    def hypotheses(self) -> Listing:
        """Belief, plausibility and pignistic probability of each hypothesis."""
        m = self.result
        columns: dict[str, Any] = {
            "hypothesis": [*map(str, m.frame)],
            "belief": m.singletons(),
            "plausibility": m.contour(),
            "pignistic": _pignistic(m),
        }
        return Listing("Hypotheses", columns, _TERMS)

    def plot(self) -> Plot:
        """Each hypothesis as a bar from its belief to its plausibility."""
        return interval_plot(MassArray.stack([self.result]), 0)

    def decision(self) -> str:
        """What interval dominance leaves, in a sentence; with a caution if the sources clash."""
        if self.conflict < HIGH_CONFLICT:
            return _decision(self.result)
        votes = Counter(_best(m) for m in self.sources.values())
        split = listed(
            f"{counted(count, 'source')} for {name}" for name, count in votes.most_common()
        )
        return (
            f"The sources strongly contradict each other ({split}; conflict {self.conflict:.3g}), "
            f"so treat this with caution. {_decision(self.result)}"
        )

    def disagreement(self) -> Listing | None:
        """Each source's conflict with the rest, and the decision without it."""
        if not 1 < len(self.sources) <= MAX_EXPLAINED:
            return None
        found, names = explain(self.sources, self.rule, **self.settings), list(self.sources)
        columns: dict[str, Any] = {
            "source": names,
            "conflict with the rest": found.conflict_with_rest,
            "best guess without it": [_best(m) for m in found.without],
        }
        odd = found.odd_one_out
        caption = f"The odd one out is {names[odd]}." if odd >= 0 else "No one source stands out."
        return Listing("Sources", columns, caption)


def _pignistic(m: MassFunction) -> np.ndarray:
    try:
        return m.pignistic()
    except TotalConflictError:
        return np.full(len(m.frame), np.nan)


def _best(m: MassFunction) -> str:
    shares = _pignistic(m)
    tied = [
        str(label) for label, p in zip(m.frame, shares, strict=True) if p >= shares.max() - 1e-12
    ]
    return set_name(m.frame, frozenset(tied)) or "none"


def _decision(m: MassFunction) -> str:
    if not m.pl(m.frame.omega):
        return "No decision: all the mass is on the empty set."
    left = [str(label) for label, kept in zip(m.frame, m.decide_set(), strict=True) if kept]
    if len(left) == 1:
        return f"Decide {left[0]}: nothing else is as well supported."
    return f"The evidence leaves {listed(left)}. The best guess is {_best(m)}."
