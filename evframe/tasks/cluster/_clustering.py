"""Finding groups of rows."""

from __future__ import annotations

import itertools
import string
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import EvframeError, PluginError
from evframe._warnings import muted
from evframe.belief import CredalPartition, Frame, MassArray
from evframe.belief._sets import Array
from evframe.doubt._novelty import Novelty
from evframe.doubt._promise import Promise
from evframe.model._estimator_output import labels_of
from evframe.model._judge import Judge, Judged, is_outlier
from evframe.model._model import Model
from evframe.plugin import Algorithm, Registry, discover
from evframe.prepare._preparation import Preparation, Scaling
from evframe.tables._table import Table
from evframe.tasks._problem import Fitted, Problem
from evframe.tasks._records import RunResult, RunSpec
from evframe.tasks._task import Evaluation, Outcome, RowTask, automatic_choices, blank_importance
from evframe.tasks.cluster._agreement import adjusted_rand, agreement, best_overlaps

COUNT = "n_clusters"
_SUBSAMPLE = 0.8
_RESAMPLES = 5
_STABILITY_ROWS = 2000
_SILHOUETTE_ROWS = 2000


class Clustering(RowTask):
    name = "clustering"
    command = "cluster"
    purpose = "Find groups"
    noun, nouns, label_title = "cluster", "clusters", "Cluster"
    names_are_arbitrary = True
    ambiguity_advice = (
        "the clusters overlap. For bolder answers, raise the method's penalty on ambiguity if it "
        "has one. Or try other features, or another number of clusters."
    )
    sweep_advice = (
        "Look for low nonspecificity, and a high silhouette and stability. They disagree at "
        "times, so look at each candidate too. Nonspecificity also falls wherever the method "
        "allows fewer groups of clusters."
    )

    def fit(self, problem: Problem, registry: Registry) -> Outcome:
        counted = _borrowed_count(problem, registry) if problem.spec.job else {}
        chosen = problem.with_parameters(counted)
        fitted = chosen.fit(problem.training_rows)
        raw = partition_of(fitted)
        if not problem.spec.job:
            return Outcome(problem, fitted, raw, fields={"centers": _centers(problem, fitted)})
        judge, judged = _judged(problem, fitted, raw)
        choices = automatic_choices(fitted.estimator) | counted
        fields = {"choices": choices, "stability": _stability(problem, choices, judged)}
        return Outcome(problem, fitted, judged, judge, fields=fields)

    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> RunResult:
        result = super().apply(model, table, spec, registry)
        return replace(result, masses=_as_partition(result.masses))

    def scores(self, classes: Array | None, result: RunResult) -> Evaluation:
        return agreement(classes, result.labels), []

    def scores_of_counts(self, pairs: Counter[tuple[str, int]], frame: Frame) -> dict[str, float]:
        return adjusted_rand(pairs)

    def sweep_criteria(
        self, table: Table, result: RunResult, n_resamples: int, registry: Registry
    ) -> dict[str, float]:
        from sklearn.metrics import adjusted_rand_score

        problem = self.problem(table, result.spec, registry.algorithm(result.algorithm))
        refits = _refits(problem, n_resamples, len(problem.rows))
        agreements = [adjusted_rand_score(result.labels[rows], labels) for rows, labels in refits]
        return {
            "nonspecificity": _as_partition(result.masses).mean_nonspecificity(),
            "silhouette": _silhouette(problem, result),
            "stability": float(np.mean(agreements)) if agreements else np.nan,
            **result.scores,
        }

    def truth_sentence(self, classes: Array, result: RunResult, row: int) -> str:
        """A cluster's name says nothing of a class's, so say how typical the class is."""
        share = np.mean(classes[result.labels == result.labels[row]] == classes[row])
        cluster = result.masses.frame.labels[result.labels[row]]
        return f"Its true class is {classes[row]}, as for {share:.0%} of cluster {cluster}."


def partition_of(fitted: Fitted) -> Judged:
    estimator = fitted.estimator
    masses = getattr(estimator, "partition_", None)
    if not isinstance(masses, MassArray) or len(masses) != len(fitted.rows):
        raise PluginError(
            f"{type(estimator).__name__}.fit must set partition_ to a CredalPartition of "
            f"{len(fitted.rows):,} rows, one for each row of X."
        )
    return Judged(_as_partition(masses), labels_of(masses, getattr(estimator, "labels_", None)))


def _as_partition(masses: MassArray) -> CredalPartition:
    return CredalPartition._wrap(masses.frame, masses._storage)


def _centers(problem: Problem, fitted: Fitted) -> Array | None:
    centers = getattr(fitted.estimator, "cluster_centers_", None)
    fits = isinstance(centers, np.ndarray) and centers.shape[1:] == fitted.X.shape[1:]
    if not fits or problem.dissimilarities or not isinstance(fitted.preparation, Scaling):
        return None
    return fitted.preparation.undo(np.asarray(centers))


