"""What a fusion found of its sources: who dissents, and how far each can be trusted."""

from __future__ import annotations

from typing import Any

import numpy as np

from evframe._errors import counted, listed
from evframe.belief._sets import Array
from evframe.learning._answers import Answers
from evframe.plots import Bars, Listing, Plot

SOURCES, CONFUSIONS = "Sources", "What each source says, for each truth"
HIGH_CONFLICT = 0.5
_CLEAR_MAJORITY = 5 / 8
_MOST_BARS = 30
_MOST_CONFUSION_CELLS = 1_000_000


def conflict_of(estimator: Any, answers: Answers) -> Array:
    """The method's own measure; or else the share of the answers that the commonest one leaves."""
    if hasattr(estimator, "conflict"):
        return np.asarray(estimator.conflict(answers), dtype=float)
    backing = np.zeros((answers.n_cases, len(answers.frame)))
    np.add.at(backing, answers.case, answers.said.contour()[answers.which])
    counts = np.bincount(answers.case, minlength=answers.n_cases)
    return (counts - backing.max(axis=1)) / np.maximum(counts, 1)


def dissenters(answers: Answers, labels: Array) -> tuple[Array, Array]:
    """For each case, who prefers another answer than the verdict; and which answers do not."""
    contour = answers.said.contour()
    agreed = contour[answers.which, labels[answers.case]] >= contour.max(axis=1)[answers.which]
    found: dict[int, dict[str, None]] = {}
    for case, source in zip(
        answers.case[~agreed].tolist(), answers.source[~agreed].tolist(), strict=True
    ):
        found.setdefault(case, {})[answers.source_names[source]] = None
    names = np.full(answers.n_cases, "", dtype=object)
    names[list(found)] = ["|".join(sources) for sources in found.values()]
    return names, agreed


def conflict_warnings(
    estimator: Any, answers: Answers, conflict: Array, agreed: Array
) -> list[str]:
    """Names the cases of high conflict, and those where reliable sources are narrowly split."""
    reliability = _learnt(estimator, answers, "reliabilities_", 1.0)
    say = np.ones(len(answers)) if reliability is None else reliability[answers.source]
    total, backing = (np.bincount(answers.case, w, answers.n_cases) for w in (say, say * agreed))
    narrow = backing < _CLEAR_MAJORITY * total
    torn = np.flatnonzero(narrow | (conflict >= HIGH_CONFLICT))
    if not len(torn):
        return []
    worst = torn[np.argsort(-conflict[torn], kind="stable")[:5]].tolist()
    names = listed(map(answers.case_name, worst))
    return [
        f"The sources strongly contradict each other on {counted(len(torn), 'case')}"
        f"{', above all' if len(torn) > len(worst) else ':'} {names}."
    ]


def reliabilities(estimator: Any, answers: Answers) -> dict[str, float]:
    """The most reliable source first. One that the model never met has NaN."""
    if (values := _learnt(estimator, answers, "reliabilities_", np.nan)) is None:
        return {}
    return {answers.source_names[k]: float(values[k]) for k in np.argsort(-values, kind="stable")}


def source_exhibits(estimator: Any, answers: Answers, agreed: Array) -> tuple[Plot | Listing, ...]:
    names = np.array(answers.source_names, dtype=object)
    counts = np.bincount(answers.source, minlength=len(names))
    agreement = np.bincount(answers.source, agreed, len(names)) / np.where(counts, counts, np.nan)
    reliability = _learnt(estimator, answers, "reliabilities_", np.nan)
    remarks = _learnt(estimator, answers, "remarks_", "")
    measure = "agreement with the verdicts" if reliability is None else "reliability"
    values = agreement if reliability is None else reliability
    order = np.argsort(-values, kind="stable")
    columns = {
        "source": names,
        "reliability": reliability,
        "answers": counts,
        "agrees with the verdict": agreement,
        "remark": remarks,
    }
    caption = (
        ""
        if reliability is None
        else "Reliability runs from 0, no better than chance, to 1, never wrong."
    )
    listing = Listing(SOURCES, {k: v[order] for k, v in columns.items() if v is not None}, caption)
    busiest = order[np.sort(np.argsort(-counts[order], kind="stable")[:_MOST_BARS])][::-1]
    bars = Bars(np.arange(len(busiest)), np.nan_to_num(values[busiest]), horizontal=True, width=0.6)
    note = f"The {_MOST_BARS} sources with the most answers." if len(names) > _MOST_BARS else ""
    chart = Plot(
        "How far to trust each source",
        [bars],
        measure,
        "",
        note,
        y_ticks=names[busiest].tolist(),
        x_range=(0, 1),
    )
    confusions = _learnt(estimator, answers, "confusions_", np.nan)
    if confusions is None or confusions.size > _MOST_CONFUSION_CELLS:
        return listing, chart
    labels = np.array([*map(str, answers.frame)], dtype=object)
    shares = confusions[order].reshape(-1, len(labels)).T
    table = {
        "source": names[order].repeat(len(labels)),
        "truth": np.tile(labels, len(names)),
        **{f"says {label}": column for label, column in zip(labels, shares, strict=True)},
    }
    return listing, chart, Listing(CONFUSIONS, table)


def _learnt(estimator: Any, answers: Answers, attribute: str, unseen: Any) -> Array | None:
    """The attribute's entry for each source of these answers, if the method has it."""
    if (values := getattr(estimator, attribute, None)) is None:
        return None
    names = answers.source_names
    fitted = {name: k for k, name in enumerate(getattr(estimator, "source_names_", names))}
    values = np.asarray(values, dtype=object if unseen == "" else float)
    padded = np.concatenate([values, np.full((1, *values.shape[1:]), unseen, values.dtype)])
    return padded[[fitted.get(name, -1) for name in names]]
