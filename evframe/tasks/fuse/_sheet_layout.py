"""Which columns of a sheet of opinions hold the cases, the sources and the answers."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from evframe._errors import InputError, listed
from evframe._messages import Message, Remedy
from evframe.prepare._features import distinct_cells
from evframe.tables._sources import is_case_name
from evframe.tables._table import Table
from evframe.tasks._roles import spelt_as_in
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse._answer_cells import read_answer

_SOURCE = "source|worker|rater|annotator|judge|sensor|doctor|grader|coder|expert|observer|reviewer"
_ANSWER = "set|answer|label|rating|response|vote|grade|diagnosis|verdict|opinion|class"
CONFIDENCE = "confidence|conf|certainty|probability|prob"
_MOST_LABELS = 200


def resolve_sheet(table: Table, spec: RunSpec) -> tuple[RunSpec, dict[str, str]]:
    """The spec with every role named, and why any column is left out.

    A sheet is long if it has a ``source`` column. The ``features`` of a wide one are its sources.
    """
    spec = spelt_as_in(table, spec)
    spec = replace(
        spec,
        source=spec.source and table[spec.source].name,
        answer=spec.answer and table[spec.answer].name,
    )
    taken = {spec.id, spec.target, spec.source, spec.answer, *spec.ignore}
    free = [name for name in table.names if name not in taken]
    source = spec.source or (
        None if spec.features else named(free, rf"({_SOURCE})([ _]?(id|name))?")
    )
    if spec.answer and not source:
        remedy = Remedy("Name the column of sources", spec={"source": None})
        raise InputError(Message(f"Nothing says who gave each answer in {spec.answer!r}.", remedy))
    free = [name for name in free if name != source]
    answer = spec.answer or (named(free, _ANSWER) if source else None)
    case = spec.id or _case_column(table, [name for name in free if name != answer], bool(source))
    free = [name for name in free if name not in (case, answer)]
    spec = replace(spec, id=case, source=source, answer=answer)
    if source is None:
        return _with_sources(table, spec, free)
    if case is None:
        text = f"{table.name} has a row for each answer, but no column says which case it is about."
        raise InputError(Message(text, Remedy("Name the column of cases", spec={"case": None})))
    if answer is None and len(free) == 1:
        return replace(spec, answer=free[0], features=()), {}
    numbers = [name for name in free if table[name].numbers is not None]
    used = (
        numbers
        if answer is None
        else [n for n in numbers if named([n], f"mass|reliability|{CONFIDENCE}")]
    )
    if answer is None and len(used) < 2:
        text = (
            f"No column of {table.name} holds the answers. It has {listed(map(repr, table.names))}."
        )
        raise InputError(Message(text, Remedy("Name the column of answers", spec={"answer": None})))
    left_out = dict.fromkeys(
        (name for name in free if name not in used), "it is no part of an answer"
    )
    return replace(spec, features=tuple(used)), left_out


def named(names: Sequence[str], pattern: str) -> str | None:
    return next((name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)), None)


def confidence_of(table: Table, source: str) -> str | None:
    """In a wide sheet, the column such as ``ann_confidence`` that goes with ``ann``."""
    return named(table.names, rf"{re.escape(source)}[ _.-]*\(?({CONFIDENCE})\)?")


def _case_column(table: Table, names: list[str], repeats: bool) -> str | None:
    found = next((n for n in names if is_case_name(n) or table[n].remark == "identifiers"), None)
    if found or not names:
        return found
    if repeats:
        first = names[0]
        return first if first == table.names[0] and not named([first], CONFIDENCE) else None
    column = next((table[name] for name in names if table[name].role == "id"), table[names[0]])
    most = max(len(distinct_cells(table[name])[1]) for name in names[-1:])
    distinct = len(distinct_cells(column)[1])
    if distinct == len(table) and len(names) > 2:  # in a short sheet, answers may all differ too
        others = set().union(*(_labels_in(table, name) for name in names if name != column.name))
        if not _labels_in(table, column.name) & others:
            return column.name
    many = distinct > most and (distinct == len(table) or distinct > 4 * most)
    return column.name if many else None


def _with_sources(table: Table, spec: RunSpec, free: list[str]) -> tuple[RunSpec, dict[str, str]]:
    if spec.features is not None:
        return replace(spec, features=tuple(table[name].name for name in spec.features)), {}
    paired = {confidence_of(table, name) for name in free}
    labels = {name: _labels_in(table, name) for name in free if name not in paired}
    left_out = {}
    for name, own in labels.items():
        others = [each for other, each in labels.items() if other != name and each]
        agreed = len(others) > 1 and any(a & b for a, b in itertools.combinations(others[:20], 2))
        if not own:
            left_out[name] = "empty"
        elif len(own) > _MOST_LABELS or (agreed and 2 * len(own & set().union(*others)) < len(own)):
            left_out[name] = "its values are not the other sources' answers"
    if not (sources := tuple(name for name in labels if name not in left_out)):
        raise InputError(f"{table.name} has no column of answers.")
    return replace(spec, features=sources), left_out


def _labels_in(table: Table, name: str) -> set[str]:
    found: set[str] = set()
    for text in distinct_cells(table[name])[1][:5000]:
        with suppress(InputError):  # it is named when the answers are read
            found |= {label.casefold() for labels, _ in read_answer(text) for label in labels}
    return found
