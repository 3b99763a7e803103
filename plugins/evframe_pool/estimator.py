"""A pool of unlike classifiers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from evframe import Frame, InputError, MassArray
from evframe.learning import (
    EvidentialClassifier,
    Parameter,
    RowBlocks,
    Splitter,
    check_classes,
    check_parameters,
    check_state,
    listen_to_progress,
    parameters,
    report_progress,
    restore_state,
    single_threaded,
)
from evframe_pool._encoding import Array
from evframe_pool._members import MEMBERS
from evframe_pool._members._base import Lesson, Member, Trained
from evframe_pool._reading import Cells, Goal, Reading, Seen, training_cells
from evframe_pool._sample import sample
from evframe_pool._storing import stored
from evframe_pool._threads import on_one_thread
from evframe_pool._weighting import Gaps, Weighting

_THREADS_FROM = 2**16
_CELLS_PER_BLOCK = 2**22
_CELLS_FOR_WEIGHTING = 2**18
_WEIGHTING_FOLDS = 10

_STATE = {
    "classes": "any[c]",
    "categories": [(None, "any[_]")],
    "members": Mapping,
    "reliabilities": "nonnegative[m]",
    "caution": "positive",
    "importances": "nonnegative[d]",
    "blanks_seen": "count[d]",
    "held_out": "distribution[n, _]",
    "answers": "<c[m, n]",
    "chances": "number[m, n]",
    "accuracies": "number[m]",
}


class EvidentialPool(EvidentialClassifier):
    """Trees, DS-logit and EKNN, each trusted as far as it helps on rows that it has not learnt.

    It takes numbers in any unit, categories and blanks as they are. A row that lacks the columns
    that matter gets less committed masses, and a row of blanks gets total ignorance.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> pool = EvidentialPool(n_trees=10, random_state=0).fit(X, y)
    >>> pool.predict_set([[5.0, 3.4, 1.5, 0.2], [None, None, None, None]]).tolist()
    [[True, False, False], [True, True, True]]
    """

    held_out_masses_: MassArray
    """Each training row's masses, from members and reliabilities that did not learn that row."""
    held_out_spread_: Array
    """How far those members disagreed on each training row. A saved model does not keep it."""
    reliabilities_: dict[str, float]
    """The factor on each member's weights of evidence."""
    feature_importances_: Array
    """Each column's share in the trees' right answers on rows that they did not learn."""
    categories_: list[Array | None]
    """Each column's categories, or ``None`` for a column of numbers."""

    def __init__(
        self,
        n_trees: Annotated[
            int,
            Parameter(
                "How many trees each of the three tree models grows. More take longer, and give "
                "slightly steadier answers.",
                label="Trees",
                ge=1,
                advanced=True,
            ),
        ] = 100,
        *,
        all_categories: Annotated[
            bool,
            Parameter(
                "Learn what each category tells, however many a column has. Otherwise only its 100 "
                "commonest count.",
                label="All categories",
                advanced=True,
            ),
        ] = False,
        most_boosted_classes: Annotated[
            int | None,
            Parameter(
                "With more classes than this, boosting is left out. Its time and size grow with "
                "their square.",
                label="Most classes to boost",
                ge=2,
                advanced=True,
            ),
        ] = None,
        random_state: parameters.RandomState = None,
        n_jobs: parameters.NJobs = None,
    ) -> None:
        self.n_trees = n_trees
        self.all_categories = all_categories
        self.most_boosted_classes = most_boosted_classes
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
        """Train the members, and learn their reliabilities from their held-out answers.

        Parameters
        ----------
        X, y
            A table of numbers, categories and blanks, and each row's class.
        text
            The columns to read for their words, by name or position.
        groups
            Each row's group, such as its patient. A group's rows are held out together.
        splitter
            Draws every fold and bag. By default, each class is dealt out at random.
        """
        check_parameters(self)
        cells = training_cells(self, X, text)
        table = cells.table
        classes, codes = check_classes(self, table, y)
        rng = check_random_state(self.random_state)
        splitter = (splitter or Splitter()).grouped(groups, len(codes))
        signs = np.where(codes[:, None] == np.arange(len(classes)), np.float32(1), np.float32(-1))
        goal = Goal(signs[:, 1:] if len(classes) == 2 else signs, True, codes, splitter)
        self._reading, seen = Reading.fit(self, cells, goal, self.all_categories)
        columns = self._reading.columns
        lesson = Lesson(seen.X, codes, len(classes), columns, self.n_trees, rng, splitter)
        kinds = {name: kind for name, kind in MEMBERS.items() if kind.features(seen) is not None}
        if len(classes) > (self.most_boosted_classes or np.inf):
            del kinds["boosting"]
        by_name = _train(kinds, lesson, seen, self.n_jobs)
        trained = [*by_name.values()]

        self._members = {name: each.member for name, each in by_name.items()}
        self._blanks_seen = np.isnan(table).sum(axis=0)
        self.feature_importances_ = _importances(trained, self._reading, table.shape[1])
        # What each member said of each training row, for the views.
        self._answers = np.array([each.held_out.argmax(axis=1) for each in trained], np.int32)
        self._chances = np.array([each.held_out.max(axis=1) for each in trained], np.float32)
        self._accuracies = (self._answers == codes).mean(axis=1)

        evidence = np.array([each.member.evidence(each.held_out) for each in trained])
        with single_threaded():
            self._weighting, held_out = _fuse(evidence, codes, self._gaps(table), rng, splitter)
        self.held_out_spread_ = self._weighting.spread(evidence[self._weighting.reliabilities > 0])
        return self._adopt(classes, held_out)

    def predict_mass(self, X: Any, return_spread: bool = False) -> Any:
        """Each row's masses, on the single classes and on the set of them all.

        With ``return_spread``, a pair: those, and how far the members disagree on each row.
        """
        check_is_fitted(self)
        found = self._judge(self._reading.read(self, X), return_spread)
        if return_spread:
            return self._as_masses(found[:, :-1]), found[:, -1]
        return self._as_masses(found)

    def to_state(self) -> dict[str, Any]:
        """The fitted model, as arrays and plain values."""
        check_is_fitted(self)
        return {
            "classes": self.classes_,
            "feature_names": getattr(self, "feature_names_in_", None),
            "categories": self.categories_,
            **self._reading.to_state(),
            "members": {name: stored(member) for name, member in self._members.items()},
            **asdict(self._weighting),
            "importances": self.feature_importances_,
            "blanks_seen": self._blanks_seen,
            "held_out": self._held_out,
            "answers": self._answers,
            "chances": self._chances,
            "accuracies": self._accuracies,
        }

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that :meth:`to_state` described. Damaged arrays are refused."""
        sizes = _check(state)
        columns = {"categories_": list(state["categories"]), "n_features_in_": sizes["d"]}
        if state["feature_names"] is not None:
            columns["feature_names_in_"] = np.asarray(state["feature_names"], dtype=object)
        restore_state(self, columns, {})
        self._reading = Reading.from_state(state, self.categories_)
        sparse = self._reading.sparse
        widths = {False: len(self._reading.columns), True: len(sparse.intercept) if sparse else 0}
        self._members = {
            name: MEMBERS[name].from_state(own, widths[MEMBERS[name].reads_margins], sizes["c"])
            for name, own in state["members"].items()
        }
        self._weighting = Weighting(state["reliabilities"], state["caution"])
        self.feature_importances_, self._blanks_seen = state["importances"], state["blanks_seen"]
        self._answers, self._chances = state["answers"], state["chances"]
        self._accuracies = state["accuracies"]
        return self._adopt(np.asarray(state["classes"]), state["held_out"])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        takes = tags.input_tags
        takes.categorical = takes.string = takes.allow_nan = True
        return tags

    def _adopt(self, classes: Array, held_out: Array) -> Self:
        self.classes_, self._held_out = classes, held_out
        self.held_out_masses_ = self._as_masses(held_out)
        factors = self._weighting.reliabilities.tolist()
        self.reliabilities_ = dict(zip(self._members, factors, strict=True))
        return self

    def _as_masses(self, masses: Array) -> MassArray:
        frame = Frame(self.classes_.tolist())
        return MassArray(frame, [*frame, frame.omega], masses, copy=False)

    def _gaps(self, table: Array) -> Gaps:
        return Gaps.of(table, self.feature_importances_, self._blanks_seen)

    def _judge(self, cells: Cells, with_spread: bool = False) -> Array:
        """The masses of the classes and of the frame; and last the spread."""
        table = cells.table
        trusted = [each for name, each in self._members.items() if self.reliabilities_[name] > 0]

        def judge(block: Array) -> Array:
            report_progress(0)
            seen = self._reading.see(cells, block)
            with listen_to_progress(lambda *_: None):
                said = [each.evidence(each.answer(seen, len(table))) for each in trusted]
            masses = self._weighting.masses(said, self._gaps(block))
            return (
                np.column_stack([masses, self._weighting.spread(said)]) if with_spread else masses
            )

        width = max(512, len(self._reading.columns), len(self._members) * len(self.classes_))
        rows = RowBlocks(table, n_jobs=self.n_jobs, block_rows=max(1, _CELLS_PER_BLOCK // width))
        with on_one_thread(table):
            return np.asarray(rows.stack(judge, width=len(self.classes_) + 1 + with_spread))


def _check(state: Mapping[str, Any]) -> dict[str, int]:
    """The lengths in a stored state, if it is sound and this version has all its members."""
    sizes = check_state(state, _STATE)
    if unknown := [name for name in state["members"] if name not in MEMBERS]:
        raise InputError(f"This pool has the unknown member {unknown[0]!r}. Upgrade evframe.")
    agreement = {
        "members": lambda members: len(members) == sizes["m"],
        "categories": lambda categories: len(categories) == sizes["d"],
        "reliabilities": np.any,
        "caution": lambda caution: caution <= 1,
        "importances": np.any,
        "blanks_seen": lambda counts: counts.max() <= sizes["n"],
        "held_out": f"number[_, {sizes['c'] + 1}]",
    }
    return check_state(state, agreement, **sizes)


def _train(
    kinds: Mapping[str, type[Member]], lesson: Lesson, seen: Seen, n_jobs: int | None
) -> dict[str, Trained]:
    def train(kind: type[Member], seed: int) -> Trained:
        own = replace(lesson, X=kind.features(seen), rng=np.random.RandomState(seed))
        with single_threaded(), config_context(skip_parameter_validation=True):
            return kind.train(own)

    seeds = lesson.rng.randint(2**31 - 1, size=len(kinds))
    n_jobs = (n_jobs or -1) if lesson.X.size >= _THREADS_FROM else 1
    trained = Parallel(n_jobs, require="sharedmem")(map(delayed(train), kinds.values(), seeds))
    return dict(zip(kinds, trained, strict=True))


def _importances(trained: list[Trained], reading: Reading, n_columns: int) -> Array:
    gains = sum(each.gains for each in trained if each.gains is not None)
    by_column = np.maximum(np.bincount(reading.columns, gains, n_columns), 0)
    return by_column / by_column.sum() if by_column.any() else np.full(n_columns, 1 / n_columns)


def _fuse(
    evidence: Array, codes: Array, gaps: Gaps, rng: np.random.RandomState, splitter: Splitter
) -> tuple[Weighting, Array]:
    """The weighting, and each row's masses under one that was learnt without that row."""

    def fit(rows: Array) -> Weighting:
        report_progress(0)
        rows = rows[sample(codes[rows], max(2000, _CELLS_FOR_WEIGHTING // evidence.shape[2]), rng)]
        return Weighting.fit(evidence.take(rows, axis=1), codes[rows], gaps.take(rows))

    held_out = np.zeros((len(codes), evidence.shape[2] + 1))
    held_out[:, -1] = 1  # for a row that no fold holds out
    for learnt, held in splitter.dealt(codes, _WEIGHTING_FOLDS, rng):
        weighting = fit(learnt)
        said = evidence[np.ix_(weighting.reliabilities > 0, held)]
        held_out[held] = weighting.masses(said, gaps.take(held))
    return fit(np.arange(len(codes))), held_out
