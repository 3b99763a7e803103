"""What a fusion found of its sources: who dissents, and how far each can be trusted."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from evframe._errors import counted, listed
from evframe.belief._sets import Array
from evframe.learning._answers import Amounts, Answers
from evframe.plots import Bars, Line, Listing, Plot, Points
from evframe.plots._data import Layer

Opinions: TypeAlias = Answers | Amounts

SOURCES, CONFUSIONS = "Sources", "What each source says, for each truth"
HABITS = "Leniency and precision of each source"
HIGH_CONFLICT = 0.5
_CLEAR_MAJORITY = 5 / 8
_SELDOM = 0.1
_MOST_BARS, _MARGIN = 30, 1.05
_CASES_TO_COMPARE = 5
_LEAST_SAY = 0.01
_MOST_CONFUSION_CELLS = 1_000_000


def conflict_of(estimator: Any, answers: Answers) -> Array:
    """The method's own measure; or else the share of the answers that the commonest one leaves."""
    if hasattr(estimator, "conflict"):
        return np.asarray(estimator.conflict(answers), dtype=float)
    backing = np.zeros((answers.n_cases, len(answers.frame)))
    np.add.at(backing, answers.case, answers.said.contour()[answers.which])
    counts = np.bincount(answers.case, minlength=answers.n_cases)
    return (counts - backing.max(axis=1)) / np.maximum(counts, 1)


def less_leniency(estimator: Any, answers: Opinions, values: Array) -> Array:
    leniency = _learnt(estimator, answers, "leniency_", 0.0)
    return values if leniency is None else values - leniency[answers.source]


def conflict_on_scale(estimator: Any, answers: Opinions, values: Array, variance: float) -> Array:
    """0 for equal answers, and a half for those that scatter as the whole scale does.

    A source counts by its reliability, so that a careless one contradicts nobody.
    """
    reliability = _learnt(estimator, answers, "reliabilities_", 1.0)
    say = np.ones(len(answers)) if reliability is None else reliability[answers.source] + _LEAST_SAY

    def total(terms: Array) -> Array:
        return np.bincount(answers.case, say * terms, answers.n_cases)

    weight = np.maximum(total(np.ones(len(say))), _LEAST_SAY)
    squares = total((values - (total(values) / weight)[answers.case]) ** 2)
    scatter = squares / np.maximum(weight - total(say) / weight, _LEAST_SAY)
    return scatter / (scatter + variance)


def dissenters(answers: Opinions, agreed: Array, is_anonymous: bool) -> Array:
    """For each case, who does not agree with its verdict; or if that is not known, how many."""
    if is_anonymous:
        counts = (np.bincount(answers.case, w, answers.n_cases) for w in (~agreed, None))
        texts = (f"{n:.0f} of {total}" if n else "" for n, total in zip(*counts, strict=True))
        return np.array([*texts], dtype=object)
    found: dict[int, dict[str, None]] = {}
    for case, source in zip(
        answers.case[~agreed].tolist(), answers.source[~agreed].tolist(), strict=True
    ):
        found.setdefault(case, {})[answers.source_names[source]] = None
    names = np.full(answers.n_cases, "", dtype=object)
    names[list(found)] = ["|".join(sources) for sources in found.values()]
    return names


def conflict_warnings(
    estimator: Any, answers: Opinions, conflict: Array, agreed: Array, is_scale: bool
) -> list[str]:
    """Names the cases of high conflict, and those where reliable sources are narrowly split.

    On a fine scale most cases are split, which is no contradiction. A few cases cannot show that.
    """
    if is_scale and answers.n_cases < _CASES_TO_COMPARE:
        return []
    reliability = _learnt(estimator, answers, "reliabilities_", 1.0)
    say = np.ones(len(answers)) if reliability is None else reliability[answers.source]
    total, backing = (np.bincount(answers.case, w, answers.n_cases) for w in (say, say * agreed))
    narrow = backing < _CLEAR_MAJORITY * total
    if is_scale and narrow.mean() > _SELDOM:
        narrow[:] = False
    torn = np.flatnonzero(narrow | (conflict >= HIGH_CONFLICT))
    if not len(torn):
        return []
    worst = torn[np.argsort(-conflict[torn], kind="stable")[:5]].tolist()
    names = listed(map(answers.case_name, worst))
    return [
        f"The sources strongly contradict each other on {counted(len(torn), 'case')}"
        f"{', above all' if len(torn) > len(worst) else ':'} {names}."
    ]


