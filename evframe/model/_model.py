"""A fitted estimator as plain data, with the columns and scaling that it expects."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import metadata
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

from evframe._errors import InputError, PluginError
from evframe._version import __version__
from evframe.belief import CredalPartition, Frame, MassArray
from evframe.belief._sets import Array
from evframe.disk._codec import check_storable, is_storable
from evframe.doubt._drift import Watch
from evframe.model._amounts import AmountJudge, AmountPipeline
from evframe.model._judge import Judge, RowAnswers
from evframe.model._pipeline import Pipeline
from evframe.model._stored_watch import stored_watch
from evframe.plugin import Algorithm, Registry, discover
from evframe.prepare._blanks import usable_rows
from evframe.prepare._encoder import TableEncoder
from evframe.prepare._features import Features
from evframe.prepare._fences import Fence
from evframe.prepare._preparation import Preparation, require_columns
from evframe.prepare._scaling import ScaledNumbers, Scaling
from evframe.tables._reader import as_table
from evframe.tables._table import Table

_RESTORED: WeakKeyDictionary[Model, tuple[Algorithm, Any]] = WeakKeyDictionary()
"""Checking a state takes far longer than one row's answer. Kept apart, so a model pickles small."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A fitted estimator as data. It names a registered algorithm, never a class to import."""

    algorithm: str
    parameters: Mapping[str, Any]
    state: Mapping[str, Any]
    state_version: int = 1
    features: Sequence[str]
    """The columns that it takes, in its own order."""
    scaling: Scaling = field(default_factory=Scaling)
    frame: Frame | None = None
    """The names to give its clusters, if they were renamed."""
    id: str | None = None
    predicts: bool = True
    """Whether it can judge new rows."""
    versions: Mapping[str, str] = field(default_factory=dict)
    _preparation: Preparation | None = field(default=None, repr=False)
    """A job's, in place of ``scaling``."""
    _judge: Judge | Any = field(default=None, repr=False)
    """A job's. That of amounts is an ``AmountJudge``."""
    _roles: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The fields of the ``RunSpec`` by which a new table is read as the first one was."""
    _watch: Watch | None = field(default=None, repr=False)
    _learnt: Array | None = field(default=None, repr=False)
    """Fingerprints of rows that it learnt, which must not pass for new ones."""
    _target: str | None = field(default=None, repr=False)
    """The column that a job's model predicts."""

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        features: Sequence[str] | None = None,
        *,
        registry: Registry | None = None,
        algorithm: str | None = None,
    ) -> Model:
        """Take the state of a fitted estimator that some plugin declares.

        That is what its ``to_state()`` returns, or else its attributes that end in an underscore.
        Anything but arrays, masses and plain values is refused by name.
        """
        registry = registry or discover()
        declared = registry.algorithm(algorithm) if algorithm else _declaration(estimator, registry)
        own = hasattr(estimator, "to_state")
        state = (
            estimator.to_state()
            if own
            else {k: v for k, v in vars(estimator).items() if _is_fitted(k)}
        )
        state = {name: _without_lazy_rows(value) for name, value in state.items()}
        if not state:
            raise InputError(f"This {type(estimator).__name__} is not fitted.")
        parameters = {
            name: value
            for name, value in estimator.get_params(deep=False).items()
            # A generator's state is spent, and to_state stands in for a wrapped estimator.
            if not (name == "random_state" and not is_storable(value))
            and not (own and hasattr(value, "fit"))
        }
        for name, value in (*parameters.items(), *state.items()):
            check_storable(value, name)
        if features is None:
            count = getattr(estimator, "n_features_in_", 0)
            features = getattr(estimator, "feature_names_in_", [f"x{k + 1}" for k in range(count)])
        return cls(
            algorithm=declared.name,
            parameters=parameters,
            state=state,
            state_version=declared.state_version,
            features=tuple(map(str, features)),
            predicts=hasattr(estimator, "predict_mass"),
            versions=versions(registry, declared.name),
        )

    def estimator(self, registry: Registry | None = None) -> Any:
        """Rebuild the fitted estimator. It takes rows that ``scaling`` has been applied to."""
        declared = (registry or discover()).algorithm(self.algorithm)
        if self.state_version > declared.state_version:
            raise InputError(
                f"This {self.algorithm} model has state version {self.state_version}, and the "
                f"installed plugin reads up to {declared.state_version}. Upgrade the plugin."
            )
        made = declared.load()
        try:
            estimator = made(**self.parameters)
            if not hasattr(estimator, "from_state"):
                vars(estimator).update({k: v for k, v in self.state.items() if _is_fitted(k)})
                return estimator
            versioned = "version" in inspect.signature(estimator.from_state).parameters
            extra = {"version": self.state_version} if versioned else {}
            restored = estimator.from_state(dict(self.state), **extra)
            return estimator if restored is None else restored.set_params(**self.parameters)
        except (TypeError, KeyError, AttributeError) as error:
            raise PluginError(f"Cannot restore this {self.algorithm} model: {error!r}") from error

    def predict_mass(self, data: Any, registry: Registry | None = None) -> MassArray:
        """The masses for a table, a path or a DataFrame. Columns are matched by name.

        A model of ``regress`` gives beliefs on the line.
        """
        table = as_table(data)
        features = self._read(table)
        usable_rows(table, features, self._missing, [])
        return self._answer(features, registry).masses

    def at_risk(
        self,
        risk: float | None,
        *,
        per_class: bool | None = None,
        within: float | str | None = None,
        above: float | None = None,
    ) -> Model:
        """A job's model with another promise, and no refit. ``None`` keeps what it has.

        Parameters
        ----------
        risk, per_class
            As in :func:`~evframe.runs.classify`.
        within, above
            As in :func:`~evframe.runs.regress`.
        """
        if self._judge is None:
            raise InputError(
                "Only a model from cluster, classify, regress or fuse has a risk to set."
            )
        judge: Any = self._judge.at_risk(risk, per_class)
        terms = {k: v for k, v in {"within": within, "above": above}.items() if v is not None}
        if terms and not hasattr(judge, "on_terms"):
            raise InputError(f"Only a model of amounts takes {min(terms)!r}.")
        return replace(self, _judge=judge.on_terms(**terms) if terms else judge)

    @property
    def _missing(self) -> Literal["keep", "impute", "refuse"]:
        return "keep" if self._preparation else "refuse" if self.scaling.fill is None else "impute"

    def _read(self, table: Table) -> Features:
        if not self.predicts:
            raise InputError(f"The algorithm {self.algorithm!r} cannot judge new rows.")
        if "source" in self._roles:
            raise InputError("This model fuses answers. Apply it with evframe.runs.predict.")
        require_columns(table, self.features)
        return self._encoder.read(table, self.features)

    @property
    def _encoder(self) -> TableEncoder:
        return self._preparation or ScaledNumbers(
            self.scaling, self._roles.get("missing_codes", {})
        )

    def _pipeline(self, registry: Registry | None = None) -> Pipeline:
        kind: Any = AmountPipeline if isinstance(self._judge, AmountJudge) else Pipeline
        declared = (registry or discover()).algorithm(self.algorithm)
        restored = _RESTORED.get(self)
        if restored is None or restored[0] is not declared:
            restored = _RESTORED[self] = declared, self.estimator(registry)
        return kind(self._encoder, restored[1], self._judge)

    def _answer(self, features: Features, registry: Registry | None) -> RowAnswers:
        answers = self._pipeline(registry).answer(features)
        if answers.intervals:
            return answers
        masses = answers.masses
        return answers._replace(masses=masses._wrap(self.frame or masses.frame, masses._storage))

    @cached_property
    def _watching(self) -> Watch | None:
        if self._watch or not isinstance(self._judge, Judge):
            return self._watch
        return stored_watch(self._judge, self._preparation)

    def _fences(self) -> dict[str, Fence]:
        """For each column: its own fence, or else the limits at which it is clipped."""
        codings = self._preparation.codings if self._preparation else ()
        if self._judge and self._judge.fences:
            return dict(zip((c.name for c in codings), self._judge.fences.each(), strict=True))
        return {c.name: Fence(*c.usual_range(), *c.usual_range()) for c in codings}


def versions(registry: Registry, algorithm: str) -> dict[str, str]:
    plugin = registry.provider(algorithm)
    libraries = {"numpy": np.__version__, "scikit-learn": _installed("scikit-learn")}
    return {plugin.package: plugin.version, "evframe": __version__, **libraries}


_installed = cache(metadata.version)


def _without_lazy_rows(value: Any) -> Any:
    """What Dask holds for each row stays there: the model keeps its form, with no rows."""
    if hasattr(value, "__dask_graph__"):
        return np.empty((0, *value.shape[1:]), value.dtype)
    if (
        not isinstance(value, MassArray)
        and hasattr(value, "focal_sets")
        and hasattr(value, "compute")
    ):
        return CredalPartition(value.frame, value.focal_sets, _without_lazy_rows(value.masses))
    return value


def _is_fitted(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _declaration(estimator: Any, registry: Registry) -> Algorithm:
    kind = type(estimator)
    for declared in registry.algorithms.values():
        if declared.estimator.endswith(f":{kind.__name__}") and declared.load() is kind:
            return declared
    raise InputError(f"No plugin declares {kind.__name__}, so it cannot be saved.")
