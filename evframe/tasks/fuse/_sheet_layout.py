"""Which columns of a sheet of opinions hold the cases, the sources and the answers."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evframe._errors import InputError, check_choice, listed
from evframe._messages import Message, Remedy
from evframe.belief._sets import Array
from evframe.prepare._features import distinct_cells
from evframe.tables._identifiers import COUNTER, IDENTIFIERS
from evframe.tables._table import Column, Table, loose_name
from evframe.tasks._roles import spelt_as_in
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse import _column_names as called
from evframe.tasks.fuse._answer_cells import ROUNDING
from evframe.tasks.fuse._column_names import all_named, confidence_columns, named
from evframe.tasks.fuse._panel_columns import (
    Panel,
    agreement_both_ways,
    as_counts,
    look_like_counts,
)
from evframe.tasks.fuse._reshaping import AND, CASE, is_turned, parts_of, reshaped

LAYOUTS = ("wide", "long", "transposed", "counts")
SHARE_COLUMN = re.compile(
    r"(?:[pm]|prob|probability)(?:\((?P<a>.+)\)|[_ ](?P<b>.+))", re.IGNORECASE
)
_SAMPLE = 100_000
_OFTEN = 0.1
"""The share of the rows that must repeat, for a column to be sought that tells them apart."""
_MOST_QUESTIONS = 50
_LEAST_TURNED, _CLEARLY_MORE, _NO_AGREEMENT = 5, 0.25, 0.1
_AS = {
    "wide": Remedy("Take each column as a source", spec={"layout": "wide"}),
    "transposed": Remedy("Take each row as a source", spec={"layout": "transposed"}),
    "counts": Remedy("Take them as counts", spec={"layout": "counts"}),
}


def _first_codes(column: Column) -> Array:
    """Equal cells get equal codes. Whole numbers need not be spelt out for that, which is slow."""
    import pandas as pd

    if column.numbers is not None and not len(column.bad):
        numbers = column.numbers[:_SAMPLE]
        if (numbers % 1 == 0).all() and np.abs(numbers).max() < 2**53:
            return pd.factorize(numbers)[0]
    return distinct_cells(column)[0][:_SAMPLE]


def _lacking(text: str, role: str) -> InputError:
    return InputError(Message(text, Remedy(f"Name the column of {role}s", spec={role: None})))


@dataclass
class Layout:
    """It works out every role of its ``spec``, for its ``table``, which it may reshape.

    The ``features`` are the sources of a wide sheet, the labels of a table of counts, and the
    further parts of an answer in a long one.
    """

    table: Table
    spec: RunSpec
    known_sources: Collection[str] | None = None
    """A model's. They are sources whatever they say, and nothing is guessed from the answers."""
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _coded: dict[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.spec.layout is not None:
            check_choice("layout", self.spec.layout, LAYOUTS)
        if self.spec.layout == "transposed":
            self._turn()
            return
        self.table = reshaped(self.table, self.spec)
        self.spec = spelt_as_in(self.table, self.spec)
        source, answer = (n and self.table[n].name for n in (self.spec.source, self.spec.answer))
        self._set(source=source, answer=answer)
        if self.spec.layout in ("wide", "counts") and (source or answer):
            raise InputError("Only a long sheet has a column of sources, and one of answers.")
        if self.spec.layout == "long" or source or answer or self._has_source_column():
            self._long()
        else:
            self._wide()

    @property
    def is_long(self) -> bool:
        return self.spec.layout == "long"

    def _set(self, **roles: Any) -> None:
        self.spec = replace(self.spec, **roles)

    @property
    def _free(self) -> list[str]:
        spec = self.spec
        taken = {spec.id, spec.target, spec.source, spec.answer, *spec.ignore}
        taken |= {*parts_of(self.table, spec.id)}
        return [name for name in self.table.names if name not in taken]

    def _codes(self, name: str) -> Array:
        if name not in self._coded:
            self._coded[name] = _first_codes(self.table[name])
        return self._coded[name]

    def _repeats(self, *names: str) -> float:
        """The share of the rows that repeat an earlier one in these columns."""
        keys = np.zeros(min(len(self.table), _SAMPLE), dtype=np.int64)
        for name in names:
            keys = np.unique(keys * _SAMPLE + self._codes(name), return_inverse=True)[1]
        return 1 - (int(keys.max()) + 1) / len(keys)

    # A row for each answer

    def _has_source_column(self) -> bool:
        return not (self.spec.layout or self.spec.features) and self._source_column() is not None

    def _source_column(self) -> str | None:
        """Not a source that is merely called Expert, nor the names of a turned sheet's rows."""
        free = self._free
        cases = [self.spec.id] if self.spec.id else all_named(free, *called.CASES)
        has_answers = named(free, *called.ANSWERS) or any(map(SHARE_COLUMN.fullmatch, free))
        cases_repeat = any(self._repeats(name) for name in cases or free[:1])
        for name in all_named(free, called.SOURCE):
            if loose_name(name) in map(loose_name, self.known_sources or ()):
                continue
            if cases_repeat and (cases or name != free[0]):
                return name
            if Panel(self.table, free).fits(name) and not has_answers:
                continue
            if has_answers or cases or self._repeats(name):
                return name
        may_lead = cases or (has_answers and len(free) == 3)
        people = (name for name in all_named(free, called.PERSON) if name != free[0] or may_lead)
        if cases_repeat and (has_answers or len(free) == 3):
            return next((name for name in people if self._repeats(name)), None)
        return None

    def _long(self) -> None:
        is_guessed = not (self.spec.source and self.spec.answer)
        self._set(layout="long", source=self.spec.source or self._source_column())
        if not self.spec.source:
            where = f" in {self.spec.answer!r}" if self.spec.answer else ""
            raise _lacking(f"Nothing says who gave each answer{where}.", "source")
        self._set(id=self.spec.id or self._case_of_answers())
        if self.spec.id is None:
            raise _lacking(
                f"{self.table.name} has a row for each answer, but no column says which case it "
                "is about.",
                "case",
            )
        self._set(answer=self.spec.answer or self._answer_column())
        numbers = [name for name in self._free if self.table[name].numbers is not None]
        if self.spec.answer is None:
            used = [name for name in numbers if SHARE_COLUMN.fullmatch(name)] or numbers
        else:
            used = all_named(numbers, f"mass|reliability|{called.CONFIDENCE}")
        self._set(features=tuple(used))
        others = [name for name in self._free if name not in used]
        if not named(used, "mass") and (question := self._divider(others, self.spec.source)):
            self._by_question(question)
        unused = (name for name in self._free if name not in used)
        self.left_out = dict.fromkeys(unused, "no part of an answer")
        if is_guessed and (spec := self.spec).answer:
            self.notes.append(
                f"Each row is taken as an answer ({spec.answer!r}) by a source ({spec.source!r}) "
                f"on a case ({spec.id!r})."
            )

    def _case_of_answers(self) -> str | None:
        free = [name for name in self._free if not named([name], *called.ANSWERS[:2])]
        names = all_named(free, *called.CASES)
        names += [name for name in free if self.table[name].remark.startswith(IDENTIFIERS)]
        leading = (name for name in free[:1] if name in self.table.names[:2])
        names += [name for name in leading if not named([name], called.CONFIDENCE, "mass")]
        names = [name for name in names if not SHARE_COLUMN.fullmatch(name)]
        return next((name for name in names if self._repeats(name)), names[0] if names else None)

    def _answer_column(self) -> str | None:
        """``None`` if the answers are probabilities, in several columns."""
        free = self._free
        if len(free) == 1:
            return free[0]
        usable = [name for name in free if self.table[name].remark != "empty"]
        open_names = [name for name in usable if not named([name], called.BOOKKEEPING)]
        varying = [name for name in open_names if self._varies_as_answers_do(name)]
        for names in (varying, open_names):
            for pattern in called.ANSWERS:
                if found := all_named(names, pattern):
                    return self._only(found[:1] if pattern in called.ANSWERS[:2] else found)
            if self._are_shares([name for name in usable if self.table[name].numbers is not None]):
                return None
            if varying:
                return self._only(varying)
        raise _lacking(
            f"No column of {self.table.name} holds the answers. It has "
            f"{listed(map(repr, self.table.names))}.",
            "answer",
        )

    def _varies_as_answers_do(self, name: str) -> bool:
        """Among the rows of a case, and among those of a source."""
        assert self.spec.id
        assert self.spec.source
        return self.table[name].kind != "date" and all(
            self._repeats(role, name) < self._repeats(role)
            for role in (self.spec.id, self.spec.source)
        )

    def _are_shares(self, names: Sequence[str]) -> bool:
        if sum(bool(SHARE_COLUMN.fullmatch(name)) for name in names) > 1:
            return True
        if len(names) < 2:
            return False
        total = np.median(np.nansum([self.table[name].numbers for name in names], axis=0))  # type: ignore[arg-type]
        return bool(0 < total <= 1 + ROUNDING or abs(total / 100 - 1) <= ROUNDING)

    def _only(self, names: Sequence[str]) -> str:
        if len(names) > 1:
            text = f"The answers could be in {listed(map(repr, names))}. Fuse one at a time."
            remedies = (Remedy(f"Take {name!r}", spec={"answer": name}) for name in names[:4])
            raise InputError(Message(text, *remedies))
        return names[0]

    # Several questions about each item

    def _divider(self, names: Sequence[str], source: str | None = None) -> str | None:
        """The column that tells apart the rows of one case and source, unless it counts rounds."""
        if self.spec.id is None or self.known_sources is not None:
            return None
        keys = [*filter(None, (self.spec.id, source))]
        if (repeats := self._repeats(*keys)) < _OFTEN:
            return None
        for name in all_named(names, called.QUESTION, called.OCCASION, ".*"):
            is_few = not source or self._codes(name).max() < _MOST_QUESTIONS
            if (
                is_few
                and self._repeats(name) >= 1 / 2
                and self._repeats(*keys, name) < repeats / 10
            ):
                is_round = named([name], called.OCCASION) or self.table[name].kind == "date"
                return None if is_round else name
        return None

    def _by_question(self, question: str) -> None:
        item = self.spec.id
        self._set(id=f"{item}{AND}{question}")
        self.table = reshaped(self.table, self.spec)
        self.notes.append(
            Message(
                f"Each {item!r} has several rows, which {question!r} tells apart. So there is a "
                "case for each item and question.",
                Remedy("Take them as repeated answers", spec={"ignore": [question]}),
            )
        )

    # A column for each source, or for each label

    def _wide(self) -> None:
        if self.spec.features is not None:
            sources = [self.table[name].name for name in self.spec.features]
            others = [name for name in self._free if name not in sources]
            self._set(id=self.spec.id or self._case_of_rows(others, sources))
            self._set(layout=self.spec.layout or "wide", features=tuple(sources))
            return
        known = {loose_name(name) for name in self.known_sources or ()}
        paired = set(confidence_columns(self._free).values())
        free = [name for name in self._free if name not in paired]
        unknown = [name for name in free if loose_name(name) not in known]
        given_case = self.spec.id
        self._set(id=self.spec.id or self._case_of_rows(unknown, free))
        free = [name for name in self._free if name not in paired]
        if self.known_sources is not None:
            sources = free
        elif self._are_counts(free):
            sources = [name for name in free if name not in self.left_out]
        else:
            sources = self._sources_among(free)
            if not (self.spec.layout or given_case) and self._are_in_rows(sources):
                self._set(id=None, layout="transposed")
                self._turn()
                return
        if not sources:
            raise InputError(f"{self.table.name} has no column of answers.")
        self._set(layout=self.spec.layout or "wide", features=tuple(sources))

    def _case_of_rows(self, names: Sequence[str], panel: Sequence[str]) -> str | None:
        """The one of these columns that names the rows, and is no source like the ``panel``."""
        table = self.table
        marked = (name for name in names if table[name].remark in (IDENTIFIERS, COUNTER))
        if found := named(names, called.CASES[0]) or next(marked, None):
            return found
        if not names:
            return None
        name = next((name for name in names if table[name].role == "id"), names[0])
        if self.known_sources is not None:
            return name if name == table.names[0] or table[name].role == "id" else None
        others = [each for each in panel if each != name]
        if not others:
            return None
        numbers = table[name].numbers
        if numbers is not None and len(table) > 2 and (numbers == np.arange(len(table)) + 1).all():
            return name
        columns = Panel(table, [name, *others])
        distinct, most = (int(self._codes(each).max()) + 1 for each in (name, others[-1]))
        if columns.cells[name].amounts is not None and columns.fits(name):
            return None
        is_unique = not self._repeats(name)
        if is_unique and len(others) > 1 and not columns.fits(name):
            return name  # in a short sheet, answers may all differ too
        return name if distinct > most and (is_unique or distinct > 4 * most) else None

    def _sources_among(self, free: Sequence[str]) -> list[str]:
        panel = Panel(self.table, free)
        if divider := self._divider(free):
            others = [name for name in free if name != divider]
            if sum(map(Panel(self.table, others).fits, others)) < 2:
                self._doubt_long(divider, others)
            self._by_question(divider)
            panel = Panel(self.table, others)
        if panel.shares_nothing() and not self.spec.layout:
            text = (
                f"No two columns of {self.table.name} have an answer in common, so they are hardly "
                f"sources: {listed(map(repr, free))}."
            )
            named_source = Remedy(
                "If each row is an answer, name its source", spec={"source": None}
            )
            raise InputError(Message(text, named_source, _AS["wide"]))
        self.left_out = panel.strangers()
        sources = [name for name in panel.cells if name not in self.left_out]
        summaries = all_named(sources, called.SUMMARY)
        if len(sources) - len(summaries) > 1:
            self.left_out |= dict.fromkeys(summaries, "it sums up the others")
        return [name for name in sources if name not in self.left_out]

    def _doubt_long(self, source: str, others: Sequence[str]) -> None:
        if self.spec.layout or not others:
            return
        roles = {"source": source, "answer": others[0] if len(others) == 1 else None}
        raise InputError(
            Message(
                f"Each {self.spec.id!r} has several rows, so {self.table.name} may have a row for "
                f"each answer, with the sources in {source!r}.",
                Remedy("Read it so", spec=roles),
                _AS["wide"],
            )
        )

    def _are_counts(self, free: Sequence[str]) -> bool:
        if self.spec.layout not in (None, "counts"):
            return False
        names = [name for name in free if self.table[name].numbers is not None]
        left_out = dict.fromkeys((name for name in free if name not in names), "it holds no counts")
        counts = as_counts(self.table, names) if len(names) > 1 else None
        if counts is not None and len(names) > 2:
            is_total = (2 * counts == counts.sum(axis=1, keepdims=True)).all(axis=0)
            left_out |= dict.fromkeys(np.array(names)[is_total].tolist(), "it is the total")
            counts = counts[:, ~is_total]
        if self.spec.layout is None:
            if counts is None or not (verdict := look_like_counts(counts))[1]:
                return False
            if not verdict[0]:
                text = (
                    f"The columns {listed(map(repr, names), 4)} may be labels, with how many "
                    "sources gave each; or they may be sources."
                )
                raise InputError(Message(text, _AS["counts"], _AS["wide"]))
            text = "The rows have equal totals, so each column is taken as the count of a label."
            self.notes.append(Message(text, _AS["wide"]))
        self.left_out = left_out
        self._set(layout="counts")
        return True

    # A row for each source

    def _are_in_rows(self, columns: Sequence[str]) -> bool:
        """By the names, where the answers bear them out. Either alone leaves it in doubt."""
        if len(columns) < 2 or len(self.table) < 2 or AND in (self.spec.id or ""):
            return False
        others = [name for name in self.table.names if name not in columns]
        if named(others, called.CASES[0]):
            return False
        asks = 2 * sum("?" in name for name in columns) > len(columns)
        is_named = bool(named(others, called.SOURCE, called.RESPONDENT)) or asks
        if not is_named and len(columns) < _LEAST_TURNED:
            return False
        by_rows, by_columns = agreement_both_ways(self.table, columns)
        if is_named and not by_rows > max(by_columns, _NO_AGREEMENT):
            return True
        varied = sum(self._codes(name).max() > 1 for name in columns[:_MOST_QUESTIONS])
        are_rules = not varied and any((self.table[name].text == "").any() for name in columns)
        seems_so = by_rows < _NO_AGREEMENT and by_columns > by_rows + _CLEARLY_MORE
        stems = {re.sub(r"[\W_]*\d+$", "", name) for name in columns}
        if not is_named and (are_rules or not seems_so or named(stems, called.SOURCE)):
            return False
        raise InputError(
            Message(
                f"The sources of {self.table.name} may be its rows or its columns. Answers agree "
                f"with an alpha of {by_columns:.2f} down a column, and {by_rows:.2f} along a row.",
                _AS["transposed"],
                _AS["wide"],
            )
        )

    def _turn(self) -> None:
        table, spec, left_out = self.table, self.spec, dict[str, str]()
        if not is_turned(table):
            ignored = {table[name].name for name in spec.ignore if table._has(name)}
            free = [name for name in table.names if name not in ignored]
            panel = Panel(table, free)
            strangers = panel.strangers()
            unique = [name for name in free if not panel.fits(name) and not self._repeats(name)]
            usual = named(unique, called.SOURCE, called.PERSON, called.STAMP)
            source = spec.source or usual or next((n for n in unique if n == free[0]), None)
            source = source and table[source].name
            if self.known_sources is None:
                left_out = {name: why for name, why in strangers.items() if name != source}
            spec = replace(spec, source=source, ignore=(*spec.ignore, *left_out))
            self.table = reshaped(table, spec)
        in_rows = [name for name in spec.ignore if self.table._has(name)]
        inner = replace(spec, id=CASE, source=None, ignore=in_rows, layout="wide")
        turned = Layout(self.table, inner, self.known_sources)
        self.spec = replace(
            turned.spec, source=spec.source, ignore=spec.ignore, layout="transposed"
        )
        self.left_out = left_out | turned.left_out
        self.notes = [
            Message("Each row is taken as a source, and each column as a case.", _AS["wide"])
        ]
