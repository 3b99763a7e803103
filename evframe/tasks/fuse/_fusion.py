"""A verdict for each case, from what several sources said of it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evframe._errors import InputError, counted
from evframe.belief._sets import Array
from evframe.doubt._promise import rows_needed
from evframe.model._judge import Judge
from evframe.model._model import Model
from evframe.plots import Listing
from evframe.plugin import Algorithm, Dataset, Registry
from evframe.prepare._features import amount_text, distinct_cells
from evframe.tables._table import Table
from evframe.tasks._amount_scores import score_amounts
from evframe.tasks._options import (
    IGNORE,
    METHOD_AND_RISK,
    PER_CLASS,
    SEED,
    WITHIN,
    Option,
    file,
)
from evframe.tasks._problem import RowNames, make_estimator
from evframe.tasks._result import RunResult
from evframe.tasks._scores import score_verdicts
from evframe.tasks._spec import RunSpec
from evframe.tasks._subject import Subject
from evframe.tasks._task import Applied, Evaluation, Task, about_fit, automatic_choices
from evframe.tasks.fuse._agreement import AGREEMENT, PAIRS, agreement, as_by_chance, in_words
from evframe.tasks.fuse._cases import TRUTH, Cases
from evframe.tasks.fuse._cautions import unanswered
from evframe.tasks.fuse._columns import with_amounts
from evframe.tasks.fuse._follow_up import checks_needed
from evframe.tasks.fuse._fusing import Fusing
from evframe.tasks.fuse._kinds import MOST_GRADES
from evframe.tasks.fuse._on_amounts import OnAmounts, true_amounts
from evframe.tasks.fuse._on_labels import OnLabels
from evframe.tasks.fuse._reshaping import parts_of, reshaped
from evframe.tasks.fuse._sheet import KINDS, Learnt, Sheet, read_sheet
from evframe.tasks.fuse._sheet_layout import Layout
from evframe.tasks.fuse._sources import (
    CONFUSIONS,
    SOURCES,
    conflict_warnings,
    dissenters,
    reliabilities,
    source_exhibits,
)
from evframe.tasks.fuse._truths import with_truth
from evframe.tasks.fuse._watching import source_columns, sources_watch

_LEAST_TRUTHS = rows_needed(0.05)
"""So many make a promise measured, at any risk: or else a stricter one could be bolder."""
_OF_INTERVALS = (
    "Sources share errors that their agreement hides, so real panels have been four times worse "
    "than the estimate, and more: on one, a third of the intervals missed."
)
_TO_NOTICE = 0.02
"""A smaller gap between two reliabilities is not worth a sentence."""
_SHEETS = {SOURCES: "Sources", CONFUSIONS: "Confusions", AGREEMENT: "Agreement", PAIRS: "Pairs"}


class Fuse(Task):
    name = "fusion"
    command = "fuse"
    purpose = "Combine opinions"
    noun, nouns, unit, label_title = "verdict", "verdicts", "case", "Verdict"
    help = """Combine opinions: a verdict for each case, from sources whose reliability is learnt.

    FILE has a row for each case and a column for each source, or a row for each answer, or is the
    export of a labelling tool. Try example:graders.
    """
    options = (
        Option("id", "The column that names the cases.", "COL", flags=("--case",)),
        Option("source", "With a row for each answer: who gave it.", "COL"),
        Option("answer", "With a row for each answer: what it was.", "COL"),
        Option("layout", "wide, long, transposed or counts.", "HOW"),
        Option("answers", "labels, grades or amounts.", "KIND"),
        Option("order", "The grades, from least to most.", "A,B,..."),
        WITHIN._replace(help="Call an amount certain if its estimate is this close: 5, or 10%."),
        Option(
            "truth",
            "True answers for some cases: a column, or a file of case and truth.",
            "COL",
            reads_file=True,
        ),
        file("to_check", "Write the random cases whose truths would measure the risk."),
        *METHOD_AND_RISK,
        PER_CLASS,
        IGNORE,
        SEED,
    )
    settings = frozenset(
        {"source", "answer", "row_labels", "folds", "layout", "answers", "order", "within"}
    )
    sections = ("sources", "scores")
    how_to_measure = (
        "Sources share mistakes that their agreement hides, so real panels have been up to four "
        "times worse than the estimate."
    )
    ambiguity_advice = "the sources disagree, or there are too few of them."
    more_evidence = "another opinion"
    can_always_learn_more = True

    def specified(self, spec: RunSpec, given: Mapping[str, Any], table: Table | None) -> RunSpec:
        assert table is not None
        return with_truth(table, spec, given.get("truth"))

    def check_target(self, table: Table, spec: RunSpec) -> None:
        if spec.answers != "amounts":
            super().check_target(table, spec)

    def described(self, table: Table, spec: RunSpec) -> Table:
        return reshaped(table, spec)

    def solve(
        self, table: Table, spec: RunSpec, algorithm: Algorithm, registry: Registry
    ) -> RunResult:
        estimator = make_estimator(algorithm, spec)
        takes = KINDS if hasattr(estimator, "predict_belief") else KINDS[:2]
        job = replace(spec, job=True, missing="keep")
        sheet = read_sheet(table, job, guesses=takes if spec.job else ())
        refusal = f"The method {algorithm.name} cannot fuse amounts"
        if sheet.kind not in takes:
            raise InputError(f"{refusal}. The recommended one can.")
        if "amounts" not in takes and len(sheet.spec.order) > MOST_GRADES and not spec.answers:
            sheet.warnings.append(f"{refusal}, so each different number is a grade of its own.")
        spec, fusing, known = sheet.spec, _fusing(sheet), np.flatnonzero(sheet.truth != "")
        fresh = partial(make_estimator, algorithm, spec)
        said, is_held_out = fusing.fitted(estimator, fusing.told if len(known) else None)
        if spec.folds and not is_held_out:
            said = fusing.held_out(said, known, fresh)
        is_measured = spec.folds and len(known) >= _LEAST_TRUTHS
        if spec.folds and len(known) and not is_measured:
            sheet.notes.append(
                f"It takes {_LEAST_TRUTHS} known truths to measure a risk, and there are "
                f"{len(known)}."
            )
        judge = fusing.judge(said, known if is_measured else None, algorithm.probabilistic)
        if is_measured and algorithm.probabilistic:
            sheet.notes.extend(fusing.of_the_estimate(judge, fresh))
        result = self._result(fusing, estimator, judge, said, registry)
        result = replace(
            result,
            choices=automatic_choices(estimator),
            **about_fit(estimator, partial(_model, estimator, sheet, judge, result, registry)),
        )
        answers, names = sheet.answers, RowNames(sheet.table, spec, sheet.rows)
        cases, labels = np.arange(answers.n_cases), [*map(str, getattr(answers, "frame", ()))]
        dataset = Dataset(answers, answers.source_names, names, cases, {"y": fusing.told}, labels)
        result = replace(result, plots=(*result.plots, *registry.plots(estimator, dataset, result)))
        return self.scored(table, result) if spec.folds else result

    def apply(self, model: Model, table: Table, spec: RunSpec, registry: Registry) -> Applied:
        sheet, estimator = _sheet_for(model, table, spec), model.estimator(registry)
        fusing = _fusing(sheet)
        result = self._result(fusing, estimator, model._judge, fusing.said(estimator), registry)
        names = [profile.name for profile in model._watch.profiles] if model._watch else []
        return Applied(result, source_columns(sheet.answers, names))

    def recalibrated(
        self, model: Model, table: Table, spec: RunSpec, registry: Registry
    ) -> tuple[Model, list[str]]:
        fusing = _fusing(sheet := _sheet_for(model, table, spec))
        said = fusing.said(model.estimator(registry))
        judge = fusing.renewed(model._judge, said, spec)
        watch = sources_watch(sheet, judge, fusing.answer(judge, said).labels)
        return replace(model, _judge=judge, _watch=watch), []

    def true_classes(self, table: Table, result: RunResult) -> Array | None:
        truth = result._judged.extras.get(TRUTH) if result._judged else None
        return true_amounts(truth) if result._intervals and truth is not None else truth

    def scores(self, classes: Array | None, result: RunResult) -> Evaluation:
        if classes is None:
            return {}, []
        if result._intervals:
            return score_amounts(classes, result._intervals)
        return score_verdicts(classes, result)

    def own_columns(self, table: Table, result: RunResult) -> tuple[Sequence[str], Array]:
        spec = result.spec
        is_long = spec.source is not None and spec.layout != "transposed"
        if not is_long and len(result.rows) == len(table):
            return table.names, result.rows
        keys = {spec.id, *parts_of(table, spec.id)}
        return [name for name in table.names if name in keys], result.rows

    def answer_columns(
        self, result: RunResult, columns: Mapping[str, Array]
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        return with_amounts(result, columns)

    def least_result_size(self, table: Table, spec: RunSpec) -> tuple[int, int]:
        with suppress(InputError):  # the fit names what is wrong with the sheet
            layout = Layout(table, spec)
            table, case = layout.table, layout.spec.id
            return (len(table) if case is None else len(distinct_cells(table[case])[1])), 1
        return 0, 0

    def subject(self, table: Table, result: RunResult) -> Subject:
        return Cases(table, result)

    def further_sheets(self, result: RunResult) -> dict[str, Listing]:
        listings = super().brief_listings(result)
        return {_SHEETS[item.title]: item for item in listings if item.title in _SHEETS}

    def brief_listings(self, result: RunResult) -> list[Listing]:
        return [item for item in super().brief_listings(result) if item.title != CONFUSIONS]

    def headline(self, result: RunResult) -> Iterator[str]:
        yield from super().headline(result)
        if "MAE" in result.scores:
            error = amount_text(result.scores["MAE"], 3)
            yield f"The estimates are off by {error} on average, where the truth is known."
        known = [(name, r) for name, r in result._reliabilities.items() if not math.isnan(r)]
        if known and known[0][1] - known[-1][1] > _TO_NOTICE:
            best, worst = (f"{name} ({value:.0%})" for name, value in (known[0], known[-1]))
            count = len(result._reliabilities)
            yield f"Of {count:,} sources, the most reliable is {best} and the least {worst}."
        yield from in_words(result._agreement)

    def measuring(self, result: RunResult) -> str:
        caution = _OF_INTERVALS if result._intervals else self.how_to_measure
        if result._applied:
            return f"{caution} To measure it, recalibrate the model on cases that were checked."
        needed, n_cases = checks_needed(result), len(result.rows)
        if n_cases < _LEAST_TRUTHS:
            return f"{caution} To measure it takes about {needed} checked cases."
        which = "every case" if n_cases <= needed else f"{needed} cases that are drawn at random"
        return f"{caution} To measure it, have someone check {which}, and give their truths."

    def scores_title(self, result: RunResult) -> str:
        return "Scores on the cases with a known truth"

    def caveat(self, result: RunResult) -> str:
        held_out = result.scores and result.spec.folds
        return "Each case with a known truth was judged without it." if held_out else ""

    def truth_sentence(self, classes: Array, result: RunResult, row: int) -> str:
        return f"The truth is {classes[row]}."

    def _result(
        self, fusing: Fusing, estimator: Any, judge: Any, said: Any, registry: Registry
    ) -> RunResult:
        sheet, given, answers = fusing.sheet, fusing.sheet.answers, fusing.answer(judge, said)
        conflict, agreed, columns = fusing.remarks(estimator, judge, answers)
        is_anonymous = sheet.spec.layout == "counts"
        extras = {
            **columns,
            "conflict": conflict,
            "answers": np.bincount(given.case, minlength=given.n_cases),
            "dissenting": dissenters(given, agreed, is_anonymous),
        }
        if (sheet.truth != "").any():
            extras[TRUTH] = sheet.truth
        verdicts = replace(answers.verdicts, outlier_score=conflict, extras=extras)
        panel = "" if is_anonymous else f" from {counted(len(given.source_names), 'source')}"
        coefficients, listings = agreement(sheet)
        exhibits = () if is_anonymous else source_exhibits(estimator, given, agreed)
        torn = conflict_warnings(estimator, given, conflict, agreed, sheet.kind != "labels")
        is_certain = answers.intervals.is_certain if answers.intervals else verdicts.sizes == 1
        doubts = [*unanswered(given, is_certain)]
        # The method may have said so itself, or have found sense where answers differ by design.
        is_explained = getattr(estimator, "at_random_", False) or is_certain.any()
        if sheet.spec.folds and not is_explained:
            doubts += as_by_chance(sheet, coefficients)
        return self.result(
            sheet.spec,
            registry,
            sheet.rows,
            answers._replace(verdicts=verdicts),
            _reliabilities={} if is_anonymous else reliabilities(estimator, given),
            _agreement={name: np.array(each) for name, each in coefficients.items()},
            plots=(*exhibits, *listings),
            notes=(f"{counted(len(given), 'answer')}{panel}.", *sheet.notes),
            warnings=(*sheet.warnings, *doubts, *torn),
            left_out=sheet.left_out,
        )


def _fusing(sheet: Sheet) -> Fusing:
    return OnAmounts(sheet) if sheet.kind == "amounts" else OnLabels(sheet)


def _sheet_for(model: Model, table: Table, spec: RunSpec) -> Sheet:
    if spec.layout != "transposed":
        spec = replace(spec, ignore=[name for name in spec.ignore if table._has(name)])
    if model.id and (table._has(model.id) or parts_of(table, model.id)):
        is_guessed = spec.id is None or table[spec.id].role == "id"
        spec = replace(spec, id=model.id) if is_guessed else spec
    frame = model._judge.frame if isinstance(model._judge, Judge) else None
    return read_sheet(table, spec, Learnt(model.features, frame))


def _model(
    estimator: Any, sheet: Sheet, judge: Any, result: RunResult, registry: Registry
) -> Model:
    spec, sources = sheet.spec, sheet.answers.source_names
    model = Model.from_estimator(estimator, sources, registry=registry, algorithm=spec.algorithm)
    ignore = [*spec.ignore, *sheet.left_out, *filter(None, [spec.target])]
    roles: dict[str, Any] = {"source": spec.source, "answer": spec.answer, "ignore": ignore}
    if spec.layout in ("transposed", "counts"):
        roles["layout"] = spec.layout
    if sheet.kind != "labels":
        roles |= {"answers": spec.answers, "order": [*spec.order]}
    watch = sources_watch(sheet, judge, result.labels)
    return replace(model, id=spec.id, predicts=True, _judge=judge, _roles=roles, _watch=watch)
