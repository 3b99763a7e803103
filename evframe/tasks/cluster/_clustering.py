"""Finding groups of rows."""

from __future__ import annotations

import itertools
import re
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import EvframeError, PluginError, counted
from evframe._warnings import muted
from evframe.belief import CredalPartition, Frame, MassArray
from evframe.belief._sets import Array
from evframe.model._estimator_output import labels_of
from evframe.model._judge import Judge, RowAnswers, is_outlier
from evframe.model._model import Model
from evframe.model._pipeline import Pipeline
from evframe.model._recipe import Fitted
from evframe.plugin import Algorithm, Registry, discover
from evframe.prepare._scaling import ScaledNumbers
from evframe.tables._table import Table
from evframe.tasks._options import (
    INPUTS,
    KINDS_OF_COLUMN,
    LABELS,
    METHOD_AND_RISK,
    ROLES,
    SCHEDULER,
    SEED,
    VIEWS,
    Option,
)
from evframe.tasks._problem import Problem
from evframe.tasks._result import RunResult
from evframe.tasks._row_task import RowTask, Solution
from evframe.tasks._spec import RunSpec
from evframe.tasks._task import Applied, Evaluation, automatic_choices
from evframe.tasks.cluster._agreement import adjusted_rand, agreement, best_overlaps

COUNT = "n_clusters"
_SUBSAMPLE = 0.8
_RESAMPLES = 5
_STABILITY_ROWS = 2000
_SILHOUETTE_ROWS = 2000


class Cluster(RowTask):
    name = "clustering"
    command = "cluster"
    purpose = "Find groups"
    asks_a_person = False
    noun, nouns, label_title = "cluster", "clusters", "Cluster"
    help = """Find groups of rows, and say which rows are certain, in between or outliers.

    FILE is a table, or example:customers.
    """
    options = (
        Option("clusters", "How many groups. Otherwise it is chosen.", "N", int | None),
        Option("target", "A known class, only to compare against.", "COL"),
        LABELS,
        *METHOD_AND_RISK,
        *ROLES,
        *KINDS_OF_COLUMN,
        INPUTS,
        SEED,
        VIEWS,
        SCHEDULER,
    )
    settings = RowTask.settings - {"folds"}
    sections = ("groups", "scores")
    estimator_methods = ()
    how_to_measure = "To measure it, check some rows' groups yourself, and classify by those."
    how_to_mend = "Mend the file, or find the groups afresh."
    ambiguity_advice = (
        "the clusters overlap. For bolder answers, raise the method's penalty on ambiguity if it "
        "has one. Or try other features, or another number of clusters."
    )
    sweep_advice = (
        "Look for low nonspecificity, and a high silhouette and stability. They disagree at "
        "times, so look at each candidate too. Nonspecificity also falls wherever the method "
        "allows fewer groups of clusters."
    )

    def specified(self, spec: RunSpec, given: Mapping[str, Any], table: Table | None) -> RunSpec:
        if given.get("clusters") is None:
            return spec
        return replace(spec, parameters={**spec.parameters, COUNT: given["clusters"]})

    def fit(self, problem: Problem, registry: Registry) -> Solution:
        if not problem.spec._preset.gives_verdicts:
            fitted = problem.fit(problem.training_rows)
            centers = _centers(problem, fitted)
            return Solution(problem, fitted, partition_of(fitted), fields={"centers": centers})
        count = _borrowed_count(problem, registry)
        fitted = problem.with_parameters(count).fit(problem.training_rows)
        pipeline, answers = _with_judge(problem, fitted)
        choices = automatic_choices(pipeline.estimator) | count
        stability = _own_stability(pipeline)
        if stability is None:
            stability = _stability(problem, choices, answers)
        fields = {"choices": choices, "stability": stability}
        return Solution(problem, fitted._replace(pipeline=pipeline), answers, fields=fields)

    def truth(self, classes: Array, frame: Frame) -> None:
        """A cluster's name says nothing of a class's."""

    def same_labels(self, first: RunResult, second: RunResult) -> bool:
        return False

    def headline(self, result: RunResult) -> Iterator[str]:
        rows, width = counted(len(result.rows), self.unit), len(result.masses.frame)
        if width == 1 and result.model and result.choices:
            yield f"The {rows} show no groups: they are best described as one."
        elif result.details.get("sharp groups") is False:
            yield f"The {rows} form no sharp groups, so they are cut into {width:,} segments."
        else:
            yield f"The {rows} fall into {counted(width, self.noun)}."

    def caveat(self, result: RunResult) -> str:
        if "sharp groups" not in result.details:
            return ""
        return "A row that fits to other samples put in another cluster counts as wrong too."

    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> Applied:
        result, columns = super().apply(model, table, spec, registry)
        return Applied(replace(result, masses=_as_partition(result.masses)), columns)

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
        """With how typical that class is of the row's cluster."""
        share = np.mean(classes[result.labels == result.labels[row]] == classes[row])
        cluster = result.masses.frame.labels[result.labels[row]]
        return f"Its true class is {classes[row]}, as for {share:.0%} of cluster {cluster}."


def partition_of(fitted: Fitted) -> RowAnswers:
    estimator = fitted.pipeline.estimator
    masses = getattr(estimator, "partition_", None)
    if not isinstance(masses, MassArray) or len(masses) != len(fitted.rows):
        raise PluginError(
            f"{type(estimator).__name__}.fit must set partition_ to a CredalPartition of "
            f"{len(fitted.rows):,} rows, one for each row of X."
        )
    return RowAnswers(_as_partition(masses), labels_of(masses, getattr(estimator, "labels_", None)))


