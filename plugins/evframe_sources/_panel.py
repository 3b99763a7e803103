"""Answers as sparse matrices, whose size grows with the answers alone."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evframe import MassArray
from evframe.learning import Answers

Array: TypeAlias = NDArray[Any]

_SCRAMBLING = 1e3
"""So that unlike answers do not add up to the same fingerprint."""


class Panel:
    """The answers that say something, by voice and by statement.

    A *voice* is one source on one case: its repeated answers share a weight of 1. A *statement* is
    one source giving one distinct answer, so that its likelihood is computed once.
    Tables of confusions are sources x said x true, and may have a last axis of folds.
    """

    def __init__(self, answers: Answers) -> None:
        self.n_cases, self.n_sources = answers.n_cases, len(answers.source_names)
        self.n_classes = c = len(answers.frame)
        self.is_anonymous = answers.anonymous
        contour = answers.said.contour()
        # What an answer grants to every class alike is silence, and so is its empty set.
        named = contour - contour.min(axis=1, keepdims=True) if c > 1 else contour
        silence = answers.said.mass(frozenset()) + (contour - named)[:, 0]
        telling = np.flatnonzero((named.max(axis=1) > 1e-12)[answers.which])
        key = np.asarray(answers.case, np.int64) * self.n_sources + np.asarray(answers.source)
        order = telling[np.argsort(key[telling], kind="stable")]
        self.case, self.source, self.which = (
            np.asarray(column, np.int64)[order]
            for column in (answers.case, answers.source, answers.which)
        )
        self._label_of = named.argmax(axis=1)
        self._starts = _starts(np.bincount(self.case, minlength=self.n_cases))

        new = np.diff(key[order], prepend=-1) > 0
        self.voice = np.cumsum(new) - 1
        self.voice_case, self.voice_source = self.case[new], self.source[new]
        self.share = (1 / np.bincount(self.voice))[self.voice]
        self.n_voices = np.bincount(self.voice_case, minlength=self.n_cases)

        statements, self._statement = distinct(self.source * len(named) + self.which)
        source, which = np.divmod(statements, len(named))
        self._speaker = source
        content = csr_array(named)[which].tocoo()
        self._silence = silence[which, None]
        self._boldness = _boldness(answers.said)[which]
        self._names = csr_array(
            (content.data, (content.row, source[content.row] * c + content.col)),
            shape=(len(statements), self.n_sources * c),
        )

    def boldest(self) -> Array:
        """For each source, the most that any of its answers puts on labels, from 0 to 1."""
        most = np.zeros(self.n_sources)
        np.maximum.at(most, self._speaker, self._boldness)
        return np.where(most > 0, most, 1)

    def rescale(self, boldest: Array) -> None:
        """Read each answer as a bet on labels, and a source's boldest as a plain label.

        How far to trust a source is learnt, so a confidence only weighs its answers against each
        other. One that never varies changes nothing.
        """
        kept = np.minimum(self._boldness / boldest[self._speaker], 1)
        self._names = csr_array(self._names.multiply((kept / self._names.sum(axis=1))[:, None]))
        self._silence = (1 - kept[:, None]) / self.n_classes
        self._names, self._silence = (a.astype(np.float32) for a in (self._names, self._silence))

    @property
    def is_plain(self) -> bool:
        """Whether every answer is one label, with no doubt."""
        return self._names.nnz == len(self._silence) and not self._silence.any()

    def fingerprints(self, names: Sequence[str]) -> Array:
        """A number for each case, equal for cases answered alike, in whatever order they came."""
        rng, rank = np.random.default_rng(0), np.argsort(np.argsort(np.array(names, dtype=str)))
        keys = rng.random((self.n_sources, self.n_classes))[rank * (not self.is_anonymous)].ravel()
        of_statement = (np.sin(self._names @ keys * _SCRAMBLING) * 2**40).astype(np.int64)
        sums = np.append(0, np.cumsum(of_statement[self._statement]))
        return np.diff(sums[self._starts])

    @cached_property
    def voices(self) -> csr_array:
        """Cases x sources: each voice's position, counted from 1."""
        places = np.arange(1, len(self.voice_case) + 1)
        shape = self.n_cases, self.n_sources
        return csr_array((places, self.voice_source, _starts(self.n_voices)), shape=shape)

    @cached_property
    def voices_by_source(self) -> csr_array:
        return self.voices.T.tocsr()

    @cached_property
    def label(self) -> Array:
        """Each answer's most plausible label."""
        return self._label_of[self.which]

    @cached_property
    def labels(self) -> csr_array:
        """Cases x (source, label): each voice's share for that label."""
        columns = self.source * self.n_classes + self.label
        shape = self.n_cases, self.n_sources * self.n_classes
        return csr_array((self.share, columns, self._starts), shape=shape)

    def heard(self, weights: Array) -> csr_array:
        """Cases x statements, given the weight of each voice."""
        shape = self.n_cases, len(self._silence)
        values = self.share * weights[self.voice]
        return csr_array((values, self._statement, self._starts), shape=shape)

    def votes(self, heard: csr_array) -> Array:
        """Each class's share of the weighted answers to each case."""
        by_class = np.tile(np.eye(self.n_classes), (self.n_sources, 1))
        return normalized(np.asfortranarray(heard @ (self._names @ by_class) + 1e-12), axis=1)

    def scores(self, heard: csr_array, confusions: Array, prior: Array) -> Array:
        """Cases x classes: the log of each class's prior times its likelihood."""
        # Stored by class, sums and maxima over a few classes are several times faster.
        return np.asfortranarray(heard @ np.log(self.likelihoods(confusions))) + np.log(prior)

    def likelihoods(self, confusions: Array) -> Array:
        """Statements x true classes: the plausibility that the source meant what it said."""
        return self._names @ confusions.reshape(self._names.shape[1], -1) + self._silence

    def counts(self, truths: Array, confusions: Array) -> Array:
        """How often each source meant each label under each truth, given cases x true weights."""
        ratios = (self._statements @ truths) / self.likelihoods(confusions)
        return (self._names.T @ ratios).reshape(confusions.shape) * confusions

    def label_counts(self, truths: Array) -> Array:
        """The same, reading each answer as its most plausible label."""
        return (self.labels.T @ truths).reshape(self.n_sources, self.n_classes, -1)

    def plain_counts(self, truths: Array) -> Array:
        """The same, taking what each answer bets on a label at its word."""
        return self._bets @ truths

    @cached_property
    def _bets(self) -> Any:
        return (self._statements.T @ self._names).astype(np.float32).T

    @cached_property
    def _statements(self) -> Any:
        return self.heard(np.ones(len(self.voice_case))).T


def _boldness(said: MassArray) -> Array:
    """How far each answer's bet is from an even one: 1 if it rules out some label."""
    c = len(said.frame)
    return (
        1 - c * said.pignistic(on_undefined="vacuous").min(axis=1) if c > 1 else np.ones(len(said))
    )


def normalized(values: Array, axis: int) -> Array:
    return values / values.sum(axis=axis, keepdims=True)


def distinct(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and each key's place among them. Small keys need no sort."""
    if keys.max(initial=0) > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    used = np.bincount(keys) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[keys]


def _starts(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths)])
