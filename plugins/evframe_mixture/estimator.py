"""The evidential mixture as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.utils import Tags, check_random_state

from evframe import CredalPartition, EvframeWarning, Frame, InputError, Message, Remedy
from evframe.learning import (
    EvidentialClusterer,
    Parameter,
    check_cluster_count,
    check_mixed,
    check_parameters,
    check_state,
    parameters,
    report_progress,
    restore_state,
    single_threaded,
)
from evframe_mixture import _calibration, _count, _em, _guidance, _masses, _search
from evframe_mixture._labels import name_clusters, read_labels
from evframe_mixture._model import Mixture, distances, log_by_column, log_joint, normalized
from evframe_mixture._outliers import Yardstick
from evframe_mixture._rows import MOST_LEVELS, Array, Encoding, Rows
from evframe_mixture._search import ROWS_PER_CLUSTER, START_ROWS

FITTING_ROWS = 20_000
BLOCK_CELLS = 2**19

_STATE = {
    "n_features_in_": "=d",
    "partition_": "masses[n, c]",
    "labels_": "<c[n]",
    "n_clusters_": "=c",
    "frame_": "frame[c]",
    "categories_": "any[d]",
    "temperature_": "positive",
    "focal_sets_": [["<c"]],
    "outlier_score_": "nonnegative[n]",
    "encoding_": {
        "numeric": "<d[p]",
        "centers": "number[p]",
        "scales": "positive[p]",
        "grain": "nonnegative[p]",
        "categorical": "<d[q]",
        "n_levels": "count[q]",
        "cuts": "real[q]",
    },
    "model_": {
        "weights": "distribution[c]",
        "means": "number[c, p]",
        "scatters": (
            "positive[c, p]",
            "positive[1, p]",
            "covariance[c, p, p]",
            "covariance[1, p, p]",
        ),
        "shares": "positive[c, _]",
        "dof": "positive",
    },
    "yardstick_": {
        "stretch": ("positive[p]", "number[p, p]"),
        "landmarks": "number[_, _]",
        "step": "positive",
        "quartiles": "number[c]",
        "ranges": "positive[c]",
    },
}


class EvidentialMixture(EvidentialClusterer):
    """A mixture model for numbers, categories and blanks, read as a credal partition.

    Each column is a source of evidence, and a blank says nothing. Columns of numbers that go
    together are read as one source. A row's pignistic probabilities estimate its chance of being
    in each cluster, and its masses are the least committed ones that have those probabilities.

    >>> import pandas as pd
    >>> table = pd.DataFrame({
    ...     "size": [1.0, 1.2, 0.9, 1.1, None, 1.3, 5.0, 5.2, 4.9, 5.1],
    ...     "soil": ["sand"] * 6 + ["clay"] * 4,
    ... })
    >>> EvidentialMixture(2, random_state=0).fit(table).labels_.tolist()
    [0, 0, 0, 0, 0, 0, 1, 1, 1, 1]
    """

    n_clusters_: int
    """How many clusters there are. Without labels, they are numbered from the largest."""
    covariance_: _em.Covariance
    """The covariance that was used."""
    outlier_score_: Array
    """How far each fitted row is from the nearest tenth of the rows. Higher is stranger."""
    candidates_: dict[str, Array] | None
    """The columns ``n_clusters``, ``fit``, ``separation``, ``score`` and ``beats_one``, with an
    entry for each count above 1 that was tried; or ``None`` if the count was given."""
    temperature_: float
    """What the log-likelihoods are divided by, so that the probabilities are not too sharp."""
    frame_: Frame
    """The clusters: their numbers, or the names that labels gave them."""
    categories_: list[Array | None]
    """Each column's categories, or ``None`` for a column of numbers."""

    def __init__(
        self,
        n_clusters: Annotated[
            int | Literal["auto"],
            Parameter("How many clusters to find. Auto lets the data say.", label="Clusters", ge=1),
        ] = "auto",
        *,
        covariance: Annotated[
            Literal["auto", "independent", "shared", "full"],
            Parameter(
                "How the columns of numbers go together within a cluster: not at all, in one way "
                "that all clusters share, or in each cluster's own way. Auto tries each.",
                label="Covariance",
                advanced=True,
            ),
        ] = "auto",
        max_clusters: Annotated[
            int,
            Parameter(
                "The most clusters that Auto may try.", label="Most clusters", ge=2, advanced=True
            ),
        ] = 25,
        max_iter: parameters.MaxIter = 300,
        tol: Annotated[
            float,
            Parameter(
                "The fit ends when a step changes the mean log-likelihood by less than this.",
                label="Tolerance",
                gt=0,
                advanced=True,
            ),
        ] = 1e-4,
        random_state: parameters.RandomState = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance = covariance
        self.max_clusters = max_clusters
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        sizes = check_state(state, _STATE)
        encoding, categories = state["encoding_"], state["categories_"]
        check_state(state, {"categories_": [(None, "any[_]")]})
        named = [categories[column] for column in encoding["categorical"]]
        levels = [2 if names is None else min(len(names), MOST_LEVELS) for names in named]
        coded = [names is not None for names in named]
        agreement = {
            "encoding_": {
                "n_levels": lambda found: found.tolist() == levels,
                "cuts": lambda cuts: np.all(np.where(coded, np.isnan(cuts), np.isfinite(cuts))),
            },
            "model_": {"shares": f"share[_, {sum(levels)}]"},
            "yardstick_": {"landmarks": f"real[_, {sizes['p'] + sum(levels)}]"},
            "focal_sets_": lambda sets: len(sets) == state["partition_"].n_focal_sets,
        }
        return restore_state(self, state, agreement)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any = None, *, labels: Any = None) -> Self:
        """Find the clusters. ``y`` is ignored, as by every clusterer.

        ``labels`` has one entry per row: ``None`` or NaN, a class name, or a set of names.
        """
        check_parameters(self)
        table = check_mixed(self, X, reset=True)
        names, allowed = read_labels(labels, len(table))
        random = check_random_state(self.random_state)
        sample = _sample(len(table), allowed, random)
        encoding = Encoding.of(table[sample], self.categories_)
        rows = encoding.rows(table[sample], None if allowed is None else allowed[sample])
        if not rows.blank.all():  # rows that hold nothing would look like a group
            sample, rows = sample[~rows.blank], rows.take(~rows.blank)
        counts = self._counts(table[np.ix_(sample, encoding.used)], len(names))
        with single_threaded():
            fit, few = self._choose(rows, counts, random)
            model, weight = _guidance.guide(fit, few, random)
            rows = replace(rows, label_weight=weight)
            fit = _em.improve(rows, model, fit.covariance, self.max_iter, self.tol, report=True)
            self.n_clusters_, self.covariance_ = len(fit.memberships), fit.covariance
            self.objective_ = -fit.log_likelihood / len(rows)
            self.n_iter_, self.converged_ = fit.n_iter, fit.converged
            self.temperature_ = _calibration.temperature(fit, rows, random)
            self.frame_, order = name_clusters(names, fit.memberships)
            model = fit.model.reordered(order)
            few = replace(few, allowed=None)
            self.encoding_, self.model_ = encoding._asdict(), model._asdict()
            self.yardstick_ = Yardstick.of(model, few, len(table), random)._asdict()
            self.focal_sets_ = _masses.focal_sets(self._probabilities(log_joint(model, few), few))
            if allowed is not None:
                allowed = np.pad(allowed, [(0, 0), (0, len(order) - len(names))])[:, order]
            self.partition_, self.labels_, self.outlier_score_ = self._judge(table, allowed)
        self._warn(counts)
        return self

    def predict_mass(self, X: Any) -> CredalPartition:
        """The masses of new rows. A category that ``fit`` never saw is a blank."""
        return self._judge(check_mixed(self, X, reset=False))[0]

    def predict(self, X: Any) -> Array:
        """The position of each row's most probable cluster."""
        return self._judge(check_mixed(self, X, reset=False))[1]

    def outlier_score(self, X: Any) -> Array:
        """How far each row is from the nearest tenth of the fitted rows. Higher is stranger."""
        return self._judge(check_mixed(self, X, reset=False))[2]

    def explain(self, X: Any) -> Array:
        """What each column said: ``[row, column, cluster]`` is a probability from that cell alone.

        The clusters' sizes are left out, so a blank gives every cluster the same.
        """
        table = check_mixed(self, X, reset=False)
        model, encoding = Mixture(**self.model_), Encoding(**self.encoding_)
        said = np.full((*table.shape, self.n_clusters_), 1 / self.n_clusters_)
        for block in self._blocks(table):
            logs = log_by_column(model, encoding.rows(table[block])).transpose(1, 2, 0)
            said[block, encoding.used] = normalized(logs)[0].transpose(1, 2, 0)
        return said

    def _counts(self, table: Array, n_names: int) -> range:
        """The numbers of clusters to choose from."""
        table = np.nan_to_num(table, nan=np.inf)  # so that one blank equals another
        if self.n_clusters == "auto":
            least = max(n_names, 1)
            distinct = len(np.unique(table[:START_ROWS], axis=0))
            most = max(min(self.max_clusters, distinct, len(table) // ROWS_PER_CLUSTER), least)
        elif n_names > self.n_clusters:
            text = f"The labels name {n_names:,} classes, but n_clusters is {self.n_clusters}."
            remedy = Remedy(f"Use {n_names} clusters", parameters={"n_clusters": n_names})
            raise InputError(Message(text, remedy))
        else:
            least = most = self.n_clusters
        check_cluster_count(table, least)
        return range(least, most + 1)

    def _choose(
        self, rows: Rows, counts: range, random: np.random.RandomState
    ) -> tuple[_em.Fit, Rows]:
        """Choose the count, the covariance and the start on few rows. Give the fit and those."""
        d = rows.numbers.shape[1]
        kinds = _search.affordable(d) if self.covariance == "auto" else [self.covariance]
        search = _search.Search.of(rows, kinds, counts[-1], random)
        c, found, self.candidates_ = counts[0], [], None
        if self.n_clusters == "auto":
            fit, self.candidates_ = _count.choose(search.narrowed(), counts)
            c, found = len(fit.memberships), [search.resumed(fit)]
        return search.best([*search.fits(c, _search.THOROUGH), *found]), search.rows

    def _probabilities(self, logs: Array, rows: Rows) -> Array:
        """The clusters' probabilities (n x c). A row of blanks ignores even their sizes."""
        logs = _calibration.tempered(logs, self.model_["weights"], self.temperature_)
        logs[:, rows.blank] = 0
        return normalized(logs + _em.label_evidence(rows, len(logs)))[0].T

    def _judge(
        self, table: Array, allowed: Array | None = None
    ) -> tuple[CredalPartition, Array, Array]:
        """The rows' masses, clusters and outlier scores."""
        model, encoding = Mixture(**self.model_), Encoding(**self.encoding_)
        yardstick, sets = Yardstick(**self.yardstick_), self.focal_sets_
        labels, scores = np.empty(len(table), dtype=np.int64), np.empty(len(table))
        masses = _masses.MassTable(len(table), len(sets))
        for block in self._blocks(table):
            rows = encoding.rows(table[block], None if allowed is None else allowed[block])
            found = distances(model, rows)
            logs = log_joint(model, rows, found)
            scores[block], outlying = yardstick.judge(model, rows, found, logs.argmax(axis=0))
            probabilities = self._probabilities(logs, rows)
            labels[block] = probabilities.argmax(axis=1)
            masses.add(block, _masses.masses(probabilities, outlying, sets))
        named = [[self.frame_.labels[k] for k in members] for members in sets]
        return CredalPartition(self.frame_, named, masses.whole(), copy=False), labels, scores

    def _blocks(self, table: Array) -> Iterator[slice]:
        width = self.n_clusters_ * (table.shape[1] + 4) + self.model_["shares"].shape[1]
        size = max(BLOCK_CELLS // width, 16)
        for start in range(0, len(table), size):
            report_progress(0)
            yield slice(start, start + size)

    def _warn(self, counts: range) -> None:
        used = len(np.unique(self.labels_))
        if self.n_clusters == "auto" and self.n_clusters_ == 1:
            if len(counts) == 1:
                message = Message("There are too few different rows to look for groups.")
            else:
                remedy = Remedy("Split it in 2 anyway", parameters={"n_clusters": 2})
                message = Message("The data has no groups: all its rows form one cluster.", remedy)
        elif used < self.n_clusters_:
            remedy = Remedy("Let the data choose", parameters={"n_clusters": "auto"})
            text = f"The rows fill only {used} of the {self.n_clusters_} clusters."
            message = Message(text) if self.n_clusters == "auto" else Message(text, remedy)
        else:
            return
        warnings.warn(message, EvframeWarning, stacklevel=3)


def _sample(n_rows: int, allowed: Array | None, random: np.random.RandomState) -> Array:
    """The rows to fit on, in an order whose every beginning is a fair sample too.

    Scarce labels come first, so that even the smallest sample has them.
    """
    order = random.permutation(n_rows)
    if allowed is not None:
        early = np.flatnonzero(np.any(allowed[order], axis=1))[: START_ROWS // 4]
        order = np.concatenate([order[early], np.delete(order, early)])
    return order[:FITTING_ROWS]
