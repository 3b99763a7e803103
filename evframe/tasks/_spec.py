"""A request for a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from evframe._errors import InputError, check_choice
from evframe.belief._mass_array import STATUS_RULES, StatusRule
from evframe.doubt._promise import check_assurance, check_risk
from evframe.doubt._tolerance import check_terms
from evframe.tasks._preset import JOB, METHOD, Preset

HOLDING_OUT = ("group", "time", "weight", "assurance")
"""The fields that only a job which measures its promise takes."""


@dataclass(frozen=True)
class RunSpec:
    """What to run on a table. Columns go by name, and rows by their position in the table."""

    algorithm: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    features: Sequence[str] | None = None
    """``None`` takes every column of numbers that has no other role."""
    id: str | None = None
    target: str | None = None
    """The true class: learnt by a classifier, and only compared against by a clusterer."""
    labels: str | None = None
    """A column of partial labels, such as ``a``, ``a|b`` or nothing."""
    ignore: Sequence[str] = ()
    row_labels: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """Labels typed by hand. They override the ``labels`` column; an empty one clears it."""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """By ``fit`` keyword: a list of pairs of rows, or a ``MassArray`` of soft labels."""
    scale: bool = True
    missing: Literal["refuse", "drop", "impute", "keep"] = "refuse"
    """Only a job can keep blanks."""
    seed: int = 0
    folds: int = 5
    """For a classifier's held-out scores; 0 skips them."""
    status_rule: StatusRule = "interval_dominance"
    job: bool = False
    """Prepare every usable column, and give each row a verdict that keeps to ``risk``."""
    categories: Sequence[str] = ()
    """Columns of numbers that a job takes as codes of categories."""
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a column of ordered categories, those from least to most."""
    missing_codes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a column, the values that mean "blank" in it alone."""
    risk: float = 0.05
    """In a job, the share of the certain rows that may be wrong."""
    per_class: bool = False
    """Keep to the risk for each class alone, so that a rare one is not overlooked."""
    same_folds: bool = False
    """Score by the job's folds, even a method that offers held-out masses of its own."""
    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """``costs[true class][action]``. An action is a class, or ``"ask"`` for asking a person."""
    source: str | None = None
    """In a sheet with a row for each answer, the column that says who gave it."""
    answer: str | None = None
    group: str | None = None
    """A column whose equal rows are held out together. With ``"none"``, no rows are tied."""
    time: str | None = None
    """A column by which each row is judged by earlier ones alone."""
    weight: str | None = None
    """A column that says how much each row counts."""
    assurance: float | None = None
    """The chance with which the risk is guaranteed for this very model."""
    within: float | str | None = None
    """For amounts: how far off an estimate may be and still be used, such as 5000 or ``"10%"``."""
    above: float | None = None
    """For amounts: a limit. Each row gets the belief and the plausibility of passing it."""
    layout: Literal["wide", "long", "transposed", "counts"] | None = None
    """That of a sheet of opinions, if it is not to be recognised."""
    answers: Literal["labels", "grades", "amounts"] | None = None
    """What its answers are, likewise."""
    order: Sequence[str] = ()
    """Its grades, from least to most."""
    text: Sequence[str] = ()
    """Columns that a job reads for their words, whatever they look like."""
    reasons: bool = False
    """Give each row the cells that weighed most in its answer."""

    def __post_init__(self) -> None:
        check_choice("policy for missing cells", self.missing, self._preset.policies_for_blanks)
        check_risk(self.risk)
        check_assurance(self.assurance)
        check_terms(self.within, self.above)
        if self.assurance and not self.folds:
            raise InputError("An assurance needs held-out answers, so folds cannot be 0.")
        check_choice("status rule", self.status_rule, STATUS_RULES)
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed must lie between 0 and {2**32 - 1}, not {self.seed}.")
        if self.folds < 0 or self.folds == 1:
            raise InputError(f"folds must be 0, or at least 2, not {self.folds}.")

    @property
    def _preset(self) -> Preset:
        return JOB if self.job else METHOD