def _chooses_count(algorithm: Algorithm) -> bool:
    return any(info.name == COUNT and "auto" in info.choices for info in algorithm.parameters())


def _borrowed_count(problem: Problem, registry: Registry) -> dict[str, int]:
    """For a method that must be told how many clusters to find, ask the first that need not be."""
    info = next((info for info in problem.algorithm.parameters() if info.name == COUNT), None)
    if info is None or COUNT in problem.spec.parameters or _chooses_count(problem.algorithm):
        return {}
    methods = (*registry.algorithms.values(), *discover().algorithms.values())
    chooser = next((a for a in methods if a.task == Clustering.name and _chooses_count(a)), None)
    if chooser is None:
        return {}
    spec = replace(problem.spec, parameters={**chooser.recommended, COUNT: "auto"}, scale=True)
    asked = replace(problem, algorithm=chooser, spec=spec, inputs=(), dissimilarities=False)
    with muted():
        found = len(partition_of(asked.fit(asked.training_rows)).masses.frame)
    return {COUNT: max(found, len(_named_clusters(problem)), int(info.ge or 1))}


def _named_clusters(problem: Problem) -> set[str]:
    given = (set(labels) for entry, labels in problem.inputs if entry.kind == "partial_labels")
    sets = ([label] if isinstance(label, str) else label or () for each in given for label in each)
    return {name for members in sets for name in members}


def _letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_uppercase, repeat=length))


def _judged(problem: Problem, fitted: Fitted, raw: Judged) -> tuple[Judge, Judged]:
    """Clusters are A, B, C from the largest down, unless labels name them."""
    spec, masses, named = problem.spec, raw.masses, _named_clusters(problem)
    order = np.argsort(-np.bincount(raw.labels, minlength=len(masses.frame)), kind="stable")
    free = (letter for letter in _letters() if letter not in named)
    names = [name if (name := masses.frame.labels[k]) in named else next(free) for k in order]
    judge = Judge(
        frame=Frame(names),
        places=np.argsort(order),
        importance=blank_importance(problem, fitted, raw.labels),
        status_rule=spec.status_rule,
    )
    preparation = fitted.preparation if isinstance(fitted.preparation, Preparation) else None
    scores = getattr(fitted.estimator, "outlier_score_", masses._on_empty())
    if preparation and not scores.any():
        novelty, scores = Novelty.fit(preparation.points(problem.features), raw.labels)
        judge = replace(judge, novelty=novelty)
    masses, labels, _ = judge.arranged(raw, judge.reliability(preparation, problem.features))
    if problem.algorithm.probabilistic:
        usual = masses.pignistic(on_undefined="vacuous")[~is_outlier(masses)]
        judge = replace(judge, promise=Promise.resting_on(usual, None, spec.risk, spec.per_class))
    judge = judge.fenced(preparation, problem.features, scores)
    wildness = judge.wildness(preparation, problem.features)
    return judge, judge.from_masses(masses, labels, scores, wildness)


def _refits(problem: Problem, count: int, most_rows: int) -> Iterator[tuple[Array, Array]]:
    """Random four fifths of the rows, and their labels from a fit on them alone."""
    rng, n_rows = np.random.default_rng(problem.spec.seed), len(problem.rows)
    for _ in range(count):
        rows = np.sort(
            rng.choice(n_rows, round(_SUBSAMPLE * min(n_rows, most_rows)), replace=False)
        )
        try:
            with muted():  # the fit on all the rows has said it once
                labels = partition_of(problem.part(rows).fit(np.arange(len(rows)))).labels
        except EvframeError:  # too few rows are left
            continue
        yield rows, labels


def _stability(problem: Problem, choices: Mapping[str, Any], judged: Judged) -> Array | None:
    """Hennig's: each cluster's mean Jaccard index with the most similar cluster of a refit."""
    width = len(judged.masses.frame)
    if width == 1 or not problem.spec.folds:
        return None
    refits = _refits(problem.with_parameters(choices), _RESAMPLES, _STABILITY_ROWS)
    overlaps = [best_overlaps(judged.labels[rows], labels, width) for rows, labels in refits]
    return np.ma.masked_invalid(overlaps).mean(axis=0).filled(np.nan) if overlaps else None


def _silhouette(problem: Problem, result: RunResult) -> float:
    from sklearn.metrics import silhouette_score

    rng = np.random.default_rng(problem.spec.seed)
    rows = rng.permutation(len(problem.rows))[:_SILHOUETTE_ROWS]
    X, labels = problem.prepared(None, problem.training_rows).X[rows], result.labels[rows]
    if not 1 < len(set(labels)) < len(rows):
        return np.nan
    if problem.dissimilarities:
        among = X[:, rows] * (1 - np.eye(len(rows)))
        return float(silhouette_score(among, labels, metric="precomputed"))
    return float(silhouette_score(X - X.mean(axis=0), labels))
