"""Each row's answer as columns: label, status, set, confidence and what its task adds."""

from __future__ import annotations

import numpy as np

from evframe.belief._sets import Array
from evframe.present.sets._rows import SetRows
from evframe.tasks._costs import cost_table, decisions, may_change


def answer_columns(findings: SetRows) -> dict[str, Array]:
    result, frame = findings.result, findings.result.masses.frame
    verdicts, (sets, which) = result._verdicts, findings.assignment
    texts = ["|".join(frame._texts[k] for k in findings._in_order(members)) for members in sets]
    by_size = np.array(["outlier", "certain", "ambiguous"], dtype=object)
    statuses = by_size[[min(len(members), 2) for members in sets]]
    columns = {
        "label": np.array([*map(str, frame)], dtype=object)[result.labels],
        "status": statuses[which],
        "could_be": np.array(texts, dtype=object)[which],
    }
    if verdicts is None:
        return columns
    columns |= {"confidence": verdicts.confidence, "outlier_score": verdicts.outlier_score}
    if result.spec.costs:
        best, expected = decisions(result)
        actions = np.array(cost_table(result.spec.costs, frame)[0], dtype=object)
        columns |= {"action": actions[best], "expected_cost": expected}
    return columns | findings._unusual_in() | dict(verdicts.extras)


def chance_columns(findings: SetRows) -> dict[str, Array]:
    """If the user's own classes were learnt: the chance of each, and how firm a decision is."""
    result, frame, verdicts = (
        findings.result,
        findings.result.masses.frame,
        findings.result._verdicts,
    )
    if verdicts is None or "target" not in findings.task.required:
        return {}
    chances = result._chances()
    columns = dict(zip((f"p({frame.format([k])})" for k in frame), chances.T, strict=True))
    if result.spec.costs and findings._has_ranges:
        answers = np.array(["no", "yes"], dtype=object)
        columns["action_may_change"] = answers[may_change(result, decisions(result)[0]).astype(int)]
    return columns