def _as_partition(masses: MassArray) -> CredalPartition:
    return CredalPartition._wrap(masses.frame, masses._storage)


def _centers(problem: Problem, fitted: Fitted) -> Array | None:
    encoder, centers = (
        fitted.pipeline.encoder,
        getattr(fitted.pipeline.estimator, "cluster_centers_", None),
    )
    fits = isinstance(centers, np.ndarray) and centers.shape[1:] == fitted.X.shape[1:]
    if not fits or problem.dissimilarities or not isinstance(encoder, ScaledNumbers):
        return None
    return encoder.scaling.undo(np.asarray(centers))


def _chooses_count(algorithm: Algorithm) -> bool:
    return any(info.name == COUNT and "auto" in info.choices for info in algorithm.parameters())


def _borrowed_count(problem: Problem, registry: Registry) -> dict[str, int]:
    """For a method that must be told how many clusters to find, ask the first that need not be."""
    info = next((info for info in problem.algorithm.parameters() if info.name == COUNT), None)
    if info is None or COUNT in problem.spec.parameters or _chooses_count(problem.algorithm):
        return {}
    methods = (*registry.algorithms.values(), *discover().algorithms.values())
    chooser = next((a for a in methods if a.task == Cluster.name and _chooses_count(a)), None)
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


def _with_judge(problem: Problem, fitted: Fitted) -> tuple[Pipeline, RowAnswers]:
    spec, rows, own = problem.spec, problem.features, partition_of(fitted)
    order, names = _order_and_names(own, _named_clusters(problem))
    judge = Judge(
        frame=Frame(names), cluster_positions=np.argsort(order), status_rule=spec.status_rule
    )
    scores = getattr(fitted.pipeline.estimator, "outlier_score_", own.masses._on_empty())
    pipeline = fitted.pipeline.discounting(judge, rows, own.labels, problem.models_blanks)
    pipeline, scores = pipeline.knowing_outliers(rows, own.labels, scores)
    assert pipeline.judge
    judge, cues = pipeline.judge, pipeline.cues(rows, scores)
    arranged = judge.arranged(own, cues.reliability)
    if problem.algorithm.probabilistic:
        usual = arranged.masses.pignistic(on_undefined="vacuous")[~is_outlier(arranged.masses)]
        judge = judge.estimated(usual, spec.risk, spec.per_class)
    return replace(pipeline, judge=judge), judge.from_masses(arranged, cues)


def _order_and_names(own: RowAnswers, named: set[str]) -> tuple[Array, list[str]]:
    """Clusters are A, B, C from the largest down, unless labels name them.

    A method that gives letters itself has kept those that the clusters had without the labels.
    """
    labels: Sequence[Any] = own.masses.frame.labels
    lettered = {label for label in labels if re.fullmatch("[A-Z]+", str(label))}
    if lettered and lettered | named >= set(labels):
        return np.arange(len(labels)), [*labels]
    order = np.argsort(-np.bincount(own.labels, minlength=len(labels)), kind="stable")
    free = (letter for letter in _letters() if letter not in named)
    return order, [labels[k] if labels[k] in named else next(free) for k in order]


def _refits(problem: Problem, count: int, most_rows: int) -> Iterator[tuple[Array, Array]]:
    """Random four fifths of the rows, and their labels from a fit on them alone."""
    n_rows = len(problem.rows)
    for rows in problem.splitter.samples(n_rows, round(_SUBSAMPLE * min(n_rows, most_rows)), count):
        try:
            with muted():  # the fit on all the rows has said it once
                labels = partition_of(problem.part(rows).fit(np.arange(len(rows)))).labels
        except EvframeError:  # too few rows are left
            continue
        yield rows, labels


def _own_stability(pipeline: Pipeline) -> Array | None:
    """That of an estimator which has repeated its own fit, in the order of the job's frame."""
    assert pipeline.judge
    stability, places = (
        getattr(pipeline.estimator, "stability_", ()),
        pipeline.judge.cluster_positions,
    )
    if places is None or np.shape(stability) != places.shape:
        return None
    return np.asarray(stability, dtype=float)[np.argsort(places)]


def _stability(problem: Problem, choices: Mapping[str, Any], answers: RowAnswers) -> Array | None:
    """Hennig's: each cluster's mean Jaccard index with the most similar cluster of a refit."""
    width = len(answers.masses.frame)
    if width == 1 or not problem.spec.folds:
        return None
    refits = _refits(problem.with_parameters(choices), _RESAMPLES, _STABILITY_ROWS)
    overlaps = [best_overlaps(answers.labels[rows], labels, width) for rows, labels in refits]
    return np.ma.masked_invalid(overlaps).mean(axis=0).filled(np.nan) if overlaps else None


def _silhouette(problem: Problem, result: RunResult) -> float:
    from sklearn.metrics import silhouette_score

    rng = np.random.default_rng(problem.spec.seed)
    rows = rng.permutation(len(problem.rows))[:_SILHOUETTE_ROWS]
    encoder = problem.encoder_for(None, problem.training_rows)
    X, labels = encoder.encode(problem.features)[rows], result.labels[rows]
    if not 1 < len(set(labels)) < len(rows):
        return np.nan
    if problem.dissimilarities:
        among = X[:, rows] * (1 - np.eye(len(rows)))
        return float(silhouette_score(among, labels, metric="precomputed"))
    return float(silhouette_score(X - X.mean(axis=0), labels))
