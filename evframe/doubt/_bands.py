"""Amounts in a few bands, for whatever counts or balances rows by their kind."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._features import amount_text


class Bands(NamedTuple):
    edges: Array
    """The top of each band but the last."""

    @classmethod
    def of(cls, amounts: Array, count: int = 4) -> Bands:
        """Of equal size, as far as ties allow. Amounts that vary have two at least."""
        edges = np.quantile(amounts, np.arange(1, count) / count, method="lower")
        below_most = amounts.max(initial=amounts.min(), where=amounts < amounts.max())
        return cls(np.unique(np.minimum(edges, below_most)))

    def codes(self, amounts: Array) -> Array:
        """-1 for a blank."""
        return np.where(np.isnan(amounts), -1, np.searchsorted(self.edges, amounts))

    def names(self) -> list[str]:
        texts = [*map(amount_text, self.edges.tolist())]
        inner = (f"{low} to {high}" for low, high in pairwise(texts))
        return [f"up to {texts[0]}", *inner, f"above {texts[-1]}"]
