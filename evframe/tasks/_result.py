"""What a run found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from evframe._errors import InputError
from evframe.belief import Assignment, Frame, MassArray
from evframe.belief._sets import Array
from evframe.doubt._intervals import Intervals
from evframe.doubt._verdicts import Verdicts
from evframe.model._model import Model
from evframe.plots import Listing, Plot
from evframe.plugin._declarations import TaskName
from evframe.tasks._spec import RunSpec


@dataclass(frozen=True, eq=False, kw_only=True)
class RunResult:
    """What a run found. It needs no plugin to be shown, exported or compared."""

    spec: RunSpec
    """The request, with its columns resolved."""
    title: str
    task: TaskName
    citation: str = ""
    rows: Array
    """The table's rows that ``masses`` and ``labels`` describe, in order."""
    masses: MassArray | Any
    """For amounts, a belief function on the line for each row, as a :class:`~evframe.GRFN` is."""
    labels: Array
    """Each row's one cluster or class, as a position in the masses' frame; or its estimate."""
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
    choices: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that a job chose from the data, and their values."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why a job did not use each column that has no role."""
    stability: Array | None = None
    """How well each of a job's clusters came back in fits on resampled rows, from 0 to 1."""
    _verdicts: Verdicts | None = None
    _intervals: Intervals | None = None
    """In place of the verdicts, if the answers are amounts."""
    _reliabilities: Mapping[str, float] = field(default_factory=dict)
    """Of a fusion's sources, the most reliable first."""
    _agreement: Mapping[str, Array] = field(default_factory=dict)
    """A fusion's coefficients of agreement, each with the ends of its interval."""
    _importance: Mapping[str, float] = field(default_factory=dict)
    """Each column's share of what matters to a job's answers."""
    _reasons: Array | None = None
    _applied: Model | None = None
    """The model that answered for these rows, if they were not those of its fit."""
    _drift: Sequence[str] = ()
    """How these rows differ from those of a model's promise, so much as to withdraw it."""

    def __post_init__(self) -> None:
        if not len(self.rows) == len(self.masses) == len(self.labels):
            raise InputError("A result needs one row, one mass function and one label each.")

    def __repr__(self) -> str:
        space = "the real line" if self._intervals else repr(self.masses.frame)
        return f"RunResult({self.algorithm!r}: {len(self.rows):,} rows on {space})"

    @property
    def algorithm(self) -> str:
        """The algorithm's name."""
        return self.spec.algorithm

    @property
    def promise(self) -> Literal["measured", "estimated", "none"]:
        """What "certain" rests on: held-out rows with known answers, the model, or a rule alone."""
        return self._judged.promise.basis if self._judged and self._judged.promise else "none"

    @property
    def _judged(self) -> Verdicts | Intervals | None:
        """What a job's judge made of the rows."""
        return self._verdicts or self._intervals

    @property
    def _answering_model(self) -> Model | None:
        """The model that gave these answers, where it is at hand."""
        return self.model or self._applied

    @property
    def _predicted(self) -> str:
        """The name of the column that it answers for, if that is known."""
        return self.spec.target or (self._applied and self._applied._target) or ""

    def _chances(self, rows: list[int] | None = None) -> Array:
        """A job's probabilities: those that it stored, or else its masses' own."""
        assert self._verdicts
        if (stored := self._verdicts.probabilities) is not None:
            return stored if rows is None else stored[rows]
        masses = self.masses if rows is None else self.masses[rows]
        return masses.pignistic(on_undefined="vacuous")

    def assignment(self) -> Assignment:
        """Each row's set. Every status, tally, score and export comes from this."""
        if self._intervals:
            raise InputError("These answers are amounts, which have intervals and no sets.")
        if self._verdicts:
            return self._verdicts.assignment(self.masses.frame)
        return self.masses.assignment(self.spec.status_rule)

    def status(self) -> Array:
        """``"certain"``, ``"ambiguous"`` or ``"outlier"`` for each row.

        An amount with no tolerance is ``"usual"`` or ``"outlier"``.
        """
        return (self._intervals or self.assignment()).status()

    def renamed(self, names: Sequence[str]) -> RunResult:
        """The same result, with these names for its clusters."""
        if self._intervals:
            raise InputError("These answers are amounts, which have no names.")
        frame = Frame(names)
        if len(frame) != len(self.masses.frame):
            raise InputError(f"Give {len(self.masses.frame)} names, not {len(frame)}.")
        masses = self.masses._wrap(frame, self.masses._storage)
        model = self.model and replace(self.model, frame=frame)
        if model and model._judge:
            model = replace(model, _judge=replace(model._judge, frame=frame))
        return replace(self, masses=masses, model=model)
