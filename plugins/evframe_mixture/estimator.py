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
    parameters,
    report_progress,
    restore_state,
    single_threaded,
)
from evframe_mixture import _calibration, _em, _masses, _refining, _refits, _state
from evframe_mixture._finding import Finder, Found
from evframe_mixture._labels import name_clusters, read_labels
from evframe_mixture._model import Mixture, distances, log_by_column, log_joint, normalized
from evframe_mixture._outliers import Yardstick
from evframe_mixture._refits import Refits
from evframe_mixture._rows import Array, Encoding, Rows
from evframe_mixture._search import ROWS_PER_CLUSTER, START_ROWS

FITTING_ROWS = 20_000
BLOCK_CELLS = 2**19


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
    entry for each count above 1 that was tried; or ``None`` if the count was given. Resamples add
    ``steadiness``, which for segments is the only figure."""
    temperature_: float
    """What the log-likelihoods are divided by, so that the probabilities are not too sharp."""
    stability_: Array
    """With resamples: each cluster's mean Jaccard index with the most similar one of a refit."""
    sharp_: bool
    """With resamples: whether the rows thin out between some of the clusters."""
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
            Literal["auto", "independent", "shared", "full", "spherical"],
            Parameter(
                "How the columns of numbers go together within a cluster: not at all, in one way "
                "that all clusters share, or in each cluster's own way. Auto tries each. "
                "Spherical gives round clusters of one spread, as k-means does.",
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
        n_resamples: Annotated[
            int,
            Parameter(
                "How often the fit is repeated on half of the rows, to choose clusters that come "
                "back and to doubt the rows that move. With 0 it is not repeated.",
                label="Resamples",
                ge=0,
                advanced=True,
            ),
        ] = 0,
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
        self.n_resamples = n_resamples
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def from_state(self, state: Mapping[str, Any]) -> Self:
        """Become the model that was saved. A damaged state is refused."""
        return restore_state(self, state, _state.agreement(state))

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
        finder = Finder(
            None if self.covariance == "auto" else self.covariance,
            self.n_resamples,
            self.max_iter,
            self.tol,
            check_random_state(self.random_state),
        )
        # With refits, labels come second: they refine what is found without them.
        guiding = None if self.n_resamples else allowed
        sample = _sample(len(table), guiding, finder.random)
        encoding = Encoding.of(table[sample], self.categories_)
        sample, rows = _fitting_rows(encoding, table, sample, guiding)
        counts = self._counts(table[np.ix_(sample, encoding.used)], len(names), guiding is not None)
        self.encoding_ = encoding._asdict()
        with single_threaded():
            found = finder.find(rows, counts, is_free=self.n_clusters == "auto")
            own_names = [] if guiding is None else names
            self.frame_, order = name_clusters(own_names, found.fit.memberships)
            if allowed is not None and guiding is None:
                found, places = self._refine(
                    finder, found.reordered(order), table, sample, names, allowed
                )
                self.frame_, order = _refining.keep_names(names, places)
            self._adopt(found := found.reordered(order))
            model, few = found.fit.model, replace(found.few, allowed=None)
            self.yardstick_ = Yardstick.of(model, few, len(table), finder.random)._asdict()
            probabilities, beliefs = self._chances(log_joint(model, few), few)
            self.focal_sets_ = _masses.focal_sets(probabilities - beliefs)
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

    def _counts(self, table: Array, n_names: int, are_guiding: bool) -> range:
        """The numbers of clusters to choose from."""
        table = np.nan_to_num(table, nan=np.inf)  # so that one blank equals another
        if self.n_clusters == "auto":
            least = max(n_names, 1) if are_guiding else 1
            distinct = len(np.unique(table[:START_ROWS], axis=0))
            most = max(min(self.max_clusters, distinct, len(table) // ROWS_PER_CLUSTER), least)
        elif n_names > self.n_clusters:
            text = f"The labels name {n_names:,} classes, but n_clusters is {self.n_clusters}."
            remedy = Remedy(f"Use {n_names} clusters", parameters={"n_clusters": n_names})
            raise InputError(Message(text, remedy))
        else:
            least = most = self.n_clusters
        check_cluster_count(table, max(least, n_names))
        return range(least, most + 1)

    def _adopt(self, found: Found) -> None:
        fit = found.fit
        self.model_, self.covariance_ = fit.model._asdict(), fit.covariance
        self.n_clusters_, self.candidates_ = len(fit.memberships), found.candidates
        self.objective_ = -fit.log_likelihood / fit.memberships.shape[1]
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged
        self.temperature_ = found.temperature
        for name in vars(self).keys() & {"refits_", "stability_", "sharp_"}:  # of an earlier fit
            delattr(self, name)
        if found.refits:
            self.refits_, self.sharp_ = found.refits.state(), bool(found.is_sharp)
            self.stability_ = found.refits.stability(fit.model, found.few)

    def _refine(
        self,
        finder: Finder,
        found: Found,
        table: Array,
        sample: Array,
        names: list[Any],
        allowed: Array,
    ) -> tuple[Found, list[int]]:
        """The result with the labels; and where each of its clusters stood without them."""
        encoding, labelled = Encoding(**self.encoding_), np.any(allowed, axis=1)
        self._adopt(found)
        sizes, chances = np.zeros(self.n_clusters_), []
        for block in self._blocks(table):
            rows = encoding.rows(table[block])
            probabilities = self._chances(log_joint(found.fit.model, rows), rows)[0]
            sizes += np.bincount(probabilities.argmax(axis=1), minlength=len(sizes))
            chances.append(probabilities[labelled[block]])
        largest_first = np.argsort(-sizes, kind="stable").tolist()
        found = found.reordered(largest_first)
        placing = _refining.place(names, allowed[labelled], np.vstack(chances)[:, largest_first])
        if not placing.overrules:
            others = np.setdiff1d(np.flatnonzero(labelled), sample)[:FITTING_ROWS]
            # An exception holds for its own row. In the fit, it would drag a cluster onto another.
            pulling = allowed.copy()
            pulling[np.flatnonzero(labelled)[placing.exceptions]] = False
            rows = _fitting_rows(encoding, table, np.append(sample, others), pulling)[1]
            return finder.refine(found.reordered(placing.order), rows), placing.order
        c = placing.n_clusters if self.n_clusters == "auto" else self.n_clusters
        sample = _sample(len(table), allowed, finder.random)
        rows = _fitting_rows(encoding, table, sample, allowed)[1]
        steered = finder.find(rows, range(c, c + 1), is_free=False)
        if c == self.n_clusters_:
            steered = steered._replace(candidates=found.candidates)
        return steered, _refining.former_places(found.fit.model, steered.fit.model, found.few)

    def _chances(self, logs: Array, rows: Rows) -> tuple[Array, Array | float]:
        """The clusters' probabilities (n x c), and the least that each may be.

        A row of blanks ignores even the clusters' sizes.
        """
        logs = _calibration.tempered(logs, self.model_["weights"], self.temperature_)
        if state := getattr(self, "refits_", None):
            refits = Refits.from_state(state)
            pooled, errors = refits.pooled(normalized(logs)[0], rows, self.temperature_)
            logs = np.log(pooled)
        logs[:, rows.blank] = 0
        probabilities = normalized(logs + _em.label_evidence(rows, len(logs)))[0].T
        if not state:
            return probabilities, 0.0
        lost = _refits.lost_to_blanks(Mixture(**self.model_), rows)
        return probabilities, _refits.beliefs(probabilities, errors, lost)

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
            probabilities, beliefs = self._chances(logs, rows)
            labels[block] = probabilities.argmax(axis=1)
            masses.add(block, _masses.masses(probabilities, outlying, sets, beliefs))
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
        elif not getattr(self, "sharp_", True):
            message = Message(
                f"The rows form no sharp groups, but shade into each other. Read the {used} "
                "clusters as segments: their borders are cuts, and could lie elsewhere."
            )
        else:
            return
        warnings.warn(message, EvframeWarning, stacklevel=3)


def _fitting_rows(
    encoding: Encoding, table: Array, sample: Array, allowed: Array | None
) -> tuple[Array, Rows]:
    """The sample and its rows, without those that hold nothing, which would look like a group."""
    rows = encoding.rows(table[sample], None if allowed is None else allowed[sample])
    return (sample, rows) if rows.blank.all() else (sample[~rows.blank], rows.take(~rows.blank))


def _sample(n_rows: int, allowed: Array | None, random: np.random.RandomState) -> Array:
    """The rows to fit on, in an order whose every beginning is a fair sample too.

    Scarce labels come first, so that even the smallest sample has them.
    """
    order = random.permutation(n_rows)
    if allowed is not None:
        early = np.flatnonzero(np.any(allowed[order], axis=1))[: START_ROWS // 4]
        order = np.concatenate([order[early], np.delete(order, early)])
    return order[:FITTING_ROWS]
