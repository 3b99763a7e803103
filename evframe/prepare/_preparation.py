"""A job's preparation: a fitted coding for each of the user's columns."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evframe._errors import InputError, listed
from evframe.belief._sets import Array
from evframe.prepare._association import variance_between
from evframe.prepare._encoder import TableEncoder
from evframe.prepare._features import Feature, Features
from evframe.prepare._kinds import coding_of
from evframe.prepare.codings._coding import Coding, Form, Use
from evframe.prepare.codings._text import TextCoding
from evframe.tables._table import Table, loose_name

_IMPORTANCE_ROWS = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Preparation(TableEncoder):
    """The codings are sorted by name, so that the order of a file's columns never matters."""

    codings: Sequence[Coding]
    form: Form = "matrix"
    keeps_blanks: bool = False

    @classmethod
    def fit(
        cls,
        features: Sequence[Feature],
        *,
        scale: bool = True,
        whole: bool = False,
        target: Array | None = None,
        expands: bool = True,
        **how: Any,
    ) -> Preparation:
        by_name = sorted(features, key=lambda feature: feature.name)
        use = Use(scale, whole, target, expands=expands)
        codings = (
            coding_of(f).fit_for(f, use._replace(others=by_name[:k] + by_name[k + 1 :]))
            for k, f in enumerate(by_name)
        )
        return cls(codings=tuple(codings), **how)

    @classmethod
    def fit_for(
        cls,
        estimator: Any,
        features: Features,
        *,
        scale: bool = True,
        impute: bool = False,
        target: Array | None = None,
    ) -> Preparation:
        """An estimator gets categories and blanks as they are, if its tags ask for them.

        If its ``fit`` also takes ``text``, it gets texts too, and no category is pooled.
        """
        from sklearn.utils import InputTags, get_tags

        is_tagged = hasattr(estimator, "__sklearn_tags__")
        tags = get_tags(estimator).input_tags if is_tagged else InputTags()
        form = "names" if tags.string else "codes" if tags.categorical else "matrix"
        whole = tags.string and "text" in inspect.signature(estimator.fit).parameters
        how: dict[str, Any] = {"form": form, "keeps_blanks": tags.allow_nan and not impute}
        fitted = cls.fit(features, scale=scale, whole=whole, target=target, **how)
        if not whole and all(isinstance(c, TextCoding) and not c.terms for c in fitted.codings):
            raise InputError(
                f"No two texts in {listed(repr(f.name) for f in features)} share a word, and there "
                "is no other column, so nothing shows which rows are alike."
            )
        return fitted

    def arguments(self) -> dict[str, Any]:
        text = [each.name for each in self.codings if isinstance(each, TextCoding) and each.whole]
        return {"text": text} if text else {}

    def remarks(self) -> list[str]:
        return [remark for coding in self.codings for remark in coding.remarks()]

    def read(self, table: Table, names: Sequence[str] = ()) -> Features:
        codings = {coding.name: coding for coding in self.codings}
        require_columns(table, [*codings])
        return Features(codings[name].read(table) for name in names or codings)

    def encode(self, rows: Sequence[Feature]) -> Any:
        import pandas as pd

        if self.form == "matrix":
            return self._matrix(rows, self.keeps_blanks)
        series = (c.series(f, self.form, self.keeps_blanks) for c, f in self._paired(rows))
        columns = zip(self._names, itertools.chain(*series), strict=True)
        return pd.DataFrame(dict(columns), copy=False)

    def points(self, rows: Sequence[Feature]) -> Array:
        return np.hstack([coding.points(feature) for coding, feature in self._paired(rows)])

    def matrix(self, features: Features) -> Array:
        return self._matrix(features, keeps_blanks=False)

    def blanks(self, rows: Features) -> Array:
        return np.column_stack([coding.blanks(feature) for coding, feature in self._paired(rows)])

    def importance(self, rows: Features, labels: Array, models_blanks: bool) -> Array | None:
        """A column counts by its cells that are present, so one that is mostly blank is slight."""
        if self.keeps_blanks and models_blanks:
            return None
        sample = np.random.default_rng(0).permutation(len(labels))[:_IMPORTANCE_ROWS]
        points = self._matrix([feature.take(sample) for feature in rows], keeps_blanks=True)
        between = [variance_between(column, labels[sample]) for column in points.T]
        shares = np.bincount(self.owners("matrix"), between, len(self.codings)) + 1e-6
        return shares / shares.sum()

    def by_column(self, importances: Any) -> Array | None:
        owners, values = self.owners(self.form), np.asarray(importances)
        if (
            values.shape != owners.shape
            or values.dtype.kind != "f"
            or not np.isfinite(values).all()
        ):
            return None
        shares = np.bincount(owners, np.maximum(values, 0), len(self.codings))
        return shares / shares.sum() if shares.any() else None

    def measurements(self, rows: Features) -> list[Array]:
        blank = np.broadcast_to(np.nan, rows.n_rows)
        return [f.values if f.kind == "number" else blank for _, f in self._paired(rows)]

    def columns(self, features: Features | None = None) -> list[tuple[str, str]]:
        owners = (self.codings[k].name for k in self.owners(self.form).tolist())
        return [*zip(self._names, owners, strict=True)]

    def in_order(self, features: Sequence[Feature]) -> list[Feature]:
        """One for each coding, under its name."""
        return [replace(feature, name=coding.name) for coding, feature in self._paired(features)]

    def watched(self, features: Sequence[Feature]) -> list[Feature]:
        """The same, as a watch for change counts them."""
        return [replace(c.watched(feature), name=c.name) for c, feature in self._paired(features)]

    def notes(self, features: Features) -> list[str]:
        return [note for coding, each in self._paired(features) for note in coding.notes(each)]

    def owners(self, form: Form) -> Array:
        """For each column that the estimator sees, the position of its coding."""
        widths = [len(coding.names(form)) for coding in self.codings]
        return np.arange(len(widths)).repeat(widths)

    def undo(self, X: Array) -> dict[str, Array]:
        """Points of the estimator's space in the user's units, and as their nearest categories."""
        owners = self.owners(self.form)
        return {c.name: c.undo(X[:, owners == k], self.form) for k, c in enumerate(self.codings)}

    @cached_property
    def _names(self) -> list[str]:
        """Of the columns that the estimator sees. A made-up one gives way to the user's own."""
        taken, names = {coding.name for coding in self.codings}, []
        for coding in self.codings:
            for name in coding.names(self.form):
                while name != coding.name and name in taken:
                    name += "'"
                taken.add(name)
                names.append(name)
        return names

    def _matrix(self, features: Sequence[Feature], keeps_blanks: bool) -> Array:
        X, start = np.empty((len(features[0].values), len(self.owners("matrix")))), 0
        for coding, feature in self._paired(features):
            block = coding.matrix(feature, keeps_blanks)
            X[:, start : start + block.shape[1]] = block
            start += block.shape[1]
        return X

    def _paired(self, features: Sequence[Feature]) -> list[tuple[Coding, Feature]]:
        by_name = {loose_name(feature.name): feature for feature in features}
        by_name |= {feature.name: feature for feature in features}
        return [(c, by_name.get(c.name) or by_name[loose_name(c.name)]) for c in self.codings]


def require_columns(table: Table, names: Sequence[str]) -> None:
    if absent := [repr(name) for name in names if not table._has(name)]:
        raise InputError(
            f"{table.name} lacks columns that the model was fitted on: {listed(absent)}. "
            f"It has {listed(map(repr, table.names))}."
        )
