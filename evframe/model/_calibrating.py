"""What a calibrated classifier and a calibrated regressor share: the rows, as they are given."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from evframe._errors import listed
from evframe.belief._sets import Array
from evframe.doubt._copies import copies, counting_once
from evframe.doubt._held_out import masses_of
from evframe.doubt._splits import Splitter
from evframe.doubt._trials import Trials
from evframe.learning._mixed import check_mixed
from evframe.model._pipeline import Pipeline
from evframe.model._recipe import Recipe
from evframe.prepare._encoder import RowEncoder, Rows
from evframe.prepare._features import Features
from evframe.prepare._policies import EveryKind
from evframe.prepare._preparation import Preparation
from evframe.tables._reader import as_table

_MOST_CATEGORIES = 64


class Calibrating(MetaEstimatorMixin):
    estimator: Any
    cv: Any
    random_state: Any
    prepare: bool
    categories_: Sequence[Array | None]
    _pipeline: Pipeline

    def _recipe(
        self, X: Any, table: Array, y: Array, groups: Any, params: dict[str, Any]
    ) -> _GivenRecipe:
        import pandas as pd

        rows = _usable_features(X) if self.prepare else _GivenRows(X, table)
        if groups is not None and _takes_groups(self.estimator):
            params = params | {"groups": groups}
        splitter, trials = self._holding_out(rows, pd.factorize(y)[0], groups)
        return _GivenRecipe(self, rows, y, params, splitter, trials)

    def _holding_out(self, rows: Rows, truth: Array, groups: Any) -> tuple[Splitter, Trials]:
        splitter = Splitter(self.cv if isinstance(self.cv, int) else 5, self.random_state)
        splitter = splitter.grouped(groups, len(truth))
        if groups is None and isinstance(rows, Features):  # as the job does
            first = copies([feature.values for feature in rows], truth)
            if first is not None:
                trials = Trials(weights=counting_once(first), groups=first)
                return replace(splitter, groups=first), trials
        return splitter, Trials(groups=splitter.groups)

    def _rows(self, X: Any) -> Rows:
        check_is_fitted(self)
        if isinstance(self._pipeline.encoder, Preparation):
            return self._pipeline.encoder.read(as_table(X))
        return _GivenRows(X, check_mixed(self, X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = takes = replace(get_tags(self.estimator).input_tags, sparse=False)
        if self.prepare:
            takes.allow_nan = takes.categorical = takes.string = True
        return tags


@dataclass(frozen=True, eq=False)
class _GivenRows:
    X: Any
    table: Array
    """The same cells as numbers and codes."""

    @property
    def n_rows(self) -> int:
        return len(self.table)

    def take(self, rows: Array | slice) -> _GivenRows:
        table = self.table[rows]
        if len(table) == self.n_rows:
            return self
        return _GivenRows(_safe_indexing(indexable(self.X)[0], rows), table)


@dataclass(frozen=True, eq=False)
class _AsGiven(RowEncoder):
    spreads: Array
    categories: Sequence[Array | None]

    @classmethod
    def fit(cls, table: Array, categories: Sequence[Array | None]) -> _AsGiven:
        present = np.maximum((~np.isnan(table)).sum(axis=0), 1)
        gaps = table - np.nansum(table, axis=0) / present
        return cls(np.sqrt(np.nansum(gaps**2, axis=0) / present), categories)

    def encode(self, rows: _GivenRows) -> Any:
        return rows.X

    def points(self, rows: _GivenRows) -> Array:
        """Standard scores, and one-hot columns for the commonest categories."""
        blocks = []
        for column, spread, known in zip(rows.table.T, self.spreads, self.categories, strict=True):
            if known is None:
                blocks.append(column[:, None] / (spread or 1))
            else:
                marks = column[:, None] == np.arange(min(len(known), _MOST_CATEGORIES))
                blocks.append(np.where(np.isnan(column[:, None]), np.nan, marks))
        return np.hstack(blocks)


@dataclass(frozen=True, eq=False)
class _GivenRecipe(Recipe):
    owner: Calibrating
    features: Any
    y: Array
    params: Mapping[str, Any]
    splitter: Splitter
    trials: Trials

    @property
    def models_blanks(self) -> bool:
        return hasattr(self.owner.estimator, "predict_mass")

    def unfitted(self, rows: Array) -> Pipeline:
        estimator, learnt = clone(self.owner.estimator), self.features.take(rows)
        if self.owner.prepare:
            preparation = Preparation.fit_for(estimator, learnt, target=self.y[rows])
            return Pipeline(preparation, estimator, masses_of=masses_of)
        encoder = _AsGiven.fit(learnt.table, self.owner.categories_)
        return Pipeline(encoder, estimator, masses_of=masses_of)

    def arguments(self, rows: Array) -> dict[str, Any]:
        def of_rows(value: Any) -> Any:
            is_sized = isinstance(value, list | tuple) or getattr(value, "shape", ()) != ()
            splits = is_sized and len(value) == len(self.y) > len(rows)
            return _safe_indexing(value, rows) if splits else value

        return {"y": self.y[rows]} | {name: of_rows(each) for name, each in self.params.items()}


def _takes_groups(estimator: Any) -> bool:
    """By name, or for a splitter of its own, as a search may."""
    if "groups" in inspect.signature(estimator.fit).parameters:
        return True
    routing = getattr(estimator, "get_metadata_routing", None)
    return bool(hasattr(estimator, "cv") and routing and routing().consumes("fit", ["groups"]))


def _usable_features(X: Any) -> Features:
    table, policy = as_table(X), EveryKind()
    declared = SimpleNamespace(categories=(), text=(), orders={}, missing_codes={})
    offers = {name: policy.offer(table, name, declared) for name in table.names}
    if not (features := Features(feature for feature, _ in offers.values() if feature)):
        raise policy.nothing_to_use(table, listed(f"{k!r} ({v})" for k, (_, v) in offers.items()))
    return features
