"""A panel's busiest sources, watched as if each were a column."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evframe.belief._sets import Array
from evframe.doubt._drift import Watch
from evframe.doubt._trials import Trials
from evframe.learning._answers import Answers
from evframe.prepare._features import Feature

_MOST_SOURCES = 30


def sources_watch(answers: Answers, labels: Array) -> Watch:
    """A source matters by its share of all the answers."""
    shares = np.bincount(answers.source, minlength=len(answers.source_names)) / len(answers)
    busiest = np.argsort(-shares, kind="stable")[:_MOST_SOURCES]
    features = source_columns(answers, [answers.source_names[k] for k in busiest])
    columns = list(zip(features, shares[busiest].tolist(), strict=True))
    return Watch.fit(columns, labels, np.zeros(len(labels), bool), len(answers.frame), Trials())


def source_columns(answers: Answers, names: Sequence[str]) -> list[Feature]:
    """What each of these sources prefers in each case, and a blank where it is silent."""
    preferred, columns = answers.said.decide(on_undefined="vacuous"), []
    places, labels = (
        {name: k for k, name in enumerate(answers.source_names)},
        [*map(str, answers.frame)],
    )
    for name in names:
        own, values = answers.source == places.get(name, -1), np.full(answers.n_cases, -1, np.int32)
        values[answers.case[own]] = preferred[answers.which[own]]
        columns.append(Feature(name, "category", values, labels))
    return columns
