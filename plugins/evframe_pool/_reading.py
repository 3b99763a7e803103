"""From the user's table to what the members see. Both pools read in this way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evframe import InputError
from evframe.learning import (
    RowBlocks,
    Splitter,
    Trees,
    check_mixed,
    check_state,
    single_threaded,
)
from evframe_pool._encoding import Array, Encoding
from evframe_pool._sparse._model import Candidate, SparseModel, places_of

_MANY_CATEGORIES = 20
_SHARE_FOR_A_FLAG = 0.02
_FOLDS, _FEWER_FOLDS, _FEWER_FOLDS_FROM = 10, 5, 2500


class Cells(NamedTuple):
    """A checked table. A text is in it as a code: its place among the column's ``texts``."""

    table: Array
    texts: Mapping[int, Sequence[str]]
    effects: Sequence[Array] = ()
    """For each source of the sparse model, a line for each code, and a last one for a blank."""


class Seen(NamedTuple):
    X: Array
    margins: Array | None = None
    """The sparse model's, if there is one."""


class Goal(NamedTuple):
    """What the sparse model is to learn."""

    targets: Array
    are_classes: bool
    strata: Array
    """Codes, of which each fold gets its share."""
    splitter: Splitter


@dataclass(frozen=True, eq=False)
class Reading:
    """The encoding's features, and then a few scores for each wide column that helps.

    A training row's scores come from a sparse model that did not learn it, so the members meet
    them as they will in new rows.
    """

    encoding: Encoding
    text_columns: Sequence[int] = ()
    sparse: SparseModel | None = None

    @classmethod
    def fit(cls, pool: Any, cells: Cells, goal: Goal, all_categories: bool) -> tuple[Reading, Seen]:
        """The reading, and the training rows as the members are to see them."""
        table, n_flags = cells.table, dict.fromkeys(cells.texts, 0)
        candidates = [
            Candidate.of_texts(k, table[:, k], texts, goal.targets.shape[1])
            for k, texts in cells.texts.items()
            if len(texts) > 1
        ]
        for k, names in enumerate(pool.categories_ if all_categories else ()):
            if names is not None and len(names) > _MANY_CATEGORIES:
                candidates.append(Candidate.of_categories(k, table[:, k], len(names)))
                sizes = candidates[-1].rows.getnnz(axis=0)
                n_flags[k] = int((sizes >= _SHARE_FOR_A_FLAG * len(table)).sum())
        encoding = Encoding.fit(table, pool.categories_, n_flags)
        X = RowBlocks(table, n_jobs=pool.n_jobs).stack(encoding, width=len(encoding.columns))
        reading, found = cls(encoding, tuple(cells.texts)), None
        if candidates and (folds := _folds(goal)):
            with single_threaded():
                found = SparseModel.fit(candidates, X, goal.targets, goal.are_classes, folds)
        if found is None:
            return reading, Seen(X)
        model, effects, margins = found
        reading = replace(reading, sparse=model)
        return reading, Seen(reading._with_scores(X, effects), margins)

    @classmethod
    def from_state(cls, state: Mapping[str, Any], categories: Sequence[Array | None]) -> Reading:
        form = {"encoding": Mapping, "text": (None, "<d[_]"), "sparse": (None, Mapping)}
        check_state(state, form, d=len(categories))
        encoding = Encoding.from_state(state["encoding"], categories)
        text = () if state.get("text") is None else tuple(state["text"].tolist())
        if not state.get("sparse"):
            return cls(encoding, text)
        model = SparseModel.from_state(state["sparse"], categories, len(encoding.columns))
        agrees = all(bool(each.words) == (each.column in text) for each in model.sources)
        check_state(state, {"text": lambda _: agrees})
        return cls(encoding, text, model)

    def to_state(self) -> dict[str, Any]:
        state: dict[str, Any] = {"encoding": asdict(self.encoding)}
        state |= {"text": np.array(self.text_columns)} if self.text_columns else {}
        return state | ({"sparse": asdict(self.sparse)} if self.sparse else {})

    @property
    def columns(self) -> Array:
        """The table's column behind each feature."""
        sources = self.sparse.sources if self.sparse else ()
        scored = (np.full(each.axes.shape[1], each.column) for each in sources)
        return np.concatenate([self.encoding.columns, *scored])

    def read(self, pool: Any, X: Any) -> Cells:
        table = check_mixed(pool, X, reset=False)
        return self.looked_up(_with_texts(table, X, self.text_columns))

    def looked_up(self, cells: Cells) -> Cells:
        """With their effects. A text that has no known term is a blank, as a new category is."""
        effects = []
        for source in self.sparse.sources if self.sparse else ():
            if source.words is None:
                effects.append(np.pad(source.effects, ((0, 1), (0, 0))))
                continue
            rows = source.words.rows([*cells.texts[source.column], ""])
            codes = cells.table[:, source.column]
            codes[rows.getnnz(axis=1)[places_of(codes)] == 0] = np.nan
            effects.append(rows @ source.effects)
        return cells._replace(effects=effects)

    def see(self, cells: Cells, block: Array) -> Seen:
        """For some rows of these cells' table."""
        X = self.encoding(block)
        if self.sparse is None:
            return Seen(X)
        pairs = zip(self.sparse.sources, cells.effects, strict=True)
        effects = [lines[places_of(block[:, source.column])] for source, lines in pairs]
        return Seen(self._with_scores(X, effects), self.sparse.margins(X, effects))

    def _with_scores(self, X: Array, effects: Sequence[Array]) -> Array:
        assert self.sparse
        pairs = zip(self.sparse.sources, effects, strict=True)
        return np.hstack([X, *(Trees.on_grid(source.scores(own)) for source, own in pairs)])


def training_cells(pool: Any, X: Any, text: Sequence[str | int]) -> Cells:
    """This sets the pool's ``categories_``, which are empty for a column of text."""
    table = check_mixed(pool, X, reset=True)
    names, columns = [*getattr(pool, "feature_names_in_", ())], set[int]()
    for name in [text] if isinstance(text, str) else text:
        if name not in names and name not in range(table.shape[1]):
            raise InputError(f"text must name columns of X, or give their positions, not {name!r}.")
        columns.add(names.index(name) if name in names else int(name))
    for column in columns:
        pool.categories_[column] = np.empty(0, object)
    return _with_texts(table, X, sorted(columns))


def _with_texts(table: Array, X: Any, columns: Sequence[int]) -> Cells:
    texts = {}
    for column in columns:
        cells = X.iloc[:, column] if hasattr(X, "iloc") else np.asarray(X, object)[:, column]
        codes, found = pd.factorize(cells)
        table[:, column] = np.where(codes < 0, np.nan, codes)
        texts[column] = [*map(str, found.tolist())]
    return Cells(table, texts)


def _folds(goal: Goal) -> list[tuple[Array, Array]]:
    """The splitter's, which are last. Before them, the earliest rows judge each other."""
    rng, n_rows = np.random.RandomState(0), len(goal.strata)
    count = _FOLDS if n_rows < _FEWER_FOLDS_FROM else _FEWER_FOLDS
    folds = [*goal.splitter.dealt(goal.strata, count, rng)]
    if not folds or goal.splitter.times is None:
        return folds
    early = np.setdiff1d(np.arange(n_rows), np.concatenate([held for _, held in folds]))
    among = replace(goal.splitter.take(early), times=None).dealt(goal.strata[early], count, rng)
    return [*((early[learnt], early[held]) for learnt, held in among), *folds]
