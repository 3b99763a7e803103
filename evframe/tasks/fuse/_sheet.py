"""A sheet of opinions, wide or long, as the answers that a fusion method takes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evframe._errors import InputError, counted, listed
from evframe._messages import Message, Remedy
from evframe.belief import Frame, MassArray
from evframe.belief._sets import Array
from evframe.learning._answers import Answers
from evframe.prepare._features import Feature, distinct_cells
from evframe.tables._numbers import read_number
from evframe.tables._set_notation import in_set_notation, spelling_key
from evframe.tables._spelling import positions_among
from evframe.tables._table import Table
from evframe.tasks._spec import RunSpec
from evframe.tasks.fuse._answer_cells import Said, plain_label, read_answer, with_masses
from evframe.tasks.fuse._sheet_layout import CONFIDENCE, confidence_of, named, resolve_sheet

_SHARE_COLUMN = re.compile(
    r"(?:[pm]|prob|probability)(?:\((?P<a>.+)\)|[_ ](?P<b>.+))", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Sheet:
    spec: RunSpec
    answers: Answers
    rows: Array
    """The first row of the table that is about each case."""
    truth: Array
    """Each case's true label as text, empty where it is not known."""
    left_out: dict[str, str]
    notes: list[str]
    warnings: list[str]


def read_sheet(table: Table, spec: RunSpec, frame: Frame | None = None) -> Sheet:
    """With a model's ``frame``, an answer outside it counts as a blank."""
    spec, left_out = resolve_sheet(table, spec)
    reader = _Reader(table, spec)
    answers = reader.answers(frame)
    reasons = listed((f"{name!r} ({reason})" for name, reason in left_out.items()), 200)
    notes = [f"Left out: {reasons}."] if left_out else []
    if len(silent := np.flatnonzero(np.bincount(answers.case, minlength=answers.n_cases) == 0)):
        names = listed(reader.case_names[silent])
        reader.warnings.append(
            f"Nobody answered {counted(len(silent), 'case')}, so anything is possible: {names}."
        )
    return Sheet(spec, answers, reader.rows, reader.truth, left_out, notes, reader.warnings)


