"""A job's result, together with the table that it is about."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from evframe._errors import InputError
from evframe.belief._sets import Array
from evframe.doubt._verdicts import Verdicts
from evframe.present._findings import Findings
from evframe.present._job_table import job_frame
from evframe.present._report import summary_html
from evframe.tables._table import Table
from evframe.tasks import TASKS
from evframe.tasks._costs import checked_costs, read_costs
from evframe.tasks._result import RunResult


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class JobResult(RunResult):
    """What the jobs return. In a notebook it shows its summary.

    >>> from evframe.runs import classify, load_example
    >>> result = classify(load_example("iris")[0], "species", method="eknn")
    >>> result.to_pandas().columns[5:10].tolist()
    ['label', 'status', 'could_be', 'confidence', 'outlier_score']
    >>> result.promise, result.at_risk(0.1).spec.risk
    ('measured', 0.1)
    """

    table: Table
    _source: Any = field(default=None, repr=False)

    @classmethod
    def _of(cls, result: RunResult, table: Table, source: Any = None) -> JobResult:
        values = {each.name: getattr(result, each.name) for each in fields(RunResult)}
        return cls(**values, table=table, _source=source if hasattr(source, "iloc") else None)

    @property
    def findings(self) -> Findings:
        """Its counts, sentences, descriptions and plots."""
        return Findings(self.table, self)

    @property
    def confidence(self) -> Array:
        """The chance that each row's label is right, or its estimate within the tolerance."""
        if self._intervals and self._intervals.promise.within is None:
            raise InputError("An estimate has a confidence only for a tolerance. Give within.")
        return (self._intervals or _verdicts_of(self)).confidence

    @property
    def outlier_score(self) -> Array:
        """How strange each row is. Higher is stranger."""
        return (self._intervals or _verdicts_of(self)).outlier_score

    @property
    def probabilities(self) -> Array:
        """The chance of each answer, with a column for each label of the masses' frame."""
        _verdicts_of(self)  # only labels have chances
        return self._chances()

    @property
    def objections(self) -> list[str]:
        """What contradicts the promise for these rows. With any, "certain" cannot be relied on."""
        return self.findings.objections()

    def rows_to_label(self, count: int = 10) -> Array:
        """The table's rows with no class whose labels would teach most, counted from 0.

        They are chosen as a batch, so ask for as many as will be labelled before the next fit.
        After ``fuse``, they are the cases where one more opinion would help most.
        """
        if (listing := self.findings.to_label(count)) is None:
            raise InputError("Only fuse, or a fit of classify with held-out folds, suggests rows.")
        return self.rows[listing.rows]

    def cases_to_check(self) -> Any:
        """After ``fuse``: a DataFrame of the random cases whose truths would measure the risk.

        Fill in its column ``truth``, and give it to :func:`fuse` as ``truth``.
        """
        import pandas as pd

        return pd.DataFrame(self.findings.subject.sheet_to_check())

    def to_pandas(self) -> Any:
        """The user's own columns, the answers, and the masses. A DataFrame keeps its index."""
        findings = self.findings
        has_same_rows = findings.table.file_rows is self.table.file_rows
        return job_frame(findings, self._source if has_same_rows else None)

    def at_risk(
        self,
        risk: float,
        *,
        per_class: bool | None = None,
        within: float | str | None = None,
        above: float | None = None,
    ) -> JobResult:
        """The same fit under another promise, with no refit. ``None`` keeps what it has."""
        terms = {k: v for k, v in {"within": within, "above": above}.items() if v is not None}
        changed = at_risk(self.table, self, risk, per_class, **terms)
        return JobResult._of(changed, self.table, self._source)

    def summary(self) -> str:
        """The findings in plain words."""
        return "\n".join(self.findings.story())

    def _repr_html_(self) -> str:
        return summary_html(self.findings)


def at_risk(
    table: Table, result: RunResult, risk: float, per_class: bool | None = None, **terms: Any
) -> RunResult:
    """``terms`` are ``within`` and ``above``, for amounts. ``None`` takes one away."""
    if result._intervals:
        if per_class:
            raise InputError("An amount has no classes, so its promise cannot be kept by class.")
        changed = _intervals_under(result, {"risk": risk, **terms})
    elif terms:
        raise InputError(f"Only a result of amounts takes {min(terms)!r}.")
    else:
        changed = _verdicts_under(result, risk, per_class)
    before = Findings(table, result)
    outdated = {*before._cautions(), *before.objections()}
    changed = replace(changed, warnings=tuple(w for w in result.warnings if w not in outdated))
    changed = replace(changed, warnings=tuple(Findings(table, changed).warnings()))
    return TASKS[result.task].scored(table, changed) if result.scores else changed


def _verdicts_under(result: RunResult, risk: float, per_class: bool | None) -> RunResult:
    verdicts = _verdicts_of(result)
    if verdicts.promise is None:
        raise InputError("This method has no probability model, so it has no risk to set.")
    per_class = verdicts.promise.per_class if per_class is None else per_class
    verdicts = verdicts.under(replace(verdicts.promise, risk=risk, per_class=per_class))
    is_measured = result.promise == "measured"
    return replace(
        result,
        spec=replace(result.spec, risk=risk, per_class=per_class),
        masses=verdicts.masses(result.masses.frame) if is_measured else result.masses,
        _verdicts=verdicts,
        **_judged_anew(result, lambda judge: judge.at_risk(risk, per_class)),
    )


def _intervals_under(result: RunResult, terms: dict[str, Any]) -> RunResult:
    assert result._intervals
    return replace(
        result,
        spec=replace(result.spec, **terms),
        _intervals=result._intervals.under(replace(result._intervals.promise, **terms)),
        **_judged_anew(result, lambda judge: judge.on_terms(**terms)),
    )


def _judged_anew(result: RunResult, change: Callable[[Any], Any]) -> dict[str, Any]:
    """The result's fields that hold a job's model, each with its judge so changed."""
    models = {"model": result.model, "_applied": result._applied}
    return {k: replace(m, _judge=change(m._judge)) for k, m in models.items() if m and m._judge}


def with_costs(table: Table, result: RunResult, costs: Any) -> RunResult:
    costs = checked_costs(read_costs(costs), [*map(str, result.masses.frame)])
    models = _judged_anew(result, lambda judge: replace(judge, costs=costs))
    changed = replace(result, spec=replace(result.spec, costs=costs), **models)
    return TASKS[result.task].scored(table, changed) if result.scores else changed


def _verdicts_of(result: RunResult) -> Verdicts:
    if result._verdicts is None:
        raise InputError("Only labels from cluster, classify or fuse have this.")
    return result._verdicts
