"""A run's request and its outcome, as the plain data that a project stores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from evframe._errors import InputError, check_choice
from evframe.belief import Assignment, Frame, MassArray
from evframe.belief._mass_array import STATUS_RULES, StatusRule
from evframe.belief._sets import Array
from evframe.disk._formats import FORMAT_2
from evframe.doubt._promise import check_risk
from evframe.doubt._verdicts import Verdicts
from evframe.model._model import Model
from evframe.plots import Listing, Plot
from evframe.plugin._declarations import Task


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
    job: bool = field(default=False, metadata=FORMAT_2)
    """Prepare every usable column, and give each row a verdict that keeps to ``risk``."""
    categories: Sequence[str] = field(default=(), metadata=FORMAT_2)
    """Columns of numbers that a job takes as codes of categories."""
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict, metadata=FORMAT_2)
    """For a column of ordered categories, those from least to most."""
    missing_codes: Mapping[str, Sequence[str]] = field(default_factory=dict, metadata=FORMAT_2)
    """For a column, the values that mean "blank" in it alone."""
    risk: float = field(default=0.05, metadata=FORMAT_2)
    """In a job, the share of the certain rows that may be wrong."""
    per_class: bool = field(default=False, metadata=FORMAT_2)
    """Keep to the risk for each class alone, so that a rare one is not overlooked."""
    same_folds: bool = field(default=False, metadata=FORMAT_2)
    """Score by the job's folds, even a method that offers held-out masses of its own."""
    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict, metadata=FORMAT_2)
    """``costs[true class][action]``. An action is a class, or ``"ask"`` for asking a person."""
    source: str | None = field(default=None, metadata=FORMAT_2)
    """In a sheet with a row for each answer, the column that says who gave it."""
    answer: str | None = field(default=None, metadata=FORMAT_2)

    def __post_init__(self) -> None:
        policies = (
            ("refuse", "drop", "impute", "keep") if self.job else ("refuse", "drop", "impute")
        )
        check_choice("policy for missing cells", self.missing, policies)
        check_risk(self.risk)
        check_choice("status rule", self.status_rule, STATUS_RULES)
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed must lie between 0 and {2**32 - 1}, not {self.seed}.")
        if self.folds < 0 or self.folds == 1:
            raise InputError(f"folds must be 0, or at least 2, not {self.folds}.")


@dataclass(frozen=True, eq=False, kw_only=True)
class RunResult:
    """What a run found. It needs no plugin to be shown, exported or compared."""

    spec: RunSpec
    """The request, with its columns resolved."""
    title: str
    task: Task
    citation: str = ""
    rows: Array
    """The table's rows that ``masses`` and ``labels`` describe, in order."""
    masses: MassArray
    labels: Array
    """Each row's one cluster or class, as a position in the masses' frame."""
    dissimilarities: bool = False
    """Whether the table was read as a dissimilarity matrix."""
    centers: Array | None = None
    """The clusters' prototypes, in the table's own units."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Never a training score: a classifier's come from rows that were held out."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """The objective, the iterations and whether the fit converged, where the method has them."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Every parameter's value, defaults included."""
    plots: Sequence[Plot | Listing] = ()
    """The plugins' own plots, and a classifier's held-out curves."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    model: Model | None = None
    no_model: str = ""
    """Why there is no ``model``."""
    versions: Mapping[str, str] = field(default_factory=dict)
    seconds: float = 0.0
    choices: Mapping[str, Any] = field(default_factory=dict, metadata=FORMAT_2)
    """The parameters that a job chose from the data, and their values."""
    left_out: Mapping[str, str] = field(default_factory=dict, metadata=FORMAT_2)
    """Why a job did not use each column that has no role."""
    stability: Array | None = field(default=None, metadata=FORMAT_2)
    """How well each of a job's clusters came back in fits on resampled rows, from 0 to 1."""
    _verdicts: Verdicts | None = field(default=None, metadata=FORMAT_2)

    def __post_init__(self) -> None:
        if not len(self.rows) == len(self.masses) == len(self.labels):
            raise InputError("A result needs one row, one mass function and one label each.")

    def __repr__(self) -> str:
        return f"RunResult({self.algorithm!r}: {len(self.rows):,} rows on {self.masses.frame!r})"

    @property
    def algorithm(self) -> str:
        """The algorithm's name."""
        return self.spec.algorithm

    @property
    def promise(self) -> Literal["measured", "estimated", "none"]:
        """What "certain" rests on: held-out rows with known answers, the model, or a rule alone."""
        return self._verdicts.promise.basis if self._verdicts and self._verdicts.promise else "none"

    @property
    def _answering_model(self) -> Model | None:
        """The model that gave these answers, where it is at hand."""
        return self.model

    def assignment(self) -> Assignment:
        """Each row's set. Every status, tally, score and export comes from this."""
        if self._verdicts:
            return self._verdicts.assignment(self.masses.frame)
        return self.masses.assignment(self.spec.status_rule)

    def status(self) -> Array:
        """``"certain"``, ``"ambiguous"`` or ``"outlier"`` for each row."""
        return self.assignment().status()

    def renamed(self, names: Sequence[str]) -> RunResult:
        """The same result, with these names for its clusters."""
        frame = Frame(names)
        if len(frame) != len(self.masses.frame):
            raise InputError(f"Give {len(self.masses.frame)} names, not {len(frame)}.")
        masses = self.masses._wrap(frame, self.masses._storage)
        model = self.model and replace(self.model, frame=frame)
        if model and model._judge:
            model = replace(model, _judge=replace(model._judge, frame=frame))
        return replace(self, masses=masses, model=model)
