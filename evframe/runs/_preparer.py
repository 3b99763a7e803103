"""A job's preparation as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from evframe._errors import check_choice
from evframe.belief._sets import Array
from evframe.prepare._features import Feature
from evframe.prepare._policies import EveryKind
from evframe.prepare._preparation import Preparation
from evframe.tables._reader import as_table
from evframe.tasks._roles import resolve_columns
from evframe.tasks._spec import RunSpec


class Preparer(TransformerMixin, BaseEstimator):
    """Every usable column of a table, as ``evframe cluster`` and ``classify`` prepare it.

    Columns are matched by name, and come out sorted by it.

    Parameters
    ----------
    categories
        ``"encode"`` gives a matrix with categories one-hot, and ``"keep"`` a DataFrame.
    blanks
        ``"fill"`` gives them a neutral value, and ``"keep"`` leaves them NaN.
    as_categories, orders, missing_codes, text
        As ``categories``, ``orders``, ``missing_codes`` and ``text`` in :func:`cluster`.
    expand
        Whether, as in the jobs, a text gives its themes, a list a flag for each choice, and a date
        its hour, weekday and season. Otherwise a cell is one value, and free text is left out.

    Examples
    --------
    >>> table = {"size": [1, None, 3, 5], "soil": ["sand", "clay", "clay", "sand"]}
    >>> preparer = Preparer().fit(table)
    >>> preparer.get_feature_names_out().tolist()
    ['size', 'soil = clay']
    >>> preparer.transform({"soil": ["clay", "peat"], "size": [3, None]}).tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """

    left_out_: Mapping[str, str]
    """Why each unused column is not used."""

    def __init__(
        self,
        *,
        categories: Literal["encode", "keep"] = "encode",
        blanks: Literal["fill", "keep"] = "fill",
        as_categories: Sequence[str] = (),
        orders: Mapping[str, Sequence[str]] | None = None,
        missing_codes: Mapping[str, Sequence[Any]] | None = None,
        text: Sequence[str] = (),
        expand: bool = False,
    ) -> None:
        self.categories = categories
        self.blanks = blanks
        self.as_categories = as_categories
        self.orders = orders
        self.missing_codes = missing_codes
        self.text = text
        self.expand = expand

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's kind and coding. ``X`` is a DataFrame, array, table or path.

        With ``expand``, ``y`` chooses which of a date's hour, weekday and season to give.
        """
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """``fit`` and ``transform``, reading the table once."""
        features = self._fit(X, y)
        return self.preparation_.encode(features)

    def transform(self, X: Any) -> Any:
        """A category that ``fit`` never saw is a blank."""
        check_is_fitted(self)
        return self.preparation_.encode(self.preparation_.read(as_table(X)))

    def inverse_transform(self, X: Any) -> Any:
        """Rows of the matrix, such as centres, as a DataFrame in the user's own terms."""
        import pandas as pd

        check_is_fitted(self)
        if hasattr(X, "columns") and self.categories == "keep":
            X = X.apply(lambda c: c.cat.codes.where(c.notna()) if c.dtype == "category" else c)
        return pd.DataFrame(self.preparation_.undo(np.asarray(X, dtype=float)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The name of each column that ``transform`` gives."""
        check_is_fitted(self)
        return np.array([name for name, _ in self.preparation_.columns()], dtype=object)

    def _fit(self, X: Any, y: Any) -> Sequence[Feature]:
        check_choice("policy for categories", self.categories, ("encode", "keep"))
        check_choice("policy for blanks", self.blanks, ("fill", "keep"))
        spec = RunSpec(
            "",
            job=True,
            categories=self.as_categories,
            text=self.text,
            orders=self.orders or {},
            missing_codes=self.missing_codes or {},
        )
        columns = resolve_columns(as_table(X), spec, EveryKind(self.expand))
        self.left_out_ = columns.left_out
        self.preparation_ = Preparation.fit(
            columns.features,
            target=np.asarray(y) if np.shape(y) == (columns.features.n_rows,) else None,
            expands=self.expand,
            form="names" if self.categories == "keep" else "matrix",
            keeps_blanks=self.blanks == "keep",
        )
        return columns.features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags
