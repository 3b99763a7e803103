"""A verdict for each case, from what several sources said of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from evframe._errors import InputError, PluginError, counted
from evframe._warnings import muted
from evframe.belief import MassArray
from evframe.belief._sets import Array
from evframe.doubt._promise import Promise, rows_needed
from evframe.doubt._verdicts import Calibration
from evframe.learning._answers import Answers
from evframe.model._judge import Judge, Judged
from evframe.model._model import Model
from evframe.plots import Listing
from evframe.plugin import Algorithm, Dataset, Registry
from evframe.prepare._features import distinct_cells
from evframe.tables._spelling import positions_among
from evframe.tables._table import Table
from evframe.tasks._problem import RowNames, make_estimator
from evframe.tasks._records import RunResult, RunSpec
from evframe.tasks._scores import score_verdicts
from evframe.tasks._task import Evaluation, Task, automatic_choices, fit_details, settings_of
from evframe.tasks.fuse._sheet import Sheet, read_sheet
from evframe.tasks.fuse._sheet_layout import resolve_sheet
from evframe.tasks.fuse._sources import (
    SOURCES,
    conflict_of,
    conflict_warnings,
    dissenters,
    source_exhibits,
)

TRUTH = "truth"


class Fusion(Task):
    name = "fusion"
    command = "fuse"
    purpose = "Combine opinions"
    noun, nouns, unit, label_title = "verdict", "verdicts", "case", "Verdict"
    has_features = False
    ambiguity_advice = "the sources disagree, or there are too few of them."

    def solve(
        self, table: Table, spec: RunSpec, algorithm: Algorithm, registry: Registry
    ) -> RunResult:
        sheet = read_sheet(table, replace(spec, job=True, missing="keep"))
        spec, answers = sheet.spec, sheet.answers
        truth = positions_among(sheet.truth, [*map(str, answers.frame)])
        estimator = make_estimator(algorithm, spec)
        estimator.fit(answers, truth if (truth >= 0).any() else None)
        masses = _masses(estimator, answers)
        probabilities = masses.pignistic(on_undefined="vacuous")
        judge, known = (
            Judge(frame=answers.frame, status_rule=spec.status_rule),
            np.flatnonzero(truth >= 0),
        )
        if len(known) and spec.folds:
            masses = _held_out(algorithm, sheet, truth, masses)
            probabilities = masses.pignistic(on_undefined="vacuous")
        if len(known) >= rows_needed(spec.risk) and spec.folds:
            calibration = Calibration.fit(
                probabilities[known], truth[known], np.zeros(len(known)), spec.risk, spec.per_class
            )
            judge = replace(judge, correction=calibration.correction, promise=calibration.promise)
        else:
            if len(known) and spec.folds:
                sheet.notes.append(
                    f"It takes {rows_needed(spec.risk)} known truths to measure this risk, and "
                    f"there are {len(known)}."
                )
            if algorithm.probabilistic:
                judge = replace(
                    judge,
                    promise=Promise.resting_on(probabilities, None, spec.risk, spec.per_class),
                )
        model, no_model = _model(estimator, sheet, judge, registry)
        result = replace(
            self._result(sheet, estimator, judge, masses, registry),
            model=model,
            no_model=no_model,
            details=fit_details(estimator),
            settings=settings_of(estimator),
            choices=automatic_choices(estimator),
        )
        cases = np.arange(answers.n_cases)
        names, labels = RowNames(table, spec.id, sheet.rows, True), [*map(str, answers.frame)]
        dataset = Dataset(answers, answers.source_names, names, cases, {"y": truth}, labels)
        result = replace(result, plots=(*result.plots, *registry.plots(estimator, dataset, result)))
        return self.scored(table, result) if spec.folds else result

    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> RunResult:
        assert model._judge
        present = {name.casefold() for name in table.names}
        spec = replace(spec, ignore=[name for name in spec.ignore if name.casefold() in present])
        sheet, estimator = read_sheet(table, spec, model._judge.frame), model.estimator(registry)
        return self._result(
            sheet, estimator, model._judge, _masses(estimator, sheet.answers), registry
        )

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

    def remarks(self, result: RunResult) -> Iterator[str]:
        listing = next((item for item in result.plots if item.title == SOURCES), None)
        if not isinstance(listing, Listing) or "reliability" not in listing.columns:
            return
        names, values = listing.columns["source"], np.asarray(listing.columns["reliability"], float)
        if len(known := np.flatnonzero(~np.isnan(values))) > 1 and np.ptp(values[known]) > 0:
            best, worst = (f"{names[k]} ({values[k]:.0%})" for k in known[[0, -1]])
            yield f"Of {len(names):,} sources, the most reliable is {best} and the least {worst}."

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
        if judge.correction:
            probabilities = masses.pignistic(on_undefined="vacuous")
            masses, labels, verdicts = judge.from_probabilities(
                probabilities, np.zeros(len(masses))
            )
        else:
            labels = masses.decide(on_undefined="vacuous")
            masses, labels, verdicts = judge.from_masses(masses, labels, conflict)
        assert verdicts
        dissent, agreed = dissenters(answers, labels)
        extras = {
            "conflict": conflict,
            "answers": np.bincount(answers.case, minlength=answers.n_cases),
            "dissenting": dissent,
        }
        if (sheet.truth != "").any():
            extras[TRUTH] = sheet.truth
        judged = Judged(masses, labels, replace(verdicts, outlier_score=conflict, extras=extras))
        panel = counted(len(answers.source_names), "source")
        sheet.notes.insert(0, f"{counted(len(answers), 'answer')} from {panel}.")
        return self.result(
            sheet.spec,
            registry,
            sheet.rows,
            judged,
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
    known = np.random.default_rng(sheet.spec.seed).permutation(np.flatnonzero(truth >= 0))
    folds = np.array_split(known, min(sheet.spec.folds, len(known)))
    parts = [masses[truth < 0]]
    for fold in folds:
        told, estimator = truth.copy(), make_estimator(algorithm, sheet.spec)
        told[fold] = -1
        with muted():  # the fit on all the truths has said it once
            parts.append(_masses(estimator.fit(sheet.answers, told), sheet.answers)[fold])
    order = np.concatenate([np.flatnonzero(truth < 0), *folds])
    return MassArray.stack(part for part in parts if len(part))[np.argsort(order)]


def _model(
    estimator: Any, sheet: Sheet, judge: Judge, registry: Registry
) -> tuple[Model | None, str]:
    spec = sheet.spec
    try:
        model = Model.from_estimator(
            estimator, sheet.answers.source_names, registry=registry, algorithm=spec.algorithm
        )
    except InputError as error:
        return None, str(error)
    ignore = [*spec.ignore, *sheet.left_out, *filter(None, [spec.target])]
    roles = {"source": spec.source, "answer": spec.answer, "ignore": ignore}
    return replace(model, id=spec.id, _judge=judge, _roles=roles), ""
