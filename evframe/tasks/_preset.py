"""A job, and the run of a method as in its paper, are two presets of the same settings."""

from __future__ import annotations

from dataclasses import dataclass

from evframe.prepare._policies import EveryKind, NumbersOnly


@dataclass(frozen=True, kw_only=True)
class Preset:
    columns: EveryKind | NumbersOnly
    policies_for_blanks: tuple[str, ...]
    gives_verdicts: bool
    """Whether a judge follows the estimator, to give each row a status that keeps to the risk."""
    keeps_own_columns: bool
    """Whether the result is the user's table with more columns, and so has its row numbers."""


JOB = Preset(
    columns=EveryKind(),
    policies_for_blanks=("refuse", "drop", "impute", "keep"),
    gives_verdicts=True,
    keeps_own_columns=True,
)
METHOD = Preset(
    columns=NumbersOnly(),
    policies_for_blanks=("refuse", "drop", "impute"),
    gives_verdicts=False,
    keeps_own_columns=False,
)
