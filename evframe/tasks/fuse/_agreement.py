"""How far the sources agree: the coefficients that suit the answers, and each pair's."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evframe.belief._sets import Array
from evframe.plots import Image, Listing, Plot
from evframe.tasks.fuse._coefficients import (
    Coefficient,
    alpha,
    as_amounts,
    as_labels,
    as_ranks,
    as_steps,
    cohen_kappa,
    fleiss_kappa,
    one_way_icc,
    two_way_icc,
)
from evframe.tasks.fuse._sheet import Sheet
from evframe.tasks.fuse._votes import Votes

AGREEMENT, PAIRS, ALPHA = "Agreement", "Who agrees with whom", "Krippendorff's alpha"
_MOST_SOURCES = 30
_LEAST_SHARED = 5
_ROUNDING = 1e-12
_RELIABLE, _TENTATIVE = 0.8, 2 / 3
"""Krippendorff's bounds."""
_SLIGHT = 0.2
"""Landis and Koch's."""
_MEANINGS = {
    "ICC(1,1)": "one answer, from any source",
    "ICC(1,k)": "the mean of a case's answers",
    "ICC(2,1)": "one source, absolute agreement",
    "ICC(2,k)": "the panel's mean, absolute agreement",
    "ICC(3,1)": "one source, leniency aside",
    "ICC(3,k)": "the panel's mean, leniency aside",
}
_METRICS = {"labels": "nominal", "grades": "ordinal", "amounts": "interval"}


def agreement(sheet: Sheet) -> tuple[dict[str, Coefficient], list[Plot | Listing]]:
    votes = sheet.votes.compared()
    if votes.n_cases < 2 or not np.ptp(votes.value):
        return {}, []
    found = {name: each for name, each in _coefficients(sheet, votes) if math.isfinite(each.value)}
    meanings = {ALPHA: _METRICS[sheet.kind], **_MEANINGS}
    columns: dict[str, Any] = {
        "measure": [*found],
        **dict(zip(("value", "from", "to"), np.array([*found.values()]).T, strict=True)),
        "of": [meanings.get(name, "") for name in found],
    }
    caption = (
        f"With 95% intervals, on the {votes.n_cases:,} cases that two or more sources answered. "
        "1 is full agreement, and 0 is that of chance."
    )
    if "ICC(2,1)" in found and (n_full := len(_full_table(votes))) < votes.n_cases:
        caption += f" ICC(2) and ICC(3) are on the {n_full:,} that every source answered."
    pairs = [] if sheet.spec.layout == "counts" else _pairs(sheet, votes)
    return found, [Listing(AGREEMENT, columns, caption), *pairs]


def in_words(found: Mapping[str, Array]) -> Iterator[str]:
    if ALPHA not in found:
        return
    value, low, high = found[ALPHA]
    interval = "" if math.isnan(low) else f" (95% interval: {low:.2f} to {high:.2f})"
    verdict = "enough to rely on" if value >= _RELIABLE else "too little to rely on"
    verdict = "barely enough to rely on" if _TENTATIVE <= value < _RELIABLE else verdict
    yield f"{ALPHA} is {value:.2f}{interval}: the sources agree {verdict} one alone."


def as_by_chance(sheet: Sheet, found: Mapping[str, Coefficient]) -> Iterator[str]:
    """A warning, unless the answers or their ups and downs clearly agree."""
    measures = [found[name] for name in (ALPHA, "ICC(3,1)") if name in found]
    if not measures or not all(map(_may_be_chance, measures)):
        return
    votes = sheet.votes.compared()
    if sheet.kind == "amounts" and not _may_be_chance(
        by_rank := alpha(votes.case, as_ranks(votes.value))
    ):
        yield (
            "A few wild answers spoil the figures of agreement. By the answers' ranks, alpha is "
            f"{by_rank.value:.2f}."
        )
    else:
        yield (
            "The sources agree no more than chance could have them, so the result may mean "
            "nothing. Only known truths can show whether any of them is sound."
        )


def _may_be_chance(measure: Coefficient) -> bool:
    return not measure.low > 0 and measure.value < _SLIGHT


def _coefficients(sheet: Sheet, votes: Votes) -> Iterator[tuple[str, Coefficient]]:
    case, source, value = votes
    amounts = sheet.on_scale(value)
    if sheet.kind == "amounts":
        yield ALPHA, alpha(case, as_amounts(value))
    else:
        yield ALPHA, alpha(case, as_labels(value) if sheet.kind == "labels" else as_ranks(value))
        yield from _kappas(sheet, votes)
    if sheet.kind == "labels":
        return
    yield from one_way_icc(case, amounts).items()
    table = _full_table(Votes(case, source, amounts))
    if sheet.spec.layout != "counts" and len(table) >= max(2, votes.n_cases / 2):
        yield from two_way_icc(table).items()


