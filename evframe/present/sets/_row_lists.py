"""The rows that deserve a look: the doubtful, the strange, and those whose label seems wrong."""

from __future__ import annotations

import numpy as np

from evframe.belief._sets import Array
from evframe.doubt._next_labels import worth_labelling
from evframe.plots import Listing
from evframe.present.sets._rows import SetRows


def doubtful(findings: SetRows, count: int) -> Listing:
    verdicts, title = findings.result._verdicts, f"The most doubtful {findings.task.unit}s"
    if verdicts is None:
        rows = np.argsort(findings.intervals[:, 0], kind="stable")[:count]
        more = {"belief": findings.intervals[rows, 0], "plausibility": findings.intervals[rows, 1]}
    else:
        rows = np.flatnonzero((verdicts.sizes > 1) & findings.judged)
        rows = rows[np.argsort(verdicts.confidence[rows], kind="stable")][:count]
        more = {"confidence": verdicts.confidence[rows], "why": findings._why.cause[rows]}
        more |= {
            name: verdicts.extras[name][rows]
            for name in ("conflict", "dissenting")
            if name in verdicts.extras
        }
    return findings._listing(title, rows, findings._shown(rows) | more)


def disputed(findings: SetRows, count: int) -> Listing | None:
    verdicts = findings.result._verdicts
    if verdicts is None or "dissenting" not in verdicts.extras:
        return None
    rows = np.flatnonzero(verdicts.extras["dissenting"] != "")
    order = np.lexsort((-verdicts.extras["conflict"][rows], verdicts.confidence[rows].round(3)))
    rows, (sets, which) = rows[order][:count], findings.assignment
    columns = {
        "verdict": _labels(findings, rows),
        "could be": [findings.tally.name(sets[j]) for j in which[rows]],
        "confidence": verdicts.confidence[rows],
    }
    return findings._disputes(rows, columns, "Those in the most doubt come first.")


def outliers(findings: SetRows, count: int) -> Listing | None:
    verdicts = findings.result._verdicts
    if verdicts is None or not findings.has_columns:
        return None
    rows = findings._strangest(count)
    columns = {"nearest": _labels(findings, rows), "what makes it one": findings._oddities(rows)}
    return findings._listing("Outliers", rows, columns, "The strangest come first.")


def suspects(findings: SetRows, count: int) -> Listing | None:
    result, truth = findings.result, findings.truth
    if truth is None or result._verdicts is None or result.promise != "measured":
        return None
    assert result._verdicts.probabilities is not None
    rows = np.flatnonzero((truth >= 0) & (truth != result.labels) & findings.judged)
    chances = result._verdicts.probabilities[rows, truth[rows]]
    order = np.argsort(chances, kind="stable")[:count]
    names = np.array([*map(str, result.masses.frame)], dtype=object)
    columns = {
        "given as": names[truth[rows[order]]],
        "looks like": _labels(findings, rows[order]),
        "chance of the given one": chances[order],
    }
    caption = "Judged by models that had not learnt these rows. They are worth checking first."
    return findings._listing("Labels that look wrong", rows[order], columns, caption)


def to_label(findings: SetRows, count: int) -> Listing | None:
    result, verdicts = findings.result, findings.result._verdicts
    is_fit = result.model and "target" in findings.task.required and findings.has_columns
    if not (is_fit and verdicts and verdicts.probabilities is not None):
        return None
    assert findings.classes is not None
    assert result.model
    features, encoder = findings.subject.features, result.model._encoder
    rows = worth_labelling(
        verdicts.probabilities,
        np.flatnonzero(findings.classes == ""),
        lambda rows: encoder.matrix(features.take(rows)),
        count,
    )
    columns = {"leans to": _labels(findings, rows), "confidence": verdicts.confidence[rows]}
    caption = "They are torn between classes, and unlike each other, so a label teaches most there."
    return findings._listing("Rows to label next", rows, columns, caption)


def _labels(findings: SetRows, rows: Array) -> list[str]:
    return [str(findings.result.masses.frame.labels[k]) for k in findings.result.labels[rows]]
