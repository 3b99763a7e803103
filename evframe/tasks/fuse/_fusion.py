"""A verdict for each case, from what several sources said of it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evframe._errors import InputError, PluginError, counted
from evframe._warnings import muted
from evframe.belief import MassArray
from evframe.belief._sets import Array
from evframe.doubt._promise import rows_needed
from evframe.doubt._splits import Splitter
from evframe.doubt._trials import Trials
from evframe.learning._answers import Answers
from evframe.model._judge import Cues, HeldOut, Judge, RowAnswers
from evframe.model._model import Model
from evframe.plots import Listing, Plane
from evframe.plugin import Algorithm, Dataset, Registry
from evframe.prepare._features import distinct_cells
from evframe.tables._sources import Source, SourceTable
from evframe.tables._spelling import positions_among
from evframe.tables._table import Table
from evframe.tasks._options import IGNORE, METHOD_AND_RISK, PER_CLASS, SEED, Option
from evframe.tasks._problem import RowNames, make_estimator
from evframe.tasks._renewal import renewed, rows_to_learn, usable_answers
from evframe.tasks._result import RunResult
from evframe.tasks._scores import score_verdicts
from evframe.tasks._spec import RunSpec
from evframe.tasks._subject import Subject
from evframe.tasks._task import (
    Applied,
    Evaluation,
    Task,
    about_fit,
    automatic_choices,
)
from evframe.tasks.fuse._sheet import Sheet, read_sheet
from evframe.tasks.fuse._sheet_layout import resolve_sheet
from evframe.tasks.fuse._sources import (
    CONFUSIONS,
    SOURCES,
    conflict_of,
    conflict_warnings,
    dissenters,
    reliabilities,
    source_exhibits,
)
from evframe.tasks.fuse._truths import with_truth
from evframe.tasks.fuse._watching import source_columns, sources_watch

TRUTH = "truth"
_LEAST_TRUTHS = rows_needed(0.05)
"""So many make a promise measured, at any risk: or else a stricter one could be bolder."""
_USUAL_RELIABILITY, _MOST_RELIABILITY = 0.9, 0.99
"""Below 1, or two sources that disagree would leave nothing possible."""


class Cases(Subject):
    @property
    def plane(self) -> Plane:
        verdicts = self.result._verdicts
        assert verdicts
        return Plane(verdicts.outlier_score, verdicts.confidence, "conflict", "confidence")

    def sources_of(self, case: int) -> SourceTable:
        """What each source said of one case, with its learnt reliability."""
        answers, sources = read_sheet(self.table, self.result.spec).answers, dict[str, Source]()
        for i in np.flatnonzero(answers.case == case).tolist():
            name = title = answers.source_names[answers.source[i]]
            while title in sources:
                title = f"{title}, again"
            said = answers.said[answers.which[i]].items()
            masses = tuple((answers.frame.format(members), mass) for members, mass in said)
            reliability = self.result._reliabilities.get(name, _USUAL_RELIABILITY)
            sources[title] = Source(title, masses, round(min(reliability, _MOST_RELIABILITY), 2))
        return SourceTable(tuple(sources.values()), tuple(map(str, answers.frame)))


class Fuse(Task):
    name = "fusion"
    command = "fuse"
    purpose = "Combine opinions"
    noun, nouns, unit, label_title = "verdict", "verdicts", "case", "Verdict"
    help = """Combine opinions: a verdict for each case, from sources whose reliability is learnt.

    FILE has a row for each case and a column for each source, or a row for each answer. Try
    example:graders.
    """
    options = (
        Option("id", "The column that names the cases.", "COL", flags=("--case",)),
        Option("source", "With a row for each answer: who gave it.", "COL"),
        Option("answer", "With a row for each answer: what it was.", "COL"),
        Option(
            "truth",
            "True answers for some cases: a column, or a file of case and truth.",
            "COL",
            reads_file=True,
        ),
        *METHOD_AND_RISK,
        PER_CLASS,
        IGNORE,
        SEED,
    )
    settings = frozenset({"source", "answer", "row_labels", "folds"})
    sections = ("sources", "scores")
    how_to_measure = f"To measure it, give the truth of {_LEAST_TRUTHS} cases or more."
    ambiguity_advice = "the sources disagree, or there are too few of them."

    def specified(self, spec: RunSpec, given: Mapping[str, Any], table: Table | None) -> RunSpec:
        assert table is not None
        return with_truth(table, spec, given.get("truth"))

    def solve(
        self, table: Table, spec: RunSpec, algorithm: Algorithm, registry: Registry
    ) -> RunResult:
        sheet = read_sheet(table, replace(spec, job=True, missing="keep"))
        spec, answers = sheet.spec, sheet.answers
        truth = positions_among(sheet.truth, [*map(str, answers.frame)])
        estimator = make_estimator(algorithm, spec)
        told = truth if (truth >= 0).any() else None
        if hasattr(estimator, "fit_predict_mass"):
            masses = estimator.fit_predict_mass(answers, told)
        else:
            masses = _masses(estimator.fit(answers, told), answers)
            if spec.folds and told is not None:
                masses = _held_out(algorithm, sheet, truth, masses)
        judge = _judge(algorithm, sheet, truth, masses)
        result = self._result(sheet, estimator, judge, masses, registry)
        result = replace(
            result,
            choices=automatic_choices(estimator),
            **about_fit(estimator, partial(_model, estimator, sheet, judge, result, registry)),
        )
        cases = np.arange(answers.n_cases)
        names, labels = RowNames(table, spec, sheet.rows), [*map(str, answers.frame)]
        dataset = Dataset(answers, answers.source_names, names, cases, {"y": truth}, labels)
        result = replace(result, plots=(*result.plots, *registry.plots(estimator, dataset, result)))
        return self.scored(table, result) if spec.folds else result

    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> Applied:
        assert model._judge
        sheet, estimator = _sheet_for(model, table, spec), model.estimator(registry)
        masses = _masses(estimator, sheet.answers)
        names = [profile.name for profile in model._watch.profiles] if model._watch else []
        result = self._result(sheet, estimator, model._judge, masses, registry)
        return Applied(result, source_columns(sheet.answers, names))

    def recalibrated(
        self, model: Model, table: Table, spec: RunSpec, registry: Registry
    ) -> tuple[Model, list[str]]:
        assert model._judge
        sheet, frame = _sheet_for(model, table, spec), model._judge.frame
        truth = positions_among(sheet.truth, [*map(str, frame)])
        known = usable_answers(sheet.truth, truth, frame, spec)
        masses = _masses(model.estimator(registry), sheet.answers)
        learnt = rows_to_learn(Splitter(), len(known), spec)
        judge = renewed(model._judge, _held(masses, truth, known), learnt, spec)
        watch = sources_watch(sheet.answers, masses.decide(on_undefined="vacuous"))
        return replace(model, _judge=judge, _watch=watch), []

    def true_classes(self, table: Table, result: RunResult) -> Array | None:
        return result._verdicts.extras.get(TRUTH) if result._verdicts else None

    def scores(self, classes: Array | None, result: RunResult) -> Evaluation:
        return ({}, []) if classes is None else score_verdicts(classes, result)

    def own_columns(self, table: Table, result: RunResult) -> tuple[Sequence[str], Array]:
        if result.spec.source is None and len(result.rows) == len(table):
            return table.names, result.rows
        return [name for name in table.names if name == result.spec.id], result.rows

    def least_result_size(self, table: Table, spec: RunSpec) -> tuple[int, int]:
        with suppress(InputError):  # the fit names what is wrong with the sheet
            case = resolve_sheet(table, spec)[0].id
            return (len(table) if case is None else len(distinct_cells(table[case])[1])), 1
        return 0, 0

    def subject(self, table: Table, result: RunResult) -> Subject:
        return Cases(table, result)

    def further_sheets(self, result: RunResult) -> dict[str, Listing]:
        sheets = {SOURCES: "Sources", CONFUSIONS: "Confusions"}
        listings = super().brief_listings(result)
        return {sheets[item.title]: item for item in listings if item.title in sheets}

    def brief_listings(self, result: RunResult) -> list[Listing]:
        return [item for item in super().brief_listings(result) if item.title != CONFUSIONS]

    def headline(self, result: RunResult) -> Iterator[str]:
        yield from super().headline(result)
        known = [(name, r) for name, r in result._reliabilities.items() if not math.isnan(r)]
        if known and known[0][1] > known[-1][1]:
            best, worst = (f"{name} ({value:.0%})" for name, value in (known[0], known[-1]))
            count = len(result._reliabilities)
            yield f"Of {count:,} sources, the most reliable is {best} and the least {worst}."

    def scores_title(self, result: RunResult) -> str:
        return "Scores on the cases with a known truth"

    def caveat(self, result: RunResult) -> str:
        held_out = result.scores and result.spec.folds
        return "Each case with a known truth was judged without it." if held_out else ""

    def truth_sentence(self, classes: Array, result: RunResult, row: int) -> str:
        return f"The truth is {classes[row]}."

    def _result(
        self, sheet: Sheet, estimator: Any, judge: Judge, masses: MassArray, registry: Registry
    ) -> RunResult:
        answers = sheet.answers
        conflict = conflict_of(estimator, answers)
        own = RowAnswers(masses, masses.decide(on_undefined="vacuous"))
        masses, labels, verdicts = judge.answer(own, Cues.none(len(masses)))
        assert verdicts
        dissent, agreed = dissenters(answers, labels)
        extras = {
            "conflict": conflict,
            "answers": np.bincount(answers.case, minlength=answers.n_cases),
            "dissenting": dissent,
        }
        if (sheet.truth != "").any():
            extras[TRUTH] = sheet.truth
        verdicts = replace(verdicts, outlier_score=conflict, extras=extras)
        panel = counted(len(answers.source_names), "source")
        sheet.notes.insert(0, f"{counted(len(answers), 'answer')} from {panel}.")
        return self.result(
            sheet.spec,
            registry,
            sheet.rows,
            RowAnswers(masses, labels, verdicts),
            _reliabilities=reliabilities(estimator, answers),
            plots=source_exhibits(estimator, answers, agreed),
            notes=tuple(sheet.notes),
            warnings=(*sheet.warnings, *conflict_warnings(estimator, answers, conflict, agreed)),
            left_out=sheet.left_out,
        )


def _masses(estimator: Any, answers: Answers) -> MassArray:
    masses = estimator.predict_mass(answers)
    if not isinstance(masses, MassArray) or (len(masses), masses.frame) != (
        answers.n_cases,
        answers.frame,
    ):
        raise PluginError(
            f"{type(estimator).__name__}.predict_mass must return a MassArray on the answers' "
            "frame, with a row for each case."
        )
    return masses


def _held_out(algorithm: Algorithm, sheet: Sheet, truth: Array, masses: MassArray) -> MassArray:
    """The masses, with each case of known truth judged by a fit that was not told it."""
    known, splitter = np.flatnonzero(truth >= 0), Splitter(sheet.spec.folds, sheet.spec.seed)
    folds = [known[held] for _, held in splitter.at_random(len(known))]
    parts = [masses[truth < 0]]
    for fold in folds:
        told, estimator = truth.copy(), make_estimator(algorithm, sheet.spec)
        told[fold] = -1
        with muted():  # the fit on all the truths has said it once
            parts.append(_masses(estimator.fit(sheet.answers, told), sheet.answers)[fold])
    order = np.concatenate([np.flatnonzero(truth < 0), *folds])
    return MassArray.stack(part for part in parts if len(part))[np.argsort(order)]


def _judge(algorithm: Algorithm, sheet: Sheet, truth: Array, masses: MassArray) -> Judge:
    """Its promise is measured, if there are truths enough."""
    spec, known = sheet.spec, np.flatnonzero(truth >= 0)
    judge = Judge(frame=masses.frame, status_rule=spec.status_rule)
    if spec.folds and len(known) >= _LEAST_TRUTHS:
        return judge.measured(_held(masses, truth, known), spec.risk, spec.per_class)
    if spec.folds and len(known):
        sheet.notes.append(
            f"It takes {_LEAST_TRUTHS} known truths to measure a risk, and there are {len(known)}."
        )
    if not algorithm.probabilistic:
        return judge
    return judge.estimated(masses.pignistic(on_undefined="vacuous"), spec.risk, spec.per_class)


def _held(masses: MassArray, truth: Array, known: Array) -> HeldOut:
    probabilities = masses[known].pignistic(on_undefined="vacuous")
    return HeldOut(probabilities, truth[known], np.ones(len(known), dtype=bool), Trials())


def _sheet_for(model: Model, table: Table, spec: RunSpec) -> Sheet:
    assert model._judge
    present = {name.casefold() for name in table.names}
    spec = replace(spec, ignore=[name for name in spec.ignore if name.casefold() in present])
    return read_sheet(table, spec, model._judge.frame)


def _model(
    estimator: Any, sheet: Sheet, judge: Judge, result: RunResult, registry: Registry
) -> Model:
    spec, sources = sheet.spec, sheet.answers.source_names
    model = Model.from_estimator(estimator, sources, registry=registry, algorithm=spec.algorithm)
    ignore = [*spec.ignore, *sheet.left_out, *filter(None, [spec.target])]
    roles = {"source": spec.source, "answer": spec.answer, "ignore": ignore}
    watch = sources_watch(sheet.answers, result.labels)
    return replace(model, id=spec.id, _judge=judge, _roles=roles, _watch=watch)
