"""The built-in combination rules. Each takes all its sources at once, and works row by row."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from evframe._errors import TooLargeError
from evframe.belief._sets import Array, MassTable, add_columns, check_cells, mask_array, row_blocks
from evframe.belief.combining._conjunction import conjoin
from evframe.belief.combining._lattice import masses_of, weights_of

MAX_PCR6_CHOICES = 10_000_000
MAX_PCR6_WORK = 1_000_000_000


def dempster(sources: Sequence[MassTable], width: int) -> MassTable:
    """Products go to the intersection, and the masses that survive are rescaled to 1."""
    return conjoin(sources, width).survivors


def conjunctive(sources: Sequence[MassTable], width: int) -> MassTable:
    """Products go to the intersection, even when it is empty."""
    return conjoin(sources, width).unnormalized()


def disjunctive(sources: Sequence[MassTable], width: int) -> MassTable:
    """Products go to the union: the complement of the intersection of the complements."""
    full = _full(width)
    return conjunctive([source.negated(full) for source in sources], width).negated(full)


def yager(sources: Sequence[MassTable], width: int) -> MassTable:
    """The conjunctive rule, with the conflict moved to the frame."""
    table = conjunctive(sources, width)
    return table.without(0).plus(_full(width), table.column(0))


def dubois_prade(sources: Sequence[MassTable], width: int) -> MassTable:
    """Products go to the intersection, or to the union where that is empty."""
    full = _full(width)
    # A set beside its complement: one conjunction then tracks intersection and union together.
    doubled = [
        MassTable(mask_array((A | (A ^ full) << width for A in masks.tolist()), 2 * width), values)
        for masks, values in sources
    ]
    table = conjunctive(doubled, 2 * width)
    targets = ((A & full) or (A >> width) ^ full for A in table.masks.tolist())
    return table.moved_to(mask_array(targets, width))


def pcr6(sources: Sequence[MassTable], width: int) -> MassTable:
    """A conflicting product returns to the sets that made it, in proportion to their masses."""
    if len(sources) == 1:
        return sources[0]
    n_rows, sizes = len(sources[0].values), [len(source.masks) for source in sources]
    _check_pcr6(math.prod(sizes), n_rows, width)
    meets = reduce(lambda a, b: (a[:, None] & b).ravel(), (source.masks for source in sources))
    masks, place = np.unique(
        np.concatenate([meets, *(source.masks for source in sources)]), return_inverse=True
    )
    parts = []
    for rows in row_blocks(n_rows, len(meets)):
        masses = [source.values[rows] for source in sources]
        product, total = (_over_choices(op, masses) for op in (np.multiply, np.add))
        rate = np.where(meets == 0, product, 0) / np.where(total > 0, total, 1)
        returned = [
            mass * rate.reshape(len(mass), math.prod(sizes[:s]), sizes[s], -1).sum(axis=(1, 3))
            for s, mass in enumerate(masses)
        ]
        parts.append(add_columns(np.hstack([product, *returned]), place, len(masks)))
    return MassTable(masks, np.concatenate(parts)).without(0)


def cautious(sources: Sequence[MassTable], width: int) -> MassTable:
    """Each set keeps its largest weight of evidence, so shared evidence counts once."""
    masks, weights = _aligned([weights_of(source, width) for source in sources])
    return masses_of(MassTable(masks, weights.max(axis=0)), width)


def bold(sources: Sequence[MassTable], width: int) -> MassTable:
    """The disjunctive twin of the cautious rule."""
    full = _full(width)
    return cautious([source.negated(full) for source in sources], width).negated(full)


def mean(sources: Sequence[MassTable], width: int, shares: Array | None = None) -> MassTable:
    """The arithmetic mean of the masses, with weights if they are given."""
    masks = np.concatenate([source.masks for source in sources])
    values = np.hstack([source.values for source in sources])
    if shares is None:
        return MassTable(masks, values / len(sources)).moved_to(masks)
    return MassTable(masks, values * shares.repeat([len(s.masks) for s in sources])).moved_to(masks)


def murphy(sources: Sequence[MassTable], width: int, shares: Array | None = None) -> MassTable:
    """The mean, combined with itself by Dempster's rule once per source."""
    return dempster([mean(sources, width, shares)] * len(sources), width)


def evidential_reasoning(
    sources: Sequence[MassTable], width: int, shares: Array | None = None
) -> MassTable:
    """Each source keeps its weight's share, and the rest is left for the others to decide."""
    # Yang and Xu (2002). What a weight withholds goes to the frame plus one spare element.
    shares = np.full(len(sources), 1 / len(sources)) if shares is None else shares
    withheld = _full(width + 1)
    widened = [
        MassTable(mask_array(masks.tolist(), width + 1), share * values).plus(
            withheld, np.full(len(values), 1 - share)
        )
        for (masks, values), share in zip(sources, shares, strict=True)
    ]
    masks, values = dempster(widened, width + 1).without(withheld)
    return MassTable(mask_array(masks.tolist(), width), values / values.sum(axis=1, keepdims=True))


def lns(sources: Sequence[MassTable], width: int) -> MassTable:
    """Each set's pooled evidence is discounted by the share of the sources that back it."""
    masks, weights = _aligned([weights_of(source, width) for source in sources])
    backers = (weights > 0).sum(axis=0)
    share = backers / np.maximum(backers.sum(axis=1, keepdims=True), 1)
    pooled = weights.sum(axis=0)
    mass = share * -np.expm1(-pooled)
    with np.errstate(divide="ignore"):
        strong = -np.logaddexp(np.log1p(-share), np.log(share) - pooled)
    return masses_of(
        MassTable(masks, np.where(mass < 0.5, -np.log1p(-mass.clip(max=0.5)), strong)), width
    )


def _full(width: int) -> int:
    return (1 << width) - 1


def _aligned(tables: Sequence[MassTable]) -> tuple[Array, Array]:
    """The sets of all the tables, and a (table, row, set) array."""
    masks = np.unique(np.concatenate([table.masks for table in tables]))
    check_cells(len(tables) * len(tables[0].values), len(masks))
    values = np.zeros((len(tables), len(tables[0].values), len(masks)))
    for layer, table in zip(values, tables, strict=True):
        layer[:, np.searchsorted(masks, table.masks)] = table.values
    return masks, values


def _over_choices(op: np.ufunc, masses: Sequence[Array]) -> Array:
    """``op`` over one focal set from each source, for every such choice."""
    return reduce(lambda a, b: op(a[:, :, None], b[:, None, :]).reshape(len(a), -1), masses)


def _check_pcr6(choices: int, n_rows: int, width: int) -> None:
    limit = min(MAX_PCR6_CHOICES // (1 if width < 64 else 10), MAX_PCR6_WORK // max(n_rows, 1))
    if choices > limit:
        size = f"{choices:,}" if choices < 10**15 else f"about 2^{choices.bit_length() - 1}"
        raise TooLargeError(
            f"pcr6 visits every choice of one focal set per source. That is {size} choices, and "
            f"the limit here is {limit:,}. Shorten the sources with approximate(k), or use "
            "'lns' or 'murphy', which scale to many sources."
        )
