"""A pool of unlike regressors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from evframe import GRFN
from evframe.learning import (
    Parameter,
    RowBlocks,
    Splitter,
    check_amounts,
    check_parameters,
    check_state,
    parameters,
    report_progress,
    restore_state,
    single_threaded,
)
from evframe_pool._encoding import Array
from evframe_pool._reading import Cells, Goal, Reading, training_cells
from evframe_pool._storing import stored
from evframe_pool._threads import on_one_thread
from evframe_pool.amounts._blend import Blend
from evframe_pool.amounts._effects import Effects
from evframe_pool.amounts._lesson import Lesson
from evframe_pool.amounts._members import MODELS, Member, shifts_for

_FOLDS, _BLEND_FOLDS = 5, 10
_BANDS = 8
_THREADS_FROM = 2**16
_CELLS_PER_BLOCK = 2**20
_STATE = {
    "categories": [(None, "any[_]")],
    "members": [Mapping],
    "titles": [str],
    "reliabilities": "nonnegative[m]",
    "offset": "number",
    "errors": "nonnegative[m]",
    "scatter": "nonnegative",
    "floor": (None, "number"),
    "held_out": "number[2, n]",
    "shares": "nonnegative[d]",
    "slopes": "number[d]",
}


class RegressionPool(RegressorMixin, BaseEstimator):
    """Trees, lines and a smooth surface, each trusted as far as it helps on rows it has not learnt.

    It takes numbers in any unit, categories and blanks as they are. A skewed amount is also learnt
    on its logarithm.

    >>> import numpy as np
    >>> X = np.arange(60.0).reshape(-1, 1)
    >>> pool = RegressionPool(n_trees=10, random_state=0).fit(X, 2 * X[:, 0] + 1)
    >>> pool.predict([[20.0]]).round()
    array([41.])
    """

    held_out_belief_: GRFN
    """Each training row's belief, from members and reliabilities that did not learn that row."""
    reliabilities_: dict[str, float]
    """The factor on each member's estimate."""
    feature_importances_: Array
    """Each column's share in how far the estimates move."""
    categories_: list[Array | None]
    """Each column's categories, or ``None`` for a column of numbers."""

    def __init__(
        self,
        n_trees: Annotated[
            int,
            Parameter(
                "How many trees each forest grows; boosting grows a few times as many. More take "
                "longer, and give slightly steadier answers.",
                label="Trees",
                ge=1,
                advanced=True,
            ),
        ] = 100,
        *,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_trees = n_trees
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        text: Sequence[str | int] = (),
        groups: Any = None,
        splitter: Splitter | None = None,
    ) -> Self:
        """Train the members, and learn their reliabilities from their held-out estimates.

        Parameters
        ----------
        X, y
            A table of numbers, categories and blanks, and each row's amount.
        text
            The columns to read for their words, by name or position.
        groups
            Each row's group, such as its patient. A group's rows are held out together.
        splitter
            Draws every fold and bag. By default, rows are dealt out at random.
        """
        check_parameters(self)
        cells = training_cells(self, X, text)
        table = cells.table
        y = check_amounts(self, table, y)
        rng = check_random_state(self.random_state)
        splitter = (splitter or Splitter()).grouped(groups, len(y))
        self._reading, seen = Reading.fit(self, cells, _goal(y, splitter), all_categories=True)
        lesson = Lesson(
            seen.X,
            y,
            self._reading.columns,
            splitter.units(len(y)),
            splitter.times is not None,
            list(splitter.banded(y, _FOLDS, rng)),
            self.n_trees,
            rng,
            lambda: report_progress(0),
        )
        judged = np.sort(np.concatenate([np.zeros(0, int), *(held for _, held in lesson.folds)]))
        members, estimates = _train(lesson, judged, self.n_jobs)

        self._floor = 0.0 if y.min() >= 0 else None
        self._blend = Blend.fit(estimates[judged], y[judged], rng, lesson.in_time)
        self._members = [members[k] for k in np.flatnonzero(self._blend.reliabilities)]
        self._titles = [member.title for member in members]
        self._held_out = _held_out(estimates, y, judged, splitter, rng)
        self._errors = _root_mean_square(estimates[judged] - y[judged, None])
        self._scatter = float(_root_mean_square(self._held_out[0, judged] - y[judged]))
        cells = self._reading.looked_up(cells)
        self._effects = Effects.of(
            lambda rows: self._moments(cells._replace(table=rows))[:, 0], table, rng
        )
        return self._adopt()

    def predict(self, X: Any) -> Array:
        """Each row's estimate."""
        return np.array(self.predict_belief(X).mu)

    def predict_belief(self, X: Any) -> GRFN:
        """Each row's belief. Its scatter is the held-out error; it is vague where members differ.

        Its intervals promise nothing until they are calibrated, as the job does.
        """
        check_is_fitted(self)
        return self._as_belief(*self._moments(self._reading.read(self, X)).T)

    def to_state(self) -> dict[str, Any]:
        """The fitted model, as arrays and plain values."""
        check_is_fitted(self)
        return {
            "feature_names": getattr(self, "feature_names_in_", None),
            "categories": self.categories_,
            **self._reading.to_state(),
            "members": [*map(stored, self._members)],
            "titles": self._titles,
            **asdict(self._blend),
            "errors": self._errors,
            "scatter": self._scatter,
            "floor": self._floor,
            "held_out": self._held_out,
            **asdict(self._effects),
        }

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that :meth:`to_state` described. Damaged arrays are refused."""
        sizes = check_state(state, _STATE)
        agreement = {
            "members": lambda members: len(members) == np.count_nonzero(state["reliabilities"]),
            "titles": lambda titles: len(titles) == sizes["m"],
            "categories": lambda categories: len(categories) == sizes["d"],
            "held_out": lambda held_out: (held_out[1] >= 0).all(),
        }
        check_state(state, agreement)
        columns = {"categories_": list(state["categories"]), "n_features_in_": sizes["d"]}
        if state["feature_names"] is not None:
            columns["feature_names_in_"] = np.asarray(state["feature_names"], dtype=object)
        restore_state(self, columns, {})
        self._reading = Reading.from_state(state, self.categories_)
        width = len(self._reading.columns)
        self._members = [Member.from_state(member, width) for member in state["members"]]
        self._blend = Blend(state["reliabilities"], state["offset"])
        self._titles, self._errors = list(state["titles"]), state["errors"]
        self._scatter, self._floor = state["scatter"], state["floor"]
        self._held_out = state["held_out"]
        self._effects = Effects(state["shares"], state["slopes"])
        return self._adopt()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "reliabilities_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        takes = tags.input_tags
        takes.categorical = takes.string = takes.allow_nan = True
        return tags

    def _adopt(self) -> Self:
        self.held_out_belief_ = self._as_belief(*self._held_out)
        self.feature_importances_ = self._effects.shares
        factors = self._blend.reliabilities.tolist()
        self.reliabilities_ = dict(zip(self._titles, factors, strict=True))
        return self

    def _as_belief(self, estimates: Array, disagreement: Array) -> GRFN:
        with np.errstate(divide="ignore", over="ignore"):
            return GRFN(np.clip(estimates, self._floor, np.inf), self._scatter, 1 / disagreement)

    def _estimates(self, X: Array, n_rows: int) -> Array:
        """Each member's, for the features of a block of rows; 0 from those that have no say."""
        estimates = np.zeros((len(X), len(self._titles)))
        for k, member in zip(np.flatnonzero(self._blend.reliabilities), self._members, strict=True):
            estimates[:, k] = member.estimates(X, n_rows)
        return estimates

    def _moments(self, cells: Cells) -> Array:
        """Each row's estimate, and the members' disagreement about it."""
        table = cells.table

        def moments(block: Array) -> Array:
            report_progress(0)
            said = self._estimates(self._reading.see(cells, block).X, len(table))
            return np.column_stack([self._blend.estimate(said), self._blend.disagreement(said)])

        block_rows = max(1, _CELLS_PER_BLOCK // max(128, len(self._reading.columns)))
        rows = RowBlocks(table, n_jobs=self.n_jobs, block_rows=block_rows)
        with on_one_thread(table):
            return np.asarray(rows.stack(moments, width=2))


def _goal(y: Array, splitter: Splitter) -> Goal:
    """The amounts as standard scores; and their logarithms too, if the members learn those.

    Each period has its own mean, or a term would stand for the months in which it was common.
    """
    scales = np.column_stack([y if s is None else np.log(y + s) for s in shifts_for(y)])
    periods = np.zeros(len(y), int)
    if splitter.times is not None:
        for k, (_, held) in enumerate(splitter.banded(y, _FOLDS, np.random.RandomState(0)), 1):
            periods[held] = k
    for period in np.unique(periods):
        scales[periods == period] -= scales[periods == period].mean(axis=0)
    scales /= np.where(scales.any(axis=0), scales.std(axis=0), 1)
    return Goal(scales, False, _BANDS * np.sort(y).searchsorted(y) // len(y), splitter)


def _train(lesson: Lesson, judged: Array, n_jobs: int | None) -> tuple[list[Member], Array]:
    def train(name: str, shift: float | None, seed: int) -> tuple[Member, Array]:
        own = replace(lesson, rng=np.random.RandomState(seed))
        with single_threaded(), config_context(skip_parameter_validation=True):
            return Member.train(name, shift, own, judged)

    kinds = [(name, shift) for shift in shifts_for(lesson.y) for name in MODELS]
    seeds = lesson.rng.randint(2**31 - 1, size=len(kinds))
    n_jobs = (n_jobs or -1) if lesson.X.size >= _THREADS_FROM else 1
    calls = (delayed(train)(*kind, seed) for kind, seed in zip(kinds, seeds, strict=True))
    members, estimates = zip(*Parallel(n_jobs, require="sharedmem")(calls), strict=True)
    return list(members), np.column_stack(estimates)


def _held_out(
    estimates: Array, y: Array, judged: Array, splitter: Splitter, rng: np.random.RandomState
) -> Array:
    """Each row's estimate and disagreement, under a blend that was learnt without that row."""
    moments = np.outer([y.mean(), y.var()], np.ones(len(y)))  # for a row that no fold holds out
    for learnt, held in splitter.banded(y, _BLEND_FOLDS, rng):
        report_progress(0)
        learnt, held = np.intersect1d(learnt, judged), np.intersect1d(held, judged)
        blend = Blend.fit(estimates[learnt], y[learnt], rng, splitter.times is not None)
        moments[:, held] = blend.estimate(estimates[held]), blend.disagreement(estimates[held])
    return moments


def _root_mean_square(errors: Array) -> Array:
    return np.sqrt((errors**2).sum(axis=0) / max(len(errors), 1))
