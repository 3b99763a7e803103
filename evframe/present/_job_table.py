"""A job's result table: the user's own columns, the answers, the masses, and later additions."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from evframe.belief._sets import Array
from evframe.prepare._features import distinct_cells
from evframe.present._answer import Answer
from evframe.present._review import Review
from evframe.tables._table import Column
from evframe.tasks.fuse._cases import TRUTH

Decided = Mapping[int, str] | None

_MORE_THAN_A_NUMBER = re.compile(r"[<>≤≥]|0\d|.*\d:\d")
MEANINGS = {
    "label": "The best single answer.",
    "status": "certain: act on the label. ambiguous: it is one of could_be. outlier: it is unlike "
    "the rows of every group. dropped: it had blanks, and those rows were left out.",
    "could_be": "Every answer that it could be, with | between them.",
    "confidence": "The chance that the label is right.",
    "outlier_score": "How strange the row is. Higher is stranger.",
    "unusual_in": "The columns that make an outlier one.",
    "action": "The answer of least expected cost, or ask: hand it to a person.",
    "expected_cost": "What that action is expected to cost.",
    "conflict": "How much the sources contradict each other, from 0 to 1.",
    "answers": "How many answers the case has.",
    "dissenting": "The sources that prefer another answer, with | between them.",
    "why": "Why it is not certain. close call: the answers are about as likely. little evidence: "
    "too little is known of such cases. blanks: it lacks values that matter. unlike the rest: it "
    "is an outlier.",
    "would_help": "What could settle it.",
    "action_may_change": "Whether another action would cost less, were the true chances elsewhere "
    "between belief and plausibility.",
    "reasons": "The cells that weighed most, and the answers that they speak for.",
    "final_answer": "A person's decision, or else the model's answer if that needs no person.",
    "decided_by": "person or model; blank if the row is still open.",
    "estimate": "The mean of the grades, weighted by their chances.",
    "low": "The lowest grade that it could be.",
    "high": "The highest grade that it could be.",
    "p": "The chance of this answer.",
    TRUTH: "The true answer, where it was given.",
}
_OF_AMOUNTS = {
    "label": "The estimate, rounded as the answers are.",
    "estimate": "The best single amount.",
    "low": "The lower end of its interval.",
    "high": "The upper end of its interval.",
    "could_be": "Its interval.",
    "dissenting": "The sources that are far from the estimate, with | between them.",
    "status": "certain: use the estimate as it is. ambiguous: it may be off by more than the "
    "tolerance. usual: no tolerance was given. outlier: it is unlike the rows that were learnt. "
    "dropped: it had blanks, and those rows were left out.",
    "confidence": "The chance that the estimate is within the tolerance.",
    "bel(above)": "The belief that the amount is above the limit: the level of the widest interval "
    "that lies wholly above it.",
    "p(above)": "The chance that the amount is above the limit.",
    "pl(above)": "Its plausibility: 1 less the belief that it is not.",
}
_MASS_MEANINGS = {
    "bel": "Belief: the support that is surely for this answer.",
    "pl": "Plausibility: all the support that is not against this answer.",
    "m": "The mass of evidence for exactly this set. * is all answers, and {} is none.",
    "set": "A set with one of the row's largest masses. * is all answers, and {} is none.",
    "mass": "The mass of evidence for that set.",
}


class _Parts(NamedTuple):
    own: dict[str, Array]
    answers: dict[str, Array]
    masses: dict[str, Array]
    later: dict[str, Array]
    """They give way to a column of the user's that has their name."""


def job_columns(
    findings: Answer, *, as_written: bool = False, with_masses: bool = True, decided: Decided = None
) -> dict[str, Array]:
    own, answers, masses, later = _parts(findings, as_written, decided)
    return own | answers | (masses if with_masses else {}) | later


def job_frame(findings: Answer, source: Any = None) -> Any:
    import pandas as pd

    own, answers, masses, later = _parts(findings, as_written=False)
    if source is None or len(source) != len(answers["status"]):
        return pd.DataFrame(own | answers | masses | later)
    ours = pd.DataFrame(answers | masses | later, index=source.index)
    clashes = {name: _free_name(name, {*ours, *source}) for name in source if name in ours}
    return pd.concat([source.rename(columns=clashes), ours], axis=1)


