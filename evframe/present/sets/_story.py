"""A run's findings in plain words."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from evframe._errors import counted, listed
from evframe._messages import Message, Remedy
from evframe.present._why import in_words
from evframe.present.sets._groups import unstable_clusters
from evframe.present.sets._rows import SetRows
from evframe.tasks._costs import ASK, cost_table, decisions, may_change
from evframe.tasks._periods import decay

_FEW_MISSES, _MUCH_MORE = 5, 1.5
"""A class is overlooked if so many of its rows are missed, at so many times the risk."""


def story(findings: SetRows) -> Iterator[str]:
    result, task = findings.result, findings.task
    yield from findings._first_words()
    yield from task.headline(result)
    certain, ambiguous, outliers = findings.tally.counts().values()
    parts = [f"{certain:,} ({certain / len(result.rows):.0%}) {_be(certain)} certain"]
    parts += [f"{ambiguous:,} could be two or more {task.nouns}"] if ambiguous else []
    parts += [f"{outliers:,} {_be(outliers)} unlike the rest"] if outliers else []
    yield f"Of {counted(len(result.rows), task.unit)}, {'; '.join(parts)}."
    if result._verdicts:
        yield from in_words(findings._why.cause[findings.judged], _removable(findings))
    yield findings.promise()
    if result.spec.costs:
        actions, best = cost_table(result.spec.costs, result.masses.frame)[0], decisions(result)[0]
        sizes = zip(actions, np.bincount(best, minlength=len(actions)), strict=True)
        plan = (f"{'ask a person' if a == ASK else f'answer {a}'} for {n:,}" for a, n in sizes if n)
        shaky = np.count_nonzero(may_change(result, best)) if findings._has_ranges else 0
        rest = f" For {shaky:,}, more evidence could change that." if shaky else ""
        yield f"By your costs: {listed(plan)}.{rest}"


def _removable(findings: SetRows) -> float | None:
    """How far the doubtful rows' chances of an error would fall, at the best ends of the ranges."""
    assert findings.result._verdicts
    rows = findings._in_doubt & findings.judged
    confidence, best = findings.result._verdicts.confidence[rows], findings.intervals[rows, 1]
    if not findings._has_ranges or (confidence >= 1).all():
        return None
    return float(np.maximum(best - confidence, 0).sum() / (1 - confidence).sum())


def cautions(findings: SetRows) -> Iterator[str]:
    result = findings.result
    if not result._verdicts:
        return
    yield from unstable_clusters(result.stability, result.masses.frame.labels)
    if not (kept := result._verdicts.promise):
        yield from filter(None, [findings.tally.advice()])
        return
    yield from decay(kept) if result.model else ()
    if shortfall := kept.shortfall(result.masses.frame):
        yield shortfall
    if kept.per_class or findings.truth is None or not findings.result.model:
        return
    truth, width = findings.truth, len(result.masses.frame)
    wrong = (truth >= 0) & (truth != result.labels) & (result._verdicts.sizes == 1)
    missed, sizes = (np.bincount(truth[rows], minlength=width) for rows in (wrong, truth >= 0))
    shares = missed / np.maximum(sizes, 1) * (missed >= _FEW_MISSES)
    if shares.max() > _MUCH_MORE * kept.risk and sizes.min() >= 1 / kept.risk:
        k = int(shares.argmax())
        yield Message(
            f"{missed[k]:,} of the {sizes[k]:,} {findings.task.unit}s of class "
            f"{str(result.masses.frame.labels[k])!r} are certain of another class.",
            Remedy("Keep the promise class by class", spec={"per_class": True}),
        )


def row_sentence(findings: SetRows, row: int) -> str:
    result, task, (sets, which) = findings.result, findings.task, findings.assignment
    members, frame = sets[which[row]], result.masses.frame
    label, verdicts = frame.labels[result.labels[row]], result._verdicts
    chance = "" if verdicts is None else f" ({min(verdicts.confidence[row], 0.99):.0%} likely)"
    if not members:
        return f"An outlier: it is far from every {task.noun}. The nearest is {label}."
    if len(members) == 1 and verdicts:
        return f"Certain: {task.noun} {label}{chance}."
    if len(members) == 1:
        (only,) = members
        low, high = (f"{value:.0%}" for value in findings.intervals[row])
        span = f"is about {low}" if low == high else f"lies between {low} and {high}"
        support = f" The support for it {span}." if only == label else ""
        return f"In {task.noun} {only}: no other is as well supported.{support}"
    leaning = f"It leans to {label}{chance}."
    if len(members) == len(frame) > 2:
        return f"Undecided: the data rules out none of the {task.nouns}. {leaning}"
    if len(members) > 4:
        return f"Undecided: the data leaves {len(members)} {task.nouns} open. {leaning}"
    *first, last = (str(frame.labels[k]) for k in frame._positions(members))
    why = "" if verdicts else ": the data does not separate them"
    return f"Between {listed(first)} and {last}{why}. {leaning}"


def _be(count: int) -> str:
    return "is" if count == 1 else "are"