def reliabilities(estimator: Any, answers: Opinions) -> dict[str, float]:
    """The most reliable source first. One that the model never met has NaN."""
    if (values := _learnt(estimator, answers, "reliabilities_", np.nan)) is None:
        return {}
    return {answers.source_names[k]: float(values[k]) for k in np.argsort(-values, kind="stable")}


def source_exhibits(estimator: Any, answers: Any, agreed: Array) -> tuple[Plot | Listing, ...]:
    names = np.array(answers.source_names, dtype=object)
    counts = np.bincount(answers.source, minlength=len(names))
    agreement = np.bincount(answers.source, agreed, len(names)) / np.where(counts, counts, np.nan)
    reliability = _learnt(estimator, answers, "reliabilities_", np.nan)
    remarks = _learnt(estimator, answers, "remarks_", "")
    leniency, spread = (_learnt(estimator, answers, n, np.nan) for n in ("leniency_", "spread_"))
    measure = "agreement with the verdicts" if reliability is None else "reliability"
    values = agreement if reliability is None else reliability
    order = np.argsort(-values, kind="stable")
    columns = {
        "source": names,
        "reliability": reliability,
        "answers": counts,
        "agrees with the verdict": agreement,
        "leniency": leniency,
        "spread": spread,
        "remark": remarks,
    }
    caption = (
        ""
        if reliability is None
        else "Reliability runs from 0, no better than chance, to 1, never wrong."
    )
    if leniency is not None:
        caption += (
            " Leniency is how much higher a source answers than the verdicts, which does not count "
            f"against it, and spread is its noise. Both are in {_unit(answers)}."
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
    charts = [chart]
    if leniency is not None and spread is not None:
        habits = np.nan_to_num([leniency[busiest], spread[busiest]])
        charts.append(_habits_plot(names[busiest], *habits, unit=_unit(answers), note=note))
    confusions = _learnt(estimator, answers, "confusions_", np.nan)
    if confusions is None or confusions.size > _MOST_CONFUSION_CELLS:
        return listing, *charts
    labels = np.array([*map(str, answers.frame)], dtype=object)
    shares = confusions[order].reshape(-1, len(labels)).T
    table = {
        "source": names[order].repeat(len(labels)),
        "truth": np.tile(labels, len(names)),
        **{f"says {label}": column for label, column in zip(labels, shares, strict=True)},
    }
    return listing, *charts, Listing(CONFUSIONS, table)


def _unit(answers: Opinions) -> str:
    return "the answers' unit" if isinstance(answers, Amounts) else "grades"


def _habits_plot(names: Array, leniency: Array, spread: Array, *, unit: str, note: str) -> Plot:
    """The strictest source is at the bottom."""
    order, heights = np.argsort(leniency, kind="stable"), np.arange(len(names))
    leniency, spread = leniency[order], spread[order]
    layers: list[Layer] = [
        Bars(heights, leniency + spread, "spread", "neutral", leniency - spread, 0.3, True),
        Line(np.zeros(2), np.array([-0.5, len(names) - 0.5]), "", "neutral", dashed=True),
        Points(leniency, heights, "leniency"),
    ]
    caption = f"A lenient source lies to the right, and a precise one has a short bar. {note}"
    axis = f"answer less the verdict, in {unit}"
    reach = _MARGIN * float((np.abs(leniency) + spread).max()) or 1.0
    return Plot(
        HABITS,
        layers,
        axis,
        "",
        caption.strip(),
        y_ticks=names[order].tolist(),
        x_range=(-reach, reach),
    )


def _learnt(estimator: Any, answers: Opinions, attribute: str, unseen: Any) -> Array | None:
    """The attribute's entry for each source of these answers, if the method has it."""
    if (values := getattr(estimator, attribute, None)) is None:
        return None
    names = answers.source_names
    fitted = {name: k for k, name in enumerate(getattr(estimator, "source_names_", names))}
    values = np.asarray(values, dtype=object if unseen == "" else float)
    padded = np.concatenate([values, np.full((1, *values.shape[1:]), unseen, values.dtype)])
    return padded[[fitted.get(name, -1) for name in names]]