@dataclass
class _Reader:
    table: Table
    spec: RunSpec
    said: list[Said] = field(default_factory=list)
    """The distinct answers so far."""
    warnings: list[str] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        rows = np.arange(len(self.table))
        self.cases: Array
        self.cases, self.case_names = (
            (rows, self.table.file_rows.astype(str).astype(object))
            if self.spec.id is None
            else self._continued(self.spec.id)
        )
        self.rows = np.unique(self.cases, return_index=True)[1]
        self.truth = self._truth()

    def answers(self, frame: Frame | None) -> Answers:
        rows, source, which, names = self._long() if self.spec.source else self._wide()
        case = self.cases[rows]

        def place_of(j: int) -> str:
            i = int(np.argmax(which == j))
            return f"source {names[source[i]]!r} on case {self.case_names[case[i]]!r}"

        for j, fault in list(self.faults.items())[:3]:
            others = f" So are {len(self.faults) - 3:,} more." if len(self.faults) > 3 else ""
            self.warnings.append(f"The answer of {place_of(j)} is left out: {fault}.{others}")
        spellings = self._spellings(np.bincount(which, minlength=len(self.said)), place_of)
        labels = sorted({*spellings.values(), *self.truth} - {""}, key=_natural)
        frame = frame or Frame(labels or [""])
        places = dict(
            zip(spellings, positions_among(spellings.values(), [*map(str, frame)]), strict=True)
        )
        if unknown := [repr(label) for label, place in places.items() if place < 0]:
            self.warnings.append(
                f"Answers that the model never saw count as blanks: {listed(unknown)}."
            )
        masses, speaks = _as_masses(frame, self.said, places)
        if not (kept := speaks[which]).any():
            raise InputError(f"{self.table.name} holds no answers.")
        used, which = np.unique(which[kept], return_inverse=True)
        cases: Any = self.case_names
        return Answers(
            case[kept], source[kept], which, masses[used], len(cases), tuple(names), cases
        )

    def _wide(self) -> tuple[Array, Array, Array, Sequence[str]]:
        names, n_rows = self.spec.features or (), len(self.table)
        which = np.concatenate(
            [self._cells(name, confidence_of(self.table, name)) for name in names]
        )
        return (
            np.tile(np.arange(n_rows), len(names)),
            np.arange(len(names)).repeat(n_rows),
            which,
            names,
        )

    def _long(self) -> tuple[Array, Array, Array, Sequence[str]]:
        assert self.spec.source
        (source, names), columns = self._continued(self.spec.source), self.spec.features or ()
        rows = np.arange(len(self.table))
        if self.spec.answer is None:
            which = self._shares(columns)
        elif mass := named(columns, "mass"):
            rows, which = self._masses(source, mass, named(columns, "reliability"))
        else:
            which = self._cells(self.spec.answer, named(columns, f"reliability|{CONFIDENCE}"))
        return rows, source[rows], which, names.tolist()

    def _cells(self, name: str, confidence: str | None) -> Array:
        which, texts = distinct_cells(self.table[name])
        spelt = in_set_notation(texts)
        if confidence is None:
            return np.array([self._add(read_answer, spelt[text]) for text in texts])[which]
        levels = np.nan_to_num(self.table.numbers([confidence])[:, 0], nan=-1)
        levels = np.where(levels < 0, 1, levels / 100 if levels.max() > 10 else levels)
        pairs, which = np.unique(np.column_stack([which, levels]), axis=0, return_inverse=True)
        made = [self._add(_with_confidence, spelt[texts[int(j)]], level) for j, level in pairs]
        return np.array(made)[which.ravel()]

    def _shares(self, columns: Sequence[str]) -> Array:
        matches = (_SHARE_COLUMN.fullmatch(name) for name in columns)
        sets = [m["a"] or m["b"] if m else name for m, name in zip(matches, columns, strict=True)]
        table = np.nan_to_num(self.table.numbers(columns))
        table /= 100 if np.median(table.sum(axis=1)) > 50 else 1
        distinct, which = np.unique(table, axis=0, return_inverse=True)
        made = [self._add(with_masses, zip(sets, row, strict=True)) for row in distinct.tolist()]
        return np.array(made)[which.ravel()]

    def _masses(self, source: Array, mass: str, reliability: str | None) -> tuple[Array, Array]:
        """The rows of one source on one case are one answer, as ``evframe combine`` reads them."""
        assert self.spec.answer
        texts, masses = self.table[self.spec.answer].text, self.table.numbers([mass])[:, 0]
        rates = (
            Feature.of_numbers(self.table, reliability).values
            if reliability
            else np.ones(len(texts))
        )
        spelt, groups = in_set_notation(texts), defaultdict(list)
        for row, key in enumerate(zip(self.cases.tolist(), source.tolist(), strict=True)):
            groups[key].append(row)

        def read(rows: list[int]) -> Said:
            said = with_masses((spelt[texts[row]], masses[row]) for row in rows)
            return _discounted(said, np.fmin.reduce(rates[rows], initial=1))

        which = [self._add(read, rows) for rows in groups.values()]
        return np.array([rows[0] for rows in groups.values()]), np.array(which)

    def _add(self, read: Callable[..., Said], *arguments: Any) -> int:
        """One bad answer costs only itself."""
        try:
            self.said.append(read(*arguments))
        except InputError as error:
            self.faults[len(self.said)] = str(error).rstrip(".")
            self.said.append(())
        return len(self.said) - 1

    def _continued(self, name: str) -> tuple[Array, Array]:
        """Each row's position among the column's values. In a long sheet, blanks repeat."""
        import pandas as pd

        which, names = distinct_cells(self.table[name])
        blank = (names == "")[which]
        if blank[0] or (blank.any() and self.spec.source is None):
            row = self.table.file_rows[blank.argmax()]
            raise InputError(f"Row {row} of {self.table.name} has no value in column {name!r}.")
        above = np.maximum.accumulate(np.where(blank, 0, np.arange(len(which))))
        which, used = pd.factorize(which[above])
        return which, names[used]

    def _truth(self) -> Array:
        truth = np.full(len(self.rows), "", dtype=object)
        if self.spec.target is not None:
            feature = Feature.of_categories(self.table[self.spec.target])
            names = np.array([*map(plain_label, feature.categories), ""], dtype=object)[
                feature.values
            ]
            known = np.flatnonzero(~feature.blank)
            truth[self.cases[known]] = names[known]
            if len(torn := np.unique(self.cases[known[truth[self.cases[known]] != names[known]]])):
                truth[torn] = ""
                self.warnings.append(
                    f"A case with two truths counts as unknown: {listed(self.case_names[torn])}."
                )
        for row, labels in self.spec.row_labels.items():
            truth[self.cases[row]] = plain_label(labels[0]) if labels else ""
        return truth

    def _spellings(self, counts: Array, place_of: Callable[[int], str]) -> dict[str, str]:
        """Each label as it counts. Two spellings of one word are merged or named."""
        uses: Counter[str] = Counter()
        first: dict[str, int] = {}
        for j, said in enumerate(self.said):
            for label in (label for labels, _ in said for label in labels):
                uses[label] += counts[j]
                first.setdefault(label, j)
        usual = {spelling_key(label): label for label, _ in reversed(uses.most_common())}
        known = {
            name: usual.get(spelling_key(name), name) for name in set(self.truth) - uses.keys()
        }
        self.truth = np.array([known.get(name, name) for name in self.truth], dtype=object)
        if self.table.options.merge_case:
            return {label: usual[spelling_key(label)] for label in uses}
        for label in [label for label in uses if label != usual[spelling_key(label)]][:3]:
            text = (
                f"{label!r}, as given by {place_of(first[label])}, counts as another answer than "
                f"{usual[spelling_key(label)]!r}."
            )
            self.warnings.append(
                Message(text, Remedy("Merge such spellings", options={"merge_case": True}))
            )
        return {label: label for label in uses}


def _with_confidence(text: str, level: float) -> Said:
    if not 0 <= level <= 1:
        raise InputError(f"a confidence lies between 0 and 1, or is a percentage, not {level:g}")
    return _discounted(read_answer(text), level)


def _discounted(said: Said, reliability: float) -> Said:
    return tuple((labels, mass * reliability) for labels, mass in said if reliability > 0)


def _natural(label: str) -> tuple[float, str]:
    return float(np.nan_to_num(read_number(label).point, nan=np.inf)), label


def _as_masses(
    frame: Frame, said: Sequence[Said], places: dict[str, int]
) -> tuple[MassArray, Array]:
    """The answers as masses, and which of them say anything."""
    from scipy.sparse import coo_array

    columns, entries = {frozenset(range(len(frame))): 0}, list[tuple[int, int, float]]()
    speaks = np.zeros(len(said), dtype=bool)
    for j, pairs in enumerate(said):
        rest = 1.0
        for labels, mass in pairs:
            if members := frozenset(places[label] for label in labels) - {-1}:
                entries.append((j, columns.setdefault(members, len(columns)), mass))
                rest, speaks[j] = rest - mass, True
        entries.append((j, 0, rest if rest > 1e-9 else 0))
    rows, sets, masses = zip(*entries, strict=True)
    table = coo_array((masses, (rows, sets)), shape=(len(said), len(columns)))
    return MassArray(frame, map(frame._at, columns), table), speaks
