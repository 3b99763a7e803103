"""The fitted weights, and the few scores that stand in for each wide column."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from evframe.learning import Words, check_state
from evframe_pool._encoding import Array
from evframe_pool._sparse._tuning import Trial

_MOST_WEIGHTS = 2**21
_LEAST_TERMS, _MOST_TERMS = 20_000, 200_000
_MOST_SCORES = 8


@dataclass(frozen=True, eq=False)
class Source:
    """One wide column. Its terms are its ``words``, or else its categories."""

    column: int
    words: Words | None
    weights: Array
    """What each term adds to each margin."""
    center: Array
    axes: Array
    """From its effects on the margins to a few standard scores."""

    @classmethod
    def from_state(
        cls, state: Mapping[str, Any], categories: Sequence[Array | None], n_margins: int
    ) -> Source:
        check_state(state, {"column": "<d", "words": (None, Mapping)}, d=len(categories))
        words = state["words"] and Words.from_state(state["words"])
        terms = words.terms if words else categories[state["column"]]
        form = {"weights": "number[t, k]", "center": "number[k]", "axes": "number[k, _]"}
        check_state(state, form, t=-1 if terms is None else len(terms), k=n_margins)
        return cls(state["column"], words, *(state[name] for name in form))

    @cached_property
    def effects(self) -> Array:
        """The weights, in a precision that can be summed."""
        return self.weights.astype(np.float32)

    def scores(self, effects: Array) -> Array:
        return np.asarray((effects - self.center) @ self.axes)


class Candidate(NamedTuple):
    """A wide column of the training rows."""

    column: int
    words: Words | None
    rows: Any

    @classmethod
    def of_texts(cls, column: int, codes: Array, texts: Sequence[str], n_margins: int) -> Candidate:
        most = int(np.clip(_MOST_WEIGHTS // n_margins, _LEAST_TERMS, _MOST_TERMS))
        words = Words.fit(texts, most=most)
        return cls(column, words, words.rows([*texts, ""])[places_of(codes)])

    @classmethod
    def of_categories(cls, column: int, codes: Array, count: int) -> Candidate:
        flags = sparse.eye(count + 1, count, dtype=np.float32, format="csr")
        return cls(column, None, flags[places_of(codes)])


@dataclass(frozen=True, eq=False)
class SparseModel:
    """A row's margins add up the effects of its wide cells, and a line in its other features."""

    sources: Sequence[Source]
    slopes: Array
    intercept: Array

    @classmethod
    def fit(
        cls,
        candidates: Sequence[Candidate],
        X: Array,
        targets: Array,
        hinge: bool,
        folds: Sequence[tuple[Array, Array]],
    ) -> tuple[SparseModel, list[Array], Array] | None:
        """The model, and each row's held-out effects and margins. ``None`` if no column helps."""
        unit = np.sqrt(max(X.var(axis=0).sum(), 1))  # the features together are as long as a text
        blocks = [*(each.rows for each in candidates), sparse.csr_matrix(X / unit)]
        trial = Trial.of(blocks, targets, hinge, folds)
        priors = trial.priors(len(candidates))
        if not (kept := np.flatnonzero(priors[:-1]).tolist()):
            return None
        margins, *parts = np.zeros((1 + len(kept), *targets.shape), np.float32)
        for learnt, held in folds:
            weights = trial.weights(priors, learnt)
            for part, block in zip(parts, kept, strict=True):
                effects = blocks[block] @ weights[trial.blocks == block]
                part[held] = effects[held] - effects[learnt].mean(axis=0)
            margins[held] = trial.rows[held] @ weights
        weights = trial.weights(priors, np.arange(len(X)))
        # Common terms take up some of the intercept, by which effects would tell their fold apart.
        for part, block in zip(parts, kept, strict=True):
            part += (blocks[block] @ weights[trial.blocks == block]).mean(axis=0)
        sources = [
            Source(*candidates[k][:2], weights[trial.blocks == k].astype(np.float16), *_axes(part))
            for k, part in zip(kept, parts, strict=True)
        ]
        slopes = weights[trial.blocks == len(candidates)] / unit
        model = cls(sources, slopes, weights[-1])
        return model, parts, margins

    @classmethod
    def from_state(
        cls, state: Mapping[str, Any], categories: Sequence[Array | None], n_features: int
    ) -> SparseModel:
        form = {"sources": [Mapping], "slopes": "number[f, k]", "intercept": "number[k]"}
        n_margins = check_state(state, form, f=n_features)["k"]
        check_state(state, {"sources": len})
        sources = [Source.from_state(each, categories, n_margins) for each in state["sources"]]
        return cls(sources, state["slopes"], state["intercept"])

    def margins(self, X: Array, effects: Sequence[Array]) -> Array:
        return np.asarray(sum(effects) + X @ self.slopes + self.intercept)


def places_of(codes: Array) -> Array:
    """Codes as positions. That of a blank is -1, which picks a last, empty line."""
    return np.nan_to_num(codes, nan=-1).astype(np.intp)


def _axes(effects: Array) -> tuple[Array, Array]:
    """The mean of the effects, and their leading principal axes. The first has variance 1."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(effects.T)))
    return effects.mean(axis=0), axes[:, ::-1][:, :_MOST_SCORES] / np.sqrt(variances[-1] + 1e-12)
