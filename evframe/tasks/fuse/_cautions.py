"""What in a sheet could make its verdicts mean something else than they seem to."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from evframe._errors import counted, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.learning._answers import Amounts, Answers
from evframe.prepare._features import distinct_cells
from evframe.tables._numbers import read_number
from evframe.tasks.fuse._column_names import TRUTH, all_named
from evframe.tasks.fuse._reshaping import parts_of
from evframe.tasks.fuse._sheet_layout import Layout

_CODES_FOR_BLANKS = (-1, -9, -99, -999, 99, 999, 9999)
_FAR = 2
"""A code lies so many times the range of the other answers away from them."""


def cautions(layout: Layout, answers: Answers | Amounts) -> Iterator[str]:
    if layout.spec.layout == "counts":
        return
    if layout.known_sources is not None:
        yield from _new_sources(set(layout.known_sources), answers)
        return
    yield from _codes_for_blanks(answers)
    yield from _unlike_questions(layout, answers)
    for name in all_named(answers.source_names, TRUTH)[: int(not layout.is_long)]:
        yield Message(
            f"{name!r} counts as one more source, but may hold the true answers.",
            Remedy("Take it as the truth", spec={"truth": name}),
        )


def unanswered(answers: Answers | Amounts, is_certain: Array) -> Iterator[str]:
    if len(silent := np.flatnonzero(np.bincount(answers.case, minlength=answers.n_cases) == 0)):
        names = listed(map(answers.case_name, silent.tolist()))
        so = "only the silence is evidence" if is_certain[silent].any() else "anything is possible"
        yield f"Nobody answered {counted(len(silent), 'case')}, so {so}: {names}."


def _new_sources(known: set[str], answers: Answers | Amounts) -> Iterator[str]:
    heard = (answers.source_names[source] for source in np.unique(answers.source))
    if new := [repr(name) for name in heard if name not in known]:
        yield (
            f"The model never met {counted(len(new), 'source')}, and takes each as typical of its "
            f"panel: {listed(new)}."
        )


def _codes_for_blanks(answers: Answers | Amounts) -> Iterator[str]:
    """Such as 99 among marks out of 10; or -1, unless it mirrors +1 on a scale."""
    if isinstance(answers, Amounts):
        said = answers.said.mu
    else:
        numbers = np.array([read_number(str(label)).point for label in answers.frame])
        said = numbers[answers.said.contour().argmax(axis=1)]
    for code in [code for code in _CODES_FOR_BLANKS if code in said]:
        is_code, others = (said == code)[answers.which], said[said != code]
        if len(set(others)) < 2:
            continue
        gap = max(others.min() - code, code - others.max())
        is_odd = not gap <= _FAR * np.ptp(others)  # also if the other answers are words
        if code == -1 and others.min() >= 0:
            pairs = np.unique((answers.source * len(said) + answers.which)[~is_code])
            are_rules = len(pairs) < 1.5 * len(answers.source_names)
            is_odd = are_rules or others.max() > 1 or is_code.mean() > 1 / 2
        if is_odd:
            yield Message(
                f"{code} counts as an answer, and is {is_code.mean():.0%} of them. But it may mean "
                "no answer.",
                Remedy("Read it as a blank", options={"missing_words": [str(code)]}),
            )


def _unlike_questions(layout: Layout, answers: Answers | Amounts) -> Iterator[str]:
    if isinstance(answers, Amounts) or not (parts := parts_of(layout.table, layout.spec.id)):
        return
    assert layout.spec.id
    cases, (question, names) = (
        distinct_cells(layout.table[n]) for n in (layout.spec.id, parts[-1])
    )
    of_case = question[np.unique(cases[0], return_index=True)[1]]
    is_given = np.zeros((len(names), len(answers.frame)), dtype=bool)
    is_given[of_case[answers.case], answers.said.contour().argmax(axis=1)[answers.which]] = True
    is_given = is_given[is_given.any(axis=1)]
    if not (is_given @ is_given.T).all():
        yield (
            f"The questions in {parts[-1]!r} have different answers, which makes the sources seem "
            "to agree more than they do. Fuse each question in a sheet of its own."
        )
