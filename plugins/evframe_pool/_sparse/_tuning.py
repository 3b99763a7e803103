"""How much say each block of terms gets, and what it tells of rows that it has not learnt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from evframe_pool._encoding import Array

_STEP = 3.0
_LEAST_PRIOR, _MOST_PRIOR = 0.01, 10.0
_ROWS_TO_JUDGE = 1500
_MOST_ROWS_TO_TUNE = 20_000
_BEYOND_CHANCE = 2.0
"""A block must lower the held-out loss by so many standard errors, or it is left out."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Blocks of terms side by side, with the targets and the folds to try them on."""

    rows: Any
    blocks: Array
    """The block of each term. The last term is the constant, and is a block of its own."""
    targets: Array
    hinge: bool
    folds: Sequence[tuple[Array, Array]]

    @classmethod
    def of(cls, blocks: Sequence[Any], targets: Array, *rest: Any) -> Trial:
        blocks = [*blocks, sparse.csr_matrix(np.ones((len(targets), 1)))]
        owners = np.arange(len(blocks)).repeat([block.shape[1] for block in blocks])
        rows = sparse.hstack(blocks, format="csr", dtype=np.float32)
        return cls(rows, owners, np.ascontiguousarray(targets, np.float32), *rest)

    def weights(self, priors: Array, learnt: Array) -> Array:
        from evframe_pool._sparse._descent import solve

        return solve(self.rows, self.targets, learnt, np.append(priors, 1)[self.blocks], self.hinge)

    def priors(self, n_optional: int) -> Array:
        """The prior variance of each block's weights. The first few are 0 unless they help."""
        priors = np.ones(self.blocks[-1])
        losses = self._losses(priors)
        used = np.bincount(self.blocks, minlength=len(priors)) > 0
        for block in np.flatnonzero(used[: len(priors)]).tolist():
            priors, losses = self._climbed(priors, losses, block)
        for block in range(n_optional):
            without = np.where(np.arange(len(priors)) == block, 0, priors)
            gains = (other := self._losses(without)) - losses
            if gains.sum() <= _BEYOND_CHANCE * gains.std() * np.sqrt(len(gains)):
                priors, losses = without, other
        return priors

    def _climbed(self, priors: Array, losses: Array, block: int) -> tuple[Array, Array]:
        """With this block's prior moved down, or else up, for as long as the loss falls."""
        for factor in (1 / _STEP, _STEP):
            start = priors
            while _LEAST_PRIOR <= priors[block] * factor <= _MOST_PRIOR:
                moved = np.where(np.arange(len(priors)) == block, priors * factor, priors)
                if (found := self._losses(moved)).sum() >= losses.sum():
                    break
                priors, losses = moved, found
            if priors is not start:
                break
        return priors, losses

    def _losses(self, priors: Array) -> Array:
        margins = [self.rows[held] @ self.weights(priors, learnt) for learnt, held in self._some]
        targets = self.targets[np.concatenate([held for _, held in self._some])]
        return _losses_of(np.concatenate(margins), targets, self.hinge)

    @cached_property
    def _some(self) -> list[tuple[Array, Array]]:
        """Enough of the folds to tell two settings apart; the last first, as it may learn most."""
        chosen, n_judged = [], 0
        for learnt, held in reversed(self.folds):
            if n_judged < _ROWS_TO_JUDGE:
                step = 1 + len(learnt) // _MOST_ROWS_TO_TUNE
                chosen.append((np.random.default_rng(0).permutation(learnt)[::step], held))
                n_judged += len(held)
        return chosen


def _losses_of(margins: Array, targets: Array, hinge: bool) -> Array:
    """Each row's squared error; or for classes, its log loss at the best sharpness."""
    if not hinge:
        return np.asarray(((margins - targets) ** 2).sum(axis=1), float)
    codes = of_each_class(targets).argmax(axis=1)
    return _log_losses(sharpness(margins, codes) * of_each_class(margins), codes)


def sharpness(margins: Array, codes: Array) -> float:
    """The factor that makes held-out margins into logits. A slight penalty keeps it finite."""
    scores = of_each_class(margins)

    def loss(factor: float) -> float:
        return float(_log_losses(factor * scores, codes).sum() + factor**2 / 50)

    return float(minimize_scalar(loss, bounds=(0, 30), options={"xatol": 0.01}).x)


def of_each_class(margins: Array) -> Array:
    """Two classes share one margin, which is that of the second."""
    return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins


def _log_losses(logits: Array, codes: Array) -> Array:
    return np.asarray(-log_softmax(logits, axis=1)[np.arange(len(codes)), codes], float)
