"""Answers as sparse matrices, whose size grows with the answers alone."""

from __future__ import annotations

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evframe.learning import Answers

Array: TypeAlias = NDArray[Any]


class Panel:
    """The answers that say something, by voice and by statement.

    A *voice* is one source on one case: its repeated answers share a weight of 1. A *statement* is
    one source giving one distinct answer, so that its likelihood is computed once.
    Tables of confusions are sources x said x true.
    """

    def __init__(self, answers: Answers) -> None:
        self.n_cases, self.n_sources = answers.n_cases, len(answers.source_names)
        self.n_classes = c = len(answers.frame)
        contour = answers.said.contour()
        # What an answer grants to every class alike is silence, and so is its empty set.
        named = contour - contour.min(axis=1, keepdims=True) if c > 1 else contour
        silence = answers.said.mass(frozenset()) + (contour - named)[:, 0]
        telling = (named.max(axis=1) > 1e-12)[answers.which]
        self.case, self.source, self.which = (
            np.asarray(column, dtype=np.int64)[telling]
            for column in (answers.case, answers.source, answers.which)
        )
        self.label = named.argmax(axis=1)[self.which]

        voices, self.voice = np.unique(self.source * self.n_cases + self.case, return_inverse=True)
        self.voice_source, self.voice_case = np.divmod(voices, self.n_cases)
        self.share = 1 / np.bincount(self.voice)[self.voice]

        statements, self._statement = np.unique(
            self.source * len(named) + self.which, return_inverse=True
        )
        source, which = np.divmod(statements, len(named))
        content = csr_array(named)[which].tocoo()
        self._silence = silence[which, None]
        self._names = csr_array(
            (content.data, (content.row, source[content.row] * c + content.col)),
            shape=(len(statements), self.n_sources * c),
        )

    @cached_property
    def n_voices(self) -> Array:
        """How many sources answered each case."""
        return np.bincount(self.voice_case, minlength=self.n_cases)

    @cached_property
    def voices(self) -> csr_array:
        """Sources x cases: each voice's position, counted from 1."""
        places = np.arange(1, len(self.voice_case) + 1)
        shape = self.n_sources, self.n_cases
        return csr_array((places, (self.voice_source, self.voice_case)), shape=shape)

    def heard(self, weights: Array) -> csr_array:
        """Cases x statements, given the weight of each voice."""
        values = self.share * weights[self.voice]
        shape = self.n_cases, len(self._silence)
        return csr_array((values, (self.case, self._statement)), shape=shape)

    def votes(self, heard: csr_array) -> Array:
        """Each class's share of the weighted answers to each case."""
        by_class = np.tile(np.eye(self.n_classes), (self.n_sources, 1))
        return normalized(heard @ (self._names @ by_class) + 1e-12, axis=1)

    def likelihoods(self, confusions: Array) -> Array:
        """Statements x true classes: the plausibility that the source meant what it said."""
        return self._names @ confusions.reshape(-1, self.n_classes) + self._silence

    def counts(self, truths: Array, confusions: Array) -> Array:
        """How often each source meant each label under each truth, given cases x true weights."""
        ratios = (self._statements @ truths) / self.likelihoods(confusions)
        return (self._names.T @ ratios).reshape(confusions.shape) * confusions

    def label_counts(self, truths: Array) -> Array:
        """The same, reading each answer as its most plausible label."""
        return (self._labels @ truths).reshape(self.n_sources, self.n_classes, -1)

    @cached_property
    def _statements(self) -> Any:
        return self.heard(np.ones(len(self.voice_case))).T

    @cached_property
    def _labels(self) -> Any:
        columns = self.source * self.n_classes + self.label
        shape = self.n_cases, self.n_sources * self.n_classes
        return csr_array((self.share, (self.case, columns)), shape=shape).T


def normalized(values: Array, axis: int) -> Array:
    return values / values.sum(axis=axis, keepdims=True)