def job_sheets(
    findings: Answer, *, with_masses: bool = True, decided: Decided = None
) -> dict[str, dict[str, Array]]:
    """A workbook that can go to a colleague as it is."""
    own, answers, masses, later = _parts(findings, False, decided)
    answers, masses = answers | later, masses if with_masses else {}
    spec, key = findings.result.spec, findings.result.spec.id
    names = {key: own[key]} if key in own else {"row": np.arange(1, len(answers["status"]) + 1)}
    used = dict.fromkeys(spec.features or (), "Used.")
    used |= {name: f"Not used: {why}." for name, why in findings.result.left_out.items()}
    roles = {
        spec.group: "Rows with the same value were held out together.",
        spec.time: "Each row was judged by earlier ones.",
        spec.weight: "How much each row counts.",
        spec.id: "It names the rows.",
        spec.target: "The true answer.",
        spec.labels: "Known labels.",
    }
    used |= {name: meaning for name, meaning in roles.items() if name}
    meanings = {name: f"Your own column. {used.get(name, 'Not used.')}" for name in own}
    known = MEANINGS | (_OF_AMOUNTS if findings.result._intervals else {})
    meanings |= {name: known.get(name) or known[name.split("(")[0].strip()] for name in answers}
    meanings["status"] += f" {' '.join([*findings._first_words(), findings.promise()])}"
    meanings |= {name: _MASS_MEANINGS[name.replace("_", "(").split("(")[0]] for name in masses}
    sheets = ["Result"] * (len(own) + len(answers)) + ["Masses"] * len(masses)
    about = {"column": [*meanings], "sheet": sheets, "meaning": [*meanings.values()]}
    return {
        "Result": own | answers,
        **({"Masses": {**names, **masses}} if masses else {}),
        "About the columns": {name: np.array(cells, dtype=object) for name, cells in about.items()},
    }


def _parts(findings: Answer, as_written: bool, decided: Decided = None) -> _Parts:
    table, result = findings.table, findings.result
    names, rows = findings.task.own_columns(table, result)
    answers, later = findings.task.answer_columns(result, findings._answer_columns())
    masses = findings._evidence_columns()
    if result.spec.target in names:
        answers.pop(TRUTH, None)
    later |= findings._later_columns() if result._judged else {}
    if result._judged and decided is not None:
        later |= Review(findings).final_columns(decided)
    later = {_free_name(name, names, "result"): cells for name, cells in later.items()}
    if len(rows) > len(result.rows):
        answers, masses, later = (
            spread(c, result.rows, len(rows)) for c in (answers, masses, later)
        )
    exact = as_written and table.options.decimal != ","
    taken, own = {*answers, *masses}, {}
    for name in names:
        free = _free_name(name, {*taken, *names}) if name in taken else name
        are_codes = name in (*result.spec.categories, result.spec.target, result.spec.labels)
        own[free] = _own_cells(table[name], exact, are_codes)[rows]
    return _Parts(own, answers, masses, later)


def _free_name(name: str, taken: Collection[str], suffix: str = "input") -> str:
    while name in taken:
        name = f"{name} ({suffix})"
    return name


def _own_cells(column: Column, as_written: bool, are_codes: bool) -> Array:
    """Numbers stay numbers, unless that would lose something: a zero, a mark or a word."""
    numbers, spelt = column.numbers, isinstance(column.source, np.ndarray)
    if numbers is None or len(column.bad) or column.doubt or (spelt and as_written):
        return column.text
    if spelt and any(map(_MORE_THAN_A_NUMBER.match, set(column.text))):
        return column.text
    if are_codes and len(distinct_cells(column)[1]) > len(np.unique(numbers)):
        return column.text
    present = numbers[~np.isnan(numbers)]
    if (present % 1).any():
        return numbers
    if np.abs(present).max(initial=0) >= 2**53:
        return column.text
    return (
        numbers.astype(np.int64)
        if len(present) == len(numbers)
        else _with_blanks(numbers, as_written)
    )


def _with_blanks(whole: Array, as_written: bool) -> Array:
    """In a text file, 7 must not become 7.0 because another cell is blank."""
    if not as_written:
        return whole
    return np.where(np.isnan(whole), np.array(None), np.nan_to_num(whole).astype(np.int64))


def spread(columns: Mapping[str, Array], rows: Array, n_rows: int) -> dict[str, Array]:
    """With a line for each row of the table, those that were dropped too."""
    if len(rows) == n_rows:
        return dict(columns)
    full = {}
    for name, values in columns.items():
        blank = "dropped" if name == "status" else "" if values.dtype == object else np.nan
        full[name] = np.full(n_rows, blank, dtype=values.dtype)
        full[name][rows] = values
    return full
