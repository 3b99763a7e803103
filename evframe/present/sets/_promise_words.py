"""What "certain" promises, what that rests on, and what speaks against it."""

from __future__ import annotations

from collections.abc import Iterator

from evframe._errors import counted, percent
from evframe.doubt._promise import Promise
from evframe.doubt._trials import ErrorRate
from evframe.present.sets._rows import SetRows
from evframe.tasks._periods import broken_lately
from evframe.tasks._task import Task


def objections(findings: SetRows) -> Iterator[str]:
    verdicts = findings.result._verdicts
    if verdicts and verdicts.promise:
        yield from broken(verdicts.promise, findings._seen, findings.task)
    yield from findings.result._drift


def broken(promise: Promise, seen: ErrorRate, task: Task) -> Iterator[str]:
    if seen.contradicts(promise.risk):
        yield (
            f"The promise is broken. Of {counted(seen.n_rows, f'certain {task.unit}')} with a "
            f"known answer, {seen}, against a risk of {percent(promise.risk)}. Recalibrate the "
            "model on known answers, or fit it again."
        )
    yield from broken_lately(promise)


def promise(findings: SetRows) -> str:
    result, task, unit = findings.result, findings.task, findings.task.unit
    if not (result._verdicts and (kept := result._verdicts.promise)):
        return (
            f"No error rate is promised: “certain” means only that {findings.tally.rule} leaves "
            "one answer."
        )
    if findings.objections():
        return withdrawn(task)
    here = findings._seen
    tested = f" Here, of {here.n_rows:,} with a known answer, {here}."
    tested = tested if here.n_rows and not (result.model and kept.truth is not None) else ""
    scope = ", class by class" if kept.per_class else ""
    claim = f"At most {percent(kept.risk)} of the certain {unit}s should be wrong{scope}."
    if kept.truth is None:
        advice = task.measuring(result)
        return f"{claim} That is estimated from the fitted model alone. {advice}{tested}"
    if kept.caveats:
        return (
            f"The risk of {percent(kept.risk)} is not promised for new groups or later times, "
            f"only for more {unit}s of those that were learnt. {_measured(kept, unit)}{tested}"
        )
    basis = f"{claim} {_measured(kept, unit)} It holds for new {unit}s that resemble them"
    if kept.assurance:
        return (
            f"{basis}, and for this very model, with {percent(kept.assurance)} assurance.{tested}"
        )
    return f"{basis}.{tested}"


def withdrawn(task: Task) -> str:
    return f"The promise is withdrawn: do not rely on “certain” here. {task.how_to_mend}"


def _measured(promise: Promise, unit: str) -> str:
    rows = counted(len(promise.probabilities), f"held-out {unit}")
    rows += f", each {promise.trials.scope}" if promise.trials and promise.trials.scope else ""
    if not (seen := promise.seen()).n_rows:
        return f"That is measured on {rows}: none was certain."
    return f"That is measured on {rows}: of the {seen.n_rows:,} that were certain, {seen}."
