"""A panel's busiest sources, watched as if each were a column."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from evframe.belief._sets import Array
from evframe.doubt._drift import Watch
from evframe.doubt._trials import Trials
from evframe.learning._answers import Amounts, Answers
from evframe.model._judge import BaseJudge
from evframe.prepare._features import Feature
from evframe.tasks.fuse._sheet import Sheet

_MOST_SOURCES = 30


def sources_watch(sheet: Sheet, judge: BaseJudge, labels: Array) -> Watch:
    """A source matters by its share of all the answers. Counts have no sources to watch."""
    answers, n_watched = sheet.answers, 0 if sheet.spec.layout == "counts" else _MOST_SOURCES
    shares = np.bincount(answers.source, minlength=len(answers.source_names)) / len(answers)
    busiest = np.argsort(-shares, kind="stable")[:n_watched]
    features = source_columns(answers, [answers.source_names[k] for k in busiest])
    columns = list(zip(features, shares[busiest].tolist(), strict=True))
    codes = judge.codes(labels)
    return Watch.fit(columns, codes, np.zeros(len(codes), bool), len(judge.names()), Trials())


def source_columns(answers: Answers | Amounts, names: Sequence[str]) -> list[Feature]:
    """What each of these sources prefers in each case, and a blank where it is silent."""
    if isinstance(answers, Amounts):
        kind, preferred, blank, labels = "number", answers.said.mu, np.nan, []
    else:
        preferred = answers.said.decide(on_undefined="vacuous").astype(np.int32)
        kind, blank, labels = "category", -1, [*map(str, answers.frame)]
    places, columns = {name: k for k, name in enumerate(answers.source_names)}, []
    for name in names:
        own = answers.source == places.get(name, -1)
        values = np.full(answers.n_cases, blank, preferred.dtype)
        values[answers.case[own]] = preferred[answers.which[own]]
        columns.append(Feature(name, kind, values, labels))
    return columns