def _kappas(sheet: Sheet, votes: Votes) -> Iterator[tuple[str, Coefficient]]:
    weightings = {"": as_labels}
    if sheet.kind == "grades":
        weightings |= {", linear weights": as_steps, ", quadratic weights": as_amounts}
    is_pair = len(np.unique(votes.source)) == 2 and sheet.spec.layout != "counts"
    for weights, as_points in weightings.items():
        points = as_points(votes.value)
        if is_pair:
            yield f"Cohen's kappa{weights}", cohen_kappa(points[::2], points[1::2])
        else:
            yield f"Fleiss' kappa{weights}", fleiss_kappa(votes.case, points)


def _full_table(votes: Votes) -> Array:
    """Cases x sources, of the cases that every source answered."""
    n_sources = np.count_nonzero(np.bincount(votes.source))
    return votes.value[(np.bincount(votes.case) == n_sources)[votes.case]].reshape(-1, n_sources)


def _pairs(sheet: Sheet, votes: Votes) -> list[Plot | Listing]:
    counts = np.bincount(votes.source)
    busiest = np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_SOURCES, (counts > 0).sum())])
    names = [sheet.answers.source_names[s] for s in busiest]
    votes = votes.take(np.isin(votes.source, busiest)).compared()
    places = votes._replace(source=np.searchsorted(busiest, votes.source))
    n_shared, near, kappas = pairwise(places, len(busiest), sheet.kind)
    kappas[n_shared < _LEAST_SHARED] = np.nan
    lines = [
        (names[i], names[j], int(n_shared[i, j]), float(near[i, j]), float(kappas[i, j]))
        for i, j in np.argwhere(np.triu(n_shared >= _LEAST_SHARED, 1))
    ]
    if not lines:
        return []
    lines.sort(key=lambda line: -np.nan_to_num(line[-1], nan=-np.inf))
    measure = {"labels": "kappa", "grades": "weighted kappa", "amounts": "concordance"}[sheet.kind]
    near_title = "typical difference" if sheet.kind == "amounts" else "same answer"
    titles = "source", "and", "cases", near_title, measure
    is_some = len(busiest) < np.count_nonzero(counts)
    among = f"Among the {len(busiest)} busiest sources. " if is_some else ""
    listing = Listing(
        PAIRS,
        dict(zip(titles, map(list, zip(*lines, strict=True)), strict=True)),
        f"{among}The closest pairs come first.",
    )
    if len(busiest) < 3:
        return [listing]
    extent = (-0.5, len(busiest) - 0.5) * 2
    image = Image(np.nan_to_num(kappas[::-1]), extent, measure, (-1.0, 1.0))
    caption = among + (
        "Two that share too few cases are shown as 0." if np.isnan(kappas).any() else ""
    )
    numbers = [str(k + 1) for k in range(len(names))]
    rows = [f"{name} ({number})" for name, number in zip(names, numbers, strict=True)]
    title = "Agreement between each two sources"
    return [listing, Plot(title, [image], "source", "", caption.strip(), numbers, rows[::-1])]


def pairwise(votes: Votes, n_sources: int, kind: str) -> tuple[Array, Array, Array]:
    """For each two sources: their shared cases, how near their answers are, and Cohen's kappa.

    Nearness is the share of equal answers, or for amounts the root of the mean squared difference.
    On a scale, kappa has quadratic weights, which makes it Lin's concordance too.
    """
    from scipy.sparse import csr_array

    def by_source(values: Array, rows: Array = votes.case) -> Any:
        return csr_array((values, (rows, votes.source)), (rows.max(initial=0) + 1, n_sources))

    ones = np.ones(len(votes.case))
    answered = by_source(ones)
    n = (answered.T @ answered).toarray()
    with np.errstate(divide="ignore", invalid="ignore"):
        if kind != "amounts":
            width = votes.value.max(initial=0) + 1
            said = by_source(
                ones, np.unique(votes.case * width + votes.value, return_inverse=True)[1]
            )
            near = (said.T @ said).toarray() / n
        if kind == "labels":
            columns = votes.source * width + votes.value
            given = csr_array((ones, (votes.case, columns)), (answered.shape[0], n_sources * width))
            uses = (answered.T @ given).toarray().reshape(n_sources, n_sources, width)
            observed, chance = 1 - near, 1 - np.einsum("ijl,jil->ij", uses, uses) / n**2
        else:
            x = votes.value - (votes.value.mean() if len(ones) else 0)
            mean, square = ((by_source(each).T @ answered).toarray() / n for each in (x, x**2))
            product = (by_source(x).T @ by_source(x)).toarray() / n
            observed = np.maximum(square + square.T - 2 * product, 0)
            chance = square + square.T - 2 * mean * mean.T
            near = np.sqrt(observed) if kind == "amounts" else near
        return n, near, np.where(chance > _ROUNDING, 1 - observed / chance, np.nan)
